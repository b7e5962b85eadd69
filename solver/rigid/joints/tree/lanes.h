// For the trees' kernels: a batch during a pass. No lane's numbers depend on those of another.
#pragma once

#include "solver/rigid/joints/rows/turns.h"
#include "solver/rigid/joints/tree/kernels.h"
#include "solver/rigid/motion_gather.h"

// As tp_limb_constants.
typedef struct tp_limb_constant_lanes {
  tp_lanes3 arms[2];
  tp_quats frames[2], axes;
  tp_lanes3 moments;
  tp_lanes mass, size, low, high, cone, friction, flutter, ratios[2], twisting, reversed;
} tp_limb_constant_lanes;

// One way in which a joint can move. A ball has three, at right angles: its twist, the opening of its cone, and the way
// round that.
enum { TP_FREEDOM_TWIST, TP_FREEDOM_CONE, TP_MOST_FREEDOMS = 3 };

typedef struct tp_freedom_lanes {
  tp_lanes3 axis;
  tp_twists response;     // the impulse, about the anchor, that a unit of its rate takes
  tp_lanes inertia, give; // that along its axis; and the rate for a unit of impulse, which friction and limits lessen
  tp_lanes rate, impulse;
} tp_freedom_lanes;

typedef struct tp_limit_lanes {
  tp_lanes lowest, highest; // the rates that take it there in a substep
  tp_lanes impulse;         // of the last push, or a guess; 0 while it is slack
} tp_limit_lanes;

// A limb's pose at the start or at the end of a substep, and what its joint has there.
typedef struct tp_limb_place {
  tp_lanes3 shift; // since the start of the pass
  tp_quats turn;   // likewise, about its own axes
  tp_quats rotation;
  tp_lanes3 arm, lever; // to its anchor, from its own centre and from its parent's
  tp_twists error;      // of the joint's locks
} tp_limb_place;

// As the start of tp_joint_state. Its loads are pairs of a force and a torque.
typedef struct tp_joint_memory_lanes {
  tp_lanes peak[2]; // in the place of the last step's load
  tp_lanes filled, buckets[TP_LOAD_BUCKETS + 1][2];
  tp_lanes tension, substep_rate, inherited;
} tp_joint_memory_lanes;

typedef struct tp_limb_lanes {
  uint32_t slots[TP_LANES];
  tp_limb_constant_lanes own;
  tp_quats first_rotation;
  tp_lanes3 apart; // its centre from its parent's, at the start of the pass
  tp_lanes effort;

  tp_limb_place places[2];
  tp_lanes33 inertia;
  tp_lanes3 reach;          // from its parent's anchor to its own
  tp_quats frame, relative; // the joint's frame on the parent, and the other as seen from that
  tp_lanes value;           // the twist, or the offset
  tp_lanes3 turned;

  tp_twists velocity;
  tp_twists free;     // the velocity and the angular momentum that it would have without the joints
  tp_twists outside;  // what all but the joints have done to its velocity in this substep
  tp_twists deferred; // the part of that which acts only after the move, in the form of `free`
  tp_twists curving, target;

  tp_lanes grip, slip; // the sizes of the friction's last impulse, and of the rate then
  tp_lanes tension;    // the sum of the sizes of its joint's impulses
  tp_joint_memory_lanes memory;
  tp_lanes last_load[2];
  tp_limit_lanes limits[2];
  tp_freedom_lanes freedoms[TP_MOST_FREEDOMS];
} tp_limb_lanes;

typedef struct tp_tree_lanes {
  const tp_tree_shape *shape;
  const tp_step_context *step;
  tp_motion *motion;
  uint32_t now;     // which of each limb's places is the present one
  uint32_t taken;   // a bit for each lane that is solved here
  bool is_factored; // for the present poses, limits and friction
  tp_mask active, touched;
  tp_lanes push_seconds; // for which forces act before the move
  tp_lanes root[6][6];   // the factors of a free root's inertia
  tp_limb_lanes limbs[];
} tp_tree_lanes;

static inline uint32_t tp_freedom_count(tp_limb_kind kind) {
  return kind == TP_LIMB_BALL ? TP_MOST_FREEDOMS : kind != TP_LIMB_FIXED;
}

static inline uint32_t tp_limit_count(tp_limb_kind kind) { return kind == TP_LIMB_BALL ? 2 : kind != TP_LIMB_FIXED; }

TP_INLINE_ALWAYS tp_mask tp_limit_acts(const tp_limit_lanes *limit) {
  return tp_positive(tp_lanes_abs(limit->impulse));
}

TP_INLINE_ALWAYS tp_twists tp_twists_add(tp_twists a, tp_twists b) {
  return (tp_twists){tp_add3(a.linear, b.linear), tp_add3(a.angular, b.angular)};
}

TP_INLINE_ALWAYS tp_twists tp_twists_sub(tp_twists a, tp_twists b) {
  return (tp_twists){tp_sub3(a.linear, b.linear), tp_sub3(a.angular, b.angular)};
}

TP_INLINE_ALWAYS tp_twists tp_twists_scale(tp_twists a, tp_lanes factor) {
  return (tp_twists){tp_scale3(a.linear, factor), tp_scale3(a.angular, factor)};
}

TP_INLINE_ALWAYS tp_twists tp_twists_select(tp_mask mask, tp_twists yes, tp_twists no) {
  return (tp_twists){tp_select3(mask, yes.linear, no.linear), tp_select3(mask, yes.angular, no.angular)};
}

// The motion of the point that lies `arm` further on.
TP_INLINE_ALWAYS tp_twists tp_twists_at(tp_twists twist, tp_lanes3 arm) {
  return (tp_twists){tp_add3(twist.linear, tp_cross3(twist.angular, arm)), twist.angular};
}

// The part of a twist or a wrench that a freedom's axis goes with.
#define TP_ALONG(twists, kind) (*((kind) == TP_LIMB_SLIDER ? &(twists).linear : &(twists).angular))

// Calls a function with the kind as a constant, so that it is compiled for each.
#define TP_FOR_KIND(kind, function, ...) \
  ((kind) == TP_LIMB_BALL     ? function(TP_LIMB_BALL, __VA_ARGS__) \
   : (kind) == TP_LIMB_HINGE  ? function(TP_LIMB_HINGE, __VA_ARGS__) \
   : (kind) == TP_LIMB_SLIDER ? function(TP_LIMB_SLIDER, __VA_ARGS__) \
                              : function(TP_LIMB_FIXED, __VA_ARGS__))

// articulation_lanes.c. Solving sets the velocities of the `live` lanes, and the freedoms' rates and impulses.
void TP_KERNEL(tp_tree_solve)(tp_tree_lanes *tree, tp_mask live, bool relaxes);

// poses_lanes.c. The first two find the next places; the third makes those the present ones, and measures the rest.
void TP_KERNEL(tp_tree_coast)(tp_tree_lanes *tree);
void TP_KERNEL(tp_tree_measure_locks)(tp_tree_lanes *tree);
void TP_KERNEL(tp_tree_move_on)(tp_tree_lanes *tree);

// loads_lanes.c. The first adds a solve's impulses to those of each joint, and the second bears a substep's.
void TP_KERNEL(tp_tree_add_impulses)(const tp_tree_lanes *tree, tp_twists *sums);
void TP_KERNEL(tp_tree_bear)(tp_tree_lanes *tree, const tp_twists *impulses);

// transfer_lanes.c. Outside a pass the motion is NULL, and the limbs start at rest.
void TP_KERNEL(tp_tree_load)(tp_tree_batch *batch, const tp_step_context *step, tp_motion *motion);
void TP_KERNEL(tp_tree_store)(const tp_tree_batch *batch);
void TP_KERNEL(tp_tree_move_bodies)(const tp_tree_batch *batch); // to the next places
