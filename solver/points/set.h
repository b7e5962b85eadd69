// A set of points: the elements of one soft body, chain or heap of particles, as the point solver sees them.
#pragma once

#include "solver/core/archive.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/points/components.h"
#include "solver/points/division.h"
#include "solver/points/working_set.h"

enum {
  TP_POINT_PINNED = 1 << 0, // the timeline moves it
  TP_POINT_HELD = 1 << 1,   // its owner keeps it where it is
  TP_POINT_ABSENT = 1 << 2, // it neither moves nor collides
  TP_POINT_LED = 1 << 3,    // it goes on at its velocity, for this step only
  TP_POINT_ASLEEP = 1 << 4, // of a loose set: it has stopped, with the group that it touches
};

enum { TP_STEPS_BETWEEN_CHORES = 16, TP_POINTS_PER_TASK = 2048 };

// In place of an attached body: the point does not collide with other sets.
#define TP_ATTACHED_TO_SET (TP_NONE - 1)

// A place relative to the set's origin.
typedef struct tp_point_row {
  alignas(16) tp_vec3 at;
  float inverse_mass; // 0 unless the simulation may move the point
} tp_point_row;

// A symmetric matrix R, in 1/s. Once the division h is known it is (I + h R)⁻¹.
typedef struct tp_air_drag {
  float xx, yy, zz, xy, xz, yz;
} tp_air_drag;

// An array for each number of the points. See columns/columns.h.
typedef struct tp_point_columns {
  float *at[3], *velocities[3], *impulses[3], *inverse_masses;
} tp_point_columns;

typedef struct tp_point_set tp_point_set;

// Something that will touch a point within the coming step.
typedef struct tp_point_hit {
  uint32_t point, by_element;
  struct tp_object *by;
  float speed; // of closing, along the normal
} tp_point_hit;

// The owner's constraints, which work on `rows`. All are optional, and all but the last five run only
// while the set is live.
typedef struct tp_point_hooks {
  // Before the substeps, with the rows' masses known. It may raise the set's `demand`. False when memory runs out.
  bool (*begin)(tp_point_set *set, const tp_step_context *step);
  // After that, with the island's answer. False when memory runs out.
  bool (*divide)(tp_point_set *set, const tp_point_division *division);
  // At the start of each division. It may add to `impulses`, and change the free points' velocities.
  void (*accelerate)(tp_point_set *set, const tp_point_division *division);
  // In each of its passes, before the attachments and contacts. `previous` holds the places at its start, and `rows`
  // begin as the predicted ones. Velocities follow from what it moves.
  void (*project)(tp_point_set *set, const tp_point_division *division, uint32_t round);
  // At its end, with the new velocities.
  void (*relax)(tp_point_set *set, const tp_point_division *division);
  // After the last, before the points take their travels.
  void (*end)(tp_point_set *set, const tp_step_context *step);
  // With the new positions in place.
  void (*finish)(tp_point_set *set, const tp_step_context *step);
  // If the set is armed, for hits faster than its trigger speed, before the solve. It may free points.
  void (*on_impact)(tp_point_set *set, const tp_point_hit *hit);
  // Before it is made active: whether the owner can do with its working set in this step. See tp_point_element.
  bool (*may_narrow)(tp_point_set *set);
  // Between steps, if the points do not bear the mass: the inertia of the whole about their centre, by columns.
  void (*inertia)(const tp_point_set *set, tp_dvec3 center, tp_dvec3 columns[3]);
  // Asserts the invariants of the constraints, between steps.
  void (*validate)(const tp_point_set *set);
  // A point has left the extent, or lost its numbers and stays where it was. Not optional.
  void (*stopped)(tp_point_set *set, uint32_t point, tp_event_type reason);
} tp_point_hooks;

// What collides besides the points. The indices are borrowed.
typedef struct tp_point_skin {
  const uint32_t *triangles, *edges; // three and two points each
  uint32_t triangle_count, edge_count;
  uint32_t line_count;   // the first so many edges belong to no triangle
  uint32_t crease_count; // and the last so many lie within a face of the mesh
  bool closed, self_collision;
  const uint32_t *components; // or NULL: for each point; it then collides only with points of other components
  // Or NULL. For each point: 0, or a number for its run of faces, if that touches another at rest. Such runs may have
  // been modelled through each other, and are left so.
  const uint32_t *joined_runs;
  bool displaces; // its faces and lines do, in a fluid; else its points, as balls
  bool feels_air; // also where no wind blows
} tp_point_skin;

// A set's part of one of the system's lists of contacts.
typedef struct tp_contact_range {
  uint32_t first, count;
  uint32_t acting; // how many of them may act until they are next measured
  float speed;     // the highest at which the two sides of one pass each other
} tp_contact_range;

// Start it zeroed.
struct tp_point_set {
  // The owner fills these.
  const tp_point_hooks *hooks;
  tp_body_properties
      properties; // owner, frictions, layers, report_contacts, sleep_linear, sleep_time and trigger_speed count
  uint64_t order; // the owner's serial number
  tp_point_skin skin;
  const tp_dvec3 *shape;  // or NULL: without triangles, points that overlap in this never collide with each other
  float radius;           // of each point, and half the thickness of the skin
  bool free;              // the simulation moves the points that have no flags; any other goes on at its velocity
  bool driven;            // some of those others have a velocity
  tp_point_row *impulses; // or NULL: what forces give each point in a division, with a spare row; 0 between them
  float stiction;         // a speed; see stiction.h
  bool solid, armed;
  bool carried;        // it will have a `carrier` in each step in which it is live
  bool loose;          // each point is a body of its own, which goes out and touches by itself
  float release_speed; // with which a held point may set off within a step
  tp_body_kind kind;   // that a rigid body in its role would have

  uint32_t count, capacity;
  tp_dvec3 *positions;
  tp_vec3 *velocities;
  float *masses;
  uint8_t *flags;
  uint32_t *sleep_links;   // of a loose point: its steps at rest; while it sleeps, the next in a ring through its group
  uint32_t sleeping_count; // the count of points that sleep
  uint32_t held_count;     // and of those that the owner holds
  uint32_t clock;          // at 0, the step also does the chores that are too costly for each
  uint32_t coarse_steps;   // until it counts as recovered
  bool sunken;             // some of it lay inside a closed mesh in the last step
  bool released;           // something that held it has let go since the last step
  bool tangled;            // its skin crossed itself or another in the last step
  uint32_t rest_steps;
  bool asleep;
  bool bounded;          // false once positions or flags are changed by hand
  tp_box bounds;         // of the points that are not absent, in the world
  tp_box sleep_bounds;   // around what sleeps of it
  uint64_t surroundings; // a digest of what was at rest there when that fell asleep

  // These hold for one step, from the system's collision phase on, and only if the set is active.
  bool active;         // it has rows: it moves, or something that moves is near
  bool attached;       // an attachment holds some point of it
  bool narrows;        // until the contacts are found: it is to be active with its working set,
  bool is_narrow;      // if that is small enough
  bool ready_to_sleep; // at the end of the step: nothing yet keeps it from sleep
  bool coarse;         // its divisions were too long for it
  bool crosses;        // what `tangled` will be
  bool falls_asleep;   // after that: some or all of it falls asleep
  tp_dvec3 origin;
  tp_point_row *rows, *previous; // with a spare row of no mass after the last, for idle lanes
  tp_vec3 *accelerations;        // gravity, to which objects add when they act
  float *drags;                  // in 1/s, toward rest; the accelerations hold the pull of a wind or a flow
  tp_air_drag *air_drags;        // or NULL: a further drag on each point, which has a direction
  tp_vec3 *starts, *travels;     // the rows at the start of the step, and their way since
  uint32_t *attached_bodies;     // for each point, a body that it does not collide with, or TP_NONE
  tp_box swept;                  // in the world: all that it may touch
  float rounding;                // a distance that is lost in the rows
  float leeway;                  // how far a point may stray from its straight way and still meet its contacts
  float own_leeway;              // the same against the set itself
  // Or NULL; the owner's `divide` sets it if only shoves will move the rows. It holds each point's way in the division,
  // which may be far shorter than the rounding of a row.
  tp_point_row *moves;
  tp_demand demand;
  struct tp_columns *columns;                    // or NULL; the owner's `divide` opens them, and its `end` closes them
  struct tp_carrier *carrier;                    // or NULL; the owner's `begin` sets it
  tp_contact_range body_contacts, skin_contacts; // the latter with itself and with later sets
  uint32_t rank;                                 // among the active sets
  struct tp_point_island *island;
  tp_point_set *next_in_island;

  tp_point_set *next, *before; // in the system, by order
  bool listed;
  tp_working_set working;
};

// Keeps the present points. False when memory runs out.
bool tp_point_set_reserve(tp_point_set *set, uint32_t count);
void tp_point_set_free(tp_point_set *set);

// Whether the simulation moves it in this step.
static inline bool tp_point_set_is_live(const tp_point_set *set) { return set->free && !set->asleep; }

static inline bool tp_point_set_moves(const tp_point_set *set) { return tp_point_set_is_live(set) || set->driven; }

static inline bool tp_point_is_free(const tp_point_set *set, uint32_t point) { return set->free && !set->flags[point]; }

// Within a step, a point's number may not be that of its element.
static inline uint32_t tp_point_element(const tp_point_set *set, uint32_t point) {
  return set->working.open ? set->working.elements.items[point] : point;
}

// Starts its time at rest again, and raises `wake` if it slept.
void tp_point_set_wake(tp_point_set *set, tp_world *world);

// The same, but of a loose set's sleeping groups only that of the point wakes.
void tp_point_wake(tp_point_set *set, uint32_t point, tp_world *world);

// Whether it has come to rest, wholly or in part.
static inline bool tp_point_set_has_sleepers(const tp_point_set *set) {
  return set->sleeping_count || (set->asleep && set->rest_steps);
}

// Whether each sleeping point links to a sleeping one that no other links to, which makes rings of them.
bool tp_point_set_rings_are_whole(const tp_point_set *set);

// Brings `bounds` up to date.
void tp_point_set_bound(tp_point_set *set);
void tp_point_set_take_bounds(tp_point_set *set, tp_box box); // that of its points, as floats

// Gives it rows for this step, unless it has them.
void tp_point_set_activate(tp_point_set *set, const tp_step_context *step);

// The same without making it active, for what only looks at it.
void tp_point_set_fill_rows(tp_point_set *set, const tp_step_context *step);

// Whether an attachment keeps the points of two sets from colliding. Two chains may hang from one hook.
static inline bool tp_points_are_attached(const tp_point_set *a, uint32_t of_a, const tp_point_set *b, uint32_t of_b) {
  if (!a->solid || !b->solid) return false;
  uint32_t first = a->attached_bodies[of_a], second = b->attached_bodies[of_b];
  return first == TP_ATTACHED_TO_SET || second == TP_ATTACHED_TO_SET || (first == second && first != TP_NONE);
}

// Add it to a place in `other`'s rows to get the same place in `set`'s.
static inline tp_vec3 tp_point_set_offset(const tp_point_set *set, const tp_point_set *other) {
  return tp_narrow(tp_dsub(other->origin, set->origin));
}

// For whatever finds contacts: `by`, which moves, is about to touch the point. Wakes the set, and tells an armed one.
void tp_point_set_touch(tp_point_set *set, tp_world *world, const tp_point_hit *hit);

// The reverse: the point is about to touch a body. Reports the impact if it is armed, and the speed is enough.
void tp_point_set_report_impact(const tp_point_set *set, uint32_t point, tp_world *world, uint32_t body, float speed,
                                tp_dvec3 place);

// For whatever holds two sets together, at the end of a step: neither may sleep while the other moves. Returns whether
// that kept one more awake.
bool tp_point_sets_share_rest(tp_point_set *a, tp_point_set *b);

// The same for a set and a body, in two stages: the body keeps the set awake; and a set that stays awake, the body.
void tp_point_set_heed_body(tp_point_set *set, const tp_step_context *step, uint32_t id);
void tp_point_set_hold_body(const tp_point_set *set, const tp_step_context *step, uint32_t id);

// The steps for which something must rest before it sleeps.
static inline uint32_t tp_steps_to_sleep(float sleep_time, const tp_step_context *step) {
  return (uint32_t)tp_clamp(ceilf(sleep_time / step->seconds - 0.01f), 1, TP_LONG_REST);
}

static inline uint32_t tp_body_steps_to_sleep(const tp_body *body, const tp_step_context *step) {
  float usual = TP_SLEEP_SECONDS * tp_max(body->solid->root_size, 1);
  return tp_steps_to_sleep(tp_given_or(body->properties->sleep_time, usual), step);
}

void tp_point_set_transfer(tp_point_set *set, tp_archive *archive);
