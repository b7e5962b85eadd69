#include "server/export/glb_mesh.h"

#include "protocol/json.h"
#include "server/assets/gltf_constants.h"
#include "server/export/glb_material.h"

#include <stdio.h>

typedef struct mesh_writing {
  tp_glb *glb;
  const tp_mesh *mesh;
  const tp_look *look;
  const tp_morphing *morphing;
  tp_vertices vertices;
  float *values; // room for four for each vertex
  tp_buffer json;
  tp_arena arena;
} mesh_writing;

static void add_attribute(mesh_writing *work, const char *start, const char *name, uint32_t width) {
  uint32_t accessor = tp_glb_add_floats(work->glb, work->values, work->vertices.count, width, TP_GLB_ATTRIBUTE);
  tp_buffer_print(&work->json, "%s\"%s\":%u", start, name, accessor);
}

static uint32_t normal_group(const mesh_writing *work, uint32_t vertex) {
  uint32_t corner = work->vertices.corners[vertex];
  return corner == TP_NONE ? work->vertices.points[vertex] : work->morphing->follower.groups.of_corners[corner];
}

static void add_look(mesh_writing *work) {
  static const char *const names[] = {"NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1", "TEXCOORD_2", "TEXCOORD_3"};
  static const float unused[] = {0, 1, 0, 1};
  for (int kind = 0; kind < TP_ATTRIBUTE_COUNT; kind++) {
    // Tangents would need targets of their own, and renderers derive them.
    if (!tp_look_has(work->look, kind) ||
        (kind == TP_TANGENTS && (work->morphing || !tp_look_has(work->look, TP_NORMALS))))
      continue;
    size_t width = tp_attribute_width(kind);
    for (uint32_t i = 0; i < work->vertices.count; i++) {
      uint32_t corner = work->vertices.corners[i];
      memcpy(work->values + i * width, corner == TP_NONE ? unused : tp_look_corner(work->look, kind, corner),
             width * sizeof(float));
      if (kind == TP_NORMALS && work->morphing)
        ((tp_vec3 *)work->values)[i] = tp_narrow(work->morphing->follower.normals[normal_group(work, i)]);
    }
    add_attribute(work, ",", names[kind], (uint32_t)width);
  }
}

static void add_attributes(mesh_writing *work, const tp_vec3 *points) {
  const tp_mesh_data *data = &work->mesh->data;
  tp_vec3 *vectors = (tp_vec3 *)work->values;
  for (uint32_t i = 0; i < work->vertices.count; i++)
    vectors[i] = points ? points[work->vertices.points[i]] : tp_narrow(data->points[work->vertices.points[i]]);
  add_attribute(work, "\"attributes\":{", "POSITION", 3);
  for (uint32_t i = 0; data->colors && i < work->vertices.count; i++) {
    tp_vec3 color = data->colors[work->vertices.points[i]];
    vectors[i] = tp_narrow((tp_dvec3){tp_to_linear(color.x), tp_to_linear(color.y), tp_to_linear(color.z)});
  }
  if (data->colors) add_attribute(work, ",", "COLOR_0", 3);
  add_look(work);
  tp_buffer_append_text(&work->json, "}");
}

static void add_targets(mesh_writing *work) {
  const tp_morphing *morphing = work->morphing;
  tp_vec3 *vectors = (tp_vec3 *)work->values;
  for (size_t shape = 0; shape < morphing->principal.count; shape++) {
    for (uint32_t i = 0; i < work->vertices.count; i++)
      vectors[i] = morphing->principal.shapes[shape * work->mesh->data.point_count + work->vertices.points[i]];
    add_attribute(work, shape ? ",{" : ",\"targets\":[{", "POSITION", 3);
    for (uint32_t i = 0; morphing->normal_shapes && i < work->vertices.count; i++)
      vectors[i] = morphing->normal_shapes[shape * morphing->follower.groups.count + normal_group(work, i)];
    if (morphing->normal_shapes) add_attribute(work, ",", "NORMAL", 3);
    tp_buffer_append_text(&work->json, shape + 1 < morphing->principal.count ? "}" : "}]");
  }
}

static bool add_primitives(mesh_writing *work, tp_glb_mesh *prepared) {
  const tp_mesh *mesh = work->mesh;
  const uint32_t *corners = tp_triangle_corners(&work->arena, mesh);
  uint32_t *indices = TP_NEW(&work->arena, uint32_t, 3 * (size_t)mesh->triangle_count);
  tp_material_runs runs;
  if (!corners || !indices ||
      !tp_sort_by_material(&runs, &work->arena, work->look, mesh->triangle_faces, mesh->triangle_count))
    return false;
  for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++)
    indices[i] = work->vertices.of_corners[corners[3 * (size_t)runs.items[i / 3] + i % 3]];
  struct tp_glb_primitive *next = prepared->primitives;
  for (uint32_t run = 0; run < runs.count; run++) {
    size_t start = 3 * (size_t)runs.starts[run], end = 3 * (size_t)runs.starts[run + 1];
    if (end > start)
      *next++ =
          (struct tp_glb_primitive){run + 1 < runs.count ? work->look->materials.items[run] : NULL,
                                    tp_glb_add_indices(work->glb, indices + start, end - start), TP_GLTF_TRIANGLES};
  }
  if (mesh->data.line_count)
    *next++ = (struct tp_glb_primitive){
        NULL, tp_glb_add_indices(work->glb, mesh->data.lines, 2 * (size_t)mesh->data.line_count), TP_GLTF_LINES};
  if (next == prepared->primitives) *next++ = (struct tp_glb_primitive){NULL, TP_NONE, TP_GLTF_POINTS};
  prepared->primitive_count = (uint32_t)(next - prepared->primitives);
  return true;
}

void tp_glb_prepare_mesh(tp_glb *glb, tp_glb_mesh *prepared, tp_arena *arena, const struct tp_shown_mesh *shown,
                         const tp_morphing *morphing, const tp_vec3 *points) {
  mesh_writing work = {.glb = glb, .mesh = shown->mesh, .look = shown->look, .morphing = morphing};
  *prepared =
      (tp_glb_mesh){.mesh = shown->mesh,
                    .primitives = TP_NEW(arena, struct tp_glb_primitive, (size_t)shown->look->materials.count + 2)};
  if (prepared->primitives && tp_split_vertices(&work.vertices, &work.arena, work.mesh, work.look, UINT32_MAX, false))
    work.values = TP_NEW(&work.arena, float, 4 * (size_t)work.vertices.count);
  if (work.values) {
    add_attributes(&work, points);
    if (morphing) add_targets(&work);
    prepared->shared = tp_arena_text(arena, (const char *)work.json.data, work.json.size);
  }
  glb->binary.failed |= !prepared->shared || work.json.failed || !add_primitives(&work, prepared);
  tp_buffer_free(&work.json);
  tp_arena_free(&work.arena);
}

uint32_t tp_glb_add_mesh(tp_glb *glb, const tp_glb_mesh *prepared, const char *name, tp_dvec3 tint) {
  tp_buffer text = {0};
  for (uint32_t i = 0; i < prepared->primitive_count; i++) {
    const struct tp_glb_primitive *primitive = &prepared->primitives[i];
    tp_material_factors factors = tp_export_factors(primitive->material, tint, prepared->mesh);
    tp_buffer_print(&text, "%s{\"mode\":%d,\"material\":%u,%s", i ? "," : "", primitive->mode,
                    tp_glb_add_material(glb, primitive->material, &factors, name), prepared->shared);
    if (primitive->indices != TP_NONE) tp_buffer_print(&text, ",\"indices\":%u", primitive->indices);
    tp_buffer_append_text(&text, "}");
  }
  uint32_t index;
  tp_buffer *json = tp_glb_distinct_item(glb, TP_GLB_MESHES, tp_digest(text.data, text.size), &index);
  if (json) {
    // three.js numbers a mesh's primitives after it, and would mistake those of a mesh "NAME" for the nodes "NAME_1".
    char own_name[300];
    (void)snprintf(own_name, sizeof own_name, "%s mesh", name);
    tp_buffer_append_text(json, "{\"name\":");
    tp_json_write_string(json, own_name, strlen(own_name));
    tp_buffer_append_text(json, ",\"primitives\":[");
    tp_buffer_append(json, text.data, text.size);
    tp_buffer_append_text(json, "]}");
  }
  glb->binary.failed |= text.failed;
  tp_buffer_free(&text);
  return index;
}
