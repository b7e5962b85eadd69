#include "solver/points/contacts/untangle.h"

#include "solver/core/cancel.h"
#include "solver/core/tolerances/points.h"

typedef struct face {
  tp_feature feature;
  tp_vec3 corners[3];
  tp_snag *snags; // of its set
} face;

// One end of the line along which two faces cross.
typedef struct face_crossing {
  const face *own, *pierced;
  uint32_t from; // the edge of `own` from this corner to the next
  float share;   // along it
  tp_vec3 place, normal;
} face_crossing;

typedef struct untangler {
  tp_untangling *room;
  const tp_point_set *a, *b;
  face face;   // of a
  float moves; // the sum, over the edges that pierce, of how far each may be moved
  uint32_t count;
} untangler;

static tp_snag *snags_of(const tp_untangling *room, const tp_point_set *set) {
  return room->snags.items + (set == room->a ? 0 : room->a->count);
}

static face face_of(const untangler *at, const tp_point_set *set, tp_feature feature) {
  face out = {feature, .snags = snags_of(at->room, set)};
  for (int i = 0; i < 3; i++)
    out.corners[i] = tp_add(set->rows[feature.corners[i]].at, tp_point_set_offset(at->a, set));
  return out;
}

static tp_box box_of(const face *of) {
  return tp_box_include(tp_box_include((tp_box){of->corners[0], of->corners[0]}, of->corners[1]), of->corners[2]);
}

// Adds the edges of one face that pierce the other, but for those that end at a `shared` corner.
static uint32_t pierce(const face *own, const face *pierced, uint32_t shared, face_crossing *crossings) {
  const tp_vec3 *to = pierced->corners;
  tp_vec3 normal = tp_cross(tp_sub(to[1], to[0]), tp_sub(to[2], to[0]));
  uint32_t count = 0;
  for (uint32_t from = 0; from < 3; from++) {
    uint32_t next = (from + 1) % 3;
    float first = tp_dot(tp_sub(own->corners[from], to[0]), normal),
          last = tp_dot(tp_sub(own->corners[next], to[0]), normal);
    if ((first < 0) == (last < 0) || own->feature.corners[from] == shared || own->feature.corners[next] == shared)
      continue;
    float share = first / (first - last);
    tp_vec3 place = tp_lerp(own->corners[from], own->corners[next], share);
    bool inside = true;
    for (int i = 0; i < 3; i++)
      inside &= tp_dot(tp_cross(tp_sub(to[(i + 1) % 3], to[i]), tp_sub(place, to[i])), normal) >= 0;
    if (inside) crossings[count++] = (face_crossing){own, pierced, from, share, place, tp_normalize(normal)};
  }
  return count;
}

static uint32_t cross(const face *a, const face *b, uint32_t shared, face_crossing crossings[6]) {
  uint32_t count = pierce(a, b, shared, crossings);
  return count + pierce(b, a, shared, crossings + count);
}

static bool has_corner_on(const face *own, const face *other, uint32_t shared, float reach) {
  for (int i = 0; i < 3; i++) {
    float weights[3];
    tp_nearest_weights(other->corners, 3, own->corners[i], weights);
    if (own->feature.corners[i] != shared &&
        tp_length(tp_sub(tp_weighted_sum(other->corners, weights), own->corners[i])) < reach)
      return true;
  }
  return false;
}

// A mesh may be modelled with parts that pass through each other, or that lie in one place.
static bool crosses_at_rest(const tp_point_set *set, face a, face b, uint32_t shared) {
  tp_dvec3 origin = set->shape[a.feature.corners[0]];
  for (int i = 0; i < 3; i++) {
    a.corners[i] = tp_narrow(tp_dsub(set->shape[a.feature.corners[i]], origin));
    b.corners[i] = tp_narrow(tp_dsub(set->shape[b.feature.corners[i]], origin));
  }
  return cross(&a, &b, shared, (face_crossing[6]){0}) > 0 || has_corner_on(&a, &b, shared, set->radius) ||
         has_corner_on(&b, &a, shared, set->radius);
}

// The end slides along its edge as that moves, so as to stay in the pierced face.
static void pull_toward(untangler *at, const face_crossing *end, tp_vec3 other_end) {
  uint32_t next = (end->from + 1) % 3;
  tp_vec3 edge = tp_sub(end->own->corners[next], end->own->corners[end->from]),
          inward = tp_normalize(tp_sub(other_end, end->place));
  float rise = tp_dot(edge, end->normal), weights[3];
  tp_vec3 pull =
      tp_add_scaled(inward, end->normal,
                    rise != 0 ? -tp_clamp(tp_dot(inward, edge) / rise, -TP_UNTANGLE_SLANT, TP_UNTANGLE_SLANT) : 0);
  tp_nearest_weights(end->pierced->corners, 3, end->place, weights);
  for (uint32_t i = 0; i < 3; i++) {
    tp_snag *own = &end->own->snags[end->own->feature.corners[i]],
            *other = &end->pierced->snags[end->pierced->feature.corners[i]];
    *own = (tp_snag){tp_add_scaled(own->pull, pull,
                                   i == end->from ? 1 - end->share
                                   : i == next    ? end->share
                                                  : 0),
                     true};
    *other = (tp_snag){tp_add_scaled(other->pull, pull, -weights[i]), true};
  }
  // Where layers lie on each other, a longer move than clears the face would pass through the next, or the floor.
  float depth = fabsf(rise) * tp_min(end->share, 1 - end->share);
  at->moves +=
      tp_min(TP_UNTANGLE_PACE * tp_length(edge), depth + TP_UNTANGLE_CLEARANCE * (at->a->radius + at->b->radius));
  at->count++;
}

// For a point of each of two faces of one skin.
static bool are_left_alone(const tp_point_skin *skin, uint32_t a, uint32_t b) {
  const uint32_t *runs = skin->joined_runs;
  return (skin->components && skin->components[a] == skin->components[b]) ||
         (runs && runs[a] && runs[b] && runs[a] != runs[b]);
}

static bool meet_face(void *context, uint32_t item) {
  untangler *at = context;
  tp_feature feature = tp_feature_at(at->b->skin.triangles, 3, item);
  uint32_t shared = TP_NONE, shared_count = 0;
  tp_vec3 pivot = {0};
  for (int i = 0; at->a == at->b && i < 9; i++)
    if (at->face.feature.corners[i / 3] == feature.corners[i % 3])
      shared = feature.corners[i % 3], pivot = at->face.corners[i / 3], shared_count++;
  if (tp_cancelled(2)) return false;
  if (shared_count > 1 ||
      (at->a == at->b && are_left_alone(&at->a->skin, at->face.feature.corners[0], feature.corners[0])))
    return true;
  face other = face_of(at, at->b, feature);
  face_crossing ends[6];
  if (cross(&at->face, &other, shared, ends) + shared_count != 2 ||
      (at->a == at->b && crosses_at_rest(at->a, at->face, other, shared)))
    return true;
  pull_toward(at, &ends[0], shared_count ? pivot : ends[1].place);
  if (!shared_count) pull_toward(at, &ends[1], ends[0].place);
  return true;
}

static bool find_crossings(untangler *at, tp_skin_search *search) {
  const tp_point_set *a = at->a, *b = at->b;
  size_t points = (size_t)a->count + (a == b ? 0 : b->count);
  if (!TP_RESERVE(at->room->snags, points) || !TP_RESERVE(search->boxes, b->skin.triangle_count)) return false;
  memset(at->room->snags.items, 0, points * sizeof(tp_snag));
  for (uint32_t i = 0; i < b->skin.triangle_count; i++) {
    at->face = face_of(at, b, tp_feature_at(b->skin.triangles, 3, i));
    search->boxes.items[i] = box_of(&at->face);
  }
  if (!tp_tree_build(&search->tree, search->boxes.items, b->skin.triangle_count)) return false;
  for (uint32_t i = 0; i < a->skin.triangle_count && !tp_cancelled(1); i++) {
    at->face = face_of(at, a, tp_feature_at(a->skin.triangles, 3, i));
    tp_tree_query(&search->tree, box_of(&at->face), meet_face, at);
  }
  return true;
}

// The points are moved without gaining speed.
static void draw_out(tp_point_set *set, const tp_snag *snags, float most) {
  for (uint32_t i = 0; tp_point_set_is_live(set) && i < set->count; i++) {
    if (!snags[i].caught || set->flags[i]) continue;
    tp_vec3 move = tp_scale(snags[i].pull, most / tp_max(tp_length(snags[i].pull), TP_UNTANGLE_WEAK_PULL));
    set->rows[i].at = tp_add(set->rows[i].at, move);
    set->travels[i] = tp_add(set->travels[i], move);
  }
}

static bool is_due(const tp_point_set *set) { return tp_point_set_is_live(set) && (set->tangled || !set->clock); }

bool tp_untangle(tp_untangling *room, tp_skin_search *search, tp_point_set *a, tp_point_set *b,
                 const tp_step_context *step) {
  untangler at = {room, a, .b = b};
  room->a = a;
  if (a->skin.triangle_count && b->skin.triangle_count && (is_due(a) || is_due(b)))
    step->world->out_of_memory |= !find_crossings(&at, search);
  if (!at.count) {
    room->a = NULL;
    return false;
  }
  float most = at.moves / (float)at.count;
  draw_out(a, snags_of(room, a), most);
  if (a != b) draw_out(b, snags_of(room, b), most);
  return true;
}

// Features that border on a crossing count too, or they would hold its last edges in place.
static bool is_caught(const tp_untangling *room, const tp_skin_side *side) {
  const tp_snag *snags = snags_of(room, side->set);
  return snags[side->feature.corners[0]].caught || snags[side->feature.corners[1]].caught ||
         snags[side->feature.corners[2]].caught;
}

static tp_vec3 pull_on(const tp_untangling *room, const tp_skin_side *side) {
  const tp_snag *snags = snags_of(room, side->set);
  tp_vec3 pull = {0};
  for (uint32_t i = 0; i < side->feature.count; i++)
    pull = tp_add_scaled(pull, snags[side->feature.corners[i]].pull, side->weights[i]);
  return pull;
}

// In a heap, faces that were all let go would fall through the layers around faster than they are drawn out. So mostly
// only those are let go that the pulls bring together. The last twists need the rest, now and then.
bool tp_untangling_frees(const tp_untangling *room, const tp_skin_pair *pair) {
  if (!room->a || !is_caught(room, &pair->a) || !is_caught(room, &pair->b)) return false;
  return room->a->clock < TP_STEPS_BETWEEN_CHORES / 4 ||
         tp_dot(tp_sub(pull_on(room, &pair->a), pull_on(room, &pair->b)), pair->normal) < 0;
}
