// Which sets take part in a step, and when they sleep and wake.
#pragma once

#include "solver/points/system/system.h"

// Wakes the sets whose surroundings have changed, and gives rows to those that move or that something may hit.
void tp_points_activate(tp_points *points, const tp_step_context *step);

// With `ready_to_sleep` set for each set by its own speed: puts those to sleep that nothing else keeps awake.
void tp_points_settle(tp_points *points, const tp_step_context *step);
