#include "solver/types/soft/shape.h"

#include "solver/core/index_map.h"
#include "solver/geometry/mesh_builder.h"

#define SIZE TP_RANGE(0, 1e6), .unit = "m"
#define SHAPE(name_, help_) \
  { \
    .name = #name_, .kind = TP_KIND_GROUP, .table = &(const tp_table)TP_TABLE(tp_soft_shape, name_##_rows), \
    .help = help_ \
  }

static const tp_parameter box_rows[] = {
    TP_ROW(REAL, tp_soft_shape, size, .width = 3, .initial = {1, 1, 1}, SIZE,
           .flags = TP_ABOVE_MINIMUM | TP_ONE_FOR_ALL, .help = "Its whole length along each axis."),
    TP_ROW(INTEGER, tp_soft_shape, segments, .width = 3, .initial = {4, 4, 4}, TP_RANGE(1, 1e4),
           .flags = TP_ONE_FOR_ALL, .help = "The quads along each axis."),
};

static const tp_parameter sphere_rows[] = {
    TP_ROW(REAL, tp_soft_shape, radius, .initial = {0.5}, SIZE, .flags = TP_ABOVE_MINIMUM, .help = "Its radius."),
    TP_ROW(INTEGER, tp_soft_shape, subdivisions, .initial = {2}, TP_RANGE(0, 10),
           .help = "How often each triangle of an icosahedron is cut into four."),
};

static const tp_parameter sheet_rows[] = {
    {.name = "size",
     .kind = TP_KIND_REAL,
     .offset = offsetof(tp_soft_shape, sheet_size),
     .width = 2,
     .initial = {1, 1},
     SIZE,
     .flags = TP_ABOVE_MINIMUM | TP_ONE_FOR_ALL,
     .help = "Along X and Z."},
    {.name = "points",
     .kind = TP_KIND_INTEGER,
     .offset = offsetof(tp_soft_shape, sheet_points),
     .width = 2,
     .initial = {20, 20},
     TP_RANGE(2, 1e6),
     .flags = TP_ONE_FOR_ALL,
     .help = "How many along X and Z. X runs fastest."},
};

static const tp_parameter line_rows[] = {
    TP_ROW(REAL, tp_soft_shape, length, .initial = {1}, SIZE, .flags = TP_ABOVE_MINIMUM, .help = "Along X."),
    TP_ROW(INTEGER, tp_soft_shape, points, .initial = {20}, TP_RANGE(2, 1e8), .help = "How many, from -X to +X."),
};

static const tp_parameter mesh_rows[] = {
    TP_ROW(MESH, tp_soft_shape, mesh, .flags = TP_REQUIRED, .help = "The name of one of the scene's meshes."),
};

static const tp_parameter rows[] = {
    SHAPE(box, "A closed box of quads."),
    SHAPE(sphere, "A closed ball of triangles."),
    SHAPE(sheet, "A level sheet of quads."),
    SHAPE(line, "A straight line."),
    SHAPE(mesh, "The points, polygons and lines of a mesh."),
};

const tp_table tp_soft_shape_table = TP_TABLE(tp_soft_shape, rows);

typedef struct making {
  const tp_soft_shape *shape;
  tp_mesh_builder builder;
  tp_index_map known; // the points that several faces share
} making;

static uint32_t shared_point(making *at, uint64_t key, tp_dvec3 position) {
  uint32_t point = tp_index_map_find(&at->known, key);
  if (point != TP_NONE) return point;
  point = tp_builder_point(&at->builder, position);
  at->builder.failed |= !tp_index_map_reserve(&at->known, at->known.count + 1);
  if (!at->builder.failed) tp_index_map_add(&at->known, key, point);
  return point;
}

static double spread(int64_t index, int64_t segments, double size) {
  return ((double)index / (double)segments - 0.5) * size;
}

static const int quad[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};

static void make_box_side(making *at, int axis, bool high) {
  const int64_t *counts = at->shape->segments;
  int u = (axis + (high ? 1 : 2)) % 3, v = 3 - axis - u;
  for (int64_t face = 0; face < counts[u] * counts[v]; face++) {
    for (int corner = 0; corner < 4; corner++) {
      int64_t cell[3];
      cell[axis] = high ? counts[axis] : 0;
      cell[u] = face % counts[u] + quad[corner][0];
      cell[v] = face / counts[u] + quad[corner][1];
      tp_dvec3 size = at->shape->size,
               position = {spread(cell[0], counts[0], size.x), spread(cell[1], counts[1], size.y),
                           spread(cell[2], counts[2], size.z)};
      tp_builder_corner(&at->builder, shared_point(at, (uint64_t)(cell[0] << 40 | cell[1] << 20 | cell[2]), position));
    }
    tp_builder_face(&at->builder);
  }
}

static void subdivide(making *at, uint32_t a, uint32_t b, uint32_t c, int64_t depth) {
  if (depth == 0 || at->builder.failed) {
    tp_builder_triangle(&at->builder, a, b, c);
    return;
  }
  uint32_t corners[] = {a, b, c}, middles[3];
  for (int i = 0; i < 3; i++) {
    uint64_t from = corners[i], to = corners[(i + 1) % 3];
    tp_dvec3 direction = tp_dnormalize(tp_dadd(at->builder.points.items[from], at->builder.points.items[to]));
    middles[i] =
        shared_point(at, from < to ? from << 32 | to : to << 32 | from, tp_dscale(direction, at->shape->radius));
  }
  for (int i = 0; i < 3; i++) subdivide(at, corners[i], middles[i], middles[(i + 2) % 3], depth - 1);
  subdivide(at, middles[0], middles[1], middles[2], depth - 1);
}

// An icosahedron's faces are the triples of corners that all lean toward each other.
static void make_sphere(making *at) {
  tp_dvec3 corners[12];
  for (int i = 0; i < 12; i++) {
    double cycle[3] = {0, i & 1 ? 1 : -1, (i & 2 ? 1 : -1) * (1 + sqrt(5)) / 2};
    corners[i] = tp_dnormalize((tp_dvec3){cycle[i / 4], cycle[(i / 4 + 1) % 3], cycle[(i / 4 + 2) % 3]});
    tp_builder_point(&at->builder, tp_dscale(corners[i], at->shape->radius));
  }
  for (uint32_t i = 0; i < 12 * 12 * 12; i++) {
    uint32_t a = i / 144, b = i / 12 % 12, c = i % 12;
    if (a < b && a < c && tp_ddot(corners[a], corners[b]) > 0 && tp_ddot(corners[a], corners[c]) > 0 &&
        tp_ddot(corners[b], corners[c]) > 0 && tp_ddot(tp_dcross(corners[b], corners[c]), corners[a]) > 0)
      subdivide(at, a, b, c, at->shape->subdivisions);
  }
}

static void make_sheet(making *at) {
  int64_t across = at->shape->sheet_points[0], down = at->shape->sheet_points[1];
  for (int64_t i = 0; i < across * down; i++) {
    tp_builder_point(&at->builder, (tp_dvec3){spread(i % across, across - 1, at->shape->sheet_size[0]), 0,
                                              spread(i / across, down - 1, at->shape->sheet_size[1])});
    if (i % across == across - 1 || i / across == down - 1) continue;
    for (int corner = 0; corner < 4; corner++)
      tp_builder_corner(&at->builder, (uint32_t)(i + quad[corner][0] * across + quad[corner][1]));
    tp_builder_face(&at->builder);
  }
}

static void make_line(making *at) {
  for (uint32_t i = 0; i < at->shape->points; i++) {
    tp_builder_point(&at->builder, (tp_dvec3){spread(i, at->shape->points - 1, at->shape->length), 0, 0});
    if (i > 0) tp_builder_line(&at->builder, i - 1, i);
  }
}

static double point_count(const tp_soft_shape *shape) {
  const int64_t *counts = shape->segments;
  switch (shape->type) {
  case TP_SOFT_BOX: return (double)(2 * (counts[0] * counts[1] + counts[1] * counts[2] + counts[2] * counts[0]) + 2);
  case TP_SOFT_SPHERE: return (10 << 2 * shape->subdivisions) + 2;
  case TP_SOFT_SHEET: return (double)(shape->sheet_points[0] * shape->sheet_points[1]);
  case TP_SOFT_LINE: return (double)shape->points;
  default: return shape->mesh.mesh->data.point_count;
  }
}

tp_mesh *tp_soft_shape_mesh(const tp_soft_shape *shape, const tp_build *build, tp_error *error) {
  if (!tp_build_allows(build, point_count(shape), "shape", error)) return NULL;
  if (shape->type == TP_SOFT_MESH) return tp_mesh_retain(shape->mesh.mesh);
  making at = {.shape = shape};
  for (int side = 0; shape->type == TP_SOFT_BOX && side < 6; side++) make_box_side(&at, side / 2, side % 2);
  if (shape->type == TP_SOFT_SPHERE) make_sphere(&at);
  if (shape->type == TP_SOFT_SHEET) make_sheet(&at);
  if (shape->type == TP_SOFT_LINE) make_line(&at);
  tp_index_map_free(&at.known);
  return tp_builder_finish(&at.builder, error);
}
