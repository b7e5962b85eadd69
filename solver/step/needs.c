#include "solver/step/needs.h"

#include "solver/core/tolerances/forces.h"

static void shorten(float *need, float time) { *need = tp_min(*need, time); }

void tp_add_body_needs(tp_needs *needs, const tp_body *body, const tp_body_summary *summary, tp_vec3 stray) {
  const tp_body_properties *properties = body->properties;
  if (body->division.longest_pass > 0) shorten(&needs->pass, body->division.longest_pass);
  if (body->division.longest_substep > 0) shorten(&needs->substep, body->division.longest_substep);
  if (properties->spring_substep > 0) shorten(&needs->stable_substep, properties->spring_substep);
  // What holds a body against a drag feels only the part of its force that the drag leaves in a substep.
  if (body->supported && summary->drag > 0)
    shorten(&needs->substep, tp_max(tp_time_for(TP_DRAG_PER_SUBSTEP, summary->drag), 1 / TP_FASTEST_FORCING));
  float most_drag = tp_max(summary->drag, properties->angular_damping);
  bool may_roll = body->supported && properties->angular_damping > 0 && tp_dot(body->spin, body->spin) > 0;
  if ((body->joint_count || may_roll) && most_drag > 0)
    shorten(&needs->substep, tp_max(TP_JOINED_DRAG_PER_SUBSTEP / most_drag, 1 / TP_FASTEST_BRAKING));
  float speed = summary->drag > 0 ? tp_length(body->velocity) : 0, spin_drag = properties->angular_damping;
  float braking = speed > TP_BRAKING_WAY_SHARE * summary->thickness * summary->drag ? summary->drag : 0;
  if (spin_drag > braking && tp_length(body->spin) > TP_BRAKING_WAY_SHARE * spin_drag) braking = spin_drag;
  if (braking > 0) {
    float share = body->supported ? TP_BRAKING_PER_SUBSTEP : TP_FREE_BRAKING_PER_SUBSTEP;
    shorten(&needs->substep, tp_max(share / braking, 1 / TP_FASTEST_BRAKING));
  }
  if (body->joint_count) shorten(&needs->pass, tp_time_for(TP_JOINED_PASS_ANGLE, tp_length(body->spin)));
  // Its bounds and contacts are made for a steady way, or for a free fall. It may leave that by its margin.
  float unforeseen = body->joint_count ? summary->acceleration + summary->thrust : tp_length(stray);
  float foreseen = unforeseen > 0 ? sqrtf(tp_time_for(2 * body->solid->margin, unforeseen)) : FLT_MAX;
  shorten(&needs->pass, foreseen);
  // In a crowd's longer pass a small figure would fall by more than its limbs are thick.
  if (body->in_figure) shorten(&needs->hit_pass, foreseen);
  // A rope and the joint of its pulley answer each other only once a substep.
  if (body->joint_count && body->coupled && summary->touching_substep < FLT_MAX)
    shorten(&needs->substep, TP_JOINED_COUPLED_SHARE * summary->touching_substep);
  // A steady push holds its direction, and meets the same inertia, only for a pass.
  float pushed = FLT_MAX;
  if (properties->force_is_local && tp_dot(properties->force, properties->force) > 0)
    pushed = tp_time_for(TP_PASS_ANGLE / 2, tp_length(body->spin));
  if (tp_dot(properties->torque, properties->torque) > 0) pushed = tp_min(pushed, summary->turning_pass);
  shorten(&needs->pass, tp_max(pushed, TP_SHORTEST_PUSHED_PASS));
}
