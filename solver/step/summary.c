#include "solver/step/summary.h"

#include "solver/core/tolerances/rigid.h"
#include "solver/step/needs.h"

static uint32_t trait_if(bool holds, tp_body_trait trait) { return (uint32_t)holds << trait; }

static float turning_pass(const tp_body *body, tp_vec3 spindle, tp_vec3 spin) {
  if (body->solid->collider.spin_radius == 0 && tp_solid_is_even(body->solid)) return FLT_MAX;
  float tumbling = tp_length(tp_add_scaled(spin, spindle, -tp_dot(spin, spindle)));
  return tp_min(tp_time_for(TP_PASS_ANGLE, tumbling), tp_time_for(TP_PASS_SPIN_ANGLE, tp_length(spin)));
}

static void add_kind(tp_body_summary *summary, const tp_body *body, bool is_awake) {
  const tp_solid *solid = body->solid;
  bool armed = body->kind == TP_BODY_ARMED, is_worked = body->joint_count || body->properties->deformation;
  summary->traits = trait_if(body->kind == TP_BODY_DYNAMIC, TP_TRAIT_DYNAMIC) |
                    trait_if(body->supported, TP_TRAIT_SUPPORTED) |
                    trait_if(!armed && !solid->elements && !(is_awake && is_worked), TP_TRAIT_PLAIN) |
                    trait_if(armed || solid->elements || body->properties->report_contacts, TP_TRAIT_READ) |
                    trait_if(body->joint_count, TP_TRAIT_JOINED) | trait_if(armed, TP_TRAIT_ARMED) |
                    trait_if(solid->concave, TP_TRAIT_CONCAVE) | trait_if(solid->endless, TP_TRAIT_ENDLESS);
  if (solid->least_blow > 0) summary->least_blow = solid->least_blow;
  if (armed) summary->trigger_speed = body->properties->trigger_speed;
  summary->size = solid->collider.outer_radius;
}

// By the law of size, times go as √(length / acceleration).
static void add_touching(tp_body_summary *summary, const tp_body *body) {
  const tp_collider *collider = &body->solid->collider;
  float per_length = tp_time_for(1, summary->acceleration);
  if (per_length == FLT_MAX) return;
  tp_part_kind kind = collider->part_count == 1 ? collider->parts->kind : TP_PART_SURFACE;
  bool is_slender = collider->outer_radius > TP_SLENDER_RATIO * collider->inner_radius;
  bool is_still = body->supported & (summary->top_speed < TP_SLEEP_SPEED / 2 * body->solid->root_size);
  summary->traits |= trait_if(kind == TP_PART_CYLINDER, TP_TRAIT_DISC) | trait_if(is_still, TP_TRAIT_STILL) |
                     trait_if(kind == TP_PART_HULL ? is_slender : collider->spin_radius > 0, TP_TRAIT_ROCKS);
  if (!is_still)
    summary->touching_pass =
        TP_PASS_SHARE * sqrtf(2 * sqrtf(collider->inner_radius * collider->outer_radius) * per_length);
  summary->touching_substep = TP_SUBSTEP_SHARE * sqrtf(summary->thickness * per_length);
}

static void add_moving(tp_body_summary *summary, const tp_step_context *step, const tp_motion *motion, uint32_t slot,
                       const tp_body *body) {
  summary->acceleration = tp_length(motion->accelerations[slot].linear);
  tp_vec3 diagonal = motion->solver_bodies.items[slot].diagonal;
  summary->inverse_mass = 1 / body->mass;
  summary->inverse_inertia = tp_max(diagonal.x, tp_max(diagonal.y, diagonal.z));
  summary->thrust = body->thrust;
  summary->top_speed += body->thrust * step->seconds;
  summary->drag = motion->drags[slot].linear.x;
  if (!body->supported) summary->top_speed += 2 * step->seconds * summary->acceleration;
  add_touching(summary, body);
  if (body->division.substeps > step->least_substeps)
    summary->last_substep = step->step_seconds / (float)body->division.substeps;
  bool has_neighbour = body->joint_count || (body->colors & ((UINT64_C(1) << TP_FIRST_IMMOVABLE_COLOR) - 1));
  bool is_held = body->joint_count | body->coupled | ((body->colors & (body->colors - 1)) != 0);
  summary->traits |= trait_if(true, TP_TRAIT_MOVES) | trait_if(is_held, TP_TRAIT_HELD) |
                     trait_if(body->braked, TP_TRAIT_BRAKED) |
                     trait_if(is_held & has_neighbour & !body->division.in_crowd, TP_TRAIT_BACKED);
}

void tp_summarize_body(tp_body_summary *summary, const tp_step_context *step, const tp_motion *motion, uint32_t slot,
                       const tp_body *body) {
  static const tp_body_summary at_rest = {.mass = FLT_MAX,
                                          .thickness = FLT_MAX,
                                          .outer_radius = FLT_MAX,
                                          .turning_pass = FLT_MAX,
                                          .touching_pass = FLT_MAX,
                                          .touching_substep = FLT_MAX,
                                          .least_blow = FLT_MAX,
                                          .trigger_speed = FLT_MAX};
  *summary = at_rest;
  summary->last_substep = step->substep_seconds;
  if (body) add_kind(summary, body, slot);
  if (!body || !slot) return;
  const tp_twist *velocity = &motion->velocities[slot];
  const tp_collider *collider = &body->solid->collider;
  summary->top_speed =
      tp_length(velocity->linear) + tp_min(tp_length(velocity->angular) * collider->outer_radius, FLT_MAX);
  bool dynamic = body->kind == TP_BODY_DYNAMIC, moves = dynamic && slot <= step->moving_count;
  // Contacts with a heavy guest are the light body's affair, and its turning shows as travel.
  if (moves || !dynamic) {
    tp_vec3 spindle = tp_rotate(body->rotation, collider->spindle);
    summary->turning_pass = turning_pass(body, spindle, velocity->angular);
    summary->spindle = spindle;
  }
  if (!dynamic) return;
  summary->mass = body->mass;
  summary->thickness = 2 * collider->inner_radius;
  summary->outer_radius = collider->outer_radius;
  if (moves) add_moving(summary, step, motion, slot, body);
}

tp_body_summary tp_summary_as_guest(tp_body_summary summary) {
  summary.acceleration = summary.inverse_mass = 0;
  summary.turning_pass = summary.touching_pass = summary.touching_substep = summary.last_substep = FLT_MAX;
  summary.traits &= ~(trait_if(true, TP_TRAIT_MOVES) | trait_if(true, TP_TRAIT_HELD));
  return summary;
}
