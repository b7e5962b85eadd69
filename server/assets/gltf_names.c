// Unique names for the objects and meshes of an imported scene.
#include "server/assets/gltf_import.h"
#include "server/assets/meshes.h"
#include "solver/core/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

typedef struct tp_name_slot {
  const char *key;
  const char *mesh; // for a digest, the name of the mesh that has it
  uint32_t uses;    // for a name, how often it was asked for
} tp_name_slot;

static tp_name_slot *probe(const tp_name_table *table, const char *key) {
  uint32_t at = (uint32_t)(tp_random_mix_text(0, key) % table->size);
  while (table->slots[at].key && strcmp(table->slots[at].key, key) != 0) at = (at + 1) % table->size;
  return &table->slots[at];
}

// Finds or adds the key. The slot lasts until the next call. NULL after a failure.
static tp_name_slot *find_slot(tp_gltf *gltf, tp_name_table *table, const char *key) {
  if (2 * table->count >= table->size) {
    tp_name_table grown = {NULL, 2 * table->size + 16, table->count};
    grown.slots = tp_gltf_allocate(gltf, &gltf->arena, grown.size, sizeof *grown.slots);
    if (!grown.slots) return NULL;
    for (uint32_t i = 0; i < table->size; i++)
      if (table->slots[i].key) *probe(&grown, table->slots[i].key) = table->slots[i];
    *table = grown;
  }
  tp_name_slot *slot = probe(table, key);
  if (!slot->key) slot->key = tp_arena_text(&gltf->arena, key, strlen(key)), table->count++;
  return tp_gltf_require_memory(gltf, slot->key) ? slot : NULL;
}

// The node's name; or, once that is taken, the name with " 2", " 3" and so on.
static const char *unique_name(tp_gltf *gltf, tp_name_table *table, uint32_t node) {
  char base[TP_GLTF_NAME_SIZE], name[TP_GLTF_NAME_SIZE + 12];
  tp_gltf_node_name(gltf, node, base);
  for (tp_name_slot *slot = find_slot(gltf, table, base); slot; slot = find_slot(gltf, table, base)) {
    if (!slot->uses++) return slot->key;
    (void)snprintf(name, sizeof name, "%s %u", base, slot->uses);
    slot = find_slot(gltf, table, name);
    if (slot && !slot->uses++) return slot->key;
  }
  return "";
}

tp_members tp_gltf_begin_object(tp_gltf_import *import, uint32_t node, const char **name) {
  tp_members object = tp_members_begin(&import->objects);
  *name = unique_name(&import->gltf, &import->object_names, node);
  tp_write_text(tp_key(&object, "name"), *name);
  tp_gltf_spend(&import->gltf, 50);
  import->object_count++;
  return object;
}

static const char *keep_written(tp_gltf_import *import, uint32_t node, const tp_buffer *written) {
  char key[33];
  XXH128_hash_t digest = XXH3_128bits(written->data, written->size);
  (void)snprintf(key, sizeof key, "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
  tp_name_slot *slot = find_slot(&import->gltf, &import->mesh_digests, key);
  if (slot && !slot->mesh) {
    slot->mesh = unique_name(&import->gltf, &import->mesh_names, node);
    tp_write_text(&import->meshes, slot->mesh);
    tp_buffer_append(&import->meshes, written->data, written->size);
    import->mesh_count++;
  }
  return slot ? slot->mesh : NULL;
}

const char *tp_gltf_keep_mesh(tp_gltf_import *import, uint32_t node, tp_mesh_builder *builder) {
  tp_gltf *gltf = &import->gltf;
  const char *name = NULL;
  if (builder->points.count && !gltf->failed) {
    tp_mesh *mesh = tp_builder_finish(builder, gltf->error);
    tp_buffer written = {0};
    gltf->failed = !mesh;
    if (mesh)
      tp_write_mesh(&written, mesh);
    else
      tp_error_locate(gltf->error, gltf->error->warning_count, "nodes[%u]", node);
    if (tp_gltf_require_memory(gltf, !written.failed)) name = keep_written(import, node, &written);
    tp_buffer_free(&written);
    tp_mesh_release(mesh);
  }
  tp_builder_free(builder);
  return name;
}
