// How far each body has got within the step, and which are due next. A step of one pass needs none of this.
#pragma once

#include "solver/rigid/motion.h"
#include "solver/rigid/path.h"

typedef struct tp_body_state {
  tp_dvec3 center;
  tp_quat rotation;
  tp_vec3 velocity, spin;
} tp_body_state;

// What a body, or the worst in an island, has used up of the step's work.
typedef struct tp_effort {
  uint32_t substeps; // an impact counts as several
  uint8_t impacts;   // at the present tick
  bool untimed;      // an impact did not converge, so no other is tried in this step
} tp_effort;

// A dynamic body's own fields hold its state at `end`. A driven body's last pass is the whole step.
typedef struct tp_body_progress {
  tp_twist shift, last;  // over its last pass; and its velocity at the end of that, before it precessed
  tp_twist extra, drags; // what the objects add to its steady acceleration; and its drags with theirs
  tp_body_state from;    // at `start`
  tp_body_state ahead;   // at `end`, while the body is rewound
  uint32_t body;
  uint32_t start, end; // of its last pass, in ticks
  uint32_t posed;      // the tick at which a driven body stands
  tp_effort effort;
  bool driven, rewound;
  bool in_crowd; // in its last pass
} tp_body_progress;

// How the coupled bodies keep in step. See coupler.h.
typedef struct tp_lockstep {
  uint32_t tick;     // that they have reached
  uint32_t substeps; // of their solver in the whole step, once they have begun it
  bool is_whole;     // they must take it in one pass, as a surface deforms
} tp_lockstep;

// Start it zeroed.
typedef struct tp_schedule {
  tp_lockstep lockstep;
  TP_ARRAY(tp_body_progress) entries;
  tp_indices places;                     // for each body, 1 more than the index of its entry; or 0
  tp_indices layers;                     // beside those: in which a round last took it in
  TP_ARRAY(struct tp_appointment) queue; // a binary heap, by tick
  uint32_t tick;                         // of the round under way
} tp_schedule;

void tp_schedule_free(tp_schedule *schedule);

static inline float tp_tick_seconds(const tp_step_context *step, uint32_t ticks) {
  return step->step_seconds * ((float)ticks / TP_STEP_TICKS);
}

// Where a pass of that level ends. Ends lie on a grid, so that islands that meet are mostly at the same tick.
uint32_t tp_pass_end(uint32_t tick, uint32_t level);

// NULL if the body has no entry yet.
static inline tp_body_progress *tp_schedule_find(const tp_schedule *schedule, uint32_t id) {
  uint32_t place = id < schedule->places.count ? schedule->places.items[id] : 0;
  return place ? &schedule->entries.items[place - 1] : NULL;
}

static inline uint32_t tp_schedule_layer(const tp_schedule *schedule, uint32_t id) {
  return id < schedule->places.count ? schedule->layers.items[id] : 0;
}

// The entry of an awake body, which is made if need be: a dynamic one's at the present tick. It may move the others.
// NULL when memory runs out.
tp_body_progress *tp_schedule_enter(tp_schedule *schedule, const tp_step_context *step, uint32_t id);

// Makes the body due at its entry's `end`, unless that ends the step. False when memory runs out.
bool tp_schedule_queue(tp_schedule *schedule, const tp_body_progress *progress);

// Goes on to the next tick at which a body is due, but not beyond `latest`. False if that ends the step.
bool tp_schedule_advance(tp_schedule *schedule, uint32_t latest);

// The next body that is due at the present tick, or NULL. One may come twice.
tp_body_progress *tp_schedule_take(tp_schedule *schedule);

// Notes a pass that is about to move the body from the present tick on.
void tp_progress_record(const tp_schedule *schedule, tp_body_progress *progress, const tp_body *body, uint32_t end,
                        const tp_twist *shift, const tp_twist *velocity);

// Gives the body the state that it had at the present tick. Unless it is driven, either `restore` or `adopt` follows.
void tp_progress_rewind(const tp_schedule *schedule, tp_body_progress *progress, const tp_step_context *step);
void tp_progress_restore(tp_body_progress *progress, tp_world *world);
void tp_progress_adopt(const tp_schedule *schedule, tp_body_progress *progress, tp_world *world);

// The mean velocity of a dynamic body from the present tick to a later one, as far as that is known.
tp_twist tp_progress_velocity(const tp_schedule *schedule, const tp_body_progress *progress,
                              const tp_step_context *step, uint32_t until);

// After a driven body was made anew as it stands at the present tick. False when memory runs out.
bool tp_schedule_renew(tp_schedule *schedule, const tp_step_context *step, uint32_t id);

// Puts the driven bodies back where the step found them, since their owners move them, and forgets the step.
void tp_schedule_close(tp_schedule *schedule, tp_world *world);
