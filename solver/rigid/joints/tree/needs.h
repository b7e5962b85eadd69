// How short a tree needs its passes and substeps to be, and whether it can take them on the lanes.
#pragma once

#include "solver/rigid/joints/tree/tree.h"

// For a tree that is fit. False, having asked nothing, if its direct system is to take the coming pass.
bool tp_tree_ask(tp_joint_tree *tree, const tp_step_context *round, const tp_motion *motion);

// The same, now that the pass is known.
bool tp_tree_can_take(const tp_joint_tree *tree, const tp_step_context *step);

// Whether a limb was moved out of an overlap by more than its next push may as well mend.
bool tp_tree_is_nudged(const tp_joint_tree *tree, const tp_world *world, const tp_vec3 *nudges);
