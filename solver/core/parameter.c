#include "solver/core/parameter.h"

#include <string.h>

static uint32_t number_count(const tp_parameter *row) { return row->width ? row->width : 1; }
static const void *member(const void *values, const tp_parameter *row) { return (const char *)values + row->offset; }

// The row that a variant or an either has chosen; NULL if it is optional and was left out.
static const tp_parameter *chosen(const tp_parameter *row, const void *field) {
  int index = *(const int *)field;
  return index < 0 ? NULL : &row->table->rows[index];
}

size_t tp_parameter_size(const tp_parameter *row) {
  switch (row->kind) {
  case TP_KIND_SWITCH: return sizeof(bool);
  case TP_KIND_INTEGER: return sizeof(int64_t) * number_count(row);
  case TP_KIND_REAL: return sizeof(double) * number_count(row);
  case TP_KIND_ROTATION: return sizeof(tp_rotation);
  case TP_KIND_CHOICE: return sizeof(int);
  case TP_KIND_CHOICES: return sizeof(uint32_t);
  case TP_KIND_NAME: return sizeof(const char *);
  case TP_KIND_MESH: return sizeof(tp_mesh_reference);
  case TP_KIND_REFERENCE: return sizeof(tp_reference);
  case TP_KIND_LIST:
  case TP_KIND_KEYS: return sizeof(tp_list);
  case TP_KIND_DICTIONARY: return sizeof(tp_dictionary);
  case TP_KIND_GROUP:
  case TP_KIND_VARIANT:
  case TP_KIND_EITHER: return row->table->size;
  case TP_KIND_ANY: break;
  }
  return 0;
}

void tp_parameter_default(const tp_parameter *row, void *field) {
  bool optional = row->flags & TP_OPTIONAL;
  switch (row->kind) {
  case TP_KIND_SWITCH: *(uint8_t *)field = optional ? TP_UNSWITCHED : row->initial[0] != 0; break;
  case TP_KIND_INTEGER:
    for (uint32_t i = 0; i < number_count(row); i++)
      ((int64_t *)field)[i] = optional ? TP_UNSET : (int64_t)row->initial[i];
    break;
  case TP_KIND_REAL:
    for (uint32_t i = 0; i < number_count(row); i++) ((double *)field)[i] = optional ? NAN : row->initial[i];
    break;
  case TP_KIND_ROTATION: *(tp_rotation *)field = (tp_rotation){.quaternion = TP_DQUAT_IDENTITY}; break;
  case TP_KIND_CHOICE: *(int *)field = optional ? -1 : (int)row->initial[0]; break;
  case TP_KIND_CHOICES: *(uint32_t *)field = (uint32_t)row->initial[0]; break;
  case TP_KIND_NAME: *(const char **)field = row->text; break;
  case TP_KIND_REFERENCE: *(tp_reference *)field = (tp_reference){NULL, -1}; break;
  case TP_KIND_GROUP:
    if (optional) *(bool *)field = false;
    tp_table_default(row->table, field);
    break;
  case TP_KIND_VARIANT:
  case TP_KIND_EITHER:
    tp_table_default(row->table, field);
    *(int *)field = optional ? -1 : 0;
    break;
  default: memset(field, 0, tp_parameter_size(row));
  }
}

// Backwards, so that among alternatives that fill one field the first wins.
void tp_table_default(const tp_table *table, void *values) {
  for (uint32_t i = table->count; i-- > 0;) {
    const tp_parameter *row = &table->rows[i];
    // Most rows are plain numbers, which are filled without a call.
    if (row->kind == TP_KIND_REAL && !row->width)
      *(double *)((char *)values + row->offset) = row->flags & TP_OPTIONAL ? NAN : row->initial[0];
    else
      tp_parameter_default(row, (char *)values + row->offset);
  }
}

static bool is_named(const tp_parameter *row, const char *name, size_t length) {
  size_t same = 0;
  while (same < length && row->name[same] && row->name[same] == name[same]) same++;
  return same == length && !row->name[same];
}

const tp_parameter *tp_table_find(const tp_table *table, const char *name, size_t length, uint32_t *offset) {
  for (const tp_parameter *row = table->rows; row < table->rows + table->count; row++) {
    if (row->flags & TP_INLINE) {
      const tp_parameter *inner = tp_table_find(row->table, name, length, offset);
      if (!inner) continue;
      *offset += row->offset;
      return inner;
    }
    if (length && row->name[0] == name[0] && is_named(row, name, length)) {
      *offset = row->offset;
      return row;
    }
  }
  return NULL;
}

static const tp_parameter *first_with_keys(const tp_parameter *either, uint32_t *offset) {
  for (const tp_parameter *row = either->table->rows; row < either->table->rows + either->table->count; row++) {
    if (!(row->flags & TP_KEYS)) continue;
    *offset += row->offset;
    return row;
  }
  return either;
}

const tp_parameter *tp_table_resolve(const tp_table *table, const void *values, const char *path, uint32_t *offset) {
  *offset = 0;
  for (;;) {
    size_t length = strcspn(path, ".");
    uint32_t inner = 0;
    const tp_parameter *row = tp_table_find(table, path, length, &inner);
    if (!row) return NULL;
    *offset += inner;
    if (!path[length]) return row->kind == TP_KIND_EITHER ? first_with_keys(row, offset) : row;
    if (row->kind == TP_KIND_VARIANT || row->kind == TP_KIND_EITHER) {
      row = chosen(row, (const char *)values + *offset);
      if (!row) return NULL;
      *offset += row->offset;
    }
    if (row->kind != TP_KIND_GROUP) return NULL;
    table = row->table;
    path += length + 1;
  }
}

static bool texts_equal(const char *a, const char *b) { return a == b || (a && b && strcmp(a, b) == 0); }

static bool items_equal(const tp_parameter *item, const void *a, const void *b, uint32_t count) {
  size_t size = tp_parameter_size(item);
  for (uint32_t i = 0; a != b && i < count; i++)
    if (!tp_parameter_equal(item, (const char *)a + i * size, (const char *)b + i * size)) return false;
  return true;
}

static bool lists_equal(const tp_parameter *item, const tp_list *a, const tp_list *b) {
  return a->given == b->given && a->count == b->count && items_equal(item, a->items, b->items, a->count);
}

static bool dictionaries_equal(const tp_parameter *item, const tp_dictionary *a, const tp_dictionary *b) {
  static const tp_parameter name = {.kind = TP_KIND_NAME};
  return lists_equal(item, &a->values, &b->values) && items_equal(&name, a->names, b->names, a->values.count);
}

static bool keys_equal(const tp_list *a, const tp_list *b) {
  if (a->count != b->count) return false;
  const tp_track *left = a->items, *right = b->items;
  for (uint32_t i = 0; i < a->count; i++, left++, right++) {
    if (left->row != right->row || left->offset != right->offset || left->count != right->count) return false;
    for (uint32_t key = 0; key < left->count; key++)
      if (left->times[key] != right->times[key] || left->eases[key] != right->eases[key]) return false;
    if (!items_equal(left->row, left->values, right->values, left->count)) return false;
  }
  return true;
}

static bool groups_equal(const tp_parameter *row, const void *a, const void *b) {
  if ((row->flags & TP_OPTIONAL) && *(const bool *)a != *(const bool *)b) return false;
  for (const tp_parameter *inner = row->table->rows; inner < row->table->rows + row->table->count; inner++)
    if (!tp_parameter_equal(inner, member(a, inner), member(b, inner))) return false;
  return true;
}

bool tp_parameter_equal(const tp_parameter *row, const void *field, const void *other) {
  switch (row->kind) {
  case TP_KIND_ROTATION: {
    static const tp_parameter quaternion = {.kind = TP_KIND_REAL, .width = 4};
    return tp_parameter_equal(&quaternion, field, other);
  }
  case TP_KIND_NAME: return texts_equal(*(const char *const *)field, *(const char *const *)other);
  case TP_KIND_MESH: return ((const tp_mesh_reference *)field)->mesh == ((const tp_mesh_reference *)other)->mesh;
  case TP_KIND_REFERENCE: {
    const tp_reference *a = field, *b = other;
    return texts_equal(a->object, b->object) && a->element == b->element;
  }
  case TP_KIND_LIST: return lists_equal(row->item, field, other);
  case TP_KIND_DICTIONARY: return dictionaries_equal(row->item, field, other);
  case TP_KIND_KEYS: return keys_equal(field, other);
  case TP_KIND_GROUP: return groups_equal(row, field, other);
  case TP_KIND_VARIANT:
  case TP_KIND_EITHER: {
    const tp_parameter *inner = chosen(row, field);
    if (inner != chosen(row, other)) return false;
    return !inner || tp_parameter_equal(inner, member(field, inner), member(other, inner));
  }
  default: return memcmp(field, other, tp_parameter_size(row)) == 0;
  }
}

uint32_t tp_table_compare(const tp_table *table, const void *values, const void *others) {
  uint32_t effects = 0;
  for (const tp_parameter *row = table->rows; row < table->rows + table->count; row++) {
    const void *field = member(values, row), *other = member(others, row);
    if (row->kind == TP_KIND_GROUP) effects |= tp_table_compare(row->table, field, other);
    if ((row->effect & ~effects) && !tp_parameter_equal(row, field, other)) effects |= row->effect;
  }
  return effects;
}

// Most rows are numbers, which are passed over without a call.
static bool may_name(const tp_parameter *row) {
  enum {
    NUMBERS = 1 << TP_KIND_SWITCH | 1 << TP_KIND_INTEGER | 1 << TP_KIND_REAL | 1 << TP_KIND_ROTATION |
              1 << TP_KIND_CHOICE | 1 << TP_KIND_CHOICES
  };
  return !(NUMBERS >> row->kind & 1);
}

static bool visit_field(const tp_parameter *row, const void *field, tp_field_visitor *visit, void *context) {
  switch (row->kind) {
  case TP_KIND_GROUP:
    return ((row->flags & TP_OPTIONAL) && !*(const bool *)field) || tp_table_visit(row->table, field, visit, context);
  case TP_KIND_VARIANT:
  case TP_KIND_EITHER: {
    const tp_parameter *inner = chosen(row, field);
    return !inner || !may_name(inner) || visit_field(inner, member(field, inner), visit, context);
  }
  case TP_KIND_LIST:
  case TP_KIND_DICTIONARY: {
    const tp_list *list = row->kind == TP_KIND_LIST ? field : &((const tp_dictionary *)field)->values;
    if (!list->count || !may_name(row->item)) return true;
    size_t size = tp_parameter_size(row->item);
    for (uint32_t i = 0; i < list->count; i++)
      if (!visit_field(row->item, (const char *)list->items + i * size, visit, context)) return false;
    return true;
  }
  default: return visit(context, row, field);
  }
}

bool tp_table_visit(const tp_table *table, const void *values, tp_field_visitor *visit, void *context) {
  for (const tp_parameter *row = table->rows; row < table->rows + table->count; row++)
    if (may_name(row) && !visit_field(row, member(values, row), visit, context)) return false;
  return true;
}
