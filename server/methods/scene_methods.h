// The methods that need only their scene: a host passes each of them to tp_playback_call.
#pragma once

#include "server/schema/method.h"

// Ends with NULL.
extern const tp_method *const tp_scene_methods[];

// For the argument `lock` of scene.save and scene.restore.
bool tp_check_may_lock(tp_call *call, bool holds);
