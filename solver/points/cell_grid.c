#include "solver/points/cell_grid.h"

#include "solver/core/cancel.h"
#include "solver/core/tolerances/points.h"

// A cell's fill is measured along so many lines each way.
enum { LINES = 5 };

// Of one component.
typedef struct gridding {
  const tp_cell_source *mesh;
  tp_component_points points;
  tp_dvec3 low, high, cell;
  tp_dvec3 offset; // of its middle from the whole mesh's
  int counts[3];
  double volume; // this and the moments are the mesh's own, in cells
  tp_dvec3 moment, square;
  double *fills, *steps; // for each cell; a step adds to its fill, and to that of all after it along X
  uint32_t *numbers;     // of the nodes, plus 1; 0 for those that no cell has
} gridding;

// In cells, from the grid's corner.
static tp_dvec3 place_of(const gridding *at, uint32_t point) {
  tp_dvec3 place = tp_dsub(at->mesh->points[point], at->low);
  return (tp_dvec3){place.x / at->cell.x, place.y / at->cell.y, place.z / at->cell.z};
}

static int index_below(double place, int count) { return (int)tp_dclamp(floor(place), 0, count - 1); }

static size_t cell_at(const gridding *at, int x, int y, int z) {
  return ((size_t)z * at->counts[1] + y) * at->counts[0] + x;
}

static size_t cell_count(const gridding *at) { return cell_at(at, 0, 0, at->counts[2]); }

static void cell_of(const gridding *at, size_t index, int cell[3]) {
  for (int axis = 0; axis < 3; index /= at->counts[axis++]) cell[axis] = (int)(index % at->counts[axis]);
}

static uint32_t *number_at(const gridding *at, const int cell[3], int corner) {
  size_t x = cell[0] + (corner & 1), y = cell[1] + (corner >> 1 & 1), z = cell[2] + (corner >> 2);
  return &at->numbers[(z * (at->counts[1] + 1) + y) * (at->counts[0] + 1) + x];
}

// How far the faces reach along each axis, as a mean by area and by that reach.
static tp_dvec3 face_reach(const tp_cell_source *mesh) {
  tp_dvec3 squares = {0}, sums = {DBL_MIN, DBL_MIN, DBL_MIN};
  for (const uint32_t *at = mesh->triangles; at < mesh->triangles + 3 * (size_t)mesh->triangle_count; at += 3) {
    tp_dvec3 a = mesh->points[at[0]], b = mesh->points[at[1]], c = mesh->points[at[2]];
    tp_dvec3 reach = tp_dsub(tp_dhighest(a, tp_dhighest(b, c)), tp_dlowest(a, tp_dlowest(b, c)));
    double area = tp_dlength(tp_dcross(tp_dsub(b, a), tp_dsub(c, a)));
    squares = tp_dadd_scaled(squares, tp_dmul(reach, reach), area);
    sums = tp_dadd_scaled(sums, reach, area);
  }
  return (tp_dvec3){squares.x / sums.x, squares.y / sums.y, squares.z / sums.z};
}

static void bound(gridding *at) {
  at->low = at->high = at->mesh->points[at->points.items ? at->points.items[0] : 0];
  TP_EACH_COMPONENT_POINT(at->points, i) {
    at->low = tp_dlowest(at->low, at->mesh->points[i]);
    at->high = tp_dhighest(at->high, at->mesh->points[i]);
  }
}

static double longest_side(const gridding *at) {
  tp_dvec3 sides = tp_dsub(at->high, at->low);
  return tp_dmax(tp_dmax(sides.x, sides.y), tp_dmax(sides.z, 1e-9));
}

// Contacts load the grid only at the points. Cells that were smaller than the faces would stand on those as on needles.
static void size_grid(gridding *at, uint32_t resolution) {
  tp_dvec3 sides = tp_dsub(at->high, at->low), reach = face_reach(at->mesh);
  double longest = longest_side(at), cell[3];
  for (int axis = 0; axis < 3; axis++) {
    double side = tp_dmax(tp_dcomponent(sides, axis), 1e-4 * longest);
    double wanted = tp_dmin(side / longest * resolution, side / tp_dmax(tp_dcomponent(reach, axis), 1e-3 * side));
    at->counts[axis] = (int)tp_dmax(floor(wanted + 0.5), 1);
    cell[axis] = side / at->counts[axis];
  }
  at->cell = (tp_dvec3){cell[0], cell[1], cell[2]};
}

// Lays cells of that size about its middle.
static void cover(gridding *at, tp_dvec3 cell) {
  tp_dvec3 sides = tp_dsub(at->high, at->low), middle = tp_dlerp(at->low, at->high, 0.5);
  for (int axis = 0; axis < 3; axis++)
    at->counts[axis] = (int)tp_dmax(ceil(tp_dcomponent(sides, axis) / tp_dcomponent(cell, axis) - 0.01), 1);
  at->cell = cell;
  at->low = tp_dadd_scaled(middle, tp_dmul(cell, (tp_dvec3){at->counts[0], at->counts[1], at->counts[2]}), -0.5);
}

// The largest gives all their cells, unless it is so flat that those would be too thin for the rest.
static void size_grids(gridding *all, uint32_t count, uint32_t resolution) {
  gridding whole = {all->mesh, .points.count = all->mesh->point_count}, *largest = all;
  bound(&whole);
  for (gridding *at = all; at < all + count; at++) {
    bound(at);
    at->offset = tp_dsub(tp_dlerp(at->low, at->high, 0.5), tp_dlerp(whole.low, whole.high, 0.5));
    if (longest_side(at) > longest_side(largest)) largest = at;
  }
  size_grid(largest, resolution);
  tp_dvec3 cell = largest->cell;
  double least = longest_side(largest) / (4 * resolution);
  bool flat = count > 1 && tp_dmin(cell.x, tp_dmin(cell.y, cell.z)) < least;
  if (flat) cell = tp_dhighest(cell, (tp_dvec3){least, least, least});
  for (gridding *at = all; at < all + count; at++)
    if (flat || at != largest) cover(at, cell);
}

static double area_across(tp_dvec3 a, tp_dvec3 b, double y, double z) {
  return (a.y - y) * (b.z - z) - (a.z - z) * (b.y - y);
}

// Each line along X that crosses the triangle enters the solid there, or leaves it. The lines lie askew in their cells,
// to miss edges.
static void cross_triangle(gridding *at, const uint32_t *corners) {
  tp_dvec3 a = place_of(at, corners[0]), b = place_of(at, corners[1]), c = place_of(at, corners[2]);
  double volume = tp_ddot(a, tp_dcross(b, c)) / 6;
  tp_dvec3 sum = tp_dadd(a, tp_dadd(b, c));
  tp_dvec3 squares = tp_dadd(tp_dadd(tp_dmul(a, a), tp_dmul(b, b)), tp_dadd(tp_dmul(c, c), tp_dmul(sum, sum)));
  at->volume += volume;
  at->moment = tp_dadd_scaled(at->moment, sum, volume / 4);
  at->square = tp_dadd_scaled(at->square, squares, volume / 20);
  tp_dvec3 low = tp_dscale(tp_dlowest(a, tp_dlowest(b, c)), LINES),
           high = tp_dscale(tp_dhighest(a, tp_dhighest(b, c)), LINES);
  int across = LINES * at->counts[1], along = LINES * at->counts[2];
  for (int k = index_below(low.z, along); k <= index_below(high.z, along) && !tp_cancelled(LINES); k++) {
    for (int j = index_below(low.y, across); j <= index_below(high.y, across); j++) {
      double y = (j + 0.5031416) / LINES, z = (k + 0.4972818) / LINES;
      double u = area_across(b, c, y, z), v = area_across(c, a, y, z), w = area_across(a, b, y, z);
      if (!((u > 0 && v > 0 && w > 0) || (u < 0 && v < 0 && w < 0))) continue;
      double x = (u * a.x + v * b.x + w * c.x) / (u + v + w), share = copysign(1.0 / (LINES * LINES), -u);
      int i = index_below(x, at->counts[0]);
      at->steps[cell_at(at, i, j / LINES, k / LINES)] += share;
      at->fills[cell_at(at, i, j / LINES, k / LINES)] -= share * (x - i);
    }
  }
}

static double volume_of(const tp_cell_source *mesh) {
  double volume = 0;
  for (const uint32_t *at = mesh->triangles; at < mesh->triangles + 3 * (size_t)mesh->triangle_count; at += 3) {
    tp_dvec3 corners[3];
    for (int i = 0; i < 3; i++) corners[i] = tp_dsub(mesh->points[at[i]], mesh->points[0]);
    volume += tp_ddot(corners[0], tp_dcross(corners[1], corners[2])) / 6;
  }
  return fabs(volume);
}

// Returns the point's place within that cell.
static tp_dvec3 find_cell(const gridding *at, uint32_t point, int cell[3]) {
  tp_dvec3 place = place_of(at, point);
  for (int axis = 0; axis < 3; axis++) cell[axis] = index_below(tp_dcomponent(place, axis), at->counts[axis]);
  return tp_dsub(place, (tp_dvec3){cell[0], cell[1], cell[2]});
}

static void fill_cells(gridding *at) {

  double inside = 0;
  for (size_t i = 0; i < cell_count(at); i++) {
    inside = (i % at->counts[0] ? inside : 0) + at->steps[i];
    double fill = tp_dmin(fabs(at->fills[i] + inside), 1);
    at->fills[i] = fill < TP_LEAST_CELL_FILL ? 0 : fill;
  }
  TP_EACH_COMPONENT_POINT(at->points, i) {
    int cell[3];
    find_cell(at, i, cell);
    double *fill = &at->fills[cell_at(at, cell[0], cell[1], cell[2])];
    *fill = tp_dmax(*fill, TP_CARRYING_CELL_FILL);
  }
}

static int color_of(const int cell[3]) { return (cell[0] & 1) | (cell[1] & 1) << 1 | (cell[2] & 1) << 2; }

static void number_nodes(gridding *at, tp_cell_grid *grid, uint32_t counts[TP_CELL_COLORS]) {
  for (size_t i = 0; i < cell_count(at); i++) {
    if (at->fills[i] == 0) continue;
    int cell[3];
    cell_of(at, i, cell);
    counts[color_of(cell)]++;
    grid->fill += at->fills[i];
    for (int corner = 0; corner < 8; corner++)
      if (!*number_at(at, cell, corner)) *number_at(at, cell, corner) = ++grid->node_count;
  }
}

// The grid's arrays, while they are filled.
typedef struct cell_arrays {
  tp_cell_batch *batches;
  tp_vec3 *nodes;
  float *shares;
  tp_embedding *embeddings;
  uint32_t lanes[TP_CELL_COLORS]; // the next of each colour
} cell_arrays;

static void place_cells(const gridding *at, const tp_cell_grid *grid, cell_arrays *out) {
  for (size_t i = 0; i < cell_count(at); i++) {
    if (at->fills[i] == 0) continue;
    int cell[3];
    cell_of(at, i, cell);
    uint32_t lane = out->lanes[color_of(cell)]++;
    out->batches[lane / TP_LANES].fill[lane % TP_LANES] = (float)at->fills[i];
    for (int corner = 0; corner < 8; corner++) {
      uint32_t node = *number_at(at, cell, corner) - 1;
      tp_dvec3 place = {cell[0] + (corner & 1) - at->counts[0] / 2.0, cell[1] + (corner >> 1 & 1) - at->counts[1] / 2.0,
                        cell[2] + (corner >> 2) - at->counts[2] / 2.0};
      out->batches[lane / TP_LANES].nodes[corner][lane % TP_LANES] = node * sizeof(tp_point_row);
      out->nodes[node] = tp_narrow(tp_dadd(at->offset, tp_dmul(place, at->cell)));
      out->shares[node] += (float)(at->fills[i] / (8 * grid->fill));
    }
  }
}

// Visits each node's number, plus 1, with its index along the axis and the number of the next that way, or 0.
#define EACH_NODE_ALONG(at, axis, node, index, next) \
  for (uint32_t i_ = 0, node, index, next; find_node(at, axis, i_, &node, &index, &next); i_++) \
    if (node)

static bool find_node(const gridding *at, int axis, uint32_t i, uint32_t *node, uint32_t *index, uint32_t *next) {
  uint32_t strides[4] = {1};
  for (int j = 0; j < 3; j++) strides[j + 1] = strides[j] * (uint32_t)(at->counts[j] + 1);
  if (i >= strides[3]) return false;
  *node = at->numbers[i];
  *index = i % strides[axis + 1] / strides[axis];
  *next = *index < (uint32_t)at->counts[axis] ? at->numbers[i + strides[axis]] : 0;
  return true;
}

// What goes from a node to the next, at the most: toward the heavier.
static double flow_of(const float *shares, uint32_t node, uint32_t next) {
  if (!next) return 0;
  return tp_dclamp(shares[next - 1] - shares[node - 1], -shares[next - 1], shares[node - 1]) / 3;
}

static double center_of(const gridding *at, int axis) { return tp_dcomponent(at->moment, axis) / at->volume; }

// The mesh's own, in cells.
static double variance_of(const gridding *at, int axis) {
  return tp_dcomponent(at->square, axis) / at->volume - center_of(at, axis) * center_of(at, axis);
}

// The nodes' second moment along the axis, less what the mesh would have with their mass.
static double excess_of(const gridding *at, int axis, const float *shares) {
  double center = center_of(at, axis), variance = variance_of(at, axis), excess = 0;
  EACH_NODE_ALONG(at, axis, node, index, next)
  excess += shares[node - 1] * ((index - center) * (index - center) - variance);
  return excess;
}

// Mass that is lumped at the corners of few cells lies too far out, and gives the body too much inertia. So some goes
// inward, until it is spread as the mesh's own is. Returns the least share that a node keeps.
static double draw_mass_in(const gridding *at, int axis, float *shares, float *drawn) {
  double center = center_of(at, axis), excess = excess_of(at, axis, shares), relief = 0, lightest = 1;
  EACH_NODE_ALONG(at, axis, node, index, next) {
    drawn[node - 1] = shares[node - 1];
    relief -= flow_of(shares, node, next) * (2 * (index - center) + 1);
  }
  if (!(excess > 0 && relief > 0)) return 1;
  EACH_NODE_ALONG(at, axis, node, index, next) {
    float flow = (float)(tp_dmin(excess / relief, 1) * flow_of(shares, node, next));
    drawn[node - 1] -= flow;
    if (next) drawn[next - 1] += flow;
  }
  EACH_NODE_ALONG(at, axis, node, index, next) {
    lightest = tp_dmin(lightest, drawn[node - 1] / shares[node - 1]);
    shares[node - 1] = drawn[node - 1];
  }
  return lightest;
}

// Lighter nodes need shorter divisions, so a fine grid is left as it is.
static double correct_inertia(const gridding *at, float *shares, float *drawn) {
  if (at->volume == 0) return 1;
  double lightest = 1, mass = 0, excess = 0, variance = 0;
  EACH_NODE_ALONG(at, 0, node, index, next) mass += shares[node - 1];
  for (int axis = 0; axis < 3; axis++) {
    double side = tp_dcomponent(at->cell, axis);
    excess += excess_of(at, axis, shares) * side * side;
    variance += variance_of(at, axis) * side * side;
  }
  bool coarse = excess > TP_LUMPED_INERTIA * mass * variance;
  // A thin axis adds little, and a light sole would hop as it slides. Across two cells, the weight would be too uneven.
  for (int axis = 0; coarse && axis < 3; axis++) {
    double side = tp_dcomponent(at->cell, axis);
    if (at->counts[axis] > 2 && excess_of(at, axis, shares) * side * side > excess / 6)
      lightest *= draw_mass_in(at, axis, shares, drawn);
  }
  return lightest;
}

// Cells that are partly filled put the centre of mass off the mesh's own, and the body would list in water. So the
// masses are tilted along the axis. Returns the least share that a node keeps.
static double center_mass(const gridding *at, int axis, float *shares) {
  const double slight = 1e-3, steepest = 0.25;
  double mass = DBL_MIN, moment = 0, square = 0, lightest = 1;
  EACH_NODE_ALONG(at, axis, node, index, next) {
    mass += shares[node - 1];
    moment += (double)shares[node - 1] * index;
    square += (double)shares[node - 1] * index * index;
  }
  double center = moment / mass, lack = center_of(at, axis) - center, most = steepest / at->counts[axis];
  if (!(fabs(lack) > slight)) return 1;
  double slope = tp_dclamp(lack / tp_dmax(square / mass - center * center, slight), -most, most);
  EACH_NODE_ALONG(at, axis, node, index, next) {
    lightest = tp_dmin(lightest, 1 + slope * (index - center));
    shares[node - 1] *= (float)(1 + slope * (index - center));
  }
  return lightest;
}

static double correct_center(const gridding *at, float *shares) {
  enum { ROUNDS = 4 };
  double lightest = 1;
  for (int i = 0; at->volume != 0 && i < 3 * ROUNDS; i++) lightest *= center_mass(at, i % 3, shares);
  return lightest;
}

static void embed(const gridding *at, tp_embedding *embeddings) {
  TP_EACH_COMPONENT_POINT(at->points, i) {
    int cell[3];
    tp_dvec3 in = find_cell(at, i, cell);
    for (int corner = 0; corner < 8; corner++) {
      embeddings[i].nodes[corner] = *number_at(at, cell, corner) - 1;
      embeddings[i].weights[corner] =
          (float)((corner & 1 ? in.x : 1 - in.x) * (corner & 2 ? in.y : 1 - in.y) * (corner & 4 ? in.z : 1 - in.z));
    }
  }
}

static bool lay_out(gridding *all, uint32_t count, tp_cell_grid *grid, tp_arena *arena, tp_arena *scratch) {
  uint32_t counts[TP_CELL_COLORS] = {0}, batch_count = 0, *node_ends = TP_NEW(arena, uint32_t, count);
  if (!node_ends) return false;
  for (uint32_t i = 0; i < count; i++) {
    number_nodes(&all[i], grid, counts);
    node_ends[i] = grid->node_count;
  }
  cell_arrays out = {.nodes = TP_NEW(arena, tp_vec3, grid->node_count),
                     .shares = TP_NEW(arena, float, grid->node_count),
                     .embeddings = TP_NEW(arena, tp_embedding, all->mesh->point_count)};
  for (int color = 0; color < TP_CELL_COLORS; color++) {
    out.lanes[color] = batch_count * TP_LANES;
    grid->color_ends[color] = batch_count += (counts[color] + TP_LANES - 1) / TP_LANES;
  }
  // The arena does not align to a register.
  char *room = TP_NEW(arena, char, ((size_t)batch_count + 1) * sizeof(tp_cell_batch));
  float *drawn = TP_NEW(scratch, float, grid->node_count);
  if (!room || !drawn || !out.nodes || !out.shares || !out.embeddings) return false;
  out.batches = (tp_cell_batch *)(room + -(uintptr_t)room % alignof(tp_cell_batch));
  for (uint32_t i = 0; i < batch_count * 8 * TP_LANES; i++)
    out.batches[i / (8 * TP_LANES)].nodes[i / TP_LANES % 8][i % TP_LANES] = grid->node_count * sizeof(tp_point_row);
  for (const gridding *at = all; at < all + count; at++) {
    place_cells(at, grid, &out);
    double lightest = correct_inertia(at, out.shares, drawn);
    grid->lightest = tp_dmin(grid->lightest, lightest * correct_center(at, out.shares));
    embed(at, out.embeddings);
  }
  grid->batches = out.batches;
  grid->nodes = out.nodes;
  grid->shares = out.shares;
  grid->embeddings = out.embeddings;
  grid->node_ends = node_ends;
  return true;
}

static bool fill_grids(gridding *all, uint32_t count, tp_arena *scratch) {
  const tp_cell_source *mesh = all->mesh;
  for (gridding *at = all; at < all + count; at++) {
    at->fills = TP_NEW(scratch, double, cell_count(at));
    at->steps = TP_NEW(scratch, double, cell_count(at));
    at->numbers = TP_NEW(scratch, uint32_t, (size_t)(at->counts[0] + 1) * (at->counts[1] + 1) * (at->counts[2] + 1));
    if (!at->fills || !at->steps || !at->numbers) return false;
  }
  for (const uint32_t *at = mesh->triangles; at < mesh->triangles + 3 * (size_t)mesh->triangle_count; at += 3)
    cross_triangle(&all[tp_component_of(&mesh->components, *at)], at);
  for (uint32_t i = 0; i < count; i++) fill_cells(&all[i]);
  return true;
}

bool tp_cell_grid_build(tp_cell_grid *grid, const tp_cell_source *mesh, uint32_t resolution, tp_arena *arena) {
  uint32_t count = mesh->components.further_count + 1;
  tp_arena scratch = {0};
  gridding *all = TP_NEW(&scratch, gridding, count);
  if (!all) return false;
  for (uint32_t i = 0; i < count; i++)
    all[i] = (gridding){mesh, .points = tp_component_points_of(&mesh->components, i, mesh->point_count)};
  size_grids(all, count, resolution);
  *grid =
      (tp_cell_grid){tp_narrow(all->cell), .components = mesh->components, .volume = volume_of(mesh), .lightest = 1};
  bool sound = fill_grids(all, count, &scratch) && lay_out(all, count, grid, arena, &scratch);
  tp_arena_free(&scratch);
  return sound;
}
