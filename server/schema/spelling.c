#include "server/schema/spelling.h"

#include "server/schema/definitions.h"
#include "server/schema/place.h"

#include <string.h>

enum { MOST_TABLES = 128 };

// The tables that a map, or each map in a list, may be read by.
typedef struct readings {
  const tp_table *tables[MOST_TABLES];
  uint32_t count;
  const tp_table *types; // if it is a variant, and so has a "type"
  bool has_known_type;
  bool is_open; // it may have other names too
} readings;

static void add_table(readings *found, const tp_table *table) {
  if (found->count < MOST_TABLES)
    found->tables[found->count++] = table;
  else
    found->is_open = true;
}

static void add_row(readings *found, const tp_parameter *row, const tp_value *map) {
  uint32_t offset;
  const char *type = row->kind == TP_KIND_VARIANT ? tp_value_text(tp_value_get(map, "type")) : NULL;
  const tp_parameter *chosen = type ? tp_table_find(row->table, type, strlen(type), &offset) : NULL;
  if (row->kind == TP_KIND_VARIANT) found->types = row->table;
  found->has_known_type |= chosen != NULL;
  if (row->kind == TP_KIND_GROUP || chosen)
    add_table(found, chosen ? chosen->table : row->table);
  else if (row->kind == TP_KIND_LIST)
    add_row(found, row->item, map);
  else if (row->kind == TP_KIND_VARIANT || row->kind == TP_KIND_EITHER)
    for (uint32_t i = 0; i < row->table->count; i++) add_row(found, &row->table->rows[i], map);
  else
    found->is_open |= row->kind == TP_KIND_ANY || row->kind == TP_KIND_DICTIONARY || row->kind == TP_KIND_KEYS ||
                      row->kind == TP_KIND_ROTATION || row->width;
}

static const tp_parameter *find_row(const tp_table *table, const char *name) {
  uint32_t offset;
  return table->count ? tp_table_find(table, name, strlen(name), &offset) : NULL;
}

static bool check_map(const readings *known, const tp_place *place, const tp_value *map, tp_error *error);

// The value, or an item of the value, of the member of that name in a map that is read by `outer`.
static bool check_value(const readings *outer, const char *name, const tp_place *place, const tp_value *value,
                        tp_error *error) {
  for (uint32_t i = 0; value->type == TP_VALUE_LIST && i < value->count; i++)
    if (!check_value(outer, name, &(tp_place){place, NULL, i}, &value->items[i], error)) return false;
  if (value->type != TP_VALUE_MAP) return true;
  readings inner = {0};
  for (uint32_t i = 0; i < outer->count; i++) {
    const tp_parameter *row = find_row(outer->tables[i], name);
    if (row) add_row(&inner, row, value);
  }
  const char *type = tp_value_text(tp_value_get(value, "type"));
  if (inner.types && type && !inner.has_known_type && !strchr(type, '$'))
    return tp_refuse_name(&(tp_reader){.error = error, .noun = "type"}, place, inner.types, type);
  return inner.is_open || !inner.count || check_map(&inner, place, value, error);
}

static bool takes(const tp_parameter *row, const tp_value *value, tp_error *error) {
  tp_arena arena = {0};
  void *field = tp_arena_allocate(&arena, 1, tp_parameter_size(row) + 1);
  bool taken = field ? tp_read_field(&(tp_reader){&arena, .error = error}, row, value, field) : tp_out_of_memory(error);
  tp_arena_free(&arena);
  return taken;
}

// A word or a switch must suit one of the rows of its name. Numbers are left alone, as they may be samples.
static bool check_word(const readings *known, const tp_place *place, const tp_member *member, tp_error *error) {
  if (member->value.type != TP_VALUE_BOOLEAN && (!tp_value_text(&member->value) || strchr(member->value.string, '$')))
    return true;
  const tp_parameter *refusing = NULL;
  for (uint32_t i = 0; i < known->count; i++) {
    const tp_parameter *row = find_row(known->tables[i], member->key);
    tp_error unread = {0};
    bool suits = row && takes(row, &member->value, &unread);
    tp_error_clear(&unread);
    if (suits) return true;
    if (!refusing) refusing = row;
  }
  if (!refusing || takes(refusing, &member->value, error)) return true;
  char cause[TP_MESSAGE_SIZE];
  memcpy(cause, error->message, sizeof cause);
  return tp_refuse(&(tp_reader){.error = error}, place, "%s", cause);
}

static bool check_map(const readings *known, const tp_place *place, const tp_value *map, tp_error *error) {
  for (const tp_member *member = map->members; member < map->members + map->count; member++) {
    bool is_known = known->types && strcmp(member->key, "type") == 0;
    for (uint32_t i = 0; !is_known && i < known->count; i++) is_known = find_row(known->tables[i], member->key);
    if (!is_known)
      return tp_refuse_name_among(&(tp_reader){.error = error}, place, known->tables, known->count, member->key);
    if (!check_word(known, place, member, error) ||
        !check_value(known, member->key, &(tp_place){place, member->key, 0}, &member->value, error))
      return false;
  }
  return true;
}

bool tp_check_spelling(const tp_value *parameters, bool changes, tp_error *error) {
  if (!tp_value_is(parameters, TP_VALUE_MAP))
    return tp_refuse_form(&(tp_reader){.error = error}, NULL, &(tp_parameter){.kind = TP_KIND_GROUP}, parameters);
  readings known = {0};
  for (const tp_object_type *const *type = tp_object_types; changes && *type; type++) {
    add_table(&known, (*type)->table);
    if (tp_type_with_clones(*type)) add_table(&known, tp_type_with_clones(*type)->table);
  }
  if (!changes) {
    const tp_object_type *type = tp_read_object_type(parameters, error);
    if (!type) return false;
    add_table(&known, type->table);
  }
  return check_map(&known, NULL, parameters, error);
}
