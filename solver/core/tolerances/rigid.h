// Tolerances of rigid bodies and their contacts, each with its reason.
// A length is a share of a body's size unless it says otherwise.
#pragma once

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
// Both hold for a body of 1 m in a step of these seconds. They shrink with a shorter one, down to the second share.
#define TP_OVERLAP_SECONDS (1.0f / 60)
#define TP_LEAST_OVERLAP_SCALE 0.01f
// One of up to this depth that moves cannot end is given to the spring at this speed, in m/s for a body of 1 m.
#define TP_WEDGED_SHARE 0.2f
#define TP_YIELDING_SPEED 0.01f
// Pieces that overlap across a face which slopes less than this cannot part sideways.
#define TP_LEAST_SIDEWAYS_SINE 0.15f
// A hit that would rebound by less than this stays down, or every bounce would end in endless smaller ones.
#define TP_LOWEST_BOUNCE_SHARE 0.005f
// This share of a pull along the contact counts against that too. Without any pull, a bounce parts by at least the
// second share of the size in a second.
#define TP_RATTLING_SHARE 0.01f
#define TP_LEAST_BOUNCE_RATE 1e-3f
// Contacts and joints have converged once a sweep changes no velocity by this share of what the greatest impulse gives
// the heaviest body. A change of the second share of the velocities at a contact is rounding.
#define TP_CONVERGED_SHARE 0.02f
#define TP_CONVERGED_ROUNDING 5e-7f
// A face is slender if its width is under about 0.7 times this share of its length, and that is so many inner radii.
#define TP_SLENDER_RADII 4.0f
#define TP_SLENDER_BREADTH 0.6f
// A substep that changes a spin by less than this share of it would round that change by over 0.5%.
#define TP_FAINT_SHARE 1e-5f
// A body that turns by more than so many radians in a pass has its energy kept in double precision.
#define TP_FLYWHEEL_ANGLE 0.16f
// Where a few bodies lie still, contacts give by this share of the usual. A ball would roll down any more tilt.
#define TP_BALANCED_YIELD_SHARE 0.002f
// A round body with its mass off centre stays awake while it swings by about so many radians.
#define TP_SWING_ANGLE 0.05f
// Where contacts converge with joints, this share of an uneven pressure goes in each push, among the points whose gap
// is under the second share of the inner radius.
#define TP_EVENING_SHARE 0.2f
#define TP_EVENING_GAP_SHARE 1e-4f
// A drag is resolved if it takes no more than this share of a speed in a substep.
#define TP_RESOLVED_DRAG 0.1f
// A contact is a spring at this share of the substep rate. Tall stacks tremble from 0.22 on, and sag more below.
#define TP_CONTACT_HERTZ_SHARE 0.19f
// So overdamped that an overlap ends over some 13 substeps, and throws nothing.
#define TP_CONTACT_DAMPING_RATIO 7.0f
// Static friction holds while a contact of a 1 m body slips slower than this, in m/s. It goes as the root of the size.
#define TP_STICKING_SPEED 0.01f
// One that has not slid yet holds up to this speed, which its slip reaches while a load is first taken up.
#define TP_BREAKAWAY_SPEED 0.06f
// Or until its slip has grown in so many substeps in a row, in which it used this share of its friction.
#define TP_BREAKAWAY_SUBSTEPS 5
#define TP_BREAKAWAY_SHARE 0.97f
// It must grow by this share of what its load would add to its speed. Less is the creep under a pull that rises slowly.
#define TP_BREAKAWAY_GAIN 2e-4f
// Friction on a whole face resists pivoting with this share of its corners' arm: 0.54 for a square, and 0.5 for a bar.
#define TP_FACE_SPREAD 0.54f
// A compound with a spread up to this bears as one face.
#define TP_MOST_FACE_SPREAD 0.57f
// A centre of pressure that moves by more than this share of its face between two passes has jumped with its points.
#define TP_PRESSURE_JUMP_SHARE 0.005f
// A face glides if its friction can take away only this share of its motion in a substep.
#define TP_GLIDING_SHARE 0.2f
// Four points have only three freedoms, so their coupling needs this much on its diagonal to invert.
#define TP_MANIFOLD_REDUNDANCY 0.002f
// The points of a footprint may lie on one line, so their spread needs this much of its own to invert.
#define TP_PRESSURE_REDUNDANCY 1e-6
// Points that are as level as this with the closest bear load with it.
#define TP_LEVEL_SLOPE 1e-3f
// A rocking body is collided as it will stand in the middle of its pass, but no farther on than this share of its
// radius.
#define TP_LOOK_AHEAD_SHARE 0.25f
// Real bodies touch on a spot, whose friction resists pivoting. This is its radius, of the smaller inner radius.
#define TP_SPOT_SHARE 0.05f
// A spot that rolls keeps laying down fresh surface, and resists far less (Johnson, "Contact Mechanics", 1985, ch. 8).
// It then counts with this radius, at which a marble starts down a groove of half a degree.
#define TP_ROLLING_SPOT_SHARE 0.002f
// A pole whose weight lies out by the first share of its inner radius resists rolling with an arm of the second.
#define TP_TEETERING_LEAN_SHARE 0.5f
#define TP_TEETERING_ARM_SHARE 0.01f
// A contact is followed round a rim by at most this many radians in a pass. On one that leans by less than this sine
// the slightest knock would send it round.
#define TP_RIM_ANGLE 0.6f
#define TP_LEAST_RIM_SINE 0.1f
// A contact goes over a curve once that takes this share of gravity.
#define TP_CURVING_SHARE 0.1f
// A new contact that gives more than this many substeps of gravity's speed has stopped a hit, and bears no load.
#define TP_IMPACT_SUBSTEPS 2.5f
#define TP_CROWD_IMPACT_SUBSTEPS 12.0f
// Such a hit is solved once a sweep changes its speeds by under this share of those that it gives.
#define TP_HIT_RESIDUAL 1e-3f
// An impact is solved once no point's speed changes by this share of the fastest approach in a sweep. A light body
// passes a heavy one's speed on only little by little, so uneven masses take that share of it, down to the least.
#define TP_IMPACT_RESIDUAL 1e-3f
#define TP_LEAST_IMPACT_RESIDUAL 2e-5f
// A small impact goes on while each try leaves under the first share of the error. One that ends within the second is
// still far better than none.
#define TP_IMPACT_PROGRESS 0.95f
#define TP_ROUGH_IMPACT_RESIDUAL 0.03f
// A bouncing point that closes by less than this share of it is only noise, and waits for the wave to reach it.
#define TP_IMPACT_NOISE 1e-3f
// One that closes by less than this share of its wave's fastest waits too. It would else make its two bodies take the
// blow as one, as in a Newton's cradle whose balls have begun to sway.
#define TP_IMPACT_WAVE_SHARE 0.25f
// Armed bodies that take this share of a blow's momentum stand in its way, even where nothing closes on them fast.
#define TP_BLOCKING_SHARE 0.25f
// A body that gains speed in every step of its rest is starting to move, once it has this share of the speed below.
#define TP_STARTING_SHARE 0.05f
// One whose mean speed or spin over its rest is these shares of the limits below creeps, and is going somewhere.
#define TP_CREEP_SPEED_SHARE 0.12f
#define TP_CREEP_SPIN_SHARE 0.06f
// A body of 1 m sleeps when it has been slower than these, in m/s and rad/s, for so many seconds. A pendulum that
// swings by more than 0.2° never is.
#define TP_SLEEP_SPEED 0.03f
#define TP_SLEEP_SPIN 0.1f
#define TP_SLEEP_SECONDS 2.0f
// The most radians in one split of a free body's precession. The error of its energy goes as the square, and is
// bounded.
#define TP_PRECESSION_ANGLE 0.1f
// That error must stay below the share by which the energy differs from that of a spin about the middle axis. So there
// the angle is this times the root of that share, down to the least.
#define TP_FLIPPING_SHARE 0.7f
#define TP_LEAST_PRECESSION_ANGLE 0.01f
// The splits are at most so many in a second, which is enough for 300 rad/s, and so many in one pass.
#define TP_PRECESSION_RATE 30000.0f
#define TP_MOST_PRECESSION_PARTS 1024.0f
// Contacts foresee the precession of a body that turns by more than this many radians in a pass. Past the
// second a steady acceleration is no guide to it.
#define TP_GYRATING_ANGLE 0.01f
#define TP_MOST_GYRATING_ANGLE 0.6f

// Moments of inertia within this share of each other are equal but for rounding, so the body does not precess.
#define TP_EVEN_MOMENTS 1e-5f
// Contacts are reused until a body has drifted by this share of its margin: an idea from Box3D.
#define TP_DRIFT_SHARE 0.1f
// A body that would drift that far within so many steps counts as moved at once, so that motion sees no stale
// contact.
#define TP_DRIFT_STEPS 4.0f
// A rocking body would gain speed from stale contacts, so a turn is foreseen for longer.
#define TP_ROCKING_STEPS 30.0f
// A crowd holds its bodies, and only its statistics have to be right. So these are for what lies in one.
#define TP_CROWD_DRIFT_SHARE 0.25f
#define TP_CROWD_DRIFT_STEPS 2.0f
// Contacts follow their bodies only if the centres are within so many margins, or rounding would show in the gaps.
#define TP_FOLLOWING_REACH_MARGINS 5000.0f
// Fat bounds stand out by so many margins, and so many steps of travel, so that a body's pairs are sought every few
// steps.
#define TP_PADDING_MARGINS 1.0f
#define TP_PADDING_STEPS 2.0f
// A body tumbles if most of its spin is across gravity, and gives its rim this share of gravity.
#define TP_LYING_TUMBLE_SHARE 0.001f
// It lies still under this speed, in m/s for a body of 1 m.
#define TP_STRADDLING_SPEED 0.002f

// A jointed body may be stopped in the way of one that follows it. That is guarded against, unless both are limbs
// whose velocities differ by less than this share, as in a figure's flight.
#define TP_CAUGHT_SPEED_SHARE 0.1f
