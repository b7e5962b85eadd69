// The codec of `delta` frames, which docs/delta.md specifies. Both ends keep the same state, of quantised values.
#pragma once

#include "protocol/buffer.h"
#include "protocol/value.h"

enum { TP_DELTA_MAX_CHANNELS = 16, TP_DELTA_MAX_WIDTH = 4, TP_DELTA_NAME_SIZE = 32 };

typedef enum tp_delta_kind {
  TP_DELTA_SCALED,   // a multiple of the channel's step
  TP_DELTA_ROTATION, // a quaternion of any length
  TP_DELTA_INTEGER,
  TP_DELTA_FLOAT, // the top 24 bits of a float32
} tp_delta_kind;

// Its arrays hold the elements of all objects that have it, in the objects' order.
typedef struct tp_delta_channel {
  char name[TP_DELTA_NAME_SIZE];
  tp_delta_kind kind;
  uint32_t width;
  double step;
  uint32_t count, capacity;
  int32_t *values, *velocities; // `width` for each element
  int32_t *activities;          // one for each
  int32_t *targets;             // an encoder's next values; a decoder's room for residuals
  bool moving;                  // an encoder's: some target, velocity or activity may make the next frame differ
} tp_delta_channel;

typedef struct tp_delta_object {
  char *name;
  uint32_t count;    // of elements
  uint32_t channels; // a bit for each that it has
  uint32_t first[TP_DELTA_MAX_CHANNELS];
  bool dropped; // set it, and the next frame takes the object out
} tp_delta_object;

// Start it zeroed.
typedef struct tp_delta {
  tp_delta_channel channels[TP_DELTA_MAX_CHANNELS];
  uint32_t channel_count;
  tp_delta_object *objects;
  uint32_t object_count, object_capacity;
  uint32_t known_count; // objects that the frames so far have brought; the rest are new
  bool has_drops, started;
  uint32_t *order; // room for sorting one channel's elements
  int32_t *sequence;
  uint32_t room;
} tp_delta;

// Leaves it zeroed.
void tp_delta_free(tp_delta *delta);

// Decoding

// Takes a frame's `data`. One with more elements in a channel than `max_elements` is refused. After a problem only a
// key frame is taken.
bool tp_delta_decode(tp_delta *delta, bool key, const uint8_t *data, size_t size, uint32_t max_elements,
                     tp_problem *problem);

// Writes `width` numbers for each of the object's elements. It must have the channel of that index.
void tp_delta_read(const tp_delta *delta, const tp_delta_object *object, uint32_t index, double *values);

// In a stream with a region, this channel is 1 for the elements inside it; the others' values mean nothing.
#define TP_DELTA_INSIDE "inside"

// Encoding

// Before any object. `step` counts only for a scaled channel.
void tp_delta_add_channel(tp_delta *delta, const char *name, tp_delta_kind kind, uint32_t width, double step);

// Adds an object after the others, with values of 0. False when memory runs out.
bool tp_delta_add_object(tp_delta *delta, const char *name, size_t length, uint32_t count, uint32_t channels);

void tp_delta_drop_object(tp_delta *delta, uint32_t index);

// Sets the next values of `count` elements from `first` on. What is not set stays as it is.
void tp_delta_set(tp_delta *delta, const tp_delta_object *object, uint32_t index, uint32_t first, uint32_t count,
                  const double *values);

// Moves on to the next values, and appends the frame that takes a decoder there. The first call starts the chain and
// appends nothing: only a key frame leads to it. If the buffer fails, the encoder is of no more use.
void tp_delta_advance(tp_delta *delta, tp_buffer *out);

// Appends the key frame that takes any decoder to the present state.
void tp_delta_write_key(tp_delta *delta, tp_buffer *out);
