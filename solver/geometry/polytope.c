#include "solver/geometry/polytope.h"

#include "solver/geometry/mesh.h"

bool tp_polygon_clip(const tp_dvec3 *corners, uint32_t count, tp_halfspace side, tp_point_list *kept) {
  if (!count) return true;
  if (!TP_RESERVE(*kept, kept->count + 2 * (size_t)count)) return false;
  tp_dvec3 from = corners[count - 1];
  double before = tp_beyond(side, from);
  for (uint32_t i = 0; i < count; i++) {
    double after = tp_beyond(side, corners[i]);
    // Both faces along an edge work from its inner end, and so get the same point.
    if (before < 0 && after > 0) kept->items[kept->count++] = tp_dlerp(from, corners[i], before / (before - after));
    if (before > 0 && after < 0) kept->items[kept->count++] = tp_dlerp(corners[i], from, after / (after - before));
    if (after <= 0) kept->items[kept->count++] = corners[i];
    from = corners[i], before = after;
  }
  return true;
}

tp_dvec3 tp_polygon_area(const tp_dvec3 *corners, uint32_t count, tp_dvec3 *centroid) {
  tp_dvec3 sum = {0}, moment = {0};
  double weight = 0;
  for (uint32_t i = 2; i < count; i++) {
    tp_dvec3 a = tp_dsub(corners[i - 1], corners[0]), b = tp_dsub(corners[i], corners[0]), twice = tp_dcross(a, b);
    sum = tp_dadd(sum, twice);
    if (!centroid) continue;
    moment = tp_dadd_scaled(moment, tp_dadd(a, b), tp_dlength(twice) / 3);
    weight += tp_dlength(twice);
  }
  if (centroid && count) *centroid = tp_dadd_scaled(corners[0], moment, weight > 0 ? 1 / weight : 0);
  return tp_dscale(sum, 0.5);
}

static void swap(tp_point_list *a, tp_point_list *b) {
  tp_point_list held = *a;
  *a = *b, *b = held;
}

// Leaves in `cap` the part of the plane that is inside the other halfspaces.
static bool make_cap(tp_polytope *polytope, tp_halfspace side, const tp_polytope_face *others, uint32_t count) {
  tp_dvec3 middle = tp_dadd_scaled(polytope->center, side.normal, -tp_beyond(side, polytope->center));
  tp_dvec3 arm = tp_dscale(tp_dperpendicular(side.normal), 2 * polytope->size);
  polytope->cap.count = 0;
  for (int i = 0; i < 4; i++, arm = tp_dcross(side.normal, arm))
    if (!TP_PUSH(polytope->cap, tp_dadd(middle, arm))) return false;
  for (uint32_t i = 0; i < count; i++) {
    if (others[i].side.offset == side.offset && tp_ddot(others[i].side.normal, side.normal) == 1) continue; // itself
    polytope->spare.count = 0;
    if (!tp_polygon_clip(polytope->cap.items, polytope->cap.count, others[i].side, &polytope->spare)) return false;
    swap(&polytope->cap, &polytope->spare);
  }
  return true;
}

static bool add_cap(tp_polytope *polytope, tp_halfspace side, uint32_t tag) {
  if (polytope->cap.count < 3) return true;
  if (!TP_PUSH(polytope->faces, (tp_polytope_face){side, tag, polytope->corners.count, polytope->cap.count}))
    return false;
  for (uint32_t i = 0; i < polytope->cap.count; i++)
    if (!TP_PUSH(polytope->corners, polytope->cap.items[i])) return false;
  return true;
}

static void empty(tp_polytope *polytope) { polytope->faces.count = polytope->corners.count = 0; }

static void fail(tp_polytope *polytope) {
  empty(polytope);
  polytope->failed = true;
}

void tp_polytope_reset(tp_polytope *polytope, tp_dvec3 min, tp_dvec3 max) {
  tp_polytope_face box[6] = {{.side = {{1, 0, 0}, max.x}}, {.side = {{-1, 0, 0}, -min.x}},
                             {.side = {{0, 1, 0}, max.y}}, {.side = {{0, -1, 0}, -min.y}},
                             {.side = {{0, 0, 1}, max.z}}, {.side = {{0, 0, -1}, -min.z}}};
  empty(polytope);
  polytope->center = tp_dlerp(min, max, 0.5);
  polytope->size = tp_dlength(tp_dsub(max, min));
  for (int i = 0; i < 6 && !polytope->failed; i++)
    if (!make_cap(polytope, box[i].side, box, 6) || !add_cap(polytope, box[i].side, TP_NONE)) fail(polytope);
}

static bool clip_faces(tp_polytope *polytope, tp_halfspace side) {
  uint32_t kept = 0;
  polytope->spare.count = 0;
  for (uint32_t i = 0; i < polytope->faces.count; i++) {
    tp_polytope_face face = polytope->faces.items[i];
    uint32_t start = polytope->spare.count;
    if (!tp_polygon_clip(polytope->corners.items + face.start, face.count, side, &polytope->spare)) return false;
    face.start = start, face.count = polytope->spare.count - start;
    if (face.count >= 3)
      polytope->faces.items[kept++] = face;
    else
      polytope->spare.count = start;
  }
  polytope->faces.count = kept;
  swap(&polytope->corners, &polytope->spare);
  return true;
}

void tp_polytope_cut(tp_polytope *polytope, tp_halfspace side, uint32_t tag) {
  double least = INFINITY, most = -INFINITY, noise = 1e-9 * polytope->size;
  for (uint32_t i = 0; i < polytope->corners.count; i++) {
    double distance = tp_beyond(side, polytope->corners.items[i]);
    least = tp_dmin(least, distance), most = tp_dmax(most, distance);
  }
  if (most <= noise) return;
  if (least >= -noise)
    empty(polytope);
  else if (!make_cap(polytope, side, polytope->faces.items, polytope->faces.count) || !clip_faces(polytope, side) ||
           !add_cap(polytope, side, tag))
    fail(polytope);
}

double tp_polytope_volume(const tp_polytope *polytope, tp_dvec3 *centroid) {
  double volume = 0;
  tp_dvec3 apex = polytope->faces.count ? polytope->corners.items[0] : polytope->center, moment = {0};
  for (uint32_t i = 0; i < polytope->faces.count; i++) {
    const tp_dvec3 *corners = polytope->corners.items + polytope->faces.items[i].start;
    tp_dvec3 middle = corners[0],
             area = tp_polygon_area(corners, polytope->faces.items[i].count, centroid ? &middle : NULL);
    double pyramid = tp_ddot(area, tp_dsub(middle, apex)) / 3;
    volume += pyramid;
    moment = tp_dadd_scaled(moment, tp_dsub(middle, apex), 0.75 * pyramid);
  }
  if (centroid) *centroid = tp_dadd_scaled(apex, moment, volume > 0 ? 1 / volume : 0);
  return volume;
}

void tp_polytope_copy(tp_polytope *copy, const tp_polytope *polytope) {
  empty(copy);
  copy->center = polytope->center, copy->size = polytope->size;
  if (!TP_RESERVE(copy->faces, polytope->faces.count) || !TP_RESERVE(copy->corners, polytope->corners.count)) {
    fail(copy);
    return;
  }
  for (uint32_t i = 0; i < polytope->faces.count; i++)
    copy->faces.items[copy->faces.count++] = polytope->faces.items[i];
  for (uint32_t i = 0; i < polytope->corners.count; i++)
    copy->corners.items[copy->corners.count++] = polytope->corners.items[i];
}

void tp_polytope_free(tp_polytope *polytope) {
  free(polytope->faces.items);
  free(polytope->corners.items);
  free(polytope->spare.items);
  free(polytope->cap.items);
  *polytope = (tp_polytope){0};
}
