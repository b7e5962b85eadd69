#include "protocol/delta/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Rounding four components then turns a rotation by at most 2 asin(1 / 1150), just under 0.1 degrees.
static const double ROTATION_SCALE = 1150;

enum { DROPPED_FLOAT_BITS = 8, MAX_COUNTED_RESIDUAL = 255 };

void tp_delta_free(tp_delta *delta) {
  for (tp_delta_channel *channel = delta->channels; channel < delta->channels + delta->channel_count; channel++) {
    free(channel->values);
    free(channel->velocities);
    free(channel->activities);
    free(channel->targets);
  }
  for (uint32_t i = 0; i < delta->object_count; i++) free(delta->objects[i].name);
  free(delta->objects);
  free(delta->order);
  free(delta->sequence);
  *delta = (tp_delta){0};
}

void tp_delta_add_channel(tp_delta *delta, const char *name, tp_delta_kind kind, uint32_t width, double step) {
  tp_delta_channel *channel = &delta->channels[delta->channel_count++];
  *channel = (tp_delta_channel){.kind = kind, .width = width, .step = step};
  (void)snprintf(channel->name, sizeof channel->name, "%s", name);
}

static bool resize(void *address, size_t size) {
  void *block = NULL;
  memcpy((void *)&block, address, sizeof block);
  block = realloc(block, size);
  if (block) memcpy(address, (void *)&block, sizeof block);
  return block != NULL;
}

static bool make_room(tp_delta *delta, tp_delta_channel *channel, uint32_t extra) {
  size_t wanted = (size_t)channel->count + extra, capacity = wanted + channel->count / 2 + 1;
  if (wanted < channel->capacity) return true;
  size_t size = capacity * sizeof(int32_t), wide = size * channel->width;
  if (capacity > INT32_MAX / TP_DELTA_MAX_WIDTH || !resize((void *)&channel->values, wide) ||
      !resize((void *)&channel->velocities, wide) || !resize((void *)&channel->targets, wide) ||
      !resize((void *)&channel->activities, size))
    return false;
  if (capacity > delta->room) {
    if (!resize((void *)&delta->order, size) || !resize((void *)&delta->sequence, size)) return false;
    delta->room = (uint32_t)capacity;
  }
  channel->capacity = (uint32_t)capacity;
  return true;
}

bool tp_delta_add_object(tp_delta *delta, const char *name, size_t length, uint32_t count, uint32_t channels) {
  if (delta->object_count == delta->object_capacity) {
    if (!resize((void *)&delta->objects, (2 * (size_t)delta->object_count + 1) * sizeof *delta->objects)) return false;
    delta->object_capacity = 2 * delta->object_count + 1;
  }
  for (uint32_t c = 0; c < delta->channel_count; c++)
    if ((channels >> c & 1) && !make_room(delta, &delta->channels[c], count)) return false;
  tp_delta_object object = {.name = calloc(1, length + 1), .count = count, .channels = channels};
  if (!object.name) return false;
  memcpy(object.name, name, length);
  for (uint32_t c = 0; c < delta->channel_count; c++) {
    tp_delta_channel *channel = &delta->channels[c];
    object.first[c] = channel->count;
    if (!(channels >> c & 1)) continue;
    size_t at = (size_t)channel->count * channel->width, size = count * sizeof(int32_t);
    memset(channel->values + at, 0, size * channel->width);
    memset(channel->velocities + at, 0, size * channel->width);
    memset(channel->targets + at, 0, size * channel->width);
    memset(channel->activities + channel->count, 0, size);
    channel->count += count;
  }
  delta->objects[delta->object_count++] = object;
  return true;
}

void tp_delta_drop_object(tp_delta *delta, uint32_t index) { delta->has_drops = delta->objects[index].dropped = true; }

static void move_elements(tp_delta_channel *channel, size_t to, size_t from, size_t count) {
  int32_t *arrays[] = {channel->values, channel->velocities, channel->targets, channel->activities};
  for (size_t i = 0; i < 4 && to != from; i++) {
    size_t width = arrays[i] == channel->activities ? 1 : channel->width;
    memmove(arrays[i] + to * width, arrays[i] + from * width, count * width * sizeof(int32_t));
  }
}

void tp_delta_compact(tp_delta *delta) {
  if (!delta->has_drops) return;
  uint32_t kept = 0, known = delta->known_count;
  for (uint32_t c = 0; c < delta->channel_count; c++) delta->channels[c].count = 0;
  for (uint32_t i = 0; i < delta->object_count; i++) {
    tp_delta_object object = delta->objects[i];
    if (object.dropped) {
      free(object.name);
      delta->known_count -= i < known;
      continue;
    }
    for (uint32_t c = 0; c < delta->channel_count; c++) {
      tp_delta_channel *channel = &delta->channels[c];
      uint32_t count = object.channels >> c & 1 ? object.count : 0;
      if (count) move_elements(channel, channel->count, object.first[c], count);
      object.first[c] = channel->count;
      channel->count += count;
    }
    delta->objects[kept++] = object;
  }
  delta->object_count = kept;
  delta->has_drops = false;
}

uint32_t tp_delta_known_elements(const tp_delta *delta, uint32_t channel) {
  bool has_new = delta->known_count < delta->object_count;
  return has_new ? delta->objects[delta->known_count].first[channel] : delta->channels[channel].count;
}

static uint32_t class_of(int32_t activity) {
  uint32_t length = 31 - (uint32_t)__builtin_clz((uint32_t)activity << 1 | 1);
  return length < TP_DELTA_CLASSES ? length : TP_DELTA_CLASSES - 1;
}

void tp_delta_sort(tp_delta *delta, const tp_delta_channel *channel, uint32_t count, uint32_t ends[TP_DELTA_CLASSES]) {
  uint32_t sizes[TP_DELTA_CLASSES] = {0};
  for (uint32_t i = 0; i < count; i++) sizes[class_of(channel->activities[i])]++;
  ends[0] = 0;
  for (int c = 1; c < TP_DELTA_CLASSES; c++) ends[c] = ends[c - 1] + sizes[c - 1];
  for (uint32_t i = 0; i < count; i++) delta->order[ends[class_of(channel->activities[i])]++] = i;
}

bool tp_delta_apply(tp_delta_channel *channel, uint32_t count) {
  int32_t *values = channel->values, *velocities = channel->velocities, *targets = channel->targets;
  int32_t kept = channel->kind == TP_DELTA_INTEGER ? 0 : -1, left = 0;
  uint32_t width = channel->width;
  for (uint32_t i = 0, at = 0; i < count; i++) {
    int32_t activity = channel->activities[i] >> 1;
    for (uint32_t j = 0; j < width; j++, at++) {
      int32_t residual = targets[at], change = tp_wrapped_sum(velocities[at], residual);
      int64_t size = llabs(residual);
      activity += 2 * (int32_t)(size < MAX_COUNTED_RESIDUAL ? size : MAX_COUNTED_RESIDUAL);
      targets[at] = values[at] = tp_wrapped_sum(values[at], change);
      left |= velocities[at] = change & kept;
    }
    left |= channel->activities[i] = activity;
  }
  return left != 0;
}

static int32_t quantise_float(double value) {
  float single = (float)(fabs(value) < 3e38 ? value : copysign(3e38, value));
  uint32_t bits = 0;
  memcpy(&bits, &single, sizeof bits);
  return (int32_t)((bits + (1U << (DROPPED_FLOAT_BITS - 1))) >> DROPPED_FLOAT_BITS);
}

// Adding and taking away this much rounds to the nearest integer, without a call into the maths library.
static int32_t quantise(double value) {
  if (!(fabs(value) < INT32_MAX)) return value < 0 ? -INT32_MAX : INT32_MAX;
  return (int32_t)((value + 0x1.8p52) - 0x1.8p52);
}

void tp_delta_set(tp_delta *delta, const tp_delta_object *object, uint32_t index, uint32_t first, uint32_t count,
                  const double *values) {
  tp_delta_channel *channel = &delta->channels[index];
  int32_t *targets = channel->targets + (size_t)(object->first[index] + first) * channel->width, changed = 0;
  double scale = channel->kind == TP_DELTA_ROTATION ? ROTATION_SCALE : 1;
  if (channel->kind == TP_DELTA_SCALED) scale /= channel->step;
  bool is_float = channel->kind == TP_DELTA_FLOAT;
  for (size_t i = 0, end = (size_t)count * channel->width; i < end; i++) {
    int32_t target = is_float ? quantise_float(values[i]) : quantise(values[i] * scale);
    changed |= target ^ targets[i];
    targets[i] = target;
  }
  channel->moving |= changed != 0;
}

static double restore_float(int32_t value) {
  uint32_t bits = (uint32_t)value << DROPPED_FLOAT_BITS;
  float single = 0;
  memcpy(&single, &bits, sizeof single);
  return single;
}

void tp_delta_read(const tp_delta *delta, const tp_delta_object *object, uint32_t index, double *values) {
  const tp_delta_channel *channel = &delta->channels[index];
  const int32_t *from = channel->values + (size_t)object->first[index] * channel->width;
  for (uint32_t i = 0; i < object->count; i++, from += channel->width) {
    double scale = channel->kind == TP_DELTA_SCALED ? channel->step : 1, squares = 0;
    for (uint32_t j = 0; j < channel->width && channel->kind == TP_DELTA_ROTATION; j++)
      squares += (double)from[j] * from[j];
    if (squares > 0) scale = 1 / sqrt(squares);
    for (uint32_t j = 0; j < channel->width; j++)
      *values++ = channel->kind == TP_DELTA_FLOAT ? restore_float(from[j]) : from[j] * scale;
  }
}
