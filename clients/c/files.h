// A scene file, and those that the daemon has asked for and that it names, since the daemon never opens a path.
#pragma once

#include "clients/c/topple.h"
#include "protocol/writer.h"

typedef struct tp_sent_file {
  struct tp_sent_file *earlier;
  char *name;
  tp_buffer data;
  tp_buffer text; // of one that may name others: its bytes less their zeros
} tp_sent_file;

// Start it zeroed.
typedef struct tp_scene_files {
  const char *path;
  tp_sent_file *last;
  size_t count, bytes;
} tp_scene_files;

// Reads the scene file. The path must last.
bool tp_scene_files_open(tp_scene_files *files, const char *path, topple_error *error);

// Adds what may be sent of the `missing_files` among a reply's details. False if one cannot be read.
bool tp_scene_files_add_missing(tp_scene_files *files, const tp_value *details, topple_error *error);

// Writes the map from names to bytes.
void tp_scene_files_write(tp_buffer *out, const tp_scene_files *files);

void tp_scene_files_free(tp_scene_files *files);
