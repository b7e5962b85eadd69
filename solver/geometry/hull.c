#include "solver/geometry/hull.h"

#include "solver/core/assert.h"
#include "solver/geometry/convex_hull.h"
#include "solver/geometry/mass.h"
#include "solver/geometry/primitives.h"
#include "solver/geometry/revolution.h"
#include "solver/geometry/simplify.h"

#include <string.h>

// A hull with no more edges than a prism of 32 sides or an icosphere of 80 faces costs little more than a simplified
// one.
enum { SMALL_EDGES = 120, MAX_CORNERS = 2 * (TP_HULL_MAX_VERTICES + TP_HULL_MAX_FACES) };

static bool fits(const tp_mesh_data *polygons) {
  for (uint32_t i = 0; i < polygons->face_count; i++)
    if (polygons->face_starts[i + 1] - polygons->face_starts[i] > TP_HULL_MAX_FACE_CORNERS) return false;
  return polygons->point_count <= TP_HULL_MAX_VERTICES && polygons->face_count <= TP_HULL_MAX_FACES;
}

static tp_plane face_plane(const tp_mesh_data *polygons, uint32_t face) {
  tp_dvec3 normal = tp_dnormalize(tp_mesh_face_area(polygons, face));
  double offset = -INFINITY;
  for (uint32_t i = polygons->face_starts[face]; i < polygons->face_starts[face + 1]; i++)
    offset = tp_dmax(offset, tp_ddot(normal, polygons->points[polygons->corners[i]]));
  return (tp_plane){tp_narrow(normal), (float)offset};
}

// A counting sort of the faces' corners by vertex. `starts` is zeroed.
static void find_fans(const tp_hull *hull, uint16_t *starts, uint8_t *fans) {
  for (uint32_t i = 0; i < hull->face_starts[hull->face_count]; i++) starts[hull->corners[i]]++;
  for (uint32_t vertex = 0; vertex < hull->vertex_count; vertex++) starts[vertex + 1] += starts[vertex];
  for (uint32_t face = hull->face_count; face-- > 0;)
    for (uint32_t i = hull->face_starts[face]; i < hull->face_starts[face + 1]; i++)
      fans[--starts[hull->corners[i]]] = (uint8_t)face;
}

static void group_vertices(const tp_hull *hull, tp_four3 *groups) {
  for (uint32_t i = 0; i < (hull->vertex_count + 3) / 4 * 4; i++) {
    tp_vec3 vertex = hull->vertices[i < hull->vertex_count ? i : hull->vertex_count - 1];
    groups[i / 4].x[i % 4] = vertex.x;
    groups[i / 4].y[i % 4] = vertex.y;
    groups[i / 4].z[i % 4] = vertex.z;
  }
}

static void measure(tp_hull *hull) {
  hull->bounds = TP_BOX_EMPTY;
  for (uint32_t i = 0; i < hull->vertex_count; i++) hull->bounds = tp_box_include(hull->bounds, hull->vertices[i]);
  hull->capsule = tp_capsule_bound_along(hull->bounds);
  for (uint32_t i = 0; i < hull->vertex_count; i++) tp_capsule_bound_widen(&hull->capsule, hull->vertices[i], 0);
  for (uint32_t i = 0; i < hull->vertex_count; i++) tp_capsule_bound_lengthen(&hull->capsule, hull->vertices[i], 0);
  hull->centroid = tp_narrow(tp_mass_of_hull(hull, 1).center);
  hull->inner_radius = FLT_MAX;
  hull->is_box = hull->face_count == 6;
  for (const tp_plane *plane = hull->planes; plane < hull->planes + hull->face_count; plane++) {
    hull->inner_radius = tp_min(hull->inner_radius, tp_max(0, plane->offset - tp_dot(plane->normal, hull->centroid)));
    hull->is_box &= (plane->normal.x != 0) + (plane->normal.y != 0) + (plane->normal.z != 0) == 1;
  }
}

static tp_hull *from_polygons(tp_arena *arena, const tp_mesh_data *polygons) {
  TP_ASSERT(fits(polygons) && polygons->point_count >= 4 && polygons->face_count >= 4);
  uint32_t corner_count = tp_mesh_corner_count(polygons);
  tp_hull *hull = TP_NEW(arena, tp_hull, 1);
  tp_vec3 *vertices = TP_NEW(arena, tp_vec3, polygons->point_count);
  tp_plane *planes = TP_NEW(arena, tp_plane, polygons->face_count);
  uint16_t *starts = TP_NEW(arena, uint16_t, polygons->face_count + 1);
  uint8_t *corners = TP_NEW(arena, uint8_t, corner_count);
  uint16_t *fan_starts = TP_NEW(arena, uint16_t, polygons->point_count + 1);
  uint8_t *fans = TP_NEW(arena, uint8_t, corner_count);
  tp_four3 *groups = TP_NEW(arena, tp_four3, (polygons->point_count + 3) / 4);
  if (!hull || !vertices || !planes || !starts || !corners || !fan_starts || !fans || !groups) return NULL;
  for (uint32_t i = 0; i < polygons->point_count; i++) vertices[i] = tp_narrow(polygons->points[i]);
  for (uint32_t i = 0; i < polygons->face_count; i++) planes[i] = face_plane(polygons, i);
  for (uint32_t i = 0; i <= polygons->face_count; i++) starts[i] = (uint16_t)polygons->face_starts[i];
  for (uint32_t i = 0; i < corner_count; i++) corners[i] = (uint8_t)polygons->corners[i];
  *hull = (tp_hull){.vertices = vertices,
                    .planes = planes,
                    .face_starts = starts,
                    .corners = corners,
                    .fan_starts = fan_starts,
                    .fans = fans,
                    .groups = groups,
                    .vertex_count = polygons->point_count,
                    .face_count = polygons->face_count};
  find_fans(hull, fan_starts, fans);
  group_vertices(hull, groups);
  measure(hull);
  return hull;
}

tp_hull *tp_hull_box(tp_arena *arena, tp_vec3 half_size) {
  tp_dvec3 points[8];
  tp_mesh_data polygons = tp_box_polygons(tp_dscale(tp_widen(tp_abs(half_size)), 2), points);
  tp_hull *hull = from_polygons(arena, &polygons);
  if (hull) hull->centroid = (tp_vec3){0};
  return hull;
}

static bool simplify(tp_mesh_builder *builder, tp_error *error) {
  tp_polytope simple = {0};
  tp_mesh_data exact = tp_builder_view(builder);
  bool done = tp_simplify(&exact, &simple) || tp_out_of_memory(error);
  tp_builder_free(builder);
  done = done && tp_convex_hull(simple.corners.items, simple.corners.count, builder, error);
  tp_polytope_free(&simple);
  return done;
}

static bool keep_round(tp_mesh_cache *cache, const tp_mesh_data *exact, tp_error *error) {
  tp_revolution found;
  if (!tp_find_revolution(exact, &found)) return tp_out_of_memory(error);
  if (found.kind == TP_REVOLUTION_NONE) return true;
  tp_revolution *kept = TP_NEW(&cache->arena, tp_revolution, 1);
  if (!kept) return tp_out_of_memory(error);
  *kept = found;
  cache->revolution = kept;
  if (fits(exact)) {
    cache->round_hull = from_polygons(&cache->arena, exact);
    return cache->round_hull || tp_out_of_memory(error);
  }
  cache->round_hull = tp_hull_create_exact(&cache->arena, found.points, found.point_count, error);
  return cache->round_hull;
}

// The cache may be NULL.
static tp_hull *create(tp_arena *arena, const tp_dvec3 *points, uint32_t count, uint32_t most_corners,
                       tp_mesh_cache *cache, tp_error *error) {
  tp_mesh_builder builder = {0};
  bool done = tp_convex_hull(points, count, &builder, error);
  tp_mesh_data polygons = tp_builder_view(&builder);
  if (done && (!fits(&polygons) || tp_mesh_corner_count(&polygons) > most_corners)) {
    done = (!cache || keep_round(cache, &polygons, error)) && simplify(&builder, error);
    polygons = tp_builder_view(&builder);
    done = done &&
           (fits(&polygons) || tp_invalid(error, "the convex hull could not be simplified (try \"fit\": \"box\")"));
  }
  tp_hull *hull = done ? from_polygons(arena, &polygons) : NULL;
  if (done && !hull) (void)tp_out_of_memory(error);
  tp_builder_free(&builder);
  return hull;
}

tp_hull *tp_hull_create(tp_arena *arena, const tp_dvec3 *points, uint32_t count, tp_error *error) {
  return create(arena, points, count, 2 * SMALL_EDGES, NULL, error);
}

tp_hull *tp_hull_create_exact(tp_arena *arena, const tp_dvec3 *points, uint32_t count, tp_error *error) {
  return create(arena, points, count, MAX_CORNERS, NULL, error);
}

typedef struct hull_copy {
  tp_dvec3 points[TP_HULL_MAX_VERTICES];
  uint32_t starts[TP_HULL_MAX_FACES + 1], corners[MAX_CORNERS];
} hull_copy;

static tp_mesh_data to_polygons(const tp_hull *hull, tp_dvec3 scale, hull_copy *copy) {
  bool mirrored = scale.x * scale.y * scale.z < 0;
  for (uint32_t i = 0; i < hull->vertex_count; i++) copy->points[i] = tp_dmul(tp_widen(hull->vertices[i]), scale);
  for (uint32_t i = 0; i <= hull->face_count; i++) copy->starts[i] = hull->face_starts[i];
  for (uint32_t face = 0; face < hull->face_count; face++)
    for (uint32_t start = copy->starts[face], end = copy->starts[face + 1], i = start; i < end; i++)
      copy->corners[i] = hull->corners[mirrored ? end - 1 - (i - start) : i];
  return (tp_mesh_data){.points = copy->points,
                        .face_starts = copy->starts,
                        .corners = copy->corners,
                        .point_count = hull->vertex_count,
                        .face_count = hull->face_count};
}

tp_hull *tp_hull_scaled(tp_arena *arena, const tp_hull *hull, tp_vec3 scale) {
  hull_copy copy;
  tp_mesh_data polygons = to_polygons(hull, tp_widen(scale), &copy);
  tp_hull *scaled = from_polygons(arena, &polygons);
  if (!scaled) return NULL;
  // Scaling the planes is more exact than finding a small face's again from rounded vertices.
  tp_plane *planes = (tp_plane *)scaled->planes;
  for (uint32_t i = 0; i < hull->face_count; i++) {
    tp_dvec3 normal =
        tp_dmul(tp_widen(hull->planes[i].normal), (tp_dvec3){1.0 / scale.x, 1.0 / scale.y, 1.0 / scale.z});
    planes[i] = (tp_plane){tp_narrow(tp_dnormalize(normal)), (float)(hull->planes[i].offset / tp_dlength(normal))};
  }
  measure(scaled);
  return scaled;
}

tp_mesh *tp_hull_mesh(const tp_hull *hull, tp_error *error) {
  hull_copy copy;
  tp_mesh_data polygons = to_polygons(hull, (tp_dvec3){1, 1, 1}, &copy);
  return tp_mesh_create(&polygons, error);
}

static bool fill_cache(const tp_mesh *mesh, tp_mesh_cache *cache, tp_error *error) {
  tp_arena scratch = {0};
  tp_error own = {0};
  uint32_t count;
  const tp_dvec3 *points = tp_mesh_used_points(&scratch, mesh, &count);
  if (points || tp_out_of_memory(&own))
    cache->hull = create(&cache->arena, points, count, 2 * SMALL_EDGES, cache, &own);
  if (own.warning_count) cache->warning = tp_arena_text(&cache->arena, own.warnings[0], strlen(own.warnings[0]));
  if (!cache->hull) tp_error_set(error, own.code, "%s", own.message);
  tp_error_clear(&own);
  tp_arena_free(&scratch);
  return cache->hull;
}

const tp_hull *tp_mesh_hull(tp_mesh *mesh, tp_error *error) {
  tp_mesh_cache *cache = atomic_load(&mesh->cache);
  if (!cache) {
    tp_mesh_cache *made = calloc(1, sizeof *made);
    if (!made) return (void)tp_out_of_memory(error), NULL;
    // If another thread was first, its equal hull is the one that stays.
    if (fill_cache(mesh, made, error) && atomic_compare_exchange_strong(&mesh->cache, &cache, made)) {
      cache = made;
    } else {
      tp_arena_free(&made->arena);
      free(made);
    }
  }
  if (cache && cache->warning) tp_warn(error, "%s", cache->warning);
  return cache ? cache->hull : NULL;
}
