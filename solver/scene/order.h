// The order in which a scene lists its objects. It is that of their serials, until one is added at a place of its own.
// Serials break ties in a run, so only a scene that is built anew from the list is simulated in that order.
#pragma once

#include "solver/scene/edit.h"
#include "solver/scene/snapshot.h"

typedef TP_ARRAY(const tp_object *) tp_listing;

// Fills an empty listing, which the caller releases, with the objects of the simulation and of the document. False when
// memory runs out.
bool tp_scene_list(const tp_scene *scene, tp_listing *listing);

// 0 while no object has been given a place. It rises whenever one is.
uint64_t tp_scene_reorderings(const tp_scene *scene);

// Gives the last objects that the edit has added those places in the document, as the whole edit leaves it. They count
// from 0, and one past the end means the end. The other objects keep their order.
void tp_edit_give_places(tp_edit *edit, const int64_t *places, uint32_t count);

// Puts its objects in the order of the list, after which it fits no saved state.
void tp_outline_arrange(tp_outline *outline);
