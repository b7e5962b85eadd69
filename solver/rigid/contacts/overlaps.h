// Ends the overlaps that no load has pressed in, by moving the bodies and leaving their velocities alone.
#pragma once

#include "solver/rigid/contacts/narrow_phase.h"

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_overlaps {
  TP_ARRAY(struct tp_overlap_row) rows;
  TP_ARRAY(tp_vec3) nudges; // by place in the world's awake bodies
} tp_overlaps;

void tp_overlaps_free(tp_overlaps *overlaps);

// Once a step, after the passes.
// Returns whether it has made `nudges`.
bool tp_overlaps_reduce(tp_overlaps *overlaps, const tp_step_context *step);

// For a contact whose spring is about to get so many times as stiff: the depth that the spring would then not have, it
// must not push out either.
void tp_contact_stiffen(tp_world *world, tp_contact *contact, float factor);

// The length by which the depths go that a contact's spring may push out. That is the thickness, but less where a step
// is short for it, since the speed that the spring leaves goes as the depth over the step.
float tp_overlap_scale(const tp_step_context *step, float thickness);
