// An animated GLB: a node for each element, with morph targets where a mesh's points move.
#include "protocol/json.h"
#include "server/export/glb_mesh.h"

#include <stdio.h>

// A pose as keys, then in the file; and a point twice over while its shapes are sought.
static const tp_export_cost cost = {.pose_bytes = 2 * sizeof(float[7]), .point_bytes = 2 * sizeof(tp_vec3)};

typedef struct glb_export {
  tp_export_frames *frames;
  tp_recorded_scene scene;
  tp_glb glb;
  float *times, *values; // of all frames; and room for four numbers at each
  tp_error *error;
} glb_export;

// What the nodes of one object share.
typedef struct glb_object {
  tp_recording *recording;
  tp_glb_mesh *meshes;
  tp_morphing morphing;
  uint32_t times; // an accessor, or TP_NONE until it is needed
} glb_object;

static void animate(glb_export *work, glb_object *object, uint32_t node, const char *path, const float *values,
                    size_t count, uint32_t width) {
  const tp_recording *own = object->recording;
  if (object->times == TP_NONE)
    object->times = tp_glb_add_floats(&work->glb, work->times + own->first_frame, own->frame_count, 1, TP_GLB_TIMES);
  tp_glb_animate(&work->glb, node, path, object->times,
                 tp_glb_add_floats(&work->glb, values, count, width, TP_GLB_KEYS), false);
}

static void print_property(glb_export *work, const char *path, uint32_t width) {
  tp_buffer *json = &work->glb.lists[TP_GLB_NODES];
  tp_buffer_print(json, ",\"%s\":[", path);
  for (uint32_t i = 0; i < width; i++) tp_buffer_print(json, "%.9g%s", work->values[i], i + 1 < width ? "," : "]");
}

// Writes a node's property as `values` has it at the first frame, and animates it if it changes.
static void add_property(glb_export *work, glb_object *object, uint32_t node, const char *path, uint32_t width) {
  size_t count = object->recording->frame_count;
  print_property(work, path, width);
  for (size_t i = width; i < count * width; i++) {
    if (work->values[i] == work->values[i - width]) continue;
    animate(work, object, node, path, work->values, count, width);
    return;
  }
}

static void add_pose(glb_export *work, glb_object *object, uint32_t node, uint32_t element) {
  const tp_recording *own = object->recording;
  for (uint32_t frame = 0; frame < own->frame_count; frame++)
    ((tp_vec3 *)work->values)[frame] = tp_narrow(tp_recording_pose(own, frame, element).position);
  add_property(work, object, node, "translation", 3);
  tp_quat *turns = (tp_quat *)work->values;
  for (uint32_t frame = 0; frame < own->frame_count; frame++) {
    tp_quat turn = tp_quat_narrow(tp_recording_pose(own, frame, element).rotation),
            last = frame ? turns[frame - 1] : turn;
    // Some players do not take the short way between keys by themselves.
    bool far = turn.x * last.x + turn.y * last.y + turn.z * last.z + turn.w * last.w < 0;
    turns[frame] = far ? (tp_quat){-turn.x, -turn.y, -turn.z, -turn.w} : turn;
  }
  add_property(work, object, node, "rotation", 4);
}

// glTF hides a node by a scale of 0. `element` is TP_NONE for the node above an object's elements, which hides them all
// while the object does not exist.
static void add_scale(glb_export *work, const tp_recording *own, uint32_t node, uint32_t element) {
  bool is_root = element == TP_NONE || own->node_count == 1;
  uint32_t first = is_root && own->first_frame ? own->first_frame - 1 : own->first_frame, count = 0;
  uint32_t end = own->first_frame + own->frame_count + is_root;
  tp_vec3 size = element == TP_NONE ? (tp_vec3){1, 1, 1} : tp_narrow(tp_recording_scale(own, element));
  tp_vec3 *scales = (tp_vec3 *)work->values;
  float *times = work->values + 3 * (size_t)work->frames->count;
  bool was_shown = false;
  for (uint32_t frame = first; frame < end && frame < work->frames->count; frame++) {
    uint32_t own_frame = frame - own->first_frame;
    bool shown = own_frame < own->frame_count && (element == TP_NONE || !tp_recording_hides(own, own_frame, element));
    if (count && shown == was_shown) continue;
    was_shown = shown;
    times[count] = count ? work->times[frame] : 0;
    scales[count++] = shown ? size : (tp_vec3){0};
  }
  print_property(work, "scale", 3);
  if (count < 2) return;
  uint32_t input = tp_glb_add_floats(&work->glb, times, count, 1, TP_GLB_TIMES);
  tp_glb_animate(&work->glb, node, "scale", input, tp_glb_add_floats(&work->glb, work->values, count, 3, TP_GLB_KEYS),
                 true);
}

static uint32_t open_node(glb_export *work, const char *name) {
  uint32_t node;
  tp_buffer *json = tp_glb_item(&work->glb, TP_GLB_NODES, &node);
  tp_buffer_append_text(json, "{\"name\":");
  tp_json_write_string(json, name, strlen(name));
  return node;
}

static void describe_element(glb_export *work, glb_object *object, uint32_t node, uint32_t element) {
  const tp_recording *own = object->recording;
  const tp_principal_shapes *principal = &object->morphing.principal;
  add_scale(work, own, node, element);
  add_pose(work, object, node, element);
  if (!own->appearance.count) return;
  uint32_t mesh = tp_glb_add_mesh(&work->glb, &object->meshes[tp_recording_mesh(own, element)], own->object->name,
                                  tp_recording_tint(own, element));
  tp_buffer_print(&work->glb.lists[TP_GLB_NODES], ",\"mesh\":%u", mesh);
  if (principal->count)
    animate(work, object, node, "weights", principal->weights, (size_t)principal->count * own->frame_count, 1);
}

static bool check_size(const glb_export *work) {
  return tp_export_check_size(work->frames, work->scene.bytes + 2 * tp_glb_size(&work->glb), work->error);
}

static bool prepare_meshes(glb_export *work, glb_object *object, bool is_leaf) {
  tp_recording *own = object->recording;
  for (uint32_t i = 0; i < own->appearance.count; i++)
    if (!tp_recording_shade(own, i)) return tp_out_of_memory(work->error);
  bool may_move = is_leaf && own->node_count == 1 && !own->object->geometry.scales;
  if (own->point_count && !tp_find_morphing(&object->morphing, own, may_move, work->frames, work->error)) return false;
  object->meshes = TP_NEW(&work->frames->arena, tp_glb_mesh, own->appearance.count);
  if (!object->meshes) return tp_out_of_memory(work->error);
  for (uint32_t i = 0; i < own->appearance.count; i++)
    tp_glb_prepare_mesh(&work->glb, &object->meshes[i], &work->frames->arena, &own->appearance.items[i],
                        own->point_count ? &object->morphing : NULL, own->point_count ? own->points : NULL);
  return !work->glb.binary.failed || tp_out_of_memory(work->error);
}

static bool add_elements(glb_export *work, glb_object *object, tp_indices *children) {
  const tp_recording *own = object->recording;
  for (uint32_t i = 0; own->node_count > 1 && i < own->node_count; i++) {
    char name[300];
    (void)snprintf(name, sizeof name, "%s_%u", own->object->name, i);
    uint32_t node = open_node(work, name);
    describe_element(work, object, node, i);
    tp_buffer_append_text(&work->glb.lists[TP_GLB_NODES], "}");
    if (!(TP_PUSH(*children, node) || tp_out_of_memory(work->error)) || !check_size(work)) return false;
  }
  return true;
}

static bool add_children(glb_export *work, uint32_t parent, tp_indices *children);

// A node is written after those below it, whose indices it needs.
static bool add_node(glb_export *work, const tp_export_node *own, uint32_t *node) {
  tp_indices children = {0};
  glb_object object = {.recording = own->recording, .times = TP_NONE};
  bool sound =
      tp_export_goes_on(work->frames, work->error) &&
      add_children(work, (uint32_t)(own - work->scene.nodes.items), &children) &&
      (!own->recording || (prepare_meshes(work, &object, !children.count) && add_elements(work, &object, &children)));
  if (sound) {
    tp_buffer *json = &work->glb.lists[TP_GLB_NODES];
    *node = open_node(work, own->name);
    if (own->recording && own->recording->node_count == 1) describe_element(work, &object, *node, 0);
    if (own->recording && own->recording->node_count > 1) add_scale(work, own->recording, *node, TP_NONE);
    for (uint32_t i = 0; i < children.count; i++)
      tp_buffer_print(json, "%s%u", i ? "," : ",\"children\":[", children.items[i]);
    tp_buffer_append_text(json, children.count ? "]}" : "}");
  }
  tp_arena_free(&object.morphing.principal.arena);
  TP_RELEASE(children);
  return sound && check_size(work);
}

static bool add_children(glb_export *work, uint32_t parent, tp_indices *children) {
  const tp_export_node *nodes = work->scene.nodes.items;
  for (uint32_t child = nodes[parent].first_child, node = 0; child != TP_NONE; child = nodes[child].next_sibling)
    if (!add_node(work, &nodes[child], &node) || !(TP_PUSH(*children, node) || tp_out_of_memory(work->error)))
      return false;
  return true;
}

bool tp_export_glb(tp_export_frames *frames, tp_buffer *out, tp_error *error) {
  glb_export work = {.frames = frames, .error = error};
  work.times = TP_NEW(&frames->arena, float, frames->count);
  work.values = TP_NEW(&frames->arena, float, 4 * (size_t)frames->count);
  if (!work.times || !work.values) return tp_out_of_memory(error);
  for (uint32_t frame = 0; frame < frames->count; frame++) work.times[frame] = (float)(frame / frames->fps);
  tp_indices roots = {0};
  bool written = tp_record_scene(&work.scene, frames, cost, error) && add_children(&work, 0, &roots);
  for (uint32_t i = 0; i < roots.count; i++)
    tp_buffer_print(tp_glb_item(&work.glb, TP_GLB_ROOTS, NULL), "%u", roots.items[i]);
  if (written) tp_glb_finish(&work.glb, out);
  TP_RELEASE(roots);
  tp_glb_free(&work.glb);
  tp_recorded_scene_free(&work.scene);
  return written;
}
