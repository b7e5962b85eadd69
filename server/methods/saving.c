// The method that gives a scene as bytes.
#include "server/methods/scene_rows.h"

#include "server/memory/scope.h"
#include "server/methods/scene_methods.h"
#include "server/playback/saves.h"

typedef struct save_arguments {
  bool hold, lock;
} save_arguments;

static const tp_parameter save_rows[] = {
    TP_ROW(SWITCH, save_arguments, hold,
           .help = "Also pauses, and answers changes with `busy`, across restarts, until scene.play, scene.pause with "
                   "`release`, or scene.delete."),
    TP_ROW(SWITCH, save_arguments, lock,
           .help = "With `hold`: while this connection lasts, no other may end the hold or take one, and this one may "
                   "replace the scene."),
};
static const tp_table save_table = TP_TABLE(save_arguments, save_rows);

bool tp_check_may_lock(tp_call *call, bool holds) {
  if (!holds) return tp_invalid(call->error, "lock: it needs \"hold\": true");
  return !call->invitation || tp_fail(call->error, TP_ERROR_UNAUTHORIZED, "lock: it needs the full token");
}

static bool save(tp_call *call) {
  tp_playback *playback = call->playback;
  const save_arguments *given = call->arguments;
  if (given->lock && !tp_check_may_lock(call, given->hold)) return false;
  if (given->hold && !tp_playback_check_unlocked(playback, call->caller, call->error)) return false;
  tp_result_step(call);
  tp_buffer *out = tp_result(call, "data");
  size_t start = out->size;
  if (!tp_buffer_extend(out, TP_BYTES_HEAD)) return tp_out_of_memory(call->error);
  tp_save_facts facts = {0};
  tp_roster_write(&playback->roster, call->invitation ? TP_ROSTER_ATTENDANCE : TP_ROSTER_ALL, &facts.roster);
  bool saved =
      facts.roster.failed ? tp_out_of_memory(call->error) : tp_playback_save(playback, out, &facts, call->error);
  tp_buffer_free(&facts.roster);
  if (!saved) return false;
  size_t size = out->size - start - TP_BYTES_HEAD;
  if (size > UINT32_MAX)
    return tp_fail(call->error, TP_ERROR_TOO_LARGE, "the save is above the 4 GiB that a reply holds");
  tp_fill_bytes_head(out->data + start, size);
  if (!tp_scope_commit()) return tp_out_of_memory(call->error);
  if (given->hold) tp_playback_hold(playback, given->lock ? call->caller : 0);
  return true;
}

const tp_method tp_scene_save_method = {
    "scene.save", "Gives the `step`, and `data` from which scene.restore resumes exactly, without the history.",
    &save_table, TP_METHOD_SCENE | TP_METHOD_SAVES, save};
