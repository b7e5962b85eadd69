// Holds each function of the lanes against its scalar form, bit for bit. It is compiled once for each vector path.
#pragma once

#include "solver/core/simd.h"

#include <stdint.h>

typedef void lane_checks(uint64_t seed);
TP_DECLARE_KERNEL(lane_checks, check_lanes);
