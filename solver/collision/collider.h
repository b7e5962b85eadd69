// The collision shape of one body: parts placed around its centre of mass.
#pragma once

#include "solver/geometry/hull.h"
#include "solver/geometry/surface.h"

typedef enum tp_part_kind {
  TP_PART_SPHERE,
  TP_PART_CAPSULE,
  TP_PART_CYLINDER, // truly round, so that it rolls
  TP_PART_HULL,
  TP_PART_SURFACE,
  TP_PART_PLANE, // solid below y = 0; always its collider's only part
} tp_part_kind;

// A part's own material. Where a value is negative, the body's counts.
typedef struct tp_coating {
  float friction, static_friction, bounce;
  int friction_combine, bounce_combine;
} tp_coating;

typedef struct tp_part {
  tp_part_kind kind;
  tp_transform pose;
  float radius, half_length;
  float air; // the share of a hull that the concave solid which it stands for does not fill
  const tp_hull *hull;
  const tp_surface *surface;
  const tp_coating *coating; // or NULL; parts whose coatings are equal share one
} tp_part;

typedef struct tp_collider {
  const tp_part *parts;
  uint32_t part_count;
  tp_tree *tree;            // of the parts, if there are many
  tp_box bounds;            // a plane's reach 1e9 m
  tp_capsule_bound capsule; // if it has several parts
  float inner_radius;       // half the thickness of the thinnest convex part; FLT_MAX if there is none
  float outer_radius;       // of the sphere about the origin that holds every part
  float spin_radius;        // how far the surface can advance for each radian turned: 0 for a centred sphere
  tp_vec3 spindle;          // the axis about which turning changes nothing, as for a lone capsule; else zero
  bool coated;              // some part is
} tp_collider;

// Borrows the parts, and what they point to. False when memory runs out.
bool tp_collider_init(tp_collider *collider, const tp_part *parts, uint32_t count);
void tp_collider_free(tp_collider *collider);

// One of its parts alone, with the same origin and measures.
static inline tp_collider tp_collider_part(const tp_collider *collider, uint32_t index) {
  tp_collider part = *collider;
  part.parts += index;
  part.part_count = 1;
  part.tree = NULL;
  return part;
}

// How far its surface can advance in a small turn, which is an axis times an angle in its own frame.
static inline float tp_collider_swing(const tp_collider *collider, tp_vec3 turn) {
  float most = tp_min(tp_length(turn), 1) * collider->spin_radius;
  return collider->part_count > 1 ? tp_min(most, tp_capsule_bound_swing(&collider->capsule, turn)) : most;
}

// In the collider's frame. Not for a plane.
static inline tp_capsule_bound tp_part_capsule(const tp_part *part) {
  tp_capsule_bound own = {.radius = part->radius, .axis = {0, 1, 0}, .half_length = part->half_length};
  if (part->kind == TP_PART_SPHERE) own.half_length = 0;
  if (part->kind == TP_PART_HULL) own = part->hull->capsule;
  if (part->kind == TP_PART_SURFACE) {
    own = tp_capsule_bound_along(part->surface->bounds);
    own.radius = tp_length(tp_sub(part->surface->bounds.max, own.middle));
  }
  tp_quat rotation = part->pose.rotation;
  if (rotation.x != 0 || rotation.y != 0 || rotation.z != 0) {
    own.middle = tp_rotate(rotation, own.middle);
    own.axis = tp_rotate(rotation, own.axis);
  }
  own.middle = tp_add(own.middle, part->pose.position);
  return own;
}

// In world axes, about the collider's origin.
tp_box tp_collider_bounds(const tp_collider *collider, tp_quat rotation);

// With the part at `pose` in place of its own.
tp_box tp_part_bounds(const tp_part *part, tp_transform pose);
