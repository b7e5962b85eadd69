// For the contact kernels: the layout of a batch. Geometry is fixed for the pass, and the separation follows from the
// bodies' shifts to first order.
#pragma once

#include "solver/rigid/contacts/solver.h"
#include "solver/rigid/motion_gather.h"

typedef struct tp_contact_point_lanes {
  tp_lanes3 lever_a, lever_b; // the anchors crossed with the normal
  tp_lanes mass, impulse;
  tp_lanes separation, first_separation;
  tp_lanes twist_arm; // from the centre of friction; for a lone point, the radius of the spot that it stands for
} tp_contact_point_lanes;

// Follows the points of a manifold that has several. Solving them one by one would twist a stack a little in every
// pass, and keep it trembling; so those that bear load are first solved together.
typedef struct tp_block_lanes {
  // For each two points, at tp_between: the speed at one for a unit impulse at the other.
  tp_lanes coupling[6];
  // The factors L D Lt of the coupling of the points that bear load; with 1 / D, which is 0 for the others.
  tp_lanes lower[6], inverse_diagonal[TP_MANIFOLD_POINTS];
} tp_block_lanes;

// Comes last, and is touched only if a contact of the batch bounces.
typedef struct tp_bounce_lanes {
  tp_lanes approach; // a point's normal speed before the pass
  tp_lanes hit;      // its largest impulse so far; after the bounce, that which the bounce added
} tp_bounce_lanes;

// Follows those, and is touched only if a contact of the batch has a static friction of its own.
typedef struct tp_grip_lanes {
  tp_mask slides;
  tp_lanes sliding_friction;
  tp_lanes slip;    // its speed after the last substep
  tp_lanes gaining; // the substeps in a row in which that has grown against all the friction
} tp_grip_lanes;

// Follows that, and is touched only if a body of the batch rocks or goes over a curve.
typedef struct tp_rocking_lanes {
  tp_mask turns;   // on a corner of a's core
  tp_lanes height; // of that, from a's centre along the normal
  tp_lanes bend;   // what the turn of that arm adds to the normal velocity in the coming substep
  tp_lanes3 rim;   // where that corner is a cylinder's rim: its tangent, times the root of its radius of curvature
  tp_lanes3 lead;  // the turn by which a's geometry was taken ahead
  tp_mask curves;
} tp_rocking_lanes;

// Follows that, and is touched only if a face of the batch is slender.
typedef struct tp_slender_lanes {
  tp_lanes across[2]; // the way across the face, in the tangents; of the length 1 for a line, and 0 for a square
} tp_slender_lanes;

TP_INLINE_ALWAYS int tp_between(int i, int j) { return i > j ? i * (i - 1) / 2 + j : j * (j - 1) / 2 + i; }

// Calls a function whose last argument is a batch's number of points. The fast path is compiled for each number, and
// unrolled; elsewhere that would take minutes to compile.
#if (defined(TP_LANES_AVX2) || defined(TP_LANES_AVX512)) && defined(NDEBUG)
#define TP_UNROLLED _Pragma("GCC unroll 4")
#define TP_WITH_POINT_COUNT(count, function, ...) \
  switch (count) { \
  case 1: function(__VA_ARGS__, 1); break; \
  case 2: function(__VA_ARGS__, 2); break; \
  case 3: function(__VA_ARGS__, 3); break; \
  default: function(__VA_ARGS__, 4); \
  }
#else
#define TP_UNROLLED
#define TP_WITH_POINT_COUNT(count, function, ...) \
  if ((count) >= 1 && (count) <= TP_MANIFOLD_POINTS) function(__VA_ARGS__, count);
#endif

typedef struct tp_batch_lanes {
  uint32_t slots_a[TP_LANES], slots_b[TP_LANES];
  uint32_t movable_a, movable_b;                          // a bit for each lane
  bool b_moves, rolls, bounces, grips, rocks, is_slender; // in any lane
  tp_lanes3 normal;
  tp_lanes inverse_mass; // of both bodies along the normal
  tp_lanes lag;          // half a substep, and the lead of the geometry
  tp_lanes yield;        // of its spring. Across a seam there is none, as each side's would bear at the seam.
  tp_mask was_loaded;
  tp_solver_body_lanes a, b;
  // Friction acts once for the whole manifold, at its centre.
  tp_lanes3 arm_a, arm_b, tangent, bitangent;
  tp_lanes friction, slide_mass, slide_impulse[2];
  tp_lanes twist_mass, twist_impulse;
  tp_lanes3 rolling_impulse;
  tp_lanes rolling_arm, bounce, radius; // the smaller inner radius
  tp_contact_point_lanes points[];
} tp_batch_lanes;

TP_INLINE_ALWAYS tp_batch_lanes *tp_batch_rows(const tp_contact_solver *solver, const tp_contact_batch *batch) {
  return (tp_batch_lanes *)&solver->rows.items[batch->row];
}

TP_INLINE_ALWAYS tp_block_lanes *tp_batch_block(tp_batch_lanes *rows, int count) {
  return (tp_block_lanes *)(rows->points + count);
}

TP_INLINE_ALWAYS tp_bounce_lanes *tp_batch_bounces(tp_batch_lanes *rows, int count) {
  return (tp_bounce_lanes *)(tp_batch_block(rows, count) + (count > 1));
}

TP_INLINE_ALWAYS tp_grip_lanes *tp_batch_grip(tp_batch_lanes *rows, int count) {
  return (tp_grip_lanes *)(tp_batch_bounces(rows, count) + count);
}

TP_INLINE_ALWAYS tp_rocking_lanes *tp_batch_rocking(tp_batch_lanes *rows, int count) {
  return (tp_rocking_lanes *)(tp_batch_grip(rows, count) + 1);
}

TP_INLINE_ALWAYS tp_slender_lanes *tp_batch_slender(tp_batch_lanes *rows, int count) {
  return (tp_slender_lanes *)(tp_batch_rocking(rows, count) + 1);
}

typedef struct tp_twist_pair {
  tp_twists a, b;
} tp_twist_pair;

TP_INLINE_ALWAYS tp_twist_pair tp_batch_gather(const tp_batch_lanes *rows, const tp_twist *twists) {
  tp_twist_pair pair = {.a = tp_gather_twists(twists, rows->slots_a)};
  if (rows->b_moves) pair.b = tp_gather_twists(twists, rows->slots_b);
  return pair;
}

TP_INLINE_ALWAYS void tp_batch_scatter(const tp_batch_lanes *rows, tp_twist *velocities, const tp_twist_pair *v) {
  tp_scatter_twists(velocities, rows->slots_a, rows->movable_a, v->a);
  if (rows->movable_b) tp_scatter_twists(velocities, rows->slots_b, rows->movable_b, v->b);
}

TP_INLINE_ALWAYS void tp_batch_apply_linear(const tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes3 impulse) {
  v->a.linear = tp_sub3(v->a.linear, tp_mul3(rows->a.inverse_mass, impulse));
  if (rows->b_moves) v->b.linear = tp_add3(v->b.linear, tp_mul3(rows->b.inverse_mass, impulse));
}

TP_INLINE_ALWAYS void tp_batch_apply_angular(const tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes3 on_a,
                                             tp_lanes3 on_b) {
  v->a.angular = tp_sub3(v->a.angular, tp_apply33(&rows->a.inverse_inertia, on_a));
  if (rows->b_moves) v->b.angular = tp_add3(v->b.angular, tp_apply33(&rows->b.inverse_inertia, on_b));
}

// How fast the bodies part along the normal, without their spins; and what the spins add at a point.
TP_INLINE_ALWAYS tp_lanes tp_batch_normal_velocity(const tp_batch_lanes *rows, const tp_twist_pair *v) {
  return tp_dot3(tp_sub3(v->b.linear, v->a.linear), rows->normal);
}

TP_INLINE_ALWAYS tp_lanes tp_point_normal_velocity(const tp_contact_point_lanes *point, const tp_twist_pair *v) {
  return tp_dot3(v->b.angular, point->lever_b) - tp_dot3(v->a.angular, point->lever_a);
}

// The velocity of b over a at the centre of friction.
TP_INLINE_ALWAYS tp_lanes3 tp_batch_slip(const tp_batch_lanes *rows, const tp_twist_pair *v) {
  return tp_sub3(tp_add3(v->b.linear, tp_cross3(v->b.angular, rows->arm_b)),
                 tp_add3(v->a.linear, tp_cross3(v->a.angular, rows->arm_a)));
}

// How fast the surfaces pass each other, by sliding and by pivoting.
TP_INLINE_ALWAYS tp_lanes tp_batch_slip_speed(const tp_batch_lanes *rows, const tp_twist_pair *v) {
  tp_lanes3 slip = tp_batch_slip(rows, v);
  tp_lanes spin = tp_dot3(tp_sub3(v->b.angular, v->a.angular), rows->normal);
  return tp_length3(tp_sub_scaled3(slip, rows->normal, tp_dot3(slip, rows->normal))) +
         tp_lanes_abs(spin) * rows->points[0].twist_arm;
}

// From a's centre to the corner that now bears its load; 0 where that is not known.
TP_INLINE_ALWAYS tp_lanes3 tp_batch_core(tp_batch_lanes *rows, int count) {
  const tp_rocking_lanes *rocking = tp_batch_rocking(rows, count);
  tp_lanes3 lever = {0};
  tp_lanes load = {0};
  for (int i = 0; i < count; i++) {
    lever = tp_add_scaled3(lever, rows->points[i].lever_a, rows->points[i].impulse);
    load += rows->points[i].impulse;
  }
  tp_lanes3 aside = tp_cross3(rows->normal, tp_scale3(lever, tp_invert(load)));
  return tp_select3(rocking->turns, tp_add_scaled3(aside, rows->normal, rocking->height), (tp_lanes3){0});
}

// An arm that stayed fixed for a pass would jump with the next, and the jump by θ would take the share θ² of the
// energy. So a corner c that has turned by Δ since its geometry was taken counts with what that adds: ω × (Δ × c) to
// its velocity, and ½ Δ × (Δ × c) to its place. This is the first, for b over a. On a rim q the corner also runs back
// along that, by q (q · Δ × n).
TP_INLINE_ALWAYS tp_lanes3 tp_batch_swing_of(tp_batch_lanes *rows, tp_lanes3 core, tp_lanes3 spin, tp_lanes3 turn,
                                             int count) {
  tp_lanes3 rim = tp_batch_rocking(rows, count)->rim;
  return tp_cross3(spin, tp_add_scaled3(tp_cross3(core, turn), rim, tp_dot3(turn, tp_cross3(rows->normal, rim))));
}

// Adds the second to the separations, and foresees the coming substep. `turn` is Δ in the middle of the last one.
TP_INLINE_ALWAYS void tp_batch_swing(tp_batch_lanes *rows, tp_lanes3 core, tp_lanes3 spin, tp_lanes3 turn,
                                     float seconds, int count) {
  tp_rocking_lanes *rocking = tp_batch_rocking(rows, count);
  tp_lanes3 now = tp_add_scaled3(turn, spin, tp_splat(seconds / 2));
  tp_lanes rise = 0.5f * tp_dot3(tp_batch_swing_of(rows, core, now, now, count), rows->normal);
  for (int i = 0; i < count; i++) rows->points[i].separation += rise;
  rocking->bend =
      tp_dot3(tp_batch_swing_of(rows, core, spin, tp_add_scaled3(turn, spin, tp_splat(seconds)), count), rows->normal);
}
