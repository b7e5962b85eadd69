// What contacts need to know of a body, by its slot.
#pragma once

#include "solver/rigid/motion.h"

// The numbers of a summary's bits.
typedef enum tp_body_trait {
  TP_TRAIT_DYNAMIC,
  TP_TRAIT_MOVES, // in this round
  TP_TRAIT_SUPPORTED,
  TP_TRAIT_STILL, // it lies on something, and has next to no speed
  TP_TRAIT_DISC,  // a lone cylinder
  TP_TRAIT_ROCKS, // it is round or slender, so it can roll or tip far without an impact
  TP_TRAIT_PLAIN, // no hit on it is notable for its kind alone
  TP_TRAIT_READ,  // something reads the records of its contacts
  TP_TRAIT_JOINED,
  TP_TRAIT_BRAKED,
  TP_TRAIT_HELD,   // by a joint, or more than one contact
  TP_TRAIT_BACKED, // it is held, also by a joint or a body that moves, and does not lie in a crowd
  TP_TRAIT_ARMED,
  TP_TRAIT_CONCAVE,
  TP_TRAIT_ENDLESS,
} tp_body_trait;

// The fields come in rows of four, which a kernel transposes into lanes.
typedef struct tp_body_summary {
  alignas(16) float mass; // these three are FLT_MAX unless it is dynamic
  float thickness, outer_radius;
  float top_speed;                     // that a point of it may have in the rest of the step
  float inverse_mass, inverse_inertia; // the greatest about a world axis; 0 unless it moves
  float acceleration;
  uint32_t traits;
  float turning_pass;                    // the longest while anything is near
  float touching_pass, touching_substep; // and while it touches that
  float last_substep;
  float least_blow;    // below which no glue of its own can break, or FLT_MAX
  float trigger_speed; // FLT_MAX unless it is armed
  float size;          // its outer radius, whatever its kind
  float drag;
  tp_vec3 spindle; // in world axes; only if it moves
  float thrust;    // see tp_body
} tp_body_summary;

static inline bool tp_summary_has(const tp_body_summary *summary, tp_body_trait trait) {
  return summary->traits >> trait & 1;
}

// Slot 0 stands for every body that is at rest. `body` may then be NULL.
void tp_summarize_body(tp_body_summary *summary, const tp_step_context *step, const tp_motion *motion, uint32_t slot,
                       const tp_body *body);

// Without what only a body that moves needs.
tp_body_summary tp_summary_as_guest(tp_body_summary summary);
