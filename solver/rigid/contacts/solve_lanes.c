// The passes over a colour's batches within the substeps: Catto's Soft Step, with friction for each manifold.
//
// A point with the normal n, the arms r_a and r_b and the separation C has the Jacobian J = [-n, -r_a × n, n, r_b × n].
// Its impulse λ obeys 0 ≤ λ ⊥ J v + b ≥ 0. The bias b is C / h while it is apart, so that it may just close within the
// substep h; and β C while it overlaps, with β from softness.h (Catto, "Solver2D", 2024). Friction acts at the
// manifold's centre, within the cone |λ_t| ≤ μ Σ λ.
#include "solver/rigid/contacts/rows.h"

#include <string.h>

#include "solver/core/tolerances/rigid.h"

enum { BOUNCE_ITERATIONS = 16, HIT_ITERATIONS = 3, HIT_ROUNDS = 4 };

TP_INLINE_ALWAYS void apply_normals(const tp_batch_lanes *rows, tp_twist_pair *v, const tp_lanes *impulses, int count) {
  tp_lanes total = impulses[0];
  tp_lanes3 on_a = tp_scale3(rows->points[0].lever_a, total), on_b = tp_scale3(rows->points[0].lever_b, total);
  TP_UNROLLED for (int i = 1; i < count; i++) {
    on_a = tp_add_scaled3(on_a, rows->points[i].lever_a, impulses[i]);
    on_b = tp_add_scaled3(on_b, rows->points[i].lever_b, impulses[i]);
    total += impulses[i];
  }
  tp_batch_apply_linear(rows, v, tp_scale3(rows->normal, total));
  tp_batch_apply_angular(rows, v, on_a, on_b);
}

TP_INLINE_ALWAYS void apply_sliding(const tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes along, tp_lanes across) {
  tp_lanes3 impulse = tp_add_scaled3(tp_scale3(rows->tangent, along), rows->bitangent, across);
  tp_batch_apply_linear(rows, v, impulse);
  tp_batch_apply_angular(rows, v, tp_cross3(rows->arm_a, impulse), tp_cross3(rows->arm_b, impulse));
}

// Applies that share of all the batch's impulses.
TP_INLINE_ALWAYS void apply_all(const tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes share, int count) {
  tp_lanes impulses[TP_MANIFOLD_POINTS] = {0};
  TP_UNROLLED for (int i = 0; i < count; i++) impulses[i] = rows->points[i].impulse * share;
  apply_sliding(rows, v, rows->slide_impulse[0] * share, rows->slide_impulse[1] * share);
  tp_lanes3 torque = tp_scale3(tp_add_scaled3(rows->rolling_impulse, rows->normal, rows->twist_impulse), share);
  tp_batch_apply_angular(rows, v, torque, torque);
  apply_normals(rows, v, impulses, count);
}

TP_INLINE_ALWAYS void forget(tp_batch_lanes *rows, tp_mask lanes, int count) {
  for (int i = 0; i < count; i++) rows->points[i].impulse = tp_keep(~lanes, rows->points[i].impulse);
  for (int i = 0; i < 2; i++) rows->slide_impulse[i] = tp_keep(~lanes, rows->slide_impulse[i]);
  rows->twist_impulse = tp_keep(~lanes, rows->twist_impulse);
  rows->rolling_impulse = tp_select3(lanes, (tp_lanes3){0}, rows->rolling_impulse);
}

static __attribute__((noinline)) void take_back(tp_batch_lanes *rows, tp_twist *velocities, const tp_mask *lanes,
                                                int count) {
  tp_twist_pair v = tp_batch_gather(rows, velocities);
  apply_all(rows, &v, tp_keep(*lanes, tp_splat(-1)), count);
  forget(rows, *lanes, count);
  tp_batch_scatter(rows, velocities, &v);
}

TP_INLINE_ALWAYS tp_lanes load_of(const tp_batch_lanes *rows, int count) {
  tp_lanes load = rows->points[0].impulse;
  TP_UNROLLED for (int i = 1; i < count; i++) load += rows->points[i].impulse;
  return load;
}

// The contacts that have stopped a hit in the last substep.
TP_INLINE_ALWAYS tp_mask impacts_of(const tp_contact_solver *solver, const tp_batch_lanes *rows, int count) {
  return ~rows->was_loaded & tp_less(tp_splat(solver->slowest_impact), load_of(rows, count) * rows->inverse_mass);
}

// The impulse that stopped a body on impact will not be needed again. It is taken out of the warm start exactly, as
// solving it away would leave some behind as a bounce.
TP_INLINE_ALWAYS void forget_impacts(const tp_contact_solver *solver, tp_batch_lanes *rows, int count) {
  tp_mask impacts = impacts_of(solver, rows, count);
  rows->was_loaded = tp_positive(load_of(rows, count));
  if (tp_any(impacts)) take_back(rows, solver->motion->velocities, &impacts, count);
}

TP_INLINE_ALWAYS void warm_start_batch(const tp_contact_solver *solver, tp_batch_lanes *rows, int count) {
  tp_twist_pair v = tp_batch_gather(rows, solver->motion->velocities);
  apply_all(rows, &v, tp_splat(1), count);
  tp_batch_scatter(rows, solver->motion->velocities, &v);
}

// Solves K Δλ = -(J v + b) for all points of the manifold, then scales Δλ back so that every λ + Δλ ≥ 0.
TP_INLINE_ALWAYS void solve_block(tp_batch_lanes *rows, const tp_lanes *velocity_errors, tp_lanes *changes, int count) {
  const tp_block_lanes *block = tp_batch_block(rows, count);
  tp_lanes excess = tp_splat(1);
  TP_UNROLLED for (int i = 0; i < count; i++) {
    changes[i] = velocity_errors[i];
    TP_UNROLLED for (int j = 0; j < i; j++) changes[i] -= block->lower[tp_between(i, j)] * changes[j];
  }
  TP_UNROLLED for (int i = count - 1; i >= 0; i--) {
    changes[i] *= block->inverse_diagonal[i];
    TP_UNROLLED for (int j = i + 1; j < count; j++) changes[i] -= block->lower[tp_between(i, j)] * changes[j];
    excess = tp_lanes_max(-changes[i] / tp_lanes_max(rows->points[i].impulse, tp_splat(1e-30f)), excess);
  }
  tp_lanes share = tp_keep(tp_less(excess, tp_splat(1e6f)), 1.0f / excess);
  TP_UNROLLED for (int i = 0; i < count; i++) changes[i] *= share;
}

// One Gauss–Seidel sweep over the points: Δλᵢ = max(mᵢ (errorᵢ - Σ Kᵢⱼ Δλⱼ), leastᵢ).
TP_INLINE_ALWAYS void sweep(tp_batch_lanes *rows, const tp_lanes *velocity_errors, const tp_lanes *masses,
                            const tp_lanes *least, tp_lanes *changes, int count) {
  const tp_block_lanes *block = tp_batch_block(rows, count);
  TP_UNROLLED for (int i = 0; i < count; i++) {
    tp_lanes velocity_error = velocity_errors[i];
    TP_UNROLLED for (int k = 1; k < count; k++) velocity_error -=
        block->coupling[tp_between(i, (i + k) % count)] * changes[(i + k) % count];
    changes[i] = tp_lanes_max(masses[i] * velocity_error, least[i]);
  }
}

// That spring bears where the two bodies' own masses would, which says nothing once joints hold them. So a share of
// what a point bears beyond the mean goes too, as on an elastic floor.
static __attribute__((noinline)) void even_out(const tp_contact_solver *solver, tp_batch_lanes *rows, tp_lanes *changes,
                                               int count) {
  tp_lanes load = {0}, bearing = {0};
  tp_mask bears[TP_MANIFOLD_POINTS];
  // A light body could not take back as much of a heavy load that truly is uneven.
  tp_lanes share = solver->evening * tp_lanes_sqrt(rows->yield / solver->softness.impulse_scale);
  for (int i = 0; i < count; i++) {
    bears[i] = tp_less(rows->points[i].separation, TP_EVENING_GAP_SHARE * rows->radius);
    load += tp_keep(bears[i], rows->points[i].impulse + changes[i]);
    bearing += tp_keep(bears[i], tp_splat(1));
  }
  for (int i = 0; i < count; i++) {
    tp_lanes excess = rows->points[i].impulse + changes[i] - load * tp_invert(bearing);
    changes[i] -= tp_keep(bears[i], share * excess);
  }
}

// A point that is apart may close its gap within the substep and no more. One that overlaps is pushed out softly, or,
// when relaxing, only kept from closing. Relaxing leaves a point alone that has yet to touch, or it would slow a hit
// that belongs to the next pass.
TP_INLINE_ALWAYS void solve_normals(const tp_contact_solver *solver, tp_batch_lanes *rows, tp_twist_pair *v,
                                    tp_lanes bend, int count, bool push) {
  tp_softness soft = solver->softness;
  float rate = 1 / solver->step->substep_seconds;
  tp_lanes normal_velocity = tp_batch_normal_velocity(rows, v) + bend;
  tp_lanes velocity_errors[TP_MANIFOLD_POINTS] = {0}, masses[TP_MANIFOLD_POINTS] = {0}, least[TP_MANIFOLD_POINTS] = {0},
           changes[TP_MANIFOLD_POINTS] = {0};
  tp_mask overlaps = {0};
  TP_UNROLLED for (int i = 0; i < count; i++) {
    const tp_contact_point_lanes *point = &rows->points[i];
    tp_lanes pushing = point->separation * (push ? soft.bias_rate : 0);
    velocity_errors[i] =
        -(normal_velocity + tp_lanes_max(point->separation * rate, pushing) + tp_point_normal_velocity(point, v));
    masses[i] = point->mass;
    if (!push) {
      tp_mask open = tp_positive(point->separation) & ~tp_positive(point->impulse);
      masses[i] = tp_keep(~open, masses[i]);
      velocity_errors[i] = tp_keep(~(open & tp_positive(velocity_errors[i])), velocity_errors[i]);
    }
    least[i] = -point->impulse;
    overlaps |= tp_less(point->separation, tp_splat(0));
  }
  if (count > 1) solve_block(rows, velocity_errors, changes, count);
  sweep(rows, velocity_errors, masses, least, changes, count);
  if (push && count > 1 && solver->evening > 0) even_out(solver, rows, changes, count);
  // The spring is a share of the rigid answer, so that the manifold has one frequency whether it is pressed or rocked.
  tp_lanes yield = tp_keep(overlaps, rows->yield);
  TP_UNROLLED for (int i = 0; i < count; i++) {
    if (push) changes[i] -= yield * (rows->points[i].impulse + changes[i]);
    rows->points[i].impulse = tp_lanes_max(rows->points[i].impulse + changes[i], tp_splat(0));
  }
  apply_normals(rows, v, changes, count);
  tp_bounce_lanes *bounces = tp_batch_bounces(rows, count);
  for (int i = 0; rows->bounces && i < count; i++)
    bounces[i].hit = tp_lanes_max(bounces[i].hit, rows->points[i].impulse);
}

// What scales a vector of that length down to the limit, if it is longer.
TP_INLINE_ALWAYS tp_lanes within(tp_lanes length, tp_lanes limit) {
  return tp_select(tp_less(limit, length), limit / length, tp_splat(1));
}

TP_INLINE_ALWAYS void solve_rolling(tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes load) {
  tp_lanes3 spin = tp_sub3(v->b.angular, v->a.angular);
  tp_lanes3 answer = tp_add3(tp_apply33(&rows->a.inverse_inertia, spin), tp_apply33(&rows->b.inverse_inertia, spin));
  tp_lanes3 wanted =
      tp_sub_scaled3(rows->rolling_impulse, spin, tp_dot3(spin, spin) * tp_invert(tp_dot3(spin, answer)));
  wanted = tp_scale3(wanted, within(tp_length3(wanted), rows->rolling_arm * load));
  wanted = tp_select3(tp_positive(rows->rolling_arm), wanted, (tp_lanes3){0});
  tp_lanes3 change = tp_sub3(wanted, rows->rolling_impulse);
  rows->rolling_impulse = wanted;
  tp_batch_apply_angular(rows, v, change, change);
}

TP_INLINE_ALWAYS void set_twist(tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes impulse) {
  tp_lanes3 torque = tp_scale3(rows->normal, impulse - rows->twist_impulse);
  rows->twist_impulse = impulse;
  tp_batch_apply_angular(rows, v, torque, torque);
}

TP_INLINE_ALWAYS void set_sliding(tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes along, tp_lanes across,
                                  tp_lanes share) {
  along *= share;
  across *= share;
  apply_sliding(rows, v, along - rows->slide_impulse[0], across - rows->slide_impulse[1]);
  rows->slide_impulse[0] = along;
  rows->slide_impulse[1] = across;
}

// A pressed disc that both slides and spins meets less friction than the ellipse below gives (Contensou, 1963). These
// are the shares of its force and its torque, fitted to 3%, where that has the share `w` of its square in the force.
TP_INLINE_ALWAYS tp_lanes sliding_share(tp_lanes w) {
  return tp_lanes_min(0.667f + w * (0.27f + 0.35f * w), tp_splat(1));
}

TP_INLINE_ALWAYS tp_lanes pivoting_share(tp_lanes w) {
  return tp_lanes_min(0.5625f + (1.0f - w) * (1.55f - 1.25f * w), tp_splat(1));
}

// A line that slides across itself and pivots bears only f² + t ≤ 1, for the shares f and t of its greatest force and
// torque. This is the share of the ellipse that such a face leaves, for that pull and torque.
static __attribute__((noinline)) void narrow_limit(tp_batch_lanes *rows, const tp_lanes pull[3], tp_lanes *share,
                                                   tp_lanes *crossing, int count) {
  const tp_lanes *across = tp_batch_slender(rows, count)->across;
  tp_lanes sliding = pull[0] * pull[0] + pull[1] * pull[1], sideways = pull[0] * across[0] + pull[1] * across[1];
  tp_lanes w = sliding * tp_invert(sliding + pull[2] * pull[2]), pivoting = tp_lanes_sqrt(tp_lanes_abs(1.0f - w));
  *crossing = sideways * sideways * tp_invert(sliding);
  *share = 1.0f + *crossing * (2.0f / (pivoting + tp_lanes_sqrt(1.0f + 3.0f * w)) - 1.0f);
}

// The exact shares of such a line, as those of the disc above.
TP_INLINE_ALWAYS tp_lanes line_sliding_share(tp_lanes w) {
  return 1.0f / tp_lanes_sqrt(tp_lanes_max(4.0f * (1.0f - w), w));
}

TP_INLINE_ALWAYS tp_lanes line_pivoting_share(tp_lanes w) {
  tp_lanes rest = tp_lanes_max(1.0f - w, tp_splat(0.2f));
  return tp_lanes_max(1.0f - (1.0f - rest) / (4.0f * rest), tp_splat(0)) / tp_lanes_sqrt(rest);
}

// Sliding and pivoting share one friction: |λ_t|² + (τ / ρ)² ≤ (μ λ)², with the mean arm ρ (Howe and Cutkosky, 1996).
// What does not stick steps with one mass for both, so that it ends opposite to the slip and to ρ times the spin.
// `carried` is what the bodies' travel within the pass has added to the slip.
TP_INLINE_ALWAYS void solve_friction(tp_batch_lanes *rows, tp_twist_pair *v, tp_lanes3 carried, int count) {
  tp_lanes load = {0}, twist_load = {0};
  TP_UNROLLED for (int i = 0; i < count; i++) {
    load += rows->points[i].impulse;
    twist_load += rows->points[i].impulse * rows->points[i].twist_arm;
  }
  if (rows->rolls) solve_rolling(rows, v, load);
  tp_lanes spin = tp_dot3(tp_sub3(v->b.angular, v->a.angular), rows->normal), most_twist = rows->friction * twist_load;
  tp_lanes first_twist = rows->twist_impulse, limit = rows->friction * load;
  tp_lanes twist = tp_lanes_clamp(first_twist - rows->twist_mass * spin, -most_twist, most_twist);
  set_twist(rows, v, twist);
  tp_lanes3 slip = tp_add3(tp_batch_slip(rows, v), carried);
  tp_lanes slips[2] = {tp_dot3(slip, rows->tangent), tp_dot3(slip, rows->bitangent)};
  tp_lanes along = rows->slide_impulse[0] - rows->slide_mass * slips[0];
  tp_lanes across = rows->slide_impulse[1] - rows->slide_mass * slips[1];
  if (count == 1) {
    // The spot of a lone point is too small for its pivoting to take from its sliding.
    set_sliding(rows, v, along, across, within(tp_lanes_sqrt(along * along + across * across), limit));
    return;
  }
  tp_lanes per_arm = load * tp_invert(twist_load), pivot = twist * per_arm;
  along = tp_keep(tp_positive(limit), along);
  across = tp_keep(tp_positive(limit), across);
  tp_lanes left = tp_splat(1), crossing = {0};
  if (rows->is_slender) narrow_limit(rows, (tp_lanes[3]){along, across, pivot}, &left, &crossing, count);
  tp_mask gives = tp_positive(limit) &
                  ~tp_less(along * along + across * across + pivot * pivot, 0.999f * limit * limit * (left * left));
  if (tp_any(gives)) {
    tp_lanes mass = tp_lanes_min(rows->slide_mass, rows->twist_mass * per_arm * per_arm), arm = tp_invert(per_arm);
    mass = tp_select(tp_positive(mass), mass, rows->slide_mass);
    tp_lanes steps[2] = {rows->slide_impulse[0] - mass * slips[0], rows->slide_impulse[1] - mass * slips[1]};
    pivot = first_twist * per_arm - mass * arm * spin;
    tp_lanes sliding = steps[0] * steps[0] + steps[1] * steps[1], whole = sliding + pivot * pivot;
    tp_lanes share = within(tp_lanes_sqrt(whole), limit), w = sliding * tp_invert(whole);
    // Near sticking the step's direction is not yet that of the motion.
    tp_mask glides = tp_less(share, tp_splat(TP_GLIDING_SHARE));
    tp_lanes of_force = sliding_share(w), of_torque = pivoting_share(w), held = share;
    if (rows->is_slender) {
      narrow_limit(rows, (tp_lanes[3]){steps[0], steps[1], pivot}, &left, &crossing, count);
      held = within(tp_lanes_sqrt(whole), limit * left);
      of_force += crossing * (line_sliding_share(w) - of_force);
      of_torque += crossing * (line_pivoting_share(w) - of_torque);
    }
    of_force = tp_select(glides, share * of_force, held);
    of_torque = tp_select(glides, share * of_torque, held);
    along = tp_select(gives, steps[0] * of_force, along);
    across = tp_select(gives, steps[1] * of_force, across);
    set_twist(rows, v, tp_select(gives, pivot * of_torque * arm, twist));
  }
  set_sliding(rows, v, along, across, tp_splat(1));
}

TP_INLINE_ALWAYS void push_again_batch(const tp_contact_solver *solver, tp_batch_lanes *rows, int count) {
  tp_twist_pair v = tp_batch_gather(rows, solver->motion->velocities);
  solve_normals(solver, rows, &v, rows->rocks ? tp_batch_rocking(rows, count)->bend : tp_splat(0), count, true);
  tp_batch_scatter(rows, solver->motion->velocities, &v);
}

static __attribute__((noinline)) void push_with_friction_batch(const tp_contact_solver *solver, tp_batch_lanes *rows,
                                                               int count) {
  tp_twist_pair v = tp_batch_gather(rows, solver->motion->velocities);
  solve_friction(rows, &v, (tp_lanes3){0}, count);
  solve_normals(solver, rows, &v, rows->rocks ? tp_batch_rocking(rows, count)->bend : tp_splat(0), count, true);
  tp_batch_scatter(rows, solver->motion->velocities, &v);
}

TP_INLINE_ALWAYS void push_batch(const tp_contact_solver *solver, tp_batch_lanes *rows, int count) {
  forget_impacts(solver, rows, count);
  push_again_batch(solver, rows, count);
}

// Goes over the contacts of those lanes a few more times, and leaves the lanes in which that still changed something.
static __attribute__((noinline)) void converge_impacts(const tp_contact_solver *solver, tp_batch_lanes *rows,
                                                       tp_mask *lanes, const tp_lanes3 *carried, const tp_lanes *bend,
                                                       int count) {
  enum {
    MOST = (sizeof(tp_batch_lanes) + sizeof(tp_block_lanes) +
            TP_MANIFOLD_POINTS * (sizeof(tp_contact_point_lanes) + sizeof(tp_bounce_lanes))) /
           sizeof(tp_lanes)
  };
  tp_lanes before[MOST], *first = &rows->friction;
  size_t size = (size_t)((tp_lanes *)(tp_batch_bounces(rows, count) + (rows->bounces ? count : 0)) - first);
  memcpy(before, first, size * sizeof *first);
  tp_twist_pair v = tp_batch_gather(rows, solver->motion->velocities);
  tp_twist_pair last = v;
  for (int i = 0; i < HIT_ITERATIONS; i++) {
    last = v;
    solve_friction(rows, &v, *carried, count);
    solve_normals(solver, rows, &v, *bend, count, false);
  }
  uint32_t bits = tp_bits(*lanes);
  for (size_t i = 0; i < size; i++) first[i] = tp_select(*lanes, first[i], before[i]);
  tp_scatter_twists(solver->motion->velocities, rows->slots_a, rows->movable_a & bits, v.a);
  if (rows->movable_b & bits) tp_scatter_twists(solver->motion->velocities, rows->slots_b, rows->movable_b & bits, v.b);
  tp_lanes change = tp_length3(tp_sub3(tp_batch_slip(rows, &v), tp_batch_slip(rows, &last))) +
                    tp_length3(tp_sub3(v.a.angular, last.a.angular)) * rows->radius;
  *lanes &= tp_less(TP_HIT_RESIDUAL * load_of(rows, count) * rows->inverse_mass, change);
}

// A contact slips for a moment whenever it takes up a load. It has broken loose once that slip goes on growing.
static __attribute__((noinline)) void break_loose(tp_batch_lanes *rows, const tp_twist *velocities, int count) {
  tp_grip_lanes *grip = tp_batch_grip(rows, count);
  tp_twist_pair v = tp_batch_gather(rows, velocities);
  tp_lanes slip = tp_batch_slip_speed(rows, &v), twist_load = {0};
  for (int i = 0; i < count; i++) twist_load += rows->points[i].impulse * rows->points[i].twist_arm;
  tp_lanes sliding =
      tp_lanes_sqrt(rows->slide_impulse[0] * rows->slide_impulse[0] + rows->slide_impulse[1] * rows->slide_impulse[1]);
  tp_lanes used = sliding * tp_invert(load_of(rows, count));
  if (count > 1) used += tp_lanes_abs(rows->twist_impulse) * tp_invert(twist_load);
  tp_lanes noise = TP_BREAKAWAY_GAIN * load_of(rows, count) * rows->inverse_mass;
  tp_mask gains = tp_less(grip->slip + noise, slip) & tp_less(TP_BREAKAWAY_SHARE * rows->friction, used);
  grip->gaining = tp_keep(gains, tp_lanes_min(grip->gaining + 1.0f, tp_splat(TP_BREAKAWAY_SUBSTEPS)));
  grip->slip = slip;
  grip->slides |= ~tp_less(grip->gaining, tp_splat(TP_BREAKAWAY_SUBSTEPS));
  rows->friction = tp_select(grip->slides, grip->sliding_friction, rows->friction);
}

// Also finds the separations that the next substep's push uses. Only the last sweep of a substep moves anything on.
TP_INLINE_ALWAYS void sweep_batch(const tp_contact_solver *solver, tp_batch_lanes *rows, int count, bool is_last) {
  tp_twist_pair shift = tp_batch_gather(rows, solver->motion->shifts);
  tp_lanes parted = tp_batch_normal_velocity(rows, &shift);
  for (int i = 0; i < count; i++)
    rows->points[i].separation =
        rows->points[i].first_separation + (parted + tp_point_normal_velocity(&rows->points[i], &shift));
  tp_twist_pair v = tp_batch_gather(rows, solver->motion->velocities);
  // In the middle of this substep, a lay this far along b from its anchor, and b's surface moves another way there.
  tp_lanes3 carried = {0};
  if (rows->b_moves)
    carried = tp_cross3(v.b.angular, tp_add_scaled3(tp_sub3(shift.a.linear, shift.b.linear),
                                                    tp_sub3(v.a.linear, v.b.linear), -rows->lag));
  tp_lanes bend = {0};
  if (rows->rocks) {
    tp_lanes3 turn = tp_sub_scaled3(tp_sub3(shift.a.angular, tp_batch_rocking(rows, count)->lead), v.a.angular,
                                    tp_splat(solver->step->substep_seconds / 2));
    tp_lanes3 core = tp_batch_core(rows, count), swing = tp_batch_swing_of(rows, core, v.a.angular, turn, count);
    carried = tp_add3(carried, swing);
    bend = tp_dot3(swing, rows->normal);
    if (is_last) tp_batch_swing(rows, core, v.a.angular, turn, solver->step->substep_seconds, count);
  }
  solve_friction(rows, &v, carried, count);
  solve_normals(solver, rows, &v, bend, count, false);
  tp_batch_scatter(rows, solver->motion->velocities, &v);
  if (!is_last) return;
  if (rows->grips) break_loose(rows, solver->motion->velocities, count);
  if (solver->step->is_crowd) return;
  // On a curve, much of the normal impulse comes only now, after the friction that it should allow.
  tp_mask curving = {0};
  if (rows->rocks) curving = tp_batch_rocking(rows, count)->curves & tp_positive(load_of(rows, count));
  tp_mask impacts = (impacts_of(solver, rows, count) | curving) & tp_positive(rows->friction);
  // A hit is over after one substep, so its friction and its normal impulse have no later one in which to agree.
  for (int round = 0; round < HIT_ROUNDS && tp_any(impacts); round++)
    converge_impacts(solver, rows, &impacts, &carried, &bend, count);
}

TP_INLINE_ALWAYS void steady_batch(const tp_contact_solver *solver, tp_batch_lanes *rows, int count) {
  sweep_batch(solver, rows, count, false);
}

TP_INLINE_ALWAYS void relax_batch(const tp_contact_solver *solver, tp_batch_lanes *rows, int count) {
  sweep_batch(solver, rows, count, true);
}

// For the hits that impact_solver.h has not taken: the speed at which a point should part, or 0 if it does not bounce.
// By Newton's law it is e √(u² + 2 a ΔC), from the speed u before the pass and the fall ΔC within it.
TP_INLINE_ALWAYS tp_lanes rebound(const tp_step_context *step, const tp_batch_lanes *rows,
                                  const tp_contact_point_lanes *point, const tp_bounce_lanes *history, tp_lanes pull) {
  tp_lanes squared =
      history->approach * history->approach + 2.0f * pull * (point->separation - point->first_separation);
  tp_lanes speed = rows->bounce * tp_lanes_sqrt(tp_lanes_max(squared, tp_splat(0)));
  // Slower than two passes of the pull, it is a resting contact.
  tp_lanes slowest = tp_lanes_abs(pull) * (2 * step->seconds);
  tp_lanes lowest = (4 * TP_LOWEST_BOUNCE_SHARE * tp_length(step->gravity)) * rows->radius;
  return tp_keep(tp_less(history->approach, -slowest) & tp_less(lowest, speed * speed) & tp_positive(history->hit),
                 speed);
}

static __attribute__((noinline)) void bounce_batch(const tp_contact_solver *solver, tp_batch_lanes *rows, int count) {
  if (!rows->bounces) return;
  tp_twist_pair accelerations = tp_batch_gather(rows, solver->motion->accelerations);
  tp_lanes pull = tp_batch_normal_velocity(rows, &accelerations), speeds[TP_MANIFOLD_POINTS],
           impulses[TP_MANIFOLD_POINTS] = {0};
  tp_mask any = {0};
  for (int i = 0; i < count; i++) {
    speeds[i] = rebound(solver->step, rows, &rows->points[i], &tp_batch_bounces(rows, count)[i], pull);
    any |= tp_positive(speeds[i]);
    tp_batch_bounces(rows, count)[i].hit = tp_splat(0);
  }
  if (!tp_any(any)) return;
  tp_twist_pair v = tp_batch_gather(rows, solver->motion->velocities);
  tp_lanes velocity_errors[TP_MANIFOLD_POINTS], masses[TP_MANIFOLD_POINTS], none[TP_MANIFOLD_POINTS] = {0};
  for (int i = 0; i < count; i++) {
    velocity_errors[i] =
        speeds[i] - tp_batch_normal_velocity(rows, &v) - tp_point_normal_velocity(&rows->points[i], &v);
    masses[i] = tp_keep(tp_positive(speeds[i]), rows->points[i].mass);
  }
  for (int round = 0; round < (count > 1 ? BOUNCE_ITERATIONS : 1); round++)
    sweep(rows, velocity_errors, masses, none, impulses, count);
  apply_normals(rows, &v, impulses, count);
  for (int i = 0; i < count; i++) tp_batch_bounces(rows, count)[i].hit = impulses[i];
  // Bodies that fly apart carry no load into the next pass.
  forget(rows, any, count);
  tp_batch_scatter(rows, solver->motion->velocities, &v);
}

#define BATCH_TASK(name) \
  static void name(void *context, uint32_t begin, uint32_t end, uint32_t worker) { \
    (void)worker; \
    const tp_contact_job *job = context; \
    for (uint32_t i = begin; i < end; i++) { \
      const tp_contact_batch *batch = &job->solver->batches.items[job->first + i]; \
      TP_WITH_POINT_COUNT(batch->point_count, name##_batch, job->solver, tp_batch_rows(job->solver, batch)) \
    } \
  }

BATCH_TASK(warm_start)
BATCH_TASK(push)
BATCH_TASK(push_again)
BATCH_TASK(push_with_friction)
BATCH_TASK(steady)
BATCH_TASK(relax)
BATCH_TASK(bounce)

const tp_contact_stages TP_KERNEL(tp_contact_stages) = {
    {warm_start, push, push_again, push_with_friction, steady, relax, bounce}};
