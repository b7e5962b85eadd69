// Meshes in a GLB. The data of one is written once, and serves it in any colour.
#pragma once

#include "server/export/glb_writer.h"
#include "server/export/morphing.h"

typedef struct tp_glb_mesh {
  const tp_mesh *mesh;
  const char *shared; // the JSON that all its primitives have: their attributes and targets
  struct tp_glb_primitive {
    const tp_render_material *material; // or NULL
    uint32_t indices;                   // an accessor, or TP_NONE
    int mode;
  } * primitives;
  uint32_t primitive_count;
} tp_glb_mesh;

// Writes the data. `morphing` and `points`, the first frame's, are NULL unless it deforms.
void tp_glb_prepare_mesh(tp_glb *glb, tp_glb_mesh *prepared, tp_arena *arena, const struct tp_shown_mesh *shown,
                         const tp_morphing *morphing, const tp_vec3 *points);

// Gives the index of the mesh in that colour, which may be NaN.
uint32_t tp_glb_add_mesh(tp_glb *glb, const tp_glb_mesh *prepared, const char *name, tp_dvec3 tint);
