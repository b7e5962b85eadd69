// The methods that make and delete scenes, and that start and stop their clocks.
#include "server/host/log.h"
#include "server/host/work.h"
#include "server/methods/scene_methods.h"
#include "server/methods/table.h"
#include "server/playback/players.h"

enum {
  CONTROLS = TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_INTERRUPTS | TP_METHOD_FOR_COPIES,
  ENDS_WORK = TP_METHOD_CANCELS | TP_METHOD_STATELESS,
  CREATES = TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_CREATES,
};

static bool report_step(tp_call *call) {
  tp_write_integer(tp_result(call, "step"), (int64_t)tp_playback_step(tp_call_hosted_scene(call)->playback));
  return true;
}

typedef struct creation {
  bool replace, uploaded, hold, lock;
  const char *file;
  tp_clip_choice animation;
} creation;

#define REPLACE_ROW TP_ROW(SWITCH, creation, replace, .help = "Replaces a scene of that name, whose streams go on.")

static bool check_vacancy(tp_call *call) {
  const tp_hosted_scene *hosted = tp_call_hosted_scene(call);
  if (!hosted->playback) return true;
  if (!((const creation *)call->arguments)->replace)
    return tp_fail(call->error, TP_ERROR_ALREADY_EXISTS,
                   "there is a scene \"%s\" already; pass \"replace\": true to replace it", hosted->name);
  return tp_playback_is_locked_by(hosted->playback, call->caller) ||
         tp_playback_check_unheld(hosted->playback, call->error);
}

static bool check_unlocked(tp_call *call) {
  return tp_playback_check_unlocked(tp_call_hosted_scene(call)->playback, call->caller, call->error);
}

static tp_playback_options playback_options(const tp_call *call) {
  const tp_hosted_scene *hosted = tp_call_hosted_scene(call);
  tp_playback_options options = hosted->host->options.playback;
  options.memory_left = tp_host_allowance(hosted->host);
  return options;
}

// Takes NULL for a scene that could not be made.
static bool install(tp_call *call, tp_playback *playback) {
  tp_hosted_scene *hosted = tp_call_hosted_scene(call);
  const tp_request *request = call->host;
  if (!playback) return false;
  if (!tp_scope_commit() || (request->id.wanted && request->message.peer->gone)) {
    tp_playback_destroy(playback);
    return tp_fail(call->error, TP_ERROR_CANCELLED, "the caller has left");
  }
  const tp_roster *old = hosted->playback ? tp_playback_roster(hosted->playback) : NULL;
  if (!tp_roster_inherit(tp_playback_roster(playback), old, hosted->name, !request->invitation, call->error)) {
    tp_playback_destroy(playback);
    return false;
  }
  tp_hosted_replace(hosted, playback, request->account);
  tp_log(TP_LOG_DEBUG, "scene \"%s\" is made by %s", hosted->name, call->method->name);
  return report_step(call);
}

static bool create_scene(tp_call *call) {
  const tp_value *document = tp_value_get(call->given, "document");
  tp_file_finder files = tp_sent_files(tp_value_get(call->given, "files"), call->missing);
  tp_playback_options options = playback_options(call);
  return check_vacancy(call) && install(call, tp_playback_create(document, &files, &options, call->error));
}

static const tp_parameter create_rows[] = {
    {.name = "document", .kind = TP_KIND_ANY, .help = "The scene document; an empty scene without it."},
    {.name = "files", .kind = TP_KIND_ANY, .help = "The bytes of each file that the document names, by name."},
    REPLACE_ROW,
};
static const tp_table create_table = TP_TABLE(creation, create_rows);
static const tp_method create = {"scene.create", "Makes a paused scene at step 0.", &create_table, CREATES,
                                 create_scene};

static bool import_scene(tp_call *call) {
  tp_file_finder files = tp_sent_files(tp_value_get(call->given, "files"), call->missing);
  const creation *given = call->arguments;
  const tp_clip_choice *clip = given->animation.form >= 0 ? &given->animation : NULL;
  tp_playback_options options = playback_options(call);
  return check_vacancy(call) && install(call, tp_playback_import(given->file, clip, &files, &options, call->error));
}

static const tp_parameter import_rows[] = {
    TP_ROW(NAME, creation, file, .flags = TP_REQUIRED, .help = "Which of `files` is the scene: JSON, glTF or GLB."),
    {.name = "files",
     .kind = TP_KIND_ANY,
     .flags = TP_REQUIRED,
     .help = "The bytes of that file and of those that it names, by name."},
    TP_ROW(EITHER, creation, animation, .table = &tp_clip_choice_table, .flags = TP_OPTIONAL,
           .help = "The one animation of a glTF file to play. Without it, all play that do not clash."),
    REPLACE_ROW,
};
static const tp_table import_table = TP_TABLE(creation, import_rows);
static const tp_method import = {"scene.import", "Makes a paused scene from the bytes of a scene file.", &import_table,
                                 CREATES, import_scene};

// Whatever is transient in a restored or forked scene is the caller's.
static bool install_for_caller(tp_call *call, tp_playback *playback) {
  if (!install(call, playback)) return false;
  tp_hosted_scene *hosted = tp_call_hosted_scene(call);
  if (!tp_hosted_admit(hosted, ((tp_request *)call->host)->message.peer))
    tp_playback_disconnect(playback, call->caller);
  return true;
}

static bool restore_scene(tp_call *call) {
  const tp_value *data = tp_value_get(call->given, "data");
  const tp_buffer *upload = &((const tp_request *)call->host)->upload;
  const creation *given = call->arguments;
  bool uploaded = given->uploaded;
  if (given->lock && !tp_check_may_lock(call, given->hold)) return false;
  if (uploaded && (!upload->size || !tp_value_is_absent(data)))
    return tp_invalid(call->error,
                      "uploaded: send the save by server.upload on this connection, and leave out \"data\"");
  if (!uploaded && !tp_value_is(data, TP_VALUE_BYTES))
    return tp_invalid(call->error, "data: expected the bytes that scene.save gave, not %s", tp_value_type_name(data));
  const void *bytes = uploaded ? upload->data : data->bytes;
  size_t size = uploaded ? upload->size : data->count;
  tp_playback_options options = playback_options(call);
  options.memory_left = 0; // whatever was saved is tried, and counted
  if (!check_vacancy(call)) return false;
  tp_playback *playback = tp_playback_restore(bytes, size, call->caller, &options, call->error);
  if (playback && given->hold) tp_playback_hold(playback, given->lock ? call->caller : 0);
  return install_for_caller(call, playback);
}

static const tp_parameter restore_rows[] = {
    {.name = "data", .kind = TP_KIND_ANY, .help = "The bytes that `scene.save` gave."},
    TP_ROW(SWITCH, creation, uploaded, .help = "In place of `data`, takes what `server.upload` has gathered."),
    TP_ROW(SWITCH, creation, hold, .help = "The scene is held from the start, as by `scene.save`."),
    TP_ROW(SWITCH, creation, lock, .help = "With `hold`: that is locked, as by `scene.save`."),
    REPLACE_ROW,
};
static const tp_table restore_table = TP_TABLE(creation, restore_rows);
static const tp_method restore = {"scene.restore", "Makes a paused scene that resumes exactly where a saved one was.",
                                  &restore_table, CREATES | TP_METHOD_UPLOADED, restore_scene};

typedef struct forking {
  const char *to;
  bool transient, past;
} forking;

static const tp_parameter fork_rows[] = {
    TP_ROW(NAME, forking, to, .flags = TP_REQUIRED, .help = "The name of the copy."),
    TP_ROW(SWITCH, forking, transient, .help = "The copy is never stored, and goes with this connection."),
    TP_ROW(SWITCH, forking, past, .help = "A transient copy keeps the history too, as any other does."),
};
static const tp_table fork_table = TP_TABLE(forking, fork_rows);

static bool install_copy(tp_call *call) {
  tp_request *request = call->host;
  tp_hosted_scene *hosted = request->hosted;
  if (hosted->playback)
    return tp_fail(call->error, TP_ERROR_ALREADY_EXISTS, "to: there is a scene \"%s\" already", hosted->name);
  tp_playback *copy = request->copy;
  request->copy = NULL;
  if (!install_for_caller(call, copy)) return false;
  if (!((const forking *)call->arguments)->transient) return true;
  hosted->owner = request->message.peer;
  if (hosted->guests.count) return true;
  tp_hosted_vacate(hosted, NULL);
  return tp_out_of_memory(call->error);
}

// The second half of `scene.fork`, which runs on the copy's hosted scene.
static const tp_method fork_arrival = {"scene.fork", NULL, &fork_table, CREATES, install_copy};

static bool fork_scene(tp_call *call) {
  tp_request *request = call->host;
  const forking *given = call->arguments;
  request->copy =
      tp_playback_fork(request->hosted->playback, call->caller, given->transient && !given->past, call->error);
  if (request->copy && !tp_scope_commit()) {
    tp_playback_destroy(request->copy);
    request->copy = NULL;
    return tp_out_of_memory(call->error);
  }
  if (request->copy) request->method = &fork_arrival;
  return request->copy != NULL;
}

static const tp_method fork_departure = {"scene.fork", "Makes an exact, independent, paused copy of the scene.",
                                         &fork_table, TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_FORKS, fork_scene};

static bool delete_scene(tp_call *call) {
  tp_hosted_scene *hosted = tp_call_hosted_scene(call);
  if (!check_unlocked(call)) return false;
  report_step(call);
  tp_hosted_vacate(hosted, "the scene was deleted");
  tp_log(TP_LOG_DEBUG, "scene \"%s\" is deleted", hosted->name);
  return true;
}

static const tp_method deletion = {"scene.delete", "Deletes the scene, ends its long work and closes its streams.",
                                   NULL, TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_FOR_COPIES | ENDS_WORK,
                                   delete_scene};

typedef struct playing {
  double speed;
} playing;

static bool play_scene(tp_call *call) {
  enum { MOST_VIEWER_SPEED = 8 };
  if (((const tp_request *)call->host)->role == TP_ROLE_VIEWER &&
      ((const playing *)call->arguments)->speed > MOST_VIEWER_SPEED)
    return tp_invalid(call->error, "speed: a viewer's copy plays at %d at most; use scene.seek to go far",
                      MOST_VIEWER_SPEED);
  if (!check_unlocked(call)) return false;
  tp_playback_release_hold(tp_call_hosted_scene(call)->playback);
  tp_hosted_play(tp_call_hosted_scene(call), ((const playing *)call->arguments)->speed);
  return report_step(call);
}

static const tp_parameter play_rows[] = {
    TP_ROW(REAL, playing, speed, .initial = {1}, TP_RANGE(0.001, 1e6),
           .help = "Seconds of the scene for each second of the clock. The step length never changes."),
};
static const tp_table play_table = TP_TABLE(playing, play_rows);
static const tp_method play = {"scene.play", "Steps the scene as the wall clock goes.", &play_table, CONTROLS,
                               play_scene};

typedef struct pause_arguments {
  bool release;
} pause_arguments;

static const tp_parameter pause_rows[] = {
    TP_ROW(SWITCH, pause_arguments, release, .help = "Also ends a hold, so that the scene takes changes again."),
};
static const tp_table pause_table = TP_TABLE(pause_arguments, pause_rows);

static bool pause_scene(tp_call *call) {
  bool releases = ((const pause_arguments *)call->arguments)->release;
  if (releases && !check_unlocked(call)) return false;
  if (releases) tp_playback_release_hold(tp_call_hosted_scene(call)->playback);
  tp_clock_pause(&tp_call_hosted_scene(call)->clock);
  return report_step(call);
}

static const tp_method pausing = {"scene.pause", "Stops the scene's clock, and ends its long work.", &pause_table,
                                  CONTROLS | ENDS_WORK, pause_scene};

static bool cancel_calls(tp_call *call) {
  tp_work_withdraw(tp_call_hosted_scene(call), ((const tp_request *)call->host)->message.peer);
  return report_step(call);
}

static const tp_method cancelling = {
    "scene.cancel", "Passes this connection's earlier calls to the scene, and ends those that are long.", NULL,
    TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_READ_ONLY | TP_METHOD_OVERTAKES | TP_METHOD_STATELESS |
        TP_METHOD_WITHDRAWS | TP_METHOD_FOR_PLAYERS,
    cancel_calls};

const tp_method *const tp_lifecycle_methods[] = {&create,  &import,     &restore, &fork_departure, &deletion, &play,
                                                 &pausing, &cancelling, NULL};
