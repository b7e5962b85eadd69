// Tolerances of keys, triggers and returns, each with its reason.
// A length is a share of a body's size unless it says otherwise.
#pragma once

// A driven body's way through a step is cut into legs that turn by at most this angle, so that the direction of a
// centre on an arc is off by half of it; and a `smooth` stretch into at least so many, so that its speed is off by at
// most 4% of the highest. A body whose legs all keep within that share of its mean speed takes them as one.
#define TP_LEG_ANGLE 0.05
#define TP_SMOOTH_LEGS 50
#define TP_STEADY_PATH_SHARE 0.04f
// One that bears something follows its curve, unless that changes its speed by less than this share.
#define TP_CURVED_PATH_SHARE 1e-5f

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

// A grabbed body loses this share of its spin a second, or it would whirl about the pointer.
#define TP_GRAB_SPIN_DAMPING 3.0f
// A spring to the timeline holds at most this share of a load, beyond which one 500 times as heavy would shake.
#define TP_MOST_HELD_SHARE 0.8f
