#include "solver/points/system/sleep.h"

#include "solver/core/cancel.h"
#include "solver/core/random.h"
#include "solver/points/system/heaps.h"
#include "solver/points/system/narrowing.h"
#include "solver/rigid/broad_phase.h"

#include <string.h>

typedef struct surroundings_survey {
  const tp_step_context *step;
  const tp_body_properties *properties;
  tp_box box;
  uint64_t digest; // a sum, so that the order of visits does not count
  bool motion;     // an awake body is near
} surroundings_survey;

// Serials differ in a copy of the scene, so they take no part.
static uint64_t digest_of(uint64_t key, tp_box box) {
  uint64_t words[3];
  memcpy(words, &box, sizeof words);
  return tp_random_mix(tp_random_mix(tp_random_mix(key, words[0]), words[1]), words[2]);
}

static bool survey_body(void *context, uint32_t id) {
  surroundings_survey *at = context;
  const tp_body *body = tp_world_body(at->step->world, id);
  if (body->kind == TP_BODY_GHOST || !tp_properties_collide(at->properties, body->properties)) return true;
  bool awake = tp_world_is_awake(at->step->world, id);
  at->motion |= awake;
  if (awake && (body->kind != TP_BODY_DYNAMIC || body->rest_steps < tp_body_steps_to_sleep(body, at->step)))
    return true;
  tp_box pose = {tp_narrow(body->center), {body->rotation.x, body->rotation.y, body->rotation.z}};
  tp_box box = tp_body_box(body);
  if (tp_box_overlaps(box, at->box)) at->digest += digest_of(digest_of(tp_body_element(body), pose), box);
  return true;
}

static surroundings_survey survey_around(tp_points *points, const tp_point_set *set, const tp_step_context *step) {
  bool sleepers = tp_point_set_has_sleepers(set);
  surroundings_survey at = {step, &set->properties,
                            sleepers ? set->sleep_bounds : tp_box_expand(set->bounds, 2 * set->radius), 0, false};
  tp_broad_query(&step->world->broad, at.box, survey_body, &at);
  if (!sleepers) return at;
  TP_EACH_SET_NEAR(&points->tree, at.box, other) {
    if (other != set && other->solid && !tp_point_set_moves(other) &&
        tp_properties_collide(&set->properties, &other->properties) &&
        tp_box_overlaps(tp_box_expand(other->bounds, 2 * other->radius), at.box))
      at.digest += digest_of(other->count, other->bounds);
  }
  return at;
}

static bool is_approached(tp_points *points, const tp_point_set *set) {
  tp_box box = tp_box_expand(set->bounds, 2 * set->radius);
  TP_EACH_SET_NEAR(&points->tree, box, other) {
    if ((other->active || other->narrows) && other->solid && tp_point_set_moves(other) &&
        tp_box_overlaps(other->swept, box))
      return true;
  }
  return false;
}

// And those that they approach.
static void activate_the_moving(tp_points *points, const tp_step_context *step) {
  bool moving = false, still = false;
  TP_EACH_SET_IN_DEPTH(points, set) {
    if (tp_point_set_moves(set)) tp_points_activate_or_narrow(set, step);
    moving |= tp_point_set_moves(set);
    still |= !set->active && !set->narrows;
  }
  if (!moving || !still) return;
  tp_set_tree_build(&points->tree, points->first, step->world);
  TP_EACH_SET(points, set) {
    if (!set->active && !set->narrows && set->solid && is_approached(points, set))
      tp_points_activate_or_narrow(set, step);
  }
}

static void note_the_attached(const tp_points *points) {
  for (const tp_attachments *each = points->first_attachments; each; each = each->next)
    for (uint32_t i = 0; i < each->count; i++) {
      each->items[i].set->attached = true;
      if (each->items[i].other) each->items[i].other->attached = true;
    }
}

void tp_points_activate(tp_points *points, const tp_step_context *step) {
  bool sleepers = false;
  TP_EACH_SET(points, set) {
    set->active = set->narrows = set->attached = false;
    tp_point_set_bound(set);
    sleepers |= tp_point_set_has_sleepers(set);
  }
  note_the_attached(points);
  if (sleepers) tp_set_tree_build(&points->tree, points->first, step->world);
  TP_EACH_SET(points, set) {
    if ((tp_point_set_moves(set) && !set->sleeping_count) || !set->solid) continue;
    surroundings_survey found = survey_around(points, set, step);
    if (tp_point_set_has_sleepers(set) && found.digest != set->surroundings) tp_point_set_wake(set, step->world);
    if (found.motion) tp_points_activate_or_narrow(set, step);
  }
  for (bool woke = true; woke && !tp_cancelled(16);) {
    woke = false;
    for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
      woke |= tp_attachments_rouse(attachments, step->world);
  }
  activate_the_moving(points, step);
  for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
    tp_attachments_activate(attachments, step);
}

// Returns whether that kept one more set awake.
static bool share_rest(tp_points *points, const tp_step_context *step) {
  bool kept = tp_skin_contacts_share_rest(&points->skin_contacts);
  TP_EACH_ISLAND(&points->islands, island) kept |= tp_point_contacts_share_rest(&island->point_contacts);
  for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
    kept |= tp_attachments_share_rest(attachments, step);
  return kept;
}

static tp_box sleep_bounds_of(const tp_point_set *set) {
  tp_box box = set->asleep ? set->bounds : TP_BOX_EMPTY;
  for (uint32_t i = 0; !set->asleep && i < set->count; i++)
    if (set->flags[i] & TP_POINT_ASLEEP) box = tp_box_include(box, tp_narrow(set->positions[i]));
  return tp_box_expand(box, 2 * set->radius);
}

void tp_points_settle(tp_points *points, const tp_step_context *step) {
  const tp_body_contact *contacts = points->body_contacts.found.items;
  uint32_t count = points->body_contacts.found.count;
  for (uint32_t i = 0; i < count; i++)
    if (contacts[i].touches && contacts[i].set->ready_to_sleep)
      tp_point_set_heed_body(contacts[i].set, step, contacts[i].body);
  while (share_rest(points, step) && !tp_cancelled(points->skin_contacts.found.count + 16)) continue;
  for (uint32_t i = 0; i < count; i++)
    if (contacts[i].touches && tp_world_is_awake(step->world, contacts[i].body))
      tp_point_set_hold_body(contacts[i].set, step, contacts[i].body);
  for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
    tp_attachments_hold_bodies(attachments, step);
  bool any_falls_asleep = false;
  TP_EACH_SET(points, set) {
    bool in_part = set->loose && set->active && tp_point_set_is_live(set) && tp_heaps_sleep(points, set, step);
    set->falls_asleep = in_part || set->ready_to_sleep;
    any_falls_asleep |= set->falls_asleep;
  }
  TP_EACH_SET(points, set) tp_working_set_close(set);
  if (any_falls_asleep) tp_set_tree_build(&points->tree, points->first, step->world);
  TP_EACH_SET(points, set) {
    if (!set->ready_to_sleep) continue;
    set->asleep = true;
    memset(set->velocities, 0, set->count * sizeof *set->velocities);
    tp_world_raise(step->world, (tp_event){.type = TP_EVENT_SLEEP, .object = set->properties.owner});
  }
  TP_EACH_SET(points, set) {
    if (set->falls_asleep) {
      set->sleep_bounds = sleep_bounds_of(set);
      set->surroundings = survey_around(points, set, step).digest;
    }
    set->ready_to_sleep = false;
  }
}
