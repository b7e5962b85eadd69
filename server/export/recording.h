// A baked run at the frames of an export, as a tree of nodes: what the formats that hold whole scenes are written from.
#pragma once

#include "server/assets/appearance.h"
#include "server/export/frames.h"

// One object, over the frames at which it exists. Its arrays run frame by frame.
typedef struct tp_recording {
  const tp_export_object *object;
  tp_appearance appearance;
  uint32_t first_frame, frame_count;
  uint32_t node_count;  // its elements; or 1 if those are a mesh's points
  uint32_t point_count; // of its one shown mesh if those move, or else 0
  tp_pose *poses;       // in the world
  bool *hidden;
  tp_vec3 *points;
  const struct tp_recording *carrier; // the nearest object above it in the tree, or NULL
} tp_recording;

typedef struct tp_export_node {
  const char *name;
  tp_recording *recording; // NULL for a group, which stays at its parent's origin
  uint32_t parent, first_child, next_sibling, last_child;
} tp_export_node;

// Start it zeroed, and free it also after a failure.
typedef struct tp_recorded_scene {
  TP_ARRAY(tp_recording) recordings;
  TP_ARRAY(tp_export_node) nodes; // the first is the root, which has no name
  double bytes;                   // that it takes
} tp_recorded_scene;

// What a format will need besides, so that an export that is too large is refused before the work.
typedef struct tp_export_cost {
  double pose_bytes, point_bytes; // for each at each frame
} tp_export_cost;

bool tp_record_scene(tp_recorded_scene *scene, tp_export_frames *frames, tp_export_cost cost, tp_error *error);
void tp_recorded_scene_free(tp_recorded_scene *scene);

// Relative to the node's parent. `frame` counts from the recording's first.
tp_pose tp_recording_pose(const tp_recording *recording, uint32_t frame, uint32_t node);

static inline bool tp_recording_hides(const tp_recording *recording, uint32_t frame, uint32_t node) {
  return recording->hidden[(size_t)frame * recording->node_count + node];
}

static inline uint32_t tp_recording_mesh(const tp_recording *recording, uint32_t node) {
  return recording->object->geometry.mesh_indices ? recording->object->geometry.mesh_indices[node] : 0;
}

static inline tp_dvec3 tp_recording_scale(const tp_recording *recording, uint32_t node) {
  return recording->object->geometry.scales ? recording->object->geometry.scales[node] : (tp_dvec3){1, 1, 1};
}

// The colour that takes the place of the materials' own for a node; NaN if there is none.
tp_dvec3 tp_recording_tint(const tp_recording *recording, uint32_t node);

// The factors of a face's material, which may be NULL, with that colour.
tp_material_factors tp_export_factors(const tp_render_material *material, tp_dvec3 tint, const tp_mesh *mesh);

// Gives a mesh without normals those that the viewer shades it by, unless it is flat everywhere. False when memory runs
// out.
bool tp_recording_shade(const tp_recording *recording, uint32_t mesh);

// The items of a mesh, sorted by the materials of their faces. A run's last is that of the faces without one.
typedef struct tp_material_runs {
  uint32_t *starts, *items;
  uint32_t count;
} tp_material_runs;

// `faces` gives each item's face, or is NULL if the items are the faces. False when memory runs out.
bool tp_sort_by_material(tp_material_runs *runs, tp_arena *arena, const tp_look *look, const uint32_t *faces,
                         uint32_t count);
