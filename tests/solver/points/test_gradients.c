// The gradients of the point solver's constraints, against central differences.
#include "tests/support/check.h"
#include "tests/support/random.h"

#include "solver/points/constraints/cells.h"
#include "solver/points/constraints/chain.h"
#include "solver/points/constraints/matching.h"
#include "solver/points/constraints/pressure.h"
#include "solver/points/constraints/springs.h"
#include "solver/points/contacts/skin_search.h"

enum { POINTS = 4, DRAWS = 100 };

static const float nudge = 0.004f;

static float *coordinate(tp_vec3 *vector, int axis) { return (float *[]){&vector->x, &vector->y, &vector->z}[axis]; }

// A tetrahedron, each corner shifted by up to a quarter of an edge. The spare row follows.
static void roll_rows(tp_point_row rows[POINTS + 1], uint64_t *state) {
  const tp_vec3 corners[POINTS + 1] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int i = 0; i <= POINTS; i++) rows[i] = (tp_point_row){corners[i], i < POINTS};
  for (int i = 0; i < 3 * POINTS; i++)
    *coordinate(&rows[i / 3].at, i % 3) += (float)(next_random(state) >> 40) / (1 << 25) - 0.25f;
}

// Gives the value at the rows, and fills the gradients, which start at 0.
typedef double constraint(const void *context, tp_point_row *rows, tp_vec3 *gradients);

static void compare(constraint *measure, const void *context, double tolerance) {
  uint64_t seed = 7;
  for (int draw = 0; draw < DRAWS; draw++) {
    tp_point_row rows[POINTS + 1];
    tp_vec3 gradients[POINTS] = {0}, unused[POINTS] = {0};
    roll_rows(rows, &seed);
    measure(context, rows, gradients);
    for (int i = 0; i < 3 * POINTS; i++) {
      float *moved = coordinate(&rows[i / 3].at, i % 3), was = *moved;
      *moved = was + nudge;
      double above = measure(context, rows, unused);
      *moved = was - nudge;
      double below = measure(context, rows, unused);
      *moved = was;
      assert_close(*coordinate(&gradients[i / 3], i % 3), (above - below) / (2 * nudge), tolerance);
    }
  }
}

static double measure_spring(const void *context, tp_point_row *rows, tp_vec3 *gradients) {
  const tp_spring *spring = context;
  tp_arena arena = {0};
  tp_spring_layout layout;
  tp_springs springs = {.layout = &layout};
  assert_true(tp_springs_lay_out(&layout, spring, 1, POINTS, &arena) && tp_springs_reserve(&springs, &layout, POINTS) &&
              TP_RESERVE(springs.slopes, 1) && TP_RESERVE(springs.aims, 1) && TP_RESERVE(springs.turns, 1));
  springs.aims.items[0] = (tp_spring_aim){0};
  springs.turns.items[0] = (tp_lanes3){0};
  const tp_spring_kernel *kernel = TP_PICK_KERNEL(tp_simd_best(), tp_springs_linearise);
  kernel->tasks[spring->kind](&(tp_spring_job){.springs = &springs, .rows = rows}, 0, 1, 0);
  const tp_spring_slope *slope = springs.slopes.items;
  for (uint32_t i = 0; i < spring->kind + 2u; i++)
    gradients[i] = (tp_vec3){slope->along[i].x[0], slope->along[i].y[0], slope->along[i].z[0]};
  double value = slope->value[0];
  tp_springs_free(&springs);
  tp_arena_free(&arena);
  return value;
}

static void lengths_bends_and_hinges(void **state) {
  (void)state;
  for (tp_spring_kind kind = 0; kind < TP_SPRING_KINDS; kind++)
    compare(measure_spring, &(tp_spring){kind, {0, 1, 2, 3}}, 3e-3);
}

static double measure_volume(const void *context, tp_point_row *rows, tp_vec3 *gradients) {
  return tp_skin_volume(context, rows, gradients);
}

static void the_volume(void **state) {
  (void)state;
  const uint32_t triangles[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
  compare(measure_volume, &(tp_point_skin){.triangles = triangles, .triangle_count = 4}, 1e-4);
}

// The energy, whose gradient must be the pulls alone, although the fit moves with the points.
static double measure_matching(const void *context, tp_point_row *rows, tp_vec3 *gradients) {
  (void)context;
  tp_match points[POINTS] = {
      {.natural = {0, 0, 0}}, {.natural = {0, 1, 0}}, {.natural = {-1, 0, 0}}, {.natural = {0, 0, 1}}};
  for (int i = 0; i < POINTS; i++) points[i].stiffness = rows[i].inverse_mass = 1;
  tp_match_pull pulls[POINTS];
  tp_match_fit fit;
  tp_matching matching = {.points = {points}, .rotation = TP_DQUAT_IDENTITY, .pulls = {pulls}, .fits = {&fit}};
  tp_point_set set = {.count = POINTS, .rows = rows, .masses = (float[]){1, 2, 3, 4}, .flags = (uint8_t[POINTS]){0}};
  tp_matching_prepare(&matching, &set, 1, 1);
  tp_matching_linearise(&matching, &set, &(tp_step_context){.substep_seconds = 1}, 1e5);
  double energy = 0;
  for (int i = 0; i < POINTS; i++) {
    tp_dvec3 way = tp_match_way(&fit, &pulls[i], rows);
    energy += pulls[i].weight * tp_ddot(way, way) / 2;
    gradients[i] = tp_narrow(tp_dscale(way, -pulls[i].weight));
  }
  return energy;
}

static void the_conserved_shape(void **state) {
  (void)state;
  compare(measure_matching, NULL, 1e-3);
}

// A contact pushes each corner along the normal by its weight, which must be the gradient of the distance.
static double measure_contact(const void *context, tp_point_row *rows, tp_vec3 *gradients) {
  const tp_feature *features = context;
  tp_point_set set = {0};
  tp_skin_pair pair = {.a = {&set, features[0], {0}}, .b = {&set, features[1], {0}}};
  tp_vec3 span = tp_skin_span_in(&pair, rows, rows);
  for (uint32_t i = 0; i < features[0].count; i++)
    gradients[features[0].corners[i]] = tp_scale(tp_normalize(span), pair.a.weights[i]);
  for (uint32_t i = 0; i < features[1].count; i++)
    gradients[features[1].corners[i]] = tp_scale(tp_normalize(span), -pair.b.weights[i]);
  return tp_length(span);
}

static void contacts_of_skins(void **state) {
  (void)state;
  compare(measure_contact, (tp_feature[]){{{0, 0, 0}, 1}, {{1, 2, 3}, 3}}, 5e-3);
  compare(measure_contact, (tp_feature[]){{{2, 2, 2}, 1}, {{0, 1, 3}, 3}}, 5e-3);
}

// A chain's span has its gradient inside the solver. With a held link 0, each must end where the pulls balance.
static void a_chains_tensions_are_its_multipliers(void **state) {
  (void)state;
  uint64_t seed = 3;
  for (int draw = 0; draw < DRAWS; draw++) {
    tp_point_row rows[POINTS + 1];
    tp_chain_link links[POINTS] = {0};
    roll_rows(rows, &seed);
    for (int i = 0; i < POINTS; i++) {
      links[i].position = links[i].predicted = tp_dadd(tp_dscale(tp_widen(rows[i].at), 0.1), (tp_dvec3){1.1 * i, 0, 0});
      links[i].give = tp_symmetric_diagonal(i > 0);
    }
    tp_chain_solve_exactly(&(tp_chain){.links = links, .count = POINTS, .length = 1});
    tp_dvec3 pull = {0};
    for (int i = POINTS - 1; i > 0; i--) {
      tp_dvec3 span = tp_dsub(links[i].position, links[i - 1].position);
      pull = tp_dadd(pull, tp_dsub(links[i].predicted, links[i].position));
      assert_close(tp_dlength(span), 1, 2e-4);
      assert_close(tp_dlength(tp_dadd_scaled(pull, span, -links[i - 1].tension)), 0, 2e-3);
    }
  }
}

// The stable Neo-Hookean energy at the cell's middle, and that of its four hourglass springs and its bends.
static double cell_energy(const tp_cells *cells, const tp_point_row corners[8]) {
  tp_dvec3 modes[8] = {{0}}, f[3];
  for (int mode = 1; mode < 8; mode++)
    for (int i = 0; i < 8; i++)
      modes[mode] = tp_dadd_scaled(modes[mode], tp_widen(corners[i].at), __builtin_parity(mode & ~i) ? -0.125 : 0.125);
  double stretch = -3, energy = 0;
  for (int axis = 0; axis < 3; axis++) {
    f[axis] = tp_dscale(modes[1 << axis], 2 / tp_component(cells->grid->cell, axis));
    stretch += tp_ddot(f[axis], f[axis]);
  }
  const int hourglass_modes[] = {3, 5, 6, 7};
  for (int i = 0; i < 4; i++)
    energy += cells->hourglass[i] / 2 * tp_ddot(modes[hourglass_modes[i]], modes[hourglass_modes[i]]);
  for (int i = 0; i < 9; i++) {
    double bent = hourglass_modes[i / 3] >> i % 3 & 1 ? tp_ddot(modes[hourglass_modes[i / 3]], f[i % 3]) : 0;
    energy += (cells->bending[i % 3] - cells->hourglass[i / 3]) / 2 * bent * bent;
  }
  double excess = tp_ddot(f[0], tp_dcross(f[1], f[2])) - 1;
  return energy + cells->shear * (stretch / 2 - excess) + cells->bulk / 2 * excess * excess;
}

// The cell is turned any way, and strained by up to a fifth.
static void an_elastic_cell(void **state) {
  (void)state;
  const tp_cell_grid grid = {.cell = {1, 0.8f, 1.3f}};
  const tp_cells cells = {&grid, .shear = 2, .bulk = 7, .hourglass = {3, 4, 5, 1}, .bending = {6, 9, 5}};
  tp_cell_batch batch = {.fill = {0.6f}};
  for (int i = 0; i < 8 * TP_LANES; i++)
    batch.nodes[i / TP_LANES][i % TP_LANES] = (i % TP_LANES ? 8 : i / TP_LANES) * sizeof(tp_point_row);
  uint64_t seed = 11;
  for (int draw = 0; draw < DRAWS; draw++) {
    tp_point_row rows[9] = {0}, velocities[9] = {0}, impulses[9] = {0};
    float numbers[28];
    for (int i = 0; i < 28; i++) numbers[i] = (float)(next_random(&seed) >> 40) / (1 << 23) - 1;
    tp_quat turn = tp_quat_normalize((tp_quat){numbers[24], numbers[25], numbers[26], numbers[27]});
    for (int i = 0; i < 8; i++) {
      tp_vec3 corner = tp_add_scaled((tp_vec3){i & 1, i >> 1 & 1, i >> 2},
                                     (tp_vec3){numbers[i], numbers[8 + i], numbers[16 + i]}, 0.1f);
      rows[i].at = tp_rotate(turn, tp_mul(corner, grid.cell));
    }
    tp_task *kernel = TP_PICK_KERNEL(draw % 2 ? tp_simd_best() : TP_SIMD_BASELINE, tp_cells_push);
    kernel(&(tp_cell_job){&cells, &batch, &(tp_cell_strains){.stretch.xx = {0}}, rows, velocities, impulses}, 0, 1, 0);
    for (int i = 0; i < 24; i++) {
      float *moved = coordinate(&rows[i / 3].at, i % 3), was = *moved;
      *moved = was + nudge;
      double above = cell_energy(&cells, rows);
      *moved = was - nudge;
      double below = cell_energy(&cells, rows);
      *moved = was;
      assert_close(-*coordinate(&impulses[i / 3].at, i % 3), batch.fill[0] * (above - below) / (2 * nudge), 1e-4);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(lengths_bends_and_hinges), cmocka_unit_test(the_volume),
      cmocka_unit_test(the_conserved_shape),      cmocka_unit_test(an_elastic_cell),
      cmocka_unit_test(contacts_of_skins),        cmocka_unit_test(a_chains_tensions_are_its_multipliers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
