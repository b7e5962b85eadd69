#include "solver/rigid/joints/direct/system.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/joints.h"

static bool is_between_bodies(const tp_joint_edge *edge) {
  return edge->nodes[0] != TP_NONE && edge->nodes[1] != TP_NONE;
}

static tp_elimination_result analyse(tp_direct_system *system, const tp_joint_edge *edges) {
  tp_node_pair *pairs = calloc(system->link_count, sizeof *pairs);
  if (!pairs) return TP_ELIMINATION_NO_MEMORY;
  size_t count = 0;
  for (const tp_joint_edge *edge = edges; edge < edges + system->link_count; edge++)
    if (is_between_bodies(edge)) pairs[count++] = (tp_node_pair){edge->nodes[0], edge->nodes[1]};
  uint64_t most = TP_JOINT_FREE_WORK + (uint64_t)TP_JOINT_WORK_PER_BODY * system->body_count;
  tp_elimination_result result = tp_sparse_ldlt_analyse(&system->matrix, 6, system->body_count, pairs, count, most);
  free(pairs);
  return result;
}

static bool allocate(tp_direct_system *system) {
  system->nodes = calloc(system->node_count, sizeof *system->nodes);
  system->changes = calloc(system->node_count, sizeof *system->changes);
  system->links = calloc(system->link_count, sizeof *system->links);
  system->rows = calloc(system->row_count, sizeof *system->rows);
  system->jacobians = calloc(system->row_count, sizeof *system->jacobians);
  system->next_jacobians = calloc(system->row_count, sizeof *system->next_jacobians);
  return system->nodes && system->changes && system->links && system->rows && system->jacobians &&
         system->next_jacobians;
}

static void connect(tp_direct_system *system, const tp_joint_edge *edges) {
  uint32_t row = 0, immovable = system->body_count;
  TP_EACH_LINK(system, link) {
    const tp_joint_edge *edge = &edges[link - system->links];
    link->joint = edge->joint;
    link->first_row = row;
    for (uint32_t r = 0; r < edge->joint->row_count; r++) system->rows[row++].source = &edge->joint->rows[r];
    link->row_end = row;
    for (int side = 0; side < 2; side++) {
      uint32_t node = edge->nodes[side];
      link->nodes[side] = &system->nodes[node != TP_NONE ? node : immovable++];
      link->nodes[side]->body = edge->joint->ends[side].body;
      if (node != TP_NONE) link->diagonals[side] = tp_sparse_ldlt_block(&system->matrix, node, node);
    }
    if (!is_between_bodies(edge)) continue;
    int leading = tp_sparse_ldlt_precedes(&system->matrix, edge->nodes[1], edge->nodes[0]);
    link->leading_side = (uint8_t)leading;
    link->coupling = tp_sparse_ldlt_block(&system->matrix, edge->nodes[leading], edge->nodes[!leading]);
  }
  TP_ASSERT(row == system->row_count && immovable == system->node_count);
}

tp_elimination_result tp_direct_system_build(tp_direct_system *system, const tp_joint_edge *edges, uint32_t edge_count,
                                             uint32_t body_count) {
  TP_ASSERT(body_count > 0 && edge_count + 1 >= body_count);
  system->body_count = body_count;
  system->node_count = body_count;
  system->link_count = edge_count;
  for (const tp_joint_edge *edge = edges; edge < edges + edge_count; edge++) {
    system->node_count += !is_between_bodies(edge);
    system->row_count += edge->joint->row_count;
  }
  // All that is immovable counts as one body.
  bool grounded = system->node_count > body_count;
  system->has_loop = edge_count >= body_count + grounded;
  tp_elimination_result result = analyse(system, edges);
  if (result != TP_ELIMINATION_DONE) return result;
  if (!allocate(system)) return TP_ELIMINATION_NO_MEMORY;
  connect(system, edges);
  return TP_ELIMINATION_DONE;
}

void tp_direct_system_free(tp_direct_system *system) {
  free(system->nodes);
  free(system->changes);
  free(system->links);
  free(system->rows);
  free(system->jacobians);
  free(system->next_jacobians);
  tp_sparse_ldlt_free(&system->matrix);
  *system = (tp_direct_system){0};
}

// A point is held in the base's axes, so that a group that turns as a whole changes no row, whatever gaps it has.
static tp_joint_form measured_form(tp_joint_form form) {
  if (form.measure == TP_MEASURE_WORLD_OFFSET && form.law == TP_LAW_LOCK) form.measure = TP_MEASURE_OFFSET;
  return form;
}

void tp_direct_measure(tp_direct_system *system, double seconds) {
  TP_EACH_LINK(system, link) {
    const tp_pose *poses[2] = {&link->nodes[0]->next, &link->nodes[1]->next};
    link->next_frames = tp_joint_frames_at(poses, link->own);
    TP_EACH_ROW_OF(system, link, row) {
      row->next_wound = row->wound + row->winding * seconds;
      row->next_target = row->target + row->pursuit * seconds;
      double expected = row->value + row->rate * seconds + row->next_wound;
      row->next_value = tp_joint_measure_row(&link->next_frames, measured_form(row->source->form), expected,
                                             &system->next_jacobians[row - system->rows]) -
                        row->next_wound;
    }
  }
}

void tp_direct_move_on(tp_direct_system *system) {
  TP_EACH_NODE(system, node) node->pose = node->next;
  TP_EACH_LINK(system, link) link->frames = link->next_frames;
  TP_EACH_ROW(system, row) {
    row->value = row->next_value;
    row->wound = row->next_wound;
    row->target = row->next_target;
  }
  tp_jacobian *old = system->jacobians;
  system->jacobians = system->next_jacobians;
  system->next_jacobians = old;
  system->factored = false;
}

tp_dvec3 tp_direct_center(const tp_direct_system *system) {
  tp_dvec3 center = {0};
  TP_EACH_BODY(system, node) center = tp_dadd_scaled(center, node->pose.position, node->mass / system->mass);
  return center;
}

void tp_direct_find_rates(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    tp_jacobian twist = tp_relative_twist(&link->nodes[TP_BASE]->velocity, &link->nodes[TP_MOVER]->velocity);
    TP_EACH_ROW_OF(system, link, row)
    row->rate = tp_jacobian_dot(&system->jacobians[row - system->rows], &twist) - row->winding;
  }
}

tp_dtwist tp_direct_link_impulse(const tp_direct_system *system, const tp_joint_link *link) {
  tp_dtwist sum = {0};
  TP_EACH_ROW_OF(system, link, row) {
    const tp_jacobian *jacobian = &system->jacobians[row - system->rows];
    sum = tp_dtwist_add_scaled(sum, (tp_dtwist){jacobian->linear, jacobian->angular[TP_MOVER]}, row->impulse);
  }
  sum.angular = tp_dsub(sum.angular, tp_dcross(link->frames.arms[TP_MOVER], sum.linear));
  return sum;
}

void tp_direct_add_wrench(tp_direct_system *system, const tp_joint_link *link, const tp_jacobian *wrench) {
  for (int side = 0; side < 2; side++) {
    tp_dtwist *sum = &system->changes[link->nodes[side] - system->nodes];
    *sum = tp_dtwist_add_scaled(*sum, (tp_dtwist){wrench->linear, wrench->angular[side]}, side == TP_MOVER ? 1 : -1);
  }
}
