#include "server/schema/definitions.h"

#include "protocol/parse.h"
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
  if (!tp_read_table(&reader, definition->type->table, parameters, common)) return false;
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

void tp_write_source(tp_buffer *out, const tp_definition *definition) {
  tp_buffer_append(out, ((const source *)definition->source)->parameters, definition->source_size - sizeof(source));
}

tp_value *tp_parse_source(const tp_definition *definition) {
  tp_problem problem;
  return tp_parse_msgpack(((const source *)definition->source)->parameters, definition->source_size - sizeof(source),
                          NULL, &problem);
}
