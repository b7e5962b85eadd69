// The method that gives a scene as bytes.
#include "server/methods/scene_rows.h"

#include "server/playback/saves.h"

typedef struct save_arguments {
  bool hold;
} save_arguments;

static const tp_parameter save_rows[] = {
    TP_ROW(SWITCH, save_arguments, hold,
           .help = "Also pauses, and answers changes with `busy`, across restarts, until scene.play or scene.delete."),
};
static const tp_table save_table = TP_TABLE(save_arguments, save_rows);

static bool save(tp_call *call) {
  tp_playback *playback = call->playback;
  tp_buffer data = {0};
  tp_save_facts facts;
  bool saved = tp_playback_save(playback, &data, &facts, call->error);
  if (saved) {
    tp_result_step(call);
    size_t start = tp_result(call, "data")->size, needed = facts.unpacked_size / TP_SAVE_EXPANSION;
    tp_write_bytes(call->result, data.data, data.size);
    tp_warn_unless_sendable(call, start);
    if (needed >= playback->options.max_message && !call->error->warning_count)
      tp_warn(call->error, "only a daemon whose --max-message is above %zu can restore this", needed);
    playback->held |= ((const save_arguments *)call->arguments)->hold && !call->result->failed;
  }
  tp_buffer_free(&data);
  return saved;
}

const tp_method tp_scene_save_method = {
    "scene.save", "Gives the `step`, and `data` from which scene.restore resumes exactly, without the history.",
    &save_table, TP_METHOD_SCENE, save};
