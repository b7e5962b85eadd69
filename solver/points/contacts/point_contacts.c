#include "solver/points/contacts/point_contacts.h"

#include "solver/core/cancel.h"
#include "solver/core/tolerances/points.h"
#include "solver/points/feature.h"

enum { ENTRIES_PER_TASK = 2048, MOST_SEARCHES = 3 };

void tp_point_contacts_free(tp_point_contacts *contacts) {
  for (uint32_t i = 0; i < contacts->neighbour_grids.count; i++)
    tp_neighbour_grid_free(&contacts->neighbour_grids.items[i]);
  for (uint32_t i = 0; i < contacts->found.count; i++) TP_RELEASE(contacts->found.items[i]);
  TP_RELEASE(contacts->neighbour_grids);
  TP_RELEASE(contacts->meetings);
  TP_RELEASE(contacts->found);
  TP_RELEASE(contacts->planes);
  TP_RELEASE(contacts->hits);
  tp_batching_free(&contacts->batching);
  contacts->set_count = 0;
}

static bool may_meet(const tp_point_set *a, const tp_point_set *b) {
  if (a == b && !a->loose) return a->skin.self_collision;
  return tp_box_overlaps(a->swept, b->swept) && tp_properties_collide(&a->properties, &b->properties);
}

bool tp_point_contacts_meet(const tp_point_set *a, const tp_point_set *b) {
  return (tp_point_set_is_live(a) || tp_point_set_is_live(b)) && may_meet(a, b);
}

typedef struct toucher {
  tp_point_set *target;
  const tp_step_context *step;
  tp_point_hit hit;
} toucher;

static void touch(void *context, uint32_t point, float approach) {
  toucher *at = context;
  if (tp_point_set_is_live(at->target) && !at->target->flags[point]) return;
  at->hit.point = point;
  at->hit.speed = approach / at->step->seconds;
  tp_point_set_touch(at->target, at->step->world, &at->hit);
}

// The target's neighbour grid is taken only once a point turns out to be fast and near enough to matter.
static void touch_with(tp_neighbour_grid *target, const tp_point_set *mover, const tp_step_context *step) {
  tp_point_set *set = target->set;
  toucher at = {set, step, {.by = mover->properties.owner}};
  bool sleeps = set->free && set->asleep;
  float slow =
      sleeps ? tp_min(set->properties.sleep_linear, set->properties.trigger_speed) : set->properties.trigger_speed;
  float radius = mover->radius * (sleeps && !set->armed ? TP_POINT_WAKING_MARGIN : 1);
  tp_box swept = tp_point_set_swept_rows(set, radius);
  tp_vec3 offset = tp_point_set_offset(set, mover);
  for (uint32_t i = 0; i < mover->count && !tp_cancelled(1); i++) {
    tp_vec3 velocity = mover->velocities[i];
    if ((mover->flags[i] & TP_POINT_ABSENT) || mover->attached_bodies[i] == TP_ATTACHED_TO_SET ||
        (!set->driven && tp_dot(velocity, velocity) <= slow * slow))
      continue;
    tp_path path = {tp_add(mover->rows[i].at, offset), tp_scale(velocity, step->seconds), radius};
    if (!tp_box_overlaps(swept, tp_box_sweep((tp_box){path.from, path.from}, path.motion))) continue;
    target->wanted = target->wanted || tp_neighbour_grid_take_for_step(target, step->seconds);
    if (!target->wanted) {
      step->world->out_of_memory = true;
      return;
    }
    at.hit.by_element = tp_point_element(mover, i);
    tp_walk_path(target, path, touch, &at);
  }
}

void tp_point_contacts_touch(tp_neighbour_grid *room, tp_point_set *set, tp_set_tree *tree,
                             const tp_step_context *step) {
  if (!tp_point_contacts_take(set) || !(set->armed || set->sleeping_count || (set->free && set->asleep))) return;
  room->set = set;
  room->visitor_radius = 0;
  room->wanted = false;
  TP_EACH_SET_NEAR(tree, set->swept, mover) {
    if (tp_point_contacts_take(mover) && may_meet(mover, set))
      room->visitor_radius = tp_max(room->visitor_radius, mover->radius);
  }
  TP_EACH_SET_NEAR(tree, set->swept, mover) {
    bool moves = tp_point_set_moves(mover) || set->driven;
    // In a live set, those that sleep are woken by the search for pairs, unless what comes is immovable too.
    if (!tp_point_contacts_take(mover) || (!mover->driven && !set->armed && !set->asleep)) continue;
    if (moves && may_meet(mover, set) && (mover != set || set->free)) touch_with(room, mover, step);
  }
}

static bool take_in(tp_point_contacts *contacts, tp_point_set *set) {
  if (contacts->set_count == contacts->neighbour_grids.count &&
      !TP_PUSH(contacts->neighbour_grids, (tp_neighbour_grid){0}))
    return false;
  tp_neighbour_grid *neighbour_grid = &contacts->neighbour_grids.items[contacts->set_count];
  if (!TP_RESERVE(neighbour_grid->motions, set->count) || !TP_RESERVE(neighbour_grid->heaped, set->count)) return false;
  neighbour_grid->set = set;
  neighbour_grid->visitor_radius = 0;
  neighbour_grid->wanted = false;
  contacts->set_count++;
  return true;
}

bool tp_point_contacts_begin(tp_point_contacts *contacts, tp_point_set *first) {
  contacts->set_count = contacts->meetings.count = 0;
  for (tp_point_set *set = first; set; set = set->next_in_island)
    if (tp_point_contacts_take(set) && !take_in(contacts, set)) return false;
  return true;
}

// Of two sets, the one with the smaller points searches the other.
static bool arrange_meetings(tp_point_contacts *contacts) {
  tp_neighbour_grid *neighbour_grids = contacts->neighbour_grids.items;
  for (uint32_t i = 0; i < contacts->set_count && !tp_cancelled(contacts->set_count); i++)
    for (uint32_t j = i; j < contacts->set_count; j++) {
      const tp_point_set *one = neighbour_grids[i].set, *other = neighbour_grids[j].set;
      if (!tp_point_contacts_meet(one, other)) continue;
      uint32_t a = other->radius < one->radius ? j : i, b = i + j - a;
      if (!TP_PUSH(contacts->meetings, (tp_meeting){.a = a, .b = b})) return false;
      neighbour_grids[a].wanted = neighbour_grids[b].wanted = true;
      if (a != b)
        neighbour_grids[b].visitor_radius = tp_max(neighbour_grids[b].visitor_radius, neighbour_grids[a].set->radius);
    }
  return true;
}

// A point that was knocked loose has no pairs yet with those that are held.
static bool has_strayed(const tp_neighbour_grid *neighbour_grid) {
  float most = TP_NEIGHBOUR_TRAVEL * neighbour_grid->set->radius;
  const tp_grid_entry *entries = neighbour_grid->grid.entries.items;
  uint32_t movable_count = 0;
  for (const tp_grid_entry *entry = entries; entry < entries + neighbour_grid->grid.entries.count; entry++) {
    movable_count += neighbour_grid->set->rows[entry->point].inverse_mass > 0;
    tp_vec3 travel = tp_sub(neighbour_grid->set->rows[entry->point].at, entry->position);
    if (tp_dot(travel, travel) > most * most) return true;
  }
  return neighbour_grid->set->held_count && movable_count != neighbour_grid->movable_count;
}

// It looks as many substeps ahead as the fastest point will take to stray.
static bool take_neighbour_grids(tp_point_contacts *contacts, uint32_t substeps_left) {
  tp_neighbour_grid *first = contacts->neighbour_grids.items, *end = first + contacts->set_count;
  float ahead = (float)substeps_left;
  for (tp_neighbour_grid *neighbour_grid = first; neighbour_grid < end; neighbour_grid++) {
    float longest = FLT_MIN;
    for (uint32_t i = 0; neighbour_grid->wanted && i < neighbour_grid->set->count; i++) {
      tp_vec3 motion = neighbour_grid->motions.items[i] =
          tp_sub(neighbour_grid->set->rows[i].at, neighbour_grid->set->previous[i].at);
      longest = tp_max(longest, tp_dot(motion, motion));
    }
    ahead = tp_min(ahead, tp_max(floorf(TP_NEIGHBOUR_TRAVEL * neighbour_grid->set->radius / sqrtf(longest)), 1));
  }
  for (tp_neighbour_grid *neighbour_grid = first; neighbour_grid < end; neighbour_grid++) {
    if (!neighbour_grid->wanted) continue;
    for (uint32_t i = 0; i < neighbour_grid->set->count; i++)
      neighbour_grid->motions.items[i] = tp_scale(neighbour_grid->motions.items[i], ahead);
    if (!tp_neighbour_grid_take(neighbour_grid, neighbour_grid->set->previous)) return false;
  }
  return true;
}

typedef struct contact_search {
  const tp_neighbour_grid *a, *b;
  tp_point_pairs *lists;
  tp_simd simd;
} contact_search;

static void search_stretches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const contact_search *at = context;
  for (uint32_t stretch = begin; stretch < end; stretch++) {
    uint32_t first = stretch * ENTRIES_PER_TASK, left = at->a->grid.entries.count - first;
    at->lists[stretch].count = 0;
    at->lists[stretch].failed = false;
    tp_find_neighbours(at->a, at->b, first, first + (left < ENTRIES_PER_TASK ? left : ENTRIES_PER_TASK), at->simd,
                       &at->lists[stretch]);
  }
}

static bool find_pairs(tp_point_contacts *contacts, tp_meeting *meeting, const tp_step_context *step) {
  contact_search at = {&contacts->neighbour_grids.items[meeting->a], &contacts->neighbour_grids.items[meeting->b], NULL,
                       step->simd};
  if (tp_cancelled(16 * at.a->grid.entries.count)) return false;
  uint32_t stretches = (at.a->grid.entries.count + ENTRIES_PER_TASK - 1) / ENTRIES_PER_TASK;
  while (contacts->found.count < stretches)
    if (!TP_PUSH(contacts->found, (tp_point_pairs){0})) return false;
  at.lists = contacts->found.items;
  tp_parallel_for(step->tasks, search_stretches, &at, stretches, 1);
  if (!tp_batch_pairs(&contacts->batching, &(tp_pair_lists){at.lists, stretches, at.a, at.b}, &meeting->tiling) ||
      !TP_RESERVE(contacts->planes, contacts->batching.batches.count) ||
      !TP_RESERVE(contacts->hits, contacts->batching.batches.count))
    return false;
  for (uint32_t i = 0; at.a == at.b && i < at.a->set->count; i++) {
    uint32_t colors = contacts->batching.taken.items[i];
    at.a->heaped.items[i] = (colors & (colors - 1)) != 0;
  }
  return true;
}

static bool wake_if_paired(tp_point_set *set, const uint32_t points[TP_LANES], tp_world *world) {
  uint32_t sleeping_count = set->sleeping_count;
  for (int lane = 0; lane < TP_LANES && !set->asleep; lane++)
    if (set->flags[points[lane]] & TP_POINT_ASLEEP) tp_point_wake(set, points[lane], world);
  return set->sleeping_count + 1 < sleeping_count;
}

// Returns whether a group of several woke, whose own pairs are then still to be found.
static bool wake_the_paired(const tp_point_contacts *contacts, tp_world *world) {
  bool woke = false;
  for (uint32_t i = 0; i < contacts->meetings.count; i++) {
    const tp_meeting *meeting = &contacts->meetings.items[i];
    tp_point_set *a = contacts->neighbour_grids.items[meeting->a].set,
                 *b = contacts->neighbour_grids.items[meeting->b].set;
    const tp_pair_batch *end = tp_meeting_batches(contacts, meeting, true);
    for (const tp_pair_batch *batch = tp_meeting_batches(contacts, meeting, false);
         a->sleeping_count + b->sleeping_count && batch != end; batch++) {
      woke |= wake_if_paired(a, batch->a, world);
      woke |= wake_if_paired(b, batch->b, world);
    }
  }
  return woke;
}

void tp_point_contacts_search(tp_point_contacts *contacts, const tp_step_context *step, uint32_t substep) {
  if (!contacts->set_count) return;
  bool sound = substep || arrange_meetings(contacts), needed = !substep;
  for (uint32_t i = 0; i < contacts->set_count && contacts->meetings.count && !needed; i++)
    needed = contacts->neighbour_grids.items[i].wanted && has_strayed(&contacts->neighbour_grids.items[i]);
  if (!needed) return;
  uint32_t searches = 0;
  do {
    contacts->batching.batches.count = contacts->batching.starts.count = 0;
    sound = sound && take_neighbour_grids(contacts, step->substeps - substep);
    for (uint32_t i = 0; sound && i < contacts->meetings.count; i++)
      sound = find_pairs(contacts, &contacts->meetings.items[i], step);
  } while (sound && ++searches < MOST_SEARCHES && wake_the_paired(contacts, step->world));
  if (sound) return;
  contacts->meetings.count = 0;
  step->world->out_of_memory = true;
}

// The overlap that a heap's divisions were chosen for.
static float chosen_overlap(const tp_point_set *set, const tp_step_context *step) {
  float share = set->loose ? tp_min(set->demand.rate * step->substep_seconds, 1) : 0;
  return set->radius * TP_HEAP_OVERLAP * share * share;
}

static float short_fall_speed(const tp_point_set *set, const tp_step_context *step) {
  return 3 * sqrtf(tp_length(step->gravity) * set->radius);
}

// What a pair may keep of the speed with which it is pushed apart. A heap needs that to rise against its load.
static float parting_speed(const tp_point_set *set, const tp_step_context *step) {
  return tp_max(short_fall_speed(set, step), 2 * chosen_overlap(set, step) / step->substep_seconds);
}

// How much of an overlap a division makes up. That bounds the load which a pair can bear, so it is at least twice
// the overlap that the heap's divisions were chosen for. It is more as long as pairs part no faster than after a short
// fall.
static float recovery_of(const tp_point_set *set, const tp_step_context *step) {
  float seconds = step->substep_seconds, chosen = chosen_overlap(set, step);
  float falling = short_fall_speed(set, step) * seconds;
  return tp_max(set->radius * TP_POINT_RECOVERY_RATE * seconds,
                tp_max(2 * chosen, tp_min(TP_HEAP_CHAIN_LOAD * chosen, falling)));
}

static void knock(tp_point_set *set, uint32_t point, const tp_point_set *by, uint32_t other,
                  const tp_step_context *step) {
  if (set->flags[point] != TP_POINT_HELD || !set->armed || !tp_point_set_is_live(set)) return;
  tp_vec3 between = tp_add(tp_sub(by->rows[other].at, set->rows[point].at), tp_point_set_offset(set, by));
  if (!(tp_length(between) < set->radius + by->radius)) return;
  tp_vec3 way = tp_sub(by->rows[other].at, by->previous[other].at);
  float speed = -tp_dot(way, tp_normalize(between)) / step->substep_seconds;
  // What merely lies on it is moved by the passes too.
  float jostling = sqrtf(2 * tp_length(step->gravity) * by->radius);
  if (!(speed > set->properties.trigger_speed + jostling)) return;
  tp_point_set_touch(set, step->world,
                     &(tp_point_hit){point, tp_point_element(by, other), by->properties.owner, speed});
  if (set->flags[point] || !(set->masses[point] > 0)) return;
  set->rows[point].inverse_mass = set->previous[point].inverse_mass = 1 / set->masses[point];
  set->rows[point].at = tp_add_scaled(set->rows[point].at, set->velocities[point], step->substep_seconds);
}

// The search at the start of a step cannot see that a point at rest will be shoved into one that is held. That would
// stop whatever shoves it, however heavy.
static void knock_the_held(const tp_point_contacts *contacts, const tp_meeting *meeting, const tp_step_context *step) {
  tp_point_set *a = contacts->neighbour_grids.items[meeting->a].set,
               *b = contacts->neighbour_grids.items[meeting->b].set;
  const tp_pair_batch *end = tp_meeting_batches(contacts, meeting, true);
  for (const tp_pair_batch *batch = tp_meeting_batches(contacts, meeting, false); batch != end; batch++) {
    for (int lane = 0; lane < TP_LANES && batch->a[lane] < a->count && batch->b[lane] < b->count; lane++) {
      knock(a, batch->a[lane], b, batch->b[lane], step);
      knock(b, batch->b[lane], a, batch->a[lane], step);
    }
  }
}

void tp_point_contacts_project(const tp_point_contacts *contacts, const tp_step_context *step, uint32_t round) {
  tp_task *kernel = TP_PICK_KERNEL(step->simd, tp_project_point_pairs);
  for (uint32_t i = 0; i < contacts->meetings.count; i++) {
    const tp_meeting *meeting = &contacts->meetings.items[i];
    const tp_point_set *a = contacts->neighbour_grids.items[meeting->a].set,
                       *b = contacts->neighbour_grids.items[meeting->b].set;
    if (tp_cancelled(a->count)) return;
    if (a->held_count || b->held_count) knock_the_held(contacts, meeting, step);
    tp_pair_job job = {contacts->batching.starts.items + meeting->tiling.first,
                       contacts->batching.batches.items,
                       contacts->planes.items,
                       contacts->hits.items,
                       a,
                       b,
                       tp_point_set_offset(a, b),
                       tp_properties_combine(&a->properties, &b->properties).friction,
                       tp_max(recovery_of(a, step), recovery_of(b, step)),
                       round == 0,
                       meeting->tiling.slices * TP_BINS_PER_SLICE};
    for (int half = 0; half < 2; half++, job.starts += (size_t)meeting->tiling.half * job.bins)
      tp_parallel_for(step->tasks, kernel, &job, meeting->tiling.half, 1);
    job.bins = TP_BINS_PER_SLICE;
    kernel(&job, 0, 1, 0);
  }
}

static void finish_hit(const tp_point_set *a, uint32_t i, const tp_point_set *b, uint32_t j, tp_vec3 normal,
                       float distance, const tp_step_context *step) {
  tp_vec3 between = tp_add(tp_sub(b->rows[j].at, a->rows[i].at), tp_point_set_offset(a, b));
  tp_vec3 passing = tp_sub(b->velocities[j], a->velocities[i]);
  float closing = -tp_dot(passing, normal), inverse_mass = a->rows[i].inverse_mass + b->rows[j].inverse_mass;
  if (!(inverse_mass > 0) || tp_dot(between, normal) > (1 + TP_POINT_TOUCH_SHARE) * distance) return;
  tp_vec3 start = tp_add(tp_sub(b->previous[j].at, a->previous[i].at), tp_point_set_offset(a, b));
  bool recovers = tp_length(start) < (1 - TP_DEEP_POINT_OVERLAP / 2) * (a->radius + b->radius);
  if (!(recovers ? closing < 0 : closing > 0)) return;
  if (recovers) {
    float given = tp_min(-closing, (distance - tp_length(start)) / step->substep_seconds);
    closing = tp_min(tp_max(parting_speed(a, step), parting_speed(b, step)) - given, 0);
  }
  tp_vec3 change = tp_scale(normal, closing), traction = {0};
  float friction = tp_properties_combine(&a->properties, &b->properties).friction;
  if (!recovers)
    change = tp_add(change, tp_traction_add(&traction, tp_neg(tp_add(passing, change)), friction * closing));
  a->velocities[i] = tp_add_scaled(a->velocities[i], change, -a->rows[i].inverse_mass / inverse_mass);
  b->velocities[j] = tp_add_scaled(b->velocities[j], change, b->rows[j].inverse_mass / inverse_mass);
}

// A pair that meets late in a division has lost only part of its closing speed by the end. It would have slid past
// before the next took the rest. One that is pushed out of a deep overlap would keep that speed, which is new energy.
void tp_point_contacts_finish_hits(const tp_point_contacts *contacts, const tp_step_context *step) {
  for (uint32_t index = 0; index < contacts->meetings.count; index++) {
    const tp_meeting *meeting = &contacts->meetings.items[index];
    const tp_point_set *a = contacts->neighbour_grids.items[meeting->a].set,
                       *b = contacts->neighbour_grids.items[meeting->b].set;
    const uint32_t *starts = contacts->batching.starts.items + meeting->tiling.first;
    for (uint32_t i = starts[0], end = starts[tp_tiling_bins(meeting->tiling)]; i < end; i++) {
      const tp_pair_batch *batch = &contacts->batching.batches.items[i];
      const tp_pair_planes *planes = &contacts->planes.items[i];
      for (uint32_t bits = contacts->hits.items[i]; bits; bits &= bits - 1) {
        int lane = __builtin_ctz(bits);
        tp_vec3 normal = {planes->normal.x[lane], planes->normal.y[lane], planes->normal.z[lane]};
        finish_hit(a, batch->a[lane], b, batch->b[lane], normal, planes->distance[lane], step);
      }
    }
  }
}

bool tp_point_contacts_share_rest(const tp_point_contacts *contacts) {
  bool kept = false;
  for (uint32_t i = 0; i < contacts->meetings.count; i++) {
    const tp_meeting *meeting = &contacts->meetings.items[i];
    if (tp_meeting_batches(contacts, meeting, false) != tp_meeting_batches(contacts, meeting, true))
      kept |= tp_point_sets_share_rest(contacts->neighbour_grids.items[meeting->a].set,
                                       contacts->neighbour_grids.items[meeting->b].set);
  }
  return kept;
}
