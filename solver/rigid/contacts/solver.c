#include "solver/rigid/contacts/solver.h"

#include "solver/core/tolerances/rigid.h"

// With fewer contacts than the second, most of sixteen lanes would be empty.
enum { BATCHES_PER_TASK = 12, LEAST_WIDE_CONTACTS = 200 };

void tp_contact_solver_free(tp_contact_solver *solver) {
  TP_RELEASE(solver->sorted);
  TP_RELEASE(solver->overflow);
  TP_RELEASE(solver->batches);
  TP_RELEASE(solver->rows);
}

// A counting sort. Afterwards each bucket ends at ends[bucket].
static void sort_by_bucket(tp_contact_solver *solver, uint32_t ends[TP_BUCKET_COUNT]) {
  const tp_step_context *step = solver->step;
  const uint16_t *buckets = step->world->active_buckets.items;
  for (uint32_t i = 0; i < step->contact_count; i++) ends[buckets[tp_step_contact_slot(step, i)]]++;
  for (uint32_t bucket = 0, start = 0; bucket < TP_BUCKET_COUNT; bucket++) {
    uint32_t size = ends[bucket];
    ends[bucket] = start;
    start += size;
  }
  for (uint32_t i = 0; i < step->contact_count; i++) {
    uint32_t slot = tp_step_contact_slot(step, i);
    solver->sorted.items[ends[buckets[slot]]++] = step->world->active_contacts.items[slot];
  }
}

// These share bodies, so their order matters.
static bool sort_overflow(tp_contact_solver *solver, const tp_world *world, uint32_t *ids, uint32_t count) {
  if (!TP_RESERVE(solver->overflow, count)) return false;
  for (uint32_t i = 0; i < count; i++)
    solver->overflow.items[i] = tp_rank_contact(world, &world->contacts.items[ids[i]]);
  if (count) qsort(solver->overflow.items, count, sizeof(tp_ranked_contact), tp_ranked_contact_compare);
  for (uint32_t i = 0; i < count; i++) ids[i] = (uint32_t)(solver->overflow.items[i].contact - world->contacts.items);
  return true;
}

static bool add_batch(tp_contact_solver *solver, const tp_contact_kernels *kernels, uint32_t first, uint32_t count,
                      uint32_t points) {
  tp_contact_batch batch = {first, solver->rows.count, (uint8_t)count, (uint8_t)points};
  solver->rows.count += kernels->header_rows + points * kernels->point_rows + (points > 1 ? kernels->block_rows : 0);
  return TP_PUSH(solver->batches, batch);
}

static void end_color(tp_contact_solver *solver, uint32_t first, bool serial) {
  if (first == solver->batches.count) return;
  solver->colors[solver->color_count].first = first;
  solver->colors[solver->color_count].count = solver->batches.count - first;
  solver->colors[solver->color_count++].serial = serial;
}

static bool make_batches(tp_contact_solver *solver, const tp_world *world, const tp_contact_kernels *kernels) {
  uint32_t ends[TP_BUCKET_COUNT] = {0}, total = solver->step->contact_count;
  if (!TP_RESERVE(solver->sorted, total)) return false;
  sort_by_bucket(solver, ends);
  uint32_t overflow = ends[TP_OVERFLOW_COLOR * TP_MANIFOLD_POINTS - 1];
  if (!sort_overflow(solver, world, solver->sorted.items + overflow, total - overflow)) return false;
  for (uint32_t at = overflow; at < total; at++)
    if (!add_batch(solver, kernels, at, 1, world->contacts.items[solver->sorted.items[at]].point_count)) return false;
  end_color(solver, 0, true);
  for (uint32_t color = 0, at = 0; at < overflow; color++) {
    uint32_t first = solver->batches.count;
    for (uint32_t points = 1; points <= TP_MANIFOLD_POINTS; points++) {
      for (uint32_t end = ends[color * TP_MANIFOLD_POINTS + points - 1], count; at < end; at += count) {
        count = end - at < kernels->lanes ? end - at : kernels->lanes;
        if (!add_batch(solver, kernels, at, count, points)) return false;
      }
    }
    end_color(solver, first, false);
  }
  // The old rows are not worth copying.
  uint32_t rows = solver->rows.count;
  if (rows <= solver->rows.capacity) return true;
  TP_RELEASE(solver->rows);
  return TP_RESERVE(solver->rows, (size_t)rows + rows / 4);
}

bool tp_contact_solver_begin(tp_contact_solver *solver, const tp_step_context *step, tp_motion *motion) {
  solver->simd = step->simd == TP_SIMD_AVX512 && step->contact_count < LEAST_WIDE_CONTACTS ? TP_SIMD_AVX2 : step->simd;
  const tp_contact_kernels *kernels = TP_PICK_WIDE_KERNEL(solver->simd, tp_contact_kernels);
  solver->step = step;
  solver->motion = motion;
  solver->softness =
      tp_softness_of(TP_CONTACT_HERTZ_SHARE / step->stiffness_seconds, TP_CONTACT_DAMPING_RATIO, step->substep_seconds);
  solver->slowest_impact = (step->is_crowd ? TP_CROWD_IMPACT_SUBSTEPS : TP_IMPACT_SUBSTEPS) * tp_length(step->gravity) *
                           step->stiffness_seconds;
  solver->evening = step->converged_mass > 0 && step->loads_joint ? TP_EVENING_SHARE : 0;
  solver->color_count = solver->batches.count = solver->rows.count = 0;
  atomic_store_explicit(&solver->bounces, false, memory_order_relaxed);
  if (!step->contact_count) return true;
  if (!make_batches(solver, step->world, kernels)) return false;
  tp_parallel_for(step->tasks, kernels->prepare, &(tp_contact_job){solver, 0}, solver->batches.count, BATCHES_PER_TASK);
  return true;
}

void tp_contact_solver_run(tp_contact_solver *solver, tp_contact_stage stage) {
  if (stage == TP_CONTACTS_BOUNCE && !atomic_load_explicit(&solver->bounces, memory_order_relaxed)) return;
  tp_task *task = TP_PICK_WIDE_KERNEL(solver->simd, tp_contact_stages)->tasks[stage];
  for (uint32_t i = 0; i < solver->color_count; i++) {
    uint32_t count = solver->colors[i].count;
    tp_parallel_for(solver->step->tasks, task, &(tp_contact_job){solver, solver->colors[i].first}, count,
                    solver->colors[i].serial ? count : BATCHES_PER_TASK);
  }
}

void tp_contact_solver_end(tp_contact_solver *solver) {
  tp_task *store = TP_PICK_WIDE_KERNEL(solver->simd, tp_contact_kernels)->store;
  tp_parallel_for(solver->step->tasks, store, &(tp_contact_job){solver, 0}, solver->batches.count,
                  2 * BATCHES_PER_TASK);
}
