#include "server/assets/normals.h"

static const double smooth_cosine = 0.82; // as in the viewer

// Each corner of a point is compared with at most this many others, which keeps the work linear.
enum { MOST_NEIGHBOURS = 256 };

typedef struct smoother {
  tp_smoothing smoothing;
  const uint32_t *groups;
  tp_dvec3 *areas, *directions; // for each face
  uint32_t *faces;              // for each corner
  uint32_t *starts, *around;    // the corners at each point
} smoother;

static bool prepare(smoother *work, tp_arena *arena, const tp_mesh *mesh) {
  const tp_mesh_data *data = &mesh->data;
  uint32_t count = tp_mesh_corner_count(data);
  work->areas = TP_NEW(arena, tp_dvec3, data->face_count);
  work->directions = TP_NEW(arena, tp_dvec3, data->face_count);
  work->faces = TP_NEW(arena, uint32_t, count);
  work->around = TP_NEW(arena, uint32_t, count);
  work->starts = TP_NEW(arena, uint32_t, (size_t)data->point_count + 2);
  uint32_t *points = TP_NEW(arena, uint32_t, count);
  if (!work->areas || !work->directions || !work->faces || !work->around || !work->starts || !points) return false;
  for (uint32_t face = 0; face < data->face_count; face++) {
    work->areas[face] = tp_mesh_face_area(data, face);
    work->directions[face] = tp_dnormalize(work->areas[face]);
    for (uint32_t i = data->face_starts[face]; i < data->face_starts[face + 1]; i++) work->faces[i] = face;
  }
  for (uint32_t i = 0; i < count; i++) {
    points[i] = work->smoothing == TP_SMOOTH_ALL ? mesh->welded[data->corners[i]] : data->corners[i];
    work->starts[points[i] + 2]++;
  }
  for (uint32_t i = 0; i < data->point_count; i++) work->starts[i + 2] += work->starts[i + 1];
  for (uint32_t i = 0; i < count; i++) work->around[work->starts[points[i] + 1]++] = i;
  return true;
}

static bool blends(const smoother *work, uint32_t face, uint32_t other) {
  if (face == other || work->smoothing == TP_SMOOTH_ALL) return true;
  if (work->smoothing == TP_SMOOTH_BY_GROUP) return work->groups[face] && work->groups[face] == work->groups[other];
  return tp_ddot(work->directions[face], work->directions[other]) > smooth_cosine;
}

static tp_dvec3 normal_at(const smoother *work, uint32_t face, const uint32_t *corners, uint32_t count) {
  tp_dvec3 sum = {0};
  for (uint32_t i = 0; i < count; i += count / MOST_NEIGHBOURS + 1)
    if (blends(work, face, work->faces[corners[i]])) sum = tp_dadd(sum, work->directions[work->faces[corners[i]]]);
  if (tp_dlength(sum) > 1e-6) return tp_dnormalize(sum);
  return tp_dlength(work->directions[face]) > 0 ? work->directions[face] : (tp_dvec3){0, 1, 0};
}

bool tp_add_normals(tp_look *look, const tp_mesh *mesh, tp_smoothing smoothing, const uint32_t *groups) {
  tp_arena scratch = {0};
  smoother work = {.smoothing = smoothing, .groups = groups};
  const tp_indices *indices = &look->attributes[TP_NORMALS].indices;
  bool curved = false;
  look->failed |= !prepare(&work, &scratch, mesh);
  for (uint32_t point = 0; !look->failed && point < mesh->data.point_count; point++) {
    const uint32_t *corners = work.around + work.starts[point];
    uint32_t count = work.starts[point + 1] - work.starts[point], index = TP_NONE;
    tp_dvec3 last = {0};
    for (uint32_t i = 0; i < count; i++) {
      if (corners[i] < indices->count && indices->items[corners[i]] != TP_NONE) continue;
      uint32_t face = work.faces[corners[i]];
      tp_dvec3 normal = normal_at(&work, face, corners, count);
      if (tp_dlength(tp_dsub(normal, last)) > 0) index = tp_look_add_direction(look, TP_NORMALS, normal, 1);
      last = normal;
      curved |= tp_dlength(work.areas[face]) > 0 && tp_ddot(normal, work.directions[face]) < 1 - 1e-6;
      tp_look_set_corner(look, TP_NORMALS, corners[i], index);
    }
  }
  tp_arena_free(&scratch);
  return curved;
}

// Axes along the first edge, across it and along the normal. All are 0 for a triangle without area.
static tp_affine triangle_frame(const tp_dvec3 *points, const uint32_t *corners, double *area) {
  tp_dvec3 edge = tp_dsub(points[corners[1]], points[corners[0]]);
  tp_dvec3 normal = tp_dcross(edge, tp_dsub(points[corners[2]], points[corners[0]]));
  *area = tp_dlength(normal);
  if (!(*area > 0)) return (tp_affine){0};
  edge = tp_dnormalize(edge);
  normal = tp_dscale(normal, 1 / *area);
  return (tp_affine){.axes = {edge, tp_dcross(normal, edge), normal}};
}

bool tp_follower_start(tp_normal_follower *follower, tp_arena *arena, const tp_mesh *mesh, const tp_dvec3 *points,
                       const tp_look *look) {
  if (!tp_split_vertices(&follower->groups, arena, mesh, look, 1 << TP_NORMALS, true)) return false;
  follower->mesh = mesh;
  follower->triangle_corners = tp_triangle_corners(arena, mesh);
  follower->locals = TP_NEW(arena, tp_dvec3, 3 * (size_t)mesh->triangle_count);
  follower->rest = TP_NEW(arena, tp_dvec3, follower->groups.count);
  follower->normals = TP_NEW(arena, tp_dvec3, follower->groups.count);
  if (!follower->triangle_corners || !follower->locals || !follower->rest || !follower->normals) return false;
  for (uint32_t i = 0; i < follower->groups.count; i++) {
    uint32_t corner = follower->groups.corners[i];
    follower->rest[i] =
        corner == TP_NONE ? (tp_dvec3){0, 1, 0} : tp_float_vector(tp_look_corner(look, TP_NORMALS, corner));
  }
  for (size_t first = 0; first < 3 * (size_t)mesh->triangle_count; first += 3) {
    double area;
    tp_affine frame = triangle_frame(points, mesh->triangles + first, &area);
    for (size_t i = first; i < first + 3; i++) {
      tp_dvec3 normal = tp_dscale(follower->rest[follower->groups.of_corners[follower->triangle_corners[i]]], area);
      follower->locals[i] =
          (tp_dvec3){tp_ddot(normal, frame.axes[0]), tp_ddot(normal, frame.axes[1]), tp_ddot(normal, frame.axes[2])};
    }
  }
  return true;
}

// n' ∝ Σ Aₜ Rₜ n over a group's triangles, where Rₜ is how triangle t has turned and Aₜ its area at rest.
void tp_follower_move(tp_normal_follower *follower, const tp_dvec3 *points) {
  const tp_mesh *mesh = follower->mesh;
  memset(follower->normals, 0, follower->groups.count * sizeof *follower->normals);
  for (size_t first = 0; first < 3 * (size_t)mesh->triangle_count; first += 3) {
    tp_affine frame = triangle_frame(points, mesh->triangles + first, &(double){0});
    for (size_t i = first; i < first + 3; i++) {
      tp_dvec3 *sum = &follower->normals[follower->groups.of_corners[follower->triangle_corners[i]]];
      *sum = tp_dadd(*sum, tp_affine_vector(&frame, follower->locals[i]));
    }
  }
  for (uint32_t i = 0; i < follower->groups.count; i++) {
    double length = tp_dlength(follower->normals[i]);
    follower->normals[i] = length > 0 ? tp_dscale(follower->normals[i], 1 / length) : follower->rest[i];
  }
}
