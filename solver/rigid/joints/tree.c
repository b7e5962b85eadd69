// Joints are eliminated from the leaves inward, as by Baraff (1996), but on the bodies' inverse masses, which allows
// locked axes and any number of immovable ends. Limits and motors take part as an active set.
#include "solver/rigid/joints/tree.h"

#include <string.h>

enum { ROUNDS_THAT_ACTIVATE = 4, MAX_ROUNDS = 12 };

// The first two are solved for. The others have a known impulse.
typedef enum activity { AT_LOWEST, AT_HIGHEST, SLACK, MOST_FORWARD, MOST_BACKWARD, UNCHANGED } activity;

typedef struct solver {
  const tp_joint_island *island;
  const tp_world *world;
  tp_motion *motion;
  tp_joint_stage stage;
} solver;

#define EACH_LINK(s, link) \
  for (const tp_joint_link *link = (s)->island->links; link < (s)->island->links + (s)->island->link_count; link++)
#define EACH_NODE(s, node) \
  for (tp_joint_node *node = (s)->island->nodes; node < (s)->island->nodes + (s)->island->node_count; node++)

static inline double dot6(const double *a, const double *b) {
  return (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5]);
}

static inline void add6(double *restrict sum, const double *restrict a, double factor) {
#pragma GCC unroll 6
  for (int i = 0; i < 6; i++) sum[i] += a[i] * factor;
}

static inline void respond(const tp_joint_node *node, const double *restrict impulse, double *restrict change) {
  memset(change, 0, 6 * sizeof *change);
#pragma GCC unroll 6
  for (int i = 0; i < 6; i++) add6(change, node->inverse_mass[i], impulse[i]);
}

static uint32_t slot_of(const solver *s, const tp_joint_node *node) {
  return node->body == TP_NONE ? 0 : s->world->slots.items[node->body];
}

static void unpack(const tp_wrenches *wrenches, int lane, int side, double *out) {
  const tp_lanes3 *linear = &wrenches->linear, *angular = &wrenches->angular[side];
  const float parts[6] = {linear->x[lane],  linear->y[lane],  linear->z[lane],
                          angular->x[lane], angular->y[lane], angular->z[lane]};
  for (int i = 0; i < 6; i++) out[i] = side == TP_MOVER ? parts[i] : -parts[i];
}

// Sets each node's velocity to its body's after the node's impulse, and clears that.
static void take_impulses(const solver *s) {
  EACH_NODE(s, node) {
    const tp_twist *twist = &s->motion->velocities[slot_of(s, node)];
    const tp_solver_body *r = &s->motion->solver_bodies.items[slot_of(s, node)];
    const double *p = node->impulse;
    node->velocity[0] = twist->linear.x + r->inverse_mass.x * p[0];
    node->velocity[1] = twist->linear.y + r->inverse_mass.y * p[1];
    node->velocity[2] = twist->linear.z + r->inverse_mass.z * p[2];
    node->velocity[3] = twist->angular.x + r->diagonal.x * p[3] + r->xy * p[4] + r->xz * p[5];
    node->velocity[4] = twist->angular.y + r->xy * p[3] + r->diagonal.y * p[4] + r->yz * p[5];
    node->velocity[5] = twist->angular.z + r->xz * p[3] + r->yz * p[4] + r->diagonal.z * p[5];
    memset(node->impulse, 0, sizeof node->impulse);
  }
}

static void store_velocities(const solver *s) {
  EACH_NODE(s, node) {
    const double *v = node->velocity;
    if (node->movable)
      s->motion->velocities[slot_of(s, node)] = (tp_twist){.linear = {(float)v[0], (float)v[1], (float)v[2]},
                                                           .angular = {(float)v[3], (float)v[4], (float)v[5]}};
  }
}

static void apply_pending(const solver *s) {
  EACH_LINK(s, link) {
    for (int side = 0; side < 2; side++) {
      double impulse[6];
      unpack(&link->batch->pending, link->lane, side, impulse);
      add6(s->island->nodes[link->nodes[side]].impulse, impulse, 1);
    }
  }
  take_impulses(s);
  store_velocities(s);
}

static double rate_of(const solver *s, const tp_joint_link *link, const tp_link_row *row) {
  const tp_joint_node *nodes = s->island->nodes;
  return dot6(row->jacobian[0], nodes[link->nodes[0]].velocity) +
         dot6(row->jacobian[1], nodes[link->nodes[1]].velocity);
}

// Every row gives a little, in proportion to its bodies' inverse mass, so that rows which repeat each other share their
// load. A taut island needs more, or its first sag would take an endless force.
static void read_rows(const solver *s) {
  double give = s->island->strung ? 1e-3 : 1e-9;
  EACH_LINK(s, link) {
    const tp_joint_batch *batch = link->batch;
    double linear = 0, angular = 0;
    for (int side = 0; side < 2; side++) {
      const tp_joint_node *node = &s->island->nodes[link->nodes[side]];
      if (!node->movable) continue;
      const tp_body *body = tp_world_body(s->world, node->body);
      linear += 1 / body->mass;
      angular += 1 / ((double)body->mass * body->solid->gyration.z * body->properties->inertia_scale);
    }
    for (uint32_t r = 0; r < batch->row_count; r++) {
      tp_link_row *row = &s->island->rows[link->first_row + r];
      for (int side = 0; side < 2; side++) unpack(&batch->rows[r].jacobian, link->lane, side, row->jacobian[side]);
      row->compliance = give * (batch->forms[r].measure <= TP_MEASURE_DISTANCE ? linear : angular);
      if (r >= batch->lock_count) row->compliance += batch->rows[r].compliance[link->lane];
    }
  }
}

static void factor_link(const solver *s, const tp_joint_link *link) {
  tp_joint_node *parent = &s->island->nodes[link->nodes[link->parent]];
  const tp_joint_node *child = &s->island->nodes[link->nodes[!link->parent]];
  tp_link_row *rows = &s->island->rows[link->first_row];
  uint32_t count = link->batch->row_count;
  for (uint32_t r = 0; r < count; r++) {
    tp_link_row *row = &rows[r];
    row->factored = row->activity <= AT_HIGHEST;
    if (!row->factored) continue;
    double by_parent[6], by_child[6], unscaled[TP_JOINT_MAX_ROWS], diagonal = 0;
    respond(parent, row->jacobian[link->parent], by_parent);
    respond(child, row->jacobian[!link->parent], by_child);
    memcpy(row->parent_velocity_change, by_parent, sizeof by_parent);
    for (uint32_t c = 0; c <= r; c++) {
      unscaled[c] = row->factors[c] = 0;
      if (!rows[c].factored) continue;
      double entry = dot6(rows[c].jacobian[link->parent], by_parent) + dot6(rows[c].jacobian[!link->parent], by_child);
      for (uint32_t p = 0; p < c; p++) entry -= unscaled[p] * rows[c].factors[p];
      diagonal = unscaled[c] = entry;
      if (c == r) break;
      row->factors[c] = entry * rows[c].pivot;
      add6(row->parent_velocity_change, rows[c].parent_velocity_change, -row->factors[c]);
    }
    diagonal = tp_dmax(diagonal, 0) + row->compliance;
    row->pivot = diagonal > 1e-30 ? 1 / diagonal : 0;
  }
  for (const tp_link_row *row = rows; row < rows + count; row++)
    for (int i = 0; row->factored && i < 6; i++)
      add6(parent->inverse_mass[i], row->parent_velocity_change, -row->parent_velocity_change[i] * row->pivot);
}

static void factor(const solver *s) {
  EACH_NODE(s, node) {
    const tp_solver_body *r = &s->motion->solver_bodies.items[slot_of(s, node)];
    const double inverse_mass[6][6] = {{r->inverse_mass.x},
                                       {0, r->inverse_mass.y},
                                       {0, 0, r->inverse_mass.z},
                                       {0, 0, 0, r->diagonal.x, r->xy, r->xz},
                                       {0, 0, 0, r->xy, r->diagonal.y, r->yz},
                                       {0, 0, 0, r->xz, r->yz, r->diagonal.z}};
    memcpy(node->inverse_mass, inverse_mass, sizeof inverse_mass);
  }
  EACH_LINK(s, link) factor_link(s, link);
}

static void add_change(const solver *s, const tp_joint_link *link, const tp_link_row *row) {
  for (int side = 0; side < 2; side++)
    add6(s->island->nodes[link->nodes[side]].impulse, row->jacobian[side], row->change);
}

static void add_known_changes(const solver *s) {
  EACH_LINK(s, link) {
    for (uint32_t r = link->batch->lock_count; r < link->batch->row_count; r++) {
      const tp_link_row *row = &s->island->rows[link->first_row + r];
      if (!row->factored && row->change != 0) add_change(s, link, row);
    }
  }
}

static void solve_inward(const solver *s, const tp_joint_link *link) {
  tp_link_row *rows = &s->island->rows[link->first_row];
  const tp_joint_batch *batch = link->batch;
  double errors[TP_JOINT_MAX_ROWS], moved[6] = {0};
  for (uint32_t r = 0; r < batch->row_count; r++) {
    tp_link_row *row = &rows[r];
    const tp_row_lanes *source = &batch->rows[r];
    errors[r] = 0;
    if (!row->factored) continue;
    // Relaxing gives only to the change, or a steady load would leave its bodies with a steady speed.
    double compliance = s->stage == TP_JOINT_PUSH ? row->compliance : source->compliance[link->lane];
    double error = rate_of(s, link, row) + compliance * source->impulse[link->lane];
    if (r >= batch->lock_count || s->stage == TP_JOINT_PUSH)
      error -= (row->activity == AT_LOWEST ? source->lowest : source->highest)[s->stage][link->lane];
    for (uint32_t c = 0; c < r; c++) error -= row->factors[c] * errors[c];
    errors[r] = error;
    row->change = -error * row->pivot;
    add6(moved, row->parent_velocity_change, row->change);
  }
  add6(s->island->nodes[link->nodes[link->parent]].velocity, moved, 1);
}

// By now the parent's impulse holds all that the later links give it.
static void solve_outward(const solver *s, const tp_joint_link *link) {
  tp_link_row *rows = &s->island->rows[link->first_row];
  double later[6];
  memcpy(later, s->island->nodes[link->nodes[link->parent]].impulse, sizeof later);
  for (uint32_t r = link->batch->row_count; r-- > 0;) {
    tp_link_row *row = &rows[r];
    if (!row->factored) continue;
    row->change -= dot6(row->parent_velocity_change, later) * row->pivot;
    for (uint32_t c = 0; c < r; c++) rows[c].change -= row->factors[c] * row->change;
    add_change(s, link, row);
  }
}

// What a row's impulse and rate say that its activity should be.
static activity due_activity(const tp_row_lanes *source, int lane, tp_joint_stage stage, activity now, double impulse,
                             double rate) {
  double lowest = source->lowest[stage][lane], highest = source->highest[stage][lane], most = source->max_impulse[lane];
  rate += source->compliance[lane] * impulse;
  switch (now) {
  case SLACK: return rate < lowest - 1e-6 ? AT_LOWEST : rate > highest + 1e-6 ? AT_HIGHEST : SLACK;
  case MOST_FORWARD: return rate > lowest && most > 0 ? AT_LOWEST : now;
  case MOST_BACKWARD: return rate < highest && most > 0 ? AT_HIGHEST : now;
  case UNCHANGED: return now;
  default:
    if (lowest < highest && (now == AT_LOWEST ? impulse < 0 : impulse > 0)) return SLACK;
    return impulse > most ? MOST_FORWARD : impulse < -most ? MOST_BACKWARD : now;
  }
}

static void set_activity(tp_link_row *row, const tp_row_lanes *source, int lane, activity next) {
  double most = source->max_impulse[lane], impulse = source->impulse[lane];
  row->activity = (int8_t)next;
  if (next == SLACK) row->change = -impulse;
  if (next == MOST_FORWARD || next == MOST_BACKWARD) row->change = (next == MOST_FORWARD ? most : -most) - impulse;
  if (next == UNCHANGED) row->change = 0;
}

// From the impulses of the last solve. Gives whether the factors still serve.
static bool guess_active_set(const solver *s) {
  bool same = true;
  EACH_LINK(s, link) {
    for (uint32_t r = 0; r < link->batch->row_count; r++) {
      tp_link_row *row = &s->island->rows[link->first_row + r];
      const tp_row_lanes *source = &link->batch->rows[r];
      activity guess = AT_LOWEST;
      row->activity = AT_LOWEST;
      if (r < link->batch->lock_count) continue;
      float impulse = source->impulse[link->lane], most = source->max_impulse[link->lane];
      if (s->stage == TP_JOINT_RELAX && link->batch->forms[r].law == TP_LAW_SPRING)
        guess = UNCHANGED;
      else if (fabsf(impulse) >= most)
        guess = impulse > 0 ? MOST_FORWARD : MOST_BACKWARD;
      else if (impulse < 0)
        guess = AT_HIGHEST;
      else if (impulse == 0 && source->lowest[s->stage][link->lane] < source->highest[s->stage][link->lane])
        guess = SLACK;
      set_activity(row, source, link->lane, guess);
      same &= row->factored == (guess <= AT_HIGHEST);
    }
  }
  return same;
}

// Gives whether any changed. Without `may_act` rows only let go, so that the search ends.
static bool revise_active_set(const solver *s, bool may_act) {
  bool changed = false;
  EACH_LINK(s, link) {
    for (uint32_t r = link->batch->lock_count; r < link->batch->row_count; r++) {
      tp_link_row *row = &s->island->rows[link->first_row + r];
      const tp_row_lanes *source = &link->batch->rows[r];
      activity due = due_activity(source, link->lane, s->stage, (activity)row->activity,
                                  source->impulse[link->lane] + row->change, rate_of(s, link, row));
      if (due == (activity)row->activity || (!may_act && due <= AT_HIGHEST)) continue;
      set_activity(row, source, link->lane, due);
      changed = true;
    }
  }
  return changed;
}

static void solve_once(const solver *s) {
  add_known_changes(s);
  take_impulses(s);
  EACH_LINK(s, link) solve_inward(s, link);
  for (uint32_t i = s->island->link_count; i-- > 0;) solve_outward(s, &s->island->links[i]);
  add_known_changes(s);
  take_impulses(s);
}

void tp_joint_island_prepare(const tp_joint_island *island, const tp_world *world, tp_motion *motion) {
  solver s = {island, world, motion, TP_JOINT_PUSH};
  EACH_NODE(&s, node) memset(node->impulse, 0, sizeof node->impulse);
  read_rows(&s);
  guess_active_set(&s);
  factor(&s);
}

void tp_joint_island_solve(const tp_joint_island *island, const tp_world *world, tp_motion *motion,
                           tp_joint_stage stage) {
  solver s = {island, world, motion, stage};
  if (stage == TP_JOINT_PUSH)
    apply_pending(&s);
  else
    read_rows(&s);
  if (!guess_active_set(&s) || stage == TP_JOINT_RELAX) factor(&s);
  solve_once(&s);
  for (int round = 0; round < MAX_ROUNDS && revise_active_set(&s, round < ROUNDS_THAT_ACTIVATE); round++) {
    factor(&s);
    solve_once(&s);
  }
  store_velocities(&s);
  EACH_LINK(&s, link) {
    for (uint32_t r = 0; r < link->batch->row_count; r++) {
      tp_row_lanes *source = &link->batch->rows[r];
      source->impulse[link->lane] = (float)(source->impulse[link->lane] + island->rows[link->first_row + r].change);
    }
  }
}
