// No real cloth is so flat that it stands on its edge, but one that lies exactly across an axis would.
#pragma once

#include "solver/points/contacts/body_contacts.h"

// With the contacts found: if a body touches such a set only within its plane, it gets a slight push across that.
void tp_buckle_if_flat(const tp_body_contacts *contacts, tp_point_set *set, const tp_world *world);
