// The colliders around particles that are being placed, as seen from the object's frame.
#pragma once

#include "solver/model/object.h"

typedef struct tp_obstacle {
  const tp_body *body;
  tp_transform pose;
} tp_obstacle;

// Start it zeroed.
typedef struct tp_obstacles {
  TP_ARRAY(tp_obstacle) bodies; // by their order
  tp_tree tree;
  uint64_t digest; // of which they are, and when each was last edited
} tp_obstacles;

// The solid bodies that reach into a box of the frame, and that collide with those properties. False when memory runs
// out.
bool tp_obstacles_gather(tp_obstacles *obstacles, const tp_world *world, tp_pose frame, tp_box box,
                         const tp_body_properties *properties);
void tp_obstacles_free(tp_obstacles *obstacles);

// Pushes a sphere out of them. Returns the least gap that it had, up to `reach`.
float tp_obstacles_clear(const tp_obstacles *obstacles, tp_vec3 *center, float radius, float reach);
