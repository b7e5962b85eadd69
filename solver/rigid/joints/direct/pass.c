// A substep is RATTLE (Andersen, 1983), with the free motion Φ of nodes.c (Dullweber, Leimkuhler and McLachlan, 1997):
//
//   push:   M v′ = M v + s h F + J(q)ᵀ λ,   q′ = Φ(q, v′),   with the λ that makes C(q′) = C(q)
//   relax:  M v″ = M v′ + (1 − s) h F + J(q′)ᵀ μ,           with the μ that makes J(q′) v″ = 0
//
// It is symplectic, so energy does not drift, and it keeps momentum and angular momentum. The push is not linear: it is
// solved again with each row's curving, c = (C(q′) − C(q)) / h − J(q) v′, until that settles. The contacts push between
// the first solve and those, so the joints have the last word on where the bodies go.
//
// The share s is ½, which is of second order. Contacts take all forces before the move, so beside them s is 1.
//
// A substep that turns out too long is taken again in pieces, halved until each is resolved. Beside contacts, the
// forces from outside still act only at its start.
#include "solver/rigid/joints/direct/pass.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/direct/breaking.h"
#include "solver/rigid/joints/direct/energy.h"
#include "solver/rigid/joints/direct/geometric_stiffness.h"
#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/joints/direct/nodes.h"
#include "solver/rigid/joints/direct/place.h"
#include "solver/rigid/joints/direct/projection.h"
#include "solver/rigid/joints/direct/resolution.h"
#include "solver/rigid/joints/direct/servos.h"
#include "solver/rigid/joints/direct/solve.h"

enum { MOST_CURVING_ROUNDS = 10, FINEST_PIECES = 1024, MOST_TRIES = 256 };

void tp_direct_begin(tp_direct_system *system, const tp_step_context *step, tp_motion *motion) {
  TP_ASSERT(step->substep_seconds > 0);
  system->motion = motion;
  system->may_divide = step->most_substeps > step->least_substeps;
  system->converges = step->converged_mass > 0;
  tp_nodes_enter_pass(system, step);
  system->is_untouched = true;
  TP_EACH_BODY(system, node) system->is_untouched &= tp_world_body(step->world, node->body)->untouched;
  tp_direct_start_clock(system, step, system->is_untouched ? 0.5 : 1);
  tp_direct_find_rates(system);
  TP_EACH_ROW(system, row) {
    row->pass_rate = row->first_rate = row->rate;
    row->braking = 0;
  }
  tp_direct_note_energy(system, step);
}

// Keeps a part of what the velocity has gained over `deferred` there, for the relaxing. Its spin is kept as momentum.
static void defer_forces(const tp_direct_system *system, tp_joint_node *node) {
  tp_dtwist gain = tp_dtwist_add_scaled(node->velocity, node->deferred, -1);
  node->deferred = tp_dtwist_add_scaled((tp_dtwist){0}, gain, 1 - system->push_seconds / system->seconds);
  node->velocity = tp_dtwist_add_scaled(node->velocity, node->deferred, -1);
  if (node->precesses) node->deferred.angular = tp_symmetric_apply(&node->inertia, node->deferred.angular);
}

static void apply_deferred(tp_direct_system *system, double share) {
  TP_EACH_BODY(system, node) {
    tp_dtwist gain = node->deferred;
    if (node->precesses && tp_ddot(gain.angular, gain.angular) > 0) gain.angular = tp_node_spin_for(node, gain.angular);
    node->velocity = tp_dtwist_add_scaled(node->velocity, gain, share);
  }
}

void tp_direct_push(tp_direct_system *system) {
  system->is_closed = false;
  TP_EACH_BODY(system, node) node->deferred = node->velocity;
  tp_nodes_read_velocities(system);
  TP_EACH_BODY(system, node) defer_forces(system, node);
  tp_direct_find_rates(system);
  tp_laws_push(system);
  tp_direct_begin_geometric_change(system);
  tp_direct_solve(system);
  if (tp_servos_find_braking(system)) tp_direct_solve(system);
  if (tp_direct_steady(system)) tp_direct_solve(system);
  tp_nodes_write_velocities(system);
}

static double found_curving(const tp_direct_row *row, double seconds) {
  return (row->next_value - row->value) / seconds - row->rate;
}

// The most by which a row that matters strays from its plan, over what is allowed and over what is sought.
typedef struct straying {
  double allowed, sought;
} straying;

// Moves on to the next poses.
static straying try_velocities(tp_direct_system *system) {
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
  double share = system->is_untouched ? TP_JOINT_FREE_CURVING_SHARE : TP_JOINT_CURVING_SHARE;
  double slop = TP_JOINT_SLOP_SHARE / system->seconds;
  return (straying){miss / (TP_JOINT_CURVING_SHARE * curve + slop), miss / (share * curve + slop)};
}

// Where the curving does not settle, as when bodies turn far in a substep, the push goes without it. That can only
// lose energy, and the projection mends what opens. Returns whether it settled.
static bool follow_curves(tp_direct_system *system, bool steadies) {
  straying miss = try_velocities(system);
  double last = INFINITY;
  for (int round = 0; miss.sought > 1; round++) {
    bool settles = round < MOST_CURVING_ROUNDS && (round < 2 || miss.allowed < last);
    if (!settles && miss.allowed <= 1) break;
    TP_EACH_ROW(system, row) tp_row_set_curving(row, settles ? found_curving(row, system->seconds) : 0);
    tp_direct_solve(system);
    if (steadies && round > 0 && tp_direct_steady(system)) tp_direct_solve(system);
    last = miss.allowed;
    miss = try_velocities(system);
    if (!settles) return false;
  }
  return true;
}

static void yield_springs(const tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    tp_joint_row *row = link->joint->rows;
    if (row->elastic_limit > 0)
      row->low = row->high =
          (float)tp_yielded_length(row->low, row->elastic_limit, system->rows[link->first_row].value);
  }
}

// Up to the laws of the relaxing, with that share of the deferred forces.
static void move(tp_direct_system *system, double share, bool steadies) {
  while (tp_direct_fail_weakest(system)) {
    tp_direct_solve_and_break(system);
    follow_curves(system, steadies);
  }
  tp_direct_add_up_impulses(system);
  tp_laws_take_forces(system);
  TP_EACH_BODY(system, node) {
    node->turned = tp_dadd_scaled(node->turned, tp_dadd(node->velocity.angular, node->next_spin), system->seconds / 2);
    node->velocity.angular = node->next_spin;
  }
  tp_direct_move_on(system);
  tp_nodes_find_inertia(system);
  tp_direct_project(system);
  if (system->has_springs) yield_springs(system);
  apply_deferred(system, share);
  tp_direct_find_rates(system);
  tp_laws_relax(system);
}

static void relax_and_close(tp_direct_system *system) {
  system->is_closed = true;
  tp_direct_solve_and_break(system);
  tp_direct_add_up_impulses(system);
  tp_direct_bear_impulses(system);
  TP_EACH_ROW(system, row) row->first_rate = row->rate;
}

static void set_seconds(tp_direct_system *system, double seconds, double push_share) {
  double growth = seconds / system->seconds;
  system->seconds = seconds;
  tp_laws_weigh(system, push_share);
  // That of a far shorter piece would be a wild guess.
  TP_EACH_ROW(system, row) row->curving *= growth > 2.5 ? 0 : growth;
}

// A push has had as much of the forces as is deferred, unless it has had all.
static void undo_push(tp_direct_system *system, double share) {
  TP_EACH_ROW(system, row) {
    tp_row_fix(row, 0);
    row->curving = row->first_curving;
  }
  tp_direct_solve(system);
  apply_deferred(system, -share);
}

// Pieces that came and went within each turn would pump its energy.
static void ask_for_pieces(tp_direct_system *system) {
  double most = TP_JOINT_PIECES_FACTOR * sqrt(system->strain_rate) / TP_JOINT_SUBSTEP_ANGLE;
  if (system->is_untouched) system->substep_rate = tp_dmax(system->substep_rate, tp_dmin(1 / system->seconds, most));
}

static void run_in_pieces(tp_direct_system *system) {
  double whole = system->seconds, push_share = system->push_seconds / whole;
  undo_push(system, 1);
  for (uint32_t done = 0, length = FINEST_PIECES / 2, tries = 0; done < FINEST_PIECES; tries++) {
    double share = (double)length / FINEST_PIECES;
    set_seconds(system, whole * share, 0.5);
    apply_deferred(system, share);
    tp_direct_find_rates(system);
    tp_laws_push(system);
    tp_direct_solve(system);
    bool resolved = follow_curves(system, false) && tp_direct_is_resolved(system);
    if (!resolved && length > 1 && tries < MOST_TRIES) {
      undo_push(system, share);
      length /= 2;
      continue;
    }
    ask_for_pieces(system);
    move(system, share, false);
    relax_and_close(system);
    done += length;
    if (done % (2 * length) == 0) length *= 2;
  }
  set_seconds(system, whole, push_share);
}

void tp_direct_relax(tp_direct_system *system) {
  if (tp_nodes_read_velocities(system)) {
    tp_direct_find_rates(system);
    tp_direct_solve(system);
  }
  bool may_divide = system->may_divide && !system->has_geometric_stiffness;
  bool settled = follow_curves(system, !may_divide);
  if (may_divide && !(settled && tp_direct_is_resolved(system))) {
    run_in_pieces(system);
  } else {
    move(system, 1, !may_divide);
    if (system->converges)
      tp_direct_solve(system);
    else
      relax_and_close(system);
  }
  if (system->is_closed) tp_direct_end_geometric_change(system);
  tp_nodes_write_velocities(system);
  tp_nodes_write_shifts(system);
}

void tp_direct_answer(tp_direct_system *system) {
  if (system->is_closed || !tp_nodes_read_velocities(system)) return;
  tp_direct_find_rates(system);
  tp_direct_solve(system);
  tp_nodes_write_velocities(system);
}

void tp_direct_settle(tp_direct_system *system) {
  if (system->is_closed) return;
  if (tp_nodes_read_velocities(system)) tp_direct_find_rates(system);
  relax_and_close(system);
  tp_direct_end_geometric_change(system);
  tp_nodes_write_velocities(system);
}

static float finite_or_zero(double value) { return fabs(value) < FLT_MAX ? (float)value : 0; }

void tp_direct_end(tp_direct_system *system, const tp_step_context *step) {
  tp_direct_keep_energy(system);
  tp_nodes_leave_pass(system, step->world);
  double share = tp_step_force_share(step);
  double rate = tp_dmax(system->substep_rate / (1 + step->seconds / TP_JOINT_MEMORY_SECONDS),
                        system->frequency * sqrt(share) / TP_JOINT_FLUTTER_ANGLE);
  TP_EACH_LINK(system, link) {
    tp_joint_state *state = &link->joint->state;
    state->substep_rate = rate * step->step_seconds > 1 ? finite_or_zero(rate) : 0;
    tp_dquat relative = link->frames.relative;
    state->relative = isfinite(relative.w) ? tp_quat_narrow(relative) : (tp_quat){0};
    TP_EACH_ROW_OF(system, link, row) {
      tp_joint_row_state *kept = &link->joint->row_states[row->source - link->joint->rows];
      kept->force = finite_or_zero(kept->force * (1 - share) + row->force * share);
      kept->elastic = finite_or_zero(kept->elastic * (1 - share) + row->elastic * share);
      kept->curving = finite_or_zero(kept->curving * (1 - share) + row->curving / system->seconds * share);
      kept->gain = finite_or_zero((row->rate - row->pass_rate) / step->seconds);
      kept->value = finite_or_zero(row->value + row->wound);
    }
  }
}
