// The inside of a hosted scene, for the files of this folder and the methods.
#pragma once

#include "server/playback/owners.h"
#include "server/playback/playback.h"

struct tp_playback {
  tp_scene *scene;
  tp_playback_options options;
  tp_owners owners;
  uint64_t jumps;
  double step_seconds;
};

// Goes back to step 0 with today's parameters.
bool tp_playback_reset(tp_playback *playback, tp_error *error);
