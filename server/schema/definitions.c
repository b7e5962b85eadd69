#include "server/schema/definitions.h"

#include "protocol/parse.h"
#include "protocol/scan.h"
#include "server/schema/place.h"

typedef struct source {
  uint64_t owner;
  uint8_t parameters[]; // MessagePack
} source;

const tp_object_type *tp_read_object_type(const tp_value *parameters, tp_error *error) {
  tp_reader reader = {.error = error};
  if (!tp_value_is(parameters, TP_VALUE_MAP)) {
    tp_refuse_form(&reader, NULL, &(tp_parameter){.kind = TP_KIND_GROUP}, parameters);
    return NULL;
  }
  uint32_t offset;
  const tp_parameter *row = tp_table_find(tp_object_types[0]->table, "type", strlen("type"), &offset);
  int index = 0;
  const tp_value *type = tp_value_get(parameters, "type");
  if (!tp_value_is_absent(type) && !tp_read_field(&reader, row, type, &index)) return NULL;
  const tp_object_type *cloned = tp_type_with_clones(tp_object_types[index]);
  return cloned && !tp_value_is_absent(tp_value_get(parameters, "clones")) ? cloned : tp_object_types[index];
}

// The source has the name first, and no nil.
static bool keep_source(tp_definition *definition, const tp_value *parameters, uint64_t owner) {
  tp_buffer out = {0};
  tp_buffer_append(&out, &(source){owner}, sizeof(source));
  size_t mark = tp_write_begin_map(&out), count = 1;
  tp_write_text_member(&out, "name", definition->parameters->name);
  for (uint32_t i = 0; i < parameters->count; i++) {
    const tp_member *member = &parameters->members[i];
    if (member->value.type == TP_VALUE_NIL || strcmp(member->key, "name") == 0) continue;
    tp_write_text(&out, member->key);
    tp_write_value(&out, &member->value);
    count++;
  }
  tp_write_end(&out, mark, count);
  definition->source = out.failed ? NULL : tp_arena_copy(&definition->arena, out.data, out.size);
  definition->source_size = out.size;
  tp_buffer_free(&out);
  return definition->source;
}

static bool fill(const tp_definition_context *context, tp_definition *definition, const tp_value *parameters,
                 const char *spare_name, uint64_t owner) {
  tp_reader reader = {
      .arena = &definition->arena, .error = context->error, .find_mesh = context->find_mesh, .meshes = context->meshes};
  tp_common_parameters *common = definition->parameters;
  if (!tp_read_over_defaults(&reader, definition->type->table, parameters, common)) return false;
  if (!common->name && !spare_name) return tp_invalid(context->error, "missing parameter \"name\"");
  if (!common->name) common->name = tp_arena_text(&definition->arena, spare_name, strlen(spare_name));
  return (common->name && keep_source(definition, parameters, owner)) || tp_out_of_memory(context->error);
}

tp_definition *tp_read_definition(const tp_definition_context *context, const tp_value *parameters,
                                  const char *spare_name, uint64_t owner) {
  const tp_object_type *type = tp_read_object_type(parameters, context->error);
  if (!type) return NULL;
  tp_definition *definition = tp_definition_create(type);
  if (definition ? fill(context, definition, parameters, spare_name, owner) : tp_out_of_memory(context->error))
    return definition;
  tp_definition_release(definition);
  return NULL;
}

bool tp_build_within(tp_definition *definition, tp_build_options options, size_t *memory_left, tp_error *error) {
  enum { BYTES_PER_ELEMENT = 1000 };
  size_t replaced = options.previous ? options.previous->element_count : 0;
  size_t affordable = replaced + *memory_left / BYTES_PER_ELEMENT;
  bool capped = *memory_left && affordable < options.max_elements;
  if (capped) options.max_elements = (uint32_t)affordable;
  if (!tp_definition_build(definition, &options, error)) {
    if (capped && error->code == TP_ERROR_TOO_LARGE && strstr(error->message, "--max-elements"))
      tp_error_set(error, TP_ERROR_TOO_LARGE, "it has more elements than the %zu that --max-memory leaves room for",
                   affordable);
    return false;
  }
  size_t needed = definition->element_count > replaced ? (definition->element_count - replaced) * BYTES_PER_ELEMENT : 0;
  if (*memory_left) *memory_left = *memory_left > needed ? *memory_left - needed : 1;
  return true;
}

uint64_t tp_definition_owner(const tp_definition *definition) { return ((const source *)definition->source)->owner; }

static const uint8_t *skip_value(const uint8_t *at, const uint8_t *end) {
  for (uint64_t left = 1; left; left--) {
    tp_token token = {0};
    tp_token_read(at, (size_t)(end - at), &token);
    at += token.head + token.payload;
    left += token.children;
  }
  return at;
}

// The value of that key, in whole MessagePack; NULL if there is none.
static const uint8_t *find_packed(const uint8_t *at, const uint8_t *end, const char *key) {
  tp_token map, name;
  if (!at || tp_token_read(at, (size_t)(end - at), &map) != TP_COMPLETE || map.type != TP_VALUE_MAP) return NULL;
  size_t length = strlen(key);
  at += map.head;
  for (uint64_t i = 0; i < map.children && tp_token_read(at, (size_t)(end - at), &name) == TP_COMPLETE; i += 2) {
    const uint8_t *text = at + name.head;
    if (name.payload == length && memcmp(text, key, length) == 0) return text + length;
    at = skip_value(text + name.payload, end);
  }
  return NULL;
}

bool tp_plan_overwrites(const tp_definition *definition, const char *group, const char *member, size_t offset,
                        double value, tp_overwrite overwrites[2]) {
  enum { PACKED_DOUBLE = 0xcb };
  const uint8_t *end = (const uint8_t *)definition->source + definition->source_size;
  const uint8_t *at =
      find_packed(find_packed(((const source *)definition->source)->parameters, end, group), end, member);
  if (!at || *at != PACKED_DOUBLE) return false;
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  overwrites[0].place = (char *)definition->parameters + offset;
  memcpy(overwrites[0].bytes, &bits, sizeof bits);
  overwrites[1].place = (uint8_t *)at + 1;
  for (size_t i = 0; i < sizeof bits; i++) overwrites[1].bytes[i] = (uint8_t)(bits >> (56 - 8 * i));
  return true;
}

void tp_write_source(tp_buffer *out, const tp_definition *definition) {
  tp_buffer_append(out, ((const source *)definition->source)->parameters, definition->source_size - sizeof(source));
}

tp_value *tp_parse_source(const tp_definition *definition) {
  tp_problem problem;
  return tp_parse_msgpack(((const source *)definition->source)->parameters, definition->source_size - sizeof(source),
                          NULL, &problem);
}
