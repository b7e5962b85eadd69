#include "solver/points/constraints/chain.h"

#include "solver/core/cancel.h"

// C = |b − a| − length, with n = ∇C at b, and each link's give W (Müller and others, "Position based dynamics", 2007):
//   λ = share · C / n·(Wa + Wb) n,   a += λ Wa n,   b −= λ Wb n.
static inline void correct(tp_chain_link *a, tp_chain_link *b, double length, double share, bool slack) {
  tp_dvec3 between = tp_dsub(b->position, a->position);
  double squared = tp_ddot(between, between);
  if (slack && squared <= length * length) return;
  tp_dvec3 move_a = tp_symmetric_apply(&a->give, between), move_b = tp_symmetric_apply(&b->give, between);
  double give = tp_ddot(tp_dadd(move_a, move_b), between);
  if (give <= DBL_MIN) return;
  double pull = share * (squared - length * sqrt(squared)) / give;
  a->position = tp_dadd_scaled(a->position, move_a, pull);
  b->position = tp_dadd_scaled(b->position, move_b, -pull);
}

void tp_chain_presolve(const tp_chain *chain) {
  for (uint32_t i = 1; i < chain->count; i++) correct(chain->links, chain->links + i, i * chain->length, 1, true);
}

// Even spans, then odd ones: those of one kind share no link, so the processor works on several at once.
void tp_chain_iterate(const tp_chain *chain, uint32_t passes, double convergence) {
  for (uint32_t half = 0; half < 2 * passes && !tp_cancelled(chain->count / 2); half++)
    for (uint32_t i = half & 1; i + 1 < chain->count; i += 2)
      correct(chain->links + i, chain->links + i + 1, chain->length, convergence, chain->slack);
}
