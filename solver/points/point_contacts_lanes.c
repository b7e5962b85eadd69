// Keeps eight pairs of points apart at once. Friction takes back their sliding over the substep, by no more than its
// share of the push (Macklin et al., "Unified particle physics for real-time applications", 2014).
#include "solver/points/point_contacts.h"

TP_INLINE_ALWAYS void locate(tp_point_row *rows, const uint32_t *points, float *addresses[TP_LANES]) {
#pragma GCC unroll 8
  for (int lane = 0; lane < TP_LANES; lane++) addresses[lane] = &rows[points[lane]].at.x;
}

TP_INLINE_ALWAYS tp_lanes3 gather(float *const addresses[TP_LANES], tp_lanes *inverse_mass) {
  return tp_gather3((const float *const *)addresses, 0, inverse_mass);
}

TP_INLINE_ALWAYS void scatter(float *const addresses[TP_LANES], tp_lanes3 at, tp_lanes inverse_mass) {
  tp_scatter4(addresses, 0, (tp_lanes[4]){at.x, at.y, at.z, inverse_mass});
}

// The normal of a fast pair is taken about where they meet, so that they neither pass through nor snag on a near miss.
TP_INLINE_ALWAYS tp_lanes3 normal_of(tp_lanes3 start, tp_lanes3 motion, tp_lanes distance, tp_lanes touching) {
  tp_mask coincide = tp_less(distance, touching * 1e-6f);
  if (!tp_any(coincide | tp_less(touching * touching * 0.01f, tp_dot3(motion, motion))))
    return tp_scale3(start, 1.0f / distance);
  tp_lanes time = (distance - touching) * distance * tp_invert(-tp_dot3(start, motion));
  tp_lanes3 normal = tp_add_scaled3(start, motion, tp_lanes_clamp(time, tp_splat(0), tp_splat(1)));
  normal.y += tp_keep(coincide, touching);
  return tp_scale3(normal, tp_invert(tp_length3(normal)));
}

// How b must move relative to a, as it goes from `start` by `motion`.
TP_INLINE_ALWAYS tp_lanes3 correction(const tp_pair_job *job, tp_lanes3 start, tp_lanes3 motion) {
  tp_lanes touching = tp_splat(job->a->radius + job->b->radius), distance = tp_length3(start);
  tp_lanes3 normal = normal_of(start, motion, distance, touching);
  tp_lanes along = tp_dot3(motion, normal), least = tp_lanes_min(touching, distance + job->recovery);
  tp_lanes depth = tp_lanes_max(least - tp_dot3(start, normal) - along, tp_splat(0));
  tp_lanes3 sliding = tp_sub_scaled3(motion, normal, along);
  tp_lanes grip = tp_lanes_min(job->friction * depth / (tp_length3(sliding) + 1e-20f), tp_splat(1));
  return tp_sub_scaled3(tp_scale3(normal, depth), sliding, grip);
}

void TP_KERNEL(tp_project_point_pairs)(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_pair_job job = *(const tp_pair_job *)context;
  const tp_lanes3 offset = {tp_splat(job.offset.x), tp_splat(job.offset.y), tp_splat(job.offset.z)};
  for (const tp_pair_batch *batch = job.batches + begin; batch < job.batches + end; batch++) {
    float *rows_a[TP_LANES], *rows_b[TP_LANES];
    locate(job.a->previous, batch->a, rows_a);
    locate(job.b->previous, batch->b, rows_b);
    tp_lanes3 start = tp_sub3(gather(rows_b, NULL), gather(rows_a, NULL));
    locate(job.a->rows, batch->a, rows_a);
    locate(job.b->rows, batch->b, rows_b);
    tp_lanes light_a, light_b;
    tp_lanes3 a = gather(rows_a, &light_a), b = gather(rows_b, &light_b);
    tp_lanes3 move = correction(&job, tp_add3(start, offset), tp_sub3(tp_sub3(b, a), start));
    tp_lanes mass = tp_invert(light_a + light_b);
    scatter(rows_a, tp_sub_scaled3(a, move, light_a * mass), light_a);
    scatter(rows_b, tp_add_scaled3(b, move, light_b * mass), light_b);
  }
}
