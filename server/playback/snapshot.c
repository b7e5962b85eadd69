#include "server/playback/snapshot.h"

#include "server/formats/document.h"
#include "solver/scene/snapshot.h"

#include <stdlib.h>

struct tp_snapshot {
  atomic_uint references;
  tp_outline outline;
  bool has_state;
  void *exact;
  size_t exact_size;
};

tp_snapshot *tp_snapshot_of_start(const tp_scene *scene, tp_error *error) {
  tp_snapshot *snapshot = calloc(1, sizeof *snapshot);
  if (snapshot ? tp_scene_outline(scene, &snapshot->outline, error) : tp_out_of_memory(error))
    return tp_snapshot_retain(snapshot);
  free(snapshot);
  return NULL;
}

tp_snapshot *tp_snapshot_of_present(const tp_scene *scene, tp_error *error) {
  tp_snapshot *snapshot = tp_snapshot_of_start(scene, error);
  if (!snapshot) return NULL;
  snapshot->has_state = tp_scene_save_exact(scene, &snapshot->exact, &snapshot->exact_size, error);
  if (snapshot->has_state) return snapshot;
  tp_snapshot_release(snapshot);
  return NULL;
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

static bool add_authored(const tp_outline *outline, tp_edit *edit, tp_error *error) {
  if (!tp_edit_set_settings(edit, &outline->authored_settings, &outline->authored_settings, error)) return false;
  for (const tp_named_mesh *mesh = outline->meshes; mesh < outline->meshes + outline->mesh_count; mesh++)
    if (mesh->authored && !tp_edit_add_mesh(edit, mesh->name, mesh->mesh, error)) return false;
  for (uint32_t i = 0; i < outline->object_count; i++)
    if (outline->objects[i].authored && !tp_edit_add(edit, outline->objects[i].authored, error)) return false;
  return true;
}

tp_scene *tp_snapshot_build(const tp_snapshot *snapshot, const tp_scene_options *options, tp_error *error) {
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
