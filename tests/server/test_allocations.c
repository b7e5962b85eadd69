// Fails each allocation in turn, and cancels at each check, as each example is made, called and stepped. The failure
// must be reported, the scene must be as it was, what follows must be as in a run without failures, and nothing may
// leak.
//
// Where a call makes many allocations, only the first and a seeded sample of the rest fail, unless TOPPLE_EXHAUSTIVE is
// set. A first argument picks examples by a pattern.
#include "protocol/json.h"
#include "server/document/document.h"
#include "server/memory/scope.h"
#include "server/methods/table.h"
#include "server/net/files.h"
#include "server/playback/job.h"
#include "server/playback/saves.h"
#include "tests/support/check.h"

#include <glob.h>
#include <stdio.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-suspicious-include)
// The counting allocator, with a gate before it.
static bool is_let_through(const tp_account *account, size_t bytes);
#define tp_scope_admit is_let_through
#include "server/memory/allocator.c"
#undef tp_scope_admit
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-suspicious-include)

enum { ALWAYS_FAILED = 12, SPARSENESS = 3 };

static uint64_t countdown, failures; // the allocation that brings the first to 0 fails
static const char *pattern = "*";

static bool is_let_through(const tp_account *account, size_t bytes) {
  if (tp_scope_current() && countdown && !--countdown) tp_scope_stop(TP_STOP_SYSTEM);
  return tp_scope_admit(account, bytes);
}

// A check is counted as an allocation is, so calls are also cancelled in the loops that allocate nothing.
static bool is_cancelled(void *context) {
  (void)context;
  return countdown && !--countdown;
}

static uint64_t next_to_fail(uint64_t last) {
  return last + 1 + (last < ALWAYS_FAILED || getenv("TOPPLE_EXHAUSTIVE") ? 0 : (failures * 7919) % (last / SPARSENESS));
}

static const tp_playback_options options = {.scene = {.max_elements = 1000000}, .max_message = 1 << 26};

// Each $ is the name of the example's last object that moves.
static const char *const script[][2] = {
    {"scene.step", "{}"},
    {"object.push", "{'object': '$', 'impulse': [0.01, 0, 0]}"},
    {"object.add", "{'objects': [{'name': 'added', 'position': [0, 30, 0]}, {'type': 'rule', 'when': {'time': 0.03},"
                   "'do': [{'method': 'object.remove', 'arguments': {'object': 'added'}}]}]}"},
    {"object.shoot", "{'object': 'added', 'direction': [0, -1, 0], 'impulse': 0.01}"},
    {"scene.later", "{'seconds': 0, 'calls': []}"},
    {"object.near", "{'object': 'added', 'other': 'added', 'other_element': 0}"},
    {"object.place", "{'object': 'added', 'assembly': true, 'position': [0, 31, 0]}"},
    {"object.count", "{'object': 'added', 'counter': 'goals', 'by': 1}"},
    {"scene.step", "{}"},
    {"object.set", "{'object': '$', 'parameters': {'friction': 0.3}}"},
    {"scene.set", "{'settings': {'gravity': [0, -9, 0]}}"},
    {"scene.step", "{}"},
    {"scene.state", "{}"},
    {"object.get", "{'object': '$'}"},
    {"object.geometry", "{'object': '$'}"},
    {"query.ray", "{'rays': [{'from': [0, 9, 0], 'to': [0, -1, 0]}]}"},
    {"query.overlap", "{'shape': {'type': 'sphere', 'radius': 2}, 'position': [0, 1, 0]}"},
    {"query.contacts", "{'object': '$'}"},
    {"scene.save", "{}"},
    {"scene.seek", "{'step': 1}"},
    {"scene.set_initial_state", "{}"},
    {"cache.bake", "{'steps': 1}"},
    {"scene.reset", "{}"},
    {"scene.step", "{}"},
};

typedef struct fingerprint {
  uint8_t hash[16];
  uint64_t step, next_event, calls_end;
  size_t document_size;
} fingerprint;

// Rebuilds the scene if it has been given up.
static fingerprint fingerprint_of(tp_playback *playback) {
  tp_error error = {0};
  if (!playback->scene && !tp_playback_rebuild(playback, &(tp_step_options){0}, &error)) fail_msg("%s", error.message);
  tp_error_clear(&error);
  tp_buffer document = {0};
  tp_write_document(&document, playback->scene, true);
  fingerprint print = {.step = tp_scene_step_number(playback->scene),
                       .next_event = tp_playback_next_event(playback),
                       .calls_end = tp_record_end(&playback->history.record),
                       .document_size = document.size};
  tp_scene_hash(playback->scene, print.hash);
  tp_buffer_free(&document);
  return print;
}

static bool are_equal(fingerprint a, fingerprint b) { return memcmp(&a, &b, sizeof a) == 0; }

// Returns whether it succeeded, with that allocation failing; 0 for none. Sets `failed` if it came to that one.
static bool make_call(tp_playback *playback, const char *method, const tp_value *arguments, uint64_t failing,
                      bool *failed) {
  tp_arena arena = {0};
  tp_buffer result = {0};
  tp_error error = {0};
  tp_call call = {tp_method_find(method), arguments, &arena, &result, &error, .caller = 1, .memory_left = SIZE_MAX / 2};
  tp_scope scope = {.check = is_cancelled};
  countdown = failing;
  tp_scope_enter(&scope);
  bool succeeded = tp_playback_call(playback, &call);
  while (succeeded && call.job && tp_job_work(&call, &(tp_step_options){0}) && !scope.stop) continue;
  *failed = tp_scope_leave(&scope);
  countdown = 0;
  if (succeeded && call.job) {
    if (*failed) (void)tp_out_of_memory(&error);
    succeeded = tp_job_end(&call);
  }
  if (!succeeded && !*failed) fail_msg("%s: %s", method, error.message);
  failures += *failed;
  tp_error_clear(&error);
  tp_buffer_free(&result);
  tp_arena_free(&arena);
  return succeeded;
}

static tp_value *arguments_of(const char *text, const char *object) {
  tp_buffer json = {0};
  for (; *text; text++) {
    if (*text == '$')
      tp_buffer_append_text(&json, object);
    else
      tp_buffer_append(&json, *text == '\'' ? "\"" : text, 1);
  }
  tp_problem problem;
  tp_value *arguments = tp_parse_json(json.data, json.size, NULL, &problem);
  tp_buffer_free(&json);
  return arguments;
}

static void run_script(const char *example, tp_playback *playback, tp_playback *twin) {
  char object[256] = "";
  for (const tp_object *each = NULL; (each = tp_scene_next(twin->scene, each));)
    if (tp_object_has_channel(each, TP_CHANNEL_VELOCITY) && tp_object_element_count(each))
      (void)snprintf(object, sizeof object, "%s", tp_object_name(each));
  for (size_t line = 0; line < TP_COUNT(script); line++) {
    const char *method = script[line][0];
    tp_value *arguments = arguments_of(script[line][1], object);
    fingerprint before = fingerprint_of(playback);
    bool failed = false;
    for (uint64_t failing = 1; !make_call(playback, method, arguments, failing, &failed);
         failing = next_to_fail(failing))
      if (!are_equal(fingerprint_of(playback), before))
        fail_msg("%s: line %zu, %s, changed the scene when allocation %zu failed", example, line, method,
                 (size_t)failing);
    make_call(twin, method, arguments, 0, &failed);
    if (!are_equal(fingerprint_of(playback), fingerprint_of(twin)))
      fail_msg("%s: line %zu, %s, gave another result after failures", example, line, method);
    free(arguments);
  }
}

typedef TP_ARRAY(tp_buffer) file_list;

static bool find_file(void *context, const char *name, tp_file_bytes *bytes, tp_error *error) {
  file_list *files = context;
  char path[512];
  (void)snprintf(path, sizeof path, "examples/%s", name);
  if (!TP_PUSH(*files, (tp_buffer){0})) return tp_out_of_memory(error);
  tp_buffer *file = &files->items[files->count - 1];
  bool read = tp_read_whole_file(path, 1 << 26, file, error);
  *bytes = (tp_file_bytes){file->data, file->size};
  return read;
}

typedef enum making { IMPORTING, FORKING, RESTORING } making;

typedef struct source {
  const char *example;
  const tp_playback *playback;
  tp_buffer save;
} source;

// NULL if that allocation came, and failed.
static tp_playback *try_making(making how, const source *from, uint64_t failing) {
  file_list files = {0};
  tp_error error = {0};
  tp_scope scope = {.check = is_cancelled};
  tp_playback *playback = NULL;
  countdown = failing;
  tp_scope_enter(&scope);
  if (how == IMPORTING)
    playback = tp_playback_import(from->example, NULL, &(tp_file_finder){.find = find_file, .context = &files},
                                  &options, &error);
  if (how == FORKING) playback = tp_playback_fork(from->playback, 1, false, &error);
  if (how == RESTORING) playback = tp_playback_restore(from->save.data, from->save.size, 1, &options, &error);
  bool failed = tp_scope_leave(&scope);
  countdown = 0;
  failures += failed;
  if (!playback && !failed) fail_msg("%s: %s", from->example, error.message);
  while (files.count) tp_buffer_free(&files.items[--files.count]);
  TP_RELEASE(files);
  tp_error_clear(&error);
  if (failed) tp_playback_destroy(playback);
  return failed ? NULL : playback;
}

static tp_playback *make(making how, const source *from) {
  for (uint64_t failing = 1;; failing = next_to_fail(failing)) {
    tp_playback *playback = try_making(how, from, failing);
    if (playback) return playback;
  }
}

static void try_example(const char *example) {
  source from = {.example = example};
  tp_playback *twin = try_making(IMPORTING, &from, 0), *playback = make(IMPORTING, &from);
  run_script(example, playback, twin);
  from.playback = playback;
  assert_true(tp_playback_save(playback, &from.save, &(tp_save_facts){0}, &(tp_error){0}));
  for (making how = FORKING; how <= RESTORING; how++) {
    tp_playback *copy = make(how, &from);
    assert_memory_equal(fingerprint_of(copy).hash, fingerprint_of(twin).hash, sizeof(uint8_t[16]));
    tp_playback_destroy(copy);
  }
  tp_buffer_free(&from.save);
  tp_playback_destroy(playback);
  tp_playback_destroy(twin);
}

static void a_failed_allocation_changes_nothing_and_leaks_nothing(void **state) {
  (void)state;
  char wanted[256];
  (void)snprintf(wanted, sizeof wanted, "examples/%s.json", pattern);
  glob_t found;
  assert_int_equal(glob(wanted, 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    tp_scope_flush();
    size_t before = tp_memory_total();
    uint64_t earlier = failures;
    try_example(strchr(found.gl_pathv[i], '/') + 1);
    tp_scope_flush();
    if (tp_memory_total() != before) fail_msg("%s leaked %zu bytes", found.gl_pathv[i], tp_memory_total() - before);
    assert_true(failures > earlier + 100);
  }
  print_message("%zu allocations failed, in %zu examples\n", (size_t)failures, found.gl_pathc);
  globfree(&found);
}

int main(int count, char **arguments) {
  if (count > 1) pattern = arguments[1];
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_allocation_changes_nothing_and_leaks_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
