// A scene file must be refused, or else give a scene that steps, whose document reads back, and whose save resumes
// exactly.
#include "protocol/parse.h"
#include "server/formats/document.h"
#include "server/playback/saves.h"
#include "tests/fuzz/target.h"

#include <stdio.h>

enum { STEPS = 2, MOST_SUBSTEPS = 8 };

static const tp_playback_options options = {.scene = {.max_elements = 64}, .max_message = 1 << 20};

static void require(bool holds, const char *what, const tp_error *error) {
  if (holds) return;
  (void)fprintf(stderr, "%s: %s\n", what, error->message);
  abort();
}

static bool find_input(void *input, const char *name, tp_file_bytes *bytes, tp_error *error) {
  *bytes = *(const tp_file_bytes *)input;
  return strcmp(name, "scene.json") == 0 || tp_invalid(error, "no such file");
}

static void read_back(const tp_playback *playback, tp_error *error) {
  tp_buffer out = {0};
  tp_problem problem;
  tp_write_document(&out, tp_playback_scene(playback));
  tp_value *document = tp_parse_msgpack(out.data, out.size, NULL, &problem);
  tp_playback *again = document ? tp_playback_create(document, NULL, &options, error) : NULL;
  require(again, "the document does not read back", error);
  tp_playback_destroy(again);
  free(document);
  tp_buffer_free(&out);
}

static void step(tp_playback *playback, uint8_t digest[16], tp_error *error) {
  for (int i = 0; i < STEPS; i++) require(tp_playback_advance(playback, &(tp_step_options){0}, error), "a step", error);
  tp_scene_hash(tp_playback_scene(playback), digest);
}

static void resume(tp_playback *playback, tp_error *error) {
  uint8_t digests[2][16];
  tp_buffer save = {0};
  step(playback, digests[0], error);
  require(tp_playback_save(playback, &save, &(tp_save_facts){0}, error), "saving", error);
  tp_playback *restored = tp_playback_restore(save.data, save.size, 1, &options, error);
  require(restored, "restoring", error);
  step(playback, digests[0], error);
  step(restored, digests[1], error);
  require(memcmp(digests[0], digests[1], sizeof digests[0]) == 0, "the restored scene runs differently", error);
  tp_playback_destroy(restored);
  tp_buffer_free(&save);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tp_error error = {0};
  tp_file_finder files = {find_input, &(tp_file_bytes){data, size}};
  tp_playback *playback = tp_playback_import("scene.json", &files, &options, &error);
  require(playback || error.message[0], "refused without a reason", &error);
  if (playback) read_back(playback, &error);
  if (playback && tp_scene_settings(tp_playback_scene(playback))->substeps <= MOST_SUBSTEPS) resume(playback, &error);
  tp_playback_destroy(playback);
  tp_error_clear(&error);
  return 0;
}
