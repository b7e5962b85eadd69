// The part of a shape inside a box, against a count of sample points.
#include "tests/solver/collision/shapes.h"

#include "solver/forces/immersion.h"

enum { SAMPLES = 20000 };

// Roberts's sequence fills the box far more evenly than random points do.
static tp_immersion count_samples(const tp_part *part, tp_transform pose, tp_box box) {
  tp_box bounds = tp_part_bounds(part, pose);
  tp_vec3 low = tp_highest(bounds.min, box.min), size = tp_sub(tp_lowest(bounds.max, box.max), low);
  tp_immersion sum = {0};
  float cell = size.x * size.y * size.z / SAMPLES;
  for (int i = 0; i < SAMPLES && tp_box_overlaps(bounds, box); i++) {
    tp_dvec3 turns = tp_dscale((tp_dvec3){0.8191725134, 0.6710436067, 0.5497004779}, i);
    tp_vec3 point =
        tp_add(low, tp_mul(size, tp_narrow((tp_dvec3){fmod(turns.x, 1), fmod(turns.y, 1), fmod(turns.z, 1)})));
    if (height_over(part, pose.rotation, tp_sub(point, pose.position)) < 0)
      tp_immersion_add(&sum, (tp_immersion){cell, tp_scale(point, cell)});
  }
  return sum;
}

static tp_immersion immerse(const tp_part *part, tp_transform pose, tp_box box) {
  tp_immersion plain = tp_immerse_part(part, &pose, &box, TP_SIMD_BASELINE),
               best = tp_immerse_part(part, &pose, &box, tp_simd_best());
  assert_memory_equal(&plain, &best, sizeof plain);
  return plain;
}

static const tp_box all = {{-1e6f, -1e6f, -1e6f}, {1e6f, 1e6f, 1e6f}};

static void volume_and_moment_match_the_samples(void **state) {
  (void)state;
  dice d = {.key = 1};
  for (int i = 0; i < 20 * LARGE_HULL; i++) {
    const tp_part *part = &roll_shape(&d, i % LARGE_HULL, 1)->part;
    tp_transform pose = {.position = roll_vector(&d, -0.2f, 0.2f)};
    pose.rotation = i % 3 ? roll_rotation(&d) : TP_QUAT_IDENTITY;
    tp_box box = all;
    box.max.y = roll(&d, -0.3f, 0.6f);
    if (i % 4 > 1) box.min = roll_vector(&d, -1.5f, -0.3f);
    if (i % 4 > 2) box.max = roll_vector(&d, 0, 1);
    tp_immersion found = immerse(part, pose, box), expected = count_samples(part, pose, box);
    float whole = immerse(part, pose, all).volume;
    assert_close(found.volume, expected.volume, 0.015 * whole);
    assert_close(tp_length(tp_sub(found.moment, expected.moment)), 0, 0.01 * whole);
  }
  tp_arena_free(&d.arena);
}

static void eight_octants_add_up_to_the_whole(void **state) {
  (void)state;
  dice d = {.key = 2};
  for (int i = 0; i < 100 * SHAPE_KINDS; i++) {
    const tp_part *part = &roll_shape(&d, i % SHAPE_KINDS, 1)->part;
    tp_transform pose = {.position = roll_vector(&d, -0.5f, 0.5f)};
    pose.rotation = i % 5 ? roll_rotation(&d) : TP_QUAT_IDENTITY;
    tp_immersion whole = immerse(part, pose, all), sum = {0};
    for (int octant = 0; octant < 8; octant++) {
      tp_vec3 far = {octant & 1 ? 9 : -9, octant & 2 ? 9 : -9, octant & 4 ? 9 : -9};
      tp_immersion_add(&sum, immerse(part, pose, tp_box_include((tp_box){0}, far)));
    }
    assert_close(sum.volume, whole.volume, 1e-4 * whole.volume);
    assert_close(tp_length(tp_sub(sum.moment, whole.moment)), 0, 1e-4 * whole.volume);
  }
  tp_arena_free(&d.arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(volume_and_moment_match_the_samples),
      cmocka_unit_test(eight_octants_add_up_to_the_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
