// Makes a scene from a save.
#include "server/saves/save.h"

#include "protocol/parse.h"
#include "protocol/scan.h"
#include "server/assets/files.h"
#include "server/assets/meshes.h"
#include "server/memory/scope.h"
#include "server/saves/format.h"
#include "server/saves/old_ramps.h"
#include "server/saves/shared_parts.h"
#include "server/schema/definitions.h"
#include "server/schema/reader.h"
#include "solver/scene/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>

typedef struct saved_mesh {
  const char *name;
  bool authored;
} saved_mesh;

typedef struct saved_object {
  int64_t owner, last_step, rank;
  bool removed, came_late;
} saved_object;

typedef struct saved_scene {
  int64_t format, step, model_seed, next_event, last_owner, revision;
  tp_settings settings, authored_settings;
  tp_list meshes, objects;
  bool has_calls;
} saved_scene;

#define COUNTER(type, field) TP_ROW(INTEGER, type, field, TP_RANGE(0, 1e18))
#define UNREAD(name_, ...) \
  { .name = (name_), .kind = TP_KIND_ANY, __VA_ARGS__ }

static const tp_parameter mesh_rows[] = {
    TP_ROW(NAME, saved_mesh, name, .flags = TP_REQUIRED),
    TP_ROW(SWITCH, saved_mesh, authored, ),
    UNREAD("mesh", .flags = TP_REQUIRED),
};
static const tp_table mesh_table = TP_TABLE(saved_mesh, mesh_rows);

static const tp_parameter object_rows[] = {
    UNREAD("authored", ),
    UNREAD("state", ),
    UNREAD("present", ),
    COUNTER(saved_object, owner),
    TP_ROW(SWITCH, saved_object, removed, ),
    COUNTER(saved_object, last_step),
    TP_ROW(SWITCH, saved_object, came_late, ),
    TP_ROW(INTEGER, saved_object, rank, TP_RANGE(0, INT32_MAX)),
};
static const tp_table object_table = TP_TABLE(saved_object, object_rows);

static const tp_parameter scene_rows[] = {
    TP_ROW(INTEGER, saved_scene, format, .flags = TP_REQUIRED),
    TP_ROW(INTEGER, saved_scene, step, TP_RANGE(0, 1e15)),
    TP_ROW(INTEGER, saved_scene, model_seed, ),
    COUNTER(saved_scene, next_event),
    COUNTER(saved_scene, last_owner),
    TP_ROW(SWITCH, saved_scene, has_calls, ),
    TP_ROW(GROUP, saved_scene, settings, .table = &tp_settings_table),
    TP_ROW(GROUP, saved_scene, authored_settings, .table = &tp_settings_table),
    TP_ROW(LIST, saved_scene, meshes, TP_ITEM(GROUP, .table = &mesh_table)),
    TP_ROW(LIST, saved_scene, objects, TP_ITEM(GROUP, .table = &object_table)),
    COUNTER(saved_scene, revision),
    UNREAD("images", ),
    UNREAD("decompositions", ),
    UNREAD("exact", ),
    UNREAD("ahead", ),
    UNREAD("roster", ),
};
static const tp_table scene_table = TP_TABLE(saved_scene, scene_rows);

static bool check_frames(const uint8_t *data, size_t size, size_t most_bytes, size_t *unpacked_size, tp_error *error) {
  if (size < TP_SAVE_SIGNATURE_SIZE || memcmp(data, TP_SAVE_SIGNATURE, TP_SAVE_SIGNATURE_SIZE) != 0)
    return tp_invalid(error, "this is not a save: it does not start as those from scene.save do");
  size_t at = TP_SAVE_SIGNATURE_SIZE;
  do {
    size_t frame = ZSTD_findFrameCompressedSize(data + at, size - at);
    unsigned long long unpacked = ZSTD_getFrameContentSize(data + at, size - at);
    if (ZSTD_isError(frame) || !frame || unpacked >= ZSTD_CONTENTSIZE_ERROR)
      return tp_invalid(error, "the save is cut off or damaged");
    if (unpacked > most_bytes - *unpacked_size)
      return tp_fail(error, TP_ERROR_TOO_LARGE,
                     "the save unpacks to more than the %zu bytes that --max-memory allows for", most_bytes);
    *unpacked_size += unpacked;
    at += frame;
  } while (at < size);
  return true;
}

// A run that has blown up may have left numbers that are not finite, and which no parser takes. They are read as 0.
static void zero_what_is_not_finite(uint8_t *plain, size_t size) {
  enum { FLOAT64 = 0xcb, FLOAT64_SIZE = 9 };
  tp_token token;
  for (size_t at = 0; at < size && tp_token_read(plain + at, size - at, &token) == TP_COMPLETE;
       at += token.head + token.payload) {
    bool is_double = plain[at] == FLOAT64 && size - at >= FLOAT64_SIZE;
    if (is_double && (plain[at + 1] & 0x7f) == 0x7f && plain[at + 2] >= 0xf0)
      memset(plain + at + 1, 0, FLOAT64_SIZE - 1);
  }
}

static tp_value *unpack(const uint8_t *data, size_t size, size_t most_bytes, tp_error *error) {
  size_t plain_size = 0;
  if (!check_frames(data, size, most_bytes, &plain_size, error)) return NULL;
  tp_scope scope = {.account = tp_overdraft()};
  tp_scope_enter(&scope);
  void *plain = malloc(plain_size + 1);
  tp_problem problem = {false, "it has been altered or damaged, and fails its checksum"};
  if (!plain) tp_problem_set(&problem, true, "out of memory");
  tp_parse_limits limits = {most_bytes, most_bytes / 16, TP_MAX_DEPTH};
  tp_value *save = NULL;
  if (plain &&
      ZSTD_decompress(plain, plain_size, data + TP_SAVE_SIGNATURE_SIZE, size - TP_SAVE_SIGNATURE_SIZE) == plain_size) {
    zero_what_is_not_finite(plain, plain_size);
    save = tp_parse_msgpack(plain, plain_size, &limits, &problem);
  }
  free(plain);
  tp_scope_stop(tp_scope_leave(&scope));
  if (!save)
    tp_error_set(error, problem.too_large ? TP_ERROR_TOO_LARGE : TP_ERROR_INVALID_ARGUMENT, "cannot read the save: %s",
                 problem.message);
  return save;
}

// What keys begin with.
enum { PART_MESH, PART_DEFINITION };

typedef struct loading {
  const tp_value *save;
  tp_value migrated;
  saved_scene head;
  tp_outline outline;
  tp_named_mesh *sorted_meshes;
  tp_image_library images;
  tp_reader reader;
  size_t memory_left;
  bool lost_ramps, lost_holds;
} loading;

static int compare_meshes(const void *a, const void *b) {
  return strcmp(((const tp_named_mesh *)a)->name, ((const tp_named_mesh *)b)->name);
}

// For reading one definition.
typedef struct mesh_search {
  const loading *work;
  tp_part_key *key; // takes in the meshes that are found. The definition keeps them alive, and so their addresses apart
} mesh_search;

static tp_mesh *find_mesh(const void *context, const char *name) {
  const mesh_search *search = context;
  const loading *work = search->work;
  const tp_named_mesh *found = bsearch(&(tp_named_mesh){.name = (char *)name}, work->sorted_meshes,
                                       work->outline.mesh_count, sizeof *found, compare_meshes);
  if (!found) return NULL;
  *search->key = tp_part_key_with_bytes(*search->key, &found->mesh, sizeof(tp_mesh *));
  return found->mesh;
}

static bool read_meshes(loading *work, tp_error *error) {
  tp_outline *outline = &work->outline;
  tp_file_finder no_files = tp_sent_files(NULL, NULL);
  no_files.images = &work->images;
  if (!tp_image_library_open(&work->images, tp_value_get(work->save, "images"), error)) return false;
  tp_part_key images = tp_part_key_with_value((tp_part_key){PART_MESH, 0}, tp_value_get(work->save, "images"));
  // A mesh keeps the hulls that it is given, which must not pass to a scene whose save has others.
  tp_part_key extras = tp_part_key_with_value(images, tp_value_get(work->save, "decompositions"));
  for (uint32_t i = 0; i < work->head.meshes.count; i++) {
    const saved_mesh *saved = (const saved_mesh *)work->head.meshes.items + i;
    const tp_value *value = tp_value_get(tp_value_at(tp_value_get(work->save, "meshes"), i), "mesh");
    tp_named_mesh *mesh = &outline->meshes[outline->mesh_count++];
    tp_part_key key = tp_part_key_with_value(tp_part_key_with_bytes(extras, saved->name, strlen(saved->name)), value);
    *mesh = (tp_named_mesh){strdup(saved->name), tp_find_shared_mesh(key), saved->authored};
    if (!mesh->mesh && (mesh->mesh = tp_read_mesh(value, &no_files, error)))
      mesh->mesh = tp_share_mesh(key, mesh->mesh);
    if (!mesh->mesh || !(mesh->name || tp_out_of_memory(error))) return false;
  }
  work->sorted_meshes = tp_arena_copy(work->reader.arena, outline->meshes, outline->mesh_count * sizeof(tp_named_mesh));
  if (!work->sorted_meshes) return tp_out_of_memory(error);
  qsort(work->sorted_meshes, outline->mesh_count, sizeof(tp_named_mesh), compare_meshes);
  return true;
}

// A fork that was edited shares its model with its source, which is therefore taken for what it replaces.
static bool build_like_kin(loading *work, tp_definition *definition, tp_build_options options, tp_part_key kin,
                           bool *is_first) {
  tp_definition *relative = options.previous ? NULL : tp_find_shared_definition(kin);
  *is_first = !options.previous && !relative;
  if (relative && relative->element_count <= options.max_elements) options.previous = relative;
  bool built = tp_build_within(definition, options, &work->memory_left, work->reader.error);
  tp_definition_release(relative);
  return built;
}

// Leaves NULL for what is not there.
static bool read_definition(loading *work, const tp_value *source, uint64_t owner, const tp_build_options *options,
                            tp_definition **definition) {
  if (!source) return true;
  tp_part_key kin = tp_part_key_with_value((tp_part_key){PART_DEFINITION, options->seed}, tp_value_get(source, "name"));
  tp_definition_context context = {find_mesh, &(mesh_search){work, &kin}, work->reader.error};
  *definition = tp_read_definition(&context, source, NULL, owner);
  if (!*definition) return false;
  // A scene tells what a rule has changed by its being another definition.
  tp_part_key role = {kin.low + (options->previous != NULL), kin.high};
  tp_part_key key = tp_part_key_with_bytes(role, (*definition)->source, (*definition)->source_size);
  tp_definition *same = tp_find_shared_definition(key);
  if (same && same->element_count <= options->max_elements) {
    tp_definition_release(*definition);
    *definition = same;
    return true;
  }
  tp_definition_release(same);
  size_t memory_left = work->memory_left;
  bool is_first;
  if (!build_like_kin(work, *definition, *options, kin, &is_first)) return false;
  if (!is_first) *definition = tp_share_definition(key, kin, *definition);
  if (!is_first || tp_share_first_definition(key, kin, *definition)) return true;
  // Another thread has brought up a fork of it in the same time.
  tp_definition_release(*definition);
  work->memory_left = memory_left;
  return read_definition(work, source, owner, options, definition);
}

// The records borrow the save's bytes.
static bool read_decompositions(loading *work, tp_decomposition_records *records, tp_error *error) {
  const tp_value *list = tp_value_get(work->save, "decompositions");
  uint32_t count = tp_value_is(list, TP_VALUE_LIST) ? list->count : 0;
  *records = (tp_decomposition_records){.items = TP_NEW(work->reader.arena, tp_decomposition_record, count)};
  if (!records->items) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < count; i++) {
    const tp_value *record = tp_value_at(list, i);
    if (!tp_value_is(record, TP_VALUE_BYTES)) return tp_invalid(error, "decompositions[%u]: must be bytes", i);
    records->items[records->count++] = (tp_decomposition_record){record->bytes, record->count};
  }
  tp_decomposition_records_sort(records);
  return true;
}

// The limit is on the elements that are present. The document may hold more, since it keeps what has since gone.
static bool read_objects(loading *work, uint32_t max_elements, tp_error *error) {
  tp_outline *outline = &work->outline;
  tp_decomposition_records known;
  if (!read_decompositions(work, &known, error)) return false;
  tp_build_options authored = {NULL, max_elements, outline->model_seed, &known}, present = authored;
  for (uint32_t i = 0; i < work->head.objects.count; i++) {
    const saved_object *saved = (const saved_object *)work->head.objects.items + i;
    const tp_value *value = tp_value_at(tp_value_get(work->save, "objects"), i);
    tp_outline_object *item = &outline->objects[outline->object_count++];
    item->life = (tp_life){(uint64_t)saved->last_step, saved->came_late};
    item->rank = (uint32_t)saved->rank;
    bool read =
        (saved->owner <= work->head.last_owner || tp_invalid(error, "owner: there has been none such")) &&
        read_definition(work, tp_value_get(value, "authored"), (uint64_t)saved->owner, &authored, &item->authored);
    present.previous = item->authored;
    if (!read ||
        !read_definition(work, tp_value_get(value, "present"), (uint64_t)saved->owner, &present, &item->present)) {
      tp_error_locate(error, error->warning_count, "objects[%u]", i);
      return false;
    }
    if (item->present) present.max_elements -= item->present->element_count;
    if (!item->present && !saved->removed) item->present = tp_definition_retain(item->authored);
  }
  return true;
}

static bool read_outline(loading *work, uint32_t max_elements, tp_error *error) {
  const saved_scene *head = &work->head;
  int64_t format = 0;
  if (tp_value_integer(tp_value_get(work->save, "format"), &format) && format > TP_FORMAT)
    return tp_invalid(error, "a newer version of Topple wrote it, in format %" PRId64 "; this one reads format %d",
                      format, TP_FORMAT);
  if (format < TP_FORMAT && tp_value_is(work->save, TP_VALUE_MAP)) {
    if (!tp_migrate_save(work->save, work->reader.arena, &work->migrated)) return tp_out_of_memory(error);
    work->save = &work->migrated;
  }
  if (!tp_read_table(&work->reader, &scene_table, work->save, &work->head)) return false;
  work->outline = (tp_outline){.step = (uint64_t)head->step,
                               .model_seed = (uint64_t)head->model_seed,
                               .settings = head->settings,
                               .authored_settings = head->authored_settings,
                               .meshes = calloc((size_t)head->meshes.count + 1, sizeof(tp_named_mesh)),
                               .objects = calloc((size_t)head->objects.count + 1, sizeof(tp_outline_object))};
  if (!work->outline.meshes || !work->outline.objects) return tp_out_of_memory(error);
  bool has_meshes = read_meshes(work, error);
  tp_image_library_free(&work->images);
  return has_meshes && read_objects(work, max_elements, error);
}

static tp_scene *load_portable(loading *work, const tp_scene_options *options, tp_error *error) {
  static const tp_parameter row = {
      .name = "state", .kind = TP_KIND_GROUP, .flags = TP_OPTIONAL, .table = &tp_state_table};
  tp_state *states = TP_NEW(work->reader.arena, tp_state, work->outline.object_count);
  if (!states) return (void)tp_out_of_memory(error), NULL;
  for (uint32_t i = 0; i < work->outline.object_count; i++) {
    const tp_value *state = tp_value_get(tp_value_at(tp_value_get(work->save, "objects"), i), "state");
    if (!tp_read_field(&work->reader, &row, state, &states[i])) return NULL;
  }
  const tp_value *exact = tp_value_get(work->save, "exact");
  if (work->head.format == 1 && work->head.revision == 1 && tp_value_is(exact, TP_VALUE_BYTES) && exact->count) {
    unsigned char *bytes = tp_arena_copy(work->reader.arena, exact->bytes, exact->count);
    if (!bytes) return (void)tp_out_of_memory(error), NULL;
    tp_archive ramps = {.input = bytes, .remaining = exact->count};
    if (tp_migrate_ramps(&work->outline, bytes, exact->count)) {
      uint32_t warnings = error->warning_count;
      tp_scene *scene = tp_scene_load_portable(&work->outline, states, &ramps, options, error);
      work->lost_holds = scene && error->warning_count > warnings;
      if (!ramps.failed) return scene;
      tp_error_clear(error);
    }
    work->lost_ramps = true;
  }
  return tp_scene_load_portable(&work->outline, states, NULL, options, error);
}

void tp_take_stored_calls(const tp_save_facts *facts, const uint8_t *calls, size_t size, const tp_scene *scene,
                          tp_buffer *out) {
  if (facts->migrated)
    tp_migrate_calls(calls, size, scene, out);
  else
    tp_buffer_append(out, calls, size);
}

tp_scene *tp_read_save(const void *data, size_t size, size_t most_bytes, const tp_scene_options *options,
                       size_t memory_left, tp_save_facts *facts, tp_error *error) {
  tp_value *save = unpack(data, size, most_bytes, error);
  if (!save) return NULL;
  tp_arena arena = {0};
  tp_error problem = {0}; // its warnings were given when the objects were first added
  loading work = {
      .save = save, .memory_left = memory_left, .reader = {.arena = &arena, .error = &problem, .noun = "field"}};
  tp_scene *scene = NULL;
  if (read_outline(&work, options->max_elements, &problem)) {
    const tp_value *exact = tp_value_get(save, "exact");
    *facts = (tp_save_facts){.next_event = (uint64_t)work.head.next_event,
                             .last_owner = (uint64_t)work.head.last_owner,
                             .has_calls = work.head.has_calls,
                             .migrated = work.head.format < TP_FORMAT,
                             .exact = work.head.format == TP_FORMAT && work.head.revision == TP_SOLVER_REVISION &&
                                      tp_value_is(exact, TP_VALUE_BYTES)};
    scene = facts->exact ? tp_scene_load_exact(&work.outline, exact->bytes, exact->count, options, &problem)
                         : load_portable(&work, options, &problem);
  }
  if (!scene)
    tp_error_set(error, problem.code == TP_ERROR_TOO_LARGE ? problem.code : TP_ERROR_INVALID_ARGUMENT,
                 "cannot restore the save: %s", problem.message);
  else if (!facts->exact)
    tp_warn(error,
            "the save is from revision %" PRId64 " of the solver, and this is %d: the scene goes on from its "
            "poses and velocities, but not exactly as it would have",
            work.head.revision, TP_SOLVER_REVISION);
  if (scene && work.lost_ramps)
    tp_warn(error, "the save's record of changes with `over` cannot be read: any that were under way have stopped");
  if (scene && work.lost_holds) tp_warn(error, "%s", problem.warnings[problem.warning_count - 1]);
  const tp_value *ahead = tp_value_get(save, "ahead");
  if (scene && tp_value_is(ahead, TP_VALUE_BYTES))
    tp_take_stored_calls(facts, ahead->bytes, ahead->count, scene, &facts->ahead);
  const tp_value *roster = tp_value_get(save, "roster");
  if (scene && tp_value_is(roster, TP_VALUE_BYTES)) tp_buffer_append(&facts->roster, roster->bytes, roster->count);
  tp_outline_free(&work.outline);
  tp_error_clear(&problem);
  tp_arena_free(&arena);
  free(save);
  return scene;
}
