#include "solver/types/point_object/volume_forces.h"

#include "solver/types/point_object/point_object.h"

void tp_volume_forces_free(tp_volume_forces *room) {
  TP_RELEASE(room->positions);
  TP_RELEASE(room->inverse_masses);
  TP_RELEASE(room->forces);
}

size_t tp_volume_forces_bytes(const tp_volume_forces *room) {
  return TP_BYTES(room->positions) + TP_BYTES(room->inverse_masses) + TP_BYTES(room->forces);
}

void tp_volume_forces_wake(const tp_points *points, tp_scene_context *scene) {
  if (!tp_surroundings_move(scene)) return;
  TP_EACH_SET(points, set) {
    if (!tp_point_set_has_sleepers(set)) continue;
    if (tp_surroundings_disturb(set->properties.owner, set->sleep_bounds)) tp_point_set_wake(set, &scene->world);
  }
}

static bool expose(tp_volume_forces *room, tp_point_set *set, const tp_step_context *step) {
  if (!TP_RESERVE(room->positions, set->count) || !TP_RESERVE(room->inverse_masses, set->count) ||
      !TP_RESERVE(room->forces, set->count))
    return false;
  for (uint32_t i = 0; i < set->count; i++) {
    room->positions.items[i] = set->rows[i].at;
    room->inverse_masses.items[i] = tp_point_is_free(set, i) && set->masses[i] > 0 ? 1 / set->masses[i] : 0;
  }
  tp_forced_points points = {.object = set->properties.owner,
                             .origin = set->origin,
                             .positions = room->positions.items,
                             .velocities = set->velocities,
                             .inverse_masses = room->inverse_masses.items,
                             .count = set->count,
                             .radius = set->radius,
                             .volume = 4 * (float)TP_PI / 3 * set->radius * set->radius * set->radius,
                             .triangles = set->skin.triangles,
                             .triangle_count = set->skin.triangle_count,
                             .closed = set->skin.closed,
                             .gravity = step->gravity,
                             .forces = room->forces.items};
  tp_surroundings_act(&points, step);
  for (uint32_t i = 0; i < set->count; i++) {
    set->accelerations[i] = tp_add(set->accelerations[i], room->forces.items[i].influence.acceleration);
    set->drags[i] = room->forces.items[i].influence.drag;
  }
  return true;
}

// A body that a force brings back to its timeline is left to that force.
bool tp_volume_forces_act(tp_volume_forces *room, const tp_points *points, const tp_step_context *step) {
  TP_EACH_SET(points, set) {
    if (set->active && tp_point_set_is_live(set) &&
        tp_point_object_role(tp_point_set_owner(set)) != TP_STATUS_RETURNING &&
        tp_surroundings_reach(set->properties.owner, set->swept) && !expose(room, set, step))
      return false;
  }
  return true;
}
