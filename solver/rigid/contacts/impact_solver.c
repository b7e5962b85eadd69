// An impact goes through an island in waves, so that a bounce passes along a row (Smith, Kaufman, Vouga, Tamstorf and
// Grinspun, "Reflections on simultaneous impact", 2012). A wave takes the points that close, and those that cannot
// bounce. With the relative velocity u = J v at each, it solves
//   compression:  0 ≤ λ ⊥ u·n ≥ 0,             |λ_t| ≤ μ λ
//   expansion:    (1 + e) λ_c ≤ λ ⊥ u·n ≥ 0,   |λ_t| ≤ μ λ
// which is Poisson's law (Glocker and Pfeiffer, 1995). Gauss–Seidel alone would need as many sweeps as one body is
// heavier than another, so conjugate directions are added (Silcowitz-Hansen, Niebe and Erleben, 2010).
#include "solver/rigid/contacts/impact_solver.h"

#include "solver/core/assert.h"
#include "solver/core/cancel.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/contacts/approach.h"

enum { MOST_SWEEPS = 400, SPARE_WAVES = 16, FEW_POINTS = 8, CHEAP_POINTS = 48, MOST_TRIES = 16 };

typedef struct tp_impact_point {
  tp_contact_record *record;
  const tp_contact *contact;
  uint32_t index, slots[2];
  tp_vec3 arms[2];
  tp_vec3 normal_response; // the change of its velocity for a unit impulse along the normal
  float normal_mass, tangent_mass, friction, slowest_bounce;
  // The rest hold within a wave. Impulses act on b.
  bool acts;
  float bounce, least;
  tp_vec3 impulse, change, direction;
  tp_vec3 first_velocity, compressed_velocity, compressed_impulse;
} tp_impact_point;

typedef struct impact {
  tp_motion *motion;
  tp_impact_hook hook;
  tp_impact_point *points, *end;
  float residual; // as a share of `fastest`
  float fastest;  // of the first wave's approaches
  tp_vec3 blow;   // the relative velocity there
  bool has_joints;
} impact;

#define EACH_ACTING(at, point) \
  for (tp_impact_point *point = (at)->points; point < (at)->end; point++) \
    if (point->acts)

void tp_impact_solver_free(tp_impact_solver *solver) { TP_RELEASE(solver->points); }

// Of b over a.
static tp_vec3 velocity_of(const tp_motion *motion, const tp_impact_point *point) {
  return tp_sub(tp_motion_velocity_at(motion, point->slots[1], point->arms[1]),
                tp_motion_velocity_at(motion, point->slots[0], point->arms[0]));
}

static tp_twist response_to(const tp_motion *motion, uint32_t slot, tp_vec3 arm, tp_vec3 impulse) {
  const tp_solver_body *body = &motion->solver_bodies.items[slot];
  return (tp_twist){.linear = tp_mul(body->inverse_mass, impulse),
                    .angular = tp_mat3_apply(tp_solver_body_inverse_inertia(body), tp_cross(arm, impulse))};
}

static void apply(tp_motion *motion, tp_impact_point *point, tp_vec3 impulse) {
  point->impulse = tp_add(point->impulse, impulse);
  for (int side = 0; side < 2; side++) {
    tp_twist change = response_to(motion, point->slots[side], point->arms[side], side ? impulse : tp_neg(impulse));
    tp_twist *velocity = &motion->velocities[point->slots[side]];
    velocity->linear = tp_add(velocity->linear, change.linear);
    velocity->angular = tp_add(velocity->angular, change.angular);
  }
}

// J M⁻¹ Jᵀ d.
static tp_vec3 response_along(const tp_motion *motion, const tp_impact_point *point, tp_vec3 direction) {
  tp_vec3 sum = {0};
  for (int side = 0; side < 2; side++) {
    tp_twist change = response_to(motion, point->slots[side], point->arms[side], direction);
    sum = tp_add(sum, tp_add(change.linear, tp_cross(change.angular, point->arms[side])));
  }
  return sum;
}

static float inverse_mass_along(const tp_motion *motion, const tp_impact_point *point, tp_vec3 direction) {
  return tp_dot(response_along(motion, point, direction), direction);
}

static float inverse_or_zero(float value) { return value > 1e-37f ? 1 / value : 0; }

static bool add_points(tp_impact_solver *solver, const tp_step_context *step, const tp_motion *motion,
                       tp_contact_record *record) {
  const tp_world *world = step->world;
  const tp_contact *contact = record->ranked.contact;
  const tp_body *a = tp_world_body(world, contact->a), *b = tp_world_body(world, contact->b);
  float thickness = tp_bodies_thickness(a, b);
  // A piece fits flush among those that still wait, and friction would jam it there like a drawer.
  bool is_crack = b->kind == TP_BODY_ARMED && a->properties == b->properties;
  tp_vec3 tangent = tp_perpendicular(contact->normal), bitangent = tp_cross(contact->normal, tangent);
  for (uint32_t i = 0; i < contact->point_count; i++) {
    if (contact->points[i].separation > TP_TOUCH_SHARE * thickness) continue;
    tp_impact_point point = {.record = record,
                             .contact = contact,
                             .index = i,
                             .slots = {world->slots.items[contact->a], tp_motion_second_slot(motion, world, contact)},
                             .arms = {contact->points[i].anchor_a, contact->points[i].anchor_b}};
    point.normal_response = response_along(motion, &point, contact->normal);
    point.normal_mass = inverse_or_zero(inverse_mass_along(motion, &point, contact->normal));
    // One mass for both tangents keeps a sliding point's impulse opposite to its slip. The trace bounds the matrix.
    point.tangent_mass =
        inverse_or_zero(inverse_mass_along(motion, &point, tangent) + inverse_mass_along(motion, &point, bitangent));
    point.friction = is_crack ? 0 : contact->friction;
    point.slowest_bounce = tp_slowest_bounce(motion, point.slots[0], contact, thickness);
    if (!TP_PUSH(solver->points, point)) return false;
  }
  return true;
}

// Returns the most by which it changed the point's velocity.
static float relax_point(tp_motion *motion, tp_impact_point *point) {
  tp_vec3 normal = point->contact->normal, before = point->impulse;
  float load = tp_dot(before, normal);
  tp_vec3 velocity = velocity_of(motion, point);
  float wanted = tp_max(load - point->normal_mass * tp_dot(velocity, normal), point->least);
  point->change = (tp_vec3){0};
  if (wanted == 0 && tp_dot(before, before) == 0) return 0;
  velocity = tp_add_scaled(velocity, point->normal_response, wanted - load);

  tp_vec3 slip = tp_add_scaled(velocity, normal, -tp_dot(velocity, normal));
  tp_vec3 friction = tp_add_scaled(before, normal, -load), held = tp_add_scaled(friction, slip, -point->tangent_mass);
  float size = tp_length(held), limit = point->friction * wanted;
  if (size > limit) held = tp_scale(held, limit / size);
  apply(motion, point, tp_add_scaled(tp_sub(held, friction), normal, wanted - load));

  point->change = tp_sub(point->impulse, before);
  return tp_max(fabsf(wanted - load) * inverse_or_zero(point->normal_mass),
                tp_length(tp_sub(held, friction)) * inverse_or_zero(point->tangent_mass));
}

static void call_hook(const impact *at) {
  if (at->hook.solve) at->hook.solve(at->hook.context);
}

// With the change g of a sweep: β = |g|² / |g_before|², λ += β p, p ← β p + g; and p starts anew if β > 1.
// Returns the error that is left.
static float sweep_points(const impact *at) {
  double last_square = 0;
  float error = 0;
  for (int sweep = 0; sweep < MOST_SWEEPS && !tp_cancelled((uint32_t)(at->end - at->points)); sweep++) {
    double square = 0;
    error = 0;
    call_hook(at);
    EACH_ACTING(at, point) {
      error = tp_max(error, relax_point(at->motion, point));
      square += tp_ddot(tp_widen(point->change), tp_widen(point->change)) * inverse_or_zero(point->normal_mass);
    }
    if (error <= at->residual * at->fastest || sweep == MOST_SWEEPS - 1) break;
    float share = square < last_square ? (float)(square / last_square) : 0;
    EACH_ACTING(at, point) {
      tp_vec3 further = tp_scale(point->direction, share);
      if (tp_dot(further, further) > 0) apply(at->motion, point, further);
      point->direction = tp_add(further, point->change);
    }
    last_square = square;
  }
  call_hook(at);
  return error;
}

// A point sees only the own mass of a light body on a joint, so it may take many more sweeps. A jam gets no better.
static bool converge(const impact *at) {
  float enough = (at->residual + 100 * TP_LEAST_IMPACT_RESIDUAL) * at->fastest, error = sweep_points(at),
        last = FLT_MAX;
  if (!at->has_joints || at->end - at->points > CHEAP_POINTS) return error <= enough;
  for (int tries = 1; error > enough && error < TP_IMPACT_PROGRESS * last && tries < MOST_TRIES; tries++) {
    last = error;
    error = sweep_points(at);
  }
  return error <= tp_max(enough, TP_ROUGH_IMPACT_RESIDUAL * at->fastest);
}

// The energy that the wave adds, Σ λ · (u_before + u_after) / 2, if that share of its expansion is kept.
static double work_with(const impact *at, float share) {
  double work = 0;
  EACH_ACTING(at, point) {
    tp_vec3 impulse = tp_lerp(point->compressed_impulse, point->impulse, share);
    tp_vec3 velocity = tp_lerp(point->compressed_velocity, velocity_of(at->motion, point), share);
    work += tp_ddot(tp_widen(impulse), tp_widen(tp_add(point->first_velocity, velocity))) / 2;
  }
  return work;
}

// With friction, Poisson's law can gain energy (Kane, 1984). The expansion is then cut back until it gains none.
static void keep_energy(const impact *at) {
  if (work_with(at, 1) <= 1e-3 * fabs(work_with(at, 0))) return;
  float low = 0, high = 1;
  for (int halving = 0; halving < 12; halving++) {
    float middle = (low + high) / 2;
    if (work_with(at, middle) > 0)
      high = middle;
    else
      low = middle;
  }
  EACH_ACTING(at, point) apply(at->motion, point, tp_scale(tp_sub(point->compressed_impulse, point->impulse), 1 - low));
  call_hook(at);
}

// Chooses the points of the next wave. Returns the fastest approach among them.
static float begin_wave(const impact *at, bool is_last) {
  float fastest = 0;
  for (tp_impact_point *point = at->points; point < at->end; point++) {
    point->first_velocity = velocity_of(at->motion, point);
    float speed = -tp_dot(point->first_velocity, point->contact->normal), bounce = point->contact->bounce;
    point->acts = point->normal_mass > 0 && (is_last || bounce == 0 || speed > TP_IMPACT_NOISE * at->fastest);
    point->bounce = !is_last && bounce * speed > point->slowest_bounce ? bounce : 0;
    point->least = 0;
    point->impulse = point->direction = (tp_vec3){0};
    if (point->acts) fastest = tp_max(fastest, speed);
  }
  for (tp_impact_point *point = at->points; point < at->end && !is_last; point++) {
    float speed = -tp_dot(point->first_velocity, point->contact->normal);
    if (point->contact->bounce > 0 && speed < TP_IMPACT_WAVE_SHARE * fastest) point->acts = false;
  }
  return fastest;
}

static bool run_wave(const impact *at) {
  bool converged = converge(at), bounces = false;
  EACH_ACTING(at, point) {
    point->compressed_impulse = point->impulse;
    point->compressed_velocity = velocity_of(at->motion, point);
    point->least = point->bounce > 0 ? (1 + point->bounce) * tp_dot(point->impulse, point->contact->normal) : 0;
    bounces |= point->least > 0;
  }
  if (bounces && converged) {
    converged = converge(at);
    keep_energy(at);
  }
  EACH_ACTING(at, point) {
    tp_contact_record *record = point->record;
    float load = tp_dot(point->impulse, point->contact->normal);
    record->normal[point->index] += load;
    record->friction = tp_add(record->friction, tp_add_scaled(point->impulse, point->contact->normal, -load));
    float speed = -tp_dot(point->first_velocity, point->contact->normal), whole = tp_length(at->blow);
    // Friction can add a little to a direct hit's impulse, and that alone is no knock.
    float knock = fabsf(tp_dot(point->compressed_impulse, at->blow)) / (whole * point->normal_mass);
    record->knock = tp_max(record->knock, tp_min(knock - tp_max(speed, 0) / 2, whole));
    if (speed <= record->speed) continue;
    record->speed = speed;
    record->point = point->index;
  }
  return converged;
}

// The most that one body has along the blow.
static float momentum_of_blow(const impact *at, const tp_step_context *step) {
  float most = 0;
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (body->kind == TP_BODY_DYNAMIC)
      most = tp_max(most, body->mass * fabsf(tp_dot(body->velocity, tp_normalize(at->blow))));
  }
  return most;
}

// Armed bodies that only guide a piece out of its place take great impulses too, but those cancel. Pieces that
// crush guide nothing.
static void drop_idle_knocks(const impact *at, const tp_step_context *step, tp_contact_records *records) {
  tp_vec3 taken = {0};
  for (const tp_contact_record *record = records->items; record < records->items + records->count; record++) {
    const tp_contact *contact = record->ranked.contact;
    if (tp_world_body(step->world, contact->b)->kind == TP_BODY_ARMED)
      taken = tp_add(taken, tp_add_scaled(record->friction, contact->normal, tp_record_impulse(record)));
  }
  if (fabsf(tp_dot(taken, tp_normalize(at->blow))) > TP_BLOCKING_SHARE * momentum_of_blow(at, step)) return;
  for (tp_contact_record *record = records->items; record < records->items + records->count; record++)
    if (!tp_world_body(step->world, record->ranked.contact->b)->properties->crushing) record->knock = 0;
}

// Armed bodies that wedge one body between them stop it together, so each counts the knocks of all.
static void pool_knocks(const impact *at, const tp_step_context *step, tp_contact_records *records) {
  for (tp_contact_record *first = records->items, *end = first; first < records->items + records->count; first = end) {
    float sum = 0;
    for (; end < records->items + records->count && end->ranked.contact->a == first->ranked.contact->a; end++)
      if (tp_world_body(step->world, end->ranked.contact->b)->kind == TP_BODY_ARMED) sum += end->knock;
    for (tp_contact_record *record = first; record < end; record++)
      if (record->knock > 0) record->knock = tp_max(record->knock, tp_min(sum, tp_length(at->blow)));
  }
}

static bool has_joints(const tp_step_context *step) {
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (body->kind == TP_BODY_DYNAMIC && body->joint_count) return true;
  }
  return false;
}

// What is left of a flat hit becomes a spin, and so a tumble at the next bounce. Few points cost little to solve well.
static float residual_for(const tp_step_context *step, uint32_t point_count) {
  if (point_count <= FEW_POINTS || has_joints(step)) return TP_LEAST_IMPACT_RESIDUAL;
  float lightest = FLT_MAX, heaviest = 0;
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    lightest = tp_min(lightest, body->mass);
    heaviest = tp_max(heaviest, body->mass);
  }
  return tp_max(TP_IMPACT_RESIDUAL * lightest / heaviest, TP_LEAST_IMPACT_RESIDUAL);
}

static bool prepare(tp_impact_solver *solver, const tp_step_context *step, const tp_motion *motion,
                    tp_contact_records *records) {
  solver->points.count = 0;
  for (uint32_t i = 0; i < step->contact_count; i++)
    if (!TP_PUSH(*records, tp_record_of(step, motion, tp_step_contact(step, i)))) return false;
  tp_records_sort(records);
  for (uint32_t i = 0; i < records->count; i++)
    if (!add_points(solver, step, motion, &records->items[i])) return false;
  return true;
}

bool tp_solve_impact(tp_impact_solver *solver, const tp_step_context *step, tp_motion *motion, tp_impact_hook hook,
                     tp_contact_records *records) {
  TP_ASSERT(step->substeps == 0 && records->count == 0);
  if (!prepare(solver, step, motion, records)) {
    step->world->out_of_memory = true;
    return false;
  }
  if (!solver->points.count) return true;
  impact at = {motion,
               hook,
               solver->points.items,
               solver->points.items + solver->points.count,
               .residual = residual_for(step, solver->points.count),
               .has_joints = has_joints(step)};
  at.fastest = begin_wave(&at, true);
  EACH_ACTING(&at, point) {
    if (-tp_dot(point->first_velocity, point->contact->normal) >= at.fastest) at.blow = point->first_velocity;
  }
  // Bodies that lose little could trade blows without end, so the last wave is one without any bounce.
  uint32_t waves = 2 * step->contact_count + SPARE_WAVES;
  bool converged = true;
  for (uint32_t wave = 0; converged && wave <= waves; wave++) {
    if (begin_wave(&at, wave == waves) <= TP_IMPACT_NOISE * at.fastest) break;
    converged = run_wave(&at);
  }
  if (at.fastest > 0) {
    drop_idle_knocks(&at, step, records);
    pool_knocks(&at, step, records);
  }
  return converged;
}
