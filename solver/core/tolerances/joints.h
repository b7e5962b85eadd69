// Tolerances of joints, each with its reason.
// A length is a share of a body's size unless it says otherwise.
#pragma once

// A joint's size is how far the smaller of its bodies reaches from the anchor. For an angle, a share of it is radians.
// A blow's load is its impulse over this many seconds, as for glue.
#define TP_JOINT_BLOW_SECONDS (1.0f / 60)
// A jerk is seldom the last, so the tension that it shows fades over this many seconds.
#define TP_JOINT_MEMORY_SECONDS 0.15f
// A vector that is shorter than this, in metres or as a sine, has no direction.
#define TP_JOINT_LEAST_LENGTH 1e-9
// Twist has no meaning once the two axes oppose each other, so its row fades out below this 1 + cosine.
#define TP_JOINT_TWIST_FADE 0.05
// A twist that jumps by more than this between two passes was placed by hand.
#define TP_JOINT_PLACED_ANGLE 0.1
// A rigid servo closes its error at this pace. It is over a substep at the slowest usual step rate.
#define TP_JOINT_SERVO_SECONDS (1.0f / 30)
// For braking it counts on this share of the force that its load leaves, since that load may grow; and at least on the
// second share of its greatest force.
#define TP_JOINT_BRAKING_SHARE 0.5
#define TP_JOINT_LEAST_BRAKING 0.03
// An error of a 1 m joint closes at this speed, in m/s, which flings nothing about. It goes as the root of the length.
#define TP_JOINT_CLOSING_SPEED 5.0
// Errors that another solver left may bear a load, which levers would throw: so there no body of a 1 m group is moved
// faster than this, from which a load hops by about 1 cm.
#define TP_JOINT_INHERITED_SPEED 0.5

// A group is solved directly if a factorisation takes no more products of blocks than this many, and so many for each
// body. A tree takes 3 for each, a ladder 6, and a square net of 15 by 15 is at the limit.
#define TP_JOINT_FREE_WORK 4096
#define TP_JOINT_WORK_PER_BODY 24
// A hard row weighs this many times its group's mass. The most makes a tree rigid, and leaves 11 digits for its light
// bodies. The least, for a loop, leaves 3% of a sudden change for the next solve.
#define TP_JOINT_MOST_GAIN 1e5
#define TP_JOINT_LEAST_GAIN 30.0
// A loop's damper, over the mass times √(acceleration / size). It brings a taut bridge to rest, and lets hinges that
// are 1e-4 rad out of line swing.
#define TP_JOINT_LOOP_DAMPING 3e4
// A joint in a loop gives by this share, as steel parts do, under the group's mass at its acceleration; or at least at
// this one, in m/s².
#define TP_JOINT_LOOP_GIVE 1e-5
#define TP_JOINT_USUAL_ACCELERATION 9.81
// In an impact a loop has this gain, whose leavings the next substep takes up.
#define TP_JOINT_IMPACT_GAIN 1e4
// A hard row stretches by no more than this share, and then flows.
#define TP_JOINT_MOST_STRETCH 0.01
// This share of each diagonal entry is added to it, so that rounding cannot make a pivot negative.
#define TP_JOINT_ROUNDING 1e-14
// What a row does by less than this share in a substep is noise.
#define TP_JOINT_SLOP_SHARE 1e-9
// A limit is reached within this share.
#define TP_JOINT_TOUCH_SHARE 1e-3
// A push follows its rows' curves to this share of them. What is left does under 1e-5 of the energy as work.
#define TP_JOINT_CURVING_SHARE 1e-3
// A group that touches nothing may run for a million substeps, in which the wobble of a gyroscope would add that up.
#define TP_JOINT_FREE_CURVING_SHARE 1e-5
// An error over this share is projected away. It is well over the rounding of a pose.
#define TP_JOINT_ERROR_SHARE 2e-5
// One step of that turns a body by no more than this, as far as its linear model is of use.
#define TP_JOINT_PROJECTION_ANGLE 0.25
// If it promises to mend less than this share, the joints disagree, and are as near as they can come.
#define TP_JOINT_LEAST_PROGRESS 1e-3
// The share by which bodies are shifted to find their geometric stiffness: far from both rounding and curvature.
#define TP_JOINT_PROBE_SHARE 1e-6
// The radians of a vibration under tension that a substep should take. It is unstable from 2 on, and is damped
// from the second on.
#define TP_JOINT_FLUTTER_ANGLE 0.7
#define TP_JOINT_STEADYING_ANGLE 1.4
// A spring is explicit, and keeps its energy, up to this many radians of its swing in a substep. From 1 on it is
// implicit.
#define TP_JOINT_EXPLICIT_ANGLE 0.5

// A substep of a jointed group lasts at most this share of √(size / acceleration), and a pass this one, in which its
// bodies swing by a quarter of that size. A swing then errs by under 1% in its period and its energy.
#define TP_JOINT_SUBSTEP_SHARE 0.1
#define TP_JOINT_PASS_SHARE 0.7
// The radians by which a body may turn in a substep, which errs by 0.4% in its rate; and in a pass, as far as its way
// is near the parabola that others take it for.
#define TP_JOINT_SUBSTEP_ANGLE 0.15
#define TP_JOINT_PASS_ANGLE 0.5
// A push in which the way of the whole group bends by more than this is taken in pieces. Motion with less energy than
// a fall by this share of a joint's size counts as that.
#define TP_JOINT_BENDING_ANGLE 0.2
#define TP_JOINT_UNSEEN_FALL 0.1
// So is one in which the square of that angle changes by this share of the most. Each change of pace errs by a quarter
// of it.
#define TP_JOINT_BENDING_CHANGE 0.05
// So is one in which a brake could take this share of the speed at which a limit is hit.
#define TP_JOINT_EARLY_BRAKING 0.02
// A group that touches nothing then asks for substeps as short as the pieces, up to so many times its usual ones.
#define TP_JOINT_PIECES_FACTOR 4.0
// A group that touches nothing is not at rest while its bodies get this far in that time.
#define TP_JOINT_DRIFT_SHARE 0.0005
// The radians of a spring's swing in a substep. A swing that is damped then errs by 3% of its height.
#define TP_JOINT_SPRING_ANGLE 0.15
// A group that touches something is integrated to first order only, and needs substeps this much shorter.
#define TP_JOINT_FIRST_ORDER_SHARE 0.5
// A motor that starts against something takes two substeps to reach its speed, but no more of them than this many times
// the least. Otherwise it would push with less than its force at first, and two that oppose each other would drift.
#define TP_JOINT_RUN_UP_FACTOR 64
// What a contact gives back as a motor reaches its speed is under half of this share of that.
#define TP_JOINT_ARRIVAL_SHARE 0.05
// A motor that runs or starts takes a blow at once if it would fall behind by less than the first share; and a brake if
// it would slip by less than the second, which is about as far as hard bodies dent each other.
#define TP_JOINT_JOLT_SHARE 0.02
#define TP_JOINT_HOLDING_SHARE 0.002
// It then gives its force for at most so many times as long as the blow takes for that way, which serves a full bounce.
#define TP_JOINT_BLOW_MARGIN 4.0
// Under this share of a blow's speed, a row is still.
#define TP_JOINT_STILL_SHARE 0.02
// A motor that gains speed takes its bodies off their foreseen way by at most this share of the thinnest in a pass.
#define TP_JOINT_UNFORESEEN_SHARE 0.1
// Springs are foreseen to give at most this, in m/s²: 300 m/s within 10 cm. A stiffer one only trembles.
#define TP_JOINT_MOST_THRUST 4.5e5
// A damper may take this share of a speed in a substep, and a brake stops in so many. The way then errs by 3%.
#define TP_JOINT_DAMPER_SHARE 0.12
#define TP_JOINT_STOPPING_SUBSTEPS 4.0
// A brake stops a blow in so many substeps, and its way falls short by one over that. A blow has a squared speed of
// over the second times size and acceleration.
#define TP_JOINT_BLOW_SUBSTEPS 40.0
#define TP_JOINT_BLOW_FALL 0.25
// A brake is firm if it holds so many times its group's weight.
#define TP_JOINT_FIRM_WEIGHTS 4.0
// What drives one in by this share is a blow too, however slow.
#define TP_JOINT_LEAST_DRIVEN_SHARE 2e-4
// A limit is hit hard at over the first in sizes a second, if the squared speed is over the second times size and
// acceleration.
#define TP_JOINT_SLOWEST_STOP 0.05
#define TP_JOINT_STOP_FALL 0.05
// A swing of less than this share of a spring's length does not show.
#define TP_JOINT_SWING_SHARE 0.002

// A tree is solved in floats. Its masses and moments lie between this and its inverse, and no body's inertia about a
// joint is more than the second times its own least.
#define TP_TREE_LEAST_NUMBER 1e-12f
#define TP_TREE_SLENDERNESS 1500.0f
// Nor if its greatest moment is so many times its least, as a shaft's is: the rounding of the one would spin it up.
#define TP_TREE_MOMENT_RATIO 100.0f
// No limb carries more than this many times its own mass, so none can be whipped.
#define TP_TREE_LOAD_RATIO 1.1f
// It leaves a pass to the direct system if a joint is out of place by this share, or a body turns by these radians in a
// substep.
#define TP_TREE_ERROR_SHARE 1e-4f
#define TP_TREE_MOST_ANGLE 0.2
// A push may miss its plan by this share, which is the rounding of its poses. A lock that curves by more than the
// second in a substep is not followed.
#define TP_TREE_SLOP_SHARE 5e-7f
#define TP_TREE_MOST_CURVE 0.1f
// A joint that sticks slips by this share of what its friction could stop in a substep. One that gives this many times
// its friction is solved again.
#define TP_TREE_STICKING_SHARE 1e-6f
#define TP_TREE_FRICTION_EXCESS 1.5f
// A cone with less than this sine of its angle has no direction.
#define TP_TREE_LEAST_SWING 1e-12f
// A figure is a free, branching tree of at least so many bodies and ball joints, without wheels or drives, that weighs
// at most so many times its lightest limb.
#define TP_FIGURE_LIMBS 8
#define TP_FIGURE_BALLS 4
#define TP_FIGURE_MASS_RATIO 200.0f
// Hits that are left to the substeps give a figure back about 3.5% of its speed. After a fall by so many times its size
// it would hop by 5% of that, so a faster one is no crowd.
#define TP_FIGURE_TIMED_FALL 40.0
// Their contacts ask for no substep under this share of √(m d / W), for the frailest limb's mass and thickness and a
// bound W on their weight. All of it then presses that limb in by 1% of d.
#define TP_FIGURE_BEARING_SHARE 0.085f
// These take the place of a tree's. A limit may be passed by those radians.
#define TP_FIGURE_ERROR_SHARE 0.05f
#define TP_FIGURE_PAST_LIMIT 0.25f
#define TP_FIGURE_MOST_ANGLE 0.5
#define TP_FIGURE_SLOP_SHARE 2e-4f

// A net asks for substeps in which its tension opens no joint by more than this share.
#define TP_NET_GAP_SHARE 0.04f
// They last at most this share of √(size / gravity); or the second if it is spanned. One of 20 by 20 bodies then sags
// by 3% of its span.
#define TP_NET_SUBSTEP_SHARE 0.015f
#define TP_NET_SPANNED_SHARE 0.0036f
// An anchor is off the line of the others by more than this share of that line's length.
#define TP_NET_OFF_LINE_SHARE 0.05
// A body that is this many times as heavy as its neighbour counts with so many times its weight: twice for being laid
// on at once, and four times that to keep a long net's whole stretch near 2%.
#define TP_NET_HEAVY_RATIO 20.0f
#define TP_NET_HEAVY_FACTOR 8.0f
// A gap that is more than this many times what the tension explains comes from elsewhere, and asks for no more.
#define TP_NET_GAP_EXCESS 16.0f
// A blow asks for substeps in which it would stretch a net of springs by this share. A slow one asks for up to the
// second times as many, to reach the third times the least, since only that excess damps its rebound.
#define TP_NET_BLOW_SHARE 0.025f
#define TP_NET_BLOW_EXCESS 12.0f
#define TP_NET_BLOW_FACTOR 16.0f
// It asks for passes of so many of those, so that the net's tension and its contacts keep up.
#define TP_NET_BLOW_SUBSTEPS 16.0f
// A body of the net with this many times the mean mass gives it blows too.
#define TP_NET_LOAD_RATIO 4.0f
// In a blow a joint stays as stiff as at this share of its substeps, so that it closes
// again; and keeps the second share of its creep, with which a blow of 100 to 1 is damped about critically.
#define TP_NET_LEAST_ELASTIC_SHARE 0.055f
#define TP_NET_LEAST_CREEP_SHARE 0.15f
// A joint of a net is a spring at this share of the substep rate, with this damping ratio: as stiff as stays calm.
#define TP_NET_HERTZ_SHARE 0.25f
#define TP_NET_DAMPING_RATIO 2.0f
// A row with less than this share of its diagonal left is implied by the earlier ones, to the rounding of floats.
#define TP_NET_LEAST_PIVOT 2e-6f
// A rebound from a soft limit shows if it goes that far in so many seconds.
#define TP_JOINT_REBOUND_SECONDS 0.1
// A motor meets a blow with at most so many times its momentum.
#define TP_JOINT_BLOW_EXCESS 4.0
// A group whose tension asks for substeps of under this angle of its swing may gain the second share of its energy in a
// pass, which is rounding.
#define TP_JOINT_GUARDED_ANGLE 0.05
#define TP_JOINT_GAIN_SHARE 1e-5
