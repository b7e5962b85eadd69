// `relative_to` of object.add and object.place: poses and velocities that are given in the moving frame of an element.
#pragma once

#include "server/edits/editing.h"

// Makes a list of the objects as they are in the world. It points into the list given and the call's arena.
bool tp_resolve_relative(const tp_call *call, const tp_reference *frame, const tp_value *objects, tp_value *resolved);

// The same for a pose, and the velocity and the spin that go with it.
bool tp_resolve_relative_pose(const tp_call *call, const tp_reference *frame, tp_pose *pose, tp_dvec3 *velocity,
                              tp_dvec3 *spin);
