// A tree's substep is that of direct/pass.c: RATTLE, whose push is solved again until the curving of the locks, the
// limits that act and the friction all settle. A figure stops after a few rounds, and leaves the rest to the next
// substep. A push also closes what errors it finds, and relaxing takes the speed of that away again.
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/tree/lanes.h"

enum { MOST_ROUNDS = 8, FIGURE_ROUNDS = 2, NUDGE_ROUNDS = 4 };

// The velocities at which each limb's anchor is to leave its parent, beside what the freedoms add.
static void aim(tp_tree_lanes *tree) {
  tp_lanes mending = tp_splat(-1 / tp_max(tree->step->substep_seconds, tree->step->stiffness_seconds));
  for (uint32_t i = 1; i < tree->shape->count; i++) {
    tp_limb_lanes *limb = &tree->limbs[i];
    tp_limb_kind kind = tree->shape->kinds[i];
    limb->target = tp_twists_sub(tp_twists_scale(limb->places[tree->now].error, mending), limb->curving);
    if (tp_freedom_count(kind) != 1) continue;
    tp_lanes3 *part = &TP_ALONG(limb->target, kind), axis = limb->freedoms[0].axis;
    *part = tp_sub_scaled3(*part, axis, tp_dot3(*part, axis));
  }
}

TP_INLINE_ALWAYS tp_mask revise_joint(tp_limb_kind kind, tp_limb_lanes *limb, tp_mask live, tp_lanes seconds) {
  tp_mask changed = {0};
  tp_lanes grip = {0}, slip = {0};
#pragma GCC unroll 3
  for (uint32_t k = 0; k < tp_freedom_count(kind); k++) {
    const tp_freedom_lanes *freedom = &limb->freedoms[k];
    tp_lanes impulse = freedom->impulse;
    if (kind != TP_LIMB_BALL) impulse -= limb->effort * seconds;
    slip += freedom->rate * freedom->rate;
    if (k < tp_limit_count(kind)) {
      tp_limit_lanes *limit = &limb->limits[k];
      tp_lanes zero = tp_splat(0),
               excess = tp_lanes_clamp(freedom->rate, limit->lowest, limit->highest) - freedom->rate;
      tp_mask acts = tp_limit_acts(limit);
      tp_lanes pushing =
          tp_select(tp_positive(limit->impulse), tp_lanes_max(impulse, zero), tp_lanes_min(impulse, zero));
      tp_lanes due = tp_select(acts, pushing, excess * freedom->inertia);
      changed |= acts ^ tp_positive(tp_lanes_abs(due));
      limit->impulse = tp_select(live, due, limit->impulse);
      impulse = tp_keep(~acts, impulse);
    }
    grip += impulse * impulse;
  }
  limb->grip = tp_select(live, tp_lanes_sqrt(grip), limb->grip);
  limb->slip = tp_select(live, tp_lanes_sqrt(slip), limb->slip);
  tp_lanes most = limb->own.friction * seconds;
  return changed | (tp_positive(most) & tp_less(TP_TREE_FRICTION_EXCESS * most, limb->grip));
}

// After a solve. Gives the lanes in which a limit or friction did what it should not.
static tp_mask revise(tp_tree_lanes *tree, tp_mask live) {
  tp_mask wrong = {0}, rubs = {0};
  for (uint32_t i = 1; i < tree->shape->count; i++) {
    wrong |= TP_FOR_KIND(tree->shape->kinds[i], revise_joint, &tree->limbs[i], live, tree->push_seconds);
    rubs |= tp_positive(tree->limbs[i].own.friction);
  }
  if (tp_any(live & (wrong | rubs))) tree->is_factored = false;
  return live & wrong;
}

// From the next places. Gives the lanes whose locks stray from their plan there. What turns far in a substep has no
// curve to follow.
static tp_mask find_curving(tp_tree_lanes *tree, tp_mask live) {
  float seconds = tree->step->substep_seconds;
  tp_lanes kept = tp_splat(1 - tp_min(seconds / tree->step->stiffness_seconds, 1)), rate = tp_splat(1 / seconds);
  tp_lanes miss = {0}, curve = {0};
  for (tp_limb_lanes *limb = tree->limbs + 1; limb < tree->limbs + tree->shape->count; limb++) {
    tp_twists strayed = tp_twists_scale(
        tp_twists_sub(limb->places[!tree->now].error, tp_twists_scale(limb->places[tree->now].error, kept)), rate);
    tp_twists curving = tp_twists_add(limb->curving, strayed);
    tp_lanes scale = 1 / (limb->own.size * limb->own.size);
    tp_lanes square = tp_dot3(curving.linear, curving.linear) * scale + tp_dot3(curving.angular, curving.angular);
    miss =
        tp_lanes_max(miss, tp_dot3(strayed.linear, strayed.linear) * scale + tp_dot3(strayed.angular, strayed.angular));
    curve = tp_lanes_max(curve, square);
    tp_lanes share = tp_keep(tp_less(square, rate * rate * (TP_TREE_MOST_CURVE * TP_TREE_MOST_CURVE)), tp_splat(1));
    limb->curving = tp_twists_select(live, tp_twists_scale(curving, share), limb->curving);
  }
  float slop = tree->shape->is_figure ? TP_FIGURE_SLOP_SHARE : TP_TREE_SLOP_SHARE;
  return live & tp_less((float)TP_JOINT_CURVING_SHARE * tp_lanes_sqrt(curve) + slop * rate, tp_lanes_sqrt(miss));
}

// From what all but the joints have made of its velocity.
TP_INLINE_ALWAYS void set_free(tp_limb_lanes *limb, tp_twists velocity) {
  velocity.angular = tp_apply33(&limb->inertia, velocity.angular);
  limb->free = tp_twists_sub(velocity, limb->deferred);
}

// The contacts need to see what the joints do. A tree that touches nothing waits for the relaxing.
static void push(const tp_tree_batch *batch) {
  tp_tree_lanes *tree = batch->lanes;
  tp_limb_lanes *first = tree->limbs + tree->shape->grounded, *end = tree->limbs + tree->shape->count;
  tp_twist *velocities = tree->motion->velocities;
  tp_lanes deferred = tp_keep(~tree->touched, tp_splat(0.5f));
  bool any = tp_any(tree->touched);
  if (tree->shape->grounded) tree->limbs->velocity = tp_gather_twists(velocities, tree->limbs->slots);
  for (tp_limb_lanes *limb = first; limb < end; limb++) {
    limb->outside = tp_gather_twists(velocities, limb->slots);
    limb->deferred = tp_twists_scale(tp_twists_sub(limb->outside, limb->velocity), deferred);
    limb->deferred.angular = tp_apply33(&limb->inertia, limb->deferred.angular);
    if (any) set_free(limb, limb->outside);
  }
  aim(tree);
  if (any) {
    TP_KERNEL(tp_tree_solve)(tree, tree->touched, false);
    revise(tree, tree->touched);
  }
  for (tp_limb_lanes *limb = first; limb < end; limb++) {
    if (any) tp_scatter_twists(velocities, limb->slots, tp_bits(tree->touched), limb->velocity);
    limb->outside = tp_twists_select(tree->touched, tp_twists_sub(limb->outside, limb->velocity), (tp_twists){0});
  }
}

static void settle_push(tp_tree_lanes *tree, int most_rounds) {
  tp_mask live = tree->active;
  for (int round = 1;; round++) {
    TP_KERNEL(tp_tree_solve)(tree, live, false);
    tp_mask wrong = revise(tree, live);
    TP_KERNEL(tp_tree_coast)(tree);
    TP_KERNEL(tp_tree_measure_locks)(tree);
    live = wrong | find_curving(tree, live);
    if (round == most_rounds || !tp_any(live)) return;
    aim(tree);
  }
}

static void relax(const tp_tree_batch *batch) {
  tp_tree_lanes *tree = batch->lanes;
  tp_limb_lanes *first = tree->limbs + tree->shape->grounded, *end = tree->limbs + tree->shape->count;
  const tp_motion *motion = tree->motion;
  float seconds = tree->step->substep_seconds;
  for (tp_limb_lanes *limb = first; limb < end; limb++) {
    limb->outside = tp_twists_add(limb->outside, tp_gather_twists(motion->velocities, limb->slots));
    set_free(limb, limb->outside);
  }
  settle_push(tree, tree->shape->is_figure ? FIGURE_ROUNDS : MOST_ROUNDS);
  tp_twists impulses[TP_TREE_MOST_LIMBS];
  for (uint32_t i = 0; i < tree->shape->count; i++) impulses[i] = (tp_twists){0};
  TP_KERNEL(tp_tree_add_impulses)(tree, impulses);
  for (tp_limb_lanes *limb = first; limb < end; limb++) {
    limb->turned = tp_add_scaled3(limb->turned, limb->velocity.angular, tp_splat(seconds));
    tp_twists pushed = {limb->velocity.linear, tp_apply33(&limb->inertia, limb->velocity.angular)};
    limb->free = tp_twists_add(pushed, limb->deferred);
  }
  TP_KERNEL(tp_tree_move_on)(tree);
  TP_KERNEL(tp_tree_solve)(tree, tree->active, true);
  TP_KERNEL(tp_tree_add_impulses)(tree, impulses);
  for (tp_limb_lanes *limb = first; limb < end; limb++) {
    // The solve is exact, so it leaves no warm start.
    tp_twists warm_start = tp_twists_sub(limb->outside, tp_gather_twists(motion->unconstrained, limb->slots));
    tp_scatter_twists(motion->unconstrained, limb->slots, tree->taken, tp_twists_sub(limb->velocity, warm_start));
    tp_scatter_twists(motion->velocities, limb->slots, tree->taken, limb->velocity);
    tp_scatter_twists(motion->shifts, limb->slots, tree->taken,
                      (tp_twists){limb->places[tree->now].shift, limb->turned});
  }
  TP_KERNEL(tp_tree_bear)(tree, impulses);
}

// It is a push from rest, without friction. A limb that was nudged has the whole tree's mass added, so it stays there.
static void follow_nudges(tp_tree_batch *batch, const tp_step_context *step, const tp_vec3 *nudges) {
  TP_KERNEL(tp_tree_load)(batch, step, NULL);
  tp_tree_lanes *tree = batch->lanes;
  for (uint32_t i = tree->shape->grounded; i < tree->shape->count; i++) {
    tp_limb_lanes *limb = &tree->limbs[i];
    tp_lanes factor = tp_splat(1);
    for (uint32_t lane = 0; lane < batch->count; lane++) {
      const tp_limb *own = &batch->trees[lane]->limbs[i];
      tp_vec3 nudge = nudges[step->world->places.items[own->body]];
      if (tp_dot(nudge, nudge) > 0) factor[lane] += batch->trees[lane]->mass / own->constants.mass;
    }
    const tp_lanes33 *m = &limb->inertia;
    limb->inertia =
        (tp_lanes33){m->xx * factor, m->yy * factor, m->zz * factor, m->xy * factor, m->xz * factor, m->yz * factor};
    limb->own.mass *= factor;
    limb->own.friction = limb->effort = tp_splat(0);
  }
  aim(tree);
  settle_push(tree, NUDGE_ROUNDS);
  TP_KERNEL(tp_tree_move_bodies)(batch);
}

const tp_tree_kernels TP_KERNEL(tp_tree_kernels) = {
    TP_LANES, sizeof(tp_tree_lanes),    sizeof(tp_limb_lanes), TP_KERNEL(tp_tree_load), push,
    relax,    TP_KERNEL(tp_tree_store), follow_nudges};
