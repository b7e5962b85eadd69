// Clones that are laid out in each other are one lump. Their contact would fight their springs for good.
#include "solver/core/tolerances/points.h"
#include "solver/rigid/broad_phase.h"
#include "solver/types/spring_network/spring_network.h"

static tp_body as_laid_out(const tp_spring_network_model *model, uint32_t element) {
  tp_pose pose = model->offsets[element];
  return (tp_body){tp_pose_point(pose, model->solid.center), tp_quat_narrow(pose.rotation), .solid = &model->solid};
}

bool tp_spring_network_interlock(const tp_body *a, const tp_body *b) {
  const tp_spring_network_model *model = tp_spring_network_model_of((const tp_spring_network *)a->properties->owner);
  const tp_collider *collider = &model->solid.collider;
  tp_body first = as_laid_out(model, tp_body_element(a->order < b->order ? a : b));
  tp_body second = as_laid_out(model, tp_body_element(a->order < b->order ? b : a));
  tp_encounter encounter = tp_bodies_encounter(&first, &second);
  if (tp_length(encounter.offset) >= 2 * collider->outer_radius) return false;
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  uint32_t count = tp_collide(&encounter, &(tp_collide_cache){{0}}, manifolds);
  for (const tp_manifold *manifold = manifolds; manifold < manifolds + count; manifold++)
    for (uint32_t i = 0; i < manifold->point_count; i++)
      if (manifold->points[i].separation < -TP_INTERLOCK_DEPTH * collider->inner_radius) return true;
  return false;
}
