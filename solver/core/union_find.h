// Disjoint sets of indices, kept as an array of parents, with path halving (Tarjan and van Leeuwen, 1984).
#pragma once

#include <stdint.h>

// Makes each of `count` indices a set of its own.
static inline void tp_union_find_reset(uint32_t *parents, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) parents[i] = i;
}

static inline uint32_t tp_union_find_root(uint32_t *parents, uint32_t index) {
  while (parents[index] != index) {
    parents[index] = parents[parents[index]];
    index = parents[index];
  }
  return index;
}

// Joins the set of `other` to that of `leader`, whose root stays. Returns that root.
static inline uint32_t tp_union_find_attach(uint32_t *parents, uint32_t leader, uint32_t other) {
  uint32_t root = tp_union_find_root(parents, leader);
  parents[tp_union_find_root(parents, other)] = root;
  return root;
}

// Joins two sets under the lower of their roots, so that roots do not depend on the order of joining. Returns it.
static inline uint32_t tp_union_find_join(uint32_t *parents, uint32_t a, uint32_t b) {
  // Most are within two steps of their root, which takes no branch to find.
  uint32_t of_a = tp_union_find_root(parents, parents[parents[a]]);
  uint32_t of_b = tp_union_find_root(parents, parents[parents[b]]);
  uint32_t root = of_a < of_b ? of_a : of_b;
  parents[a] = parents[b] = parents[of_a] = parents[of_b] = root;
  return root;
}
