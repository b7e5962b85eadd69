// Unique names for the objects and meshes of an imported scene.
#include "server/assets/gltf_import.h"
#include "server/assets/meshes.h"
#include "server/assets/rig_document.h"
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

static const char *keep(tp_gltf_import *import, uint32_t node, const tp_mesh *mesh) {
  tp_buffer written = {0};
  tp_write_mesh(&written, mesh, tp_look_of(mesh), &import->images, true);
  const char *name =
      tp_gltf_require_memory(&import->gltf, !written.failed) ? keep_written(import, node, &written) : NULL;
  tp_buffer_free(&written);
  return name;
}

const char *tp_gltf_keep_mesh(tp_gltf_import *import, uint32_t node, tp_gltf_surface *surface, double *duration) {
  tp_gltf *gltf = &import->gltf;
  if (!surface->builder.points.count || gltf->failed) {
    tp_gltf_free_surface(surface);
    tp_look_destroy(surface->look);
    return NULL;
  }
  uint32_t first_warning = gltf->error->warning_count;
  tp_mesh *mesh = tp_gltf_finish_surface(gltf, surface);
  if (!mesh)
    tp_look_destroy(surface->look);
  else if (surface->look)
    gltf->failed = !tp_look_attach(surface->look, mesh, gltf->error);
  tp_error_locate(gltf->error, first_warning, "nodes[%u]", node);
  if (duration && mesh && mesh->rig) *duration = tp_rig_duration(mesh->rig);
  const char *name = mesh && !gltf->failed ? keep(import, node, mesh) : NULL;
  tp_mesh_release(mesh);
  return name;
}

static void write_ancestors(tp_gltf_import *import, tp_buffer *out, uint32_t node) {
  if (node == TP_NONE) return;
  write_ancestors(import, out, import->gltf.nodes[node].parent);
  char name[TP_GLTF_NAME_SIZE];
  tp_gltf_node_name(&import->gltf, node, name);
  tp_write_text(out, import->roles[node].name ? import->roles[node].name : name);
}

void tp_gltf_write_hierarchy(tp_gltf_import *import, tp_members *object, uint32_t node) {
  const tp_gltf_node *own = &import->gltf.nodes[node];
  if (own->parent == TP_NONE || !tp_gltf_spend(&import->gltf, own->depth)) return;
  tp_write_list(tp_key(object, "hierarchy"), own->depth - 1);
  write_ancestors(import, object->out, own->parent);
}
