#include "server/export/frames.h"

#include "solver/core/trigonometry.h"

const char *const tp_export_format_names[] = {"glb", "pc2", "csv", NULL};

enum { POINTS = TP_CHANNEL_ANGULAR_VELOCITY + 1 }; // read like a channel

static double *values_of(const tp_export_sample *sample, int channel) {
  return channel == POINTS ? sample->points : sample->channels[channel];
}

static size_t value_count(const tp_export_object *object, int channel) {
  if (channel != POINTS) return (size_t)tp_channel_width((tp_channel)channel) * object->element_count;
  return object->deforms ? 3 * (size_t)object->geometry.meshes[0]->data.point_count : 0;
}

static bool read_values(const tp_export_source *source, uint64_t step, uint32_t object, int channel, double *values,
                        tp_error *error) {
  return channel == POINTS ? source->read_points(source->context, step, object, values, error)
                           : source->read(source->context, step, object, (tp_channel)channel, values, error);
}

static void blend(double *values, const double *later, size_t count, int channel, double share) {
  if (channel != TP_CHANNEL_ROTATION) {
    for (size_t i = 0; i < count; i++) values[i] += (later[i] - values[i]) * share;
    return;
  }
  for (size_t i = 0; i < count; i += 4) {
    tp_dquat between = tp_dquat_slerp((tp_dquat){values[i], values[i + 1], values[i + 2], values[i + 3]},
                                      (tp_dquat){later[i], later[i + 1], later[i + 2], later[i + 3]}, share);
    memcpy(values + i, &between, sizeof between);
  }
}

// With a share of 0 this takes the step's values; with more it moves those already taken toward them.
static bool take_step(tp_export_frames *frames, uint64_t step, double share, tp_error *error) {
  const tp_export_source *source = frames->source;
  for (uint32_t i = 0; i < source->object_count; i++) {
    const tp_export_object *object = &source->objects[i];
    tp_export_sample *sample = &frames->samples[i];
    if (share == 0) sample->exists = object->first_step <= step && step <= object->last_step;
    for (int channel = 0; channel <= POINTS && sample->exists && step <= object->last_step; channel++) {
      double *values = values_of(sample, channel);
      if (values && !read_values(source, step, i, channel, share == 0 ? values : sample->spare, error)) return false;
      if (values && share > 0) blend(values, sample->spare, value_count(object, channel), channel, share);
    }
  }
  return true;
}

bool tp_export_seek(tp_export_frames *frames, uint32_t frame, tp_error *error) {
  double exact = tp_dmin(frame * frames->source->step_rate / frames->fps, (double)frames->source->last_step);
  double whole = floor(exact + 1e-6), share = exact - whole;
  return take_step(frames, (uint64_t)whole, 0, error) &&
         (share < 1e-6 || take_step(frames, (uint64_t)whole + 1, share, error));
}

bool tp_export_check_size(const tp_export_frames *frames, double bytes, tp_error *error) {
  // GLB counts its bytes in 32 bits.
  double limit = tp_dmin((double)frames->max_bytes, UINT32_MAX);
  return bytes <= limit || tp_fail(error, TP_ERROR_TOO_LARGE,
                                   "the export needs %.0f MB, but the limit is %.0f MB: lower \"fps\", choose fewer "
                                   "\"objects\" or bake fewer steps",
                                   ceil(bytes / 1e6), floor(limit / 1e6));
}

tp_pose tp_export_pose(const tp_export_sample *sample, uint32_t element) {
  const double *rotations = sample->channels[TP_CHANNEL_ROTATION];
  tp_pose pose = {tp_export_vector(sample->channels[TP_CHANNEL_POSITION], element), TP_DQUAT_IDENTITY};
  if (rotations) memcpy(&pose.rotation, rotations + 4 * (size_t)element, sizeof pose.rotation);
  pose.rotation = tp_dquat_normalize(pose.rotation);
  return pose;
}

static bool allocate_samples(tp_export_frames *frames, tp_export_format format) {
  frames->samples = TP_NEW(&frames->arena, tp_export_sample, frames->source->object_count);
  for (uint32_t i = 0; frames->samples && i < frames->source->object_count; i++) {
    const tp_export_object *object = &frames->source->objects[i];
    tp_export_sample *sample = &frames->samples[i];
    sample->spare =
        TP_NEW(&frames->arena, double, value_count(object, TP_CHANNEL_ROTATION) + value_count(object, POINTS));
    if (!sample->spare) return false;
    for (int channel = 0; channel <= POINTS; channel++) {
      bool held = channel == POINTS ? object->deforms : object->channels >> channel & 1;
      bool used = format == TP_EXPORT_CSV ? channel != POINTS : channel == POINTS || channel <= TP_CHANNEL_ROTATION;
      if (!held || !used) continue;
      double *values = TP_NEW(&frames->arena, double, value_count(object, channel));
      if (!values) return false;
      *(channel == POINTS ? &sample->points : &sample->channels[channel]) = values;
    }
  }
  return frames->samples;
}

bool tp_export(const tp_export_source *source, const tp_export_options *options, tp_buffer *out, tp_error *error) {
  static bool (*const writers[])(tp_export_frames *, tp_buffer *, tp_error *) = {tp_export_glb, tp_export_pc2,
                                                                                 tp_export_csv};
  tp_export_frames frames = {
      .source = source, .fps = options->fps > 0 ? options->fps : source->step_rate, .max_bytes = options->max_bytes};
  double count = floor((double)source->last_step * frames.fps / source->step_rate + 1e-6) + 1;
  if (!tp_export_check_size(&frames, count * sizeof(double), error)) return false;
  frames.count = (uint32_t)count;
  bool written = (allocate_samples(&frames, options->format) || tp_out_of_memory(error)) &&
                 writers[options->format](&frames, out, error) && (!out->failed || tp_out_of_memory(error));
  tp_arena_free(&frames.arena);
  return written;
}
