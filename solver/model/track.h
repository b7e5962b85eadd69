// The value of a keyed parameter at a time.
#pragma once

#include "solver/core/parameter.h"

// Writes the value into the parameter's field. A list of points goes into `buffer`, which has room for it.
void tp_track_sample(const tp_track *track, bool loops, double time, void *field, void *buffer);

// Whether the value stays as it is from that time on.
bool tp_track_has_ended(const tp_track *track, bool loops, double time);

// What lies between a time and the next key.
typedef struct tp_stretch {
  double end;    // the time of that key; DBL_MAX if there is none
  double length; // from the key before
  tp_ease ease;
  const void *from, *to; // NULL unless the value changes on the way
} tp_stretch;

tp_stretch tp_track_stretch(const tp_track *track, bool loops, double time);

// Calls `visit` with the values on either side of each jump after `from`, up to and at `to`: at the end of a `step`
// key's stretch, and where a loop starts again.
typedef void tp_jump_visitor(void *context, const void *before, const void *after);
void tp_track_visit_jumps(const tp_track *track, bool loops, double from, double to, tp_jump_visitor *visit,
                          void *context);
