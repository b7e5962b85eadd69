// A playing scene's clock. Steps fall due at absolute times, so that lateness never adds up to drift.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Monotonic time, in seconds.
double tp_now(void);

// Start it zeroed, which is paused.
typedef struct tp_clock {
  double speed; // 0 while paused
  double period, origin;
  uint64_t ticks; // since the origin
  uint64_t late_steps;
} tp_clock;

// Also for a change of speed. If nothing changes, the beat goes on undisturbed.
void tp_clock_play(tp_clock *clock, double speed, double step_rate, double now);

static inline void tp_clock_pause(tp_clock *clock) { clock->speed = 0; }
static inline bool tp_clock_is_playing(const tp_clock *clock) { return clock->speed > 0; }

// When the next step is due; infinity while paused.
double tp_clock_due(const tp_clock *clock);

// How much of the time to the next step has passed, from 0 to 1; 0 while paused.
double tp_clock_fraction(const tp_clock *clock, double now);

// Counts a step that starts now. A clock that is far behind gives up the time lost instead of catching up.
void tp_clock_tick(tp_clock *clock, double now);
