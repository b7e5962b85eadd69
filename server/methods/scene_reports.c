// The methods that report on a whole scene.
#include "server/methods/scene_rows.h"

#include "protocol/parse.h"
#include "protocol/scan.h"
#include "server/document/document.h"
#include "server/players/witness.h"
#include "server/schema/state.h"

#include <stdio.h>

void tp_result_step(tp_call *call) { tp_write_integer(tp_result(call, "step"), (int64_t)call->playback->step); }

// Warns if what was written to the result from `start` on could not be sent back in a message.
static void warn_unless_sendable(tp_call *call, size_t start) {
  enum { ENVELOPE_BYTES = 512, ENVELOPE_DEPTH = 3 };
  if (call->result->failed) return;
  size_t most = call->playback->options.max_message;
  tp_parse_limits limits = tp_message_limits(most > ENVELOPE_BYTES ? most - ENVELOPE_BYTES : 0);
  limits.depth -= ENVELOPE_DEPTH;
  tp_scan scan;
  tp_scan_reset(&scan);
  tp_problem problem = {0};
  if (tp_scan_advance(&scan, call->result->data + start, call->result->size - start, &limits, &problem) != TP_COMPLETE)
    tp_warn(call->error, "this is too large to send back to a daemon whose --max-message is %zu: %s", most,
            problem.message);
}

typedef struct get_arguments {
  bool transient;
  tp_list objects;
} get_arguments;

static const tp_parameter get_rows[] = {
    TP_ROW(SWITCH, get_arguments, transient, .initial = {1}, .help = "False leaves transient objects out."),
    TP_ROW(LIST, get_arguments, objects, TP_ITEM(NAME),
           .help = "Gives only the settings and those of these objects that it has, with their `places` and the "
                   "`mesh_names`."),
};
static const tp_table get_table = TP_TABLE(get_arguments, get_rows);

static bool get_excerpt(tp_call *call, const tp_list *names) {
  const tp_scene *scene = call->playback->scene;
  uint32_t *places = TP_NEW(call->arena, uint32_t, names->count);
  int64_t found = places ? tp_write_excerpt(tp_result(call, "document"), scene, names, places, call->arena) : -1;
  if (found < 0) return tp_out_of_memory(call->error);
  tp_write_list(tp_result(call, "places"), (size_t)found);
  for (int64_t i = 0; i < found; i++) tp_write_integer(call->result, places[i]);
  uint32_t count;
  const tp_named_mesh *meshes = tp_scene_meshes(scene, &count);
  tp_write_list(tp_result(call, "mesh_names"), count);
  for (uint32_t i = 0; i < count; i++) tp_write_text(call->result, meshes[i].name);
  return true;
}

static bool get_document(tp_call *call) {
  const tp_list *names = &((const get_arguments *)call->arguments)->objects;
  if (names->given) return get_excerpt(call, names);
  size_t start = tp_result(call, "document")->size;
  tp_write_document(call->result, call->playback->scene, ((const get_arguments *)call->arguments)->transient);
  warn_unless_sendable(call, start);
  return true;
}

const tp_method tp_scene_get_method = {
    "scene.get", "Gives the `document` with all edits and with its meshes inline; scene.create takes it back.",
    &get_table, TP_READING_FLAGS, get_document};

static bool write_seen_state(tp_call *call, const tp_sight *sight, const tp_state_filter *filter) {
  uint32_t count = filter->objects.given ? filter->objects.count : tp_scene_object_count(sight->scene);
  const tp_object **objects = TP_NEW(call->arena, const tp_object *, count);
  if (!objects) return tp_out_of_memory(call->error);
  for (uint32_t i = 0; i < count; i++)
    objects[i] = filter->objects.given ? tp_scene_find(sight->scene, ((const char *const *)filter->objects.items)[i])
                                       : tp_scene_next(sight->scene, i ? objects[i - 1] : NULL);
  tp_write_seen_state(call->result, sight, objects, count, filter->channels, filter->encoding);
  return true;
}

static bool get_state(tp_call *call) {
  const tp_state_filter *filter = call->arguments;
  tp_sight sight = tp_call_sight(call);
  if (!tp_require_all_seen(&sight, &filter->objects, call->error)) return false;
  call->result_count += TP_STATE_MEMBERS;
  if (sight.limit_count) return write_seen_state(call, &sight, filter);
  tp_write_state(call->result, call->playback->scene, filter);
  return true;
}

const tp_method tp_scene_state_method = {"scene.state", "Gives `step`, `time`, and the channels of the `objects`.",
                                         &tp_state_filter_table, TP_SEEING_FLAGS, get_state};

static bool get_hash(tp_call *call) {
  uint8_t digest[16];
  char text[2 * sizeof digest + 1];
  tp_scene_hash(call->playback->scene, digest);
  for (size_t i = 0; i < sizeof digest; i++) (void)snprintf(text + 2 * i, 3, "%02x", digest[i]);
  tp_result_step(call);
  tp_write_text(tp_result(call, "hash"), text);
  return true;
}

const tp_method tp_scene_hash_method = {"scene.hash", "Gives the `step`, and a `hash` of the simulated state in hex.",
                                        NULL, TP_READING_FLAGS, get_hash};

static void write_divisions(tp_buffer *out, const tp_scene *scene) {
  tp_division_count counts[TP_MOST_DIVISION_COUNTS];
  uint32_t count = tp_scene_divisions(scene, counts);
  tp_write_list(out, count);
  for (uint32_t i = 0; i < count; i++) {
    tp_write_map(out, 3);
    tp_write_integer_member(out, "substeps", counts[i].substeps);
    tp_write_integer_member(out, "passes", counts[i].passes);
    tp_write_integer_member(out, "elements", counts[i].bodies);
  }
}

static void write_guards(tp_buffer *out, tp_guards guards) {
  tp_write_map(out, 5);
  tp_write_integer_member(out, "stopped_short", (int64_t)guards.stopped_short);
  tp_write_integer_member(out, "pushed_apart", (int64_t)guards.pushed_apart);
  tp_write_integer_member(out, "taken_back", (int64_t)guards.taken_back);
  tp_write_integer_member(out, "coarse", (int64_t)guards.coarse);
  tp_write_integer_member(out, "unstable", (int64_t)guards.unstable);
}

static bool get_stats(tp_call *call) {
  tp_stats stats = tp_scene_stats(call->playback->scene);
  tp_result_step(call);
  tp_write_real(tp_result(call, "step_seconds"), call->playback->step_seconds);
  tp_write_map(tp_result(call, "phases"), TP_PHASE_COUNT);
  for (int i = 0; i < TP_PHASE_COUNT; i++)
    tp_write_real_member(call->result, tp_phase_names[i], stats.phase_seconds[i]);
  tp_write_integer(tp_result(call, "awake"), stats.awake);
  tp_write_integer(tp_result(call, "contacts"), stats.contacts);
  write_divisions(tp_result(call, "divisions"), call->playback->scene);
  write_guards(tp_result(call, "guards"), tp_scene_guards(call->playback->scene));
  tp_write_integer(tp_result(call, "late_steps"), (int64_t)call->late_steps);
  tp_write_integer(tp_result(call, "memory"), (int64_t)call->scene_bytes);
  return true;
}

const tp_method tp_scene_stats_method = {
    "scene.stats",
    "Gives the `step`, the time spent stepping as `step_seconds` and by `phases`, the counts of `awake` elements, "
    "`contacts` and `late_steps`, the `divisions` of the step at which bodies run, how often each of the `guards` "
    "overrode a result, and the scene's `memory` in bytes.",
    NULL, TP_READING_FLAGS, get_stats};

typedef struct events_arguments {
  int64_t since;
} events_arguments;

static const tp_parameter events_rows[] = {
    TP_ROW(INTEGER, events_arguments, since, TP_RANGE(0, 9e18),
           .help = "The sequence number of the first event wanted."),
};
static const tp_table events_table = TP_TABLE(events_arguments, events_rows);

static bool get_events(tp_call *call) {
  const tp_event_log *log = &call->playback->reactions.log;
  uint64_t since = (uint64_t)((const events_arguments *)call->arguments)->since;
  tp_buffer *out = tp_result(call, "events"), all = {0};
  bool is_player = call->invitation && call->invitation->role == TP_ROLE_PLAYER;
  uint64_t dropped = tp_event_log_write(log, since, is_player ? &all : out);
  if (is_player) {
    tp_value *events = all.failed ? NULL : tp_parse_msgpack(all.data, all.size, NULL, &(tp_problem){0});
    tp_witness witness = {.sight = tp_call_sight(call), .player = call->invitation->terms.player};
    out->failed |= !events;
    if (events) tp_write_witnessed(out, events, &witness);
    free(events);
    tp_buffer_free(&all);
  }
  tp_write_integer(tp_result(call, "next"), (int64_t)log->next);
  tp_write_integer(tp_result(call, "dropped"), (int64_t)dropped);
  return true;
}

const tp_method tp_scene_events_method = {"scene.events",
                                          "Gives the `events` from a sequence number on, the `next` number, and how "
                                          "many of them were `dropped` for their age.",
                                          &events_table, TP_SEEING_FLAGS, get_events};
