// A body's byte in the world's `moved`: a tp_movement, and above it how far the body had drifted when that was noted.
#pragma once

#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/world.h"

#include <string.h>

// Contacts are reused until a body has drifted by this share of its margin, or will within so many steps.
typedef struct tp_drift_limits {
  float share, steps, rocking_steps;
} tp_drift_limits;

static inline tp_drift_limits tp_drift_limits_of(bool in_crowd) {
  static const tp_drift_limits limits[2] = {{TP_DRIFT_SHARE, TP_DRIFT_STEPS, TP_ROCKING_STEPS},
                                            {TP_CROWD_DRIFT_SHARE, TP_CROWD_DRIFT_STEPS, 0}};
  return limits[in_crowd];
}

// Each doubling has two levels. The highest stands for its margin or more, as after it was put elsewhere.
enum { TP_MOVEMENT_BITS = 2, TP_DRIFT_LEVELS = 64, TP_DRIFT_LEVEL_SHIFT = 22, TP_DRIFT_LEVEL_OF_ONE = 254 };

static inline uint8_t tp_moved_byte(const tp_body *body, tp_movement movement) {
  if (movement == TP_MOVEMENT_NONE) return 0;
  float share = body->kind == TP_BODY_DYNAMIC ? tp_min(body->drift / body->solid->margin, 1) : 1;
  int32_t bits;
  memcpy(&bits, &share, sizeof bits);
  int32_t level = (bits >> TP_DRIFT_LEVEL_SHIFT) - TP_DRIFT_LEVEL_OF_ONE + TP_DRIFT_LEVELS - 1;
  return (uint8_t)((uint32_t)(level > 0 ? level : 0) << TP_MOVEMENT_BITS | movement);
}

static inline tp_movement tp_world_movement(const tp_world *world, uint32_t id) {
  return (tp_movement)(world->moved.items[id] & ((1 << TP_MOVEMENT_BITS) - 1));
}

// Rounded up.
static inline float tp_world_noted_drift(const tp_world *world, uint32_t id) {
  uint32_t level = world->moved.items[id] >> TP_MOVEMENT_BITS;
  uint32_t bits = (level + TP_DRIFT_LEVEL_OF_ONE - TP_DRIFT_LEVELS + 2) << TP_DRIFT_LEVEL_SHIFT;
  float share;
  memcpy(&share, &bits, sizeof share);
  return level == TP_DRIFT_LEVELS - 1 ? INFINITY : share * tp_world_body(world, id)->solid->margin;
}
