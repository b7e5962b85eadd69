// PC2: a header, then every point of every mesh in the world, frame by frame.
#include "server/assets/little_endian.h"
#include "server/export/frames.h"

static uint32_t point_count(const tp_export_object *object, uint32_t element) {
  const tp_mesh *mesh = tp_export_mesh(object, element);
  return mesh ? mesh->data.point_count : 1;
}

static void append_object(tp_buffer *out, const tp_export_object *object, const tp_export_sample *sample) {
  for (uint32_t element = 0; element < object->element_count; element++) {
    const tp_mesh *mesh = tp_export_mesh(object, element);
    tp_pose pose = tp_export_pose(sample, element);
    for (uint32_t i = 0; i < point_count(object, element); i++) {
      // The count of points cannot change, so what does not exist shrinks to one place.
      tp_dvec3 own = !mesh || !sample->exists ? (tp_dvec3){0}
                     : sample->points         ? tp_export_vector(sample->points, i)
                                              : mesh->data.points[i];
      tp_vec3 point = tp_narrow(tp_pose_point(pose, own));
      tp_append_floats(out, (float[]){point.x, point.y, point.z}, 3);
    }
  }
}

bool tp_export_pc2(tp_export_frames *frames, tp_buffer *out, tp_error *error) {
  const tp_export_source *source = frames->source;
  double points = 0;
  for (uint32_t i = 0; i < source->object_count; i++)
    for (uint32_t element = 0; element < source->objects[i].element_count; element++)
      points += point_count(&source->objects[i], element);
  double size = 32 + 12 * points * frames->count;
  if (!tp_export_check_size(frames, size, error)) return false;
  if (!tp_buffer_reserve(out, (size_t)size)) return tp_out_of_memory(error);
  tp_buffer_append(out, "POINTCACHE2", 12);
  tp_append_uint32(out, 1); // the version
  tp_append_uint32(out, (uint32_t)points);
  tp_append_floats(out, (float[]){0, 1}, 2); // the first frame, and the frames from one sample to the next
  tp_append_uint32(out, frames->count);
  for (uint32_t frame = 0; frame < frames->count; frame++) {
    if (!tp_export_seek(frames, frame, error)) return false;
    for (uint32_t i = 0; i < source->object_count; i++) append_object(out, &source->objects[i], &frames->samples[i]);
  }
  return true;
}
