#include "solver/collision/cast.h"
#include "solver/core/trigonometry.h"
#include "solver/types/chain/chain.h"

#include <string.h>

// The links that would lie inside what the chain is attached to pass through it. `distance` is from the anchor to its
// surface.
static void sink(const tp_chain_object *chain, tp_attachment *attachment, float distance) {
  double links = ceil(1.5 * (chain->point_object.set.radius - distance) / tp_chain_model_of(chain)->spacing);
  attachment->sunken = (int32_t)tp_dclamp(links, 0, chain->point_object.set.count - 1) * (attachment->point ? -1 : 1);
}

// Gives the attachment its far end, and `place` where that is now. False if there is nothing to attachment to.
static bool aim(const tp_chain_object *chain, const tp_chain_end *end, tp_attachment *attachment, tp_dvec3 *place) {
  const tp_point_object *point_object = &chain->point_object;
  if (!end->to.object) {
    *place = attachment->anchor =
        tp_given(end->point.x)
            ? end->point
            : tp_pose_point(point_object->first_pose, point_object->configuration.homes[attachment->point]);
    return true;
  }
  tp_object *target = tp_context_find(point_object->object.scene, end->to.object);
  uint32_t element = end->to.element < 0 ? 0 : (uint32_t)end->to.element;
  if (!target || !target->parameters->enabled || element >= target->element_count) return false;
  tp_point_object *other = tp_as_point_object(target);
  if (other) {
    attachment->other = &other->set;
    attachment->corners[0] = attachment->corners[1] = attachment->corners[2] = tp_point_object_point(other, element);
    attachment->weights = (tp_vec3){1, 0, 0};
    sink(chain, attachment, -other->set.radius);
    *place = other->set.positions[attachment->corners[0]];
    return true;
  }
  attachment->body = tp_operations(target)->body ? tp_operations(target)->body(target, element) : TP_NONE;
  if (attachment->body == TP_NONE) return false;
  const tp_body *body = tp_world_body(tp_point_object_world(point_object), attachment->body);
  *place = tp_pose_point(tp_object_element_pose(target, element), tp_given(end->point.x) ? end->point : (tp_dvec3){0});
  attachment->anchor = tp_pose_relative(tp_body_pose(body), (tp_pose){*place, TP_DQUAT_IDENTITY}).position;
  tp_vec3 normal, local = tp_narrow(tp_dsub(attachment->anchor, body->solid->center));
  float radius = point_object->set.radius,
        distance = tp_collider_distance(&body->solid->collider, local, radius, &normal);
  // From deep inside, it may leave the body by its longest way.
  if (distance < -radius && !body->solid->endless)
    distance = tp_min(distance, -(body->solid->collider.outer_radius + tp_length(local)) / 1.5f);
  sink(chain, attachment, distance);
  return true;
}

// The turn at each link of an arc whose ends are `distance` spans apart.
static double turn_per_link(uint32_t spans, double distance) {
  double low = 0, high = 2 * TP_PI / spans;
  for (int i = 0; i < 50; i++) {
    double turn = (low + high) / 2;
    if (tp_sin(spans * turn / 2) > distance * tp_sin(turn / 2))
      low = turn;
    else
      high = turn;
  }
  return high;
}

static tp_dvec3 part_across(tp_dvec3 a, tp_dvec3 along) {
  tp_dvec3 across = tp_dadd_scaled(a, along, -tp_ddot(a, along));
  return tp_dlength(across) > 1e-6 * tp_dlength(a) ? tp_dnormalize(across) : (tp_dvec3){0};
}

// An arc of a circle that sags with gravity; or a straight line, if the chain is too short for more.
static void lay_between(tp_chain_object *chain, tp_dvec3 from, tp_dvec3 to) {
  tp_point_object *point_object = &chain->point_object;
  uint32_t spans = point_object->set.count - 1;
  double spacing = tp_chain_model_of(chain)->spacing, distance = tp_dlength(tp_dsub(to, from)) / spacing;
  tp_dvec3 heading = tp_drotate(point_object->first_pose.rotation, tp_chain_model_of(chain)->heading);
  tp_dvec3 along = distance > 1e-9 ? tp_dnormalize(tp_dsub(to, from)) : tp_dperpendicular(heading);
  tp_dvec3 sag = part_across(point_object->object.scene->settings.gravity, along);
  if (tp_ddot(sag, sag) == 0) sag = part_across(heading, along);
  if (tp_ddot(sag, sag) == 0) sag = tp_dperpendicular(along);
  bool straight = spans == 1 || distance > spans * (1 - 1e-7);
  double turn = straight ? 0 : turn_per_link(spans, distance);
  for (uint32_t i = 0; i <= spans; i++) {
    double angle = turn * ((spans - 1) / 2.0 - i);
    point_object->set.positions[i] = from;
    from = tp_dadd_scaled(from, along, (straight ? distance / spans : tp_cos(angle)) * spacing);
    from = tp_dadd_scaled(from, sag, tp_sin(angle) * spacing);
  }
}

static void lay(tp_chain_object *chain, const tp_dvec3 places[2], bool end_is_attached) {
  tp_point_object *point_object = &chain->point_object;
  tp_pose pose = tp_timeline_pose(&point_object->object, tp_context_time(point_object->object.scene));
  if (end_is_attached) lay_between(chain, places[0], places[1]);
  for (uint32_t i = 0; i < point_object->set.count; i++) {
    if (!end_is_attached)
      point_object->set.positions[i] =
          tp_dadd(places[0], tp_drotate(pose.rotation, point_object->configuration.homes[i]));
    tp_point_object_hold_offset(point_object, i, pose);
  }
  point_object->set.bounded = false;
  tp_context_mark_moved(&point_object->object);
}

static void warn_if_short(const tp_chain_object *chain, const tp_dvec3 places[2]) {
  const tp_object *object = &chain->point_object.object;
  double length = (object->element_count - 1) * tp_chain_model_of(chain)->spacing;
  double distance = tp_dlength(tp_dsub(places[1], places[0]));
  if (distance > 1.01 * length && object->scene->advice)
    tp_warn(
        object->scene->advice,
        "object \"%s\": end: it is tied %.4g m from the start, but the chain is only %.4g m long, and is stretched; "
        "raise `count` or `link_length`",
        object->parameters->name, distance, length);
}

void tp_chain_bind(tp_object *object) {
  tp_chain_object *chain = (tp_chain_object *)object;
  const tp_chain_parameters *parameters = tp_chain_parameters_of(chain);
  const tp_chain_end *ends[] = {&parameters->start, &parameters->end};
  tp_dvec3 places[2] = {tp_timeline_pose(object, tp_context_time(object->scene)).position};
  chain->attachments = (tp_attachments){.items = chain->attachment_items, .order = object->serial};
  for (uint32_t i = 0; i < 2; i++) {
    // The chain's own solver holds the attachment together, so the attachment itself allows any distance.
    tp_attachment *attachment = &chain->attachment_items[chain->attachments.count];
    *attachment = (tp_attachment){
        .set = &chain->point_object.set, .point = i * (object->element_count - 1), .body = TP_NONE, .longest = FLT_MAX};
    chain->attachments.count += ends[i]->given && aim(chain, ends[i], attachment, &places[i]);
  }
  bool has_moved =
      tp_dlength(tp_dsub(places[0], chain->laid_between[0])) + tp_dlength(tp_dsub(places[1], chain->laid_between[1])) >
      0;
  bool end_is_attached = chain->attachments.count && chain->attachment_items[chain->attachments.count - 1].point > 0;
  bool starts = chain->needs_laying || (has_moved && !object->scene->step);
  if (chain->attachments.count && starts && !parameters->direction.initial_state.position.given)
    lay(chain, places, end_is_attached);
  if (end_is_attached && chain->attachments.count == 1u + parameters->start.given && (starts || chain->needs_measuring))
    warn_if_short(chain, places);
  memcpy(chain->laid_between, places, sizeof places);
  chain->needs_laying = chain->needs_measuring = false;
  tp_chain_orient(chain);
  if (!parameters->common.enabled) chain->attachments.count = 0;
  if (chain->attachments.count)
    tp_points_add_attachments(tp_context_points(object->scene), &chain->attachments, &object->scene->world);
}

void tp_chain_unbind(tp_object *object) {
  tp_chain_object *chain = (tp_chain_object *)object;
  if (chain->attachments.count)
    tp_points_remove_attachments(tp_context_points(object->scene), &chain->attachments, &object->scene->world);
  chain->attachments.count = 0;
}
