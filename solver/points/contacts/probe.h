// Measures the gap between a feature of a set and one convex piece of a rigid body.
#pragma once

#include "solver/collision/convex_pair.h"
#include "solver/points/feature.h"

typedef struct tp_gap {
  tp_vec3 normal; // away from the piece
  tp_vec3 point;  // on the piece
  float weights[3];
  float separation; // allowing for the set's radius
} tp_gap;

// `triangle` counts only if the part is a surface. `frame` is the body's, in the set's rows.
void tp_probe_place(tp_convex *piece, const tp_part *part, uint32_t triangle, tp_transform frame);

// For the feature as it lies in `rows`, moved by `shift`. Of a gap wider than `margin`, only that is certain.
tp_gap tp_probe(const tp_convex *piece, const tp_point_row *rows, tp_feature feature, tp_vec3 shift, float radius,
                float margin);
