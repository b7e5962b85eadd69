#include "solver/geometry/face_tree.h"

bool tp_face_tree_build(tp_face_tree *tree, const tp_polyhedron *solid) {
  *tree = (tp_face_tree){.solid = solid};
  tp_arena arena = {0};
  tp_box *boxes = TP_NEW(&arena, tp_box, solid->faces.count);
  for (uint32_t face = 0; boxes && face < solid->faces.count; face++) {
    boxes[face] = TP_BOX_EMPTY;
    for (uint32_t i = 0; i < solid->faces.items[face].count; i++)
      boxes[face] = tp_box_include(boxes[face], tp_narrow(tp_polyhedron_corner(solid, &solid->faces.items[face], i)));
  }
  bool built = boxes && tp_tree_build(&tree->tree, boxes, solid->faces.count);
  tp_arena_free(&arena);
  return built;
}

void tp_face_tree_free(tp_face_tree *tree) { tp_tree_free(&tree->tree); }

double tp_face_distance(const tp_polyhedron *solid, const tp_polyhedron_face *face, tp_dvec3 point) {
  tp_dvec3 area = tp_polyhedron_face_area(solid, face, NULL), from = tp_polyhedron_corner(solid, face, 0);
  double square = INFINITY;
  for (uint32_t i = 1; i <= face->count; i++) {
    tp_dvec3 to = tp_polyhedron_corner(solid, face, i), edge = tp_dsub(to, from), arm = tp_dsub(point, from);
    from = to;
    if (tp_ddot(tp_dcross(edge, arm), area) > 0) continue;
    arm = tp_dadd_scaled(arm, edge, -tp_dclamp(tp_ddot(arm, edge) / tp_dmax(tp_ddot(edge, edge), DBL_MIN), 0, 1));
    square = tp_dmin(square, tp_ddot(arm, arm));
  }
  return square < INFINITY ? sqrt(square) : fabs(tp_ddot(tp_dsub(point, from), tp_dnormalize(area)));
}

typedef struct face_search {
  const tp_polyhedron *solid;
  tp_dvec3 from, to;
  double distance;
  bool met;
} face_search;

static bool note_distance(void *context, uint32_t face) {
  face_search *at = context;
  at->distance = tp_dmin(at->distance, tp_face_distance(at->solid, &at->solid->faces.items[face], at->from));
  return true;
}

// Most points are near a face, so a small box is tried first.
double tp_face_tree_distance(const tp_face_tree *tree, tp_dvec3 point, double reach) {
  face_search at = {.solid = tree->solid, .from = point, .distance = reach};
  tp_box box = {tp_narrow(point), tp_narrow(point)};
  tp_tree_query(&tree->tree, tp_box_expand(box, (float)(reach / 8)), note_distance, &at);
  if (at.distance > reach / 8) tp_tree_query(&tree->tree, tp_box_expand(box, (float)at.distance), note_distance, &at);
  return at.distance;
}

static bool try_edge(void *context, uint32_t index) {
  face_search *at = context;
  const tp_polyhedron_face *face = &at->solid->faces.items[index];
  tp_dvec3 area = tp_polyhedron_face_area(at->solid, face, NULL), origin = tp_polyhedron_corner(at->solid, face, 0);
  double before = tp_ddot(tp_dsub(at->from, origin), area), after = tp_ddot(tp_dsub(at->to, origin), area);
  tp_dvec3 point = before * after < 0 ? tp_dlerp(at->from, at->to, before / (before - after)) : at->from;
  at->met = tp_face_distance(at->solid, face, point) <= at->distance;
  return !at->met;
}

bool tp_face_tree_meets(const tp_face_tree *tree, const tp_polyhedron *other, double gap) {
  TP_EACH_FACE(other, face) {
    for (uint32_t i = 0; i < face->count; i++) {
      face_search at = {tree->solid, tp_polyhedron_corner(other, face, i), tp_polyhedron_corner(other, face, i + 1),
                        gap, false};
      tp_box box = tp_box_include((tp_box){tp_narrow(at.from), tp_narrow(at.from)}, tp_narrow(at.to));
      tp_tree_query(&tree->tree, tp_box_expand(box, (float)gap), try_edge, &at);
      if (at.met) return true;
    }
  }
  return false;
}
