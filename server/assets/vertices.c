#include "server/assets/vertices.h"

#include "solver/core/random.h"

static uint64_t corner_key(const tp_look *look, uint32_t kinds, uint32_t corner, uint32_t point) {
  uint64_t key = tp_random_mix(0, point);
  for (int kind = 0; kind < TP_ATTRIBUTE_COUNT; kind++)
    if ((kinds >> kind & 1) && tp_look_has(look, kind))
      key = tp_random_mix(key, tp_digest(tp_look_corner(look, kind, corner), tp_attribute_width(kind) * sizeof(float)));
  return key;
}

bool tp_split_vertices(tp_vertices *vertices, tp_arena *arena, const tp_mesh *mesh, const tp_look *look, uint32_t kinds,
                       bool welded) {
  const tp_mesh_data *data = &mesh->data;
  uint32_t corner_count = tp_mesh_corner_count(data);
  size_t most = (size_t)data->point_count + corner_count;
  *vertices = (tp_vertices){TP_NEW(arena, uint32_t, corner_count), TP_NEW(arena, uint32_t, most),
                            TP_NEW(arena, uint32_t, most), data->point_count};
  tp_index_map known = {0};
  if (!vertices->of_corners || !vertices->points || !vertices->corners || !tp_index_map_reserve(&known, corner_count))
    return false;
  for (uint32_t i = 0; i < data->point_count; i++) vertices->points[i] = i, vertices->corners[i] = TP_NONE;
  for (uint32_t corner = 0; corner < corner_count; corner++) {
    uint32_t point = welded ? mesh->welded[data->corners[corner]] : data->corners[corner];
    uint64_t key = corner_key(look, kinds, corner, point);
    uint32_t vertex = tp_index_map_find(&known, key);
    if (vertex == TP_NONE || vertices->points[vertex] != point) {
      vertex = vertices->corners[point] == TP_NONE ? point : vertices->count++;
      vertices->points[vertex] = point;
      vertices->corners[vertex] = corner;
      tp_index_map_add(&known, key, vertex);
    }
    vertices->of_corners[corner] = vertex;
  }
  tp_index_map_free(&known);
  return true;
}

uint32_t *tp_triangle_corners(tp_arena *arena, const tp_mesh *mesh) {
  const tp_mesh_data *data = &mesh->data;
  uint32_t *corners = TP_NEW(arena, uint32_t, 3 * (size_t)mesh->triangle_count);
  uint32_t *corner_at = TP_NEW(arena, uint32_t, data->point_count);
  if (!corners || !corner_at) return NULL;
  for (size_t triangle = 0, face = TP_NONE; triangle < mesh->triangle_count; triangle++) {
    if (face != mesh->triangle_faces[triangle]) {
      face = mesh->triangle_faces[triangle];
      for (uint32_t i = data->face_starts[face]; i < data->face_starts[face + 1]; i++) corner_at[data->corners[i]] = i;
    }
    for (size_t i = 3 * triangle; i < 3 * triangle + 3; i++) corners[i] = corner_at[mesh->triangles[i]];
  }
  return corners;
}
