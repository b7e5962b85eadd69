#include "solver/step/groups.h"

#include "solver/core/tolerances/step.h"

enum { RECENT_GROUPS = 24 };

void tp_pass_groups_free(tp_pass_groups *groups) {
  TP_RELEASE(groups->all);
  TP_RELEASE(groups->choices);
  TP_RELEASE(groups->slots);
  TP_RELEASE(groups->edges);
  TP_RELEASE(groups->merged);
}

bool tp_pass_groups_choose(tp_pass_groups *groups, const tp_islands *islands, const tp_step_context *step,
                           const tp_schedule *schedule) {
  if (!TP_RESERVE(groups->choices, islands->all.count)) return false;
  for (uint32_t i = 0; i < islands->all.count; i++)
    groups->choices.items[i] = tp_choose_pass(step, &islands->all.items[i], schedule);
  return true;
}

static int compare_groups(const void *left, const void *right) {
  const tp_pass_group *a = left, *b = right;
  if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
  if (a->end != b->end) return a->end > b->end ? -1 : 1;
  if (a->substeps != b->substeps) return a->substeps < b->substeps ? -1 : 1;
  if (a->is_crowd != b->is_crowd) return a->is_crowd ? -1 : 1;
  if (a->is_top_heavy != b->is_top_heavy) return a->is_top_heavy ? -1 : 1;
  if (a->teeters != b->teeters) return a->teeters ? -1 : 1;
  if (a->converged_mass != b->converged_mass) return a->converged_mass < b->converged_mass ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

// Its index among the recent ones, or as a new one. TP_NONE when memory runs out.
static uint32_t find_group(tp_pass_groups *groups, tp_pass_group wanted) {
  uint32_t count = groups->all.count;
  for (uint32_t i = count; i > 0 && i + RECENT_GROUPS > count; i--)
    if (!compare_groups(&groups->all.items[i - 1], &wanted)) return i - 1;
  wanted.index = count;
  return TP_PUSH(groups->all, wanted) ? count : TP_NONE;
}

static bool merge_alike(tp_pass_groups *groups, tp_islands *islands) {
  if (groups->all.count < 2) return true;
  if (!TP_RESERVE(groups->merged, groups->all.count)) return false;
  tp_pass_group *all = groups->all.items;
  qsort(all, groups->all.count, sizeof *all, compare_groups);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < groups->all.count; i++) {
    if (!kept || compare_groups(&all[kept - 1], &all[i])) all[kept++] = all[i];
    groups->merged.items[all[i].index] = kept - 1;
  }
  groups->all.count = kept;
  for (uint32_t i = 0; i < islands->all.count; i++)
    islands->all.items[i].group = groups->merged.items[islands->all.items[i].group];
  return true;
}

// The last end of a substep up to `end`, but at least the next after `tick`.
static uint32_t whole_substeps_until(uint32_t end, uint32_t tick, uint32_t substeps) {
  uint64_t done = ((uint64_t)tick * substeps + TP_STEP_TICKS / 2) / TP_STEP_TICKS;
  uint64_t until = ((uint64_t)end * substeps + substeps) / TP_STEP_TICKS;
  return (uint32_t)((until > done ? until : done + 1) * TP_STEP_TICKS / substeps);
}

// A few bodies that lie on each other would shake at an edge, and tilt under what can roll.
static bool balances(const tp_island *island) {
  return island->is_delicate && !island->quick_bodies && island->body_count <= TP_BALANCED_BODIES;
}

// A figure on the lanes is far cheaper, and good enough unless it bears a great load.
static bool converges(const tp_island *island, const tp_step_context *step) {
  if (island->is_crowd || step->most_substeps == step->least_substeps) return false;
  if (island->loads_joint) return !island->figure_bodies || island->is_top_heavy;
  return (island->is_top_heavy && island->body_count <= TP_CONVERGED_BODIES) || balances(island);
}

// The one pass that all coupled islands take: the shortest, with the most substeps. They are a whole number in each.
static tp_pass_group plan_coupled(const tp_pass_groups *groups, const tp_islands *islands, const tp_step_context *step,
                                  uint32_t tick, bool *any) {
  tp_pass_group group = {.rank = TP_GROUP_COUPLED, .end = TP_STEP_TICKS, .substeps = step->least_substeps};
  for (uint32_t i = 0; i < islands->all.count; i++) {
    if (!islands->all.items[i].coupled) continue;
    const tp_pass_choice *choice = &groups->choices.items[i];
    *any = true;
    group.is_crowd |= islands->all.items[i].is_crowd;
    if (converges(&islands->all.items[i], step))
      group.converged_mass = tp_max(group.converged_mass, islands->all.items[i].most_mass);
    if (choice->substeps > group.substeps) group.substeps = choice->substeps;
    if (choice->end < group.end) group.end = choice->end;
  }
  if (group.is_crowd) group.converged_mass = 0;
  uint32_t passes = tick ? 1 : TP_STEP_TICKS / group.end, even = (group.substeps + passes - 1) / passes * passes;
  if (even <= step->most_substeps) group.substeps = even;
  group.end = whole_substeps_until(group.end, tick, group.substeps);
  return group;
}

bool tp_pass_groups_form(tp_pass_groups *groups, tp_islands *islands, const tp_step_context *step, uint32_t tick,
                         bool couples) {
  tp_pass_group coupled = plan_coupled(groups, islands, step, tick, &couples);
  groups->all.count = 0;
  if (couples && find_group(groups, coupled) == TP_NONE) return false;
  for (uint32_t i = 0; i < islands->all.count; i++) {
    tp_island *island = &islands->all.items[i];
    tp_pass_choice *choice = &groups->choices.items[i];
    if (island->coupled) {
      choice->substeps = coupled.substeps;
      choice->end = coupled.end;
    }
    tp_pass_group group = {
        .rank = island->light ? TP_GROUP_LIGHT : TP_GROUP_PLAIN, .end = choice->end, .substeps = choice->substeps};
    group.is_crowd = island->is_crowd;
    group.is_top_heavy = island->is_top_heavy && !island->is_crowd;
    group.teeters =
        island->teeters && !island->is_crowd && !island->quick_bodies && step->most_substeps > step->least_substeps;
    if (converges(island, step)) group.converged_mass = island->most_mass;
    group.loads_joint = group.converged_mass > 0 && island->loads_joint;
    group.is_balanced = group.converged_mass > 0 && !island->loads_joint && balances(island) &&
                        island->body_count <= TP_UNYIELDING_BODIES;
    if (choice->end == tick || group.converged_mass > 0) group.order = island->order;
    bool is_plain =
        !island->light && !group.is_top_heavy && !group.teeters && group.converged_mass + coupled.converged_mass == 0;
    if (island->coupled || (couples && is_plain && group.is_crowd == coupled.is_crowd && group.end == coupled.end &&
                            group.substeps == coupled.substeps))
      group = coupled;
    island->group = find_group(groups, group);
    if (island->group == TP_NONE) return false;
  }
  if (!merge_alike(groups, islands)) return false;
  for (uint32_t i = 0; i < islands->all.count; i++)
    groups->all.items[islands->all.items[i].group].is_read |= islands->all.items[i].is_read;
  return true;
}

// A counting sort: the first sweep counts, and the second places.
bool tp_pass_groups_list(tp_pass_groups *groups, const tp_islands *islands, const tp_step_context *step) {
  if (!TP_RESERVE(groups->slots, step->moving_count) || !TP_RESERVE(groups->edges, islands->edges.count)) return false;
  for (int places = 0; places < 2; places++) {
    for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
      uint32_t island = islands->members.items[slot].island;
      if (island == TP_NONE) continue;
      tp_pass_group *group = &groups->all.items[islands->all.items[island].group];
      if (places) groups->slots.items[group->first_slot + group->slot_count] = slot;
      group->slot_count++;
    }
    for (uint32_t i = 0; i < islands->edges.count; i++) {
      uint32_t island = tp_edge_island(islands, &islands->edges.items[i]);
      if (island == TP_NONE) continue;
      tp_pass_group *group = &groups->all.items[islands->all.items[island].group];
      if (places) groups->edges.items[group->first_edge + group->edge_count] = i;
      group->edge_count++;
    }
    for (uint32_t i = 0, slots = 0, edges = 0; !places && i < groups->all.count; i++) {
      tp_pass_group *group = &groups->all.items[i];
      group->first_slot = slots;
      group->first_edge = edges;
      slots += group->slot_count;
      edges += group->edge_count;
      group->slot_count = group->edge_count = 0;
    }
  }
  return true;
}
