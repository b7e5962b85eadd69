// On a mesh that is numbered row by row, most springs are like one of a few, moved along by so many points. A run is a
// series of batches of such springs, whose lanes lie at consecutive points. Its kernels need not gather or scatter.
#pragma once

#include "solver/points/constraints/springs.h"

// As tp_springs_lay_out, but in runs if that leaves few lanes idle.
bool tp_springs_lay_out_in_runs(tp_spring_layout *layout, const tp_spring *springs, uint32_t count,
                                uint32_t point_count, tp_arena *arena);
