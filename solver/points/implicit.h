// The accurate solver: an implicit Euler substep of all springs at once, by Newton's method and conjugate gradients.
#pragma once

#include "solver/points/springs.h"

// Room only. Start it zeroed.
typedef struct tp_implicit {
  TP_ARRAY(struct tp_implicit_point) points;
  TP_ARRAY(struct tp_implicit_term) terms;
} tp_implicit;

bool tp_implicit_reserve(tp_implicit *implicit, tp_springs *springs, uint32_t point_count); // false without memory
void tp_implicit_free(tp_implicit *implicit);
size_t tp_implicit_bytes(const tp_implicit *implicit);

// With the springs aimed, takes the rows from their predicted places to the solved ones.
void tp_implicit_solve(tp_implicit *implicit, tp_springs *springs, tp_point_set *set, const tp_pass *pass);
