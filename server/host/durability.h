// Holds a hosted scene's replies back until what they answer for would survive a crash.
#pragma once

#include "server/host/hosted_scene.h"

// At the end of a turn: queues what is new for the store, and posts the messages that need not wait. One deposit is
// under way at a time, so calls that come meanwhile share the next.
void tp_hosted_send(tp_hosted_scene *hosted, double now);

// Once the threads have stopped: queues the scene exactly as it stands.
bool tp_hosted_keep_finally(tp_hosted_scene *hosted, tp_error *error);
