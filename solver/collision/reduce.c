// Chooses the few points of a manifold that the solver gets.
#include "solver/collision/manifold.h"

#include "solver/collision/stance.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

enum { MAX_GROUPS = TP_CONVEX_MANIFOLD_CAPACITY / 4 };

// The manifold's points, four to a group. The last is repeated to fill its group.
typedef struct cloud {
  tp_four3 places[MAX_GROUPS];
  tp_four separations[MAX_GROUPS], weights[MAX_GROUPS], scores[MAX_GROUPS];
  uint32_t group_count;
} cloud;

static void gather(const tp_convex_manifold *manifold, cloud *points) {
  const tp_manifold_point *last = &manifold->points[manifold->count - 1];
  points->group_count = (manifold->count + 3) / 4;
  for (uint32_t i = 0; i < points->group_count; i++) {
    const tp_manifold_point *a = &manifold->points[4 * i], *b = a + (a < last), *c = b + (b < last),
                            *d = c + (c < last);
    points->places[i] = (tp_four3){{a->anchor_a.x, b->anchor_a.x, c->anchor_a.x, d->anchor_a.x},
                                   {a->anchor_a.y, b->anchor_a.y, c->anchor_a.y, d->anchor_a.y},
                                   {a->anchor_a.z, b->anchor_a.z, c->anchor_a.z, d->anchor_a.z}};
    points->separations[i] = (tp_four){a->separation, b->separation, c->separation, d->separation};
  }
}

static float best_score(const cloud *points) {
  tp_four best = tp_four_of(-FLT_MAX);
  for (uint32_t i = 0; i < points->group_count; i++) best = tp_four_max(best, points->scores[i]);
  return -tp_four_least(-best);
}

// The first point with at least that score; the very first if there is none.
static uint32_t first_reaching(const cloud *points, float score) {
  tp_four first = tp_four_of(TP_CONVEX_MANIFOLD_CAPACITY), indices = {0, 1, 2, 3};
  for (uint32_t i = 0; i < points->group_count; i++) {
    first = tp_four_min(first, tp_four_pick(points->scores[i] >= score, indices, first));
    indices += 4;
  }
  return (uint32_t)tp_four_least(first) % TP_CONVEX_MANIFOLD_CAPACITY;
}

// The outermost of the points that are about as deep as any. The others get weights that fall with their gaps, or a
// round hull or a tilted coin would rock between far points that do not touch.
static uint32_t first_point(cloud *points, bool planar, float tolerance) {
  const tp_vec3 skew = {0.8273f, 0.4391f, 0.3504f};
  for (uint32_t i = 0; i < points->group_count; i++) points->scores[i] = -points->separations[i];
  float depth = best_score(points), telling_gap = planar ? TP_TELLING_GAP_TOLERANCES * tolerance : tolerance;
  for (uint32_t i = 0; i < points->group_count; i++) {
    tp_four gaps = points->separations[i] + depth;
    points->weights[i] = telling_gap / (telling_gap + gaps);
    points->scores[i] =
        tp_four_pick(gaps > 0.5f * tolerance, tp_four_of(-FLT_MAX), tp_four_along(points->places[i], skew));
  }
  return first_reaching(points, best_score(points));
}

// Adds the best point that scores over `least` to the bits of the chosen, if there is one.
static bool choose_best(cloud *points, float least, uint64_t *chosen, tp_vec3 *place) {
  for (uint32_t i = 0; i < points->group_count; i++)
    points->scores[i] = tp_four_pick(points->scores[i] > least, points->scores[i] * points->weights[i], tp_four_of(0));
  float best = best_score(points);
  if (!(best > 0)) return false;
  uint32_t index = first_reaching(points, best * TP_REDUCTION_SHARE);
  *chosen |= UINT64_C(1) << index;
  *place = tp_four_lane(points->places[index / 4], (int)(index % 4));
  return true;
}

// The places are from the first point, and flat.
static void choose_others(cloud *points, bool planar, tp_vec3 normal, float tolerance, uint64_t *chosen) {
  tp_vec3 second, third, fourth;
  for (uint32_t i = 0; i < points->group_count; i++)
    points->scores[i] = tp_four_sqrt(tp_four_dot(points->places[i], points->places[i]));
  if (!choose_best(points, tolerance, chosen, &second)) return;
  tp_vec3 left = tp_cross(normal, second);
  float least_area = tolerance * tp_length(second);
  for (uint32_t i = 0; i < points->group_count; i++) {
    tp_four areas = tp_four_along(points->places[i], left);
    points->scores[i] = tp_four_max(areas, -areas);
  }
  if (!choose_best(points, least_area, chosen, &third)) return;
  tp_vec3 up = tp_scale(normal, copysignf(1, tp_dot(third, left)));
  tp_vec3 out_first = tp_cross(second, up), out_second = tp_cross(tp_sub(third, second), up),
          out_third = tp_cross(up, third);
  for (uint32_t i = 0; i < points->group_count; i++)
    points->scores[i] = tp_four_max(
        tp_four_max(tp_four_along(points->places[i], out_first), tp_four_along(points->places[i], out_third)),
        tp_four_along(points->places[i], out_second) - tp_dot(second, out_second));
  // A face may fall flat within the pass, so its last point lies far off, whatever its gap.
  for (uint32_t i = 0; planar && i < points->group_count; i++) points->weights[i] = tp_four_of(1);
  choose_best(points, least_area, chosen, &fourth);
}

static uint64_t choose_widest(const tp_convex_manifold *manifold, float tolerance) {
  cloud points;
  gather(manifold, &points);
  uint32_t first = first_point(&points, manifold->planar, tolerance);
  uint64_t chosen = UINT64_C(1) << first;
  tp_vec3 origin = manifold->points[first].anchor_a, normal = manifold->normal;
  for (uint32_t i = 0; i < points.group_count; i++) {
    tp_four3 *at = &points.places[i], from = {at->x - origin.x, at->y - origin.y, at->z - origin.z};
    tp_four height = tp_four_along(from, normal);
    *at = (tp_four3){from.x - height * normal.x, from.y - height * normal.y, from.z - height * normal.z};
  }
  choose_others(&points, manifold->planar, normal, TP_FLUSH_TOLERANCES * tolerance, &chosen);
  return chosen;
}

void tp_manifold_reduce(tp_convex_manifold *manifold, float tolerance, const tp_stance_source *stance) {
  TP_ASSERT(manifold->count <= TP_CONVEX_MANIFOLD_CAPACITY);
  if (manifold->count < 2) return;
  uint64_t chosen = stance && manifold->count > TP_MANIFOLD_POINTS ? tp_stance_choose(manifold, stance, tolerance) : 0;
  if (!chosen) chosen = choose_widest(manifold, tolerance);
  for (manifold->count = 0; chosen; chosen &= chosen - 1)
    manifold->points[manifold->count++] = manifold->points[__builtin_ctzll(chosen)];
  TP_ASSERT(manifold->count >= 1 && manifold->count <= TP_MANIFOLD_POINTS);
}
