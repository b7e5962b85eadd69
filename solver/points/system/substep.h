// The point solver's part in a substep of the rigid world.
#pragma once

#include "solver/points/system/system.h"

// Before the bodies advance, and after.
void tp_points_substep(tp_points *points);
void tp_points_note_advance(tp_points *points);
