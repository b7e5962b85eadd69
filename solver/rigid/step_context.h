// What the phases of a step share; and, within it, those of one pass over some of its bodies.
#pragma once

#include "solver/core/simd.h"
#include "solver/core/task_group.h"
#include "solver/rigid/world.h"

typedef struct tp_step_context {
  tp_world *world;
  tp_task_group *tasks;
  tp_simd simd;
  float start;                            // of the pass, in seconds from that of the step
  float seconds, substep_seconds;         // of the pass
  uint32_t substeps;                      // of the pass; 0 for an impact, which takes no time
  float step_seconds;                     // of the scene's whole step
  float stiffness_seconds;                // the substep that stiffness goes by. That of a short pass may be less.
  uint32_t least_substeps, most_substeps; // in a whole step
  tp_vec3 gravity;
  double extent;
  float converged_mass; // of the heaviest body, if each substep is solved to the end (contacts/convergence.h); else 0
  bool allow_sleep;
  bool is_top_heavy; // heavy bodies rest on light ones, and would flutter with one sweep
  bool teeters;      // a pole stands near the edge of its foot, and would sway ever more
  bool loads_joint;  // it converges, and a jointed body touches something
  bool is_balanced;  // it converges, and lies still, so that its contacts need hardly give
  bool is_crowd;     // only the statistics of its motion have to be right
  bool is_recorded;  // something may read the records of its contacts
  // By slot, from 1 on. The pass moves the dynamic ones among the first `moving_count`; the rest only push.
  const uint32_t *bodies;
  uint32_t body_count, moving_count;
  const uint32_t *contacts; // indices into the world's active contacts; NULL for the first `contact_count`
  uint32_t contact_count;
} tp_step_context;

// Whether the pass may change the body's motion.
static inline bool tp_step_moves(const tp_step_context *step, uint32_t id) {
  uint32_t slot = step->world->slots.items[id];
  return slot && slot <= step->moving_count && tp_world_body(step->world, id)->kind == TP_BODY_DYNAMIC;
}

// How far a kept force goes from its old value to the last substep's impulse over its length. In a sliver of a pass
// that quotient is mostly noise, which would kick the bodies as the next pass's warm start.
static inline float tp_step_force_share(const tp_step_context *step) {
  return tp_min(1, 2.5f * step->substep_seconds / step->stiffness_seconds);
}

// Where the pass's index-th contact lies among the world's active ones.
static inline uint32_t tp_step_contact_slot(const tp_step_context *step, uint32_t index) {
  return step->contacts ? step->contacts[index] : index;
}

static inline tp_contact *tp_step_contact(const tp_step_context *step, uint32_t index) {
  return &step->world->contacts.items[step->world->active_contacts.items[tp_step_contact_slot(step, index)]];
}

// A list for each worker to fill, on cache lines of its own. `failed` says that memory ran out.
#define TP_WORKER_LISTS(type) \
  struct { \
    alignas(64) type *items; \
    uint32_t count, capacity; \
    bool failed; \
  }

#define TP_WORKER_PUSH(list, ...) ((list).failed |= !TP_PUSH(list, __VA_ARGS__))
