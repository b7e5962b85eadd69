// Clones that appear over time. Until then they wait, out of the world.
#pragma once

#include "solver/types/body_group/body_group.h"

// At a restart, brings out those that the initial state shows as out already.
void tp_emitter_start(tp_body_group *body_group);

// Emits those that are due, as far as there is room. Returns whether more are to come by themselves.
bool tp_emitter_after_step(tp_body_group *body_group);

// Emits these now, at a free place if one is found.
void tp_emitter_trigger(tp_body_group *body_group, const tp_list *elements);
