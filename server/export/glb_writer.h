// Assembles a GLB file from JSON lists and binary data. Running out of memory is reported at the end.
#pragma once

#include "server/assets/image.h"

typedef enum tp_glb_list {
  TP_GLB_ROOTS,
  TP_GLB_NODES,
  TP_GLB_MESHES,
  TP_GLB_MATERIALS,
  TP_GLB_TEXTURES,
  TP_GLB_TEXTURE_SAMPLERS,
  TP_GLB_IMAGES,
  TP_GLB_ACCESSORS,
  TP_GLB_VIEWS,
  TP_GLB_SAMPLERS,
  TP_GLB_CHANNELS,
  TP_GLB_EXTENSIONS_USED,
  TP_GLB_EXTENSIONS_REQUIRED,
  TP_GLB_LIST_COUNT
} tp_glb_list;

// Start it zeroed.
typedef struct tp_glb {
  tp_buffer lists[TP_GLB_LIST_COUNT], binary;
  uint32_t counts[TP_GLB_LIST_COUNT];
  tp_index_map known; // items by their list and a digest, so that none is written twice
} tp_glb;

// Starts a list's next item, whose JSON the caller appends to the result. `index` may be NULL.
tp_buffer *tp_glb_item(tp_glb *glb, tp_glb_list list, uint32_t *index);

// Gives the index of the item with that digest. If there is none yet it starts one as above, and else gives NULL.
tp_buffer *tp_glb_distinct_item(tp_glb *glb, tp_glb_list list, uint64_t digest, uint32_t *index);

typedef enum tp_glb_use { TP_GLB_KEYS, TP_GLB_TIMES, TP_GLB_ATTRIBUTE } tp_glb_use;

// Each of these gives the index of what it adds: an accessor, or for bytes a view. An item has 1 to 4 floats.
uint32_t tp_glb_add_floats(tp_glb *glb, const float *values, size_t count, uint32_t width, tp_glb_use use);
uint32_t tp_glb_add_indices(tp_glb *glb, const uint32_t *indices, size_t count);
uint32_t tp_glb_add_bytes(tp_glb *glb, tp_file_bytes bytes);

void tp_glb_use_extension(tp_glb *glb, const char *name, bool required);

// Adds an animation channel from the accessors of its times and values.
void tp_glb_animate(tp_glb *glb, uint32_t node, const char *path, uint32_t times, uint32_t values, bool stepped);

double tp_glb_size(const tp_glb *glb); // so far
void tp_glb_finish(const tp_glb *glb, tp_buffer *out);
void tp_glb_free(tp_glb *glb);
