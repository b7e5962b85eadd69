// What an object touches.
#include "solver/points/system/contact_events.h"
#include "solver/rigid/pairs.h"
#include "solver/scene/internal.h"
#include "solver/scene/query_filter.h"

static bool add_ghost_touches(const tp_scene_context *context, const tp_body *ghost, tp_element own,
                              tp_touches *touches) {
  tp_elements inside = {0};
  bool done = tp_find_overlaps(context, &(tp_prepared_filter){0}, ghost, &inside);
  for (uint32_t i = 0; done && i < inside.count; i++)
    done = TP_PUSH(*touches, (tp_touch){.own = own, .other = inside.items[i]});
  TP_RELEASE(inside);
  return done;
}

// A touch for each point that bears a load, or that is no more than a tenth of the margin from doing so.
static bool add_contact_touches(const tp_scene_context *context, uint32_t id, const tp_contact *contact,
                                tp_touches *touches) {
  const tp_body *a = tp_world_body(&context->world, contact->a), *b = tp_world_body(&context->world, contact->b);
  const tp_body *own = contact->a == id ? a : b, *other = contact->a == id ? b : a;
  for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
    if (point->force <= 0 && point->separation > 0.1f * tp_bodies_margin(a, b)) continue;
    tp_dvec3 place = tp_dadd(a->center, tp_widen(point->anchor_a));
    tp_touch touch = {{own->properties->owner, tp_body_element_at(own, place)},
                      {other->properties->owner, tp_body_element_at(other, place)},
                      true,
                      place,
                      tp_widen(own == a ? tp_neg(contact->normal) : contact->normal),
                      point->force};
    if (!TP_PUSH(*touches, touch)) return false;
  }
  return true;
}

static bool add_touches(const tp_scene_context *context, tp_element element, uint32_t id, tp_touches *touches) {
  const tp_world *world = &context->world;
  const tp_body *body = tp_world_body(world, id);
  if (body->kind == TP_BODY_GHOST) return add_ghost_touches(context, body, element, touches);
  // The elements of a cluster share a body, which is named after one of them.
  if (tp_body_element(body) != element.index) return true;
  TP_EACH_PAIR(world, id, pair) {
    for (uint32_t at = world->pairs.items[pair].first_contact; at != TP_NONE; at = world->contacts.items[at].next)
      if (!add_contact_touches(context, id, &world->contacts.items[at], touches)) return false;
  }
  return true;
}

typedef struct point_search {
  const tp_object *object;
  tp_touches *touches;
  bool failed;
} point_search;

// A ghost is listed by none, and bodies that cannot move have no contacts.
static bool is_listed_by(const point_search *search, tp_party own, tp_party other) {
  return own.properties->owner == search->object && other.kind != TP_BODY_GHOST &&
         (own.kind == TP_BODY_GHOST || own.kind == TP_BODY_DYNAMIC || other.kind == TP_BODY_DYNAMIC);
}

static bool is_sought(void *context, tp_party a, tp_party b) {
  return is_listed_by(context, a, b) || is_listed_by(context, b, a);
}

static void add_contact_event(void *context, const tp_contact_event *event) {
  point_search *search = context;
  for (int side = 0; side < 2 && !event->barely; side++) {
    tp_party own = event->parties[side], other = event->parties[!side];
    tp_touch touch = {{own.properties->owner, event->elements[side]},
                      {other.properties->owner, event->elements[!side]},
                      own.kind != TP_BODY_GHOST,
                      event->place,
                      tp_widen(side ? tp_neg(event->normal) : event->normal),
                      NAN};
    search->failed |= is_listed_by(search, own, other) && !TP_PUSH(*search->touches, touch);
  }
}

// The point solver keeps no contacts between steps, so these are found anew, and have no force.
static bool add_point_touches(tp_scene_context *context, const tp_object *object, tp_touches *touches) {
  point_search search = {object, touches, false};
  const tp_points *points = tp_context_points(context);
  return !points || (tp_points_look_now(points, &context->world,
                                        (tp_contact_listener){is_sought, add_contact_event, &search, false}) &&
                     !search.failed);
}

static int compare_others(const tp_touch *a, const tp_touch *b) {
  int order = tp_compare_elements(&a->own, &b->own);
  return order ? order : tp_compare_elements(&a->other, &b->other);
}

static int compare_touches(const void *left, const void *right) {
  const tp_touch *a = left, *b = right;
  int order = compare_others(a, b);
  for (int axis = 0; axis < 3 && !order; axis++) {
    double difference = tp_dcomponent(a->point, axis) - tp_dcomponent(b->point, axis);
    order = (difference > 0) - (difference < 0);
  }
  return order;
}

// Points count by their force, or all alike if they bear none.
static void merge_touches(tp_touches *touches) {
  uint32_t kept = 0;
  for (uint32_t first = 0, end = 0; first < touches->count; first = end) {
    tp_touch sum = touches->items[first];
    double total = 0;
    sum.force = 0;
    for (; end < touches->count && !compare_others(&sum, &touches->items[end]); end++) {
      const tp_touch *touch = &touches->items[end];
      double weight = touch->force > 0 ? touch->force : 1e-20;
      total += weight;
      sum.point = tp_dlerp(sum.point, touch->point, weight / total);
      sum.normal = tp_dlerp(sum.normal, touch->normal, weight / total);
      sum.force += touch->force;
    }
    sum.normal = tp_dnormalize(sum.normal);
    touches->items[kept++] = sum;
  }
  touches->count = kept;
}

bool tp_scene_contacts(tp_scene *scene, const tp_object *object, tp_touches *touches) {
  const tp_object_operations *operations = tp_operations(object);
  tp_broad_phase_prepare_queries(&scene->context.world);
  for (uint32_t element = 0; operations->body && element < object->element_count; element++) {
    uint32_t id = operations->body(object, element);
    if (id != TP_NONE && !add_touches(&scene->context, (tp_element){object, element}, id, touches)) return false;
  }
  if (!add_point_touches(&scene->context, object, touches)) return false;
  if (touches->count) qsort(touches->items, touches->count, sizeof(tp_touch), compare_touches);
  merge_touches(touches);
  return true;
}
