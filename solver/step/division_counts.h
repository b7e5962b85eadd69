// How many of the awake bodies run at which division of the step, for reports.
#pragma once

#include "solver/rigid/world.h"
#include "solver/step/settings.h"

typedef struct tp_division_count {
  uint32_t substeps, passes; // in a whole step, at the pace of their last pass
  uint32_t bodies;
} tp_division_count;

enum { TP_MOST_DIVISION_COUNTS = 512 };

// From the fewest substeps on. Returns how many there are; any beyond the most are counted with the last.
uint32_t tp_count_divisions(const tp_world *world, const tp_settings *settings, tp_division_count *counts);
