// Contacts with the skins of sets: of any set's points with triangles, and of edges with edges, also within one set.
#pragma once

#include "solver/points/contacts/untangle.h"
#include "solver/points/set_tree.h"

typedef struct tp_skin_contact {
  tp_skin_pair pair;
  float overlap; // at the start of the step
  float friction;
  bool touches;
  uint32_t due; // the division before which it stays clear
  // These hold until it is next measured.
  float level, rising; // the least of the normal times the way from b's place to a's, and what a division adds to it
  float gap;           // at the start of the division
  float inverse_mass;
  bool wrenched; // a particle's, with a face that is; see tp_feature_is_wrenched
  bool proven;   // it has pushed, so its plane is where the two touch
  float push;    // this and `traction` are the shoves so far in the division
  tp_vec3 traction;
} tp_skin_contact;

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_skin_contacts {
  TP_ARRAY(tp_skin_contact) found;
  tp_indices pressing; // those that may act until they are next measured; a set's start where its contacts do
  tp_skin_search search;
  tp_untangling untangling;
} tp_skin_contacts;

void tp_skin_contacts_free(tp_skin_contacts *contacts);

// Of an active set with itself and with later ones. It wakes what is hit, and reports the impact.
void tp_skin_contacts_find(tp_skin_contacts *contacts, tp_point_set *set, tp_set_tree *tree,
                           const tp_step_context *step);

// In each division, with the points' places predicted, and room in `pressing` for each contact.
void tp_skin_contacts_measure(tp_skin_contacts *contacts, tp_point_set *set, const tp_point_division *division);
void tp_skin_contacts_project(tp_skin_contacts *contacts, const tp_point_set *set);

// For one that acts: a's way relative to b in this division, as things stand; and its part of a pass.
tp_vec3 tp_skin_contact_way(const tp_skin_contact *contact);
void tp_skin_contact_project(tp_skin_contact *contact);

// See tp_point_sets_share_rest.
bool tp_skin_contacts_share_rest(const tp_skin_contacts *contacts);
