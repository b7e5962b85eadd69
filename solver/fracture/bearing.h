// Where a cluster lies on another body. A contact acts at its four outermost points, but every piece between them that
// touches bears its share.
#pragma once

#include "solver/rigid/world.h"

// All is in the world's axes.
typedef struct tp_foothold {
  uint32_t element;
  tp_vec3 arm; // from the cluster's centre
  float area, separation;
  double share;
  tp_vec3 impulse, angular_impulse;
} tp_foothold;

typedef TP_ARRAY(tp_foothold) tp_footholds;

// What a contact does to a cluster.
typedef struct tp_bearing {
  const tp_body *cluster, *other;
  tp_vec3 normal;                   // toward the other
  tp_vec3 arm;                      // of the centre of pressure
  float gap, size;                  // between the bodies as they stand; and of a piece
  tp_vec3 impulse, angular_impulse; // at that centre
} tp_bearing;

// Gives footholds whose impulses add up to the contact's, in force and in moment. It gives none if the bodies do not
// touch as they stand, or if memory runs out.
void tp_bearing_spread(const tp_bearing *bearing, tp_footholds *footholds);
