#include "server/schema/reader.h"

#include "server/schema/leaves.h"

#include <string.h>
#include <strings.h>

static bool read_field(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                       void *field);

// How many numbers make an item, if the list gives its vectors as one flat run of numbers; otherwise 0.
static uint32_t flat_width(const tp_parameter *item, const tp_value *list) {
  uint32_t width = (uint32_t)(tp_packed_size(item) / sizeof(float));
  double first;
  bool is_flat = list->type == TP_VALUE_LIST && width > 1 && !(item->flags & TP_ONE_FOR_ALL) &&
                 list->count % width == 0 && tp_value_real(tp_value_at(list, 0), &first);
  return is_flat ? width : 0;
}

static bool read_list(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                      tp_list *list) {
  size_t packed = value->type == TP_VALUE_BYTES ? tp_packed_size(row->item) : 0;
  if (!packed && value->type != TP_VALUE_LIST) return tp_refuse_form(reader, place, row, value);
  if (packed && value->count % packed)
    return tp_refuse(reader, place, "a packed list takes %zu bytes for each item, and %u is no multiple of that",
                     packed, value->count);
  uint32_t width = flat_width(row->item, value), count = value->count;
  if (packed || width) count /= packed ? packed : width;
  size_t size = tp_parameter_size(row->item);
  char *items = tp_arena_allocate(reader->arena, count, size);
  if (!items) return tp_out_of_memory(reader->error);
  for (uint32_t i = 0; i < count; i++) {
    tp_place item = {place, NULL, i};
    tp_value vector = {TP_VALUE_LIST, width, .items = width ? value->items + (size_t)i * width : NULL};
    if (packed ? !tp_read_packed(reader, &item, row->item, value->bytes + i * packed, items + i * size)
               : !read_field(reader, &item, row->item, width ? &vector : &value->items[i], items + i * size))
      return false;
  }
  *list = (tp_list){items, count, true};
  return true;
}

static bool read_dictionary(const tp_reader *reader, const tp_place *place, const tp_parameter *row,
                            const tp_value *map, tp_dictionary *dictionary) {
  size_t size = tp_parameter_size(row->item);
  char *items = tp_arena_allocate(reader->arena, map->count, size);
  const char **names = TP_NEW(reader->arena, const char *, map->count);
  if (!items || !names) return tp_out_of_memory(reader->error);
  uint32_t count = 0;
  for (const tp_member *member = map->members; member < map->members + map->count; member++) {
    if (member->value.type == TP_VALUE_NIL) continue;
    size_t length = strlen(member->key);
    if (!tp_check_name(reader, place, member->key, length)) return false;
    names[count] = tp_arena_text(reader->arena, member->key, length);
    if (!names[count]) return tp_out_of_memory(reader->error);
    if (!read_field(reader, &(tp_place){place, member->key, 0}, row->item, &member->value, items + count++ * size))
      return false;
  }
  *dictionary = (tp_dictionary){names, {items, count, true}};
  return true;
}

typedef struct key {
  double time;
  int ease;
} key;

static const tp_parameter key_rows[] = {
    TP_ROW(REAL, key, time, .flags = TP_REQUIRED, TP_RANGE(-1e9, 1e9), .unit = "s",
           .help = "The scene time of the key."),
    {.name = "value", .kind = TP_KIND_ANY, .flags = TP_REQUIRED, .help = "The parameter's value at that time."},
    TP_ROW(CHOICE, key, ease, TP_CHOICES("linear", "smooth", "step"), .help = "Shapes the stretch after the key."),
};
const tp_table tp_key_table = TP_TABLE(key, key_rows);

static bool read_track(const tp_reader *reader, const tp_place *place, const tp_value *list, tp_track *track) {
  static const tp_parameter key_row = {.kind = TP_KIND_GROUP, .table = &tp_key_table};
  if (list->type != TP_VALUE_LIST || !list->count)
    return tp_refuse(reader, place, "must be a list of one or more keys, each {time, value}");
  size_t size = tp_parameter_size(track->row);
  double *times = TP_NEW(reader->arena, double, list->count);
  tp_ease *eases = TP_NEW(reader->arena, tp_ease, list->count);
  char *values = tp_arena_allocate(reader->arena, list->count, size);
  if (!times || !eases || !values) return tp_out_of_memory(reader->error);
  for (uint32_t i = 0; i < list->count; i++) {
    tp_place item = {place, NULL, i}, value = {&item, "value", 0};
    key read;
    if (!read_field(reader, &item, &key_row, &list->items[i], &read)) return false;
    if (i && read.time <= times[i - 1])
      return tp_refuse(reader, &item, "keys are out of order: time %.15g must be after the %.15g of the key before",
                       read.time, times[i - 1]);
    times[i] = read.time;
    eases[i] = (tp_ease)read.ease;
    if (!read_field(reader, &value, track->row, tp_value_get(&list->items[i], "value"), values + i * size))
      return false;
    const tp_list *lists = (const tp_list *)values;
    if (track->row->kind == TP_KIND_LIST && lists[i].count != lists[0].count)
      return tp_refuse(reader, &value, "has %u items, but the first key has %u", lists[i].count, lists[0].count);
  }
  track->count = list->count;
  track->times = times;
  track->eases = eases;
  track->values = values;
  return true;
}

// Blames the first part of the path that leads nowhere.
static bool refuse_path(const tp_reader *reader, const tp_place *place, const tp_table *table, const void *values,
                        char *path) {
  char *dot = strrchr(path, '.');
  if (!dot) return tp_refuse_name(reader, place, table, path);
  *dot = 0;
  uint32_t offset;
  const tp_parameter *row = tp_table_resolve(table, values, path, &offset);
  if (!row) return refuse_path(reader, place, table, values, path);
  int chosen = row->kind == TP_KIND_VARIANT ? *(const int *)((const char *)values + offset) : -1;
  if (chosen >= 0) row = &row->table->rows[chosen];
  if (row->kind == TP_KIND_GROUP) return tp_refuse_name(reader, place, row->table, dot + 1);
  if (row->kind == TP_KIND_EITHER && row->table->rows[0].kind == TP_KIND_GROUP)
    return tp_refuse(reader, place, "to key \"%s.%s\", give \"%s\" as an object with that part", path, dot + 1, path);
  return tp_refuse(reader, place, "\"%s\" has no part \"%s\"; key it as a whole", path, dot + 1);
}

static bool read_keys(const tp_reader *reader, const tp_place *place, const tp_table *table, const void *values,
                      const tp_value *map, tp_list *keys) {
  tp_track *tracks = TP_NEW(reader->arena, tp_track, map->count), *track = tracks;
  if (!tracks) return tp_out_of_memory(reader->error);
  for (const tp_member *member = map->members; member < map->members + map->count; member++) {
    if (member->value.type == TP_VALUE_NIL) continue;
    tp_place inner = {place, member->key, 0};
    char *path = tp_arena_text(reader->arena, member->key, strlen(member->key));
    if (!path) return tp_out_of_memory(reader->error);
    track->path = path;
    track->row = tp_table_resolve(table, values, path, &track->offset);
    if (!track->row) return refuse_path(reader, &inner, table, values, path);
    if (!(track->row->flags & TP_KEYS)) return tp_refuse(reader, &inner, "this parameter takes no keys");
    if (!read_track(reader, &inner, &member->value, track++)) return false;
  }
  *keys = (tp_list){tracks, (uint32_t)(track - tracks), true};
  return true;
}

static bool check_required(const tp_reader *reader, const tp_place *place, const tp_table *table, const tp_value *map) {
  for (uint32_t i = 0; i < table->count; i++) {
    const tp_parameter *row = &table->rows[i];
    if (row->flags & TP_INLINE) {
      if (!check_required(reader, place, row->table, map)) return false;
    } else if ((row->flags & TP_REQUIRED) && tp_value_is_absent(tp_value_get(map, row->name))) {
      return tp_refuse(reader, place, "missing %s \"%s\"", reader->noun ? reader->noun : "parameter", row->name);
    }
  }
  return true;
}

// `values` holds the defaults already.
static bool read_members(const tp_reader *reader, const tp_place *place, const tp_table *table, const tp_value *map,
                         const char *ignored, void *values) {
  const tp_member *keys = NULL;
  uint32_t keys_offset = 0;
  for (uint32_t i = 0; map && i < map->count; i++) {
    const tp_member *member = &map->members[i];
    if (ignored && tp_same_text(member->key, ignored)) continue;
    uint32_t offset = 0;
    const tp_parameter *row = table->count ? tp_table_find(table, member->key, strlen(member->key), &offset) : NULL;
    if (!row) return tp_refuse_name(reader, place, table, member->key);
    if (member->value.type == TP_VALUE_NIL) continue;
    if (row->excludes && !tp_value_is_absent(tp_value_get(map, row->excludes)))
      return tp_refuse(reader, place, "give \"%s\" or \"%s\", not both", row->name, row->excludes);
    if (!read_field(reader, &(tp_place){place, row->name, 0}, row, &member->value, (char *)values + offset))
      return false;
    if (row->kind != TP_KIND_KEYS) continue;
    keys = member;
    keys_offset = offset;
  }
  if (!check_required(reader, place, table, map)) return false;
  // Keys come last, because where their paths lead depends on the variants that were chosen.
  return !keys || read_keys(reader, &(tp_place){place, keys->key, 0}, table, values, &keys->value,
                            (tp_list *)((char *)values + keys_offset));
}

static void *choose(const tp_parameter *row, const tp_parameter *chosen, void *field) {
  tp_parameter_default(row, field);
  tp_parameter_default(chosen, (char *)field + chosen->offset);
  *(int *)field = (int)(chosen - row->table->rows);
  return (char *)field + chosen->offset;
}

static bool read_variant(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *map,
                         void *field) {
  enum { MOST_TYPES = 32 };
  const char *names[MOST_TYPES + 1] = {0};
  for (uint32_t i = 0; i < row->table->count && i < MOST_TYPES; i++) names[i] = row->table->rows[i].name;
  const tp_value *type = tp_value_get(map, "type");
  for (uint32_t i = 0; !type && i < map->count; i++)
    if (strcasecmp(map->members[i].key, "type") == 0)
      return tp_refuse(reader, place, "unknown parameter \"%s\" (did you mean \"type\"?)", map->members[i].key);
  if (tp_value_is_absent(type)) return tp_refuse(reader, place, "needs a \"type\", such as \"%s\"", names[0]);
  int index = 0;
  tp_parameter choice = {.kind = TP_KIND_CHOICE, .choices = names};
  if (!tp_read_leaf(reader, &(tp_place){place, "type", 0}, &choice, type, &index)) return false;
  const tp_parameter *chosen = &row->table->rows[index];
  return read_members(reader, place, chosen->table, map, "type", choose(row, chosen, field));
}

static bool takes_map(tp_kind kind) {
  return kind == TP_KIND_DICTIONARY || kind == TP_KIND_GROUP || kind == TP_KIND_VARIANT || kind == TP_KIND_KEYS;
}

// Looks no deeper than a list's first item, so that a mistake further in is blamed on the form that was meant.
static bool has_form(const tp_parameter *row, const tp_value *value) {
  double real;
  const tp_value *first = tp_value_at(value, 0);
  switch (row->kind) {
  case TP_KIND_SWITCH: return value->type == TP_VALUE_BOOLEAN;
  case TP_KIND_INTEGER:
  case TP_KIND_REAL:
    if (tp_value_real(value, &real)) return !row->width || (row->flags & TP_ONE_FOR_ALL);
    return row->width && tp_value_real(first, &real);
  case TP_KIND_ROTATION: return value->type == TP_VALUE_MAP || tp_value_real(first, &real);
  case TP_KIND_CHOICE:
  case TP_KIND_NAME:
  case TP_KIND_MESH: return value->type == TP_VALUE_STRING;
  case TP_KIND_REFERENCE: return value->type == TP_VALUE_STRING || tp_value_is(first, TP_VALUE_STRING);
  case TP_KIND_CHOICES: return value->type == TP_VALUE_LIST;
  case TP_KIND_LIST:
    if (value->type == TP_VALUE_BYTES) return tp_packed_size(row->item) > 0;
    return value->type == TP_VALUE_LIST && (!first || has_form(row->item, first));
  case TP_KIND_EITHER: return tp_form_of(row, value) != NULL;
  default: return !takes_map(row->kind) || value->type == TP_VALUE_MAP;
  }
}

const tp_parameter *tp_form_of(const tp_parameter *either, const tp_value *value) {
  for (uint32_t i = 0; i < either->table->count; i++)
    if (has_form(&either->table->rows[i], value)) return &either->table->rows[i];
  return NULL;
}

static bool read_field(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                       void *field) {
  if (takes_map(row->kind) && value->type != TP_VALUE_MAP) return tp_refuse_form(reader, place, row, value);
  switch (row->kind) {
  case TP_KIND_LIST: return read_list(reader, place, row, value, field);
  case TP_KIND_DICTIONARY: return read_dictionary(reader, place, row, value, field);
  case TP_KIND_GROUP:
    tp_table_default(row->table, field);
    if (row->flags & TP_OPTIONAL) *(bool *)field = true;
    return read_members(reader, place, row->table, value, NULL, field);
  case TP_KIND_VARIANT: return read_variant(reader, place, row, value, field);
  case TP_KIND_EITHER: {
    const tp_parameter *chosen = tp_form_of(row, value);
    if (!chosen) return tp_refuse_form(reader, place, row, value);
    return read_field(reader, place, chosen, value, choose(row, chosen, field));
  }
  default: return tp_read_leaf(reader, place, row, value, field);
  }
}

bool tp_read_field(const tp_reader *reader, const tp_parameter *row, const tp_value *value, void *field) {
  tp_parameter_default(row, field);
  tp_place place = {NULL, row->name, 0};
  return tp_value_is_absent(value) || read_field(reader, row->name ? &place : NULL, row, value, field);
}

bool tp_read_table(const tp_reader *reader, const tp_table *table, const tp_value *map, void *values) {
  tp_table_default(table, values);
  return tp_read_over_defaults(reader, table, map, values);
}

bool tp_read_over_defaults(const tp_reader *reader, const tp_table *table, const tp_value *map, void *values) {
  if (tp_value_is_absent(map)) map = NULL;
  if (map && map->type != TP_VALUE_MAP)
    return tp_refuse(reader, NULL, "must be a map, not %s", tp_value_type_name(map));
  return read_members(reader, NULL, table, map, reader->ignored, values);
}
