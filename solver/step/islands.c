#include "solver/step/islands.h"

#include "solver/core/tolerances/joints.h"
#include "solver/core/union_find.h"
#include "solver/rigid/pairs.h"

#include <string.h>

#include "solver/core/tolerances/step.h"

enum { ITEMS_PER_TASK = 256, PAIRS_AHEAD = 24 };

#define EACH_ARRAY(DO) \
  DO(all); \
  DO(edges); \
  DO(edge_needs); \
  DO(members); \
  DO(summaries); \
  DO(parents); \
  DO(sizes)

#define EACH_EDGE(islands, edge) \
  for (tp_island_edge *edge = (islands)->edges.items; edge < (islands)->edges.items + (islands)->edges.count; edge++)

void tp_islands_free(tp_islands *islands) {
#define RELEASE(name) TP_RELEASE(islands->name)
  EACH_ARRAY(RELEASE);
}

static bool list_link(tp_islands *islands, const tp_pair *pair) {
  return !pair->links ||
         TP_PUSH(islands->edges, (tp_island_edge){.contact = TP_NONE, .bodies = {pair->bodies[0], pair->bodies[1]}});
}

bool tp_islands_list_edges(tp_islands *islands, const tp_round *round, const tp_world *world) {
  islands->edges.count = 0;
  if (round->is_first) {
    if (!TP_RESERVE(islands->edges, world->active_contacts.count)) return false;
    islands->edges.count = world->active_contacts.count;
    for (uint32_t i = 0; i < islands->edges.count; i++) islands->edges.items[i].contact = i;
    for (uint32_t i = 0; world->link_count && i < world->active_pairs.count; i++)
      if (!list_link(islands, &world->pairs.items[world->active_pairs.items[i]])) return false;
    return true;
  }
  for (uint32_t i = 0; i < round->pairs.count; i++) {
    uint32_t coming = i + PAIRS_AHEAD < round->pairs.count ? round->pairs.items[i + PAIRS_AHEAD] : TP_NONE;
    if (coming != TP_NONE && world->pairs.items[coming].first_contact != TP_NONE)
      tp_contact_prefetch(&world->contacts.items[world->pairs.items[coming].first_contact]);
    const tp_pair *pair = &world->pairs.items[round->pairs.items[i]];
    if (!list_link(islands, pair)) return false;
    for (uint32_t id = pair->first_contact; id != TP_NONE; id = world->contacts.items[id].next) {
      const tp_contact *contact = &world->contacts.items[id];
      if (!TP_PUSH(islands->edges, (tp_island_edge){.contact = contact->slot, .bodies = {contact->a, contact->b}}))
        return false;
    }
  }
  return true;
}

typedef struct island_job {
  tp_islands *islands;
  const tp_step_context *step;
  const tp_motion *motion;
} island_job;

static void measure_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const island_job *at = context;
  for (uint32_t slot = begin; slot < end; slot++) {
    const tp_body *body = slot ? tp_world_body(at->step->world, at->step->bodies[slot - 1]) : NULL;
    tp_summarize_body(&at->islands->summaries.items[slot], at->step, at->motion, slot, body);
    bool pushed = body && (body->coupled || body->properties->spring_substep > 0);
    bool held = pushed || (body && body->joint_count);
    at->islands->members.items[slot] = (tp_island_member){TP_NONE, pushed ? 0 : FLT_MAX, held};
  }
}

static void measure_link(const island_job *at, tp_island_edge *edge) {
  edge->loaded = true;
  for (int side = 0; side < 2; side++) {
    uint32_t slot = at->step->world->slots.items[edge->bodies[side]];
    edge->slots[side] = tp_summary_has(&at->islands->summaries.items[slot], TP_TRAIT_MOVES) ? slot : 0;
  }
}

static void measure_edges(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const island_job *at = context;
  tp_island_edge *edges = at->islands->edges.items;
  tp_edge_measurer *measure = TP_PICK_KERNEL(at->step->simd, tp_edges_measure);
  measure(edges + begin, at->islands->edge_needs.items + begin, end - begin, at->step, at->motion,
          at->islands->summaries.items);
  for (uint32_t i = begin; at->step->world->link_count && i < end; i++)
    if (edges[i].contact == TP_NONE) measure_link(at, &edges[i]);
}

// The heavy body answers only once a pass, so the light one's contacts must be too soft to swing it within one.
static void soften(const tp_islands *islands, const tp_step_context *step, tp_island_edge *edge, int heavy) {
  const tp_body_summary *summaries = islands->summaries.items, *light = &summaries[edge->slots[!heavy]];
  float ratio = summaries[step->world->slots.items[edge->bodies[heavy]]].mass / light->mass;
  float shortest = tp_min(2 * step->step_seconds / sqrtf(ratio), light->touching_substep);
  tp_edge_needs *own = tp_needs_of_edge(islands, edge);
  own->shortest_substep = shortest;
  own->needs.buckling = own->needs.leaning = own->needs.column = own->needs.buckling_per_force = 0;
}

// A contact with a far heavier body binds only if that is not in a crowd, and may pinch it. Otherwise it is left to the
// lighter one.
static void join_uneven(tp_islands *islands, const tp_step_context *step, const tp_motion *motion) {
  uint32_t *parents = islands->parents.items, *sizes = islands->sizes.items, count = step->body_count + 1;
  memset(sizes, 0, count * sizeof *sizes);
  for (uint32_t slot = 1; slot < count; slot++) sizes[tp_union_find_root(parents, slot)]++;
  for (uint32_t slot = 1; slot < count; slot++) sizes[slot] = sizes[tp_union_find_root(parents, slot)];
  EACH_EDGE(islands, edge) {
    if (!edge->uneven) continue;
    int heavy = tp_world_body(step->world, edge->bodies[1])->mass > tp_world_body(step->world, edge->bodies[0])->mass;
    uint32_t slot = edge->slots[heavy];
    if (!edge->slots[!heavy]) {
      edge->slots[heavy] = 0;
      continue;
    }
    bool glances = tp_only_glances(tp_world_body(step->world, edge->bodies[!heavy]),
                                   tp_world_body(step->world, edge->bodies[heavy]));
    if (slot && sizes[slot] <= TP_CROWD_BODIES && !glances) {
      tp_union_find_join(parents, edge->slots[0], edge->slots[1]);
      continue;
    }
    if (slot) {
      tp_body_summary own = islands->summaries.items[slot];
      islands->summaries.items[slot] = tp_summary_as_guest(own);
      tp_edge_measurer *measure = TP_PICK_KERNEL(step->simd, tp_edges_measure);
      measure(edge, tp_needs_of_edge(islands, edge), 1, step, motion, islands->summaries.items);
      islands->summaries.items[slot] = own;
    }
    soften(islands, step, edge, heavy);
  }
}

static void join(tp_islands *islands, const tp_step_context *step, const tp_motion *motion) {
  bool uneven = false;
  tp_union_find_reset(islands->parents.items, step->body_count + 1);
  EACH_EDGE(islands, edge) {
    if (edge->uneven)
      uneven = true;
    else if (edge->slots[0] && edge->slots[1])
      tp_union_find_join(islands->parents.items, edge->slots[0], edge->slots[1]);
  }
  if (uneven) join_uneven(islands, step, motion);
}

static uint32_t most(uint32_t a, uint32_t b) { return a > b ? a : b; }

static void add_body(tp_island *island, const tp_step_context *step, tp_body *body, const tp_body_summary *summary,
                     tp_dvec3 up) {
  body->thrust = 0;
  body->braked = false;
  if (body->jolt_pass > 0) {
    island->needs.next_hit = 0;
    island->needs.hit_pass = tp_min(island->needs.hit_pass, body->jolt_pass);
  }
  if (body->jolt_pass < 0) island->needs.next_hit = tp_min(island->needs.next_hit, -body->jolt_pass);
  body->jolt_pass = 0;
  uint32_t substeps = most(body->division.substeps, step->least_substeps);
  float height = (float)tp_ddot(body->center, up);
  island->body_count++;
  island->quick_bodies += tp_dot(body->velocity, body->velocity) > TP_QUICK_SQUARE * summary->thickness;
  island->swings &= body->joint_count > 0;
  island->figure_bodies += body->in_figure;
  body->in_figure = false;
  island->is_crowd = island->body_count > TP_CROWD_BODIES || island->figure_bodies == island->body_count;
  island->order = body->order < island->order ? body->order : island->order;
  island->last_substeps = most(island->last_substeps, substeps);
  if (body->division.in_crowd) island->crowd_substeps = most(island->crowd_substeps, substeps);
  island->fewest_substeps = substeps < island->fewest_substeps ? substeps : island->fewest_substeps;
  island->last_level = most(island->last_level, body->division.pass_level);
  island->rest_steps = body->rest_steps < island->rest_steps ? body->rest_steps : island->rest_steps;
  island->lowest = tp_min(island->lowest, height - summary->thickness / 2);
  island->highest = tp_max(island->highest, height + summary->thickness / 2);
  island->heaviest = tp_max(island->heaviest, summary->mass * summary->acceleration);
  island->most_mass = tp_max(island->most_mass, summary->mass);
  island->frailest = tp_min(island->frailest, summary->mass * summary->thickness);
  island->standing = tp_max(island->standing, body->division.standing);
}

static void add_effort(tp_effort *effort, const tp_body_progress *progress) {
  if (!progress) return;
  effort->substeps = most(effort->substeps, progress->effort.substeps);
  effort->impacts = (uint8_t)most(effort->impacts, progress->effort.impacts);
  effort->untimed |= progress->effort.untimed;
}

// A root is the lowest slot of its set, so it comes first.
static bool add_bodies(tp_islands *islands, const tp_schedule *schedule, const tp_step_context *step,
                       const tp_motion *motion) {
  static const tp_island empty = {.needs = {FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX},
                                  .order = UINT64_MAX,
                                  .fewest_substeps = UINT32_MAX,
                                  .rest_steps = UINT32_MAX,
                                  .frailest = FLT_MAX,
                                  .lowest = FLT_MAX,
                                  .highest = -FLT_MAX,
                                  .swings = true};
  tp_dvec3 up = tp_length(step->gravity) > 0 ? tp_dnormalize(tp_widen(step->gravity)) : (tp_dvec3){0};
  tp_island_member *members = islands->members.items;
  islands->all.count = 0;
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    if (!tp_summary_has(&islands->summaries.items[slot], TP_TRAIT_MOVES)) continue;
    uint32_t root = tp_union_find_root(islands->parents.items, slot), id = step->bodies[slot - 1];
    members[slot].island = root == slot ? islands->all.count : members[root].island;
    if (root == slot && !TP_PUSH(islands->all, empty)) return false;
    tp_island *island = &islands->all.items[members[slot].island];
    tp_body *body = tp_world_body(step->world, id);
    tp_vec3 stray = tp_add_scaled(motion->accelerations[slot].linear, step->gravity, -body->properties->gravity_scale);
    tp_add_body_needs(&island->needs, body, &islands->summaries.items[slot], stray);
    add_body(island, step, body, &islands->summaries.items[slot], up);
    bool coupled = body->coupled, is_due = schedule->tick == schedule->lockstep.tick;
    island->coupled |= coupled && is_due;
    island->is_behind |= coupled && !is_due;
    add_effort(&island->effort, tp_schedule_find(schedule, id));
  }
  return true;
}

// Figures press each other harder than with all their weight only for a moment, which more substeps come too late for.
static float bearing_substep(const tp_island *island) {
  float heaviest = tp_max(island->heaviest, island->most_mass * (float)TP_JOINT_USUAL_ACCELERATION);
  return TP_FIGURE_BEARING_SHARE * sqrtf(island->frailest / (heaviest * (float)island->body_count));
}

static void add_edges(tp_islands *islands, bool may_couple) {
  islands->armed = islands->dropped = islands->carried = false;
  EACH_EDGE(islands, edge) {
    uint32_t index = tp_edge_island(islands, edge);
    islands->dropped |= index == TP_NONE && edge->contact != TP_NONE;
    if (index == TP_NONE) continue;
    tp_island *island = &islands->all.items[index];
    // A joint or an attachment asks through its bodies.
    island->loaded |= edge->contact == TP_NONE;
    for (int side = 0; edge->contact == TP_NONE && side < 2; side++)
      if (edge->slots[side]) islands->members.items[edge->slots[side]].supported = true;
    if (edge->contact == TP_NONE) continue;
    const tp_edge_needs *own = tp_needs_of_edge(islands, edge);
    float substep = island->needs.substep;
    tp_needs_merge(&island->needs, &own->needs);
    if (island->figure_bodies == island->body_count)
      island->needs.substep = tp_min(substep, tp_max(own->needs.substep, bearing_substep(island)));
    island->shortest_substep = tp_max(island->shortest_substep, own->shortest_substep);
    island->loaded |= edge->loaded;
    island->will_bounce |= edge->will_bounce;
    island->loads_joint |= edge->loads_joint;
    islands->carried |= edge->is_carried && !island->is_crowd;
    island->teeters |= edge->teeters;
    island->is_delicate |= edge->is_delicate;
    island->is_top_heavy |= edge->is_top_heavy;
    island->swings &= !edge->loaded || edge->contact == TP_NONE;
    island->coupled |= edge->deforms && may_couple;
    island->light |= edge->uneven && !(edge->slots[0] && edge->slots[1]);
    islands->armed |= edge->armed;
    island->is_read |= edge->is_read;
    for (int side = 0; side < 2; side++) {
      tp_island_member *member = &islands->members.items[edge->slots[side]];
      member->first_touch = tp_min(member->first_touch, own->first_touch);
      member->supported |= edge->loaded;
    }
  }
}

// What a keyed body carries in great numbers is a crowd, though it may lie apart.
static void find_carried(tp_islands *islands, const tp_step_context *step) {
  uint32_t *counts = islands->sizes.items;
  const uint32_t *slots = step->world->slots.items;
  memset(counts, 0, (step->body_count + 1) * sizeof *counts);
  EACH_EDGE(islands, edge) counts[slots[edge->bodies[1]]] += edge->is_carried;
  EACH_EDGE(islands, edge) {
    if (!edge->is_carried || tp_edge_island(islands, edge) == TP_NONE) continue;
    tp_island *island = &islands->all.items[tp_edge_island(islands, edge)];
    island->is_carried |= counts[slots[edge->bodies[1]]] <= TP_CROWD_BODIES && !island->is_crowd && !island->light;
  }
}

static bool is_tall_crowd(const tp_island *island, const tp_step_context *step) {
  float height = (island->highest - island->lowest) * step->substep_seconds;
  return island->is_crowd && island->needs.buckling * height * height > TP_CROWD_BUCKLING_LIMIT / 2;
}

// A heap that tapers buckles later than a column with the same load at its foot, where the mean is half the greatest.
// The sum is of integers, so that it does not depend on the edges' order.
static void allow_for_taper(tp_islands *islands, const tp_step_context *step) {
  enum { WHOLE = 1 << 20 };
  bool any = false;
  for (const tp_island *each = islands->all.items; each < islands->all.items + islands->all.count; each++) {
    any |= is_tall_crowd(each, step);
  }
  if (!any) return;
  EACH_EDGE(islands, edge) {
    float buckling = edge->contact == TP_NONE ? 0 : tp_needs_of_edge(islands, edge)->needs.buckling;
    if (!(buckling > 0) || tp_edge_island(islands, edge) == TP_NONE) continue;
    tp_island *island = &islands->all.items[tp_edge_island(islands, edge)];
    island->buckling_sum += (uint64_t)(tp_min(buckling / island->needs.buckling, 1) * WHOLE);
    island->buckling_count++;
  }
  for (tp_island *each = islands->all.items; each < islands->all.items + islands->all.count; each++) {
    if (is_tall_crowd(each, step))
      each->needs.buckling *=
          tp_clamp(2 * (float)each->buckling_sum / ((float)each->buckling_count * WHOLE), TP_LEAST_TAPER, 1);
  }
}

bool tp_islands_find(tp_islands *islands, const tp_schedule *schedule, const tp_step_context *step,
                     const tp_motion *motion) {
  size_t count = (size_t)step->body_count + 1;
  if (!TP_RESERVE(islands->members, count) || !TP_RESERVE(islands->summaries, count) ||
      !TP_RESERVE(islands->parents, count) || !TP_RESERVE(islands->sizes, count) ||
      !TP_RESERVE(islands->edge_needs, islands->edges.count))
    return false;
  island_job job = {islands, step, motion};
  tp_parallel_for(step->tasks, measure_bodies, &job, (uint32_t)count, ITEMS_PER_TASK);
  tp_parallel_for(step->tasks, measure_edges, &job, islands->edges.count, ITEMS_PER_TASK);
  join(islands, step, motion);
  if (!add_bodies(islands, schedule, step, motion)) return false;
  add_edges(islands, !schedule->entries.count);
  if (islands->carried) find_carried(islands, step);
  allow_for_taper(islands, step);
  return true;
}
