#include "tests/solver/core/lane_checks.h"

#include "solver/core/lanes.h"
#include "solver/core/random.h"
#include "tests/support/check.h"

typedef struct source {
  uint64_t seed, draws;
} source;

// Of any sign and of many sizes, with some zeros and some repeats.
static float draw(source *from) {
  double kind = tp_random(from->seed, from->draws++), value = 2 * tp_random(from->seed, from->draws++) - 1;
  if (kind < 0.1) return copysignf(0, (float)value);
  if (kind < 0.2) return copysignf(1, (float)value);
  return (float)ldexp(value, (int)(40 * kind) - 24);
}

static void draw_lanes(source *from, tp_lanes *lanes, int count) {
  for (int i = 0; i < count * TP_LANES; i++) lanes[i / TP_LANES][i % TP_LANES] = draw(from);
}

static tp_vec3 lane(tp_lanes3 a, int i) { return (tp_vec3){a.x[i], a.y[i], a.z[i]}; }

#define assert_same(type, actual, expected) \
  do { \
    type actual_ = (actual), expected_ = (expected); \
    assert_memory_equal(&actual_, &expected_, sizeof(type)); \
  } while (0)

static void check_numbers(tp_lanes a, tp_lanes b, tp_lanes c) {
  tp_mask less = tp_less(a, b);
  uint32_t bits = 0;
  for (int i = 0; i < TP_LANES; i++) {
    bits |= (uint32_t)(a[i] < b[i]) << i;
    assert_int_equal(less[i], a[i] < b[i] ? -1 : 0);
    assert_int_equal(tp_positive(a)[i], a[i] > 0 ? -1 : 0);
    assert_same(float, tp_splat(a[0])[i], a[0]);
    assert_same(float, tp_select(less, b, c)[i], a[i] < b[i] ? b[i] : c[i]);
    assert_same(float, tp_keep(less, c)[i], a[i] < b[i] ? c[i] : 0);
    assert_same(float, tp_lanes_min(a, b)[i], tp_min(a[i], b[i]));
    assert_same(float, tp_lanes_max(a, b)[i], tp_max(a[i], b[i]));
    assert_same(float, tp_lanes_clamp(a, b, c)[i], tp_clamp(a[i], b[i], c[i]));
    assert_same(float, tp_lanes_abs(a)[i], fabsf(a[i]));
    assert_same(float, tp_lanes_sqrt(tp_lanes_abs(a))[i], sqrtf(fabsf(a[i])));
    assert_same(float, tp_invert(a)[i], a[i] > 0 ? 1 / a[i] : 0);
    tp_mask alone = {0};
    alone[i] = -1;
    assert_true(tp_any(alone));
  }
  assert_int_equal(tp_bits(less), bits);
  assert_false(tp_any(tp_less(a, a)));
}

static void check_vectors(tp_lanes3 a, tp_lanes3 b, tp_lanes s) {
  tp_lanes33 matrix = {b.x, b.y, b.z, s, a.z, a.x};
  for (int i = 0; i < TP_LANES; i++) {
    tp_vec3 u = lane(a, i), v = lane(b, i);
    assert_same(tp_vec3, lane(tp_add3(a, b), i), tp_add(u, v));
    assert_same(tp_vec3, lane(tp_sub3(a, b), i), tp_sub(u, v));
    assert_same(tp_vec3, lane(tp_mul3(a, b), i), tp_mul(u, v));
    assert_same(tp_vec3, lane(tp_cross3(a, b), i), tp_cross(u, v));
    assert_same(tp_vec3, lane(tp_scale3(a, s), i), tp_scale(u, s[i]));
    assert_same(tp_vec3, lane(tp_add_scaled3(a, b, s), i), tp_add_scaled(u, v, s[i]));
    assert_same(tp_vec3, lane(tp_sub_scaled3(a, b, s), i), tp_sub(u, tp_scale(v, s[i])));
    assert_same(tp_vec3, lane(tp_select3(tp_positive(s), a, b), i), s[i] > 0 ? u : v);
    assert_same(float, tp_dot3(a, b)[i], tp_dot(u, v));
    assert_same(float, tp_length3(a)[i], tp_length(u));
    tp_mat3 scalar = {{v.x, s[i], u.z}, {s[i], v.y, u.x}, {u.z, u.x, v.z}};
    assert_same(tp_vec3, lane(tp_apply33(&matrix, a), i), tp_mat3_apply(scalar, u));
  }
}

// The rows are in another order than their lanes, and only their second four floats are used.
static void check_rows(const tp_lanes columns[4]) {
  alignas(16) float table[TP_LANES][12] = {{0}};
  float *rows[TP_LANES];
  for (int i = 0; i < TP_LANES; i++) rows[i] = table[(3 * i + 1) % TP_LANES];
  tp_lanes back[4], extra;
  tp_scatter4(rows, 4, columns);
  tp_gather4((const float *const *)rows, 4, back);
  assert_memory_equal(back, columns, sizeof back);
  tp_lanes3 vectors = tp_gather3((const float *const *)rows, 4, &extra);
  tp_scatter3(rows, 8, vectors);
  for (int i = 0; i < TP_LANES; i++) {
    float x = columns[0][i], y = columns[1][i], z = columns[2][i];
    const float expected[12] = {0, 0, 0, 0, x, y, z, columns[3][i], x, y, z, 0};
    assert_memory_equal(rows[i], expected, sizeof expected);
    assert_same(float, extra[i], columns[3][i]);
  }
}

static void check_whole_rows(const tp_lanes columns[8]) {
  alignas(32) float table[TP_LANES][8];
  float *rows[TP_LANES];
  for (int i = 0; i < TP_LANES; i++) rows[i] = table[(3 * i + 1) % TP_LANES];
  tp_scatter8(rows, columns);
  for (int i = 0; i < 8 * TP_LANES; i++) assert_same(float, rows[i / 8][i % 8], columns[i % 8][i / 8]);
  tp_lanes back[8];
  tp_gather8((const float *const *)rows, back);
  assert_memory_equal(back, columns, sizeof back);
}

static void check_fours(tp_lanes3 vectors) {
  tp_vec3 points[4], other = lane(vectors, 4);
  for (int i = 0; i < 4; i++) points[i] = lane(vectors, i);
  tp_four3 loaded;
  for (int i = 0; i < 4; i++) loaded.x[i] = points[i].x, loaded.y[i] = points[i].y, loaded.z[i] = points[i].z;
  tp_four3 turned = {loaded.y, loaded.z, loaded.x};
  for (int i = 0; i < 4; i++) {
    tp_vec3 p = points[i];
    assert_same(tp_vec3, tp_four_lane(loaded, i), p);
    assert_same(tp_vec3, tp_four_vector(tp_four_from(p)), p);
    assert_same(float, tp_four_of(other.x)[i], other.x);
    assert_same(float, tp_four_pick(loaded.x < loaded.y, loaded.y, loaded.z)[i], p.x < p.y ? p.y : p.z);
    assert_same(float, tp_four_min(loaded.x, loaded.y)[i], tp_min(p.x, p.y));
    assert_same(float, tp_four_max(loaded.x, loaded.y)[i], tp_max(p.x, p.y));
    assert_same(float, tp_four_clamp(loaded.x, other.x, other.y)[i], tp_clamp(p.x, other.x, other.y));
    assert_same(float, tp_four_sqrt(tp_four_dot(loaded, loaded))[i], tp_length(p));
    assert_same(float, tp_four_dot(loaded, turned)[i], tp_dot(p, (tp_vec3){p.y, p.z, p.x}));
    assert_same(float, tp_four_along(loaded, other)[i], tp_dot(p, other));
  }
  assert_true(tp_four_least(loaded.x) == fminf(fminf(points[0].x, points[1].x), fminf(points[2].x, points[3].x)));
}

void TP_KERNEL(check_lanes)(uint64_t seed) {
  tp_lanes in[8];
  draw_lanes(&(source){.seed = seed}, in, 8);
  tp_lanes3 a = {in[0], in[1], in[2]}, b = {in[3], in[4], in[5]};
  check_numbers(in[0], in[1], in[2]);
  check_vectors(a, b, in[6]);
  check_rows(in);
  check_whole_rows(in);
  check_fours(a);
}
