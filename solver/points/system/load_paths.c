#include "solver/points/system/load_paths.h"

#include "solver/core/cancel.h"
#include "solver/core/tolerances/points.h"

enum { MOST_LAYERS = 8, MOST_PASSES = 32, LIKE_LAYER_PASSES = 2 };

#define EACH_ARRAY(X) X(loads) X(links) X(backings) X(near) X(of_points) X(firsts) X(paths)

void tp_load_paths_free(tp_load_paths *room) {
#define RELEASE(name) TP_RELEASE(room->name);
  EACH_ARRAY(RELEASE)
}

typedef struct path_search {
  tp_load_paths *room;
  tp_body_contacts *bodies;
  tp_skin_contacts *skins;
  const tp_point_island *island;
  const tp_point_division *division;
  bool sound, changed;
  bool heavy; // some load is more than a layer like the one that it lies on
} path_search;

// ---- Links

typedef struct link_side {
  const tp_point_set *set;
  tp_feature feature;
  const float *weights;
} link_side;

static link_side skin_side(const tp_path_link *link, bool b) {
  const tp_skin_side *side = b ? &link->skin->pair.b : &link->skin->pair.a;
  return (link_side){side->set, side->feature, side->weights};
}

static link_side near_side(const tp_path_link *link) {
  return link->press ? (link_side){link->set, link->press->feature, link->press->weights}
                     : skin_side(link, link->reversed);
}

static link_side far_side(const tp_path_link *link) { return skin_side(link, !link->reversed); }

static float sign_of(const tp_path_link *link) { return link->reversed ? -1 : 1; }

// Toward the near side.
static tp_vec3 normal_of(const tp_path_link *link) {
  return link->press ? link->press->normal : tp_scale(link->skin->pair.normal, sign_of(link));
}

static float corner_inverse_mass(link_side side) {
  return side.set->rows[tp_feature_nearest(side.feature, side.weights)].inverse_mass;
}

static float far_inverse_mass(const tp_path_link *link, const tp_motion *motion, tp_vec3 direction) {
  if (link->press) return link->press->handle.slot ? tp_handle_inverse_mass(link->press->handle, motion, direction) : 0;
  link_side far = far_side(link);
  return tp_feature_inverse_mass(far.set, far.feature, far.weights);
}

static float end_inverse_mass(const tp_path_link *link, const tp_motion *motion) {
  return link->press ? far_inverse_mass(link, motion, link->press->normal) : corner_inverse_mass(far_side(link));
}

// Of the near side, over the far one.
static tp_vec3 way_of(const tp_path_link *link, const tp_point_division *division) {
  if (link->press) return tp_body_press_way(link->press, link->set, division);
  return tp_scale(tp_skin_contact_way(link->skin), sign_of(link));
}

// After that way.
static float gap_of(const tp_path_link *link, tp_vec3 way) {
  return (link->press ? link->press->gap : link->skin->gap) + tp_dot(way, normal_of(link));
}

typedef void link_visitor(path_search *at, tp_path_link link);

// Of those that push, or nearly touch. `as_loads` leaves out bodies that do not move, and skins on themselves.
static inline void visit_presses(path_search *at, link_visitor *visit, bool as_loads) {
  TP_EACH_ISLAND_SET(at->island, set) {
    tp_body_press *presses = tp_body_presses(at->bodies, set);
    for (uint32_t i = 0; i < set->body_contacts.acting; i++)
      if ((!as_loads || presses[i].handle.slot) && (presses[i].push > 0 || presses[i].gap < set->radius))
        visit(at, (tp_path_link){&presses[i], .set = set});
  }
}

static void list_near_skins(path_search *at, bool untouched) {
  at->room->near.count = 0;
  TP_EACH_ISLAND_SET(at->island, set) {
    for (uint32_t i = 0; i < set->skin_contacts.acting && at->sound; i++) {
      uint32_t index = at->skins->pressing.items[set->skin_contacts.first + i];
      const tp_skin_contact *skin = &at->skins->found.items[index];
      if (skin->wrenched) continue;
      if (skin->push > 0 || (skin->gap < set->radius && (untouched || skin->proven)))
        at->sound = TP_PUSH(at->room->near, index);
    }
  }
}

static inline void visit_skins(path_search *at, link_visitor *visit, bool as_loads) {
  for (uint32_t i = 0; i < at->room->near.count; i++) {
    tp_skin_contact *skin = &at->skins->found.items[at->room->near.items[i]];
    if (as_loads && skin->pair.a.set == skin->pair.b.set) continue;
    visit(at, (tp_path_link){.skin = skin, .set = skin->pair.a.set});
    visit(at, (tp_path_link){.skin = skin, .set = skin->pair.b.set, .reversed = true});
  }
}

// ---- Finding the paths

static bool is_open(const tp_point_skin *skin) { return skin->triangle_count && !skin->closed; }

// An open skin has little behind it but its own weight.
static bool is_like_layer(const tp_path_link *link, float far_inverse_mass) {
  return is_open(&far_side(link).set->skin) &&
         TP_LIKE_LAYER_RATIO * far_inverse_mass > corner_inverse_mass(near_side(link));
}

// A rigid body of any mass may bear others, and a skin passes on the weight of all that is behind it. A contact may not
// have pushed only because its neighbour had pressed their light side away.
static void list_load(path_search *at, tp_path_link link) {
  float far = end_inverse_mass(&link, at->division->motion);
  if (!(far > 0) || (link.skin && far >= TP_LOAD_PATH_RATIO * corner_inverse_mass(near_side(&link)))) return;
  link.ends = true;
  if (!((link.press ? link.press->push : link.skin->push) > 0 ||
        gap_of(&link, way_of(&link, at->division)) < TP_POINT_TOUCH_SHARE * link.set->radius))
    return;
  at->sound = at->sound && TP_PUSH(at->room->loads, link);
  at->heavy |= link.press || !is_like_layer(&link, far);
}

static uint32_t *number_of(const path_search *at, const tp_point_set *set, uint32_t point) {
  return &at->room->of_points.items[at->room->firsts.items[set->rank] + point];
}

// Or NULL.
static const tp_backing *backing_of(const path_search *at, const tp_point_set *set, uint32_t point) {
  uint32_t number = *number_of(at, set, point);
  return number ? &at->room->backings.items[number - 1] : NULL;
}

// Each corner keeps the backing with the most mass behind it, and then the most direct. That must lie at the corner
// itself, or the path's gap would change as the light side flutters, and throw the load.
static void offer(path_search *at, tp_backing backing) {
  const float squarely = 0.9f;
  link_side near = near_side(&backing.link);
  for (uint32_t i = 0; i < near.feature.count && at->sound; i++) {
    const tp_backing *held = backing_of(at, near.set, near.feature.corners[i]);
    backing.weight = near.weights[i];
    if (!(backing.weight > squarely) || (held && held->inverse_mass < backing.inverse_mass)) continue;
    if (held && held->inverse_mass == backing.inverse_mass &&
        (held->depth < backing.depth || (held->depth == backing.depth && held->weight >= backing.weight)))
      continue;
    at->sound = TP_PUSH(at->room->backings, backing);
    if (at->sound) *number_of(at, near.set, near.feature.corners[i]) = at->room->backings.count;
    at->changed = true;
  }
}

static void offer_heavy(path_search *at, tp_path_link link) {
  float far = end_inverse_mass(&link, at->division->motion);
  link.ends = true;
  if (TP_LOAD_PATH_RATIO * far < corner_inverse_mass(near_side(&link)))
    offer(at, (tp_backing){link, normal_of(&link), .inverse_mass = far});
}

static void offer_backed(path_search *at, tp_path_link link) {
  link_side far = far_side(&link);
  const tp_backing *behind = backing_of(at, far.set, tp_feature_nearest(far.feature, far.weights));
  if (behind && tp_dot(behind->normal, normal_of(&link)) > TP_LOAD_PATH_COSINE)
    offer(at, (tp_backing){link, normal_of(&link), .inverse_mass = behind->inverse_mass, .depth = behind->depth + 1});
}

static void find_backings(path_search *at) {
  tp_load_paths *room = at->room;
  size_t count = 0;
  TP_EACH_ISLAND_SET(at->island, set) {
    at->sound = at->sound && TP_RESERVE(room->firsts, (size_t)set->rank + 1);
    if (at->sound) room->firsts.items[set->rank] = (uint32_t)count;
    count += set->count;
  }
  at->sound = at->sound && TP_RESERVE(room->of_points, count);
  if (!at->sound) return;
  memset(room->of_points.items, 0, count * sizeof *room->of_points.items);
  room->backings.count = 0;
  visit_presses(at, offer_heavy, false);
  visit_skins(at, offer_heavy, false);
  for (int layer = 1; layer < MOST_LAYERS && at->changed; layer++) {
    at->changed = false;
    visit_skins(at, offer_backed, false);
  }
}

// Adds the links behind a side that bears that share of a load. False unless the `least` share of it lies on something.
static bool follow(path_search *at, link_side side, tp_vec3 normal, float share, uint32_t depth, float least) {
  const tp_backing *backings[3];
  float backed = 0;
  for (uint32_t i = 0; i < side.feature.count; i++) {
    const tp_backing *each = backings[i] = backing_of(at, side.set, side.feature.corners[i]);
    bool slight = side.weights[i] * share < TP_LOAD_PATH_SHARE &&
                  side.feature.corners[i] != tp_feature_nearest(side.feature, side.weights);
    if (!each || slight || each->depth >= depth || !(tp_dot(each->normal, normal) > TP_LOAD_PATH_COSINE))
      backings[i] = NULL;
    backed += backings[i] ? side.weights[i] : 0;
  }
  if (backed < least) return false;
  for (uint32_t i = 0; i < side.feature.count && at->sound; i++) {
    if (!backings[i]) continue;
    tp_path_link link = backings[i]->link;
    link.share = share * side.weights[i] / backed;
    link.ends = link.ends ||
                !follow(at, far_side(&link), backings[i]->normal, link.share, backings[i]->depth, TP_LEAST_BACKING);
    at->sound = at->sound && TP_PUSH(at->room->links, link);
  }
  return true;
}

static void find_paths(path_search *at) {
  tp_load_paths *room = at->room;
  room->paths.count = room->links.count = 0;
  for (uint32_t i = 0; i < room->loads.count && at->sound; i++) {
    tp_path_link load = room->loads.items[i];
    uint32_t first = room->links.count;
    load.share = 1;
    at->sound = TP_PUSH(room->links, load);
    if (at->sound && follow(at, near_side(&load), tp_neg(normal_of(&load)), 1, UINT32_MAX,
                            load.press ? TP_LEAST_BODY_BACKING : TP_LEAST_BACKING))
      at->sound = at->sound && TP_PUSH(room->paths, (tp_load_path){first, .count = room->links.count - first});
    else
      room->links.count = first;
  }
}

static void mark_contacts(const path_search *at) {
  for (uint32_t i = 0; i < at->room->links.count; i++) {
    const tp_path_link *link = &at->room->links.items[i];
    if (!link->press || !(end_inverse_mass(link, at->division->motion) > 0)) continue;
    link->press->on_load_path = true;
    at->bodies->found.items[link->set->body_contacts.first + link->press->contact].on_load_path = true;
  }
}

// ---- Solving them

// What the two kinds of contact have alike. The way and the traction are those of the contact's own first side.
typedef struct multipliers {
  float *push;
  tp_vec3 *traction;
  float friction;
} multipliers;

static multipliers multipliers_of(const tp_path_link *link) {
  if (link->press) return (multipliers){&link->press->push, &link->press->traction, link->press->friction};
  return (multipliers){&link->skin->push, &link->skin->traction, link->skin->friction};
}

static float inverse_mass_of(const tp_path_link *links, uint32_t count, const tp_motion *motion, tp_vec3 direction) {
  float sum = 0;
  for (const tp_path_link *link = links; link < links + count; link++)
    if (link->ends) sum += link->share * far_inverse_mass(link, motion, direction);
  return sum;
}

static void shove_far_side(const tp_path_link *link, const tp_point_division *division, tp_vec3 shove) {
  if (link->press) {
    tp_handle_shove(link->press->handle, division->motion, shove, division->step.substep_seconds);
    return;
  }
  link_side far = far_side(link);
  tp_feature_shove(far.set, far.feature, far.weights, shove);
}

// A load may leave a light side pressed into something still. Making all of that up at once would throw the load.
static float excused_overlap(const tp_path_link *link) {
  return link->press && !link->press->on_load_path ? (1 - TP_HELD_RECOVERY) * tp_max(-link->press->gap, 0) : 0;
}

// C = Σ share · (gap + n·u) over the links, and the slip is the load's way over the far ends. Then as for one contact,
// with the inverse masses of those alone, and the least friction of any link. Returns the size of its shove.
static float project_path(tp_load_path *path, const tp_path_link *links, const tp_point_division *division) {
  tp_vec3 normal = tp_neg(normal_of(links)), slip = {0};
  float gap = 0, friction = FLT_MAX;
  for (const tp_path_link *link = links; link < links + path->count; link++) {
    tp_vec3 way = way_of(link, division);
    gap += link->share * (gap_of(link, way) + excused_overlap(link));
    slip = tp_add_scaled(slip, way, link == links ? -1 : link->share);
    friction = tp_min(friction, multipliers_of(link).friction);
  }
  float inverse_mass = inverse_mass_of(links, path->count, division->motion, normal);
  if (!(inverse_mass > 0)) return 0;
  float push = tp_max(-gap / inverse_mass, -path->push);
  path->push += push;
  slip = tp_add_scaled(slip, normal, -tp_dot(slip, normal));
  inverse_mass = inverse_mass_of(links, path->count, division->motion, tp_normalize(slip));
  tp_vec3 drag = {0};
  // A slip whose square is lost has no direction, and would seem to meet an endless mass.
  if (inverse_mass > 0 && tp_dot(slip, slip) >= FLT_MIN && !(links->press && links->press->settled))
    drag = tp_traction_add(&path->traction, tp_scale(slip, -1 / inverse_mass), friction * path->push);
  for (const tp_path_link *link = links; link < links + path->count; link++) {
    multipliers each = multipliers_of(link);
    float share = link == links ? -1 : link->share;
    *each.push = tp_max(*each.push + link->share * push, 0);
    *each.traction = tp_add_scaled(*each.traction, drag, share * sign_of(link));
    if (link->ends) shove_far_side(link, division, tp_scale(tp_add_scaled(drag, normal, push), -share));
  }
  return fabsf(push) + tp_length(drag);
}

// Likewise for the link's own contact.
static float project_link(const tp_path_link *link, const tp_point_division *division) {
  multipliers own = multipliers_of(link);
  float push = *own.push;
  tp_vec3 traction = *own.traction;
  if (link->press)
    tp_body_press_project(link->press, link->set, division);
  else
    tp_skin_contact_project(link->skin);
  return fabsf(*own.push - push) + tp_length(tp_sub(*own.traction, traction));
}

void tp_load_paths_solve(tp_load_paths *room, tp_body_contacts *bodies, tp_skin_contacts *skins,
                         const tp_point_island *island) {
  path_search at = {room, bodies, skins, island, &island->division, .sound = true};
  room->loads.count = 0;
  if (island->stride) visit_presses(&at, list_load, true);
  if (!room->loads.count && !island->first->next_in_island) return;
  // Like layers have many times as many contacts that are near as ones that push, and need only those.
  uint32_t body_loads = room->loads.count;
  bool layers = !at.heavy;
  TP_EACH_ISLAND_SET(island, set) layers &= is_open(&set->skin);
  if (layers) {
    list_near_skins(&at, false);
    visit_skins(&at, list_load, true);
  }
  if (!layers || at.heavy) {
    room->loads.count = body_loads;
    list_near_skins(&at, true);
    visit_skins(&at, list_load, true);
  }
  island->division.step.world->out_of_memory |= !at.sound;
  if (!room->loads.count) return;
  find_backings(&at);
  find_paths(&at);
  mark_contacts(&at);
  island->division.step.world->out_of_memory |= !at.sound;
  int passes = at.heavy ? MOST_PASSES : LIKE_LAYER_PASSES;
  for (int pass = 0; at.sound && pass < passes && !tp_cancelled(room->links.count); pass++) {
    float change = 0, load = 0;
    for (uint32_t i = 0; i < room->paths.count; i++) {
      tp_load_path *path = &room->paths.items[i];
      change += project_path(path, room->links.items + path->first, at.division);
      load += *multipliers_of(room->links.items + path->first).push;
    }
    // The loads have backed off, so their light sides follow before they press on the layers behind.
    for (uint32_t i = 0; pass == 0 && i < room->paths.count; i++)
      project_link(&room->links.items[room->paths.items[i].first], at.division);
    for (uint32_t i = room->links.count; i-- > 0;) change += project_link(&room->links.items[i], at.division);
    if (change <= TP_LOAD_PATH_TOLERANCE * load) return;
  }
}
