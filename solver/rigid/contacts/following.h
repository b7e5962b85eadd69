// In a crowd, contacts follow two bodies that move as one, instead of being made anew: a persistent manifold.
#pragma once

#include "solver/rigid/step_context.h"

// How far the bodies of a pair that has just been collided may drift against each other while its contacts follow them.
float tp_following_allowance(const tp_body *a, const tp_body *b);

// Turns the anchors of the pair's contacts with their bodies, and measures the separations again. The pair's clearance
// is what is left of the allowance. False if that does not outlast the pass, so that the pair must be collided.
bool tp_contacts_follow(const tp_step_context *step, tp_pair *pair);
