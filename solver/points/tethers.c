#include "solver/points/tethers.h"

// A tether allows for the stretch of the whole body hanging from its springs at this acceleration.
static const float borne_acceleration = 20;
static const float least_stiffness = 2; // in masses over the square of a substep

static bool relax(tp_tether *to, tp_tether from, float length) {
  if (from.pin == TP_NONE || from.length + length >= to->length * 0.9999f) return false;
  *to = (tp_tether){from.pin, from.length + length};
  return true;
}

static bool relax_spring(tp_tethers *tethers, const tp_springs *springs, const tp_point_set *set, uint32_t index,
                         float load) {
  const tp_spring *spring = &springs->layout->springs[index];
  float stiffness = TP_SPRING(springs, index, stiffness);
  float mass = tp_max(set->masses[spring->points[0]], set->masses[spring->points[1]]);
  if (spring->kind != TP_SPRING_LENGTH || !(stiffness * tethers->seconds * tethers->seconds > least_stiffness * mass))
    return false;
  // A spring that may yield or tear must feel its load, so nothing is tethered across it.
  bool lasts = TP_SPRING(springs, index, give) == FLT_MAX && TP_SPRING(springs, index, tear) == FLT_MAX;
  float length = TP_SPRING(springs, index, natural) + load / stiffness;
  tp_tether *a = &tethers->points.items[spring->points[0]], *b = &tethers->points.items[spring->points[1]];
  return lasts && TP_SPRING(springs, index, plastic) == 0 && (relax(a, *b, length) || relax(b, *a, length));
}

void tp_tethers_find(tp_tethers *tethers, const tp_springs *springs, const tp_point_set *set, float seconds) {
  if (tethers->seconds == seconds) return;
  tethers->seconds = seconds;
  tethers->any = false;
  float load = 0;
  bool changed = false;
  for (uint32_t i = 0; i < set->count; i++) {
    bool pinned = set->flags[i] == TP_POINT_PINNED;
    tethers->points.items[i] = pinned ? (tp_tether){i, 0} : (tp_tether){TP_NONE, FLT_MAX};
    load += set->masses[i] * borne_acceleration;
    changed |= pinned;
  }
  for (uint32_t count = springs->layout->spring_count; changed; tethers->any |= changed) {
    changed = false;
    for (uint32_t i = 0; i < 2 * count; i++)
      changed |= relax_spring(tethers, springs, set, i < count ? i : 2 * count - 1 - i, load);
  }
}

void tp_tethers_project(const tp_tethers *tethers, tp_point_set *set) {
  for (uint32_t i = 0; i < set->count; i++) {
    tp_tether tether = tethers->points.items[i];
    if (tether.pin == TP_NONE) continue;
    tp_vec3 span = tp_sub(set->rows[i].at, set->rows[tether.pin].at);
    if (tp_dot(span, span) > tether.length * tether.length && set->rows[i].inverse_mass > 0)
      set->rows[i].at = tp_add_scaled(set->rows[i].at, span, tether.length / tp_length(span) - 1);
  }
}
