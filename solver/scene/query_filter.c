#include "solver/scene/query_filter.h"

#include "solver/collision/cast.h"
#include "solver/scene/internal.h"

#include <string.h>

#define WHOLE_OBJECT TP_NONE // as the element -1 of a reference

int tp_compare_elements(const void *left, const void *right) {
  const tp_element *a = left, *b = right;
  if (a->object != b->object) return a->object->serial < b->object->serial ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

void tp_sort_elements(tp_elements *elements) {
  if (elements->count) qsort(elements->items, elements->count, sizeof(tp_element), tp_compare_elements);
}

bool tp_prepared_filter_start(tp_scene *scene, const tp_query_filter *filter, tp_prepared_filter *out) {
  const tp_reference *references = filter->ignore.items;
  *out = (tp_prepared_filter){.layers = &filter->layers};
  if (!TP_RESERVE(out->ignored, filter->ignore.count)) return false;
  for (uint32_t i = 0; i < filter->ignore.count; i++)
    out->ignored.items[out->ignored.count++] =
        (tp_element){tp_scene_find(scene, references[i].object), (uint32_t)references[i].element};
  tp_sort_elements(&out->ignored);
  tp_broad_phase_prepare_queries(&scene->context.world);
  return true;
}

bool tp_prepared_filter_ignores(const tp_prepared_filter *filter, tp_element element) {
  return filter->ignored.count &&
         bsearch(&element, filter->ignored.items, filter->ignored.count, sizeof element, tp_compare_elements);
}

bool tp_prepared_filter_admits(const tp_prepared_filter *filter, const tp_body_properties *properties) {
  const char *const *layers = filter->layers->items;
  bool listed = !filter->layers->given;
  for (uint32_t i = 0; i < filter->layers->count && !listed; i++) listed = strcmp(layers[i], properties->layer) == 0;
  return listed && !tp_prepared_filter_ignores(filter, (tp_element){properties->owner, WHOLE_OBJECT});
}

uint32_t tp_share_count(const tp_body *body) { return body->solid->elements ? body->solid->collider.part_count : 1; }

tp_element tp_take_share(const tp_body *body, uint32_t share, tp_collider *collider) {
  *collider = body->solid->collider;
  if (!body->solid->elements) return (tp_element){body->properties->owner, tp_body_element(body)};
  collider->parts += share;
  collider->part_count = 1;
  collider->tree = NULL;
  return (tp_element){body->properties->owner, body->solid->elements[share]};
}

const tp_point_set *tp_next_solid_set(const tp_scene_context *context, const tp_point_set *set) {
  const tp_points *points = tp_context_points(context);
  set = set ? set->next : points ? points->first : NULL;
  while (set && !set->solid) set = set->next;
  return set;
}
