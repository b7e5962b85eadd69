// Samples a baked run at the frames of an export, for the writer of each format.
#pragma once

#include "server/export/export.h"

typedef struct tp_export_frames {
  const tp_export_source *source;
  double fps;
  uint32_t count;
  size_t max_bytes;
  struct tp_export_sample *samples; // for each object
  tp_arena arena;
} tp_export_frames;

// One object at one frame. While it does not exist it keeps its last values, which start as zeros.
typedef struct tp_export_sample {
  bool exists;
  double *channels[TP_CHANNEL_ANGULAR_VELOCITY + 1]; // NULL for one that it lacks, or that the format has no use for
  double *points;                                    // NULL unless it deforms
  double *spare;
} tp_export_sample;

// Fills the samples.
bool tp_export_seek(tp_export_frames *frames, uint32_t frame, tp_error *error);

// Refuses an export that needs this many bytes, if they are too many.
bool tp_export_check_size(const tp_export_frames *frames, double bytes, tp_error *error);

tp_pose tp_export_pose(const tp_export_sample *sample, uint32_t element);

static inline tp_dvec3 tp_export_vector(const double *values, size_t index) {
  return (tp_dvec3){values[3 * index], values[3 * index + 1], values[3 * index + 2]};
}

// NULL if the elements are a mesh's points, or have no mesh.
static inline const tp_mesh *tp_export_mesh(const tp_export_object *object, uint32_t element) {
  return object->geometry.mesh_indices ? object->geometry.meshes[object->geometry.mesh_indices[element]] : NULL;
}

bool tp_export_glb(tp_export_frames *frames, tp_buffer *out, tp_error *error);
bool tp_export_pc2(tp_export_frames *frames, tp_buffer *out, tp_error *error);
bool tp_export_csv(tp_export_frames *frames, tp_buffer *out, tp_error *error);
