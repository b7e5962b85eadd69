// The inside of a hosted scene, for the files of this folder and the methods.
#pragma once

#include "server/playback/cache.h"
#include "server/playback/history.h"
#include "server/playback/owners.h"
#include "server/playback/playback.h"
#include "server/playback/players.h"
#include "server/playback/reactions.h"
#include "server/store/store.h"

typedef struct tp_baked {
  tp_cache *cache, *coming; // the last bake, and the one under way; either may be NULL
  uint64_t edits;           // the scene's count when the last bake began
  tp_buffer file, file_key; // the export that is being fetched, and the arguments that made it
} tp_baked;

// How the scene stood when it was last put in the store.
typedef struct tp_stored {
  bool exists;
  tp_store_entry entry;
  uint64_t position; // the end of the record
  uint64_t jumps;
  uint64_t next_work;   // another checkpoint is due at this much work,
  int64_t journal_room; // or after this many more bytes
} tp_stored;

struct tp_playback {
  tp_scene *scene; // NULL while it waits for tp_playback_rebuild
  uint64_t step;   // the last that is whole
  bool has_calls;  // some have been made at that step
  tp_playback_options options;
  tp_history history;
  tp_reactions reactions;
  tp_owners owners;
  tp_roster roster;
  tp_baked baked;
  tp_stored stored;
  uint64_t jumps, rebuilds, edits;
  uint64_t work; // what replaying all steps and calls so far would cost, in about microseconds
  double step_seconds;
  uint64_t locker; // the connection that alone may end the hold, or 0
  bool held;
  bool unswept; // the scene may hold what belongs to connections that have gone
};

// Takes over the scene, which may be NULL after an error. The history is left empty.
tp_playback *tp_playback_adopt(tp_scene *scene, const tp_playback_options *options, tp_error *error);

// Gives a new copy's transient objects to the caller, and ends its grabs. Takes over the copy, which may be NULL.
tp_playback *tp_playback_hand_over(tp_playback *playback, uint64_t caller, tp_error *error);

// Throws away a scene that a step or an edit has left half changed, and its events from that number on. Sets the error
// unless there is one, and is false.
bool tp_playback_abandon(tp_playback *playback, uint64_t first_event, tp_error *error);

// Takes over another scene in the place of the present one.
void tp_playback_jump(tp_playback *playback, tp_scene *scene);

// The same for a scene that has run from that snapshot without calls, which becomes the whole history.
void tp_playback_start_over(tp_playback *playback, tp_scene *scene, tp_snapshot *start);

// Makes the recorded calls that are due at the present step. One that is refused, as may happen to those of another
// version, is only a warning.
bool tp_playback_replay(tp_playback *playback, tp_error *error);

// Runs a recorded call, from tp_call_begin to tp_call_end, and records it.
bool tp_playback_edit(tp_playback *playback, tp_call *call);

// Tells the caller that its call drops the recorded calls ahead, if there are any.
void tp_result_dropped_calls(tp_call *call, uint64_t count);

// Whether the scene has grabs that no call ahead ends.
bool tp_playback_has_open_grabs(const tp_playback *playback);

// Stages in the record a call that ends all the scene's grabs at its present step, and does not make it. Returns as
// tp_record_stage does.
size_t tp_playback_stage_release(const tp_playback *playback, tp_record *record);

// Goes back to step 0 with today's parameters.
bool tp_playback_reset(tp_playback *playback, tp_error *error);

void tp_baked_clear(tp_baked *baked);
