// The channels of a hinge, a slider or a distance joint: how far along its one freedom it is, and how fast it goes.
#pragma once

#include "solver/types/joint/joint_object.h"

// These three are the type's operations.
uint32_t tp_joint_channels(const tp_object *object);
void tp_joint_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values);
uint64_t tp_joint_moved(const tp_object *object);

// Both channels at once, of a joint that has them.
void tp_joint_read_freedom(const tp_object *object, double *coordinate, double *rate);
