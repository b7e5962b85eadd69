// Distances come from the algorithm of Gilbert, Johnson and Keerthi (1988). For an overlap the pieces are drawn just
// apart along a trial normal, and the direction of their distance there is the next trial. The overlap along it can
// only be less, so this descends to a face of the set of differences: from the last step's, usually at once.
#include "solver/collision/gjk.h"

#include "solver/collision/epa.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

enum { MAX_SUPPORTS = 48, MAX_DESCENTS = 16 };

typedef struct gjk_search {
  const tp_convex_pair *pair;
  tp_simplex simplex;
  tp_vec3 normal;
  float separation;        // of the cores, along the normal
  tp_simplex_point lowest; // the support point that gave the separation
  float skins, precision;
} gjk_search;

typedef enum gjk_outcome { APART, CLEAR, OVERLAPPING } gjk_outcome;

static void measure(gjk_search *s, tp_vec3 normal) {
  s->lowest = tp_lowest_difference(s->pair, normal);
  s->normal = normal;
  s->separation = tp_dot(tp_narrow(s->lowest.difference), normal);
}

static bool clears(const gjk_search *s) { return tp_convex_pair_clears(s->pair, s->normal, s->separation - s->skins); }

// Walks the simplex to the point of the differences that is nearest to the target.
static gjk_outcome converge(gjk_search *s, tp_dvec3 target) {
  double last = DBL_MAX;
  for (int i = 0;; i++) {
    tp_dvec3 vector = tp_simplex_reduce(&s->simplex, target);
    double distance = tp_dlength(vector);
    if (!(distance > 0.5f * s->precision)) return OVERLAPPING;
    tp_dvec3 direction = tp_dscale(vector, 1 / distance);
    tp_vec3 normal = tp_narrow(direction), change = tp_sub(normal, s->normal);
    if (tp_dot(change, change) > TP_SAME_DIRECTION) measure(s, normal);
    if (clears(s)) return CLEAR;
    double bound = tp_ddot(tp_dsub(s->lowest.difference, target), direction);
    if (distance - bound <= s->precision || distance >= last || i == MAX_SUPPORTS)
      return bound > 0 ? APART : OVERLAPPING;
    last = distance;
    TP_ASSERT(s->simplex.count <= 3);
    s->simplex.points[s->simplex.count++] = s->lowest;
  }
}

static void descend(gjk_search *s) {
  for (int i = 0; i < MAX_DESCENTS; i++) {
    float least_gap = TP_GJK_LEAST_GAP * s->precision, before = s->separation;
    tp_vec3 normal = s->normal;
    float shift = before > least_gap ? 0 : tp_max(least_gap, -0.125f * before) - before;
    gjk_outcome found = converge(s, tp_widen(tp_scale(normal, -shift)));
    if (found == OVERLAPPING) measure(s, normal);
    if (found != APART || shift == 0) return;
    tp_vec3 change = tp_sub(normal, s->normal);
    if (tp_dot(change, change) < TP_SETTLED_DIRECTION || s->separation <= before) return;
  }
}

// The cache holds a count, then that many pairs of corners. Its other bits are those of clearance.h.
static void load_simplex(gjk_search *s) {
  const tp_convex_pair *pair = s->pair;
  const uint8_t *bytes = pair->cache.bytes;
  uint32_t count_a = tp_convex_corner_count(&pair->a), count_b = tp_convex_corner_count(&pair->b);
  s->simplex.count = 0;
  for (uint32_t i = 0; i < (bytes[0] & 3u); i++) {
    uint32_t a = bytes[1 + 2 * i], b = bytes[2 + 2 * i];
    if (a < count_a && b < count_b)
      s->simplex.points[s->simplex.count++] =
          tp_simplex_point_between(tp_convex_corner(&pair->a, a), tp_convex_corner(&pair->b, b), a, b);
  }
}

// Goes on from the cached triangle's normal, if the cores overlap no more than slightly along it.
static bool resume(gjk_search *s, tp_vec3 guess) {
  const tp_simplex_point *points = s->simplex.points;
  if (s->simplex.count < 3) return false;
  tp_dvec3 across = tp_dcross(tp_dsub(points[1].difference, points[0].difference),
                              tp_dsub(points[2].difference, points[0].difference));
  if (!(tp_ddot(across, across) > 0)) return false;
  if (tp_ddot(across, tp_dsub(tp_widen(guess), points[0].difference)) < 0) across = tp_dneg(across);
  measure(s, tp_narrow(tp_dnormalize(across)));
  if (clears(s)) return true;
  if (s->separation < -TP_GJK_RESUME_TOLERANCES * s->pair->tolerance) return false;
  descend(s);
  return true;
}

static tp_axis finish(const gjk_search *s, tp_collide_cache *cache) {
  TP_ASSERT(s->simplex.count <= 3);
  tp_dvec3 point = {0, 0, 0};
  *cache = (tp_collide_cache){{(uint8_t)s->simplex.count}};
  for (uint32_t i = 0; i < s->simplex.count; i++) {
    point = tp_dadd_scaled(point, tp_widen(s->simplex.points[i].on_a), s->simplex.weights[i]);
    cache->bytes[1 + 2 * i] = s->simplex.points[i].corner_a;
    cache->bytes[2 + 2 * i] = s->simplex.points[i].corner_b;
  }
  tp_vec3 on_skin = tp_add_scaled(tp_narrow(point), s->normal, s->pair->a.skin);
  return (tp_axis){s->normal, s->separation - s->skins, true, on_skin, s->lowest.corner_a, s->lowest.corner_b};
}

tp_axis tp_gjk_axis_from(tp_convex_pair *pair, tp_vec3 guess) {
  gjk_search s;
  s.pair = pair;
  s.normal = (tp_vec3){0, 0, 0};
  s.skins = pair->a.skin + pair->b.skin;
  s.precision = TP_GJK_PRECISION * (pair->a.outer_radius + pair->b.outer_radius);
  s.simplex.weights[0] = s.simplex.weights[1] = s.simplex.weights[2] = 1.0 / 3;
  load_simplex(&s);
  if (pair->b.kind != TP_CONVEX_TRIANGLE && resume(&s, guess)) return finish(&s, &pair->cache);
  tp_vec3 first = tp_dot(guess, guess) > 1e-24f ? tp_normalize(guess) : (tp_vec3){0, 1, 0};
  if (s.simplex.count == 0) {
    measure(&s, first);
    s.simplex.points[s.simplex.count++] = s.lowest;
    s.simplex.weights[0] = 1;
    if (clears(&s)) return finish(&s, &pair->cache);
  }
  if (converge(&s, (tp_dvec3){0, 0, 0}) == OVERLAPPING) {
    measure(&s, tp_epa(pair, &s.simplex));
    descend(&s);
  }
  return finish(&s, &pair->cache);
}

tp_axis tp_gjk_axis(tp_convex_pair *pair) {
  if (pair->time == 0 && tp_dot(pair->hint, pair->hint) > 0) return tp_gjk_axis_from(pair, pair->hint);
  return tp_gjk_axis_from(pair, tp_sub(tp_convex_middle(&pair->b), tp_convex_middle(&pair->a)));
}
