// Chooses among a glTF file's animations, and gives their curves to the nodes.
#include "server/assets/gltf_nodes.h"

#include <inttypes.h>

enum { WEIGHTS = TP_BONE_PATH_COUNT, POINTER, MOST_NAMES_SHOWN = 12 };

static const char *const interpolations[] = {"LINEAR", "STEP", "CUBICSPLINE", NULL};
static const char *const paths[] = {"translation", "rotation", "scale", "weights", "pointer", NULL};

static tp_curve read_curve(tp_gltf_value sampler, int path) {
  tp_gltf *gltf = sampler.gltf;
  tp_interpolation interpolation =
      tp_gltf_choice(tp_gltf_get(sampler, "interpolation"), interpolations, TP_CURVE_LINEAR);
  uint32_t width = path == WEIGHTS ? 1 : path == TP_BONE_ROTATION ? 4 : 3;
  tp_gltf_numbers times = tp_gltf_accessor(tp_gltf_get(sampler, "input"), 1, &gltf->arena);
  tp_gltf_numbers values = tp_gltf_accessor(tp_gltf_get(sampler, "output"), width, &gltf->arena);
  uint64_t items = (uint64_t)times.count * (interpolation == TP_CURVE_CUBIC ? 3 : 1);
  if (!items || !values.count || (path == WEIGHTS ? values.count % items != 0 : values.count != items))
    tp_gltf_fail(sampler, "has %u values for %u times", values.count, times.count);
  else if (path == WEIGHTS)
    width = (uint32_t)(values.count / items);
  for (uint32_t i = 1; i < times.count; i++)
    if (times.values[i] < times.values[i - 1]) tp_gltf_fail(sampler, "its times must rise, but item %u falls", i);
  return gltf->failed ? (tp_curve){0} : (tp_curve){times.values, values.values, times.count, width, interpolation};
}

// The curve that a channel is for, or NULL.
static tp_curve *target_of(tp_gltf_value channel, int *path) {
  tp_gltf *gltf = channel.gltf;
  tp_gltf_value target = tp_gltf_get(channel, "target");
  uint32_t node = tp_gltf_index(tp_gltf_get(target, "node"), gltf->node_count);
  *path = tp_gltf_choice(tp_gltf_required(tp_gltf_get(target, "path")), paths, 0);
  if (node == TP_NONE || *path == POINTER) return NULL;
  return *path == WEIGHTS ? &gltf->nodes[node].weights : &gltf->nodes[node].motion.curves[*path];
}

// Gives whether it moves something that an earlier one does. Bones that only it moves would not go with the others, so
// in a file with skins it is then left out whole.
static bool read_animation(tp_gltf_value animation) {
  tp_gltf_value channels = tp_gltf_get(animation, "channels");
  bool repeats = false;
  int path;
  for (uint32_t i = 0; i < tp_gltf_count(channels); i++) {
    const tp_curve *curve = target_of(tp_gltf_at(channels, i), &path);
    repeats |= curve && curve->count;
  }
  if (repeats && tp_gltf_count(tp_gltf_top(animation.gltf, "skins"))) return true;
  for (uint32_t i = 0; i < tp_gltf_count(channels); i++) {
    tp_gltf_value channel = tp_gltf_at(channels, i), samplers = tp_gltf_get(animation, "samplers");
    tp_curve *curve = target_of(channel, &path);
    if (curve && !curve->count)
      *curve = read_curve(tp_gltf_follow(tp_gltf_required(tp_gltf_get(channel, "sampler")), samplers), path);
  }
  return repeats;
}

static const char *name_at(tp_gltf_value animations, uint32_t index) {
  return tp_gltf_text(tp_gltf_get(tp_gltf_at(animations, index), "name"), "");
}

// For a message. The caller frees it.
static tp_buffer list_clips(tp_gltf_value animations) {
  tp_buffer list = {0};
  uint32_t count = tp_gltf_count(animations);
  for (uint32_t i = 0; i < count && i < MOST_NAMES_SHOWN; i++) {
    const char *name = name_at(animations, i);
    if (i) tp_buffer_append_text(&list, ", ");
    if (*name)
      tp_buffer_print(&list, "\"%.*s\"", (int)tp_utf8_prefix(name, strnlen(name, 60)), name);
    else
      tp_buffer_print(&list, "%u", i);
  }
  tp_buffer_append_text(&list, count > MOST_NAMES_SHOWN ? " and more" : count ? "" : "none");
  return list;
}

void tp_gltf_read_animations(tp_gltf *gltf) {
  tp_gltf_value animations = tp_gltf_top(gltf, "animations");
  const tp_clip_choice *choice = gltf->source->clip;
  uint32_t repeated = TP_NONE;
  bool found = !choice;
  for (uint32_t i = 0; i < tp_gltf_count(animations); i++) {
    if (choice && (choice->name ? strcmp(choice->name, name_at(animations, i)) != 0 : choice->index != i)) continue;
    found = true;
    if (read_animation(tp_gltf_at(animations, i)) && repeated == TP_NONE) repeated = i;
  }
  if (found && repeated == TP_NONE) return;
  tp_buffer list = list_clips(animations);
  const char *clips = tp_buffer_text(&list) ? (const char *)list.data : "";
  if (found)
    tp_warn(gltf->error,
            "animations[%u]: what an earlier animation already moves is left out; \"animation\" picks one of %s",
            repeated, clips);
  else if (choice->name)
    tp_gltf_fail(animations, "there is none called \"%s\"; the file has %s", choice->name, clips);
  else
    tp_gltf_fail(animations, "there is no number %" PRId64 "; the file has %s", choice->index, clips);
  tp_buffer_free(&list);
}

bool tp_gltf_is_animated(const tp_gltf *gltf, uint32_t node) {
  for (; node != TP_NONE; node = gltf->nodes[node].parent)
    if (tp_gltf_has_curve(&gltf->nodes[node])) return true;
  return false;
}
