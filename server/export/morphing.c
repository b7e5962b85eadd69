#include "server/export/morphing.h"

#include "solver/core/four.h"
#include "solver/linear/best_fit_rotation.h"

// Of the mesh's longest side. A little under the 0.5% that is promised, for the rounding of the player.
static const double tolerated_share = 0.0049;

// A body tumbles if it turns by more than about 50°, where the quaternion's w is less than this.
static const double tumbling_cosine = 0.9;

static tp_dvec3 centre_of(const tp_vec3 *points, uint32_t count) {
  tp_dvec3 sum = {0};
  for (uint32_t i = 0; i < count; i++) sum = tp_dadd(sum, tp_widen(points[i]));
  return tp_dscale(sum, 1.0 / count);
}

// The poses that best take the first frame's points to each frame's. Gives whether it tumbles.
static bool fit_poses(const tp_recording *own, tp_pose *poses) {
  tp_dvec3 first_centre = centre_of(own->points, own->point_count);
  tp_dquat rotation = TP_DQUAT_IDENTITY;
  bool tumbles = false;
  for (size_t frame = 0; frame < own->frame_count; frame++) {
    const tp_vec3 *points = own->points + frame * own->point_count;
    tp_dvec3 centre = centre_of(points, own->point_count);
    tp_alignment sums = {0};
    for (uint32_t i = 0; i < own->point_count; i++)
      tp_alignment_add(&sums, tp_dsub(tp_widen(own->points[i]), first_centre), tp_dsub(tp_widen(points[i]), centre), 1);
    rotation = tp_alignment_rotation(&sums, rotation);
    poses[frame] = (tp_pose){centre, rotation};
    tumbles |= fabs(rotation.w) < tumbling_cosine;
  }
  return tumbles;
}

// Turning takes nine shapes for each one of deformation, so where they run out the node does the turning.
static bool try_tumbling(tp_principal_shapes *best, tp_recording *own, double tolerance, const tp_export_frames *frames,
                         tp_error *error) {
  tp_arena scratch = {0};
  size_t total = (size_t)own->frame_count * own->point_count;
  tp_pose *poses = TP_NEW(&scratch, tp_pose, own->frame_count);
  tp_vec3 *points = TP_NEW(&scratch, tp_vec3, total);
  bool sound = (poses && points) || tp_out_of_memory(error);
  tp_principal_shapes trial = {.error = INFINITY};
  if (sound && fit_poses(own, poses)) {
    for (size_t i = 0; i < total; i++) {
      tp_pose pose = poses[i / own->point_count];
      points[i] = tp_narrow(tp_dunrotate(pose.rotation, tp_dsub(tp_widen(own->points[i]), pose.position)));
    }
    sound = tp_find_principal_shapes(&trial, points, own->point_count, own->frame_count, tolerance, frames, error);
  }
  if (sound && trial.error < best->error) {
    tp_principal_shapes worse = *best;
    *best = trial;
    trial = worse;
    memcpy(own->points, points, total * sizeof *points);
    for (uint32_t frame = 0; frame < own->frame_count; frame++)
      own->poses[frame] = tp_pose_mul(own->poses[frame], poses[frame]);
  }
  tp_arena_free(&trial.arena);
  tp_arena_free(&scratch);
  return sound;
}

static void move_to(tp_normal_follower *follower, const tp_recording *own, size_t frame, tp_dvec3 *spare) {
  for (size_t i = 0; i < own->point_count; i++) spare[i] = tp_widen(own->points[frame * own->point_count + i]);
  tp_follower_move(follower, spare);
}

// The least-squares fit of the normals to the same weights, which are orthogonal: Nₖ = Σ wₜₖ (nₜ − n₀) / Σ wₜₖ².
static bool fit_normals(tp_morphing *morphing, const tp_recording *own, const tp_export_frames *frames,
                        tp_error *error) {
  const struct tp_shown_mesh *shown = own->appearance.items;
  tp_principal_shapes *principal = &morphing->principal;
  tp_normal_follower *follower = &morphing->follower;
  tp_arena *arena = &principal->arena;
  if (!tp_follower_start(follower, arena, shown->mesh, shown->mesh->data.points, shown->look))
    return tp_out_of_memory(error);
  size_t count = follower->groups.count, padded = (3 * count + 3) / 4 * 4;
  tp_dvec3 *spare = TP_NEW(arena, tp_dvec3, own->point_count), *first = TP_NEW(arena, tp_dvec3, count);
  float *change = TP_NEW(arena, float, padded), *sums = TP_NEW(arena, float, principal->count *padded);
  morphing->normal_shapes = TP_NEW(arena, tp_vec3, principal->count * count);
  if (!spare || !first || !change || !sums || !morphing->normal_shapes) return tp_out_of_memory(error);
  double squares[TP_MAX_SHAPES] = {0};
  for (size_t frame = 0; frame < own->frame_count; frame++) {
    if (!tp_export_goes_on(frames, error)) return false;
    move_to(follower, own, frame, spare);
    if (!frame) memcpy(first, follower->normals, count * sizeof *first);
    for (size_t i = 0; i < count; i++) ((tp_vec3 *)change)[i] = tp_narrow(tp_dsub(follower->normals[i], first[i]));
    for (size_t shape = 0; shape < principal->count; shape++) {
      float weight = principal->weights[frame * principal->count + shape];
      tp_four *sum = (tp_four *)(sums + shape * padded);
      for (size_t i = 0; i < padded / 4; i++) sum[i] += ((const tp_four *)change)[i] * weight;
      squares[shape] += weight * weight;
    }
  }
  for (size_t shape = 0; shape < principal->count; shape++)
    for (size_t i = 0; i < count; i++)
      morphing->normal_shapes[shape * count + i] =
          tp_scale(((const tp_vec3 *)(sums + shape * padded))[i], (float)(1 / tp_dmax(squares[shape], 1)));
  follower->normals = first;
  return true;
}

bool tp_find_morphing(tp_morphing *morphing, tp_recording *own, bool may_move, const tp_export_frames *frames,
                      tp_error *error) {
  const struct tp_shown_mesh *shown = own->appearance.items;
  tp_dvec3 sides = tp_dsub(shown->mesh->max, shown->mesh->min);
  double size = tp_dmax(tp_dmax(sides.x, sides.y), tp_dmax(sides.z, 1e-6)), tolerance = tolerated_share * size;
  tp_principal_shapes *principal = &morphing->principal;
  if (!tp_find_principal_shapes(principal, own->points, own->point_count, own->frame_count, tolerance, frames, error))
    return false;
  if (principal->error > tolerance && may_move && !try_tumbling(principal, own, tolerance, frames, error)) return false;
  if (principal->error > 0.005 * size)
    tp_warn(
        error,
        "\"%s\": with %u morph targets its points are up to %.3g m off, which is %.2g%% of its size; export a shorter "
        "time, or USD or PC2, which are exact",
        own->object->name, principal->count, principal->error, 100 * principal->error / size);
  return !tp_look_has(shown->look, TP_NORMALS) || fit_normals(morphing, own, frames, error);
}
