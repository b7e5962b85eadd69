// What the rows alone cannot check of a joint's parameters.
#pragma once

#include "solver/model/object.h"

// Whether the type's elements are bodies or points.
bool tp_joint_may_hold(const tp_object_type *type);

// Object operations.
bool tp_joint_check(const void *values, const tp_model *model, tp_error *error);
bool tp_joint_check_reference(const void *values, const tp_reference *reference, const tp_definition *target,
                              tp_error *error);
