#include "solver/geometry/surface.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/geometry.h"

typedef struct half_edge {
  uint32_t far_vertex, side; // a side is a triangle's index times 3, plus its edge
} half_edge;

static tp_dvec3 area_normal(const tp_surface *surface, const tp_triangle *triangle) {
  tp_dvec3 a = tp_widen(surface->vertices[triangle->vertices[0]]);
  return tp_dcross(tp_dsub(tp_widen(surface->vertices[triangle->vertices[1]]), a),
                   tp_dsub(tp_widen(surface->vertices[triangle->vertices[2]]), a));
}

static tp_box triangle_bounds(const tp_surface *surface, uint32_t index) {
  tp_box box = TP_BOX_EMPTY;
  for (int i = 0; i < 3; i++) box = tp_box_include(box, surface->vertices[surface->triangles[index].vertices[i]]);
  return box;
}

static void gather_triangles(tp_surface *surface, const tp_mesh *mesh, bool mirrored) {
  for (const uint32_t *corners = mesh->triangles; corners < mesh->triangles + 3 * (size_t)mesh->triangle_count;
       corners += 3) {
    tp_triangle triangle = {.vertices = {mesh->welded[corners[0]], mesh->welded[corners[mirrored ? 2 : 1]],
                                         mesh->welded[corners[mirrored ? 1 : 2]]},
                            .neighbours = {TP_NONE, TP_NONE, TP_NONE}};
    tp_dvec3 normal = area_normal(surface, &triangle);
    triangle.normal = tp_narrow(tp_dnormalize(normal));
    surface->triangles[surface->triangle_count] = triangle;
    tp_box box = triangle_bounds(surface, surface->triangle_count);
    tp_dvec3 size = tp_widen(tp_sub(box.max, box.min));
    if (!(tp_dlength(normal) > TP_SLIVER_SHARE * tp_ddot(size, size))) continue;
    float width = (float)(tp_dlength(normal) / tp_dlength(size));
    if (!surface->triangle_count++ || width < surface->least_width) surface->least_width = width;
  }
}

static int by_far_vertex(const void *a, const void *b) {
  uint32_t first = ((const half_edge *)a)->far_vertex, second = ((const half_edge *)b)->far_vertex;
  return (first > second) - (first < second);
}

static void link_around_vertex(tp_triangle *triangles, half_edge *edges, uint32_t count) {
  qsort(edges, count, sizeof *edges, by_far_vertex);
  for (uint32_t start = 0, end = 0; start < count; start = end) {
    while (end < count && edges[end].far_vertex == edges[start].far_vertex) end++;
    if (end - start != 2) continue;
    uint32_t a = edges[start].side, b = edges[start + 1].side;
    TP_ASSERT(triangles[a / 3].neighbours[a % 3] == TP_NONE && triangles[b / 3].neighbours[b % 3] == TP_NONE);
    triangles[a / 3].neighbours[a % 3] = b / 3;
    triangles[b / 3].neighbours[b % 3] = a / 3;
  }
}

// Files each side under its lower vertex, by a counting sort.
static bool link_neighbours(tp_surface *surface, tp_arena *scratch) {
  uint32_t side_count = 3 * surface->triangle_count;
  uint32_t *ends = TP_NEW(scratch, uint32_t, (size_t)surface->vertex_count + 1);
  half_edge *edges = TP_NEW(scratch, half_edge, side_count);
  if (!ends || !edges) return false;
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t side = 0; side < side_count; side++) {
      const uint32_t *vertices = surface->triangles[side / 3].vertices;
      uint32_t a = vertices[side % 3], b = vertices[(side + 1) % 3], lower = a < b ? a : b;
      if (pass == 0)
        ends[lower + 1]++;
      else
        edges[ends[lower]++] = (half_edge){a < b ? b : a, side};
    }
    for (uint32_t i = 0; pass == 0 && i < surface->vertex_count; i++) ends[i + 1] += ends[i];
  }
  for (uint32_t i = 0, start = 0; i < surface->vertex_count; start = ends[i++])
    link_around_vertex(surface->triangles, edges + start, ends[i] - start);
  return true;
}

static int16_t rise_beyond(const tp_surface *surface, const tp_triangle *triangle, int edge) {
  if (triangle->neighbours[edge] == TP_NONE) return INT16_MAX;
  const uint32_t *others = surface->triangles[triangle->neighbours[edge]].vertices;
  uint32_t from = triangle->vertices[edge], to = triangle->vertices[(edge + 1) % 3];
  tp_dvec3 start = tp_widen(surface->vertices[from]), normal = tp_widen(triangle->normal);
  tp_dvec3 far = tp_dsub(tp_widen(surface->vertices[others[0] ^ others[1] ^ others[2] ^ from ^ to]), start);
  tp_dvec3 outward = tp_dcross(tp_dsub(tp_widen(surface->vertices[to]), start), normal);
  double run = tp_ddot(far, outward) * TP_RISE_UNIT, rise = tp_ddot(far, normal) * tp_dlength(outward);
  return fabs(rise) < run * INT16_MAX ? (int16_t)(rise / run) : INT16_MAX;
}

static bool build_tree(tp_surface *surface, tp_arena *scratch) {
  tp_box *boxes = TP_NEW(scratch, tp_box, surface->triangle_count);
  if (!boxes) return false;
  surface->bounds = TP_BOX_EMPTY;
  for (uint32_t i = 0; i < surface->triangle_count; i++) {
    boxes[i] = triangle_bounds(surface, i);
    surface->bounds = tp_box_union(surface->bounds, boxes[i]);
  }
  return tp_tree_build(&surface->tree, boxes, surface->triangle_count);
}

static bool runs_from(const tp_triangle *triangle, uint32_t from, uint32_t to) {
  for (int i = 0; i < 3; i++)
    if (triangle->vertices[i] == from && triangle->vertices[(i + 1) % 3] == to) return true;
  return false;
}

static int8_t outward_of(const tp_surface *closed) {
  double volume = 0;
  for (const tp_triangle *each = closed->triangles; each < closed->triangles + closed->triangle_count; each++) {
    for (int i = 0; i < 3; i++)
      if (runs_from(&closed->triangles[each->neighbours[i]], each->vertices[i], each->vertices[(i + 1) % 3])) return 0;
    volume += tp_ddot(area_normal(closed, each), tp_widen(closed->vertices[each->vertices[0]]));
  }
  return (int8_t)((volume > 0) - (volume < 0));
}

static bool fill(tp_surface *surface, const tp_mesh *mesh, tp_dvec3 scale, tp_error *error) {
  surface->vertex_count = mesh->data.point_count;
  surface->vertices = calloc((size_t)surface->vertex_count + 1, sizeof *surface->vertices);
  surface->triangles = calloc((size_t)mesh->triangle_count + 1, sizeof *surface->triangles);
  if (!surface->vertices || !surface->triangles) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < surface->vertex_count; i++)
    surface->vertices[i] = tp_narrow(tp_dmul(mesh->data.points[i], scale));
  gather_triangles(surface, mesh, scale.x * scale.y * scale.z < 0);
  if (!surface->triangle_count)
    return tp_invalid(error, "the mesh has no face with an area, so it has no surface (use \"fit\": \"hull\")");
  tp_arena scratch = {0};
  bool built = link_neighbours(surface, &scratch) && build_tree(surface, &scratch);
  tp_arena_free(&scratch);
  surface->closed = true;
  for (tp_triangle *each = surface->triangles; each < surface->triangles + surface->triangle_count; each++) {
    for (int edge = 0; edge < 3; edge++) {
      surface->closed &= each->neighbours[edge] != TP_NONE;
      each->rises[edge] = rise_beyond(surface, each, edge);
    }
  }
  if (built && surface->closed) surface->outward = outward_of(surface);
  return built || tp_out_of_memory(error);
}

tp_surface *tp_surface_create(const tp_mesh *mesh, tp_dvec3 scale, tp_error *error) {
  tp_surface *surface = calloc(1, sizeof *surface);
  if ((surface || tp_out_of_memory(error)) && fill(surface, mesh, scale, error)) return surface;
  tp_surface_destroy(surface);
  return NULL;
}

void tp_surface_destroy(tp_surface *surface) {
  if (!surface) return;
  tp_tree_free(&surface->tree);
  free(surface->vertices);
  free(surface->triangles);
  free(surface);
}
