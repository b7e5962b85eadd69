// The narrow phase gives the same answers at every size, and for a small body on a large one.
#include "tests/solver/collision/shapes.h"

static shape *scaled_shape(dice *d, const shape *original, float scale) {
  tp_part part = original->part;
  part.radius *= scale;
  part.half_length *= scale;
  if (part.hull) part.hull = tp_hull_scaled(&d->arena, part.hull, (tp_vec3){scale, scale, scale});
  return shape_of(d, part);
}

static uint32_t collide_scaled(dice *d, const shape *a, const shape *b, tp_encounter e, float scale,
                               tp_manifold *found) {
  e.a = &scaled_shape(d, a, scale)->collider;
  e.b = &scaled_shape(d, b, scale)->collider;
  e.offset = tp_scale(e.offset, scale);
  e.motion = tp_scale(e.motion, scale);
  e.margin *= scale;
  return collide(&e, found);
}

// A power of two changes no digit of a float, so any difference would come from a tolerance in metres.
static void a_scaled_pair_gives_the_scaled_manifold_exactly(void **state) {
  (void)state;
  static const float scales[] = {1.0f / 256, 64};
  uint32_t touching = 0;
  for (int i = 0; i < 30 * SHAPE_KINDS * SHAPE_KINDS; i++) {
    dice d = {.key = (uint64_t)i};
    shape *a = roll_shape(&d, i % SHAPE_KINDS, 1), *b = roll_shape(&d, i / SHAPE_KINDS % SHAPE_KINDS, 1);
    tp_encounter e = meeting(a, b, (tp_vec3){0, 0, 0});
    e.rotation_a = roll_rotation(&d);
    e.rotation_b = roll(&d, 0, 1) < 0.3f ? e.rotation_a : roll_rotation(&d);
    tp_vec3 direction = roll_direction(&d);
    bring_to_touch(&e, direction);
    e.offset = tp_add_scaled(e.offset, direction, roll(&d, -0.03f, 0.03f));
    e.motion = tp_scale(roll_direction(&d), roll(&d, 0, 1) < 0.5f ? 0 : roll(&d, 0, 0.5f));
    tp_manifold expected[TP_MAX_MANIFOLDS], found[TP_MAX_MANIFOLDS];
    uint32_t count = collide_scaled(&d, a, b, e, 1, expected);
    touching += count;
    for (size_t j = 0; j < TP_COUNT(scales); j++) {
      assert_int_equal(collide_scaled(&d, a, b, e, scales[j], found), count);
      if (count == 0) continue;
      assert_close(tp_length(tp_sub(found->normal, expected->normal)), 0, 0);
      assert_int_equal(found->point_count, expected->point_count);
      for (uint32_t k = 0; k < found->point_count; k++) {
        const tp_manifold_point *point = &found->points[k], *original = &expected->points[k];
        assert_close(point->separation, original->separation * scales[j], 0);
        assert_close(tp_length(tp_sub(point->anchor_a, tp_scale(original->anchor_a, scales[j]))), 0, 0);
      }
    }
    tp_arena_free(&d.arena);
  }
  assert_true(touching > 600);
}

static void a_body_of_5_mm_meets_a_floor_of_50_m_as_it_would_a_plane(void **state) {
  (void)state;
  for (int i = 0; i < 300 * SHAPE_KINDS; i++) {
    dice d = {.key = (uint64_t)i};
    shape *body = roll_shape(&d, i % SHAPE_KINDS, 0.0025f), *floor = box_shape(&d, (tp_vec3){25, 1, 25});
    tp_encounter e = meeting(body, floor, (tp_vec3){0, 0, 0});
    e.rotation_b = roll_rotation(&d);
    e.rotation_a = roll(&d, 0, 1) < 0.5f ? e.rotation_b : roll_rotation(&d);
    e.margin = 2e-4f;
    tp_vec3 down = tp_rotate(e.rotation_b, (tp_vec3){0, -1, 0}), place = roll_vector(&d, -24, 24);
    float gap = roll(&d, -2e-5f, 5e-5f);
    place.y = -1 - reach_along(&body->part, e.rotation_a, down) - gap;
    e.offset = tp_rotate(e.rotation_b, place);
    tp_manifold found[TP_MAX_MANIFOLDS];
    assert_int_equal(collide(&e, found), 1);
    assert_close(tp_length(tp_sub(found->normal, down)), 0, 1e-4);
    assert_close(deepest(found, 1), gap, 2e-5); // 2% of the thinnest plate
    tp_arena_free(&d.arena);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_scaled_pair_gives_the_scaled_manifold_exactly),
                                     cmocka_unit_test(a_body_of_5_mm_meets_a_floor_of_50_m_as_it_would_a_plane)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
