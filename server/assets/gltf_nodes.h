// The nodes of a glTF file, and the meshes on them.
#pragma once

#include "server/assets/affine.h"
#include "server/assets/gltf.h"

typedef enum tp_gltf_path { TP_GLTF_TRANSLATION, TP_GLTF_ROTATION, TP_GLTF_SCALE, TP_GLTF_PATH_COUNT } tp_gltf_path;

typedef struct tp_gltf_node {
  uint32_t parent, first_child, next_sibling; // TP_NONE if there is none
  uint32_t depth;
  bool shown;
  tp_pose pose; // with `scale`, relative to the parent
  tp_dvec3 scale;
  tp_affine local, world;
  const struct tp_gltf_track *tracks[TP_GLTF_PATH_COUNT];
} tp_gltf_node;

bool tp_gltf_read_nodes(tp_gltf *gltf);

static inline tp_gltf_value tp_gltf_node_value(tp_gltf *gltf, uint32_t node) {
  return tp_gltf_at(tp_gltf_top(gltf, "nodes"), node);
}

enum { TP_GLTF_NAME_SIZE = 240 };

// The node's name, or else its mesh's or its number, made fit to be an object's or a group's.
void tp_gltf_node_name(tp_gltf *gltf, uint32_t node, char name[TP_GLTF_NAME_SIZE]);

// Adds the mesh of that index, if there is one: morphed and skinned as the node says, and then transformed. Every point
// gets its colour.
void tp_gltf_add_mesh(tp_gltf *gltf, uint32_t node, tp_gltf_value reference, const tp_affine *transform,
                      tp_mesh_builder *builder);

// Drops the points' colours if they are all one, which it then gives.
bool tp_gltf_take_plain_color(tp_mesh_builder *builder, tp_dvec3 *color);
