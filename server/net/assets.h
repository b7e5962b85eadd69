// The files built into the daemon: the viewer and the example scenes. The build generates the table.
#pragma once

#include <stddef.h>

typedef struct tp_asset {
  const char *path; // "/index.html", "/assets/viewer.js", "/examples/wall.json"
  const char *content_type;
  const unsigned char *data; // followed by a zero byte that `size` leaves out
  size_t size;
} tp_asset;

extern const tp_asset tp_assets[];
extern const size_t tp_asset_count;
