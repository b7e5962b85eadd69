#include "solver/collision/footprint.h"

#include "solver/core/tolerances/collision.h"

// A part's points are taken for the corners of a rectangle, whose mean square radius is a third of theirs.
static void end_part(tp_footprint *footprint) {
  if (!footprint->count) return;
  double share = 1.0 / footprint->count;
  tp_dvec3 middle = tp_dscale(footprint->sum, share);
  tp_symmetric c = tp_symmetric_add(footprint->squares, tp_symmetric_outer(middle, footprint->sum, -1));
  double square = tp_dmax(c.xx + c.yy + c.zz, 0) * share;
  double minors = c.xx * c.yy + c.yy * c.zz + c.zz * c.xx - c.xy * c.xy - c.xz * c.xz - c.yz * c.yz;
  // Lines and points count only where there is nothing wider.
  double area = sqrt(tp_dmax(minors, 0)) * share + TP_LINE_WIDTH_SHARE * square + DBL_EPSILON * DBL_EPSILON;
  footprint->area += area;
  footprint->moment = tp_dadd_scaled(footprint->moment, middle, area);
  footprint->polar_moment += area * (tp_ddot(middle, middle) + square / 3);
  footprint->count = 0;
  footprint->sum = (tp_dvec3){0};
  footprint->squares = (tp_symmetric){0};
}

void tp_footprint_add(tp_footprint *footprint, uint32_t part, const tp_convex_manifold *points, float tolerance) {
  if (part != footprint->part) end_part(footprint);
  footprint->part = part;
  for (const tp_manifold_point *point = points->points; point < points->points + points->count; point++) {
    if (point->separation > TP_TELLING_GAP_TOLERANCES * tolerance) continue;
    tp_dvec3 place = tp_widen(point->anchor_a);
    footprint->count++;
    footprint->sum = tp_dadd(footprint->sum, place);
    footprint->squares = tp_symmetric_add(footprint->squares, tp_symmetric_outer(place, place, 1));
  }
}

// From the radius of gyration. The mean arm is 0.93 of that for a square, and all of it for a ring or for feet.
float tp_footprint_spread(tp_footprint *footprint, const tp_convex_manifold *manifold) {
  end_part(footprint);
  if (!(footprint->area > 0)) return 0;
  tp_dvec3 middle = tp_dscale(footprint->moment, 1 / footprint->area);
  double corners = 0;
  for (uint32_t i = 0; i < manifold->count; i++) {
    tp_dvec3 arm = tp_dsub(tp_widen(manifold->points[i].anchor_a), middle);
    corners += tp_ddot(arm, arm) / manifold->count;
  }
  double square = footprint->polar_moment / footprint->area - tp_ddot(middle, middle);
  float gyration = corners > 0 ? (float)sqrt(tp_dclamp(square / corners, 0.25, 1)) : 1;
  return gyration * (1 - (1 - gyration) / 6);
}
