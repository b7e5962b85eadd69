// Trigonometry that gives the same bits on every platform, which the C library's does not.
#pragma once

#include "solver/core/dvector.h"

double tp_sin(double angle);
double tp_cos(double angle);
double tp_atan2(double y, double x);
double tp_exp(double x);

// About the fixed X, then Y, then Z axis.
tp_dquat tp_dquat_from_degrees(tp_dvec3 degrees);

// A turn is an axis times an angle in radians. tp_dquat_turn gives the shorter of the two.
tp_dquat tp_dquat_from_turn(tp_dvec3 turn);
tp_dvec3 tp_dquat_turn(tp_dquat rotation);

// At a steady rate, the short way.
tp_dquat tp_dquat_slerp(tp_dquat from, tp_dquat to, double share);
