// Points that lie inside a closed mesh. Its triangles would keep them there, so each gets a contact that leads it out.
#pragma once

#include "solver/points/contacts/body_contacts.h"

// Before the set's other contacts are found, of which those points then have none with that body. It looks only now and
// then, until it finds some. A set that lies almost wholly inside is taken to be in a room, and stays.
void tp_sunken_points_find(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step);
