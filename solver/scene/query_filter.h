// What the queries share: which elements they may find, and in what order.
#pragma once

#include "solver/scene/query.h"
#include "solver/types/point_object/point_object.h"

typedef struct tp_prepared_filter {
  const tp_list *layers;
  tp_elements ignored; // sorted; the caller frees it
} tp_prepared_filter;

// Also readies the broad phase. False when memory runs out.
bool tp_prepared_filter_start(tp_scene *scene, const tp_query_filter *filter, tp_prepared_filter *out);
bool tp_prepared_filter_admits(const tp_prepared_filter *filter, const tp_body_properties *properties);
bool tp_prepared_filter_ignores(const tp_prepared_filter *filter, tp_element element);

int tp_compare_elements(const void *left, const void *right);
void tp_sort_elements(tp_elements *elements);

// A body is one share, but a glued cluster has one for each part, since those belong to different elements.
uint32_t tp_share_count(const tp_body *body);
tp_element tp_take_share(const tp_body *body, uint32_t share, tp_collider *collider);

// The first solid set of points after `set`, or after NULL; NULL after the last.
const tp_point_set *tp_next_solid_set(const tp_scene_context *context, const tp_point_set *set);

// What overlaps a body that need not be in the world, in order. If that has properties it is a ghost, which has no
// filter, and for which only rigid bodies are found.
bool tp_find_overlaps(const tp_scene_context *context, const tp_prepared_filter *filter, const tp_body *probe,
                      tp_elements *found);
