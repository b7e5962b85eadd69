#include "server/playback/internal.h"

#include "protocol/parse.h"
#include "server/edits/editing.h"
#include "server/formats/document.h"
#include "server/formats/scene_file.h"

// Takes the scene, which may be NULL after an error.
static tp_playback *host_scene(tp_scene *scene, const tp_playback_options *options, tp_error *error) {
  if (!scene) return NULL;
  tp_playback *playback = calloc(1, sizeof *playback);
  if (!playback) {
    tp_scene_destroy(scene);
    (void)tp_out_of_memory(error);
    return NULL;
  }
  playback->scene = scene;
  playback->options = *options;
  return playback;
}

tp_playback *tp_playback_create(const tp_value *document, const tp_value *files, const tp_playback_options *options,
                                tp_error *error) {
  tp_file_finder finder = tp_sent_files(files);
  return host_scene(tp_read_document(document, &finder, &options->scene, error), options, error);
}

tp_playback *tp_playback_import(const char *file, const tp_file_finder *files, const tp_playback_options *options,
                                tp_error *error) {
  tp_value *document = tp_read_scene_file(file, files, options->max_message, error);
  if (!document) return NULL;
  uint32_t first_warning = error->warning_count;
  tp_scene *scene = tp_read_document(document, files, &options->scene, error);
  tp_error_locate(error, first_warning, "%s", file);
  free(document);
  return host_scene(scene, options, error);
}

void tp_playback_destroy(tp_playback *playback) {
  if (!playback) return;
  tp_scene_destroy(playback->scene);
  TP_RELEASE(playback->owners.connected);
  free(playback);
}

const tp_scene *tp_playback_scene(const tp_playback *playback) { return playback->scene; }
uint64_t tp_playback_jumps(const tp_playback *playback) { return playback->jumps; }
size_t tp_playback_bytes(const tp_playback *playback) { return sizeof *playback + tp_scene_bytes(playback->scene); }

bool tp_playback_reset(tp_playback *playback, tp_error *error) {
  tp_scene *scene = tp_scene_restart(playback->scene, error);
  if (!scene) return false;
  tp_scene_destroy(playback->scene);
  playback->scene = scene;
  playback->jumps++;
  return true;
}

static bool edit_scene(tp_playback *playback, tp_call *call) {
  tp_editing editing = {playback->scene, .authored = true, .owner = tp_owners_offer(&playback->owners, call->caller)};
  if (!editing.owner) return tp_out_of_memory(call->error);
  if (!tp_prepare_call(&editing, call)) return false;
  tp_edit_commit(editing.edit);
  if (editing.owner_used) tp_owners_keep(&playback->owners, call->caller, editing.owner);
  return true;
}

bool tp_playback_call(tp_playback *playback, tp_call *call) {
  call->playback = playback;
  if (call->method->flags & TP_METHOD_RECORDED) return edit_scene(playback, call);
  bool succeeded = tp_call_begin(call) && call->method->run(call);
  return succeeded && call->job ? true : tp_call_end(call, succeeded);
}

bool tp_playback_advance(tp_playback *playback, const tp_step_options *options, tp_error *error) {
  double start = options->clock ? options->clock() : 0;
  bool stepped = tp_scene_step(playback->scene, options, error);
  if (options->clock) playback->step_seconds += options->clock() - start;
  return stepped;
}

// Ends what is left of the connections that have gone. Returns whether there was anything.
static bool sweep(tp_playback *playback) {
  tp_buffer buffer = {0};
  tp_problem problem;
  tp_value *arguments = NULL;
  if (tp_owners_write_absent(&playback->owners, playback->scene, &buffer) && !buffer.failed)
    arguments = tp_parse_msgpack(buffer.data, buffer.size, NULL, &problem);
  tp_arena arena = {0};
  tp_error error = {0};
  tp_call call = {&tp_leave_method, arguments, &arena, &buffer, &error, .playback = playback};
  bool swept = arguments && edit_scene(playback, &call);
  tp_error_clear(&error);
  tp_arena_free(&arena);
  tp_buffer_free(&buffer);
  free(arguments);
  return swept;
}

bool tp_playback_disconnect(tp_playback *playback, uint64_t caller) {
  return tp_owners_drop(&playback->owners, caller) && sweep(playback);
}
