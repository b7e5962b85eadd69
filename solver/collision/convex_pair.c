#include "solver/collision/convex_pair.h"

#include "solver/collision/boxes.h"
#include "solver/collision/gjk.h"
#include "solver/collision/nearest.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

enum { MAX_ADVANCES = 24 };

void tp_convex_pair_start(tp_convex_pair *pair, tp_vec3 motion, float margin) {
  TP_ASSERT(pair->a.kind <= TP_CONVEX_TRIANGLE);
  float size = pair->a.inner_radius;
  if (pair->b.inner_radius > 0) size = tp_min(size, pair->b.inner_radius);
  pair->motion = motion;
  pair->time = 0;
  pair->margin = margin;
  pair->tolerance =
      tp_max(TP_PAIR_TOLERANCE_SHARE * size, TP_PAIR_ROUNDING * (pair->a.outer_radius + pair->b.outer_radius));
  pair->cache = (tp_collide_cache){{0}};
  pair->hint = (tp_vec3){0};
  pair->stance = NULL;
}

void tp_convex_pair_advance(tp_convex_pair *pair, float share) {
  TP_ASSERT(!(share < 0));
  pair->b.position = tp_add_scaled(pair->b.position, pair->motion, share);
  pair->motion = tp_scale(pair->motion, 1 - share);
  pair->time += (1 - pair->time) * share;
}

// Between balls of the pieces' radii at two points.
static tp_axis ball_axis(const tp_convex_pair *pair, tp_vec3 on_a, tp_vec3 on_b) {
  tp_vec3 between = tp_sub(on_b, on_a), normal = {0, 1, 0};
  float distance = tp_length(between);
  if (distance > 1e-2f * pair->tolerance) {
    normal = tp_scale(between, 1 / distance);
  } else if (pair->a.half_length > 0 || pair->b.half_length > 0) {
    tp_vec3 across = tp_cross(pair->a.axes.y, pair->b.axes.y);
    normal = tp_dot(across, across) > TP_PARALLEL_RODS ? tp_normalize(across) : pair->a.axes.x;
  }
  return tp_axis_through(normal, distance - pair->a.radius - pair->b.radius,
                         tp_add_scaled(on_a, normal, pair->a.radius));
}

static tp_axis rod_axis(const tp_convex_pair *pair) {
  TP_ASSERT(pair->a.kind <= TP_CONVEX_CYLINDER && pair->b.kind <= TP_CONVEX_CYLINDER);
  const tp_convex *a = &pair->a, *b = &pair->b;
  tp_vec3 between = tp_sub(b->position, a->position);
  float cosine = tp_dot(a->axes.y, b->axes.y), along_a = tp_dot(between, a->axes.y);
  float along_b = tp_dot(between, b->axes.y), sine_squared = 1 - cosine * cosine;
  float on_a = sine_squared > TP_PARALLEL_RODS ? (along_a - cosine * along_b) / sine_squared : 0;
  on_a = tp_clamp(on_a, -a->half_length, a->half_length);
  float on_b = tp_clamp(on_a * cosine - along_b, -b->half_length, b->half_length);
  on_a = tp_clamp(on_b * cosine + along_a, -a->half_length, a->half_length);
  return ball_axis(pair, tp_add_scaled(a->position, a->axes.y, on_a), tp_add_scaled(b->position, b->axes.y, on_b));
}

// A cylinder that is touched on its side acts as a capsule.
static tp_axis cylinder_axis(tp_convex_pair *pair) {
  tp_axis axis = rod_axis(pair);
  bool on_side_a = pair->a.skin > 0 || fabsf(tp_dot(axis.normal, pair->a.axes.y)) < TP_CYLINDER_SINE;
  bool on_side_b = pair->b.skin > 0 || fabsf(tp_dot(axis.normal, pair->b.axes.y)) < TP_CYLINDER_SINE;
  bool shallow = axis.separation > -0.1f * tp_min(pair->a.inner_radius, pair->b.inner_radius);
  return on_side_a && on_side_b && shallow ? axis : tp_gjk_axis(pair);
}

// The search finds the normal of a cylinder's side only roughly as the gap closes, which would throw a wheel off a
// kerb. A capsule has the same side, and its core keeps its distance.
static tp_axis on_side(tp_convex_pair *pair, tp_convex *cylinder, tp_axis rough) {
  if (cylinder->kind != TP_CONVEX_CYLINDER || fabsf(tp_dot(rough.normal, cylinder->axes.y)) > TP_GENTLE_SLOPE ||
      fabsf(rough.separation) > TP_SHALLOW_SHARE * cylinder->inner_radius)
    return rough;
  tp_collide_cache cache = pair->cache;
  pair->cache = (tp_collide_cache){{0}};
  cylinder->kind = TP_CONVEX_CAPSULE;
  cylinder->skin = cylinder->radius;
  tp_axis exact = tp_gjk_axis(pair);
  cylinder->kind = TP_CONVEX_CYLINDER;
  cylinder->skin = 0;
  pair->cache = cache;
  return fabsf(tp_dot(exact.normal, cylinder->axes.y)) < TP_CYLINDER_SINE ? exact : rough;
}

static tp_axis searched_axis(tp_convex_pair *pair) {
  return on_side(pair, pair->a.kind == TP_CONVEX_CYLINDER ? &pair->a : &pair->b, tp_gjk_axis(pair));
}

static tp_axis plane_axis(const tp_convex_pair *pair) {
  tp_axis axis = {.normal = tp_neg(pair->b.axes.y), .has_point = true, .corner_b = TP_NONE};
  axis.point = tp_add_scaled(tp_convex_support(&pair->a, axis.normal, &axis.corner_a), axis.normal, pair->a.skin);
  axis.separation = tp_dot(tp_sub(pair->b.position, axis.point), axis.normal);
  return axis;
}

// From a box or a cylinder to a sphere.
static tp_axis solid_sphere_axis(const tp_convex *solid, const tp_convex *sphere) {
  TP_ASSERT((solid->kind == TP_CONVEX_BOX || solid->kind == TP_CONVEX_CYLINDER) && sphere->kind == TP_CONVEX_SPHERE);
  tp_vec3 local = tp_mat3_apply_transposed(solid->axes, tp_sub(sphere->position, solid->position)), normal;
  float distance = solid->kind == TP_CONVEX_BOX
                       ? tp_box_distance(solid->half_size, local, &normal)
                       : tp_cylinder_distance(solid->radius, solid->half_length, local, &normal);
  normal = tp_mat3_apply(solid->axes, normal);
  return tp_axis_through(normal, distance - sphere->radius, tp_add_scaled(sphere->position, normal, -distance));
}

static tp_axis reversed(tp_axis axis) {
  return tp_axis_through(tp_neg(axis.normal), axis.separation, tp_add_scaled(axis.point, axis.normal, axis.separation));
}

// For a sphere or a capsule whose core is nearest to the triangle's rim.
static tp_axis rim_axis(const tp_convex_pair *pair, tp_vec3 down) {
  const tp_convex *a = &pair->a;
  tp_rim rim = tp_convex_rim(&pair->b, a->position);
  float place;
  tp_vec3 toward = tp_rim_nearest(&rim, a->axes.y, a->half_length, &place);
  float distance = tp_length(toward);
  tp_vec3 normal = distance > 0 ? tp_scale(toward, 1 / distance) : down;
  return tp_axis_through(normal, distance - a->radius,
                         tp_add_scaled(tp_add_scaled(a->position, a->axes.y, place), normal, a->radius));
}

// The face's axis where a's lowest point lies over the face, which saves the search for most resting bodies.
static tp_axis triangle_axis(tp_convex_pair *pair) {
  const tp_convex *a = &pair->a, *b = &pair->b;
  tp_vec3 middle = tp_convex_middle(a), corner = tp_add(b->position, b->corners[0]);
  tp_vec3 down = tp_scale(b->axes.y, copysignf(1, tp_dot(tp_sub(corner, middle), b->axes.y)));
  uint32_t lowest_corner;
  tp_vec3 lowest = tp_add_scaled(tp_convex_support(a, down, &lowest_corner), down, a->skin);
  tp_axis axis = {down, tp_dot(tp_sub(corner, lowest), down), true, lowest, lowest_corner, TP_NONE};
  if (tp_convex_pair_clears(pair, down, axis.separation)) return axis;
  tp_rim rim = tp_convex_rim(b, lowest);
  bool covered = tp_rim_surrounds(&rim, b->axes.y);
  if (a->kind == TP_CONVEX_SPHERE || (a->kind == TP_CONVEX_CAPSULE && axis.separation > -a->skin))
    return covered ? axis : rim_axis(pair, down);
  if (covered && axis.separation > -2 * pair->tolerance) return axis;
  float place;
  tp_vec3 to_rim = tp_rim_nearest(&rim, down, 0, &place);
  // Near the rim there may be a shorter way out.
  if (covered && tp_length(to_rim) > -2 * axis.separation) return axis;
  return on_side(pair, &pair->a, tp_gjk_axis_from(pair, tp_sub(tp_add(lowest, to_rim), middle)));
}

static inline __attribute__((always_inline)) tp_axis axis_of(tp_convex_pair *pair) {
  tp_convex_kind a = pair->a.kind, b = pair->b.kind;
  if (b == TP_CONVEX_PLANE) return plane_axis(pair);
  if (b == TP_CONVEX_TRIANGLE) return triangle_axis(pair);
  if (a == TP_CONVEX_HULL || b == TP_CONVEX_HULL) return searched_axis(pair);
  if (a == TP_CONVEX_SPHERE && b == TP_CONVEX_SPHERE) return ball_axis(pair, pair->a.position, pair->b.position);
  if (a <= TP_CONVEX_CAPSULE && b <= TP_CONVEX_CAPSULE) return rod_axis(pair);
  if (a == TP_CONVEX_SPHERE) return reversed(solid_sphere_axis(&pair->b, &pair->a));
  if (b == TP_CONVEX_SPHERE) return solid_sphere_axis(&pair->a, &pair->b);
  if (a <= TP_CONVEX_CYLINDER && b <= TP_CONVEX_CYLINDER) return cylinder_axis(pair);
  return searched_axis(pair);
}

tp_axis tp_convex_pair_axis(tp_convex_pair *pair) { return axis_of(pair); }

static bool may_have_seam(const tp_convex *b) {
  if (b->kind != TP_CONVEX_TRIANGLE) return b->kind == TP_CONVEX_BOX || b->kind == TP_CONVEX_HULL;
  return tp_convex_has_open_edge(b);
}

// A body that moves onto a face which is flush with its last support would trip on the face's rim. If it stays all but
// above the face's plane, this gives the face's axis in place of the rim's.
static bool skims(const tp_convex_pair *pair, tp_axis *axis) {
  const tp_convex *a = &pair->a, *b = &pair->b;
  if (!axis->has_point || !may_have_seam(b)) return false;
  tp_vec3 along = tp_normalize(pair->motion), up = tp_sub(tp_convex_middle(a), axis->point);
  up = tp_add_scaled(up, along, -tp_dot(up, along));
  tp_face face;
  tp_convex_face(b, tp_normalize(up), TP_NONE, &face);
  tp_vec3 down = tp_neg(face.normal);
  if (tp_dot(down, axis->normal) > 0.99999f) return false;
  uint32_t corner;
  float separation = tp_dot(tp_sub(face.points[0], tp_convex_support(a, down, &corner)), down) - a->skin;
  if (separation - tp_convex_pair_closing(pair, down) < -TP_FLUSH_TOLERANCES * pair->tolerance) return false;
  *axis = (tp_axis){.normal = down, .separation = separation, .corner_a = corner, .corner_b = TP_NONE};
  return true;
}

bool tp_convex_pair_land(tp_convex_pair *pair, tp_axis *axis) {
  float closing = tp_convex_pair_closing(pair, axis->normal);
  if (axis->separation > pair->tolerance && axis->separation < 2 * closing) {
    float share = tp_min((axis->separation - 0.5f * pair->tolerance) / closing, 1);
    tp_convex_pair_advance(pair, share);
    axis->separation -= share * closing;
  }
  return !tp_convex_pair_clears(pair, axis->normal, axis->separation);
}

// A fast body may end the step just short of the axis, and so be slowed by it, though it would have gone past.
static bool misses_later(tp_convex_pair *pair, const tp_axis *axis, tp_vec3 whole_motion) {
  float gap = axis->separation - tp_convex_pair_closing(pair, axis->normal);
  if (gap <= pair->tolerance || 2 * gap >= -tp_dot(axis->normal, whole_motion)) return false;
  // Past a triangle's face there is usually another.
  if (pair->b.kind == TP_CONVEX_TRIANGLE && fabsf(tp_dot(axis->normal, pair->b.axes.y)) > 0.9999f) return false;
  tp_vec3 position = pair->b.position, motion = pair->motion;
  float time = pair->time, margin = pair->margin;
  pair->b.position = tp_add(position, motion);
  pair->motion = whole_motion;
  pair->margin = 0;
  tp_axis later;
  bool hits = tp_convex_pair_cast(pair, &later);
  pair->b.position = position;
  pair->motion = motion;
  pair->time = time;
  pair->margin = margin;
  return !hits;
}

// The distance is a convex function of time, so each advance to where the axis closes is a step of Newton's method
// that cannot pass the impact.
bool tp_convex_pair_approach(tp_convex_pair *pair, tp_axis *axis) {
  bool boxes = pair->a.kind == TP_CONVEX_BOX && pair->b.kind == TP_CONVEX_BOX;
  tp_vec3 whole_motion = pair->motion;
  for (int i = 0; i < MAX_ADVANCES; i++) {
    if (!boxes)
      *axis = axis_of(pair);
    else if (!tp_boxes_axis(pair, axis))
      return false;
    if (tp_convex_pair_clears(pair, axis->normal, axis->separation)) return false;
    float closing = tp_convex_pair_closing(pair, axis->normal);
    // An axis that only just closes within the step still takes speed away at its end.
    if (axis->separation >= 2 * closing) break;
    if (i == 0 && !boxes && closing > 0.25f * pair->tolerance && skims(pair, axis))
      return tp_convex_pair_land(pair, axis);
    float sideways_squared = tp_dot(pair->motion, pair->motion) - closing * closing;
    if (axis->separation <= pair->tolerance || pair->b.kind == TP_CONVEX_PLANE ||
        sideways_squared < 0.25f * pair->margin * pair->margin)
      break;
    tp_convex_pair_advance(pair, tp_min((axis->separation - 0.5f * pair->tolerance) / closing, 1));
  }
  // Past the nearest point of a miss, the axis would have the pieces overlap at the start.
  return pair->time == 0 || (tp_dot(axis->normal, whole_motion) < 0 && !misses_later(pair, axis, whole_motion));
}

bool tp_convex_pair_cast(tp_convex_pair *pair, tp_axis *axis) {
  bool moves = pair->motion.x != 0 || pair->motion.y != 0 || pair->motion.z != 0;
  float slack = moves ? 0.1f * pair->tolerance : 0;
  for (int i = 0; i < MAX_ADVANCES; i++) {
    *axis = tp_convex_pair_axis(pair);
    float gap = axis->separation - pair->margin;
    if (gap <= 0) break;
    if (tp_convex_pair_clears(pair, axis->normal, axis->separation)) return false;
    if (gap <= slack) break;
    tp_convex_pair_advance(pair, (gap - 0.5f * slack) / tp_convex_pair_closing(pair, axis->normal));
  }
  return true;
}

bool tp_convex_pair_cast_closing(tp_convex_pair *pair, tp_axis *axis) {
  pair->margin = 0;
  *axis = tp_convex_pair_axis(pair);
  if (tp_convex_pair_clears(pair, axis->normal, axis->separation) || axis->separation < -pair->a.inner_radius)
    return false;
  if (axis->separation > 0 && !tp_convex_pair_cast(pair, axis)) return false;
  float noise = tp_min(TP_GRAZING_TOLERANCES * pair->tolerance, TP_GRAZING_SHARE * tp_length(pair->motion));
  if (!(tp_convex_pair_closing(pair, axis->normal) > noise)) return false;
  // The edge of a face that it slides onto closes at first, but never gets deep.
  tp_vec3 position = pair->b.position, motion = pair->motion;
  float time = pair->time;
  tp_axis deeper;
  pair->margin = tp_min(axis->separation, 0) - noise;
  bool goes_in = tp_convex_pair_cast(pair, &deeper);
  pair->b.position = position;
  pair->motion = motion;
  pair->time = time;
  return goes_in;
}
