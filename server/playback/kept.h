// Batches with `keep`, which a seek takes back with it instead of leaving them ahead.
#pragma once

#include "server/playback/playback.h"

// Whether a seek to that step passes some, and can run today's document from the start in their place. That is so
// unless it would lose something that was done in the run before the step. `dropped` then counts what is lost after it.
bool tp_playback_can_start_over(const tp_playback *playback, uint64_t step, uint64_t *dropped);

// Makes those that lie ahead now, which drops the other calls ahead. One that is refused is a warning. False if memory
// runs out.
bool tp_playback_bring_kept(tp_playback *playback, tp_call *seek);
