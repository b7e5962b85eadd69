#include "server/host/clock.h"

#include <math.h>
#include <uv.h>

// A step is late once the next is due as well, but timers are not trusted to be finer than this.
static const double MIN_LATENESS = 0.005;
static const double MAX_CATCH_UP = 0.1;

double tp_now(void) { return 1e-9 * (double)uv_hrtime(); }

void tp_clock_play(tp_clock *clock, double speed, double step_rate, double now) {
  double period = 1 / (speed * step_rate);
  if (clock->speed == speed && clock->period == period) return;
  *clock = (tp_clock){.speed = speed, .period = period, .origin = now, .late_steps = clock->late_steps};
}

double tp_clock_due(const tp_clock *clock) {
  return tp_clock_is_playing(clock) ? clock->origin + (double)(clock->ticks + 1) * clock->period : INFINITY;
}

double tp_clock_fraction(const tp_clock *clock, double now) {
  return tp_clock_is_playing(clock) ? fmin(fmax(1 - (tp_clock_due(clock) - now) / clock->period, 0), 1) : 0;
}

void tp_clock_tick(tp_clock *clock, double now) {
  double lateness = now - tp_clock_due(clock);
  clock->ticks++;
  if (lateness > fmax(clock->period, MIN_LATENESS)) clock->late_steps++;
  if (lateness > MAX_CATCH_UP) clock->origin += lateness - MAX_CATCH_UP;
}
