// Gauss–Newton steps on the errors e of locks and limits: each is the least shift, by mass, with J Δq = −e, as nearly
// as the rows agree. A step is kept only if it lessens Σ ρ e² by a fair share of what it promised.
#include "solver/rigid/joints/direct/projection.h"

#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/joints/direct/nodes.h"
#include "solver/rigid/joints/direct/solve.h"

enum { MOST_STEPS = 4, MOST_HALVINGS = 3 };

typedef enum projection_result { PROJECTION_MOVED, PROJECTION_AT_BEST, PROJECTION_MISLED } projection_result;

// The share of the errors that may be mended in one substep; 0 if all are too small to matter.
static double share_to_mend(const tp_direct_system *system) {
  double share = 1;
  bool matters = false;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      double error = fabs(tp_row_error(row, row->value, system->seconds)) / row->scale;
      if (link->failed || !(error > TP_JOINT_ERROR_SHARE)) continue;
      double length = error * link->size;
      share = tp_dmin(share, TP_JOINT_CLOSING_SPEED * sqrt(link->size + length) * system->seconds / length);
      matters = true;
    }
  }
  return matters ? share : 0;
}

// Σ ρ e², with each value moved on by that share of its rate, and then by `reached` toward its next value.
static double merit_of(const tp_direct_system *system, double share, double reached) {
  double sum = 0;
  TP_EACH_LINK(system, link) {
    if (link->failed) continue;
    TP_EACH_ROW_OF(system, link, row) {
      double value = row->value + share * row->rate + reached * (row->next_value - row->value);
      double error = tp_row_error(row, value, system->seconds);
      sum += row->hard_weight * error * error;
    }
  }
  return sum;
}

// Leaves the shifts in the nodes' velocities. Turning is given the inertia of each body's mass at its farthest joint;
// or, if `stiff`, of the whole mass, which a light chain that is nearly straight needs, or it would only be whipped.
static void find_shifts(tp_direct_system *system, double share, bool stiff) {
  TP_EACH_NODE(system, node) node->velocity = (tp_dtwist){0};
  TP_EACH_BODY(system, node) {
    double added = (stiff ? system->mass : node->mass) * node->reach * node->reach;
    node->inertia = tp_symmetric_add(node->inertia, tp_symmetric_diagonal(added));
  }
  TP_EACH_ROW(system, row) row->rate = 0;
  tp_laws_project(system, share);
  system->factored = false;
  tp_direct_solve(system);
  system->factored = false;
  tp_nodes_find_inertia(system);
}

static projection_result take_step(tp_direct_system *system, double share, bool stiff) {
  find_shifts(system, share, stiff);
  double turn = 0, before = merit_of(system, 0, 0);
  TP_EACH_BODY(system, node) turn = tp_dmax(turn, tp_dlength(node->velocity.angular));
  if (!(before - merit_of(system, 1, 0) > TP_JOINT_LEAST_PROGRESS * share * before)) return PROJECTION_AT_BEST;
  double length = turn > TP_JOINT_PROJECTION_ANGLE ? TP_JOINT_PROJECTION_ANGLE / turn : 1;
  for (int halving = 0; halving < MOST_HALVINGS; halving++, length /= 2) {
    TP_EACH_NODE(system, node) tp_node_displace(node, node->velocity, length);
    tp_direct_measure(system, 0);
    if (!(before - merit_of(system, 0, 1) > (before - merit_of(system, length, 0)) / 2)) continue;
    TP_EACH_BODY(system, node) node->turned = tp_dadd_scaled(node->turned, node->velocity.angular, length);
    tp_direct_move_on(system);
    tp_nodes_find_inertia(system);
    return PROJECTION_MOVED;
  }
  return PROJECTION_MISLED;
}

void tp_direct_project(tp_direct_system *system) {
  double share = system->stalled ? 0 : share_to_mend(system);
  if (share == 0) return;
  bool steadied = system->steadied;
  system->steadied = false;
  TP_EACH_NODE(system, node) node->kept = node->velocity;
  for (int step = 0; step < MOST_STEPS && share > 0; step++) {
    projection_result result = take_step(system, share, false);
    if (result == PROJECTION_MISLED) result = take_step(system, share, true);
    system->stalled = result != PROJECTION_MOVED;
    share = share < 1 || system->stalled ? 0 : share_to_mend(system);
  }
  TP_EACH_NODE(system, node) node->velocity = node->kept;
  system->steadied = steadied;
}
