// Contacts, sweeps and rays against triangle surfaces and compounds.
#include "tests/solver/collision/shapes.h"

#include "solver/geometry/primitives.h"

typedef float height_field(float x, float z);

static float flat(float x, float z) { return 0 * (x + z); }
static float ramp(float x, float z) { return fmaxf(0.5f * x, 0 * z); }
static float hills(float x, float z) { return 0.4f * sinf(1.3f * x) * cosf(1.1f * z); }

static shape *surface_shape(dice *d, tp_mesh *mesh) {
  tp_error error = {0};
  tp_surface *surface = tp_surface_create(mesh, (tp_dvec3){1, 1, 1}, &error);
  assert_non_null(surface);
  tp_mesh_release(mesh);
  return shape_of(d, (tp_part){.kind = TP_PART_SURFACE, .surface = surface});
}

// 10 m square, with its cells wound and cut either way.
static shape *ground(dice *d, uint32_t cells, height_field *height) {
  uint32_t side = cells + 1, *starts = TP_NEW(&d->arena, uint32_t, cells * cells + 1);
  uint32_t *corners = TP_NEW(&d->arena, uint32_t, (size_t)4 * cells * cells);
  tp_dvec3 *points = TP_NEW(&d->arena, tp_dvec3, (size_t)side * side);
  for (uint32_t i = 0; i < side * side; i++) {
    uint32_t row = i / side;
    float x = 10.0f * (float)(i % side) / (float)cells - 5, z = 10.0f * (float)row / (float)cells - 5;
    points[i] = (tp_dvec3){x, height(x, z), z};
  }
  for (uint32_t i = 0; i < cells * cells; i++) {
    uint32_t base = i / cells * side + i % cells, quad[4] = {base, base + side, base + side + 1, base + 1};
    uint32_t first = (uint32_t)roll(d, 0, 4), step = roll(d, 0, 1) < 0.5f ? 1 : 3;
    for (uint32_t j = 0; j < 4; j++) corners[4 * i + j] = quad[(first + j * step) % 4];
    starts[i + 1] = 4 * (i + 1);
  }
  tp_mesh_data data = {.points = points,
                       .face_starts = starts,
                       .corners = corners,
                       .point_count = side * side,
                       .face_count = cells * cells};
  tp_error error = {0};
  return surface_shape(d, tp_mesh_create(&data, &error));
}

static void finish(dice *d, shape *surface) {
  tp_surface_destroy((tp_surface *)surface->part.surface);
  tp_arena_free(&d->arena);
}

static void slide_over_flat_mesh(uint32_t cells, int count) {
  dice d = {.key = cells};
  shape *floor = ground(&d, cells, flat);
  for (int i = 0; i < count; i++) {
    shape *body = roll_shape(&d, i % SHAPE_KINDS, 0.7f);
    tp_vec3 down = {0, i / SHAPE_KINDS % 2 ? 1 : -1, 0};
    float gap = roll(&d, -0.004f, 0.004f), speed = i % 5 ? roll(&d, 0, 0.5f) : 0;
    tp_encounter e = meeting(body, floor, tp_mul(roll_vector(&d, -2, 2), (tp_vec3){1, 0, 1}));
    e.rotation_a = i % 7 < 3 ? turn_about(down, roll(&d, 0, 7)) : roll_rotation(&d);
    e.offset = tp_add_scaled(e.offset, down, reach_along(&body->part, e.rotation_a, down) + gap);
    e.motion = tp_add_scaled(tp_mul(roll_direction(&d), (tp_vec3){speed, 0, speed}), down, -roll(&d, 0, 0.003f));
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    assert_int_equal(collide(&e, manifolds), 1);
    assert_close(tp_length(tp_sub(manifolds->normal, down)), 0, 1e-5);
    assert_close(deepest(manifolds, 1), gap, 5e-4);
    if (i % SHAPE_KINDS == SPHERE) assert_int_equal(manifolds->point_count, 1);
    if (i % SHAPE_KINDS == BOX && i % 7 < 3) assert_int_equal(manifolds->point_count, 4);
  }
  finish(&d, floor);
}

static void a_flat_mesh_acts_as_a_plane_on_both_sides(void **state) {
  (void)state;
  slide_over_flat_mesh(1, 500);
  slide_over_flat_mesh(12, 2000);
  slide_over_flat_mesh(200, 40);
}

static void a_closed_mesh_acts_as_the_solid(void **state) {
  (void)state;
  dice d = {.key = 2};
  tp_error error = {0};
  shape *shell = surface_shape(&d, tp_mesh_box((tp_dvec3){2, 1, 3}, &error));
  shape *solid = box_shape(&d, (tp_vec3){1, 0.5f, 1.5f});
  for (int i = 0; i < 2000; i++) {
    tp_encounter e = meeting(roll_shape(&d, i % SHAPE_KINDS, 0.7f), solid, (tp_vec3){0, 0, 0});
    e.rotation_a = roll_rotation(&d);
    e.rotation_b = roll_rotation(&d);
    tp_vec3 direction = roll_direction(&d);
    bring_to_touch(&e, direction);
    e.offset = tp_add_scaled(e.offset, direction, roll(&d, -0.01f, 0));
    tp_manifold expected[TP_MAX_MANIFOLDS], manifolds[TP_MAX_MANIFOLDS];
    if (collide(&e, expected) == 0) continue;
    e.b = &shell->collider;
    assert_close(deepest(manifolds, collide(&e, manifolds)), deepest(expected, 1), 0.005);
  }
  finish(&d, shell);
}

static void falling_bodies_meet_hills_on_time(void **state) {
  (void)state;
  dice d = {.key = 3};
  shape *land = ground(&d, 24, hills);
  for (int i = 0; i < 1000; i++) {
    tp_encounter e = meeting(roll_shape(&d, i % SHAPE_KINDS, 0.7f), land, (tp_vec3){roll(&d, -2, 2), -2, 0});
    e.rotation_a = roll_rotation(&d);
    e.motion = tp_add(roll_vector(&d, -1, 1), (tp_vec3){0, 4, 0});
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    float time = 1;
    for (uint32_t j = collide(&e, manifolds); j-- > 0;)
      time = fminf(time, deepest(&manifolds[j], 1) / -tp_dot(manifolds[j].normal, e.motion));
    tp_hit hit;
    e.margin = 0;
    assert_true(tp_cast_collider(&e, &hit));
    assert_close(time, hit.time, 0.005);
    float guard = tp_cast_cores(&e, TP_QUAT_IDENTITY);
    assert_true(guard > hit.time && guard < 1);
  }
  finish(&d, land);
}

static float swell(float x, float z) { return 0.12f * sinf(1.3f * x) * cosf(1.1f * z); }

// The body starts a short way before its first touch, so that its corners, its edges or its face meet the hills.
static void close_on_gentle_hills(uint32_t cells) {
  dice d = {.key = cells};
  shape *land = ground(&d, cells, swell);
  for (int i = 0; i < 3000; i++) {
    shape *body = roll_shape(&d, i % SHAPE_KINDS, 0.7f);
    tp_encounter e = meeting(body, land, (tp_vec3){roll(&d, -2, 2), -2, roll(&d, -2, 2)});
    e.rotation_a = i % 3 ? roll_rotation(&d) : turn_about(roll_direction(&d), roll(&d, 0, 0.2f));
    e.motion = tp_add(roll_vector(&d, -1, 1), (tp_vec3){0, 4, 0});
    float margin = e.margin, gap = roll(&d, 0, 0.01f);
    tp_hit hit;
    e.margin = 0;
    assert_true(tp_cast_collider(&e, &hit));
    e.margin = margin;
    e.offset = tp_add_scaled(e.offset, e.motion, hit.time - gap);
    e.motion = tp_scale(e.motion, 0.02f);
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    float time = FLT_MAX;
    for (uint32_t j = collide(&e, manifolds); j-- > 0;)
      time = fminf(time, deepest(&manifolds[j], 1) / -tp_dot(manifolds[j].normal, e.motion));
    assert_close(time * 0.08, gap * 4, 0.002);
  }
  finish(&d, land);
}

static void slow_bodies_meet_gentle_hills_on_time(void **state) {
  (void)state;
  close_on_gentle_hills(12);
  close_on_gentle_hills(60);
}

static void a_sliding_box_sees_the_foot_of_a_ramp(void **state) {
  (void)state;
  dice d = {.key = 4};
  shape *land = ground(&d, 10, ramp), *cube = box_shape(&d, (tp_vec3){0.5f, 0.5f, 0.5f});
  for (int i = 0; i < 100; i++) {
    float distance = roll(&d, 0.001f, 0.15f);
    tp_encounter e = meeting(cube, land, (tp_vec3){0.5f + distance, -0.499f, roll(&d, -2, 2)});
    e.motion.x = -0.2f;
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    assert_close(foreseen(&e, manifolds, collide(&e, manifolds)), (distance - 0.2) / sqrt(5), 0.002);
  }
  finish(&d, land);
}

static void a_sunken_body_goes_back_to_the_side_of_its_centre(void **state) {
  (void)state;
  dice d = {.key = 5};
  shape *floor = ground(&d, 12, flat);
  for (int i = 0; i < 600; i++) {
    shape *body = roll_shape(&d, i % SHAPE_KINDS, 0.7f);
    float side = i / SHAPE_KINDS % 2 ? 1 : -1;
    tp_encounter e = meeting(body, floor, (tp_vec3){roll(&d, -2, 2), side * roll(&d, 0.05f, 0.06f), roll(&d, -2, 2)});
    if (body->collider.inner_radius < 0.1f) continue;
    e.rotation_a = roll_rotation(&d);
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    assert_int_equal(collide(&e, manifolds), 1);
    assert_close(manifolds->normal.y, side, 1e-5);
    assert_true(deepest(manifolds, 1) < -0.03f);
    e.motion.y = -side;
    assert_true(tp_cast_cores(&e, TP_QUAT_IDENTITY) < 0.1f);
  }
  finish(&d, floor);
}

static void no_ray_slips_between_triangles(void **state) {
  (void)state;
  dice d = {.key = 6};
  shape *land = ground(&d, 20, hills);
  const tp_surface *surface = land->part.surface;
  for (uint32_t i = 0; i < surface->triangle_count; i++) {
    const uint32_t *corners = surface->triangles[i].vertices;
    tp_vec3 target = tp_lerp(surface->vertices[corners[0]], surface->vertices[corners[1]], (float)(i % 3) / 2);
    if (fmaxf(fabsf(target.x), fabsf(target.z)) > 4.9f) continue;
    tp_vec3 motion = tp_add(roll_vector(&d, -1, 1), (tp_vec3){0, i % 2 ? 8 : -8, 0});
    tp_hit hit;
    assert_true(tp_cast_ray(&land->collider, tp_add_scaled(target, motion, -0.5f), motion, &hit));
    assert_close(hit.time, 0.5, 1e-5);
    assert_true(tp_dot(hit.normal, motion) < 0);
  }
  finish(&d, land);
}

static void roll_compound(dice *d, uint32_t count, tp_collider *collider) {
  tp_part *parts = TP_NEW(&d->arena, tp_part, count);
  for (uint32_t i = 0; i < count; i++) {
    parts[i] = roll_shape(d, (int)roll(d, 0, LARGE_HULL), 0.4f)->part;
    parts[i].pose.position = roll_vector(d, -1, 1);
    parts[i].pose.rotation = roll_rotation(d);
  }
  assert_true(tp_collider_init(collider, parts, count));
}

static float deepest_of_parts(const tp_encounter *e) {
  float least = FLT_MAX;
  for (uint32_t i = 0; i < e->a->part_count * e->b->part_count; i++) {
    tp_collider a, b;
    assert_true(tp_collider_init(&a, &e->a->parts[i % e->a->part_count], 1));
    assert_true(tp_collider_init(&b, &e->b->parts[i / e->a->part_count], 1));
    tp_encounter single = *e;
    single.a = &a;
    single.b = &b;
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    least = fminf(least, deepest(manifolds, collide(&single, manifolds)));
  }
  return least;
}

static void a_compound_is_the_sum_of_its_parts(void **state) {
  (void)state;
  dice d = {.key = 7};
  int touching = 0;
  for (uint32_t i = 0; i < 300; i++) {
    tp_collider a, b;
    roll_compound(&d, 1 + i % 12, &a);
    roll_compound(&d, 1 + i % 7, &b);
    tp_encounter e = {.a = &a, .b = &b, .rotation_a = roll_rotation(&d), .margin = 0.02f};
    e.rotation_b = roll_rotation(&d);
    e.offset = roll_vector(&d, -1.2f, 1.2f);
    tp_manifold manifolds[TP_MAX_MANIFOLDS];
    uint32_t count = collide(&e, manifolds);
    touching += count > 0;
    if (deepest_of_parts(&e) < 0.01f) assert_close(deepest(manifolds, count), deepest_of_parts(&e), 1e-3);
    if (deepest(manifolds, count) < 0) assert_true(tp_overlap(&e));
    tp_collider_free(&a);
    tp_collider_free(&b);
  }
  assert_true(touching > 100);
  tp_arena_free(&d.arena);
}

static void the_legs_of_a_table_share_one_manifold(void **state) {
  (void)state;
  dice d = {.key = 8};
  tp_part legs[4];
  for (int i = 0; i < 4; i++) {
    legs[i] = box_shape(&d, (tp_vec3){0.1f, 0.5f, 0.1f})->part;
    legs[i].pose.position = (tp_vec3){i & 1 ? 1 : -1, 0, i & 2 ? 1 : -1};
  }
  shape table, *plane = shape_of(&d, (tp_part){.kind = TP_PART_PLANE});
  assert_true(tp_collider_init(&table.collider, legs, 4));
  tp_encounter e = meeting(&table, plane, (tp_vec3){30, -0.5f, 7});
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  assert_int_equal(collide(&e, manifolds), 1);
  assert_int_equal(manifolds->point_count, 4);
  for (int i = 0; i < 4; i++) assert_true(tp_length(manifolds->points[i].anchor_a) > 1.5f);
  tp_collider_free(&table.collider);
  tp_arena_free(&d.arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_flat_mesh_acts_as_a_plane_on_both_sides),
      cmocka_unit_test(a_closed_mesh_acts_as_the_solid),
      cmocka_unit_test(falling_bodies_meet_hills_on_time),
      cmocka_unit_test(slow_bodies_meet_gentle_hills_on_time),
      cmocka_unit_test(a_sliding_box_sees_the_foot_of_a_ramp),
      cmocka_unit_test(a_sunken_body_goes_back_to_the_side_of_its_centre),
      cmocka_unit_test(no_ray_slips_between_triangles),
      cmocka_unit_test(a_compound_is_the_sum_of_its_parts),
      cmocka_unit_test(the_legs_of_a_table_share_one_manifold),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
