#include "solver/rigid/joints/direct/nodes.h"

#include "solver/core/assert.h"
#include "solver/core/trigonometry.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/spin_rounding.h"

static tp_dtwist widen_twist(const tp_twist *twist) {
  return (tp_dtwist){tp_widen(twist->linear), tp_widen(twist->angular)};
}

static bool differs(tp_vec3 a, tp_vec3 b) { return a.x != b.x || a.y != b.y || a.z != b.z; }

// R diag(factors) Rᵀ
static tp_symmetric along_axes(tp_dquat rotation, tp_dvec3 factors) {
  tp_dvec3 first = tp_drotate(rotation, (tp_dvec3){1, 0, 0}), third = tp_drotate(rotation, (tp_dvec3){0, 0, 1});
  tp_symmetric uneven = tp_symmetric_add(tp_symmetric_outer(first, first, factors.x - factors.y),
                                         tp_symmetric_outer(third, third, factors.z - factors.y));
  return tp_symmetric_add(tp_symmetric_diagonal(factors.y), uneven);
}

static void take_body(tp_joint_node *node, const tp_body *body, bool is_dynamic) {
  const tp_body_properties *properties = body->properties;
  node->next = (tp_pose){body->center, tp_dquat_normalize(tp_quat_widen(body->rotation))};
  node->velocity = (tp_dtwist){tp_widen(body->velocity), tp_widen(body->spin)};
  if (!is_dynamic) return;
  TP_ASSERT(body->kind == TP_BODY_DYNAMIC && body->mass > 0);
  node->next.rotation = tp_dquat_mul(node->next.rotation, tp_dquat_normalize(tp_quat_widen(body->solid->axes)));
  node->locked = (uint8_t)(properties->locked_position | properties->locked_rotation << 3);
  node->mass = body->mass;
  node->radius = body->solid->collider.outer_radius;
  node->moments = tp_dscale(tp_widen(body->solid->gyration), node->mass * properties->inertia_scale);
  if (tp_solid_is_even(body->solid)) node->moments = (tp_dvec3){node->moments.y, node->moments.y, node->moments.y};
  node->precesses = !tp_solid_is_even(body->solid) && !properties->locked_rotation;
}

void tp_nodes_take_bodies(tp_direct_system *system, const tp_world *world) {
  tp_dvec3 origin = tp_world_body(world, system->nodes->body)->center;
  TP_EACH_NODE(system, node) {
    *node = (tp_joint_node){.body = node->body, .locked = TP_ALL_LOCKED, .next = TP_POSE_IDENTITY};
    if (node->body != TP_NONE)
      take_body(node, tp_world_body(world, node->body), node < system->nodes + system->body_count);
    node->next.position = tp_dsub(node->next.position, origin);
    node->start = node->next;
  }
}

void tp_nodes_enter_pass(tp_direct_system *system, const tp_step_context *step) {
  TP_EACH_NODE(system, node) {
    node->slot = node->body == TP_NONE ? 0 : step->world->slots.items[node->body];
    node->velocity = widen_twist(&system->motion->velocities[node->slot]);
  }
  TP_EACH_BODY(system, node) {
    if (!tp_step_moves(step, node->body)) {
      system->has_locks = true;
      node->locked = TP_ALL_LOCKED;
      node->precesses = false;
    }
    if (!node->precesses) continue;
    node->torque = tp_symmetric_apply(&node->inertia, tp_widen(system->motion->accelerations[node->slot].angular));
  }
}

void tp_nodes_leave_pass(const tp_direct_system *system, tp_world *world) {
  TP_EACH_BODY(system, node) {
    if (node->locked == TP_ALL_LOCKED) continue;
    tp_vec3 turn = {0}, *spin = &system->motion->velocities[node->slot].angular;
    if (!differs(*spin, tp_narrow(node->velocity.angular)))
      *spin = tp_round_spin(node->velocity.angular, tp_world_body(world, node->body)->rotation);
    if (tp_ddot(node->turned, node->turned) != 0)
      turn = tp_narrow(tp_dquat_turn(tp_dquat_mul(node->pose.rotation, tp_dquat_inverse(node->start.rotation))));
    system->motion->shifts[node->slot].angular = turn;
    tp_world_body(world, node->body)->guided = true;
  }
}

void tp_nodes_move_bodies(const tp_direct_system *system, tp_world *world) {
  TP_EACH_BODY(system, node) {
    tp_body *body = tp_world_body(world, node->body);
    tp_dvec3 shift = tp_dsub(node->pose.position, node->start.position);
    double way = tp_dlength(shift) + tp_dlength(node->turned) * node->radius;
    if (!(way > 0 && way < FLT_MAX)) continue;
    tp_dquat turn = tp_dquat_mul(node->pose.rotation, tp_dquat_inverse(node->start.rotation));
    body->center = tp_dadd(body->center, shift);
    body->rotation = tp_quat_narrow(tp_dquat_normalize(tp_dquat_mul(turn, tp_quat_widen(body->rotation))));
    tp_body_outdate_contacts(body);
  }
}

void tp_nodes_find_inertia(tp_direct_system *system) {
  TP_EACH_BODY(system, node) node->inertia = along_axes(node->pose.rotation, node->moments);
}

bool tp_nodes_read_velocities(tp_direct_system *system) {
  bool changed = false;
  TP_EACH_NODE(system, node) {
    const tp_twist *now = &system->motion->velocities[node->slot];
    bool moves = differs(now->linear, tp_narrow(node->velocity.linear));
    bool turns = differs(now->angular, tp_narrow(node->velocity.angular));
    if (moves) node->velocity.linear = tp_widen(now->linear);
    if (turns) node->velocity.angular = tp_widen(now->angular);
    changed |= moves || turns;
  }
  return changed;
}

// The solve is exact, so it needs no warm start, and leaves none.
void tp_nodes_write_velocities(const tp_direct_system *system) {
  TP_EACH_BODY(system, node) {
    if (node->locked == TP_ALL_LOCKED) continue;
    tp_twist *velocity = &system->motion->velocities[node->slot];
    tp_twist *unconstrained = &system->motion->unconstrained[node->slot];
    tp_vec3 linear = tp_narrow(node->velocity.linear), angular = tp_narrow(node->velocity.angular);
    unconstrained->linear = tp_sub(linear, tp_sub(velocity->linear, unconstrained->linear));
    unconstrained->angular = tp_sub(angular, tp_sub(velocity->angular, unconstrained->angular));
    velocity->linear = linear;
    velocity->angular = angular;
  }
}

tp_dvec3 tp_node_spin_for(const tp_joint_node *node, tp_dvec3 momentum) {
  tp_dvec3 inverses = {1 / node->moments.x, 1 / node->moments.y, 1 / node->moments.z};
  return tp_drotate(node->pose.rotation, tp_dmul(tp_dunrotate(node->pose.rotation, momentum), inverses));
}

// A steady torque gives another acceleration once the inertia has turned.
void tp_nodes_write_shifts(const tp_direct_system *system) {
  TP_EACH_BODY(system, node) {
    if (node->locked == TP_ALL_LOCKED) continue;
    system->motion->shifts[node->slot].linear = tp_narrow(tp_dsub(node->pose.position, node->start.position));
    system->motion->shifts[node->slot].angular = tp_narrow(node->turned);
    if (tp_ddot(node->torque, node->torque) == 0) continue;
    system->motion->accelerations[node->slot].angular = tp_narrow(tp_node_spin_for(node, node->torque));
  }
}

// Up to half a radian, the series of the half angle's tangent is good to 1e-7, and far quicker than a sine and a
// cosine.
static tp_dquat quick_turn(tp_dvec3 turn) {
  double square = tp_ddot(turn, turn) / 4;
  if (!(square < 1.0 / 16)) return tp_dquat_from_turn(turn);
  double tangent = 1 + square * (1.0 / 3 + square * (2.0 / 15 + square * (17.0 / 315)));
  double cosine = 1 / sqrt(1 + square * tangent * tangent);
  tp_dvec3 axis = tp_dscale(turn, tangent * cosine / 2);
  return (tp_dquat){axis.x, axis.y, axis.z, cosine};
}

// Turns a frame about its own axes, under a vector that stays put in the world.
static void turn_under(tp_dquat *frame, tp_dvec3 *vector, tp_dvec3 turn) {
  tp_dquat rotation = quick_turn(turn);
  *frame = tp_dquat_mul(*frame, rotation);
  *vector = tp_dunrotate(rotation, *vector);
}

// The energy of a free body splits as  |L|² / 2I₂ + L₁² (1/I₁ − 1/I₂) / 2 + L₃² (1/I₃ − 1/I₂) / 2,  and each part alone
// is a steady turn that keeps L exactly (McLachlan, 1993).
static void coast_uneven(tp_joint_node *node, double seconds) {
  tp_dvec3 ratios = tp_dscale(node->moments, 1 / node->moments.y), inverses = {1 / ratios.x, 1, 1 / ratios.z};
  tp_dquat frame = node->pose.rotation;
  tp_dvec3 momentum = tp_dmul(tp_dunrotate(frame, node->velocity.angular), ratios);
  double first = (inverses.x - 1) * seconds, third = (inverses.z - 1) * seconds;
  if (third == 0) {
    turn_under(&frame, &momentum, (tp_dvec3){momentum.x * first, 0, 0});
  } else {
    turn_under(&frame, &momentum, (tp_dvec3){momentum.x * first / 2, 0, 0});
    turn_under(&frame, &momentum, (tp_dvec3){0, 0, momentum.z * third});
    turn_under(&frame, &momentum, (tp_dvec3){momentum.x * first / 2, 0, 0});
  }
  node->next.position = tp_dadd_scaled(node->pose.position, node->velocity.linear, seconds);
  node->next.rotation = tp_dquat_mul(frame, quick_turn(tp_dscale(momentum, seconds)));
  node->next_spin = tp_drotate(node->next.rotation, tp_dmul(momentum, inverses));
}

void tp_nodes_coast(tp_direct_system *system) {
  TP_EACH_NODE(system, node) {
    node->next_spin = node->velocity.angular;
    if (node->precesses)
      coast_uneven(node, system->seconds);
    else if (node->slot)
      tp_node_displace(node, node->velocity, system->seconds);
  }
}

void tp_node_displace(tp_joint_node *node, tp_dtwist shift, double share) {
  node->next.position = tp_dadd_scaled(node->pose.position, shift.linear, share);
  node->next.rotation = tp_dquat_mul(quick_turn(tp_dscale(shift.angular, share)), node->pose.rotation);
}

double tp_node_mass_square(const tp_joint_node *node, const tp_dtwist *twist) {
  return node->mass * tp_ddot(twist->linear, twist->linear) +
         tp_ddot(twist->angular, tp_symmetric_apply(&node->inertia, twist->angular));
}
