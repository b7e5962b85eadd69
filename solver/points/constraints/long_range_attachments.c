#include "solver/points/constraints/long_range_attachments.h"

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

typedef struct job {
  const tp_tether *tethers;
  tp_point_row *rows;
} job;

static void project(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  tp_point_row *rows = ((const job *)context)->rows;
  for (uint32_t i = begin; i < end; i++) {
    tp_tether tether = ((const job *)context)->tethers[i];
    if (tether.pin == TP_NONE) continue;
    tp_vec3 span = tp_sub(rows[i].at, rows[tether.pin].at);
    if (tp_dot(span, span) > tether.length * tether.length && rows[i].inverse_mass > 0)
      rows[i].at = tp_add_scaled(rows[i].at, span, tether.length / tp_length(span) - 1);
  }
}

void tp_tethers_project(const tp_tethers *tethers, tp_point_set *set, const tp_step_context *step) {
  tp_parallel_for(step->tasks, project, &(job){tethers->points.items, set->rows}, set->count, TP_POINTS_PER_TASK);
}
