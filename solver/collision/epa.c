#include "solver/collision/epa.h"

#include "solver/core/assert.h"

enum { MAX_POINTS = 40, MAX_FACES = 2 * MAX_POINTS };

typedef struct epa_facet {
  tp_dvec3 normal;   // inward, which is from a to b
  double separation; // along it, were the facet a face of the differences
  uint8_t corners[3];
} epa_facet;

typedef struct polytope {
  tp_simplex_point points[MAX_POINTS];
  epa_facet facets[MAX_FACES];
  uint32_t point_count, facet_count;
} polytope;

static bool add_facet(polytope *solid, uint8_t i, uint8_t j, uint8_t k) {
  tp_dvec3 origin = solid->points[i].difference;
  tp_dvec3 normal = tp_dnormalize(
      tp_dcross(tp_dsub(solid->points[j].difference, origin), tp_dsub(solid->points[k].difference, origin)));
  if (solid->facet_count == MAX_FACES || !(tp_ddot(normal, normal) > 0.5)) return false;
  solid->facets[solid->facet_count++] = (epa_facet){normal, tp_ddot(normal, origin), {i, j, k}};
  return true;
}

// How far a point is from the simplex's point or line, squared.
static double spread(const tp_simplex *simplex, tp_dvec3 point) {
  tp_dvec3 origin = simplex->points[0].difference, offset = tp_dsub(point, origin);
  if (simplex->count == 2) offset = tp_dcross(offset, tp_dnormalize(tp_dsub(simplex->points[1].difference, origin)));
  return tp_ddot(offset, offset);
}

static void widen_simplex(const tp_convex_pair *pair, tp_simplex *simplex) {
  tp_vec3 line = {0, 1, 0};
  if (simplex->count == 2)
    line = tp_narrow(tp_dnormalize(tp_dsub(simplex->points[1].difference, simplex->points[0].difference)));
  tp_vec3 first = tp_perpendicular(line), second = tp_cross(line, first);
  const tp_vec3 directions[] = {first, tp_neg(first), second, tp_neg(second), line, tp_neg(line)};
  double widest = -1;
  for (int i = 0; i < 6 && widest < pair->tolerance * pair->tolerance; i++) {
    tp_simplex_point point = tp_lowest_difference(pair, directions[i]);
    if (spread(simplex, point.difference) <= widest) continue;
    widest = spread(simplex, point.difference);
    simplex->points[simplex->count] = point;
  }
  simplex->count++;
}

// Replaces the facets that see the point with a cone to it. Their rim is the edges whose reverse is not among them.
static bool grow(polytope *solid, tp_simplex_point point, double noise) {
  TP_ASSERT(solid->point_count < MAX_POINTS);
  uint8_t apex = (uint8_t)solid->point_count++;
  uint64_t edges[MAX_POINTS] = {0};
  solid->points[apex] = point;
  for (uint32_t i = solid->facet_count; i-- > 0;) {
    const epa_facet *old = &solid->facets[i];
    if (tp_ddot(old->normal, point.difference) >= old->separation - noise) continue;
    for (int j = 0, last = 2; j < 3; last = j++) edges[old->corners[last]] |= 1ull << old->corners[j];
    solid->facets[i] = solid->facets[--solid->facet_count];
  }
  for (uint8_t from = 0; from < apex; from++) {
    for (uint64_t rest = edges[from]; rest; rest &= rest - 1) {
      uint8_t to = (uint8_t)__builtin_ctzll(rest);
      if (!(edges[to] >> from & 1) && !add_facet(solid, from, to, apex)) return false;
    }
  }
  return solid->facet_count > 0;
}

tp_vec3 tp_epa(const tp_convex_pair *pair, tp_simplex *simplex) {
  TP_ASSERT(simplex->count <= 3);
  while (simplex->count < 3) widen_simplex(pair, simplex);
  polytope solid;
  solid.point_count = 3;
  solid.facet_count = 0;
  for (int i = 0; i < 3; i++) solid.points[i] = simplex->points[i];
  tp_vec3 best = pair->b.axes.y;
  double best_separation = -DBL_MAX;
  bool sound = add_facet(&solid, 0, 1, 2) && add_facet(&solid, 0, 2, 1);
  while (sound) {
    const epa_facet *nearest = solid.facets;
    for (uint32_t i = 1; i < solid.facet_count; i++)
      if (solid.facets[i].separation > nearest->separation) nearest = &solid.facets[i];
    tp_simplex_point point = tp_lowest_difference(pair, tp_narrow(nearest->normal));
    double separation = tp_ddot(point.difference, nearest->normal);
    if (separation > best_separation) {
      best_separation = separation;
      best = tp_narrow(nearest->normal);
      for (int i = 0; i < 3; i++) simplex->points[i] = solid.points[nearest->corners[i]];
    }
    sound = nearest->separation - best_separation > 0.5f * pair->tolerance && solid.point_count < MAX_POINTS &&
            grow(&solid, point, 1e-6f * pair->tolerance);
  }
  return best;
}
