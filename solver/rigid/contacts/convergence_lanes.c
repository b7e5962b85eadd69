// A batch's impulses as one vector, to be compared with those before a sweep, and moved along a direction.
#include "solver/rigid/contacts/convergence.h"
#include "solver/rigid/contacts/rows.h"

#include "solver/core/tolerances/rigid.h"

// The normal impulses come first.
enum { SLIDING = TP_MANIFOLD_POINTS, TWIST = SLIDING + 2, ROLLING, PARTS = ROLLING + 3 };

typedef struct impulse_vector {
  tp_lanes parts[PARTS];
} impulse_vector;

typedef struct batch_search {
  impulse_vector before, direction;
} batch_search;

// On b, with the torques about each body's centre; a gets the opposite.
typedef struct batch_wrench {
  tp_lanes3 linear, about_a, about_b;
} batch_wrench;

#define EACH_BATCH(contacts, batch) \
  for (const tp_contact_batch *batch = (contacts)->batches.items; \
       batch < (contacts)->batches.items + (contacts)->batches.count; batch++)

static batch_search *search_of(const tp_convergence_search *convergence, const tp_contact_solver *contacts,
                               const tp_contact_batch *batch) {
  return (batch_search *)convergence->rows.items + (batch - contacts->batches.items);
}

static void read_impulses(impulse_vector *out, const tp_batch_lanes *rows, int count) {
  for (int i = 0; i < TP_MANIFOLD_POINTS; i++) out->parts[i] = i < count ? rows->points[i].impulse : tp_splat(0);
  out->parts[SLIDING] = rows->slide_impulse[0];
  out->parts[SLIDING + 1] = rows->slide_impulse[1];
  out->parts[TWIST] = rows->twist_impulse;
  out->parts[ROLLING] = rows->rolling_impulse.x;
  out->parts[ROLLING + 1] = rows->rolling_impulse.y;
  out->parts[ROLLING + 2] = rows->rolling_impulse.z;
}

static void write_impulses(tp_batch_lanes *rows, const impulse_vector *impulses, int count) {
  const tp_lanes *parts = impulses->parts;
  for (int i = 0; i < count; i++) rows->points[i].impulse = parts[i];
  rows->slide_impulse[0] = parts[SLIDING];
  rows->slide_impulse[1] = parts[SLIDING + 1];
  rows->twist_impulse = parts[TWIST];
  rows->rolling_impulse = (tp_lanes3){parts[ROLLING], parts[ROLLING + 1], parts[ROLLING + 2]};
}

static void add_up(batch_wrench *out, const tp_batch_lanes *rows, const impulse_vector *impulses, int count) {
  const tp_lanes *parts = impulses->parts;
  tp_lanes3 torque =
      tp_add_scaled3((tp_lanes3){parts[ROLLING], parts[ROLLING + 1], parts[ROLLING + 2]}, rows->normal, parts[TWIST]);
  out->linear = tp_add_scaled3(tp_scale3(rows->tangent, parts[SLIDING]), rows->bitangent, parts[SLIDING + 1]);
  out->about_a = tp_add3(torque, tp_cross3(rows->arm_a, out->linear));
  out->about_b = tp_add3(torque, tp_cross3(rows->arm_b, out->linear));
  for (int i = 0; i < count; i++) {
    out->linear = tp_add_scaled3(out->linear, rows->normal, parts[i]);
    out->about_a = tp_add_scaled3(out->about_a, rows->points[i].lever_a, parts[i]);
    out->about_b = tp_add_scaled3(out->about_b, rows->points[i].lever_b, parts[i]);
  }
}

static void restart(tp_convergence_search *convergence, const tp_contact_solver *contacts) {
  EACH_BATCH(contacts, batch) {
    batch_search *search = search_of(convergence, contacts, batch);
    read_impulses(&search->before, tp_batch_rows(contacts, batch), batch->point_count);
    search->direction = (impulse_vector){0};
  }
}

static tp_sweep_residual measure(tp_convergence_search *convergence, const tp_contact_solver *contacts) {
  tp_sweep_residual most = {0};
  EACH_BATCH(contacts, batch) {
    const tp_batch_lanes *rows = tp_batch_rows(contacts, batch);
    impulse_vector change;
    read_impulses(&change, rows, batch->point_count);
    tp_lanes load = change.parts[0] + change.parts[1] + change.parts[2] + change.parts[3];
    for (int i = 0; i < PARTS; i++) change.parts[i] -= search_of(convergence, contacts, batch)->before.parts[i];
    batch_wrench wrench;
    add_up(&wrench, rows, &change, batch->point_count);
    tp_lanes square =
        tp_dot3(wrench.linear, tp_mul3(tp_add3(rows->a.inverse_mass, rows->b.inverse_mass), wrench.linear)) +
        tp_dot3(wrench.about_a, tp_apply33(&rows->a.inverse_inertia, wrench.about_a)) +
        tp_dot3(wrench.about_b, tp_apply33(&rows->b.inverse_inertia, wrench.about_b));
    tp_twist_pair v = tp_batch_gather(rows, contacts->motion->velocities);
    tp_lanes speeds = load * rows->inverse_mass + tp_length3(v.a.linear) + tp_length3(v.b.linear) +
                      tp_length3(v.a.angular) * tp_length3(rows->arm_a) +
                      tp_length3(v.b.angular) * tp_length3(rows->arm_b);
    tp_lanes speed = tp_lanes_sqrt(tp_lanes_abs(square) * rows->inverse_mass) - TP_CONVERGED_ROUNDING * speeds;
    for (uint32_t lane = 0; lane < batch->count; lane++) {
      convergence->squares.items[batch->first + lane] = square[lane];
      most.change = tp_max(speed[lane], most.change);
      most.impulse = tp_max(load[lane], most.impulse);
    }
  }
  return most;
}

// No point is made to pull.
static void extrapolate(tp_convergence_search *convergence, const tp_contact_solver *contacts, float share) {
  tp_twist *velocities = contacts->motion->velocities;
  EACH_BATCH(contacts, batch) {
    tp_batch_lanes *rows = tp_batch_rows(contacts, batch);
    batch_search *search = search_of(convergence, contacts, batch);
    impulse_vector now, further;
    read_impulses(&now, rows, batch->point_count);
    for (int i = 0; i < PARTS; i++) {
      further.parts[i] = search->direction.parts[i] * share;
      if (i < TP_MANIFOLD_POINTS) further.parts[i] = tp_lanes_max(further.parts[i], -now.parts[i]);
      search->direction.parts[i] = further.parts[i] + (now.parts[i] - search->before.parts[i]);
      search->before.parts[i] = now.parts[i] + further.parts[i];
    }
    write_impulses(rows, &search->before, batch->point_count);
    batch_wrench wrench;
    add_up(&wrench, rows, &further, batch->point_count);
    tp_twist_pair v = tp_batch_gather(rows, velocities);
    tp_batch_apply_linear(rows, &v, wrench.linear);
    tp_batch_apply_angular(rows, &v, wrench.about_a, wrench.about_b);
    tp_batch_scatter(rows, velocities, &v);
  }
}

const tp_convergence_kernels TP_KERNEL(tp_convergence_kernels) = {restart, measure, extrapolate,
                                                                  sizeof(batch_search) / sizeof(tp_twist)};
