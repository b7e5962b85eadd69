// For the joints' kernels: what all batches do at the two ends of a pass, and what they agree on within it.
#pragma once

#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/net/measure.h"

// A quick return from far off would fling light bodies about.
TP_INLINE_ALWAYS tp_lanes tp_joint_correction(const tp_joint_batch *batch, tp_lanes error, float bias_rate) {
  return tp_lanes_clamp(error * bias_rate, -batch->fastest, batch->fastest);
}

// Half of what a substep does to a row's rate is what the path's curve adds to its mean rate. Allowing for it in the
// next substep is what keeps a pendulum's energy; but it is no guide to bodies that turn far in one.
TP_INLINE_ALWAYS tp_lanes tp_joint_curve_share(const tp_twists velocities[2], float seconds) {
  tp_lanes spin =
      tp_dot3(velocities[0].angular, velocities[0].angular) + tp_dot3(velocities[1].angular, velocities[1].angular);
  return tp_lanes_max(0.5f - 4 * seconds * seconds * spin, tp_splat(0));
}

// 0 for a row that the earlier ones imply, or that can move nothing.
TP_INLINE_ALWAYS tp_lanes tp_joint_pivot(tp_lanes remaining, tp_lanes whole, tp_lanes compliance) {
  return tp_keep(tp_less(TP_NET_LEAST_PIVOT * whole, remaining), tp_invert(remaining + compliance));
}

TP_INLINE_ALWAYS void tp_joint_apply(const tp_joint_batch *batch, const tp_wrenches *wrench, tp_twists velocities[2]) {
  const tp_solver_body_lanes *base = &batch->solver_bodies[TP_BASE], *mover = &batch->solver_bodies[TP_MOVER];
  tp_twists *from = &velocities[TP_BASE], *to = &velocities[TP_MOVER];
  from->linear = tp_sub3(from->linear, tp_mul3(base->inverse_mass, wrench->linear));
  from->angular = tp_sub3(from->angular, tp_apply33(&base->inverse_inertia, wrench->angular[TP_BASE]));
  to->linear = tp_add3(to->linear, tp_mul3(mover->inverse_mass, wrench->linear));
  to->angular = tp_add3(to->angular, tp_apply33(&mover->inverse_inertia, wrench->angular[TP_MOVER]));
}

TP_INLINE_ALWAYS void tp_joint_gather(const tp_joint_job *job, const tp_joint_batch *batch, tp_twists velocities[2]) {
  velocities[0] = tp_gather_twists(job->motion->velocities, batch->slots[0]);
  velocities[1] = tp_gather_twists(job->motion->velocities, batch->slots[1]);
}

TP_INLINE_ALWAYS void tp_joint_scatter(const tp_joint_job *job, const tp_joint_batch *batch,
                                       const tp_twists velocities[2]) {
  tp_scatter_twists(job->motion->velocities, batch->slots[0], batch->movable[0], velocities[0]);
  tp_scatter_twists(job->motion->velocities, batch->slots[1], batch->movable[1], velocities[1]);
}

// For a whole struct the compiler would use a string instruction, which is slow to start.
TP_INLINE_ALWAYS void tp_clear3(tp_lanes3 *lanes) { lanes->x = lanes->y = lanes->z = tp_splat(0); }

// Finds the arms, the gap and the solver bodies, and gives the bodies' rotations.
TP_INLINE_ALWAYS void tp_joint_begin_pass(const tp_joint_job *job, tp_joint_batch *batch, tp_quats rotations[2]) {
  struct {
    alignas(16) tp_quat rotations[2];
    tp_vec3 apart;
  } starts[TP_LANES];
  const float *rows[TP_LANES];
  for (uint32_t lane = 0; lane < TP_LANES; lane++) {
    const tp_dvec3 *centers[2] = {NULL, NULL};
    TP_BOTH_SIDES(side) {
      uint32_t id = lane < batch->count ? batch->bodies[side][lane] : TP_NONE;
      const tp_body *body = id == TP_NONE ? NULL : tp_world_body(job->step->world, id);
      starts[lane].rotations[side] = body ? body->rotation : (tp_quat){.w = 1};
      if (lane < batch->count) centers[side] = body ? &body->center : &batch->joints[lane]->ends[side].anchor;
    }
    starts[lane].apart = lane < batch->count ? tp_narrow(tp_dsub(*centers[TP_MOVER], *centers[TP_BASE])) : (tp_vec3){0};
    rows[lane] = (const float *)&starts[lane];
  }
  TP_BOTH_SIDES(side) rotations[side].axis = tp_gather3(rows, 4 * side, &rotations[side].w);
  tp_lanes3 apart = tp_gather3(rows, 8, NULL);
  TP_BOTH_SIDES(side) {
    tp_gather_solver_bodies(job->motion->solver_bodies.items, batch->slots[side], &batch->solver_bodies[side]);
    batch->arms[side] = tp_rotate3(&rotations[side], batch->anchors[side]);
  }
  batch->gap = tp_add3(apart, tp_sub3(batch->arms[TP_MOVER], batch->arms[TP_BASE]));
  tp_clear3(&batch->force);
  batch->failed = 0;
  for (uint32_t lanes = batch->watched; lanes; lanes &= lanes - 1)
    batch->failed |= (uint8_t)(batch->joints[__builtin_ctz(lanes)]->failed << __builtin_ctz(lanes));
}

// The share of its impulses that each joint may keep: 0 once it has failed, and else 1.
TP_INLINE_ALWAYS tp_lanes tp_joint_shares(const tp_joint_batch *batch) {
  tp_lanes shares = tp_splat(1);
  for (uint32_t lanes = batch->failed; lanes; lanes &= lanes - 1) shares[__builtin_ctz(lanes)] = 0;
  return shares;
}

// Gives the watched joints this substep's impulses. One that fails under them bears only the share that this returns.
TP_INLINE_ALWAYS tp_lanes tp_joint_bear_lanes(const tp_joint_job *job, tp_joint_batch *batch, tp_lanes3 impulse,
                                              tp_lanes3 angular_impulse) {
  tp_lanes force = tp_length3(impulse), torque = tp_length3(angular_impulse), shares = tp_joint_shares(batch);
  for (uint32_t lanes = batch->watched; lanes; lanes &= lanes - 1) {
    int lane = __builtin_ctz(lanes);
    tp_joint *joint = batch->joints[lane];
    tp_joint_load room = tp_load_window_room(&joint->state.window, joint->strength, job->seconds);
    float share = shares[lane];
    if (force[lane] > room.force) share = tp_clamp(room.force / force[lane], 0, share);
    if (torque[lane] > room.torque) share = tp_clamp(room.torque / torque[lane], 0, share);
    tp_joint_bear(joint, (tp_joint_load){share * force[lane], share * torque[lane]}, job->seconds);
    joint->failed |= share < 1;
    batch->failed |= (uint8_t)(joint->failed << lane);
    shares[lane] = share;
  }
  return shares;
}

// `rest` sums the sizes of the other numbers that the joints keep. Gives the lanes in which all are finite.
TP_INLINE_ALWAYS tp_mask tp_joint_end_pass(const tp_joint_job *job, tp_joint_batch *batch, tp_lanes rest) {
  tp_lanes force = tp_length3(batch->force) / job->step->seconds;
  tp_mask sound = tp_less(force + rest, tp_splat(FLT_MAX));
  batch->last_force = tp_keep(sound, force);
  batch->tension = tp_lanes_max(batch->last_force * job->force_share,
                                batch->tension / (1 + job->step->seconds / TP_JOINT_MEMORY_SECONDS));
  batch->tension = tp_keep(tp_less(tp_splat(1e-20f), batch->tension), batch->tension);
  batch->blow_rate = tp_splat(job->memory.blow_rate);
  batch->elastic_rate = tp_splat(job->memory.elastic_rate);
  if (batch->forms[0].measure != TP_MEASURE_WORLD_OFFSET || batch->forms[0].law != TP_LAW_LOCK) return sound;
  // A gap goes as the square of the substep.
  tp_lanes excess = tp_length3(batch->gap) * tp_invert(TP_NET_GAP_SHARE * batch->size);
  tp_lanes rate = tp_lanes_max(tp_lanes_sqrt(excess) * job->gap_rate,
                               batch->substep_rate / (1 + job->step->seconds / TP_JOINT_MEMORY_SECONDS));
  batch->substep_rate = tp_keep(sound & tp_less(tp_splat(1), rate), rate);
  return sound;
}
