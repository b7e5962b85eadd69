// A silent copy of a hosted scene that replays its record, for seeking and baking. It shares nothing that changes.
#pragma once

#include "server/playback/internal.h"

// It starts from the checkpoint, and has the recorded calls from there up to a position as its future. It has no scene
// until tp_replay_build, which any thread may call.
tp_playback *tp_replay_create(const tp_playback *playback, const tp_checkpoint *from, uint64_t end, tp_error *error);
bool tp_replay_build(tp_playback *replay, tp_error *error);
