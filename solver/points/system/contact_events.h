// What the sets touch, for events and queries. Looking changes nothing that the simulation depends on.
#pragma once

#include "solver/points/contacts/neighbours.h"
#include "solver/points/system/system.h"

// One of two that may touch: a set, or else a rigid body.
typedef struct tp_party {
  tp_point_set *set;
  uint32_t body;
  const tp_body_properties *properties;
  tp_body_kind kind; // for a set, that of a body in its role
} tp_party;

static inline tp_party tp_set_party(tp_point_set *set) { return (tp_party){set, TP_NONE, &set->properties, set->kind}; }

static inline tp_party tp_body_party(const tp_world *world, uint32_t id) {
  return (tp_party){NULL, id, tp_world_body(world, id)->properties, tp_world_body(world, id)->kind};
}

// Whether their kinds and layers make anything of a touch.
bool tp_parties_meet(tp_party a, tp_party b);

// A touch that holds now, or will within the step. There may be several for two elements.
typedef struct tp_sighting {
  tp_party parties[2];  // the first is a set
  uint32_t elements[2]; // of an edge or a face, the nearest corner
  tp_dvec3 place;
  tp_vec3 normal; // toward the first
  float speed;    // of closing, along that
  bool barely;    // they are only near enough for a touch to go on, not to begin
} tp_sighting;

typedef struct tp_lookout {
  bool (*wants)(void *context, tp_party a, tp_party b); // of those that meet; it is asked again as the search goes on
  void (*see)(void *context, const tp_sighting *sighting);
  void *context;
} tp_lookout;

// Room that is kept between searches. Start it zeroed.
typedef struct tp_sight {
  tp_body_search bodies;
  tp_skin_search skins;
  tp_census census;
} tp_sight;

void tp_sight_free(tp_sight *room);
size_t tp_sight_bytes(const tp_sight *room);

// Once it is settled which sets are active.
void tp_points_look(tp_sight *room, const tp_points *points, const tp_step_context *step, tp_lookout lookout);

// Between steps, for what touches as things stand. False when memory runs out.
bool tp_points_look_now(const tp_points *points, tp_world *world, tp_lookout lookout);
