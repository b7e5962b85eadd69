// A joint with a point at either end, which the point solver holds as an attachment.
#pragma once

#include "solver/types/joint/joint_object.h"

// Both of the joint's targets must be there and enabled.
void tp_point_joint_attach(tp_joint_object *joint_object);
void tp_point_joint_detach(tp_joint_object *joint_object);

// Over the last step in which it was solved.
double tp_point_joint_force(const tp_joint_object *joint_object);

// An object operation: it yields and breaks.
bool tp_point_joint_after_step(tp_object *object);
