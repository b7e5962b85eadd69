// A hosted scene: the place of one named scene, with its mailbox, clock and streams. It is a task of the pool, and what
// the socket thread does not own is touched only in its turns.
#pragma once

#include "server/host/clock.h"
#include "server/host/host.h"
#include "server/streams/streams.h"

// What the socket thread may read, as of the last turn.
typedef struct tp_summary {
  atomic_bool exists, held;
  atomic_bool is_tried; // it has taken a step since its objects were last defined, so the next will be about as long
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
typedef struct tp_durability {
  tp_deposit deposit; // under way if it has a ticket
  tp_messages held;   // until that is kept
  bool is_stored, has_changes;
  double mark_time;
} tp_durability;

typedef struct tp_hosted_scene {
  tp_pool_task task;
  tp_host *host;
  char name[TP_MAX_NAME + 1];
  uint64_t space; // 0, but for the private copy of an invited connection: its id. Nobody else can name that one
  tp_summary summary;
  atomic_bool has_departures; // a peer that has called it may have gone
  atomic_bool must_thin;      // another scene needs memory
  atomic_size_t spare_bytes;  // of history, that thinning could give back

  // These belong to the socket thread.
  tp_messages arriving;
  struct tp_hosted_scene *next_addressed;
  uint32_t unanswered, visit_bit;
  uint8_t maker[TP_DIGEST_SIZE]; // of a private copy: its invitation's digest

  uv_mutex_t lock;
  tp_messages mailbox;

  tp_playback *playback; // NULL until the scene is made, and after it is deleted
  tp_account *account;   // likewise
  char *fault;           // why the last rebuild failed; otherwise NULL
  double fault_time;
  tp_clock clock;
  tp_messages fresh;               // requests that it has not looked at
  tp_messages parked;              // requests that wait for long work to end
  const tp_request *interrupter;   // one of the fresh, for which work was given up; no step is taken until its turn
  struct tp_work *work;            // the long call that steps the scene
  struct tp_work *background_work; // a list of those that are tasks of their own
  TP_ARRAY(tp_peer *) guests;      // who may own something in the scene
  tp_peer *owner;                  // the guest with whom a transient scene goes; otherwise NULL
  tp_messages outgoing;
  tp_durability durability;

  tp_streams streams;
  tp_moment moment;
  uint64_t revision, edits, past_jumps, next_event;
  double publish_time; // when a stream's rate lets its next frame go
  double release_time; // when streams last got a new revision for the changes that they held back

  double settling_time;   // when players may next have to join or part
  uint64_t settled_jumps; // the playback's, when they last did
  bool has_endings;       // invitations have ended in this turn

  uint64_t tried_stamp;                 // of its definitions at the last step, plus 1; 0 before the first
  double step_length, last_step_length; // of those that its clock had due, in seconds
  uint64_t saved_step;                  // the last whose successor was given up for a save
  double save_patience;                 // how long that successor may now run before a save ends it again

  uint32_t counted_streams; // in the host's figures
  atomic_ptrdiff_t reserve; // that its rebuild will take, which is never refused
  size_t calm_bytes;        // that it held when the budget last had room, or when it came; 0 until its first turn ends
  size_t most_bytes;        // that it has held since it last gave pages back
  double room_time;         // until when it waits for others to thin their histories; otherwise 0
  bool step_was_retried;    // after that
} tp_hosted_scene;

// NULL when memory runs out. It is freed by retiring its task.
tp_hosted_scene *tp_hosted_create(tp_host *host, const char *name);

// From the socket thread: moves requests into the mailbox, and wakes the hosted scene.
void tp_hosted_deliver(tp_hosted_scene *hosted, tp_messages *requests);

// The rest is for the hosted scene's own turns.

static inline tp_hosted_scene *tp_call_hosted_scene(const tp_call *call) { return ((tp_request *)call->host)->hosted; }
static inline const tp_scene *tp_hosted_simulation(const tp_hosted_scene *hosted) {
  return tp_playback_scene(hosted->playback);
}

tp_plan tp_hosted_take_turn(tp_pool_task *task, const tp_turn *turn);

void tp_hosted_take_mail(tp_hosted_scene *hosted);

// Whether one of the fresh requests need not wait for a rebuild.
bool tp_hosted_can_serve(const tp_hosted_scene *hosted, const tp_request *request);

// Makes the playback the hosted scene's paused scene, in place of any that it has; streams go on. It takes its own
// reference to the account.
void tp_hosted_replace(tp_hosted_scene *hosted, tp_playback *playback, tp_account *account);

// Closes the streams with that reason, and frees the scene.
void tp_hosted_vacate(tp_hosted_scene *hosted, const char *reason);

void tp_hosted_play(tp_hosted_scene *hosted, double speed);

// Gives streams the scene as it is now. `caller` is the connection whose call has changed it, or NULL.
void tp_hosted_publish(tp_hosted_scene *hosted, const tp_peer *caller);

// Notes a peer whose departure the scene must hear of. False when memory runs out.
bool tp_hosted_admit(tp_hosted_scene *hosted, tp_peer *peer);
void tp_hosted_see_off(tp_hosted_scene *hosted);

// After a step has been taken.
void tp_hosted_note_step(tp_hosted_scene *hosted);

// Brings the summary and the host's figures up to date.
void tp_hosted_report(tp_hosted_scene *hosted);
