#include "solver/points/contacts/skin_search.h"

#include "solver/core/cancel.h"
#include "solver/core/tolerances/points.h"

typedef struct feature_search {
  tp_skin_search *room;
  const tp_step_context *step;
  tp_skin_visitor *visit;
  void *context;
  tp_point_set *a, *b; // b's features are in the tree
  tp_feature feature;  // of a
  float leeway;
  tp_vec3 drift; // the velocity that both sides share
} feature_search;

void tp_skin_search_free(tp_skin_search *room) {
  TP_RELEASE(room->features);
  TP_RELEASE(room->boxes);
  tp_tree_free(&room->tree);
}

tp_vec3 tp_skin_span(tp_skin_pair *pair, const tp_vec3 a[3], const tp_vec3 b[3]) {
  return tp_nearest_span(a, pair->a.feature.count, b, pair->a.weights, pair->b.weights);
}

tp_vec3 tp_skin_span_in(tp_skin_pair *pair, const tp_point_row *rows_a, const tp_point_row *rows_b) {
  tp_vec3 a[3], b[3], origin = rows_a[pair->a.feature.corners[0]].at;
  tp_vec3 offset = tp_sub(tp_point_set_offset(pair->a.set, pair->b.set), origin);
  for (int i = 0; i < 3; i++) {
    a[i] = tp_sub(rows_a[pair->a.feature.corners[i]].at, origin);
    b[i] = tp_add(rows_b[pair->b.feature.corners[i]].at, offset);
  }
  return tp_skin_span(pair, a, b);
}

// Within one set: each pair of edges is taken once, and features that share a point never collide.
static bool is_own_pair(const tp_point_skin *skin, tp_feature a, tp_feature b) {
  if (skin->components && skin->components[a.corners[0]] == skin->components[b.corners[0]]) return false;
  if (a.count == 2 && a.corners[0] > b.corners[0]) return false;
  for (uint32_t i = 0; i < a.count; i++)
    if (a.corners[i] == b.corners[0] || a.corners[i] == b.corners[1] || a.corners[i] == b.corners[2]) return false;
  return true;
}

// Nor do those that a thick skin on a fine mesh has overlapping from the start. Nor those that lie as far apart as at
// rest and are hardly closing: the skin between them would have to fold double first.
static bool are_mere_neighbours(const tp_near_skins *near) {
  tp_skin_pair pair = near->pair;
  const tp_point_set *set = pair.a.set;
  tp_vec3 a[3], b[3];
  tp_dvec3 origin = set->shape[pair.a.feature.corners[0]];
  for (int i = 0; i < 3; i++) {
    a[i] = tp_narrow(tp_dsub(set->shape[pair.a.feature.corners[i]], origin));
    b[i] = tp_narrow(tp_dsub(set->shape[pair.b.feature.corners[i]], origin));
  }
  float at_rest = tp_length(tp_skin_span(&pair, a, b));
  return at_rest < 3 * set->radius || near->least > TP_UNFOLDED_SHARE * (at_rest - 2 * set->radius);
}

// Of two lines that end on one hook.
static bool share_a_hook(const feature_search *at, tp_feature other) {
  if (at->a->skin.triangle_count || at->b->skin.triangle_count) return false;
  for (int i = 0; i < 4; i++)
    if (tp_points_are_attached(at->a, at->feature.corners[i / 2], at->b, other.corners[i % 2])) return true;
  return false;
}

static bool consider(void *context, uint32_t item) {
  const feature_search *at = context;
  tp_feature other = at->room->features.items[item];
  if (at->a == at->b ? !is_own_pair(&at->a->skin, at->feature, other) : share_a_hook(at, other)) return true;
  tp_near_skins near = {.pair = {.a = {at->a, at->feature, {0}}, .b = {at->b, other, {0}}}};
  tp_vec3 span = tp_skin_span_in(&near.pair, at->a->rows, at->b->rows);
  near.pair.normal = tp_normalize(span);
  near.separation = tp_length(span) - at->a->radius - at->b->radius;
  near.speed = tp_max(0, tp_feature_speed(at->a, at->feature, tp_neg(near.pair.normal)) +
                             tp_feature_speed(at->b, other, near.pair.normal));
  near.least = near.separation - near.speed * at->step->seconds;
  if (near.least < at->leeway && !(at->a == at->b && are_mere_neighbours(&near))) at->visit(at->context, &near);
  return !tp_cancelled(1);
}

// Within one set: all that the feature may touch, less the drift of the whole, in the rows' frame.
static bool own_box(const feature_search *at, tp_feature feature, tp_box *box) {
  const tp_point_set *set = at->a;
  *box =
      tp_box_expand(tp_feature_sweep_beside(set, feature, at->drift, at->step->seconds), set->radius + at->leeway / 2);
  return !tp_feature_is_absent(set, feature);
}

// Whether the feature may reach the other set. Gives its box in the world.
static bool reaches(const feature_search *at, const tp_point_set *set, tp_feature feature, tp_box *box) {
  for (uint32_t i = 0; i < feature.count; i++)
    if (at->a != at->b && at->a->solid && at->b->solid &&
        set->attached_bodies[feature.corners[i]] == TP_ATTACHED_TO_SET)
      return false;
  if (at->a == at->b) return own_box(at, feature, box);
  tp_vec3 origin = tp_narrow(set->origin);
  // The two sides share the leeway.
  *box = tp_box_expand(tp_feature_sweep(set, feature, at->step->seconds), -set->leeway / 2);
  *box = (tp_box){tp_add(box->min, origin), tp_add(box->max, origin)};
  return !tp_feature_is_absent(set, feature) && tp_box_overlaps(*box, (set == at->a ? at->b : at->a)->swept);
}

// Of a's points against b's triangles, or else of edges.
static void search_features(feature_search *at, bool edges) {
  tp_skin_search *room = at->room;
  const tp_point_skin *skin = &at->b->skin;
  uint32_t count = edges ? skin->edge_count : skin->triangle_count,
           seekers = edges ? at->a->skin.edge_count : at->a->count;
  bool sound = TP_RESERVE(room->features, count) && TP_RESERVE(room->boxes, count);
  uint32_t kept = 0;
  for (uint32_t i = 0; sound && seekers && i < count; i++) {
    room->features.items[kept] = edges ? tp_feature_at(skin->edges, 2, i) : tp_feature_at(skin->triangles, 3, i);
    kept += reaches(at, at->b, room->features.items[kept], &room->boxes.items[kept]);
  }
  sound = sound && (!kept || tp_tree_build(&room->tree, room->boxes.items, kept));
  at->step->world->out_of_memory |= !sound;
  for (uint32_t i = 0; sound && kept && i < seekers && !tp_cancelled(1); i++) {
    tp_box box;
    at->feature = tp_feature_at(edges ? at->a->skin.edges : NULL, 2, i);
    if (reaches(at, at->a, at->feature, &box)) tp_tree_query(&room->tree, box, consider, at);
  }
}

void tp_search_skins(tp_skin_search *room, tp_point_set *a, tp_point_set *b, const tp_step_context *step,
                     tp_skin_visitor *visit, void *context) {
  feature_search at = {room, step, visit, context, a, .b = b, .leeway = tp_max(a->leeway, b->leeway)};
  if (a == b) {
    at.leeway = a->own_leeway;
    at.drift = tp_point_set_drift(a);
  }
  search_features(&at, true);
  search_features(&at, false);
  at.a = b;
  at.b = a;
  if (a != b) search_features(&at, false);
}
