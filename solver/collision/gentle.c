// Only the body's lowest face can touch such a triangle, and only in three ways: with a corner on the triangle, with an
// edge across a convex edge, or with its inside on an end of one. Over a flat or concave edge it is no nearer than
// beside that. Each is judged where the motion would make it touch, so a near miss gives nothing.
#include "solver/collision/gentle.h"

#include "solver/collision/triangle.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

typedef struct ground_view {
  const tp_convex_pair *pair;
  tp_convex_manifold *manifold;
  tp_ridge_points *ridge;
  tp_rim rim;
  tp_four3 outwards; // of each edge, with the length 1
  tp_four leaving;   // how far the motion takes the body along each
  tp_four falls;     // the slope at which the surface falls away beyond each
  tp_four offsets;   // of each edge along its own
  tp_vec3 up;        // toward the body
  float level;       // of the triangle along that
  float descent;     // of the body in the motion; negative if it rises
  float slack;
  float deepest;
  bool in_front;
} ground_view;

// Four corners of the face, from the triangle's plane and edges.
typedef struct corners {
  tp_four3 places;
  tp_four heights, outside[3];
} corners;

static inline corners measure(const ground_view *at, tp_four3 places) {
  corners found = {places, tp_four_along(places, at->up) - at->level, {{0}}};
#pragma GCC unroll 3
  for (int edge = 0; edge < 3; edge++)
    found.outside[edge] = tp_four_along(places, tp_four_lane(at->outwards, edge)) - at->offsets[edge];
  return found;
}

static inline void add_point(ground_view *at, tp_vec3 on_a, float separation) {
  tp_convex_manifold *manifold = at->manifold;
  if (manifold->count == TP_CONVEX_MANIFOLD_CAPACITY)
    tp_manifold_reduce(manifold, at->pair->tolerance, at->pair->stance);
  at->deepest = tp_min(at->deepest, separation);
  manifold->points[manifold->count++] = (tp_manifold_point){on_a, tp_add_scaled(on_a, at->up, -separation), separation};
}

static void add_ridge_point(ground_view *at, tp_vec3 normal, tp_vec3 on_a, float separation) {
  tp_ridge_points *ridge = at->ridge;
  // A face with more would have to be searched for its deepest.
  at->deepest = ridge->count < TP_MOST_RIDGE_POINTS ? tp_min(at->deepest, separation) : -FLT_MAX;
  if (ridge->count == TP_MOST_RIDGE_POINTS) return;
  ridge->all[ridge->count++] =
      (struct tp_ridge_point){normal, {on_a, tp_add_scaled(on_a, normal, separation), separation}};
}

// The share of the motion after which a gap has closed; 0 if it does not.
static inline tp_four landing(const ground_view *at, tp_four gaps, tp_four closing) {
  tp_four left = gaps - 0.5f * at->pair->tolerance;
  return tp_four_pick((left > 0) & (left < closing), left / closing, tp_four_of(0));
}

// A corner that has sunk a little crosses into the next triangle under its plane, so a later entry counts too, unless
// it is over a convex edge.
static inline void add_corners(ground_view *at, const corners *face, uint32_t lanes) {
  float closing = tp_max(at->descent, 0);
  tp_four heights = face->heights, times = landing(at, heights, tp_four_of(closing));
  tp_four last = heights - times * at->descent;
  tp_four slack = at->slack + TP_GENTLE_SLOPE * tp_four_max(last, -last);
  tp_four_flags taken = heights <= at->pair->margin + closing, stays_over = heights >= closing;
  tp_four_flags may_enter = (heights > -at->slack) & (tp_four_of(closing) > 0);
#pragma GCC unroll 3
  for (int edge = 0; edge < 3; edge++) {
    tp_four_flags enters = may_enter & (stays_over | (tp_four_of(at->falls[edge]) <= 0)) &
                           (face->outside[edge] + at->leaving[edge] <= slack);
    taken &= enters | (face->outside[edge] + times * at->leaving[edge] <= slack);
  }
  for (uint32_t bits = tp_four_bits(taken) & lanes; bits; bits &= bits - 1)
    add_point(at, tp_four_lane(face->places, __builtin_ctz(bits)), heights[__builtin_ctz(bits)]);
}

// An edge of the face has the slope s as it crosses outward. If that lies between the triangle's and its neighbour's,
// the two edges touch, with the normal (up − s out) / √(1 + s²). If it rises, the point is this triangle's.
static inline void add_crossings(ground_view *at, const corners *from, const corners *to, int edge, uint32_t lanes) {
  tp_four per_across = 1 / (to->outside[edge] - from->outside[edge]), rise = to->heights - from->heights;
  tp_four slopes = rise * per_across, leans = tp_four_min(slopes, tp_four_of(0));
  tp_four heights = from->heights - from->outside[edge] * slopes;
  tp_four closing = tp_four_max(at->descent + at->leaving[edge] * leans, tp_four_of(0));
  tp_four times = tp_four_pick(slopes < TP_LEAN_SINE, landing(at, heights, closing), tp_four_of(0));
  tp_four shares = -(from->outside[edge] + times * at->leaving[edge]) * per_across;
  tp_four_flags taken = (slopes >= -at->falls[edge] - TP_LEAN_SINE) & (shares >= 0) & (shares <= 1) &
                        (heights <= at->pair->margin + closing);
  for (uint32_t bits = tp_four_bits(taken) & lanes; bits; bits &= bits - 1) {
    int i = __builtin_ctz(bits), next = (edge + 1) % 3, last = (edge + 2) % 3;
    float share = shares[i], lean = leans[i];
    float beyond_next = from->outside[next][i] + share * (to->outside[next][i] - from->outside[next][i]);
    float beyond_last = from->outside[last][i] + share * (to->outside[last][i] - from->outside[last][i]);
    if (tp_max(beyond_next + times[i] * at->leaving[next], beyond_last + times[i] * at->leaving[last]) > at->slack)
      continue;
    tp_vec3 on_a = tp_lerp(tp_four_lane(from->places, i), tp_four_lane(to->places, i), share);
    if (lean > -TP_LEAN_SINE) {
      add_point(at, on_a, from->heights[i] + share * rise[i]);
      continue;
    }
    float cosine = 1 / sqrtf(1 + lean * lean);
    tp_vec3 normal = tp_scale(tp_add_scaled(tp_neg(at->up), tp_four_lane(at->outwards, edge), lean), cosine);
    add_ridge_point(at, normal, on_a, heights[i] * cosine);
  }
}

static inline tp_four3 corners_from(const tp_face *face, uint32_t first) {
  const tp_vec3 *at[4];
  for (uint32_t i = 0; i < 4; i++) at[i] = &face->points[first + i < face->count ? first + i : 0];
  return (tp_four3){{at[0]->x, at[1]->x, at[2]->x, at[3]->x},
                    {at[0]->y, at[1]->y, at[2]->y, at[3]->y},
                    {at[0]->z, at[1]->z, at[2]->z, at[3]->z}};
}

static void add_outline(ground_view *at, const tp_face *face, uint32_t ridges) {
  for (uint32_t first = 0; first < face->count; first += 4) {
    uint32_t lanes = face->count - first < 4 ? (1u << (face->count - first)) - 1 : 15;
    corners from = measure(at, corners_from(face, first));
    add_corners(at, &from, lanes);
    if (!ridges) continue;
    corners to = measure(at, corners_from(face, first + 1));
    for (uint32_t bits = ridges; bits; bits &= bits - 1) add_crossings(at, &from, &to, __builtin_ctz(bits), lanes);
  }
}

// The triangle's corners that lie under the face. Only the one that is nearest to it can poke it with its own normal.
static void add_peaks(ground_view *at, const tp_face *face, uint32_t peaks) {
  const tp_convex_pair *pair = at->pair;
  tp_four gaps = tp_four_along(at->rim.starts, face->normal) - tp_dot(face->points[0], face->normal);
  float closing = tp_convex_pair_closing(pair, face->normal);
  peaks &= tp_four_bits(gaps <= pair->margin + closing);
  if (!peaks) return;
  tp_four times = landing(at, gaps, tp_four_of(closing));
  tp_four3 starts = at->rim.starts;
  tp_four3 places = {starts.x + times * pair->motion.x, starts.y + times * pair->motion.y,
                     starts.z + times * pair->motion.z};
  for (uint32_t i = 0, last = face->count - 1; i < face->count; last = i++) {
    tp_vec3 outward = tp_cross(tp_sub(face->points[i], face->points[last]), face->normal);
    peaks &= tp_four_bits(tp_four_along(places, outward) <= tp_dot(face->points[i], outward));
  }
  float nearest = tp_four_least(gaps), cosine = -tp_dot(face->normal, at->up);
  tp_vec3 lean = tp_add(face->normal, at->up);
  for (; peaks; peaks &= peaks - 1) {
    int i = __builtin_ctz(peaks);
    tp_vec3 on_a = tp_add_scaled(tp_four_lane(places, i), face->normal, times[i] * closing - gaps[i]);
    bool pokes = gaps[i] == nearest && tp_dot(lean, lean) > TP_LEAN_SINE * TP_LEAN_SINE &&
                 tp_triangle_pokes(pair, tp_neg(face->normal), at->in_front);
    if (pokes)
      add_ridge_point(at, face->normal, on_a, gaps[i]);
    else if (cosine > TP_FLAT_COSINE)
      add_point(at, on_a, tp_max(tp_dot(on_a, at->up) - at->level, gaps[i]));
  }
}

// False if the body is too near the plane to tell its side, or near an edge that is not gentle.
static bool look_at_triangle(ground_view *at) {
  const tp_convex *a = &at->pair->a, *b = &at->pair->b;
  tp_vec3 middle = tp_convex_middle(a), motion = at->pair->motion;
  at->rim = tp_convex_rim(b, (tp_vec3){0});
  float height = tp_dot(tp_sub(middle, tp_four_lane(at->rim.starts, 0)), b->axes.y);
  if (fabsf(height) < TP_GENTLE_HEIGHT_SHARE * a->inner_radius) return false;
  at->in_front = height > 0;
  at->up = tp_scale(b->axes.y, copysignf(1, height));
  at->level = tp_dot(tp_four_lane(at->rim.starts, 0), at->up);
  at->descent = tp_dot(motion, at->up);
  tp_four3 outwards = tp_rim_outwards(&at->rim, b->axes.y);
  tp_four scale = 1 / tp_four_sqrt(tp_four_dot(outwards, outwards));
  at->outwards = (tp_four3){outwards.x * scale, outwards.y * scale, outwards.z * scale};
  at->offsets = tp_four_dot(at->rim.starts, at->outwards);
  at->leaving = -tp_four_along(at->outwards, motion);
  const int16_t *rises = b->surface->triangles[b->triangle].rises;
  tp_four slopes = (tp_four){rises[0], rises[1], rises[2], rises[0]} * TP_RISE_UNIT;
  tp_four reach = tp_four_along(at->outwards, middle) - at->offsets + tp_four_max(at->leaving, tp_four_of(0)) +
                  (a->outer_radius + at->pair->margin);
  tp_four_flags sharp = tp_four_max(slopes, -slopes) > TP_GENTLE_SLOPE;
  at->falls = tp_four_pick(sharp, tp_four_of(0), slopes * -copysignf(1, height));
  return !tp_four_bits(sharp & (reach > 0));
}

bool tp_gentle_points(tp_convex_pair *pair, tp_convex_manifold *manifold, tp_ridge_points *ridge) {
  TP_ASSERT(pair->b.kind == TP_CONVEX_TRIANGLE);
  const tp_convex *a = &pair->a;
  if (a->kind < TP_CONVEX_BOX || tp_dot(pair->motion, pair->motion) > a->outer_radius * a->outer_radius) return false;
  ground_view at;
  at.pair = pair;
  at.manifold = manifold;
  at.ridge = ridge;
  at.slack = TP_FLUSH_TOLERANCES * pair->tolerance;
  at.deepest = 0;
  if (!look_at_triangle(&at)) return false;
  tp_vec3 down = tp_neg(at.up);
  const tp_face *face = tp_triangle_facing(pair, down);
  if (tp_dot(face->normal, down) < TP_REFERENCE_COSINE) return false;
  manifold->normal = down;
  manifold->count = ridge->count = 0;
  manifold->planar = true;
  uint32_t ridges = tp_four_bits(at.falls > 0) & 7;
  add_outline(&at, face, ridges);
  if (ridges) add_peaks(&at, face, (ridges | ridges << 1 | ridges >> 2) & 7);
  if (manifold->count > TP_MANIFOLD_POINTS) tp_manifold_reduce(manifold, pair->tolerance, pair->stance);
  return at.deepest >= -TP_SHALLOW_SHARE * a->inner_radius;
}
