// Reads a modelled mesh as bodies: what it encloses in spite of its flaws, and which of its parts lie apart.
#include "solver/core/cancel.h"
#include "solver/core/union_find.h"
#include "solver/geometry/closing.h"
#include "solver/geometry/tree.h"
#include "solver/types/soft/model.h"

#include <string.h>

// As shares of a mesh's area: the openings of a figure in one run of faces, and of one that is put together from
// several. A garment has more.
static const double slight_openings = 0.02, joined_openings = 0.1;

// Runs of faces are joined within these shares of the largest one's size, and of the mean edge.
static const double joining_size = 0.02, joining_edge = 0.4;

typedef struct reader {
  tp_soft_model *model;
  const tp_mesh *mesh;
  uint32_t *parents; // for each point
  tp_arena scratch;
  uint32_t point; // of the triangle that is being met
} reader;

static uint32_t corner_of(const reader *at, uint32_t triangle) {
  return at->mesh->welded[at->mesh->triangles[3 * (size_t)triangle]];
}

// Points that belong to no face go with the first. Returns the count of runs.
static uint32_t join_runs(reader *at) {
  uint32_t count = at->mesh->data.point_count, runs = 0, *parents = at->parents;
  bool *faced = TP_NEW(&at->scratch, bool, count);
  if (!faced) return 0;
  tp_union_find_reset(parents, count);
  for (uint32_t i = 0; i < count; i++) tp_union_find_join(parents, i, at->mesh->welded[i]);
  for (uint32_t i = 0; i < at->model->edge_count; i++)
    tp_union_find_join(parents, at->model->layout.springs[i].points[0], at->model->layout.springs[i].points[1]);
  for (uint32_t i = 0; i < at->mesh->triangle_count; i++) {
    bool *root = &faced[tp_union_find_root(parents, corner_of(at, i))];
    runs += !*root;
    *root = true;
  }
  uint32_t first = tp_union_find_root(parents, corner_of(at, 0));
  for (uint32_t i = 0; i < count; i++)
    if (!faced[tp_union_find_root(parents, i)]) tp_union_find_attach(parents, first, i);
  return runs;
}

// ---- What it encloses

// Most of an open mesh that faces one way is far from enclosing anything.
static bool faces_one_way(const tp_soft_model *model) {
  tp_dvec3 sum = {0};
  for (uint32_t i = 0; i < model->mesh->data.face_count; i++)
    sum = tp_dadd(sum, tp_mesh_face_area(&model->mesh->data, i));
  return tp_dlength(sum) > 4 * joined_openings * model->area;
}

// The solid's points are copies of the mesh's.
static bool keep_enclosure(reader *at, const tp_polyhedron *solid) {
  uint32_t own = at->mesh->data.point_count, count = 0;
  TP_EACH_FACE(solid, face) count += face->count - 2;
  tp_dvec3 *points = TP_NEW(&at->scratch, tp_dvec3, (size_t)own + solid->points.count);
  uint32_t *welded = TP_NEW(&at->scratch, uint32_t, (size_t)own + solid->points.count);
  uint32_t *corners = TP_NEW(&at->model->base.arena, uint32_t, 3 * (size_t)count);
  if (!points || !welded || !corners) return false;
  memcpy(points, at->mesh->data.points, own * sizeof *points);
  memcpy(points + own, solid->points.items, solid->points.count * sizeof *points);
  if (!tp_weld(points, own + solid->points.count, welded)) return false;
  at->model->enclosure = corners;
  at->model->enclosure_count = count;
  TP_EACH_FACE(solid, face) {
    for (uint32_t i = 0; i < 3 * (face->count - 2); i++) {
      uint32_t point = welded[own + solid->corners.items[face->start + (i % 3 ? i / 3 + i % 3 : 0)]];
      *corners++ = point < own ? point : 0;
    }
  }
  return true;
}

static bool enclose(reader *at, bool joined, bool filled) {
  tp_closed_mesh closed;
  bool sound = tp_close_mesh(at->mesh, &closed);
  if (sound && closed.is_solid && (at->model->stands || !closed.is_vessel)) {
    double lids = 0;
    TP_EACH_FACE(&closed.solid, face) {
      if (face->tag == TP_LID_TAG) lids += tp_dlength(tp_polyhedron_face_area(&closed.solid, face, NULL));
    }
    at->model->stands |= filled || lids < (joined ? joined_openings : slight_openings) * at->model->area;
    sound = !filled || keep_enclosure(at, &closed.solid);
  }
  tp_polyhedron_free(&closed.solid);
  return sound;
}

// ---- Its components

static double longest_side(tp_box box) {
  return tp_max(box.max.x - box.min.x, tp_max(box.max.y - box.min.y, box.max.z - box.min.z));
}

// From the mesh's lowest corner, so that floats will do.
static tp_box triangle_box(const tp_mesh *mesh, uint32_t triangle) {
  tp_box box = TP_BOX_EMPTY;
  for (size_t i = 3 * (size_t)triangle; i < 3 * (size_t)triangle + 3; i++)
    box = tp_box_include(box, tp_narrow(tp_dsub(mesh->data.points[mesh->triangles[i]], mesh->min)));
  return box;
}

// Gives each root the bounds of its faces, and returns the longest side of any.
static double bound_roots(reader *at, tp_box *bounds) {
  double longest = 0;
  for (uint32_t i = 0; i < at->mesh->data.point_count; i++) bounds[i] = TP_BOX_EMPTY;
  for (uint32_t i = 0; i < at->mesh->triangle_count; i++) {
    tp_box *box = &bounds[tp_union_find_root(at->parents, corner_of(at, i))];
    *box = tp_box_union(*box, triangle_box(at->mesh, i));
    longest = tp_dmax(longest, longest_side(*box));
  }
  return longest;
}

static bool join_neighbour(void *context, uint32_t triangle) {
  reader *at = context;
  tp_union_find_join(at->parents, at->point, corner_of(at, triangle));
  return !tp_cancelled(1);
}

static bool join_near_runs(reader *at, tp_box *bounds) {
  const tp_mesh *mesh = at->mesh;
  float reach = (float)tp_dmin(joining_size * bound_roots(at, bounds), joining_edge * at->model->edge);
  tp_box *boxes = TP_NEW(&at->scratch, tp_box, mesh->triangle_count);
  tp_tree tree = {0};
  for (uint32_t i = 0; boxes && i < mesh->triangle_count; i++) boxes[i] = triangle_box(mesh, i);
  bool sound = boxes && tp_tree_build(&tree, boxes, mesh->triangle_count);
  for (uint32_t i = 0; sound && i < mesh->triangle_count; i++) {
    at->point = corner_of(at, i);
    tp_tree_query(&tree, tp_box_expand(boxes[i], reach), join_neighbour, at);
  }
  tp_tree_free(&tree);
  return sound;
}

typedef struct nesting {
  reader *reader;
  const tp_box *boxes;
  const uint32_t *roots;
  uint32_t inner;
} nesting;

static bool join_outer(void *context, uint32_t outer) {
  const nesting *at = context;
  if (tp_box_contains(at->boxes[outer], at->boxes[at->inner]))
    tp_union_find_join(at->reader->parents, at->roots[outer], at->roots[at->inner]);
  return !tp_cancelled(1);
}

// What lies within the bounds of another run belongs to that, as an eye or a cavity does.
static bool join_nested_runs(reader *at, tp_box *bounds) {
  uint32_t *roots = TP_NEW(&at->scratch, uint32_t, at->mesh->data.point_count), count = 0;
  if (!roots) return false;
  bound_roots(at, bounds);
  for (uint32_t i = 0; i < at->mesh->data.point_count; i++) {
    if (at->parents[i] != i) continue;
    roots[count] = i;
    bounds[count++] = bounds[i];
  }
  tp_tree tree = {0};
  bool sound = tp_tree_build(&tree, bounds, count);
  for (nesting each = {at, bounds, roots, 0}; sound && each.inner < count; each.inner++)
    tp_tree_query(&tree, bounds[each.inner], join_outer, &each);
  tp_tree_free(&tree);
  return sound;
}

static bool keep_components(reader *at, tp_box *bounds) {
  uint32_t count = at->mesh->data.point_count, found = 0;
  double size = bound_roots(at, bounds);
  for (uint32_t i = 0; i < count; i++) found += at->parents[i] == i;
  if (found < 2) return true;
  tp_arena *arena = &at->model->base.arena;
  uint32_t *of_points = TP_NEW(arena, uint32_t, count), *points = TP_NEW(arena, uint32_t, count);
  uint32_t *ends = TP_NEW(arena, uint32_t, (size_t)found + 1);
  if (!of_points || !points || !ends) return false;
  for (uint32_t i = 0, next = 0; i < count; i++)
    if (at->parents[i] == i) of_points[i] = next++;
  for (uint32_t i = 0; i < count; i++) ends[1 + (of_points[i] = of_points[tp_union_find_root(at->parents, i)])]++;
  for (uint32_t i = 1; i < found; i++) ends[i + 1] += ends[i];
  for (uint32_t i = 0; i < count; i++) points[ends[of_points[i]]++] = i;
  at->model->components = (tp_components){of_points, points, ends, found - 1};
  at->model->size = tp_dmax(size, 1e-6);
  return true;
}

// `runs` has each point's root before they were joined.
static void mark_joined_runs(reader *at, uint32_t *runs, bool *joined) {
  uint32_t count = at->mesh->data.point_count;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t root = tp_union_find_root(at->parents, i);
    joined[root] |= runs[i] != root;
  }
  for (uint32_t i = 0; i < count; i++) runs[i] = joined[tp_union_find_root(at->parents, i)] ? runs[i] + 1 : 0;
  at->model->joined_runs = runs;
}

static bool find_components(reader *at) {
  tp_box *bounds = TP_NEW(&at->scratch, tp_box, at->mesh->data.point_count);
  bool *joined = TP_NEW(&at->scratch, bool, at->mesh->data.point_count);
  uint32_t *runs = TP_NEW(&at->model->base.arena, uint32_t, at->mesh->data.point_count);
  if (!bounds || !joined || !runs) return false;
  for (uint32_t i = 0; i < at->mesh->data.point_count; i++) runs[i] = tp_union_find_root(at->parents, i);
  if (!join_near_runs(at, bounds)) return false;
  mark_joined_runs(at, runs, joined);
  return !at->model->stands || (join_nested_runs(at, bounds) && keep_components(at, bounds));
}

bool tp_soft_read_mesh(tp_soft_model *model, bool filled) {
  if (!model->mesh->triangle_count) return true;
  reader at = {model, .mesh = model->mesh};
  at.parents = TP_NEW(&at.scratch, uint32_t, model->mesh->data.point_count);
  uint32_t runs = at.parents ? join_runs(&at) : 0;
  bool sound = runs > 0;
  if (sound && (filled ? runs > 1 || !model->closed : !model->stands) && (model->stands || !faces_one_way(model)))
    sound = enclose(&at, runs > 1, filled);
  if (sound && runs > 1) sound = find_components(&at);
  tp_arena_free(&at.scratch);
  return sound;
}
