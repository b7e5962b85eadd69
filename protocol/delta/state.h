// What the encoder and the decoder do alike to their state.
#pragma once

#include "protocol/delta/delta.h"

enum { TP_DELTA_CLASSES = 10 };

// Differences wrap, so that any value can follow any other.
static inline int32_t tp_wrapped_sum(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }
static inline int32_t tp_wrapped_difference(int32_t a, int32_t b) { return (int32_t)((uint32_t)a - (uint32_t)b); }

// Takes the dropped objects out.
void tp_delta_compact(tp_delta *delta);

// Where the elements of the new objects start in a channel.
uint32_t tp_delta_known_elements(const tp_delta *delta, uint32_t channel);

// Fills delta->order with the first `count` elements, by class of activity. `ends` gets where each class ends.
void tp_delta_sort(tp_delta *delta, const tp_delta_channel *channel, uint32_t count, uint32_t ends[TP_DELTA_CLASSES]);

// Moves the first `count` elements on by the residuals in `targets`, which it leaves equal to the new values. Returns
// whether any velocity or activity is left.
bool tp_delta_apply(tp_delta_channel *channel, uint32_t count);
