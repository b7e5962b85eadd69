// A chain of `delta` frames: keeps an encoder in step with a scene, and reads only the objects that have moved.
#pragma once

#include "protocol/delta/delta.h"
#include "server/streams/filter.h"

// Start it zeroed.
typedef struct tp_delta_chain {
  tp_delta delta;
  uint64_t jumps;
  tp_stamps stamps; // the scene's, at the last frame
} tp_delta_chain;

// Takes the chain to the scene's present state, and appends the frame that leads there from its last; nothing if the
// chain starts anew, as it does after a jump. If the buffer fails, so that a frame is lost, it starts anew next time.
void tp_delta_chain_advance(tp_delta_chain *chain, const tp_stream_filter *filter, const tp_scene *scene,
                            uint64_t jumps, tp_buffer *out);

void tp_delta_chain_free(tp_delta_chain *chain);
