#include "solver/points/system/heaps.h"

#include "solver/core/union_find.h"

void tp_heaps_count_rest(tp_point_set *set, const tp_step_context *step) {
  float most = set->properties.sleep_linear * step->seconds;
  for (uint32_t i = 0; i < set->count; i++) {
    uint32_t steps = set->sleep_links[i];
    if (!set->flags[i])
      set->sleep_links[i] = tp_dot(set->travels[i], set->travels[i]) < most * most ? steps + (steps < TP_LONG_REST) : 0;
  }
}

static void disturb(tp_point_set *set, const tp_point_set *of, uint32_t point) {
  if (of == set && !set->flags[point]) set->sleep_links[point] = 0;
}

#define EACH_MET_PAIR(contacts, meeting, batch, lane) \
  for (const tp_pair_batch *batch = tp_meeting_batches(contacts, meeting, false), \
                           *end_ = tp_meeting_batches(contacts, meeting, true); \
       batch != end_; batch++) \
    for (int lane = 0; lane < TP_LANES; lane++)

static void disturb_by_points(const tp_point_contacts *contacts, tp_point_set *set) {
  for (uint32_t i = 0; i < contacts->meetings.count; i++) {
    const tp_meeting *meeting = &contacts->meetings.items[i];
    const tp_point_set *a = contacts->neighbour_grids.items[meeting->a].set,
                       *b = contacts->neighbour_grids.items[meeting->b].set;
    if (a == b || (a != set && b != set) || !tp_point_set_moves(a == set ? b : a)) continue;
    EACH_MET_PAIR(contacts, meeting, batch, lane) disturb(set, set, a == set ? batch->a[lane] : batch->b[lane]);
  }
}

// What touches something else that is awake, or is attached, sleeps only with the whole set.
static void disturb_by_others(const tp_points *points, tp_point_set *set, const tp_step_context *step) {
  disturb_by_points(&set->island->point_contacts, set);
  for (uint32_t i = 0; i < set->body_contacts.count; i++) {
    const tp_body_contact *contact = &points->body_contacts.found.items[set->body_contacts.first + i];
    if (contact->touches && tp_world_is_awake(step->world, contact->body))
      disturb(set, contact->set, contact->feature.corners[0]);
  }
  TP_EACH_ISLAND_SET(set->island, owner) {
    for (uint32_t i = 0; i < owner->skin_contacts.count; i++) {
      const tp_skin_contact *contact = &points->skin_contacts.found.items[owner->skin_contacts.first + i];
      if (contact->touches && tp_point_set_moves(contact->pair.b.set))
        disturb(set, contact->pair.a.set, contact->pair.a.feature.corners[0]);
    }
  }
  for (const tp_attachments *attachments = set->island->first_attachments; attachments;
       attachments = attachments->next_in_island)
    for (const tp_attachment *attachment = attachments->items; attachment < attachments->items + attachments->count;
         attachment++) {
      disturb(set, attachment->set, attachment->point);
      disturb(set, attachment->other, attachment->corners[0]);
    }
}

// Each group's root is its lowest point, and takes the shortest rest of them all.
static void find_groups(const tp_point_contacts *contacts, const tp_point_set *set, uint32_t *parents,
                        uint32_t *rests) {
  tp_union_find_reset(parents, set->count);
  memcpy(rests, set->sleep_links, set->count * sizeof *rests);
  for (uint32_t i = 0; i < contacts->meetings.count; i++) {
    const tp_meeting *meeting = &contacts->meetings.items[i];
    if (meeting->a != meeting->b || contacts->neighbour_grids.items[meeting->a].set != set) continue;
    EACH_MET_PAIR(contacts, meeting, batch, lane) {
      if (set->flags[batch->a[lane]] || set->flags[batch->b[lane]]) continue;
      uint32_t a = tp_union_find_root(parents, batch->a[lane]), b = tp_union_find_root(parents, batch->b[lane]);
      rests[tp_union_find_join(parents, a, b)] = rests[a] < rests[b] ? rests[a] : rests[b];
    }
  }
}

static bool any_has_rested(const tp_point_set *set, uint32_t steps) {
  for (uint32_t i = 0; i < set->count; i++)
    if (!set->flags[i] && set->sleep_links[i] >= steps) return true;
  return false;
}

bool tp_heaps_sleep(tp_points *points, tp_point_set *set, const tp_step_context *step) {
  uint32_t steps = set->ready_to_sleep ? 0 : tp_steps_to_sleep(set->properties.sleep_time, step),
           sleeping_count = set->sleeping_count;
  if (!set->ready_to_sleep && (set->clock || !step->allow_sleep || !any_has_rested(set, steps))) return false;
  if (!TP_RESERVE(points->groups, 2 * (size_t)set->count)) {
    step->world->out_of_memory = true;
    return false;
  }
  uint32_t *parents = points->groups.items, *rests = parents + set->count;
  disturb_by_others(points, set, step);
  find_groups(&set->island->point_contacts, set, parents, rests);
  for (uint32_t i = 0; i < set->count; i++) {
    uint32_t root = tp_union_find_root(parents, i);
    if (set->flags[i] || rests[root] < steps) continue;
    set->flags[i] = TP_POINT_ASLEEP;
    set->velocities[i] = (tp_vec3){0};
    set->sleep_links[i] = set->sleep_links[root];
    set->sleep_links[root] = i;
    set->sleeping_count++;
  }
  return set->sleeping_count > sleeping_count;
}

void tp_heaps_heed_attachments(const tp_points *points, tp_world *world) {
  for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
    for (const tp_attachment *attachment = attachments->items; attachment < attachments->items + attachments->count;
         attachment++) {
      if (attachment->set->sleeping_count && !attachment->set->asleep)
        tp_point_wake(attachment->set, attachment->point, world);
      if (attachment->other && attachment->other->sleeping_count && !attachment->other->asleep)
        tp_point_wake(attachment->other, attachment->corners[0], world);
    }
}
