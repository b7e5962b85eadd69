// Two convex pieces, the direction in which they are farthest apart, and their approach along a motion.
#pragma once

#include "solver/collision/collide.h"
#include "solver/collision/convex.h"

// Only b may be a triangle or a plane.
typedef struct tp_convex_pair {
  tp_convex a, b;
  tp_vec3 motion; // what is left of b's
  float time;     // the share of the whole motion that b has made
  float margin;
  float tolerance; // lengths below this are noise, for pieces of this size
  tp_collide_cache cache;
  tp_vec3 hint;                   // a direction from a to b that may be near the axis; or zero
  const tp_stance_source *stance; // in the pair's frame, or NULL
  tp_face face;                   // a's that was last found to face a triangle; without points if none was
} tp_convex_pair;

typedef struct tp_axis {
  tp_vec3 normal;   // from a to b
  float separation; // of the pieces' shadows on the normal
  bool has_point;
  tp_vec3 point;               // on a, where it is nearest to b or deepest in it
  uint32_t corner_a, corner_b; // that lie farthest toward the other piece; TP_NONE if not known
} tp_axis;

static inline tp_axis tp_axis_through(tp_vec3 normal, float separation, tp_vec3 point) {
  return (tp_axis){normal, separation, true, point, TP_NONE, TP_NONE};
}

// How much nearer the rest of the motion brings the pieces along a normal; never negative.
static inline float tp_convex_pair_closing(const tp_convex_pair *pair, tp_vec3 normal) {
  return tp_max(0, -tp_dot(normal, pair->motion));
}

// Whether an axis proves that the pieces stay beyond the margin for the rest of the motion.
static inline bool tp_convex_pair_clears(const tp_convex_pair *pair, tp_vec3 normal, float separation) {
  return separation - tp_convex_pair_closing(pair, normal) > pair->margin;
}

// Sets the rest, once both pieces are in place.
void tp_convex_pair_start(tp_convex_pair *pair, tp_vec3 motion, float margin);

// Moves b by a share of the motion that is left.
void tp_convex_pair_advance(tp_convex_pair *pair, float share);

// The axis of the distance, or of a locally least overlap. It may instead be any axis that clears the pair.
tp_axis tp_convex_pair_axis(tp_convex_pair *pair);

// Moves b to the impact, if there is one that the present axis does not foretell. False if the pieces need no contact.
bool tp_convex_pair_approach(tp_convex_pair *pair, tp_axis *axis);

// Moves b to where the plane of a face's axis is met, if it is. False if the pieces need no contact.
bool tp_convex_pair_land(tp_convex_pair *pair, tp_axis *axis);

// Moves b until it is within the margin of a, if it ever is.
bool tp_convex_pair_cast(tp_convex_pair *pair, tp_axis *axis);

// Moves b until it touches a, if the motion would take it deeper than that, or than it starts. See tp_cast_closing.
bool tp_convex_pair_cast_closing(tp_convex_pair *pair, tp_axis *axis);
