// The volume and centroid of the part of a shape that lies inside a box.
#pragma once

#include "solver/collision/collider.h"
#include "solver/core/simd.h"

// Positions are along the box's axes, from any origin near the shape.
typedef struct tp_immersion {
  float volume;
  tp_vec3 moment; // the volume times the centroid
} tp_immersion;

static inline void tp_immersion_add(tp_immersion *sum, tp_immersion part) {
  *sum = (tp_immersion){sum->volume + part.volume, tp_add(sum->moment, part.moment)};
}

// Surfaces and planes have none.
tp_immersion tp_immerse_part(const tp_part *part, const tp_transform *pose, const tp_box *box, tp_simd simd);

// A sphere, capsule or cylinder. Exact for a sphere that one side cuts, and otherwise to about 1e-4 of its volume.
tp_immersion tp_immerse_round(const tp_part *part, tp_transform pose, tp_box box);

// One polygon's share, for a closed surface whose polygons all run anticlockwise from outside. All of them need the
// same box, which must have been cut down to about the surface's bounds.
tp_immersion tp_immerse_polygon(const tp_vec3 *corners, uint32_t count, tp_box box);

// Keeps the part of a polygon where dot(normal, point) <= offset. `kept` needs room for one more corner.
uint32_t tp_clip_polygon(const tp_vec3 *corners, uint32_t count, tp_vec3 normal, float offset, tp_vec3 *kept);

typedef struct tp_immersion_kernels {
  // The usual case, of a hull that only the top cuts. Its points are rows of four floats, from `origin` in that top.
  tp_immersion (*floating_hull)(const tp_hull *hull, const float *points, tp_vec3 origin);
} tp_immersion_kernels;

TP_DECLARE_KERNEL(const tp_immersion_kernels, tp_immersion_kernels);
