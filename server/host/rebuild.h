// Brings back a scene that is not there to be used: one that the store holds, or one whose step was given up.
#pragma once

#include "server/host/hosted_scene.h"

static inline bool tp_hosted_awaits_rebuild(const tp_hosted_scene *hosted) {
  return hosted->playback && !tp_playback_scene(hosted->playback);
}

// Whether a rebuild has failed lately. Calls that need the scene then fail too, rather than wait.
bool tp_hosted_is_broken(const tp_hosted_scene *hosted);

// Whether a rebuild could begin now.
bool tp_hosted_wants_rebuild(const tp_hosted_scene *hosted);

// It takes as long as it takes, unless a call that needs no scene interrupts it. The budget does not limit it, since it
// only takes back what the scene had.
void tp_hosted_rebuild(tp_hosted_scene *hosted, const tp_turn *turn);
