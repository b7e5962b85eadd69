#include "solver/geometry/parts.h"

#include "solver/core/union_find.h"
#include "solver/geometry/mesh_builder.h"

#include <string.h>

static bool is_marked(const tp_mesh_group *group, tp_part_marks marks) {
  return group->face_count && (strncmp(group->name, "Explode_", 8) == 0 ||
                               (marks == TP_MARKS_COMPOUND && strncmp(group->name, "Newton_", 7) == 0));
}

bool tp_mesh_has_marks(const tp_mesh *mesh, tp_part_marks marks) {
  for (uint32_t i = 0; i < mesh->data.group_count; i++)
    if (is_marked(&mesh->data.groups[i], marks)) return true;
  return false;
}

static void label_by_group(const tp_mesh_data *data, uint32_t *labels) {
  memset(labels, 0xFF, data->face_count * sizeof *labels);
  for (uint32_t group = 0; group < data->group_count; group++)
    for (uint32_t i = 0; i < data->groups[group].face_count; i++) {
      uint32_t *label = &labels[data->groups[group].faces[i]];
      if (*label == TP_NONE || data->groups[group].face_count <= data->groups[*label].face_count) *label = group;
    }
}

// The labels of connected parts follow those of groups, in the order of their first points.
static void label_by_connection(const tp_mesh *mesh, uint32_t *parents, uint32_t *labels) {
  const tp_mesh_data *data = &mesh->data;
  memcpy(parents, mesh->welded, data->point_count * sizeof *parents);
  for (uint32_t face = 0; face < data->face_count; face++)
    for (uint32_t i = data->face_starts[face] + 1; labels[face] == TP_NONE && i < data->face_starts[face + 1]; i++)
      tp_union_find_join(parents, data->corners[i - 1], data->corners[i]);
  for (uint32_t face = 0; face < data->face_count; face++)
    if (labels[face] == TP_NONE)
      labels[face] = data->group_count + tp_union_find_root(parents, data->corners[data->face_starts[face]]);
}

// Sorts all faces into groups that do not overlap, some of them empty.
static tp_mesh_group *partition(tp_arena *arena, const tp_mesh *mesh, uint32_t *count) {
  const tp_mesh_data *data = &mesh->data;
  *count = data->group_count + data->point_count;
  tp_mesh_group *groups = TP_NEW(arena, tp_mesh_group, *count);
  uint32_t *labels = TP_NEW(arena, uint32_t, data->face_count), *faces = TP_NEW(arena, uint32_t, data->face_count);
  uint32_t *parents = TP_NEW(arena, uint32_t, data->point_count), *starts = TP_NEW(arena, uint32_t, *count + 1);
  if (!groups || !labels || !faces || !parents || !starts) return NULL;
  label_by_group(data, labels);
  label_by_connection(mesh, parents, labels);
  for (uint32_t face = 0; face < data->face_count; face++) starts[labels[face] + 1]++;
  for (uint32_t i = 0; i < *count; i++) {
    groups[i] = (tp_mesh_group){i < data->group_count ? data->groups[i].name : NULL, faces + starts[i], 0};
    starts[i + 1] += starts[i];
  }
  for (uint32_t face = 0; face < data->face_count; face++)
    faces[starts[labels[face]] + groups[labels[face]].face_count++] = face;
  return groups;
}

// `own_points` holds TP_NONE for every point, before and after.
static bool add_part(tp_mesh_parts *parts, const tp_mesh_data *data, const tp_mesh_group *group, uint32_t *own_points,
                     uint32_t *sources, tp_error *error) {
  tp_mesh_builder builder = {0};
  uint32_t count = 0;
  for (const uint32_t *face = group->faces; face < group->faces + group->face_count; face++) {
    for (uint32_t i = data->face_starts[*face]; i < data->face_starts[*face + 1]; i++) {
      uint32_t point = data->corners[i];
      if (own_points[point] == TP_NONE) {
        sources[own_points[point] = count++] = point;
        tp_builder_point(&builder, data->points[point]);
        if (data->colors) tp_builder_color(&builder, data->colors[point]);
      }
      tp_builder_corner(&builder, own_points[point]);
    }
    tp_builder_face(&builder);
  }
  for (uint32_t i = 0; i < count; i++) own_points[sources[i]] = TP_NONE;
  tp_mesh_part *part = &parts->items[parts->count++];
  *part = (tp_mesh_part){group->name ? tp_arena_text(&parts->arena, group->name, strlen(group->name)) : NULL,
                         tp_builder_finish(&builder, error), group->faces[0]};
  return part->mesh && (part->name || !group->name || tp_out_of_memory(error));
}

static bool keep_whole(const tp_mesh *mesh, tp_mesh_parts *parts, tp_error *error) {
  parts->items = TP_NEW(&parts->arena, tp_mesh_part, 1);
  if (!parts->items) return tp_out_of_memory(error);
  parts->items[parts->count++] = (tp_mesh_part){NULL, tp_mesh_create(&mesh->data, error), TP_NONE};
  return parts->items[0].mesh;
}

static bool split(tp_arena *scratch, const tp_mesh *mesh, tp_part_marks marks, tp_mesh_parts *parts, tp_error *error) {
  bool marked = tp_mesh_has_marks(mesh, marks);
  uint32_t count = mesh->data.group_count, filled = 0;
  const tp_mesh_group *groups = marked ? mesh->data.groups : partition(scratch, mesh, &count);
  for (uint32_t i = 0; groups && i < count; i++) filled += groups[i].face_count > 0;
  uint32_t *own_points = TP_NEW(scratch, uint32_t, mesh->data.point_count);
  uint32_t *sources = TP_NEW(scratch, uint32_t, mesh->data.point_count);
  parts->items = TP_NEW(&parts->arena, tp_mesh_part, filled);
  if (!groups || !own_points || !sources || !parts->items) return tp_out_of_memory(error);
  memset(own_points, 0xFF, mesh->data.point_count * sizeof *own_points);
  for (const tp_mesh_group *group = groups; group < groups + count; group++)
    if ((marked ? is_marked(group, marks) : group->face_count > 0) &&
        !add_part(parts, &mesh->data, group, own_points, sources, error))
      return false;
  return true;
}

bool tp_mesh_split(const tp_mesh *mesh, tp_part_marks marks, tp_mesh_parts *parts, tp_error *error) {
  tp_arena scratch = {0};
  bool done = mesh->data.face_count ? split(&scratch, mesh, marks, parts, error) : keep_whole(mesh, parts, error);
  tp_arena_free(&scratch);
  return done;
}

void tp_mesh_parts_free(tp_mesh_parts *parts) {
  for (uint32_t i = 0; i < parts->count; i++) tp_mesh_release(parts->items[i].mesh);
  tp_arena_free(&parts->arena);
  *parts = (tp_mesh_parts){0};
}
