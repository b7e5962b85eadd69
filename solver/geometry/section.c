// A cut face is found by slicing the surface into segments and sweeping over them in strips. That needs no closed
// loops, so holes, several outlines and small flaws in the surface do no harm.
#include "solver/geometry/section.h"

// Across the cutting plane, with x0 < x1.
typedef struct segment {
  double x0, y0, x1, y1;
  double y; // in the middle of the present strip
  int winding;
} segment;

typedef struct cutter {
  const tp_surface *surface;
  const tp_polytope *cell;
  tp_section_visitor *visit;
  void *context;
  tp_point_list polygon, spare;
  TP_ARRAY(segment) segments, active;
  TP_ARRAY(double) stops;
  const tp_polytope_face *face;
  tp_dvec3 across, up;
  bool failed;
} cutter;

static void clip_and_visit(cutter *cut, const tp_dvec3 *corners, uint32_t count) {
  for (uint32_t i = 0; i < cut->cell->faces.count && count >= 3; i++) {
    const tp_polytope_face *face = &cut->cell->faces.items[i];
    if (face == cut->face || face->tag == TP_NONE) continue;
    tp_point_list kept = cut->spare;
    kept.count = 0;
    cut->failed |= !tp_polygon_clip(corners, count, face->side, &kept);
    cut->spare = cut->polygon, cut->polygon = kept;
    corners = kept.items, count = kept.count;
  }
  if (count >= 3 && !cut->failed) cut->failed = !cut->visit(cut->context, corners, count, cut->face);
}

static void get_corners(const tp_surface *surface, uint32_t triangle, tp_dvec3 corners[3]) {
  for (int i = 0; i < 3; i++) corners[i] = tp_widen(surface->vertices[surface->triangles[triangle].vertices[i]]);
}

static bool visit_triangle(void *context, uint32_t triangle) {
  cutter *cut = context;
  tp_dvec3 corners[3];
  get_corners(cut->surface, triangle, corners);
  clip_and_visit(cut, corners, 3);
  return !cut->failed;
}

static void slice(cutter *cut, uint32_t triangle, double left, double right) {
  tp_dvec3 corners[3], ends[2] = {0};
  double heights[3];
  get_corners(cut->surface, triangle, corners);
  for (int i = 0; i < 3; i++) heights[i] = tp_beyond(cut->face->side, corners[i]);
  if ((heights[0] > 0) == (heights[1] > 0) && (heights[1] > 0) == (heights[2] > 0)) return;
  for (int i = 0; i < 3; i++) {
    int leaving = heights[i] <= 0, inner = leaving ? i : (i + 1) % 3, outer = leaving ? (i + 1) % 3 : i;
    if (heights[inner] <= 0 && heights[outer] > 0)
      ends[leaving] = tp_dlerp(corners[inner], corners[outer], heights[inner] / (heights[inner] - heights[outer]));
  }
  int first = tp_ddot(ends[1], cut->across) < tp_ddot(ends[0], cut->across);
  segment found = {tp_ddot(ends[first], cut->across),
                   tp_ddot(ends[first], cut->up),
                   tp_ddot(ends[!first], cut->across),
                   tp_ddot(ends[!first], cut->up),
                   0,
                   first ? -1 : 1};
  if (found.x0 < found.x1 && found.x1 > left && found.x0 < right)
    cut->failed |= !TP_PUSH(cut->segments, found) || !TP_PUSH(cut->stops, found.x0) || !TP_PUSH(cut->stops, found.x1);
}

static int compare(double a, double b) { return (a > b) - (a < b); }
static int by_value(const void *a, const void *b) { return compare(*(const double *)a, *(const double *)b); }

// Every field takes part, so that the order does not depend on the sorting method.
static int by_start(const void *first, const void *second) {
  const segment *a = first, *b = second;
  return 16 * compare(a->x0, b->x0) + 8 * compare(a->y0, b->y0) + 4 * compare(a->x1, b->x1) +
         2 * compare(a->y1, b->y1) + compare(a->winding, b->winding);
}

static double height_at(const segment *line, double x) {
  return line->y0 + (line->y1 - line->y0) * (x - line->x0) / (line->x1 - line->x0);
}

static tp_dvec3 point_at(const cutter *cut, const segment *line, double x) {
  tp_dvec3 origin = tp_dscale(cut->face->side.normal, cut->face->side.offset);
  return tp_dadd_scaled(tp_dadd_scaled(origin, cut->across, x), cut->up, height_at(line, x));
}

// Drops the segments that have ended, and sorts the others from the bottom up.
static void order_strip(cutter *cut, double middle) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < cut->active.count; i++) {
    segment line = cut->active.items[i];
    if (line.x1 < middle) continue;
    line.y = height_at(&line, middle);
    uint32_t at = kept++;
    for (; at && cut->active.items[at - 1].y > line.y; at--) cut->active.items[at] = cut->active.items[at - 1];
    cut->active.items[at] = line;
  }
  cut->active.count = kept;
}

static void fill_strip(cutter *cut, double left, double right) {
  order_strip(cut, (left + right) / 2);
  int winding = 0;
  for (uint32_t i = 0, bottom = 0; i < cut->active.count; i++) {
    if (!winding) bottom = i;
    winding += cut->active.items[i].winding;
    if (winding) continue;
    const segment *low = &cut->active.items[bottom], *high = &cut->active.items[i];
    tp_dvec3 corners[] = {point_at(cut, low, left), point_at(cut, low, right), point_at(cut, high, right),
                          point_at(cut, high, left)};
    clip_and_visit(cut, corners, 4);
  }
}

static void cut_face(cutter *cut) {
  cut->across = tp_dperpendicular(cut->face->side.normal), cut->up = tp_dcross(cut->face->side.normal, cut->across);
  cut->segments.count = cut->active.count = cut->stops.count = 0;
  double left = INFINITY, right = -INFINITY;
  for (uint32_t i = 0; i < cut->face->count; i++) {
    double x = tp_ddot(cut->cell->corners.items[cut->face->start + i], cut->across);
    left = tp_dmin(left, x), right = tp_dmax(right, x);
  }
  for (uint32_t i = 0; i < cut->surface->triangle_count; i++) slice(cut, i, left, right);
  if (!cut->segments.count || cut->failed) return;
  qsort(cut->segments.items, cut->segments.count, sizeof(segment), by_start);
  qsort(cut->stops.items, cut->stops.count, sizeof(double), by_value);
  for (uint32_t i = 1, next = 0; i < cut->stops.count && !cut->failed; i++) {
    double from = cut->stops.items[i - 1], to = cut->stops.items[i];
    for (; next < cut->segments.count && cut->segments.items[next].x0 <= from; next++)
      cut->failed |= !TP_PUSH(cut->active, cut->segments.items[next]);
    if (to - from > 1e-9 * cut->cell->size && to > left && from < right) fill_strip(cut, from, to);
  }
}

bool tp_section(const tp_surface *surface, const tp_polytope *cell, tp_section_visitor *visit, void *context) {
  cutter cut = {.surface = surface, .cell = cell, .visit = visit, .context = context};
  tp_box bounds = TP_BOX_EMPTY;
  for (uint32_t i = 0; i < cell->corners.count; i++) bounds = tp_box_include(bounds, tp_narrow(cell->corners.items[i]));
  tp_tree_query(&surface->tree, bounds, visit_triangle, &cut);
  for (uint32_t i = 0; i < cell->faces.count && !cut.failed; i++) {
    cut.face = &cell->faces.items[i];
    if (cut.face->tag != TP_NONE) cut_face(&cut);
  }
  void *arrays[] = {cut.polygon.items, cut.spare.items, cut.segments.items, cut.active.items, cut.stops.items};
  for (size_t i = 0; i < TP_COUNT(arrays); i++) free(arrays[i]);
  return !cut.failed;
}
