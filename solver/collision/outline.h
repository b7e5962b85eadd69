// A quick test that turns away most of the triangles which only a body's bounding box meets.
#pragma once

#include "solver/collision/convex.h"
#include "solver/core/four.h"
#include "solver/core/simd.h"

enum { TP_CONVEX_OUTLINE_GROUPS = 8 };

// The corners of a core that, with its skin, holds the body; four to a group.
typedef struct tp_convex_outline {
  tp_four3 groups[TP_CONVEX_OUTLINE_GROUPS];
  uint32_t count; // 0 if there are too many
  float skin;
  tp_vec3 middle;
} tp_convex_outline;

// In the surface's frame, in which the convex's frame has its origin at `origin`.
void tp_convex_outline_init(tp_convex_outline *outline, const tp_convex *convex, tp_vec3 origin);

// Takes triangles out of a list that, moved along `motion`, surely stay beyond the margin. Gives how many are left.
// Only if it has corners.
typedef uint32_t tp_outline_sifter(const tp_convex_outline *outline, const tp_surface *surface, tp_vec3 motion,
                                   float margin, uint32_t *triangles, uint32_t count);
TP_DECLARE_KERNEL(tp_outline_sifter, tp_outline_sift);

// Only if it has corners.
tp_box tp_convex_outline_bounds(const tp_convex_outline *outline);
