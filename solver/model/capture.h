// An object's state with named fields: its `initial_state`, and its part of a portable save.
#pragma once

#include "solver/model/state.h"

// The channels' lists are not given, or have a value for each element.
typedef struct tp_state {
  bool given;
  tp_list position, velocity, angular_velocity; // of tp_dvec3
  tp_list rotation;                             // of tp_rotation
  tp_list status;                               // of int
  tp_list dents, cells, links, hold, turns;     // of double
  double stretch;
  tp_list broken; // of int64_t
} tp_state;

extern const tp_table tp_state_table;

bool tp_state_check(const tp_state *state, uint32_t element_count, tp_error *error);

// The present state, in the arena. False when memory runs out.
bool tp_object_capture(const tp_object *object, tp_arena *arena, tp_state *state);

// NULL if the type has none, or there is no definition.
const tp_state *tp_initial_state(const tp_definition *definition);
const tp_state *tp_initial_state_in(const tp_object_type *type, const void *parameters);

// For an object that has just started: warns if it had no use for its initial state's lasting changes.
void tp_initial_state_advise(const tp_object *object, tp_error *advice);
