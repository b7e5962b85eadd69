#include "solver/types/point_object/volume_forces.h"

#include "solver/points/system/heap_load.h"
#include "solver/types/point_object/point_object.h"

#include <string.h>

void tp_volume_forces_free(tp_volume_forces *room) {
  TP_RELEASE(room->positions);
  TP_RELEASE(room->inverse_masses);
  TP_RELEASE(room->volumes);
  TP_RELEASE(room->air_drags);
  TP_RELEASE(room->forces);
}

void tp_volume_forces_wake(const tp_points *points, tp_scene_context *scene) {
  if (!tp_surroundings_move(scene)) return;
  TP_EACH_SET(points, set) {
    if (!tp_point_set_has_sleepers(set)) continue;
    if (tp_surroundings_disturb(set->properties.owner, set->sleep_bounds)) tp_point_set_wake(set, &scene->world);
  }
}

// A skin is a slab or a tube of the set's thickness. A point that has none is a ball.
static void find_volumes(const tp_point_set *set, float *volumes) {
  const tp_point_skin *skin = &set->skin;
  float radius = set->radius, disc = (float)TP_PI * radius * radius;
  memset(volumes, 0, set->count * sizeof *volumes);
  for (uint32_t i = 0; skin->displaces && i < skin->triangle_count; i++) {
    const uint32_t *corners = skin->triangles + 3 * (size_t)i;
    tp_vec3 first = set->rows[corners[0]].at;
    float volume =
        radius * tp_length(tp_cross(tp_sub(set->rows[corners[1]].at, first), tp_sub(set->rows[corners[2]].at, first)));
    for (int j = 0; j < 3; j++) volumes[corners[j]] += volume / 3;
  }
  for (uint32_t i = 0; skin->displaces && i < skin->line_count; i++) {
    const uint32_t *ends = skin->edges + 2 * (size_t)i;
    for (int j = 0; j < 2; j++)
      volumes[ends[j]] += disc * tp_length(tp_sub(set->rows[ends[1]].at, set->rows[ends[0]].at)) / 2;
  }
  for (uint32_t i = 0; i < set->count; i++)
    if (volumes[i] == 0) volumes[i] = 4 * disc * radius / 3;
}

static void take_air_drags(tp_volume_forces *room, tp_point_set *set) {
  tp_air_drag *drags = room->air_drags.items + room->air_drags.count;
  bool any = false;
  for (uint32_t i = 0; i < set->count; i++) {
    tp_symmetric r = room->forces.items[i].air_drag;
    drags[i] = (tp_air_drag){(float)r.xx, (float)r.yy, (float)r.zz, (float)r.xy, (float)r.xz, (float)r.yz};
    any |= r.xx + r.yy + r.zz > 0;
  }
  if (!any) return;
  set->air_drags = drags;
  room->air_drags.count += set->count;
}

// Its island has not yet chosen. Springs take very short ones, and particles at least those that their weight asks for.
static float likely_division(const tp_points *all, const tp_point_set *set, const tp_step_context *step) {
  if (!set->loose) return 0;
  float substep = step->seconds / (float)step->least_substeps;
  return substep / tp_max(ceilf(tp_heap_demand(all, set, 0, step).rate * substep * 0.9999f), 1);
}

static bool expose(tp_volume_forces *room, const tp_points *all, tp_point_set *set, const tp_step_context *step) {
  if (!TP_RESERVE(room->positions, set->count) || !TP_RESERVE(room->inverse_masses, set->count) ||
      !TP_RESERVE(room->forces, set->count) || !TP_RESERVE(room->volumes, set->count))
    return false;
  find_volumes(set, room->volumes.items);
  for (uint32_t i = 0; i < set->count; i++) {
    room->positions.items[i] = set->rows[i].at;
    room->inverse_masses.items[i] = tp_point_is_free(set, i) && set->masses[i] > 0 ? 1 / set->masses[i] : 0;
  }
  tp_forced_points points = {.object = set->properties.owner,
                             .bounds = set->swept,
                             .origin = set->origin,
                             .positions = room->positions.items,
                             .velocities = set->velocities,
                             .inverse_masses = room->inverse_masses.items,
                             .masses = set->masses,
                             .count = set->count,
                             .elements = set->working.open ? set->working.elements.items : NULL,
                             .radius = set->radius,
                             .volumes = room->volumes.items,
                             .triangles = set->skin.triangles,
                             .triangle_count = set->skin.triangle_count,
                             .closed = set->skin.closed,
                             .feels_air = set->skin.feels_air,
                             .heavy = set->carried,
                             .division = likely_division(all, set, step),
                             .gravity = step->gravity,
                             .forces = room->forces.items};
  tp_surroundings_act(&points, step);
  for (uint32_t i = 0; i < set->count; i++) {
    set->accelerations[i] = tp_add(set->accelerations[i], room->forces.items[i].influence.acceleration);
    set->drags[i] = room->forces.items[i].influence.drag;
  }
  if (set->skin.triangle_count) take_air_drags(room, set);
  return true;
}

// A body that a force brings back to its timeline is left to that force.
bool tp_volume_forces_act(tp_volume_forces *room, const tp_points *points, const tp_step_context *step) {
  size_t faced = room->air_drags.count = 0;
  TP_EACH_SET(points, set) faced += set->active && set->skin.triangle_count ? set->count : 0;
  if (!TP_RESERVE(room->air_drags, faced)) return false;
  TP_EACH_SET_IN_DEPTH(points, set) {
    if (set->active && tp_point_set_is_live(set) &&
        tp_point_object_role(tp_point_set_owner(set)) != TP_STATUS_RETURNING &&
        (set->skin.feels_air || tp_surroundings_reach(set->properties.owner, set->swept)) &&
        !expose(room, points, set, step))
      return false;
  }
  return true;
}
