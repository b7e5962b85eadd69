#include "clients/c/import.h"

#include "clients/c/arguments.h"
#include "clients/c/client.h"
#include "clients/c/error.h"
#include "clients/c/files.h"
#include "clients/c/value.h"

#include <stdlib.h>

enum { MOST_ROUNDS = 8 }; // a scene names a model, which names its materials, which name images

// `made` says that an earlier call has made the scene, which this one then replaces.
static uint32_t send_round(topple_client *client, const char *method, const tp_value *given,
                           const tp_scene_files *files, bool made, topple_error *error) {
  topple_arguments *arguments = topple_arguments_new(NULL);
  if (!arguments) return tp_client_out_of_memory(error);
  for (const tp_member *member = given->members; member < given->members + given->count; member++)
    if (!made || strcmp(member->key, "replace") != 0)
      topple_put_value(arguments, member->key, tp_outer(&member->value));
  if (made) topple_put_boolean(arguments, "replace", true);
  tp_write_text(&arguments->members, "files");
  tp_scene_files_write(&arguments->members, files);
  arguments->levels[0].count++;
  uint32_t call = topple_send(client, method, arguments, error);
  topple_arguments_free(arguments);
  return call;
}

static uint32_t send_rounds(topple_client *client, const char *method, const tp_value *given, tp_scene_files *files,
                            topple_error *error) {
  bool made = false;
  for (int round = 1;; round++) {
    uint32_t call = send_round(client, method, given, files, made, error);
    const tp_value *response = call ? tp_client_peek(client, call, error) : NULL;
    if (!response) return 0;
    size_t count = files->count;
    bool read = round == MOST_ROUNDS || tp_scene_files_add_missing(files, tp_value_at(response, 3), error);
    if (read && files->count == count) return call;
    topple_value *result = topple_receive(client, call, NULL);
    made |= result != NULL;
    topple_value_free(result);
    if (!read) return 0;
  }
}

uint32_t tp_client_import(topple_client *client, const char *method, const topple_arguments *arguments,
                          topple_error *error) {
  tp_scene_files files = {0};
  tp_value *given = tp_arguments_parse(arguments, error);
  bool is_open = given && tp_scene_files_open(&files, arguments->scene_path, error);
  uint32_t call = is_open ? send_rounds(client, method, given, &files, error) : 0;
  free(given);
  tp_scene_files_free(&files);
  return call;
}
