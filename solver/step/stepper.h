// One step of the world, in phases between which the objects have their say.
#pragma once

#include "solver/rigid/broad_phase.h"
#include "solver/rigid/contacts/solver.h"

// Another solver that works within the same substeps, such as the joints'. Any function may be NULL.
typedef struct tp_substep_hooks {
  void *context;
  // Once the motion rows and their accelerations are final. False when memory runs out.
  bool (*begin)(void *context, const tp_step_context *step, tp_motion *motion);
  void (*warm_start)(void *context); // in the first substep only: see tp_motion's `unconstrained`
  void (*push)(void *context);       // in each substep, before the contacts push and the bodies advance
  void (*relax)(void *context);      // after they advance, before the contacts relax
  void (*end_substep)(void *context);
  void (*end)(void *context); // before the bodies take their new poses
} tp_substep_hooks;

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_stepper {
  tp_broad_phase broad_phase;
  tp_narrow_phase narrow_phase;
  tp_motion motion;
  tp_contact_solver contacts;
  uint32_t most_awake; // since the room was last given back
} tp_stepper;

void tp_stepper_free(tp_stepper *stepper);
size_t tp_stepper_bytes(const tp_stepper *stepper);

// Gives the room back when few of the bodies that needed it are still awake.
void tp_stepper_trim(tp_stepper *stepper, const tp_world *world);

// With the motion rows begun. False, with nothing moved, when memory runs out.
bool tp_stepper_prepare(tp_stepper *stepper, const tp_step_context *step, const tp_substep_hooks *hooks,
                        uint32_t hook_count);
void tp_stepper_solve(tp_stepper *stepper, const tp_step_context *step, const tp_substep_hooks *hooks,
                      uint32_t hook_count);
