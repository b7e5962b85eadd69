// The methods that bake a cache in the background, and read it.
#include "server/methods/scene_rows.h"

#include "server/playback/job.h"
#include "server/playback/replay.h"

#include <inttypes.h>

// The arguments, and then the job that they start.
typedef struct baking {
  int64_t steps;
  bool replay;
  tp_job job;
  tp_playback *copy;
  tp_cache *cache;
  uint64_t edits;
  bool begun, kept;
} baking;

static const tp_parameter bake_rows[] = {
    TP_ROW(INTEGER, baking, steps, .flags = TP_REQUIRED, TP_RANGE(0, 1e12), .help = "The last step to bake."),
    TP_ROW(SWITCH, baking, replay, .initial = {true},
           .help = "Whether to replay the recorded calls, rather than start from today's document alone."),
};
static const tp_table bake_table = TP_TABLE(baking, bake_rows);

static bool check_wanted(tp_call *call) {
  const baking *bake = call->arguments;
  return !tp_cache_is_cancelled(bake->cache) ||
         tp_fail(call->error, TP_ERROR_CANCELLED, "the bake was cancelled at step %" PRIu64, bake->job.step);
}

static bool bake_step(tp_call *call, const tp_step_options *options) {
  baking *bake = call->arguments;
  tp_playback *copy = bake->copy;
  if (!check_wanted(call)) return false;
  // The first frame has what was added at step 0, since a scene is often built by calls.
  if (bake->begun ? !tp_playback_advance(copy, options, call->error)
                  : !tp_replay_build(copy, call->error) || !tp_playback_replay(copy, call->error))
    return false;
  bake->begun = true;
  if (!tp_cache_add(bake->cache, copy->scene, call->error)) return false;
  bake->job.step = tp_cache_last_step(bake->cache);
  bake->job.done = bake->job.step == bake->job.last_step;
  return tp_cache_bytes(bake->cache) <= call->memory_left ||
         tp_fail(call->error, TP_ERROR_TOO_LARGE,
                 "at step %" PRIu64 " the cache passed the %zu bytes that --max-memory leaves; bake fewer steps",
                 bake->job.step, call->memory_left);
}

void tp_result_staleness(tp_call *call) {
  bool stale = call->playback->baked.edits != call->playback->edits;
  tp_write_boolean(tp_result(call, "stale"), stale);
  if (stale) tp_warn(call->error, "the cache is stale: the scene was edited after the bake began; bake it again");
}

static bool keep_cache(tp_call *call) {
  baking *bake = call->arguments;
  tp_baked *baked = &call->playback->baked;
  if (!check_wanted(call)) return false;
  tp_cache_release(baked->coming);
  baked->coming = NULL;
  tp_baked_clear(baked);
  *baked = (tp_baked){.cache = tp_cache_retain(bake->cache), .edits = bake->edits};
  bake->kept = true;
  tp_write_integer(tp_result(call, "steps"), bake->steps);
  tp_write_integer(tp_result(call, "memory"), (int64_t)tp_cache_bytes(bake->cache));
  tp_result_staleness(call);
  return true;
}

static void release_bake(tp_call *call) {
  baking *bake = call->arguments;
  if (!bake->kept) tp_cache_empty(bake->cache);
  tp_cache_release(bake->cache);
  tp_playback_destroy(bake->copy);
}

static tp_playback *start_replay(tp_call *call, bool replay) {
  const tp_playback *playback = call->playback;
  const tp_checkpoint *first = replay ? tp_history_find(&playback->history, 0) : NULL;
  if (first) return tp_replay_create(playback, first, tp_record_end(&playback->history.record), call->error);
  if (replay)
    tp_warn(call->error, "the history does not reach back to step 0, so this bake is from today's document alone");
  tp_checkpoint today = {.snapshot = tp_snapshot_of_start(playback->scene, call->error)};
  tp_playback *copy = today.snapshot ? tp_replay_create(playback, &today, 0, call->error) : NULL;
  tp_snapshot_release(today.snapshot);
  return copy;
}

static bool start_bake(tp_call *call) {
  baking *bake = call->arguments;
  tp_baked *baked = &call->playback->baked;
  bake->cache = tp_cache_create();
  bake->copy = bake->cache ? start_replay(call, bake->replay) : NULL;
  if (!bake->copy) {
    tp_cache_release(bake->cache);
    return call->error->code == TP_ERROR_NONE && tp_out_of_memory(call->error);
  }
  bake->copy->history.next_work = UINT64_MAX; // no one will seek in it
  if (baked->coming) tp_cache_cancel(baked->coming);
  tp_cache_release(baked->coming);
  baked->coming = tp_cache_retain(bake->cache);
  bake->edits = call->playback->edits;
  bake->job = (tp_job){bake_step, keep_cache, release_bake, .background = true, .last_step = (uint64_t)bake->steps};
  call->job = &bake->job;
  return true;
}

const tp_method tp_cache_bake_method = {
    "cache.bake",
    "Simulates from step 0 in the background, leaving the live scene alone, and sends `cache.progress` meanwhile. "
    "Gives the `steps`, the cache's `memory` in bytes, and whether it is `stale` already.",
    &bake_table, TP_METHOD_SCENE | TP_METHOD_LONG | TP_METHOD_ADDS, start_bake};

tp_cache *tp_require_cache(tp_call *call) {
  tp_cache *cache = call->playback->baked.cache;
  if (!cache) tp_error_set(call->error, TP_ERROR_NOT_FOUND, "the scene has no cache; call cache.bake first");
  return cache;
}

typedef struct state_arguments {
  int64_t step;
  tp_state_filter filter;
} state_arguments;

static const tp_parameter state_rows[] = {
    TP_ROW(INTEGER, state_arguments, step, .flags = TP_REQUIRED, TP_RANGE(0, 1e15), .help = "A baked step."),
    TP_ROW(GROUP, state_arguments, filter, .table = &tp_state_filter_table, .flags = TP_INLINE),
};
static const tp_table state_table = TP_TABLE(state_arguments, state_rows);

static bool get_state(tp_call *call) {
  const state_arguments *arguments = call->arguments;
  const tp_cache *cache = tp_require_cache(call);
  if (!cache) return false;
  if ((uint64_t)arguments->step > tp_cache_last_step(cache))
    return tp_invalid(call->error, "step: %" PRId64 " is not baked; steps 0 to %" PRIu64 " are", arguments->step,
                      tp_cache_last_step(cache));
  call->result_count += TP_STATE_MEMBERS;
  if (!tp_cache_write_state(call->result, cache, (uint64_t)arguments->step, &arguments->filter, call->error))
    return false;
  tp_result_staleness(call);
  return true;
}

const tp_method tp_cache_state_method = {"cache.state",
                                         "Gives one baked step as State, and whether the cache is `stale`.",
                                         &state_table, TP_READING_FLAGS, get_state};

static bool clear(tp_call *call) {
  tp_baked_clear(&call->playback->baked);
  tp_result_step(call);
  return true;
}

const tp_method tp_cache_clear_method = {"cache.clear", "Frees the cache, and cancels a bake.", NULL, TP_METHOD_SCENE,
                                         clear};
