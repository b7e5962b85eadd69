// Random waves as a model of turbulence are Kraichnan's (1970).
#include "solver/forces/noise.h"

#include "solver/core/lanes.h"
#include "solver/core/random.h"
#include "solver/core/trigonometry.h"

#include <string.h>

// An octave's waves run in directions that a golden spiral spreads over half of the sphere, turned at random.
static tp_dvec3 wave_direction(uint64_t key, int wave) {
  double height = (wave + 0.5) / TP_WAVES_PER_OCTAVE, across = sqrt(1 - height * height), angle = 2.399963 * wave;
  tp_dquat turn = tp_dquat_normalize(
      (tp_dquat){tp_random(key, 0) - 0.5, tp_random(key, 1) - 0.5, tp_random(key, 2) - 0.5, tp_random(key, 3) - 0.5});
  return tp_drotate(turn, (tp_dvec3){across * tp_cos(angle), height, across * tp_sin(angle)});
}

// The wave's phase in cycles. Scrolling would move it by c cycles in a period. To repeat, it moves by the nearest whole
// number n and sways by the rest: n s + (c - n) sin(2πs) / 2π at the share s of the period. Its size never changes.
static double scroll_wave(const tp_noise_parameters *parameters, tp_dvec3 number, double time) {
  double rate = -tp_ddot(number, parameters->scroll), period = parameters->period;
  if (period == 0) return rate * time;
  double share = time / period - floor(time / period), cycles = rate * period, whole = floor(cycles + 0.5);
  return whole * share + (cycles - whole) * tp_sin(2 * TP_PI * share) / (2 * TP_PI);
}

static void init_octave(tp_octave *octave, const tp_noise_parameters *parameters, uint64_t key, double time,
                        double frequency, double size) {
  for (int wave = 0; wave < TP_WAVES_PER_OCTAVE; wave++) {
    uint64_t own = tp_random_mix(key, 4 + wave);
    tp_dvec3 direction = wave_direction(key, wave), first = tp_widen(tp_perpendicular(tp_narrow(direction)));
    tp_dvec3 number = tp_dscale(direction, frequency * (0.67 + 0.66 * tp_random(own, 0)));
    double angle = 2 * TP_PI * tp_random(own, 1);
    double phase = tp_random(own, 2) - tp_ddot(number, parameters->offset) + scroll_wave(parameters, number, time);
    tp_dvec3 swing = tp_dadd_scaled(tp_dscale(first, tp_cos(angle)), tp_dcross(direction, first), tp_sin(angle));
    for (int axis = 0; axis < 3; axis++) {
      octave->numbers[axis][wave] = (float)tp_dcomponent(number, axis);
      octave->swings[axis][wave] = (float)(size * tp_dcomponent(swing, axis));
    }
    octave->phases[wave] = (float)(phase - floor(phase));
  }
}

void tp_noise_init(tp_noise *noise, const tp_noise_parameters *parameters, uint64_t key, double time) {
  noise->octave_count = (uint32_t)parameters->octaves;
  double power = 0;
  for (uint32_t i = 0; i < noise->octave_count; i++) power += 0.5 * TP_WAVES_PER_OCTAVE / (1u << 2 * i);
  for (uint32_t i = 0; i < noise->octave_count; i++)
    init_octave(&noise->octaves[i], parameters, tp_random_mix(key, i), time, parameters->frequency * (1u << i),
                1 / (sqrt(power) * (1u << i)));
}

TP_INLINE_ALWAYS tp_lanes load(const float values[TP_WAVES_PER_OCTAVE]) {
  tp_lanes lanes;
  memcpy(&lanes, values, sizeof lanes);
  return lanes;
}

// Good to 0.001. Adding 1.5 * 2^23 rounds a float to a whole number.
TP_INLINE_ALWAYS tp_lanes sine_of_cycles(tp_lanes cycles) {
  tp_lanes part = tp_lanes_clamp(cycles - ((cycles + 12582912.0f) - 12582912.0f), tp_splat(-0.5f), tp_splat(0.5f));
  tp_lanes parabola = part * (8 - 16 * tp_lanes_abs(part));
  return parabola * (0.775f + 0.225f * tp_lanes_abs(parabola));
}

tp_vec3 tp_noise_at(const tp_noise *noise, tp_vec3 point) {
  tp_lanes3 sums = {0};
  for (const tp_octave *octave = noise->octaves; octave < noise->octaves + noise->octave_count; octave++) {
    tp_lanes sines = sine_of_cycles(load(octave->numbers[0]) * point.x + load(octave->numbers[1]) * point.y +
                                    load(octave->numbers[2]) * point.z + load(octave->phases));
    sums = tp_add_scaled3(sums, (tp_lanes3){load(octave->swings[0]), load(octave->swings[1]), load(octave->swings[2])},
                          sines);
  }
  tp_vec3 total = {0, 0, 0};
  for (int i = 0; i < TP_LANES; i++) total = tp_add(total, (tp_vec3){sums.x[i], sums.y[i], sums.z[i]});
  return total;
}
