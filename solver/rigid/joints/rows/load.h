// A joint's load: the mean size of its force over the last T = 1/60 s,  (1/T) ∫ |F| dt.
// So a blow counts as its impulse over T, and a steady force as itself, whatever the step rate and the phase.
#pragma once

typedef struct tp_joint_load {
  float force, torque;
} tp_joint_load;

enum { TP_LOAD_BUCKETS = 4 };

// The impulses of the last T, in buckets of equal time. Start it zeroed.
typedef struct tp_load_window {
  float filled;                               // the share of the newest bucket's time that has passed
  tp_joint_load buckets[TP_LOAD_BUCKETS + 1]; // the newest first
} tp_load_window;

// Adds impulses that are spread over some seconds, which may be 0. Returns the load at the end of those.
tp_joint_load tp_load_window_add(tp_load_window *window, tp_joint_load impulse, float seconds);

// The greatest impulses over those seconds that keep the load within the strength.
tp_joint_load tp_load_window_room(const tp_load_window *window, tp_joint_load strength, float seconds);
