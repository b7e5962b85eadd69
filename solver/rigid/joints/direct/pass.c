// A substep is RATTLE (Andersen, 1983), with the free motion Φ of nodes.c (Dullweber, Leimkuhler and McLachlan, 1997):
//
//   push:   M v′ = M v + h F + J(q)ᵀ λ,   q′ = Φ(q, v′),   with the λ that makes C(q′) = C(q)
//   relax:  M v″ = M v′ + J(q′)ᵀ μ,                        with the μ that makes J(q′) v″ = 0
//
// It is symplectic, so energy does not drift, and it keeps momentum and angular momentum. The push is not linear: it is
// solved again with each row's curving, c = (C(q′) − C(q)) / h − J(q) v′, until that settles. The contacts push between
// the first solve and those, so the joints have the last word on where the bodies go.
#include "solver/rigid/joints/direct/pass.h"

#include "solver/core/assert.h"
#include "solver/rigid/joints/direct/geometric_stiffness.h"
#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/joints/direct/nodes.h"
#include "solver/rigid/joints/direct/projection.h"
#include "solver/rigid/joints/direct/solve.h"

enum { MOST_CURVING_ROUNDS = 10 };

static void take_link(tp_direct_system *system, tp_joint_link *link, const tp_world *world) {
  const tp_joint *joint = link->joint;
  for (int side = 0; side < 2; side++) {
    const tp_joint_end *end = &joint->ends[side];
    tp_pose *own = &link->own[side];
    *own = (tp_pose){end->body == TP_NONE ? end->anchor : tp_joint_arm(end, world), tp_dquat_normalize(end->rotation)};
    if (!link->diagonals[side]) continue;
    tp_dquat axes = tp_dquat_normalize(tp_quat_widen(tp_world_body(world, end->body)->solid->axes));
    *own = tp_pose_relative((tp_pose){.rotation = axes}, *own);
    link->nodes[side]->reach = tp_dmax(link->nodes[side]->reach, tp_dlength(own->position));
  }
  // Of the two signs of the frames' relative rotation, this keeps the one that the forces belong to.
  const tp_pose *poses[2] = {&link->nodes[0]->next, &link->nodes[1]->next};
  tp_dquat now = tp_joint_frames_at(poses, link->own).relative, *mover = &link->own[TP_MOVER].rotation;
  if (tp_dquat_mul(now, tp_dquat_inverse(tp_quat_widen(joint->state.relative))).w < 0)
    *mover = (tp_dquat){-mover->x, -mover->y, -mover->z, -mover->w};

  link->failed = joint->failed;
  link->size = tp_joint_size(joint, world);
  link->substep_impulse = link->pass_impulse = (tp_dtwist){0};
  system->size = tp_dmin(system->size, link->size);
  system->has_breakable |= tp_joint_is_breakable(joint);
  TP_EACH_ROW_OF(system, link, row) {
    const tp_joint_row_state *state = &joint->state.rows[row->source - joint->rows];
    *row = (tp_direct_row){.source = row->source,
                           .scale = tp_joint_form_is_linear(row->source->form) ? link->size : 1,
                           .value = state->value,
                           .force = state->force,
                           .curving = state->curving * system->seconds};
    system->has_springs |= row->source->form.law == TP_LAW_SPRING;
  }
}

void tp_direct_begin(tp_direct_system *system, const tp_step_context *step, tp_motion *motion) {
  system->motion = motion;
  system->seconds = step->substep_seconds;
  system->longest_substep = step->substep_seconds;
  system->mass = system->measured_bound = system->frequency = 0;
  system->size = FLT_MAX;
  system->has_locks = system->has_breakable = system->has_springs = system->stalled = system->steadied = false;
  tp_nodes_take_bodies(system, step->world);
  tp_nodes_enter_pass(system, step);
  TP_EACH_BODY(system, node) {
    system->mass += node->mass;
    system->has_locks |= node->locked != 0;
  }
  TP_EACH_LINK(system, link) take_link(system, link, step->world);
  tp_direct_measure(system, 0);
  TP_EACH_ROW(system, row) row->next_value = tp_joint_recount_turns(row->source, row->next_value, row->value);
  tp_direct_move_on(system);
  tp_nodes_find_inertia(system);
  tp_laws_weigh(system);
}

static tp_joint_load size_of(tp_dtwist impulse) {
  return (tp_joint_load){(float)tp_dlength(impulse.linear), (float)tp_dlength(impulse.angular)};
}

// The share of this solve's impulses that the link can bear.
static double share_borne(const tp_direct_system *system, const tp_joint_link *link) {
  const tp_joint *joint = link->joint;
  tp_joint_load room = tp_load_window_room(&joint->state.window, joint->strength, (float)system->seconds);
  tp_joint_load before = size_of(link->substep_impulse);
  tp_joint_load after = size_of(tp_dtwist_add_scaled(link->substep_impulse, tp_direct_link_impulse(system, link), 1));
  double share = 1;
  if (after.force > room.force && after.force > before.force)
    share = (room.force - before.force) / (after.force - before.force);
  if (after.torque > room.torque && after.torque > before.torque)
    share = tp_dmin(share, (room.torque - before.torque) / (after.torque - before.torque));
  return tp_dmax(share, 0);
}

// A joint that fails passes on only what it could bear. The weakest goes first, since that may spare the others.
static bool fail_weakest(tp_direct_system *system) {
  tp_joint_link *weakest = NULL;
  double least = 1;
  TP_EACH_LINK(system, link) {
    if (link->failed || !tp_joint_is_breakable(link->joint)) continue;
    double share = share_borne(system, link);
    if (!(share < least)) continue;
    least = share;
    weakest = link;
  }
  if (!weakest) return false;
  weakest->failed = true;
  TP_EACH_ROW_OF(system, weakest, row) tp_row_fix(row, least * row->impulse);
  return true;
}

static void solve_and_break(tp_direct_system *system) {
  tp_direct_solve(system);
  while (system->has_breakable && fail_weakest(system)) tp_direct_solve(system);
}

void tp_direct_push(tp_direct_system *system) {
  TP_EACH_BODY(system, node) {
    tp_dvec3 acceleration = tp_widen(system->motion->accelerations[node->slot].linear);
    node->smooth_velocity.linear = tp_dadd_scaled(node->smooth_velocity.linear, acceleration, system->seconds);
    node->steadying = (tp_dtwist){0};
  }
  tp_nodes_read_velocities(system);
  tp_direct_find_rates(system);
  tp_laws_push(system);
  tp_direct_solve(system);
  if (tp_direct_steady(system)) tp_direct_solve(system);
  tp_nodes_write_velocities(system);
}

static double found_curving(const tp_direct_row *row, double seconds) {
  return (row->next_value - row->value) / seconds - row->rate;
}

// Moves on to the next poses, and gives the most by which a row that matters strays from its plan there, in tolerances.
static double try_velocities(tp_direct_system *system) {
  tp_nodes_coast(system);
  tp_direct_measure(system, system->seconds);
  double miss = 0, curve = 0;
  TP_EACH_ROW(system, row) {
    bool inside = row->source->low < row->next_value && row->next_value < row->source->high;
    if (row->law.weight == 0 || (!tp_row_acts(row) && (inside || row->activity != TP_ROW_SLACK))) continue;
    double curving = found_curving(row, system->seconds);
    miss = tp_dmax(miss, fabs(curving - row->curving) / row->scale);
    curve = tp_dmax(curve, fabs(row->curving) / row->scale);
  }
  return miss / (TP_JOINT_CURVING_SHARE * curve + TP_JOINT_SLOP_SHARE / system->seconds);
}

// Where the curving does not settle, as when bodies turn far in a substep, the push goes without it. That can only
// lose energy, and the projection mends what opens.
static void follow_curves(tp_direct_system *system) {
  double miss = try_velocities(system), last = INFINITY;
  for (int round = 0; miss > 1; round++) {
    bool settles = round < MOST_CURVING_ROUNDS && (round < 2 || miss < last);
    TP_EACH_ROW(system, row) tp_row_set_curving(row, settles ? found_curving(row, system->seconds) : 0);
    tp_direct_solve(system);
    if (round > 0 && tp_direct_steady(system)) tp_direct_solve(system);
    last = miss;
    miss = try_velocities(system);
    if (!settles) break;
  }
}

static void add_up_impulses(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    link->substep_impulse = tp_dtwist_add_scaled(link->substep_impulse, tp_direct_link_impulse(system, link), 1);
  }
}

static void bear_impulses(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    tp_joint_bear(link->joint, size_of(link->substep_impulse), (float)system->seconds);
    link->joint->failed |= link->failed;
    link->failed = link->joint->failed;
    link->pass_impulse = tp_dtwist_add_scaled(link->pass_impulse, link->substep_impulse, 1);
    link->substep_impulse = (tp_dtwist){0};
  }
}

static void finish_push(tp_direct_system *system) {
  if (tp_nodes_read_velocities(system)) {
    tp_direct_find_rates(system);
    tp_direct_solve(system);
  }
  follow_curves(system);
  while (system->has_breakable && fail_weakest(system)) {
    solve_and_break(system);
    follow_curves(system);
  }
  add_up_impulses(system);
  TP_EACH_ROW(system, row) row->force = row->impulse / system->seconds;
  TP_EACH_BODY(system, node) {
    node->turned = tp_dadd_scaled(node->turned, tp_dadd(node->velocity.angular, node->next_spin), system->seconds / 2);
    node->velocity.angular = node->next_spin;
  }
  tp_direct_move_on(system);
  tp_nodes_find_inertia(system);
}

void tp_direct_relax(tp_direct_system *system) {
  finish_push(system);
  tp_direct_project(system);
  tp_direct_find_rates(system);
  tp_laws_relax(system);
  solve_and_break(system);
  add_up_impulses(system);
  bear_impulses(system);
  TP_EACH_BODY(system, node) {
    tp_dtwist lead = tp_dtwist_add_scaled(node->velocity, node->smooth_velocity, -1);
    node->smooth_velocity = tp_dtwist_add_scaled(node->smooth_velocity, lead, TP_JOINT_SMOOTHING);
  }
  tp_nodes_write_velocities(system);
  tp_nodes_write_shifts(system);
}

static float finite_or_zero(double value) { return fabs(value) < FLT_MAX ? (float)value : 0; }

void tp_direct_end(tp_direct_system *system, const tp_step_context *step) {
  tp_nodes_leave_pass(system, step->world);
  TP_EACH_LINK(system, link) {
    tp_joint_state *state = &link->joint->state;
    tp_dquat relative = link->frames.relative;
    state->relative = isfinite(relative.w) ? tp_quat_narrow(relative) : (tp_quat){0};
    TP_EACH_ROW_OF(system, link, row) {
      state->rows[row->source - link->joint->rows] = (tp_joint_row_state){
          finite_or_zero(row->force), finite_or_zero(row->value), finite_or_zero(row->curving / system->seconds)};
    }
  }
}

void tp_direct_load_glue(const tp_direct_system *system, tp_world *world) {
  TP_EACH_LINK(system, link) {
    if (!link->joint->watched) continue;
    tp_dtwist impulse = link->pass_impulse;
    tp_dvec3 about_base = tp_dadd(impulse.angular, tp_dcross(link->frames.gap, impulse.linear));
    tp_joint_load_glue(link->joint, TP_BASE, world, tp_narrow(tp_dneg(impulse.linear)), tp_narrow(tp_dneg(about_base)));
    tp_joint_load_glue(link->joint, TP_MOVER, world, tp_narrow(impulse.linear), tp_narrow(impulse.angular));
  }
}
