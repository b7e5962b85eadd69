// Newton's method on all the spans at once. Its matrix is block tridiagonal, so a round costs linear time (Baraff,
// "Linear-time dynamics using Lagrange multipliers", 1996). It holds the sideways stiffness that tension gives a span,
// without which a heavy load shakes light links apart (Tournier et al., "Stable constrained dynamics", 2015).
//
// With masses M, tensions λ (times h²), directions n, lengths l, errors C = l − L and the gain κ, a round solves
//   (M + Σ Dᵀ K D) Δx = M (x̃ − x) − Σ Dᵀ n (λ + κ C),   K = κ n nᵀ + (λ / l)(I − n nᵀ),
// where D takes the difference of a span's ends, and then λ ← λ + κ (C + n·D Δx): an augmented Lagrangian.
// A support with the gap c = g + n·(a Δx₀ + b Δx₁) adds the energy ½ k c² while c < 0.
#include "solver/core/cancel.h"
#include "solver/core/tolerances/points.h"
#include "solver/points/constraints/chain.h"

enum { MOST_ROUNDS = 24, FRICTION_ROUNDS = 5 };

static bool is_held(const tp_chain_link *link) { return link->give.xx == 0; }

static tp_symmetric mass_of(const tp_chain_link *link) {
  const tp_symmetric *give = &link->give;
  bool even = give->xx == give->yy && give->xx == give->zz && give->xy == 0 && give->xz == 0 && give->yz == 0;
  return even ? tp_symmetric_diagonal(1 / give->xx) : tp_symmetric_invert(*give);
}

static double span_stiffness(const tp_chain *chain) {
  double lightest = DBL_MAX, total = 0;
  for (const tp_chain_link *link = chain->links; link < chain->links + chain->count; link++) {
    if (is_held(link)) continue;
    double mass = 3 / (link->give.xx + link->give.yy + link->give.zz);
    lightest = tp_dmin(lightest, mass);
    total += mass;
  }
  if (!(total > 0)) return 0;
  total = tp_dmin(total, TP_CHAIN_HEAVIEST_LOAD * lightest * chain->count);
  return tp_dmin(TP_CHAIN_GAIN * total,
                 tp_dmax(TP_CHAIN_CLEAN_GAIN * lightest, total * chain->count / TP_CHAIN_LEFTOVER));
}

// Measures the spans, and returns the largest error that needs correcting.
static double linearize(const tp_chain *chain, double firm) {
  double worst = 0;
  for (tp_chain_link *link = chain->links; link + 1 < chain->links + chain->count; link++) {
    tp_dvec3 between = tp_dsub(link[1].position, link->position);
    double length = tp_dlength(between);
    tp_dvec3 n = link->along = length > 1e-9 * chain->length ? tp_dscale(between, 1 / length) : (tp_dvec3){0, -1, 0};
    link->error = length - chain->length - link->leave;
    link->taut = !(is_held(link) && is_held(link + 1)) && (!chain->slack || link->tension > 0 || link->error > 0);
    if (!link->taut) link->tension = link->error = 0;
    double across = tp_dmax(link->tension, 0) / tp_dmax(length, chain->length), along = link->taut ? firm - across : 0;
    link->stiffness = (tp_symmetric){across + along * n.x * n.x, across + along * n.y * n.y, across + along * n.z * n.z,
                                     along * n.x * n.y,          along * n.x * n.z,          along * n.y * n.z};
    worst = tp_dmax(worst, fabs(link->error));
  }
  return worst;
}

// It is about the mass of all that hangs on the chain. A stiffer one would make up a slight overlap with a jolt.
static double support_stiffness(const tp_chain_support *support, double firm) {
  double mass = firm / TP_CHAIN_GAIN;
  return mass / (1 + mass * support->compliance);
}

// Returns whether the last round had it about right. Friction is a drag that would give its limit at the latest slip.
static bool measure_support(tp_chain_support *support, const tp_chain_link *link, double firm, uint32_t round) {
  const double friction_tolerance = 0.1;
  const tp_chain_link *next = link + (support->along > 0);
  tp_dvec3 move =
      tp_dlerp(tp_dsub(link->position, link->predicted), tp_dsub(next->position, next->predicted), support->along);
  double stiffness = support_stiffness(support, firm), rise = tp_ddot(move, support->normal);
  bool pushed = support->push > 0;
  support->push = tp_dmax(-stiffness * (support->gap + rise), 0);
  support->slip = tp_dadd(support->way, tp_dadd_scaled(move, support->normal, -rise));
  support->traction = tp_dscale(support->slip, -support->drag);
  double limit = support->friction * support->push, slip = tp_dlength(support->slip), drag = support->drag;
  support->drag = tp_dmin(stiffness, limit / tp_dmax(round ? slip : support->last_slip, FLT_MIN));
  return pushed == (support->push > 0) &&
         (round >= FRICTION_ROUNDS || fabs(support->drag - drag) * slip <= friction_tolerance * limit);
}

static bool measure_supports(const tp_chain *chain, double firm, uint32_t round) {
  bool right = true;
  for (tp_chain_link *link = chain->links; link < chain->links + chain->count; link++)
    for (int i = 0; i < 2; i++)
      if (link->supports[i].press) right &= measure_support(&link->supports[i], link, firm, round);
  return right;
}

// What supports add to a link's row.
typedef struct bearing {
  tp_symmetric mass;
  tp_dvec3 force;
} bearing;

static tp_symmetric support_matrix(const tp_chain_support *support, double firm, double weight) {
  double along = support_stiffness(support, firm) - support->drag;
  return tp_symmetric_add(tp_symmetric_outer(support->normal, support->normal, along * weight),
                          tp_symmetric_diagonal(support->drag * weight));
}

static void add_bearing(bearing *to, const tp_chain_support *support, double firm, double weight) {
  to->mass = tp_symmetric_add(to->mass, support_matrix(support, firm, weight));
  to->force = tp_dadd_scaled(to->force, support->normal, support->push * weight);
  to->force = tp_dadd_scaled(to->force, support->slip, -support->drag * weight);
}

// k (a Δx₀ + b Δx₁)² = k a Δx₀² + k b Δx₁² − k a b (Δx₁ − Δx₀)², as a + b = 1. So the matrix keeps its form.
static void bear(tp_chain_link *link, double firm, bearing *own, bearing *next) {
  for (const tp_chain_support *support = link->supports; support < link->supports + 2; support++) {
    if (!(support->push > 0)) continue;
    double b = support->along, a = 1 - b;
    add_bearing(own, support, firm, a);
    add_bearing(next, support, firm, b);
    link->stiffness = tp_symmetric_add(link->stiffness, support_matrix(support, firm, -a * b));
  }
}

// A span under a heavy load is a billion times as stiff along itself as across. An inverse would lose the latter.
static tp_chain_pivot factor(tp_symmetric a) {
  double x = 1 / a.xx, yx = a.xy * x, zx = a.xz * x;
  double y = 1 / (a.yy - yx * a.xy), rest = a.yz - zx * a.xy, zy = rest * y;
  return (tp_chain_pivot){{x, y, 1 / (a.zz - zx * a.xz - zy * rest)}, yx, zx, zy};
}

// L⁻¹ b
static tp_dvec3 eliminate(const tp_chain_pivot *p, tp_dvec3 b) {
  double y = b.y - p->yx * b.x;
  return (tp_dvec3){b.x, y, b.z - p->zx * b.x - p->zy * y};
}

static tp_dvec3 solve_pivot(const tp_chain_pivot *p, tp_dvec3 b) {
  tp_dvec3 v = tp_dmul(eliminate(p, b), p->inverse);
  double y = v.y - p->zy * v.z;
  return (tp_dvec3){v.x - p->yx * y - p->zx * v.z, y, v.z};
}

// k − k p⁻¹ k: what a span's stiffness k comes to, once the link before it, with the pivot p, has given way.
static tp_symmetric condense(const tp_symmetric *k, const tp_chain_pivot *p) {
  tp_dvec3 x = eliminate(p, (tp_dvec3){k->xx, k->xy, k->xz}), y = eliminate(p, (tp_dvec3){k->xy, k->yy, k->yz});
  tp_dvec3 z = eliminate(p, (tp_dvec3){k->xz, k->yz, k->zz});
  tp_dvec3 px = tp_dmul(x, p->inverse), py = tp_dmul(y, p->inverse), pz = tp_dmul(z, p->inverse);
  return (tp_symmetric){k->xx - tp_ddot(x, px), k->yy - tp_ddot(y, py), k->zz - tp_ddot(z, pz),
                        k->xy - tp_ddot(x, py), k->xz - tp_ddot(x, pz), k->yz - tp_ddot(y, pz)};
}

// Thomas's algorithm: down the chain each link takes in those before it, and on the way back each finds its move.
static void find_moves(const tp_chain *chain, double firm) {
  tp_chain_link *last = chain->links + chain->count - 1;
  tp_symmetric carried = {0};
  tp_dvec3 force = {0};
  bearing next = {0};
  last->stiffness = (tp_symmetric){0};
  last->tension = last->error = 0;
  for (tp_chain_link *link = chain->links; link <= last; link++) {
    tp_dvec3 pull = tp_dscale(link->along, link->tension + firm * link->error);
    bearing own = next;
    next = (bearing){0};
    bear(link, firm, &own, &next);
    carried = tp_symmetric_add(carried, own.mass);
    force = tp_dadd(force, own.force);
    link->pivot = (tp_chain_pivot){0};
    if (!is_held(link)) {
      tp_symmetric mass = mass_of(link);
      link->pivot = factor(tp_symmetric_add(tp_symmetric_add(mass, carried), link->stiffness));
      force = tp_dadd(tp_dadd(force, pull), tp_symmetric_apply(&mass, tp_dsub(link->predicted, link->position)));
    }
    link->move = solve_pivot(&link->pivot, force);
    force = tp_dsub(tp_symmetric_apply(&link->stiffness, link->move), pull);
    carried = condense(&link->stiffness, &link->pivot);
  }
  for (tp_chain_link *link = last; link-- > chain->links;)
    link->move = tp_dadd(link->move, solve_pivot(&link->pivot, tp_symmetric_apply(&link->stiffness, link[1].move)));
}

// Returns whether the round is sure: it was short, and let no span go slack.
static bool take_moves(const tp_chain *chain, double firm) {
  double longest = 0;
  bool slackens = false;
  for (const tp_chain_link *link = chain->links; link + 1 < chain->links + chain->count; link++) {
    tp_dvec3 change = tp_dsub(link[1].move, link->move);
    longest = tp_dmax(longest, tp_ddot(change, change));
  }
  longest = sqrt(longest) / chain->length;
  double share = longest > TP_CHAIN_LONGEST_MOVE ? TP_CHAIN_LONGEST_MOVE / longest : 1, most = firm * chain->length;
  for (tp_chain_link *link = chain->links; link < chain->links + chain->count; link++) {
    link->position = tp_dadd_scaled(link->position, link->move, share);
    if (link + 1 == chain->links + chain->count || !link->taut) continue;
    double error = link->error + tp_ddot(link->along, tp_dsub(link[1].move, link->move));
    link->tension = tp_dclamp(link->tension + share * firm * error, -most, most);
    slackens |= chain->slack && link->tension < 0;
    if (chain->slack) link->tension = tp_dmax(link->tension, 0);
  }
  return !slackens && longest * longest < TP_CHAIN_TOLERANCE;
}

void tp_chain_solve_exactly(const tp_chain *chain) {
  double firm = span_stiffness(chain);
  bool sure = false;
  for (uint32_t round = 0; round < MOST_ROUNDS && !tp_cancelled(chain->count); round++) {
    sure &= measure_supports(chain, firm, round);
    if (linearize(chain, firm) < TP_CHAIN_TOLERANCE * chain->length && sure) return;
    find_moves(chain, firm);
    sure = take_moves(chain, firm);
  }
  // It is buckling, or is stretched beyond help. A push that it has not settled on is no start for the next.
  for (uint32_t i = 0; i < chain->count; i++) {
    chain->links[i].tension = tp_dmax(chain->links[i].tension, 0);
    chain->links[i].supports[0].push = chain->links[i].supports[1].push = 0;
  }
}
