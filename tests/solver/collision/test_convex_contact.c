// Contacts, sweeps and rays between convex shapes.
#include "tests/solver/collision/shapes.h"

typedef void pair_check(dice *d, tp_encounter *encounter, float scale);

// Every pair of kinds, at sizes from a millimetre to 100 m, turned at random or squarely, and just touching.
static void for_touching_pairs(uint64_t seed, int poses, pair_check *check) {
  static const float scales[] = {1, 0.001f, 100};
  dice d = {.key = seed};
  for (int i = 0; i < 3 * SHAPE_KINDS * SHAPE_KINDS; i++) {
    float scale = scales[i % 3];
    shape *a = roll_shape(&d, i / 3 % SHAPE_KINDS, scale), *b = roll_shape(&d, i / 3 / SHAPE_KINDS, scale);
    for (int pose = 0; pose < poses; pose++) {
      tp_encounter encounter = meeting(a, b, (tp_vec3){0, 0, 0});
      encounter.margin = 0.02f * scale;
      encounter.rotation_a = roll_rotation(&d);
      encounter.rotation_b = pose % 4 == 0 ? encounter.rotation_a : roll_rotation(&d);
      bring_to_touch(&encounter, roll_direction(&d));
      check(&d, &encounter, scale);
    }
  }
  tp_arena_free(&d.arena);
}

static float gap_along(const tp_encounter *e, tp_vec3 normal) {
  return tp_dot(e->offset, normal) - reach_along(e->a->parts, e->rotation_a, normal) -
         reach_along(e->b->parts, e->rotation_b, tp_neg(normal));
}

static bool both_boxes(const tp_encounter *e) {
  return e->a->parts->hull && e->a->parts->hull->is_box && e->b->parts->hull && e->b->parts->hull->is_box;
}

// A plane between the shapes, and a point of each on it, prove the distance.
static void check_manifold(dice *d, tp_encounter *e, float scale) {
  e->offset = tp_add_scaled(e->offset, tp_normalize(e->offset), scale * roll(d, -0.02f, 0.015f));
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  uint32_t count = collide(e, manifolds);
  if (count == 0 && both_boxes(e)) {
    e->offset = tp_add_scaled(e->offset, tp_normalize(e->offset), 0.02f * scale);
    e->margin = 0;
    assert_false(tp_overlap(e));
    return;
  }
  assert_int_equal(count, 1);
  assert_close(tp_length(manifolds->normal), 1, 1e-5);
  assert_close(deepest(manifolds, 1), gap_along(e, manifolds->normal), (both_boxes(e) ? 0.02 : 0.012) * scale);
  for (const tp_manifold_point *point = manifolds->points; point < manifolds->points + manifolds->point_count;
       point++) {
    bool is_deepest = point->separation == deepest(manifolds, 1);
    float tolerance = (is_deepest ? 0.004f : 0.04f) * scale;
    assert_true(point->separation <= e->margin);
    assert_close(height_over(e->a->parts, e->rotation_a, point->anchor_a), 0, tolerance);
    assert_close(height_over(e->b->parts, e->rotation_b, point->anchor_b), 0, tolerance);
    tp_vec3 between = tp_sub(tp_add(point->anchor_b, e->offset), point->anchor_a);
    assert_close(tp_length(tp_add_scaled(between, manifolds->normal, -point->separation)), 0, 1e-5 * scale);
  }
}

static void points_lie_on_both_shapes(void **state) {
  (void)state;
  for_touching_pairs(1, 100, check_manifold);
}

// Of the edge that leaves a corner of a face.
static tp_vec3 edge_direction(const tp_hull *hull, tp_quat rotation, uint32_t corner) {
  uint32_t face = 0;
  while (hull->face_starts[face + 1] <= corner) face++;
  uint32_t next = corner + 1 < hull->face_starts[face + 1] ? corner + 1 : hull->face_starts[face];
  return tp_rotate(rotation, tp_sub(hull->vertices[hull->corners[next]], hull->vertices[hull->corners[corner]]));
}

static float best_of_all_axes(const tp_encounter *e) {
  const tp_hull *a = e->a->parts->hull, *b = e->b->parts->hull;
  float best = -FLT_MAX;
  for (uint32_t i = 0; i < a->face_count; i++)
    best = fmaxf(best, gap_along(e, tp_rotate(e->rotation_a, a->planes[i].normal)));
  for (uint32_t i = 0; i < b->face_count; i++)
    best = fmaxf(best, gap_along(e, tp_neg(tp_rotate(e->rotation_b, b->planes[i].normal))));
  uint32_t count_a = a->face_starts[a->face_count], count_b = b->face_starts[b->face_count];
  for (uint32_t i = 0; i < count_a * count_b; i++) {
    tp_vec3 normal = tp_normalize(
        tp_cross(edge_direction(a, e->rotation_a, i % count_a), edge_direction(b, e->rotation_b, i / count_a)));
    if (tp_length(normal) > 0) best = fmaxf(best, fmaxf(gap_along(e, normal), gap_along(e, tp_neg(normal))));
  }
  return best;
}

static void check_depth(dice *d, tp_encounter *e, float scale) {
  const tp_hull *a = e->a->parts->hull, *b = e->b->parts->hull;
  if (!a || !b || a->vertex_count + b->vertex_count > 24) return;
  e->offset = tp_add_scaled(e->offset, tp_normalize(e->offset), scale * roll(d, -0.03f, -0.02f));
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  assert_int_equal(collide(e, manifolds), 1);
  assert_close(deepest(manifolds, 1), best_of_all_axes(e), 0.003 * scale);
}

static void overlap_of_hulls_matches_a_search_of_all_axes(void **state) {
  (void)state;
  for_touching_pairs(2, 40, check_depth);
}

static void check_deep_overlap(dice *d, tp_encounter *e, float scale) {
  float share = roll(d, -0.2f, 0.8f);
  e->offset = tp_scale(e->offset, fmaxf(share, 0));
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  assert_int_equal(collide(e, manifolds), 1);
  assert_close(tp_length(manifolds->normal), 1, 1e-5);
  assert_true(deepest(manifolds, 1) < 0);
  assert_close(deepest(manifolds, 1), gap_along(e, manifolds->normal), 0.03 * scale);
}

static void deep_overlaps_give_a_way_out(void **state) {
  (void)state;
  for_touching_pairs(3, 30, check_deep_overlap);
}

static void check_cache(dice *d, tp_encounter *e, float scale) {
  e->offset = tp_add_scaled(e->offset, tp_normalize(e->offset), scale * roll(d, -0.01f, 0.01f));
  tp_manifold cold[TP_MAX_MANIFOLDS], warm[TP_MAX_MANIFOLDS], again[TP_MAX_MANIFOLDS];
  tp_collide_cache cache;
  for (int i = 0; i < 8; i++) cache.bytes[i] = (uint8_t)roll(d, 0, i % 3 ? 12 : 256);
  uint32_t count = collide(e, cold);
  assert_int_equal(tp_collide(e, &cache, warm), count);
  assert_int_equal(tp_collide(e, &cache, again), count);
  assert_close(deepest(warm, count), deepest(cold, count), 0.003 * scale);
  assert_close(deepest(again, count), deepest(cold, count), 0.003 * scale);
}

static void any_cache_gives_the_same_depth(void **state) {
  (void)state;
  for_touching_pairs(4, 30, check_cache);
}

// The shapes touch partway through a long motion, which either runs into the contact or slides past it.
static void check_sweep(dice *d, tp_encounter *e, float scale) {
  tp_hit touch, hit;
  assert_true(tp_cast_collider(e, &touch));
  tp_vec3 contact = e->offset, along = tp_normalize(tp_cross(touch.normal, roll_direction(d)));
  float time = roll(d, 0.3f, 0.7f);
  tp_manifold manifolds[TP_MAX_MANIFOLDS];

  e->motion = tp_scale(tp_add_scaled(along, touch.normal, -roll(d, 0.5f, 2)), 10 * scale);
  e->offset = tp_add_scaled(contact, e->motion, -time);
  uint32_t count = collide(e, manifolds);
  assert_int_equal(count, 1);
  assert_close(deepest(manifolds, 1) / -tp_dot(manifolds->normal, e->motion), time, 0.005);
  assert_close(manifolds->time, time, 0.03);
  assert_true(tp_cast_collider(e, &hit));
  assert_true(hit.time < time && hit.time > time - 0.005f);

  e->motion = tp_scale(along, 10 * scale);
  e->offset = tp_add_scaled(tp_add_scaled(contact, touch.normal, 0.01f * scale), e->motion, -time);
  assert_true(foreseen(e, manifolds, collide(e, manifolds)) > -0.002f * scale);
  e->offset = tp_add_scaled(e->offset, touch.normal, 0.03f * scale);
  assert_false(tp_cast_collider(e, &hit));
  assert_close(tp_cast_cores(e, TP_QUAT_IDENTITY), 1, 0);
}

static void sweeps_find_hits_and_leave_near_misses_alone(void **state) {
  (void)state;
  for_touching_pairs(5, 40, check_sweep);
}

static void rays_stop_on_the_surface(void **state) {
  (void)state;
  dice d = {.key = 6};
  int hits = 0;
  for (int i = 0; i < 10 * SHAPE_KINDS; i++) {
    shape *target = roll_shape(&d, i % SHAPE_KINDS, 1);
    for (int j = 0; j < 50; j++) {
      tp_vec3 from = roll_vector(&d, -1.5f, 1.5f), motion = tp_sub(roll_vector(&d, -0.7f, 0.7f), from);
      bool inside = height_over(&target->part, TP_QUAT_IDENTITY, from) < 0;
      tp_hit hit = {.time = 1};
      if (tp_cast_ray(&target->collider, from, motion, &hit)) {
        hits++;
        assert_false(inside);
        assert_close(height_over(&target->part, TP_QUAT_IDENTITY, hit.point), 0, 1e-5);
        assert_close(tp_dot(hit.point, hit.normal), reach_along(&target->part, TP_QUAT_IDENTITY, hit.normal), 1e-4);
      }
      for (int k = 0; k < 50 && !inside; k++)
        assert_true(height_over(&target->part, TP_QUAT_IDENTITY, tp_add_scaled(from, motion, hit.time * k / 50)) >
                    -1e-5);
    }
  }
  assert_true(hits > 500);
  tp_arena_free(&d.arena);
}

static void bounds_hold_the_shape(void **state) {
  (void)state;
  dice d = {.key = 7};
  for (int i = 0; i < 20 * SHAPE_KINDS; i++) {
    shape *body = roll_shape(&d, i % SHAPE_KINDS, 1);
    tp_quat rotation = roll_rotation(&d);
    tp_box box = tp_collider_bounds(&body->collider, rotation);
    float slack = i % SHAPE_KINDS == LARGE_HULL ? 0.5f : 0;
    assert_close(box.max.x - slack, reach_along(&body->part, rotation, (tp_vec3){1, 0, 0}), slack + 1e-5);
    assert_close(-box.min.y - slack, reach_along(&body->part, rotation, (tp_vec3){0, -1, 0}), slack + 1e-5);
    assert_true(reach_along(&body->part, rotation, roll_direction(&d)) <= body->collider.outer_radius + 1e-5f);
  }
  assert_close(roll_shape(&d, SPHERE, 1)->collider.spin_radius, 0, 0);
  tp_arena_free(&d.arena);
}

static void expect_level_manifold(const tp_encounter *e, uint32_t point_count) {
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  assert_int_equal(collide(e, manifolds), 1);
  assert_int_equal(manifolds->point_count, point_count);
  assert_close(tp_length(tp_sub(manifolds->normal, (tp_vec3){0, -1, 0})), 0, 1e-4);
  for (uint32_t i = 0; i < point_count; i++) assert_close(manifolds->points[i].separation, -0.001, 2e-5);
}

static void resting_shapes_get_their_points(void **state) {
  (void)state;
  dice d = {.key = 8};
  shape *floors[] = {shape_of(&d, (tp_part){.kind = TP_PART_PLANE}), box_shape(&d, (tp_vec3){20, 1, 20})};
  shape *capsule = round_shape(&d, TP_PART_CAPSULE, 0.5f, 1), *cylinder = round_shape(&d, TP_PART_CYLINDER, 0.5f, 0.5f);
  tp_quat lying = turn_about((tp_vec3){1, 0, 0}, TP_PI / 2);
  for (int i = 0; i < 200; i++) {
    tp_vec3 offset = {roll(&d, -9, 9), -0.499f - (float)(i % 2), roll(&d, -9, 9)};
    tp_quat spun = turn_about((tp_vec3){0, 1, 0}, roll(&d, 0, 7));
    tp_encounter e = meeting(box_shape(&d, (tp_vec3){0.3f, 0.5f, 0.7f}), floors[i % 2], offset);
    e.rotation_a = spun;
    expect_level_manifold(&e, 4);
    e.a = &cylinder->collider;
    expect_level_manifold(&e, 4);
    e.rotation_a = tp_quat_mul(lying, spun);
    expect_level_manifold(&e, 2);
    e.a = &capsule->collider;
    expect_level_manifold(&e, 2);
    e.b = i % 2 ? &capsule->collider : &cylinder->collider;
    e.rotation_b = lying;
    e.offset = (tp_vec3){0, -0.999f, roll(&d, -1, 1)};
    expect_level_manifold(&e, 2);
    e = meeting(cylinder, cylinder, (tp_vec3){roll(&d, -0.2f, 0.2f), -0.999f, 0});
    e.rotation_a = spun;
    expect_level_manifold(&e, 4);
  }
  tp_arena_free(&d.arena);
}

static void flush_cubes_touch_only_by_faces_and_keep_their_points(void **state) {
  (void)state;
  dice d = {.key = 9};
  shape *cube = box_shape(&d, (tp_vec3){0.5f, 0.5f, 0.5f});
  for (int cell = 0; cell < 27; cell++) {
    int x = cell % 3 - 1, y = cell / 3 % 3 - 1, z = cell / 9 - 1, steps = x * x + y * y + z * z;
    tp_manifold first[TP_MAX_MANIFOLDS], manifolds[TP_MAX_MANIFOLDS];
    for (int i = 0; i < 50 && steps > 0; i++) {
      tp_encounter e = meeting(cube, cube, tp_add((tp_vec3){x, y, z}, roll_vector(&d, -5e-4f, 5e-4f)));
      e.rotation_b = turn_about(roll_direction(&d), 1e-4f);
      assert_int_equal(collide(&e, manifolds), steps == 1);
      if (steps > 1) continue;
      if (i == 0) *first = *manifolds;
      assert_int_equal(manifolds->point_count, 4);
      for (int j = 0; j < 4; j++)
        assert_close(tp_length(tp_sub(manifolds->points[j].anchor_a, first->points[j].anchor_a)), 0, 0.002);
    }
  }
  tp_arena_free(&d.arena);
}

static void a_box_slides_onto_the_next_tile(void **state) {
  (void)state;
  dice d = {.key = 10};
  shape *cube = box_shape(&d, (tp_vec3){0.5f, 0.5f, 0.5f});
  for (int i = 0; i < 200; i++) {
    tp_encounter e = meeting(cube, cube, (tp_vec3){roll(&d, 0.9f, 1.1f), roll(&d, -1, -0.998f), 0});
    e.motion.x = -0.1f;
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    assert_true(foreseen(&e, manifolds, collide(&e, manifolds)) > -0.0021f);
  }
  tp_arena_free(&d.arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(points_lie_on_both_shapes),
      cmocka_unit_test(overlap_of_hulls_matches_a_search_of_all_axes),
      cmocka_unit_test(deep_overlaps_give_a_way_out),
      cmocka_unit_test(any_cache_gives_the_same_depth),
      cmocka_unit_test(sweeps_find_hits_and_leave_near_misses_alone),
      cmocka_unit_test(rays_stop_on_the_surface),
      cmocka_unit_test(bounds_hold_the_shape),
      cmocka_unit_test(resting_shapes_get_their_points),
      cmocka_unit_test(flush_cubes_touch_only_by_faces_and_keep_their_points),
      cmocka_unit_test(a_box_slides_onto_the_next_tile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
