// The needs are those of direct/needs.c, for the rows that a tree may have.
#include "solver/rigid/joints/tree/needs.h"

#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/rows/pace.h"

// An effort is taken to move the limb alone.
static void survey_effort(const tp_joint_tree *tree, const tp_limb *limb, const tp_step_context *round,
                          tp_joint_pace *pace) {
  const tp_limb_constants *constants = &limb->constants;
  float effort = fabsf(tp_limb_effort(limb));
  tp_body *body = tp_world_body(round->world, limb->body);
  if (tree->shape.kinds[limb - tree->limbs] == TP_LIMB_SLIDER) {
    pace->acceleration = tp_dmax(pace->acceleration, effort / tree->mass);
    body->thrust = effort / constants->mass;
    return;
  }
  float inertia = constants->moments.z + constants->mass * tp_dot(constants->arms[TP_CHILD], constants->arms[TP_CHILD]);
  pace->turning = tp_dmax(pace->turning, tp_length(body->spin) + effort / inertia * round->seconds);
  body->thrust = effort / inertia * (tp_length(constants->arms[TP_CHILD]) + body->solid->collider.spin_radius);
}

static float fastest_spin(const tp_joint_tree *tree, const tp_world *world) {
  float square = 0;
  for (const tp_limb *limb = tree->limbs; limb < tree->limbs + tree->shape.count; limb++) {
    tp_vec3 spin = limb->body == TP_NONE ? (tp_vec3){0} : tp_world_body(world, limb->body)->spin;
    square = tp_max(square, tp_dot(spin, spin));
  }
  return sqrtf(square);
}

// A figure that spins at ω flings out its limbs, which gain ω² R / size at the distance R, up to about ω √(R / size).
static double flung_spin(const tp_joint_tree *tree, const tp_body *trunk, const tp_step_context *round) {
  double spin = tp_length(trunk->spin), farthest = 0;
  if (spin * round->seconds < TP_JOINT_SUBSTEP_ANGLE) return 0;
  TP_EACH_MOVING_LIMB(tree, limb) {
    farthest = tp_dmax(farthest, tp_dlength(tp_dsub(tp_world_body(round->world, limb->body)->center, trunk->center)));
  }
  double ratio = farthest / tree->size;
  return spin * tp_dmin(1 + spin * ratio * round->seconds, 1 + sqrt(ratio));
}

bool tp_tree_ask(tp_joint_tree *tree, const tp_step_context *round, const tp_motion *motion) {
  tp_world *world = round->world;
  tree->turning = fastest_spin(tree, world);
  tp_joint_pace pace = {.order = 1, .turning = tree->turning};
  bool has_drifted = false;
  float force = 0;
  TP_EACH_MOVING_LIMB(tree, limb) {
    const tp_body *body = tp_world_body(world, limb->body);
    const tp_twist *acceleration = &motion->accelerations[world->slots.items[limb->body]];
    bool is_disturbed = body->colors || tp_dot(acceleration->angular, acceleration->angular) > 0;
    if (body->coupled || body->afloat || (is_disturbed && !tree->shape.is_figure)) return false;
    if (body->colors) pace.order = TP_JOINT_FIRST_ORDER_SHARE;
    force += tp_length(acceleration->linear) * body->mass;
    has_drifted = has_drifted || (pace.order == 1 && tp_joint_body_has_drifted(body));
  }
  pace.acceleration = force / tree->mass;
  tree->substep_rate = 0;
  TP_EACH_JOINED_LIMB(tree, limb) {
    if (limb->joint->state.inherited > 0 || limb->joint->windings[TP_WINDING_OF_BOUND].way != 0) return false;
    tree->substep_rate = tp_max(tree->substep_rate, limb->joint->state.substep_rate);
    if (limb->effort_row != TP_NO_ROW) survey_effort(tree, limb, round, &pace);
  }
  tp_body *body = tp_world_body(world, tree->limbs[tree->shape.grounded].body);
  if (tree->shape.is_figure && pace.order == 1) pace.turning = tp_dmax(pace.turning, flung_spin(tree, body, round));
  tp_joint_ask_pace(body, &pace, tree->size, tree->substep_rate);
  if (pace.order == 1 && has_drifted) tp_joint_keep_awake(body);
  double fall = TP_FIGURE_TIMED_FALL * tree->size * tp_dmax(pace.acceleration, TP_JOINT_USUAL_ACCELERATION);
  bool is_slow = tp_dot(body->velocity, body->velocity) < 2 * fall;
  if (tree->shape.is_figure && is_slow)
    TP_EACH_MOVING_LIMB(tree, limb) tp_world_body(world, limb->body)->in_figure = true;
  return true;
}

bool tp_tree_can_take(const tp_joint_tree *tree, const tp_step_context *step) {
  float seconds = step->substep_seconds;
  TP_EACH_MOVING_LIMB(tree, limb) {
    if (!tp_step_moves(step, limb->body)) return false;
    if (!tree->shape.is_figure && !tp_world_body(step->world, limb->body)->untouched) return false;
  }
  float angle = (float)(tree->shape.is_figure ? TP_FIGURE_MOST_ANGLE : TP_TREE_MOST_ANGLE);
  return step->substeps && step->converged_mass == 0 && tree->turning * seconds < angle &&
         tree->substep_rate * seconds * TP_JOINT_FLUTTER_ANGLE < TP_JOINT_STEADYING_ANGLE;
}

bool tp_tree_is_nudged(const tp_joint_tree *tree, const tp_world *world, const tp_vec3 *nudges) {
  float slop = TP_FIGURE_SLOP_SHARE * tree->size;
  TP_EACH_MOVING_LIMB(tree, limb) {
    tp_vec3 nudge = nudges[world->places.items[limb->body]];
    if (tp_dot(nudge, nudge) > slop * slop) return true;
  }
  return false;
}
