// Finds the files that a scene file names, since the daemon never opens a path for a client. Scanning instead of
// parsing leaves the verdict on a malformed file, with its line and column, to the daemon.
#include "clients/c/arguments.h"
#include "clients/c/error.h"
#include "protocol/json.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct gathering {
  topple_arguments *arguments;
  const char *path; // of the scene file
  int folder_length;
  tp_buffer names; // of the files put so far, each with its terminator
} gathering;

static bool read_file(const char *path, tp_buffer *data) {
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  while (!feof(file) && !ferror(file) && tp_buffer_reserve(data, 1 << 16))
    data->size += fread(data->data + data->size, 1, data->capacity - data->size - 1, file);
  bool whole = feof(file) && !data->failed;
  int cause = errno;
  fclose(file);
  errno = cause;
  return whole;
}

static bool ends_with(const char *name, const char *suffix) {
  size_t length = strlen(name), suffix_length = strlen(suffix);
  return length >= suffix_length && strcasecmp(name + length - suffix_length, suffix) == 0;
}

static bool is_gltf(const char *name) { return ends_with(name, ".gltf") || ends_with(name, ".glb"); }

// The file's JSON as a C string. UTF-16 beyond ASCII becomes JSON escapes, which is all that a name needs.
static const char *text_of(const tp_buffer *data, tp_buffer *text) {
  const uint8_t *bytes = data->data;
  if (data->size > 20 && memcmp(bytes, "glTF", 4) == 0) {
    size_t size = bytes[12] | bytes[13] << 8 | bytes[14] << 16 | (size_t)bytes[15] << 24;
    tp_buffer_append(text, bytes + 20, size < data->size - 20 ? size : data->size - 20);
  } else if (data->size >= 4 && memchr(bytes, 0, 4)) {
    bool big_endian = bytes[0] == 0 || bytes[0] == 0xFE;
    for (size_t i = 0; i + 1 < data->size; i += 2) {
      unsigned unit = bytes[i + big_endian] | bytes[i + !big_endian] << 8;
      if (unit < 0x80)
        tp_buffer_append(text, &bytes[i + big_endian], 1);
      else
        tp_buffer_print(text, "\\u%04x", unit);
    }
  } else {
    tp_buffer_append(text, bytes, data->size);
  }
  return tp_buffer_text(text);
}

// Where the string, the comment or else the one character at `text` ends.
static const char *token_end(const char *text) {
  if (text[0] == '/' && text[1] == '/') return text + strcspn(text, "\n");
  if (text[0] == '/' && text[1] == '*') {
    const char *close = strstr(text + 2, "*/");
    return close ? close + 2 : text + strlen(text);
  }
  if (*text++ != '"') return text;
  while (*text && *text != '"') text += text[0] == '\\' && text[1] ? 2 : 1;
  return *text ? text + 1 : text;
}

static void append_unescaped(tp_buffer *name, const char *uri) {
  for (; *uri; uri++) {
    char byte = *uri;
    if (byte == '%' && strspn(uri + 1, "0123456789abcdefABCDEF") >= 2) {
      byte = (char)strtol((char[]){uri[1], uri[2], 0}, NULL, 16);
      uri += 2;
    }
    tp_buffer_append(name, &byte, 1);
  }
}

static void use_forward_slashes(char *text) {
  while ((text = strchr(text, '\\'))) *text = '/';
}

static bool is_new(gathering *found, const char *name) {
  for (size_t at = 0; at < found->names.size; at += strlen((char *)found->names.data + at) + 1)
    if (strcmp((char *)found->names.data + at, name) == 0) return false;
  tp_buffer_append(&found->names, name, strlen(name) + 1);
  return true;
}

static void put_references(gathering *found, const char *owner, const tp_buffer *data);

// A file that is missing is left out: the daemon then says which mesh needs it.
static void put_file(gathering *found, const char *name) {
  if (!is_new(found, name)) return;
  tp_buffer path = {0}, data = {0};
  tp_buffer_print(&path, "%.*s%s", name[0] == '/' ? 0 : found->folder_length, found->path, name);
  if (tp_buffer_text(&path)) use_forward_slashes((char *)path.data + path.size - strlen(name));
  if (!path.failed && read_file((char *)path.data, &data)) {
    topple_put_bytes(found->arguments, name, data.data, data.size);
    if (is_gltf(name)) put_references(found, name, &data);
  } else if (errno != ENOENT) {
    tp_client_error(tp_arguments_fault(found->arguments), "file", "cannot read %s: %s", name, strerror(errno));
  }
  tp_buffer_free(&path);
  tp_buffer_free(&data);
}

static void put_reference(gathering *found, const char *owner, const char *literal, bool is_uri) {
  tp_problem problem;
  tp_value *value = tp_parse_json(literal, token_end(literal) - literal, NULL, &problem);
  const char *reference = tp_value_text(value);
  tp_buffer name = {0};
  if (reference && (is_uri ? ends_with(reference, ".bin")
                           : !is_gltf(owner) && (is_gltf(reference) || ends_with(reference, ".obj") ||
                                                 ends_with(reference, ".stl")))) {
    tp_buffer_append_text(&name, owner);
    if (tp_buffer_text(&name)) use_forward_slashes((char *)name.data);
    while (name.size && name.data[name.size - 1] != '/') name.size--;
    (is_uri ? append_unescaped : tp_buffer_append_text)(&name, reference);
    if (tp_buffer_text(&name)) put_file(found, (char *)name.data);
  }
  tp_buffer_free(&name);
  free(value);
}

static void put_references(gathering *found, const char *owner, const tp_buffer *data) {
  tp_buffer buffer = {0};
  for (const char *text = text_of(data, &buffer); text && *text; text = token_end(text)) {
    bool is_uri = strncmp(text, "\"uri\"", 5) == 0;
    if (!is_uri && strncmp(text, "\"file\"", 6) != 0) continue;
    const char *literal = token_end(text);
    literal += strspn(literal, " \t\r\n:");
    if (*literal == '"') put_reference(found, owner, literal, is_uri);
  }
  tp_buffer_free(&buffer);
}

static bool read_named_file(topple_arguments *arguments, const char *path, tp_buffer *data) {
  return read_file(path, data) ||
         tp_client_fail(tp_arguments_fault(arguments), "file", "cannot read %s: %s", path, strerror(errno));
}

void topple_put_file(topple_arguments *arguments, const char *key, const char *path) {
  tp_buffer data = {0};
  if (read_named_file(arguments, path, &data)) topple_put_bytes(arguments, key, data.data, data.size);
  tp_buffer_free(&data);
}

void topple_put_scene_file(topple_arguments *arguments, const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  gathering found = {.arguments = arguments, .path = path, .folder_length = (int)(name - path)};
  tp_buffer data = {0};
  if (read_named_file(arguments, path, &data)) {
    is_new(&found, name);
    topple_put_text(arguments, "file", name);
    topple_begin_map(arguments, "files");
    topple_put_bytes(arguments, name, data.data, data.size);
    put_references(&found, name, &data);
    topple_end(arguments);
  }
  tp_buffer_free(&data);
  tp_buffer_free(&found.names);
}
