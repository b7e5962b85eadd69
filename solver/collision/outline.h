// A quick test that turns away most of the triangles which only a body's bounding box meets.
#pragma once

#include "solver/collision/convex.h"
#include "solver/collision/four.h"

enum { TP_OUTLINE_GROUPS = 8 };

// The corners of a core that, with its skin, holds the body; four to a group.
typedef struct tp_outline {
  tp_four3 groups[TP_OUTLINE_GROUPS];
  uint32_t count; // 0 if there are too many
  float skin;
  tp_vec3 middle;
} tp_outline;

// In the surface's frame, in which the convex's frame has its origin at `origin`.
void tp_outline_init(tp_outline *outline, const tp_convex *convex, tp_vec3 origin);

// True only if the triangle, moved along `motion`, stays beyond the margin.
bool tp_outline_misses(const tp_outline *outline, const tp_surface *surface, uint32_t triangle, tp_vec3 motion,
                       float margin);

// Only if it has corners.
tp_box tp_outline_bounds(const tp_outline *outline);
