// When, and how fast, a point of a contact will touch if its bodies go on as they are.
#pragma once

#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/motion.h"

// The rate at which the point's gap closes, and at which that grows. What lies on something does not fall.
static inline float tp_closing_speed(const tp_motion *motion, const uint32_t slots[2], const tp_contact *contact,
                                     const tp_contact_point *point) {
  return tp_dot(tp_sub(tp_motion_velocity_at(motion, slots[0], point->anchor_a),
                       tp_motion_velocity_at(motion, slots[1], point->anchor_b)),
                contact->normal);
}

static inline float tp_closing_acceleration(const tp_world *world, const tp_motion *motion, const uint32_t slots[2],
                                            const tp_contact *contact) {
  float of_a = tp_dot(motion->accelerations[slots[0]].linear, contact->normal);
  float of_b = tp_dot(motion->accelerations[slots[1]].linear, contact->normal);
  return (tp_world_body(world, contact->a)->supported ? 0 : of_a) -
         (tp_world_body(world, contact->b)->supported ? 0 : of_b);
}

typedef struct tp_arrival {
  float time; // FLT_MAX if never
  float speed;
} tp_arrival;

// The first t > 0 at which u t + a t² / 2 = gap.
static inline tp_arrival tp_arrive(float gap, float speed, float acceleration) {
  float square = speed * speed + 2 * acceleration * gap;
  if (square <= 0 || (speed <= 0 && acceleration <= 0)) return (tp_arrival){FLT_MAX, 0};
  float last = sqrtf(square);
  return (tp_arrival){speed > 0 ? 2 * gap / (speed + last) : (last - speed) / acceleration, last};
}

// The least speed of parting that counts as a bounce: it would rise by a share of the size against the acceleration
// that presses the contact. A share of the rest counts too, so that neighbours at rest do not rattle.
static inline float tp_slowest_bounce(const tp_motion *motion, uint32_t slot_a, const tp_contact *contact,
                                      float thickness) {
  tp_vec3 acceleration = motion->accelerations[slot_a].linear;
  float pressing = fabsf(tp_dot(acceleration, contact->normal)) + TP_RATTLING_SHARE * tp_length(acceleration);
  return sqrtf(2 * TP_LOWEST_BOUNCE_SHARE * thickness * pressing) + TP_LEAST_BOUNCE_RATE * thickness;
}
