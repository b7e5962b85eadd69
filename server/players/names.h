// The names of objects in an invitation: in its `view`, and in its actions.
#pragma once

#include "server/players/roster.h"

// Puts the player's name for `$player` and `${player}`.
bool tp_view_bind(tp_interest *view, const char *player, tp_arena *arena, tp_error *error);

// A name is known if the scene has it, a rule or an action adds it, or it is after an invited player. Any other is
// refused if it nearly spells one that the scene has, and else gets a warning, since its object may be added later.
bool tp_invitation_check_names(const tp_invitation_terms *terms, const tp_value *source, const tp_scene *scene,
                               const tp_roster *roster, tp_error *error);
