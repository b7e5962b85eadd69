#include "server/export/glb_writer.h"

#include "protocol/json.h"
#include "server/assets/gltf_constants.h"
#include "server/assets/little_endian.h"
#include "solver/core/random.h"

tp_buffer *tp_glb_item(tp_glb *glb, tp_glb_list list, uint32_t *index) {
  if (index) *index = glb->counts[list];
  if (glb->counts[list]++) tp_buffer_append_text(&glb->lists[list], ",");
  return &glb->lists[list];
}

tp_buffer *tp_glb_distinct_item(tp_glb *glb, tp_glb_list list, uint64_t digest, uint32_t *index) {
  uint64_t key = tp_random_mix(digest, list);
  *index = tp_index_map_find(&glb->known, key);
  if (*index != TP_NONE) return NULL;
  tp_buffer *json = tp_glb_item(glb, list, index);
  json->failed |= !tp_remember(&glb->known, key, *index);
  return json;
}

// A view of the binary data from `start` to its present end.
static uint32_t add_view(tp_glb *glb, size_t start, int target) {
  uint32_t index;
  tp_buffer *json = tp_glb_item(glb, TP_GLB_VIEWS, &index);
  tp_buffer_print(json, "{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu", start, glb->binary.size - start);
  if (target) tp_buffer_print(json, ",\"target\":%d", target);
  tp_buffer_append_text(json, "}");
  return index;
}

static void print_bound(tp_buffer *json, const char *name, float (*pick)(float, float), const float *values,
                        size_t count, uint32_t width) {
  for (uint32_t lane = 0; lane < width; lane++) {
    float bound = values[lane];
    for (size_t i = 1; i < count; i++) bound = pick(bound, values[i * width + lane]);
    if (!lane) tp_buffer_print(json, ",\"%s\":[", name);
    tp_json_write_real(json, bound);
    tp_buffer_append_text(json, lane + 1 < width ? "," : "]");
  }
}

uint32_t tp_glb_add_floats(tp_glb *glb, const float *values, size_t count, uint32_t width, tp_glb_use use) {
  static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
  uint64_t digest = tp_random_mix(tp_digest(values, count * width * sizeof *values), 8 * use + width);
  uint32_t index;
  tp_buffer *json = tp_glb_distinct_item(glb, TP_GLB_ACCESSORS, digest, &index);
  if (!json) return index;
  size_t start = glb->binary.size;
  tp_append_floats(&glb->binary, values, count * width);
  tp_buffer_print(json, "{\"bufferView\":%u,\"componentType\":%d,\"count\":%zu,\"type\":\"%s\"",
                  add_view(glb, start, use == TP_GLB_ATTRIBUTE ? TP_GLTF_VERTEX_BUFFER : 0), TP_GLTF_FLOAT, count,
                  types[width - 1]);
  if (use != TP_GLB_KEYS) { // points and times must state their range
    print_bound(json, "min", tp_min, values, count, width);
    print_bound(json, "max", tp_max, values, count, width);
  }
  tp_buffer_append_text(json, "}");
  return index;
}

uint32_t tp_glb_add_indices(tp_glb *glb, const uint32_t *indices, size_t count) {
  uint32_t index;
  tp_buffer *json = tp_glb_distinct_item(glb, TP_GLB_ACCESSORS, tp_digest(indices, count * sizeof *indices), &index);
  if (!json) return index;
  size_t start = glb->binary.size;
  for (size_t i = 0; i < count; i++) tp_append_uint32(&glb->binary, indices[i]);
  tp_buffer_print(json, "{\"bufferView\":%u,\"componentType\":%d,\"count\":%zu,\"type\":\"SCALAR\"}",
                  add_view(glb, start, TP_GLTF_INDEX_BUFFER), TP_GLTF_UNSIGNED_INT, count);
  return index;
}

uint32_t tp_glb_add_bytes(tp_glb *glb, tp_file_bytes bytes) {
  size_t start = glb->binary.size;
  tp_buffer_append(&glb->binary, bytes.data, bytes.size);
  uint32_t view = add_view(glb, start, 0);
  tp_buffer_append(&glb->binary, "\0\0\0", -bytes.size % 4);
  return view;
}

void tp_glb_use_extension(tp_glb *glb, const char *name, bool required) {
  for (int list = TP_GLB_EXTENSIONS_USED; list <= TP_GLB_EXTENSIONS_USED + required; list++) {
    tp_buffer *json = tp_glb_distinct_item(glb, list, tp_text_digest(name), &(uint32_t){0});
    if (json) tp_json_write_string(json, name, strlen(name));
  }
}

void tp_glb_animate(tp_glb *glb, uint32_t node, const char *path, uint32_t times, uint32_t values, bool stepped) {
  uint32_t sampler;
  tp_buffer_print(tp_glb_item(glb, TP_GLB_SAMPLERS, &sampler), "{\"input\":%u,\"output\":%u%s}", times, values,
                  stepped ? ",\"interpolation\":\"STEP\"" : "");
  tp_buffer_print(tp_glb_item(glb, TP_GLB_CHANNELS, NULL), "{\"sampler\":%u,\"target\":{\"node\":%u,\"path\":\"%s\"}}",
                  sampler, node, path);
}

// glTF forbids empty lists.
static void append_list(tp_buffer *json, const tp_buffer *list, const char *before, const char *after) {
  json->failed |= list->failed;
  if (!list->size) return;
  tp_buffer_append_text(json, before);
  tp_buffer_append(json, list->data, list->size);
  tp_buffer_append_text(json, after);
}

static void write_json(const tp_glb *glb, tp_buffer *json) {
  tp_buffer_append_text(json, "{\"asset\":{\"version\":\"2.0\",\"generator\":\"Topple\"}");
  tp_buffer_append_text(json, ",\"scene\":0,\"scenes\":[{");
  append_list(json, &glb->lists[TP_GLB_ROOTS], "\"nodes\":[", "]");
  tp_buffer_append_text(json, "}]");
  append_list(json, &glb->lists[TP_GLB_NODES], ",\"nodes\":[", "]");
  append_list(json, &glb->lists[TP_GLB_MESHES], ",\"meshes\":[", "]");
  append_list(json, &glb->lists[TP_GLB_MATERIALS], ",\"materials\":[", "]");
  append_list(json, &glb->lists[TP_GLB_TEXTURES], ",\"textures\":[", "]");
  append_list(json, &glb->lists[TP_GLB_TEXTURE_SAMPLERS], ",\"samplers\":[", "]");
  append_list(json, &glb->lists[TP_GLB_IMAGES], ",\"images\":[", "]");
  append_list(json, &glb->lists[TP_GLB_EXTENSIONS_USED], ",\"extensionsUsed\":[", "]");
  append_list(json, &glb->lists[TP_GLB_EXTENSIONS_REQUIRED], ",\"extensionsRequired\":[", "]");
  append_list(json, &glb->lists[TP_GLB_ACCESSORS], ",\"accessors\":[", "]");
  append_list(json, &glb->lists[TP_GLB_VIEWS], ",\"bufferViews\":[", "]");
  append_list(json, &glb->lists[TP_GLB_SAMPLERS], ",\"animations\":[{\"name\":\"simulation\",\"samplers\":[", "]");
  append_list(json, &glb->lists[TP_GLB_CHANNELS], ",\"channels\":[", "]}]");
  if (glb->binary.size) tp_buffer_print(json, ",\"buffers\":[{\"byteLength\":%zu}]", glb->binary.size);
  tp_buffer_append_text(json, "}");
  tp_buffer_append(json, "   ", -json->size % 4);
}

static void append_chunk(tp_buffer *out, const char *type, const tp_buffer *contents) {
  tp_append_uint32(out, (uint32_t)contents->size);
  tp_buffer_append(out, type, 4);
  tp_buffer_append(out, contents->data, contents->size);
  out->failed |= contents->failed;
}

double tp_glb_size(const tp_glb *glb) {
  size_t size = glb->binary.size;
  for (int i = 0; i < TP_GLB_LIST_COUNT; i++) size += glb->lists[i].size;
  return (double)size;
}

void tp_glb_finish(const tp_glb *glb, tp_buffer *out) {
  tp_buffer json = {0};
  write_json(glb, &json);
  size_t size = 20 + json.size + (glb->binary.size ? 8 + glb->binary.size : 0);
  tp_buffer_reserve(out, size);
  tp_buffer_append(out, "glTF", 4);
  tp_append_uint32(out, 2);
  tp_append_uint32(out, (uint32_t)size);
  append_chunk(out, "JSON", &json);
  if (glb->binary.size || glb->binary.failed) append_chunk(out, "BIN", &glb->binary);
  tp_buffer_free(&json);
}

void tp_glb_free(tp_glb *glb) {
  tp_index_map_free(&glb->known);
  tp_buffer_free(&glb->binary);
  for (int i = 0; i < TP_GLB_LIST_COUNT; i++) tp_buffer_free(&glb->lists[i]);
}
