// One joint's rows as a block: K Δλ = −(J v + b), with K = J M⁻¹ Jᵀ = L D Lᵀ. The locks come first, and are solved
// exactly. Springs, motors and limits are then solved one by one on what is left of K, so each moves the mass that the
// locks let it, and Lᵀ hands its impulse back to them. Softness (Catto, "Solver2D", 2024) acts on the locks' part of
// y = Lᵀ λ, which leaves out what they bear for those rows. measure.h has the C and J of each row.
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/net/step.h"
#include "solver/rigid/joints/rows/measure.h"

TP_INLINE_ALWAYS tp_lanes rate_of(const tp_wrenches *jacobian, const tp_twists velocities[2]) {
  return tp_dot3(jacobian->linear, tp_sub3(velocities[TP_MOVER].linear, velocities[TP_BASE].linear)) +
         tp_dot3(jacobian->angular[TP_MOVER], velocities[TP_MOVER].angular) -
         tp_dot3(jacobian->angular[TP_BASE], velocities[TP_BASE].angular);
}

TP_INLINE_ALWAYS void add_wrench(tp_wrenches *sum, const tp_wrenches *jacobian, tp_lanes impulse) {
  sum->linear = tp_add_scaled3(sum->linear, jacobian->linear, impulse);
  TP_BOTH_SIDES(side) sum->angular[side] = tp_add_scaled3(sum->angular[side], jacobian->angular[side], impulse);
}

// A spring is implicit only as far as its stiffness needs, since that costs it energy. `inverse_mass` is the row's rate
// for a unit of impulse.
TP_INLINE_ALWAYS void aim_drive(tp_row_lanes *row, tp_joint_form form, tp_lanes inverse_mass, float seconds) {
  tp_lanes mass = form.scaling == TP_SCALING_MASS ? tp_invert(inverse_mass) : tp_splat(1);
  tp_lanes stiffness = row->stiffness * mass, damping = row->damping * mass;
  if (form.scaling == TP_SCALING_CRITICAL) damping *= 2 * tp_lanes_sqrt(stiffness * tp_invert(inverse_mass));
  tp_lanes implicit = tp_lanes_min(4 * seconds * seconds * stiffness * inverse_mass, tp_splat(1));
  implicit = tp_select(tp_less(row->low, row->high), tp_splat(1), implicit);
  tp_lanes give = 1 / tp_lanes_max(implicit * seconds * stiffness + damping, tp_splat(1e-12f));
  tp_lanes below = row->low - row->value, above = row->high - row->value;
  row->compliance = give / seconds;
  if (form.law == TP_LAW_SPRING) {
    tp_lanes wound = row->wound + implicit * seconds * row->winding;
    tp_lanes drive = damping * give * row->speed + give * row->effort;
    row->lowest[TP_JOINT_PUSH] = stiffness * give * (below + wound) + drive;
    row->highest[TP_JOINT_PUSH] = stiffness * give * (above + wound) + drive;
    return;
  }
  tp_lanes seeking =
      row->winding + (row->position + row->wound - row->value) * tp_lanes_min(row->servo_rate, tp_splat(1 / seconds));
  tp_lanes speed =
      tp_select(tp_positive(row->servo_rate), tp_lanes_clamp(seeking, -row->speed, row->speed), row->speed);
  speed = tp_lanes_clamp(speed, tp_lanes_min(below / seconds, tp_splat(0)), tp_lanes_max(above / seconds, tp_splat(0)));
  row->lowest[TP_JOINT_PUSH] = row->highest[TP_JOINT_PUSH] = speed;
  row->lowest[TP_JOINT_RELAX] = row->highest[TP_JOINT_RELAX] = speed;
}

// The row may close the gap to a limit within a substep, and is pushed back from beyond it.
TP_INLINE_ALWAYS void aim_limit(tp_row_lanes *row, float bias_rate, float seconds) {
  tp_lanes value = row->value - row->wound, below = row->low - value, above = row->high - value, zero = tp_splat(0);
  row->lowest[TP_JOINT_RELAX] = row->winding + tp_lanes_min(below / seconds, zero);
  row->highest[TP_JOINT_RELAX] = row->winding + tp_lanes_max(above / seconds, zero);
  row->lowest[TP_JOINT_PUSH] = row->lowest[TP_JOINT_RELAX] + tp_lanes_max(below, zero) * bias_rate - row->curving;
  row->highest[TP_JOINT_PUSH] = row->highest[TP_JOINT_RELAX] + tp_lanes_min(above, zero) * bias_rate - row->curving;
  row->compliance = zero;
}

// Sets the rows' targets and their matrix.
static void aim(const tp_joint_job *job, tp_joint_batch *batch) {
  float bias_rate = job->softness.bias_rate;
  tp_lanes *matrix = batch->matrix;
  for (uint32_t r = 0; r < batch->row_count; r++) {
    tp_row_lanes *row = &batch->rows[r];
    tp_lanes *entries = &matrix[tp_triangle_index(r, 0)], unscaled[TP_JOINT_MAX_ROWS];
    tp_twists solver_body[2] = {0};
    tp_joint_apply(batch, &row->jacobian, solver_body);
    tp_lanes inverse_mass = rate_of(&row->jacobian, solver_body);
    if (r < batch->lock_count)
      row->lowest[TP_JOINT_PUSH] =
          tp_joint_correction(batch, row->low + row->wound - row->value, bias_rate) - row->curving;
    else if (batch->forms[r].law == TP_LAW_LIMIT)
      aim_limit(row, bias_rate, job->seconds);
    else
      aim_drive(row, batch->forms[r], inverse_mass, job->seconds);
    for (uint32_t c = 0; c <= r; c++) {
      tp_lanes entry = c == r ? inverse_mass : rate_of(&batch->rows[c].jacobian, solver_body);
      for (uint32_t p = 0; p < c && p < batch->lock_count; p++) entry -= unscaled[p] * matrix[tp_triangle_index(c, p)];
      unscaled[c] = entry;
      if (c < r && c < batch->lock_count) entry *= batch->rows[c].pivot;
      entries[c] = entry;
    }
    row->pivot = tp_joint_pivot(entries[r], inverse_mass, row->compliance);
  }
}

static void measure(tp_joint_batch *batch, uint32_t r, const tp_joint_poses *poses) {
  tp_joint_form own = batch->forms[r];
  if (tp_joint_form_is_linear(own))
    tp_measure_offset(poses, own, &batch->rows[r]);
  else
    tp_measure_angle(poses, own, &batch->rows[r]);
}

// Moves the rows to where the bodies are now.
TP_INLINE_ALWAYS void follow(const tp_joint_job *job, tp_joint_batch *batch, const tp_twists velocities[2]) {
  tp_joint_poses poses = {0};
  tp_joint_shift shifts[2];
  tp_gather_joint_shifts(batch, job->motion, shifts);
  tp_find_joint_poses(batch, shifts, batch->needs_frames, &poses);
  tp_lanes share = tp_joint_curve_share(velocities, job->seconds);
  tp_wrenches pending = {0};
  for (uint32_t r = 0; r < batch->row_count; r++) {
    tp_row_lanes *row = &batch->rows[r];
    tp_wrenches change = row->jacobian;
    row->wound += row->winding * job->seconds;
    measure(batch, r, &poses);
    change = (tp_wrenches){
        tp_sub3(row->jacobian.linear, change.linear),
        {tp_sub3(row->jacobian.angular[0], change.angular[0]), tp_sub3(row->jacobian.angular[1], change.angular[1])}};
    // A row that jumps, as a distance does near 0, has no curve to follow.
    tp_lanes3 turned = tp_joint_form_is_linear(batch->forms[r]) ? change.linear : change.angular[0];
    row->curving = tp_keep(tp_less(tp_dot3(turned, turned), tp_splat(0.1f)), share * rate_of(&change, velocities));
    add_wrench(&pending, &change, row->impulse);
  }
  batch->pending = pending;
  batch->mover_arm = poses.arms[TP_MOVER];
  if (batch->needs_frames) batch->relative = poses.relative;
  aim(job, batch);
}

TP_INLINE_ALWAYS tp_wrenches total_wrench(const tp_joint_batch *batch) {
  tp_wrenches sum = {0};
  for (uint32_t r = 0; r < batch->row_count; r++) add_wrench(&sum, &batch->rows[r].jacobian, batch->rows[r].impulse);
  return sum;
}

// Gives the change of the row's impulse.
TP_INLINE_ALWAYS tp_lanes solve_bounded(const tp_row_lanes *row, tp_joint_stage stage, tp_lanes rate,
                                        tp_lanes inverse_mass) {
  tp_lanes without = rate - inverse_mass * row->impulse, zero = tp_splat(0);
  tp_lanes shortfall =
      tp_lanes_max(row->lowest[stage] - without, zero) + tp_lanes_min(row->highest[stage] - without, zero);
  return tp_lanes_clamp(shortfall * row->pivot, -row->max_impulse, row->max_impulse) - row->impulse;
}

// At the last of the rows that share a bound, takes one step for all, and brings the vector of their impulses within
// it. One mass for all keeps a sliding joint's friction opposite to its motion. Gershgorin's bound makes that mass
// safe.
TP_INLINE_ALWAYS void share_friction(const tp_joint_batch *batch, uint32_t last, const tp_lanes *rates,
                                     tp_lanes *changes) {
  if (tp_joint_shared_rows(batch->joints[0], last) > 1) return;
  uint32_t first = last;
  while (first > 0 && tp_joint_shared_rows(batch->joints[0], first - 1) > last - first + 1) first--;
  tp_lanes inverse_mass = {0}, square = {0};
  for (uint32_t r = first; r <= last; r++) {
    tp_lanes sum = {0};
    for (uint32_t c = first; c <= last; c++)
      sum += tp_lanes_abs(batch->matrix[c < r ? tp_triangle_index(r, c) : tp_triangle_index(c, r)]);
    inverse_mass = tp_lanes_max(inverse_mass, sum);
  }
  for (uint32_t r = first; r <= last; r++) {
    changes[r] = batch->rows[r].impulse - rates[r] * tp_invert(inverse_mass);
    square += changes[r] * changes[r];
  }
  tp_lanes share = tp_lanes_min(batch->rows[last].max_impulse * tp_invert(tp_lanes_sqrt(square)), tp_splat(1));
  for (uint32_t r = first; r <= last; r++) changes[r] = changes[r] * share - batch->rows[r].impulse;
}

// Softens the locks' changes, and what they take from the rates of the later rows.
TP_INLINE_ALWAYS void soften_locks(const tp_joint_job *job, const tp_joint_batch *batch, tp_lanes *rates,
                                   tp_lanes *changes) {
  for (uint32_t r = 0; r < batch->lock_count; r++) {
    tp_lanes own = batch->rows[r].impulse;
    for (uint32_t c = r + 1; c < batch->row_count; c++)
      own += batch->matrix[tp_triangle_index(c, r)] * batch->rows[c].impulse;
    changes[r] = changes[r] * job->softness.mass_scale - own * job->softness.impulse_scale;
    rates[r] = -changes[r] * batch->matrix[tp_triangle_index(r, r)];
  }
}

TP_INLINE_ALWAYS void solve(const tp_joint_job *job, tp_joint_batch *batch, tp_joint_stage stage,
                            tp_twists velocities[2]) {
  const tp_lanes *matrix = batch->matrix;
  tp_lanes rates[TP_JOINT_MAX_ROWS], changes[TP_JOINT_MAX_ROWS];
  for (uint32_t r = 0; r < batch->lock_count; r++) {
    const tp_row_lanes *row = &batch->rows[r];
    rates[r] = rate_of(&row->jacobian, velocities) - row->winding;
    if (stage == TP_JOINT_PUSH) rates[r] -= row->lowest[TP_JOINT_PUSH];
    for (uint32_t c = 0; c < r; c++) rates[r] -= matrix[tp_triangle_index(r, c)] * rates[c];
    changes[r] = -rates[r] * row->pivot;
  }
  if (stage == TP_JOINT_PUSH) soften_locks(job, batch, rates, changes);
  for (uint32_t r = batch->lock_count; r < batch->row_count; r++) {
    const tp_lanes *entries = &matrix[tp_triangle_index(r, 0)];
    tp_lanes rate = rate_of(&batch->rows[r].jacobian, velocities);
    for (uint32_t c = 0; c < r; c++) rate += entries[c] * (c < batch->lock_count ? -rates[c] : changes[c]);
    bool rests = stage == TP_JOINT_RELAX && batch->forms[r].law == TP_LAW_SPRING;
    bool shares = batch->forms[r].scaling == TP_SCALING_SHARED;
    rates[r] = rate;
    changes[r] = rests || shares ? tp_splat(0) : solve_bounded(&batch->rows[r], stage, rate, entries[r]);
    if (stage == TP_JOINT_PUSH && batch->forms[r].law == TP_LAW_LIMIT && job->limit_creep > 0)
      changes[r] -= job->limit_creep * (batch->rows[r].impulse + changes[r]);
    if (shares) share_friction(batch, r, rates, changes);
  }
  tp_wrenches wrench = {0};
  for (uint32_t i = 0; i < batch->row_count; i++) {
    uint32_t r = batch->row_count - 1 - i;
    for (uint32_t c = 0; c < r && c < batch->lock_count; c++)
      changes[c] -= matrix[tp_triangle_index(r, c)] * changes[r];
    batch->rows[r].impulse += changes[r];
    add_wrench(&wrench, &batch->rows[r].jacobian, changes[r]);
  }
  tp_joint_apply(batch, &wrench, velocities);
}

// Takes back all but those shares of the impulses.
static void let_go(const tp_joint_job *job, const tp_joint_batch *batch, const tp_lanes *shares) {
  tp_wrenches change = {0};
  for (tp_row_lanes *row = batch->rows; row < batch->rows + batch->row_count; row++) {
    add_wrench(&change, &row->jacobian, row->impulse * (*shares - 1));
    row->impulse *= *shares;
  }
  tp_twists velocities[2];
  tp_joint_gather(job, batch, velocities);
  tp_joint_apply(batch, &change, velocities);
  tp_joint_scatter(job, batch, velocities);
}

static void tally(const tp_joint_job *job, tp_joint_batch *batch) {
  tp_wrenches sum = total_wrench(batch);
  tp_lanes3 twist = tp_sub3(sum.angular[TP_MOVER], tp_cross3(batch->mover_arm, sum.linear));
  tp_lanes shares = batch->watched ? tp_joint_bear_lanes(job, batch, sum.linear, twist) : tp_splat(1);
  if (batch->failed) let_go(job, batch, &shares);
  batch->force = tp_add_scaled3(batch->force, sum.linear, shares);
  batch->torque = tp_add_scaled3(batch->torque, twist, shares);
}

// Of the two signs of the frames' relative rotation, this keeps the one that the impulses belong to.
TP_INLINE_ALWAYS void find_frames(tp_joint_batch *batch, const tp_quats rotations[2]) {
  TP_BOTH_SIDES(side) batch->frames[side] = tp_quats_mul(&rotations[side], &batch->own_frames[side]);
  tp_quats now = tp_quats_between(batch->frames), *mover = &batch->frames[TP_MOVER];
  tp_mask flipped = tp_less(tp_dot3(now.axis, batch->relative.axis) + now.w * batch->relative.w, tp_splat(0));
  tp_lanes sign = tp_select(flipped, tp_splat(-1), tp_splat(1));
  *mover = (tp_quats){tp_scale3(mover->axis, sign), mover->w * sign};
}

static void recount_turns(tp_joint_batch *batch, uint32_t r, tp_lanes last) {
  tp_lanes *value = &batch->rows[r].value;
  if (!tp_any(tp_less(tp_splat((float)TP_JOINT_PLACED_ANGLE), tp_lanes_abs(*value - last)))) return;
  for (uint32_t lane = 0; lane < batch->count; lane++)
    (*value)[lane] = (float)tp_joint_recount_turns(batch->joints[lane], batch->forms[r], (*value)[lane], last[lane]);
}

static void take_windings(const tp_joint_job *job, const tp_joint_batch *batch) {
  for (tp_row_lanes *row = batch->rows; row < batch->rows + batch->row_count; row++)
    row->winding = row->wound = tp_splat(0);
  for (uint32_t lane = 0; lane < batch->count; lane++) {
    const tp_joint_winding *all = batch->joints[lane]->windings;
    for (const tp_joint_winding *winding = all; winding < all + TP_WINDINGS; winding++) {
      if (winding->way == 0) continue;
      batch->rows[winding->row].winding[lane] = winding->speed;
      batch->rows[winding->row].wound[lane] = winding->speed * job->step->start;
    }
  }
}

// The whole warm start is left pending.
static void prepare(const tp_joint_job *job, tp_joint_batch *batch) {
  tp_quats rotations[2];
  tp_joint_poses poses = {0};
  tp_joint_begin_pass(job, batch, rotations);
  if (batch->winds) take_windings(job, batch);
  if (batch->needs_frames) find_frames(batch, rotations);
  tp_joint_shift shifts[2];
  tp_gather_joint_shifts(batch, job->motion, shifts);
  tp_find_joint_poses(batch, shifts, batch->needs_frames, &poses);
  for (uint32_t r = 0; r < batch->row_count; r++) {
    tp_row_lanes *row = &batch->rows[r];
    tp_lanes last = row->value;
    measure(batch, r, &poses);
    if (batch->forms[r].measure == TP_MEASURE_TWIST) recount_turns(batch, r, last);
    row->first_force = row->impulse;
    row->impulse *= job->seconds;
    row->curving *= job->seconds;
    row->max_impulse = row->max_force * job->seconds;
  }
  aim(job, batch);
  batch->pending = total_wrench(batch);
  batch->torque = (tp_lanes3){0};
}

static void conclude(const tp_joint_job *job, tp_joint_batch *batch) {
  tp_lanes torque = tp_length3(batch->torque) / job->step->seconds, rest = torque + tp_lanes_abs(batch->relative.w);
  for (const tp_row_lanes *row = batch->rows; row < batch->rows + batch->row_count; row++)
    rest += tp_lanes_abs(row->value) + tp_lanes_abs(row->curving);
  tp_mask sound = tp_joint_end_pass(job, batch, rest);
  batch->last_torque = tp_keep(sound, torque);
  batch->relative.axis = tp_select3(sound, batch->relative.axis, (tp_lanes3){0});
  batch->relative.w = tp_keep(sound, batch->relative.w);
  for (tp_row_lanes *row = batch->rows; row < batch->rows + batch->row_count; row++) {
    row->impulse =
        tp_keep(sound, row->first_force * (1 - job->force_share) + row->impulse * (job->force_share / job->seconds));
    row->value = tp_keep(sound, row->value);
    row->curving = tp_keep(sound, row->curving / job->seconds);
  }
}

static void move(const tp_joint_job *job, tp_joint_batch *batch, tp_joint_phase phase) {
  tp_twists velocities[2];
  tp_joint_gather(job, batch, velocities);
  if (phase == TP_JOINTS_RELAX)
    follow(job, batch, velocities);
  else
    tp_joint_apply(batch, &batch->pending, velocities);
  if (phase == TP_JOINTS_WARM_START)
    batch->pending = (tp_wrenches){0};
  else
    solve(job, batch, phase == TP_JOINTS_PUSH ? TP_JOINT_PUSH : TP_JOINT_RELAX, velocities);
  tp_joint_scatter(job, batch, velocities);
}

void TP_KERNEL(tp_joint_rows_kernel)(const tp_joint_job *job, tp_joint_batch *batches, uint32_t count,
                                     tp_joint_phase phase) {
  for (tp_joint_batch *batch = batches; batch < batches + count; batch++) {
    if (phase == TP_JOINTS_PREPARE)
      prepare(job, batch);
    else if (phase == TP_JOINTS_CONCLUDE)
      conclude(job, batch);
    else
      move(job, batch, phase);
    if (phase == TP_JOINTS_RELAX) tally(job, batch);
    if (phase == TP_JOINTS_PUSH && batch->failed) let_go(job, batch, (tp_lanes[]){tp_joint_shares(batch)});
  }
}
