// The joints' rows: Jacobians against finite differences, the lanes against the scalar form, and the window of loads.
#include "tests/solver/collision/shapes.h"

#include "solver/core/trigonometry.h"
#include "solver/rigid/joints/direct/system.h"
#include "solver/rigid/joints/net/measure.h"

enum { DRAWS = 200 };

typedef struct joint_draw {
  tp_pose bodies[2], own[2];
  tp_dtwist velocities[2];
} joint_draw;

static tp_dvec3 any_vector(dice *d, float size) { return tp_widen(roll_vector(d, -size, size)); }

static tp_joint_frames frames_after(const joint_draw *draw, double seconds) {
  tp_pose moved[2];
  for (int side = 0; side < 2; side++) {
    const tp_dtwist *velocity = &draw->velocities[side];
    tp_dquat turn = tp_dquat_from_turn(tp_dscale(velocity->angular, seconds));
    moved[side] = (tp_pose){tp_dadd_scaled(draw->bodies[side].position, velocity->linear, seconds),
                            tp_dquat_mul(turn, draw->bodies[side].rotation)};
  }
  return tp_joint_frames_at((const tp_pose *const[]){&moved[0], &moved[1]}, draw->own);
}

// The frames are turned against each other by up to 2.6 rad, with either sign of the quaternion.
static joint_draw draw_joint(dice *d) {
  joint_draw draw;
  for (int side = 0; side < 2; side++) {
    draw.bodies[side] = (tp_pose){any_vector(d, 2), tp_dquat_from_turn(any_vector(d, 4))};
    draw.own[side] = (tp_pose){any_vector(d, 1), tp_dquat_from_turn(any_vector(d, 4))};
    draw.velocities[side] = (tp_dtwist){any_vector(d, 1), any_vector(d, 1)};
  }
  tp_dvec3 turn = any_vector(d, 1.5f);
  if (any_vector(d, 1).x < 0) turn = tp_dadd_scaled(turn, tp_dnormalize(turn), 2 * TP_PI);
  tp_dquat undo = tp_dquat_inverse(frames_after(&draw, 0).relative);
  draw.own[TP_MOVER].rotation = tp_dquat_mul(draw.own[TP_MOVER].rotation, tp_dquat_mul(undo, tp_dquat_from_turn(turn)));
  return draw;
}

static tp_joint_form form_of(int index) { return (tp_joint_form){(uint8_t)(index / 3), (uint8_t)(index % 3), 0, 0}; }

enum { FORMS = 3 * (TP_MEASURE_ANGLE + 1) };

static void each_jacobian_gives_the_rate_of_its_measure(void **state) {
  (void)state;
  dice d = {.key = 1};
  const double seconds = 1e-6;
  for (int round = 0; round < DRAWS; round++) {
    joint_draw draw = draw_joint(&d);
    tp_joint_frames now = frames_after(&draw, 0), before = frames_after(&draw, -seconds),
                    after = frames_after(&draw, seconds);
    tp_jacobian twist = tp_relative_twist(&draw.velocities[TP_BASE], &draw.velocities[TP_MOVER]), jacobian, unused;
    for (int form = 0; form < FORMS; form++) {
      double value = tp_joint_measure_row(&now, form_of(form), 0, &jacobian);
      double change = tp_joint_measure_row(&after, form_of(form), value, &unused) -
                      tp_joint_measure_row(&before, form_of(form), value, &unused);
      assert_close(tp_jacobian_dot(&jacobian, &twist), change / (2 * seconds), 1e-6);
    }
  }
}

static tp_lanes3 splat_vector(tp_dvec3 a) {
  return (tp_lanes3){tp_splat((float)a.x), tp_splat((float)a.y), tp_splat((float)a.z)};
}
static tp_quats splat_rotation(tp_dquat q) {
  return (tp_quats){splat_vector((tp_dvec3){q.x, q.y, q.z}), tp_splat((float)q.w)};
}

static void assert_lane_is(const tp_lanes3 *lanes, tp_dvec3 expected) {
  assert_close(tp_dlength(tp_dsub(tp_widen(tp_get_lane(lanes, TP_LANES - 1)), expected)), 0, 1e-4);
}

static void the_lanes_measure_as_the_scalar_form_does(void **state) {
  (void)state;
  dice d = {.key = 2};
  for (int round = 0; round < DRAWS; round++) {
    joint_draw draw = draw_joint(&d);
    tp_joint_frames frames = frames_after(&draw, 0);
    tp_joint_poses poses = {.arms = {splat_vector(frames.arms[0]), splat_vector(frames.arms[1])},
                            .gap = splat_vector(frames.gap),
                            .frames = {splat_rotation(frames.base)},
                            .relative = splat_rotation(frames.relative)};
    for (int form = 0; form < FORMS; form++) {
      float near = (float)(round % 5 - 2) * 6.3f;
      tp_row_lanes row = {.value = tp_splat(near)};
      if (tp_joint_form_is_linear(form_of(form)))
        tp_measure_offset(&poses, form_of(form), &row);
      else
        tp_measure_angle(&poses, form_of(form), &row);
      tp_jacobian jacobian;
      assert_close(row.value[TP_LANES - 1], tp_joint_measure_row(&frames, form_of(form), near, &jacobian), 1e-5);
      assert_lane_is(&row.jacobian.linear, jacobian.linear);
      for (int side = 0; side < 2; side++) assert_lane_is(&row.jacobian.angular[side], jacobian.angular[side]);
    }
  }
}

static void only_a_twist_that_jumps_is_counted_anew(void **state) {
  (void)state;
  tp_joint_form form = {TP_MEASURE_TWIST, 1, TP_LAW_LIMIT, 0};
  tp_joint hinge = {.row_count = 1, .rows = &(tp_joint_row){.form = form, .low = -2.8f, .high = 2.8f}};
  assert_close(tp_joint_recount_turns(&hinge, form, 2 * TP_PI - 1, 2.8), -1, 1e-12);
  assert_close(tp_joint_recount_turns(&hinge, form, 1 - 2 * TP_PI, -2.8), 1, 1e-12);
  assert_close(tp_joint_recount_turns(&hinge, form, 3, 2), 3, 0);
  assert_close(tp_joint_recount_turns(&hinge, form, 5.5, 5.5), 5.5, 0);
}

static const float substeps[] = {1 / 3840.0f, 1 / 960.0f, 1 / 240.0f, 1 / 170.0f, 1 / 96.0f};

static void a_steady_force_is_its_own_load(void **state) {
  (void)state;
  const float lengths[] = {1 / 960.0f, 1 / 170.0f, 1 / 96.0f, 1 / 60.0f, 0.25f};
  for (size_t i = 0; i < TP_COUNT(lengths); i++) {
    tp_load_window window = {0};
    for (int substep = 1; substep < 100; substep++) {
      tp_joint_load load = tp_load_window_add(&window, (tp_joint_load){7 * lengths[i], 3 * lengths[i]}, lengths[i]);
      double share = tp_min(60 * lengths[i] * (float)substep, 1);
      assert_close(load.force, 7 * share, 1e-4);
      assert_close(load.torque, 3 * share, 1e-4);
    }
  }
}

static void a_blow_counts_over_a_sixtieth_of_a_second_at_any_phase(void **state) {
  (void)state;
  for (size_t i = 0; i < TP_COUNT(substeps); i++) {
    for (int phase = 0; phase < 20; phase++) {
      tp_load_window window = {0};
      for (int substep = 0; substep < phase; substep++) tp_load_window_add(&window, (tp_joint_load){0}, substeps[i]);
      tp_joint_load blow = {2, 0}, strength = {180, 180};
      assert_close(tp_load_window_add(&window, blow, phase % 2 ? substeps[i] : 0).force, 120, 1e-3);
      assert_close(tp_load_window_room(&window, strength, 0).force, 1, 1e-5);
      assert_close(tp_load_window_add(&window, (tp_joint_load){0}, 1 / 40.0f).force, 0, 0);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_jacobian_gives_the_rate_of_its_measure),
      cmocka_unit_test(the_lanes_measure_as_the_scalar_form_does),
      cmocka_unit_test(only_a_twist_that_jumps_is_counted_anew),
      cmocka_unit_test(a_steady_force_is_its_own_load),
      cmocka_unit_test(a_blow_counts_over_a_sixtieth_of_a_second_at_any_phase),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
