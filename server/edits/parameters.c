// The edit that changes an object's parameters.
#include "server/edits/edits.h"

#include "server/document/document.h"
#include "server/edits/rules.h"
#include "server/schema/merge.h"

#include <stdlib.h>

// Follows a dotted path as far as there are maps.
static const tp_value *value_at_path(const tp_value *map, const char *path) {
  size_t length = strcspn(path, ".");
  for (uint32_t i = 0; tp_value_is(map, TP_VALUE_MAP) && i < map->count; i++) {
    const tp_member *member = &map->members[i];
    if (strncmp(member->key, path, length) != 0 || member->key[length]) continue;
    return path[length] ? value_at_path(&member->value, path + length + 1) : &member->value;
  }
  return NULL;
}

static bool check_unkeyed(const tp_value *source, const tp_value *changes, tp_error *error) {
  const tp_value *keys = tp_value_get(source, "keys"), *new_keys = tp_value_get(changes, "keys");
  if (!keys || tp_value_is(new_keys, TP_VALUE_NIL)) return true;
  for (uint32_t i = 0; i < keys->count; i++) {
    const char *path = keys->members[i].key;
    if (keys->members[i].value.type != TP_VALUE_NIL && value_at_path(changes, path) && !tp_value_get(new_keys, path))
      return tp_invalid(
          error, "%s: is keyed, so it cannot be set; change its keys, or set them to nil to take them off", path);
  }
  return true;
}

static bool check_identity(const tp_definition *definition, const tp_value *changes, tp_error *error) {
  const char *fixed[][3] = {{"name", definition->parameters->name, "use object.rename"},
                            {"type", definition->type->name, "remove the object and add another"}};
  for (size_t i = 0; i < sizeof fixed / sizeof fixed[0]; i++) {
    const tp_value *given = tp_value_get(changes, fixed[i][0]);
    if (given && !(tp_value_text(given) && strcmp(given->string, fixed[i][1]) == 0))
      return tp_invalid(error, "%s: cannot be changed; %s", fixed[i][0], fixed[i][2]);
  }
  return true;
}

// An initial state would hide a new authored pose.
static bool clear_initial_state(const tp_call *call, const tp_table *table, const tp_value *changes, tp_value *merged) {
  static const tp_member cleared = {.key = "initial_state"};
  bool moves = tp_value_get(changes, "position") || tp_value_get(changes, "rotation");
  if (!moves || !tp_value_get(merged, cleared.key) || tp_value_get(changes, cleared.key)) return true;
  tp_warn(call->error, "setting the authored pose cleared the initial state");
  tp_value clearing = {.type = TP_VALUE_MAP, .count = 1, .members = &cleared};
  return tp_merge(call->arena, table, merged, &clearing, merged);
}

static tp_definition *changed(const tp_call *call, const tp_definition *old, const tp_value *changes) {
  const tp_table *table = old->type->table;
  tp_value *source = tp_parse_source(old), merged;
  tp_definition *definition = NULL;
  if (!source || !tp_merge(call->arena, table, source, changes, &merged) ||
      !clear_initial_state(call, table, changes, &merged))
    (void)tp_out_of_memory(call->error);
  else if (check_unkeyed(source, changes, call->error))
    definition = tp_build_definition(call->editing->edit, &merged, NULL, tp_definition_owner(old),
                                     &call->editing->memory_left, call->error);
  bool rewrites_rule = old->type == &tp_rule_type && (tp_value_get(changes, "when") || tp_value_get(changes, "do"));
  if (definition && rewrites_rule && !tp_check_rule(&merged, call->error)) {
    tp_definition_release(definition);
    definition = NULL;
  }
  free(source);
  return definition;
}

// The document's object differs from the present one once a rule has changed it. Its warnings would be repeats.
static bool change_authored(const tp_call *call, const tp_definition *old, const tp_value *changes,
                            tp_definition **authored) {
  tp_error error = {0};
  tp_call quiet = *call;
  quiet.error = &error;
  *authored = changed(&quiet, old, changes);
  if (!*authored)
    tp_error_set(call->error, error.code, "as the document has it, without what rules changed: %s", error.message);
  tp_error_clear(&error);
  return *authored;
}

static bool set_definitions(const tp_call *call, const tp_definition *old, const tp_value *changes, uint32_t over) {
  tp_edit *edit = call->editing->edit;
  if (!check_identity(old, changes, call->error)) return false;
  tp_definition *present = changed(call, old, changes), *authored = NULL;
  if (!present) return false;
  const tp_definition *old_authored = call->editing->authored ? tp_edit_authored(edit, old->parameters->name) : NULL;
  if (old_authored == old) authored = tp_definition_retain(present);
  bool set = (authored || !old_authored || change_authored(call, old_authored, changes, &authored)) &&
             tp_edit_set(edit, present, authored, over, call->error);
  tp_definition_release(present);
  tp_definition_release(authored);
  return set;
}

bool tp_set_object(const tp_call *call, const char *name, const tp_value *changes, uint32_t over) {
  uint32_t first_warning = call->error->warning_count;
  const tp_definition *old = tp_edited_object(call, name);
  return old && tp_blame_object(call, name, first_warning, set_definitions(call, old, changes, over));
}

typedef struct set_arguments {
  const char *object;
  int64_t over;
} set_arguments;

static const tp_parameter set_rows[] = {
    TP_OBJECT_ROW(set_arguments),
    {.name = "parameters", .kind = TP_KIND_ANY, .flags = TP_REQUIRED, .help = "A map of the parameters to change."},
    TP_ROW(INTEGER, set_arguments, over, TP_RANGE(0, 1e9), .unit = "steps",
           .help = "Reaches the values linearly in this many steps."),
};
static const tp_table set_table = TP_TABLE(set_arguments, set_rows);

static bool set_object(tp_call *call) {
  const set_arguments *arguments = call->arguments;
  const tp_value *changes = tp_value_get(call->given, "parameters");
  if (changes->type != TP_VALUE_MAP)
    return tp_invalid(call->error, "parameters: must be a map, not %s", tp_value_type_name(changes));
  return tp_set_object(call, arguments->object, changes, (uint32_t)arguments->over);
}

const tp_method tp_object_set_method = {
    "object.set",
    "Merges into an object's parameters. Lists, `user` and a map whose `type` changes are replaced; nil restores a "
    "default.",
    &set_table, TP_EDIT_FLAGS | TP_METHOD_ADDS, set_object};
