// Node animations as keys in the world. Keys carry over as they are where that is exact, and are sampled otherwise.
#include "server/assets/gltf_import.h"
#include "solver/core/trigonometry.h"

enum { LINEAR, STEP, CUBIC };
static const char *const interpolations[] = {"LINEAR", "STEP", "CUBICSPLINE", NULL};
static const char *const paths[] = {"translation", "rotation", "scale", "weights", "pointer", NULL};
static const double sample_rate = 60;

typedef struct tp_gltf_track {
  tp_gltf_numbers times, values;
  int interpolation;
} tp_gltf_track;

static const tp_gltf_track *read_track(tp_gltf_value sampler, int path) {
  tp_gltf *gltf = sampler.gltf;
  tp_gltf_track track = {.interpolation =
                             tp_gltf_choice(tp_gltf_get(sampler, "interpolation"), interpolations, LINEAR)};
  track.times = tp_gltf_accessor(tp_gltf_get(sampler, "input"), 1, &gltf->arena);
  track.values = tp_gltf_accessor(tp_gltf_get(sampler, "output"), path == TP_GLTF_ROTATION ? 4 : 3, &gltf->arena);
  if (!track.times.count || track.values.count != (uint64_t)track.times.count * (track.interpolation == CUBIC ? 3 : 1))
    tp_gltf_fail(sampler, "has %u values for %u times", track.values.count, track.times.count);
  for (uint32_t i = 1; i < track.times.count; i++)
    if (track.times.values[i] < track.times.values[i - 1])
      tp_gltf_fail(sampler, "its times must rise, but item %u falls", i);
  const tp_gltf_track *kept = tp_arena_copy(&gltf->arena, &track, sizeof track);
  return tp_gltf_require_memory(gltf, kept) ? kept : NULL;
}

// All animations play at once, since exporters write one for each object.
static void read_animation(tp_gltf_value animation) {
  tp_gltf *gltf = animation.gltf;
  tp_gltf_value channels = tp_gltf_get(animation, "channels");
  bool morphs = false, repeats = false;
  for (uint32_t i = 0; i < tp_gltf_count(channels); i++) {
    tp_gltf_value channel = tp_gltf_at(channels, i), target = tp_gltf_get(channel, "target");
    uint32_t node = tp_gltf_index(tp_gltf_get(target, "node"), gltf->node_count);
    int path = tp_gltf_choice(tp_gltf_required(tp_gltf_get(target, "path")), paths, 0);
    if (node == TP_NONE) continue;
    if (path >= TP_GLTF_PATH_COUNT)
      morphs = true;
    else if (gltf->nodes[node].tracks[path])
      repeats = true;
    else
      gltf->nodes[node].tracks[path] = read_track(
          tp_gltf_follow(tp_gltf_required(tp_gltf_get(channel, "sampler")), tp_gltf_get(animation, "samplers")), path);
  }
  if (morphs) tp_gltf_warn(animation, "morph targets are not animated: their meshes keep their default weights");
  if (repeats) tp_gltf_warn(animation, "what an earlier animation already moves is left out");
}

void tp_gltf_read_animations(tp_gltf *gltf) {
  tp_gltf_value animations = tp_gltf_top(gltf, "animations"), skins = tp_gltf_top(gltf, "skins");
  for (uint32_t i = 0; i < tp_gltf_count(animations); i++) read_animation(tp_gltf_at(animations, i));
  if (tp_gltf_count(skins)) tp_gltf_warn(skins, "skinned meshes keep their first pose, and do not follow their joints");
}

bool tp_gltf_is_animated(const tp_gltf *gltf, uint32_t node) {
  for (; node != TP_NONE; node = gltf->nodes[node].parent)
    for (int path = 0; path < TP_GLTF_PATH_COUNT; path++)
      if (gltf->nodes[node].tracks[path]) return true;
  return false;
}

static tp_dquat as_rotation(const double *values) {
  return tp_dquat_normalize((tp_dquat){values[0], values[1], values[2], values[3]});
}

static void evaluate(const tp_gltf_track *track, double time, double *result) {
  const double *times = track->times.values;
  size_t low = 0, high = track->times.count - 1, width = track->values.width,
         stride = width * (track->interpolation == CUBIC ? 3 : 1);
  while (low < high) {
    size_t middle = (low + high + 1) / 2;
    if (times[middle] <= time)
      low = middle;
    else
      high = middle - 1;
  }
  const double *from = track->values.values + low * stride + (track->interpolation == CUBIC ? width : 0);
  memcpy(result, from, width * sizeof *result);
  if (track->interpolation == STEP || time <= times[low] || low + 1 == track->times.count) return;
  const double *to = from + stride;
  double span = times[low + 1] - times[low], t = (time - times[low]) / span;
  if (track->interpolation == LINEAR && width == 4) {
    tp_dquat between = tp_dquat_slerp(as_rotation(from), as_rotation(to), t);
    memcpy(result, &between, sizeof between);
    return;
  }
  for (size_t i = 0; i < width; i++) {
    result[i] += (to[i] - from[i]) * (track->interpolation == LINEAR ? t : t * t * (3 - 2 * t));
    if (track->interpolation == CUBIC)
      result[i] += span * t * (1 - t) * ((1 - t) * (from + width)[i] - t * (to - width)[i]);
  }
}

static tp_affine world_at(const tp_gltf *gltf, uint32_t index, double time) {
  tp_affine world = TP_AFFINE_IDENTITY;
  for (; index != TP_NONE; index = gltf->nodes[index].parent) {
    const tp_gltf_node *node = &gltf->nodes[index];
    tp_pose pose = node->pose;
    tp_dvec3 scale = node->scale;
    for (int path = 0; path < TP_GLTF_PATH_COUNT; path++) {
      double values[4];
      if (!node->tracks[path]) continue;
      evaluate(node->tracks[path], time, values);
      if (path == TP_GLTF_ROTATION)
        pose.rotation = as_rotation(values);
      else
        *(path == TP_GLTF_SCALE ? &scale : &pose.position) = (tp_dvec3){values[0], values[1], values[2]};
    }
    tp_affine local = tp_affine_from(pose, scale);
    world = tp_affine_mul(&local, &world);
  }
  return world;
}

typedef struct schedule {
  TP_ARRAY(double) times;
  bool stepped;
} schedule;

static int by_time(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void add_time(tp_gltf *gltf, schedule *keys, double time) {
  if (tp_gltf_spend(gltf, 8)) tp_gltf_require_memory(gltf, TP_PUSH(keys->times, tp_dmax(time, 0)));
}

// The times of every track that moves this path of the node in the world, with samples between if the way is not
// straight.
static schedule plan_keys(tp_gltf *gltf, uint32_t node, int path) {
  schedule keys = {.stepped = true};
  uint32_t tracks = 0;
  bool straight = true;
  for (uint32_t at = node; at != TP_NONE; at = gltf->nodes[at].parent)
    for (int source = 0; source < TP_GLTF_PATH_COUNT; source++) {
      const tp_gltf_track *track = gltf->nodes[at].tracks[source];
      if (!track || (source != path && (path != TP_GLTF_TRANSLATION || at == node))) continue;
      for (uint32_t i = 0; i < track->times.count; i++) add_time(gltf, &keys, track->times.values[i]);
      keys.stepped &= track->interpolation == STEP;
      straight &= track->interpolation == LINEAR && source == path && (path == TP_GLTF_TRANSLATION || !tracks++);
    }
  double first = INFINITY, last = 0;
  for (uint32_t i = 0; i < keys.times.count; i++)
    first = tp_dmin(first, keys.times.items[i]), last = tp_dmax(last, keys.times.items[i]);
  for (int64_t i = 1; !straight && !keys.stepped && !gltf->failed && first + (double)i / sample_rate < last; i++)
    add_time(gltf, &keys, first + (double)i / sample_rate);
  if (keys.times.count) qsort(keys.times.items, keys.times.count, sizeof(double), by_time);
  return keys;
}

// The object's shape holds the scale that the node has at rest, so keys give the ratio to that. 0 would be refused.
static double scale_ratio(double now, double rest) { return rest != 0 ? tp_dmax(now / rest, 1e-3) : 1; }

static void write_track(tp_gltf *gltf, tp_buffer *out, uint32_t node, int path, const schedule *keys) {
  tp_dvec3 signs = tp_affine_signs(&gltf->nodes[node].world), rest, scale;
  tp_affine_split(&gltf->nodes[node].world, signs, &rest);
  size_t mark = tp_write_begin_list(out), count = 0;
  for (uint32_t i = 0; i < keys->times.count && tp_gltf_spend(gltf, gltf->nodes[node].depth); i++) {
    double time = keys->times.items[i];
    if (i + 1 < keys->times.count && keys->times.items[i + 1] - time < 1e-6) continue;
    tp_affine world = world_at(gltf, node, time);
    tp_pose pose = tp_affine_split(&world, signs, &scale);
    tp_members key = tp_members_begin(out);
    tp_write_real(tp_key(&key, "time"), time);
    if (keys->stepped) tp_write_text(tp_key(&key, "ease"), "step");
    tp_key(&key, "value");
    if (path == TP_GLTF_ROTATION)
      tp_write_rotation(out, pose.rotation);
    else if (path == TP_GLTF_TRANSLATION)
      tp_write_vector(out, pose.position);
    else
      tp_write_vector(
          out, (tp_dvec3){scale_ratio(scale.x, rest.x), scale_ratio(scale.y, rest.y), scale_ratio(scale.z, rest.z)});
    tp_members_end(&key);
    count++;
  }
  tp_write_end(out, mark, count);
}

// Exporters that bake an animation write a scale track whether or not the scale changes.
static bool is_rescaled(const tp_gltf *gltf, uint32_t node) {
  for (; node != TP_NONE; node = gltf->nodes[node].parent) {
    const tp_gltf_track *track = gltf->nodes[node].tracks[TP_GLTF_SCALE];
    for (size_t i = 0; track && i < 3 * (size_t)track->values.count; i++) {
      bool is_tangent = track->interpolation == CUBIC && i / 3 % 3 != 1;
      double rest = tp_dcomponent(gltf->nodes[node].scale, (int)(i % 3));
      if (fabs(track->values.values[i] - (is_tangent ? 0 : rest)) > 1e-4 * fabs(rest)) return true;
    }
  }
  return false;
}

void tp_gltf_write_keys(tp_gltf *gltf, tp_members *object, uint32_t node) {
  static const char *const parameters[] = {"position", "rotation", "scale"};
  tp_members keys = tp_members_begin(tp_key(object, "keys"));
  for (int path = 0; path < TP_GLTF_PATH_COUNT && !gltf->failed; path++) {
    schedule planned = plan_keys(gltf, node, path);
    if (planned.times.count && !gltf->failed && (path != TP_GLTF_SCALE || is_rescaled(gltf, node)))
      write_track(gltf, tp_key(&keys, parameters[path]), node, path, &planned);
    free(planned.times.items);
  }
  tp_members_end(&keys);
}
