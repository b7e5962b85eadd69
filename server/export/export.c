#include "server/export/frames.h"

#include "solver/core/trigonometry.h"

const char *const tp_export_format_names[] = {"glb", "pc2", "csv", "usda", "usdz", NULL};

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
    if (share == 0 && sample->exists && sample->status &&
        !source->read(source->context, step, i, TP_CHANNEL_STATUS, sample->status, error))
      return false;
    for (int channel = 0; channel <= POINTS && sample->exists && step <= object->last_step; channel++) {
      double *values = values_of(sample, channel);
      if (values && !read_values(source, step, i, channel, share == 0 ? values : sample->spare, error)) return false;
      if (values && share > 0) blend(values, sample->spare, value_count(object, channel), channel, share);
    }
  }
  return true;
}

static double step_at(const tp_export_frames *frames, uint32_t frame) {
  double rate = frames->source->step_rate;
  return tp_dmin(frames->start * rate + frame * rate / frames->fps, (double)frames->source->last_step);
}

static double whole_step(double exact) { return floor(exact + 1e-6); }

uint32_t tp_export_frame_from(const tp_export_frames *frames, uint64_t step) {
  uint32_t low = 0, high = frames->count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (whole_step(step_at(frames, middle)) < (double)step)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

bool tp_export_seek(tp_export_frames *frames, uint32_t frame, tp_error *error) {
  double exact = step_at(frames, frame), whole = whole_step(exact), share = exact - whole;
  return take_step(frames, (uint64_t)whole, 0, error) &&
         (share < 1e-6 || take_step(frames, (uint64_t)whole + 1, share, error));
}

bool tp_export_check_size(const tp_export_frames *frames, double bytes, tp_error *error) {
  // GLB and USDZ count their bytes in 32 bits.
  double limit = tp_dmin((double)frames->max_bytes, UINT32_MAX);
  return bytes <= limit || tp_fail(error, TP_ERROR_TOO_LARGE,
                                   "the export needs %.0f MB, but the limit is %.0f MB: lower \"fps\", choose fewer "
                                   "\"objects\" or a shorter time",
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
    bool has_status = object->channels >> TP_CHANNEL_STATUS & 1;
    if (has_status) sample->status = TP_NEW(&frames->arena, double, object->element_count);
    if (!sample->spare || (has_status && !sample->status)) return false;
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
  static bool (*const writers[])(tp_export_frames *, tp_buffer *, tp_error *) = {
      tp_export_glb, tp_export_pc2, tp_export_csv, tp_export_usda, tp_export_usdz};
  tp_export_frames frames = {.source = source,
                             .fps = options->fps > 0 ? options->fps : source->step_rate,
                             .start = options->start,
                             .max_bytes = options->max_bytes};
  double baked = (double)source->last_step / source->step_rate;
  if (options->start > options->end)
    return tp_invalid(error, "end: %g s is before the start, %g s", options->end, options->start);
  if (options->start > baked + 1e-9)
    return tp_invalid(error, "start: is %g s, but the bake ends at %g s", options->start, baked);
  if (isfinite(options->end) && options->end > baked + 1 / source->step_rate)
    tp_warn(error, "end: is %g s, but the bake ends at %g s, and so does the file", options->end, baked);
  double count = floor(tp_dmax(tp_dmin(options->end, baked) - options->start, 0) * frames.fps + 1e-6) + 1;
  if (!tp_export_check_size(&frames, count * sizeof(double), error)) return false;
  frames.count = (uint32_t)count;
  bool written = (allocate_samples(&frames, options->format) || tp_out_of_memory(error)) &&
                 writers[options->format](&frames, out, error) && (!out->failed || tp_out_of_memory(error));
  tp_arena_free(&frames.arena);
  return written;
}
