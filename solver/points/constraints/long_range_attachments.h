// Long-range attachments (Kim, Chentanez and Müller 2012). Springs that had to be softened would
// stretch, so each point is also kept within reach of the pinned point that is nearest along such springs.
#pragma once

#include "solver/points/columns/columns.h"
#include "solver/points/constraints/springs.h"

typedef struct tp_long_range_attachments {
  TP_ARRAY(tp_long_range_attachment) points;
  float seconds; // the division for which the springs were softened; 0 if they are out of date
  bool any;
} tp_long_range_attachments;

// With the springs' gains set.
void tp_long_range_attachments_find(tp_long_range_attachments *long_range, const tp_springs *springs,
                                    const tp_point_set *set);
void tp_long_range_attachments_project(const tp_long_range_attachments *long_range, tp_point_set *set,
                                       const tp_step_context *step);
