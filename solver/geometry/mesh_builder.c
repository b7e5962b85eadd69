#include "solver/geometry/mesh_builder.h"

#include "solver/core/random.h"

#include <string.h>

typedef struct tp_builder_group {
  const char *name;
  tp_indices faces;
  bool open;
} tp_builder_group;

static void push(tp_mesh_builder *builder, tp_indices *indices, uint32_t index) {
  builder->failed |= !TP_PUSH(*indices, index);
}

uint32_t tp_builder_point(tp_mesh_builder *builder, tp_dvec3 point) {
  builder->failed |= !TP_PUSH(builder->points, point);
  return builder->points.count - 1;
}

static void pad_colors(tp_mesh_builder *builder) {
  while (!builder->failed && builder->colors.count < builder->points.count)
    builder->failed = !TP_PUSH(builder->colors, (tp_vec3){1, 1, 1});
}

void tp_builder_color(tp_mesh_builder *builder, tp_vec3 color) {
  pad_colors(builder);
  if (!builder->failed) builder->colors.items[builder->colors.count - 1] = color;
}

void tp_builder_corner(tp_mesh_builder *builder, uint32_t point) { push(builder, &builder->corners, point); }

void tp_builder_face(tp_mesh_builder *builder) {
  if (!builder->face_starts.count) push(builder, &builder->face_starts, 0);
  for (uint32_t i = 0; i < builder->open_groups.count; i++)
    push(builder, &builder->groups.items[builder->open_groups.items[i]].faces, builder->face_starts.count - 1);
  push(builder, &builder->face_starts, builder->corners.count);
}

void tp_builder_triangle(tp_mesh_builder *builder, uint32_t a, uint32_t b, uint32_t c) {
  tp_builder_corner(builder, a);
  tp_builder_corner(builder, b);
  tp_builder_corner(builder, c);
  tp_builder_face(builder);
}

void tp_builder_line(tp_mesh_builder *builder, uint32_t from, uint32_t to) {
  push(builder, &builder->lines, from);
  push(builder, &builder->lines, to);
}

static uint32_t *find_slot(const tp_mesh_builder *builder, const char *name) {
  uint32_t size = builder->group_table.count, *table = builder->group_table.items;
  uint32_t slot = (uint32_t)(tp_random_mix_text(0, name) % size);
  while (table[slot] && strcmp(builder->groups.items[table[slot] - 1].name, name) != 0) slot = (slot + 1) % size;
  return &table[slot];
}

static bool reserve_group(tp_mesh_builder *builder) {
  uint32_t count = builder->groups.count;
  if (!TP_RESERVE(builder->groups, count + 1)) return false;
  if (2 * count < builder->group_table.count) return true;
  if (!TP_RESERVE(builder->group_table, 4 * (size_t)count + 8)) return false;
  builder->group_table.count = builder->group_table.capacity;
  memset(builder->group_table.items, 0, TP_BYTES(builder->group_table));
  for (uint32_t i = 0; i < count; i++) *find_slot(builder, builder->groups.items[i].name) = i + 1;
  return true;
}

void tp_builder_open_group(tp_mesh_builder *builder, const char *name, size_t length) {
  const char *copy = tp_arena_text(&builder->names, name, length);
  if (!copy || !reserve_group(builder)) {
    builder->failed = true;
    return;
  }
  uint32_t *slot = find_slot(builder, copy);
  if (!*slot) {
    builder->groups.items[builder->groups.count++] = (tp_builder_group){.name = copy};
    *slot = builder->groups.count;
  }
  tp_builder_group *group = &builder->groups.items[*slot - 1];
  if (!group->open) push(builder, &builder->open_groups, *slot - 1);
  group->open = true;
}

void tp_builder_close_groups(tp_mesh_builder *builder) {
  while (builder->open_groups.count)
    builder->groups.items[builder->open_groups.items[--builder->open_groups.count]].open = false;
}

tp_mesh_data tp_builder_view(const tp_mesh_builder *builder) {
  return (tp_mesh_data){.points = builder->points.items,
                        .face_starts = builder->face_starts.items,
                        .corners = builder->corners.items,
                        .lines = builder->lines.items,
                        .point_count = builder->points.count,
                        .face_count = builder->face_starts.count ? builder->face_starts.count - 1 : 0,
                        .line_count = builder->lines.count / 2};
}

tp_mesh *tp_builder_finish(tp_mesh_builder *builder, tp_error *error) {
  if (builder->colors.count) pad_colors(builder);
  tp_mesh_group *groups = TP_NEW(&builder->names, tp_mesh_group, builder->groups.count);
  tp_mesh *mesh = NULL;
  if ((groups && !builder->failed) || tp_out_of_memory(error)) {
    tp_mesh_data data = tp_builder_view(builder);
    data.colors = builder->colors.items;
    data.groups = groups;
    for (uint32_t i = 0; i < builder->groups.count; i++) {
      const tp_builder_group *group = &builder->groups.items[i];
      if (group->faces.count)
        groups[data.group_count++] = (tp_mesh_group){group->name, group->faces.items, group->faces.count};
    }
    mesh = tp_mesh_create(&data, error);
  }
  tp_builder_free(builder);
  return mesh;
}

void tp_builder_free(tp_mesh_builder *builder) {
  for (uint32_t i = 0; i < builder->groups.count; i++) free(builder->groups.items[i].faces.items);
  void *arrays[] = {builder->points.items,      builder->colors.items,     builder->face_starts.items,
                    builder->corners.items,     builder->lines.items,      builder->groups.items,
                    builder->group_table.items, builder->open_groups.items};
  for (size_t i = 0; i < TP_COUNT(arrays); i++) free(arrays[i]);
  tp_arena_free(&builder->names);
  *builder = (tp_mesh_builder){0};
}
