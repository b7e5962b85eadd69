// An object's parameters over time: its keys, and the ramps that `over` starts.
#pragma once

#include "solver/model/object.h"

typedef struct tp_binding {
  tp_track track;
  uint32_t effects;
  bool loops;
  bool is_ramp;
  void *buffers[2]; // for a list of points: the present one, and the one before
} tp_binding;

typedef struct tp_animation {
  tp_arena arena; // holds the animation itself
  const tp_table *table;
  tp_common_parameters *parameters; // now
  tp_common_parameters *before;     // the latest advance
  tp_binding *bindings;
  double time, time_before; // of those two
  uint32_t count;
  uint32_t turn; // which of the buffers is the present one
} tp_animation;

// What the rows alone cannot check of `keys` and `loop`.
bool tp_animation_check(const tp_common_parameters *parameters, tp_error *error);

// The keys of that path, or NULL.
const tp_track *tp_find_track(const tp_common_parameters *parameters, const char *path);

// Where an object comes from when it takes a new definition.
typedef struct tp_departure {
  const tp_common_parameters *parameters; // NULL for a new object
  const tp_animation *animation;          // its ramps go on, unless their parameters get other values
  double time;
  double arrival; // later than `time` to ramp the numbers that differ
} tp_departure;

// Sets *animation, to NULL if nothing changes with time. False when memory runs out.
bool tp_animation_create(const tp_definition *definition, const tp_departure *departure, tp_animation **animation);
void tp_animation_destroy(tp_animation *animation); // takes NULL

// Moves the parameters on to that time, and returns the effects of those that changed.
uint32_t tp_animation_advance(tp_animation *animation, double time);
void tp_animation_take_back(tp_animation *animation);                    // the latest advance
bool tp_animation_has_ended(const tp_animation *animation, double time); // takes NULL

// The binding of the field at that offset, or NULL. Takes NULL.
const tp_binding *tp_animation_binding(const tp_animation *animation, size_t offset);

// Saves the ramps; or loads them into a new animation for the definition, which it returns.
void tp_animation_save(const tp_animation *animation, tp_archive *archive);
tp_animation *tp_animation_load(const tp_definition *definition, tp_archive *archive);
