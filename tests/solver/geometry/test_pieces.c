#include "solver/core/random.h"
#include "solver/geometry/parts.h"
#include "solver/geometry/pieces.h"
#include "solver/geometry/primitives.h"
#include "solver/geometry/sphere.h"
#include "tests/solver/geometry/hull_checks.h"

static tp_error error;

static tp_mesh *cube_at(tp_dvec3 position) {
  tp_mesh *cube = tp_mesh_box((tp_dvec3){1, 1, 1}, &error);
  tp_mesh *moved = tp_mesh_transformed(cube, (tp_dvec3){1, 1, 1}, (tp_pose){position, TP_DQUAT_IDENTITY}, &error);
  tp_mesh_release(cube);
  return moved;
}

// Cubes 0 and 1 share part of a face, 1 and 2 part of an edge, and 3 is apart.
static tp_mesh *four_cubes(const tp_mesh_group *groups, uint32_t group_count) {
  tp_mesh *cubes[] = {cube_at((tp_dvec3){0}), cube_at((tp_dvec3){1, 0.5, 0}), cube_at((tp_dvec3){2, 1.5, 0.1}),
                      cube_at((tp_dvec3){5, 0, 0})};
  tp_mesh *joined = tp_mesh_joined(cubes, 4, &error);
  tp_mesh_data data = joined->data;
  data.groups = groups, data.group_count = group_count;
  tp_mesh *mesh = tp_mesh_create(&data, &error);
  for (int i = 0; i < 4; i++) tp_mesh_release(cubes[i]);
  tp_mesh_release(joined);
  return mesh;
}

static uint32_t count_parts(const tp_mesh_group *groups, uint32_t group_count, tp_part_marks marks) {
  tp_mesh *mesh = four_cubes(groups, group_count);
  tp_mesh_parts parts = {0};
  assert_true(tp_mesh_split(mesh, marks, &parts, &error));
  uint32_t count = parts.count;
  assert_int_equal(parts.items[count - 1].mesh->data.point_count, 8);
  tp_mesh_parts_free(&parts);
  tp_mesh_release(mesh);
  return count;
}

static void marked_groups_come_before_other_parts(void **state) {
  (void)state;
  const uint32_t faces[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const tp_mesh_group groups[] = {{"both", faces, 12}, {"Newton_a", faces, 6}, {"Explode_b", faces + 6, 6}};
  assert_int_equal(count_parts(NULL, 0, TP_MARKS_COMPOUND), 4);
  assert_int_equal(count_parts(groups, 1, TP_MARKS_COMPOUND), 3);
  assert_int_equal(count_parts(groups, 2, TP_MARKS_PIECES), 4);
  assert_int_equal(count_parts(groups, 3, TP_MARKS_COMPOUND), 2);
  assert_int_equal(count_parts(groups, 3, TP_MARKS_PIECES), 1);
}

static void pieces_touch_by_faces_only(void **state) {
  (void)state;
  tp_mesh *mesh = four_cubes(NULL, 0);
  tp_pieces cut = {0};
  assert_true(tp_pieces_from_groups(mesh, NULL, &cut, &error));
  assert_close(cut.pieces.items[3].origin.x, 5, 1e-6);
  assert_close(cut.pieces.items[3].mesh->max.x, 0.5, 1e-6);
  assert_int_equal(cut.touches.count, 1);
  assert_close(cut.touches.items[0].area, 0.5, 0.02);
  assert_close(tp_dlength(tp_dsub(cut.touches.items[0].center, (tp_dvec3){0.5, 0.25, 0})), 0, 0.01);
  assert_close(cut.touches.items[0].normal.x, 1, 1e-6);
  tp_pieces_free(&cut);
  tp_mesh_release(mesh);
}

static void assert_apart(const tp_piece *a, const tp_piece *b) {
  for (uint32_t i = 0; i < a->hull_count * b->hull_count; i++) {
    const tp_hull *own = a->hulls[i % a->hull_count], *other = b->hulls[i / a->hull_count];
    for (uint32_t vertex = 0; vertex < own->vertex_count; vertex++) {
      tp_vec3 point = tp_add(own->vertices[vertex], tp_narrow(tp_dsub(a->origin, b->origin)));
      bool outside = false;
      for (uint32_t face = 0; face < other->face_count && !outside; face++)
        outside = tp_dot(other->planes[face].normal, point) > other->planes[face].offset - 1e-4f;
      assert_true(outside);
    }
  }
}

typedef struct volumes {
  double hulls, meshes;
} volumes;

static volumes cut_and_check(const tp_cutting *cutting) {
  tp_pieces cut = {0};
  assert_true(tp_pieces_from_voronoi(cutting, &cut, &error));
  assert_int_equal(cut.pieces.count, cutting->count);
  assert_true(cut.touches.count >= cutting->count - 1);
  volumes sums = {0};
  for (const tp_piece *piece = cut.pieces.items; piece < cut.pieces.items + cut.pieces.count; piece++) {
    tp_mass mass = {0};
    for (uint32_t i = 0; i < piece->hull_count; i++) {
      assert_sound_hull(piece->hulls[i]);
      mass = tp_mass_sum(mass, tp_mass_of_hull(piece->hulls[i], 1));
    }
    assert_close(tp_dlength(mass.center), 0, 1e-3);
    sums.hulls += mass.volume, sums.meshes += enclosed_volume(piece->mesh);
  }
  for (uint32_t i = 0; i < cut.touches.count; i++)
    assert_apart(&cut.pieces.items[cut.touches.items[i].a], &cut.pieces.items[cut.touches.items[i].b]);
  tp_pieces_free(&cut);
  assert_int_equal(error.warning_count, 0);
  return sums;
}

static void voronoi_pieces_add_up_to_the_whole(void **state) {
  (void)state;
  tp_mesh *meshes[] = {tp_mesh_box((tp_dvec3){3, 2, 0.02}, &error), tp_mesh_sphere(1, &error), four_cubes(NULL, 0)};
  for (uint32_t i = 0; i < 12; i++) {
    const tp_hull *hull = tp_mesh_hull(meshes[i % 3], &error);
    volumes sums = cut_and_check(
        &(tp_cutting){.surface = meshes[i % 3], .hulls = &hull, .hull_count = 1, .count = 1 + i * i / 2, .seed = i});
    assert_close(sums.hulls / hull_volume(hull), 1, 1e-4);
    assert_close(sums.meshes / enclosed_volume(meshes[i % 3]), 1, 1e-4);
  }
  for (int i = 0; i < 3; i++) tp_mesh_release(meshes[i]);
}

static void a_shell_is_hollow(void **state) {
  (void)state;
  tp_mesh *meshes[] = {tp_mesh_box((tp_dvec3){1, 1, 1}, &error), tp_mesh_sphere(0.5, &error),
                       tp_mesh_square(1, &error)};
  for (uint32_t i = 0; i < 3; i++) {
    double expected = i == 2 ? 0.05 : enclosed_volume(meshes[i]) * (1 - 0.9 * 0.9 * 0.9);
    volumes sums = cut_and_check(&(tp_cutting){.surface = meshes[i], .count = 30, .thickness = 0.05, .seed = i});
    assert_close(sums.meshes / expected, 1, 0.01);
    assert_close(sums.hulls / expected, 1.15, 0.16);
    tp_mesh_release(meshes[i]);
  }
}

static void the_smallest_sphere_is_found(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 50; seed++) {
    tp_dvec3 points[200], center = {7, -3, 2};
    for (uint64_t i = 0; i < 200; i++) {
      tp_dvec3 direction = tp_dnormalize(tp_dmul(random_point(seed, i), (tp_dvec3){1, seed % 2, 1}));
      points[i] = tp_dadd_scaled(center, direction, i % 4 ? 2 * tp_random(seed, i) : 2);
    }
    tp_sphere sphere = tp_smallest_sphere(points, 200);
    assert_close(sphere.radius, 2, 1e-7);
    assert_close(tp_dlength(tp_dsub(sphere.center, center)), 0, 1e-6);
  }
  assert_close(tp_smallest_sphere((tp_dvec3[]){{0, 0.1, 0}, {-1, 0, 0}, {1, 0, 0}}, 3).radius, 1, 1e-12);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(marked_groups_come_before_other_parts), cmocka_unit_test(pieces_touch_by_faces_only),
      cmocka_unit_test(voronoi_pieces_add_up_to_the_whole), cmocka_unit_test(a_shell_is_hollow),
      cmocka_unit_test(the_smallest_sphere_is_found)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
