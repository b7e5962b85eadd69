#include "solver/collision/convex.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

enum { RIM_POINTS = 16 };

#define RIM_SAGITTA 0.0192147f // 1 - cos(π / RIM_POINTS)

static void set_hull(tp_convex *convex, const tp_hull *hull) {
  tp_vec3 half_size = tp_scale(tp_sub(hull->bounds.max, hull->bounds.min), 0.5f);
  convex->inner_radius = hull->inner_radius;
  if (hull->is_box) {
    convex->kind = TP_CONVEX_BOX;
    convex->position = tp_convex_place(convex, tp_add(hull->bounds.min, half_size));
    convex->half_size = half_size;
    convex->outer_radius = tp_length(half_size);
    return;
  }
  convex->kind = TP_CONVEX_HULL;
  convex->hull = hull;
  convex->outer_radius =
      tp_length(tp_highest(tp_sub(hull->bounds.max, hull->centroid), tp_sub(hull->centroid, hull->bounds.min)));
}

void tp_convex_from_part(tp_convex *convex, const tp_part *part, tp_transform pose) {
  TP_ASSERT(part->kind != TP_PART_SURFACE);
  convex->position = pose.position;
  convex->axes = tp_mat3_from_quat(pose.rotation);
  convex->skin = 0;
  convex->radius = part->radius;
  convex->half_length = part->kind == TP_PART_SPHERE ? 0 : part->half_length;
  switch (part->kind) {
  case TP_PART_SPHERE:
  case TP_PART_CAPSULE:
    convex->kind = part->kind == TP_PART_SPHERE ? TP_CONVEX_SPHERE : TP_CONVEX_CAPSULE;
    convex->skin = convex->inner_radius = part->radius;
    convex->outer_radius = part->radius + convex->half_length;
    break;
  case TP_PART_CYLINDER:
    convex->kind = TP_CONVEX_CYLINDER;
    convex->inner_radius = tp_min(part->radius, part->half_length);
    convex->outer_radius = sqrtf(part->radius * part->radius + part->half_length * part->half_length);
    break;
  case TP_PART_HULL: set_hull(convex, part->hull); break;
  default: convex->kind = TP_CONVEX_PLANE; convex->inner_radius = convex->outer_radius = 0;
  }
}

void tp_convex_from_triangle(tp_convex *convex, const tp_surface *surface, uint32_t triangle, tp_vec3 origin) {
  TP_ASSERT(triangle < surface->triangle_count);
  const tp_triangle *source = &surface->triangles[triangle];
  float farthest = 0;
  for (int i = 0; i < 3; i++) {
    convex->corners[i] = tp_sub(surface->vertices[source->vertices[i]], origin);
    farthest = tp_max(farthest, tp_dot(convex->corners[i], convex->corners[i]));
  }
  convex->kind = TP_CONVEX_TRIANGLE;
  convex->position = (tp_vec3){0, 0, 0};
  convex->axes.y = source->normal;
  convex->skin = convex->inner_radius = 0;
  convex->outer_radius = sqrtf(farthest);
  convex->surface = surface;
  convex->triangle = triangle;
}

static tp_box hull_bounds(const tp_convex *convex) {
  const tp_hull *hull = convex->hull;
  tp_four3 low = tp_four_apply(&convex->axes, hull->groups[0]), high = low;
  for (const tp_four3 *group = hull->groups + 1; group < hull->groups + (hull->vertex_count + 3) / 4; group++)
    tp_four_include(&low, &high, tp_four_apply(&convex->axes, *group));
  tp_box box = tp_four_box(low, high);
  return (tp_box){tp_add(box.min, convex->position), tp_add(box.max, convex->position)};
}

// The greatest of the four, in every lane.
static inline tp_four spread_greatest(tp_four a) {
  a = tp_four_max(a, (tp_four){a[2], a[3], a[0], a[1]});
  return tp_four_max(a, (tp_four){a[1], a[0], a[3], a[2]});
}

tp_box tp_convex_bounds(const tp_convex *convex) {
  TP_ASSERT(convex->kind <= TP_CONVEX_HULL);
  if (convex->kind == TP_CONVEX_HULL) return hull_bounds(convex);
  tp_mat3 axes = convex->axes;
  tp_vec3 half;
  if (convex->kind == TP_CONVEX_BOX) {
    half = tp_mat3_apply((tp_mat3){tp_abs(axes.x), tp_abs(axes.y), tp_abs(axes.z)}, convex->half_size);
  } else {
    tp_vec3 rim = {1, 1, 1};
    if (convex->kind == TP_CONVEX_CYLINDER) {
      rim = tp_add(tp_mul(axes.x, axes.x), tp_mul(axes.z, axes.z));
      rim = (tp_vec3){sqrtf(rim.x), sqrtf(rim.y), sqrtf(rim.z)};
    }
    half = tp_add_scaled(tp_scale(rim, convex->radius), tp_abs(axes.y), convex->half_length);
  }
  return (tp_box){tp_sub(convex->position, half), tp_add(convex->position, half)};
}

static inline __attribute__((always_inline)) uint32_t hull_farthest(const tp_hull *hull, tp_vec3 direction) {
  tp_four reaches = tp_four_along(hull->groups[0], direction), corners = {0, 1, 2, 3}, next = corners;
  for (const tp_four3 *group = hull->groups + 1; group < hull->groups + (hull->vertex_count + 3) / 4; group++) {
    tp_four along = tp_four_along(*group, direction);
    next += 4;
    corners = tp_four_max(corners, tp_four_pick(along > reaches, next, tp_four_of(0)));
    reaches = tp_four_max(along, reaches);
  }
  corners = tp_four_pick(reaches < spread_greatest(reaches), tp_four_of(-TP_HULL_MAX_VERTICES), -corners);
  uint32_t first = (uint32_t) - (int32_t)spread_greatest(corners)[0];
  return first < hull->vertex_count ? first : hull->vertex_count - 1;
}

// From a cylinder's axis to its side, in its own frame; zero for a direction along the axis.
static tp_vec3 toward_rim(const tp_convex *cylinder, tp_vec3 local) {
  return tp_scale(tp_normalize((tp_vec3){local.x, 0, local.z}), cylinder->radius);
}

tp_vec3 tp_convex_support(const tp_convex *convex, tp_vec3 direction, uint32_t *corner) {
  TP_ASSERT(convex->kind != TP_CONVEX_PLANE);
  *corner = 0;
  if (convex->kind == TP_CONVEX_SPHERE) return convex->position;
  if (convex->kind == TP_CONVEX_CAPSULE) {
    *corner = tp_dot(convex->axes.y, direction) > 0;
  } else if (convex->kind == TP_CONVEX_TRIANGLE) {
    tp_vec3 along =
        tp_mat3_apply_transposed((tp_mat3){convex->corners[0], convex->corners[1], convex->corners[2]}, direction);
    *corner = along.z > tp_max(along.x, along.y) ? 2 : along.y > along.x;
  } else {
    tp_vec3 local = tp_mat3_apply_transposed(convex->axes, direction);
    if (convex->kind == TP_CONVEX_CYLINDER) {
      tp_vec3 point = toward_rim(convex, local);
      point.y = local.y > 0 ? convex->half_length : -convex->half_length;
      return tp_convex_place(convex, point);
    }
    *corner = convex->kind == TP_CONVEX_HULL ? hull_farthest(convex->hull, local)
                                             : (uint32_t)((local.x > 0) | (local.y > 0) << 1 | (local.z > 0) << 2);
  }
  return tp_convex_corner(convex, *corner);
}

static void add_corner(tp_face *face, tp_vec3 point, uint32_t corner) {
  TP_ASSERT(face->count < TP_HULL_MAX_FACE_CORNERS);
  face->points[face->count] = point;
  face->corners[face->count++] = corner;
}

// A cap is a polygon fixed in the cylinder, so that a standing one keeps its points. If it is tilted, one corner is
// moved to the rim's farthest point, so that it rolls on its rim.
static void cylinder_cap(const tp_convex *cylinder, tp_vec3 local, tp_face *face) {
  static const float sines[RIM_POINTS] = {
      0, 0.38268343f,  0.70710678f,  0.92387953f,  1,  0.92387953f,  0.70710678f,  0.38268343f,
      0, -0.38268343f, -0.70710678f, -0.92387953f, -1, -0.92387953f, -0.70710678f, -0.38268343f};
  float side = local.y > 0 ? 1 : -1, reach = TP_CYLINDER_SINE * cylinder->radius;
  uint32_t farthest = TP_NONE;
  for (uint32_t i = 0; i < RIM_POINTS; i++) {
    tp_vec3 point = {side * cylinder->radius * sines[i], side * cylinder->half_length,
                     cylinder->radius * sines[(i + RIM_POINTS / 4) % RIM_POINTS]};
    float along = point.x * local.x + point.z * local.z;
    if (along > reach) {
      reach = along;
      farthest = i;
    }
    add_corner(face, tp_convex_place(cylinder, point), 2 + i);
  }
  face->normal = tp_scale(cylinder->axes.y, side);
  float shortfall = RIM_SAGITTA * cylinder->radius * sqrtf(local.x * local.x + local.z * local.z);
  if (fabsf(local.y) > TP_FLAT_COSINE && shortfall < TP_CAP_SHORTFALL_SHARE * cylinder->inner_radius) {
    face->shortfall = shortfall;
    return;
  }
  if (farthest == TP_NONE) return;
  tp_vec3 rim = toward_rim(cylinder, local);
  face->points[farthest] = tp_convex_place(cylinder, (tp_vec3){rim.x, side * cylinder->half_length, rim.z});
}

static void cylinder_face(const tp_convex *cylinder, tp_vec3 local, tp_face *face) {
  if (fabsf(local.y) > 0.7071f) {
    cylinder_cap(cylinder, local, face);
    return;
  }
  tp_vec3 rim = toward_rim(cylinder, local);
  add_corner(face, tp_convex_place(cylinder, (tp_vec3){rim.x, -cylinder->half_length, rim.z}), 0);
  add_corner(face, tp_convex_place(cylinder, (tp_vec3){rim.x, cylinder->half_length, rim.z}), 1);
}

static void box_face(const tp_convex *box, tp_vec3 local, tp_face *face) {
  const tp_vec3 axes[3] = {box->axes.x, box->axes.y, box->axes.z}, size = tp_abs(local);
  const float half[3] = {box->half_size.x, box->half_size.y, box->half_size.z};
  int out = size.z > tp_max(size.x, size.y) ? 2 : size.y > size.x;
  bool positive = tp_component(local, out) > 0;
  int first = (out + (positive ? 1 : 2)) % 3, second = 3 - out - first;
  face->normal = positive ? axes[out] : tp_neg(axes[out]);
  tp_vec3 middle = tp_add_scaled(box->position, face->normal, half[out]);
  tp_vec3 across = tp_scale(axes[first], half[first]), up = tp_scale(axes[second], half[second]);
  tp_vec3 low = tp_sub(middle, up), high = tp_add(middle, up);
  uint32_t base = (uint32_t)positive << out;
  add_corner(face, tp_sub(low, across), base);
  add_corner(face, tp_add(low, across), base | 1u << first);
  add_corner(face, tp_add(high, across), base | 1u << first | 1u << second);
  add_corner(face, tp_sub(high, across), base | 1u << second);
}

// Only the faces around the farthest corner are tried: the best aligned face of all may lie elsewhere.
static void hull_face(const tp_convex *convex, tp_vec3 local, uint32_t corner, tp_face *face) {
  TP_ASSERT(corner == TP_NONE || corner < convex->hull->vertex_count);
  const tp_hull *hull = convex->hull;
  if (corner == TP_NONE) corner = hull_farthest(hull, local);
  uint32_t best = 0;
  float alignment = -FLT_MAX;
  for (const uint8_t *each = hull->fans + hull->fan_starts[corner]; each < hull->fans + hull->fan_starts[corner + 1];
       each++) {
    float along = tp_dot(hull->planes[*each].normal, local);
    best ^= (best ^ *each) & -(uint32_t)(along > alignment);
    alignment = tp_max(along, alignment);
  }
  face->normal = tp_mat3_apply(convex->axes, hull->planes[best].normal);
  for (uint32_t i = hull->face_starts[best]; i < hull->face_starts[best + 1]; i++)
    add_corner(face, tp_convex_place(convex, hull->vertices[hull->corners[i]]), hull->corners[i]);
}

static void triangle_face(const tp_convex *convex, tp_vec3 direction, tp_face *face) {
  bool front = tp_dot(convex->axes.y, direction) > 0;
  face->normal = front ? convex->axes.y : tp_neg(convex->axes.y);
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t corner = front ? i : 2 - i;
    add_corner(face, tp_add(convex->position, convex->corners[corner]), corner);
  }
}

void tp_convex_face(const tp_convex *convex, tp_vec3 direction, uint32_t corner, tp_face *face) {
  face->count = 0;
  face->shortfall = 0;
  face->normal = direction;
  switch (convex->kind) {
  case TP_CONVEX_CYLINDER: cylinder_face(convex, tp_mat3_apply_transposed(convex->axes, direction), face); break;
  case TP_CONVEX_BOX: box_face(convex, tp_mat3_apply_transposed(convex->axes, direction), face); break;
  case TP_CONVEX_HULL: hull_face(convex, tp_mat3_apply_transposed(convex->axes, direction), corner, face); break;
  case TP_CONVEX_TRIANGLE: triangle_face(convex, direction, face); break;
  default:
    for (uint32_t i = 0; i < tp_convex_corner_count(convex); i++) add_corner(face, tp_convex_corner(convex, i), i);
  }
}
