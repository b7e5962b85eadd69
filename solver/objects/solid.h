// Makes a body's solid from a shape.
#pragma once

#include "solver/objects/shape.h"
#include "solver/rigid/body.h"

typedef struct tp_solid_recipe {
  const tp_shape *shape;
  tp_dvec3 scale;
  double density;
  bool needs_volume;     // the fit `auto` gives a hull, not a surface
  const tp_pose *copies; // where the shape is repeated, with the scale applied to the positions; or NULL
  uint32_t copy_count;
} tp_solid_recipe;

// Most of it lies in the arena. After a failure there is nothing else to free.
bool tp_solid_build(tp_solid *solid, const tp_solid_recipe *recipe, tp_arena *arena, tp_error *error);
void tp_solid_free(tp_solid *solid);
size_t tp_solid_bytes(const tp_solid *solid); // outside the arena

// Whether the solid depends on the recipe's `needs_volume`; and on its density, beyond its total mass.
bool tp_shape_has_auto_fit(const tp_shape *shape);
bool tp_shape_has_densities(const tp_shape *shape);

// What collides, in the element's own frame.
tp_mesh *tp_solid_mesh(const tp_solid *solid, tp_error *error);
