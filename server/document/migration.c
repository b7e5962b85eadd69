#include "server/document/migration.h"

#include "protocol/parse.h"
#include "protocol/scan.h"
#include "protocol/writer.h"
#include "solver/core/index_map.h"
#include "solver/core/random.h"

#include <string.h>

typedef struct named_type {
  const char *name, *type;
} named_type;

// A change names only its object, so the types of objects are noted as they are met.
typedef struct migration {
  tp_arena *arena;
  const tp_scene *scene; // for those that are not; or NULL
  TP_ARRAY(named_type) types;
  tp_index_map names;
  bool keeps_defaults; // of format 1
  bool has_no_calls;   // so no type will be asked for
  bool failed;
} migration;

typedef tp_value rewrite(migration *at, tp_value value);

static bool says(const tp_value *value, const char *text) {
  return tp_value_text(value) && strcmp(value->string, text) == 0;
}

// A copy of the map with that member replaced or added.
static tp_value with(migration *at, tp_value map, const char *key, tp_value value) {
  tp_member *members = TP_NEW(at->arena, tp_member, (size_t)map.count + 1);
  at->failed |= !members;
  if (!members) return map;
  uint32_t place = map.count;
  for (uint32_t i = 0; i < map.count; i++) {
    members[i] = map.members[i];
    if (strcmp(members[i].key, key) == 0) place = i;
  }
  members[place] = (tp_member){key, value};
  return (tp_value){.type = TP_VALUE_MAP, .count = map.count + (place == map.count), .members = members};
}

static tp_value in_member(migration *at, tp_value map, const char *key, rewrite *change) {
  const tp_value *member = tp_value_get(&map, key);
  return member ? with(at, map, key, change(at, *member)) : map;
}

static tp_value in_each_item(migration *at, tp_value map, const char *key, rewrite *change) {
  const tp_value *list = tp_value_get(&map, key);
  if (!tp_value_is(list, TP_VALUE_LIST)) return map;
  tp_value *items = TP_NEW(at->arena, tp_value, list->count);
  at->failed |= !items;
  for (uint32_t i = 0; items && i < list->count; i++) items[i] = change(at, list->items[i]);
  return items ? with(at, map, key, (tp_value){.type = TP_VALUE_LIST, .count = list->count, .items = items}) : map;
}

static const char *type_of(const tp_value *parameters) {
  const char *type = tp_value_text(tp_value_get(parameters, "type"));
  return type ? type : "rigid";
}

static named_type *find_noted(const migration *at, const char *name) {
  uint64_t key = tp_random_mix_text(0, name);
  for (uint32_t probe = 0, index; (index = tp_index_map_next(&at->names, key, &probe)) != TP_NONE;)
    if (strcmp(at->types.items[index].name, name) == 0) return &at->types.items[index];
  return NULL;
}

static void note_type(migration *at, const tp_value *parameters) {
  const char *name = tp_value_text(tp_value_get(parameters, "name")), *type = type_of(parameters);
  if (!name || at->has_no_calls) return;
  named_type noted = {tp_arena_text(at->arena, name, strlen(name)), tp_arena_text(at->arena, type, strlen(type))};
  at->failed |= !noted.name || !noted.type || !tp_index_map_reserve(&at->names, (size_t)at->types.count + 1) ||
                !TP_RESERVE(at->types, (size_t)at->types.count + 1);
  if (at->failed) return;
  named_type *known = find_noted(at, name);
  if (!known) tp_index_map_add(&at->names, tp_random_mix_text(0, name), at->types.count);
  *(known ? known : &at->types.items[at->types.count++]) = noted;
}

// What a rule calls "$object" is taken to be of the usual type.
static const char *type_named(const migration *at, const char *name) {
  const named_type *known = name ? find_noted(at, name) : NULL;
  const tp_object *object = name && at->scene ? tp_scene_find(at->scene, name) : NULL;
  return known ? known->type : object ? tp_object_definition(object)->type->name : "rigid";
}

// ---- What has changed since format 1

static rewrite keep_hull;
static tp_value keep_hull_of_part(migration *at, tp_value part) { return in_member(at, part, "shape", keep_hull); }

// The fit `auto` never gave more than one hull for a mesh. Whether it gave that, a compound or the surface depends on
// modes that are set later, so it stays `auto`.
static tp_value keep_hull(migration *at, tp_value shape) {
  const tp_value *fit = tp_value_get(&shape, "fit");
  bool is_auto = fit ? fit->type == TP_VALUE_NIL || says(fit, "auto") : says(tp_value_get(&shape, "type"), "mesh");
  if (is_auto && !tp_value_get(&shape, "max_parts"))
    shape = with(at, shape, "max_parts", (tp_value){.type = TP_VALUE_INTEGER, .integer = 1});
  return in_each_item(at, shape, "parts", keep_hull_of_part);
}

static tp_value keep_shell_mass(migration *at, tp_value pieces) {
  if (tp_value_is_absent(tp_value_get(&pieces, "thickness")) || tp_value_get(&pieces, "weigh_hulls")) return pieces;
  return with(at, pieces, "weigh_hulls", (tp_value){.type = TP_VALUE_BOOLEAN, .boolean = true});
}

static tp_value renamed(migration *at, tp_value map, const char *key, const char *new_key, tp_value value) {
  tp_value copy = with(at, map, key, value);
  for (uint32_t i = 0; !at->failed && i < copy.count; i++)
    if (strcmp(copy.members[i].key, key) == 0) ((tp_member *)copy.members)[i].key = new_key;
  return copy;
}

static tp_value list_of(const tp_value *items, uint32_t count) {
  return (tp_value){.type = TP_VALUE_LIST, .count = count, .items = items};
}

// A joint's held its stretch; and then its length, three angles and two frames.
static tp_value split_joint_state(migration *at, tp_value state, tp_value plastic) {
  enum { LENGTH = 1, ANGLES, FRAMES = 5, NUMBERS = 19, HOLD = 1 + NUMBERS - FRAMES };
  if (plastic.type != TP_VALUE_LIST || (plastic.count != 1 && plastic.count != NUMBERS))
    return renamed(at, state, "plastic", "hold", plastic);
  state = renamed(at, state, "plastic", "stretch", plastic.items[0]);
  tp_value *hold = TP_NEW(at->arena, tp_value, HOLD);
  at->failed |= !hold;
  if (!hold || plastic.count == 1) return state;
  hold[0] = plastic.items[LENGTH];
  memcpy(hold + 1, plastic.items + FRAMES, (HOLD - 1) * sizeof *hold);
  return with(at, with(at, state, "hold", list_of(hold, HOLD)), "turns", list_of(plastic.items + ANGLES, 3));
}

// Packed numbers are little-endian doubles.
static tp_value unpacked(migration *at, tp_value numbers) {
  if (numbers.type != TP_VALUE_BYTES || numbers.count % sizeof(double)) return numbers;
  uint32_t count = numbers.count / sizeof(double);
  tp_value *items = TP_NEW(at->arena, tp_value, count);
  at->failed |= !items;
  for (uint32_t i = 0; items && i < count; i++) {
    items[i].type = TP_VALUE_REAL;
    memcpy(&items[i].real, numbers.bytes + i * sizeof(double), sizeof(double));
  }
  return items ? list_of(items, count) : numbers;
}

// One list, `plastic`, stood for whatever lasting change the type has.
static tp_value move_plastic(migration *at, const char *type, tp_value owner, const char *key) {
  const tp_value *state = tp_value_get(&owner, key), *plastic = tp_value_get(state, "plastic");
  if (!plastic) return owner;
  if (strcmp(type, "joint") == 0) return with(at, owner, key, split_joint_state(at, *state, unpacked(at, *plastic)));
  return with(at, owner, key,
              renamed(at, *state, "plastic", strcmp(type, "particles") == 0 ? "links" : "dents", *plastic));
}

// `whole` tells all of an object's parameters from a change of some. A body of clones has no thickness.
static tp_value keep_thickness(migration *at, tp_value parameters, bool whole) {
  const tp_value *thickness = tp_value_get(&parameters, "thickness");
  bool left_out = thickness ? thickness->type == TP_VALUE_NIL : whole;
  if (!left_out || !tp_value_is_absent(tp_value_get(&parameters, "clones"))) return parameters;
  return with(at, parameters, "thickness", (tp_value){.type = TP_VALUE_REAL, .real = 0.02});
}

// Each point of a mesh had its own clone. States, pins and other objects go by those clones' numbers.
static tp_value keep_seams(migration *at, tp_value parameters) {
  if (!says(tp_value_get(tp_value_get(&parameters, "clones"), "type"), "mesh") || tp_value_get(&parameters, "weld"))
    return parameters;
  return with(at, parameters, "weld", (tp_value){.type = TP_VALUE_BOOLEAN, .boolean = false});
}

static rewrite migrate_call;

static tp_value migrate_parameters(migration *at, const char *type, tp_value parameters, bool whole) {
  if (strcmp(type, "rule") == 0) return in_each_item(at, parameters, "do", migrate_call);
  parameters = move_plastic(at, type, parameters, "initial_state");
  if (!at->keeps_defaults) return parameters;
  if (strcmp(type, "rigid") == 0)
    return in_member(at, in_member(at, parameters, "shape", keep_hull), "pieces", keep_shell_mass);
  return strcmp(type, "soft") == 0 ? keep_seams(at, keep_thickness(at, parameters, whole)) : parameters;
}

// ---- Where parameters are stored

static tp_value migrate_object(migration *at, tp_value object) {
  note_type(at, &object);
  return migrate_parameters(at, type_of(&object), object, true);
}

static tp_value migrate_arguments(migration *at, const tp_value *method, tp_value arguments) {
  if (says(method, "object.add")) return in_each_item(at, arguments, "objects", migrate_object);
  if (says(method, "scene.batch")) return in_each_item(at, arguments, "calls", migrate_call);
  const tp_value *changes = tp_value_get(&arguments, "parameters");
  if (!says(method, "object.set") || !changes) return arguments;
  const char *type = type_named(at, tp_value_text(tp_value_get(&arguments, "object")));
  return with(at, arguments, "parameters", migrate_parameters(at, type, *changes, false));
}

static tp_value migrate_call(migration *at, tp_value call) {
  const tp_value *arguments = tp_value_get(&call, "arguments");
  if (!arguments) return call;
  return with(at, call, "arguments", migrate_arguments(at, tp_value_get(&call, "method"), *arguments));
}

static bool finish(migration *at) {
  free(at->types.items);
  tp_index_map_free(&at->names);
  return !at->failed;
}

// A rule may come before the objects that it changes, so all are noted first.
bool tp_migrate_document(const tp_value *document, bool keeps_defaults, tp_arena *arena, tp_value *migrated) {
  migration at = {.arena = arena, .keeps_defaults = keeps_defaults, .has_no_calls = true};
  const tp_value *objects = tp_value_get(document, "objects");
  for (uint32_t i = 0; tp_value_at(objects, i); i++)
    at.has_no_calls &= strcmp(type_of(tp_value_at(objects, i)), "rule") != 0;
  for (uint32_t i = 0; tp_value_at(objects, i) && !at.has_no_calls; i++) note_type(&at, tp_value_at(objects, i));
  *migrated = in_each_item(&at, *document, "objects", migrate_object);
  return finish(&at);
}

static tp_value migrate_saved_object(migration *at, tp_value saved) {
  const tp_value *present = tp_value_get(&saved, "present");
  saved = move_plastic(at, type_of(tp_value_is(present, TP_VALUE_MAP) ? present : tp_value_get(&saved, "authored")),
                       saved, "state");
  return in_member(at, in_member(at, saved, "authored", migrate_object), "present", migrate_object);
}

bool tp_migrate_save(const tp_value *save, tp_arena *arena, tp_value *migrated) {
  migration at = {.arena = arena, .keeps_defaults = true};
  const tp_value *objects = tp_value_get(save, "objects");
  for (uint32_t i = 0; tp_value_at(objects, i); i++) {
    note_type(&at, tp_value_get(tp_value_at(objects, i), "authored"));
    note_type(&at, tp_value_get(tp_value_at(objects, i), "present"));
  }
  *migrated = in_each_item(&at, *save, "objects", migrate_saved_object);
  return finish(&at);
}

// Each call is a list [step, owner, method, arguments].
void tp_migrate_calls(const uint8_t *calls, size_t size, const tp_scene *scene, tp_buffer *out) {
  enum { METHOD = 2, ARGUMENTS, LENGTH };
  tp_arena arena = {0};
  migration at = {.arena = &arena, .scene = scene, .keeps_defaults = true};
  tp_problem problem = {0};
  for (tp_scan scan; size && !at.failed; calls += scan.size, size -= scan.size) {
    tp_scan_reset(&scan);
    if (tp_scan_advance(&scan, calls, size, &tp_no_limits, &problem) != TP_COMPLETE) break;
    size_t bytes;
    tp_value *call = tp_parse_scanned(calls, scan.size, &bytes, &problem);
    if (tp_value_is(call, TP_VALUE_LIST) && call->count == LENGTH) {
      tp_value items[LENGTH];
      memcpy(items, call->items, sizeof items);
      items[ARGUMENTS] = migrate_arguments(&at, &items[METHOD], items[ARGUMENTS]);
      tp_write_value(out, &(tp_value){.type = TP_VALUE_LIST, .count = LENGTH, .items = items});
    } else {
      at.failed |= !call && problem.too_large;
      tp_buffer_append(out, calls, scan.size);
    }
    free(call);
  }
  tp_buffer_append(out, calls, size);
  out->failed |= !finish(&at);
  tp_arena_free(&arena);
}
