// The one machine that decides whether the timeline or the simulation moves an object's elements: roles, triggers,
// returns and following. It directs *units*. Each body of a body group is one, and all the points of a point object are
// one. What a unit is made of, it leaves to the hooks.
//
//   waiting --trigger--> simulated --mode animated--> returning --home--> animated --mode dynamic--> waiting
//
// The functions that have the form of an object's operations serve as those.
#pragma once

#include "solver/core/assert.h"
#include "solver/direction/direction.h"
#include "solver/direction/springs.h"
#include "solver/direction/start.h"
#include "solver/direction/timeline.h"
#include "solver/model/scene_context.h"

typedef struct tp_pace {
  tp_vec3 velocity, spin;
} tp_pace;

// For the trigger `velocity_peak`.
typedef struct tp_peak {
  tp_pace fastest; // each by itself
  float last_speed, last_spin;
} tp_peak;

typedef struct tp_unit {
  uint8_t role; // a tp_status, but never asleep, supported or disabled
  bool pinned;
  bool displaced;     // it has an offset from its place on the timeline
  uint32_t returning; // for so many steps
  tp_peak peak;
} tp_unit;

// What pulls on an object's units in one step.
typedef struct tp_steering {
  tp_stride strides[3]; // the last step, the coming one and the next; only the coming one unless a unit returns
  tp_sampled_spring returning, position, rotation;
  const tp_step_context *step;
  tp_motion *motion;
} tp_steering;

typedef struct tp_director_hooks {
  bool has_pinned_parts; // the timeline may move parts of a simulated unit
  // Tells the solver of the unit's new role.
  void (*take_role)(tp_object *object, uint32_t unit, tp_status was);
  // Makes the unit's present pose its offset from the timeline; and forgets that. The second is optional.
  void (*hold_offset)(tp_object *object, uint32_t unit);
  void (*drop_offset)(tp_object *object, uint32_t unit);
  // Puts the unit at its place, with the timeline's velocity.
  void (*put)(tp_object *object, uint32_t unit, const tp_stride *last_stride);
  // How a waiting unit moves, and how it is turned.
  tp_pace (*pace)(const tp_object *object, uint32_t unit);
  tp_quat (*rotation)(const tp_object *object, uint32_t unit);
  // Sets a unit off that has just become simulated.
  void (*launch)(tp_object *object, uint32_t unit, tp_pace pace);
  // Before a step: gives what the timeline moves the velocity that takes it to its next place, so that it pushes with
  // that. And after it: puts that there exactly.
  void (*drive)(tp_object *object, uint32_t unit, const tp_stride *stride);
  void (*arrive)(tp_object *object, uint32_t unit, const tp_stride *stride);
  // Optional: before `drive`, once for the object.
  void (*plan)(tp_object *object);
  // Adds the springs of a unit that returns or follows.
  void (*steer)(tp_object *object, uint32_t unit, const tp_steering *steering);
  // Whether a unit whose time to return is up has come to its place.
  bool (*is_home)(const tp_object *object, uint32_t unit, const tp_stride *last_stride);
  // For a unit that was just put back in mid-return, with the state's velocities. It calls tp_director_find_progress.
  void (*take_up_return)(tp_object *object, uint32_t unit, const tp_state *state, const tp_stride *last_stride);
} tp_director_hooks;

typedef struct tp_director {
  const tp_director_hooks *hooks;
  const tp_direction *direction; // in the object's parameters
  bool *driving;                 // the owner's note that the timeline gave something a velocity
  TP_ARRAY(tp_unit) units;
  uint32_t roles[TP_STATUS_COUNT]; // how many units have each
  tp_start start;
  bool emits;       // waiting units are out of the world, and their owner brings them in
  bool is_animated; // by its mode, since the step:
  uint64_t animated_from;
} tp_director;

// The struct of a directed type starts with these two.
typedef struct tp_directed_object {
  tp_object object;
  tp_director director;
} tp_directed_object;

#define TP_CHECK_DIRECTED(type) \
  static_assert(offsetof(type, director) == offsetof(tp_directed_object, director), "the director follows the object")

static inline tp_director *tp_director_of(const tp_object *object) {
  return (tp_director *)((char *)object + offsetof(tp_directed_object, director));
}

static inline tp_unit *tp_director_unit(const tp_director *director, uint32_t unit) {
  TP_ASSERT(unit < director->units.count);
  return &director->units.items[unit];
}

// director.c: the units and their roles.
bool tp_director_reserve(tp_object *object, const void *parameters, uint32_t unit_count);
// Call it first in `update`, with `hooks` and `driving` set. New units are out, until they are started.
void tp_director_update(tp_object *object, const tp_direction *direction, uint32_t unit_count, const tp_change *change);
void tp_director_resize(tp_director *director, uint32_t unit_count);
void tp_director_free(tp_director *director);
void tp_director_set_role(tp_object *object, uint32_t unit, tp_status role);
// Gives a unit its first role. Its owner then puts it in its place.
void tp_director_start(tp_object *object, uint32_t unit, bool out);
// After a change of mode or pins in mid-run.
void tp_director_recast(tp_object *object, uint32_t unit, const tp_stride *last_stride);
// Whether simulated units have yet to start their staggered returns; and starts those that are due.
bool tp_director_staggers(const tp_director *director);
void tp_director_start_returns(tp_object *object);
// After a unit was placed by hand. One that was out comes back, and one that returns sets out again.
void tp_director_placed(tp_object *object, uint32_t unit);
void tp_director_hold_offset(tp_object *object, uint32_t unit);
void tp_director_drop_offset(tp_object *object, uint32_t unit);
void tp_director_transfer(tp_object *object, tp_archive *archive);
// Gives a unit the role for a status, if its parameters allow that.
void tp_director_resume(tp_object *object, uint32_t unit, tp_status status);
// Asserts the invariants, between steps.
void tp_director_validate(const tp_object *object);

// triggers.c: handing units to the simulation.
// Returns whether the unit was waiting. It raises no event.
bool tp_director_hand_over(tp_object *object, uint32_t unit);
// The same with the event, which names that element.
void tp_director_trigger(tp_object *object, uint32_t unit, uint32_t element);
void tp_director_fire_timer(tp_object *object, bool quietly); // the trigger `immediately`, if its time has come
void tp_director_watch_peaks(tp_object *object);
void tp_director_watch_field(tp_object *object);
// An initial velocity or spin in the world's axes, or `otherwise` if it is not given.
tp_vec3 tp_director_initial_or(const tp_object *object, uint32_t unit, tp_dvec3 initial, tp_vec3 otherwise);
// The pace at which an element leaves, with what the initial state says of it.
tp_pace tp_director_stated_pace(const tp_object *object, uint32_t element, tp_pace pace);
// Whether the initial state lets an element that is launched now sleep at once.
bool tp_director_starts_asleep(const tp_object *object, uint32_t element);

// driving.c: the parts of a step.
void tp_director_before_step(tp_object *object, const tp_step_context *step);
void tp_director_steer(tp_object *object, const tp_step_context *step, tp_motion *motion);
void tp_director_arrive(tp_object *object);
bool tp_director_after_step(tp_object *object);
bool tp_director_is_busy(const tp_director *director);
// The share of a unit's offset that holds so many steps from now: all of it, unless the unit returns.
double tp_director_offset_share(const tp_object *object, uint32_t unit, int ahead);
// A portable save does not say how far interpolated returns have come, but their velocities do.
void tp_director_take_up_returns(tp_object *object, const tp_state *state);
// Sets how far a unit has come whose offset was `ratio` times as large a step ago. Returns the share of it that is
// left.
double tp_director_find_progress(tp_object *object, uint32_t unit, double ratio);
tp_sampled_spring tp_director_spring(const tp_object *object, double hertz);
