// The room in which particles and emitted clones are scattered: the inside or the surface of a shape.
#pragma once

#include "solver/model/solid.h"

typedef struct tp_region {
  tp_solid solid;
  tp_mesh *mesh; // only for a surface
  bool on_surface;
  double *shares; // the running sum of the sizes of the triangles, or of the parts' boxes
  uint32_t share_count;
  double size; // its area, or an estimate of its volume
} tp_region;

// It lies mostly in the arena. After a failure there is nothing to free.
bool tp_region_build(tp_region *region, const tp_shape *shape, tp_dvec3 scale, bool on_surface, tp_arena *arena,
                     tp_error *error);
void tp_region_free(tp_region *region);

// How many spheres it holds when they are packed at random; at least one.
double tp_region_capacity(const tp_region *region, double radius);

// A place that depends only on the key. All are equally likely.
tp_vec3 tp_region_sample(const tp_region *region, uint64_t key);

// Moves a place into the region. Returns whether a move of `reach` could take it out again.
bool tp_region_confine(const tp_region *region, tp_vec3 *place, float reach, float radius);
