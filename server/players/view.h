// The names in an invitation's `view`.
#pragma once

#include "server/players/invitation.h"

// Puts the player's name for `$player` and `${player}`.
bool tp_view_bind(tp_interest *view, const char *player, tp_arena *arena, tp_error *error);

// A name that neither the scene has, nor a rule or an action adds, nor is the player's, is refused if it nearly spells
// one that the scene has. Any other gets a warning, since its object may be added later.
bool tp_view_check(const tp_invitation_terms *terms, const tp_value *actions, const tp_scene *scene, tp_error *error);
