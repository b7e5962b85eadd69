// `material`: what a soft body is made of.
#pragma once

#include "solver/core/parameter.h"

typedef enum tp_substance_type { TP_SUBSTANCE_NONE = -1, TP_SUBSTANCE_FABRIC, TP_SUBSTANCE_SOLID } tp_substance_type;

typedef struct tp_substance {
  int type;
  double area_density, stretch, shear, bend;
  bool air;
  double density, young_modulus, poisson_ratio;
  int64_t resolution;
} tp_substance;

typedef struct tp_soft_material {
  int form; // -1 if it is left out
  int preset;
  tp_substance substance;
} tp_soft_material;

// The table of an optional TP_KIND_EITHER row.
extern const tp_table tp_soft_material_table;

// Its own numbers, or its preset's.
const tp_substance *tp_substance_of(const tp_soft_material *material);
