// Keeps hosted scenes in the store, and brings them back.
#pragma once

#include "server/playback/playback.h"
#include "server/store/store.h"

typedef enum tp_store_need {
  TP_STORE_CHANGES,    // what calls have changed, but not how far a playing scene has come
  TP_STORE_MARK,       // that too
  TP_STORE_CHECKPOINT, // the whole scene, so that it comes back without a replay
} tp_store_need;

// Queues at least what is needed, and a checkpoint whenever one is due. `speed` is 0 for a paused scene. The ticket is
// 0 if nothing was new.
bool tp_playback_store(tp_playback *playback, tp_store *store, const char *name, double speed, tp_store_need need,
                       uint64_t *ticket, tp_error *error);

// Takes over the scene, whether or not it fails.
typedef bool tp_recovery_visitor(void *context, const char *name, tp_playback *playback, double speed, tp_error *error);

// Brings back every stored scene. What is damaged is kept aside, with warnings.
bool tp_recover_all(tp_store *store, const tp_playback_options *options, tp_recovery_visitor *visit, void *context,
                    tp_error *error);

// Brings back one scene as it was last committed, after a commit failed. NULL if it never was.
bool tp_recover(tp_store *store, const char *name, const tp_playback_options *options, tp_playback **playback,
                tp_error *error);
