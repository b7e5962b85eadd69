#include "solver/rigid/world.h"

#include "solver/rigid/contact_graph.h"
#include "solver/rigid/pairs.h"

#define EACH_ARRAY(DO) \
  DO(bodies); \
  DO(free_bodies); \
  DO(awake); \
  DO(places); \
  DO(slots); \
  DO(moved); \
  DO(misplaced); \
  DO(search); \
  DO(pairs); \
  DO(free_pairs); \
  DO(active_pairs); \
  DO(contacts); \
  DO(free_contacts); \
  DO(active_contacts); \
  DO(active_buckets); \
  DO(impacts); \
  DO(meetings); \
  DO(events); \
  DO(loads); \
  DO(coupled); \
  DO(splits)

void tp_world_free(tp_world *world) {
#define RELEASE(name) TP_RELEASE(world->name)
  EACH_ARRAY(RELEASE);
  tp_broad_free(&world->broad);
  tp_index_map_free(&world->pair_index);
}

bool tp_world_reserve(tp_world *world, size_t more) {
  size_t wanted = world->bodies.count + (more > world->free_bodies.count ? more - world->free_bodies.count : 0);
  return TP_RESERVE(world->bodies, wanted) && TP_RESERVE(world->free_bodies, wanted) &&
         TP_RESERVE(world->awake, wanted) && TP_RESERVE(world->places, wanted) && TP_RESERVE(world->slots, wanted) &&
         TP_RESERVE(world->moved, wanted) && TP_RESERVE(world->misplaced, wanted) && TP_RESERVE(world->search, wanted);
}

uint32_t tp_world_add(tp_world *world, const tp_solid *solid, const tp_body_properties *properties, uint64_t order) {
  bool reused = world->free_bodies.count > 0;
  uint32_t id = reused ? world->free_bodies.items[--world->free_bodies.count] : world->bodies.count++;
  tp_body *body = tp_world_body(world, id);
  bool listed = reused && body->listed;
  *body = (tp_body){.center = solid->center,
                    .rotation = TP_QUAT_IDENTITY,
                    .solid = solid,
                    .properties = properties,
                    .order = order,
                    .bounds = TP_BOX_EMPTY,
                    .fat_bounds = TP_BOX_EMPTY,
                    .mass = 1,
                    .horizon = FLT_MAX,
                    .first_pair = TP_NONE,
                    .listed = listed};
  world->places.items[id] = 0;
  world->slots.items[id] = 0;
  world->moved.items[id] = TP_MOVEMENT_NONE;
  return id;
}

void tp_world_remove(tp_world *world, uint32_t id) {
  tp_world_set_kind(world, id, TP_BODY_ABSENT);
  TP_EACH_PAIR(world, id, pair) tp_pair_remove(world, pair);
  tp_world_body(world, id)->solid = NULL;
  world->free_bodies.items[world->free_bodies.count++] = id;
}

void tp_world_misplace(tp_world *world, uint32_t id) {
  tp_body *body = tp_world_body(world, id);
  if (!body->listed) world->misplaced.items[world->misplaced.count++] = id;
  body->listed = true;
}

static void join_awake(tp_world *world, uint32_t id) {
  world->awake.items[world->awake.count++] = id;
  world->places.items[id] = world->awake.count;
  tp_world_body(world, id)->rest_steps = 0;
  tp_world_body(world, id)->horizon = FLT_MAX;
  tp_world_misplace(world, id);
}

static void leave_awake(tp_world *world, uint32_t id) {
  uint32_t place = world->places.items[id];
  if (!place) return;
  uint32_t moved = world->awake.items[--world->awake.count];
  world->awake.items[place - 1] = moved;
  world->places.items[moved] = place;
  world->places.items[id] = 0;
  world->moved.items[id] = TP_MOVEMENT_NONE;
  tp_world_body(world, id)->coupled = false;
  tp_world_body(world, id)->horizon = FLT_MAX;
  tp_world_misplace(world, id);
}

void tp_world_set_awake(tp_world *world, uint32_t id, bool awake) {
  leave_awake(world, id);
  if (awake) join_awake(world, id);
  tp_world_misplace(world, id);
}

static bool sleeps(const tp_world *world, uint32_t id) {
  return tp_world_body(world, id)->kind == TP_BODY_DYNAMIC && !tp_world_is_awake(world, id);
}

// Wakes all that is bound to the bodies from index `first` of the awake list on, which serves as the search's queue.
static void spread_waking(tp_world *world, uint32_t first) {
  for (uint32_t i = first; i < world->awake.count; i++) {
    uint32_t id = world->awake.items[i];
    TP_EACH_PAIR(world, id, pair) {
      tp_pair_activate(world, pair);
      uint32_t other = tp_pair_other(&world->pairs.items[pair], id);
      if (!tp_pair_binds(&world->pairs.items[pair]) || !sleeps(world, other)) continue;
      join_awake(world, other);
      tp_world_raise(world, tp_world_event(world, TP_EVENT_WAKE, other, TP_NONE));
    }
  }
}

void tp_world_wake(tp_world *world, uint32_t id) {
  tp_body *body = tp_world_body(world, id);
  body->rest_steps = 0;
  if (tp_world_is_awake(world, id) || body->kind == TP_BODY_ABSENT || body->kind == TP_BODY_STATIC) return;
  if (body->kind == TP_BODY_DYNAMIC)
    tp_world_raise(world, tp_world_event(world, TP_EVENT_WAKE, id, TP_NONE));
  else
    body->unpaired = true;
  join_awake(world, id);
  spread_waking(world, world->awake.count - 1);
}

void tp_world_stop(tp_world *world, uint32_t id) {
  tp_body *body = tp_world_body(world, id);
  body->velocity = body->spin = (tp_vec3){0};
  if (!tp_world_is_awake(world, id)) return;
  leave_awake(world, id);
  TP_EACH_PAIR(world, id, pair) {
    // A driven body has moved since its pairs were last collided.
    if (body->kind != TP_BODY_DYNAMIC) tp_pair_refresh(world, pair);
    tp_pair_settle(world, pair);
  }
}

static void wake_bound(tp_world *world, uint32_t id) {
  TP_EACH_PAIR(world, id, pair) {
    uint32_t other = tp_pair_other(&world->pairs.items[pair], id);
    if (tp_pair_binds(&world->pairs.items[pair]) && tp_world_body(world, other)->kind == TP_BODY_DYNAMIC)
      tp_world_wake(world, other);
  }
}

static void renew_pairs(tp_world *world, uint32_t id) {
  TP_EACH_PAIR(world, id, pair) tp_pair_refresh(world, pair);
  tp_body *body = tp_world_body(world, id);
  body->unpaired = true;
  body->fat_bounds = TP_BOX_EMPTY;
  tp_world_misplace(world, id);
}

void tp_world_disturb(tp_world *world, uint32_t id) {
  tp_body_kind kind = tp_world_body(world, id)->kind;
  if (kind == TP_BODY_ABSENT) return;
  if (kind == TP_BODY_DYNAMIC) tp_world_wake(world, id);
  wake_bound(world, id);
  renew_pairs(world, id);
}

void tp_world_set_solid(tp_world *world, uint32_t id, const tp_solid *solid) {
  tp_body *body = tp_world_body(world, id);
  tp_dvec3 shift = tp_drotate(tp_quat_widen(body->rotation), tp_dsub(solid->center, body->solid->center));
  body->center = tp_dadd(body->center, shift);
  body->solid = solid;
  tp_world_disturb(world, id);
}

void tp_world_set_kind(tp_world *world, uint32_t id, tp_body_kind kind) {
  tp_body *body = tp_world_body(world, id);
  if (body->kind == kind) return;
  wake_bound(world, id);
  TP_EACH_PAIR(world, id, pair) {
    // Contacts are coloured by what moves, and a touch means something else to a ghost.
    tp_contacts_clear(world, pair);
    if (kind == TP_BODY_ABSENT || kind == TP_BODY_GHOST || body->kind == TP_BODY_GHOST)
      tp_pair_set_touching(world, pair, false, 0, (tp_dvec3){0});
    if (kind == TP_BODY_ABSENT && !world->pairs.items[pair].links) tp_pair_remove(world, pair);
  }
  leave_awake(world, id);
  body->kind = (uint8_t)kind;
  world->kind_changes++;
  body->division = (tp_division){0};
  body->supported = body->on_path = false;
  if (kind == TP_BODY_DYNAMIC) join_awake(world, id);
  renew_pairs(world, id);
  if (kind != TP_BODY_ABSENT) return;
  tp_broad_put(&world->broad, id, body->set, TP_BROAD_NOWHERE, body->fat_bounds);
  body->set = TP_BROAD_NOWHERE;
}

void tp_world_load(tp_world *world, tp_load load) { world->out_of_memory |= !TP_PUSH(world->loads, load); }

void tp_world_raise(tp_world *world, tp_event event) {
  if (!TP_PUSH(world->events, event)) world->out_of_memory = true;
}

tp_event tp_world_event(const tp_world *world, tp_event_type type, uint32_t id, uint32_t other) {
  const tp_body *body = tp_world_body(world, id);
  tp_event event = {.type = type, .object = body->properties->owner, .element = tp_body_element(body)};
  if (other != TP_NONE) {
    event.other = tp_world_body(world, other)->properties->owner;
    event.other_element = tp_body_element(tp_world_body(world, other));
  }
  return event;
}

void tp_world_couple(tp_world *world, uint32_t id) {
  if (id == TP_NONE) return;
  tp_body *body = tp_world_body(world, id);
  if (body->kind == TP_BODY_STATIC) return;
  body->coupled = tp_world_is_awake(world, id);
  if (body->in_coupled) return;
  body->in_coupled = TP_PUSH(world->coupled, id);
  world->out_of_memory |= !body->in_coupled;
}

void tp_world_uncouple_all(tp_world *world) {
  for (uint32_t i = 0; i < world->coupled.count; i++) {
    tp_body *body = tp_world_body(world, world->coupled.items[i]);
    body->coupled = body->in_coupled = false;
  }
  world->coupled.count = 0;
}
