// The sparse factorisation and its order, against systems whose solutions are known.
#include "tests/solver/collision/shapes.h"

#include "solver/linear/sparse_ldlt.h"

#include <string.h>

enum { MAX_NODES = 60, MAX_PAIRS = 200, MAX_SIZE = TP_LDLT_MAX_BLOCK_SIZE };

// Adds g gᵀ for a random g over two nodes, and its product with x to b.
static void add_term(tp_sparse_ldlt *ldlt, dice *d, tp_node_pair pair, const double *x, double *b) {
  size_t n = ldlt->block_size;
  const uint32_t nodes[2] = {pair.a, pair.b};
  double g[2][MAX_SIZE], along = 0;
  for (int side = 0; side < 2; side++) {
    for (size_t i = 0; i < n; i++) {
      g[side][i] = roll_vector(d, -3, 3).x;
      along += g[side][i] * x[nodes[side] * n + i];
    }
  }
  for (int first = 0; first < 2; first++) {
    for (size_t i = 0; i < n; i++) b[nodes[first] * n + i] += g[first][i] * along;
    for (int second = first; second < 2; second++) {
      double block[MAX_SIZE * MAX_SIZE];
      for (size_t i = 0; i < n * n; i++) block[i] = g[first][i / n] * g[second][i % n];
      tp_sparse_ldlt_add(ldlt, nodes[first], nodes[second], block);
    }
  }
}

static void random_systems_are_solved(void **state) {
  (void)state;
  dice d = {.key = 1};
  tp_sparse_ldlt ldlt = {0};
  for (uint32_t round = 0; round < 90; round++) {
    const uint32_t sizes[] = {1, 3, 6};
    uint32_t n = sizes[round % 3], nodes = 1 + round * 7 % MAX_NODES, count = round * 13 % MAX_PAIRS;
    tp_node_pair pairs[MAX_PAIRS];
    for (uint32_t i = 0; i < count; i++) {
      tp_vec3 ends = roll_vector(&d, 0, 1000);
      pairs[i] = (tp_node_pair){(uint32_t)ends.x % nodes, (uint32_t)ends.y % nodes};
    }
    assert_int_equal(tp_sparse_ldlt_analyse(&ldlt, n, nodes, pairs, count, UINT64_MAX), TP_ELIMINATION_DONE);
    for (int reuse = 0; reuse < 2; reuse++) {
      double x[MAX_NODES * MAX_SIZE] = {0}, b[MAX_NODES * MAX_SIZE] = {0};
      tp_sparse_ldlt_clear(&ldlt);
      for (size_t i = 0; i < (size_t)nodes * n; i++) {
        x[i] = roll_vector(&d, -1, 1).x;
        b[i] = x[i];
        tp_sparse_ldlt_block(&ldlt, i / n, i / n)[i % n * (n + 1)] = 1;
      }
      for (uint32_t i = 0; i < count; i++)
        if (pairs[i].a != pairs[i].b) add_term(&ldlt, &d, pairs[i], x, b);
      assert_true(tp_sparse_ldlt_factorise(&ldlt));
      tp_sparse_ldlt_solve(&ldlt, b);
      for (uint32_t i = 0; i < nodes * n; i++) assert_true(fabs(b[i] - x[i]) < 1e-11);
    }
  }
  tp_sparse_ldlt_free(&ldlt);
}

static void an_indefinite_matrix_is_refused(void **state) {
  (void)state;
  tp_sparse_ldlt ldlt = {0};
  assert_int_equal(tp_sparse_ldlt_analyse(&ldlt, 1, 2, &(tp_node_pair){0, 1}, 1, UINT64_MAX), TP_ELIMINATION_DONE);
  tp_sparse_ldlt_clear(&ldlt);
  tp_sparse_ldlt_add(&ldlt, 0, 0, &(double){1});
  tp_sparse_ldlt_add(&ldlt, 1, 1, &(double){1});
  tp_sparse_ldlt_add(&ldlt, 1, 0, &(double){2});
  assert_false(tp_sparse_ldlt_factorise(&ldlt));
  tp_sparse_ldlt_free(&ldlt);
}

static void a_tree_has_no_fill(void **state) {
  (void)state;
  enum { NODES = 3000 };
  static tp_node_pair pairs[NODES - 1];
  for (uint32_t i = 1; i < NODES; i++) pairs[i - 1] = (tp_node_pair){i, i % 2 ? 0 : i / 3};
  tp_elimination elimination = {0};
  assert_int_equal(tp_minimum_degree(&elimination, NODES, pairs, NODES - 1, UINT64_MAX), TP_ELIMINATION_DONE);
  assert_int_equal(elimination.neighbors.count, NODES - 1);
  tp_elimination_free(&elimination);
}

static void a_grid_fills_less_than_its_band_whatever_the_order_of_pairs(void **state) {
  (void)state;
  enum { SIDE = 40, NODES = SIDE * SIDE, PAIRS = 2 * SIDE * (SIDE - 1) };
  static tp_node_pair pairs[PAIRS], reversed[PAIRS];
  uint32_t count = 0;
  for (uint32_t i = 0; i < NODES; i++) {
    if (i % SIDE) pairs[count++] = (tp_node_pair){i, i - 1};
    if (i >= SIDE) pairs[count++] = (tp_node_pair){i, i - SIDE};
  }
  for (uint32_t i = 0; i < PAIRS; i++) reversed[PAIRS - 1 - i] = (tp_node_pair){pairs[i].b, pairs[i].a};
  tp_elimination one = {0}, other = {0};
  assert_int_equal(tp_minimum_degree(&one, NODES, pairs, PAIRS, UINT64_MAX), TP_ELIMINATION_DONE);
  assert_true(one.neighbors.count < NODES * SIDE / 2);
  assert_int_equal(tp_minimum_degree(&other, NODES, reversed, PAIRS, one.work), TP_ELIMINATION_DONE);
  assert_memory_equal(one.order.items, other.order.items, NODES * sizeof(uint32_t));
  assert_int_equal(tp_minimum_degree(&other, NODES, pairs, PAIRS, one.work - 1), TP_ELIMINATION_TOO_DENSE);
  tp_elimination_free(&one);
  tp_elimination_free(&other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_systems_are_solved),
      cmocka_unit_test(an_indefinite_matrix_is_refused),
      cmocka_unit_test(a_tree_has_no_fill),
      cmocka_unit_test(a_grid_fills_less_than_its_band_whatever_the_order_of_pairs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
