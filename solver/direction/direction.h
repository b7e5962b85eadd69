// The parameters that say who moves an object's elements, and when.
#pragma once

#include "solver/direction/pins.h"

typedef enum tp_mode { TP_MODE_DYNAMIC, TP_MODE_ANIMATED, TP_MODE_STATIC, TP_MODE_GHOST } tp_mode;

typedef enum tp_trigger {
  TP_TRIGGER_IMMEDIATELY,
  TP_TRIGGER_VELOCITY_PEAK,
  TP_TRIGGER_COLLISION,
  TP_TRIGGER_COMMAND,
  TP_TRIGGER_FIELD
} tp_trigger;

typedef enum tp_space { TP_SPACE_WORLD, TP_SPACE_OBJECT } tp_space;

typedef struct tp_direction {
  int mode, trigger, velocity_space;
  struct tp_trigger_time {
    int form;
    double time;
    tp_list times; // of double
  } trigger_time;
  double trigger_speed;
  tp_reference trigger_field;
  tp_dvec3 initial_velocity, initial_angular_velocity;
  struct tp_transition {
    double time, stagger;
    bool physical;
  } transition;
  struct tp_follow {
    double position, rotation;
  } follow;
  struct tp_sleep {
    double linear, angular, time;
  } sleep;
  tp_pins pinned;
  tp_state initial_state;
} tp_direction;

extern const tp_table tp_direction_table;

#define TP_DIRECTION_ROW(type) \
  { .kind = TP_KIND_GROUP, .offset = offsetof(type, direction), .flags = TP_INLINE, .table = &tp_direction_table }

// Whether the object has that mode now or at any key.
bool tp_direction_ever(const tp_common_parameters *common, const tp_direction *direction, tp_mode mode);

bool tp_direction_check(const tp_direction *direction, uint32_t element_count, tp_error *error);

// The same for an object whose elements are all triggered, and all return, as one.
bool tp_direction_check_whole(const tp_direction *direction, uint32_t element_count, tp_error *error);

// Whether a field object has reached the point in the step that has just ended. The field's type defines it.
bool tp_field_has_swept(const tp_object *field, tp_dvec3 point);

// The `advise` of a directed type.
void tp_direction_advise(const tp_object *object, uint32_t effects, tp_error *error);
