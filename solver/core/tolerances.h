// The solver's tolerances, each with its reason. A length is a share of a body's size unless it says otherwise.
#pragma once

// ---- Geometry and collision

// ---- Rigid bodies and contacts

// ---- Islands and their time steps

// ---- Joints

// ---- Points

// A point has this share of its inertia about its own arm too, so that the inertia of a line can be inverted.
#define TP_LINE_INERTIA 1e-9

// The best-fit rotation stops at this angle, in radians, which is below the rounding of the floats that it turns.
#define TP_FIT_TOLERANCE 3e-9
// Points in a line leave the turn about it open. These shares of the sums keep it as it was guessed: the first in
// Newton's steps, where it only slows them, and the second from afar, where it is an error.
#define TP_FIT_REGULARISATION 1e-6
#define TP_FIT_LEAN 1e-9

// The implicit solver stops at this share of a body's size: a few roundings of its rows.
#define TP_IMPLICIT_TOLERANCE 3e-7
// Its stiffnesses stop at this many times the mass that they move. Harder ones would show only that rounding.
#define TP_IMPLICIT_HARDEST 1e7
// In it a contact is a spring this many times the masses, which leaves a thousandth of the overlap that it meets.
#define TP_SUPPORT_GAIN 1e3

// Along itself a chain's span is a spring this many times the chain's inertia. Each round takes up the error that this
// leaves, and it keeps the matrix regular when a chain is pulled straight between held ends.
#define TP_CHAIN_GAIN 1e5
// That inertia counts a load up to this many chains. Beyond, doubles would lose the links beside it.
#define TP_CHAIN_HEAVIEST_LOAD 1e5
// The share of a span's length to which a chain is solved: too little to see over a thousand links.
#define TP_CHAIN_TOLERANCE 1e-4
// The share of it by which a round may turn a span, which is as far as the linearisation is of use.
#define TP_CHAIN_LONGEST_MOVE 1.0

// A spring network's residual falls to this share, which is about the rounding of the bodies' velocities.
#define TP_NETWORK_TOLERANCE 1e-6

// ---- Glue, forces and direction

// A physical return ends within this distance and angle of its place, where the last jump is too small to see. A share
// of the place's own motion in a step adds to both, as a spring that is sampled once a step tracks it no closer.
#define TP_HOME_DISTANCE 0.02f
#define TP_HOME_ANGLE 0.02f
#define TP_HOME_TRAVEL 0.25f

// For the trigger `velocity_peak`, a speed rises or has fallen by these shares, which rounding never reaches. Below the
// third, in m/s or rad/s, it is the rounding of a timeline at rest.
#define TP_PEAK_RISE 1e-4f
#define TP_PEAK_FALL 0.005f
#define TP_PEAK_NOISE 1e-6f

// A free cluster's stiffness is singular. Below this curvature only rounding is left, which would move it as a whole.
#define TP_BOND_LEAST_CURVATURE 1e-12
