#include "solver/points/skin_contacts.h"

typedef struct search {
  tp_skin_contacts *contacts;
  const tp_pass *pass;
  tp_point_set *a, *b; // b's features are in the tree
  tp_feature feature;  // of a
  float friction;
} search;

void tp_skin_contacts_free(tp_skin_contacts *contacts) {
  TP_RELEASE(contacts->found);
  TP_RELEASE(contacts->pressing);
  TP_RELEASE(contacts->features);
  TP_RELEASE(contacts->boxes);
  tp_tree_free(&contacts->tree);
}

size_t tp_skin_contacts_bytes(const tp_skin_contacts *contacts) {
  return TP_BYTES(contacts->found) + TP_BYTES(contacts->pressing) + TP_BYTES(contacts->features) +
         TP_BYTES(contacts->boxes) + tp_tree_bytes(&contacts->tree);
}

// Within one set: each pair of edges is taken once, and features that share a point never collide.
static bool is_own_pair(tp_feature a, tp_feature b) {
  if (a.count == 2 && a.corners[0] > b.corners[0]) return false;
  for (uint32_t i = 0; i < a.count; i++)
    if (a.corners[i] == b.corners[0] || a.corners[i] == b.corners[1] || a.corners[i] == b.corners[2]) return false;
  return true;
}

// Nor do those that a thick skin on a fine mesh has overlapping from the start.
static bool overlaps_at_rest(tp_skin_contact contact) {
  const tp_point_set *set = contact.a.set;
  tp_vec3 a[3], b[3];
  tp_dvec3 origin = set->shape[contact.a.feature.corners[0]];
  for (int i = 0; i < 3; i++) {
    a[i] = tp_narrow(tp_dsub(set->shape[contact.a.feature.corners[i]], origin));
    b[i] = tp_narrow(tp_dsub(set->shape[contact.b.feature.corners[i]], origin));
  }
  return tp_length(tp_skin_span(&contact, a, b)) < 3 * set->radius;
}

static void tell(const tp_skin_side *side, const tp_skin_side *by, tp_world *world, float speed) {
  for (uint32_t i = 0; i < side->feature.count && tp_point_set_stirs(by->set); i++)
    tp_point_set_touch(side->set, world,
                       &(tp_point_hit){side->feature.corners[i], by->feature.corners[0], by->set->traits.owner, speed});
}

static bool consider(void *context, uint32_t item) {
  const search *at = context;
  tp_feature other = at->contacts->features.items[item];
  if (at->a == at->b && !is_own_pair(at->feature, other)) return true;
  tp_skin_contact contact = {.a = {at->a, at->feature, {0}}, .b = {at->b, other, {0}}, .friction = at->friction};
  tp_vec3 span = tp_skin_span_in(&contact, at->a->rows, at->b->rows);
  contact.normal = tp_normalize(span);
  float separation = tp_length(span) - at->a->radius - at->b->radius;
  float speed = tp_max(0, tp_feature_speed(at->a, at->feature, tp_neg(contact.normal)) +
                              tp_feature_speed(at->b, other, contact.normal));
  float left = separation - speed * at->pass->seconds;
  if (!(left < tp_max(at->a->leeway, at->b->leeway)) || (at->a == at->b && overlaps_at_rest(contact))) return true;
  contact.overlap = tp_max(0, -separation);
  contact.touches = at->a != at->b && left < 0.1f * (at->a->radius + at->b->radius);
  at->pass->world->out_of_memory |= !TP_PUSH(at->contacts->found, contact);
  if (!contact.touches) return true;
  tell(&contact.a, &contact.b, at->pass->world, speed);
  tell(&contact.b, &contact.a, at->pass->world, speed);
  return true;
}

// Whether the feature may reach the other set. Gives its box in the world.
static bool reaches(const search *at, const tp_point_set *set, tp_feature feature, tp_box *box) {
  for (uint32_t i = 0; i < feature.count; i++)
    if (at->a != at->b && set->tied_bodies[feature.corners[i]] == TP_TIED_TO_SET) return false;
  tp_vec3 origin = tp_narrow(set->origin);
  // The two sides share the leeway.
  *box = tp_box_expand(tp_feature_sweep(set, feature, at->pass->seconds), -set->leeway / 2);
  *box = (tp_box){tp_add(box->min, origin), tp_add(box->max, origin)};
  return !tp_feature_is_absent(set, feature) && tp_box_overlaps(*box, (set == at->a ? at->b : at->a)->swept);
}

// Of a's points against b's triangles, or else of edges.
static void search_features(search *at, bool edges) {
  tp_skin_contacts *contacts = at->contacts;
  const tp_point_skin *skin = &at->b->skin;
  uint32_t count = edges ? skin->edge_count : skin->triangle_count,
           seekers = edges ? at->a->skin.edge_count : at->a->count;
  bool sound = TP_RESERVE(contacts->features, count) && TP_RESERVE(contacts->boxes, count);
  uint32_t kept = 0;
  for (uint32_t i = 0; sound && seekers && i < count; i++) {
    contacts->features.items[kept] = edges ? tp_feature_at(skin->edges, 2, i) : tp_feature_at(skin->triangles, 3, i);
    kept += reaches(at, at->b, contacts->features.items[kept], &contacts->boxes.items[kept]);
  }
  sound = sound && (!kept || tp_tree_build(&contacts->tree, contacts->boxes.items, kept));
  at->pass->world->out_of_memory |= !sound;
  for (uint32_t i = 0; sound && kept && i < seekers; i++) {
    tp_box box;
    at->feature = tp_feature_at(edges ? at->a->skin.edges : NULL, 2, i);
    if (reaches(at, at->a, at->feature, &box)) tp_tree_query(&contacts->tree, box, consider, at);
  }
}

static bool may_meet(const tp_point_set *a, const tp_point_set *b) {
  if (!b->active || !b->solid || !(tp_point_set_stirs(a) || tp_point_set_stirs(b))) return false;
  if (a == b) return a->skin.self_collision && a->free;
  return (a->free || a->armed || b->free || b->armed) && tp_box_overlaps(a->swept, b->swept) &&
         tp_traits_collide(&a->traits, &b->traits);
}

void tp_skin_contacts_find(tp_skin_contacts *contacts, tp_point_set *first, const tp_pass *pass) {
  contacts->found.count = 0;
  for (tp_point_set *a = first; a; a = a->next) {
    for (tp_point_set *b = a; b && a->active && a->solid; b = b->next) {
      if (!may_meet(a, b)) continue;
      search at = {contacts, pass, a, b, .friction = tp_traits_combine(&a->traits, &b->traits).friction};
      search_features(&at, true);
      search_features(&at, false);
      at.a = b;
      at.b = a;
      if (a != b) search_features(&at, false);
    }
  }
  if (TP_RESERVE(contacts->pressing, contacts->found.count)) return;
  pass->world->out_of_memory = true;
  contacts->found.count = 0;
}

bool tp_skin_contacts_share_rest(const tp_skin_contacts *contacts) {
  bool kept = false;
  for (uint32_t i = 0; i < contacts->found.count; i++) {
    const tp_skin_contact *contact = &contacts->found.items[i];
    if (contact->touches) kept |= tp_point_sets_share_rest(contact->a.set, contact->b.set);
  }
  return kept;
}
