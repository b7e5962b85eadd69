// The commands that carry scenes to and from files.
#include "clients/cli/backup.h"
#include "clients/cli/output.h"
#include "clients/cli/upload.h"

#include <string.h>

enum { NAME_SIZE = 256 };

static const char *scene_name(const tp_run *run, char stem[NAME_SIZE]) {
  if (run->flags[TP_FLAG_NAME]) return run->flags[TP_FLAG_NAME];
  const char *slash = strrchr(run->words[0], '/');
  snprintf(stem, NAME_SIZE, "%s", slash ? slash + 1 : run->words[0]);
  char *dot = strrchr(stem, '.');
  if (dot && dot != stem) *dot = 0;
  return stem;
}

static bool make_scene(tp_run *run, const char *method, topple_arguments *arguments, const char *scene) {
  return tp_run_report(run, method, arguments, scene) &&
         (!run->flags[TP_FLAG_PLAY] || tp_run_do(run, "scene.play", topple_arguments_new(scene)));
}

bool tp_command_load(tp_run *run) {
  char stem[NAME_SIZE];
  const char *scene = scene_name(run, stem);
  topple_arguments *arguments = topple_arguments_new(scene);
  tp_run_put_scene_file(run, arguments);
  topple_put_boolean(arguments, "replace", run->flags[TP_FLAG_REPLACE] != NULL);
  return make_scene(run, "scene.import", arguments, scene);
}

bool tp_command_restore(tp_run *run) {
  char stem[NAME_SIZE];
  const char *scene = scene_name(run, stem);
  bool replace = run->flags[TP_FLAG_REPLACE] != NULL;
  tp_buffer file = {0};
  bool restored = tp_run_read_file(run, run->words[0], &file);
  if (restored && tp_is_backup(file.data, file.size))
    restored = tp_restore_backup(run, (const char *)file.data, file.size);
  else if (restored)
    restored = make_scene(run, "scene.restore", tp_run_restoring(run, scene, file.data, file.size, replace), scene);
  tp_buffer_free(&file);
  return restored;
}

bool tp_command_save(tp_run *run) {
  topple_value *result = tp_run_call(run, "scene.save", topple_arguments_new(run->words[0]));
  if (!result) return false;
  const topple_value *data = topple_get(result, "data");
  tp_output output;
  bool written = tp_output_open(run, &output, run->flags[TP_FLAG_OUTPUT]) &&
                 tp_output_write(run, &output, topple_bytes(data), topple_count(data));
  written = tp_output_close(run, &output, written);
  topple_value_free(result);
  return written;
}
