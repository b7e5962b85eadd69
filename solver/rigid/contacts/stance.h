// Where the face between a pair's bodies bears its load, for the choice of its points.
#pragma once

#include "solver/rigid/step_context.h"

typedef struct tp_pressed_pair {
  const tp_step_context *step;
  const tp_pair *pair;
} tp_pressed_pair;

// A tp_stance_source's `find`, for a tp_pressed_pair.
bool tp_pair_stance(const void *pressed, tp_vec3 normal, tp_vec3 on_face, tp_stance *stance);
