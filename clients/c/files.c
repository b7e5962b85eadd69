#include "clients/c/files.h"

#include "clients/c/arguments.h"
#include "clients/c/error.h"
#include "clients/c/naming.h"
#include "protocol/file.h"
#include "protocol/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NAME = 1024, SPARE_BYTES = 1024 }; // the second is a message's room for all but the files

static bool read_named_file(const char *path, tp_buffer *data, topple_error *error) {
  return tp_read_file(path, SIZE_MAX, data) ||
         tp_client_fail(error, "file", "cannot read %s: %s", path, strerror(errno));
}

static const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static void free_file(tp_sent_file *file) {
  free(file->name);
  tp_buffer_free(&file->data);
  tp_buffer_free(&file->text);
  free(file);
}

static size_t sent_size(const tp_sent_file *file) { return strlen(file->name) + file->data.size + 16; }

// A scene loads without an image, so one that would take the files past `limit` is left out.
static bool add_file(tp_scene_files *files, const char *name, const char *path, size_t limit, topple_error *error) {
  tp_sent_file *file = calloc(1, sizeof *file);
  if (!file) return tp_client_out_of_memory(error);
  file->name = strdup(name);
  bool read = (file->name || tp_client_out_of_memory(error)) && read_named_file(path, &file->data, error);
  tp_file_kind kind = files->count ? tp_file_kind_of(name) : TP_FILE_MODEL;
  if (!read || (kind == TP_FILE_IMAGE && files->bytes + sent_size(file) + SPARE_BYTES > limit)) {
    free_file(file);
    return read;
  }
  for (size_t i = 0; kind == TP_FILE_MODEL && i < file->data.size; i++)
    if (file->data.data[i]) tp_buffer_append(&file->text, &file->data.data[i], 1);
  file->earlier = files->last;
  files->last = file;
  files->count++;
  files->bytes += sent_size(file);
  return tp_buffer_text(&file->text) || tp_client_out_of_memory(error);
}

bool tp_scene_files_open(tp_scene_files *files, const char *path, topple_error *error) {
  files->path = path;
  return add_file(files, base_name(path), path, SIZE_MAX, error);
}

static char slash_for(char byte) { return byte == '\\' ? '/' : byte; }

// A file names others from its own folder, or from the root.
static bool names(const tp_sent_file *file, const char *name) {
  const char *text = (const char *)file->text.data;
  size_t folder = strlen(file->name), same = 0;
  while (folder && slash_for(file->name[folder - 1]) != '/') folder--;
  while (same < folder && slash_for(file->name[same]) == name[same]) same++;
  return (same == folder && tp_name_stands_in(text, name + folder)) ||
         (name[0] == '/' && folder && tp_name_stands_in(text, name));
}

static bool may_send(const tp_scene_files *files, const char *asked) {
  char name[LONGEST_NAME + 1] = "";
  if (!asked || strlen(asked) > LONGEST_NAME || tp_file_kind_of(asked) == TP_FILE_OTHER) return false;
  for (size_t i = 0; asked[i]; i++) name[i] = slash_for(asked[i]);
  if (strstr(name, "///")) return false; // a run of slashes can be matched in too many ways to try
  for (const tp_sent_file *file = files->last; file; file = file->earlier)
    if (strcmp(file->name, asked) == 0) return false;
  for (const tp_sent_file *file = files->last; file; file = file->earlier)
    if (names(file, name)) return true;
  return false;
}

bool tp_scene_files_add_missing(tp_scene_files *files, const tp_value *details, topple_error *error) {
  const tp_value *missing = tp_value_get(details, "missing_files");
  int64_t limit = INT64_MAX;
  tp_value_integer(tp_value_get(details, "max_message"), &limit);
  bool read = true;
  for (size_t i = 0; read && tp_value_at(missing, i); i++) {
    const char *name = tp_value_text(tp_value_at(missing, i));
    tp_buffer path = {0};
    if (may_send(files, name) && tp_find_path(&path, files->path, (size_t)(base_name(files->path) - files->path), name))
      read = add_file(files, name, (const char *)path.data, (size_t)limit, error);
    tp_buffer_free(&path);
  }
  return read;
}

void tp_scene_files_write(tp_buffer *out, const tp_scene_files *files) {
  tp_write_map(out, files->count);
  for (const tp_sent_file *file = files->last; file; file = file->earlier) {
    tp_write_text(out, file->name);
    tp_write_bytes(out, file->data.data, file->data.size);
  }
}

void tp_scene_files_free(tp_scene_files *files) {
  for (tp_sent_file *file = files->last, *earlier; file; file = earlier) {
    earlier = file->earlier;
    free_file(file);
  }
  *files = (tp_scene_files){0};
}

void topple_put_file(topple_arguments *arguments, const char *key, const char *path) {
  tp_buffer data = {0};
  if (read_named_file(path, &data, tp_arguments_fault(arguments)))
    topple_put_bytes(arguments, key, data.data, data.size);
  tp_buffer_free(&data);
}

void topple_put_scene_file(topple_arguments *arguments, const char *path) {
  topple_put_text(arguments, "file", base_name(path));
  if (!tp_arguments_fault(arguments)) return;
  free(arguments->scene_path);
  arguments->scene_path = strdup(path);
  if (!arguments->scene_path) tp_client_no_memory(&arguments->fault);
}
