// On x86 gcc interleaves independent work only when asked. The pragma resets the other two options.
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off", "no-math-errno")
#endif

#include "solver/points/constraints/springs.h"

#define EACH_POINT(i) _Pragma("GCC unroll 4") for (int i = 0; i < (int)kind + 2; i++)

static const float pi = (float)TP_PI;
// A linear step turns an angle truly only so far.
static const float widest_turn = 0.5f, straight_turn = 0.03f;

// A spring that is crushed to this share of its length closes no further by its momentum, or its ends would swap.
static const float shortest = 0.4f;

typedef struct measured {
  const tp_batch_points *points;
  tp_lanes3 at[4], gradients[4], axis;
  tp_lanes inverse_masses[4], value, inverse_mass;
} measured;

// With the polynomial of Abramowitz and Stegun 4.4.49.
TP_INLINE_ALWAYS tp_lanes angle_of(tp_lanes y, tp_lanes x) {
  tp_lanes up = tp_lanes_abs(y), out = tp_lanes_abs(x);
  tp_lanes t = tp_lanes_min(up, out) * tp_invert(tp_lanes_max(up, out)), s = t * t;
  tp_lanes angle = t * (0.9998660f + s * (-0.3302995f + s * (0.1801410f + s * (-0.0851330f + s * 0.0208351f))));
  angle = tp_select(tp_less(out, up), pi / 2 - angle, angle);
  angle = tp_select(tp_less(x, tp_splat(0)), pi - angle, angle);
  return tp_select(tp_less(y, tp_splat(0)), -angle, angle);
}

TP_INLINE_ALWAYS tp_lanes3 negated(tp_lanes3 a) { return (tp_lanes3){-a.x, -a.y, -a.z}; }

// C = |x₁ − x₀|,   ∇₁C = −∇₀C = (x₁ − x₀) / C.
TP_INLINE_ALWAYS void measure_length(measured *m) {
  tp_lanes3 along = tp_sub3(m->at[1], m->at[0]);
  m->value = tp_length3(along);
  m->gradients[1] = tp_scale3(along, tp_invert(m->value));
  m->gradients[0] = negated(m->gradients[1]);
}

// Edges much shorter than a micrometre have no direction worth holding.
TP_INLINE_ALWAYS tp_lanes inverse_square(tp_lanes3 a) { return 1.0f / (tp_dot3(a, a) + 1e-14f); }

TP_INLINE_ALWAYS void bend_gradients(const measured *m, tp_lanes3 axis, tp_lanes3 gradients[3]) {
  tp_lanes3 in = tp_sub3(m->at[1], m->at[0]), out = tp_sub3(m->at[2], m->at[1]);
  gradients[0] = tp_scale3(tp_cross3(axis, in), inverse_square(in));
  gradients[2] = tp_scale3(tp_cross3(axis, out), inverse_square(out));
  gradients[1] = negated(tp_add3(gradients[0], gradients[2]));
}

// With a = x₁ − x₀, b = x₂ − x₁ and the axis n along a × b:
//   C = atan2(|a × b|, a·b),   ∇₀C = n × a / a·a,   ∇₂C = n × b / b·b,   ∇₁C = −∇₀C − ∇₂C.
TP_INLINE_ALWAYS void measure_bend(measured *m) {
  tp_lanes3 in = tp_sub3(m->at[1], m->at[0]), out = tp_sub3(m->at[2], m->at[1]), cross = tp_cross3(in, out);
  tp_lanes size = tp_length3(cross), cosine = tp_dot3(in, out);
  m->value = angle_of(size, cosine);
  tp_mask straight = tp_less(size, 1e-6f * tp_lanes_abs(cosine));
  if (tp_any(straight)) {
    // Any axis will do. This one bends a level edge up or down.
    cross = tp_select3(straight, (tp_lanes3){1e-3f * in.y - in.z, -1e-3f * in.x, in.x}, cross);
    size = tp_length3(cross);
  }
  m->axis = tp_scale3(cross, tp_invert(size));
  bend_gradients(m, m->axis, m->gradients);
}

// C is the signed angle between the normals N₂ = e × (x₂ − x₀) and N₃ = (x₃ − x₀) × e, where e = x₁ − x₀ (Bridson,
// Marino and Fedkiw, "Simulation of clothing with folds and wrinkles", 2003). For the tips i = 2 and 3:
//   ∇ᵢC = −|e| Nᵢ / Nᵢ·Nᵢ,   ∇₁C = −Σ ∇ᵢC (xᵢ − x₀)·e / e·e,   ∇₀C = −∇₁C − ∇₂C − ∇₃C.
TP_INLINE_ALWAYS void measure_hinge(measured *m) {
  tp_lanes3 edge = tp_sub3(m->at[1], m->at[0]), left = tp_sub3(m->at[2], m->at[0]), right = tp_sub3(m->at[3], m->at[0]);
  tp_lanes3 left_normal = tp_cross3(edge, left), right_normal = tp_cross3(right, edge);
  tp_lanes length = tp_length3(edge), per_square = inverse_square(edge);
  m->value = angle_of(-tp_dot3(left_normal, right) * length, tp_dot3(left_normal, right_normal));
  m->gradients[2] = tp_scale3(left_normal, -length / (tp_dot3(left_normal, left_normal) + 1e-26f));
  m->gradients[3] = tp_scale3(right_normal, -length / (tp_dot3(right_normal, right_normal) + 1e-26f));
  m->gradients[1] = tp_sub_scaled3(tp_scale3(m->gradients[2], -tp_dot3(left, edge) * per_square), m->gradients[3],
                                   tp_dot3(right, edge) * per_square);
  m->gradients[0] = negated(tp_add3(m->gradients[1], tp_add3(m->gradients[2], m->gradients[3])));
}

TP_INLINE_ALWAYS tp_lanes inverse_mass_of(tp_spring_kind kind, const measured *m) {
  tp_lanes sum = tp_splat(0);
  EACH_POINT(i) sum += m->inverse_masses[i] * tp_dot3(m->gradients[i], m->gradients[i]);
  return sum;
}

TP_INLINE_ALWAYS void find_rows(tp_point_row *all, const uint32_t offsets[TP_LANES], float *rows[TP_LANES]) {
#pragma GCC unroll 8
  for (int lane = 0; lane < TP_LANES; lane++) rows[lane] = (float *)((char *)all + offsets[lane]);
}

TP_INLINE_ALWAYS tp_lanes3 gather(tp_point_row *all, const uint32_t offsets[TP_LANES], tp_lanes *inverse_masses) {
  float *rows[TP_LANES];
  find_rows(all, offsets, rows);
  return tp_gather3((const float *const *)rows, 0, inverse_masses);
}

// The offsets are read anew, which costs less than keeping them since the gather.
TP_INLINE_ALWAYS void scatter(tp_point_row *all, const uint32_t offsets[TP_LANES], tp_lanes3 at, tp_lanes last) {
  float *rows[TP_LANES];
  __asm__("" : "+r"(offsets));
  find_rows(all, offsets, rows);
  tp_scatter4(rows, 0, (tp_lanes[4]){at.x, at.y, at.z, last});
}

TP_INLINE_ALWAYS void measure(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  m->points = &job->springs->layout->points[batch];
  EACH_POINT(i) m->at[i] = gather(job->rows, m->points->of[i], &m->inverse_masses[i]);
  if (kind == TP_SPRING_LENGTH) {
    measure_length(m);
    m->inverse_mass = m->inverse_masses[0] + m->inverse_masses[1];
    return;
  }
  if (kind == TP_SPRING_BEND)
    measure_bend(m);
  else
    measure_hinge(m);
  m->inverse_mass = inverse_mass_of(kind, m);
}

// A hinge's angle goes round.
TP_INLINE_ALWAYS tp_lanes difference(tp_spring_kind kind, tp_lanes a, tp_lanes b) {
  tp_lanes gap = a - b;
  if (kind != TP_SPRING_HINGE) return gap;
  return gap - tp_keep(tp_less(tp_splat(pi), gap), tp_splat(2 * pi)) +
         tp_keep(tp_less(gap, tp_splat(-pi)), tp_splat(2 * pi));
}

TP_INLINE_ALWAYS tp_lanes error_of(const tp_springs *springs, uint32_t batch, tp_spring_kind kind, const measured *m) {
  tp_lanes error = difference(kind, m->value, springs->aims.items[batch].target);
  if (kind == TP_SPRING_BEND) error -= tp_dot3(springs->turns.items[batch], m->axis);
  return tp_keep(tp_positive(springs->aims.items[batch].compliance), error);
}

TP_INLINE_ALWAYS void retarget(tp_springs *springs, uint32_t batch, tp_spring_kind kind, const measured *m,
                               tp_lanes change) {
  if (kind == TP_SPRING_BEND)
    springs->turns.items[batch] = tp_add_scaled3(springs->turns.items[batch], m->axis, change);
  else
    springs->aims.items[batch].target += change;
}

TP_INLINE_ALWAYS void learn(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  (void)kind;
  job->springs->batches.items[batch].natural = m->value;
}

// How far the rest value must follow to keep a spring within its elastic limit.
TP_INLINE_ALWAYS tp_lanes excess(tp_spring_kind kind, tp_lanes value, tp_lanes rest, tp_lanes give) {
  if (kind == TP_SPRING_LENGTH)
    return tp_lanes_clamp(rest, value / (1.0f + give), value / tp_lanes_max(1.0f - give, tp_splat(1e-20f))) - rest;
  tp_lanes turn = difference(kind, value, rest);
  return turn - tp_lanes_clamp(turn, -give, give);
}

// Δv = −min(2 ζ h √(k w), 1) · Ċ ∇C / (m w), where w = Σ |∇C|² / m.
// It takes a share out of the rate at which the value changes, so it can neither add energy nor slow a rigid motion.
TP_INLINE_ALWAYS void damp(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, const measured *m) {
  const tp_spring_batch *spring = &job->springs->batches.items[batch];
  tp_lanes share = spring->damping * tp_lanes_sqrt(spring->stiffness * m->inverse_mass) * (2 * job->seconds);
  if (job->springs->converge) share = tp_splat(0);
  if (!tp_any(tp_positive(spring->stiffness))) return;
  tp_lanes3 velocities[4];
  tp_lanes rate = tp_splat(0);
  EACH_POINT(i) {
    velocities[i] = gather(job->velocities, m->points->of[i], NULL);
    rate += tp_dot3(m->gradients[i], velocities[i]);
  }
  tp_lanes taken = rate * tp_lanes_min(share, tp_splat(1));
  if (kind == TP_SPRING_LENGTH) {
    tp_lanes room = tp_lanes_max(m->value - shortest * (spring->natural + spring->plastic), tp_splat(0));
    tp_lanes too_fast = rate + room * (0.5f / job->seconds);
    taken = tp_select(tp_positive(spring->stiffness) & tp_less(too_fast, tp_lanes_min(taken, tp_splat(0))), too_fast,
                      taken);
  }
  tp_lanes impulse = taken * tp_invert(m->inverse_mass);
  EACH_POINT(i) {
    tp_lanes3 velocity = tp_sub_scaled3(velocities[i], m->gradients[i], impulse * m->inverse_masses[i]);
    scatter(job->velocities, m->points->of[i], velocity, velocity.z);
  }
}

// The damper as a second spring, to the value at the start of the substep. So it can be as hard as it is set, but
// passes that stop short of the solution would not be stable.
TP_INLINE_ALWAYS void aim_damper(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, const measured *m) {
  const tp_spring_batch *spring = &job->springs->batches.items[batch];
  tp_spring_aim *aim = &job->springs->aims.items[batch];
  tp_lanes damper =
      spring->damping * tp_lanes_sqrt(spring->stiffness * tp_invert(m->inverse_mass)) * (2 / job->seconds);
  tp_lanes softness = tp_invert(spring->stiffness + damper);
  tp_lanes share = damper * softness;
  aim->target += share * difference(kind, m->value, aim->target);
  if (kind == TP_SPRING_BEND) {
    // A bend that would be straight could keep its angle on any side, so its damper holds the side too.
    tp_lanes sided = tp_keep(tp_less(spring->natural + spring->plastic, tp_splat(0.01f)), share * m->value);
    job->springs->turns.items[batch] = tp_scale3(m->axis, sided);
    aim->target -= sided;
  }
  aim->compliance = tp_select(tp_positive(softness), aim->compliance * (spring->stiffness * softness), aim->compliance);
}

TP_INLINE_ALWAYS void aim(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  tp_spring_batch *spring = &job->springs->batches.items[batch];
  tp_mask tears = tp_less(spring->tear, m->value) & tp_positive(spring->stiffness);
  if (tp_any(tears)) {
    spring->broken = tp_select(tears, tp_splat(1), spring->broken);
    spring->stiffness = tp_keep(~tears, spring->stiffness);
    atomic_store_explicit(&job->springs->tore, true, memory_order_relaxed);
  }
  tp_mask acts = tp_positive(spring->stiffness);
  tp_lanes rest = spring->natural + spring->plastic;
  tp_mask yields = acts & tp_less(spring->give, tp_splat(1e20f));
  if (tp_any(yields)) {
    tp_lanes yielded = tp_keep(yields, excess(kind, m->value, rest, spring->give));
    // Points that have blown up leave no dent.
    yielded = tp_keep(tp_less(yielded * yielded, tp_splat(INFINITY)), yielded);
    spring->plastic += yielded;
    rest += yielded;
  }
  tp_lanes compliance = 1.0f / (spring->stiffness * (job->seconds * job->seconds));
  compliance = tp_lanes_clamp(compliance, tp_splat(1e-30f), tp_splat(1e30f));
  job->springs->aims.items[batch] = (tp_spring_aim){rest, tp_select(acts, compliance, tp_splat(-1))};
  if (kind == TP_SPRING_BEND) job->springs->turns.items[batch] = (tp_lanes3){0};
  if (job->springs->converge) aim_damper(job, batch, kind, m);
  damp(job, batch, kind, m);
}

// The square of the error that the rounding of the rows may cause. Answering it would set a body at rest adrift.
TP_INLINE_ALWAYS tp_lanes noise_of(tp_spring_kind kind, const measured *m, float rounding) {
  tp_lanes noise = tp_splat(rounding * rounding);
  if (kind != TP_SPRING_LENGTH)
    noise *= tp_dot3(m->gradients[kind], m->gradients[kind]) + tp_dot3(m->gradients[kind + 1], m->gradients[kind + 1]);
  return noise;
}

// Near straight a bend has no side, and full pushes from side to side would make it flutter. So it opens by degrees.
TP_INLINE_ALWAYS tp_lanes limit_turn(tp_lanes target, tp_spring_kind kind, const measured *m, tp_lanes shove) {
  tp_lanes turn = shove * m->inverse_mass, least = tp_splat(-widest_turn);
  if (kind == TP_SPRING_BEND)
    least = tp_select(tp_less(m->value, target), tp_lanes_max(least, -0.25f * m->value - 1e-4f), least);
  tp_mask limited = tp_less(turn, least) | tp_less(tp_splat(widest_turn), turn);
  if (!tp_any(limited)) return shove;
  return tp_select(limited, tp_lanes_clamp(turn, least, tp_splat(widest_turn)) / m->inverse_mass, shove);
}

// A step along the gradients lengthens the edges that it turns, and nothing but the edges' own springs would undo that.
// One along the gradients at its end leads to the nearest shape of that angle, which is never a larger one.
TP_INLINE_ALWAYS void follow_turn(tp_spring_kind kind, measured *m, tp_lanes shove) {
  tp_mask wide = tp_less(tp_splat(straight_turn), tp_lanes_abs(shove * m->inverse_mass));
  if (!tp_any(wide)) return;
  measured end;
  EACH_POINT(i) {
    end.at[i] = tp_sub_scaled3(m->at[i], m->gradients[i], shove * m->inverse_masses[i]);
    end.inverse_masses[i] = m->inverse_masses[i];
  }
  if (kind == TP_SPRING_BEND)
    bend_gradients(&end, m->axis, end.gradients);
  else
    measure_hinge(&end);
  tp_lanes shorter =
      tp_lanes_sqrt(m->inverse_mass * tp_invert(tp_lanes_max(inverse_mass_of(kind, &end), m->inverse_mass)));
  EACH_POINT(i) m->gradients[i] = tp_select3(wide, tp_scale3(end.gradients[i], shorter), m->gradients[i]);
}

// XPBD (Macklin, Müller and Chentanez, 2016), with the compliance α = 1 / (k h²):
//   Δλ = −(C − rest + α λ) / (w + α),   Δx = Δλ ∇C / m.
// The target holds rest − α λ, so λ is not stored.
TP_INLINE_ALWAYS void project(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  tp_lanes compliance = tp_lanes_abs(job->springs->aims.items[batch].compliance);
  tp_lanes error = error_of(job->springs, batch, kind, m);
  tp_mask felt = tp_positive(m->inverse_mass) & tp_less(noise_of(kind, m, job->springs->rounding), error * error);
  tp_lanes shove = tp_keep(felt, error / (m->inverse_mass + compliance));
  if (kind != TP_SPRING_LENGTH) shove = limit_turn(job->springs->aims.items[batch].target, kind, m, shove);
  retarget(job->springs, batch, kind, m, shove * compliance);
  if (kind != TP_SPRING_LENGTH) follow_turn(kind, m, shove);
  EACH_POINT(i) {
    tp_lanes3 at = tp_sub_scaled3(m->at[i], m->gradients[i], shove * m->inverse_masses[i]);
    scatter(job->rows, m->points->of[i], at, m->inverse_masses[i]);
  }
}

TP_INLINE_ALWAYS void linearise(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  tp_spring_slope *slope = &job->springs->slopes.items[batch];
  slope->value = m->value;
  slope->inverse_mass = m->inverse_mass;
  slope->noise = tp_lanes_sqrt(noise_of(kind, m, job->springs->rounding));
  tp_lanes error = error_of(job->springs, batch, kind, m);
  slope->error = error - tp_lanes_clamp(error, -slope->noise, slope->noise);
  EACH_POINT(i) slope->along[i] = m->gradients[i];
  if (kind != TP_SPRING_BEND) return;
  tp_lanes3 across = tp_cross3(m->axis, tp_sub3(m->at[2], m->at[0]));
  bend_gradients(m, tp_scale3(across, tp_invert(tp_length3(across))), slope->across);
}

TP_INLINE_ALWAYS void accept(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  retarget(job->springs, batch, kind, m, error_of(job->springs, batch, kind, m));
}

// Two batches go side by side, since one alone mostly waits for its roots and divisions.
#define TASK(task, kind) \
  static void task##_##kind(void *context, uint32_t begin, uint32_t end, uint32_t worker) { \
    (void)worker; \
    const tp_spring_job job = *(const tp_spring_job *)context; \
    measured first, second; \
    uint32_t batch = job.first + begin; \
    for (; batch + 1 < job.first + end; batch += 2) { \
      measure(&job, batch, TP_SPRING_##kind, &first); \
      measure(&job, batch + 1, TP_SPRING_##kind, &second); \
      task(&job, batch, TP_SPRING_##kind, &first); \
      task(&job, batch + 1, TP_SPRING_##kind, &second); \
    } \
    if (batch == job.first + end) return; \
    measure(&job, batch, TP_SPRING_##kind, &first); \
    task(&job, batch, TP_SPRING_##kind, &first); \
  }
#define EACH_TASK(X) X(learn) X(aim) X(project) X(linearise) X(accept)
#define DEFINE(task) TASK(task, LENGTH) TASK(task, BEND) TASK(task, HINGE)
#define LIST(task) {task##_LENGTH, task##_BEND, task##_HINGE},

EACH_TASK(DEFINE)

const tp_spring_kernels TP_KERNEL(tp_spring_kernels) = {{EACH_TASK(LIST){project_LENGTH}}};
