// Contacts between the features of sets and rigid bodies. They are found once a step, and measured anew in each
// substep.
#pragma once

#include "solver/points/contacts/body_search.h"
#include "solver/points/handle.h"

typedef struct tp_body_contact {
  tp_point_set *set;
  tp_feature feature;
  uint32_t body, part, triangle;
  float friction;
  float overlap;                     // at the start of the step
  tp_vec3 local_normal, local_point; // in the body's frame: a plane that the piece lies behind
  tp_vec3 swell;                     // the velocity with which the surface deforms there
  float weights[3];
  bool touches;
} tp_body_contact;

// A contact that may act in this substep.
typedef struct tp_body_press {
  tp_point_row *rows;
  tp_feature feature;
  float weights[3];
  tp_handle handle;
  tp_vec3 normal, start; // where the feature would end the substep if it stuck to a surface at rest in the body
  float gap, inverse_mass, friction;
  float push; // this and `traction` are the shoves so far
  tp_vec3 traction;
} tp_body_press;

// Start it zeroed.
typedef struct tp_body_contacts {
  TP_ARRAY(tp_body_contact) found;
  TP_ARRAY(tp_body_press) presses;
  tp_body_search search;
} tp_body_contacts;

void tp_body_contacts_free(tp_body_contacts *contacts);
size_t tp_body_contacts_bytes(const tp_body_contacts *contacts);

// Adds those of an active set. It wakes what is hit, and reports the impact, on either side.
void tp_body_contacts_find(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step);

// With the points' places predicted, and room for a press for each contact.
void tp_body_contacts_measure(tp_body_contacts *contacts, const tp_step_context *step, const tp_motion *motion,
                              uint32_t substep);
void tp_body_contacts_project(tp_body_contacts *contacts, const tp_step_context *step, tp_motion *motion);
