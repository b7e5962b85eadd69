// The points of a set may be carried by the nodes of a coarse grid, which are then what has mass and is solved. Each
// point is a weighted sum of the corners of its cell, and passes on to them what pushes it.
#pragma once

#include "solver/core/four.h"
#include "solver/points/set.h"

typedef struct tp_embedding {
  uint32_t nodes[8];
  float weights[8];
} tp_embedding;

typedef struct tp_carrier {
  tp_point_set nodes;             // it is not in the system
  const tp_embedding *embeddings; // for each point
  float *lasting_loads;           // for each point, in newtons, and the seconds over which they are taken; see sole.h
  float friction_lag;
} tp_carrier;

static inline tp_vec3 tp_embedded_place(const tp_embedding *embedding, const tp_point_row *nodes) {
  tp_four first, sum = {0}, node;
  memcpy(&first, &nodes[embedding->nodes[0]], sizeof first);
#pragma GCC unroll 7
  for (int i = 1; i < 8; i++) {
    memcpy(&node, &nodes[embedding->nodes[i]], sizeof node);
    sum += (node - first) * embedding->weights[i];
  }
  return tp_four_vector(first + sum);
}

// Within a step, the rows of a carried point are up to date only after this.
static inline void tp_point_fetch(const tp_point_set *set, uint32_t point) {
  if (!set->carrier) return;
  set->rows[point].at = tp_embedded_place(&set->carrier->embeddings[point], set->carrier->nodes.rows);
  set->previous[point].at = tp_embedded_place(&set->carrier->embeddings[point], set->carrier->nodes.previous);
}

static inline tp_vec3 tp_point_start(const tp_point_set *set, uint32_t point) {
  if (!set->carrier) return set->previous[point].at;
  return tp_embedded_place(&set->carrier->embeddings[point], set->carrier->nodes.previous);
}

// Its way in the division, as things stand.
static inline tp_vec3 tp_point_move(const tp_point_set *set, uint32_t point) {
  if (set->moves) return set->moves[point].at;
  if (set->carrier) return tp_embedded_place(&set->carrier->embeddings[point], set->carrier->nodes.moves);
  return tp_sub(set->rows[point].at, set->previous[point].at);
}

static inline void tp_shove_row(const tp_point_set *set, uint32_t point, tp_four shove) {
  tp_four row, way = shove * set->rows[point].inverse_mass;
  memcpy(&row, &set->rows[point], sizeof row);
  row += way;
  memcpy(&set->rows[point], &row, sizeof row);
  if (!set->moves) return;
  memcpy(&row, &set->moves[point], sizeof row);
  row += way;
  memcpy(&set->moves[point], &row, sizeof row);
}

// `shove` is a mass times a distance.
static inline void tp_point_shove(const tp_point_set *set, uint32_t point, tp_vec3 shove) {
  if (!set->carrier) {
    tp_shove_row(set, point, tp_four_from(shove));
    return;
  }
  const tp_embedding *embedding = &set->carrier->embeddings[point];
  for (int i = 0; i < 8; i++)
    tp_shove_row(&set->carrier->nodes, embedding->nodes[i], tp_four_from(shove) * embedding->weights[i]);
}
