#include "solver/points/implicit/skyline_cholesky.h"

#include <string.h>

enum { MOST_ENTRIES = 1 << 23 };

#define EACH_ARRAY(X) X(ranks) X(firsts) X(starts) X(entries) X(column)

// For each point, the springs at it.
typedef struct graph {
  const tp_spring *springs;
  uint32_t *starts, *spokes, *queue, *marks;
} graph;

// Queues all that is joined to the root, and returns the new end of the queue.
static uint32_t spread(const graph *at, uint32_t root, uint32_t end, uint32_t mark) {
  at->marks[at->queue[end++] = root] = mark;
  for (uint32_t next = end - 1; next < end; next++) {
    for (uint32_t i = at->starts[at->queue[next]]; i < at->starts[at->queue[next] + 1]; i++) {
      const tp_spring *spring = &at->springs[at->spokes[i]];
      for (uint32_t j = 0; j < spring->kind + 2u; j++)
        if (at->marks[spring->points[j]] != mark) at->marks[at->queue[end++] = spring->points[j]] = mark;
    }
  }
  return end;
}

bool tp_skyline_cholesky_order(tp_skyline_cholesky *cholesky, const tp_spring_layout *layout, uint32_t point_count) {
  tp_arena scratch = {0};
  graph at = {layout->springs, TP_NEW(&scratch, uint32_t, point_count + 2),
              TP_NEW(&scratch, uint32_t, 4 * (size_t)layout->spring_count), TP_NEW(&scratch, uint32_t, point_count),
              TP_NEW(&scratch, uint32_t, point_count)};
  bool sound = at.starts && at.spokes && at.queue && at.marks && TP_RESERVE(cholesky->ranks, point_count);
  if (sound) {
    for (uint32_t i = 0; i < layout->spring_count; i++)
      for (uint32_t j = 0; j < at.springs[i].kind + 2u; j++) at.starts[at.springs[i].points[j] + 2]++;
    for (uint32_t i = 0; i < point_count; i++) at.starts[i + 2] += at.starts[i + 1];
    for (uint32_t i = 0; i < layout->spring_count; i++)
      for (uint32_t j = 0; j < at.springs[i].kind + 2u; j++) at.spokes[at.starts[at.springs[i].points[j] + 1]++] = i;
    for (uint32_t point = 0, end = 0; point < point_count; point++)
      if (!at.marks[point]) end = spread(&at, at.queue[spread(&at, point, end, 1) - 1], end, 2);
    for (uint32_t i = 0; i < point_count; i++) cholesky->ranks.items[at.queue[i]] = point_count - 1 - i;
    cholesky->ranks.count = point_count;
  }
  tp_arena_free(&scratch);
  return sound;
}

static uint32_t rank_of(const tp_skyline_cholesky *cholesky, uint32_t node) {
  return node < cholesky->ranks.count ? cholesky->ranks.items[node] : node;
}

static void pair(tp_skyline_cholesky *cholesky, const uint32_t *nodes, uint32_t count) {
  uint32_t least = TP_NONE;
  for (uint32_t i = 0; i < count; i++)
    if (rank_of(cholesky, nodes[i]) < least) least = rank_of(cholesky, nodes[i]);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t *first = &cholesky->firsts.items[rank_of(cholesky, nodes[i])];
    if (least < *first) *first = least;
  }
}

static uint32_t first_of(const tp_skyline_cholesky *cholesky, uint32_t row) {
  return 3 * cholesky->firsts.items[row / 3];
}

// Indexed by column.
static double *row_of(const tp_skyline_cholesky *cholesky, uint32_t row) {
  return cholesky->entries.items + (cholesky->starts.items[row] - row);
}

void tp_skyline_cholesky_outline(tp_skyline_cholesky *cholesky, const tp_spring_layout *layout, const tp_term *terms,
                                 uint32_t term_count, uint32_t node_count) {
  cholesky->factorised = false;
  cholesky->size = 0;
  cholesky->work = 0;
  if (!TP_RESERVE(cholesky->firsts, node_count) || !TP_RESERVE(cholesky->starts, 3 * (size_t)node_count) ||
      !TP_RESERVE(cholesky->column, 3 * (size_t)node_count))
    return;
  for (uint32_t i = 0; i < node_count; i++) cholesky->firsts.items[i] = i;
  for (uint32_t i = 0; i < layout->spring_count; i++)
    pair(cholesky, layout->springs[i].points, layout->springs[i].kind + 2);
  for (uint32_t i = 0; i < term_count; i++) pair(cholesky, terms[i].nodes, terms[i].count);
  size_t size = 0;
  for (uint32_t row = 0; row < 3 * node_count; row++) {
    uint32_t width = row - first_of(cholesky, row) + 1;
    if ((size += width) > MOST_ENTRIES) return;
    cholesky->starts.items[row] = (uint32_t)size - 1;
    if (row < 3 * cholesky->ranks.count) cholesky->work += (double)width * width / 2;
  }
  if (TP_RESERVE(cholesky->entries, size)) cholesky->size = size;
}

// Adds left * right to the block of two places, as far as it lies on or below the diagonal.
static void add_block(tp_skyline_cholesky *cholesky, uint32_t a, uint32_t b, tp_dvec3 left, tp_dvec3 right) {
  for (uint32_t i = 0; i < 3 && b <= a; i++) {
    double *entries = row_of(cholesky, 3 * a + i) + 3 * (size_t)b;
    for (uint32_t j = 0; j < (a == b ? i + 1 : 3); j++)
      entries[j] += tp_dcomponent(left, (int)i) * tp_dcomponent(right, (int)j);
  }
}

static void add_diagonal(tp_skyline_cholesky *cholesky, uint32_t a, uint32_t b, double amount) {
  for (uint32_t i = 0; i < 3 && b <= a; i++) row_of(cholesky, 3 * a + i)[3 * b + i] += amount;
}

static void assemble(tp_skyline_cholesky *cholesky, const tp_equations *equations) {
  const tp_node *nodes = equations->nodes.items;
  memset(cholesky->entries.items, 0, cholesky->size * sizeof(double));
  for (uint32_t i = 0; i < equations->nodes.count; i++)
    add_diagonal(cholesky, rank_of(cholesky, i), rank_of(cholesky, i),
                 nodes[i].mass > 0 ? nodes[i].mass + nodes[i].hold : 1);
  for (const tp_term *term = equations->terms.items; term < equations->terms.items + equations->terms.count; term++) {
    for (uint32_t i = 0; i < term->count; i++) {
      tp_dvec3 left = tp_dscale(tp_widen(term->gradients[i]), term->stiffness);
      for (uint32_t j = 0; j < term->count; j++)
        if (nodes[term->nodes[i]].mass > 0 && nodes[term->nodes[j]].mass > 0)
          add_block(cholesky, rank_of(cholesky, term->nodes[i]), rank_of(cholesky, term->nodes[j]), left,
                    tp_widen(term->gradients[j]));
    }
  }
  for (const tp_coupling *link = equations->links.items; link < equations->links.items + equations->links.count;
       link++) {
    uint32_t ends[2] = {link->a, link->b};
    for (int i = 0; i < 4; i++)
      if (nodes[ends[i / 2]].mass > 0 && nodes[ends[i % 2]].mass > 0)
        add_diagonal(cholesky, rank_of(cholesky, ends[i / 2]), rank_of(cholesky, ends[i % 2]),
                     i / 2 == i % 2 ? link->stiffness : -link->stiffness);
  }
}

static double dot(const double *a, const double *b, uint32_t begin, uint32_t end) {
  double sums[4] = {0};
  size_t i = begin;
  for (; i + 4 <= end; i += 4)
    for (int j = 0; j < 4; j++) sums[j] += a[i + j] * b[i + j];
  for (; i < end; i++) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// The diagonal is stored inverted.
bool tp_skyline_cholesky_factorise(tp_skyline_cholesky *cholesky, const tp_equations *equations) {
  assemble(cholesky, equations);
  cholesky->factorised = false;
  for (uint32_t row = 0; row < 3 * equations->nodes.count; row++) {
    double *entries = row_of(cholesky, row);
    uint32_t first = first_of(cholesky, row);
    for (uint32_t column = first; column < row; column++) {
      const double *above = row_of(cholesky, column);
      uint32_t shared = first > first_of(cholesky, column) ? first : first_of(cholesky, column);
      entries[column] = (entries[column] - dot(entries, above, shared, column)) * above[column];
    }
    double pivot = entries[row] - dot(entries, entries, first, row);
    if (!(pivot > 0)) return false;
    entries[row] = 1 / sqrt(pivot);
  }
  return cholesky->factorised = true;
}

void tp_skyline_cholesky_solve(tp_skyline_cholesky *cholesky, tp_equations *equations) {
  tp_node *nodes = equations->nodes.items;
  double *values = cholesky->column.items;
  for (uint32_t i = 0; i < equations->nodes.count; i++)
    for (int j = 0; j < 3; j++)
      values[3 * rank_of(cholesky, i) + j] = nodes[i].mass > 0 ? tp_dcomponent(nodes[i].residual, j) : 0;
  for (uint32_t row = 0; row < 3 * equations->nodes.count; row++) {
    const double *entries = row_of(cholesky, row);
    values[row] = (values[row] - dot(entries, values, first_of(cholesky, row), row)) * entries[row];
  }
  for (uint32_t row = 3 * equations->nodes.count; row-- > 0;) {
    const double *entries = row_of(cholesky, row);
    double value = values[row] *= entries[row];
    for (uint32_t column = first_of(cholesky, row); column < row; column++) values[column] -= entries[column] * value;
  }
  for (uint32_t i = 0; i < equations->nodes.count; i++) {
    const double *found = values + 3 * (size_t)rank_of(cholesky, i);
    nodes[i].product = (tp_dvec3){found[0], found[1], found[2]};
  }
}

void tp_skyline_cholesky_free(tp_skyline_cholesky *cholesky) {
#define RELEASE(name) TP_RELEASE(cholesky->name);
  EACH_ARRAY(RELEASE)
}

size_t tp_skyline_cholesky_bytes(const tp_skyline_cholesky *cholesky) {
  size_t sum = 0;
#define ADD(name) sum += TP_BYTES(cholesky->name);
  EACH_ARRAY(ADD)
  return sum;
}
