// Joints that only hold a point, as nets have by the thousand. The method is that of the rows, with
//   C = x_m + r_m − x_b − r_b,   J v = v_m + ω_m × r_m − v_b − ω_b × r_b,   K = Σ (1/m − [r] I⁻¹ [r]).
#include "solver/rigid/joints/net/step.h"

// Adds a body's answer at the end of an arm to an impulse there.
TP_INLINE_ALWAYS void add_solver_body(tp_lanes33 *sum, const tp_solver_body_lanes *body, tp_lanes3 r) {
  const tp_lanes33 *m = &body->inverse_inertia;
  tp_lanes3 x = {m->xy * r.z - m->xz * r.y, m->yy * r.z - m->yz * r.y, m->yz * r.z - m->zz * r.y};
  tp_lanes3 y = {m->xz * r.x - m->xx * r.z, m->yz * r.x - m->xy * r.z, m->zz * r.x - m->xz * r.z};
  tp_lanes zx = m->xx * r.y - m->xy * r.x, zy = m->xy * r.y - m->yy * r.x;
  sum->xx += body->inverse_mass.x + (x.y * r.z - x.z * r.y);
  sum->yy += body->inverse_mass.y + (y.z * r.x - y.x * r.z);
  sum->zz += body->inverse_mass.z + (zx * r.y - zy * r.x);
  sum->xy += x.z * r.x - x.x * r.z;
  sum->xz += x.x * r.y - x.y * r.x;
  sum->yz += y.x * r.y - y.y * r.x;
}

// It stands in the place of its factors.
TP_INLINE_ALWAYS void find_matrix(const tp_joint_batch *batch) {
  tp_lanes33 m = {0};
  TP_BOTH_SIDES(side) add_solver_body(&m, &batch->solver_bodies[side], batch->point->arms[side]);
  batch->point->factors = m;
}

TP_INLINE_ALWAYS void factorise(const tp_joint_batch *batch) {
  tp_lanes33 m = batch->point->factors, factors;
  tp_lanes zero = tp_splat(0);
  factors.xx = tp_invert(m.xx);
  factors.xy = m.xy * factors.xx;
  factors.xz = m.xz * factors.xx;
  factors.yy = tp_joint_pivot(m.yy - m.xy * factors.xy, m.yy, zero);
  tp_lanes yz = m.yz - m.xz * factors.xy;
  factors.yz = yz * factors.yy;
  factors.zz = tp_joint_pivot(m.zz - m.xz * factors.xz - yz * factors.yz, m.zz, zero);
  batch->point->factors = factors;
}

TP_INLINE_ALWAYS tp_lanes3 correction_of(const tp_joint_job *job, const tp_joint_batch *batch, tp_lanes3 gap) {
  float rate = -job->softness.bias_rate;
  return (tp_lanes3){tp_joint_correction(batch, gap.x, rate), tp_joint_correction(batch, gap.y, rate),
                     tp_joint_correction(batch, gap.z, rate)};
}

// The impulse that changes the anchors' relative velocity by that much.
TP_INLINE_ALWAYS tp_lanes3 impulse_for(const tp_lanes33 *factors, tp_lanes3 change) {
  change.y -= factors->xy * change.x;
  change.z -= factors->xz * change.x + factors->yz * change.y;
  tp_lanes z = change.z * factors->zz, y = change.y * factors->yy - factors->yz * z;
  return (tp_lanes3){change.x * factors->xx - factors->xy * y - factors->xz * z, y, z};
}

// The base's anchor's velocity less the mover's.
TP_INLINE_ALWAYS tp_lanes3 closing(const tp_point_joint_lanes *point, const tp_twists velocities[2]) {
  tp_lanes3 at[2];
  TP_BOTH_SIDES(side)
  at[side] = tp_add3(velocities[side].linear, tp_cross3(velocities[side].angular, point->arms[side]));
  return tp_sub3(at[TP_BASE], at[TP_MOVER]);
}

TP_INLINE_ALWAYS void apply(const tp_joint_batch *batch, tp_lanes3 impulse, tp_twists velocities[2]) {
  const tp_lanes3 *arms = batch->point->arms;
  tp_joint_apply(batch, &(tp_wrenches){impulse, {tp_cross3(arms[0], impulse), tp_cross3(arms[1], impulse)}},
                 velocities);
}

// Takes back all but those shares of the impulses.
static __attribute__((noinline)) void let_go(const tp_joint_job *job, const tp_joint_batch *batch,
                                             const tp_lanes *shares) {
  tp_twists velocities[2];
  tp_joint_gather(job, batch, velocities);
  apply(batch, tp_scale3(batch->point->impulse, *shares - 1), velocities);
  tp_joint_scatter(job, batch, velocities);
  batch->point->impulse = tp_scale3(batch->point->impulse, *shares);
}

static void prepare(const tp_joint_job *job, tp_joint_batch *batch) {
  tp_quats rotations[2];
  tp_joint_begin_pass(job, batch, rotations);
  batch->point->first_force = batch->point->impulse;
  batch->point->impulse = tp_scale3(batch->point->impulse, tp_splat(job->seconds));
  batch->point->curving = tp_scale3(batch->point->curving, tp_splat(job->seconds));
  TP_BOTH_SIDES(side) {
    batch->point->arms[side] = batch->arms[side];
    tp_clear3(&batch->point->pending[side]);
  }
  batch->point->target = tp_sub3(correction_of(job, batch, batch->gap), batch->point->curving);
  find_matrix(batch);
}

static void warm_start(const tp_joint_job *job, const tp_joint_batch *batch) {
  tp_twists velocities[2];
  tp_joint_gather(job, batch, velocities);
  apply(batch, batch->point->impulse, velocities);
  tp_joint_scatter(job, batch, velocities);
}

static void push(const tp_joint_job *job, const tp_joint_batch *batch) {
  tp_point_joint_lanes *point = batch->point;
  tp_twists velocities[2];
  tp_joint_gather(job, batch, velocities);
  tp_twists *base = &velocities[TP_BASE], *mover = &velocities[TP_MOVER];
  base->angular =
      tp_sub3(base->angular, tp_apply33(&batch->solver_bodies[TP_BASE].inverse_inertia, point->pending[TP_BASE]));
  mover->angular =
      tp_add3(mover->angular, tp_apply33(&batch->solver_bodies[TP_MOVER].inverse_inertia, point->pending[TP_MOVER]));
  tp_lanes3 change = impulse_for(&point->factors, tp_add3(point->target, closing(point, velocities)));
  change = tp_sub_scaled3(tp_scale3(change, tp_splat(job->softness.mass_scale)), point->impulse,
                          tp_splat(job->softness.impulse_scale));
  point->impulse = tp_add3(point->impulse, change);
  apply(batch, change, velocities);
  tp_joint_scatter(job, batch, velocities);
  if (batch->failed) let_go(job, batch, (tp_lanes[]){tp_joint_shares(batch)});
}

TP_INLINE_ALWAYS void move_on(const tp_joint_job *job, const tp_joint_batch *batch, const tp_joint_shift shifts[2],
                              tp_lanes3 swings[2]) {
  tp_point_joint_lanes *point = batch->point;
  tp_joint_poses poses;
  tp_find_joint_poses(batch, shifts, false, &poses);
  TP_BOTH_SIDES(side) {
    swings[side] = tp_sub3(poses.arms[side], point->arms[side]);
    point->pending[side] = tp_cross3(swings[side], point->impulse);
    point->arms[side] = poses.arms[side];
  }
  point->target = correction_of(job, batch, poses.gap);
}

TP_INLINE_ALWAYS void hold(const tp_joint_job *job, tp_joint_batch *batch, const tp_lanes3 swings[2]) {
  tp_point_joint_lanes *point = batch->point;
  tp_twists velocities[2];
  tp_joint_gather(job, batch, velocities);
  tp_lanes3 gained[2];
  TP_BOTH_SIDES(side) gained[side] = tp_cross3(velocities[side].angular, swings[side]);
  point->curving =
      tp_scale3(tp_sub3(gained[TP_MOVER], gained[TP_BASE]), tp_joint_curve_share(velocities, job->seconds));
  point->target = tp_sub3(point->target, point->curving);
  tp_lanes3 change = impulse_for(&point->factors, closing(point, velocities));
  point->impulse = tp_add3(point->impulse, change);
  apply(batch, change, velocities);
  tp_joint_scatter(job, batch, velocities);
  if (batch->watched) {
    tp_lanes shares = tp_joint_bear_lanes(job, batch, point->impulse, (tp_lanes3){0});
    if (batch->failed) let_go(job, batch, &shares);
  }
  batch->force = tp_add3(batch->force, point->impulse);
}

// One batch's work is a chain of results too long for the processor to see past. So several take each stage in turn.
static void relax(const tp_joint_job *job, tp_joint_batch *batches, uint32_t count) {
  tp_joint_shift shifts[TP_JOINT_RUN][2];
  tp_lanes3 swings[TP_JOINT_RUN][2];
  for (uint32_t i = 0; i < count; i++) tp_gather_joint_shifts(&batches[i], job->motion, shifts[i]);
  for (uint32_t i = 0; i < count; i++) {
    move_on(job, &batches[i], shifts[i], swings[i]);
    find_matrix(&batches[i]);
  }
  for (uint32_t i = 0; i < count; i++) factorise(&batches[i]);
  for (uint32_t i = 0; i < count; i++) hold(job, &batches[i], swings[i]);
}

static void conclude(const tp_joint_job *job, tp_joint_batch *batch) {
  tp_point_joint_lanes *point = batch->point;
  tp_lanes rate = tp_splat(1 / job->seconds);
  tp_mask sound = tp_joint_end_pass(job, batch, tp_dot3(point->curving, point->curving));
  tp_lanes3 force = tp_add_scaled3(tp_scale3(point->first_force, tp_splat(1 - job->force_share)), point->impulse,
                                   rate * job->force_share);
  point->impulse = tp_select3(sound, force, (tp_lanes3){0});
  point->curving = tp_select3(sound, tp_scale3(point->curving, rate), (tp_lanes3){0});
}

void TP_KERNEL(tp_joint_points_kernel)(const tp_joint_job *job, tp_joint_batch *batches, uint32_t count,
                                       tp_joint_phase phase) {
  if (phase == TP_JOINTS_RELAX) relax(job, batches, count);
  for (tp_joint_batch *batch = batches; batch < batches + count; batch++) {
    if (phase == TP_JOINTS_PREPARE) prepare(job, batch);
    if (phase == TP_JOINTS_WARM_START) warm_start(job, batch);
    if (phase == TP_JOINTS_PUSH) push(job, batch);
    if (phase == TP_JOINTS_CONCLUDE) conclude(job, batch);
  }
  for (uint32_t i = 0; phase == TP_JOINTS_PREPARE && i < count; i++) factorise(&batches[i]);
}
