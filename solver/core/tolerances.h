// The solver's tolerances, each with its reason. A length is a share of a body's size unless it says otherwise.
#pragma once

// ---- Geometry and collision

// A pair's tolerance, below which lengths are noise, is this share of the thinner piece's inner radius. But it is at
// least the second share of their outer radii, which is two roundings of a float.
#define TP_PAIR_TOLERANCE_SHARE 1e-3f
#define TP_PAIR_ROUNDING 2e-7f
// Faces within so many tolerances of each other are flush: a load of ten weights presses a contact in as far.
#define TP_FLUSH_TOLERANCES 4.0f
// Boxes that overlap by so many along a second axis only brush. A settled stack bulges by as much.
#define TP_BRUSH_TOLERANCES 10.0f
// Loose bodies are flush within so many, which is the 1% of a thickness that a load may press one of them down by.
#define TP_LOOSE_SEAM_TOLERANCES 20.0f
// What slides over a seam may have sunk by so many, a quarter of its thickness. The neighbour tells a seam from a step.
#define TP_SEAM_DEPTH_TOLERANCES 500.0f
// A probe looks so many times its slack beyond an edge, so that it finds no body that only lies beside the edge.
#define TP_SEAM_PROBE_SLACKS 3.0f
// A loose body counts as part of a floor if it is so many times as large as what meets it, or has under this share of
// its speed.
#define TP_FLOOR_SIZE_RATIO 2.0f
#define TP_FLOOR_SPEED_SHARE 0.05f
// GJK stops at this share of the outer radii, which is the rounding of its support points.
#define TP_GJK_PRECISION 3e-7f
// For an overlap it draws the pieces apart to so many precisions, at which their distance has a direction.
#define TP_GJK_LEAST_GAP 16.0f
// It goes on from the last step's face down to an overlap of so many tolerances. Deeper, another may be the way out.
#define TP_GJK_RESUME_TOLERANCES 100.0f
// Unit vectors whose difference has a square under the first are equal but for rounding. Under the second they are
// 0.002° apart, which moves no point of a manifold by a tolerance.
#define TP_SAME_DIRECTION 1e-13f
#define TP_SETTLED_DIRECTION 1e-9f
// The cross product of two axes has no useful direction in floats if its square is under these: for rods, and for the
// edges of boxes, whose faces then give the same axis.
#define TP_PARALLEL_RODS 1e-6f
#define TP_PARALLEL_EDGES 1e-5f
// A normal within this sine of a right angle to a cylinder's axis meets its side, and one along the axis its whole cap.
#define TP_CYLINDER_SINE 1e-4f
// A cap that lies flat keeps its polygon while the true rim is lower by at most this share of the inner radius. On a
// rim so nearly level the contact would race round many times in a pass, and a coin would never lie still.
#define TP_CAP_SHORTFALL_SHARE 0.015f
// A face whose normal is within 0.36° of the axis lends the manifold its own, which does not tremble from step to step.
#define TP_FACE_COSINE 0.99998f
// A face that is more than 72° off the axis would be clipped almost edge on.
#define TP_REFERENCE_COSINE 0.3f
// Rods within 11° of each other may touch at two points.
#define TP_ALONGSIDE_COSINE 0.98f
// Normals within 1.8° share a manifold: on a body's width that errs by under 2% of it.
#define TP_MERGE_COSINE 0.9995f
// Faces within 5.7° of each other lie flat, and need no search for an axis.
#define TP_FLAT_COSINE 0.995f
// The sine of the angle by which a normal may lean past a neighbour. A mesh's rounded points tilt its faces as much.
#define TP_LEAN_SINE 2e-3f
// Between flat faces a point with a gap of so many tolerances counts half. A rim then gets points near enough to its
// lowest that it sinks between them by under 1% of the thickness.
#define TP_TELLING_GAP_TOLERANCES 20.0f
// Of a manifold's candidates the first with this share of the best score wins, so rounding does not choose among
// equals.
#define TP_REDUCTION_SHARE 0.98f
// A ray's start and reach are widened by this share in a tree of floats, so that rounding there hides no hit.
#define TP_RAY_ROUNDING 1e-6f

// Points are flat along an axis if they span under this share of their size: the digits of a usual file. A hull's faces
// that are as flat are merged.
#define TP_HULL_FLATNESS 1e-5
// Flat points become a solid of this share of their size, and at least the thinnest plate that the laws cover, in
// metres.
#define TP_FLAT_HULL_SHARE 0.01
#define TP_THINNEST_HULL 0.001
// A simplified hull may stand out by these shares of its diagonal and of its volume, before its faces move inward.
#define TP_SIMPLIFIED_DISTANCE 0.015
#define TP_SIMPLIFIED_EXCESS 0.08
// A face with this share of the whole area is always kept: it is what the body stands on.
#define TP_BROAD_FACE_SHARE 0.02
// A triangle with under this share of its size squared as its area has no normal that floats could hold.
#define TP_SLIVER_SHARE 1e-9
// A product of inertia under this share of the moments is the rounding of doubles.
#define TP_INERTIA_ROUNDING 1e-12
// A point within this share of a cell's size lies in its face: far above the rounding of doubles, and below that of
// the floats that a piece is shown with.
#define TP_CUT_NOISE 1e-9
// Below this share of the cube of its size, a closed surface is flat but for the rounding of a usual file.
#define TP_LEAST_VOLUME 1e-7
// An opening is a hole in the lid of another if it lies in that one's plane to this share of its width.
#define TP_RIM_FLATNESS 0.01
// A mesh whose small openings add up to this share of its area is loose faces, not a solid with flaws.
#define TP_MOST_LIDS 0.5
// One opening of this share of the area is meant: a jar's is 5%, and a missing face of a coarse mesh 1%.
#define TP_VESSEL_OPENING 0.04
// Such a vessel has no thickness, so it collides as a wall of this share of its size, about that of a china bowl.
#define TP_VESSEL_WALL 0.02
// The fit `auto` finds a hull wrong if it stands this far off the mesh, or holds this share of air. A rock has less.
#define TP_HOLLOW_DEPTH 0.05
#define TP_HOLLOW_VOLUME 0.2
// Together the hulls may hold this many times the tolerance in air: 4% of the volume by default.
#define TP_EXCESS_PER_TOLERANCE 4
// Hulls that are only measured leave out points within this share of the tolerance, which cannot change a verdict.
#define TP_ROUGH_HULL_PRECISION 0.05
// Shells that come this near, as a share of the whole's size, are one body: modellers leave small gaps.
#define TP_SHELL_GAP 1e-3
// A point this near the shape of `pinned`, as a share of its distance from the origin, is in it, as one on its side is
// meant to be.
#define TP_PIN_MARGIN 1e-6

// ---- Rigid bodies and contacts

// Such overlaps of 1 m bodies end at this speed, in m/s: that of a fall by half their size. It goes as its root.
#define TP_SEPARATING_SPEED 3.0f

// Bodies within their margin have a contact ready. It covers what a knock adds to a body's way within a step of usual
// length, in metres; but it stays between these shares of the mean of the body's inner and outer radius.
#define TP_USUAL_MARGIN 0.02f
#define TP_LEAST_MARGIN_SHARE 0.01f
#define TP_MOST_MARGIN_SHARE 0.1f

// A body's size is its thickness: that of its thinnest convex part.
// Bodies this near count as touching. It is under the 2% at which a gap shows, and over what rounding can hide.
#define TP_TOUCH_SHARE 0.005f
// An overlap that appears deeper than this at once was not pressed in by a load, so no spring may push it out.
#define TP_SUDDEN_OVERLAP_SHARE 0.02f
// Less of it than this is left to the contact's spring, which is pressed in farther by any load.
#define TP_LEAST_OVERLAP_SHARE 0.001f
// One of up to this depth that moves cannot end is given to the spring at this speed, in m/s for a body of 1 m.
#define TP_WEDGED_SHARE 0.2f
#define TP_YIELDING_SPEED 0.01f
// A hit that would rebound by less than this stays down, or every bounce would end in endless smaller ones.
#define TP_LOWEST_BOUNCE_SHARE 0.005f
// A contact is a spring at this share of the substep rate. Tall stacks tremble from 0.22 on, and sag more below.
#define TP_CONTACT_HERTZ_SHARE 0.19f
// So overdamped that an overlap ends over some 13 substeps, and throws nothing.
#define TP_CONTACT_DAMPING_RATIO 7.0f
// Static friction holds while a contact of a 1 m body slips slower than this, in m/s. It goes as the root of the size.
#define TP_STICKING_SPEED 0.01f
// One that has not slid yet holds up to this speed, which its slip reaches while a load is first taken up.
#define TP_BREAKAWAY_SPEED 0.06f
// Friction on a whole face resists pivoting with this share of its corners' arm: 0.54 for a square, and 0.5 for a bar.
#define TP_FACE_SPREAD 0.54f
// Four points have only three freedoms, so their coupling needs this much on its diagonal to invert.
#define TP_MANIFOLD_REDUNDANCY 0.002f
// Points that are as level as this with the closest bear load with it.
#define TP_LEVEL_SLOPE 1e-3f
// A rocking body is collided as it will stand in the middle of its pass, but no farther on than this share of its
// radius.
#define TP_LOOK_AHEAD_SHARE 0.25f
// Real bodies touch on a spot, whose friction resists pivoting. This is its radius, of the smaller inner radius.
#define TP_SPOT_SHARE 0.05f
// A new contact that gives more than this many substeps of gravity's speed has stopped a hit, and bears no load.
#define TP_IMPACT_SUBSTEPS 2.5f
#define TP_CROWD_IMPACT_SUBSTEPS 12.0f
// An impact is solved once no point's speed changes by this share of the fastest approach in a sweep. A light body
// passes a heavy one's speed on only little by little, so uneven masses take that share of it, down to the least.
#define TP_IMPACT_RESIDUAL 1e-3f
#define TP_LEAST_IMPACT_RESIDUAL 2e-5f
// A bouncing point that closes by less than this share of it is only noise, and waits for the wave to reach it.
#define TP_IMPACT_NOISE 1e-3f
// One that closes by less than this share of its wave's fastest waits too. It would else make its two bodies take the
// blow as one, as in a Newton's cradle whose balls have begun to sway.
#define TP_IMPACT_WAVE_SHARE 0.25f
// Armed bodies that take this share of a blow's momentum stand in its way, even where nothing closes on them fast.
#define TP_BLOCKING_SHARE 0.25f
// A body that gains speed in every step of its rest is starting to move, once it has this share of the speed below.
#define TP_STARTING_SHARE 0.05f
// A body of 1 m sleeps when it has been slower than these, in m/s and rad/s, for so many seconds. A pendulum that
// swings by more than 0.2° never is.
#define TP_SLEEP_SPEED 0.03f
#define TP_SLEEP_SPIN 0.1f
#define TP_SLEEP_SECONDS 2.0f
// The most radians in one split of a free body's precession. The error of its energy goes as the square, and is
// bounded.
#define TP_PRECESSION_ANGLE 0.1f

// ---- Islands and their time steps

// An island of more bodies than this is a crowd. Its motion is chaotic, so only its statistics have to be right: its
// hits are not timed one by one, and its passes and substeps may be longer by these factors.
#define TP_CROWD_BODIES 64
#define TP_CROWD_PASS_FACTOR 4.0f
#define TP_CROWD_HIT_FACTOR 2.0f
#define TP_CROWD_SUBSTEP_FACTOR 1.4f
// A body that is this many times lighter than its neighbour in a crowd takes its passes alone. What it hands over
// afterwards changes the neighbour's speed by less than 0.1% of its own.
#define TP_WEAK_MASS_RATIO 3000.0f
// A substep lasts at most this share of √(size / acceleration). Semi-implicit Euler then errs by 3% of a way as long as
// the body, and the body sinks by 0.12% of its size under its own weight.
#define TP_SUBSTEP_SHARE 0.042f
// A body that is taller than it is thick gets shorter substeps in that ratio while it tips, down to this share.
#define TP_LEAST_FOOT_SHARE 0.2f
// The overlap that a steady load may press in: half of the 2% that shows.
#define TP_SINK_SHARE 0.01f
// Without friction, what a load's tilt may push a light body aside with, as a share of that body's own weight.
#define TP_TILT_FORCE_SHARE 0.01f
// A contact's geometry is fixed for a pass, so a body that has one turns by at most this many radians in it. The way of
// its corners then strays from the straight by 1% of their arm.
#define TP_PASS_ANGLE 0.15f
// It travels along a surface by at most this share of its outer radius, or it would be held up well past an edge.
#define TP_PASS_TRAVEL_SHARE 0.6f
// And the pass lasts at most this share of √(size / acceleration). A body that loses its support falls by 3% in it.
#define TP_PASS_SHARE 0.25f
// A body that rocks on one or two points trades height for speed, and its errors add up. So it gets this share, unless
// it is a block whose outer radius is under so many inner ones, which soon lands on another face.
#define TP_ROCKING_PASS_SHARE 0.25f
#define TP_SLENDER_RATIO 3.0f
// A wobbling disc's rim dips by at most this share of the thickness in a pass, of which 0.3 can show as overlap.
#define TP_WOBBLE_SHARE 0.04f
// The first of these, for a spin that changes no geometry, as a wheel's. It need only resolve the nutation.
#define TP_PASS_SPIN_ANGLE 0.4f
// A hit is hard if the bodies close by this share of their size within a pass: what it knocks aside could then pass
// something else unseen. The pass ends at the hit; or, in a crowd, stays short enough for twice this share.
#define TP_HARD_HIT_SHARE 0.25f
// Any other hit is left to the substeps, in each of which the bodies may close by this share.
#define TP_HIT_SUBSTEP_SHARE 0.1f
// The substeps cannot pass a hit through a body that is this many times lighter than what hits it.
#define TP_HEAVY_HIT_RATIO 4.0f
// A column buckles under its weight q at q L³ / EI = 7.84 (Greenhill, 1881). A stack's contacts are kept this far from
// that. A crowd goes up to just below where its stacks were measured to sway; one that tapers counts by down to
// this share of its greatest load.
#define TP_BUCKLING_LIMIT 1.5f
#define TP_CROWD_BUCKLING_LIMIT 11.0f
#define TP_LEAST_TAPER 0.7f
// A load on the edge of a contact tilts it at once, so outside crowds it counts this many times.
#define TP_LEANING_FACTOR 16.0f
// A substep grows again only if it could be this many times as long, so that a stack's stiffness does not flicker.
#define TP_SUBSTEP_HYSTERESIS 1.5f
// Getting less than this share of the passes or substeps that it needs makes a body `coarse`, for so many seconds.
#define TP_COARSE_SHARE 0.5f
#define TP_COARSE_SECONDS 1.0f

// ---- Joints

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
// An error of a 1 m joint closes at this speed, in m/s, which flings nothing about. It goes as the root of the length.
#define TP_JOINT_CLOSING_SPEED 5.0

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
// The radians of a spring's swing in a substep. A swing that is damped then errs by 3% of its height.
#define TP_JOINT_SPRING_ANGLE 0.15
// A group that touches something is integrated to first order only, and needs substeps this much shorter.
#define TP_JOINT_FIRST_ORDER_SHARE 0.5
// A motor that starts against something takes two substeps to reach its speed, but no more of them than this many times
// the least. Otherwise it would push with less than its force at first, and two that oppose each other would drift.
#define TP_JOINT_RUN_UP_FACTOR 64
// A spring that swings by fewer radians than this in `sleep_time` keeps its bodies awake where it turns round.
#define TP_JOINT_SLOW_SWING 1.5
// A swing of less than this share of a spring's length does not show.
#define TP_JOINT_SWING_SHARE 0.002

// A net asks for substeps in which its tension opens no joint by more than this share.
#define TP_NET_GAP_SHARE 0.04f
// A gap that is more than this many times what the tension explains comes from elsewhere, and asks for no more.
#define TP_NET_GAP_EXCESS 16.0f
// A joint of a net is a spring at this share of the substep rate, with this damping ratio: as stiff as stays calm.
#define TP_NET_HERTZ_SHARE 0.25f
#define TP_NET_DAMPING_RATIO 2.0f
// A row with less than this share of its diagonal left is implied by the earlier ones, to the rounding of floats.
#define TP_NET_LEAST_PIVOT 2e-6f

// ---- Points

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
// The share of a cell by which a pinned point may draw it along in one division, beyond the pin's own motion.
#define TP_PIN_PACE 0.02f

// Parts of one skin that are near each other stray alike, so against itself a set needs only this share of its leeway.
#define TP_OWN_LEEWAY 0.4f
// A face whose corners meet one convex piece along normals this nearly alike lies on a flat side of it.
#define TP_FOOTING_COSINE 0.99999f
// A contact is measured again once its sides may have passed each other by this many of the set's radii, but at most
// so many times in a substep.
#define TP_MEASURED_TRAVEL 2.0f
#define TP_MOST_MEASUREMENTS 8.0f
// The overlap that a step begins with shrinks by this share of itself a second, and at most at this speed, in m/s.
#define TP_OVERLAP_RATE 10.0f
#define TP_OVERLAP_TOP_SPEED 0.4f
// The share of a particle's width by which the lowest of a heap may overlap.
#define TP_HEAP_OVERLAP 0.02f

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
// Its swings are damped as by a step of this share of √(length / g). The slowest then loses 0.1% in each period.
#define TP_CHAIN_DAMPING 3e-4f
// What bends it is damped at this share a second of √(g / length), and at most at the second rate. The slowest swing of
// a hanging chain is nearly straight, and loses 5% in 10 s at that.
#define TP_CHAIN_SETTLING 0.5f
#define TP_CHAIN_MOST_SETTLING 1.4f
// A division makes up only so much of a span's error that the rounding of the rows shakes a load by this many m/s².
#define TP_CHAIN_NOISE 0.5
// The tension that sets its divisions stops at this many times the weight of all that hangs on it. Beyond, its ends are
// held too far apart, and no division would help.
#define TP_CHAIN_MOST_WEIGHTS 30.0
// The share of a span's length by which a round may turn a span, which is as far as the linearisation is of use.
#define TP_CHAIN_LONGEST_MOVE 1.0

// A spring network's residual falls to this share, which is about the rounding of the bodies' velocities.
#define TP_NETWORK_TOLERANCE 1e-6

// ---- Glue, forces and direction

// Below this share of its volume, what is wet of a body is rounding.
#define TP_LEAST_WETNESS 1e-6f
// The phase, in radians, by which a floating body may bob in a step under one force, and in a substep. Its period is
// then off by at most 1%. The second is less, as a thin body meets the surface as a blow.
#define TP_BOBBING_PER_STEP 0.4f
#define TP_BOBBING_PER_SUBSTEP 0.25f
// Beyond this phase in a substep its bobbing is damped away, which it must be before 2.
#define TP_BOBBING_STEADIED 0.5f
// Bobbing, a steady drag and a field ask for no more substeps or passes a second than this. Faster bobbing, on Earth
// that of a draught under a sixth of a millimetre, is too small to see.
#define TP_FASTEST_FORCING 1000.0f
// A drag may take this share of a body's speed in a substep, which puts its way off by half as much. Braking passes, so
// it may ask for more substeps a second.
#define TP_BRAKING_PER_SUBSTEP 0.04f
#define TP_FASTEST_BRAKING 16000.0f
// The phase by which a body may swing or circle in a field under one force. Its period is then off by under 0.2%.
#define TP_FIELD_PHASE 0.2f
// A drag that is held for a step takes half this share from the force with which a body pulls on its mooring.
#define TP_DRAG_PER_SUBSTEP 0.04f

// A driven body's way through a step is cut into legs that turn by at most this angle, so that the direction of a
// centre on an arc is off by half of it; and a `smooth` stretch into at least so many, so that its speed is off by at
// most 4% of the highest. A body whose legs all keep within that share of its mean speed takes them as one.
#define TP_LEG_ANGLE 0.05
#define TP_SMOOTH_LEGS 50
#define TP_STEADY_PATH_SHARE 0.04f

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

// A blow's load on glue is its impulse over this time, which is a step at the default rate.
#define TP_GLUE_BLOW_SECONDS (1.0f / 60)
// A hit below this share of what one bond bears is not worth solving at its instant. It still adds to the loads.
#define TP_LEAST_BLOW_SHARE 0.25
// A blow that splits a cluster loses this share of the impulse that would just have broken it: a brittle bond gives way
// long before 1/60 s is over. At twice this, a ball that can punch through a wall mostly sticks in the hole.
#define TP_BRITTLE_SHARE 0.25
// A load that comes at once strains an elastic body up to this many times as much as one that comes slowly.
#define TP_SUDDEN_LOAD_FACTOR 2.0
// Bonds break in rounds, and the load spreads anew after each. A round takes those with this share of the worst
// overload; or with its root if that is less, so that a far harder blow cracks farther.
#define TP_CRACK_SHARE 0.4
// The pieces at which a load has changed by this share of the most are where a blow has struck.
#define TP_STRUCK_SHARE 0.1
// The share of a cluster's loads that may stay unbalanced. Most loads are far below the strength, and a rough solution
// that finds them below the third share shows that.
#define TP_BOND_TOLERANCE 3e-3
#define TP_BOND_ROUGH_TOLERANCE 0.1
#define TP_BOND_SAFE_OVERLOAD 0.25
// A piece's faces crush if they lie within this sine of the blow; while it slides along them at this share of the
// blow's speed; and until the blow has gone so many times the piece's width. At a sine of 0.9, wedges still double some
// holes.
#define TP_CRUSHING_SINE 0.95f
#define TP_CRUSHING_SPEED_SHARE 0.1f
#define TP_CRUSHING_WAY 2.0f
// Clones meet squarely, so only their faces within 30° of a blow need crush.
#define TP_CLONE_CRUSHING_SINE 0.5f
// Until it has gone so many, such faces release no waiting piece either, or the rubble in a hole would widen it for
// ever.
#define TP_GRAZING_WAY 50.0f
// In a rehearsal, a blow is passed on to an armed body only by a face within 45° of square to it. Others just guide.
#define TP_PASSING_COSINE 0.7f
// A piece that takes this many times its own momentum at such a face is wedged, with the blow still behind it.
#define TP_WEDGING_SHARE 2.0f
// A cluster that lands flat from more than this share of a piece's width must also bear landing on one corner.
#define TP_SOFT_LANDING_SHARE 0.25f
// A piece helps to bear a contact if its own normal is within 8° of that.
#define TP_BEARING_COSINE 0.99f
// Keeps the pressure under a cluster that stands on a line from sloping across it; too small to tilt any other.
#define TP_BEARING_REGULARISATION 1e-9

// A free cluster's stiffness is singular. Below this curvature only rounding is left, which would move it as a whole.
#define TP_BOND_LEAST_CURVATURE 1e-12
