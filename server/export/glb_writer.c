#include "server/export/glb_writer.h"

#include "protocol/json.h"
#include "server/assets/gltf_constants.h"
#include "server/assets/little_endian.h"

#include <stdlib.h>

tp_buffer *tp_glb_item(tp_glb *glb, tp_glb_list list, uint32_t *index) {
  if (index) *index = glb->counts[list];
  if (glb->counts[list]++) tp_buffer_append_text(&glb->lists[list], ",");
  return &glb->lists[list];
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

static uint32_t add_floats(tp_glb *glb, const float *values, size_t count, uint32_t width, int target) {
  size_t start = glb->binary.size;
  tp_append_floats(&glb->binary, values, count * width);
  uint32_t view = add_view(glb, start, target), index;
  tp_buffer *json = tp_glb_item(glb, TP_GLB_ACCESSORS, &index);
  tp_buffer_print(json, "{\"bufferView\":%u,\"componentType\":%d,\"count\":%zu,\"type\":\"%s\"", view, TP_GLTF_FLOAT,
                  count,
                  width == 1   ? "SCALAR"
                  : width == 3 ? "VEC3"
                               : "VEC4");
  if (target || width == 1) { // points and times must state their range
    print_bound(json, "min", tp_min, values, count, width);
    print_bound(json, "max", tp_max, values, count, width);
  }
  tp_buffer_append_text(json, "}");
  return index;
}

uint32_t tp_glb_add_floats(tp_glb *glb, const float *values, size_t count, uint32_t width) {
  return add_floats(glb, values, count, width, 0);
}

static uint32_t add_indices(tp_glb *glb, const uint32_t *indices, size_t count) {
  size_t start = glb->binary.size;
  for (size_t i = 0; i < count; i++) tp_append_uint32(&glb->binary, indices[i]);
  uint32_t view = add_view(glb, start, TP_GLTF_INDEX_BUFFER), index;
  tp_buffer_print(tp_glb_item(glb, TP_GLB_ACCESSORS, &index),
                  "{\"bufferView\":%u,\"componentType\":%d,\"count\":%zu,\"type\":\"SCALAR\"}", view,
                  TP_GLTF_UNSIGNED_INT, count);
  return index;
}

// Stored sparsely, since the whole table grows with the square of the frames.
uint32_t tp_glb_add_diagonal(tp_glb *glb, uint32_t frame_count) {
  size_t start = glb->binary.size;
  for (uint32_t i = 0; i < frame_count; i++) tp_append_uint32(&glb->binary, i * (frame_count + 1));
  uint32_t places = add_view(glb, start, 0);
  start = glb->binary.size;
  for (uint32_t i = 0; i < frame_count; i++) tp_append_floats(&glb->binary, &(float){1}, 1);
  uint32_t ones = add_view(glb, start, 0), index;
  tp_buffer_print(tp_glb_item(glb, TP_GLB_ACCESSORS, &index),
                  "{\"componentType\":%d,\"count\":%u,\"type\":\"SCALAR\",\"sparse\":{\"count\":%u,"
                  "\"indices\":{\"bufferView\":%u,\"componentType\":%d},\"values\":{\"bufferView\":%u}}}",
                  TP_GLTF_FLOAT, frame_count * frame_count, frame_count, places, TP_GLTF_UNSIGNED_INT, ones);
  return index;
}

static tp_buffer *add_named(tp_glb *glb, tp_glb_list list, const char *name, uint32_t *index) {
  tp_buffer *json = tp_glb_item(glb, list, index);
  tp_buffer_append_text(json, "{\"name\":");
  tp_json_write_string(json, name, strlen(name));
  return json;
}

static double linear_light(double srgb) { return srgb <= 0.04045 ? srgb / 12.92 : pow((srgb + 0.055) / 1.055, 2.4); }

uint32_t tp_glb_add_material(tp_glb *glb, const char *name, tp_dvec3 color) {
  uint32_t index;
  tp_buffer_print(add_named(glb, TP_GLB_MATERIALS, name, &index),
                  ",\"doubleSided\":true,\"pbrMetallicRoughness\":{\"baseColorFactor\":[%.6g,%.6g,%.6g,1],"
                  "\"metallicFactor\":0,\"roughnessFactor\":0.7}}",
                  linear_light(color.x), linear_light(color.y), linear_light(color.z));
  return index;
}

// The accessors that a mesh's primitives share. Those of the morph targets follow `points`.
typedef struct attributes {
  uint32_t points, colors;
} attributes;

static attributes add_attributes(tp_glb *glb, const tp_glb_mesh *mesh, float *values) {
  const tp_mesh_data *data = &mesh->mesh->data;
  size_t size = 3 * (size_t)data->point_count;
  attributes added = {0};
  for (size_t i = 0; data->colors && i < size; i++)
    values[i] = (float)linear_light(tp_component(data->colors[i / 3], (int)(i % 3)));
  if (data->colors) added.colors = add_floats(glb, values, data->point_count, 3, TP_GLTF_VERTEX_BUFFER);
  for (size_t i = 0; i < size; i++)
    values[i] = mesh->frames ? mesh->frames[i] : (float)tp_dcomponent(data->points[i / 3], (int)(i % 3));
  added.points = add_floats(glb, values, data->point_count, 3, TP_GLTF_VERTEX_BUFFER);
  for (size_t frame = 0; mesh->frames && frame < mesh->frame_count; frame++) {
    for (size_t i = 0; i < size; i++) mesh->frames[frame * size + i] -= values[i];
    add_floats(glb, mesh->frames + frame * size, data->point_count, 3, TP_GLTF_VERTEX_BUFFER);
  }
  return added;
}

static void add_primitive(tp_glb *glb, const tp_glb_mesh *mesh, attributes shared, int mode, const uint32_t *indices,
                          size_t count) {
  tp_buffer *json = &glb->lists[TP_GLB_MESHES];
  tp_buffer_print(json, "{\"mode\":%d,\"material\":%u,\"attributes\":{\"POSITION\":%u", mode, mesh->material,
                  shared.points);
  if (mesh->mesh->data.colors) tp_buffer_print(json, ",\"COLOR_0\":%u", shared.colors);
  tp_buffer_append_text(json, "}");
  if (count) tp_buffer_print(json, ",\"indices\":%u", add_indices(glb, indices, count));
  for (uint32_t frame = 0; mesh->frames && frame < mesh->frame_count; frame++)
    tp_buffer_print(json, "%s{\"POSITION\":%u}", frame ? "," : ",\"targets\":[", shared.points + 1 + frame);
  tp_buffer_append_text(json, mesh->frames ? "]}" : "}");
}

uint32_t tp_glb_add_mesh(tp_glb *glb, const tp_glb_mesh *mesh) {
  const tp_mesh *source = mesh->mesh;
  float *values = calloc(source->data.point_count, sizeof(float[3]));
  glb->binary.failed |= !values;
  if (!values) return 0;
  attributes shared = add_attributes(glb, mesh, values);
  free(values);
  uint32_t index, lines = source->data.line_count;
  tp_buffer *json = add_named(glb, TP_GLB_MESHES, mesh->name, &index);
  tp_buffer_append_text(json, ",\"primitives\":[");
  if (source->triangle_count)
    add_primitive(glb, mesh, shared, TP_GLTF_TRIANGLES, source->triangles, 3 * (size_t)source->triangle_count);
  if (source->triangle_count && lines) tp_buffer_append_text(json, ",");
  if (lines) add_primitive(glb, mesh, shared, TP_GLTF_LINES, source->data.lines, 2 * (size_t)lines);
  if (!source->triangle_count && !lines) add_primitive(glb, mesh, shared, TP_GLTF_POINTS, NULL, 0);
  tp_buffer_append_text(json, "]}");
  return index;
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
  append_list(json, &glb->lists[TP_GLB_ACCESSORS], ",\"accessors\":[", "]");
  append_list(json, &glb->lists[TP_GLB_VIEWS], ",\"bufferViews\":[", "]");
  append_list(json, &glb->lists[TP_GLB_SAMPLERS], ",\"animations\":[{\"name\":\"simulation\",\"samplers\":[", "]");
  append_list(json, &glb->lists[TP_GLB_CHANNELS], ",\"channels\":[", "]}]");
  tp_buffer_print(json, ",\"buffers\":[{\"byteLength\":%zu}]}", glb->binary.size);
  tp_buffer_append(json, "   ", -json->size % 4);
}

static void append_chunk(tp_buffer *out, const char *type, const tp_buffer *contents) {
  tp_append_uint32(out, (uint32_t)contents->size);
  tp_buffer_append(out, type, 4);
  tp_buffer_append(out, contents->data, contents->size);
  out->failed |= contents->failed;
}

void tp_glb_finish(tp_glb *glb, tp_buffer *out) {
  tp_buffer json = {0};
  write_json(glb, &json);
  size_t size = 28 + json.size + glb->binary.size;
  tp_buffer_reserve(out, size);
  tp_buffer_append(out, "glTF", 4);
  tp_append_uint32(out, 2);
  tp_append_uint32(out, (uint32_t)size);
  append_chunk(out, "JSON", &json);
  append_chunk(out, "BIN", &glb->binary);
  tp_buffer_free(&json);
  tp_buffer_free(&glb->binary);
  for (int i = 0; i < TP_GLB_LIST_COUNT; i++) tp_buffer_free(&glb->lists[i]);
}
