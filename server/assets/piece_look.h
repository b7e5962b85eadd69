// Carries a whole's look over to its pieces, by where their faces lie. It needs to know nothing of how they were cut.
#pragma once

#include "server/assets/look.h"
#include "server/assets/nearest_triangle.h"

typedef struct tp_look_transfer {
  const tp_look *look;        // of the whole
  tp_render_material *inside; // or NULL
  tp_triangle_search search;
  const uint32_t *triangle_corners;
  double size, tolerance;
  int uv_sets;
  tp_arena arena;
} tp_look_transfer;

// False when memory runs out. Free it either way.
bool tp_look_transfer_start(tp_look_transfer *transfer, const tp_mesh *whole, const tp_look *look,
                            tp_render_material *inside);
void tp_look_transfer_free(tp_look_transfer *transfer);

// Fills an empty look for a piece that lay at `origin`; and `colors`, one for each of its points, unless that is NULL.
void tp_look_transfer_to(const tp_look_transfer *transfer, const tp_mesh *piece, tp_dvec3 origin, tp_look *look,
                         tp_vec3 *colors);
