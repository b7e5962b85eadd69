// What objects say of each other: checks that named objects exist, and links by which they hear of changes to them.
#include "solver/scene/internal.h"

#include <string.h>

static const tp_reference *as_reference(const tp_parameter *row, const void *field) {
  return row->kind == TP_KIND_REFERENCE && ((const tp_reference *)field)->object ? field : NULL;
}

static bool names_another(void *name, const tp_parameter *row, const void *field) {
  const tp_reference *reference = as_reference(row, field);
  return !reference || strcmp(reference->object, name) != 0;
}

bool tp_names_object(const tp_definition *definition, const char *name) {
  return !tp_table_visit(definition->type->table, definition->parameters, names_another, (void *)name);
}

typedef struct review {
  tp_edit *edit;
  tp_object *object;
  const tp_definition *definition;
  bool authored;      // which layer is under review
  bool strict;        // whether a missing object is an error
  bool layers_differ; // in some object that it names
  tp_error *error;
} review;

static bool review_mesh(const review *at, const tp_parameter *row, const tp_mesh_reference *used) {
  const tp_named_mesh *mesh = at->authored && used->mesh ? tp_edit_find_mesh(at->edit, used->name) : NULL;
  return !mesh || mesh->authored ||
         tp_fail(at->error, TP_ERROR_NOT_FOUND,
                 "%s: a rule added the mesh \"%s\", so the document lacks it; add one of another name with mesh.add",
                 row->name ? row->name : "mesh", used->name);
}

static bool review_reference(void *context, const tp_parameter *row, const void *field) {
  review *at = context;
  if (row->kind == TP_KIND_MESH) return review_mesh(at, row, field);
  const tp_reference *reference = as_reference(row, field);
  if (!reference) return true;
  const tp_object_operations *operations = tp_operations(at->object);
  if (operations->awaits && operations->awaits(at->definition->parameters, reference->object)) return true;
  const char *place = row->name ? row->name : "reference";
  tp_object *target = tp_edit_find(at->edit, reference->object, at->authored);
  if (!target && at->strict && at->authored && tp_edit_find(at->edit, reference->object, false))
    return tp_fail(
        at->error, TP_ERROR_NOT_FOUND,
        "%s: a rule or an action added \"%s\", so the document cannot name it; use `when.player`, `$other` or a layer",
        place, reference->object);
  if (!target)
    return !at->strict || tp_fail(at->error, TP_ERROR_NOT_FOUND,
                                  "%s: there is no object \"%s\" (add it, or remove or change what names it)", place,
                                  reference->object);
  tp_configuration configuration = tp_staged_configuration(target);
  const tp_definition *definition = at->authored ? tp_staged_authored(target) : configuration.definition;
  uint32_t count = at->authored && (definition->element_count || !configuration.definition)
                       ? definition->element_count
                       : tp_configuration_element_count(&configuration);
  at->layers_differ |=
      definition != configuration.definition || count != tp_configuration_element_count(&configuration);
  if (reference->element >= count)
    return tp_invalid(at->error, "%s: \"%s\" has no element %lld, as it has %u", place, reference->object,
                      (long long)reference->element, count);
  // A row's `text` is the only type that it may name, which leaves the object's own type nothing to check.
  if (row->text && strcmp(row->text, definition->type->name) != 0)
    return tp_invalid(at->error, "%s: \"%s\" is a %s, not a %s", place, reference->object, definition->type->name,
                      row->text);
  if (!row->text && operations->check_reference &&
      !operations->check_reference(at->definition->parameters, reference, definition, at->error))
    return false;
  if (at->edit->links.count && at->edit->links.items[at->edit->links.count - 1].to == target) return true;
  return TP_PUSH(at->edit->links, (tp_link){.from = at->object, .to = target}) || tp_out_of_memory(at->error);
}

static bool review_layer(review *at, const tp_definition *definition, bool authored, bool strict) {
  if (!definition) return true;
  at->definition = definition;
  at->authored = authored;
  at->strict = strict;
  uint32_t first_warning = at->error->warning_count;
  bool sound = tp_table_visit(definition->type->table, definition->parameters, review_reference, at);
  tp_error_locate(at->error, first_warning, "object \"%s\"", definition->parameters->name);
  return sound;
}

// The document must always be whole. In the simulation, rules may have removed what an object names.
static bool review_object(tp_edit *edit, tp_object *object, tp_error *error) {
  tp_staged *staged = object->staged;
  review at = {.edit = edit, .object = object, .error = error};
  edit->links.count = 0;
  bool sound = review_layer(&at, staged->authored, true, true) &&
               ((staged->authored == staged->configuration.definition && !at.layers_differ) ||
                review_layer(&at, staged->configuration.definition, false, staged->is_new && !edit->restores));
  size_t bytes = edit->links.count * sizeof(tp_link);
  free(staged->links);
  staged->links = sound && bytes ? malloc(bytes) : NULL;
  staged->link_count = staged->links ? edit->links.count : 0;
  if (staged->links) memcpy(staged->links, edit->links.items, bytes);
  return sound && (staged->links || !bytes || tp_out_of_memory(error));
}

// Objects that name one whose model changes may no longer fit it.
static bool stage_dependents(tp_edit *edit, const tp_object *object, tp_error *error) {
  if (object->staged->configuration.model == object->model) return true;
  for (const tp_link *link = object->dependents; link; link = link->next) {
    tp_staged *staged = tp_edit_stage(edit, link->from);
    if (!staged) return tp_out_of_memory(error);
    staged->relinks = true;
  }
  return true;
}

bool tp_edit_finish(tp_edit *edit, tp_error *error) {
  // Copies take their originals' counts, in whatever order they came.
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t i = 0; i < edit->touched.count; i++)
      if (!tp_edit_match_original(edit, edit->touched.items[i], &changed, error) ||
          !stage_dependents(edit, edit->touched.items[i], error))
        return false;
  }
  for (uint32_t i = 0; i < edit->touched.count; i++)
    if (edit->touched.items[i]->staged->relinks && !review_object(edit, edit->touched.items[i], error)) return false;
  return tp_edit_arrange(edit, error);
}

void tp_references_add(tp_object *object) {
  for (uint32_t i = 0; i < object->staged->link_count; i++) {
    tp_link *link = &object->staged->links[i];
    link->next = link->to->dependents;
    if (link->next) link->next->previous = link;
    link->to->dependents = link;
  }
}

void tp_references_drop_old(tp_object *object) {
  for (uint32_t i = 0; i < object->link_count; i++) {
    const tp_link *link = &object->links[i];
    if (!link->to) continue;
    *(link->previous ? &link->previous->next : &link->to->dependents) = link->next;
    if (link->next) link->next->previous = link->previous;
  }
  free(object->links);
  object->links = object->staged->links;
  object->link_count = object->staged->link_count;
}
