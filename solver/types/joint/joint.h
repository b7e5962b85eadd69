// The object type `joint`, and the system that solves all of a scene's joints.
#pragma once

#include "solver/model/scene_context.h"
#include "solver/types/joint/parameters.h"

extern const tp_object_type tp_joint_type;
extern const tp_system tp_joint_system;

// The `hold` that makes the same joint wherever its elements stand. False unless the object is a joint that holds.
bool tp_joint_find_hold(const tp_object *object, tp_joint_hold *hold);

// Whether it is a joint that took hold in the edit with that stamp, of elements that may have been away from their
// start; and whether any may have.
bool tp_joint_strayed(const tp_object *object, uint64_t stamp);
bool tp_joints_strayed(const tp_scene_context *scene, uint64_t stamp);
