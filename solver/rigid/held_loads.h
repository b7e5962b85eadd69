// A spring to the timeline is sampled once a step, and so is softer than set. It makes up for that by holding a share
// of each acceleration that it knows of (direction/springs.h). This holds the same share of what contacts add.
#pragma once

#include "solver/rigid/motion.h"

// Lists the slots of the pass's bodies that hold any. False when memory runs out.
bool tp_held_loads_list(tp_indices *slots, const tp_step_context *step);

// In each substep, after its warm start, which is the load.
void tp_held_loads_apply(const tp_indices *slots, const tp_step_context *step, tp_motion *motion);
