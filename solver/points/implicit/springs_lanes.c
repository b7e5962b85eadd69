// The springs as the implicit solver takes them.
#include "solver/points/constraints/spring_tasks.h"

TP_INLINE_ALWAYS tp_lanes error_of(const tp_springs *springs, uint32_t batch, tp_spring_kind kind, const measured *m) {
  tp_lanes error = difference(kind, m->value, springs->aims.items[batch].target);
  if (kind == TP_SPRING_BEND) error -= tp_dot3(springs->turns.items[batch], m->axis);
  return tp_keep(tp_positive(springs->aims.items[batch].compliance), error);
}

// The damper as a second spring, to the value at the start of the division.
TP_INLINE_ALWAYS void aim_damper(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, const measured *m) {
  const tp_spring_batch *spring = &job->springs->batches.items[batch];
  tp_spring_aim *aim = &job->springs->aims.items[batch];
  tp_lanes damper =
      spring->damping * tp_lanes_sqrt(spring->stiffness * tp_invert(m->inverse_mass)) * (2 / job->seconds);
  tp_lanes softness = tp_invert(spring->stiffness + damper);
  tp_lanes share = damper * softness;
  aim->target += share * difference(kind, m->value, aim->target);
  if (kind == TP_SPRING_BEND) {
    // A bend that would be straight could keep its angle on any side, so its damper holds the side too.
    tp_lanes sided = tp_keep(tp_less(spring->natural + spring->plastic, tp_splat(0.01f)), share * m->value);
    job->springs->turns.items[batch] = tp_scale3(m->axis, sided);
    aim->target -= sided;
  }
  aim->compliance = tp_select(tp_positive(softness), aim->compliance * (spring->stiffness * softness), aim->compliance);
}

TP_INLINE_ALWAYS void aim(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  give_way(job->springs, batch, kind, m->value);
  tp_lanes stiffness = job->springs->batches.items[batch].stiffness;
  tp_lanes compliance = 1.0f / (stiffness * (job->seconds * job->seconds));
  compliance = tp_lanes_clamp(compliance, tp_splat(1e-30f), tp_splat(1e30f));
  job->springs->aims.items[batch] = (tp_spring_aim){job->springs->gains.items[batch].rest,
                                                    tp_select(tp_positive(stiffness), compliance, tp_splat(-1))};
  if (kind == TP_SPRING_BEND) job->springs->turns.items[batch] = (tp_lanes3){0};
  aim_damper(job, batch, kind, m);
}

TP_INLINE_ALWAYS void linearise(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  tp_spring_slope *slope = &job->springs->slopes.items[batch];
  slope->value = m->value;
  slope->inverse_mass = m->inverse_mass;
  slope->noise = tp_lanes_sqrt(noise_of(kind, m, job->springs->rounding));
  tp_lanes error = error_of(job->springs, batch, kind, m);
  slope->error = error - tp_lanes_clamp(error, -slope->noise, slope->noise);
  EACH_POINT(i) slope->along[i] = m->gradients[i];
  if (kind != TP_SPRING_BEND) return;
  tp_lanes3 across = tp_cross3(m->axis, tp_sub3(m->at[2], m->at[0]));
  bend_gradients(m, tp_scale3(across, tp_invert(tp_length3(across))), slope->across);
}

DEFINE_TASKS(aim)
DEFINE_TASKS(linearise)

const tp_spring_kernel TP_KERNEL(tp_springs_aim) = LIST_TASKS(aim),
                       TP_KERNEL(tp_springs_linearise) = LIST_TASKS(linearise);
