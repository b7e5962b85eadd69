// The fifteen separating axes of two boxes (Gottschalk, Lin and Manocha, 1996), three at a time.
#include "solver/collision/boxes.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

// Each four has a lane for each of the box's axes, and the first again.
typedef struct box {
  const tp_convex *convex;
  tp_four3 axes;
  tp_four half;
  tp_four offset;      // from a to b
  tp_four separations; // along its faces' normals
  tp_four cosines[3];  // with each axis of the other
} box;

#define INLINE static inline __attribute__((always_inline))

INLINE tp_four magnitude(tp_four a) { return (tp_four)((tp_four_flags)a & INT32_MAX); }
INLINE tp_four next_of(tp_four a) { return (tp_four){a[1], a[2], a[0], a[1]}; }
INLINE tp_four last_of(tp_four a) { return (tp_four){a[2], a[0], a[1], a[2]}; }
INLINE tp_vec3 axis_of(const box *own, int i) { return tp_four_lane(own->axes, i); }

INLINE void unpack(box *own, const tp_convex *convex, const tp_convex *other, tp_vec3 between) {
  tp_mat3 m = convex->axes;
  tp_vec3 half = convex->half_size, others = other->half_size;
  own->convex = convex;
  own->axes = (tp_four3){{m.x.x, m.y.x, m.z.x, m.x.x}, {m.x.y, m.y.y, m.z.y, m.x.y}, {m.x.z, m.y.z, m.z.z, m.x.z}};
  own->half = (tp_four){half.x, half.y, half.z, half.x};
  own->offset = tp_four_along(own->axes, between);
  own->cosines[0] = tp_four_along(own->axes, other->axes.x);
  own->cosines[1] = tp_four_along(own->axes, other->axes.y);
  own->cosines[2] = tp_four_along(own->axes, other->axes.z);
  tp_four shadow = magnitude(own->cosines[0]) * others.x + magnitude(own->cosines[1]) * others.y +
                   magnitude(own->cosines[2]) * others.z;
  own->separations = magnitude(own->offset) - own->half - shadow;
}

INLINE float greatest(tp_four a) { return tp_four_max(tp_four_max(a, next_of(a)), last_of(a))[0]; }

// The first with that value; or 0 if none has it, as with NaN.
INLINE int lane_of(tp_four a, float value) { return __builtin_ctz(tp_four_bits(a == value) | 8) % 3; }

// Whether a second face of the box all but separates the pair, now and after the motion.
INLINE bool brushes(const tp_convex_pair *pair, const box *own) {
  tp_four along = tp_four_along(own->axes, pair->motion), closing = tp_four_pick(own->offset < 0, along, -along);
  tp_four slack = own->separations + TP_BRUSH_TOLERANCES * pair->tolerance;
  uint32_t best = 1u << lane_of(own->separations, greatest(own->separations));
  return tp_four_bits((slack > 0) & (slack > closing)) & 7 & ~best;
}

// The middle of the edge along `axis` that lies farthest along `direction`.
static tp_vec3 edge_middle(const box *own, int axis, tp_vec3 direction) {
  tp_four ways = tp_four_pick(tp_four_along(own->axes, direction) < 0, -own->half, own->half);
  ways[axis] = 0;
  return tp_convex_place(own->convex, tp_four_vector(ways));
}

static tp_axis edge_axis(const box *a, const box *b, int i, int j, float separation) {
  tp_vec3 across = tp_cross(axis_of(a, i), axis_of(b, j)), normal = tp_normalize(across);
  normal = tp_scale(normal, copysignf(1, tp_dot(normal, tp_sub(b->convex->position, a->convex->position))));
  tp_vec3 on_a = edge_middle(a, i, normal), between = tp_sub(edge_middle(b, j, tp_neg(normal)), on_a);
  float along = tp_dot(tp_cross(between, axis_of(b, j)), across) / tp_dot(across, across);
  return tp_axis_through(normal, separation,
                         tp_add_scaled(on_a, axis_of(a, i), tp_clamp(along, -a->half[i], a->half[i])));
}

// Replaces the axis if a pair of edges separates clearly better.
INLINE void try_edges(const tp_convex_pair *pair, const box *a, const box *b, tp_axis *axis) {
  tp_four separations[3], best = tp_four_of(-FLT_MAX);
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++) {
    int next = (i + 1) % 3, last = (i + 2) % 3;
    tp_four of_next = b->cosines[next], of_last = b->cosines[last], own = magnitude(b->cosines[i]);
    tp_four sine_squared = of_next * of_next + of_last * of_last;
    tp_four gap = magnitude(a->offset[last] * of_next - a->offset[next] * of_last) -
                  a->half[next] * magnitude(of_last) - a->half[last] * magnitude(of_next) -
                  next_of(b->half) * last_of(own) - last_of(b->half) * next_of(own);
    separations[i] =
        tp_four_pick(sine_squared < TP_PARALLEL_EDGES, tp_four_of(-FLT_MAX), gap / tp_four_sqrt(sine_squared));
    best = tp_four_max(best, separations[i]);
  }
  float separation = greatest(best);
  if (!(separation > axis->separation + pair->tolerance)) return;
  int j = lane_of(best, separation);
  int i = separations[0][j] == separation ? 0 : separations[1][j] == separation ? 1 : 2;
  *axis = edge_axis(a, b, i, j, separation);
}

bool tp_boxes_axis(const tp_convex_pair *pair, tp_axis *axis) {
  TP_ASSERT(pair->a.kind == TP_CONVEX_BOX && pair->b.kind == TP_CONVEX_BOX);
  tp_vec3 between = tp_sub(pair->b.position, pair->a.position);
  box both[2];
  unpack(&both[0], &pair->a, &pair->b, between);
  unpack(&both[1], &pair->b, &pair->a, between);
  float separations[2] = {greatest(both[0].separations), greatest(both[1].separations)};
  int side = !(separations[0] > separations[1] + 0.5f * pair->tolerance);
  const box *owner = &both[side];
  int face = lane_of(owner->separations, separations[side]);
  *axis = (tp_axis){.normal = tp_scale(axis_of(owner, face), owner->offset[face] < 0 ? -1.0f : 1.0f),
                    .separation = separations[side]};
  if (tp_convex_pair_clears(pair, axis->normal, axis->separation)) return false;
  if (brushes(pair, &both[0]) & brushes(pair, &both[1])) return false;
  try_edges(pair, &both[0], &both[1], axis);
  return true;
}
