// A scene file must be refused, or else give a scene that steps, whose document reads back, and whose save resumes
// exactly.
#include "tests/fuzz/scene_target.h"

MUTATE_INPUTS_AS(SYNTAX_JSON)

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
  tp_playback *playback = import_input(data, size, &error);
  require(playback || error.message[0], "refused without a reason", &error);
  if (playback) read_back(playback, &error);
  if (playback && is_quick(playback)) resume(playback, &error);
  tp_playback_destroy(playback);
  tp_error_clear(&error);
  return 0;
}
