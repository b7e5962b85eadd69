#include "solver/points/carrying.h"

#include "solver/core/tolerances/points.h"
#include "solver/linear/symmetric.h"

// The rounds in which the nodes follow points that were placed by hand.
enum { FITTING_ROUNDS = 4 };

#define EACH_ARRAY(X) X(strains) X(impulses) X(moves) X(changes) X(node_changes) X(node_weights) X(pins) X(loads)

bool tp_carrying_reserve(tp_carrying *carrying, const tp_cell_grid *grid, uint32_t point_count) {
  uint32_t count = grid->node_count;
  return tp_point_set_reserve(&carrying->carrier.nodes,
                              count > carrying->carrier.nodes.count ? count : carrying->carrier.nodes.count) &&
         TP_RESERVE(carrying->strains, grid->color_ends[TP_CELL_COLORS - 1]) &&
         TP_RESERVE(carrying->impulses, count + 1) && TP_RESERVE(carrying->moves, count) &&
         TP_RESERVE(carrying->changes, point_count) && TP_RESERVE(carrying->node_changes, count) &&
         TP_RESERVE(carrying->node_weights, count) && TP_RESERVE(carrying->pins, point_count) &&
         TP_RESERVE(carrying->loads, point_count);
}

void tp_carrying_free(tp_carrying *carrying) {
  tp_point_set_free(&carrying->carrier.nodes);
#define RELEASE(name) TP_RELEASE(carrying->name);
  EACH_ARRAY(RELEASE)
}

void tp_carrying_configure(tp_carrying *carrying, const tp_cell_grid *grid, double mass) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  carrying->grid = grid;
  carrying->carrier.embeddings = grid->embeddings;
  nodes->count = grid->node_count;
  for (uint32_t i = 0; i < nodes->count; i++) nodes->masses[i] = (float)tp_dclamp(mass * grid->shares[i], 1e-15, 1e20);
}

static tp_vec3 embedded(const tp_embedding *embedding, const tp_vec3 *values) {
  tp_four first, sum = {0}, value;
  memcpy(&first, &values[embedding->nodes[0]], sizeof first);
#pragma GCC unroll 7
  for (int i = 1; i < 8; i++) {
    memcpy(&value, &values[embedding->nodes[i]], sizeof value);
    sum += (value - first) * embedding->weights[i];
  }
  return tp_four_vector(first + sum);
}

typedef struct component {
  tp_component_points points;
  uint32_t first_node, end_node;
} component;

static component component_at(const tp_carrying *carrying, const tp_point_set *set, uint32_t index) {
  const tp_cell_grid *grid = carrying->grid;
  return (component){tp_component_points_of(&grid->components, index, set->count),
                     index ? grid->node_ends[index - 1] : 0, grid->node_ends[index]};
}

#define EACH_COMPONENT(carrying, index) \
  for (uint32_t index = 0; index <= (carrying)->grid->components.further_count; index++)

// change = mean + slopes · (place at rest − middle), by least squares.
typedef struct affine_fit {
  tp_dvec3 middle, mean, slopes[3];
} affine_fit;

static tp_vec3 fitted(const affine_fit *fit, tp_vec3 rest) {
  tp_dvec3 arm = tp_dsub(tp_widen(rest), fit->middle);
  return tp_narrow(tp_dadd(
      fit->mean, (tp_dvec3){tp_ddot(fit->slopes[0], arm), tp_ddot(fit->slopes[1], arm), tp_ddot(fit->slopes[2], arm)}));
}

static tp_vec3 rest_of(const tp_carrying *carrying, uint32_t point) {
  const tp_embedding *embedding = &carrying->grid->embeddings[point];
  tp_vec3 place = {0};
  for (int i = 0; i < 8; i++)
    place = tp_add_scaled(place, carrying->grid->nodes[embedding->nodes[i]], embedding->weights[i]);
  return place;
}

static affine_fit fit_changes(const tp_carrying *carrying, const tp_point_set *set, component part) {
  affine_fit fit = {0};
  tp_symmetric spread = {0};
  double total = DBL_MIN;
  TP_EACH_COMPONENT_POINT(part.points, i) {
    total += set->masses[i];
    fit.middle = tp_dlerp(fit.middle, tp_widen(rest_of(carrying, i)), set->masses[i] / total);
    fit.mean = tp_dlerp(fit.mean, tp_widen(carrying->changes.items[i]), set->masses[i] / total);
  }
  TP_EACH_COMPONENT_POINT(part.points, i) {
    tp_dvec3 arm = tp_dsub(tp_widen(rest_of(carrying, i)), fit.middle);
    tp_dvec3 change = tp_dsub(tp_widen(carrying->changes.items[i]), fit.mean);
    spread = tp_symmetric_add(spread, tp_symmetric_outer(arm, arm, set->masses[i]));
    for (int axis = 0; axis < 3; axis++)
      fit.slopes[axis] = tp_dadd_scaled(fit.slopes[axis], arm, set->masses[i] * tp_dcomponent(change, axis));
  }
  for (int axis = 0; axis < 3; axis++) tp_symmetric_solve(spread, fit.slopes[axis], &fit.slopes[axis]);
  return fit;
}

// Adds the points' `changes` to the nodes' values. The part that is affine goes to all nodes, and the rest to those
// that carry each point.
static void pass_on(tp_carrying *carrying, const tp_point_set *set, component part, tp_vec3 *values) {
  const tp_point_set *nodes = &carrying->carrier.nodes;
  tp_vec3 *sums = carrying->node_changes.items;
  float *weights = carrying->node_weights.items;
  affine_fit fit = fit_changes(carrying, set, part);
  memset(sums + part.first_node, 0, (part.end_node - part.first_node) * sizeof *sums);
  memset(weights + part.first_node, 0, (part.end_node - part.first_node) * sizeof *weights);
  TP_EACH_COMPONENT_POINT(part.points, i) {
    const tp_embedding *embedding = &carrying->grid->embeddings[i];
    tp_vec3 rest = tp_sub(carrying->changes.items[i], fitted(&fit, rest_of(carrying, i)));
    for (int j = 0; j < 8; j++) {
      sums[embedding->nodes[j]] =
          tp_add_scaled(sums[embedding->nodes[j]], rest, embedding->weights[j] * set->masses[i]);
      weights[embedding->nodes[j]] += embedding->weights[j] * set->masses[i];
    }
  }
  for (uint32_t i = part.first_node; i < part.end_node; i++)
    values[i] = tp_add_scaled(tp_add(values[i], fitted(&fit, carrying->grid->nodes[i])), sums[i],
                              1 / tp_max(weights[i], nodes->masses[i]));
}

// Fills `changes` with what the points have beyond the nodes' values, and returns the longest of a free one. Pinned
// points alone are no reason to pass them on, since they are held within the step.
static float find_changes(tp_carrying *carrying, const tp_point_set *set, const void *own, size_t stride,
                          const tp_vec3 *values) {
  float longest = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    const tp_vec3 *value = (const tp_vec3 *)((const char *)own + i * stride);
    tp_vec3 change = set->flags[i] & TP_POINT_ABSENT ? (tp_vec3){0}
                                                     : tp_sub(*value, embedded(&carrying->grid->embeddings[i], values));
    carrying->changes.items[i] = change;
    if (!set->flags[i]) longest = tp_max(longest, tp_dot(change, change));
  }
  return sqrtf(longest);
}

static size_t strain_bytes(const tp_carrying *carrying) {
  return carrying->grid->color_ends[TP_CELL_COLORS - 1] * sizeof *carrying->strains.items;
}

static void place_nodes(tp_carrying *carrying, const tp_point_set *set) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  for (uint32_t i = 0; carrying->placed && i < nodes->count; i++)
    nodes->starts[i] = tp_narrow(tp_dsub(nodes->positions[i], set->origin));
  float stray = carrying->placed ? find_changes(carrying, set, set->rows, sizeof *set->rows, nodes->starts) : FLT_MAX;
  if (stray <= 4 * set->rounding) return;
  if (!(stray < tp_length(tp_sub(set->bounds.max, set->bounds.min)))) {
    memcpy(nodes->starts, carrying->grid->nodes, nodes->count * sizeof *nodes->starts);
    memset(nodes->velocities, 0, nodes->count * sizeof *nodes->velocities);
    memset(carrying->strains.items, 0, strain_bytes(carrying));
    memset(carrying->loads.items, 0, set->count * sizeof *carrying->loads.items);
  }
  for (int round = 0; round < FITTING_ROUNDS; round++)
    if (find_changes(carrying, set, set->rows, sizeof *set->rows, nodes->starts) > 4 * set->rounding)
      EACH_COMPONENT(carrying, i) pass_on(carrying, set, component_at(carrying, set, i), nodes->starts);
  for (uint32_t i = 0; i < nodes->count; i++) nodes->positions[i] = tp_dadd(set->origin, tp_widen(nodes->starts[i]));
  carrying->placed = true;
}

// The nodes get the same force in all as the points.
static void accelerate_nodes(tp_carrying *carrying, const tp_point_set *set, component part) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  tp_vec3 first = set->accelerations[part.points.items ? part.points.items[0] : 0];
  tp_dvec3 lack = {0};
  double mass = DBL_MIN, drag = 0;
  bool even = true;
  TP_EACH_COMPONENT_POINT(part.points, i) {
    tp_vec3 change = carrying->changes.items[i] = tp_sub(set->accelerations[i], first);
    even &= tp_dot(change, change) == 0;
    lack = tp_dadd_scaled(lack, tp_widen(change), set->masses[i]);
    drag += set->drags[i] * set->masses[i];
    mass += set->masses[i];
  }
  for (uint32_t i = part.first_node; i < part.end_node; i++) {
    nodes->accelerations[i] = first;
    nodes->drags[i] = (float)(drag / mass);
  }
  if (even) return;
  pass_on(carrying, set, part, nodes->accelerations);
  for (uint32_t i = part.first_node; i < part.end_node; i++)
    lack = tp_dadd_scaled(lack, tp_widen(tp_sub(nodes->accelerations[i], first)), -nodes->masses[i]);
  for (uint32_t i = part.first_node; i < part.end_node; i++)
    nodes->accelerations[i] = tp_add(nodes->accelerations[i], tp_narrow(tp_dscale(lack, 1 / mass)));
}

// The nodes gain the same momentum in all as the points have.
static void pass_on_momentum(tp_carrying *carrying, const tp_point_set *set, component part) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  tp_dvec3 lack = {0};
  double mass = DBL_MIN;
  TP_EACH_COMPONENT_POINT(part.points, i)
  lack = tp_dadd_scaled(lack, tp_widen(carrying->changes.items[i]), set->masses[i]);
  for (uint32_t i = part.first_node; i < part.end_node; i++)
    lack = tp_dadd_scaled(lack, tp_widen(nodes->velocities[i]), nodes->masses[i]);
  pass_on(carrying, set, part, nodes->velocities);
  for (uint32_t i = part.first_node; i < part.end_node; i++) {
    lack = tp_dadd_scaled(lack, tp_widen(nodes->velocities[i]), -nodes->masses[i]);
    mass += nodes->masses[i];
  }
  // Pins take up what is left.
  TP_EACH_COMPONENT_POINT(part.points, i)
  if (set->flags[i] & TP_POINT_PINNED) return;
  for (uint32_t i = part.first_node; i < part.end_node; i++)
    nodes->velocities[i] = tp_add(nodes->velocities[i], tp_narrow(tp_dscale(lack, 1 / mass)));
}

void tp_carrying_begin(tp_carrying *carrying, tp_point_set *set) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  place_nodes(carrying, set);
  if (find_changes(carrying, set, set->velocities, sizeof *set->velocities, nodes->velocities) > 0)
    EACH_COMPONENT(carrying, i) pass_on_momentum(carrying, set, component_at(carrying, set, i));
  EACH_COMPONENT(carrying, i) accelerate_nodes(carrying, set, component_at(carrying, set, i));
  nodes->impulses = carrying->impulses.items;
  carrying->carrier.lasting_loads = carrying->loads.items;
  nodes->moves = carrying->moves.items;
  memset(nodes->impulses, 0, (nodes->count + 1) * sizeof *nodes->impulses);
  memset(nodes->travels, 0, nodes->count * sizeof *nodes->travels);
  for (uint32_t i = 0; i < nodes->count; i++) nodes->rows[i] = (tp_point_row){nodes->starts[i], 1 / nodes->masses[i]};
  nodes->rows[nodes->count] = nodes->previous[nodes->count] = (tp_point_row){0};
  carrying->pins.count = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    if (set->flags[i] & TP_POINT_ABSENT) continue;
    const tp_embedding *embedding = &carrying->grid->embeddings[i];
    if (set->rows[i].inverse_mass == 0) carrying->pins.items[carrying->pins.count++] = i;
    set->rows[i].inverse_mass = 0;
    for (int j = 0; j < 8; j++)
      set->rows[i].inverse_mass +=
          embedding->weights[j] * embedding->weights[j] * nodes->rows[embedding->nodes[j]].inverse_mass;
  }
  set->carrier = &carrying->carrier;
}

// A pin that has jumped draws its cell along no faster than that can follow.
void tp_carrying_hold_pins(const tp_carrying *carrying, const tp_point_set *set, const tp_point_division *division) {
  tp_vec3 cell = carrying->grid->cell;
  float seconds = division->step.substep_seconds, most = TP_PIN_PACE * tp_min(cell.x, tp_min(cell.y, cell.z));
  for (uint32_t i = 0; i < carrying->pins.count; i++) {
    uint32_t point = carrying->pins.items[i];
    tp_vec3 place = tp_add_scaled(set->starts[point], set->velocities[point], seconds * (float)division->index);
    tp_vec3 gap = tp_sub(place, tp_point_start(set, point));
    gap = tp_scale(tp_normalize(gap), tp_clamp(tp_length(gap) - set->rounding, 0, most));
    tp_vec3 lack = tp_sub(tp_add_scaled(gap, set->velocities[point], seconds), tp_point_move(set, point));
    tp_point_shove(set, point, tp_scale(lack, 1 / set->rows[point].inverse_mass));
  }
}

void tp_carrying_end(tp_carrying *carrying, tp_point_set *set, const tp_step_context *step) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  for (uint32_t i = 0; i < nodes->count; i++)
    nodes->positions[i] = tp_dadd(nodes->positions[i], tp_widen(nodes->travels[i]));
  for (uint32_t i = 0, pin = 0; i < set->count; i++) {
    if (pin < carrying->pins.count && carrying->pins.items[pin] == i) {
      set->travels[i] = tp_scale(set->velocities[i], step->seconds);
      pin++;
    } else if (!(set->flags[i] & TP_POINT_ABSENT)) {
      set->travels[i] = tp_sub(tp_embedded_place(&carrying->grid->embeddings[i], nodes->rows), set->starts[i]);
      set->velocities[i] = embedded(&carrying->grid->embeddings[i], nodes->velocities);
    }
  }
  set->carrier = NULL;
}

uint32_t tp_carrying_value_count(const tp_carrying *carrying) {
  return 6 * carrying->carrier.nodes.count + (uint32_t)(strain_bytes(carrying) / sizeof(float));
}

void tp_carrying_capture(const tp_carrying *carrying, double *values) {
  const tp_point_set *nodes = &carrying->carrier.nodes;
  for (uint32_t i = 0; i < nodes->count; i++, values += 6)
    memcpy(values, (tp_dvec3[]){nodes->positions[i], tp_widen(nodes->velocities[i])}, 6 * sizeof *values);
  const float *strains = (const float *)carrying->strains.items;
  for (size_t i = 0; i < strain_bytes(carrying) / sizeof *strains; i++) values[i] = strains[i];
}

static tp_dvec3 bounded_vector(const double *values) {
  return (tp_dvec3){tp_dclamp(values[0], -1e9, 1e9), tp_dclamp(values[1], -1e9, 1e9), tp_dclamp(values[2], -1e9, 1e9)};
}

void tp_carrying_recall(tp_carrying *carrying, uint32_t point_count, const double *values) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  for (uint32_t i = 0; i < nodes->count; i++, values += 6) {
    nodes->positions[i] = bounded_vector(values);
    nodes->velocities[i] = tp_narrow(bounded_vector(values + 3));
  }
  float *strains = (float *)carrying->strains.items;
  for (size_t i = 0; i < strain_bytes(carrying) / sizeof *strains; i++)
    strains[i] = (float)tp_dclamp(values[i], -1e9, 1e9);
  memset(carrying->loads.items, 0, point_count * sizeof *carrying->loads.items);
  carrying->placed = true;
}

void tp_carrying_transfer(tp_carrying *carrying, uint32_t point_count, tp_archive *archive) {
  tp_point_set *nodes = &carrying->carrier.nodes;
  carrying->placed = tp_archive_switch(archive, carrying->placed);
  if (!carrying->placed) return;
  tp_archive_doubles(archive, nodes->positions, nodes->count * sizeof *nodes->positions);
  tp_archive_floats(archive, nodes->velocities, nodes->count * sizeof *nodes->velocities);
  tp_archive_floats(archive, carrying->strains.items, strain_bytes(carrying));
  tp_archive_floats(archive, carrying->loads.items, point_count * sizeof *carrying->loads.items);
}
