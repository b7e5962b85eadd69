#include "solver/geometry/parts.h"
#include "solver/geometry/pieces_building.h"
#include "solver/geometry/tree.h"

#include <string.h>

// Pieces touch if they are nearer than this share of the smaller one's size: modellers leave small gaps.
static const double reach_share = 0.005;

typedef struct group_search {
  tp_pieces *pieces;
  const tp_box *boxes;
  tp_polytope overlap;
  uint32_t piece;
} group_search;

static double size_of(tp_box box) { return tp_length(tp_sub(box.max, box.min)); }

// What two grown hulls share is a thin slab, whose broadest face is where they touch.
static bool try_pair(void *context, uint32_t other) {
  group_search *look = context;
  if (other <= look->piece) return true;
  const tp_piece *a = &look->pieces->pieces.items[look->piece], *b = &look->pieces->pieces.items[other];
  double size = tp_dmin(size_of(look->boxes[look->piece]), size_of(look->boxes[other])), reach = reach_share * size;
  tp_polytope *overlap = &look->overlap;
  tp_polytope_reset(overlap, tp_widen(look->boxes[other].min), tp_widen(look->boxes[other].max));
  tp_polytope_cut_by_hull(overlap, a->hulls[0], (tp_pose){a->origin, TP_DQUAT_IDENTITY}, reach / 2);
  tp_polytope_cut_by_hull(overlap, b->hulls[0], (tp_pose){b->origin, TP_DQUAT_IDENTITY}, reach / 2);
  const tp_polytope_face *broadest = NULL;
  double most = 2 * reach * size; // more than an edge or a corner gives
  for (uint32_t i = 0; i < overlap->faces.count; i++) {
    const tp_polytope_face *face = &overlap->faces.items[i];
    double area = tp_dlength(tp_polygon_area(overlap->corners.items + face->start, face->count, NULL));
    if (area > most && tp_ddot(face->side.normal, tp_dsub(b->origin, a->origin)) >= 0) most = area, broadest = face;
  }
  if (broadest &&
      !tp_pieces_touch(look->pieces, look->piece, other, overlap->corners.items + broadest->start, broadest->count))
    overlap->failed = true;
  return !overlap->failed;
}

static bool find_touches(tp_pieces *pieces) {
  tp_box *boxes = TP_NEW(&pieces->arena, tp_box, pieces->pieces.count);
  for (uint32_t i = 0; boxes && i < pieces->pieces.count; i++) {
    const tp_piece *piece = &pieces->pieces.items[i];
    tp_box box = tp_box_transform((tp_transform){tp_narrow(piece->origin), TP_QUAT_IDENTITY}, piece->hulls[0]->bounds);
    boxes[i] = tp_box_expand(box, (float)(reach_share * size_of(box)));
  }
  tp_tree tree = {0};
  group_search look = {.pieces = pieces, .boxes = boxes};
  bool built = boxes && tp_tree_build(&tree, boxes, pieces->pieces.count);
  for (; built && look.piece < pieces->pieces.count; look.piece++)
    tp_tree_query(&tree, boxes[look.piece], try_pair, &look);
  built = built && !look.overlap.failed;
  tp_pieces_finish_touches(pieces);
  tp_polytope_free(&look.overlap);
  tp_tree_free(&tree);
  return built;
}

static bool add_piece(tp_pieces *pieces, const tp_mesh_part *part, tp_error *error) {
  static const uint32_t no_source = 0;
  uint32_t first_warning = error->warning_count;
  const tp_hull *placed =
      tp_hull_create_exact(&pieces->arena, part->mesh->data.points, part->mesh->data.point_count, error);
  if (part->name) tp_error_locate(error, first_warning, "group \"%s\"", part->name);
  if (!placed) return false;
  tp_piece piece = {
      .origin = tp_widen(placed->centroid), .sources = &no_source, .hull_count = 1, .source_face = part->source_face};
  tp_dvec3 corners[TP_HULL_MAX_VERTICES];
  for (uint32_t i = 0; i < placed->vertex_count; i++) corners[i] = tp_dsub(tp_widen(placed->vertices[i]), piece.origin);
  const tp_hull *hull = tp_hull_create_exact(&pieces->arena, corners, placed->vertex_count, error);
  if (!hull) return false;
  piece.hulls = tp_arena_copy(&pieces->arena, &hull, sizeof hull);
  piece.name = part->name ? tp_arena_text(&pieces->arena, part->name, strlen(part->name)) : NULL;
  if (!piece.hulls || (part->name && !piece.name) || !TP_RESERVE(pieces->pieces, pieces->pieces.count + 1))
    return tp_out_of_memory(error);
  piece.mesh =
      tp_mesh_transformed(part->mesh, (tp_dvec3){1, 1, 1}, (tp_pose){tp_dneg(piece.origin), TP_DQUAT_IDENTITY}, error);
  if (piece.mesh) pieces->pieces.items[pieces->pieces.count++] = piece;
  return piece.mesh;
}

bool tp_pieces_from_groups(const tp_mesh *mesh, tp_pieces *pieces, tp_error *error) {
  tp_mesh_parts parts = {0};
  bool made = tp_mesh_split(mesh, TP_MARKS_PIECES, &parts, error);
  for (uint32_t i = 0; made && i < parts.count; i++) made = add_piece(pieces, &parts.items[i], error);
  tp_mesh_parts_free(&parts);
  return made && (find_touches(pieces) || tp_out_of_memory(error));
}
