// PC2: a header, then every point of every mesh in the world, frame by frame.
#include "server/assets/appearance.h"
#include "server/assets/little_endian.h"
#include "server/export/frames.h"

// An object's share of each frame. A soft body that tears is listed again with the same points, and keeps its share.
typedef struct pc2_share {
  uint32_t last; // the object that holds it now
  uint32_t next; // the one that takes it over from this one, or TP_NONE
  bool continues;
  tp_appearance appearance; // only for a render mesh, from when it is first needed
} pc2_share;

static uint32_t point_count(const tp_export_object *object, uint32_t element) {
  const tp_mesh *mesh = tp_export_mesh(object, element);
  return mesh ? mesh->data.point_count : 1;
}

static double total_points(const tp_export_object *object) {
  if (object->geometry.render_mesh) return object->geometry.render_mesh->data.point_count;
  double total = 0;
  for (uint32_t element = 0; element < object->element_count; element++) total += point_count(object, element);
  return total;
}

static void append_point(tp_buffer *out, tp_dvec3 point) {
  tp_append_floats(out, (float[]){(float)point.x, (float)point.y, (float)point.z}, 3);
}

static void append_elements(tp_buffer *out, const tp_export_object *object, const tp_export_sample *sample) {
  for (uint32_t element = 0; element < object->element_count; element++) {
    const tp_mesh *mesh = tp_export_mesh(object, element);
    tp_pose pose = tp_export_pose(sample, element);
    // The count of points cannot change, so what is not there shrinks to one place.
    bool shrunk = !mesh || !sample->exists || tp_export_is_disabled(sample, element);
    tp_dvec3 scale = object->geometry.scales ? object->geometry.scales[element] : (tp_dvec3){1, 1, 1};
    for (uint32_t i = 0; i < point_count(object, element); i++) {
      tp_dvec3 own = shrunk           ? (tp_dvec3){0}
                     : sample->points ? tp_export_vector(sample->points, i)
                                      : mesh->data.points[i];
      append_point(out, tp_pose_point(pose, tp_dmul(own, scale)));
    }
  }
}

static bool append_render_mesh(tp_buffer *out, const tp_export_object *object, const tp_export_sample *sample,
                               tp_appearance *appearance, tp_error *error) {
  if (!appearance->count && !tp_appearance_make(appearance, &object->geometry, error)) return false;
  tp_dvec3 *points = calloc(appearance->cage.count, sizeof *points);
  if (!points) return tp_out_of_memory(error);
  if (sample->exists) tp_cage_move(&appearance->cage, (const tp_dvec3 *)sample->channels[TP_CHANNEL_POSITION], points);
  for (uint32_t i = 0; i < appearance->cage.count; i++) append_point(out, points[i]);
  free(points);
  return true;
}

// Gives the points of a frame, or -1 when memory runs out.
static double link_shares(const tp_export_source *source, pc2_share *shares) {
  tp_index_map latest = {0};
  double points = 0;
  for (uint32_t i = 0; points >= 0 && i < source->object_count; i++) {
    const tp_export_object *object = &source->objects[i];
    uint64_t key = tp_text_digest(object->name);
    uint32_t earlier = tp_index_map_find(&latest, key);
    shares[i] = (pc2_share){.last = i, .next = TP_NONE};
    if (earlier != TP_NONE) {
      const tp_export_object *before = &source->objects[earlier];
      shares[i].continues = before->last_step + 1 == object->first_step && total_points(before) == total_points(object);
      if (shares[i].continues) shares[earlier].next = i;
      tp_index_map_remove(&latest, key, earlier);
    }
    if (!shares[i].continues) points += total_points(object);
    if (!tp_remember(&latest, key, i)) points = -1;
  }
  tp_index_map_free(&latest);
  return points;
}

static bool append_frame(tp_export_frames *frames, uint32_t frame, pc2_share *shares, tp_buffer *out, tp_error *error) {
  const tp_export_object *objects = frames->source->objects;
  if (!tp_export_seek(frames, frame, error)) return false;
  for (pc2_share *share = shares; share < shares + frames->source->object_count; share++) {
    if (share->continues) continue;
    while (shares[share->last].next != TP_NONE &&
           frame >= tp_export_frame_from(frames, objects[share->last].last_step + 1)) {
      share->last = shares[share->last].next;
      tp_appearance_free(&share->appearance);
    }
    const tp_export_object *object = &objects[share->last];
    if (!object->geometry.render_mesh)
      append_elements(out, object, &frames->samples[share->last]);
    else if (!append_render_mesh(out, object, &frames->samples[share->last], &share->appearance, error))
      return false;
  }
  return true;
}

bool tp_export_pc2(tp_export_frames *frames, tp_buffer *out, tp_error *error) {
  pc2_share *shares = TP_NEW(&frames->arena, pc2_share, frames->source->object_count);
  double points = shares ? link_shares(frames->source, shares) : -1, size = 32 + 12 * points * frames->count;
  if (points < 0) return tp_out_of_memory(error);
  if (!tp_export_check_size(frames, size, error)) return false;
  if (!tp_buffer_reserve(out, (size_t)size)) return tp_out_of_memory(error);
  tp_buffer_append(out, "POINTCACHE2", 12);
  tp_append_uint32(out, 1); // the version
  tp_append_uint32(out, (uint32_t)points);
  tp_append_floats(out, (float[]){0, 1}, 2); // the first frame, and the frames from one sample to the next
  tp_append_uint32(out, frames->count);
  bool written = true;
  for (uint32_t frame = 0; written && frame < frames->count; frame++)
    written = append_frame(frames, frame, shares, out, error);
  for (uint32_t i = 0; i < frames->source->object_count; i++) tp_appearance_free(&shares[i].appearance);
  return written;
}
