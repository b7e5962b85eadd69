// Writes a scene as a save.
#include "server/saves/save.h"

#include "server/assets/meshes.h"
#include "server/saves/format.h"
#include "server/schema/definitions.h"
#include "server/schema/printer.h"
#include "solver/scene/snapshot.h"

#include <stdlib.h>
#include <zstd.h>

// Saving holds up its scene. Level -3 makes a pile of bodies 30% smaller, but takes as long as three of its steps.
enum { COMPRESSION_LEVEL = -100 };

static void write_meshes(tp_buffer *out, const tp_outline *outline) {
  tp_image_set images = {0};
  tp_write_text(out, "meshes");
  tp_write_list(out, outline->mesh_count);
  for (const tp_named_mesh *mesh = outline->meshes; mesh < outline->meshes + outline->mesh_count; mesh++) {
    tp_write_map(out, 3);
    tp_write_text_member(out, "name", mesh->name);
    tp_write_boolean_member(out, "authored", mesh->authored);
    tp_write_text(out, "mesh");
    tp_write_mesh(out, mesh->mesh, tp_look_of(mesh->mesh), &images, true);
  }
  tp_write_text(out, "images");
  tp_image_set_write(out, &images);
  tp_image_set_free(&images);
}

static void write_decompositions(tp_buffer *out, const tp_outline *outline) {
  tp_decomposition_records records = {0};
  for (const tp_outline_object *item = outline->objects; item < outline->objects + outline->object_count; item++)
    out->failed |= !tp_definition_list_decompositions(item->authored, &records) ||
                   !tp_definition_list_decompositions(item->present, &records);
  tp_decomposition_records_sort(&records);
  tp_write_text(out, "decompositions");
  tp_write_list(out, records.count);
  for (uint32_t i = 0; i < records.count; i++) tp_write_bytes(out, records.items[i].data, records.items[i].size);
  TP_RELEASE(records);
}

// `present` is left out where it is the same as `authored`.
static void write_object(tp_buffer *out, const tp_outline_object *item, const tp_object *object) {
  uint64_t owner = item->authored ? tp_definition_owner(item->authored) : 0;
  bool differs = item->present && item->present != item->authored;
  tp_write_map(out, 1 + (item->authored != NULL) + differs + (owner != 0) + (item->life.last_step != 0) +
                        item->life.came_late + (item->rank != 0));
  if (item->rank) tp_write_integer_member(out, "rank", item->rank);
  if (item->life.last_step) tp_write_integer_member(out, "last_step", (int64_t)item->life.last_step);
  if (item->life.came_late) tp_write_boolean_member(out, "came_late", true);
  if (item->authored) tp_write_text(out, "authored"), tp_write_source(out, item->authored);
  if (differs) tp_write_text(out, "present"), tp_write_source(out, item->present);
  if (owner) tp_write_integer_member(out, "owner", (int64_t)owner);
  if (!item->present) {
    tp_write_boolean_member(out, "removed", true);
    return;
  }
  tp_arena arena = {0};
  tp_state state;
  tp_write_text(out, "state");
  if (tp_object_capture(object, &arena, &state))
    tp_print_table(out, &tp_state_table, &state, NULL);
  else
    out->failed = true;
  tp_arena_free(&arena);
}

static void write_portable(tp_buffer *out, const tp_scene *scene, const tp_outline *outline,
                           const tp_save_facts *facts) {
  tp_write_integer_member(out, "format", TP_FORMAT);
  tp_write_integer_member(out, "step", (int64_t)outline->step);
  tp_write_integer_member(out, "model_seed", (int64_t)outline->model_seed);
  tp_write_integer_member(out, "next_event", (int64_t)facts->next_event);
  tp_write_integer_member(out, "last_owner", (int64_t)facts->last_owner);
  if (facts->has_calls) tp_write_boolean_member(out, "has_calls", true);
  if (facts->ahead.size) {
    tp_write_text(out, "ahead");
    tp_write_bytes(out, facts->ahead.data, facts->ahead.size);
  }
  if (facts->roster.size) {
    tp_write_text(out, "roster");
    tp_write_bytes(out, facts->roster.data, facts->roster.size);
  }
  tp_write_text(out, "settings");
  tp_print_table(out, &tp_settings_table, &outline->settings, NULL);
  tp_write_text(out, "authored_settings");
  tp_print_table(out, &tp_settings_table, &outline->authored_settings, NULL);
  write_meshes(out, outline);
  write_decompositions(out, outline);
  tp_write_text(out, "objects");
  tp_write_list(out, outline->object_count);
  const tp_object *object = NULL;
  for (const tp_outline_object *item = outline->objects; item < outline->objects + outline->object_count; item++) {
    if (item->present) object = tp_scene_next(scene, object);
    write_object(out, item, object);
  }
}

static bool add_frame(tp_buffer *out, const void *plain, size_t plain_size) {
  size_t room = ZSTD_compressBound(plain_size);
  ZSTD_CCtx *context = ZSTD_createCCtx();
  bool compressed = context && tp_buffer_reserve(out, room) && !out->failed;
  if (compressed) {
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, out->data + out->size, room, plain, plain_size);
    compressed = !ZSTD_isError(size);
    if (compressed) out->size += size;
  }
  ZSTD_freeCCtx(context);
  return compressed;
}

bool tp_write_save(tp_buffer *out, const tp_scene *scene, tp_save_facts *facts, tp_error *error) {
  enum { MEMBERS = 13 };
  tp_outline outline = {0};
  tp_buffer plain = {0};
  void *exact = NULL;
  size_t size = 0;
  bool written = tp_scene_outline(scene, &outline, error) && tp_scene_save_exact(scene, &exact, &size, error);
  if (written) {
    tp_write_map(&plain, MEMBERS + (facts->ahead.size > 0) + (facts->roster.size > 0) + facts->has_calls);
    write_portable(&plain, scene, &outline, facts);
    tp_write_integer_member(&plain, "revision", TP_SOLVER_REVISION);
    tp_write_text(&plain, "exact");
    // The exact bytes are the second frame, which spares a copy of them.
    uint8_t head[TP_BYTES_HEAD];
    tp_fill_bytes_head(head, size);
    tp_buffer_append(&plain, head, sizeof head);
    facts->unpacked_size = plain.size + size;
    tp_buffer_reserve(out, TP_SAVE_SIGNATURE_SIZE + ZSTD_compressBound(plain.size) + ZSTD_compressBound(size));
    tp_buffer_append(out, TP_SAVE_SIGNATURE, TP_SAVE_SIGNATURE_SIZE);
    written = (!plain.failed && size <= UINT32_MAX && add_frame(out, plain.data, plain.size) &&
               add_frame(out, exact, size)) ||
              tp_out_of_memory(error);
  }
  free(exact);
  tp_buffer_free(&plain);
  tp_outline_free(&outline);
  return written;
}
