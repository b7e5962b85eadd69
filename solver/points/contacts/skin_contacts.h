// Contacts with the skins of sets: of any set's points with triangles, and of edges with edges, also within one set.
#pragma once

#include "solver/points/contacts/untangle.h"

typedef struct tp_skin_contact {
  tp_skin_pair pair;
  float overlap; // at the start of the step
  float friction;
  bool touches;
  // These hold within a substep.
  tp_vec3 start, traction; // the former from b's place to a's, in their own rows
  float gap, inverse_mass, push;
} tp_skin_contact;

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_skin_contacts {
  TP_ARRAY(tp_skin_contact) found;
  tp_indices pressing; // those that may act in this substep
  tp_skin_search search;
  tp_untangling untangling;
} tp_skin_contacts;

void tp_skin_contacts_free(tp_skin_contacts *contacts);
size_t tp_skin_contacts_bytes(const tp_skin_contacts *contacts);

// Among the active sets from `first` on. It wakes what is hit, and reports the impact.
void tp_skin_contacts_find(tp_skin_contacts *contacts, tp_point_set *first, const tp_step_context *step);

// With the points' places predicted.
void tp_skin_contacts_measure(tp_skin_contacts *contacts, const tp_step_context *step, uint32_t substep);
void tp_skin_contacts_project(tp_skin_contacts *contacts);

// See tp_point_sets_share_rest.
bool tp_skin_contacts_share_rest(const tp_skin_contacts *contacts);
