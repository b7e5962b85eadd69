// Conjugate gradients, symmetric 3 by 3 matrices and the best-fit rotation, against systems whose answers are known.
#include "tests/support/check.h"
#include "tests/support/random.h"

#include "solver/linear/best_fit_rotation.h"
#include "solver/linear/conjugate_gradients.h"
#include "solver/linear/symmetric.h"

enum { SIZE = 40 };

static double roll(uint64_t *state) { return (double)(next_random(state) >> 11) / (1ull << 52) - 1; }

static tp_dvec3 roll_vector(uint64_t *state) {
  double x = roll(state), y = roll(state);
  return (tp_dvec3){x, y, roll(state)};
}

static tp_dquat roll_rotation(uint64_t *state) {
  tp_dvec3 axis = roll_vector(state);
  return tp_dquat_normalize((tp_dquat){axis.x, axis.y, axis.z, roll(state)});
}

// The second difference along a string with held ends, and the context on the diagonal besides.
static void stretch_string(void *context, const double *x, double *product) {
  for (int i = 0; i < SIZE; i++)
    product[i] = (2 + *(const double *)context) * x[i] - (i ? x[i - 1] : 0) - (i + 1 < SIZE ? x[i + 1] : 0);
}

static void halve(void *context, const double *residual, double *result) {
  (void)context;
  for (int i = 0; i < SIZE; i++) result[i] = residual[i] / 2;
}

static tp_convergence load_string(double shift, uint32_t iterations, double solution[SIZE]) {
  double residual[SIZE], scratch[2 * SIZE];
  for (int i = 0; i < SIZE; i++) solution[i] = 0;
  for (int i = 0; i < SIZE; i++) residual[i] = 1;
  tp_linear_system system = {SIZE, &shift, stretch_string, halve, .tolerance = 1e-12, .max_iterations = iterations};
  return tp_conjugate_gradients(&system, solution, residual, scratch);
}

static void a_loaded_string_hangs_in_a_parabola(void **state) {
  (void)state;
  double sag[SIZE];
  assert_int_equal(load_string(0, SIZE, sag), TP_CONVERGED);
  for (int i = 0; i < SIZE; i++) assert_close(sag[i], (i + 1) * (SIZE - i) / 2.0, 1e-8);
}

static void conjugate_gradients_tell_why_they_stop(void **state) {
  (void)state;
  double sag[SIZE];
  assert_int_equal(load_string(0, 3, sag), TP_UNFINISHED);
  assert_int_equal(load_string(-1, SIZE, sag), TP_INDEFINITE);
}

static void a_symmetric_solve_undoes_the_product(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int i = 0; i < 200; i++) {
    tp_dvec3 stiff = roll_vector(&seed), wanted = roll_vector(&seed), found;
    tp_symmetric matrix = tp_symmetric_add(tp_symmetric_diagonal(1), tp_symmetric_outer(stiff, stiff, 1e6));
    assert_true(tp_symmetric_solve(matrix, tp_symmetric_apply(&matrix, wanted), &found));
    assert_close(tp_dlength(tp_dsub(found, wanted)), 0, 1e-8);
  }
  tp_dvec3 found;
  assert_false(tp_symmetric_solve((tp_symmetric){1, 1, 1, 2, 0, 0}, (tp_dvec3){1, 2, 3}, &found));
  assert_close(tp_dlength(found), 0, 0);
}

static double distance_between(tp_dquat a, tp_dquat b) {
  tp_dquat between = tp_dquat_mul(a, tp_dquat_inverse(b));
  return tp_dlength((tp_dvec3){between.x, between.y, between.z});
}

static void the_best_fit_finds_a_rotation_from_any_guess(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (int i = 0; i < 500; i++) {
    tp_dquat wanted = roll_rotation(&seed);
    tp_alignment sums = {0};
    for (int j = 0; j < 8; j++) {
      tp_dvec3 from = tp_dmul(roll_vector(&seed), (tp_dvec3){1, i % 2, 1});
      tp_alignment_add(&sums, from, tp_drotate(wanted, from), 3);
    }
    assert_close(distance_between(tp_alignment_rotation(&sums, roll_rotation(&seed)), wanted), 0, 1e-7);
  }
}

static void a_mirrored_shape_flips_its_thinnest_axis(void **state) {
  (void)state;
  tp_alignment sums = {{3, 0, 0}, {0, -2, 0}, {0, 0, 1}};
  assert_close(distance_between(tp_alignment_rotation(&sums, TP_DQUAT_IDENTITY), (tp_dquat){1, 0, 0, 0}), 0, 1e-7);
}

static void a_line_keeps_the_guessed_turn_about_itself(void **state) {
  (void)state;
  tp_alignment sums = {.x = {1, 0, 0}};
  tp_dquat guess = {0.6, 0, 0, 0.8};
  assert_close(distance_between(tp_alignment_rotation(&sums, guess), guess), 0, 1e-7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loaded_string_hangs_in_a_parabola),
      cmocka_unit_test(conjugate_gradients_tell_why_they_stop),
      cmocka_unit_test(a_symmetric_solve_undoes_the_product),
      cmocka_unit_test(the_best_fit_finds_a_rotation_from_any_guess),
      cmocka_unit_test(a_mirrored_shape_flips_its_thinnest_axis),
      cmocka_unit_test(a_line_keeps_the_guessed_turn_about_itself),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
