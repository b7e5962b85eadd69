#include "solver/geometry/tree_node.h"

typedef struct tree_tally {
  uint32_t items, nodes;
} tree_tally;

bool tp_tree_holds(const tp_tree *tree, uint32_t item) {
  if (item >= tree->places.count || tree->places.items[item] / TP_TREE_WIDTH >= tree->nodes.count) return false;
  uint32_t place = tree->places.items[item], slot = place % TP_TREE_WIDTH;
  const tp_tree_node *node = &tree->nodes.items[place / TP_TREE_WIDTH];
  return (node->used >> slot & 1) && node->children[slot] == (item | TP_TREE_ITEM);
}

static bool is_valid_below(const tp_tree *tree, uint32_t index, uint32_t level, tp_box bounds, tree_tally *tally) {
  const tp_tree_node *node = &tree->nodes.items[index];
  if (level > tree->height || node->used >> TP_TREE_WIDTH) return false;
  tally->nodes++;
  for (uint32_t slots = node->used; slots;) {
    uint32_t slot = tp_take_lowest_bit(&slots), child = node->children[slot], place = index * TP_TREE_WIDTH + slot;
    tp_box box = tp_tree_slot_box(node, slot);
    if (index != 0 && !tp_box_contains(bounds, box)) return false;
    if (child & TP_TREE_ITEM) {
      uint32_t item = child & ~TP_TREE_ITEM;
      if (item >= tree->places.count || tree->places.items[item] != place) return false;
      tally->items++;
    } else if (child >= tree->nodes.count || tree->nodes.items[child].place != place ||
               !is_valid_below(tree, child, level + 1, box, tally)) {
      return false;
    }
  }
  return true;
}

bool tp_tree_is_valid(const tp_tree *tree) {
  if (!tree->nodes.count) return tree->count == 0;
  tree_tally tally = {0};
  uint32_t placed = 0;
  for (uint32_t i = 0; i < tree->places.count; i++) placed += tree->places.items[i] != TP_NONE;
  return tree->height <= TP_TREE_MAX_HEIGHT && tree->nodes.items[0].place == TP_NONE &&
         is_valid_below(tree, 0, 1, TP_BOX_EMPTY, &tally) && tally.nodes == tree->nodes.count &&
         tally.items == tree->count && placed == tree->count;
}
