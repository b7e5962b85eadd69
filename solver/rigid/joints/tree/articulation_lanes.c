// The velocities that the joints allow and that are nearest, by mass, to the free ones: the articulated-body algorithm
// (Featherstone, 1983) for impulses, in world axes and about each limb's anchor. From the leaves inward, each freedom
// with the axis S takes its part out of the inertia I and the impulse p of all that hangs from it:
//
//   U = I S,   D = Sᵀ U,   g = 1 / (D + w),   I ← I − g U Uᵀ,   p ← p + U u₀,   u₀ = (1 − g D) ū + g (e − Sᵀ p)
//
// and on the way out its rate is u = u₀ − g Uᵀ x, where x is the twist so far. Here e is the impulse of its effort, and
// w a damper that holds its rate at ū. For a limit that acts, w is endless. For friction it is the bound on the impulse
// over the rate that the last solve foresees, so friction can only ever take energy out.
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/tree/lanes.h"

#define UNROLLED _Pragma("GCC unroll 6")

// force = linear v + couplingᵀ ω,   torque = coupling v + angular ω
typedef struct articulated {
  tp_lanes33 linear, angular;
  tp_lanes3 coupling[3]; // by rows
} articulated;

TP_INLINE_ALWAYS void subtract_outer(tp_lanes33 *m, tp_lanes3 a, tp_lanes3 b) {
  *m = (tp_lanes33){m->xx - a.x * b.x, m->yy - a.y * b.y, m->zz - a.z * b.z,
                    m->xy - a.x * b.y, m->xz - a.x * b.z, m->yz - a.y * b.z};
}

TP_INLINE_ALWAYS tp_lanes33 add33(const tp_lanes33 *a, const tp_lanes33 *b) {
  return (tp_lanes33){a->xx + b->xx, a->yy + b->yy, a->zz + b->zz, a->xy + b->xy, a->xz + b->xz, a->yz + b->yz};
}

TP_INLINE_ALWAYS articulated own_inertia(const tp_limb_lanes *limb, tp_lanes3 arm) {
  tp_lanes mass = limb->own.mass, zero = tp_splat(0);
  tp_lanes3 m = tp_scale3(arm, mass), square = tp_mul3(m, arm);
  tp_lanes33 swung = {square.y + square.z, square.x + square.z, square.x + square.y,
                      -m.x * arm.y,        -m.x * arm.z,        -m.y * arm.z};
  return (articulated){{mass, mass, mass, zero, zero, zero},
                       add33(&limb->inertia, &swung),
                       {{zero, m.z, -m.y}, {-m.z, zero, m.x}, {m.y, -m.x, zero}}};
}

// With d from the new point to the old:  B′ = B + [d] A,   C′ = C − B′ [d] + [d] Bᵀ.
TP_INLINE_ALWAYS void add_moved(articulated *sum, const articulated *own, tp_lanes3 d) {
  const tp_lanes33 *a = &own->linear, *c = &own->angular;
  const tp_lanes3 *b = own->coupling;
  tp_lanes3 ax = {a->xx, a->xy, a->xz}, ay = {a->xy, a->yy, a->yz}, az = {a->xz, a->yz, a->zz};
  tp_lanes3 moved[3] = {tp_sub_scaled3(tp_add_scaled3(b[0], az, d.y), ay, d.z),
                        tp_sub_scaled3(tp_add_scaled3(b[1], ax, d.z), az, d.x),
                        tp_sub_scaled3(tp_add_scaled3(b[2], ay, d.x), ax, d.y)};
  tp_lanes3 rows[3], columns[3];
  UNROLLED for (int i = 0; i < 3; i++) {
    rows[i] = tp_cross3(d, moved[i]);
    columns[i] = tp_cross3(d, b[i]);
    sum->coupling[i] = tp_add3(sum->coupling[i], moved[i]);
  }
  tp_lanes33 angular = {c->xx + rows[0].x + columns[0].x, c->yy + rows[1].y + columns[1].y,
                        c->zz + rows[2].z + columns[2].z, c->xy + rows[0].y + columns[1].x,
                        c->xz + rows[0].z + columns[2].x, c->yz + rows[1].z + columns[2].y};
  sum->linear = add33(&sum->linear, a);
  sum->angular = add33(&sum->angular, &angular);
}

TP_INLINE_ALWAYS tp_twists response_to(tp_limb_kind kind, const articulated *inertia, tp_lanes3 axis) {
  const tp_lanes3 *b = inertia->coupling;
  if (kind == TP_LIMB_SLIDER)
    return (tp_twists){tp_apply33(&inertia->linear, axis),
                       {tp_dot3(b[0], axis), tp_dot3(b[1], axis), tp_dot3(b[2], axis)}};
  return (tp_twists){tp_add_scaled3(tp_add_scaled3(tp_scale3(b[0], axis.x), b[1], axis.y), b[2], axis.z),
                     tp_apply33(&inertia->angular, axis)};
}

// The joint slips by as much as its impulse, with what would stop its last rate, exceeds the bound. The inertia for
// that must not be too small, or the joint would stick and slip in turns.
TP_INLINE_ALWAYS tp_lanes friction_weight(const tp_limb_lanes *limb, tp_lanes inertia, tp_lanes seconds) {
  tp_lanes most = limb->own.friction * seconds, excess = limb->grip + inertia * limb->slip - most;
  return inertia * (most / tp_lanes_max(excess, most * TP_TREE_STICKING_SHARE + 1e-30f));
}

TP_INLINE_ALWAYS void eliminate(tp_limb_kind kind, tp_limb_lanes *limb, const articulated *whole, articulated *parent,
                                tp_lanes seconds) {
  articulated inertia = *whole;
  tp_lanes weight = {0};
  if (kind == TP_LIMB_BALL)
    weight = friction_weight(limb, (inertia.angular.xx + inertia.angular.yy + inertia.angular.zz) * 0.5f, seconds);
  UNROLLED for (uint32_t k = tp_freedom_count(kind); k > 0; k--) {
    tp_freedom_lanes *freedom = &limb->freedoms[k - 1];
    tp_twists response = freedom->response = response_to(kind, &inertia, freedom->axis);
    tp_lanes along = freedom->inertia = tp_dot3(TP_ALONG(response, kind), freedom->axis);
    if (kind != TP_LIMB_BALL) weight = friction_weight(limb, along, seconds);
    tp_lanes give = tp_invert(along + weight);
    if (k <= tp_limit_count(kind)) give = tp_keep(~tp_limit_acts(&limb->limits[k - 1]), give);
    freedom->give = give;
    tp_twists scaled = tp_twists_scale(response, give);
    subtract_outer(&inertia.linear, scaled.linear, response.linear);
    subtract_outer(&inertia.angular, scaled.angular, response.angular);
    inertia.coupling[0] = tp_sub_scaled3(inertia.coupling[0], response.linear, scaled.angular.x);
    inertia.coupling[1] = tp_sub_scaled3(inertia.coupling[1], response.linear, scaled.angular.y);
    inertia.coupling[2] = tp_sub_scaled3(inertia.coupling[2], response.linear, scaled.angular.z);
  }
  if (parent) add_moved(parent, &inertia, limb->reach);
}

// L D Lᵀ, with L below the diagonal and D⁻¹ on it.
static void factorise_root(tp_lanes root[6][6], const articulated *inertia) {
  const tp_lanes33 *a = &inertia->linear, *c = &inertia->angular;
  const tp_lanes3 *b = inertia->coupling;
  tp_lanes m[6][6] = {{a->xx},
                      {a->xy, a->yy},
                      {a->xz, a->yz, a->zz},
                      {b[0].x, b[0].y, b[0].z, c->xx},
                      {b[1].x, b[1].y, b[1].z, c->xy, c->yy},
                      {b[2].x, b[2].y, b[2].z, c->xz, c->yz, c->zz}};
  UNROLLED for (int p = 0; p < 6; p++) {
    root[p][p] = tp_invert(m[p][p]);
    UNROLLED for (int r = p + 1; r < 6; r++) {
      root[r][p] = m[r][p] * root[p][p];
      UNROLLED for (int k = p + 1; k <= r; k++) m[r][k] -= root[r][p] * m[k][p];
    }
  }
}

// The twist at which a free root bears no impulse.
TP_INLINE_ALWAYS tp_twists solve_root(const tp_tree_lanes *tree, tp_twists bias) {
  tp_lanes x[6] = {-bias.linear.x, -bias.linear.y, -bias.linear.z, -bias.angular.x, -bias.angular.y, -bias.angular.z};
  UNROLLED for (int p = 0; p < 6; p++) {
    UNROLLED for (int r = p + 1; r < 6; r++) x[r] -= tree->root[r][p] * x[p];
    x[p] *= tree->root[p][p];
  }
  UNROLLED for (int p = 5; p > 0; p--) { UNROLLED for (int r = 0; r < p; r++) x[r] -= tree->root[p][r] * x[p]; }
  return (tp_twists){{x[0], x[1], x[2]}, {x[3], x[4], x[5]}};
}

static void factorise(tp_tree_lanes *tree) {
  const tp_tree_shape *shape = tree->shape;
  articulated inertias[TP_TREE_MOST_LIMBS];
  for (uint32_t i = shape->grounded; i < shape->count; i++)
    inertias[i] = own_inertia(&tree->limbs[i], tree->limbs[i].places[tree->now].arm);
  for (uint32_t i = shape->count - 1; i > 0; i--) {
    articulated *parent = shape->parents[i] || !shape->grounded ? &inertias[shape->parents[i]] : NULL;
    TP_FOR_KIND(shape->kinds[i], eliminate, &tree->limbs[i], &inertias[i], parent, tree->push_seconds);
  }
  if (!shape->grounded) factorise_root(tree->root, &inertias[0]);
  tree->is_factored = true;
}

// In relaxing a limit holds its freedom still, and friction that the push has used up leaves it as it was.
TP_INLINE_ALWAYS void gather_impulse(tp_limb_kind kind, tp_limb_lanes *limb, tp_twists *bias, tp_lanes seconds,
                                     bool relaxes, const tp_lanes3 *kept) {
  UNROLLED for (uint32_t k = tp_freedom_count(kind); k > 0; k--) {
    tp_freedom_lanes *freedom = &limb->freedoms[k - 1];
    tp_lanes impulse = freedom->impulse = tp_dot3(TP_ALONG(*bias, kind), freedom->axis), held = {0};
    if (relaxes) held = tp_dot3(*kept, freedom->axis) * (1 - freedom->give * freedom->inertia);
    if (k <= tp_limit_count(kind)) {
      const tp_limit_lanes *limit = &limb->limits[k - 1];
      tp_lanes reaching = relaxes ? tp_splat(0) : tp_select(tp_positive(limit->impulse), limit->lowest, limit->highest);
      held = tp_select(tp_limit_acts(limit), reaching, held);
    }
    if (kind != TP_LIMB_BALL) impulse -= limb->effort * seconds;
    freedom->rate = held - freedom->give * impulse;
    *bias = tp_twists_add(*bias, tp_twists_scale(freedom->response, freedom->rate));
  }
}

TP_INLINE_ALWAYS void spread_twist(tp_limb_kind kind, tp_limb_lanes *limb, tp_twists *twist) {
  UNROLLED for (uint32_t k = 0; k < tp_freedom_count(kind); k++) {
    tp_freedom_lanes *freedom = &limb->freedoms[k];
    tp_lanes dragged =
        tp_dot3(freedom->response.linear, twist->linear) + tp_dot3(freedom->response.angular, twist->angular);
    tp_lanes rate = freedom->rate -= freedom->give * dragged;
    freedom->impulse += dragged + freedom->inertia * rate;
    TP_ALONG(*twist, kind) = tp_add_scaled3(TP_ALONG(*twist, kind), freedom->axis, rate);
  }
}

// It solves for the change from the velocities at which the freedoms are still, and the root keeps its own.
TP_INLINE_ALWAYS void solve(tp_tree_lanes *tree, tp_mask live, bool relaxes) {
  const tp_tree_shape *shape = tree->shape;
  tp_limb_lanes *limbs = tree->limbs;
  tp_twists stills[TP_TREE_MOST_LIMBS], changes[TP_TREE_MOST_LIMBS]; // the second has the impulses at first
  for (uint32_t i = 0; i < shape->count; i++) {
    const tp_limb_lanes *limb = &limbs[i];
    tp_twists still = i ? tp_twists_at(stills[shape->parents[i]], limb->reach) : limb->velocity;
    if (i && !relaxes) still = tp_twists_add(still, limb->target);
    stills[i] = still;
    tp_lanes3 arm = limb->places[tree->now].arm;
    tp_lanes3 excess = tp_sub3(tp_sub3(still.linear, limb->free.linear), tp_cross3(still.angular, arm));
    tp_lanes3 impulse = tp_scale3(excess, limb->own.mass);
    tp_lanes3 angular = tp_sub3(tp_apply33(&limb->inertia, still.angular), limb->free.angular);
    changes[i] = (tp_twists){impulse, tp_sub3(angular, tp_cross3(arm, impulse))};
  }
  tp_lanes seconds = tree->push_seconds;
  if (relaxes) seconds = tree->step->substep_seconds - seconds;
  for (uint32_t i = shape->count - 1; i > 0; i--) {
    tp_twists bias = changes[i], *parent = &changes[shape->parents[i]];
    tp_lanes3 kept = {0};
    if (relaxes && shape->kinds[i] != TP_LIMB_SLIDER)
      kept = tp_select3(tree->touched, tp_sub3(limbs[i].velocity.angular, limbs[shape->parents[i]].velocity.angular),
                        kept);
    TP_FOR_KIND(shape->kinds[i], gather_impulse, &limbs[i], &bias, seconds, relaxes, &kept);
    bias.angular = tp_add3(bias.angular, tp_cross3(limbs[i].reach, bias.linear));
    *parent = tp_twists_add(*parent, bias);
  }
  changes[0] = shape->grounded ? (tp_twists){0} : solve_root(tree, changes[0]);
  for (uint32_t i = shape->grounded; i < shape->count; i++) {
    tp_limb_lanes *limb = &limbs[i];
    tp_twists twist = changes[0];
    if (i) {
      twist = tp_twists_at(changes[shape->parents[i]], limb->reach);
      TP_FOR_KIND(shape->kinds[i], spread_twist, limb, &twist);
      changes[i] = twist;
    }
    twist = tp_twists_add(twist, stills[i]);
    twist.linear = tp_sub3(twist.linear, tp_cross3(twist.angular, limb->places[tree->now].arm));
    limb->velocity = tp_twists_select(live, twist, limb->velocity);
  }
}

void TP_KERNEL(tp_tree_solve)(tp_tree_lanes *tree, tp_mask live, bool relaxes) {
  if (!tree->is_factored) factorise(tree);
  if (relaxes)
    solve(tree, live, true);
  else
    solve(tree, live, false);
}
