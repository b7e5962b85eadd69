// The `pinned` parameter: elements by their indices, or by a region that their places lie in.
#pragma once

#include "solver/model/object.h"
#include "solver/model/shape.h"

typedef struct tp_pins {
  enum { TP_PINS_LISTED, TP_PINS_IN_REGION } form;
  tp_list elements; // of int64_t
  struct tp_pin_region {
    tp_shape shape;
    tp_dvec3 position;
    tp_rotation rotation;
  } region;
} tp_pins;

extern const tp_table tp_pins_table;

// Whether there is a region, and it holds an element whose place in the object's frame, with its scale, is `home`.
bool tp_pins_hold(const tp_pins *pins, const tp_object *object, tp_dvec3 home);

// For an edit's `update`: warns if there is a region, and it holds none.
void tp_pins_advise(const tp_pins *pins, const tp_object *object, uint32_t held);
