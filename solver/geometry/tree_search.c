#include "solver/geometry/tree_gather.h"
#include "solver/geometry/tree_node.h"

#include "solver/core/assert.h"
#include "solver/core/cancel.h"
#include "solver/core/four.h"

enum { STACK_SIZE = TP_TREE_MAX_HEIGHT * TP_TREE_WIDTH };

static inline uint32_t overlaps(const tp_tree_node *node, int half, const tp_box *box) {
  return tp_four_bits((node->min[0].halves[half] <= box->max.x) & (node->max[0].halves[half] >= box->min.x) &
                      (node->min[1].halves[half] <= box->max.y) & (node->max[1].halves[half] >= box->min.y) &
                      (node->min[2].halves[half] <= box->max.z) & (node->max[2].halves[half] >= box->min.z));
}

void tp_tree_query(const tp_tree *tree, tp_box box, tp_tree_visitor *visit, void *context) {
  uint32_t stack[STACK_SIZE];
  stack[0] = 0;
  for (uint32_t depth = tree->count ? 1 : 0; depth && !tp_cancelled(1);) {
    const tp_tree_node *node = &tree->nodes.items[stack[--depth]];
    TP_ASSERT(depth + TP_TREE_WIDTH <= STACK_SIZE);
    for (uint32_t slots = (overlaps(node, 0, &box) | overlaps(node, 1, &box) << 4) & node->used; slots;) {
      uint32_t child = node->children[tp_take_lowest_bit(&slots)];
      if (!(child & TP_TREE_ITEM))
        stack[depth++] = child;
      else if (!visit(context, child & ~TP_TREE_ITEM))
        return;
    }
  }
}

// Level by level, so that each node is fetched while others are tested. Each child is written, and then counted or
// not: which are met cannot be foretold.
uint32_t tp_tree_gather(const tp_tree *tree, tp_box box, uint32_t *items, uint32_t capacity) {
  uint32_t queue[STACK_SIZE], queued = tree->count ? 1 : 0, count = 0;
  queue[0] = 0;
  for (uint32_t next = 0; next < queued; next++) {
    if (queued + TP_TREE_WIDTH > STACK_SIZE || count + TP_TREE_WIDTH > capacity) return TP_NONE;
    const tp_tree_node *node = &tree->nodes.items[queue[next]];
    uint32_t slots = (overlaps(node, 0, &box) | overlaps(node, 1, &box) << 4) & node->used;
#pragma GCC unroll 8
    for (uint32_t slot = 0; slot < TP_TREE_WIDTH; slot++) {
      uint32_t child = node->children[slot], is_met = slots >> slot & 1, is_item = child >> 31 & is_met;
      queue[queued] = child;
      items[count] = child & ~TP_TREE_ITEM;
      queued += is_met - is_item;
      count += is_item;
    }
  }
  return count;
}

typedef struct sweep {
  float min[3], max[3], inverse[3]; // the inverse of the motion is 0 along an axis without any
} sweep;

typedef struct pending {
  uint32_t child;
  float entry;
} pending;

static inline tp_float4 choose(tp_mask4 mask, tp_float4 yes, tp_float4 no) {
  return (tp_float4)((mask & (tp_mask4)yes) | (~mask & (tp_mask4)no));
}

// The slab test. It returns a bit for each box that is met, and the shares of the way at which that happens.
static inline uint32_t meets(const tp_tree_node *node, int half, const sweep *path, float reach, tp_float4 *entries) {
  tp_float4 entry = {0}, exit = {reach, reach, reach, reach};
  tp_mask4 met = {-1, -1, -1, -1};
  for (int axis = 0; axis < 3; axis++) {
    tp_float4 low = node->min[axis].halves[half] - path->max[axis];
    tp_float4 high = node->max[axis].halves[half] - path->min[axis];
    float inverse = path->inverse[axis];
    if (inverse == 0) {
      met &= (low <= 0) & (high >= 0);
      continue;
    }
    tp_float4 in = (inverse > 0 ? low : high) * inverse, out = (inverse > 0 ? high : low) * inverse;
    entry = choose(in > entry, in, entry);
    exit = choose(out < exit, out, exit);
  }
  *entries = entry;
  // The allowance covers rounding, which would let a ray slip between flat boxes (Ize 2013).
  return tp_four_bits(met & (entry <= exit * (1 + 4 * FLT_EPSILON)));
}

static float inverse_or_zero(float motion) { return fabsf(motion) > 1e-30f ? 1 / motion : 0; }

void tp_tree_cast(const tp_tree *tree, tp_box box, tp_vec3 motion, tp_tree_cast_visitor *visit, void *context) {
  sweep path = {{box.min.x, box.min.y, box.min.z},
                {box.max.x, box.max.y, box.max.z},
                {inverse_or_zero(motion.x), inverse_or_zero(motion.y), inverse_or_zero(motion.z)}};
  pending stack[STACK_SIZE];
  stack[0] = (pending){0};
  float reach = 1;
  for (uint32_t depth = tree->count ? 1 : 0; depth && reach >= 0;) {
    pending next = stack[--depth];
    if (next.entry > reach * (1 + 4 * FLT_EPSILON)) continue;
    if (next.child & TP_TREE_ITEM) {
      reach = visit(context, next.child & ~TP_TREE_ITEM, reach);
      continue;
    }
    const tp_tree_node *node = &tree->nodes.items[next.child];
    TP_ASSERT(depth + TP_TREE_WIDTH <= STACK_SIZE);
    tp_tree_row entries;
    uint32_t slots = meets(node, 0, &path, reach, &entries.halves[0]) | meets(node, 1, &path, reach, &entries.halves[1])
                                                                            << 4;
    slots &= node->used;
    // The nearest goes on top, so that an early hit prunes the rest.
    for (uint32_t base = depth; slots;) {
      uint32_t slot = tp_take_lowest_bit(&slots), at = depth++;
      for (; at > base && stack[at - 1].entry < entries.slots[slot]; at--) stack[at] = stack[at - 1];
      stack[at] = (pending){node->children[slot], entries.slots[slot]};
    }
  }
}
