// A force on an arm is a spring against turning that arm: K = −∂(Jᵀ f)/∂q. Substeps take that spring explicitly, so a
// light link under a heavy load flutters unless h ω < 2, where ω² is the greatest eigenvalue of M⁻¹ K among the motions
// that the joints leave free (Tournier and others, 2015). The system's `frequency` is that ω, and asks for substeps.
//
// Where they are too long all the same, as in the pass in which a chain snaps taut, that spring is made implicit: each
// body gets the impulse −h² K (v − v_frame). This can only take energy out, leaves what rests in the frame alone, and
// vanishes with h. The frame is what the group hangs from, or else its own motion as a rigid whole.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// Before a push's solve.
void tp_direct_begin_geometric_change(tp_direct_system *system);

// After it. Returns whether the added masses have changed, so that it must be solved again.
bool tp_direct_steady(tp_direct_system *system);

// After relaxing. A group that hangs from nothing gets back, as a rigid whole, the momenta that the added masses took.
void tp_direct_end_geometric_change(tp_direct_system *system);
