#include "solver/collision/collider.h"

#include "solver/collision/convex.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

#include <stdlib.h>

enum {
  PARTS_WITHOUT_TREE = 3,
  MAX_EXACT_PARTS = 8,     // beyond this, turned bounds come from the collider's box
  MAX_EXACT_VERTICES = 32, // and beyond this, from the hull's
};

#define PLANE_REACH 1e9f

// A plane that faces along an axis ends at its surface, so that what is above it is not near it.
static tp_box plane_bounds(tp_transform pose) {
  tp_vec3 up = tp_rotate(pose.rotation, (tp_vec3){0, 1, 0});
  float low[3], high[3];
  for (int i = 0; i < 3; i++) {
    bool level = tp_component(up, (i + 1) % 3) == 0 && tp_component(up, (i + 2) % 3) == 0;
    low[i] = level && tp_component(up, i) < 0 ? tp_component(pose.position, i) : -PLANE_REACH;
    high[i] = level && tp_component(up, i) > 0 ? tp_component(pose.position, i) : PLANE_REACH;
  }
  return (tp_box){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

tp_box tp_part_bounds(const tp_part *part, tp_transform pose) {
  if (part->kind == TP_PART_PLANE) return plane_bounds(pose);
  if (part->kind == TP_PART_SURFACE) return tp_box_transform(pose, part->surface->bounds);
  if (part->kind == TP_PART_HULL && (part->hull->is_box || part->hull->vertex_count > MAX_EXACT_VERTICES))
    return tp_box_transform(pose, part->hull->bounds);
  if (part->kind == TP_PART_SPHERE) return tp_box_expand((tp_box){pose.position, pose.position}, part->radius);
  tp_convex convex;
  tp_convex_from_part(&convex, part, pose);
  return tp_convex_bounds(&convex);
}

static float farthest_vertex(tp_transform pose, const tp_vec3 *vertices, uint32_t count) {
  float farthest = 0;
  for (uint32_t i = 0; i < count; i++) farthest = tp_max(farthest, tp_length(tp_transform_point(pose, vertices[i])));
  return farthest;
}

// From the collider's origin, without the skin of a sphere or capsule.
static float core_reach(const tp_part *part) {
  tp_vec3 local = tp_unrotate(part->pose.rotation, part->pose.position);
  switch (part->kind) {
  case TP_PART_SPHERE: return tp_length(local);
  case TP_PART_CAPSULE: return tp_length((tp_vec3){local.x, fabsf(local.y) + part->half_length, local.z});
  case TP_PART_CYLINDER:
    return tp_length(
        (tp_vec3){tp_length((tp_vec3){local.x, 0, local.z}) + part->radius, fabsf(local.y) + part->half_length, 0});
  case TP_PART_HULL: return farthest_vertex(part->pose, part->hull->vertices, part->hull->vertex_count);
  case TP_PART_SURFACE: return farthest_vertex(part->pose, part->surface->vertices, part->surface->vertex_count);
  default: return PLANE_REACH;
  }
}

static void measure_part(tp_collider *collider, const tp_part *part) {
  TP_ASSERT(part->kind != TP_PART_PLANE || collider->part_count == 1);
  TP_ASSERT((part->kind != TP_PART_HULL || part->hull) && (part->kind != TP_PART_SURFACE || part->surface));
  float reach = core_reach(part), skin = 0;
  collider->coated |= part->coating != NULL;
  if (part->kind <= TP_PART_HULL) {
    tp_convex convex;
    tp_convex_from_part(&convex, part, part->pose);
    skin = convex.skin;
    collider->inner_radius = tp_min(collider->inner_radius, convex.inner_radius);
  }
  collider->bounds = tp_box_union(collider->bounds, tp_part_bounds(part, part->pose));
  collider->spin_radius = tp_max(collider->spin_radius, reach);
  collider->outer_radius = tp_max(collider->outer_radius, reach + skin);
}

static void fit_capsule(tp_collider *collider) {
  collider->capsule = tp_capsule_bound_along(collider->bounds);
  for (int lengthens = 0; lengthens < 2; lengthens++) {
    for (const tp_part *part = collider->parts; part < collider->parts + collider->part_count; part++) {
      tp_capsule_bound own = tp_part_capsule(part);
      for (int end = -1; end <= 1; end += 2) {
        tp_vec3 center = tp_add_scaled(own.middle, own.axis, (float)end * own.half_length);
        if (lengthens)
          tp_capsule_bound_lengthen(&collider->capsule, center, own.radius);
        else
          tp_capsule_bound_widen(&collider->capsule, center, own.radius);
      }
    }
  }
}

static bool build_tree(tp_collider *collider) {
  tp_box *boxes = calloc(collider->part_count, sizeof *boxes);
  collider->tree = calloc(1, sizeof *collider->tree);
  for (uint32_t i = 0; boxes && i < collider->part_count; i++)
    boxes[i] = tp_part_bounds(&collider->parts[i], collider->parts[i].pose);
  bool built = boxes && collider->tree && tp_tree_build(collider->tree, boxes, collider->part_count);
  free(boxes);
  if (!built) tp_collider_free(collider);
  return built;
}

bool tp_collider_init(tp_collider *collider, const tp_part *parts, uint32_t count) {
  *collider = (tp_collider){.parts = parts, .part_count = count, .bounds = TP_BOX_EMPTY, .inner_radius = FLT_MAX};
  for (uint32_t i = 0; i < count; i++) measure_part(collider, &parts[i]);
  if (count > 1) fit_capsule(collider);
  if (count == 1 && (parts->kind == TP_PART_CAPSULE || parts->kind == TP_PART_CYLINDER)) {
    tp_vec3 axis = tp_rotate(parts->pose.rotation, (tp_vec3){0, 1, 0});
    if (tp_length(tp_cross(axis, parts->pose.position)) < TP_CYLINDER_SINE * parts->radius) collider->spindle = axis;
  }
  return count <= PARTS_WITHOUT_TREE || build_tree(collider);
}

void tp_collider_free(tp_collider *collider) {
  if (collider->tree) tp_tree_free(collider->tree);
  free(collider->tree);
  collider->tree = NULL;
}

tp_box tp_collider_bounds(const tp_collider *collider, tp_quat rotation) {
  tp_vec3 reach = {collider->outer_radius, collider->outer_radius, collider->outer_radius};
  if (collider->spin_radius == 0) return (tp_box){tp_neg(reach), reach};
  tp_transform turn = {{0, 0, 0}, rotation};
  tp_box box = TP_BOX_EMPTY;
  if (collider->part_count > MAX_EXACT_PARTS) box = tp_box_transform(turn, collider->bounds);
  for (uint32_t i = 0; collider->part_count <= MAX_EXACT_PARTS && i < collider->part_count; i++)
    box = tp_box_union(box, tp_part_bounds(&collider->parts[i], tp_transform_mul(turn, collider->parts[i].pose)));
  return (tp_box){tp_highest(box.min, tp_neg(reach)), tp_lowest(box.max, reach)};
}
