// Asserts what must hold of the point system between steps. Only debug and sanitizer builds call it.
#pragma once

#include "solver/points/system/system.h"

void tp_points_validate(const tp_points *points);
