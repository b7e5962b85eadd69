// Mass properties, against sums over a grid of points and against known solids.
#include "solver/geometry/mass.h"
#include "tests/solver/collision/shapes.h"

enum { CELLS = 48 };

static void add_point(tp_mass *sum, tp_dvec3 point, double mass) {
  sum->mass += mass;
  sum->center = tp_dadd_scaled(sum->center, point, mass);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      sum->inertia[i][j] +=
          mass * ((i == j) * tp_ddot(point, point) - tp_dcomponent(point, i) * tp_dcomponent(point, j));
}

// Adds a point of each cell that is inside the part, to moments about the origin.
static void add_part(dice *d, tp_mass *sum, const tp_part *part, tp_pose pose, double density) {
  tp_box box = tp_part_bounds(part, nowhere);
  tp_vec3 cell = tp_scale(tp_sub(box.max, box.min), 1.0f / CELLS);
  for (int i = 0; i < CELLS * CELLS * CELLS; i++) {
    int x = i % CELLS, y = i / CELLS % CELLS, z = i / (CELLS * CELLS);
    tp_vec3 point =
        tp_add(box.min, tp_mul(cell, tp_add((tp_vec3){(float)x, (float)y, (float)z}, roll_vector(d, 0, 1))));
    if (height_over(part, TP_QUAT_IDENTITY, point) < 0)
      add_point(sum, tp_pose_point(pose, tp_widen(point)), density * cell.x * cell.y * cell.z);
  }
}

static tp_mass mass_of(const tp_part *part, double density) {
  if (part->kind == TP_PART_HULL) return tp_mass_of_hull(part->hull, density);
  if (part->kind == TP_PART_SPHERE) return tp_mass_of_sphere(part->radius, density);
  if (part->kind == TP_PART_CAPSULE) return tp_mass_of_capsule(part->radius, 2.0 * part->half_length, density);
  return tp_mass_of_cylinder(part->radius, 2.0 * part->half_length, density);
}

static void assert_same_inertia(const tp_mass *actual, const tp_mass *expected, double share) {
  double trace = expected->inertia[0][0] + expected->inertia[1][1] + expected->inertia[2][2];
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) assert_close(actual->inertia[i][j], expected->inertia[i][j], share * trace);
}

static void placed_solids_have_the_moments_of_their_points(void **state) {
  (void)state;
  dice d = {.key = 1};
  for (int round = 0; round < 2 * SHAPE_KINDS; round++) {
    float size = round % 3 == 0 ? 0.005f : round % 3 == 1 ? 1 : 50;
    tp_mass whole = {0}, points = {0};
    for (int i = 0; i <= round / SHAPE_KINDS; i++) {
      const tp_part *part = &roll_shape(&d, (round + i) % SHAPE_KINDS, size)->part;
      tp_pose pose = {tp_widen(roll_vector(&d, -size, size)), tp_dquat_normalize(tp_quat_widen(roll_rotation(&d)))};
      double density = roll(&d, 100, 1000);
      whole = tp_mass_sum(whole, tp_mass_moved(mass_of(part, density), pose));
      add_part(&d, &points, part, pose, density);
    }
    tp_dvec3 center = tp_dscale(points.center, 1 / points.mass);
    assert_close(whole.mass / points.mass, 1, 0.005);
    assert_close(tp_dlength(tp_dsub(whole.center, center)), 0, 0.005 * size);
    add_point(&points, center, -points.mass);
    assert_same_inertia(&whole, &points, 0.004);
  }
  tp_arena_free(&d.arena);
}

static void a_tetrahedron_has_its_known_moments(void **state) {
  (void)state;
  tp_arena arena = {0};
  tp_error error = {0};
  const tp_dvec3 corners[] = {{8, 8, 8}, {9, 8, 8}, {8, 9, 8}, {8, 8, 9}};
  tp_mass mass = tp_mass_of_hull(tp_hull_create(&arena, corners, 4, &error), 6), expected = {0};
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) expected.inertia[i][j] = i == j ? 3.0 / 40 : 1.0 / 80;
  assert_close(mass.volume, 1.0 / 6, 1e-12);
  assert_close(tp_dlength(tp_dsub(mass.center, (tp_dvec3){8.25, 8.25, 8.25})), 0, 1e-12);
  assert_same_inertia(&mass, &expected, 1e-12);
  tp_arena_free(&arena);
}

static void principal_axes_give_the_inertia_back(void **state) {
  (void)state;
  dice d = {.key = 2};
  for (int round = 0; round < 300; round++) {
    // Two or three of the moments are often equal, and one may be a millionth of another.
    double least = round % 5 ? roll(&d, 0.1f, 1) : 1e-6, middle = round % 3 ? 1 : least,
           most = round % 2 ? 1.5 : middle;
    tp_mass own = {.inertia = {{middle, 0, 0}, {0, most, 0}, {0, 0, least}}};
    tp_pose pose = {.rotation = tp_dquat_normalize(tp_quat_widen(roll_rotation(&d)))};
    tp_mass turned = tp_mass_moved(own, pose);
    tp_dvec3 moments = tp_mass_principal(&turned, &pose.rotation);
    assert_close(moments.x / least, 1, 1e-8);
    assert_close(moments.y / middle, 1, 1e-8);
    assert_close(moments.z / most, 1, 1e-8);
    tp_mass back = tp_mass_moved((tp_mass){.inertia = {{moments.x, 0, 0}, {0, moments.y, 0}, {0, 0, moments.z}}}, pose);
    assert_same_inertia(&back, &turned, 1e-10);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(placed_solids_have_the_moments_of_their_points),
                                     cmocka_unit_test(a_tetrahedron_has_its_known_moments),
                                     cmocka_unit_test(principal_axes_give_the_inertia_back)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
