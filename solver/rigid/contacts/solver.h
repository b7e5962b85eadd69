// Solves the contacts of a pass, a batch of one colour at a time.
#pragma once

#include "solver/rigid/contacts/narrow_phase.h"
#include "solver/rigid/motion.h"
#include "solver/rigid/softness.h"

// Contacts with the same number of points, one to a lane.
typedef struct tp_contact_batch {
  uint32_t first; // in the solver's `sorted`
  uint32_t row;   // where its lanes start
  uint8_t count, point_count;
} tp_contact_batch;

typedef enum tp_contact_stage {
  TP_CONTACTS_WARM_START,
  TP_CONTACTS_PUSH, // with the spring that ends overlaps
  TP_CONTACTS_PUSH_AGAIN,
  TP_CONTACTS_PUSH_WITH_FRICTION,
  TP_CONTACTS_STEADY, // relaxes once more beforehand
  TP_CONTACTS_RELAX,  // without, which takes that spring's speed out again
  TP_CONTACTS_BOUNCE,
  TP_CONTACT_STAGE_COUNT
} tp_contact_stage;

// Start it zeroed.
typedef struct tp_contact_solver {
  tp_indices sorted; // contacts, by bucket
  TP_ARRAY(tp_ranked_contact) overflow;
  TP_ARRAY(tp_contact_batch) batches;
  TP_ARRAY(uint8_t) next_batches; // while few contacts are batched: for each slot, the first that may take it
  TP_ARRAY(tp_twist) rows;        // the kernels' own layout, in rows of eight floats
  struct {
    uint32_t first, count; // of batches
    bool serial;
  } colors[TP_COLOR_COUNT]; // those in use
  uint32_t color_count;
  tp_simd simd;        // of this pass
  atomic_bool bounces; // whether any contact does
  tp_softness softness;
  float slowest_impact;
  float evening; // the share of an uneven pressure that a push takes away
  const tp_step_context *step;
  tp_motion *motion;
} tp_contact_solver;

void tp_contact_solver_free(tp_contact_solver *solver);

// Call it once the accelerations are final. False when memory runs out.
bool tp_contact_solver_begin(tp_contact_solver *solver, const tp_step_context *step, tp_motion *motion);
void tp_contact_solver_run(tp_contact_solver *solver, tp_contact_stage stage);

// Keeps the forces and separations for the next pass.
void tp_contact_solver_end(tp_contact_solver *solver);

// The context of the kernels, which count batches from `first`.
typedef struct tp_contact_job {
  tp_contact_solver *solver;
  uint32_t first;
} tp_contact_job;

typedef struct tp_contact_kernels {
  tp_task *prepare, *store;
  uint32_t lanes, header_rows, point_rows, block_rows;
  uint32_t lone_rows; // that only what is in no crowd needs
} tp_contact_kernels;

typedef struct tp_contact_stages {
  tp_task *tasks[TP_CONTACT_STAGE_COUNT];
} tp_contact_stages;

TP_DECLARE_KERNEL(const tp_contact_kernels, tp_contact_kernels);
TP_DECLARE_KERNEL(const tp_contact_stages, tp_contact_stages);
