// The `clones` parameter, which repeats a shape.
#pragma once

#include "solver/model/object.h"
#include "solver/model/shape.h"

typedef enum tp_clones_type {
  TP_CLONES_NONE = -1,
  TP_CLONES_GRID,
  TP_CLONES_RADIAL,
  TP_CLONES_LIST,
  TP_CLONES_MESH,
  TP_CLONES_EMITTER
} tp_clones_type;

typedef struct tp_clones {
  int type;
  bool individual;
  int64_t grid_count[3], count;
  tp_dvec3 spacing;
  double radius;
  tp_list positions, rotations; // of tp_dvec3 and tp_rotation
  tp_mesh_reference mesh;
  tp_list scales, colors; // of tp_dvec3
  tp_shape shape;         // this and the rest are an emitter's
  tp_dvec3 velocity;
  double rate, spread, spin;
} tp_clones;

// The table of an optional TP_KIND_VARIANT row.
extern const tp_table tp_clones_table;

// One clone's item of `scales` or `colors`, which has some. An emitter's repeat.
static inline tp_dvec3 tp_clones_value(const tp_list *values, uint32_t clone) {
  return ((const tp_dvec3 *)values->items)[clone % values->count];
}

// Gives the geometry of an object of any type the colours of its clones, if it has any. False when memory runs out.
bool tp_clones_color(const tp_object *object, tp_geometry *geometry);

// The pose of each clone in the object's frame, with the object's scale applied. One pose if there are no clones.
tp_pose *tp_clones_lay_out(const tp_clones *clones, const tp_build *build, tp_arena *arena, uint32_t *count,
                           tp_error *error);
