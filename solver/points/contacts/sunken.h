// Points that lie inside a closed mesh, and those of a closed skin that have gone through an open one. Its triangles
// would keep them there, so each gets a contact that leads it out. So do the points of a closed skin that lie deep in a
// convex piece.
#pragma once

#include "solver/points/contacts/body_contacts.h"

// For a closed surface at that pose in a set's rows: whether the place lies inside, and whether the set as a whole
// does.
bool tp_surface_encloses(const tp_surface *surface, tp_transform pose, tp_vec3 place);
bool tp_surface_houses(const tp_surface *surface, tp_transform pose, const tp_point_set *set);

// Before the set's other contacts are found, of which those points then have none with that body. It looks only now and
// then, until it finds some. A set that lies almost wholly inside is taken to be in a room, and stays.
void tp_sunken_points_find(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step);
