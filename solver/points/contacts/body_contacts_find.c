#include "solver/points/contacts/sunken.h"

void tp_body_contacts_free(tp_body_contacts *contacts) {
  TP_RELEASE(contacts->found);
  TP_RELEASE(contacts->presses);
  tp_body_search_free(&contacts->search);
}

size_t tp_body_contacts_bytes(const tp_body_contacts *contacts) {
  return TP_BYTES(contacts->found) + TP_BYTES(contacts->presses) + tp_body_search_bytes(&contacts->search);
}

typedef struct body_finder {
  tp_body_contacts *contacts;
  const tp_world *world;
} body_finder;

static bool may_act(void *context, tp_point_set *set, uint32_t id) {
  tp_body_kind kind = tp_world_body(((const body_finder *)context)->world, id)->kind;
  return kind != TP_BODY_GHOST && (set->free || set->armed || kind == TP_BODY_DYNAMIC || kind == TP_BODY_ARMED);
}

static void tell_both(const tp_near_piece *near, const tp_approach *approach) {
  tp_world *world = near->step->world;
  tp_point_set *set = near->set;
  tp_feature feature = near->feature;
  const tp_body *body = tp_world_body(world, near->body);
  for (uint32_t i = 0; i < feature.count && tp_world_is_awake(world, near->body); i++)
    tp_point_set_touch(
        set, world,
        &(tp_point_hit){feature.corners[i], tp_body_element(body), body->properties->owner, approach->speed});
  if (!tp_point_set_moves(set) || (!set->driven && feature.count == 1 && set->flags[feature.corners[0]])) return;
  if (body->kind == TP_BODY_DYNAMIC && !tp_world_is_awake(world, near->body)) tp_world_wake(world, near->body);
  tp_point_set_report_impact(set, tp_feature_nearest(feature, approach->gap.weights), world, near->body,
                             approach->speed, tp_dadd(set->origin, tp_widen(approach->gap.point)));
}

static void consider(void *context, const tp_near_piece *near) {
  tp_point_set *set = near->set;
  float slack = 0.1f * set->radius;
  tp_approach approach;
  if (tp_piece_is_attached(near) || !tp_piece_approach(near, slack, &approach)) return;
  const tp_gap *gap = &approach.gap;
  tp_body_properties touched = tp_body_properties_at(tp_world_body(near->step->world, near->body), near->part);
  tp_body_contact contact = {set,
                             near->feature,
                             near->body,
                             near->part,
                             near->triangle,
                             .friction = tp_properties_combine(&set->properties, &touched).friction,
                             .overlap = tp_max(0, -gap->separation),
                             .local_normal = tp_unrotate(near->frame.rotation, gap->normal),
                             .local_point = tp_unrotate(near->frame.rotation, tp_sub(gap->point, near->frame.position)),
                             .swell = approach.swell,
                             .weights = {gap->weights[0], gap->weights[1], gap->weights[2]},
                             .touches = approach.least < slack};
  near->step->world->out_of_memory |= !TP_PUSH(((body_finder *)context)->contacts->found, contact);
  tp_vec3 passing = tp_sub(
      set->velocities[near->feature.corners[0]],
      tp_body_velocity_at(tp_world_body(near->step->world, near->body), tp_sub(gap->point, near->frame.position)));
  set->body_contacts.speed = tp_max(set->body_contacts.speed, tp_length(passing));
  if (contact.touches) tell_both(near, &approach);
}

void tp_body_contacts_find(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step) {
  body_finder at = {contacts, step->world};
  set->body_contacts.first = contacts->found.count;
  tp_sunken_points_find(contacts, set, step);
  tp_search_bodies(&contacts->search, set, step, (tp_piece_visitor){may_act, consider, &at});
  set->body_contacts.count = contacts->found.count - set->body_contacts.first;
}
