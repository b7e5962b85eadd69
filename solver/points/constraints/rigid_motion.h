// The part of a set's motion that a rigid body could have, and the rest, which deforms it.
#pragma once

#include "solver/points/set.h"

// Takes that share out of the deforming part of the velocities (Müller and others, "Position based dynamics", 2007).
// It keeps the momentum and the angular momentum of a free body. A held point weighs as much as the whole.
// It is for the listed points, or for the first `count` if the list is NULL.
void tp_damp_deformation(tp_point_set *set, const uint32_t *points, uint32_t count, float share);

// An implicit step pushes along the gradients at its end, which leaves a torque on a body that turns. This turns the
// rows of a free body back, so that their way from the predicted places has none.
void tp_cancel_torque(tp_point_set *set, const tp_vec3 *predicted);
