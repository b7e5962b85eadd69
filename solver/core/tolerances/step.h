// Tolerances of islands and their time steps, each with its reason.
// A length is a share of a body's size unless it says otherwise.
#pragma once

// An island of more bodies than this is a crowd. Its motion is chaotic, so only its statistics have to be right: its
// hits are not timed one by one, and its passes and substeps may be longer by these factors.
#define TP_CROWD_BODIES 64
#define TP_CROWD_PASS_FACTOR 4.0f
#define TP_CROWD_HIT_FACTOR 2.0f
#define TP_CROWD_SUBSTEP_FACTOR 1.4f
// So a body whose passes are halved no more often than this can take those of a crowd that it may meet.
#define TP_MOST_LEVELS_BESIDE_CROWD 3
// A crowd of more bodies than this gains nothing by sharing its count of substeps with other islands.
#define TP_FINE_RUNG_BODIES 1000
// A body that is this many times lighter than its neighbour in a crowd takes its passes alone. What it hands over
// afterwards changes the neighbour's speed by less than 0.1% of its own.
#define TP_WEAK_MASS_RATIO 3000.0f
// A substep lasts at most this share of √(size / acceleration). Semi-implicit Euler then errs by 3% of a way as long as
// the body, and the body sinks by 0.12% of its size under its own weight.
#define TP_SUBSTEP_SHARE 0.042f
// A body that is taller than it is thick gets shorter substeps in that ratio while it tips, down to this share.
#define TP_LEAST_FOOT_SHARE 0.2f
// A joined body that a chain or a soft body touches gets this share, at which a pulley bears 20 times its weight.
#define TP_JOINED_COUPLED_SHARE 0.1f
// The overlap that a steady load may press in: half of the 2% that shows.
#define TP_SINK_SHARE 0.01f
// Without friction, what a load's tilt may push a light body aside with, as a share of that body's own weight.
#define TP_TILT_FORCE_SHARE 0.01f
// A contact's geometry is fixed for a pass, so a body that has one turns by at most this many radians in it. The way of
// its corners then strays from the straight by 1% of their arm.
#define TP_PASS_ANGLE 0.15f
// A steady push asks for such passes down to these seconds, which serve 300 rad/s. A torque can spin a crumb up without
// end.
#define TP_SHORTEST_PUSHED_PASS 2.5e-4f
// While it touches, they stray by at most this share of the thinner body, unless that takes passes of under this angle.
#define TP_STRAYING_SHARE 0.01f
#define TP_LEAST_PASS_ANGLE 0.05f
// A rod rolls about the axis that it had as the pass began, and would hop on its ends. So that angle is at most this
// times its least radius of gyration over its outer radius, down to the second.
#define TP_ROD_PASS_SHARE 2.0f
#define TP_LEAST_ROD_PASS_ANGLE 0.005f
// It travels along a surface by at most this share of its outer radius, or it would be held up well past an edge.
#define TP_PASS_TRAVEL_SHARE 0.6f
// And the pass lasts at most this share of √(size / acceleration). A body that loses its support falls by 3% in it.
#define TP_PASS_SHARE 0.25f
// A body that rocks on one or two points trades height for speed, and its errors add up. So it gets this share, unless
// it is a block whose outer radius is under so many inner ones, which soon lands on another face.
#define TP_ROCKING_PASS_SHARE 0.25f
#define TP_SLENDER_RATIO 3.0f
// It tumbles once ω² times its outer radius is this share of its acceleration.
#define TP_TUMBLING_SHARE 0.3f
// A ball whose centre of mass lies low by this share of its thickness gets passes of so many radians of its sway.
#define TP_SWAYING_SHARE 0.08f
#define TP_SWAYING_PASS_ANGLE 0.06f
// A round body that goes over an edge or a curve gets passes in which its normal turns by this many radians.
#define TP_CURVING_PASS_ANGLE 0.02f
// And so many while it is slow.
#define TP_CLIMBING_PASS_ANGLE 0.005f
// And so many on one of like mass, which it soon squeezes out.
#define TP_BEARING_PASS_ANGLE 0.06f
// A body is carried round if it lies within the first share of its thickness of a turning one, which presses on it with
// over the second share of its weight. That matters only if it asks for substeps of less than so many seconds.
#define TP_CARRYING_GAP_SHARE 0.02f
#define TP_CARRYING_SHARE 0.05f
#define TP_LONGEST_CARRYING_SUBSTEP 1.0f
// A heap that rides on it leaves its circle by at most this share of a thickness in a pass, and one on a dynamic body
// turns by at most so many radians.
#define TP_RIDING_STRAY_SHARE 0.005f
#define TP_RIDING_ANGLE 0.015f
// It is hit only by more than so many times what it gains in a substep.
#define TP_CARRYING_JOLTS 3.0f
// A body that tips onto an edge at the speed u, which is under the first share of its turning's, gets substeps of the
// second times u / a. They then add 4% to what the hit takes. They are at least the third share of its usual ones.
#define TP_GLANCING_SHARE 0.8f
#define TP_TIPPING_SHARE 0.015f
#define TP_LEAST_TIPPING_SHARE 0.02f
// From this share of its turning's speed on the hit is solved as an impact, once the next edge is so near.
#define TP_TIMED_TIPPING_SHARE 0.6f
#define TP_TIPPED_SHARE 0.001f
// A joined body moves on arcs. Its state within a pass of this many radians can be told to 0.01%, for what meets it.
#define TP_JOINED_PASS_ANGLE 0.6f
// A wobbling disc's rim dips by at most this share of the thickness in a pass, of which 0.3 can show as overlap.
#define TP_WOBBLE_SHARE 0.04f
// It wobbles while its axis is within this cosine of the normal, which is 26°.
#define TP_WOBBLING_COSINE 0.9f
// The first of these, for a spin that changes no geometry, as a wheel's. It need only resolve the nutation.
#define TP_PASS_SPIN_ANGLE 0.4f
// A ghost follows the way of what it notices to this share of the thinner of the two.
#define TP_SENSING_SHARE 0.02f
// A hit is hard if the bodies close by this share of their size within a pass: what it knocks aside could then pass
// something else unseen. The pass ends at the hit; or, in a crowd, stays short enough for twice this share.
#define TP_HARD_HIT_SHARE 0.25f
// Any other hit is left to the substeps, in each of which the bodies may close by this share.
#define TP_HIT_SUBSTEP_SHARE 0.1f
// A pass toward a hit on a jointed body goes this share of the way.
#define TP_JOINED_APPROACH_SHARE 0.85f
// A hit on a stack is timed if the square of its speed is over this times thickness and acceleration.
#define TP_THROUGH_FALL 0.5f
// A heavy body that is laid on a light one may slip this far before their friction has its load.
#define TP_UNCHECKED_SLIP_SHARE 0.02f
// Round bodies glance if they close at under the first share of their speed. A gap would then turn the normal of their
// bounce, so they touch only at the second share of the usual one.
#define TP_THIN_CUT_SHARE 0.4f
#define TP_THIN_CUT_GAP 0.02f
// A wheel touches a kerb at the first share, if a fall by the usual gap is over the second of the square of its speed.
#define TP_KERB_GAP 0.04f
#define TP_KERB_LOSS 0.0005f
// A body that bears this many times its mass damps that load's ringing so little that one sweep's error can feed it.
#define TP_TOP_HEAVY_RATIO 50.0f
// An island of up to so many bodies in which one does is solved to the end, as is one with joints.
#define TP_CONVERGED_BODIES 4
// And so is one of up to so many that lie still, if one can roll or bears on an edge.
#define TP_BALANCED_BODIES 12
// Its contacts hardly give only up to so many. In a taller stack they would then not converge, and keep it awake.
#define TP_UNYIELDING_BODIES 6
// A load lies near an edge if a point bears this many times its share.
#define TP_LOPSIDED_SHARE 1.5f
// A pole is so many times as high as it is thick, and as its foot reaches out. Its friction and its pressure answer
// each other so slowly that it would sway ever more where it teeters, so each push takes so many sweeps with friction.
#define TP_POLE_RATIO 3.0f
#define TP_TEETERING_SWEEPS 12
// It lies level within this cosine, which is 1°.
#define TP_LEVEL_COSINE 0.99985f
// A crowd of up to so many bodies times a bounce while only so few of them are quick: their squared speed over their
// thickness is above the third, in m/s².
#define TP_CALM_BODIES 1024
#define TP_CALM_QUICK_BODIES 8
#define TP_QUICK_SQUARE 0.1f
// Static friction breaks loose some substeps late, so its contacts take this share of the usual ones.
#define TP_GRIPPING_SUBSTEP_SHARE 0.2f
// A loaded contact that would be pressed in by this share more is hit. It rings by less.
#define TP_LOADED_HIT_SHARE 0.02f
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
// A long row of such contacts rings, by less as substeps are shorter. So loads count by the square of the bodies'
// number over the first of these, and up to the second. Six books at a table's edge then fall asleep.
#define TP_RINGING_BODIES_SQUARED 10.0f
#define TP_RINGING_FACTOR 3.5f
// In a crowd, a contact that leans by more than 14° is in no column that stands by itself. Its load counts by
// the second share.
#define TP_COLUMN_COSINE 0.97f
#define TP_LEANING_SHARE 0.1f
// Bodies that pass each other or topple at the speed of a fall by half this share of their thickness do not stand.
#define TP_STANDING_FALL 0.1f
// A small island needs no more than this many times what a column with the load of any of its contacts would.
#define TP_COLUMN_FACTOR 2.0f
// A crowd keeps no more than this many times the substeps that its present loads ask for.
#define TP_CROWD_STANDING_EXCESS 2.0f
// What a stack needs for that fades at this share of √(g / height), which is slower than it sways.
#define TP_STANDING_DECAY 0.5f
// It grows at most at this many times that rate, which is far faster than it could begin to buckle.
#define TP_STANDING_RISE 50.0f
// A substep grows again only if it could be this many times as long, so that a stack's stiffness does not flicker.
#define TP_SUBSTEP_HYSTERESIS 1.5f
// A crowd's needs are steadier, as they are the greatest of many: those of its loads, and those of its stacks.
#define TP_CROWD_HYSTERESIS 1.2f
#define TP_CROWD_STANDING_HYSTERESIS 1.05f
// A jointed group that touches nothing keeps the most substeps that it has needed. They fade over so many seconds, and
// are at most so many times what it needs now.
#define TP_PACE_HOLDING_SECONDS 10.0f
#define TP_PACE_HOLDING_EXCESS 3.0f
// By so many seconds of rest an island has shed the substeps that its landing took.
#define TP_SETTLED_SECONDS 0.25f
// A drag or a damper asks for substeps once the way in which it stops a body is this share of its size. A free body's
// steps are of second order, and may take this share of its speed.
#define TP_BRAKING_WAY_SHARE 0.02f
#define TP_FREE_BRAKING_PER_SUBSTEP 0.3f
// A pass that does not begin the step holds at most so many substeps.
#define TP_MOST_SUBSTEPS_A_LATER_PASS 256.0f
// Getting less than this share of the passes or substeps that it needs makes a body `coarse`, for so many seconds.
#define TP_COARSE_SHARE 0.5f
#define TP_COARSE_SECONDS 1.0f
// Bodies that are not simulated meet at one of so many instants in a step, so that a ram through many pieces takes few
// rounds. What that releases early falls by under a micrometre.
#define TP_MEETINGS_A_STEP 128
// Below this speed, in m/s for a body of 1 m, two timelines that go together differ only by their legs and rounding.
#define TP_LEAST_RAMMING_SPEED 0.002f
