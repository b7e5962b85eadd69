// The substeps in which a driven wheel takes up its grip without ringing.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// As a rate; 0 while all its wheels roll or slip steadily. The rows' rates must be known.
double tp_traction_rate(const tp_direct_system *system, const tp_step_context *round);
