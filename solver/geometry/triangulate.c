#include "solver/geometry/triangulate.h"

#include "solver/core/cancel.h"

#include <stdlib.h>

// Ear clipping takes quadratic time.
enum { MAX_CONCAVE_CORNERS = 10000 };

typedef struct corner {
  double x, y;
  uint32_t point;
  struct corner *previous, *next;
} corner;

static double turn(const corner *a, const corner *b, const corner *c) {
  return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static bool coincide(const corner *a, const corner *b) { return a->x == b->x && a->y == b->y; }

// Corners that coincide with the ear's own are the far side of a bridge to a hole, and do not block it.
static bool is_ear(const corner *tip) {
  const corner *before = tip->previous, *after = tip->next;
  if (coincide(tip, before) || coincide(tip, after) || coincide(before, after)) return true;
  if (turn(before, tip, after) <= 0) return false;
  for (const corner *other = after->next; other != before; other = other->next)
    if (turn(before, tip, other) >= 0 && turn(tip, after, other) >= 0 && turn(after, before, other) >= 0 &&
        !coincide(other, before) && !coincide(other, tip) && !coincide(other, after))
      return false;
  return true;
}

// In a narrow band the next ear is beside the last, and `follows_bands` looks there before it goes round again.
static bool clip_ears(corner *tip, uint32_t count, bool follows_bands, uint32_t *triangles) {
  // A face that crosses itself may have no ears, so the search for them is bounded.
  uint64_t patience = 64 * (uint64_t)count;
  for (uint32_t misses = 0; count >= 3;) {
    if (tp_cancelled(count / 8)) return false;
    if (count > 3 && misses < count && patience && !is_ear(tip)) {
      tip = tip->next, misses++, patience--;
      continue;
    }
    *triangles++ = tip->previous->point, *triangles++ = tip->point, *triangles++ = tip->next->point;
    tip->previous->next = tip->next, tip->next->previous = tip->previous;
    corner *beyond = tip->next->next;
    tip = follows_bands && !is_ear(beyond) ? tip->previous : beyond;
    misses = 0;
    count--;
  }
  return true;
}

static bool triangulate(const tp_dvec3 *points, const uint32_t *corners, uint32_t count, tp_dvec3 normal,
                        bool follows_bands, uint32_t *triangles) {
  corner *ring = malloc(count * sizeof *ring);
  if (!ring) return false;
  tp_dvec3 across = tp_dperpendicular(normal), up = tp_dcross(normal, across);
  for (uint32_t i = 0; i < count; i++) {
    tp_dvec3 point = tp_dsub(points[corners[i]], points[corners[0]]);
    ring[i] = (corner){tp_ddot(point, across), tp_ddot(point, up), corners[i], &ring[(i + count - 1) % count],
                       &ring[(i + 1) % count]};
  }
  bool clipped = clip_ears(ring, count, follows_bands, triangles);
  free(ring);
  return clipped;
}

bool tp_triangulate_ring(const tp_dvec3 *points, const uint32_t *corners, uint32_t count, tp_dvec3 normal,
                         uint32_t *triangles) {
  return triangulate(points, corners, count, normal, true, triangles);
}

static bool is_convex(const tp_dvec3 *points, const uint32_t *corners, uint32_t count, tp_dvec3 normal) {
  for (uint32_t i = 0; i < count; i++) {
    tp_dvec3 a = points[corners[i]], b = points[corners[(i + 1) % count]], c = points[corners[(i + 2) % count]];
    if (tp_ddot(tp_dcross(tp_dsub(b, a), tp_dsub(c, b)), normal) <= 0) return false;
  }
  return true;
}

bool tp_triangulate(const tp_mesh_data *data, uint32_t face, uint32_t *triangles, tp_error *error) {
  const uint32_t *corners = data->corners + data->face_starts[face];
  uint32_t count = data->face_starts[face + 1] - data->face_starts[face];
  tp_dvec3 normal = count == 3 ? (tp_dvec3){0} : tp_dnormalize(tp_mesh_face_area(data, face));
  if (tp_ddot(normal, normal) == 0 || is_convex(data->points, corners, count, normal)) {
    for (uint32_t i = 2; i < count; i++)
      *triangles++ = corners[0], *triangles++ = corners[i - 1], *triangles++ = corners[i];
    return true;
  }
  if (count > MAX_CONCAVE_CORNERS)
    return tp_fail(error, TP_ERROR_TOO_LARGE, "face %u is concave and has %u corners, but the limit is %d: split it",
                   face, count, MAX_CONCAVE_CORNERS);
  return triangulate(data->points, corners, count, normal, false, triangles) || tp_out_of_memory(error);
}
