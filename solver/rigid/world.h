// All the rigid bodies of a scene, and which of them are awake. Bodies are named by ids, which are reused.
#pragma once

#include "solver/collision/broad.h"
#include "solver/core/event.h"
#include "solver/core/index_map.h"
#include "solver/rigid/body.h"
#include "solver/rigid/contact.h"

// A hit on an armed body that is hard enough to release it; or on a wedged piece, which is then its own `by`.
typedef struct tp_impact {
  uint32_t body, by; // `by` is TP_NONE if what hits it is not a rigid body
  uint64_t by_order;
  float speed;
  tp_dvec3 point;
  struct tp_object *by_object; // only if that is not a rigid body
  float time;                  // within the step, which sets it
} tp_impact;

// What is to happen within the step to a body that is armed, or to a cluster that pins hold: a hit by another that is
// not simulated; or, if `by` is TP_NONE, a jolt, in which its own velocities jump.
typedef struct tp_keyed_meeting {
  uint32_t body, by;
  uint64_t order, by_order;
  uint32_t tick; // for a hit, the earliest at which it can be
  tp_dvec3 point;
  tp_vec3 velocity; // there: of `by` over the body; or the body's own before the jolt
  // Of a hit.
  uint32_t element;
  float speed;
  tp_vec3 normal; // into the body
  // Of a jolt. The jumps are in the frame of the cluster's whole, at its origin.
  tp_vec3 spin, jump, spin_jump;
} tp_keyed_meeting;

// What acted on a glued cluster in this pass, other than its contacts.
typedef struct tp_load {
  uint32_t body, by; // `by` may be TP_NONE
  tp_dvec3 point;
  tp_vec3 impulse, angular_impulse;
} tp_load;

// How often a guard has overridden a result.
typedef struct tp_guards {
  uint64_t stopped_short; // a body was kept from passing into something immovable
  uint64_t pushed_apart;  // a contact's overlap was lessened by moving its bodies
  uint64_t taken_back;    // a body was met by another after it had gone ahead
  uint64_t coarse;        // a body got fewer passes or substeps than it needed
  uint64_t unstable;      // a body's numbers stopped being finite
} tp_guards;

// Which of a body's contacts must be made anew for this pass. Of two bodies' movements their bitwise or counts.
typedef enum tp_movement {
  TP_MOVEMENT_NONE = 0,
  TP_MOVEMENT_SHIFT = 1, // those whose other body has not shifted with it
  TP_MOVEMENT_TURN = 3,  // all
} tp_movement;

// Start it zeroed. Each list of ids has room for all that it could hold, so only adding a body, pair or contact can
// fail.
typedef struct tp_world {
  TP_ARRAY(tp_body) bodies;
  tp_indices free_bodies;
  tp_indices awake;        // dynamic bodies that do not sleep, and driven ones that move
  tp_indices places;       // for each body, 1 more than its index in `awake`; 0 if it is not there
  tp_indices slots;        // for each body, its row in the motion of the pass under way; 0 if it has none
  TP_ARRAY(uint8_t) moved; // for each body, a tp_movement
  tp_indices misplaced;    // bodies whose entry in the broad phase is out of date
  tp_indices search;       // room for a walk over bodies
  uint32_t mark;           // of the latest search
  tp_broad broad;

  TP_ARRAY(tp_pair) pairs;
  tp_indices free_pairs;
  tp_indices active_pairs; // those with an awake body, or that are stale
  tp_index_map pair_index;

  TP_ARRAY(tp_contact) contacts;
  tp_indices free_contacts;
  tp_indices active_contacts;        // those of the active pairs
  TP_ARRAY(uint16_t) active_buckets; // beside each, so that sorting them reads no contact

  TP_ARRAY(tp_impact) impacts;
  TP_ARRAY(tp_keyed_meeting) meetings;
  TP_ARRAY(tp_event) events;
  TP_ARRAY(tp_load) loads;
  tp_indices splits;  // glued clusters whose bonds have broken; and, once they are split, their new parts too
  tp_indices coupled; // the bodies that a solver of whole steps acts on in this one, but for static ones
  bool has_glue;
  bool has_paths;   // some body is on one in this step
  bool holds_loads; // some body may in this step
  bool deforms;     // some body does in this step
  bool overlaps;    // some contact may have an `overlap`
  tp_guards guards;
  uint32_t tick;         // of the round under way
  uint32_t link_count;   // over all pairs
  uint64_t kind_changes; // of bodies, so far
  uint32_t max_pairs;    // 0 for no limit
  bool crowded;          // more pairs than that were wanted since this was last cleared
  bool out_of_memory;    // something was left undone since this was last cleared
} tp_world;

void tp_world_free(tp_world *world);

// Makes room for that many more bodies. False when memory runs out.
bool tp_world_reserve(tp_world *world, size_t more);

// An absent body at the origin, in reserved room.
uint32_t tp_world_add(tp_world *world, const tp_solid *solid, const tp_body_properties *properties, uint64_t order);
void tp_world_remove(tp_world *world, uint32_t id);

static inline tp_body *tp_world_body(const tp_world *world, uint32_t id) { return &world->bodies.items[id]; }
static inline bool tp_world_will_split(const tp_world *world, uint32_t id) {
  for (uint32_t i = 0; i < world->splits.count; i++)
    if (world->splits.items[i] == id) return true;
  return false;
}

static inline bool tp_world_is_awake(const tp_world *world, uint32_t id) { return world->places.items[id] != 0; }

// Has the body keep in step with the solvers of whole steps. `id` may be TP_NONE.
void tp_world_couple(tp_world *world, uint32_t id);
void tp_world_uncouple_all(tp_world *world);

// A body that turns dynamic is awake, and any other is not.
void tp_world_set_kind(tp_world *world, uint32_t id, tp_body_kind kind);

// Call it after changing a body's pose or properties by hand. It wakes the body and those that rest on it.
void tp_world_disturb(tp_world *world, uint32_t id);

// The same, for a new solid. The element's origin stays where it is.
void tp_world_set_solid(tp_world *world, uint32_t id, const tp_solid *solid);

// Wakes a dynamic body with all that it touches, and starts its time at rest again; or tells that a driven body moves.
void tp_world_wake(tp_world *world, uint32_t id);

// Stops a body dead. Dynamic bodies that touch must all be stopped together.
void tp_world_stop(tp_world *world, uint32_t id);

// For loading: touches nothing but the list of awake bodies.
void tp_world_set_awake(tp_world *world, uint32_t id, bool awake);

// Notes that the body's entry in the broad phase is out of date.
void tp_world_misplace(tp_world *world, uint32_t id);

// Tells the glue of a cluster, whose solid has `elements`, of an impulse over this pass. Call it in a fixed order.
void tp_world_load(tp_world *world, tp_load load);

void tp_world_raise(tp_world *world, tp_event event);

// An event of the body, and of the other unless that is TP_NONE.
tp_event tp_world_event(const tp_world *world, tp_event_type type, uint32_t id, uint32_t other);
