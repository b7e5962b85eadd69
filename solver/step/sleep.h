// Puts islands to sleep: groups of dynamic bodies, bound by contacts and joints, that have all rested long enough.
#pragma once

#include "solver/rigid/step_context.h"

void tp_sleep_islands(const tp_step_context *step);

void tp_wake_all(tp_world *world);
