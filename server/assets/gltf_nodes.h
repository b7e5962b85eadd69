// The nodes of a glTF file, and the meshes on them.
#pragma once

#include "server/assets/gltf.h"
#include "solver/geometry/rig.h"

typedef struct tp_gltf_node {
  uint32_t parent, first_child, next_sibling; // TP_NONE if there is none
  uint32_t depth;
  bool shown;
  tp_bone_motion motion; // relative to the parent
  tp_curve weights;      // of all its morph targets
  tp_affine local, world;
} tp_gltf_node;

bool tp_gltf_read_nodes(tp_gltf *gltf);

static inline tp_gltf_value tp_gltf_node_value(tp_gltf *gltf, uint32_t node) {
  return tp_gltf_at(tp_gltf_top(gltf, "nodes"), node);
}

enum { TP_GLTF_NAME_SIZE = 240 };

// The node's name, or else its mesh's or its number, made fit to be an object's or a group's.
void tp_gltf_node_name(tp_gltf *gltf, uint32_t node, char name[TP_GLTF_NAME_SIZE]);

// Gives the nodes the curves of the animation that the source has chosen, or else of all: exporters write one for each
// object.
void tp_gltf_read_animations(tp_gltf *gltf);

static inline bool tp_gltf_has_curve(const tp_gltf_node *node) {
  const tp_curve *curves = node->motion.curves;
  return curves[TP_BONE_POSITION].count || curves[TP_BONE_ROTATION].count || curves[TP_BONE_SCALE].count;
}

bool tp_gltf_is_animated(const tp_gltf *gltf, uint32_t node); // it or an ancestor
