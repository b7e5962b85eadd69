// Reads `delta` frames, which may hold anything.
#include "protocol/delta/sequences.h"
#include "protocol/delta/state.h"

#include <math.h>

enum { MAX_NAME = 255, MAX_ACTIVITY = 4095 };

// NULL on a failure.
static const char *take_name(tp_sections_reader *reader, uint32_t limit, uint32_t *length) {
  *length = tp_take_count(reader);
  const uint8_t *name = tp_take_bytes(reader, *length);
  reader->failed |= !name || *length > limit || memchr(name, 0, *length) || tp_utf8_prefix(name, *length) != *length;
  return reader->failed ? NULL : (const char *)name;
}

static double take_step(tp_sections_reader *reader) {
  const uint8_t *bytes = tp_take_bytes(reader, sizeof(double));
  uint64_t bits = 0;
  for (int i = 0; bytes && i < 8; i++) bits |= (uint64_t)bytes[i] << 8 * i;
  double step = 0;
  memcpy(&step, &bits, sizeof step);
  reader->failed |= !isfinite(step);
  return step;
}

static void take_channels(tp_delta *delta, tp_sections_reader *reader) {
  uint32_t count = tp_take_count(reader);
  reader->failed |= count > TP_DELTA_MAX_CHANNELS;
  while (delta->channel_count < count && !reader->failed) {
    uint32_t length = 0;
    const char *text = take_name(reader, TP_DELTA_NAME_SIZE - 1, &length);
    uint32_t kind = tp_take_count(reader), width = tp_take_count(reader);
    double step = kind == TP_DELTA_SCALED ? take_step(reader) : 0;
    reader->failed |= kind > TP_DELTA_FLOAT || !width || width > TP_DELTA_MAX_WIDTH;
    if (reader->failed) return;
    char name[TP_DELTA_NAME_SIZE] = "";
    tp_delta_add_channel(delta, memcpy(name, text, length), (tp_delta_kind)kind, width, step);
  }
}

static void take_drops(tp_delta *delta, tp_sections_reader *reader) {
  for (uint32_t count = tp_take_count(reader); count && !reader->failed; count--) {
    uint32_t index = tp_take_count(reader);
    reader->failed |= index >= delta->object_count;
    if (!reader->failed) tp_delta_drop_object(delta, index);
  }
  tp_delta_compact(delta);
}

static void take_update(tp_delta *delta, tp_delta_channel *channel, tp_sections_reader *reader) {
  uint32_t width = channel->width, any = tp_take_count(reader), ends[TP_DELTA_CLASSES];
  reader->failed |= any > 1;
  if (!channel->count || (!any && !channel->moving)) return;
  if (any)
    tp_delta_sort(delta, channel, channel->count, ends);
  else
    memset(channel->targets, 0, (size_t)channel->count * width * sizeof(int32_t));
  for (uint32_t c = 0, start = 0; any && c < TP_DELTA_CLASSES; start = ends[c++]) {
    for (uint32_t j = 0; j < width; j++) {
      tp_take_sequence(reader, delta->sequence, ends[c] - start);
      for (uint32_t i = start; i < ends[c]; i++)
        channel->targets[delta->order[i] * width + j] = delta->sequence[i - start];
    }
  }
  channel->moving = tp_delta_apply(channel, channel->count);
}

static void take_elements(tp_delta *delta, tp_delta_channel *channel, uint32_t first, tp_sections_reader *reader) {
  uint32_t width = channel->width, count = channel->count - first;
  int32_t *sequence = delta->sequence;
  for (uint32_t j = 0; j < width; j++) {
    int32_t value = 0;
    tp_take_sequence(reader, sequence, count);
    for (size_t i = 0; i < count; i++)
      channel->values[(first + i) * width + j] = value = tp_wrapped_sum(value, sequence[i]);
    tp_take_sequence(reader, sequence, count);
    for (size_t i = 0; i < count; i++) channel->velocities[(first + i) * width + j] = sequence[i];
  }
  tp_take_sequence(reader, channel->activities + first, count);
  for (size_t i = 0; i < count; i++) reader->failed |= (uint32_t)channel->activities[first + i] > MAX_ACTIVITY;
  channel->moving = true;
}

static bool take_object(tp_delta *delta, tp_sections_reader *reader, uint32_t max_elements, tp_problem *problem) {
  uint32_t length = 0;
  const char *name = take_name(reader, MAX_NAME, &length);
  uint32_t count = tp_take_count(reader), channels = tp_take_count(reader);
  reader->failed |= channels >> delta->channel_count != 0;
  if (reader->failed) return true;
  for (uint32_t c = 0; c < delta->channel_count; c++)
    if ((channels >> c & 1) && (uint64_t)delta->channels[c].count + count > max_elements)
      return tp_oversized(problem, "the frame holds more than %u elements", max_elements);
  return tp_delta_add_object(delta, name, length, count, channels) || tp_oversized(problem, "out of memory");
}

static bool take_frame(tp_delta *delta, bool key, tp_sections_reader *reader, uint32_t max_elements,
                       tp_problem *problem) {
  if (key)
    take_channels(delta, reader);
  else
    take_drops(delta, reader);
  for (uint32_t c = 0; !key && c < delta->channel_count && !reader->failed; c++)
    take_update(delta, &delta->channels[c], reader);
  for (uint32_t count = tp_take_count(reader); count && !reader->failed; count--)
    if (!take_object(delta, reader, max_elements, problem)) return false;
  for (uint32_t c = 0; c < delta->channel_count && !reader->failed; c++) {
    uint32_t known = tp_delta_known_elements(delta, c);
    if (known < delta->channels[c].count) take_elements(delta, &delta->channels[c], known, reader);
  }
  delta->known_count = delta->object_count;
  return tp_sections_close(reader) || tp_malformed(problem, "the frame's data is ill-formed");
}

bool tp_delta_decode(tp_delta *delta, bool key, const uint8_t *data, size_t size, uint32_t max_elements,
                     tp_problem *problem) {
  if (!key && !delta->started) return tp_malformed(problem, "the frame needs a key frame before it");
  if (key) tp_delta_free(delta);
  tp_sections_reader reader = tp_sections_open(data, size);
  delta->started = take_frame(delta, key, &reader, max_elements, problem);
  if (!delta->started) tp_delta_free(delta);
  return delta->started;
}
