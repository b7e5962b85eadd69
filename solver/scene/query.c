#include "solver/scene/query.h"

#include "solver/collision/cast.h"
#include "solver/objects/solid.h"
#include "solver/rigid/pairs.h"
#include "solver/scene/internal.h"

#include <string.h>

#define WHOLE_OBJECT TP_NONE // as the element -1 of a reference

typedef struct sieve {
  const tp_list *layers;
  tp_elements ignored; // sorted
} sieve;

static int compare_elements(const void *left, const void *right) {
  const tp_element *a = left, *b = right;
  if (a->object != b->object) return a->object->serial < b->object->serial ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

static void sort_elements(tp_elements *elements) {
  if (elements->count) qsort(elements->items, elements->count, sizeof(tp_element), compare_elements);
}

static bool start_query(tp_scene *scene, const tp_query_filter *filter, sieve *out) {
  const tp_reference *references = filter->ignore.items;
  *out = (sieve){.layers = &filter->layers};
  if (!TP_RESERVE(out->ignored, filter->ignore.count)) return false;
  for (uint32_t i = 0; i < filter->ignore.count; i++)
    out->ignored.items[out->ignored.count++] =
        (tp_element){tp_scene_find(scene, references[i].object), (uint32_t)references[i].element};
  sort_elements(&out->ignored);
  tp_pairing_prepare_queries(&scene->stage.world);
  return true;
}

static bool ignores(const sieve *filter, tp_element element) {
  return filter->ignored.count &&
         bsearch(&element, filter->ignored.items, filter->ignored.count, sizeof element, compare_elements);
}

static bool admits(const sieve *filter, const tp_traits *traits) {
  const char *const *layers = filter->layers->items;
  bool listed = !filter->layers->given;
  for (uint32_t i = 0; i < filter->layers->count && !listed; i++) listed = strcmp(layers[i], traits->layer) == 0;
  return listed && !ignores(filter, (tp_element){traits->owner, WHOLE_OBJECT});
}

// A body is one share, but a glued cluster has one for each part, since those belong to different elements.
static uint32_t share_count(const tp_body *body) {
  return body->solid->elements ? body->solid->collider.part_count : 1;
}

static tp_element take_share(const tp_body *body, uint32_t share, tp_collider *collider) {
  *collider = body->solid->collider;
  if (!body->solid->elements) return (tp_element){body->traits->owner, tp_body_element(body)};
  collider->parts += share;
  collider->part_count = 1;
  collider->tree = NULL;
  return (tp_element){body->traits->owner, body->solid->elements[share]};
}

typedef struct ray_search {
  const tp_world *world;
  const sieve *filter;
  tp_dvec3 from, direction;
  double length;
  tp_ray_hit *hit;
} ray_search;

// The stretch of the ray near the body. It is cut in doubles, so that a long ray hits a small body where it should.
static bool cut_ray(const ray_search *search, const tp_body *body, double *enter, double *leave) {
  tp_dvec3 toward = tp_dsub(body->center, search->from);
  double middle = tp_ddot(toward, search->direction), reach = 1.01 * body->solid->collider.outer_radius;
  if (body->solid->endless) {
    tp_dvec3 normal = tp_drotate(tp_quat_widen(body->rotation), (tp_dvec3){0, 1, 0});
    middle = tp_ddot(toward, normal) / tp_ddot(search->direction, normal);
    reach = 1;
  }
  *enter = tp_dmax(middle - reach, 0);
  *leave = tp_dmin(middle + reach, search->length);
  return isfinite(middle) && *enter < *leave;
}

static void offer_hit(const ray_search *search, tp_element element, double distance, tp_dvec3 normal) {
  tp_ray_hit *hit = search->hit;
  if (hit->element.object &&
      (distance > hit->distance || (distance == hit->distance && compare_elements(&element, &hit->element) > 0)))
    return;
  *hit = (tp_ray_hit){element, tp_dadd_scaled(search->from, search->direction, distance), normal, distance};
}

static float cast_at_body(void *context, uint32_t id, float reach) {
  const ray_search *search = context;
  const tp_body *body = tp_world_body(search->world, id);
  double enter, leave;
  if (body->kind == TP_BODY_GHOST || !admits(search->filter, body->traits) || !cut_ray(search, body, &enter, &leave))
    return reach;
  tp_dquat rotation = tp_dquat_normalize(tp_quat_widen(body->rotation));
  tp_vec3 from =
      tp_narrow(tp_dunrotate(rotation, tp_dsub(tp_dadd_scaled(search->from, search->direction, enter), body->center)));
  tp_vec3 motion = tp_narrow(tp_dunrotate(rotation, tp_dscale(search->direction, leave - enter)));
  for (uint32_t share = 0; share < share_count(body); share++) {
    tp_collider collider;
    tp_element element = take_share(body, share, &collider);
    tp_hit hit;
    if (!ignores(search->filter, element) && tp_cast_ray(&collider, from, motion, &hit))
      offer_hit(search, element, enter + hit.time * (leave - enter), tp_drotate(rotation, tp_widen(hit.normal)));
  }
  return search->hit->element.object ? tp_min(reach, (float)(search->hit->distance / search->length) + 1e-5f) : reach;
}

bool tp_scene_cast_rays(tp_scene *scene, const tp_query_filter *filter, const tp_ray *rays, uint32_t count,
                        tp_ray_hit *hits) {
  sieve admitted;
  if (!start_query(scene, filter, &admitted)) return false;
  for (uint32_t i = 0; i < count; i++) {
    tp_dvec3 way = tp_dsub(rays[i].to, rays[i].from);
    ray_search search = {&scene->stage.world, &admitted, rays[i].from, tp_dnormalize(way), tp_dlength(way), &hits[i]};
    tp_vec3 from = tp_narrow(search.from);
    tp_box start = tp_box_expand((tp_box){from, from}, 4 * FLT_EPSILON * (tp_length(from) + (float)search.length));
    hits[i] = (tp_ray_hit){0};
    if (search.length > 0) tp_broad_cast(&search.world->broad, start, tp_narrow(way), cast_at_body, &search);
  }
  TP_RELEASE(admitted.ignored);
  return true;
}

typedef struct overlap_search {
  const tp_world *world;
  const sieve *filter;
  const tp_body *probe; // with traits only if it is a ghost
  tp_elements *found;
  bool failed;
} overlap_search;

static bool is_sought(const overlap_search *search, const tp_body *body) {
  const tp_traits *ghost = search->probe->traits;
  if (body->kind == TP_BODY_GHOST || (body->solid->concave && search->probe->solid->concave)) return false;
  return ghost ? body->kind != TP_BODY_STATIC && tp_traits_collide(ghost, body->traits)
               : admits(search->filter, body->traits);
}

static bool overlap_body(void *context, uint32_t id) {
  overlap_search *search = context;
  const tp_body *body = tp_world_body(search->world, id), *probe = search->probe;
  if (!is_sought(search, body)) return true;
  bool swapped = probe->solid->concave;
  tp_encounter encounter = swapped ? tp_bodies_encounter(body, probe) : tp_bodies_encounter(probe, body);
  for (uint32_t share = 0; share < share_count(body); share++) {
    tp_collider collider;
    tp_element element = take_share(body, share, &collider);
    *(swapped ? &encounter.a : &encounter.b) = &collider;
    if (!ignores(search->filter, element) && tp_overlap(&encounter))
      search->failed |= !TP_PUSH(*search->found, element);
  }
  return true;
}

static bool find_overlaps(const tp_world *world, const sieve *filter, const tp_body *probe, tp_elements *found) {
  overlap_search search = {world, filter, probe, found, false};
  tp_broad_query(&world->broad, tp_body_box(probe), overlap_body, &search);
  sort_elements(found);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < found->count; i++)
    if (!kept || compare_elements(&found->items[i], &found->items[kept - 1])) found->items[kept++] = found->items[i];
  found->count = kept;
  return !search.failed;
}

bool tp_scene_overlap(tp_scene *scene, const tp_query_filter *filter, const tp_shape *shape, tp_pose pose,
                      tp_elements *found, tp_error *error) {
  tp_arena arena = {0};
  tp_solid solid;
  tp_solid_recipe recipe = {.shape = shape, .scale = {1, 1, 1}, .density = 1, .needs_volume = true, .moves = true};
  bool done = tp_solid_build(&solid, &recipe, &arena, error);
  if (done) {
    sieve admitted;
    tp_body probe = {.solid = &solid};
    tp_body_set_pose(&probe, pose);
    done = (start_query(scene, filter, &admitted) && find_overlaps(&scene->stage.world, &admitted, &probe, found)) ||
           tp_out_of_memory(error);
    TP_RELEASE(admitted.ignored);
    tp_solid_free(&solid);
  }
  tp_arena_free(&arena);
  return done;
}

static bool add_ghost_touches(const tp_world *world, const tp_body *ghost, tp_element own, tp_touches *touches) {
  tp_elements inside = {0};
  bool done = find_overlaps(world, &(sieve){0}, ghost, &inside);
  for (uint32_t i = 0; done && i < inside.count; i++)
    done = TP_PUSH(*touches, (tp_touch){.own = own, .other = inside.items[i]});
  TP_RELEASE(inside);
  return done;
}

// A touch for each point that bears a load, or that is no more than a tenth of the margin from doing so.
static bool add_contact_touches(const tp_stage *stage, uint32_t id, const tp_contact *contact, tp_touches *touches) {
  const tp_body *a = tp_world_body(&stage->world, contact->a), *b = tp_world_body(&stage->world, contact->b);
  const tp_body *own = contact->a == id ? a : b, *other = contact->a == id ? b : a;
  for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
    if (point->impulse <= 0 && point->separation > 0.1f * tp_min(a->solid->margin, b->solid->margin)) continue;
    tp_dvec3 place = tp_dadd(a->center, tp_widen(point->anchor_a));
    tp_touch touch = {{own->traits->owner, tp_body_element_at(own, place)},
                      {other->traits->owner, tp_body_element_at(other, place)},
                      true,
                      place,
                      tp_widen(own == a ? tp_neg(contact->normal) : contact->normal),
                      point->impulse * stage->settings.step_rate * (double)stage->settings.substeps};
    if (!TP_PUSH(*touches, touch)) return false;
  }
  return true;
}

static bool add_touches(const tp_stage *stage, tp_element element, uint32_t id, tp_touches *touches) {
  const tp_world *world = &stage->world;
  const tp_body *body = tp_world_body(world, id);
  if (body->kind == TP_BODY_GHOST) return add_ghost_touches(world, body, element, touches);
  // The elements of a cluster share a body, which is named after one of them.
  if (tp_body_element(body) != element.index) return true;
  TP_EACH_PAIR(world, id, pair) {
    for (uint32_t at = world->pairs.items[pair].first_contact; at != TP_NONE; at = world->contacts.items[at].next)
      if (!add_contact_touches(stage, id, &world->contacts.items[at], touches)) return false;
  }
  return true;
}

static int compare_partners(const tp_touch *a, const tp_touch *b) {
  int order = compare_elements(&a->own, &b->own);
  return order ? order : compare_elements(&a->other, &b->other);
}

static int compare_touches(const void *left, const void *right) {
  const tp_touch *a = left, *b = right;
  int order = compare_partners(a, b);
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
    for (; end < touches->count && !compare_partners(&sum, &touches->items[end]); end++) {
      const tp_touch *touch = &touches->items[end];
      double weight = touch->force + 1e-20;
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
  tp_pairing_prepare_queries(&scene->stage.world);
  for (uint32_t element = 0; operations->body && element < object->element_count; element++) {
    uint32_t id = operations->body(object, element);
    if (id != TP_NONE && !add_touches(&scene->stage, (tp_element){object, element}, id, touches)) return false;
  }
  if (touches->count) qsort(touches->items, touches->count, sizeof(tp_touch), compare_touches);
  merge_touches(touches);
  return true;
}
