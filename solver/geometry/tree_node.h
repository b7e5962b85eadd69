// The layout of a bounding tree's nodes, shared by the code that changes the tree and the code that searches it.
#pragma once

#include "solver/geometry/tree.h"

#include <stdalign.h>

// A build is at most 11 levels deep, and each further level takes four times the insertions of the one before.
enum { TP_TREE_WIDTH = 8, TP_TREE_MAX_HEIGHT = 32 };

#define TP_TREE_ITEM 0x80000000u // marks a child that is an item rather than a node

typedef float tp_float4 __attribute__((vector_size(16)));
typedef int32_t tp_mask4 __attribute__((vector_size(16)));

typedef union tp_tree_row {
  float slots[TP_TREE_WIDTH];
  tp_float4 halves[2];
} tp_tree_row;

// A place is a node's index times the width, plus a slot. The root is node 0.
typedef struct tp_tree_node {
  alignas(64) tp_tree_row min[3];
  tp_tree_row max[3];
  uint32_t children[TP_TREE_WIDTH];
  uint32_t used; // a bit for each slot
  uint32_t place;
} tp_tree_node;

typedef struct tp_tree_entry {
  tp_box box;
  uint32_t child;
  float key;
} tp_tree_entry;

static inline uint32_t tp_take_lowest_bit(uint32_t *bits) {
  uint32_t index = (uint32_t)__builtin_ctz(*bits);
  *bits &= *bits - 1;
  return index;
}

static inline tp_box tp_tree_slot_box(const tp_tree_node *node, uint32_t slot) {
  return (tp_box){{node->min[0].slots[slot], node->min[1].slots[slot], node->min[2].slots[slot]},
                  {node->max[0].slots[slot], node->max[1].slots[slot], node->max[2].slots[slot]}};
}
