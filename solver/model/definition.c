#include "solver/model/animation.h"

#include <string.h>

tp_model *tp_model_create(size_t size) {
  tp_arena arena = {0};
  tp_model *model = tp_arena_allocate(&arena, 1, size);
  if (!model) return NULL;
  model->arena = arena;
  atomic_init(&model->references, 1);
  return model;
}

tp_model *tp_model_retain(tp_model *model) {
  if (model) atomic_fetch_add(&model->references, 1);
  return model;
}

void tp_model_release(tp_model *model) {
  if (!model || atomic_fetch_sub(&model->references, 1) > 1) return;
  if (model->free_others) model->free_others(model);
  tp_ledger_free(&model->ledger);
  tp_arena arena = model->arena;
  tp_arena_free(&arena);
}

bool tp_build_allows(const tp_build *build, double element_count, const char *parameter, tp_error *error) {
  if (element_count > build->max_elements)
    return tp_fail(error, TP_ERROR_TOO_LARGE,
                   "\"%s\" makes %.0f elements, and the scene has room for %u (--max-elements)", parameter,
                   element_count, build->max_elements);
  return element_count < 1 << TP_ELEMENT_BITS ||
         tp_fail(error, TP_ERROR_TOO_LARGE, "\"%s\" makes %.0f elements, and one object holds at most %d", parameter,
                 element_count, (1 << TP_ELEMENT_BITS) - 1);
}

tp_definition *tp_definition_create(const tp_object_type *type) {
  tp_definition *definition = calloc(1, sizeof *definition + type->table->size);
  if (!definition) return NULL;
  definition->type = type;
  definition->parameters = (tp_common_parameters *)(definition + 1);
  tp_table_default(type->table, definition->parameters);
  while (strcmp(tp_object_types[definition->parameters->type]->name, type->name) != 0) definition->parameters->type++;
  atomic_init(&definition->references, 1);
  return definition;
}

static bool retain_mesh(void *context, const tp_parameter *row, const void *field) {
  (void)context;
  if (row->kind == TP_KIND_MESH && ((const tp_mesh_reference *)field)->mesh)
    tp_mesh_retain(((const tp_mesh_reference *)field)->mesh);
  return true;
}

static bool release_mesh(void *context, const tp_parameter *row, const void *field) {
  (void)context;
  if (row->kind == TP_KIND_MESH) tp_mesh_release(((const tp_mesh_reference *)field)->mesh);
  return true;
}

static void hold_meshes(tp_definition *definition) {
  definition->holds_meshes = !definition->type->operations->names_no_mesh;
  if (definition->holds_meshes) tp_table_visit(definition->type->table, definition->parameters, retain_mesh, NULL);
}

bool tp_definition_build(tp_definition *definition, const tp_build_options *options, tp_error *error) {
  const tp_object_operations *operations = definition->type->operations;
  const tp_definition *previous = options->previous;
  if (!definition->parameters->name) return tp_invalid(error, "\"name\" is missing");
  if (!tp_animation_check(definition->parameters, error)) return false;
  hold_meshes(definition);
  if (operations->build) {
    tp_ledger ledger = {.known = options->decompositions};
    tp_build build = {definition->parameters, NULL, UINT32_MAX, options->max_elements, options->seed, 0, &ledger};
    if (previous && previous->type == definition->type &&
        !(previous->model->seeded && previous->model->seed != options->seed)) {
      build.previous = previous->model;
      build.effects = tp_table_compare(definition->type->table, definition->parameters, previous->parameters);
    }
    definition->model = operations->build(&build, error);
    if (definition->model && definition->model != build.previous && ledger.used.count)
      definition->model->ledger = (tp_ledger){.used = ledger.used, .arena = ledger.arena};
    else
      tp_ledger_free(&ledger);
    if (!definition->model) return false;
    definition->element_count = definition->model->element_count;
  }
  return !operations->check || operations->check(definition->parameters, definition->model, error);
}

bool tp_definition_list_decompositions(const tp_definition *definition, tp_decomposition_records *records) {
  const tp_model *model = definition ? definition->model : NULL;
  for (uint32_t i = 0; model && i < model->ledger.used.count; i++)
    if (!TP_PUSH(*records, model->ledger.used.items[i])) return false;
  return true;
}

void tp_definition_build_as(tp_definition *definition, const tp_definition *other) {
  hold_meshes(definition);
  definition->model = tp_model_retain(other->model);
  definition->element_count = other->element_count;
}

tp_definition *tp_definition_retain(tp_definition *definition) {
  if (definition) atomic_fetch_add(&definition->references, 1);
  return definition;
}

void tp_definition_release(tp_definition *definition) {
  if (!definition || atomic_fetch_sub(&definition->references, 1) > 1) return;
  if (definition->weak) definition->weak->expire(definition->weak);
  tp_model_release(definition->model);
  if (definition->holds_meshes) tp_table_visit(definition->type->table, definition->parameters, release_mesh, NULL);
  tp_arena_free(&definition->arena);
  free(definition);
}
