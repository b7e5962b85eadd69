// Reads a glTF file's buffers, and the numbers that its accessors point to.
#include "server/assets/gltf.h"

#include "protocol/base64.h"
#include "server/assets/files.h"
#include "server/assets/gltf_constants.h"
#include "server/assets/little_endian.h"
#include "server/schema/missing_files.h"

#include <ctype.h>

tp_file_bytes tp_gltf_data_of(tp_gltf_value uri) {
  const char *data = strstr(tp_gltf_text(uri, ""), ";base64,");
  tp_buffer decoded = {0};
  if (!data || !tp_base64_decode(&decoded, data + 8, strlen(data + 8))) {
    tp_gltf_require_memory(uri.gltf, !decoded.failed);
    tp_gltf_fail(uri, "the embedded data is not base64");
  }
  tp_file_bytes bytes = {tp_arena_copy(&uri.gltf->arena, decoded.data, decoded.size), decoded.size};
  tp_buffer_free(&decoded);
  tp_gltf_require_memory(uri.gltf, bytes.data);
  return bytes;
}

const char *tp_gltf_path_of(tp_gltf_value uri) {
  const char *text = tp_gltf_text(uri, "");
  char *path = tp_arena_allocate(&uri.gltf->arena, strlen(text) + 1, 1);
  if (!tp_gltf_require_memory(uri.gltf, path)) return NULL;
  size_t length = 0;
  for (; *text; text++) {
    bool escaped = *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
    path[length++] = escaped ? (char)strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text;
    text += escaped ? 2 : 0;
  }
  if (memchr(path, 0, length) || tp_utf8_prefix(path, length) < length) tp_gltf_fail(uri, "is not a file's name");
  return uri.gltf->failed ? NULL : path;
}

static tp_file_bytes find_beside(tp_gltf_value uri) {
  tp_gltf *gltf = uri.gltf;
  const tp_mesh_input *source = gltf->source;
  const char *path = tp_gltf_path_of(uri);
  tp_buffer name = {0};
  tp_file_bytes bytes = {0};
  if (path) tp_name_beside(&name, source->name, path);
  if (tp_gltf_require_memory(gltf, tp_buffer_text(&name))) {
    if (!source->others)
      tp_gltf_fail(uri, "the file \"%s\" did not come with this one", (const char *)name.data);
    else
      gltf->failed = !tp_find_file(source->others, (const char *)name.data, &bytes, gltf->error);
  }
  tp_gltf_allow(gltf, bytes.size);
  tp_buffer_free(&name);
  return bytes;
}

static bool is_remote(const char *uri) { return strstr(uri, "://") || strncmp(uri, "//", 2) == 0; }

void tp_gltf_list_missing(tp_gltf *gltf) {
  tp_error unread = {0};
  tp_gltf trial = *gltf;
  trial.error = &unread;
  trial.arena = (tp_arena){0};
  const tp_value *buffers = tp_value_get(gltf->root, "buffers");
  for (uint32_t i = 0; tp_value_at(buffers, i) && i < TP_MAX_MISSING_FILES; i++) {
    const tp_value *given = tp_value_get(tp_value_at(buffers, i), "uri");
    const char *uri = tp_value_text(given);
    trial.failed = false;
    if (uri && strncmp(uri, "data:", 5) != 0 && !is_remote(uri)) find_beside((tp_gltf_value){&trial, given, ""});
  }
  tp_arena_free(&trial.arena);
}

static tp_file_bytes read_buffer(tp_gltf_value reference) {
  tp_gltf *gltf = reference.gltf;
  tp_gltf_value buffers = tp_gltf_top(gltf, "buffers");
  uint32_t index = tp_gltf_index(tp_gltf_required(reference), tp_gltf_count(buffers));
  if (gltf->failed) return (tp_file_bytes){0};
  tp_file_bytes *bytes = &gltf->buffers[index];
  if (bytes->data) return *bytes;
  tp_gltf_value uri = tp_gltf_get(tp_gltf_at(buffers, index), "uri");
  const char *text = tp_gltf_text(index == 0 && gltf->binary.data ? uri : tp_gltf_required(uri), NULL);
  if (!text)
    *bytes = gltf->binary;
  else if (strncmp(text, "data:", 5) == 0)
    *bytes = tp_gltf_data_of(uri);
  else if (is_remote(text))
    tp_gltf_fail(uri, "nothing is fetched from a network: put the file beside this one, or export a GLB");
  else
    *bytes = find_beside(uri);
  return *bytes;
}

typedef struct layout {
  uint32_t type, width;
  bool normalized;
} layout;

static size_t component_size(uint32_t type) {
  return type == TP_GLTF_FLOAT || type == TP_GLTF_UNSIGNED_INT     ? 4
         : type == TP_GLTF_SHORT || type == TP_GLTF_UNSIGNED_SHORT ? 2
                                                                   : 1;
}

static double load(const uint8_t *at, layout form) {
  switch (form.type) {
  case TP_GLTF_BYTE: return form.normalized ? tp_dmax((int8_t)at[0] / 127.0, -1) : (int8_t)at[0];
  case TP_GLTF_UNSIGNED_BYTE: return at[0] / (form.normalized ? 255.0 : 1);
  case TP_GLTF_SHORT:
    return form.normalized ? tp_dmax((int16_t)(at[0] | at[1] << 8) / 32767.0, -1) : (int16_t)(at[0] | at[1] << 8);
  case TP_GLTF_UNSIGNED_SHORT: return (at[0] | at[1] << 8) / (form.normalized ? 65535.0 : 1);
  case TP_GLTF_UNSIGNED_INT: return tp_load_uint32(at);
  default: return tp_load_float(at);
  }
}

static uint32_t read_component_type(tp_gltf_value owner) {
  tp_gltf_value given = tp_gltf_required(tp_gltf_get(owner, "componentType"));
  uint32_t type = tp_gltf_whole(given, TP_GLTF_FLOAT);
  if (type < TP_GLTF_BYTE || type > TP_GLTF_FLOAT || type == TP_GLTF_UNSIGNED_INT - 1)
    tp_gltf_fail(given, "%u is not a type of glTF's", type);
  return type;
}

tp_file_bytes tp_gltf_view(tp_gltf_value reference) {
  tp_gltf_value view = tp_gltf_follow(tp_gltf_required(reference), tp_gltf_top(reference.gltf, "bufferViews"));
  tp_file_bytes buffer = read_buffer(tp_gltf_get(view, "buffer"));
  uint64_t start = tp_gltf_whole(tp_gltf_get(view, "byteOffset"), 0),
           length = tp_gltf_whole(tp_gltf_required(tp_gltf_get(view, "byteLength")), 0);
  if (start + length > buffer.size)
    tp_gltf_fail(view, "ends at byte %zu, but its buffer has %zu (is the file cut off?)", (size_t)(start + length),
                 buffer.size);
  return view.gltf->failed || !length ? (tp_file_bytes){0} : (tp_file_bytes){buffer.data + start, length};
}

// Reads `count` items from the `bufferView` and `byteOffset` that `owner` names.
static void read_view(tp_gltf_value owner, layout form, uint32_t count, double *values) {
  tp_gltf *gltf = owner.gltf;
  tp_file_bytes bytes = tp_gltf_view(tp_gltf_get(owner, "bufferView"));
  tp_gltf_value view = tp_gltf_follow(tp_gltf_get(owner, "bufferView"), tp_gltf_top(gltf, "bufferViews"));
  uint64_t size = component_size(form.type), offset = tp_gltf_whole(tp_gltf_get(owner, "byteOffset"), 0);
  uint64_t stride = tp_gltf_whole(tp_gltf_get(view, "byteStride"), 0);
  if (!stride) stride = size * form.width;
  if (stride < size * form.width) tp_gltf_fail(view, "byteStride is less than the size of an item");
  if (count && offset + stride * (count - 1) + size * form.width > bytes.size)
    tp_gltf_fail(owner, "runs past the end of %s", view.path);
  for (size_t i = 0; i < count && !gltf->failed; i++)
    for (size_t lane = 0; lane < form.width; lane++) {
      *values = load(bytes.data + offset + i * stride + lane * size, form);
      if (!(fabs(*values++) <= 1e30)) tp_gltf_fail(owner, "item %zu is not a finite number of at most 1e30", i);
    }
}

static void apply_sparse(tp_gltf_value sparse, layout form, tp_gltf_numbers *numbers, tp_arena *arena) {
  tp_gltf *gltf = sparse.gltf;
  uint32_t count = tp_gltf_whole(tp_gltf_required(tp_gltf_get(sparse, "count")), 0);
  double *places = tp_gltf_allocate(gltf, arena, count, sizeof *places);
  double *values = tp_gltf_allocate(gltf, arena, count, form.width * sizeof *values);
  tp_gltf_value indices = tp_gltf_get(sparse, "indices");
  read_view(indices, (layout){read_component_type(indices), 1, false}, count, places);
  read_view(tp_gltf_get(sparse, "values"), form, count, values);
  for (size_t i = 0; i < count && !gltf->failed; i++) {
    if (places[i] < 0 || places[i] >= numbers->count)
      tp_gltf_fail(indices, "names item %.0f of %u", places[i], numbers->count);
    else
      memcpy(numbers->values + (size_t)places[i] * form.width, values + i * form.width, form.width * sizeof *values);
  }
}

tp_gltf_numbers tp_gltf_accessor(tp_gltf_value reference, uint32_t width, tp_arena *arena) {
  static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT4", NULL};
  static const uint32_t widths[] = {1, 2, 3, 4, 16};
  tp_gltf *gltf = reference.gltf;
  tp_gltf_value accessor = tp_gltf_follow(tp_gltf_required(reference), tp_gltf_top(gltf, "accessors"));
  layout form = {read_component_type(accessor), 0, false};
  form.width = widths[tp_gltf_choice(tp_gltf_required(tp_gltf_get(accessor, "type")), types, 0)];
  form.normalized = tp_gltf_switch(tp_gltf_get(accessor, "normalized"));
  if (width && form.width != width)
    tp_gltf_fail(accessor, "has %u numbers to an item, but %s needs %u", form.width, reference.path, width);
  tp_gltf_numbers numbers = {.count = tp_gltf_whole(tp_gltf_required(tp_gltf_get(accessor, "count")), 0),
                             .width = form.width};
  numbers.values = tp_gltf_allocate(gltf, arena, numbers.count, form.width * sizeof *numbers.values);
  if (tp_gltf_get(accessor, "bufferView").value) read_view(accessor, form, numbers.count, numbers.values);
  if (tp_gltf_get(accessor, "sparse").value) apply_sparse(tp_gltf_get(accessor, "sparse"), form, &numbers, arena);
  return gltf->failed ? (tp_gltf_numbers){0} : numbers;
}
