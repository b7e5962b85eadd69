// Seeded random shapes, and slow but plain geometry to check the narrow phase against.
#pragma once

#include "solver/collision/cast.h"
#include "solver/core/random.h"
#include "tests/support/check.h"

enum { SPHERE, CAPSULE, CYLINDER, BOX, HULL, LARGE_HULL, SHAPE_KINDS };

typedef struct dice {
  uint64_t key, rolls;
  tp_arena arena;
} dice;

typedef struct shape {
  tp_part part;
  tp_collider collider;
} shape;

static const tp_transform nowhere = {{0, 0, 0}, {0, 0, 0, 1}};

static inline float roll(dice *d, float low, float high) {
  return low + (high - low) * (float)tp_random(d->key, d->rolls++);
}

static inline tp_vec3 roll_vector(dice *d, float low, float high) {
  float x = roll(d, low, high), y = roll(d, low, high);
  return (tp_vec3){x, y, roll(d, low, high)};
}

static inline tp_vec3 roll_direction(dice *d) { return tp_normalize(roll_vector(d, -1, 1)); }

static inline tp_quat roll_rotation(dice *d) {
  tp_vec3 axis = roll_vector(d, -1, 1);
  return tp_quat_normalize((tp_quat){axis.x, axis.y, axis.z, roll(d, -1, 1)});
}

static inline tp_quat turn_about(tp_vec3 axis, float angle) {
  tp_vec3 part = tp_scale(axis, sinf(angle / 2));
  return (tp_quat){part.x, part.y, part.z, cosf(angle / 2)};
}

static inline shape *shape_of(dice *d, tp_part part) {
  shape *made = TP_NEW(&d->arena, shape, 1);
  made->part = part;
  made->part.pose = nowhere;
  assert_true(tp_collider_init(&made->collider, &made->part, 1));
  return made;
}

static inline shape *box_shape(dice *d, tp_vec3 half_size) {
  return shape_of(d, (tp_part){.kind = TP_PART_HULL, .hull = tp_hull_box(&d->arena, half_size)});
}

static inline shape *round_shape(dice *d, tp_part_kind kind, float radius, float half_length) {
  return shape_of(d, (tp_part){.kind = kind, .radius = radius, .half_length = half_length});
}

static inline shape *roll_shape(dice *d, int kind, float scale) {
  tp_vec3 size = roll_vector(d, 0.2f * scale, scale);
  if (kind == BOX) return box_shape(d, size);
  if (kind < BOX) return round_shape(d, (tp_part_kind)kind, size.x, kind == SPHERE ? 0 : size.y);
  tp_dvec3 points[60];
  uint32_t count = kind == HULL ? 12 : 60;
  for (uint32_t i = 0; i < count; i += 2) {
    points[i] = tp_widen(tp_mul(roll_direction(d), size));
    points[i + 1] = tp_dscale(points[i], -roll(d, 0.9f, 1));
  }
  tp_error error = {0};
  const tp_hull *hull = tp_hull_create(&d->arena, points, count, &error);
  assert_non_null(hull);
  tp_error_clear(&error);
  return shape_of(d, (tp_part){.kind = TP_PART_HULL, .hull = hull});
}

// How far a convex part reaches along a unit vector.
static inline float reach_along(const tp_part *part, tp_quat rotation, tp_vec3 direction) {
  tp_vec3 local = tp_unrotate(rotation, direction);
  float reach = fabsf(local.y) * part->half_length;
  if (part->kind == TP_PART_CYLINDER) return reach + hypotf(local.x, local.z) * part->radius;
  if (part->kind != TP_PART_HULL) return reach + part->radius;
  reach = -FLT_MAX;
  for (uint32_t i = 0; i < part->hull->vertex_count; i++) reach = fmaxf(reach, tp_dot(part->hull->vertices[i], local));
  return reach;
}

// 0 on the surface of a convex part, negative inside and positive outside.
static inline float height_over(const tp_part *part, tp_quat rotation, tp_vec3 point) {
  tp_vec3 local = tp_unrotate(rotation, point);
  float out = hypotf(local.x, local.z), up = fabsf(local.y) - part->half_length, height = -FLT_MAX;
  if (part->kind == TP_PART_CYLINDER) return fmaxf(out - part->radius, up);
  if (part->kind != TP_PART_HULL) return hypotf(out, fmaxf(up, 0)) - part->radius;
  for (uint32_t i = 0; i < part->hull->face_count; i++)
    height = fmaxf(height, tp_dot(part->hull->planes[i].normal, local) - part->hull->planes[i].offset);
  return height;
}

static inline uint32_t collide(const tp_encounter *encounter, tp_manifold *manifolds) {
  tp_collide_cache cache = {{0}};
  return tp_collide(encounter, &cache, manifolds);
}

static inline float deepest(const tp_manifold *manifolds, uint32_t count) {
  float least = FLT_MAX;
  for (uint32_t i = 0; i < count; i++)
    for (uint32_t j = 0; j < manifolds[i].point_count; j++) least = fminf(least, manifolds[i].points[j].separation);
  return least;
}

// The least separation that the solver foresees at the end of the step.
static inline float foreseen(const tp_encounter *encounter, const tp_manifold *manifolds, uint32_t count) {
  float least = FLT_MAX;
  for (uint32_t i = 0; i < count; i++)
    least = fminf(least, deepest(&manifolds[i], 1) + tp_dot(manifolds[i].normal, encounter->motion));
  return least;
}

static inline tp_encounter meeting(const shape *a, const shape *b, tp_vec3 offset) {
  return (tp_encounter){.a = &a->collider,
                        .b = &b->collider,
                        .rotation_a = TP_QUAT_IDENTITY,
                        .rotation_b = TP_QUAT_IDENTITY,
                        .offset = offset,
                        .margin = 0.02f};
}

// Brings b in along a direction until it touches a, by bisection.
static inline void bring_to_touch(tp_encounter *encounter, tp_vec3 direction) {
  tp_encounter trial = *encounter;
  float near = 0, far = trial.a->outer_radius + trial.b->outer_radius;
  trial.margin = 0;
  for (int i = 0; i < 22; i++) {
    trial.offset = tp_scale(direction, (near + far) / 2);
    *(tp_overlap(&trial) ? &near : &far) = (near + far) / 2;
  }
  encounter->offset = tp_scale(direction, far);
}
