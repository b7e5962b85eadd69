// One step of the rigid world, in which each island divides the time as finely as it needs.
#pragma once

#include "solver/rigid/contacts/overlaps.h"
#include "solver/step/coupler.h"
#include "solver/step/groups.h"
#include "solver/step/pass.h"
#include "solver/step/rehearsals.h"

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_stepper {
  tp_schedule schedule;
  tp_round round;
  tp_islands islands;
  tp_pass_groups groups;
  tp_motion motion, group_motion; // of the round, and of one of its groups
  tp_pass_solver solver;
  tp_rehearsals rehearsals;
  tp_overlaps overlaps;
  tp_indices bodies, contacts; // of the pass
  tp_step_context coupled;     // of a coupled pass for the whole step, which its solvers may keep until that ends
  tp_coupler coupler;
  uint32_t most_awake; // since the room was last given back
} tp_stepper;

void tp_stepper_free(tp_stepper *stepper);

// Gives the room back when few of the bodies that needed it are still awake.
void tp_stepper_trim(tp_stepper *stepper, const tp_world *world);

// Moves every awake dynamic body to the end of the step. When memory runs out some stay behind, and the world tells.
void tp_stepper_step(tp_stepper *stepper, const tp_step_context *step, const tp_step_hooks *hooks);
