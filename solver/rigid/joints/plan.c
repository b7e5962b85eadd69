#include "solver/rigid/joints/plan.h"

#include <string.h>

enum { OVERFLOW_COLOR = TP_JOINT_COLORS, DIRECT_COLOR };

// A dynamic body, by slot. The counts are those of its island, if it is the root.
typedef struct vertex {
  uint64_t colors;
  uint32_t root, joint_count, body_count, ground_count;
  uint32_t degree, joints; // to other dynamic bodies, and their indices folded by exclusive or
  uint32_t island, node;   // 1 more than the index; 0 for none
} vertex;

typedef struct joint_edge {
  tp_joint *joint;
  uint32_t slots[2]; // 0 for an immovable end
  uint32_t color, link;
} joint_edge;

typedef struct planner {
  tp_joint_plan *plan;
  vertex *vertices;
  joint_edge *edges;
  uint32_t count;
} planner;

#define EACH_ARRAY(DO) DO(batches) DO(lanes) DO(islands) DO(nodes) DO(links) DO(rows)

void tp_joint_plan_free(tp_joint_plan *plan) {
#define RELEASE(name) TP_RELEASE(plan->name);
  EACH_ARRAY(RELEASE)
  plan->color_count = 0;
}

size_t tp_joint_plan_bytes(const tp_joint_plan *plan) {
  size_t bytes = 0;
#define ADD(name) bytes += TP_BYTES(plan->name);
  EACH_ARRAY(ADD)
  return bytes;
}

static vertex *root_of(const planner *p, uint32_t slot) {
  for (vertex *at; (at = &p->vertices[slot])->root != slot; slot = at->root) at->root = p->vertices[at->root].root;
  return &p->vertices[slot];
}

static vertex *island_of(const planner *p, const joint_edge *e) {
  return root_of(p, e->slots[0] ? e->slots[0] : e->slots[1]);
}

static void connect(planner *p, uint32_t index) {
  const joint_edge *e = &p->edges[index];
  vertex *root = island_of(p, e);
  root->joint_count++;
  if (!e->slots[0] || !e->slots[1]) {
    root->ground_count++;
    return;
  }
  for (int side = 0; side < 2; side++) {
    p->vertices[e->slots[side]].degree++;
    p->vertices[e->slots[side]].joints ^= index;
  }
  vertex *other = root_of(p, e->slots[1]);
  if (other == root) return;
  other->root = root->root;
  root->joint_count += other->joint_count;
  root->body_count += other->body_count;
  root->ground_count += other->ground_count;
}

// A lone joint is solved exactly in its lane.
static bool is_direct(const vertex *root) {
  return root->joint_count > 1 && root->joint_count - root->ground_count == root->body_count - 1;
}

static uint32_t take_color(planner *p, const joint_edge *e) {
  uint64_t unused = ~(p->vertices[e->slots[0]].colors | p->vertices[e->slots[1]].colors);
  if (!unused) return OVERFLOW_COLOR;
  uint32_t color = (uint32_t)__builtin_ctzll(unused);
  for (int side = 0; side < 2; side++)
    if (e->slots[side]) p->vertices[e->slots[side]].colors |= 1ull << color;
  return color;
}

static void add_link(planner *p, joint_edge *e, int parent) {
  tp_joint_island *island = &p->plan->islands.items[island_of(p, e)->island - 1];
  tp_joint_link *link = &island->links[island->link_count++];
  *link = (tp_joint_link){.first_row = p->plan->rows.count, .parent = (uint8_t)parent};
  p->plan->rows.count += e->joint->row_count;
  e->link = (uint32_t)(link - p->plan->links.items);
  for (int side = 0; side < 2; side++) {
    vertex *end = &p->vertices[e->slots[side]];
    if (!e->slots[side] || !end->node) {
      island->nodes[island->node_count++] =
          (tp_joint_node){.body = e->joint->ends[side].body, .movable = e->slots[side] != 0};
      end->node = island->node_count;
    }
    link->nodes[side] = end->node - 1;
  }
}

// Takes off a leaf, and each body that this leaves a leaf.
static void peel(planner *p, uint32_t slot) {
  while (p->vertices[slot].degree == 1) {
    uint32_t index = p->vertices[slot].joints;
    joint_edge *e = &p->edges[index];
    int parent = e->slots[0] == slot;
    add_link(p, e, parent);
    p->vertices[slot].degree = 0;
    slot = e->slots[parent];
    p->vertices[slot].degree--;
    p->vertices[slot].joints ^= index;
  }
}

static void start_island(tp_joint_plan *plan, vertex *root) {
  plan->islands.items[plan->islands.count++] =
      (tp_joint_island){&plan->nodes.items[plan->nodes.count], &plan->links.items[plan->links.count], plan->rows.items,
                        .strung = root->ground_count > 1};
  root->island = plan->islands.count;
  plan->nodes.count += root->body_count + root->ground_count;
  plan->links.count += root->joint_count;
}

static bool plan_islands(planner *p) {
  tp_joint_plan *plan = p->plan;
  size_t links = 0, rows = 0;
  for (joint_edge *e = p->edges; e < p->edges + p->count; e++) {
    e->color = is_direct(island_of(p, e)) ? DIRECT_COLOR : take_color(p, e);
    links += e->color == DIRECT_COLOR;
    rows += e->color == DIRECT_COLOR ? e->joint->row_count : 0;
  }
  if (!TP_RESERVE(plan->islands, links / 2) || !TP_RESERVE(plan->nodes, links + links / 2) ||
      !TP_RESERVE(plan->links, links) || !TP_RESERVE(plan->rows, rows))
    return false;
  if (rows) memset(plan->rows.items, 0, rows * sizeof *plan->rows.items);
  for (joint_edge *e = p->edges; e < p->edges + p->count; e++) {
    if (e->color != DIRECT_COLOR) continue;
    if (!island_of(p, e)->island) start_island(plan, island_of(p, e));
    if (!e->slots[0] || !e->slots[1]) add_link(p, e, !e->slots[0]);
  }
  for (const joint_edge *e = p->edges; e < p->edges + p->count; e++)
    for (int side = 0; side < 2 && e->color == DIRECT_COLOR; side++) peel(p, e->slots[side]);
  return true;
}

// Equal if the two may share a batch.
static int compare_kinds(const joint_edge *a, const joint_edge *b) {
  if (a->color != b->color) return a->color < b->color ? -1 : 1;
  if (a->color == OVERFLOW_COLOR) return a->joint->order < b->joint->order ? -1 : a->joint->order > b->joint->order;
  if (a->joint->row_count != b->joint->row_count) return a->joint->row_count < b->joint->row_count ? -1 : 1;
  int difference = 0;
  for (uint32_t r = 0; r < a->joint->row_count && !difference; r++)
    difference = memcmp(&a->joint->rows[r].form, &b->joint->rows[r].form, sizeof(tp_joint_form));
  return difference;
}

static int compare_edges(const void *first, const void *second) {
  const joint_edge *a = first, *b = second;
  int kinds = compare_kinds(a, b);
  return kinds ? kinds : (a->joint->order > b->joint->order) - (a->joint->order < b->joint->order);
}

static uint32_t batch_size(const planner *p, uint32_t first) {
  uint32_t size = 1;
  while (size < TP_LANES && first + size < p->count && !compare_kinds(&p->edges[first], &p->edges[first + size]))
    size++;
  return size;
}

// Whether its rows are just the three that hold a point, and it is solved in its lane.
static bool is_point(const joint_edge *e) {
  bool point = e->joint->row_count == 3 && e->color != DIRECT_COLOR;
  for (uint32_t r = 0; point && r < 3; r++) {
    tp_joint_form form = e->joint->rows[r].form;
    point = form.measure == TP_MEASURE_WORLD_OFFSET && form.axis == r && form.law == TP_LAW_LOCK;
  }
  return point;
}

static size_t lanes_for(const joint_edge *e) {
  uint32_t rows = e->joint->row_count;
  if (is_point(e)) return sizeof(tp_point_joint_lanes) / sizeof(tp_lanes);
  return rows * (sizeof(tp_row_lanes) / sizeof(tp_lanes)) + tp_triangle_index(rows, 0);
}

static void add_batch(tp_joint_plan *plan, const joint_edge *edges, uint32_t count) {
  tp_joint_batch *batch = &plan->batches.items[plan->batches.count++];
  const tp_joint *model = edges->joint;
  batch->count = (uint8_t)count;
  batch->row_count = (uint8_t)model->row_count;
  batch->direct = edges->color == DIRECT_COLOR;
  tp_lanes *room = &plan->lanes.items[plan->lanes.count];
  plan->lanes.count += (uint32_t)lanes_for(edges);
  if (is_point(edges)) {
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
    batch->joints[lane] = edges[lane].joint;
    edges[lane].joint->batch = batch;
    edges[lane].joint->lane = lane;
    for (int side = 0; side < 2; side++) batch->movable[side] |= (uint8_t)((edges[lane].slots[side] != 0) << lane);
    if (!batch->direct) continue;
    plan->links.items[edges[lane].link].batch = batch;
    plan->links.items[edges[lane].link].lane = (uint8_t)lane;
  }
}

static bool plan_batches(planner *p) {
  tp_joint_plan *plan = p->plan;
  qsort(p->edges, p->count, sizeof *p->edges, compare_edges);
  size_t batches = 0, lanes = 0;
  for (uint32_t at = 0; at < p->count; at += batch_size(p, at), batches++) lanes += lanes_for(&p->edges[at]);
  if (!TP_RESERVE(plan->batches, batches) || !TP_RESERVE(plan->lanes, lanes)) return false;
  memset(plan->batches.items, 0, batches * sizeof *plan->batches.items);
  memset(plan->lanes.items, 0, lanes * sizeof *plan->lanes.items);
  for (uint32_t at = 0, size; at < p->count; at += size) {
    uint32_t color = p->edges[at].color;
    size = batch_size(p, at);
    add_batch(plan, &p->edges[at], size);
    if (color == DIRECT_COLOR) continue;
    plan->color_count += at == 0 || color != p->edges[at - 1].color;
    plan->color_ends[plan->color_count - 1] = plan->batches.count;
    plan->overflows = color == OVERFLOW_COLOR;
  }
  return true;
}

bool tp_joint_plan_build(tp_joint_plan *plan, const tp_world *world, tp_joint *const *joints, uint32_t count) {
#define EMPTY(name) plan->name.count = 0;
  EACH_ARRAY(EMPTY)
  plan->color_count = 0;
  if (count == 0) return true;
  planner p = {plan, calloc(world->awake.count + 1, sizeof(vertex)), calloc(count, sizeof(joint_edge)), count};
  bool done = p.vertices && p.edges;
  for (uint32_t slot = 0; done && slot <= world->awake.count; slot++)
    p.vertices[slot] = (vertex){.root = slot, .body_count = 1};
  for (uint32_t i = 0; done && i < count; i++) {
    p.edges[i].joint = joints[i];
    for (int side = 0; side < 2; side++) {
      uint32_t id = joints[i]->ends[side].body;
      if (id != TP_NONE && tp_world_body(world, id)->kind == TP_BODY_DYNAMIC)
        p.edges[i].slots[side] = world->slots.items[id];
    }
    connect(&p, i);
  }
  done = done && plan_islands(&p) && plan_batches(&p);
  free(p.vertices);
  free(p.edges);
  return done;
}
