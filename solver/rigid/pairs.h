// The graph of pairs and contacts between bodies.
#pragma once

#include "solver/rigid/world.h"

// Which of the pair's two bodies that is.
static inline int tp_pair_side(const tp_pair *pair, uint32_t body) { return pair->bodies[1] == body; }
static inline uint32_t tp_pair_other(const tp_pair *pair, uint32_t body) {
  return pair->bodies[!tp_pair_side(pair, body)];
}

// Whether the bodies hold each other, and so sleep and wake together.
static inline bool tp_pair_binds(const tp_pair *pair) { return pair->first_contact != TP_NONE || pair->links; }

// Runs its statement with `id` as each pair of a body, in no promised order. The statement may remove that pair.
#define TP_EACH_PAIR(world, body, id) \
  for (uint32_t id = tp_world_body(world, body)->first_pair, id##_next = 0; \
       id != TP_NONE && \
       (id##_next = (world)->pairs.items[id].next[tp_pair_side(&(world)->pairs.items[id], body)], true); \
       id = id##_next)

// Whether two bodies of their present kinds and layers have anything to do with each other.
bool tp_pair_is_wanted(const tp_world *world, uint32_t a, uint32_t b);

uint32_t tp_pair_find(const tp_world *world, uint32_t a, uint32_t b);
bool tp_pairs_reserve(tp_world *world, size_t more);

// A stale, active pair in reserved room.
uint32_t tp_pair_add(tp_world *world, uint32_t a, uint32_t b);
void tp_pair_remove(tp_world *world, uint32_t id);

// Makes it stale and active, after a change to one of its bodies.
void tp_pair_refresh(tp_world *world, uint32_t id);

// Raises the event, if any, for a watched pair that starts or stops touching.
void tp_pair_set_touching(tp_world *world, uint32_t id, bool touching, float speed, tp_dvec3 point);
// The same, for what happens so many ticks after the world's present.
void tp_pair_set_touching_later(tp_world *world, uint32_t id, bool touching, float speed, tp_dvec3 point,
                                uint32_t ticks);

void tp_pair_activate(tp_world *world, uint32_t id);

// Deactivates it, unless it is stale or has an awake body.
void tp_pair_settle(tp_world *world, uint32_t id);

// Joints link two bodies, so that they sleep and wake together, and may shield them from each other. A link needs a
// reserved pair, and must be undone before either body is removed.
void tp_pair_link(tp_world *world, uint32_t a, uint32_t b, bool collide);
void tp_pair_unlink(tp_world *world, uint32_t a, uint32_t b, bool collide);

static inline bool tp_body_has_contact(const tp_world *world, uint32_t id) {
  TP_EACH_PAIR(world, id, pair) {
    if (world->pairs.items[pair].first_contact != TP_NONE) return true;
  }
  return false;
}
