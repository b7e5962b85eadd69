// The loads on the trees' joints, as rows/load.h defines them.
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/tree/lanes.h"

// Each is about its limb's anchor.
void TP_KERNEL(tp_tree_add_impulses)(const tp_tree_lanes *tree, tp_twists *sums) {
  const tp_tree_shape *shape = tree->shape;
  tp_twists borne[TP_TREE_MOST_LIMBS];
  for (uint32_t i = 0; i < shape->count; i++) borne[i] = (tp_twists){0};
  for (uint32_t i = shape->count - 1; i > 0; i--) {
    const tp_limb_lanes *limb = &tree->limbs[i];
    tp_twists own = {tp_scale3(tp_sub3(limb->velocity.linear, limb->free.linear), limb->own.mass),
                     tp_sub3(tp_apply33(&limb->inertia, limb->velocity.angular), limb->free.angular)};
    own.angular = tp_sub3(own.angular, tp_cross3(limb->places[tree->now].arm, own.linear));
    own = tp_twists_add(own, borne[i]);
    sums[i] = tp_twists_add(sums[i], own);
    own.angular = tp_add3(own.angular, tp_cross3(limb->reach, own.linear));
    borne[shape->parents[i]] = tp_twists_add(borne[shape->parents[i]], own);
  }
}

TP_INLINE_ALWAYS void begin_buckets(tp_joint_memory_lanes *memory, tp_mask full) {
#pragma GCC unroll 2
  for (int k = 0; k < 2; k++) {
#pragma GCC unroll 4
    for (int i = TP_LOAD_BUCKETS; i > 0; i--)
      memory->buckets[i][k] = tp_select(full, memory->buckets[i - 1][k], memory->buckets[i][k]);
    memory->buckets[0][k] = tp_keep(~full, memory->buckets[0][k]);
  }
  memory->filled = tp_keep(~full, memory->filled);
}

// `span` is the substep, in buckets.
TP_INLINE_ALWAYS void remember(tp_joint_memory_lanes *memory, const tp_lanes sizes[2], float span) {
  memory->filled = tp_lanes_clamp(memory->filled, tp_splat(0), tp_splat(1));
  for (tp_lanes left = tp_splat(tp_min(span, TP_LOAD_BUCKETS + 1)); tp_any(tp_positive(left));) {
    tp_mask full = tp_positive(left) & ~tp_less(memory->filled, tp_splat(1));
    if (tp_any(full)) begin_buckets(memory, full);
    tp_lanes room = 1 - memory->filled, part = tp_lanes_min(left, room);
    for (int k = 0; k < 2; k++) memory->buckets[0][k] += sizes[k] * (part * (1 / span));
    memory->filled = tp_select(tp_less(part, room), memory->filled + part, tp_splat(1));
    left -= part;
  }
#pragma GCC unroll 2
  for (int k = 0; k < 2; k++) {
    tp_lanes sum = memory->buckets[TP_LOAD_BUCKETS][k] * (1 - memory->filled);
#pragma GCC unroll 4
    for (int i = 0; i < TP_LOAD_BUCKETS; i++) sum += memory->buckets[i][k];
    memory->peak[k] = tp_lanes_max(memory->peak[k], sum * (1 / TP_JOINT_BLOW_SECONDS));
  }
}

void TP_KERNEL(tp_tree_bear)(tp_tree_lanes *tree, const tp_twists *impulses) {
  float span = tree->step->substep_seconds * (TP_LOAD_BUCKETS / TP_JOINT_BLOW_SECONDS);
  for (uint32_t i = 1; i < tree->shape->count; i++) {
    tp_limb_lanes *limb = &tree->limbs[i];
    tp_twists impulse = impulses[i];
    // A joint's torque is about its mover's anchor.
    if (tree->shape->kinds[i] == TP_LIMB_SLIDER)
      impulse.angular = tp_add_scaled3(impulse.angular, tp_cross3(limb->freedoms->axis, impulse.linear),
                                       limb->value * limb->own.reversed);
    tp_lanes force = tp_length3(impulse.linear), torque = tp_length3(impulse.angular);
    tp_mask finite = tp_less(force + torque, tp_splat(FLT_MAX));
    limb->tension += force;
    remember(&limb->memory, (tp_lanes[2]){tp_keep(finite, force), tp_keep(finite, torque)}, span);
  }
}
