// What persists between two bodies: a pair while their fat bounds meet, and a contact for each manifold where they
// touch.
#pragma once

#include "solver/collision/collide.h"
#include "solver/core/four.h"

#include <stdalign.h>

typedef struct tp_pair {
  uint32_t bodies[2];            // the smaller first; a surface or plane last; TP_NONE if the pair is free
  uint32_t next[2], previous[2]; // in each body's list
  uint32_t slot;                 // in the world's active pairs, or TP_NONE
  uint32_t first_contact;
  tp_collide_cache cache;
  uint16_t links, shields; // the joints between the bodies, and those of them that turn collision off
  bool stale;              // must be collided even if neither body has moved
  bool watched;            // its touches raise events or triggers
  bool solid;              // one body is dynamic, and neither is a ghost
  bool touching;           // kept only if watched
} tp_pair;

typedef struct tp_contact_point {
  tp_vec3 anchor_a;
  float separation;
  tp_vec3 anchor_b;
  float force; // in the last substep
} tp_contact_point;

// No two contacts of one colour share a dynamic body, so each colour is solved in parallel. Contacts with an immovable
// body have the last colours: being solved last, they win.
enum {
  TP_FIRST_IMMOVABLE_COLOR = 48,
  TP_OVERFLOW_COLOR = 64, // for what fits no other; solved one at a time
  TP_COLOR_COUNT
};

// The floats come in rows of four, which the kernels transpose into lanes.
typedef struct tp_contact {
  alignas(16) tp_vec3 normal; // from a to b
  float twist_torque;
  tp_vec3 friction_force;
  float bounce;
  tp_vec3 rolling_torque;
  float rolling_arm; // the most rolling torque for each newton of load
  float friction, static_friction;
  uint32_t a, b; // a is dynamic
  tp_contact_point points[TP_MANIFOLD_POINTS];
  // Depth that no load has pressed in. The points' separations leave it out, so that no spring throws the bodies apart.
  float overlap;
  float lead;      // the seconds by which its geometry was taken ahead
  float curvature; // the radians by which its normal turns as the bodies' centres pass each other by a metre; < 0 in a
                   // hollow
  float skin;      // from a's anchors to the core that turns with it, if it bears on a face; else negative
  uint32_t pair, next;
  uint32_t slot; // in the world's active contacts, or TP_NONE
  uint8_t color;
  uint8_t point_count : 3;
  bool slides : 1;     // since it overcame its static friction
  bool was_loaded : 1; // before the substep that gave its forces
  uint8_t gaining : 3; // the substeps in a row in which its slip has grown against static friction
  uint8_t parts;       // a hash of the parts' indices, to tell a pair's contacts apart
  uint8_t spread;      // its manifold's, in 255ths
  // Of the bodies, for which the geometry stands. They are kept only while the pair has a clearance.
  tp_quat rotation_a, rotation_b;
} tp_contact;

// A manifold's numbers, a point to a lane, with no branch on their count. Lanes without a point have `otherwise`.
static inline tp_four tp_contact_lanes(const tp_contact *contact, tp_four values, float otherwise) {
  return tp_four_pick((tp_four){0, 1, 2, 3} < (float)contact->point_count, values, tp_four_of(otherwise));
}

static inline tp_four tp_contact_forces(const tp_contact *contact) {
  const tp_contact_point *at = contact->points;
  return tp_contact_lanes(contact, (tp_four){at[0].force, at[1].force, at[2].force, at[3].force}, 0);
}

// Whether it bears load on so few points that its bodies can roll or rock.
static inline bool tp_contact_may_rock(const tp_contact *contact) {
  tp_four_flags bears = tp_contact_forces(contact) > 0;
  return -(bears[0] + bears[1] + bears[2] + bears[3]) < 3;
}

static inline float tp_contact_least_separation(const tp_contact *contact) {
  const tp_contact_point *at = contact->points;
  tp_four separations = {at[0].separation, at[1].separation, at[2].separation, at[3].separation};
  return tp_four_least(tp_contact_lanes(contact, separations, FLT_MAX));
}

// It is inlined by force, since gcc drops a call to a function that only prefetches.
static inline __attribute__((always_inline)) void tp_contact_prefetch(const tp_contact *contact) {
  __builtin_prefetch(contact);
  __builtin_prefetch(&contact->points[0]);
  __builtin_prefetch(&contact->points[2]);
  __builtin_prefetch(&contact->color);
}

// Contacts are batched by colour and by number of points.
enum { TP_BUCKET_COUNT = TP_COLOR_COUNT * TP_MANIFOLD_POINTS };

static inline uint16_t tp_contact_bucket(const tp_contact *contact) {
  return (uint16_t)(contact->color * TP_MANIFOLD_POINTS + contact->point_count - 1);
}
