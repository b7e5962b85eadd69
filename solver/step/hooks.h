// How the scene, and the solvers beside that of contacts, take part in a step.
#pragma once

#include "solver/rigid/contacts/record.h"
#include "solver/step/settings.h"

enum { TP_MOST_SOLVERS = 8 };

// Another solver that works within the same substeps, such as the joints'. Any function may be NULL.
typedef struct tp_substep_hooks {
  void *context;
  // For the one solver that works in whole steps: marks the bodies that it acts on with tp_world_couple. Its `begin`,
  // `push` and `relax` then see one pass in each step (coupler.h). Another solver's functions are for every pass.
  void (*couple)(void *context, const tp_step_context *step);
  // Before each round's islands are found, with the rows of all its bodies: may call tp_body_ask. False when memory
  // runs out.
  bool (*ask)(void *context, const tp_step_context *round, const tp_motion *motion);
  // Before a pass that takes time: may change the accelerations and drags that hold for the step to those of the pass.
  void (*act)(void *context, const tp_step_context *pass, tp_motion *motion);
  // Once the motion rows and their accelerations are final. False when memory runs out.
  bool (*begin)(void *context, const tp_step_context *step, tp_motion *motion);
  void (*accelerate)(void *context); // first in each substep: may change velocities as a force does
  void (*warm_start)(void *context); // in the first substep only: see tp_motion's `unconstrained`
  void (*push)(void *context);       // in each substep, before the contacts push and the bodies advance
  void (*relax)(void *context);      // after they advance, before the contacts relax
  // In a pass that converges: answers what the contacts have done since `push` or `relax`; and ends the substep.
  void (*answer)(void *context);
  void (*settle)(void *context);
  // In each sweep of an impact, in place of all those. Without it, the solver is not called for impacts at all.
  void (*impact)(void *context);
  // Tries a blow that has been solved on what may break. If that adds to the world's `splits`, it returns the share of
  // the blow that acts before they give way. The rest is solved again after `split`. With these, `read` sees impacts
  // too.
  float (*bear)(void *context, const tp_step_context *step, const tp_contact_records *records);
  void (*split)(void *context, tp_world *world);
  // Whether a cluster that pins hold can lose that piece; and a meeting of such a cluster, which returns whether it
  // adds it to the world's `splits`.
  bool (*may_lose)(const tp_body *cluster, uint32_t element);
  bool (*meet)(void *context, const tp_step_context *step, const tp_keyed_meeting *meeting);
  void (*read)(void *context, const tp_contact_records *records); // once the contacts are solved
  void (*end)(void *context);                                     // before the bodies take their new poses
  // At the end of a step in which bodies were moved out of overlaps: those moves, by each awake body's place.
  void (*follow_nudges)(void *context, const tp_step_context *step, const tp_vec3 *nudges);
} tp_substep_hooks;

typedef struct tp_step_hooks {
  void *context;
  void (*collide)(void *context, const tp_step_context *step); // once, after the first narrow phase
  void (*release)(void *context);                              // the armed bodies in the world's impacts
  // Adds to the accelerations and drags, which then hold for the step. The slots follow the world's awake bodies.
  void (*act)(void *context, const tp_step_context *step, tp_motion *motion);
  void (*lap)(void *context, tp_phase phase); // that has just ended
  const tp_substep_hooks *solvers;
  uint32_t solver_count;
} tp_step_hooks;
