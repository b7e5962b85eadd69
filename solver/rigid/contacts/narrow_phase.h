// The narrow phase of a step: turns pairs into contacts, touches and impacts.
#pragma once

#include "solver/rigid/step_context.h"

// What a worker found that only one thread may carry out.
typedef struct tp_pair_note {
  enum { TP_NOTE_END_CONTACT, TP_NOTE_TOUCH, TP_NOTE_PART, TP_NOTE_IMPACT, TP_NOTE_SETTLE, TP_NOTE_END_PAIR } what;
  uint32_t id; // of the contact or the pair
  float speed;
  tp_dvec3 point;
} tp_pair_note;

typedef struct tp_ranked_contact {
  uint64_t order_a, order_b;
  uint32_t rank; // within its pair
  const tp_contact *contact;
} tp_ranked_contact;

int tp_ranked_contact_compare(const void *left, const void *right);

// Room that is kept between steps. Start it zeroed.
typedef struct tp_narrow_phase {
  TP_WORKER_LISTS(tp_pair_note) notes[TP_MAX_WORKERS];
  TP_WORKER_LISTS(tp_contact) begun[TP_MAX_WORKERS];
  TP_ARRAY(tp_ranked_contact) ranked;
} tp_narrow_phase;

void tp_narrow_phase_free(tp_narrow_phase *narrow_phase);

// Collides the active pairs that need it, or only the stale ones. Wakes what is touched, and adds to the world's
// impacts.
void tp_narrow_phase_update(const tp_step_context *step, tp_narrow_phase *narrow_phase, bool only_stale);
