// An animated GLB: a node for each element, or morph targets where a mesh's points move.
#include "protocol/json.h"
#include "server/export/frames.h"
#include "server/export/glb_writer.h"

#include <stdio.h>

enum { MAX_MORPH_FRAMES = 65535 }; // the weights are counted in 32 bits

typedef struct recording {
  const tp_export_object *object;
  uint32_t node_count, point_count;
  float *translations, *rotations; // node by node, then frame by frame
  float *scales;                   // 0 while the object does not exist
  float *points;                   // frame by frame; NULL unless they move
} recording;

typedef struct exporter {
  tp_export_frames *frames;
  recording *recordings;
  tp_glb glb;
  uint32_t times, weights; // accessors; the second is 0 until it is needed
} exporter;

static bool elements_are_points(const tp_export_object *object) {
  return object->geometry.mesh_count && !object->geometry.mesh_indices;
}

static double plan(exporter *work) {
  double floats = 0, other_bytes = 0;
  for (uint32_t i = 0; i < work->frames->source->object_count; i++) {
    recording *own = &work->recordings[i];
    const tp_export_object *object = own->object = &work->frames->source->objects[i];
    own->node_count = elements_are_points(object) ? 1 : object->element_count;
    own->point_count =
        elements_are_points(object) || object->deforms ? object->geometry.meshes[0]->data.point_count : 0;
    floats += (7.0 * own->node_count + 3.0 * own->point_count + 3) * work->frames->count;
    other_bytes += 1000.0 * own->node_count + (own->point_count ? 300.0 * work->frames->count : 0);
    for (uint32_t mesh = 0; mesh < object->geometry.mesh_count; mesh++)
      other_bytes += (double)tp_mesh_bytes(object->geometry.meshes[mesh]);
  }
  return 3 * (sizeof(float) * floats + other_bytes); // as recorded, as gathered, and in the file
}

static bool allocate(recording *own, tp_arena *arena, size_t frame_count) {
  own->translations = TP_NEW(arena, float, 3 * frame_count * own->node_count);
  own->rotations = TP_NEW(arena, float, 4 * frame_count * own->node_count);
  own->scales = TP_NEW(arena, float, 3 * frame_count);
  if (own->point_count) own->points = TP_NEW(arena, float, 3 * frame_count * own->point_count);
  return own->translations && own->rotations && own->scales && (own->points || !own->point_count);
}

static void record(recording *own, const tp_export_sample *sample, size_t frame, size_t frame_count) {
  bool are_points = elements_are_points(own->object);
  for (uint32_t node = 0; node < own->node_count; node++) {
    tp_pose pose = are_points ? TP_POSE_IDENTITY : tp_export_pose(sample, node);
    tp_vec3 position = tp_narrow(pose.position);
    tp_quat turn = tp_quat_narrow(pose.rotation);
    float *rotation = own->rotations + 4 * (node * frame_count + frame);
    // Some players do not take the short way between keys by themselves.
    if (frame && turn.x * rotation[-4] + turn.y * rotation[-3] + turn.z * rotation[-2] + turn.w * rotation[-1] < 0)
      turn = (tp_quat){-turn.x, -turn.y, -turn.z, -turn.w};
    memcpy(own->translations + 3 * (node * frame_count + frame), &position, sizeof position);
    memcpy(rotation, &turn, sizeof turn);
  }
  for (size_t i = 0; i < 3; i++) own->scales[3 * frame + i] = sample->exists;
  const double *points = are_points ? sample->channels[TP_CHANNEL_POSITION] : sample->points;
  for (size_t i = 0, size = 3 * (size_t)own->point_count; i < size; i++)
    own->points[frame * size + i] = (float)points[i];
}

static bool varies(const float *values, size_t frame_count, size_t width) {
  for (size_t i = width; i < frame_count * width; i++)
    if (values[i] != values[i - width]) return true;
  return false;
}

// Writes a node's property as it is at the first frame, and animates it if it changes.
static void add_property(exporter *work, uint32_t node, const char *path, const float *values, uint32_t width,
                         bool stepped) {
  tp_buffer *json = &work->glb.lists[TP_GLB_NODES];
  tp_buffer_print(json, ",\"%s\":[", path);
  for (uint32_t i = 0; i < width; i++) tp_buffer_print(json, "%.9g%s", values[i], i + 1 < width ? "," : "]");
  if (varies(values, work->frames->count, width))
    tp_glb_animate(&work->glb, node, path, work->times,
                   tp_glb_add_floats(&work->glb, values, work->frames->count, width), stepped);
}

static uint32_t open_node(exporter *work, const char *name) {
  uint32_t node;
  tp_buffer *json = tp_glb_item(&work->glb, TP_GLB_NODES, &node);
  tp_buffer_append_text(json, "{\"name\":");
  tp_json_write_string(json, name, strlen(name));
  return node;
}

static void describe_element(exporter *work, const recording *own, uint32_t element, uint32_t node,
                             uint32_t first_mesh) {
  const tp_geometry *geometry = &own->object->geometry;
  size_t first_frame = (size_t)element * work->frames->count;
  add_property(work, node, "translation", own->translations + 3 * first_frame, 3, false);
  add_property(work, node, "rotation", own->rotations + 4 * first_frame, 4, false);
  if (geometry->mesh_count)
    tp_buffer_print(&work->glb.lists[TP_GLB_NODES], ",\"mesh\":%u",
                    first_mesh + (geometry->mesh_indices ? geometry->mesh_indices[element] : 0));
  if (!own->points) return;
  if (!work->weights) work->weights = tp_glb_add_diagonal(&work->glb, work->frames->count);
  tp_glb_animate(&work->glb, node, "weights", work->times, work->weights, false);
}

static void add_meshes(exporter *work, const recording *own) {
  const tp_export_object *object = own->object;
  if (!object->geometry.mesh_count) return;
  // A material's colour multiplies those of the points.
  tp_dvec3 color = tp_given(object->color.x) ? object->color : (tp_dvec3){0.7, 0.7, 0.7};
  if (object->geometry.meshes[0]->data.colors) color = (tp_dvec3){1, 1, 1};
  uint32_t material = tp_glb_add_material(&work->glb, object->name, color);
  for (uint32_t i = 0; i < object->geometry.mesh_count; i++)
    tp_glb_add_mesh(&work->glb, &(tp_glb_mesh){object->name, object->geometry.meshes[i], material, own->points,
                                               work->frames->count});
}

static void add_object(exporter *work, const recording *own) {
  tp_buffer *json = &work->glb.lists[TP_GLB_NODES];
  uint32_t first_mesh = work->glb.counts[TP_GLB_MESHES];
  add_meshes(work, own);
  uint32_t root = open_node(work, own->object->name), children = own->node_count == 1 ? 0 : own->node_count;
  tp_buffer_print(tp_glb_item(&work->glb, TP_GLB_ROOTS, NULL), "%u", root);
  add_property(work, root, "scale", own->scales, 3, true);
  if (own->node_count == 1) describe_element(work, own, 0, root, first_mesh);
  for (uint32_t i = 0; i < children; i++) tp_buffer_print(json, "%s%u", i ? "," : ",\"children\":[", root + 1 + i);
  tp_buffer_append_text(json, children ? "]}" : "}");
  for (uint32_t i = 0; i < children; i++) {
    char name[300];
    (void)snprintf(name, sizeof name, "%s_%u", own->object->name, i);
    describe_element(work, own, i, open_node(work, name), first_mesh);
    tp_buffer_append_text(json, "}");
  }
}

static bool record_frames(exporter *work, float *times, tp_error *error) {
  tp_export_frames *frames = work->frames;
  for (uint32_t frame = 0; frame < frames->count; frame++) {
    if (!tp_export_seek(frames, frame, error)) return false;
    times[frame] = (float)(frame / frames->fps);
    for (uint32_t i = 0; i < frames->source->object_count; i++)
      record(&work->recordings[i], &frames->samples[i], frame, frames->count);
  }
  return true;
}

bool tp_export_glb(tp_export_frames *frames, tp_buffer *out, tp_error *error) {
  uint32_t count = frames->source->object_count;
  exporter work = {.frames = frames, .recordings = TP_NEW(&frames->arena, recording, count)};
  float *times = TP_NEW(&frames->arena, float, frames->count);
  if (!work.recordings || !times) return tp_out_of_memory(error);
  if (!tp_export_check_size(frames, plan(&work), error)) return false;
  for (recording *own = work.recordings; own < work.recordings + count; own++) {
    if (own->point_count && frames->count > MAX_MORPH_FRAMES)
      return tp_fail(error, TP_ERROR_TOO_LARGE,
                     "\"%s\" deforms, and GLB can hold %d frames of that: lower \"fps\", or export PC2",
                     own->object->name, MAX_MORPH_FRAMES);
    if (!allocate(own, &frames->arena, frames->count)) return tp_out_of_memory(error);
  }
  if (!record_frames(&work, times, error)) return false;
  work.times = tp_glb_add_floats(&work.glb, times, frames->count, 1);
  for (uint32_t i = 0; i < count; i++) add_object(&work, &work.recordings[i]);
  tp_glb_finish(&work.glb, out);
  return true;
}
