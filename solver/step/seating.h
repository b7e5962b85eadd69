// Gives the bodies of a round, or of one of its passes, their slots and their motion rows.
#pragma once

#include "solver/step/islands.h"

// Numbers the bodies in the list, and adds as guests the other awake ones at the edges. `chosen` picks among the edges,
// or is NULL for all. The context then has the bodies and contacts. False when memory runs out.
bool tp_seat_bodies(tp_step_context *step, tp_indices *bodies, tp_indices *contacts, const tp_islands *islands,
                    const uint32_t *chosen, uint32_t edge_count);

// Adds every other awake body as a guest.
bool tp_seat_all(tp_step_context *step, tp_indices *bodies);

// Takes the slots back.
void tp_unseat_bodies(const tp_indices *bodies, tp_world *world);

// Fills the rows of a later round, with what the objects added at the start of the step.
bool tp_fill_rows(const tp_step_context *step, tp_motion *motion, const tp_schedule *schedule);

// Sets the dynamic guests on their way to the tick `end`.
void tp_drive_guests(const tp_step_context *step, tp_motion *motion, const tp_schedule *schedule, uint32_t end);

// With the first round's rows: keeps what the objects have added to them.
bool tp_keep_extras(const tp_step_context *step, const tp_motion *motion, tp_schedule *schedule);
