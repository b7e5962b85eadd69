// Keeps light bodies under great tension from fluttering.
#pragma once

#include "solver/rigid/joints/net/batch.h"

// The mass and inertia that a body needs for the pull of its joints not to make it flutter.
typedef struct tp_geometric_stiffness {
  float mass, inertia;
  float arm; // the longest
} tp_geometric_stiffness;

// Adds to the needs of the batch's bodies, by slot.
void tp_joint_batch_weigh(const tp_joint_batch *batch, float substep_seconds, tp_geometric_stiffness *needs);

// Makes a body answer impulses and forces as if it had what it needs, for this step.
void tp_geometric_stiffness_apply(tp_geometric_stiffness need, tp_motion *motion, uint32_t slot);
