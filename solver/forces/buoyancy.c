// With ρ the fluid's density, V the wet volume, c its centroid from the centre of mass m, u the flow, and s = ρV / m:
//   v' = -s g - s k (v - u),   I ω' = -c × ρV g - s k_ω I ω.
#include "solver/forces/buoyancy.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances.h"

enum { SEARCH_ROUNDS = 6 };

void tp_buoyancy_add(tp_buoyancy *sum, const tp_fluid *fluid, const tp_body *body, const tp_twist *shift,
                     const tp_step_context *step) {
  tp_immersion wet = tp_fluid_immerse(fluid, body, shift, step->simd);
  if (!(wet.volume > TP_LEAST_WETNESS * (float)body->solid->volume)) return;
  tp_vec3 gravity = tp_scale(step->gravity, body->properties->gravity_scale);
  float share = fluid->density * wet.volume / body->mass;
  sum->lift = tp_add_scaled(sum->lift, gravity, -share);
  sum->torque =
      tp_add(sum->torque, tp_cross(tp_scale(gravity, fluid->density), tp_rotate(fluid->rotation, wet.moment)));
  sum->influence.acceleration = tp_add_scaled(sum->influence.acceleration, gravity, -share);
  tp_influence_drag(&sum->influence, fluid->flow, fluid->drag * share);
  sum->angular_drag += fluid->angular_drag * share;
}

// Buoyancy is a spring of the stiffness ρ g A in heave, and at most ρ g A L² / 12 in tilt, for the area A and the
// length L of the waterline. The broadest side of the body's bounds stands for those.
tp_float_rates tp_float_rates_of(const tp_fluid *fluid, const tp_body *body, const tp_step_context *step) {
  const tp_solid *solid = body->solid;
  float gravity = tp_length(step->gravity) * fabsf(body->properties->gravity_scale);
  float share = fluid->density * (float)solid->volume / body->mass, seconds = step->seconds;
  float travel = (tp_length(body->velocity) + gravity * tp_max(share, 1) * seconds) * seconds;
  tp_box reach = tp_box_expand((tp_box){0}, solid->collider.outer_radius + travel);
  tp_box box = tp_fluid_box_from(fluid, body->center);
  if (!tp_box_overlaps(box, reach)) return (tp_float_rates){0};
  tp_float_rates rates = {.drag = share * tp_max(fluid->drag, fluid->angular_drag)};
  if (tp_box_contains(box, reach)) return rates;
  tp_vec3 sides = tp_sub(solid->collider.bounds.max, solid->collider.bounds.min);
  float area = tp_max(sides.x * sides.y, tp_max(sides.y * sides.z, sides.z * sides.x));
  float length = tp_max(sides.x, tp_max(sides.y, sides.z));
  float tilt = length * length / (12 * solid->gyration.y * body->properties->inertia_scale);
  rates.bobbing = sqrtf(fluid->density * gravity * area / body->mass * tp_max(tilt, 1));
  return rates;
}

typedef struct floating {
  const tp_floater *floater;
  const tp_fluid *const *fluids;
  uint32_t fluid_count;
  const tp_step_context *pass;
  tp_twist shift;
  tp_buoyancy present;
} floating;

static tp_buoyancy buoyancy_after(const floating *at, const tp_twist *shift) {
  tp_buoyancy sum = {0};
  for (uint32_t i = 0; i < at->fluid_count; i++)
    tp_buoyancy_add(&sum, at->fluids[i], at->floater->body, shift, at->pass);
  return sum;
}

// For a velocity w that is only linear or only angular, with twice the kinetic energy `energy` for each kilogram:
//   r(s) = 1 - s + h w · (F(x + 2 s h w) - F(x)) / (w · M w).
static float residual(const floating *at, const tp_twist *velocity, float energy, float share) {
  float seconds = at->pass->substep_seconds;
  tp_twist shift = {.linear = tp_add_scaled(at->shift.linear, velocity->linear, 2 * share * seconds),
                    .angular = tp_add_scaled(at->shift.angular, velocity->angular, 2 * share * seconds)};
  tp_buoyancy then = buoyancy_after(at, &shift);
  float power = tp_dot(velocity->linear, tp_sub(then.lift, at->present.lift)) +
                tp_dot(velocity->angular, tp_sub(then.torque, at->present.torque)) / at->floater->body->mass;
  return 1 - share + seconds * power / energy;
}

// The share of a velocity that implicit Euler along it would leave: the root of r, by false position with the Illinois
// rule. Heave and tilt are searched apart, each for twice its move, which keeps their sum stable too. At rest this does
// nothing, so draughts stay exact under any load.
static float steadied_share(const floating *at, const tp_twist *velocity, float energy) {
  if (!(energy > FLT_MIN)) return 1;
  float ends[2] = {0, 1}, values[2] = {1, residual(at, velocity, energy, 1)}, share = 1;
  for (int round = 0, last = -1; round < SEARCH_ROUNDS && values[1] < 0; round++) {
    share = ends[0] + (ends[1] - ends[0]) * values[0] / (values[0] - values[1]);
    float value = residual(at, velocity, energy, share);
    if (fabsf(value) < 0.01f) break;
    int side = value < 0;
    if (side == last) values[!side] /= 2;
    ends[side] = share;
    values[side] = value;
    last = side;
  }
  TP_ASSERT(!(share < 0 || share > 1.001f));
  return share;
}

static void steady(const floating *at, tp_twist *velocity) {
  const tp_body *body = at->floater->body;
  tp_vec3 down = tp_normalize(tp_without_axes(at->pass->gravity, body->properties->locked_position));
  tp_vec3 vertical = tp_normalize(at->pass->gravity);
  tp_twist heave = {.linear = tp_scale(down, tp_dot(velocity->linear, down))};
  tp_twist tilt = {.angular =
                       tp_without_axes(tp_add_scaled(velocity->angular, vertical, -tp_dot(velocity->angular, vertical)),
                                       body->properties->locked_rotation)};
  float turning = tp_dot(tilt.angular, tp_mat3_apply(tp_body_inertia(body), tilt.angular)) / body->mass;
  velocity->linear =
      tp_add_scaled(velocity->linear, heave.linear, steadied_share(at, &heave, tp_dot(heave.linear, heave.linear)) - 1);
  velocity->angular = tp_add_scaled(velocity->angular, tilt.angular, steadied_share(at, &tilt, turning) - 1);
}

// v ← v + a h - k h v. Up to k h = 1 that v is the one with which it last moved, so that a body at rest pulls with all
// its buoyancy. The rest of the drag is taken implicitly.
static tp_vec3 dragged(tp_vec3 velocity, tp_vec3 last, tp_vec3 acceleration, float drag, float seconds) {
  float share = tp_min(drag * seconds, 1);
  return tp_scale(tp_add_scaled(tp_add_scaled(velocity, acceleration, seconds), last, -share),
                  1 / (1 + drag * seconds - share));
}

void tp_floater_push(const tp_floater *floater, const tp_fluid *const *fluids, uint32_t fluid_count,
                     const tp_step_context *pass, tp_motion *motion) {
  floating at = {.floater = floater,
                 .fluids = fluids,
                 .fluid_count = fluid_count,
                 .pass = pass,
                 .shift = motion->shifts[floater->slot]};
  at.present = buoyancy_after(&at, &at.shift);
  const tp_influence *influence = &at.present.influence;
  const tp_twist before = motion->velocities[floater->slot];
  float seconds = pass->substep_seconds;
  tp_vec3 turning =
      tp_mat3_apply(tp_solver_body_inverse_inertia(&motion->solver_bodies.items[floater->slot]), at.present.torque);
  tp_vec3 linear = dragged(before.linear, floater->velocity, influence->acceleration, influence->drag, seconds);
  tp_twist after = {.linear = tp_without_axes(linear, floater->body->properties->locked_position),
                    .angular = dragged(before.angular, floater->spin, turning, at.present.angular_drag, seconds)};
  if (floater->bobbing * seconds > TP_BOBBING_STEADIED) steady(&at, &after);
  tp_twist *unconstrained = &motion->unconstrained[floater->slot];
  unconstrained->linear = tp_add(unconstrained->linear, tp_sub(after.linear, before.linear));
  unconstrained->angular = tp_add(unconstrained->angular, tp_sub(after.angular, before.angular));
  motion->velocities[floater->slot] = after;
}
