// Samples a baked run at the frames of an export, for the writer of each format.
#pragma once

#include "server/export/export.h"

typedef struct tp_export_frames {
  const tp_export_source *source;
  double fps, start; // the time of the first frame
  uint32_t count;
  size_t max_bytes;
  struct tp_export_sample *samples; // for each object
  tp_arena arena;
} tp_export_frames;

// One object at one frame. While it does not exist it keeps its last values, which start as zeros.
typedef struct tp_export_sample {
  bool exists;
  double *channels[TP_CHANNEL_ANGULAR_VELOCITY + 1]; // NULL for one that it lacks, or that the format has no use for
  double *status;                                    // NULL if it lacks that channel
  double *points;                                    // NULL unless it deforms
  double *spare;
} tp_export_sample;

// Fills the samples.
bool tp_export_seek(tp_export_frames *frames, uint32_t frame, tp_error *error);

// The first frame that shows that step or a later one; the count of frames if there is none.
uint32_t tp_export_frame_from(const tp_export_frames *frames, uint64_t step);

static inline bool tp_export_goes_on(const tp_export_frames *frames, tp_error *error) {
  return frames->source->goes_on(frames->source->context, error);
}

// Refuses an export that needs this many bytes, if they are too many.
bool tp_export_check_size(const tp_export_frames *frames, double bytes, tp_error *error);

tp_pose tp_export_pose(const tp_export_sample *sample, uint32_t element);

static inline tp_dvec3 tp_export_vector(const double *values, size_t index) {
  return (tp_dvec3){values[3 * index], values[3 * index + 1], values[3 * index + 2]};
}

static inline bool tp_export_is_disabled(const tp_export_sample *sample, uint32_t element) {
  return sample->status && sample->status[element] == TP_STATUS_DISABLED;
}

static inline bool tp_export_elements_are_points(const tp_export_object *object) {
  return object->geometry.mesh_count && !object->geometry.mesh_indices;
}

// NULL if the elements are a mesh's points, or have no mesh.
static inline const tp_mesh *tp_export_mesh(const tp_export_object *object, uint32_t element) {
  return object->geometry.mesh_indices ? object->geometry.meshes[object->geometry.mesh_indices[element]] : NULL;
}

bool tp_export_glb(tp_export_frames *frames, tp_buffer *out, tp_error *error);
bool tp_export_pc2(tp_export_frames *frames, tp_buffer *out, tp_error *error);
bool tp_export_csv(tp_export_frames *frames, tp_buffer *out, tp_error *error);
bool tp_export_usda(tp_export_frames *frames, tp_buffer *out, tp_error *error);
bool tp_export_usdz(tp_export_frames *frames, tp_buffer *out, tp_error *error);
