#include "solver/geometry/section.h"
#include "solver/geometry/shell.h"
#include "solver/geometry/sites.h"

typedef struct fracture {
  const tp_cutting *cutting;
  tp_pieces *pieces;
  const tp_dvec3 *sites;
  tp_surface *surface, *shell; // either may be NULL
  tp_box bounds;
  tp_polytope cell, solid;
  tp_piece_draft draft;
  uint32_t site;
} fracture;

static tp_pose hull_pose(const tp_cutting *cutting, uint32_t hull) {
  return cutting->poses ? cutting->poses[hull] : TP_POSE_IDENTITY;
}

// Near sites cut first. One that is over twice as far as the cell's farthest corner cannot cut at all.
static void make_cell(fracture *work) {
  tp_polytope *cell = &work->cell;
  tp_dvec3 site = work->sites[work->site];
  tp_polytope_reset(cell, tp_widen(work->bounds.min), tp_widen(work->bounds.max));
  for (double inner = 0, outer = cell->size / 32, reach = cell->size; inner < 2 * reach; inner = outer, outer *= 2) {
    for (uint32_t other = 0; other < work->cutting->count; other++) {
      tp_dvec3 offset = tp_dsub(work->sites[other], site);
      double square = tp_ddot(offset, offset);
      if (square <= inner * inner || square > outer * outer || square > 4 * reach * reach) continue;
      tp_dvec3 normal = tp_dnormalize(offset);
      tp_polytope_cut(cell, (tp_halfspace){normal, tp_ddot(normal, tp_dlerp(site, work->sites[other], 0.5))}, other);
    }
    reach = 0;
    for (uint32_t i = 0; i < cell->corners.count; i++)
      reach = tp_dmax(reach, tp_dlength(tp_dsub(cell->corners.items[i], site)));
  }
}

static bool add_polygon(void *context, const tp_dvec3 *corners, uint32_t count, const tp_polytope_face *face) {
  fracture *work = context;
  tp_draft_add_polygon(&work->draft, corners, count);
  return !work->shell || !face || tp_pieces_touch(work->pieces, work->site, face->tag, corners, count);
}

static bool cut_hulls(fracture *work) {
  tp_polytope *solid = &work->solid;
  double least = 1e-6 * tp_polytope_volume(&work->cell, NULL);
  for (uint32_t hull = 0; hull < work->cutting->hull_count; hull++) {
    tp_polytope_copy(solid, &work->cell);
    tp_polytope_cut_by_hull(solid, work->cutting->hulls[hull], hull_pose(work->cutting, hull), 0);
    if (tp_polytope_volume(solid, NULL) <= least) continue;
    tp_draft_add_hull(&work->draft, solid, hull);
    for (const tp_polytope_face *face = solid->faces.items; face < solid->faces.items + solid->faces.count; face++)
      if (face->tag != TP_NONE &&
          !tp_pieces_touch(work->pieces, work->site, face->tag, solid->corners.items + face->start, face->count))
        return false;
  }
  return !solid->failed;
}

static bool add_piece(fracture *work, tp_error *error) {
  make_cell(work);
  const tp_surface *shown = work->shell ? work->shell : work->surface;
  if (work->cell.failed || (!work->shell && !cut_hulls(work)) ||
      (shown && !tp_section(shown, &work->cell, add_polygon, work)))
    return tp_out_of_memory(error);
  return (!work->shell || tp_shell_add_hulls(work->shell, &work->cell, &work->draft, error)) &&
         tp_draft_finish(&work->draft, work->pieces, error);
}

static bool prepare(fracture *work, tp_error *error) {
  const tp_cutting *cutting = work->cutting;
  if (cutting->thickness > 0 && !cutting->surface->triangle_count)
    return tp_invalid(error, "a shell needs a mesh with faces: leave out \"thickness\"");
  if (cutting->surface->triangle_count) {
    work->surface = tp_surface_create(cutting->surface, (tp_dvec3){1, 1, 1}, error);
    if (!work->surface) return false;
    work->bounds = work->surface->bounds;
  }
  if (cutting->thickness > 0) {
    work->shell = tp_shell_create(work->surface, cutting->thickness, error);
    if (!work->shell) return false;
    work->bounds = work->shell->bounds;
  }
  for (uint32_t i = 0; i < cutting->hull_count; i++) {
    tp_pose pose = hull_pose(cutting, i);
    tp_transform placement = {tp_narrow(pose.position), tp_quat_narrow(pose.rotation)};
    work->bounds = tp_box_union(work->bounds, tp_box_transform(placement, cutting->hulls[i]->bounds));
  }
  work->bounds = tp_box_expand(work->bounds, 0.01f * tp_length(tp_sub(work->bounds.max, work->bounds.min)));
  work->sites = tp_scatter_sites(&work->pieces->arena, cutting, work->surface);
  return work->sites || tp_out_of_memory(error);
}

bool tp_pieces_from_voronoi(const tp_cutting *cutting, tp_pieces *pieces, tp_error *error) {
  fracture work = {.cutting = cutting, .pieces = pieces, .bounds = TP_BOX_EMPTY};
  bool made = prepare(&work, error);
  for (; made && work.site < cutting->count; work.site++) made = add_piece(&work, error);
  tp_pieces_finish_touches(pieces);
  tp_draft_free(&work.draft);
  tp_polytope_free(&work.cell);
  tp_polytope_free(&work.solid);
  tp_surface_destroy(work.surface);
  tp_surface_destroy(work.shell);
  return made;
}
