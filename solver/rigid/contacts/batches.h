// Deals the contacts of a pass out to batches, in each of which no two move the same body.
#pragma once

#include "solver/rigid/contacts/solver.h"

// Fills the solver's `sorted`, `batches` and `colors`, and makes room for its rows. False when memory runs out.
bool tp_make_contact_batches(tp_contact_solver *solver, const tp_contact_kernels *kernels);
