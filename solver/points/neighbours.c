#include "solver/points/neighbours.h"

// These bound the work for points that are heaped on one spot, or absurdly fast.
enum { MOST_PAIRS = 48, MOST_STRIDES = 32 };

// In radii: how far a point at rest is thought to move, and the most that widens the search of one that moves.
static const float least_reach = 0.08f, most_reach = 1;

static float reach_of(const tp_point_set *set, float motion) {
  return tp_min(least_reach * set->radius + motion, most_reach * set->radius);
}

bool tp_census_take(tp_census *census, const tp_point_row *rows) {
  const tp_point_set *set = census->set;
  tp_dvec3 sum = {0};
  float longest = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    sum = tp_dadd(sum, tp_widen(census->motions.items[i]));
    longest = tp_max(longest, tp_dot(census->motions.items[i], census->motions.items[i]));
  }
  census->drift = tp_narrow(tp_dscale(sum, 1.0 / set->count));
  float own_size = set->radius + reach_of(set, sqrtf(longest));
  float cell = own_size + tp_max(own_size, (1 + most_reach) * census->visitor_radius);
  tp_grid_points points = {&rows->at, sizeof *rows, set->count, set->flags, TP_POINT_ABSENT};
  if (!tp_grid_build(&census->grid, points, cell) || !TP_RESERVE(census->reaches, set->count)) return false;
  census->movable_count = 0;
  for (uint32_t i = 0; i < census->grid.entries.count; i++) {
    uint32_t point = census->grid.entries.items[i].point;
    float own = reach_of(set, tp_length(census->motions.items[point]));
    census->reaches.items[i] = rows[point].inverse_mass > 0 ? own : -own;
    census->movable_count += rows[point].inverse_mass > 0;
  }
  return true;
}

bool tp_census_take_for_step(tp_census *census, float seconds) {
  const tp_point_set *set = census->set;
  if (!TP_RESERVE(census->motions, set->count)) return false;
  for (uint32_t i = 0; i < set->count; i++) census->motions.items[i] = tp_scale(set->velocities[i], seconds);
  return tp_census_take(census, set->rows);
}

void tp_census_free(tp_census *census) {
  tp_grid_free(&census->grid);
  TP_RELEASE(census->motions);
  TP_RELEASE(census->reaches);
  TP_RELEASE(census->heaped);
}

size_t tp_census_bytes(const tp_census *census) {
  return tp_grid_bytes(&census->grid) + TP_BYTES(census->motions) + TP_BYTES(census->reaches) +
         TP_BYTES(census->heaped);
}

// Whether two points that are `between` apart come within `distance` as that changes by `motion`.
static bool meet(tp_vec3 between, tp_vec3 motion, float distance, float *approach) {
  float gap = tp_dot(between, between) - distance * distance, closing = -tp_dot(between, motion);
  if (gap <= 0) {
    *approach = closing / tp_max(tp_length(between), FLT_MIN);
    return true;
  }
  float squared = tp_dot(motion, motion), discriminant = closing * closing - squared * gap;
  if (closing <= 0 || discriminant < 0) return false;
  *approach = sqrtf(discriminant) / distance;
  return closing - sqrtf(discriminant) <= squared;
}

void tp_walk_path(const tp_census *census, tp_path path, tp_path_visitor *visit, void *context) {
  float distance = path.radius + census->set->radius;
  tp_vec3 way = tp_sub(path.motion, census->drift);
  uint32_t strides = 1 + (uint32_t)tp_min(1.5f * tp_length(way) * census->grid.cells_per_metre, MOST_STRIDES);
  for (uint32_t stride = 0, found = 0; stride < strides; stride++) {
    tp_grid_runs runs;
    tp_grid_around(&census->grid, tp_add_scaled(path.from, way, ((float)stride + 0.5f) / (float)strides), &runs);
    TP_EACH_IN_RUNS(other, &census->grid, runs) {
      tp_vec3 motion = tp_sub(census->motions.items[other->point], path.motion);
      float approach;
      if (!meet(tp_sub(other->position, path.from), motion, distance, &approach)) continue;
      visit(context, other->point, approach);
      if (++found == MOST_PAIRS) return;
    }
  }
}

typedef struct finder {
  const tp_point_set *set, *other;
  tp_point_pairs *pairs;
  uint32_t point;
  bool movers_only; // most of the set is frozen, so only the others search, and all around
} finder;

static void add_pair(void *context, uint32_t other, float approach) {
  (void)approach;
  const finder *at = context;
  if (at->set == at->other) {
    const tp_dvec3 *shape = at->set->shape;
    if (other == at->point || (shape && tp_dlength(tp_dsub(shape[other], shape[at->point])) < 2.1f * at->set->radius))
      return;
  } else if (tp_points_are_tied(at->set, at->point, at->other, other)) {
    return;
  }
  TP_WORKER_PUSH(*at->pairs, (tp_point_pair){at->point, other});
}

static void find_near(finder *at, const tp_census *census, const tp_grid_runs *runs, tp_vec3 place, float reach) {
  float distance = at->set->radius + at->other->radius + fabsf(reach);
  uint32_t found = 0;
  TP_EACH_IN_RUNS(other, &census->grid, *runs) {
    tp_vec3 between = tp_sub(other->position, place);
    float other_reach = census->reaches.items[other - census->grid.entries.items],
          limit = distance + fabsf(other_reach);
    if (tp_dot(between, between) > limit * limit || tp_max(reach, other_reach) < 0) continue;
    if (at->movers_only && other_reach > 0 && other->point < at->point) continue;
    add_pair(at, other->point, 0);
    if (++found == MOST_PAIRS) return;
  }
}

void tp_find_neighbours(const tp_census *a, const tp_census *b, uint32_t begin, uint32_t end, tp_point_pairs *pairs) {
  finder at = {a->set, b->set, pairs, 0, a == b && a->movable_count < a->grid.entries.count / 2};
  tp_vec3 offset = tp_point_set_offset(b->set, a->set);
  tp_box swept = tp_point_set_swept_rows(b->set, 2 * a->set->radius);
  float fast = 2 * most_reach * a->set->radius;
  for (uint32_t entry = begin; entry < end; entry++) {
    if (at.movers_only && a->reaches.items[entry] < 0) continue;
    at.point = a->grid.entries.items[entry].point;
    tp_vec3 place = tp_add(a->grid.entries.items[entry].position, offset), motion = a->motions.items[at.point];
    if (a != b && !tp_box_overlaps(swept, tp_box_sweep((tp_box){place, place}, motion))) continue;
    tp_grid_runs runs;
    if (a == b && !at.movers_only)
      tp_grid_ahead(&b->grid, entry, &runs);
    else
      tp_grid_around(&b->grid, place, &runs);
    find_near(&at, b, &runs, place, a->reaches.items[entry]);
    tp_vec3 way = tp_sub(motion, b->drift);
    if (tp_dot(way, way) > fast * fast) tp_walk_path(b, (tp_path){place, motion, a->set->radius}, add_pair, &at);
  }
}
