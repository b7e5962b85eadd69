#include "solver/rigid/contacts/batches.h"

enum { FEW_CONTACTS = 250 }; // so that a byte can number their batches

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
  if (!solver->step->is_crowd) solver->rows.count += kernels->lone_rows;
  return TP_PUSH(solver->batches, batch);
}

static void end_color(tp_contact_solver *solver, uint32_t first, bool serial) {
  if (first == solver->batches.count) return;
  solver->colors[solver->color_count].first = first;
  solver->colors[solver->color_count].count = solver->batches.count - first;
  solver->colors[solver->color_count++].serial = serial;
}

static bool batch_by_color(tp_contact_solver *solver, const tp_contact_kernels *kernels) {
  const tp_world *world = solver->step->world;
  uint32_t ends[TP_BUCKET_COUNT] = {0}, total = solver->step->contact_count;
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
  return true;
}

// Lists the ids of few contacts in the order of their colours. False if one has none.
static bool order_by_color(const tp_step_context *step, uint32_t ids[FEW_CONTACTS]) {
  const tp_world *world = step->world;
  uint8_t starts[TP_OVERFLOW_COLOR] = {0}, colors[FEW_CONTACTS];
  uint64_t used = 0;
  for (uint32_t i = 0; i < step->contact_count; i++) {
    colors[i] = (uint8_t)(world->active_buckets.items[tp_step_contact_slot(step, i)] / TP_MANIFOLD_POINTS);
    if (colors[i] == TP_OVERFLOW_COLOR) return false;
    starts[colors[i]]++;
    used |= UINT64_C(1) << colors[i];
  }
  for (uint8_t start = 0; used; used &= used - 1) {
    uint8_t size = starts[__builtin_ctzll(used)];
    starts[__builtin_ctzll(used)] = start;
    start += size;
  }
  for (uint32_t i = 0; i < step->contact_count; i++)
    ids[starts[colors[i]]++] = world->active_contacts.items[tp_step_contact_slot(step, i)];
  return true;
}

// The slot of one of a contact's bodies if the pass moves it, and else 0.
static uint32_t moved_slot(const tp_step_context *step, const tp_contact *contact, int side) {
  uint32_t slot = step->world->slots.items[side ? contact->b : contact->a];
  return slot <= step->moving_count && (!side || contact->color < TP_FIRST_IMMOVABLE_COLOR) ? slot : 0;
}

// Few contacts would leave most lanes of each colour empty. So each joins the first batch that comes after the others
// of its bodies. Every body still meets its contacts in the order of their colours, so the result is the same.
static bool batch_across_colors(tp_contact_solver *solver, const tp_contact_kernels *kernels, const uint32_t *ids) {
  const tp_step_context *step = solver->step;
  const tp_contact *contacts = step->world->contacts.items;
  if (!TP_RESERVE(solver->next_batches, (size_t)step->moving_count + 1)) return false;
  uint8_t *next = solver->next_batches.items, homes[FEW_CONTACTS];
  for (uint32_t i = 0; i < step->contact_count; i++)
    next[moved_slot(step, &contacts[ids[i]], 0)] = next[moved_slot(step, &contacts[ids[i]], 1)] = 0;
  for (uint32_t i = 0; i < step->contact_count; i++) {
    const tp_contact *contact = &contacts[ids[i]];
    uint32_t a = moved_slot(step, contact, 0), b = moved_slot(step, contact, 1);
    uint32_t home = next[a] > next[b] ? next[a] : next[b];
    while (home < solver->batches.count && (solver->batches.items[home].point_count != contact->point_count ||
                                            solver->batches.items[home].count == kernels->lanes))
      home++;
    if (home == solver->batches.count && !add_batch(solver, kernels, 0, 0, contact->point_count)) return false;
    solver->batches.items[home].count++;
    homes[i] = (uint8_t)home;
    next[a] = next[b] = (uint8_t)(home + 1);
    next[0] = 0;
  }
  for (uint32_t i = 0, end = 0; i < solver->batches.count; i++) {
    end += solver->batches.items[i].count;
    solver->batches.items[i].first = end;
  }
  for (uint32_t i = 0; i < step->contact_count; i++)
    solver->sorted.items[--solver->batches.items[homes[i]].first] = ids[i];
  end_color(solver, 0, true);
  return true;
}

bool tp_make_contact_batches(tp_contact_solver *solver, const tp_contact_kernels *kernels) {
  uint32_t ids[FEW_CONTACTS];
  if (!TP_RESERVE(solver->sorted, solver->step->contact_count)) return false;
  bool are_few = solver->step->contact_count <= FEW_CONTACTS && order_by_color(solver->step, ids);
  if (!(are_few ? batch_across_colors(solver, kernels, ids) : batch_by_color(solver, kernels))) return false;
  // The old rows are not worth copying.
  uint32_t rows = solver->rows.count;
  if (rows <= solver->rows.capacity) return true;
  TP_RELEASE(solver->rows);
  return TP_RESERVE(solver->rows, (size_t)rows + rows / 4);
}
