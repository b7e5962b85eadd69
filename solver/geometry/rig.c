#include "solver/geometry/rig.h"

#include "solver/core/array.h"

#include <string.h>

tp_affine tp_bone_motion_at(const tp_bone_motion *motion, double time) {
  tp_pose pose = motion->pose;
  tp_dvec3 scale = motion->scale;
  tp_curve_sample(&motion->curves[TP_BONE_POSITION], time, (double *)&pose.position);
  tp_curve_sample(&motion->curves[TP_BONE_ROTATION], time, (double *)&pose.rotation);
  tp_curve_sample(&motion->curves[TP_BONE_SCALE], time, (double *)&scale);
  if (motion->curves[TP_BONE_ROTATION].count) pose.rotation = tp_dquat_normalize(pose.rotation);
  return tp_affine_from(pose, scale);
}

static void add_morph(const tp_morph *morph, double time, tp_dvec3 *points) {
  double weight = morph->weight;
  tp_curve_sample(&morph->curve, time, &weight);
  for (uint32_t i = 0; weight != 0 && i < morph->count; i++)
    points[morph->points[i]] = tp_dadd_scaled(points[morph->points[i]], morph->offsets[i], weight);
}

// Linear blend skinning, after the morphs: x = Σ wⱼ Wⱼ Bⱼ (p + Σ mₖ dₖ) / Σ wⱼ, for bones at W with binds B.
void tp_rig_pose(const tp_mesh *mesh, double time, tp_affine *bones, tp_dvec3 *points) {
  const tp_rig *rig = mesh->rig;
  for (uint32_t i = 0; i < rig->bone_count; i++) {
    bones[i] = tp_bone_motion_at(&rig->bones[i].motion, time);
    if (rig->bones[i].parent != TP_NONE) bones[i] = tp_affine_mul(&bones[rig->bones[i].parent], &bones[i]);
  }
  for (uint32_t i = 0; i < rig->bone_count; i++) bones[i] = tp_affine_mul(&bones[i], &rig->bones[i].bind);
  memcpy(points, mesh->data.points, mesh->data.point_count * sizeof *points);
  for (uint32_t i = 0; i < rig->morph_count; i++) add_morph(&rig->morphs[i], time, points);
  for (uint32_t i = 0; i < mesh->data.point_count; i++) {
    tp_dvec3 sum = {0};
    double total = 0;
    for (uint32_t j = rig->share_starts[i]; j < rig->share_starts[i + 1]; j++) {
      sum = tp_dadd_scaled(sum, tp_affine_point(&bones[rig->shares[j].bone], points[i]), rig->shares[j].weight);
      total += rig->shares[j].weight;
    }
    if (total > 0) points[i] = tp_dscale(sum, 1 / total);
  }
}

tp_mesh *tp_rig_posed_mesh(const tp_mesh *mesh, double time, tp_error *error) {
  tp_arena scratch = {0};
  tp_affine *bones = TP_NEW(&scratch, tp_affine, mesh->rig->bone_count);
  tp_dvec3 *points = TP_NEW(&scratch, tp_dvec3, mesh->data.point_count);
  tp_mesh *posed = NULL;
  if ((bones && points) || tp_out_of_memory(error)) {
    tp_rig_pose(mesh, time, bones, points);
    posed = tp_mesh_deformed(mesh, points, error);
  }
  tp_arena_free(&scratch);
  return posed;
}
