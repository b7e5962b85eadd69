// The components of a set: the parts of its mesh that lie apart at rest, and so move as bodies of their own.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Zeroed, it says that the set is all one.
typedef struct tp_components {
  const uint32_t *of_points;     // each point's component
  const uint32_t *points, *ends; // by component, and where each ends among those
  uint32_t further_count;        // beyond the first
} tp_components;

typedef struct tp_component_points {
  const uint32_t *items; // NULL for all the points, in order
  uint32_t count;
} tp_component_points;

static inline tp_component_points tp_component_points_of(const tp_components *all, uint32_t component,
                                                         uint32_t point_count) {
  if (!all->further_count) return (tp_component_points){NULL, point_count};
  uint32_t start = component ? all->ends[component - 1] : 0;
  return (tp_component_points){all->points + start, all->ends[component] - start};
}

static inline uint32_t tp_component_of(const tp_components *all, uint32_t point) {
  return all->further_count ? all->of_points[point] : 0;
}

#define TP_EACH_COMPONENT_POINT(list, i) \
  for (uint32_t at_ = 0, i; at_ < (list).count && (i = (list).items ? (list).items[at_] : at_, true); at_++)
