// Keeps eight pairs of points apart at once. Friction takes back their sliding over the substep, by no more than its
// share of the push (Macklin et al., "Unified particle physics for real-time applications", 2014).
#include "solver/core/tolerances/points.h"
#include "solver/points/contacts/point_contacts.h"

// Batches go through each stage a block at a time. The processor overlaps the turns of a short loop, but not of one
// that does it all.
enum { BLOCK = 8 };

typedef struct side {
  tp_lanes3 at;
  tp_lanes inverse_mass;
} side;

TP_INLINE_ALWAYS void locate(tp_point_row *rows, const uint32_t *points, float *addresses[TP_LANES]) {
#pragma GCC unroll 8
  for (int lane = 0; lane < TP_LANES; lane++) addresses[lane] = &rows[points[lane]].at.x;
}

TP_INLINE_ALWAYS side gather(tp_point_row *rows, const uint32_t *points) {
  float *addresses[TP_LANES];
  side out;
  locate(rows, points, addresses);
  out.at = tp_gather3((const float *const *)addresses, 0, &out.inverse_mass);
  return out;
}

TP_INLINE_ALWAYS void scatter(tp_point_row *rows, const uint32_t *points, tp_lanes3 at, tp_lanes inverse_mass) {
  float *addresses[TP_LANES];
  locate(rows, points, addresses);
  tp_scatter4(addresses, 0, (tp_lanes[4]){at.x, at.y, at.z, inverse_mass});
}

TP_INLINE_ALWAYS tp_mask is_fast(tp_lanes3 motion, tp_lanes touching) {
  return tp_less(touching * touching * 0.01f, tp_dot3(motion, motion));
}

// The normal of a fast pair is taken where they meet, so that they neither pass through nor snag on a near miss.
TP_INLINE_ALWAYS tp_lanes3 normal_of(tp_lanes3 start, tp_lanes3 motion, tp_lanes distance, tp_lanes touching) {
  tp_mask coincide = tp_less(distance, touching * 1e-6f);
  if (!tp_any(coincide | is_fast(motion, touching))) return tp_scale3(start, 1.0f / distance);
  tp_lanes per_square = tp_invert(tp_dot3(motion, motion)), time = -tp_dot3(start, motion) * per_square;
  tp_lanes3 nearest = tp_add_scaled3(start, motion, time);
  time -= tp_lanes_sqrt(tp_lanes_max(touching * touching - tp_dot3(nearest, nearest), tp_splat(0)) * per_square);
  tp_lanes3 normal = tp_add_scaled3(start, motion, tp_lanes_clamp(time, tp_splat(0), tp_splat(1)));
  normal.y += tp_keep(coincide, touching);
  return tp_scale3(normal, tp_invert(tp_length3(normal)));
}

TP_INLINE_ALWAYS tp_pair_planes planes_of(const tp_pair_job *job, tp_lanes3 start, tp_lanes3 between, uint8_t *hits) {
  tp_lanes touching = tp_splat(job->a->radius + job->b->radius), distance = tp_length3(start);
  tp_lanes3 motion = tp_sub3(between, start), normal = normal_of(start, motion, distance, touching);
  tp_pair_planes planes = {normal, tp_lanes_min(touching, distance + job->recovery)};
  tp_mask meets = is_fast(motion, touching) & tp_less(touching, distance);
  tp_mask recovers = tp_positive(distance) & tp_less(distance, touching * (1 - TP_DEEP_POINT_OVERLAP));
  *hits = (uint8_t)tp_bits((meets | recovers) & tp_less(tp_dot3(between, normal), planes.distance));
  return planes;
}

// With d = b − a, the depth δ = max(distance − n·d, 0) and the slide s = d − n n·d:   Δd = δ n − min(μ δ / |s|, 1) s.
// That is how b must move relative to a. The normal ran through both when they met, so what lies across it is their
// sliding.
TP_INLINE_ALWAYS tp_lanes3 correction(const tp_pair_planes *planes, tp_lanes3 between, float friction) {
  tp_lanes along = tp_dot3(between, planes->normal), depth = tp_lanes_max(planes->distance - along, tp_splat(0));
  tp_lanes3 sliding = tp_sub_scaled3(between, planes->normal, along);
  tp_lanes traction = tp_lanes_min(friction * depth / (tp_length3(sliding) + 1e-20f), tp_splat(1));
  return tp_sub_scaled3(tp_scale3(planes->normal, depth), sliding, traction);
}

static void project_block(const tp_pair_job *job, uint32_t first, uint32_t count) {
  const tp_lanes3 offset = {tp_splat(job->offset.x), tp_splat(job->offset.y), tp_splat(job->offset.z)};
  const tp_pair_batch *batches = job->batches + first;
  tp_pair_planes *planes = job->planes + first;
  tp_point_row *const of_a = job->a->rows, *const of_b = job->b->rows;
  side a[BLOCK], b[BLOCK];
  tp_lanes3 moves[BLOCK];
  for (uint32_t i = 0; i < count; i++) {
    a[i] = gather(of_a, batches[i].a);
    b[i] = gather(of_b, batches[i].b);
    for (size_t byte = 0; byte < sizeof *planes; byte += 64)
      __builtin_prefetch((const void *)((uintptr_t)(planes + i) + 2 * BLOCK * sizeof *planes + byte));
    __builtin_prefetch((const void *)((uintptr_t)(batches + i) + 3 * BLOCK * sizeof *batches));
  }
  for (uint32_t i = 0; job->first && i < count; i++)
    moves[i] =
        tp_add3(tp_sub3(gather(job->b->previous, batches[i].b).at, gather(job->a->previous, batches[i].a).at), offset);
  for (uint32_t i = 0; job->first && i < count; i++)
    planes[i] = planes_of(job, moves[i], tp_add3(tp_sub3(b[i].at, a[i].at), offset), &job->hits[first + i]);
  for (uint32_t i = 0; i < count; i++)
    moves[i] = tp_scale3(correction(&planes[i], tp_add3(tp_sub3(b[i].at, a[i].at), offset), job->friction),
                         tp_invert(a[i].inverse_mass + b[i].inverse_mass));
  for (uint32_t i = 0; i < count; i++) {
    scatter(of_a, batches[i].a, tp_sub_scaled3(a[i].at, moves[i], a[i].inverse_mass), a[i].inverse_mass);
    scatter(of_b, batches[i].b, tp_add_scaled3(b[i].at, moves[i], b[i].inverse_mass), b[i].inverse_mass);
  }
}

void TP_KERNEL(tp_project_point_pairs)(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_pair_job job = *(const tp_pair_job *)context;
  for (uint32_t bin = begin * job.bins; bin < end * job.bins; bin++) {
    uint32_t most = bin % TP_BINS_PER_SLICE < TP_POINT_COLORS ? BLOCK : 1, last = job.starts[bin + 1];
    for (uint32_t i = job.starts[bin]; i < last; i += most) project_block(&job, i, last - i < most ? last - i : most);
  }
}
