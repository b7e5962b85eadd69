// How a net is held, and the blows on it: from another body that moves into it, or a heavy one of its own that moves.
#pragma once

#include "solver/rigid/joints/groups.h"

tp_net_strain tp_net_find_strain(const tp_joint_group *group, const tp_joint_groups *groups,
                                 const tp_step_context *round, const tp_motion *motion);
