#include "solver/types/soft/model.h"

#include "solver/core/index_map.h"
#include "solver/core/trigonometry.h"
#include "solver/points/constraints/spring_runs.h"

#include <string.h>

// Bends are not sought at a point with more edges than this, where that would take too long and mean little.
enum { MOST_SPOKES = 64 };

// As a share of a mesh's area.
static const double slight_opening = 0.02;

typedef struct edge {
  uint32_t wings[2]; // a further point of each face
  uint32_t uses;
  int32_t winding;       // its uses one way, less those the other way
  uint32_t right_angles; // that face it
  bool by_triangle;
} edge;

typedef struct weaving {
  const tp_mesh *mesh;
  TP_ARRAY(tp_spring) springs;
  tp_indices bases;
  TP_ARRAY(edge) edges;
  tp_index_map known;
  uint32_t *cuts; // these two are the model's
  bool *woven;
  bool failed;
} weaving;

static uint32_t face_size(const tp_mesh *mesh, uint32_t face) {
  return mesh->data.face_starts[face + 1] - mesh->data.face_starts[face];
}

static uint32_t corner_of(const tp_mesh *mesh, uint32_t face, uint32_t corner) {
  return mesh->welded[mesh->data.corners[mesh->data.face_starts[face] + corner % face_size(mesh, face)]];
}

static void add_spring(weaving *at, tp_spring spring, uint32_t first_base, uint32_t second_base) {
  at->failed |= !TP_PUSH(at->springs, spring) || !TP_PUSH(at->bases, first_base) || !TP_PUSH(at->bases, second_base);
}

static uint64_t key_of(uint32_t from, uint32_t to) {
  return from < to ? (uint64_t)from << 32 | to : (uint64_t)to << 32 | from;
}

static uint32_t find_edge(weaving *at, uint32_t from, uint32_t to) {
  if (from == to || at->failed) return TP_NONE;
  uint64_t key = key_of(from, to);
  uint32_t index = tp_index_map_find(&at->known, key);
  if (index != TP_NONE) return index;
  add_spring(at, (tp_spring){TP_SPRING_LENGTH, {from, to}}, TP_NONE, TP_NONE);
  at->failed |= !TP_PUSH(at->edges, (edge){0}) || !tp_index_map_reserve(&at->known, at->edges.count);
  if (at->failed) return TP_NONE;
  tp_index_map_add(&at->known, key, at->edges.count - 1);
  return at->edges.count - 1;
}

static void weave_edges(weaving *at, uint32_t *corner_edges) {
  const tp_mesh *mesh = at->mesh;
  for (uint32_t face = 0; face < mesh->data.face_count; face++) {
    for (uint32_t corner = 0; corner < face_size(mesh, face); corner++) {
      uint32_t from = corner_of(mesh, face, corner), index = find_edge(at, from, corner_of(mesh, face, corner + 1));
      *corner_edges++ = index;
      if (index == TP_NONE) continue;
      edge *found = &at->edges.items[index];
      found->winding += at->springs.items[index].points[0] == from ? 1 : -1;
      found->by_triangle |= face_size(mesh, face) == 3;
      found->right_angles += tp_soft_faces_right_angle(&mesh->data, face, corner);
      if (found->uses++ >= 2) continue;
      found->wings[found->uses - 1] = corner_of(mesh, face, corner + 2);
      at->bases.items[2 * index + found->uses - 1] = face;
    }
  }
  for (size_t i = 0; i < mesh->data.line_count; i++)
    find_edge(at, mesh->welded[mesh->data.lines[2 * i]], mesh->welded[mesh->data.lines[2 * i + 1]]);
}

// Only counts them if `creases` is NULL. The two triangles beside one pass it in opposite ways.
static uint32_t find_creases(const weaving *at, tp_crease *creases) {
  const tp_mesh *mesh = at->mesh;
  uint32_t count = 0;
  for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count && !at->failed; i++) {
    uint32_t from = mesh->welded[mesh->triangles[i]], to = mesh->welded[mesh->triangles[i - i % 3 + (i + 1) % 3]];
    if (from >= to || tp_index_map_find(&at->known, key_of(from, to)) != TP_NONE) continue;
    if (creases) creases[count] = (tp_crease){{from, to}, mesh->triangle_faces[i / 3]};
    count++;
  }
  return count;
}

// Hinges on the sides of right triangles would answer a twist too, and so twist a strip that is only bent.
static void find_cut_quads(weaving *at, bool fabric) {
  const tp_mesh *mesh = at->mesh;
  memset(at->cuts, 0xFF, mesh->data.face_count * sizeof *at->cuts);
  for (uint32_t i = 0; i < mesh->data.point_count; i++) at->woven[i] = fabric;
  for (uint32_t i = 0; fabric && i < at->edges.count && !at->failed; i++)
    if (at->edges.items[i].uses == 2 && at->edges.items[i].right_angles == 2)
      at->cuts[at->bases.items[2 * i]] = at->cuts[at->bases.items[2 * i + 1]] = i;
  for (uint32_t face = 0; face < mesh->data.face_count; face++)
    for (uint32_t corner = 0; at->cuts[face] == TP_NONE && corner < face_size(mesh, face); corner++)
      at->woven[corner_of(mesh, face, corner)] = false;
}

static bool is_cut(const weaving *at, uint32_t index) {
  return at->edges.items[index].by_triangle && at->cuts[at->bases.items[2 * index]] == index;
}

static void weave_diagonals(weaving *at) {
  for (uint32_t face = 0; face < at->mesh->data.face_count; face++) {
    uint32_t size = face_size(at->mesh, face);
    for (uint32_t corner = 0; size > 3 && corner < (size == 4 ? 2 : size); corner++) {
      tp_spring spring = {TP_SPRING_LENGTH, {corner_of(at->mesh, face, corner), corner_of(at->mesh, face, corner + 2)}};
      if (spring.points[0] != spring.points[1]) add_spring(at, spring, face, TP_NONE);
    }
  }
}

// So that a fabric's quad that is cut in two acts as a whole one.
static void weave_second_diagonals(weaving *at) {
  for (uint32_t i = 0; i < at->edges.count && !at->failed; i++) {
    const uint32_t *wings = at->edges.items[i].wings;
    if (is_cut(at, i) && wings[0] != wings[1])
      add_spring(at, (tp_spring){TP_SPRING_LENGTH, {wings[0], wings[1]}}, at->bases.items[2 * i],
                 at->bases.items[2 * i + 1]);
  }
}

static void weave_hinges(weaving *at) {
  for (uint32_t i = 0; i < at->edges.count && !at->failed; i++) {
    const edge *along = &at->edges.items[i];
    uint32_t a = at->springs.items[i].points[0], b = at->springs.items[i].points[1];
    uint32_t left = along->wings[0], right = along->wings[1];
    if (at->woven[a] && at->woven[b] && !is_cut(at, i)) continue;
    if (along->by_triangle && along->uses == 2 && left != right && left != a && left != b && right != a && right != b)
      add_spring(at, (tp_spring){TP_SPRING_HINGE, {a, b, left, right}}, at->bases.items[2 * i],
                 at->bases.items[2 * i + 1]);
  }
}

static uint32_t far_end(const weaving *at, uint32_t index, uint32_t point) {
  return at->springs.items[index].points[at->springs.items[index].points[0] == point];
}

// The halves of a quad count as one face.
static uint32_t whole_face(const weaving *at, uint32_t index, int side) {
  uint32_t face = at->bases.items[2 * (size_t)index + side];
  return face == TP_NONE || at->cuts[face] == TP_NONE ? face : at->bases.items[2 * (size_t)at->cuts[face]];
}

static bool share_face(const weaving *at, uint32_t a, uint32_t b) {
  for (int i = 0; i < 2; i++) {
    uint32_t face = whole_face(at, a, i);
    if (face != TP_NONE && (face == whole_face(at, b, 0) || face == whole_face(at, b, 1))) return true;
  }
  return false;
}

// Of the edges at a point, the straightest way on from one of them that shares no face with it.
static uint32_t continuation(const weaving *at, uint32_t point, const uint32_t *spokes, uint32_t count, uint32_t from) {
  const tp_dvec3 *points = at->mesh->data.points;
  tp_dvec3 in = tp_dsub(points[point], points[far_end(at, from, point)]);
  uint32_t best = TP_NONE;
  double straightest = -DBL_MAX;
  for (uint32_t i = 0; i < count; i++) {
    double along = tp_ddot(in, tp_dnormalize(tp_dsub(points[far_end(at, spokes[i], point)], points[point])));
    if (spokes[i] == from || along <= straightest || share_face(at, from, spokes[i])) continue;
    straightest = along;
    best = spokes[i];
  }
  return best;
}

static void weave_bends_at(weaving *at, uint32_t point, const uint32_t *spokes, uint32_t count) {
  for (uint32_t i = 0; i < count && count <= MOST_SPOKES && !at->failed; i++) {
    uint32_t from = spokes[i], to = continuation(at, point, spokes, count, from);
    if (to != TP_NONE && (from < to || continuation(at, point, spokes, count, to) != from))
      add_spring(at, (tp_spring){TP_SPRING_BEND, {far_end(at, from, point), point, far_end(at, to, point)}}, from, to);
  }
}

static void weave_bends(weaving *at) {
  uint32_t count = at->mesh->data.point_count, ends = 2 * at->edges.count;
  uint32_t *starts = calloc((size_t)count + 2, sizeof *starts), *spokes = calloc((size_t)ends + 1, sizeof *spokes);
  at->failed |= !starts || !spokes;
  for (int sweep = 0; sweep < 2 && !at->failed; sweep++) {
    for (uint32_t i = 0; i < ends; i++) {
      uint32_t point = at->springs.items[i / 2].points[i % 2];
      if (at->woven[point] ? is_cut(at, i / 2) : at->edges.items[i / 2].by_triangle) continue;
      if (sweep == 0)
        starts[point + 2]++;
      else
        spokes[starts[point + 1]++] = i / 2;
    }
    for (uint32_t i = 0; sweep == 0 && i < count; i++) starts[i + 2] += starts[i + 1];
  }
  for (uint32_t i = 0; i < count && !at->failed; i++)
    weave_bends_at(at, i, spokes + starts[i], starts[i + 1] - starts[i]);
  free(starts);
  free(spokes);
}

// Real models have small gaps, and inner walls. No opening is larger than a circle with the whole rim around it.
static bool looks_closed(const weaving *at) {
  const tp_mesh_data *data = &at->mesh->data;
  double rim = 0, area = 0;
  for (uint32_t i = 0; i < at->edges.count; i++) {
    const uint32_t *ends = at->springs.items[i].points;
    if (at->edges.items[i].uses == 1) rim += tp_dlength(tp_dsub(data->points[ends[0]], data->points[ends[1]]));
  }
  for (uint32_t i = 0; i < data->face_count; i++) area += tp_dlength(tp_mesh_face_area(data, i));
  return rim * rim / (4 * TP_PI) < slight_opening * area;
}

static bool keep(tp_soft_model *model, const weaving *at) {
  tp_arena *arena = &model->base.arena;
  tp_spring *springs = TP_NEW(arena, tp_spring, at->springs.count);
  uint32_t(*bases)[2] = tp_arena_allocate(arena, at->springs.count, sizeof *bases);
  tp_crease *creases = TP_NEW(arena, tp_crease, find_creases(at, NULL));
  if (!springs || !bases || !creases) return false;
  model->crease_count = find_creases(at, creases);
  model->creases = creases;
  if (at->springs.count) {
    memcpy(springs, at->springs.items, at->springs.count * sizeof *springs);
    memcpy(bases, at->bases.items, at->springs.count * sizeof *bases);
  }
  model->bases = (const uint32_t(*)[2])bases;
  model->open_edge = TP_NONE;
  for (uint32_t i = at->edges.count; i-- > 0;)
    if (at->edges.items[i].winding) model->open_edge = i;
  model->closed = model->open_edge == TP_NONE && at->mesh->triangle_count;
  model->stands = model->closed || looks_closed(at);
  for (uint32_t i = 0; i < model->base.element_count; i++) model->point_count += at->mesh->welded[i] == i;
  return tp_springs_lay_out_in_runs(&model->layout, springs, at->springs.count, model->base.element_count, arena);
}

static bool weave(tp_soft_model *model, bool fabric) {
  weaving at = {.mesh = model->mesh};
  uint32_t *corner_edges = TP_NEW(&model->base.arena, uint32_t, tp_mesh_corner_count(&model->mesh->data));
  model->cuts = at.cuts = TP_NEW(&model->base.arena, uint32_t, model->mesh->data.face_count);
  model->woven = at.woven = TP_NEW(&model->base.arena, bool, model->mesh->data.point_count);
  if (!corner_edges || !at.cuts || !at.woven) return false;
  model->corner_edges = corner_edges;
  weave_edges(&at, corner_edges);
  model->edge_count = at.springs.count;
  find_cut_quads(&at, fabric);
  weave_diagonals(&at);
  model->mesh_length_count = at.springs.count;
  weave_second_diagonals(&at);
  model->length_count = at.springs.count;
  weave_hinges(&at);
  weave_bends(&at);
  bool sound = !at.failed && keep(model, &at);
  TP_RELEASE(at.springs);
  TP_RELEASE(at.bases);
  TP_RELEASE(at.edges);
  tp_index_map_free(&at.known);
  return sound;
}

static void free_meshes(tp_model *model) {
  tp_mesh_release(((tp_soft_model *)model)->source);
  tp_mesh_release(((tp_soft_model *)model)->mesh);
}

static bool fill(tp_soft_model *model, const tp_build *build, tp_error *error) {
  const tp_soft_parameters *parameters = build->parameters;
  model->base.free_others = free_meshes;
  model->source = tp_soft_shape_mesh(&parameters->shape, build, error);
  if (!model->source) return false;
  model->mesh = tp_mesh_transformed(model->source, parameters->common.scale, TP_POSE_IDENTITY, error);
  if (!model->mesh) return false;
  model->base.element_count = model->mesh->data.point_count;
  const tp_substance *substance = tp_substance_of(&parameters->material);
  bool solid = substance->type == TP_SUBSTANCE_SOLID;
  if (!weave(model, substance->type == TP_SUBSTANCE_FABRIC) || !tp_soft_measure(model) ||
      !tp_soft_read_mesh(model, solid))
    return tp_out_of_memory(error);
  const tp_mesh *mesh = model->mesh;
  tp_cell_source source = {mesh->data.points, model->enclosure ? model->enclosure : mesh->triangles,
                           mesh->data.point_count, model->enclosure ? model->enclosure_count : mesh->triangle_count,
                           model->components};
  return !solid || !(model->closed || model->enclosure) ||
         tp_cell_grid_build(&model->grid, &source, (uint32_t)substance->resolution, &model->base.arena) ||
         tp_out_of_memory(error);
}

tp_model *tp_soft_build(const tp_build *build, tp_error *error) {
  if (build->previous && !(build->effects & TP_EFFECT_MODEL)) return tp_model_retain(build->previous);
  tp_model *model = tp_model_create(sizeof(tp_soft_model));
  if ((model || tp_out_of_memory(error)) && fill((tp_soft_model *)model, build, error)) return model;
  tp_model_release(model);
  return NULL;
}
