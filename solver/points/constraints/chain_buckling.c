// No real chain is so straight that it bears a push, but the solvers would find that it does.
#include "solver/core/tolerances/points.h"
#include "solver/core/trigonometry.h"
#include "solver/geometry/mesh.h"
#include "solver/points/constraints/chain.h"

static const double gravity = 9.81;

// Of the span that starts at the link.
static tp_dvec3 span_of(const tp_chain_link *link) { return tp_dsub(link[1].position, link->position); }

static double shortfall_of(const tp_chain *chain, const tp_chain_link *link) {
  return chain->length + link->leave - tp_dlength(span_of(link));
}

// How far a link lies from the line through its neighbours, about.
static double kink_of(const tp_chain *chain, const tp_chain_link *link) {
  return tp_dlength(tp_dcross(span_of(link - 1), span_of(link))) / (2 * chain->length);
}

// Neighbours go to nearly opposite sides, which wind around the chain.
static tp_dvec3 side_of(tp_dvec3 along, uint32_t index) {
  const double turn = 2.7;
  tp_dvec3 side = tp_dperpendicular(along);
  return tp_dadd_scaled(tp_dscale(side, tp_cos(turn * index)), tp_dcross(along, side), tp_sin(turn * index));
}

static tp_dvec3 heading_at(const tp_chain_link *link) {
  tp_dvec3 along = tp_dsub(link[1].position, link[-1].position);
  return tp_ddot(along, along) > 0 ? tp_dnormalize(along) : (tp_dvec3){0, 1, 0};
}

void tp_chain_unsettle(const tp_chain *chain, double seconds) {
  double least = TP_CHAIN_TOLERANCE * chain->length, way = TP_CHAIN_SLIP * sqrt(gravity * chain->length) * seconds;
  for (uint32_t i = 1; i + 1 < chain->count; i++) {
    tp_chain_link *link = &chain->links[i];
    if (link->give.xx == 0 || kink_of(chain, link) > least) continue;
    if (!(-link->tension * link->give.xx > TP_CHAIN_LEAST_PUSH * seconds * seconds ||
          tp_dmax(shortfall_of(chain, link - 1), shortfall_of(chain, link)) > 5 * least))
      continue;
    tp_dvec3 slip = tp_dscale(side_of(heading_at(link), i), way);
    link->position = tp_dadd(link->position, slip);
    link->predicted = tp_dadd(link->predicted, slip);
  }
}

// A zigzag with links at a to either side shortens each span by 2 a² / L.
void tp_chain_start_folds(const tp_chain *chain) {
  double shortfall = 0, kinks = 0, spans = chain->count - 1;
  for (uint32_t i = 0; !chain->slack && i + 1 < chain->count; i++) shortfall += shortfall_of(chain, &chain->links[i]);
  if (!(shortfall > TP_CHAIN_FOLDING_PUSH * chain->length * spans)) return;
  double aside = sqrt(tp_dmin(shortfall / spans, chain->length / 2) * chain->length / 2);
  for (uint32_t i = 1; i + 1 < chain->count; i++) kinks = tp_dmax(kinks, kink_of(chain, &chain->links[i]));
  if (kinks > aside) return;
  // Each link moves once the next has taken its heading.
  tp_dvec3 move = {0};
  for (uint32_t i = 1; i < chain->count; i++) {
    tp_chain_link *link = &chain->links[i];
    bool free = i + 1 < chain->count && link->give.xx != 0;
    tp_dvec3 next = free ? tp_dscale(side_of(heading_at(link), i), aside) : (tp_dvec3){0};
    link[-1].position = tp_dadd(link[-1].position, move);
    move = next;
  }
}
