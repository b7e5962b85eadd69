// Contacts between the features of sets and rigid bodies. They are found once a step, and measured anew at least once
// in each substep.
#pragma once

#include "solver/points/contacts/body_search.h"
#include "solver/points/contacts/surface_search.h"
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
  bool rides;        // it goes round with a body that turns
  bool sunken;       // it leads the feature out of a closed mesh, and keeps its plane for the step
  bool on_load_path; // in this step, and with a body that the simulation moves
  uint32_t simplex;  // what it touches, plus 1; or 0 for the whole piece
  uint32_t due;      // the division before which it stays clear
} tp_body_contact;

// A contact that may act until it is next measured.
typedef struct tp_body_press {
  tp_feature feature;
  float weights[3];
  tp_handle handle;
  tp_vec3 normal;
  tp_vec3 swell;       // how far the surface goes in a division, beyond its handle's stride
  float level, rising; // of the plane, less the body's shift; and what each division adds to that
  float gap;           // at the start of the division
  float inverse_mass, friction;
  uint32_t contact;  // among its set's
  bool on_load_path; // as its contact
  bool rolls;        // its place of touch moves as the feature tilts
  bool rides;        // as its contact
  bool proven;       // it has pushed, so its plane is where the two touch
  float push;        // this and `traction` are the shoves so far in the division
  tp_vec3 traction;
  bool settled; // its friction is done with for the division
} tp_body_press;

// Start it zeroed.
typedef struct tp_body_contacts {
  TP_ARRAY(tp_body_contact) found;
  TP_ARRAY(tp_body_press) presses; // a set's start where its contacts do
  TP_ARRAY(tp_body_simplex) simplices;
  TP_ARRAY(tp_body_contact) unsorted; // room
  tp_indices patches;                 // likewise
  tp_body_search search;
  tp_surface_search surfaces;
} tp_body_contacts;

void tp_body_contacts_free(tp_body_contacts *contacts);

// Adds those of an active set. It wakes what is hit, and reports the impact, on either side.
void tp_body_contacts_find(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step);

static inline tp_body_press *tp_body_presses(const tp_body_contacts *contacts, const tp_point_set *set) {
  return set->body_contacts.count ? contacts->presses.items + set->body_contacts.first : NULL;
}

// In each division, with the points' places predicted, and room for a press for each contact.
void tp_body_contacts_measure(tp_body_contacts *contacts, tp_point_set *set, const tp_point_division *division);
void tp_body_contacts_project(tp_body_contacts *contacts, const tp_point_set *set, const tp_point_division *division);

// After the last pass. A point that is far from a mesh presses on the planes of several triangles, and one that lets go
// late can leave it behind another. A surface would keep it there, so this brings it back.
void tp_body_contacts_keep_sides(tp_body_contacts *contacts, const tp_point_set *set,
                                 const tp_point_division *division);

// One press's part of that.
void tp_body_press_project(tp_body_press *press, const tp_point_set *set, const tp_point_division *division);

// The feature's way over the surface in this division, as things stand.
tp_vec3 tp_body_press_way(const tp_body_press *press, const tp_point_set *set, const tp_point_division *division);
