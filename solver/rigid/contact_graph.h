// The contacts of pairs, and their colours.
#pragma once

#include "solver/rigid/world.h"

// The first colour that is free at the contact's bodies.
uint8_t tp_contact_free_color(const tp_world *world, const tp_contact *contact);

// Copies a coloured contact to the front of its pair's list. False when memory runs out.
bool tp_contact_add(tp_world *world, const tp_contact *contact);
void tp_contact_remove(tp_world *world, uint32_t id);

// For all the contacts of a pair.
void tp_contacts_clear(tp_world *world, uint32_t pair);
void tp_contacts_activate(tp_world *world, uint32_t pair);
void tp_contacts_deactivate(tp_world *world, uint32_t pair);
