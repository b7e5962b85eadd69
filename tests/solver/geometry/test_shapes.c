#include "solver/core/random.h"
#include "solver/core/trigonometry.h"
#include "solver/geometry/primitives.h"
#include "solver/geometry/surface.h"
#include "tests/solver/geometry/hull_checks.h"

#include <string.h>

static tp_arena arena;
static tp_error error;

static int clean_up(void **state) {
  (void)state;
  tp_arena_free(&arena);
  tp_error_clear(&error);
  return 0;
}

static void a_turned_cube_of_rounded_points_has_six_faces(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 20; seed++) {
    tp_dvec3 points[8];
    tp_box_polygons((tp_dvec3){1, 1, 1}, points);
    for (int i = 0; i < 8; i++)
      points[i] =
          tp_dadd_scaled(tp_drotate(tp_dquat_from_turn(random_point(seed, 9)), points[i]), random_point(seed, i), 1e-6);
    tp_hull *hull = tp_hull_create(&arena, points, 8, &error);
    assert_sound_hull(hull);
    assert_int_equal(hull->face_count, 6);
    assert_false(hull->is_box);
    assert_close(hull_volume(hull), 1, 1e-5);
  }
}

static void simplified_hulls_keep_their_volume(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 24; seed++) {
    uint32_t count = seed ? 3000 : 50000;
    tp_dvec3 *points = TP_NEW(&arena, tp_dvec3, count), radii = {1, seed % 2 ? 0.01 : 1, seed % 3 ? 1 : 30};
    tp_dquat rotation = tp_dquat_from_turn(tp_dscale(random_point(seed, count), 4));
    for (uint32_t i = 0; i < count; i++)
      points[i] = tp_drotate(rotation, tp_dmul(tp_dnormalize(random_point(seed, i)), radii));
    tp_hull *hull = tp_hull_create(&arena, points, count, &error);
    assert_sound_hull(hull);
    assert_in_range(hull->face_count, 12, 70);
    assert_close(hull_volume(hull) / (4 * TP_PI / 3 * radii.y * radii.z), 1, 0.015);
  }
  assert_int_equal(error.warning_count, 0);
}

static void a_simplified_hull_keeps_its_flat_base(void **state) {
  (void)state;
  tp_dvec3 points[2000];
  for (int i = 0; i < 2000; i++) {
    points[i] = tp_dnormalize(random_point(1, i));
    points[i].y = tp_dmax(points[i].y, -0.8);
  }
  assert_close(tp_hull_create(&arena, points, 2000, &error)->bounds.min.y, -0.8, 1e-5);
}

static void flat_points_become_a_thin_solid(void **state) {
  (void)state;
  const tp_dvec3 points[] = {{1, 1, 1}, {2, 1, 1}, {1, 2, 3}};
  const char *causes[] = {"one place", "on a line", "in a plane"};
  for (uint32_t i = 0; i < 3; i++) {
    assert_sound_hull(tp_hull_create(&arena, points, i + 1, &error));
    assert_non_null(strstr(error.warnings[i], causes[i]));
  }
}

static void a_mirrored_box_has_the_inertia_of_a_box(void **state) {
  (void)state;
  tp_hull *box = tp_hull_scaled(&arena, tp_hull_box(&arena, (tp_vec3){0.5f, 0.5f, 0.5f}), (tp_vec3){2, -3, 1});
  assert_sound_hull(box);
  assert_true(box->is_box);
  tp_pose pose = {{1, 2, 3}, tp_dquat_from_degrees((tp_dvec3){20, 50, 70})};
  tp_mass mass = tp_mass_moved(tp_mass_of_hull(box, 2), pose);
  tp_dquat axes;
  tp_dvec3 moments = tp_mass_principal(&mass, &axes);
  assert_close(mass.mass, 12, 1e-6);
  assert_close(tp_dlength(tp_dsub(moments, (tp_dvec3){5, 10, 13})), 0, 1e-6);
  assert_close(fabs(tp_dunrotate(pose.rotation, tp_drotate(axes, (tp_dvec3){1, 0, 0})).y), 1, 1e-9);
  tp_mass pair =
      tp_mass_sum(tp_mass_of_hull(box, 2), tp_mass_moved(tp_mass_of_hull(box, 2), (tp_pose){{2, 0, 0}, {0, 0, 0, 1}}));
  assert_close(pair.center.x, 1, 1e-9);
  assert_close(pair.inertia[1][1], 24.0 * 17 / 12, 1e-6);
}

static void round_shapes_agree_with_their_meshes(void **state) {
  (void)state;
  tp_mesh *meshes[] = {tp_mesh_sphere(1, &error), tp_mesh_capsule(1, 3, &error), tp_mesh_cylinder(1, 3, &error)};
  tp_mass masses[] = {tp_mass_of_sphere(1, 1), tp_mass_of_capsule(1, 3, 1), tp_mass_of_cylinder(1, 3, 1)};
  for (int i = 0; i < 3; i++) {
    tp_mass faceted = tp_mass_of_hull(tp_mesh_hull(meshes[i], &error), 1);
    for (int axis = 0; axis < 3; axis++)
      assert_close(faceted.inertia[axis][axis] / masses[i].inertia[axis][axis], 1, 0.04);
    tp_mesh *mirrored = tp_mesh_transformed(meshes[i], (tp_dvec3){1, -1, 1}, TP_POSE_IDENTITY, &error);
    tp_mesh *both = tp_mesh_joined((tp_mesh *[]){meshes[i], mirrored}, 2, &error);
    assert_close(enclosed_volume(mirrored) / masses[i].volume, 1, 0.02);
    assert_close(enclosed_volume(both), 2 * enclosed_volume(meshes[i]), 1e-9);
    tp_mesh_release(both), tp_mesh_release(mirrored), tp_mesh_release(meshes[i]);
  }
}

static void concave_faces_are_cut_inside_their_outline(void **state) {
  (void)state;
  enum { CORNERS = 40 };
  for (uint64_t seed = 0; seed < 20; seed++) {
    tp_dvec3 points[CORNERS];
    uint32_t corners[CORNERS];
    for (uint32_t i = 0; i < CORNERS; i++) {
      double angle = 2 * TP_PI * i / CORNERS, radius = 0.1 + tp_random(seed, i);
      points[i] = (tp_dvec3){radius * tp_sin(angle), 0, radius * tp_cos(angle)}, corners[i] = i;
    }
    tp_mesh_data data = {.points = points,
                         .face_starts = (uint32_t[]){0, CORNERS},
                         .corners = corners,
                         .point_count = CORNERS,
                         .face_count = 1};
    tp_mesh *mesh = tp_mesh_create(&data, &error);
    double area = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) area += tp_dlength(triangle_area(mesh, i));
    assert_close(area, tp_mesh_face_area(&data, 0).y, 1e-12);
    tp_mesh_release(mesh);
  }
}

static void a_surface_joins_seams(void **state) {
  (void)state;
  tp_dvec3 points[] = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}, {1, -0.0, 0}, {0, 0, 1}, {1, 0, 1}};
  tp_mesh_data data = {.points = points,
                       .face_starts = (uint32_t[]){0, 3, 6, 9},
                       .corners = (uint32_t[]){0, 1, 2, 3, 4, 5, 0, 2, 3},
                       .point_count = 6,
                       .face_count = 3};
  tp_mesh *mesh = tp_mesh_create(&data, &error);
  tp_surface *surface = tp_surface_create(mesh, (tp_dvec3){1, 1, 1}, &error);
  assert_int_equal(surface->triangle_count, 2);
  assert_memory_equal(surface->triangles[0].neighbours, ((uint32_t[]){TP_NONE, 1, TP_NONE}), sizeof(uint32_t[3]));
  assert_close(surface->triangles[1].normal.y, 1, 0);
  tp_surface_destroy(surface);
  tp_mesh_release(mesh);
}

#define TEST(name) cmocka_unit_test_teardown(name, clean_up)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_turned_cube_of_rounded_points_has_six_faces), TEST(simplified_hulls_keep_their_volume),
      TEST(a_simplified_hull_keeps_its_flat_base),         TEST(flat_points_become_a_thin_solid),
      TEST(a_mirrored_box_has_the_inertia_of_a_box),       TEST(round_shapes_agree_with_their_meshes),
      TEST(concave_faces_are_cut_inside_their_outline),    TEST(a_surface_joins_seams)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
