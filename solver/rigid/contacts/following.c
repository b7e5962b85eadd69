#include "solver/rigid/contacts/following.h"

#include "solver/collision/clearance.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/broad_phase.h"

static float smaller_radius(const tp_body *a, const tp_body *b) {
  return tp_min(a->solid->collider.outer_radius, b->solid->collider.outer_radius);
}

float tp_following_allowance(const tp_body *a, const tp_body *b) {
  float margin = tp_bodies_margin(a, b), farthest = TP_FOLLOWING_REACH_MARGINS * margin;
  tp_vec3 offset = tp_narrow(tp_dsub(b->center, a->center));
  bool is_plain = !a->properties->crushing && !a->properties->deformation && !b->properties->deformation;
  return is_plain && tp_dot(offset, offset) < farthest * farthest ? TP_CROWD_DRIFT_SHARE * margin : 0;
}

// How far a point of the smaller body goes against the other in the coming pass.
static float pace_of(const tp_step_context *step, const tp_contact *contact, const tp_body *a, const tp_body *b) {
  float seconds = tp_min(tp_min(a->horizon, b->horizon), step->seconds);
  tp_vec3 passing =
      tp_sub(tp_body_velocity_at(a, contact->points[0].anchor_a), tp_body_velocity_at(b, contact->points[0].anchor_b));
  return (tp_length(passing) + tp_length(tp_sub(a->spin, b->spin)) * smaller_radius(a, b)) * seconds +
         tp_max(tp_body_falling_reach(step, a, seconds), tp_body_falling_reach(step, b, seconds));
}

static float angle_between(tp_quat a, tp_quat b) {
  tp_quat between = tp_quat_mul(a, tp_quat_inverse(b));
  return 2 * tp_length((tp_vec3){between.x, between.y, between.z});
}

// Gives the greatest distance, squared, by which two anchors have slid apart.
static float follow(tp_contact *contact, const tp_mat3 *turn_a, const tp_mat3 *turn_b, tp_vec3 offset) {
  float slid = 0;
  contact->normal = tp_normalize(tp_mat3_apply(*turn_b, contact->normal));
  contact->lead = 0;
  for (tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
    point->anchor_a = tp_mat3_apply(*turn_a, point->anchor_a);
    point->anchor_b = tp_mat3_apply(*turn_b, point->anchor_b);
    tp_vec3 between = tp_sub(tp_add(offset, point->anchor_b), point->anchor_a);
    point->separation = tp_dot(between, contact->normal);
    slid = tp_max(slid, tp_dot(between, between) - point->separation * point->separation);
    // Friction between two places that lie apart would turn the pair as a whole.
    point->anchor_b = tp_add_scaled(tp_sub(point->anchor_a, offset), contact->normal, point->separation);
  }
  return slid;
}

bool tp_contacts_follow(const tp_step_context *step, tp_pair *pair) {
  float left = tp_cache_clearance(&pair->cache);
  if (left == 0 || pair->stale || pair->watched) return false;
  tp_contact *contacts = step->world->contacts.items, *first = &contacts[pair->first_contact];
  const tp_body *a = tp_world_body(step->world, first->a), *b = tp_world_body(step->world, first->b);
  float pace = pace_of(step, first, a, b);
  if (!(pace < left) || b->properties->deformation) return false;
  tp_quat turn_a = tp_quat_mul(a->rotation, tp_quat_inverse(first->rotation_a));
  tp_quat turn_b = tp_quat_mul(b->rotation, tp_quat_inverse(first->rotation_b));
  left -= angle_between(turn_a, turn_b) * smaller_radius(a, b);
  if (!(pace < left)) return false;
  tp_mat3 axes_a = tp_mat3_from_quat(turn_a), axes_b = tp_mat3_from_quat(turn_b);
  tp_vec3 offset = tp_narrow(tp_dsub(b->center, a->center));
  float most_slid = 0;
  for (uint32_t id = pair->first_contact; id != TP_NONE; id = contacts[id].next) {
    tp_contact *contact = &contacts[id];
    if (contact->overlap > 0) return false;
    float solved = tp_contact_least_separation(contact);
    float slid = sqrtf(follow(contact, &axes_a, &axes_b, offset));
    float gap = tp_contact_least_separation(contact);
    if (!(slid + fabsf(gap - solved) + pace < left) || gap > tp_bodies_margin(a, b)) return false;
    most_slid = tp_max(most_slid, slid);
    contact->rotation_a = a->rotation;
    contact->rotation_b = b->rotation;
  }
  tp_cache_set_clearance(&pair->cache, left - most_slid);
  return true;
}
