// A box or a hull over a triangle whose neighbours go on at gentle angles. That needs no search for an axis.
#pragma once

#include "solver/collision/manifold.h"

enum { TP_MOST_RIDGE_POINTS = 8 };

// Where a convex edge or corner of the surface meets the body, with a normal that is not the triangle's.
typedef struct tp_ridge_points {
  uint32_t count;
  struct tp_ridge_point {
    tp_vec3 normal;
    tp_manifold_point point;
  } all[TP_MOST_RIDGE_POINTS];
} tp_ridge_points;

// Gives the points that have the triangle's normal as a manifold, and the others apart; all as they lie now, in the
// pair's frame. False if the pair is of another kind, or lies deep, and so needs the search after all.
bool tp_gentle_points(tp_convex_pair *pair, tp_convex_manifold *manifold, tp_ridge_points *ridge);
