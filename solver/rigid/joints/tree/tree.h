// A small jointed group without loops or drives, as the limbs that grow from a root. Trees of one shape are solved side
// by side, one in each lane. Whatever is too hard for that, in any pass, is left to the group's direct system.
#pragma once

#include "solver/rigid/joints/rows/joint.h"
#include "solver/rigid/motion.h"

enum { TP_TREE_MOST_LIMBS = 32, TP_NO_ROW = UINT8_MAX };

// What a limb's joint leaves free. The axis is the Y of its frames.
typedef enum tp_limb_kind { TP_LIMB_FIXED, TP_LIMB_HINGE, TP_LIMB_SLIDER, TP_LIMB_BALL } tp_limb_kind;

// How it turns when left alone.
typedef enum tp_limb_top { TP_TOP_WORLD, TP_TOP_ROD, TP_TOP_ANY } tp_limb_top; // a rod's two greater moments are equal

// Limb 0 is the root, and parents come before their children. What is not used is 0, so shapes compare as bytes.
typedef struct tp_tree_shape {
  uint8_t count;
  bool grounded;  // the root is immovable
  bool is_figure; // it is so limp and has so many limbs that it lands chaotically
  uint8_t parents[TP_TREE_MOST_LIMBS], kinds[TP_TREE_MOST_LIMBS], tops[TP_TREE_MOST_LIMBS];
} tp_tree_shape;

enum { TP_PARENT, TP_CHILD };

// A body and the joint to its parent, which is measured from the parent's side. It is 32 floats.
typedef struct tp_limb_constants {
  alignas(32) tp_vec3 arms[2]; // from each centre to its anchor; these and the frames are in principal axes
  tp_quat frames[2];
  tp_quat axes;
  tp_vec3 moments;
  float mass, size;
  float low, high, cone, friction;
  float flutter;             // the square of the frequency at which its bodies vibrate under a tension of 1 N
  float ratios[2], twisting; // I₁ / I₂ and I₃ / I₂; and I₂ / I₁ − 1
  float reversed;            // 1 if its joint measures the parent from it, else 0
} tp_limb_constants;

typedef struct tp_limb {
  tp_limb_constants constants;
  tp_joint *joint;                // the root has the joint of the next limb, which holds it if it is the world
  tp_joint_row_state *row_states; // the joint's
  float inertia_scale;            // as tp_tree_is_current compares it
  uint32_t body;                  // TP_NONE for the world
  uint8_t side;                   // of the joint that it is on
  uint8_t row_count, limit_row, cone_row, friction_row, effort_row;
  uint8_t counter_row; // that counts whole turns
} tp_limb;

typedef struct tp_joint_tree {
  bool is_planned; // for its joints as they are
  bool is_fit;     // else all that follows is void
  tp_tree_shape shape;
  float mass, size;
  float substep_rate; // that its tension has asked for of late
  float turning;      // of its fastest limb, in this round
  tp_limb limbs[];
} tp_joint_tree;

// Whether a group could be a tree, by its counts alone.
bool tp_tree_is_possible(const tp_joint_edge *edges, uint32_t edge_count, uint32_t body_count);

// False if it is to be planned anew, as its joints or the masses of its bodies have changed.
bool tp_tree_is_current(const tp_joint_tree *tree, const tp_world *world);

// It is yet to be planned, and is freed with free(). NULL when memory runs out.
tp_joint_tree *tp_tree_create(uint32_t edge_count);

void tp_tree_plan(tp_joint_tree *tree, const tp_joint_edge *edges, uint32_t edge_count, const tp_world *world);

#define TP_EACH_JOINED_LIMB(tree, limb) \
  for (const tp_limb *limb = (tree)->limbs + 1; limb < (tree)->limbs + (tree)->shape.count; limb++)
#define TP_EACH_MOVING_LIMB(tree, limb) \
  for (const tp_limb *limb = (tree)->limbs + (tree)->shape.grounded; limb < (tree)->limbs + (tree)->shape.count; limb++)

// Turns what its joint measures into what the limb does.
static inline float tp_limb_sign(const tp_limb *limb) { return limb->side == TP_MOVER ? 1 : -1; }

// It may change at every step, and so is no part of the plan.
static inline float tp_limb_effort(const tp_limb *limb) {
  if (limb->effort_row == TP_NO_ROW) return 0;
  const tp_joint_row *row = &limb->joint->rows[limb->effort_row];
  return tp_limb_sign(limb) * tp_clamp(row->effort, -row->max_force, row->max_force);
}
