// Assembles a GLB file from JSON lists and binary data. Running out of memory is reported at the end.
#pragma once

#include "protocol/buffer.h"
#include "solver/geometry/mesh.h"

typedef enum tp_glb_list {
  TP_GLB_ROOTS,
  TP_GLB_NODES,
  TP_GLB_MESHES,
  TP_GLB_MATERIALS,
  TP_GLB_ACCESSORS,
  TP_GLB_VIEWS,
  TP_GLB_SAMPLERS,
  TP_GLB_CHANNELS,
  TP_GLB_LIST_COUNT
} tp_glb_list;

// Start it zeroed.
typedef struct tp_glb {
  tp_buffer lists[TP_GLB_LIST_COUNT], binary;
  uint32_t counts[TP_GLB_LIST_COUNT];
} tp_glb;

// Starts a list's next item, whose JSON the caller appends to the result. `index` may be NULL.
tp_buffer *tp_glb_item(tp_glb *glb, tp_glb_list list, uint32_t *index);

// Each of these returns the index of what it adds.
uint32_t tp_glb_add_floats(tp_glb *glb, const float *values, size_t count, uint32_t width); // of 1, 3 or 4 numbers
uint32_t tp_glb_add_material(tp_glb *glb, const char *name, tp_dvec3 color);

// Morph weights that show target i at frame i.
uint32_t tp_glb_add_diagonal(tp_glb *glb, uint32_t frame_count);

typedef struct tp_glb_mesh {
  const char *name;
  const tp_mesh *mesh;
  uint32_t material;
  float *frames; // NULL, or the points at each frame, which are turned into morph targets in place
  uint32_t frame_count;
} tp_glb_mesh;

uint32_t tp_glb_add_mesh(tp_glb *glb, const tp_glb_mesh *mesh);

// Adds an animation channel from the accessors of its times and values.
void tp_glb_animate(tp_glb *glb, uint32_t node, const char *path, uint32_t times, uint32_t values, bool stepped);

// Writes the file, and frees the rest.
void tp_glb_finish(tp_glb *glb, tp_buffer *out);
