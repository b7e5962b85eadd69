// A quick test that turns away most of the triangles which only a body's bounding box meets.
#pragma once

#include "solver/collision/convex.h"

enum { TP_OUTLINE_GROUPS = 8 };

typedef float tp_four __attribute__((vector_size(16)));

// The corners of a core that, with its skin, holds the body; four to a group.
typedef struct tp_outline {
  tp_four x[TP_OUTLINE_GROUPS], y[TP_OUTLINE_GROUPS], z[TP_OUTLINE_GROUPS];
  uint32_t group_count; // 0 if there are too many corners
  float skin;
  tp_vec3 middle;
} tp_outline;

// In the surface's frame, in which the convex's frame has its origin at `origin`.
void tp_outline_init(tp_outline *outline, const tp_convex *convex, tp_vec3 origin);

// True only if the triangle, moved along `motion`, stays beyond the margin.
bool tp_outline_misses(const tp_outline *outline, const tp_surface *surface, uint32_t triangle, tp_vec3 motion,
                       float margin);
