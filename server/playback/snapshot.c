#include "server/playback/snapshot.h"

#include "server/document/document.h"
#include "server/memory/scope.h"
#include "solver/scene/order.h"
#include "solver/scene/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { PACKING_LEVEL = 1, LEAST_PACKED = 1 << 10 };

struct tp_snapshot {
  atomic_uint references;
  tp_outline outline;
  bool has_state;
  void *exact;
  size_t exact_size;
  size_t unpacked_size; // 0 unless `exact` is compressed
};

static tp_snapshot *outlined(const tp_scene *scene, tp_error *error) {
  tp_snapshot *snapshot = calloc(1, sizeof *snapshot);
  if (snapshot ? tp_scene_outline(scene, &snapshot->outline, error) : tp_out_of_memory(error))
    return tp_snapshot_retain(snapshot);
  free(snapshot);
  return NULL;
}

tp_snapshot *tp_snapshot_of_start(const tp_scene *scene, tp_error *error) {
  tp_snapshot *snapshot = outlined(scene, error);
  if (snapshot) tp_outline_arrange(&snapshot->outline);
  return snapshot;
}

tp_snapshot *tp_snapshot_of_present(const tp_scene *scene, tp_error *error) {
  tp_snapshot *snapshot = outlined(scene, error);
  if (!snapshot) return NULL;
  snapshot->has_state = tp_scene_save_exact(scene, &snapshot->exact, &snapshot->exact_size, error);
  if (snapshot->has_state && (!tp_scope_stopped() || tp_out_of_memory(error))) return snapshot;
  tp_snapshot_release(snapshot);
  return NULL;
}

tp_snapshot *tp_snapshot_of_restored(const tp_scene *scene, tp_error *error) {
  tp_snapshot *snapshot = outlined(scene, error);
  if (!snapshot) return NULL;
  tp_scope scope = {.account = tp_overdraft()};
  tp_scope_enter(&scope);
  snapshot->has_state = tp_scene_save_exact(scene, &snapshot->exact, &snapshot->exact_size, error);
  if (snapshot->has_state) tp_snapshot_pack(snapshot, LEAST_PACKED);
  tp_scope_stop(tp_scope_leave(&scope));
  void *counted = snapshot->has_state ? malloc(snapshot->exact_size + 1) : NULL;
  if (counted) memcpy(counted, snapshot->exact, snapshot->exact_size);
  free(snapshot->exact);
  snapshot->exact = counted;
  if (counted) return snapshot;
  tp_snapshot_release(snapshot);
  return (void)tp_out_of_memory(error), NULL;
}

tp_snapshot *tp_snapshot_retain(tp_snapshot *snapshot) {
  atomic_fetch_add(&snapshot->references, 1);
  return snapshot;
}

void tp_snapshot_release(tp_snapshot *snapshot) {
  if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) > 1) return;
  tp_outline_free(&snapshot->outline);
  free(snapshot->exact);
  free(snapshot);
}

size_t tp_snapshot_bytes(const tp_snapshot *snapshot) {
  return sizeof *snapshot + snapshot->exact_size + snapshot->outline.object_count * sizeof(tp_outline_object);
}

bool tp_snapshot_pack(tp_snapshot *snapshot, size_t least) {
  if (snapshot->unpacked_size || snapshot->exact_size < least || snapshot->references > 1) return false;
  size_t room = ZSTD_compressBound(snapshot->exact_size);
  void *packed = malloc(room);
  if (!packed) return false;
  size_t size = ZSTD_compress(packed, room, snapshot->exact, snapshot->exact_size, PACKING_LEVEL);
  void *fitted = ZSTD_isError(size) ? NULL : realloc(packed, size);
  if (!fitted) {
    free(packed);
    return false;
  }
  free(snapshot->exact);
  snapshot->exact = fitted;
  snapshot->unpacked_size = snapshot->exact_size;
  snapshot->exact_size = size;
  return true;
}

static tp_scene *build_packed(const tp_snapshot *snapshot, const tp_scene_options *options, tp_error *error) {
  size_t size = snapshot->unpacked_size;
  void *exact = malloc(size);
  bool unpacked =
      (exact && ZSTD_decompress(exact, size, snapshot->exact, snapshot->exact_size) == size) || tp_out_of_memory(error);
  tp_scene *scene = unpacked ? tp_scene_load_exact(&snapshot->outline, exact, size, options, error) : NULL;
  free(exact);
  return scene;
}

static bool add_authored(const tp_outline *outline, tp_edit *edit, tp_error *error) {
  if (!tp_edit_set_settings(edit, &outline->authored_settings, &outline->authored_settings, error)) return false;
  for (const tp_named_mesh *mesh = outline->meshes; mesh < outline->meshes + outline->mesh_count; mesh++)
    if (mesh->authored && !tp_edit_add_mesh(edit, mesh->name, mesh->mesh, error)) return false;
  for (uint32_t i = 0; i < outline->object_count; i++)
    if (outline->objects[i].authored && !tp_edit_add(edit, outline->objects[i].authored, error)) return false;
  return true;
}

static tp_scene *build(const tp_snapshot *snapshot, const tp_scene_options *options, tp_error *error) {
  if (snapshot->unpacked_size) return build_packed(snapshot, options, error);
  if (snapshot->has_state)
    return tp_scene_load_exact(&snapshot->outline, snapshot->exact, snapshot->exact_size, options, error);
  tp_scene *scene = tp_scene_create(options);
  if (!scene) return (void)tp_out_of_memory(error), NULL;
  tp_edit *edit = tp_edit_begin(scene, true);
  uint32_t warnings = error->warning_count;
  bool built = tp_end_edit(edit, add_authored(&snapshot->outline, edit, error), error);
  // They were given when the objects were added.
  while (error->warning_count > warnings) free(error->warnings[--error->warning_count]);
  if (built) return scene;
  tp_scene_destroy(scene);
  return NULL;
}

tp_scene *tp_snapshot_build(const tp_snapshot *snapshot, const tp_scene_options *options, tp_error *error) {
  tp_scene *scene = build(snapshot, options, error);
  if (!tp_scope_stopped()) return scene;
  tp_scene_destroy(scene);
  return (void)tp_out_of_memory(error), NULL;
}
