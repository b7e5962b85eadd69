// Turns contacts into batches before the substeps, and back after them.
#include "solver/rigid/contacts/convergence.h"
#include "solver/rigid/contacts/rows.h"

#include <stddef.h>

#include "solver/core/tolerances/rigid.h"

#define FLOAT_OFFSET(field) ((int)(offsetof(tp_contact, field) / sizeof(float)))

// A face that lies flat has no corner that bears its load.
static inline bool turns_on_corner(const tp_contact *contact) {
  return (contact->skin != TP_NO_SKIN) & ((contact->lead > 0) | !contact->was_loaded);
}

static void find_bodies(const tp_contact_solver *solver, const tp_contact_batch *batch, tp_batch_lanes *rows,
                        const float *contacts[TP_LANES]) {
  static const tp_contact nothing = {.normal = {0, 1, 0}, .skin = TP_NO_SKIN};
  const tp_world *world = solver->step->world;
  uint32_t movable_b = 0, moves = 0;
  bool rocks = false;
  for (uint32_t lane = 0; lane < TP_LANES; lane++) {
    bool used = lane < batch->count;
    const tp_contact *contact = used ? &world->contacts.items[solver->sorted.items[batch->first + lane]] : &nothing;
    contacts[lane] = (const float *)contact;
    rows->was_loaded[lane] = -(int32_t)contact->was_loaded;
    rocks |= (contact->curvature != 0) | turns_on_corner(contact);
    rows->lag[lane] = contact->lead + solver->step->substep_seconds / 2;
    rows->slots_a[lane] = used ? world->slots.items[contact->a] : 0;
    rows->slots_b[lane] = used ? world->slots.items[contact->b] : 0;
    if (solver->motion->stand_ins.count && used) rows->slots_b[lane] = solver->motion->stand_ins.items[contact->slot];
    moves |= rows->slots_b[lane];
    // An overflow batch runs alone, so it may write any body.
    movable_b |= (uint32_t)(rows->slots_b[lane] &&
                            (contact->color < TP_FIRST_IMMOVABLE_COLOR || contact->color == TP_OVERFLOW_COLOR))
                 << lane;
  }
  rows->movable_a = (1u << batch->count) - 1;
  rows->movable_b = movable_b;
  rows->b_moves = moves != 0;
  rows->is_slender = false;
  rows->rocks = rocks && !solver->step->is_crowd;
}

TP_INLINE_ALWAYS void factor_block(const tp_batch_lanes *rows, tp_block_lanes *block, const tp_lanes *diagonal,
                                   tp_lanes near, int count) {
  tp_lanes scaled[6]; // L D
  TP_UNROLLED for (int i = 0; i < count; i++) {
    tp_lanes pivot = diagonal[i];
    TP_UNROLLED for (int j = 0; j < i; j++) {
      tp_lanes entry = block->coupling[tp_between(i, j)];
      TP_UNROLLED for (int k = 0; k < j; k++) entry -= scaled[tp_between(i, k)] * block->lower[tp_between(j, k)];
      scaled[tp_between(i, j)] = entry;
      block->lower[tp_between(i, j)] = entry * block->inverse_diagonal[j];
      pivot -= entry * block->lower[tp_between(i, j)];
    }
    tp_mask bears = tp_positive(rows->points[i].impulse) | tp_less(rows->points[i].separation, near);
    block->inverse_diagonal[i] = tp_keep(bears, tp_invert(pivot));
  }
}

// Friction acts at the centre of pressure. Until there is one, it lies toward the points that are closest.
TP_INLINE_ALWAYS void find_center(tp_batch_lanes *rows, const tp_lanes3 *anchors, tp_lanes least, tp_lanes span,
                                  int count) {
  tp_lanes3 offset = {0};
  tp_lanes total = {0}, load = {0}, nearness = 100.0f * tp_invert(span);
  TP_UNROLLED for (int i = 0; i < count; i++) load += rows->points[i].impulse;
  tp_lanes share = tp_invert(load);
  TP_UNROLLED for (int i = 0; i < count; i++) {
    tp_lanes gap = (rows->points[i].separation - least) * nearness,
             weight = rows->points[i].impulse * share + 1e-5f / (1.0f + gap * gap);
    offset = tp_add_scaled3(offset, tp_sub3(anchors[i], anchors[0]), weight);
    total += weight;
  }
  offset = tp_scale3(offset, 1.0f / total);
  if (count > 2) {
    // A face that is only now put down will press under its centre of mass, if that is near its middle.
    tp_lanes3 middle = tp_add3(anchors[0], offset),
              aside = tp_sub_scaled3(middle, rows->normal, tp_dot3(middle, rows->normal));
    tp_mask centered = ~tp_positive(load) & tp_less(tp_dot3(aside, aside), 0.02f * span * span);
    offset = tp_select3(centered, tp_sub3(offset, aside), offset);
  }
  rows->arm_a = tp_add3(rows->arm_a, offset);
  rows->arm_b = tp_add3(rows->arm_b, offset);
  TP_UNROLLED for (int i = 0; i < count; i++) rows->points[i].twist_arm = tp_length3(tp_sub3(anchors[i], rows->arm_a));
}

TP_INLINE_ALWAYS void prepare_points(tp_batch_lanes *rows, const float *const contacts[TP_LANES], float seconds,
                                     int count) {
  tp_block_lanes *block = tp_batch_block(rows, count);
  tp_lanes3 anchors[TP_MANIFOLD_POINTS];
  tp_lanes least = tp_splat(FLT_MAX), diagonal[TP_MANIFOLD_POINTS];
  TP_UNROLLED for (int i = 0; i < count; i++) {
    tp_contact_point_lanes *point = &rows->points[i];
    anchors[i] = tp_gather3(contacts, FLOAT_OFFSET(points) + 8 * i, &point->separation);
    tp_lanes3 anchor_b = tp_gather3(contacts, FLOAT_OFFSET(points) + 8 * i + 4, &point->impulse);
    point->impulse *= seconds;
    if (i == 0) rows->arm_b = anchor_b;
    point->first_separation = point->separation;
    point->lever_a = tp_cross3(anchors[i], rows->normal);
    point->lever_b = tp_cross3(anchor_b, rows->normal);
    tp_lanes3 turn_a = tp_apply33(&rows->a.inverse_inertia, point->lever_a),
              turn_b = tp_apply33(&rows->b.inverse_inertia, point->lever_b);
    TP_UNROLLED for (int j = 0; j <= i; j++) {
      tp_lanes coupling =
          rows->inverse_mass + tp_dot3(rows->points[j].lever_a, turn_a) + tp_dot3(rows->points[j].lever_b, turn_b);
      *(j < i ? &block->coupling[tp_between(i, j)] : &diagonal[i]) = coupling;
    }
    point->mass = tp_invert(diagonal[i]);
    diagonal[i] *= 1 + TP_MANIFOLD_REDUNDANCY;
    least = tp_lanes_min(least, point->separation);
  }
  rows->arm_a = anchors[0];
  // Friction between two points that lay apart by their overlap would let bodies that turn as one creep.
  rows->arm_b =
      tp_sub_scaled3(rows->arm_b, rows->normal, rows->points[0].separation - tp_lanes_max(least, tp_splat(0)));
  if (count == 1) return;
  tp_lanes span = tp_length3(tp_sub3(anchors[1], anchors[0]));
  factor_block(rows, block, diagonal, tp_lanes_max(least, tp_splat(0)) + span * TP_LEVEL_SLOPE, count);
  find_center(rows, anchors, least, span, count);
}

// The tangents are the branchless basis of Duff and others (2017).
TP_INLINE_ALWAYS void prepare_sliding(tp_batch_lanes *rows, tp_lanes3 impulse) {
  tp_lanes3 n = rows->normal;
  tp_lanes sign = tp_select(tp_less(n.z, tp_splat(0)), tp_splat(-1), tp_splat(1));
  tp_lanes k = -1.0f / (sign + n.z), mixed = n.x * n.y * k;
  tp_lanes3 t = {1.0f + sign * n.x * n.x * k, sign * mixed, -sign * n.x}, u = {mixed, sign + n.y * n.y * k, -n.y};
  rows->tangent = t;
  rows->bitangent = u;
  tp_lanes3 inverse_mass = tp_add3(rows->a.inverse_mass, rows->b.inverse_mass), light_t = tp_mul3(inverse_mass, t);
  tp_lanes3 at = tp_cross3(rows->arm_a, t), au = tp_cross3(rows->arm_a, u),
            turn_a = tp_apply33(&rows->a.inverse_inertia, at);
  tp_lanes3 bt = tp_cross3(rows->arm_b, t), bu = tp_cross3(rows->arm_b, u),
            turn_b = tp_apply33(&rows->b.inverse_inertia, bt);
  tp_lanes tt = tp_dot3(light_t, t) + tp_dot3(at, turn_a) + tp_dot3(bt, turn_b);
  tp_lanes tu = tp_dot3(light_t, u) + tp_dot3(au, turn_a) + tp_dot3(bu, turn_b);
  tp_lanes uu = tp_dot3(tp_mul3(inverse_mass, u), u) + tp_dot3(au, tp_apply33(&rows->a.inverse_inertia, au)) +
                tp_dot3(bu, tp_apply33(&rows->b.inverse_inertia, bu));
  // One mass for both tangents, so that the impulse of a sliding manifold stays opposite to the slip: the inverse of
  // the matrix's larger eigenvalue.
  tp_lanes half_difference = (tt - uu) * 0.5f, mean = (tt + uu) * 0.5f, scale = tp_invert(mean);
  half_difference *= scale;
  tu *= scale;
  rows->slide_mass = scale / (1.0f + tp_lanes_sqrt(half_difference * half_difference + tu * tu));
  rows->slide_impulse[0] = tp_dot3(impulse, t);
  rows->slide_impulse[1] = tp_dot3(impulse, u);
}

// A body that is not dynamic has none.
TP_INLINE_ALWAYS tp_lanes smaller_radius(const tp_motion *motion, const tp_batch_lanes *rows) {
  tp_lanes a, b;
  for (int lane = 0; lane < TP_LANES; lane++) {
    a[lane] = motion->solver_bodies.items[rows->slots_a[lane]].inner_radius;
    b[lane] = motion->solver_bodies.items[rows->slots_b[lane]].inner_radius;
  }
  return tp_select(tp_positive(b), tp_lanes_min(a, b), a);
}

// It fades with the 1,024th power of the cosine between the relative spin and the normal.
TP_INLINE_ALWAYS tp_lanes spot_share(const tp_motion *motion, const tp_batch_lanes *rows) {
  tp_twist_pair v = tp_batch_gather(rows, motion->velocities);
  tp_lanes3 spin = tp_sub3(v.b.angular, v.a.angular);
  tp_lanes pivoting = tp_dot3(spin, rows->normal), share = pivoting * pivoting * tp_invert(tp_dot3(spin, spin));
  for (int i = 0; i < 9; i++) share *= share;
  return tp_lanes_max(TP_SPOT_SHARE * share, tp_splat(TP_ROLLING_SPOT_SHARE));
}

static __attribute__((noinline)) void prepare_slender(tp_batch_lanes *rows, const tp_lanes *narrowness, int count) {
  tp_lanes3 across = {0};
  for (int i = 1; i < count; i++) {
    tp_lanes3 side = tp_sub3(rows->points[i].lever_a, rows->points[0].lever_a);
    across = tp_select3(tp_less(tp_dot3(across, across), tp_dot3(side, side)), side, across);
  }
  across = tp_scale3(across, *narrowness * tp_invert(tp_length3(across)));
  *tp_batch_slender(rows, count) =
      (tp_slender_lanes){{tp_dot3(across, rows->tangent), tp_dot3(across, rows->bitangent)}};
}

// Turns the arms of a manifold's corners into the mean arm of an even pressure between them. That is half on a line,
// and near half on a slender face. What stands on feet has none between them.
TP_INLINE_ALWAYS void spread_pressure(const tp_contact_solver *solver, tp_batch_lanes *rows,
                                      const float *const contacts[TP_LANES], tp_lanes least, int count) {
  tp_lanes spread;
  for (int lane = 0; lane < TP_LANES; lane++) {
    const tp_solver_body *body = &solver->motion->solver_bodies.items[rows->slots_a[lane]];
    uint8_t known = ((const tp_contact *)contacts[lane])->spread;
    spread[lane] = known ? (float)known / UINT8_MAX : body->spread;
    if (body->straddles && solver->motion->solver_bodies.items[rows->slots_b[lane]].inner_radius == 0)
      rows->yield[lane] = 0;
  }
  if (count == 2 || !solver->step->is_crowd) {
    tp_lanes nearest = tp_splat(FLT_MAX), farthest = {0};
    for (int i = 1; i < count; i++) {
      tp_lanes3 side = tp_sub3(rows->points[i].lever_a, rows->points[0].lever_a);
      nearest = tp_lanes_min(nearest, tp_dot3(side, side));
      farthest = tp_lanes_max(farthest, tp_dot3(side, side));
    }
    tp_lanes breadth = tp_lanes_min(tp_lanes_sqrt(2.0f * nearest * tp_invert(farthest)), tp_splat(count > 2));
    tp_mask narrows = count == 2 ? tp_less(spread, tp_splat(1)) : ~tp_less(tp_splat(TP_MOST_FACE_SPREAD), spread);
    spread = tp_select(narrows, 0.5f + (spread - 0.5f) * breadth, spread);
    tp_mask is_long = tp_less(TP_SLENDER_RADII * TP_SLENDER_RADII * rows->radius * rows->radius, farthest);
    tp_lanes narrowness = tp_keep(narrows & is_long & tp_less(breadth, tp_splat(TP_SLENDER_BREADTH)), 1.0f - breadth);
    rows->is_slender = !solver->step->is_crowd && tp_any(tp_positive(narrowness));
    if (rows->is_slender) prepare_slender(rows, &narrowness, count);
  }
  TP_UNROLLED for (int i = 0; i < count; i++) rows->points[i].twist_arm =
      tp_lanes_max(rows->points[i].twist_arm * spread, least);
}

static __attribute__((noinline)) void prepare_grip(tp_batch_lanes *rows, const tp_motion *motion,
                                                   const float *const contacts[TP_LANES], int count) {
  tp_grip_lanes *grip = tp_batch_grip(rows, count);
  tp_lanes static_friction;
  for (int lane = 0; lane < TP_LANES; lane++) {
    const tp_contact *contact = (const tp_contact *)contacts[lane];
    static_friction[lane] = contact->static_friction;
    grip->slides[lane] = -(int32_t)contact->slides;
    grip->gaining[lane] = contact->gaining;
  }
  tp_twist_pair v = tp_batch_gather(rows, motion->velocities);
  grip->slip = tp_batch_slip_speed(rows, &v);
  grip->sliding_friction = rows->friction;
  tp_lanes holding = tp_select(grip->slides, tp_splat(TP_STICKING_SPEED), tp_splat(TP_BREAKAWAY_SPEED));
  grip->slides = ~(tp_less(grip->slip, holding * tp_lanes_sqrt(2 * rows->radius)) &
                   tp_less(grip->gaining, tp_splat(TP_BREAKAWAY_SUBSTEPS)));
  rows->friction = tp_select(grip->slides, rows->friction, static_friction);
}

// A rim of the radius R that leans by the sine s curves as one of the radius R / s would upright. False if the body is
// no lone cylinder, or lies nearly flat, or the contact would run too far round it within the pass.
static bool find_rim(const tp_step_context *step, const tp_contact *contact, tp_vec3 *rim) {
  const tp_body *body = tp_world_body(step->world, contact->a);
  const tp_collider *collider = &body->solid->collider;
  tp_vec3 axis = tp_rotate(body->rotation, collider->spindle);
  axis = tp_add_scaled(axis, tp_cross(body->spin, axis), contact->lead);
  tp_vec3 tangent = tp_cross(axis, contact->normal);
  float sine = tp_length(tangent), tilting = tp_length(tp_cross(body->spin, contact->normal));
  if (sine < TP_LEAST_RIM_SINE || !(tilting * step->seconds < TP_RIM_ANGLE * sine)) return false;
  *rim = tp_scale(tangent, sqrtf(collider->parts->radius / sine) / sine);
  return true;
}

static __attribute__((noinline)) void prepare_rocking(tp_batch_lanes *rows, const tp_contact_solver *solver,
                                                      const float *const contacts[TP_LANES], int count) {
  tp_rocking_lanes *rocking = tp_batch_rocking(rows, count);
  tp_lanes skin, curvature;
  for (int lane = 0; lane < TP_LANES; lane++) {
    const tp_contact *contact = (const tp_contact *)contacts[lane];
    tp_vec3 rim = {0};
    skin[lane] = turns_on_corner(contact) ? contact->skin : TP_NO_SKIN;
    if (skin[lane] == TP_SKIN_OF_RIM && find_rim(solver->step, contact, &rim)) skin[lane] = 0;
    rocking->rim.x[lane] = rim.x;
    rocking->rim.y[lane] = rim.y;
    rocking->rim.z[lane] = rim.z;
    curvature[lane] = fabsf(contact->curvature);
  }
  rocking->turns = ~tp_less(skin, tp_splat(0));
  rocking->height = tp_dot3(rows->arm_a, rows->normal) - skin;
  tp_twist_pair v = tp_batch_gather(rows, solver->motion->velocities);
  tp_lanes3 passing = tp_cross3(tp_sub3(v.a.linear, v.b.linear), rows->normal);
  rocking->curves =
      tp_less(tp_splat(TP_CURVING_SHARE * tp_length(solver->step->gravity)), curvature * tp_dot3(passing, passing));
  rocking->lead = tp_scale3(v.a.angular, rows->lag - solver->step->substep_seconds / 2);
  tp_batch_swing(rows, tp_batch_core(rows, count), v.a.angular, tp_scale3(v.a.angular, -rows->lag),
                 solver->step->substep_seconds, count);
}

// A rigid pole that stands on a slope rocks between two corners of its foot without any loss, so that the least error
// would feed that. A real one has some resistance to rolling.
static __attribute__((noinline)) void damp_teetering(tp_batch_lanes *rows, tp_vec3 gravity) {
  tp_vec3 down = tp_normalize(gravity);
  tp_lanes sine =
      tp_length3(tp_cross3(rows->normal, (tp_lanes3){tp_splat(down.x), tp_splat(down.y), tp_splat(down.z)}));
  tp_mask leans = tp_less(TP_TEETERING_LEAN_SHARE * rows->radius, sine * tp_dot3(rows->arm_a, rows->normal));
  rows->rolling_arm = tp_lanes_max(rows->rolling_arm, tp_keep(leans, TP_TEETERING_ARM_SHARE * rows->radius));
}

// Where axes are locked, the friction that follows a normal impulse moves the bodies along the normal too. Unless that
// counts, a light wedge overshoots in each substep.
TP_INLINE_ALWAYS tp_lanes inverse_mass_of(const tp_batch_lanes *rows, const float *const contacts[TP_LANES]) {
  tp_lanes3 by_axis = tp_add3(rows->a.inverse_mass, rows->b.inverse_mass), response = tp_mul3(by_axis, rows->normal);
  tp_lanes along = tp_dot3(response, rows->normal);
  tp_mask is_locked = tp_positive(tp_lanes_abs(by_axis.x - by_axis.y) + tp_lanes_abs(by_axis.y - by_axis.z));
  if (!tp_any(is_locked)) return along;
  tp_lanes friction;
  for (int lane = 0; lane < TP_LANES; lane++) friction[lane] = ((const tp_contact *)contacts[lane])->friction;
  tp_lanes across = tp_length3(tp_sub_scaled3(response, rows->normal, along));
  return along + tp_keep(is_locked, tp_lanes_min(friction, tp_splat(1)) * across);
}

TP_INLINE_ALWAYS void prepare_batch(tp_contact_solver *solver, const tp_contact_batch *batch, int count) {
  tp_batch_lanes *rows = tp_batch_rows(solver, batch);
  const tp_motion *motion = solver->motion;
  const float *contacts[TP_LANES];
  find_bodies(solver, batch, rows, contacts);
  tp_gather_solver_bodies(motion->solver_bodies.items, rows->slots_a, &rows->a);
  tp_gather_solver_bodies(motion->solver_bodies.items, rows->slots_b, &rows->b);
  tp_lanes3 n = rows->normal = tp_gather3(contacts, FLOAT_OFFSET(normal), &rows->twist_impulse);
  rows->inverse_mass = inverse_mass_of(rows, contacts);
  float seconds = solver->step->substep_seconds;
  rows->twist_impulse *= seconds;
  prepare_points(rows, contacts, seconds, count);
  prepare_sliding(rows,
                  tp_scale3(tp_gather3(contacts, FLOAT_OFFSET(friction_force), &rows->bounce), tp_splat(seconds)));
  rows->twist_mass =
      tp_invert(tp_dot3(n, tp_add3(tp_apply33(&rows->a.inverse_inertia, n), tp_apply33(&rows->b.inverse_inertia, n))));
  rows->yield = tp_splat(solver->softness.impulse_scale);
  // Sweeps that converge can bear contacts as stiff as the heaviest body's.
  if (solver->step->converged_mass > 0)
    rows->yield /= tp_lanes_max(rows->inverse_mass * solver->step->converged_mass, tp_splat(1));
  if (solver->step->is_balanced) rows->yield *= TP_BALANCED_YIELD_SHARE;
  if (solver->step->converged_mass > 0)
    rows->yield =
        tp_lanes_max(rows->yield, tp_splat(solver->softness.impulse_scale * tp_convergence_least_yield(solver->step)));
  rows->radius = smaller_radius(motion, rows);
  // Of several points only one may bear the load, as on the rim of a coin.
  tp_lanes spot = count == 1 || !solver->step->is_crowd ? spot_share(motion, rows) : tp_splat(TP_SPOT_SHARE);
  if (count == 1) rows->points[0].twist_arm = spot * rows->radius;
  if (count > 1) spread_pressure(solver, rows, contacts, spot * rows->radius, count);
  rows->rolling_impulse =
      tp_scale3(tp_gather3(contacts, FLOAT_OFFSET(rolling_torque), &rows->rolling_arm), tp_splat(seconds));
  if (count == TP_MANIFOLD_POINTS && solver->step->teeters) damp_teetering(rows, solver->step->gravity);
  tp_mask rolls = tp_positive(rows->rolling_arm);
  rows->rolling_impulse = tp_select3(rolls, rows->rolling_impulse, (tp_lanes3){0});
  rows->rolls = tp_any(rolls);
  rows->bounces = tp_any(tp_positive(rows->bounce));

  tp_lanes frictions[4];
  tp_gather4(contacts, FLOAT_OFFSET(friction), frictions);
  rows->friction = frictions[0];
  rows->grips = tp_any(tp_positive(tp_lanes_abs(frictions[1] - frictions[0])));
  if (rows->rocks) prepare_rocking(rows, solver, contacts, count);
  if (rows->grips) prepare_grip(rows, motion, contacts, count);
  if (!rows->bounces) return;
  tp_twist_pair v = tp_batch_gather(rows, motion->velocities);
  atomic_store_explicit(&solver->bounces, true, memory_order_relaxed);
  for (int i = 0; i < count; i++) {
    tp_batch_bounces(rows, count)[i].approach =
        tp_batch_normal_velocity(rows, &v) + tp_point_normal_velocity(&rows->points[i], &v);
    tp_batch_bounces(rows, count)[i].hit = tp_splat(0);
  }
}

TP_INLINE_ALWAYS void prefetch(const tp_contact_solver *solver, const tp_contact_batch *batch) {
  for (uint32_t lane = 0; lane < batch->count; lane++) {
    const tp_contact *contact = &solver->step->world->contacts.items[solver->sorted.items[batch->first + lane]];
    tp_contact_prefetch(contact);
  }
}

static void prepare(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  tp_contact_solver *solver = ((const tp_contact_job *)context)->solver;
  for (uint32_t i = begin; i < end; i++) {
    if (i + 1 < end) prefetch(solver, &solver->batches.items[i + 1]);
    TP_WITH_POINT_COUNT(solver->batches.items[i].point_count, prepare_batch, solver, &solver->batches.items[i])
  }
}

static void store(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_contact_solver *solver = ((const tp_contact_job *)context)->solver;
  float share = tp_step_force_share(solver->step), kept = 1 - share, rate = share / solver->step->substep_seconds;
  for (const tp_contact_batch *batch = solver->batches.items + begin; batch < solver->batches.items + end; batch++) {
    if (batch + 1 < solver->batches.items + end) prefetch(solver, batch + 1);
    tp_batch_lanes *rows = tp_batch_rows(solver, batch);
    const tp_grip_lanes *grip = tp_batch_grip(rows, (int)batch->point_count);
    tp_lanes3 slide =
        tp_add_scaled3(tp_scale3(rows->tangent, rows->slide_impulse[0]), rows->bitangent, rows->slide_impulse[1]);
    for (uint32_t lane = 0; lane < batch->count; lane++) {
      tp_contact *contact = &solver->step->world->contacts.items[solver->sorted.items[batch->first + lane]];
      contact->was_loaded = rows->was_loaded[lane];
      bool grips = contact->static_friction != contact->friction;
      contact->slides = grips && grip->slides[lane];
      contact->gaining = grips ? (uint8_t)grip->gaining[lane] : 0;
      contact->twist_torque = kept * contact->twist_torque + rows->twist_impulse[lane] * rate;
      contact->friction_force = tp_add_scaled(tp_scale(contact->friction_force, kept), tp_get_lane(&slide, lane), rate);
      contact->rolling_torque =
          tp_add_scaled(tp_scale(contact->rolling_torque, kept), tp_get_lane(&rows->rolling_impulse, lane), rate);
      for (uint32_t i = 0; i < batch->point_count; i++) {
        contact->points[i].separation = rows->points[i].separation[lane];
        contact->points[i].force = kept * contact->points[i].force + rows->points[i].impulse[lane] * rate;
      }
    }
  }
}

const tp_contact_kernels TP_KERNEL(tp_contact_kernels) = {
    .prepare = prepare,
    .store = store,
    .lanes = TP_LANES,
    .header_rows = (sizeof(tp_batch_lanes) + sizeof(tp_grip_lanes)) / sizeof(tp_twist),
    .lone_rows = (sizeof(tp_rocking_lanes) + sizeof(tp_slender_lanes)) / sizeof(tp_twist),
    .point_rows = (sizeof(tp_contact_point_lanes) + sizeof(tp_bounce_lanes)) / sizeof(tp_twist),
    .block_rows = sizeof(tp_block_lanes) / sizeof(tp_twist)};
