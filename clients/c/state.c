// Reads a plain or packed state into flat arrays, all in one allocation.
#include "clients/c/error.h"
#include "clients/c/value.h"

#include <stdlib.h>
#include <string.h>

typedef struct channel {
  const char *name;
  size_t offset; // in topple_object
  size_t width;
  bool integers;
} channel;

#define CHANNEL(field, width, integers) \
  { #field, offsetof(topple_object, field), width, integers }
static const channel channels[] = {
    CHANNEL(position, 3, false), CHANNEL(rotation, 4, false),
    CHANNEL(velocity, 3, false), CHANNEL(angular_velocity, 3, false),
    CHANNEL(energy, 1, false),   CHANNEL(status, 1, true),
    CHANNEL(parent, 1, true),    CHANNEL(candidates, 3, true),
    CHANNEL(elements, 1, true),
};
enum { CHANNEL_COUNT = sizeof channels / sizeof *channels };

const char *topple_status_name(int32_t status) {
  static const char *const names[] = {"waiting", "simulated", "asleep",    "returning", "animated",
                                      "static",  "ghost",     "supported", "disabled",  "out"};
  return status >= 0 && status <= TOPPLE_OUT ? names[status] : NULL;
}

// Number `index` of a channel, counting through the elements' vectors.
static double number_at(const channel *kind, const topple_value *sent, size_t index) {
  const void *packed = topple_bytes(sent);
  if (packed) return kind->integers ? (double)((const int32_t *)packed)[index] : ((const float *)packed)[index];
  const topple_value *item = topple_at(sent, index / kind->width);
  if (kind->width > 1) item = topple_at(item, index % kind->width);
  const char *name = topple_text(item);
  for (int32_t status = 0; name && status <= TOPPLE_OUT; status++)
    if (strcmp(name, topple_status_name(status)) == 0) return status;
  return kind->integers ? (int32_t)topple_integer(item) : topple_real(item);
}

static size_t element_count(const channel *kind, const topple_value *sent) {
  return topple_bytes(sent) ? topple_count(sent) / (4 * kind->width) : topple_count(sent);
}

static size_t aligned(size_t size) { return (size + 7) & ~(size_t)7; }

// Copies one object's name and channels to `room`, or without an `object` only measures them. Returns their size.
static size_t copy_object(const char *name, const topple_value *sent, topple_object *object, char *room) {
  size_t size = aligned(strlen(name) + 1), shortest = SIZE_MAX;
  if (object) object->name = memcpy(room, name, strlen(name) + 1);
  for (const channel *kind = channels; kind < channels + CHANNEL_COUNT; kind++) {
    const topple_value *values = topple_get(sent, kind->name);
    if (!values) continue;
    size_t count = element_count(kind, values), numbers = count * kind->width;
    if (count < shortest) shortest = count;
    if (object) {
      void *array = room + size;
      memcpy((char *)object + kind->offset, &array, sizeof array);
      object->count = shortest;
      for (size_t i = 0; i < numbers; i++) {
        if (kind->integers)
          ((int32_t *)array)[i] = (int32_t)number_at(kind, values, i);
        else
          ((double *)array)[i] = number_at(kind, values, i);
      }
    }
    size += aligned(numbers * (kind->integers ? sizeof(int32_t) : sizeof(double)));
  }
  return size;
}

topple_state *topple_state_read(const topple_value *value, topple_error *error) {
  const topple_value *sent = topple_get(value, "objects");
  if (topple_type_of(sent) != TOPPLE_MAP) {
    tp_client_error(error, "invalid_argument", "the value is not a state: it has no map of \"objects\"");
    return NULL;
  }
  size_t count = topple_count(sent), head = sizeof(topple_state) + count * sizeof(topple_object), size = head;
  for (size_t i = 0; i < count; i++) size += copy_object(topple_key_at(sent, i), topple_at(sent, i), NULL, NULL);
  topple_state *state = calloc(1, size);
  if (!state) return tp_client_no_memory(error);
  topple_object *objects = (topple_object *)(state + 1);
  *state =
      (topple_state){topple_integer(topple_get(value, "step")), topple_real(topple_get(value, "time")), count, objects};
  char *room = (char *)state + head;
  for (size_t i = 0; i < count; i++) room += copy_object(topple_key_at(sent, i), topple_at(sent, i), &objects[i], room);
  return state;
}

const topple_object *topple_state_find(const topple_state *state, const char *name) {
  for (size_t i = 0; state && i < state->object_count; i++)
    if (strcmp(state->objects[i].name, name) == 0) return &state->objects[i];
  return NULL;
}

void topple_state_free(topple_state *state) { free(state); }
