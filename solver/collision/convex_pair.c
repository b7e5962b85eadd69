#include "solver/collision/convex_pair.h"

#include "solver/collision/boxes.h"
#include "solver/collision/gjk.h"
#include "solver/collision/nearest.h"

enum { MAX_ADVANCES = 24 };

void tp_couple_start(tp_couple *couple, tp_vec3 motion, float margin) {
  float size = couple->a.inner_radius;
  if (couple->b.inner_radius > 0) size = tp_min(size, couple->b.inner_radius);
  couple->motion = motion;
  couple->time = 0;
  couple->margin = margin;
  couple->tolerance = tp_max(tp_min(1e-3f * size, 5e-4f), 2e-7f * (couple->a.outer_radius + couple->b.outer_radius));
  couple->cache = (tp_collide_cache){{0}};
}

void tp_couple_advance(tp_couple *couple, float share) {
  couple->b.position = tp_add_scaled(couple->b.position, couple->motion, share);
  couple->motion = tp_scale(couple->motion, 1 - share);
  couple->time += (1 - couple->time) * share;
}

// Between balls of the pieces' radii at two points.
static tp_axis ball_axis(const tp_couple *couple, tp_vec3 on_a, tp_vec3 on_b) {
  tp_vec3 between = tp_sub(on_b, on_a), normal = {0, 1, 0};
  float distance = tp_length(between);
  if (distance > 1e-2f * couple->tolerance) {
    normal = tp_scale(between, 1 / distance);
  } else if (couple->a.half_length > 0 || couple->b.half_length > 0) {
    tp_vec3 across = tp_cross(couple->a.axes.y, couple->b.axes.y);
    normal = tp_dot(across, across) > 1e-6f ? tp_normalize(across) : couple->a.axes.x;
  }
  return tp_axis_through(normal, distance - couple->a.radius - couple->b.radius,
                         tp_add_scaled(on_a, normal, couple->a.radius));
}

static tp_axis rod_axis(const tp_couple *couple) {
  const tp_convex *a = &couple->a, *b = &couple->b;
  tp_vec3 between = tp_sub(b->position, a->position);
  float cosine = tp_dot(a->axes.y, b->axes.y), along_a = tp_dot(between, a->axes.y);
  float along_b = tp_dot(between, b->axes.y), sine_squared = 1 - cosine * cosine;
  float on_a = sine_squared > 1e-6f ? (along_a - cosine * along_b) / sine_squared : 0;
  on_a = tp_clamp(on_a, -a->half_length, a->half_length);
  float on_b = tp_clamp(on_a * cosine - along_b, -b->half_length, b->half_length);
  on_a = tp_clamp(on_b * cosine + along_a, -a->half_length, a->half_length);
  return ball_axis(couple, tp_add_scaled(a->position, a->axes.y, on_a), tp_add_scaled(b->position, b->axes.y, on_b));
}

// A cylinder that is touched on its side acts as a capsule.
static tp_axis cylinder_axis(tp_couple *couple) {
  tp_axis axis = rod_axis(couple);
  bool on_side_a = couple->a.skin > 0 || fabsf(tp_dot(axis.normal, couple->a.axes.y)) < 1e-4f;
  bool on_side_b = couple->b.skin > 0 || fabsf(tp_dot(axis.normal, couple->b.axes.y)) < 1e-4f;
  bool shallow = axis.separation > -0.1f * tp_min(couple->a.inner_radius, couple->b.inner_radius);
  return on_side_a && on_side_b && shallow ? axis : tp_distance_axis(couple);
}

static tp_axis plane_axis(const tp_couple *couple) {
  tp_axis axis = {.normal = tp_neg(couple->b.axes.y), .has_point = true, .corner_b = TP_NONE};
  axis.point = tp_add_scaled(tp_convex_support(&couple->a, axis.normal, &axis.corner_a), axis.normal, couple->a.skin);
  axis.separation = tp_dot(tp_sub(couple->b.position, axis.point), axis.normal);
  return axis;
}

// From a box or a cylinder to a sphere.
static tp_axis solid_sphere_axis(const tp_convex *solid, const tp_convex *sphere) {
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
static tp_axis rim_axis(const tp_couple *couple, tp_vec3 down) {
  const tp_convex *a = &couple->a;
  tp_rim rim = tp_convex_rim(&couple->b, a->position);
  float place;
  tp_vec3 toward = tp_rim_nearest(&rim, a->axes.y, a->half_length, &place);
  float distance = tp_length(toward);
  tp_vec3 normal = distance > 0 ? tp_scale(toward, 1 / distance) : down;
  return tp_axis_through(normal, distance - a->radius,
                         tp_add_scaled(tp_add_scaled(a->position, a->axes.y, place), normal, a->radius));
}

// The face's axis where a's lowest point lies over the face, which saves the search for most resting bodies.
static tp_axis triangle_axis(tp_couple *couple) {
  const tp_convex *a = &couple->a, *b = &couple->b;
  tp_vec3 middle = tp_convex_middle(a), corner = tp_add(b->position, b->corners[0]);
  tp_vec3 down = tp_scale(b->axes.y, copysignf(1, tp_dot(tp_sub(corner, middle), b->axes.y)));
  uint32_t lowest_corner;
  tp_vec3 lowest = tp_add_scaled(tp_convex_support(a, down, &lowest_corner), down, a->skin);
  tp_axis axis = {down, tp_dot(tp_sub(corner, lowest), down), true, lowest, lowest_corner, TP_NONE};
  if (tp_couple_clears(couple, down, axis.separation)) return axis;
  tp_rim rim = tp_convex_rim(b, lowest);
  bool covered = tp_rim_surrounds(&rim, b->axes.y);
  if (a->kind == TP_CONVEX_SPHERE || (a->kind == TP_CONVEX_CAPSULE && axis.separation > -a->skin))
    return covered ? axis : rim_axis(couple, down);
  if (covered && axis.separation > -2 * couple->tolerance) return axis;
  float place;
  tp_vec3 to_rim = tp_rim_nearest(&rim, down, 0, &place);
  // Near the rim there may be a shorter way out.
  if (covered && tp_length(to_rim) > -2 * axis.separation) return axis;
  return tp_distance_axis_from(couple, tp_sub(tp_add(lowest, to_rim), middle));
}

tp_axis tp_couple_axis(tp_couple *couple) {
  tp_convex_kind a = couple->a.kind, b = couple->b.kind;
  if (b == TP_CONVEX_PLANE) return plane_axis(couple);
  if (b == TP_CONVEX_TRIANGLE) return triangle_axis(couple);
  if (a == TP_CONVEX_HULL || b == TP_CONVEX_HULL) return tp_distance_axis(couple);
  if (a == TP_CONVEX_SPHERE && b == TP_CONVEX_SPHERE) return ball_axis(couple, couple->a.position, couple->b.position);
  if (a <= TP_CONVEX_CAPSULE && b <= TP_CONVEX_CAPSULE) return rod_axis(couple);
  if (a == TP_CONVEX_SPHERE) return reversed(solid_sphere_axis(&couple->b, &couple->a));
  if (b == TP_CONVEX_SPHERE) return solid_sphere_axis(&couple->a, &couple->b);
  if (a <= TP_CONVEX_CYLINDER && b <= TP_CONVEX_CYLINDER) return cylinder_axis(couple);
  return tp_distance_axis(couple);
}

static bool may_have_seam(const tp_convex *b) {
  if (b->kind != TP_CONVEX_TRIANGLE) return b->kind == TP_CONVEX_BOX || b->kind == TP_CONVEX_HULL;
  const uint32_t *neighbours = b->surface->triangles[b->triangle].neighbours;
  return neighbours[0] == TP_NONE || neighbours[1] == TP_NONE || neighbours[2] == TP_NONE;
}

// A body that moves onto a face which is flush with its last support would trip on the face's rim. If it stays all but
// above the face's plane, this gives the face's axis in place of the rim's.
static bool skims(const tp_couple *couple, tp_axis *axis) {
  const tp_convex *a = &couple->a, *b = &couple->b;
  if (!axis->has_point || !may_have_seam(b)) return false;
  tp_vec3 along = tp_normalize(couple->motion), up = tp_sub(tp_convex_middle(a), axis->point);
  up = tp_add_scaled(up, along, -tp_dot(up, along));
  tp_face face;
  tp_convex_face(b, tp_normalize(up), TP_NONE, &face);
  tp_vec3 down = tp_neg(face.normal);
  if (tp_dot(down, axis->normal) > 0.99999f) return false;
  uint32_t corner;
  float separation = tp_dot(tp_sub(face.points[0], tp_convex_support(a, down, &corner)), down) - a->skin;
  if (separation - tp_couple_closing(couple, down) < -4 * couple->tolerance) return false;
  *axis = (tp_axis){.normal = down, .separation = separation, .corner_a = corner, .corner_b = TP_NONE};
  return true;
}

// Moves b to where the plane of a face is met, if it is.
static bool land(tp_couple *couple, tp_axis *axis) {
  float closing = tp_couple_closing(couple, axis->normal);
  if (axis->separation > couple->tolerance && axis->separation < 2 * closing) {
    float share = tp_min((axis->separation - 0.5f * couple->tolerance) / closing, 1);
    tp_couple_advance(couple, share);
    axis->separation -= share * closing;
  }
  return !tp_couple_clears(couple, axis->normal, axis->separation);
}

// A fast body may end the step just short of the axis, and so be slowed by it, though it would have gone past.
static bool misses_later(tp_couple *couple, const tp_axis *axis, tp_vec3 whole_motion) {
  float gap = axis->separation - tp_couple_closing(couple, axis->normal);
  if (gap <= couple->tolerance || 2 * gap >= -tp_dot(axis->normal, whole_motion)) return false;
  // Past a triangle's face there is usually another.
  if (couple->b.kind == TP_CONVEX_TRIANGLE && fabsf(tp_dot(axis->normal, couple->b.axes.y)) > 0.9999f) return false;
  tp_vec3 position = couple->b.position, motion = couple->motion;
  float time = couple->time, margin = couple->margin;
  couple->b.position = tp_add(position, motion);
  couple->motion = whole_motion;
  couple->margin = 0;
  tp_axis later;
  bool hits = tp_couple_cast(couple, &later);
  couple->b.position = position;
  couple->motion = motion;
  couple->time = time;
  couple->margin = margin;
  return !hits;
}

// The distance is a convex function of time, so each advance to where the axis closes is a step of Newton's method
// that cannot pass the impact.
bool tp_couple_approach(tp_couple *couple, tp_axis *axis) {
  bool boxes = couple->a.kind == TP_CONVEX_BOX && couple->b.kind == TP_CONVEX_BOX;
  tp_vec3 whole_motion = couple->motion;
  for (int i = 0; i < MAX_ADVANCES; i++) {
    if (!boxes)
      *axis = tp_couple_axis(couple);
    else if (!tp_boxes_axis(couple, axis))
      return false;
    if (tp_couple_clears(couple, axis->normal, axis->separation)) return false;
    float closing = tp_couple_closing(couple, axis->normal);
    // An axis that only just closes within the step still takes speed away at its end.
    if (axis->separation >= 2 * closing) break;
    if (i == 0 && !boxes && closing > 0.25f * couple->tolerance && skims(couple, axis)) return land(couple, axis);
    float sideways_squared = tp_dot(couple->motion, couple->motion) - closing * closing;
    if (axis->separation <= couple->tolerance || couple->b.kind == TP_CONVEX_PLANE ||
        sideways_squared < 0.25f * couple->margin * couple->margin)
      break;
    tp_couple_advance(couple, tp_min((axis->separation - 0.5f * couple->tolerance) / closing, 1));
  }
  // Past the nearest point of a miss, the axis would have the pieces overlap at the start.
  return couple->time == 0 || (tp_dot(axis->normal, whole_motion) < 0 && !misses_later(couple, axis, whole_motion));
}

bool tp_couple_cast(tp_couple *couple, tp_axis *axis) {
  bool moves = couple->motion.x != 0 || couple->motion.y != 0 || couple->motion.z != 0;
  float slack = moves ? 0.1f * couple->tolerance : 0;
  for (int i = 0; i < MAX_ADVANCES; i++) {
    *axis = tp_couple_axis(couple);
    float gap = axis->separation - couple->margin;
    if (gap <= 0) break;
    if (tp_couple_clears(couple, axis->normal, axis->separation)) return false;
    if (gap <= slack) break;
    tp_couple_advance(couple, (gap - 0.5f * slack) / tp_couple_closing(couple, axis->normal));
  }
  return true;
}
