#include "server/document/document.h"

#include "server/assets/appearance.h"
#include "server/assets/meshes.h"
#include "server/document/migration.h"
#include "server/schema/leaves.h"
#include "server/schema/printer.h"
#include "solver/core/cancel.h"
#include "solver/scene/order.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPARE_NAME_SIZE = 64 };

typedef struct document_head {
  int64_t format;
  tp_settings settings;
} document_head;

static const tp_parameter document_rows[] = {
    TP_ROW(INTEGER, document_head, format, .initial = {TP_FORMAT}, .help = "The version of the document's format."),
    TP_ROW(GROUP, document_head, settings, .table = &tp_settings_table, .help = "The scene's settings."),
    {.name = "meshes", .kind = TP_KIND_ANY, .help = "A map from names to meshes."},
    {.name = "images", .kind = TP_KIND_ANY, .help = "A map from the names that materials use to the bytes of images."},
    {.name = "objects", .kind = TP_KIND_ANY, .help = "A list of objects, each a map of parameters."},
    {.name = "$schema", .kind = TP_KIND_ANY, .help = "For editors; the daemon does not read it."},
};
const tp_table tp_document_table = TP_TABLE(document_head, document_rows);

static tp_mesh *find_mesh(const void *edit, const char *name) { return tp_edit_mesh(edit, name); }

tp_definition *tp_build_definition(const tp_edit *edit, const tp_value *parameters, const char *spare_name,
                                   uint64_t owner, size_t *memory_left, tp_error *error) {
  tp_definition_context context = {find_mesh, edit, error};
  tp_definition *definition = tp_read_definition(&context, parameters, spare_name, owner);
  if (!definition) return NULL;
  tp_build_options options = tp_edit_build_options(edit, definition->parameters->name);
  if (tp_check_inside(definition, error) && tp_build_within(definition, options, memory_left, error)) return definition;
  tp_definition_release(definition);
  return NULL;
}

bool tp_add_mesh(tp_edit *edit, const char *name, const tp_value *mesh, const tp_file_finder *files, tp_error *error) {
  uint32_t first_warning = error->warning_count;
  tp_mesh *read = tp_read_mesh(mesh, files, error);
  tp_error_locate(error, first_warning, "mesh \"%s\"", name);
  bool added = read && tp_edit_add_mesh(edit, name, read, error);
  tp_mesh_release(read);
  return added;
}

// Made-up names are numbered from above the numbers that end the list's own names, so that the two cannot clash.
static uint64_t first_spare_number(const tp_scene *scene, const tp_value *objects) {
  uint64_t highest = tp_scene_object_count(scene);
  for (uint32_t i = 0; i < objects->count; i++) {
    const char *name = tp_value_text(tp_value_get(&objects->items[i], "name"));
    const char *dash = name ? strrchr(name, '-') : NULL;
    uint64_t number = dash ? strtoull(dash + 1, NULL, 10) : 0;
    if (number > highest && number < UINT64_MAX / 2) highest = number;
  }
  return highest + 1;
}

// Tries ever longer strides, so that a long run of names in use costs little.
static void make_up_name(const tp_edit *edit, const char *type, uint64_t *number, char name[SPARE_NAME_SIZE]) {
  for (uint64_t stride = 0;; *number += stride, stride = stride % UINT32_MAX * 2 + 1) {
    (void)snprintf(name, SPARE_NAME_SIZE, "%s-%" PRIu64, type, (*number)++);
    if (!tp_edit_definition(edit, name) && !tp_edit_authored(edit, name)) return;
  }
}

static bool add_object(tp_edit *edit, const tp_value *parameters, uint64_t owner, size_t *memory_left,
                       uint64_t *spare_number, tp_buffer *names, tp_error *error) {
  char spare_name[SPARE_NAME_SIZE] = "";
  if (tp_value_is_absent(tp_value_get(parameters, "name"))) {
    const tp_object_type *type = tp_read_object_type(parameters, error);
    if (!type) return false;
    make_up_name(edit, type->name, spare_number, spare_name);
  }
  tp_definition *definition = tp_build_definition(edit, parameters, spare_name, owner, memory_left, error);
  bool added = definition && tp_edit_add(edit, definition, error);
  if (added && names) tp_write_text(names, definition->parameters->name);
  tp_definition_release(definition);
  return added;
}

void tp_locate_object(tp_error *error, uint32_t first_warning, const tp_value *objects, uint32_t index) {
  const char *name = tp_value_text(tp_value_get(&objects->items[index], "name"));
  if (name && strlen(name) <= UINT8_MAX)
    tp_error_locate(error, first_warning, "objects[%u] \"%s\"", index, name);
  else
    tp_error_locate(error, first_warning, "objects[%u]", index);
}

bool tp_add_objects(const tp_scene *scene, tp_edit *edit, const tp_value *objects, uint64_t owner, size_t *memory_left,
                    tp_buffer *names, tp_error *error) {
  if (objects->type != TP_VALUE_LIST)
    return tp_invalid(error, "objects: must be a list, not %s", tp_value_type_name(objects));
  if (!tp_edit_expect(edit, objects->count)) return tp_out_of_memory(error);
  if (names) tp_write_list(names, objects->count);
  uint64_t spare_number = first_spare_number(scene, objects);
  for (uint32_t i = 0; i < objects->count; i++) {
    uint32_t first_warning = error->warning_count;
    bool added = add_object(edit, &objects->items[i], owner, memory_left, &spare_number, names, error);
    tp_locate_object(error, first_warning, objects, i);
    if (!added) return false;
  }
  return true;
}

// Reads the meshes from `first` on only for the files that they lack, so that a client can send them all at once.
static void list_missing(const tp_value *meshes, uint32_t first, const tp_file_finder *files) {
  for (uint32_t i = first; i < meshes->count; i++) {
    tp_error unread = {0};
    const tp_value *mesh = &meshes->members[i].value;
    if (tp_value_get(mesh, "file")) tp_mesh_release(tp_read_mesh(mesh, files, &unread));
    tp_error_clear(&unread);
  }
}

static bool add_meshes(tp_edit *edit, const tp_value *meshes, const tp_file_finder *files, tp_error *error) {
  if (tp_value_is_absent(meshes)) return true;
  if (meshes->type != TP_VALUE_MAP)
    return tp_invalid(error, "meshes: must be a map from names to meshes, not %s", tp_value_type_name(meshes));
  for (uint32_t i = 0; i < meshes->count; i++) {
    const tp_member *mesh = &meshes->members[i];
    if (!tp_check_name(&(tp_reader){.error = error}, &(tp_place){.key = "meshes"}, mesh->key, strlen(mesh->key)))
      return false;
    if (tp_add_mesh(edit, mesh->key, &mesh->value, files, error)) continue;
    if (error->code == TP_ERROR_NOT_FOUND && files->missing) list_missing(meshes, i + 1, files);
    return false;
  }
  return true;
}

static bool add_assets(tp_edit *edit, const tp_value *document, const tp_file_finder *files, tp_error *error) {
  tp_image_library images;
  tp_file_finder finder = *files;
  finder.images = &images;
  bool added = tp_image_library_open(&images, tp_value_get(document, "images"), error) &&
               add_meshes(edit, tp_value_get(document, "meshes"), &finder, error);
  tp_image_library_free(&images);
  return added;
}

static bool read_head(const tp_value *document, document_head *head, tp_error *error) {
  // The format comes first: a newer one explains whatever else is unknown.
  int64_t format = TP_FORMAT;
  if (tp_value_integer(tp_value_get(document, "format"), &format) && (format < TP_OLDEST_FORMAT || format > TP_FORMAT))
    return tp_invalid(error, "format: is %" PRId64 ", but this version of Topple reads formats %d to %d", format,
                      TP_OLDEST_FORMAT, TP_FORMAT);
  if (!tp_value_is_absent(document) && document->type != TP_VALUE_MAP)
    return tp_invalid(error, "document: must be a map, not %s", tp_value_type_name(document));
  return tp_read_table(&(tp_reader){.error = error}, &tp_document_table, document, head);
}

bool tp_end_edit(tp_edit *edit, bool filled, tp_error *error) {
  bool finished = filled && tp_edit_finish(edit, error);
  if (finished)
    tp_edit_commit(edit, error);
  else
    tp_edit_abort(edit);
  return finished && (!tp_cancelled(0) || tp_out_of_memory(error));
}

tp_scene *tp_read_document(const tp_value *document, const tp_file_finder *files, const tp_scene_options *options,
                           size_t memory_left, tp_objects_check *check, tp_error *error) {
  document_head head = {0};
  if (!read_head(document, &head, error)) return NULL;
  tp_arena arena = {0};
  tp_value migrated;
  bool is_old = document && (head.format < TP_FORMAT || tp_value_is_absent(tp_value_get(document, "format")));
  tp_scene *scene = !is_old || tp_migrate_document(document, head.format < TP_FORMAT, &arena, &migrated)
                        ? tp_scene_create(options)
                        : NULL;
  if (!scene) {
    tp_arena_free(&arena);
    return (void)tp_out_of_memory(error), NULL;
  }
  if (is_old) document = &migrated;
  const tp_value *objects = tp_value_get(document, "objects");
  tp_edit *edit = tp_edit_begin(scene, true);
  bool filled = tp_edit_set_settings(edit, &head.settings, &head.settings, error) &&
                add_assets(edit, document, files, error) &&
                (tp_value_is_absent(objects) ||
                 (tp_add_objects(scene, edit, objects, 0, &memory_left, NULL, error) && check(objects, error)));
  tp_arena_free(&arena);
  if (tp_end_edit(edit, filled, error)) return scene;
  tp_scene_destroy(scene);
  return NULL;
}

void tp_write_document(tp_buffer *out, const tp_scene *scene, bool with_transient) {
  size_t whole = tp_write_begin_map(out);
  tp_image_set images = {0};
  tp_write_integer_member(out, "format", TP_FORMAT);
  tp_write_text(out, "settings");
  tp_print_table(out, &tp_settings_table, tp_scene_authored_settings(scene), NULL);

  uint32_t mesh_count;
  const tp_named_mesh *meshes = tp_scene_meshes(scene, &mesh_count);
  tp_write_text(out, "meshes");
  size_t mark = tp_write_begin_map(out), count = 0;
  for (uint32_t i = 0; i < mesh_count; i++) {
    if (!meshes[i].authored) continue;
    tp_write_text(out, meshes[i].name);
    tp_write_mesh(out, meshes[i].mesh, tp_look_of(meshes[i].mesh), &images, false);
    count++;
  }
  tp_write_end(out, mark, count);

  tp_write_text(out, "objects");
  mark = tp_write_begin_list(out), count = 0;
  tp_listing listing = {0};
  out->failed |= !tp_scene_list(scene, &listing);
  for (uint32_t i = 0; i < listing.count; i++) {
    const tp_definition *authored = tp_object_authored(listing.items[i]);
    if (!authored || (!with_transient && tp_definition_owner(authored))) continue;
    tp_write_source(out, authored);
    count++;
  }
  TP_RELEASE(listing);
  tp_write_end(out, mark, count);

  bool has_images = images.entries.count || images.failed;
  if (has_images) {
    tp_write_text(out, "images");
    tp_image_set_write(out, &images);
  }
  tp_write_end(out, whole, 4 + has_images);
  tp_image_set_free(&images);
}

int64_t tp_write_excerpt(tp_buffer *out, const tp_scene *scene, const tp_list *names, uint32_t *places,
                         tp_arena *arena) {
  const char **sorted = TP_NEW(arena, const char *, names->count);
  tp_listing listing = {0};
  if (!sorted || !tp_scene_list(scene, &listing)) return -1;
  for (uint32_t i = 0; i < names->count; i++) sorted[i] = ((const char *const *)names->items)[i];
  qsort((void *)sorted, names->count, sizeof *sorted, tp_compare_texts);
  tp_write_map(out, 3);
  tp_write_integer_member(out, "format", TP_FORMAT);
  tp_write_text(out, "settings");
  tp_print_table(out, &tp_settings_table, tp_scene_authored_settings(scene), NULL);
  tp_write_text(out, "objects");
  size_t mark = tp_write_begin_list(out), count = 0;
  for (uint32_t i = 0, passed = 0; i < listing.count; i++) {
    const tp_definition *authored = tp_object_authored(listing.items[i]);
    if (!authored) continue;
    uint32_t place = passed++;
    if (!bsearch((const void *)&authored->parameters->name, (const void *)sorted, names->count, sizeof *sorted,
                 tp_compare_texts))
      continue;
    tp_write_source(out, authored);
    places[count++] = place;
  }
  TP_RELEASE(listing);
  tp_write_end(out, mark, count);
  return (int64_t)count;
}
