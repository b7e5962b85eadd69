// The impulses that a cluster's pieces have lately taken. A load is their sum over the last T = 1/60 s. So a blow
// counts as its impulse, and a steady force F as F T, whatever the step rate, and wherever in a step they fall.
#pragma once

#include "solver/core/archive.h"
#include "solver/fracture/wrench.h"
#include "solver/rigid/step_context.h"

// Times are in seconds from the start of the step.
typedef struct tp_piece_load {
  tp_vec3 linear, angular; // in the frame of the whole, about the piece's centre
  float start, end;        // it is spread evenly between them; they are equal for a blow
  uint32_t piece;
  uint32_t mover; // the body whose pass gave it
} tp_piece_load;

typedef TP_ARRAY(tp_piece_load) tp_load_history;

// The share of a load that counts at that time. A blow that is just T old counts at the end of a step, beside what
// answered it in that step; but not beside a new blow, so that one in each T adds up as a steady force would.
float tp_piece_load_share(const tp_piece_load *load, float now, bool step_ends);

// Before a pass adds to it: drops what is too old, and what the pass's bodies gave ahead of being taken back.
void tp_load_history_cut(tp_load_history *history, const tp_step_context *pass);

// Moves the start of the step on by so many seconds.
void tp_load_history_age(tp_load_history *history, float seconds);

// Between steps.
void tp_load_history_transfer(tp_load_history *history, uint32_t piece_count, tp_archive *archive);
