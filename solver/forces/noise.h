// Curl noise: a random flow without sources or sinks, as a sum of waves that each swing across their own direction.
#pragma once

#include "solver/core/dvector.h"

#include <stdint.h>

enum { TP_MAX_OCTAVES = 8, TP_WAVES_PER_OCTAVE = 8 };

typedef struct tp_noise_parameters {
  double frequency, period;
  tp_dvec3 offset, scroll;
  int64_t octaves;
} tp_noise_parameters;

typedef struct tp_octave {
  float numbers[3][TP_WAVES_PER_OCTAVE]; // cycles a metre, along each axis
  float swings[3][TP_WAVES_PER_OCTAVE];
  float phases[TP_WAVES_PER_OCTAVE]; // in cycles
} tp_octave;

// The noise at one time.
typedef struct tp_noise {
  tp_octave octaves[TP_MAX_OCTAVES];
  uint32_t octave_count;
} tp_noise;

void tp_noise_init(tp_noise *noise, const tp_noise_parameters *parameters, uint64_t key, double time);

// Its mean square length is 1.
tp_vec3 tp_noise_at(const tp_noise *noise, tp_vec3 point);
