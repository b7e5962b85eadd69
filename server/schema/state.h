// Writes State: the channels of a scene's objects, as lists or packed.
#pragma once

#include "protocol/writer.h"
#include "server/schema/interest.h"

typedef enum tp_encoding { TP_ENCODING_PLAIN, TP_ENCODING_PACKED } tp_encoding;

enum { TP_DEFAULT_CHANNELS = (1 << (TP_CHANNEL_STATUS + 1)) - 1 };

typedef struct tp_state_filter {
  tp_list objects;   // of names; all objects unless given
  uint32_t channels; // a bit for each tp_channel
  int encoding;
} tp_state_filter;

extern const tp_table tp_state_filter_table;

// The object of that name, or else `not_found` with the nearest name.
const tp_object *tp_require_object(const tp_scene *scene, const char *name, tp_error *error);

// The same for one who sees only part of the scene, for whom the rest is not there.
const tp_object *tp_require_seen(const tp_sight *sight, const char *name, tp_error *error);

// Refuses a list of names with one twice.
bool tp_require_distinct(const tp_list *names, tp_error *error);

// Refuses a list of names with one that the scene lacks, or with one twice.
bool tp_require_objects(const tp_scene *scene, const tp_list *names, tp_error *error);
bool tp_require_all_seen(const tp_sight *sight, const tp_list *names, tp_error *error);

// Writes these many members of a map: `step`, `time` and `objects`. Names that the scene lacks are skipped.
enum { TP_STATE_MEMBERS = 3 };
void tp_write_state(tp_buffer *out, const tp_scene *scene, const tp_state_filter *filter);

// The same of the elements that are seen, which each object lists. One that has none is left out. `objects` are those
// that may have any.
void tp_write_seen_state(tp_buffer *out, const tp_sight *sight, const tp_object *const *objects, uint32_t count,
                         uint32_t channels, tp_encoding encoding);

// The same up to the open map of `objects`, whose mark it gives for tp_write_end.
size_t tp_write_state_head(tp_buffer *out, uint64_t step, double time);

// Writes one member of such a map, for `count` elements. `read` gives their numbers as tp_object_read does.
typedef void tp_channel_reader(const void *context, tp_channel channel, uint32_t first, uint32_t count,
                               double *numbers);
void tp_write_channel(tp_buffer *out, tp_channel channel, tp_encoding encoding, uint32_t count, tp_channel_reader *read,
                      const void *context);
