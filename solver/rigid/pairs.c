#include "solver/rigid/pairs.h"

#include "solver/rigid/contact_graph.h"
#include "solver/rigid/pair_key.h"

// Of two bodies that are not dynamic.
static bool notices(const tp_body *body, const tp_body *other, bool either_moves) {
  if (body->kind == TP_BODY_GHOST) return other->kind == TP_BODY_DRIVEN || other->kind == TP_BODY_ARMED;
  if (tp_body_is_held_cluster(body)) return either_moves && other->kind != TP_BODY_GHOST;
  return body->kind == TP_BODY_ARMED && either_moves;
}

bool tp_pair_is_wanted(const tp_world *world, uint32_t a, uint32_t b) {
  const tp_body *first = tp_world_body(world, a), *second = tp_world_body(world, b);
  if (first->kind == TP_BODY_ABSENT || second->kind == TP_BODY_ABSENT) return false;
  if (first->kind != TP_BODY_DYNAMIC && second->kind != TP_BODY_DYNAMIC) {
    if (first->properties == second->properties || (first->solid->concave && second->solid->concave)) return false;
    bool moves = tp_world_is_awake(world, a) || tp_world_is_awake(world, b);
    if (!notices(first, second, moves) && !notices(second, first, moves)) return false;
  }
  const tp_body_properties *own = first->properties;
  return tp_properties_collide(own, second->properties) &&
         !(own == second->properties && own->interlock && own->interlock(first, second));
}

uint32_t tp_pair_find(const tp_world *world, uint32_t a, uint32_t b) {
  return tp_index_map_find(&world->pair_index, tp_pair_key(a, b));
}

bool tp_pairs_reserve(tp_world *world, size_t more) {
  size_t used = world->pair_index.count + more, wanted = used > world->pairs.count ? used : world->pairs.count;
  return TP_RESERVE(world->pairs, wanted) && TP_RESERVE(world->free_pairs, wanted) &&
         TP_RESERVE(world->active_pairs, wanted) && tp_index_map_reserve(&world->pair_index, used);
}

// The narrow phase works around the first body, where floats are finest if that is the smaller.
static bool goes_first(const tp_body *a, const tp_body *b) {
  if (a->solid->concave != b->solid->concave) return b->solid->concave;
  float size_a = a->solid->collider.outer_radius, size_b = b->solid->collider.outer_radius;
  return size_a != size_b ? size_a < size_b : a->order < b->order;
}

static bool watches(const tp_body *body) {
  return body->kind == TP_BODY_ARMED || body->kind == TP_BODY_GHOST || body->properties->report_contacts;
}

static void swap(uint32_t ends[2]) {
  uint32_t first = ends[0];
  ends[0] = ends[1];
  ends[1] = first;
}

void tp_pair_refresh(tp_world *world, uint32_t id) {
  tp_pair *pair = &world->pairs.items[id];
  const tp_body *a = tp_world_body(world, pair->bodies[0]), *b = tp_world_body(world, pair->bodies[1]);
  if (!goes_first(a, b)) {
    tp_contacts_clear(world, id);
    swap(pair->bodies);
    swap(pair->next);
    swap(pair->previous);
    pair->cache = (tp_collide_cache){{0}};
  }
  pair->watched = watches(a) || watches(b);
  pair->solid = (a->kind == TP_BODY_DYNAMIC || b->kind == TP_BODY_DYNAMIC) && a->kind != TP_BODY_GHOST &&
                b->kind != TP_BODY_GHOST;
  pair->touching &= pair->watched;
  pair->stale = true;
  tp_pair_activate(world, id);
}

uint32_t tp_pair_add(tp_world *world, uint32_t a, uint32_t b) {
  uint32_t id = world->free_pairs.count ? world->free_pairs.items[--world->free_pairs.count] : world->pairs.count++;
  tp_pair *pair = &world->pairs.items[id];
  *pair = (tp_pair){.bodies = {a, b}, .previous = {TP_NONE, TP_NONE}, .slot = TP_NONE, .first_contact = TP_NONE};
  for (int side = 0; side < 2; side++) {
    tp_body *body = tp_world_body(world, pair->bodies[side]);
    pair->next[side] = body->first_pair;
    if (body->first_pair != TP_NONE) {
      tp_pair *next = &world->pairs.items[body->first_pair];
      next->previous[tp_pair_side(next, pair->bodies[side])] = id;
    }
    body->first_pair = id;
  }
  tp_index_map_add(&world->pair_index, tp_pair_key(a, b), id);
  tp_pair_refresh(world, id);
  return id;
}

static void deactivate(tp_world *world, uint32_t id) {
  tp_pair *pair = &world->pairs.items[id];
  if (pair->slot == TP_NONE) return;
  uint32_t moved = world->active_pairs.items[--world->active_pairs.count];
  world->active_pairs.items[pair->slot] = moved;
  world->pairs.items[moved].slot = pair->slot;
  pair->slot = TP_NONE;
  tp_contacts_deactivate(world, id);
}

void tp_pair_remove(tp_world *world, uint32_t id) {
  tp_pair_set_touching(world, id, false, 0, (tp_dvec3){0});
  tp_contacts_clear(world, id);
  deactivate(world, id);
  tp_pair *pair = &world->pairs.items[id];
  for (int side = 0; side < 2; side++) {
    uint32_t body = pair->bodies[side], next = pair->next[side], previous = pair->previous[side];
    tp_pair *pairs = world->pairs.items;
    if (next != TP_NONE) pairs[next].previous[tp_pair_side(&pairs[next], body)] = previous;
    if (previous != TP_NONE)
      pairs[previous].next[tp_pair_side(&pairs[previous], body)] = next;
    else
      tp_world_body(world, body)->first_pair = next;
  }
  tp_index_map_remove(&world->pair_index, tp_pair_key(pair->bodies[0], pair->bodies[1]), id);
  pair->bodies[0] = TP_NONE;
  world->free_pairs.items[world->free_pairs.count++] = id;
}

void tp_pair_set_touching(tp_world *world, uint32_t id, bool touching, float speed, tp_dvec3 point) {
  tp_pair_set_touching_later(world, id, touching, speed, point, 0);
}

void tp_pair_set_touching_later(tp_world *world, uint32_t id, bool touching, float speed, tp_dvec3 point,
                                uint32_t ticks) {
  tp_pair *pair = &world->pairs.items[id];
  if (pair->touching == touching) return;
  pair->touching = touching;
  for (int side = 0; side < 2; side++) {
    const tp_body *body = tp_world_body(world, pair->bodies[side]), *other = tp_world_body(world, pair->bodies[!side]);
    bool ghost = body->kind == TP_BODY_GHOST;
    if (!ghost && !(touching && body->properties->report_contacts && other->kind != TP_BODY_GHOST)) continue;
    tp_event_type type = !ghost ? TP_EVENT_CONTACT : touching ? TP_EVENT_ENTER : TP_EVENT_LEAVE;
    tp_event event = tp_world_event(world, type, pair->bodies[side], pair->bodies[!side]);
    event.tick = world->tick + ticks;
    event.has_impact = touching;
    event.speed = speed;
    event.point = point;
    if (touching)
      event.element = tp_body_element_at(body, point), event.other_element = tp_body_element_at(other, point);
    tp_world_raise(world, event);
  }
}

void tp_pair_activate(tp_world *world, uint32_t id) {
  tp_pair *pair = &world->pairs.items[id];
  if (pair->slot != TP_NONE) return;
  pair->slot = world->active_pairs.count++;
  world->active_pairs.items[pair->slot] = id;
  tp_contacts_activate(world, id);
}

void tp_pair_settle(tp_world *world, uint32_t id) {
  const tp_pair *pair = &world->pairs.items[id];
  if (!pair->stale && !tp_world_is_awake(world, pair->bodies[0]) && !tp_world_is_awake(world, pair->bodies[1]))
    deactivate(world, id);
}

static void count_link(tp_world *world, uint32_t id, bool collide, int change) {
  tp_pair *pair = &world->pairs.items[id];
  pair->links = (uint16_t)(pair->links + change);
  world->link_count += (uint32_t)change;
  if (!collide) pair->shields = (uint16_t)(pair->shields + change);
  tp_pair_refresh(world, id);
  for (int side = 0; side < 2; side++)
    if (tp_world_body(world, pair->bodies[side])->kind == TP_BODY_DYNAMIC) tp_world_wake(world, pair->bodies[side]);
}

void tp_pair_link(tp_world *world, uint32_t a, uint32_t b, bool collide) {
  uint32_t id = tp_pair_find(world, a, b);
  count_link(world, id == TP_NONE ? tp_pair_add(world, a, b) : id, collide, 1);
}

void tp_pair_unlink(tp_world *world, uint32_t a, uint32_t b, bool collide) {
  count_link(world, tp_pair_find(world, a, b), collide, -1);
}
