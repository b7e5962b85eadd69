#include "server/net/startup.h"

#include "protocol/paths.h"
#include "server/host/budget.h"
#include "server/net/files.h"

#include <stdio.h>

static const size_t MAX_FILE = (size_t)1 << 30;
static const char EXAMPLES[] = "/examples/";

// Where a scene file and those that it names are looked for.
typedef struct folder {
  const tp_server *server;
  tp_span path; // empty, or ending in a slash
  bool built_in;
  TP_ARRAY(tp_buffer) files;
} folder;

static bool read_file(folder *place, const char *path, tp_file_bytes *bytes, tp_error *error) {
  if (place->built_in) {
    const tp_asset *asset = tp_server_asset(place->server, (tp_span){path, strlen(path)});
    if (asset) *bytes = (tp_file_bytes){asset->data, asset->size};
    return asset || tp_fail(error, TP_ERROR_NOT_FOUND, "%s is not built in", path);
  }
  if (!TP_PUSH(place->files, (tp_buffer){0})) return tp_out_of_memory(error);
  tp_buffer *file = &place->files.items[place->files.count - 1];
  if (!tp_read_whole_file(path, MAX_FILE, file, error)) return false;
  *bytes = (tp_file_bytes){file->data, file->size};
  return true;
}

static bool find_file(void *context, const char *name, tp_file_bytes *bytes, tp_error *error) {
  folder *place = context;
  tp_buffer path = {0};
  bool is_file = tp_find_path(&path, place->path.text, place->path.length, name);
  // The scene file itself may be a pipe, but what it names must not keep the daemon waiting.
  bool wanted = is_file || place->built_in || !place->files.count;
  bool read =
      (tp_buffer_text(&path) || tp_out_of_memory(error)) &&
      (wanted || tp_fail(error, TP_ERROR_NOT_FOUND, "cannot open %s: there is no such file", (char *)path.data)) &&
      read_file(place, (const char *)path.data, bytes, error);
  tp_buffer_free(&path);
  return read;
}

static tp_playback *import(folder *place, const char *file, tp_account *account, tp_error *error) {
  const tp_host *host = place->server->host;
  tp_scope scope = tp_budget_scope(host, TP_NEED_ADDING, account);
  tp_scope_enter(&scope);
  tp_playback *playback = tp_playback_import(file, NULL, &(tp_file_finder){.find = find_file, .context = place},
                                             &host->options.playback, error);
  while (place->files.count) tp_buffer_free(&place->files.items[--place->files.count]);
  TP_RELEASE(place->files);
  tp_stop stop = tp_scope_leave(&scope);
  if (!stop) return playback;
  tp_playback_destroy(playback);
  tp_explain_stop(host, stop, error);
  return NULL;
}

static bool load_scene(tp_server *server, const char *path, bool built_in, tp_error *error) {
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path, *dot = strrchr(file, '.');
  char name[TP_MAX_NAME + 1];
  (void)snprintf(name, sizeof name, "%.*s", (int)(dot && dot != file ? (size_t)(dot - file) : strlen(file)), file);
  const tp_hosted_scene *namesake = tp_host_find(server->host, name);
  if (namesake && !namesake->durability.is_stored)
    return tp_fail(error, TP_ERROR_ALREADY_EXISTS, "%s: an earlier file has made the scene \"%s\"", path, name);
  if (namesake) {
    tp_log(TP_LOG_WARNING, "%s is not loaded, because --data has brought back a scene \"%s\"", path, name);
    return true;
  }
  // A daemon that has stored its fill of scenes must start again with the same flags.
  if (server->stored_scenes && tp_host_scene_count(server->host) >= server->options->host.max_scenes) {
    tp_log(TP_LOG_WARNING, "%s is not loaded, because the daemon holds the most scenes that --max-scenes allows", path);
    return true;
  }
  folder place = {.server = server, .path = {path, (size_t)(file - path)}, .built_in = built_in};
  tp_account *account = tp_account_open();
  tp_playback *playback = account ? import(&place, file, account, error) : NULL;
  bool loaded = (account || tp_out_of_memory(error)) && playback &&
                tp_host_adopt(server->host, name, playback, account, server->options->paused ? 0 : 1, error);
  tp_account_release(account);
  if (!loaded) {
    if (!strstr(error->message, file)) tp_error_locate(error, 0, "%s", path);
    return false;
  }
  for (uint32_t i = 0; i < error->warning_count; i++) tp_log(TP_LOG_WARNING, "%s: %s", path, error->warnings[i]);
  tp_error_clear(error);
  tp_log(TP_LOG_INFO, "scene \"%s\" is loaded", name);
  return true;
}

static bool load_example(tp_server *server, const char *name, tp_error *error) {
  tp_buffer names = {0};
  const tp_asset *found = NULL;
  for (const tp_asset *asset = server->assets; asset < server->assets + server->asset_count; asset++) {
    if (strncmp(asset->path, EXAMPLES, strlen(EXAMPLES)) != 0) continue;
    const char *file = asset->path + strlen(EXAMPLES);
    tp_span stem = {file, strcspn(file, "./")};
    if (tp_span_is(stem, "index") || strcmp(file + stem.length, ".json") != 0) continue;
    if (tp_span_is(stem, name)) found = asset;
    tp_buffer_print(&names, "%s%.*s", names.size ? ", " : "", (int)stem.length, stem.text);
  }
  if (!found)
    tp_error_set(error, TP_ERROR_NOT_FOUND, "--example: there is no \"%s\"; there are %s", name,
                 names.size && !names.failed ? tp_buffer_text(&names) : "none");
  tp_buffer_free(&names);
  return found && load_scene(server, found->path, true, error);
}

bool tp_load_scenes(tp_server *server, tp_error *error) {
  const tp_options *options = server->options;
  if (!tp_host_recover(server->host, error)) return false;
  server->stored_scenes = tp_host_scene_count(server->host);
  for (uint32_t i = 0; i < options->examples.count; i++)
    if (!load_example(server, options->examples.items[i], error)) return false;
  for (uint32_t i = 0; i < options->files.count; i++)
    if (!load_scene(server, options->files.items[i], false, error)) return false;
  return true;
}
