#include "server/schema/state.h"

#include "server/schema/suggest.h"

#include <endian.h>
#include <float.h>
#include <stdlib.h>

static const tp_parameter filter_rows[] = {
    TP_ROW(LIST, tp_state_filter, objects, TP_ITEM(NAME, ), .help = "The objects to report; all by default."),
    TP_ROW(CHOICES, tp_state_filter, channels, .choices = tp_channel_names, .initial = {TP_DEFAULT_CHANNELS},
           .help = "The channels to report."),
    TP_ROW(CHOICE, tp_state_filter, encoding, TP_CHOICES("plain", "packed"),
           .help = "Lists, or one run of little-endian float32 or int32 for each channel."),
};
const tp_table tp_state_filter_table = TP_TABLE(tp_state_filter, filter_rows);

const tp_object *tp_require_seen(const tp_sight *sight, const char *name, tp_error *error) {
  enum { MOST_CANDIDATES = 1000 }; // so that a miss is quick in any scene
  const tp_object *object = tp_scene_find(sight->scene, name);
  if (object && tp_sees_object(sight, object)) return object;
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  object = NULL;
  for (int i = 0; i < MOST_CANDIDATES && (object = tp_scene_next(sight->scene, object)); i++)
    if (tp_sees_object(sight, object)) tp_suggestion_offer(&suggestion, tp_object_name(object));
  tp_error_set(error, TP_ERROR_NOT_FOUND, "no object named \"%s\"%s%s", name, sight->limit_count ? " is in view" : "",
               tp_suggestion_text(&suggestion));
  return NULL;
}

const tp_object *tp_require_object(const tp_scene *scene, const char *name, tp_error *error) {
  return tp_require_seen(&(tp_sight){.scene = scene}, name, error);
}

bool tp_require_distinct(const tp_list *names, tp_error *error) {
  if (names->count < 2) return true;
  const char **sorted = malloc(names->count * sizeof *sorted);
  if (!sorted) return tp_out_of_memory(error);
  memcpy(sorted, names->items, names->count * sizeof *sorted);
  qsort(sorted, names->count, sizeof *sorted, tp_compare_texts);
  uint32_t i = 1;
  while (i < names->count && strcmp(sorted[i - 1], sorted[i]) != 0) i++;
  bool distinct = i == names->count || tp_invalid(error, "objects: \"%s\" is listed twice", sorted[i]);
  free(sorted);
  return distinct;
}

bool tp_require_all_seen(const tp_sight *sight, const tp_list *names, tp_error *error) {
  for (uint32_t i = 0; i < names->count; i++)
    if (!tp_require_seen(sight, ((const char *const *)names->items)[i], error)) return false;
  return tp_require_distinct(names, error);
}

bool tp_require_objects(const tp_scene *scene, const tp_list *names, tp_error *error) {
  return tp_require_all_seen(&(tp_sight){.scene = scene}, names, error);
}

static void pack_numbers(uint8_t *room, const double *numbers, size_t count, bool integers) {
  for (size_t i = 0; integers && i < count; i++)
    memcpy(room + 4 * i, &(uint32_t){htole32((uint32_t)(int32_t)numbers[i])}, 4);
  for (size_t i = 0; !integers && i < count; i++) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)tp_dclamp(numbers[i], -FLT_MAX, FLT_MAX)}, sizeof bits);
    memcpy(room + 4 * i, &(uint32_t){htole32(bits)}, 4);
  }
}

static void write_plain(tp_buffer *out, tp_channel channel, const double *numbers, uint32_t count) {
  uint32_t width = tp_channel_width(channel);
  bool integers = tp_channel_is_integer(channel);
  for (uint32_t i = 0; i < count; i++, numbers += width) {
    if (channel == TP_CHANNEL_STATUS) {
      tp_write_text(out, tp_status_names[(int)numbers[0]]);
    } else if (channel == TP_CHANNEL_GROUNDED) {
      tp_write_boolean(out, numbers[0] != 0);
    } else if (integers) {
      if (width > 1) tp_write_list(out, width);
      for (uint32_t j = 0; j < width; j++) tp_write_integer(out, (int64_t)numbers[j]);
    } else if (width > 1) {
      tp_write_reals(out, numbers, width);
    } else {
      tp_write_real(out, numbers[0]);
    }
  }
}

void tp_write_channel(tp_buffer *out, tp_channel channel, tp_encoding encoding, uint32_t count, tp_channel_reader *read,
                      const void *context) {
  enum { CHUNK = 128, WIDEST = 4 };
  double numbers[CHUNK * WIDEST];
  size_t width = tp_channel_width(channel);
  uint8_t *room = NULL;
  tp_write_text(out, tp_channel_names[channel]);
  if (encoding == TP_ENCODING_PLAIN)
    tp_write_list(out, count);
  else if (!(room = tp_write_room(out, count * width * 4)))
    return;
  for (uint32_t first = 0; first < count; first += CHUNK) {
    uint32_t chunk = count - first < CHUNK ? count - first : CHUNK;
    read(context, channel, first, chunk, numbers);
    if (room)
      pack_numbers(room + first * width * 4, numbers, chunk * width, tp_channel_is_integer(channel));
    else
      write_plain(out, channel, numbers, chunk);
  }
}

typedef struct selection {
  const tp_object *object;
  const uint32_t *elements;
} selection;

static void read_selection(const void *context, tp_channel channel, uint32_t first, uint32_t count, double *numbers) {
  const selection *chosen = context;
  if (!chosen->elements) {
    tp_object_read(chosen->object, channel, first, count, numbers);
    return;
  }
  for (uint32_t i = 0; i < count; i++)
    tp_object_read(chosen->object, channel, chosen->elements[first + i], 1, numbers + i * tp_channel_width(channel));
}

static void write_elements(tp_buffer *out, tp_encoding encoding, const uint32_t *elements, uint32_t count) {
  tp_write_text(out, "elements");
  if (encoding == TP_ENCODING_PLAIN) {
    tp_write_list(out, count);
    for (uint32_t i = 0; i < count; i++) tp_write_integer(out, elements[i]);
    return;
  }
  uint8_t *room = tp_write_room(out, (size_t)count * 4);
  for (size_t i = 0; room && i < count; i++) pack_numbers(room + i * 4, &(double){elements[i]}, 1, true);
}

// Writes a map of those `channels` that the object has. If `elements` is not NULL, they hold only those `count`
// elements, and the map lists them as "elements".
static void write_object(tp_buffer *out, const tp_object *object, uint32_t channels, tp_encoding encoding,
                         const uint32_t *elements, uint32_t count) {
  for (int channel = 0; channel < TP_CHANNEL_COUNT; channel++)
    if ((channels >> channel & 1) && !tp_object_has_channel(object, channel)) channels &= ~(1U << channel);
  tp_write_map(out, (size_t)__builtin_popcount(channels) + (elements != NULL));
  if (elements)
    write_elements(out, encoding, elements, count);
  else
    count = tp_object_value_count(object, channels);
  for (; channels; channels &= channels - 1)
    tp_write_channel(out, __builtin_ctz(channels), encoding, count, read_selection, &(selection){object, elements});
}

static void write_named(tp_buffer *out, const tp_object *object, const tp_state_filter *filter) {
  tp_write_text(out, tp_object_name(object));
  write_object(out, object, filter->channels, filter->encoding, NULL, 0);
}

size_t tp_write_state_head(tp_buffer *out, uint64_t step, double time) {
  tp_write_integer_member(out, "step", (int64_t)step);
  tp_write_real_member(out, "time", time);
  tp_write_text(out, "objects");
  return tp_write_begin_map(out);
}

void tp_write_state(tp_buffer *out, const tp_scene *scene, const tp_state_filter *filter) {
  enum { USUAL_SIZE = 800 }; // spares a small state several rounds of growth
  tp_buffer_reserve(out, USUAL_SIZE);
  size_t mark = tp_write_state_head(out, tp_scene_step_number(scene), tp_scene_time(scene)), count = 0;
  for (const tp_object *object = NULL; !filter->objects.given && (object = tp_scene_next(scene, object)); count++)
    write_named(out, object, filter);
  for (uint32_t i = 0; i < filter->objects.count; i++) {
    const tp_object *object = tp_scene_find(scene, ((const char *const *)filter->objects.items)[i]);
    if (object) write_named(out, object, filter);
    count += object != NULL;
  }
  tp_write_end(out, mark, count);
}

void tp_write_seen_state(tp_buffer *out, const tp_sight *sight, const tp_object *const *objects, uint32_t count,
                         uint32_t channels, tp_encoding encoding) {
  size_t mark = tp_write_state_head(out, tp_scene_step_number(sight->scene), tp_scene_time(sight->scene)), written = 0;
  tp_indices elements = {0};
  for (uint32_t i = 0; i < count; i++) {
    out->failed |= !tp_sight_select(sight, objects[i], channels, &elements);
    if (!elements.count) continue;
    tp_write_text(out, tp_object_name(objects[i]));
    write_object(out, objects[i], channels, encoding, elements.items, elements.count);
    written++;
  }
  tp_write_end(out, mark, written);
  TP_RELEASE(elements);
}
