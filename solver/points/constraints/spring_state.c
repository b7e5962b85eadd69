#include "solver/points/constraints/spring_state.h"

void tp_springs_clear(tp_springs *springs) {
  const tp_spring_layout *layout = springs->layout;
  memset(springs->batches.items, 0, layout->batch_count * sizeof(tp_spring_batch));
  memset(springs->gains.items, 0, layout->batch_count * sizeof(tp_spring_gain));
  memset(springs->shapes.items, 0, layout->angular_batch_count * sizeof(tp_spring_shape));
  springs->lags = springs->strained = false;
}

void tp_springs_set_natural(tp_springs *springs, uint32_t index, float natural, bool eases) {
  float change = TP_SPRING(springs, index, natural) - natural;
  TP_SPRING(springs, index, natural) = natural;
  if (change == 0 || !eases) return;
  if (springs->layout->springs[index].kind == TP_SPRING_HINGE) change = remainderf(change, 2 * (float)TP_PI);
  TP_SPRING(springs, index, lag) += change;
  springs->lags = true;
}

tp_spring_means tp_springs_means(const tp_springs *springs, uint32_t first, uint32_t end) {
  tp_spring_means sum = {0};
  double count = DBL_MIN;
  for (uint32_t i = first; i < end; i++) {
    if (!(TP_SPRING(springs, i, stiffness) > 0)) continue;
    sum.stiffness += TP_SPRING(springs, i, stiffness);
    sum.damping += TP_SPRING(springs, i, damping);
    count++;
  }
  return (tp_spring_means){sum.stiffness / count, sum.damping / count};
}

// A single spring has no motion that its own damper misses.
tp_creep tp_creep_of(double damping, uint32_t spring_count, double natural_seconds) {
  double share = TP_CREEP_SHARE * tp_dmin(10 * damping, 1) * (1 - 1 / tp_dmax(spring_count, 1));
  return (tp_creep){(float)share, (float)(TP_CREEP_TIME * tp_dmin(damping, 1) * natural_seconds)};
}

// A wave crosses a sheet in √(M / k).
float tp_easing_seconds(double mass, double stiffness) {
  return (float)tp_dmin(TP_EASING_CROSSINGS * sqrt(mass / tp_dmax(stiffness, 1e-30)), 1);
}

float *tp_plastic_value(const tp_springs *springs, const tp_matching *matching, uint32_t index) {
  const tp_spring_layout *layout = springs->layout;
  if (index < layout->spring_count)
    return (float *)&springs->batches.items[layout->slots[index] / TP_LANES].plastic + layout->slots[index] % TP_LANES;
  tp_vec3 *change = &matching->points.items[(index - layout->spring_count) / 3].plastic;
  return (float *[]){&change->x, &change->y, &change->z}[(index - layout->spring_count) % 3];
}

// A damaged save may hold a finite number whose force would overflow. The bound is that on a portable state's dents.
static void transfer_lengths(tp_archive *archive, tp_batch_numbers *lengths) {
  TP_ARCHIVE_FLOATS(archive, *lengths);
  for (size_t i = 0; tp_archive_loads(archive) && i < sizeof *lengths / sizeof(float); i++)
    (*lengths)[i] = tp_clamp((*lengths)[i], -1e9f, 1e9f);
}

// A batch's lanes depend only on which points the springs join.
void tp_springs_transfer_strains(tp_springs *springs, tp_archive *archive) {
  springs->strained = tp_archive_switch(archive, springs->strained);
  springs->lags = tp_archive_switch(archive, springs->lags);
  for (uint32_t i = 0; i < springs->layout->batch_count; i++) {
    if (springs->strained) transfer_lengths(archive, &springs->gains.items[i].strain);
    if (springs->lags) transfer_lengths(archive, &springs->batches.items[i].lag);
  }
}
