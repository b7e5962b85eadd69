// Things that happen in a scene.
#pragma once

#include "solver/core/dvector.h"

#include <stdint.h>

// Events of one step are given in this order.
typedef enum tp_event_type {
  TP_EVENT_LEAVE,
  TP_EVENT_ENTER,
  TP_EVENT_CONTACT,
  TP_EVENT_WAKE,
  TP_EVENT_TRIGGER,
  TP_EVENT_BREAK,
  TP_EVENT_DETACH,
  TP_EVENT_RETURNED,
  TP_EVENT_SLEEP,
  TP_EVENT_OUT,
  TP_EVENT_UNSTABLE,
  TP_EVENT_COARSE,
  TP_EVENT_RULE,
  TP_EVENT_JOIN,
  TP_EVENT_PART,
  TP_EVENT_SHOT,
  TP_EVENT_AWAY,
  TP_EVENT_BACK,
  TP_EVENT_COUNT
} tp_event_type;

extern const char *const tp_event_names[]; // ends with NULL

// These have a player in place of an object, and are raised by the host.
static inline bool tp_is_player_event(int type) {
  return type == TP_EVENT_JOIN || type == TP_EVENT_PART || type == TP_EVENT_AWAY || type == TP_EVENT_BACK;
}

typedef struct tp_event {
  tp_event_type type;
  bool has_impact; // a speed, or for a shot the distance, and a point
  struct tp_object *object;
  struct tp_object *other; // or NULL
  uint32_t element, other_element;
  float speed;
  tp_dvec3 point;
  uint32_t tick; // how far into the step, which orders the touches of rigid bodies
} tp_event;
