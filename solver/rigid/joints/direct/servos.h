// A servo whose force is bounded must begin to brake in time, or it would swing past its position again and again.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// The mean rate that a motor's row seeks over a substep, in which it stops at the end of its range; and the rate that
// it seeks once it has moved, with which it may yet hit something.
double tp_motor_speed(const tp_direct_row *row, double seconds);
double tp_motor_arrival_speed(const tp_direct_row *row, double seconds);

// After a push has been solved: finds the `braking` of the servos that lack one and are far from their position.
// Returns whether that changed a law, so that the push must be solved again.
bool tp_servos_find_braking(tp_direct_system *system);
