// Shares a net's joints out: to colours, within which no two have a body in common, and to batches of like forms.
#include "solver/rigid/joints/net/net.h"

#include <string.h>

enum { OVERFLOW_COLOR = TP_JOINT_COLORS };

typedef struct colored_edge {
  const tp_joint_edge *edge;
  uint32_t color;
} colored_edge;

// `colors` has, for each body, those that its joints have taken.
static uint32_t take_color(uint64_t *colors, const tp_joint_edge *edge) {
  uint64_t unused = UINT64_MAX;
  for (int side = 0; side < 2; side++)
    if (edge->nodes[side] != TP_NONE) unused &= ~colors[edge->nodes[side]];
  if (!unused) return OVERFLOW_COLOR;
  uint32_t color = (uint32_t)__builtin_ctzll(unused);
  for (int side = 0; side < 2; side++)
    if (edge->nodes[side] != TP_NONE) colors[edge->nodes[side]] |= 1ull << color;
  return color;
}

static int compare_places(const colored_edge *a, const colored_edge *b) {
  return (a->edge > b->edge) - (a->edge < b->edge);
}

// Equal if the two may share a batch.
static int compare_kinds(const colored_edge *a, const colored_edge *b) {
  const tp_joint *first = a->edge->joint, *second = b->edge->joint;
  if (a->color != b->color) return a->color < b->color ? -1 : 1;
  if (a->color == OVERFLOW_COLOR) return compare_places(a, b);
  if (first->row_count != second->row_count) return first->row_count < second->row_count ? -1 : 1;
  int difference = 0;
  for (uint32_t r = 0; r < first->row_count && !difference; r++)
    difference = memcmp(&first->rows[r].form, &second->rows[r].form, sizeof(tp_joint_form));
  return difference;
}

static int compare_edges(const void *first, const void *second) {
  int kinds = compare_kinds(first, second);
  return kinds ? kinds : compare_places(first, second);
}

static uint32_t batch_size(const colored_edge *first, const colored_edge *end) {
  uint32_t size = 1;
  while (size < TP_LANES && first + size < end && !compare_kinds(first, first + size)) size++;
  return size;
}

// Whether its rows are just the three that hold a point.
static bool is_point(const tp_joint *joint) {
  bool point = joint->row_count == 3;
  for (uint32_t r = 0; point && r < 3; r++) {
    tp_joint_form form = joint->rows[r].form;
    point = form.measure == TP_MEASURE_WORLD_OFFSET && form.axis == r && form.law == TP_LAW_LOCK;
  }
  return point;
}

static size_t lanes_for(const tp_joint *joint) {
  if (is_point(joint)) return sizeof(tp_point_joint_lanes) / sizeof(tp_lanes);
  return joint->row_count * (sizeof(tp_row_lanes) / sizeof(tp_lanes)) + tp_triangle_index(joint->row_count, 0);
}

static void add_batch(tp_joint_net *net, const colored_edge *edges, uint32_t count) {
  tp_joint_batch *batch = &net->batches.items[net->batches.count++];
  const tp_joint *model = edges->edge->joint;
  batch->count = (uint8_t)count;
  batch->row_count = (uint8_t)model->row_count;
  tp_lanes *room = &net->lanes.items[net->lanes.count];
  net->lanes.count += (uint32_t)lanes_for(model);
  if (is_point(model)) {
    batch->point = (tp_point_joint_lanes *)room;
  } else {
    batch->rows = (tp_row_lanes *)room;
    batch->matrix = (tp_lanes *)(batch->rows + model->row_count);
  }
  batch->is_rope = model->rows[0].form.measure == TP_MEASURE_DISTANCE;
  for (uint32_t r = 0; r < model->row_count; r++) {
    tp_joint_form form = batch->forms[r] = model->rows[r].form;
    batch->tilt_locks += form.law == TP_LAW_LOCK && form.measure == TP_MEASURE_TILT;
    batch->lock_count += form.law == TP_LAW_LOCK;
    batch->needs_frames |= form.measure != TP_MEASURE_WORLD_OFFSET && form.measure != TP_MEASURE_DISTANCE;
  }
  for (uint32_t lane = 0; lane < count; lane++) {
    const tp_joint_edge *edge = edges[lane].edge;
    batch->joints[lane] = edge->joint;
    edge->joint->batch = batch;
    edge->joint->lane = lane;
    for (int side = 0; side < 2; side++) batch->movable[side] |= (uint8_t)((edge->nodes[side] != TP_NONE) << lane);
  }
}

static bool plan_batches(tp_joint_net *net, const colored_edge *edges, const colored_edge *end) {
  size_t batches = 0, lanes = 0;
  for (const colored_edge *at = edges; at < end; at += batch_size(at, end), batches++)
    lanes += lanes_for(at->edge->joint);
  if (!TP_RESERVE(net->batches, batches) || !TP_RESERVE(net->lanes, lanes)) return false;
  memset(net->batches.items, 0, batches * sizeof *net->batches.items);
  memset(net->lanes.items, 0, lanes * sizeof *net->lanes.items);
  for (const colored_edge *at = edges; at < end; at += batch_size(at, end)) {
    add_batch(net, at, batch_size(at, end));
    net->color_count += at == edges || at->color != at[-1].color;
    net->color_ends[net->color_count - 1] = net->batches.count;
    net->overflows = at->color == OVERFLOW_COLOR;
  }
  return true;
}

bool tp_joint_net_build(tp_joint_net *net, const tp_joint_edge *edges, uint32_t edge_count, uint32_t body_count) {
  uint64_t *colors = calloc(body_count, sizeof *colors);
  colored_edge *colored = calloc(edge_count, sizeof *colored);
  bool done = colors && colored;
  for (const tp_joint_edge *edge = edges; done && edge < edges + edge_count; edge++)
    if (edge->nodes[TP_BASE] == TP_NONE || edge->nodes[TP_MOVER] == TP_NONE) done = TP_PUSH(net->holds, edge);
  if (done) {
    for (uint32_t i = 0; i < edge_count; i++) colored[i] = (colored_edge){&edges[i], take_color(colors, &edges[i])};
    qsort(colored, edge_count, sizeof *colored, compare_edges);
    done = plan_batches(net, colored, colored + edge_count);
  }
  free(colors);
  free(colored);
  return done;
}
