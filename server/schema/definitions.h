// Objects' definitions from their parameters, and back. A definition keeps the parameters as the user wrote them, so
// the server holds nothing for each object.
#pragma once

#include "protocol/writer.h"
#include "solver/model/definition.h"

// What a definition is read with.
typedef struct tp_definition_context {
  struct tp_mesh *(*find_mesh)(const void *meshes, const char *name);
  const void *meshes;
  tp_error *error;
} tp_definition_context;

// Reads a map of parameters, and leaves the building to the caller. `owner` is 0 unless the object is transient. An
// object without a name gets `spare_name`, which may be NULL if it has one.
tp_definition *tp_read_definition(const tp_definition_context *context, const tp_value *parameters,
                                  const char *spare_name, uint64_t owner);

// Builds it, unless its elements would need more than `memory_left` bytes, from which it takes what they will need.
// 0 there means no limit.
bool tp_build_within(tp_definition *definition, tp_build_options options, size_t *memory_left, tp_error *error);

// The type that the parameters name. NULL, with the error, if there is none such.
const tp_object_type *tp_read_object_type(const tp_value *parameters, tp_error *error);

uint64_t tp_definition_owner(const tp_definition *definition);

// Fills two overwrites that give a member of one of its groups that value, whose field lies at the offset: one for the
// field, and one for the source. False unless the member was written as a real number, and so has room there.
bool tp_plan_overwrites(const tp_definition *definition, const char *group, const char *member, size_t offset,
                        double value, tp_overwrite overwrites[2]);

// The parameters as they were written: appended to the buffer, or as a tree to free(), NULL when memory runs out.
void tp_write_source(tp_buffer *out, const tp_definition *definition);
tp_value *tp_parse_source(const tp_definition *definition);
