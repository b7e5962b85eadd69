// Sleep within a set of loose points: each group that touches stops by itself, while the rest of the set goes on.
#pragma once

#include "solver/points/system/system.h"

// After the set has moved: counts each point's steps at rest.
void tp_heaps_count_rest(tp_point_set *set, const tp_step_context *step);

// At the end of a step in which the set was live, once `ready_to_sleep` is final. Stops all the groups of a set that is
// ready to sleep; and now and then those of any other that have rested, and touch nothing that moves. Returns whether
// it stopped any.
bool tp_heaps_sleep(tp_points *points, tp_point_set *set, const tp_step_context *step);

// Wakes the points that attachments may pull.
void tp_heaps_heed_attachments(const tp_points *points, tp_world *world);
