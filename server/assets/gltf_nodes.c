#include "server/assets/gltf_nodes.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 256 };

static void read_transform(tp_gltf_value value, tp_gltf_node *node) {
  if (tp_gltf_get(value, "matrix").value) {
    double cells[16] = {0};
    tp_gltf_reals(tp_gltf_get(value, "matrix"), cells, 16);
    node->local =
        (tp_affine){{{cells[0], cells[1], cells[2]}, {cells[4], cells[5], cells[6]}, {cells[8], cells[9], cells[10]}},
                    {cells[12], cells[13], cells[14]}};
    node->motion.pose = tp_affine_split(&node->local, tp_affine_signs(&node->local), &node->motion.scale);
    return;
  }
  double turn[] = {0, 0, 0, 1};
  tp_gltf_reals(tp_gltf_get(value, "rotation"), turn, 4);
  node->motion.pose.position = tp_gltf_vector(tp_gltf_get(value, "translation"), (tp_dvec3){0});
  node->motion.pose.rotation = tp_dquat_normalize((tp_dquat){turn[0], turn[1], turn[2], turn[3]});
  node->motion.scale = tp_gltf_vector(tp_gltf_get(value, "scale"), (tp_dvec3){1, 1, 1});
  node->local = tp_affine_from(node->motion.pose, node->motion.scale);
}

static void adopt_children(tp_gltf *gltf, uint32_t parent) {
  tp_gltf_value children = tp_gltf_get(tp_gltf_node_value(gltf, parent), "children");
  for (uint32_t i = tp_gltf_count(children); i-- && !gltf->failed;) {
    uint32_t index = tp_gltf_index(tp_gltf_at(children, i), gltf->node_count);
    if (gltf->failed) return;
    tp_gltf_node *child = &gltf->nodes[index];
    if (child->parent != TP_NONE)
      tp_gltf_fail(children, "node %u already has node %u as its parent", index, child->parent);
    child->parent = parent, child->next_sibling = gltf->nodes[parent].first_child;
    gltf->nodes[parent].first_child = index;
  }
}

static void place(tp_gltf *gltf, uint32_t index, const tp_affine *above, uint32_t depth) {
  tp_gltf_node *node = &gltf->nodes[index];
  node->depth = depth, node->world = tp_affine_mul(above, &node->local);
  double size = tp_dlength(node->world.origin);
  for (int i = 0; i < 3; i++) size += tp_dlength(node->world.axes[i]);
  if (depth > MAX_DEPTH) tp_gltf_fail(tp_gltf_node_value(gltf, index), "is nested more than %d deep", MAX_DEPTH);
  if (!(size <= TP_MESH_MAX_COORDINATE))
    tp_gltf_fail(tp_gltf_node_value(gltf, index), "is moved or scaled by more than %g", TP_MESH_MAX_COORDINATE);
  for (uint32_t child = node->first_child; child != TP_NONE && !gltf->failed; child = gltf->nodes[child].next_sibling)
    place(gltf, child, &node->world, depth + 1);
}

static void show(tp_gltf *gltf, uint32_t index) {
  if (gltf->failed || gltf->nodes[index].shown) return;
  gltf->nodes[index].shown = tp_gltf_require_memory(gltf, TP_PUSH(gltf->shown, index));
  for (uint32_t child = gltf->nodes[index].first_child; child != TP_NONE; child = gltf->nodes[child].next_sibling)
    show(gltf, child);
}

// A file without scenes shows all its nodes.
static void show_scene(tp_gltf *gltf) {
  tp_gltf_value scenes = tp_gltf_top(gltf, "scenes"), scene = tp_gltf_follow(tp_gltf_top(gltf, "scene"), scenes);
  tp_gltf_value roots = tp_gltf_get(scene.value ? scene : tp_gltf_at(scenes, 0), "nodes");
  if (tp_gltf_count(scenes) > 1) tp_gltf_warn(scenes, "only the file's default scene is read");
  for (uint32_t i = 0; i < tp_gltf_count(roots); i++) {
    uint32_t root = tp_gltf_index(tp_gltf_at(roots, i), gltf->node_count);
    while (!gltf->failed && gltf->nodes[root].parent != TP_NONE) root = gltf->nodes[root].parent;
    show(gltf, root);
  }
  for (uint32_t i = 0; !tp_gltf_count(scenes) && i < gltf->node_count; i++)
    if (gltf->nodes[i].parent == TP_NONE) show(gltf, i);
}

bool tp_gltf_read_nodes(tp_gltf *gltf) {
  uint32_t count = tp_gltf_count(tp_gltf_top(gltf, "nodes"));
  gltf->nodes = tp_gltf_allocate(gltf, &gltf->arena, count, sizeof *gltf->nodes);
  if (!gltf->nodes) return false;
  gltf->node_count = count;
  for (uint32_t i = 0; i < count; i++) {
    gltf->nodes[i].parent = gltf->nodes[i].first_child = gltf->nodes[i].next_sibling = TP_NONE;
    read_transform(tp_gltf_node_value(gltf, i), &gltf->nodes[i]);
  }
  for (uint32_t i = 0; i < count; i++) adopt_children(gltf, i);
  for (uint32_t i = 0; i < count && !gltf->failed; i++)
    if (gltf->nodes[i].parent == TP_NONE) place(gltf, i, &TP_AFFINE_IDENTITY, 1);
  for (uint32_t i = 0; i < count && !gltf->failed; i++)
    if (!gltf->nodes[i].depth) tp_gltf_fail(tp_gltf_node_value(gltf, i), "lies under a node that is its own ancestor");
  show_scene(gltf);
  return !gltf->failed;
}

void tp_gltf_node_name(tp_gltf *gltf, uint32_t node, char name[TP_GLTF_NAME_SIZE]) {
  tp_gltf_value value = tp_gltf_node_value(gltf, node);
  const char *given = tp_gltf_text(tp_gltf_get(value, "name"), "");
  if (!*given)
    given =
        tp_gltf_text(tp_gltf_get(tp_gltf_follow(tp_gltf_get(value, "mesh"), tp_gltf_top(gltf, "meshes")), "name"), "");
  size_t length = tp_utf8_prefix(given, strnlen(given, TP_GLTF_NAME_SIZE - 1));
  for (size_t i = 0; i < length; i++) {
    const unsigned char *at = (const unsigned char *)given + i;
    bool control = *at < ' ' || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0) || (i && at[-1] == 0xC2 && *at < 0xA0);
    name[i] = control ? '_' : given[i];
  }
  name[length] = 0;
  if (!length) (void)snprintf(name, TP_GLTF_NAME_SIZE, "node %u", node);
}
