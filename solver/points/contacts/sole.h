// Friction that follows each point's load at once feeds the waves in an elastic solid (Adams, 1995), which then hops
// along with far less friction than was set. Real friction follows with a lag (Prakash and Clifton, 1993). So the
// points of a solid's sole that slide share their friction by the loads that they have lately borne. Its sum stays as
// it is.
#pragma once

#include "solver/points/contacts/body_contacts.h"

// After the passes of a division, for a set with a carrier.
void tp_sole_share_friction(tp_body_contacts *contacts, const tp_point_set *set, const tp_point_division *division);
