#include "solver/rigid/joints/groups.h"

#include "solver/core/assert.h"
#include "solver/core/union_find.h"

static void free_group(tp_joint_group *group) {
  if (group->net) tp_joint_net_free(group->net);
  tp_direct_system_free(&group->direct);
  free(group->net);
  free(group->tree);
  free(group->edges);
  free(group->bodies);
  free(group);
}

void tp_joint_groups_free(tp_joint_groups *groups) {
  for (uint32_t i = 0; i < groups->all.count; i++) free_group(groups->all.items[i]);
  TP_RELEASE(groups->all);
  TP_RELEASE(groups->by_body);
}

void tp_joint_group_dissolve(tp_joint_groups *groups, tp_joint_group *group) {
  TP_ASSERT(groups->all.items[group->place] == group);
  for (uint32_t i = 0; i < group->edge_count; i++) {
    tp_joint *joint = group->edges[i].joint;
    if (joint->batch) tp_joint_net_store(joint);
    joint->batch = NULL;
    joint->group = NULL;
  }
  for (uint32_t i = 0; i < group->body_count; i++) groups->by_body.items[group->bodies[i]] = NULL;
  tp_joint_group *last = groups->all.items[--groups->all.count];
  last->place = group->place;
  groups->all.items[group->place] = last;
  free_group(group);
}

// Scratch for forming groups. What is by body is 1 more than an index, so that it may start zeroed.
typedef struct grouping {
  const tp_world *world;
  tp_joint *const *joints;
  uint32_t *parents, *next; // by joint: the sets, and each one's list
  uint32_t *first_joints, *nodes;
} grouping;

static uint32_t dynamic_end(const tp_world *world, const tp_joint *joint, int side) {
  uint32_t id = joint->ends[side].body;
  return id != TP_NONE && tp_world_body(world, id)->kind == TP_BODY_DYNAMIC ? id : TP_NONE;
}

// A set's root is its first joint, from which `next` leads through the others in order.
static void find_sets(const grouping *at, uint32_t count) {
  tp_union_find_reset(at->parents, count);
  for (uint32_t i = 0; i < count; i++) {
    at->next[i] = TP_NONE;
    for (int side = 0; side < 2; side++) {
      uint32_t id = dynamic_end(at->world, at->joints[i], side);
      if (id == TP_NONE) continue;
      if (!at->first_joints[id]) at->first_joints[id] = i + 1;
      tp_union_find_join(at->parents, at->first_joints[id] - 1, i);
    }
  }
  for (uint32_t i = count; i-- > 0;) {
    uint32_t root = tp_union_find_root(at->parents, i);
    if (root == i) continue;
    at->next[i] = at->next[root];
    at->next[root] = i;
  }
}

// Bodies are numbered as the joints come to them, so that no result depends on their ids.
static bool list_edges(const grouping *at, uint32_t root, tp_joint_group *group) {
  size_t count = 1;
  for (uint32_t i = at->next[root]; i != TP_NONE; i = at->next[i]) count++;
  group->edges = calloc(count, sizeof *group->edges);
  group->bodies = calloc(count + 1, sizeof *group->bodies);
  if (!group->edges || !group->bodies) return false;
  for (uint32_t i = root; i != TP_NONE; i = at->next[i]) {
    tp_joint_edge *edge = &group->edges[group->edge_count++];
    *edge = (tp_joint_edge){at->joints[i], {TP_NONE, TP_NONE}};
    for (int side = 0; side < 2; side++) {
      uint32_t id = dynamic_end(at->world, edge->joint, side);
      if (id == TP_NONE) continue;
      if (!at->nodes[id]) {
        group->bodies[group->body_count++] = id;
        at->nodes[id] = group->body_count;
      }
      edge->nodes[side] = at->nodes[id] - 1;
    }
  }
  return true;
}

static bool plan(tp_joint_group *group, const tp_world *world) {
  if (tp_tree_is_possible(group->edges, group->edge_count, group->body_count)) {
    group->tree = tp_tree_create(group->edge_count);
    if (!group->tree) return false;
  }
  tp_elimination_result result =
      tp_direct_system_build(&group->direct, group->edges, group->edge_count, group->body_count);
  if (result != TP_ELIMINATION_TOO_DENSE) return result == TP_ELIMINATION_DONE;
  tp_direct_system_free(&group->direct);
  group->net = calloc(1, sizeof *group->net);
  if (!group->net || !tp_joint_net_build(group->net, group->edges, group->edge_count, group->body_count)) return false;
  for (uint32_t i = 0; i < group->edge_count; i++) tp_joint_net_load(group->edges[i].joint, world);
  return true;
}

static bool add_group(tp_joint_groups *groups, const grouping *at, uint32_t root) {
  tp_joint_group *group = calloc(1, sizeof *group);
  if (!group) return false;
  if (!TP_RESERVE(groups->all, (size_t)groups->all.count + 1) || !list_edges(at, root, group) ||
      !plan(group, at->world)) {
    free_group(group);
    return false;
  }
  group->place = groups->all.count;
  groups->all.items[groups->all.count++] = group;
  for (uint32_t i = 0; i < group->edge_count; i++) group->edges[i].joint->group = group;
  for (uint32_t i = 0; i < group->body_count; i++) {
    TP_ASSERT(!groups->by_body.items[group->bodies[i]]);
    groups->by_body.items[group->bodies[i]] = group;
  }
  return true;
}

bool tp_joint_groups_form(tp_joint_groups *groups, const tp_world *world, tp_joint *const *joints, uint32_t count) {
  if (count == 0) return true;
  uint32_t bodies = world->bodies.count;
  if (!TP_RESERVE(groups->by_body, bodies)) return false;
  while (groups->by_body.count < bodies) groups->by_body.items[groups->by_body.count++] = NULL;
  uint32_t *room = calloc(2 * ((size_t)count + bodies), sizeof *room);
  if (!room) return false;
  uint32_t *by_body = room + 2 * (size_t)count;
  grouping at = {world, joints, room, room + count, by_body, by_body + bodies};
  find_sets(&at, count);
  bool done = true;
  for (uint32_t i = 0; i < count && done; i++)
    if (at.parents[i] == i) done = add_group(groups, &at, i);
  free(room);
  return done;
}
