#include "server/methods/describe.h"

#include "server/assets/meshes.h"
#include "server/schema/printer.h"
#include "server/schema/reader.h"
#include "solver/step/settings.h"

// The tables that are being described, innermost first: a compound's parts have shapes of their own.
typedef struct enclosing {
  const struct enclosing *outer;
  const tp_parameter *row;
} enclosing;

static void describe_row(tp_buffer *out, tp_arena *arena, const tp_parameter *row, const enclosing *outer);

static uint32_t describe_members(tp_buffer *out, tp_arena *arena, const tp_table *table, const enclosing *outer) {
  uint32_t count = 0;
  for (uint32_t i = 0; table && i < table->count; i++) {
    const tp_parameter *row = &table->rows[i];
    if (row->flags & TP_INLINE) {
      count += describe_members(out, arena, row->table, outer);
      continue;
    }
    tp_write_text(out, row->name);
    describe_row(out, arena, row, outer);
    count++;
  }
  return count;
}

static void describe_table(tp_buffer *out, tp_arena *arena, const tp_table *table, const enclosing *outer) {
  size_t mark = tp_write_begin_map(out);
  tp_write_end(out, mark, describe_members(out, arena, table, outer));
}

static uint32_t describe_text(tp_buffer *out, const char *key, const char *text) {
  if (text) tp_write_text_member(out, key, text);
  return text != NULL;
}

static uint32_t describe_flags(tp_buffer *out, uint32_t flags) {
  static const struct {
    uint32_t flag;
    const char *key;
  } names[] = {{TP_REQUIRED, "required"}, {TP_KEYS, "keys"},
               {TP_NOT_ZERO, "not_zero"}, {TP_ABOVE_MINIMUM, "above_minimum"},
               {TP_COLOR, "color"},       {TP_ONE_FOR_ALL, "one_for_all"},
               {TP_MAP, "map"},           {TP_DIRECTION, "direction"}};
  uint32_t count = 0;
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
    if (!(flags & names[i].flag)) continue;
    tp_write_boolean_member(out, names[i].key, true);
    count++;
  }
  return count;
}

static uint32_t describe_range(tp_buffer *out, const tp_parameter *row) {
  if (row->minimum == 0 && row->maximum == 0) return 0;
  if (isfinite(row->minimum)) tp_write_real_member(out, "minimum", row->minimum);
  if (isfinite(row->maximum)) tp_write_real_member(out, "maximum", row->maximum);
  return (isfinite(row->minimum) != 0) + (isfinite(row->maximum) != 0);
}

static uint32_t describe_default(tp_buffer *out, tp_arena *arena, const tp_parameter *row) {
  if (!row->name || row->kind == TP_KIND_GROUP || (row->flags & TP_REQUIRED)) return 0;
  void *field = tp_arena_allocate(arena, 1, tp_parameter_size(row));
  if (!field) {
    out->failed = true;
    return 0;
  }
  tp_parameter_default(row, field);
  if (!tp_field_is_set(row, field)) return 0;
  tp_write_text(out, "default");
  tp_print_field(out, row, field, NULL);
  return 1;
}

static uint32_t describe_contents(tp_buffer *out, tp_arena *arena, const tp_parameter *row, const enclosing *outer) {
  for (const enclosing *other = outer; other && row->table; other = other->outer)
    if (other->row->table == row->table) return describe_text(out, "same_as", other->row->name);
  enclosing inner = {outer, row};
  if (row->choices) {
    size_t count = 0;
    while (row->choices[count]) count++;
    tp_write_text(out, "choices");
    tp_write_list(out, count);
    for (size_t i = 0; i < count; i++) tp_write_text(out, row->choices[i]);
  } else if (row->item) {
    tp_write_text(out, "item");
    describe_row(out, arena, row->item, outer);
  } else if (row->kind == TP_KIND_EITHER) {
    tp_write_text(out, "forms");
    tp_write_list(out, row->table->count);
    for (uint32_t i = 0; i < row->table->count; i++) describe_row(out, arena, &row->table->rows[i], &inner);
  } else if (row->table || row->kind == TP_KIND_KEYS) {
    tp_write_text(out, row->kind == TP_KIND_VARIANT ? "variants" : "parameters");
    describe_table(out, arena, row->table ? row->table : &tp_key_table, &inner);
  } else {
    return 0;
  }
  return 1;
}

static void describe_row(tp_buffer *out, tp_arena *arena, const tp_parameter *row, const enclosing *outer) {
  static const char *const kinds[] = {
      [TP_KIND_SWITCH] = "switch",     [TP_KIND_INTEGER] = "integer", [TP_KIND_REAL] = "real",
      [TP_KIND_ROTATION] = "rotation", [TP_KIND_CHOICE] = "choice",   [TP_KIND_CHOICES] = "choices",
      [TP_KIND_NAME] = "name",         [TP_KIND_MESH] = "mesh",       [TP_KIND_REFERENCE] = "reference",
      [TP_KIND_LIST] = "list",         [TP_KIND_GROUP] = "group",     [TP_KIND_DICTIONARY] = "dictionary",
      [TP_KIND_VARIANT] = "variant",   [TP_KIND_EITHER] = "either",   [TP_KIND_KEYS] = "keys",
      [TP_KIND_ANY] = "any",
  };
  size_t mark = tp_write_begin_map(out);
  uint32_t count = describe_text(out, "type", kinds[row->kind]);
  if (row->width) {
    tp_write_integer_member(out, "width", row->width);
    count++;
  }
  count += describe_text(out, "unit", row->unit);
  count += describe_range(out, row);
  count += describe_default(out, arena, row);
  count += describe_flags(out, row->flags);
  count += describe_text(out, "excludes", row->excludes);
  count += describe_text(out, "help", row->help);
  tp_write_end(out, mark, count + describe_contents(out, arena, row, outer));
}

static void describe_method(tp_buffer *out, tp_arena *arena, const tp_method *method) {
  static const tp_parameter scene = {.name = "scene", .kind = TP_KIND_NAME, .flags = TP_REQUIRED, .help = "The scene."};
  tp_write_map(out, 4);
  tp_write_text_member(out, "help", method->help);
  tp_write_boolean_member(out, "read_only", method->flags & TP_METHOD_READ_ONLY);
  tp_write_boolean_member(out, "edit", method->flags & TP_METHOD_EDIT);
  tp_write_text(out, "arguments");
  size_t mark = tp_write_begin_map(out);
  uint32_t count = describe_members(out, arena, &(tp_table){&scene, (method->flags & TP_METHOD_SCENE) != 0, 0}, NULL);
  tp_write_end(out, mark, count + describe_members(out, arena, method->arguments, NULL));
}

static void describe_type(tp_buffer *out, tp_arena *arena, const tp_object_type *type) {
  const tp_object_type *cloned = tp_type_with_clones(type);
  tp_write_map(out, cloned ? 3 : 2);
  tp_write_text_member(out, "help", type->help);
  tp_write_text(out, "parameters");
  describe_table(out, arena, type->table, NULL);
  if (!cloned) return;
  tp_write_text(out, "with_clones");
  describe_type(out, arena, cloned);
}

void tp_describe(tp_call *call, const tp_method *const *methods, size_t count) {
  tp_buffer *out = tp_result(call, "methods");
  tp_write_map(out, count);
  for (size_t i = 0; i < count; i++) {
    tp_write_text(out, methods[i]->name);
    describe_method(out, call->arena, methods[i]);
  }
  size_t mark = tp_write_begin_map(tp_result(call, "types")), types = 0;
  for (; tp_object_types[types]; types++) {
    tp_write_text(out, tp_object_types[types]->name);
    describe_type(out, call->arena, tp_object_types[types]);
  }
  tp_write_end(out, mark, types);
  describe_table(tp_result(call, "settings"), call->arena, &tp_settings_table, NULL);
  describe_table(tp_result(call, "mesh"), call->arena, &tp_mesh_table, NULL);
}
