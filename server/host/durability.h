// Holds a stage's replies back until what they answer for would survive a crash.
#pragma once

#include "server/host/hosted_scene.h"

// At the end of a turn: queues what is new for the store, and posts the letters that need not wait. One deposit is
// under way at a time, so calls that come meanwhile share the next.
void tp_stage_send(tp_stage *stage, double now);

// Once the threads have stopped: queues the scene exactly as it stands.
bool tp_stage_keep_finally(tp_stage *stage, tp_error *error);
