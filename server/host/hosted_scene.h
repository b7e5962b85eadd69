// A stage: the place of one named scene, with its mailbox, clock and streams. It is a task of the pool, and what the
// socket thread does not own is touched only in its turns.
#pragma once

#include "server/host/clock.h"
#include "server/host/host.h"
#include "server/streams/streams.h"

// What the socket thread may read, as of the last turn.
typedef struct tp_summary {
  atomic_bool exists;
  _Atomic uint64_t step;
  _Atomic double speed;
  atomic_uint element_count;
} tp_summary;

// What tells one state of a scene from the next, for streams.
typedef struct tp_moment {
  uint64_t jumps, step, edits;
  tp_stamps stamps;
} tp_moment;

// How far the store has followed the scene.
typedef struct tp_keeping {
  tp_deposit deposit; // under way if it has a ticket
  tp_letters held;    // until that is kept
  bool is_stored, has_changes;
  double mark_time;
} tp_keeping;

typedef struct tp_stage {
  tp_task task;
  tp_host *host;
  char name[TP_MAX_NAME + 1];
  tp_summary summary;
  atomic_bool has_departures; // a peer that has called it may have gone
  atomic_bool must_thin;      // another scene needs memory

  // These belong to the socket thread.
  tp_letters arriving;
  struct tp_stage *next_addressed;
  uint32_t unanswered, visit_bit;

  uv_mutex_t lock;
  tp_letters mailbox;

  tp_playback *playback; // NULL until the scene is made, and after it is deleted
  tp_clock clock;
  tp_letters fresh;                // requests that it has not looked at
  tp_letters parked;               // requests that wait for long work to end
  struct tp_work *work;            // the long call that steps the scene
  struct tp_work *background_work; // a list of those on background threads
  TP_ARRAY(tp_peer *) guests;      // who may own something in the scene
  tp_peer *owner;                  // the guest with whom a transient scene goes; otherwise NULL
  tp_letters outgoing;
  tp_keeping keeping;

  tp_streams streams;
  tp_moment moment;
  uint64_t revision, edits, past_jumps, next_event;
  double publish_time; // when a stream's rate lets its next frame go

  // What the host's figures hold of this stage.
  size_t bytes, history_bytes;
  uint32_t counted_streams;
  double weighed_time; // when `bytes` was measured
  size_t growth;       // a guess at what has come since
} tp_stage;

// NULL when memory runs out. It is freed by retiring its task.
tp_stage *tp_stage_create(tp_host *host, const char *name);

// From the socket thread: moves requests into the mailbox, and wakes the stage.
void tp_stage_deliver(tp_stage *stage, tp_letters *requests);

// The rest is for the stage's own turns.

static inline tp_stage *tp_call_stage(const tp_call *call) { return ((tp_request *)call->host)->stage; }
static inline const tp_scene *tp_stage_scene(const tp_stage *stage) { return tp_playback_scene(stage->playback); }

tp_plan tp_stage_take_turn(tp_task *task, const tp_turn *turn);

// Makes the playback the stage's paused scene, in place of any that it has; streams go on. It is destroyed if the
// memory budget has no room for it.
bool tp_stage_install(tp_stage *stage, tp_playback *playback, tp_error *error);

// The same, whatever the budget.
void tp_stage_replace(tp_stage *stage, tp_playback *playback);

// Closes the streams with that reason, and frees the scene.
void tp_stage_vacate(tp_stage *stage, const char *reason);

void tp_stage_play(tp_stage *stage, double speed);

// Gives streams the scene as it is now.
void tp_stage_publish(tp_stage *stage);

// Notes a peer whose departure the scene must hear of. False when memory runs out.
bool tp_stage_admit(tp_stage *stage, tp_peer *peer);
void tp_stage_see_off(tp_stage *stage);

// Brings the summary and the host's figures up to date.
void tp_stage_report(tp_stage *stage);
