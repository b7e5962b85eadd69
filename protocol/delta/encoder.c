// Writes `delta` frames.
#include "protocol/delta/sequences.h"
#include "protocol/delta/state.h"

static void put_channels(const tp_delta *delta, tp_buffer *head) {
  tp_put_count(head, delta->channel_count);
  for (const tp_delta_channel *channel = delta->channels; channel < delta->channels + delta->channel_count; channel++) {
    tp_put_name(head, channel->name);
    tp_put_count(head, channel->kind);
    tp_put_count(head, channel->width);
    uint64_t bits = 0;
    memcpy(&bits, &channel->step, sizeof bits);
    for (int i = 0; i < 8 && channel->kind == TP_DELTA_SCALED; i++)
      tp_buffer_append(head, &(uint8_t){(uint8_t)(bits >> 8 * i)}, 1);
  }
}

static void put_drops(const tp_delta *delta, tp_buffer *head) {
  uint32_t count = 0, end = delta->has_drops ? delta->known_count : 0;
  for (uint32_t i = 0; i < end; i++) count += delta->objects[i].dropped;
  tp_put_count(head, count);
  for (uint32_t i = 0; i < end; i++)
    if (delta->objects[i].dropped) tp_put_count(head, i);
}

static void put_update(tp_delta *delta, tp_delta_channel *channel, uint32_t count, tp_sections_writer *writer) {
  uint32_t width = channel->width;
  int32_t any = 0, *residuals = channel->targets;
  for (size_t i = 0, end = channel->moving ? (size_t)count * width : 0; i < end; i++)
    any |= residuals[i] =
        tp_wrapped_difference(residuals[i], tp_wrapped_sum(channel->values[i], channel->velocities[i]));
  tp_put_count(&writer->head, any != 0);
  uint32_t ends[TP_DELTA_CLASSES];
  if (any) tp_delta_sort(delta, channel, count, ends);
  for (uint32_t c = 0, start = 0; any && c < TP_DELTA_CLASSES; start = ends[c++]) {
    for (uint32_t j = 0; j < width; j++) {
      for (uint32_t i = start; i < ends[c]; i++) delta->sequence[i - start] = residuals[delta->order[i] * width + j];
      tp_put_sequence(writer, delta->sequence, ends[c] - start);
    }
  }
  if (channel->moving) channel->moving = tp_delta_apply(channel, count);
}

static void put_elements(tp_delta *delta, const tp_delta_channel *channel, uint32_t first, tp_sections_writer *writer) {
  uint32_t width = channel->width, count = channel->count - first;
  int32_t *sequence = delta->sequence;
  for (uint32_t j = 0; j < width; j++) {
    const int32_t *values = channel->values + (size_t)first * width + j;
    for (size_t i = 0; i < count; i++)
      sequence[i] = tp_wrapped_difference(values[i * width], i ? values[(i - 1) * width] : 0);
    tp_put_sequence(writer, sequence, count);
    for (size_t i = 0; i < count; i++) sequence[i] = channel->velocities[(first + i) * width + j];
    tp_put_sequence(writer, sequence, count);
  }
  memcpy(sequence, channel->activities + first, count * sizeof *sequence);
  tp_put_sequence(writer, sequence, count);
}

static void put_objects(tp_delta *delta, uint32_t first, tp_sections_writer *writer) {
  tp_put_count(&writer->head, delta->object_count - first);
  for (uint32_t i = first; i < delta->object_count; i++) {
    tp_put_name(&writer->head, delta->objects[i].name);
    tp_put_count(&writer->head, delta->objects[i].count);
    tp_put_count(&writer->head, delta->objects[i].channels);
  }
  for (uint32_t c = 0; c < delta->channel_count && first < delta->object_count; c++) {
    uint32_t start = delta->objects[first].first[c];
    if (start < delta->channels[c].count) put_elements(delta, &delta->channels[c], start, writer);
  }
}

void tp_delta_advance(tp_delta *delta, tp_buffer *out) {
  tp_sections_writer writer = {0};
  if (delta->started) put_drops(delta, &writer.head);
  tp_delta_compact(delta);
  for (uint32_t c = 0; c < delta->channel_count; c++) {
    tp_delta_channel *channel = &delta->channels[c];
    size_t known = tp_delta_known_elements(delta, c), at = known * channel->width;
    if (delta->started) put_update(delta, channel, (uint32_t)known, &writer);
    if (known < channel->count)
      memcpy(channel->values + at, channel->targets + at, (channel->count - known) * channel->width * sizeof(int32_t));
  }
  if (delta->started) {
    put_objects(delta, delta->known_count, &writer);
    tp_sections_finish(&writer, out);
  }
  delta->known_count = delta->object_count;
  delta->started = true;
}

void tp_delta_write_key(tp_delta *delta, tp_buffer *out) {
  tp_sections_writer writer = {0};
  put_channels(delta, &writer.head);
  put_objects(delta, 0, &writer);
  tp_sections_finish(&writer, out);
}
