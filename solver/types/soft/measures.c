// What each point and spring of a mesh stands for, so that a fabric acts the same on any mesh.
#include "solver/types/soft/model.h"

static const double equilateral = 0.57735; // the cotangent of 60°

static tp_dvec3 corner_place(const tp_mesh *mesh, uint32_t triangle, uint32_t corner) {
  return mesh->data.points[mesh->triangles[3 * triangle + corner % 3]];
}

static double distance(const tp_mesh *mesh, uint32_t a, uint32_t b) {
  return tp_dlength(tp_dsub(mesh->data.points[a], mesh->data.points[b]));
}

static double edge_length(const tp_soft_model *model, uint32_t edge) {
  return distance(model->mesh, model->layout.springs[edge].points[0], model->layout.springs[edge].points[1]);
}

// Of the angle that faces the triangle's edge from that corner to the next.
static double cotangent_facing(const tp_mesh_data *data, uint32_t first, uint32_t corner) {
  tp_dvec3 tip = data->points[data->corners[first + (corner + 2) % 3]];
  tp_dvec3 a = tp_dsub(data->points[data->corners[first + corner]], tip);
  tp_dvec3 b = tp_dsub(data->points[data->corners[first + (corner + 1) % 3]], tip);
  return tp_dclamp(tp_ddot(a, b) / tp_dmax(tp_dlength(tp_dcross(a, b)), DBL_MIN), 0, 4);
}

// Within 10°. A sliver has two such angles, and the greater counts.
bool tp_soft_faces_right_angle(const tp_mesh_data *data, uint32_t face, uint32_t corner) {
  const double cosine = 0.17;
  const uint32_t *corners = data->corners + data->face_starts[face];
  if (data->face_starts[face + 1] - data->face_starts[face] != 3) return false;
  tp_dvec3 tip = data->points[corners[(corner + 2) % 3]];
  tp_dvec3 a = tp_dsub(data->points[corners[corner]], tip), b = tp_dsub(data->points[corners[(corner + 1) % 3]], tip);
  return fabs(tp_ddot(a, b)) < cosine * tp_dlength(a) * tp_dlength(b) &&
         tp_dlength(tp_dsub(a, b)) > tp_dmax(tp_dlength(a), tp_dlength(b));
}

// 1 for a right triangle, and 0 for one of even sides or any other face.
static double rightness_of(const tp_mesh_data *data, uint32_t face) {
  double least = equilateral;
  for (uint32_t i = 0; data->face_starts[face + 1] - data->face_starts[face] == 3 && i < 3; i++)
    least = tp_dmin(least, cotangent_facing(data, data->face_starts[face], i));
  return 1 - least / equilateral;
}

// An equilateral lattice is as stiff as 2 / √3 of its springs (Van Gelder, 1998). The longest side of a right triangle
// is a quad's diagonal, and bears only shear.
static void share_triangle(const tp_soft_model *model, uint32_t face, tp_spring_share *shares) {
  const tp_mesh_data *data = &model->mesh->data;
  uint32_t first = data->face_starts[face];
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t edge = model->corner_edges[first + i];
    double cotangent = cotangent_facing(data, first, i);
    if (edge == TP_NONE) continue;
    shares[edge].stretch += (float)(tp_dmax(1.5 * tp_dmin(cotangent, equilateral), cotangent) / 2);
    shares[edge].shear += (float)tp_dmax(1 - cotangent / equilateral, 0);
  }
}

double tp_soft_quad_area(const tp_soft_model *model, uint32_t face) {
  const tp_mesh_data *data = &model->mesh->data;
  if (model->cuts[face] == TP_NONE) return tp_dlength(tp_mesh_face_area(data, face));
  const uint32_t *halves = model->bases[model->cuts[face]];
  return tp_dlength(tp_mesh_face_area(data, halves[0])) + tp_dlength(tp_mesh_face_area(data, halves[1]));
}

// An edge stands for a strip of half of each face beside it.
static void share_face(const tp_soft_model *model, uint32_t face, double area, tp_spring_share *shares, float *areas) {
  const tp_mesh_data *data = &model->mesh->data;
  uint32_t first = data->face_starts[face], size = data->face_starts[face + 1] - first;
  uint32_t cut = model->cuts[face], sides = cut == TP_NONE ? size : 4;
  double whole = cut == TP_NONE ? area : tp_soft_quad_area(model, face);
  if (cut != TP_NONE) shares[cut].shear = 1;
  if (sides == 3) share_triangle(model, face, shares);
  for (uint32_t corner = first; corner < first + size; corner++) {
    uint32_t edge = model->corner_edges[corner];
    areas[model->mesh->welded[data->corners[corner]]] += (float)(area / size);
    if (edge == TP_NONE || edge == cut || sides == 3) continue;
    double length = edge_length(model, edge);
    shares[edge].stretch += (float)tp_dmin(2 * whole / (sides * length * length), 8);
  }
}

// A hinge stands for B |e|² / (A₁ + A₂) (Grinspun and others, "Discrete shells", 2003), and a bend for B times its
// width over its length. On a line, B is for the whole width.
static float bending_share(const tp_soft_model *model, uint32_t index, const tp_spring_share *shares,
                           const double *face_areas) {
  const tp_spring *spring = &model->layout.springs[index];
  const uint32_t *bases = model->bases[index];
  if (spring->kind == TP_SPRING_HINGE) {
    double length = distance(model->mesh, spring->points[0], spring->points[1]);
    // Right triangles would escape a sixth of a bend along their weave, by folding on their diagonals.
    double right = (rightness_of(&model->mesh->data, bases[0]) + rightness_of(&model->mesh->data, bases[1])) / 2;
    // Bends stand in for a hinge at its woven ends. One on a cut bears only twist.
    double woven = (model->woven[spring->points[0]] + model->woven[spring->points[1]]) / 2.0;
    bool cut = model->cuts[bases[0]] != TP_NONE && model->cuts[bases[0]] == model->cuts[bases[1]];
    return (float)(((1 - woven) * (1 + right / 5) + (cut ? woven / 2 : 0)) *
                   tp_dmin(length * length / tp_dmax(face_areas[bases[0]] + face_areas[bases[1]], DBL_MIN), 16));
  }
  double lengths[2] = {edge_length(model, bases[0]), edge_length(model, bases[1])};
  double widths =
      tp_soft_is_line(model, index) ? 2 : shares[bases[0]].stretch * lengths[0] + shares[bases[1]].stretch * lengths[1];
  return (float)(widths / (lengths[0] + lengths[1]));
}

static void measure_extent(tp_soft_model *model) {
  const tp_mesh_data *data = &model->mesh->data;
  tp_dvec3 low = data->points[0], high = low;
  for (uint32_t i = 0; i < data->point_count; i++) {
    low = tp_dlowest(low, data->points[i]);
    high = tp_dhighest(high, data->points[i]);
  }
  model->size = tp_dmax(tp_dmax(high.x - low.x, high.y - low.y), tp_dmax(high.z - low.z, 1e-6));
  for (uint32_t i = 0; i < model->edge_count; i++) model->edge += edge_length(model, i) / model->edge_count;
  if (!(model->edge > 0)) model->edge = model->size;
}

bool tp_soft_measure(tp_soft_model *model) {
  const tp_mesh *mesh = model->mesh;
  tp_spring_share *shares = TP_NEW(&model->base.arena, tp_spring_share, model->layout.spring_count);
  float *areas = TP_NEW(&model->base.arena, float, mesh->data.point_count);
  double *face_areas = calloc((size_t)mesh->data.face_count + 1, sizeof *face_areas);
  bool sound = shares && areas && face_areas;
  for (uint32_t i = 0; sound && i < mesh->triangle_count; i++) {
    tp_dvec3 first = corner_place(mesh, i, 0);
    double area =
        tp_dlength(tp_dcross(tp_dsub(corner_place(mesh, i, 1), first), tp_dsub(corner_place(mesh, i, 2), first))) / 2;
    face_areas[mesh->triangle_faces[i]] += area;
    model->area += area;
  }
  for (uint32_t face = 0; sound && face < mesh->data.face_count; face++)
    share_face(model, face, face_areas[face], shares, areas);
  for (uint32_t i = model->edge_count; sound && i < model->layout.spring_count; i++)
    shares[i] = i < model->length_count ? (tp_spring_share){.shear = 1}
                                        : (tp_spring_share){.bend = bending_share(model, i, shares, face_areas)};
  free(face_areas);
  model->shares = shares;
  model->areas = areas;
  measure_extent(model);
  return sound;
}
