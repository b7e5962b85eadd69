// Tolerances of soft bodies, chains and particles, each with its reason.
// A length is a share of a body's size unless it says otherwise.
#pragma once

// The work that a set may ask for in each simulated second, in batches of eight springs. It is about real time on one
// core. A body gets up to the second if it could not otherwise bear its own weight, or if it is `accurate`.
#define TP_POINT_BUDGET 3.6e7f
#define TP_POINT_GREAT_BUDGET 4.8e8f
// Forces are stable while h² K + 2 h C stays below 4 M. They keep below the first, of which a pressure and a conserved
// shape may each take so much. The springs have the rest.
#define TP_STABILITY 3.7f
#define TP_PRESSURE_STABILITY 0.9f
#define TP_MATCHING_STABILITY 0.6f
// Every spring is damped by at least this share of its stiffness times the division. Without it the shortest waves,
// which a division barely resolves, would heat the body.
#define TP_LEAST_DAMPING 0.05f
// Springs answer a change with this share more of their stiffness, which relaxes over this share of √(size / g) times
// their `damping`. That stills a body within a second or two, and makes its slow swings no faster.
#define TP_CREEP_SHARE 0.5
#define TP_CREEP_TIME 0.15
// The folds of a sheet lose this many times its `damping` of their speed in each √(size / g).
#define TP_FOLD_DAMPING 4.0
// Up to this share of their speed may be taken at once.
#define TP_SLIGHT_SETTLING 0.04f
// A rest length changes by its whole in no less time than a wave takes to cross the body so often. Faster, the springs
// would be crushed enough to fold.
#define TP_EASING_CROSSINGS 6.0
// A force acts in turns that are this many times as frequent as its stability needs, so that they cause no resonance.
#define TP_SLOW_FORCE_MARGIN 4.0f
// An angle jumps when one of its arms shrinks to nothing. So below this share of its length an arm pushes back.
#define TP_SHORTEST_ARM 0.5f
// A spring that acts softer than it is set is `coarse` once that costs this share of its length, or these radians.
#define TP_COARSE_STRAIN 0.005f
#define TP_COARSE_ANGLE 0.05f

// A solid's division leaves room for its cells to be strained until they are this many times as stiff.
#define TP_CELL_MARGIN 1.7f
// A cell is crushed below this share of its volume.
#define TP_CRUSHED_VOLUME 0.7f
// A solid meets a change of shape with this many times its `damping` more stiffness. A tenth of critical damping comes
// of that at the default.
#define TP_CELL_CREEP_SHARE 3.0
// A load that presses a body in by 4% swings at this many times √(g / size).
#define TP_LOADED_SWING 5.0
// The friction of a solid's sole lags by this many times the time in which a shear wave crosses the body. Its points
// are those whose normals agree to this cosine.
#define TP_FRICTION_LAG 4.0
#define TP_SOLE_COSINE 0.9f
// The share of a cell by which a pinned point may draw it along in one division, beyond the pin's own motion.
#define TP_PIN_PACE 0.02f

// A point may stray in a step by this many times the stretch of the set's tautest edge.
#define TP_SNAP_LEEWAY 1.5f
// Parts of one skin that are near each other stray alike, so against itself a set needs only this share of its leeway.
#define TP_OWN_LEEWAY 0.4f
// In the step in which it is let go, it springs back by far more than one edge's stretch, and needs this share.
#define TP_RELEASED_LEEWAY 3.0f
// Parts of one skin that will keep this share of their gap at rest have no fold between them, and cannot touch.
#define TP_UNFOLDED_SHARE 0.8f
// A face whose corners meet one convex piece along normals this nearly alike lies on a flat side of it.
#define TP_FOOTING_COSINE 0.99999f
// A face that is wider than this share of a cylinder's radius would rock on its rim.
#define TP_ROCKING_WIDTH 0.15f
// A contact is measured again once its sides may have passed each other by this many of the set's radii, but at most
// so many times in a substep.
#define TP_MEASURED_TRAVEL 2.0f
#define TP_MOST_MEASUREMENTS 8.0f
// A body may pass a face by this share of their two radii in a division. Further, the planes of the faces around would
// turn it aside, to where none holds it.
#define TP_SHOT_TRAVEL 0.25f
// The air may take this share of a point's speed in a division, where it lies on something. It takes as much of the
// point's weight off that, and so of its friction.
#define TP_RESTING_AIR_LOSS 0.02f
// The overlap that a step begins with shrinks by this share of itself a second, and at most at this speed, in m/s.
#define TP_OVERLAP_RATE 10.0f
#define TP_OVERLAP_TOP_SPEED 0.4f
// Under gravity it shrinks at least at the speed that would throw the point up by this share of it. Slower, what each
// step's passes leave would add up.
#define TP_OVERLAP_LEAP 0.1f
// Skins that are pressed deeper into each other than this share of their thickness make that up at once.
#define TP_DEEPEST_SKIN 0.4f
// So does one that a moving body is deeper in than this share of their two radii.
#define TP_DEEPEST_BODY 0.04f
// Above this speed, in m/s, that goes by the body's thinnest part, and holds also for one that stands still.
#define TP_WHIPPING_SPEED 1.5f
// Cloth that presses on a skin takes shorter divisions once an edge there is stretched by this share of their two
// radii, and at most so many times as many.
#define TP_WRINGING_STRETCH 0.5f
#define TP_MOST_WRINGING 4.0f
// A face is wrenched if its corners would part by this share of its own radius and that of what it touches.
#define TP_WRENCHED_SHARE 0.5f
// A load goes straight through points that are this many times lighter than what presses them from either side, if the
// normals on its way agree to this cosine. Lesser ratios converge in the ordinary passes.
#define TP_LOAD_PATH_RATIO 4.0f
#define TP_LOAD_PATH_COSINE 0.8f
// A branch of its way that would bear less than this share of it is left out.
#define TP_LOAD_PATH_SHARE 0.08f
// So much of a light side must lie on something. Under a rigid body it is more, or the flutter of the side's free
// corners would throw the body.
#define TP_LEAST_BACKING (1.0f / 3)
#define TP_LEAST_BODY_BACKING 0.8f
// They are solved once a pass changes the loads by less than this share.
#define TP_LOAD_PATH_TOLERANCE 0.005f
// Layers of cloth whose points differ in mass by less than this need only a start. A corner has a sixth of the usual.
#define TP_LIKE_LAYER_RATIO 8.0f
// A division makes up at most this share of an overlap with a body on a load path.
#define TP_HELD_RECOVERY 0.02f
// A gap under this share of a set's radius is a touch.
#define TP_POINT_TOUCH_SHARE 0.1f
// In radii: a particle that the passes leave this deep in a surface is about to cross it.
#define TP_CROSSING_DEPTH 0.5f
// An edge of a rigid mesh whose faces fold by less than this many radians reaches no skin before they do.
#define TP_FLAT_EDGE_ANGLE 1e-4f
// The share of a particle's width by which the lowest of a heap may overlap. The few pairs that bear most overlap by
// three times as much.
#define TP_HEAP_OVERLAP 0.006f
// A heap counts on this many times the load that it has measured, as some chains of contacts bear far more than the
// mean. One that is too large for that still gets this share of the divisions, within the great budget.
#define TP_HEAP_LOAD_MARGIN 2.0f
#define TP_HEAP_BEARING_SHARE 0.7f
// The few pairs that bear most may bear this many times that load before they give way for good.
#define TP_HEAP_CHAIN_LOAD 10.0f
// That load rises by at most this factor in a step, from at least this many m/s²; and fades over these seconds.
#define TP_HEAP_LOAD_RISE 2.0f
#define TP_USUAL_HEAP_LOAD 50.0f
#define TP_HEAP_LOAD_SECONDS 0.25f

// A point has this share of its inertia about its own arm too, so that the inertia of a line can be inverted.
#define TP_LINE_INERTIA 1e-9

// The implicit solver stops at this share of a body's size: a few roundings of its rows.
#define TP_IMPLICIT_TOLERANCE 3e-7
// Its stiffnesses stop at this many times the mass that they move. Harder ones would show only that rounding.
#define TP_IMPLICIT_HARDEST 1e7
// A fabric that would else bend too easily takes it at up to this many times the cost.
#define TP_IMPLICIT_DEARNESS 32.0f
// In it a contact is a spring this many times the masses, which leaves a thousandth of the overlap that it meets.
#define TP_SUPPORT_GAIN 1e3

// Along itself a chain's span is a spring this many times the chain's inertia. Each round takes up the error that this
// leaves, and it keeps the matrix regular when a chain is pulled straight between held ends.
#define TP_CHAIN_GAIN 1e5
// Beyond this many links' inertia the rounding of doubles shows in the tensions. The gain goes there only as far as a
// round would otherwise leave more than this share of the whole chain's error.
#define TP_CHAIN_CLEAN_GAIN 1e7
#define TP_CHAIN_LEFTOVER 0.01
// That inertia counts a load up to this many chains. Beyond, doubles would lose the links beside it.
#define TP_CHAIN_HEAVIEST_LOAD 1e5
// The share of a span's length to which a chain is solved: too little to see over a thousand links.
#define TP_CHAIN_TOLERANCE 1e-4
// A chain takes this many divisions for each radian of its shortest wave.
#define TP_CHAIN_WAVE_MARGIN 1.0
// Its swings are damped as by a step of this share of the time of a radian. The slowest then loses 0.1% in each period.
#define TP_CHAIN_DAMPING 3e-4f
// What bends it is damped at this share a second of √(g / length), and at most at the second rate. The slowest swing of
// a hanging chain is nearly straight, and loses 5% in 10 s at that.
#define TP_CHAIN_SETTLING 0.5f
#define TP_CHAIN_MOST_SETTLING 1.4f
// A division makes up only so much of a span's error that the rounding of the rows shakes a load by this many m/s².
#define TP_CHAIN_NOISE 0.5
// It is thought to stop what hits it within this share of its length.
#define TP_CHAIN_BRAKING 0.1
// In radii: how far such a body may come in a division, before the chain takes more than the usual budget for the step.
#define TP_CHAIN_HIT_TRAVEL 1.0f
// In radii: how far a body that touches it comes in a division, within that budget.
#define TP_CHAIN_DRAWN_TRAVEL 0.25
// And a tied body that may jerk it taut, as a share of its length. The last kinks straighten within that.
#define TP_CHAIN_JERK_TRAVEL 5e-4
// The tension that sets its divisions stops at this many times the pull of all that hangs or whirls on it. Beyond, its
// ends are held too far apart, and no division would help.
#define TP_CHAIN_MOST_WEIGHTS 30.0
// The share of a span's length by which a round may turn a span, which is as far as the linearisation is of use.
#define TP_CHAIN_LONGEST_MOVE 1.0

// The springs that keep clones from turning may take so much of the bound on their velocities.
#define TP_ROTATION_STABILITY 0.6f
// A network's substeps go by √(spacing / g), for this g in m/s². It takes at most the first so many in that time: its
// springs then give by under 0.1% beneath a thousand times a clone's weight, and gravity would soon be lost in the
// rounding of a velocity. With the second, times the root of the clones along it, it bears its own weight.
#define TP_NETWORK_GRAVITY 9.81
#define TP_NETWORK_FASTEST 6000.0f
#define TP_NETWORK_BEARING 30.0f
// It turns by at most these radians in a substep, and in a pass, as a jointed group does.
#define TP_NETWORK_SUBSTEP_ANGLE 0.1f
#define TP_NETWORK_PASS_ANGLE 0.3f
// Tiny clones on hard rotation springs would need far shorter substeps than all else. So they may take on inertia, up
// to this share of the least that the whole body has.
#define TP_HIDDEN_INERTIA 0.01
// A clone that is moved out of an overlap may set its springs swinging at this share of √(g · size).
#define TP_NUDGED_SWING 0.05f
// Clones that are laid out this share of their inner radius in each other do more than touch.
#define TP_INTERLOCK_DEPTH 0.005f
// The share of its gap that a clone's rigid attachment closes in each of the scene's least substeps.
#define TP_ATTACHMENT_BIAS 0.2

// In radii: a particle that is placed touches within this gap, and is buried from this depth on.
#define TP_PLACED_GAP 0.1f
#define TP_PLACED_DEPTH 0.02f

// A link goes to an anchor that is somewhere else at this speed, in m/s, which flings nothing about.
#define TP_CHAIN_CLOSING_SPEED 5.0f

// A chain that was stretched by hand shortens by this share of that a second, or at the speed that would throw its load
// up by the second share of it.
#define TP_CHAIN_EASING_RATE 3.0
#define TP_CHAIN_EASING_LEAP 0.02
// A link that is pushed in line with its neighbours, by more than this many m/s², slips aside at the second share of
// √(g · span).
#define TP_CHAIN_LEAST_PUSH 0.1
#define TP_CHAIN_SLIP 1e-3
// A straight chain may fold at once if a division would shorten it by this share.
#define TP_CHAIN_FOLDING_PUSH 1e-4

// The share of a solid's size by which the points that it carries may overlap, which is too little to show.
#define TP_CARRIED_OVERLAP 2e-4f

// In m/s². Springs that would pull their object harder than this did not take hold at step 0.
#define TP_REATTACH_ACCELERATION 40.0

// An emptier cell is left out; or, if it carries a point, is given the second fill, so that it can bear a contact.
#define TP_LEAST_CELL_FILL 0.03
#define TP_CARRYING_CELL_FILL 0.1
// A grid whose lumped masses would add more than this share to its inertia has them drawn in.
#define TP_LUMPED_INERTIA 0.035

// A spring that is crushed to this share of its length closes no further by its momentum, or its ends would swap. It
// takes out a part of the excess in each division, since its neighbours may do the same.
#define TP_SHORTEST_SPRING 0.4f
// Beyond these multiples of the rest volume a set pressure fades, so that a body with a weak skin has a final size.
#define TP_FULLEST_VOLUME 8.0
#define TP_EMPTIEST_VOLUME 0.1
// Two edges kink within the plane of their faces if their axis and its normal agree to this cosine.
#define TP_FLAT_KINK_COSINE 0.9f
// A bent angular spring is stiffer than a straight one, by its torque.
#define TP_ANGULAR_MARGIN 1.5f
// A long-range attachment allows for the stretch of the whole body hanging from its springs at this acceleration.
#define TP_BORNE_ACCELERATION 20.0f

// In m/s²: the push, for one step, that starts an exactly flat skin buckling.
#define TP_BUCKLING_PUSH 0.1f

// Untangling moves a point by at most this share of an edge in a step, and less where its pull is under the second.
// The third bounds the pull of an edge that lies nearly in the face that it crosses.
#define TP_UNTANGLE_PACE 0.15f
#define TP_UNTANGLE_WEAK_PULL 0.3f
#define TP_UNTANGLE_SLANT 10.0f
// Nor does it move one further than the crossing is deep, and this share of the skins' thickness.
#define TP_UNTANGLE_CLEARANCE 0.25f
// A closed skin that lies this share of its diagonal inside a convex piece was put there, and not pressed in.
#define TP_BURIED_DEPTH 0.03f
// A set with more than this share of its points inside a closed mesh is in a room, and is not pushed out.
#define TP_MOST_SUNKEN 0.9f
// In radii: a point may travel so far before its neighbours are sought again; overlapping points part by so many a
// second; and a point that moves wakes sleeping ones as if it were so large.
#define TP_NEIGHBOUR_TRAVEL 0.6f
#define TP_POINT_RECOVERY_RATE 20.0f
#define TP_POINT_WAKING_MARGIN 1.2f
// Points that overlap by more than this share of their width, which no heap at rest does, gain little speed as they
// part.
#define TP_DEEP_POINT_OVERLAP 0.02f
// In radii: how far a point at rest is thought to move, and the most that widens the search of one that moves. It is
// thought to leave its way by the third share of its motion.
#define TP_LEAST_POINT_REACH 0.08f
#define TP_MOST_POINT_REACH 1.0f
#define TP_POINT_SWERVE 0.15f

// The implicit solver takes an angular spring's arm as at least this share of its natural one, as its gradient goes as
// the inverse.
#define TP_IMPLICIT_SHORTEST_ARM 0.2f
// Below this speed, in m/s, a point of the implicit solver rests on what it touches.
#define TP_SUPPORT_RESTING_SPEED 0.05f
// In radii: a still point takes part in a step if it is so near to where something else may come.
#define TP_WORKING_MARGIN 2.5f
