// One hosted scene, with all that the server keeps about it. It has no threads: one thread at a time may use it.
#pragma once

#include "server/assets/files.h"
#include "server/schema/method.h"
#include "solver/scene/scene.h"

typedef struct tp_playback tp_playback;

typedef struct tp_playback_options {
  tp_scene_options scene;
  size_t max_message; // results that could not be sent back come with a warning
  size_t max_save;    // what a save may unpack to, if that is above 16 times `max_message`
  size_t memory_left; // for the elements of a new scene; 0 for no limit
} tp_playback_options;

// A scene at step 0. `document` and `files` may be NULL. Warnings gather in the error.
tp_playback *tp_playback_create(const tp_value *document, const tp_file_finder *files,
                                const tp_playback_options *options, tp_error *error);

// The same from a scene file. The finder may be tp_sent_files, or one that opens what lies beside a local file.
tp_playback *tp_playback_import(const char *file, const tp_clip_choice *clip, const tp_file_finder *files,
                                const tp_playback_options *options, tp_error *error);

// From the bytes that `scene.save` gave. Its transient objects become the caller's.
tp_playback *tp_playback_restore(const void *data, size_t size, uint64_t caller, const tp_playback_options *options,
                                 tp_error *error);

// An exact, independent copy, whose transient objects are the caller's. It has no invitations.
tp_playback *tp_playback_fork(const tp_playback *playback, uint64_t caller, bool forgets_past, tp_error *error);

void tp_playback_destroy(tp_playback *playback); // takes NULL

// A step or an edit that is cancelled, or runs out of memory, may leave the scene half changed. It is then thrown away,
// and this is NULL until tp_playback_rebuild. Meanwhile the playback takes no calls, and no steps. Otherwise it is
// valid until the next call, job or advance.
const tp_scene *tp_playback_scene(const tp_playback *playback);

// Has the processor fetch what a step will look at.
void tp_playback_prefetch(const tp_playback *playback);

// Replays from the last checkpoint to where the scene last stood whole, which gives the same bits.
bool tp_playback_rebuild(tp_playback *playback, const tp_step_options *options, tp_error *error);

// The last step that is whole: also during the next, and without a scene.
uint64_t tp_playback_step(const tp_playback *playback);

// Rises whenever the scene is swapped for another, as by a reset, a seek or a rebuild. Stamps do not compare across
// that.
uint64_t tp_playback_jumps(const tp_playback *playback);

// Gives back about that many bytes of history, if it has them; and about how many it has.
void tp_playback_thin(tp_playback *playback, size_t bytes);
size_t tp_playback_spare_bytes(const tp_playback *playback);

// The room that its recorded calls take, which thinning keeps within bounds.
size_t tp_playback_record_bytes(const tp_playback *playback);

// Gives back what only a step needs. It must have its scene.
void tp_playback_free_room(tp_playback *playback);

// A scene that `scene.save` holds must not play, and answers changes with `busy`.
bool tp_playback_held(const tp_playback *playback);
void tp_playback_hold(tp_playback *playback, uint64_t locker); // 0 for none
bool tp_playback_is_locked_by(const tp_playback *playback, uint64_t caller);
void tp_playback_release_hold(tp_playback *playback);

// These fail with `busy`: if the scene is held; and if another connection has locked the hold.
bool tp_playback_check_unheld(const tp_playback *playback, tp_error *error);
bool tp_playback_check_unlocked(const tp_playback *playback, uint64_t caller, tp_error *error);

// The sequence number that the next event will get, and a list of the events from one on. All the events of a call or
// an advance can be read until the next; after that, only the latest thousands.
uint64_t tp_playback_next_event(const tp_playback *playback);
void tp_playback_write_events(const tp_playback *playback, uint64_t since, tp_buffer *out);

// Runs a whole call, from tp_call_begin to tp_call_end, unless that leaves call->job: see job.h.
bool tp_playback_call(tp_playback *playback, tp_call *call);

// Whether it is a batch that only waits for its step.
bool tp_call_is_timed(const tp_call *call);

// Takes one step, with all that belongs to it. The clock in the options times it for `scene.stats`.
bool tp_playback_advance(tp_playback *playback, const tp_step_options *options, tp_error *error);

// Ends what belongs to a connection that has gone: its transient objects and its grab. Returns whether the scene
// changed.
bool tp_playback_disconnect(tp_playback *playback, uint64_t caller);

// Whether that has been put off, and no longer has calls ahead to wait for.
bool tp_playback_is_sweep_due(const tp_playback *playback);

// Ends what belongs to connections that have gone, as a recorded call. Returns whether there was anything.
bool tp_playback_sweep(tp_playback *playback);
