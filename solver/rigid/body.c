#include "solver/rigid/body.h"

#include "solver/core/tolerances/rigid.h"
#include "solver/core/trigonometry.h"
#include "solver/rigid/spin_rounding.h"

#include <string.h>

// The matrix that scales the body's principal axes by `factors`.
static tp_mat3 along_principal_axes(const tp_body *body, tp_vec3 factors) {
  if (tp_solid_is_even(body->solid)) return (tp_mat3){{factors.y, 0, 0}, {0, factors.y, 0}, {0, 0, factors.y}};
  tp_mat3 axes = tp_mat3_from_quat(tp_quat_mul(body->rotation, body->solid->axes));
  tp_mat3 scaled = {tp_scale(axes.x, factors.x), tp_scale(axes.y, factors.y), tp_scale(axes.z, factors.z)};
  return (tp_mat3){tp_mat3_apply(scaled, (tp_vec3){axes.x.x, axes.y.x, axes.z.x}),
                   tp_mat3_apply(scaled, (tp_vec3){axes.x.y, axes.y.y, axes.z.y}),
                   tp_mat3_apply(scaled, (tp_vec3){axes.x.z, axes.y.z, axes.z.z})};
}

static tp_vec3 moments(const tp_body *body) {
  return tp_scale(body->solid->gyration, body->mass * body->properties->inertia_scale);
}

tp_mat3 tp_body_inertia(const tp_body *body) { return along_principal_axes(body, moments(body)); }

// Takes a locked axis out of an inverse inertia: what is left is the solver body when a bearing takes the torque about
// it.
static tp_mat3 lock_axis(tp_mat3 m, int axis) {
  tp_vec3 column = axis == 0 ? m.x : axis == 1 ? m.y : m.z;
  tp_vec3 share = tp_scale(column, -1 / tp_component(column, axis));
  return (tp_mat3){tp_add_scaled(m.x, column, share.x), tp_add_scaled(m.y, column, share.y),
                   tp_add_scaled(m.z, column, share.z)};
}

tp_mat3 tp_body_inverse_inertia(const tp_body *body) {
  tp_vec3 inertia = moments(body);
  tp_mat3 inverse = along_principal_axes(body, (tp_vec3){1 / inertia.x, 1 / inertia.y, 1 / inertia.z});
  uint8_t locked = body->properties->locked_rotation;
  if (!locked) return inverse;
  for (int axis = 0; axis < 3; axis++)
    if (locked >> axis & 1) inverse = lock_axis(inverse, axis);
  return (tp_mat3){tp_without_axes(inverse.x, locked & 1 ? 7 : locked),
                   tp_without_axes(inverse.y, locked & 2 ? 7 : locked),
                   tp_without_axes(inverse.z, locked & 4 ? 7 : locked)};
}

double tp_body_energy(const tp_body *body) {
  tp_dvec3 velocity = tp_widen(body->velocity);
  tp_dvec3 spin = tp_widen(tp_unrotate(tp_quat_mul(body->rotation, body->solid->axes), body->spin));
  return (body->mass * tp_ddot(velocity, velocity) + tp_ddot(tp_dmul(spin, spin), tp_widen(moments(body)))) / 2;
}

void tp_body_apply_impulse(tp_body *body, tp_vec3 impulse, tp_vec3 angular_impulse) {
  body->velocity =
      tp_add_scaled(body->velocity, tp_without_axes(impulse, body->properties->locked_position), 1 / body->mass);
  body->spin = tp_add(body->spin, tp_mat3_apply(tp_body_inverse_inertia(body), angular_impulse));
}

// The tangent of half an angle, over the angle, from its series. Up to half a radian it is exact in floats.
static float tangent_share(float angle_squared) {
  float square = angle_squared / 4;
  return 0.5f * (1 + square * (1.0f / 3 + square * (2.0f / 15 + square * (17.0f / 315))));
}

// Not always of length 1.
static inline tp_quat rotation_by(tp_vec3 turn) {
  float square = tp_dot(turn, turn);
  if (square > 0.25f) return tp_quat_narrow(tp_dquat_from_turn(tp_widen(turn)));
  tp_vec3 axis = tp_scale(turn, tangent_share(square));
  return (tp_quat){axis.x, axis.y, axis.z, 1};
}

// The cosine and sine of half the angle, for a turn about one axis.
typedef struct half_turn {
  float cosine, sine;
} half_turn;

// Turns the frame about one of its axes, and so turns the two other components of a vector that stays put.
static half_turn turn_frame(float angle, float *first, float *second) {
  tp_quat turn = tp_quat_normalize(rotation_by((tp_vec3){angle, 0, 0}));
  float cosine = turn.w, sine = turn.x;
  float whole_cosine = 1 - 2 * sine * sine, whole_sine = 2 * sine * cosine, was = *first;
  *first = was * whole_cosine + *second * whole_sine;
  *second = *second * whole_cosine - was * whole_sine;
  return (half_turn){cosine, sine};
}

// A free body's motion splits into a turn about its angular momentum and turns about its first and third principal
// axes, each of which keeps that momentum exactly (McLachlan 1993). This is the second kind. `momentum` is in the
// principal frame, over the middle moment; `rates` are the middle moment over each, less 1.
static tp_quat precess_once(tp_vec3 *momentum, tp_vec3 rates, float seconds) {
  // With two equal moments, as a capsule has, one turn is exact.
  bool twice = rates.x > TP_EVEN_MOMENTS && rates.z < -TP_EVEN_MOMENTS;
  tp_quat total = TP_QUAT_IDENTITY;
  if (rates.x > TP_EVEN_MOMENTS) {
    half_turn x = turn_frame(momentum->x * rates.x * (twice ? seconds / 2 : seconds), &momentum->y, &momentum->z);
    total = (tp_quat){x.sine, 0, 0, x.cosine};
    if (!twice) return total;
  }
  half_turn z = turn_frame(momentum->z * rates.z * seconds, &momentum->x, &momentum->y);
  total = tp_quat_mul(total, (tp_quat){0, 0, z.sine, z.cosine});
  if (!twice) return total;
  half_turn x = turn_frame(momentum->x * rates.x * seconds / 2, &momentum->y, &momentum->z);
  return tp_quat_mul(total, (tp_quat){x.sine, 0, 0, x.cosine});
}

// With three different moments the split is exact only in the limit, so a long turn is taken in parts.
static tp_quat precess(tp_vec3 *momentum, tp_vec3 rates, float seconds, float most_parts, float least_angle) {
  if (!(rates.x > TP_EVEN_MOMENTS && rates.z < -TP_EVEN_MOMENTS)) return precess_once(momentum, rates, seconds);
  // The momentum swings about the middle axis at this rate, and about the others at their own.
  float swing = sqrtf(-rates.x * rates.z) * tp_length(*momentum);
  float angle = tp_max(swing, fabsf(momentum->x * rates.x) - fabsf(momentum->z) * rates.z) * seconds;
  if (angle < least_angle) return precess_once(momentum, rates, seconds);
  // A body flips after a time that depends on how far its energy is from that of a spin about the middle axis.
  float excess = fabsf(rates.x * momentum->x * momentum->x + rates.z * momentum->z * momentum->z) /
                 (tp_min(rates.x, -rates.z) * tp_dot(*momentum, *momentum));
  float most = tp_clamp(TP_FLIPPING_SHARE * sqrtf(excess), least_angle, TP_PRECESSION_ANGLE);
  int parts = 1 + (int)tp_min(angle / most, most_parts);
  tp_quat total = precess_once(momentum, rates, seconds / (float)parts);
  for (int part = 1; part < parts; part++)
    total = tp_quat_mul(total, precess_once(momentum, rates, seconds / (float)parts));
  return total;
}

tp_vec3 tp_body_gyration(const tp_body *body) {
  tp_quat frame = tp_quat_mul(body->rotation, body->solid->axes);
  tp_vec3 spin = tp_unrotate(frame, body->spin), moments = body->solid->gyration;
  tp_vec3 torque = tp_cross(tp_mul(spin, moments), spin);
  return tp_rotate(frame, (tp_vec3){torque.x / moments.x, torque.y / moments.y, torque.z / moments.z});
}

// Twice, and for each kilogram.
static double spin_energy(const tp_body *body) {
  tp_dquat frame = tp_dquat_mul(tp_quat_widen(body->rotation), tp_quat_widen(body->solid->axes));
  tp_dvec3 spin = tp_dunrotate(tp_dquat_normalize(frame), tp_widen(body->spin));
  return tp_ddot(tp_dmul(spin, spin), tp_widen(body->solid->gyration));
}

// No shape has a greatest moment of over twice the middle one. Where that is given, as an infinite one is, the mere
// rounding of a spin would carry more momentum about its axis than the spin has.
static tp_vec3 own_momentum(tp_quat frame, tp_vec3 spin, tp_vec3 ratios) {
  tp_vec3 own = tp_unrotate(frame, spin);
  if (ratios.z > 4 && fabsf(own.z) < 8 * FLT_EPSILON * tp_length(own)) own.z = 0;
  return tp_mul(own, ratios);
}

// Euler's equations for a free body, dL/dt = 0 with ω = R I⁻¹ Rᵀ L, after the substeps have added the torques to L.
void tp_body_turn(tp_body *body, tp_vec3 turn, float seconds) {
  const tp_solid *solid = body->solid;
  if (turn.x == 0 && turn.y == 0 && turn.z == 0) return;
  if (tp_solid_is_even(solid) || body->properties->locked_rotation || body->guided) {
    body->rotation = tp_quat_normalize(tp_quat_mul(rotation_by(turn), body->rotation));
    return;
  }
  tp_vec3 ratios = tp_scale(solid->gyration, 1 / solid->gyration.y);
  tp_vec3 inverse = {1 / ratios.x, 1, 1 / ratios.z}, rates = {inverse.x - 1, 0, inverse.z - 1};
  // A frame that was always a hair too long would shrink the spin in every pass.
  tp_quat frame = tp_quat_normalize(tp_quat_mul(body->rotation, solid->axes));
  // The pose follows the pass's mean momentum, and the final momentum precesses on its own, which keeps its energy.
  tp_vec3 mean = own_momentum(frame, turn, ratios), last = own_momentum(frame, body->spin, ratios);
  tp_quat about_momentum = rotation_by(tp_rotate(frame, mean));
  tp_vec3 momentum = tp_rotate(frame, last);
  bool is_flywheel = body->untouched && !body->gyrates && tp_dot(turn, turn) > TP_FLYWHEEL_ANGLE * TP_FLYWHEEL_ANGLE;
  double energy = is_flywheel ? spin_energy(body) : 0;
  float most_parts = tp_min(seconds * TP_PRECESSION_RATE, TP_MOST_PRECESSION_PARTS);
  // What lies in a crowd is knocked long before it could flip.
  float least_angle = body->division.in_crowd ? TP_PRECESSION_ANGLE : TP_LEAST_PRECESSION_ANGLE;
  frame = tp_quat_normalize(
      tp_quat_mul(about_momentum, tp_quat_mul(frame, precess(&mean, rates, 1, most_parts, least_angle))));
  // That would turn what a steady torque has added, and so right a top. There the momentum stays as it is.
  if (body->gyrates)
    last = tp_unrotate(frame, momentum);
  else
    precess(&last, rates, seconds, most_parts, least_angle);
  body->spin = tp_rotate(frame, tp_mul(last, inverse));
  body->rotation = tp_quat_mul(frame, tp_quat_inverse(solid->axes));
  // The rounding of all these turns is biased, and would add up.
  if (energy > 0) body->spin = tp_round_spin(tp_dscale(tp_widen(body->spin), sqrt(energy / spin_energy(body))), frame);
}

static bool accepts(const tp_body_properties *properties, const char *layer) {
  const char *const *names = properties->collides_with.items;
  for (uint32_t i = 0; i < properties->collides_with.count; i++)
    if (strcmp(names[i], layer) == 0) return true;
  return !properties->collides_with.given;
}

bool tp_properties_collide(const tp_body_properties *a, const tp_body_properties *b) {
  if ((a->mount && a->mount == b->owner) || (b->mount && b->mount == a->owner)) return false;
  return (a != b || !a->passes_through_itself) && accepts(a, b->layer) && accepts(b, a->layer);
}

static float combine(tp_combine rule, float a, float b) {
  switch (rule) {
  case TP_COMBINE_NONE: return 0;
  case TP_COMBINE_AVERAGE: return (a + b) / 2;
  case TP_COMBINE_MIN: return tp_min(a, b);
  case TP_COMBINE_MULTIPLY: return a * b;
  case TP_COMBINE_MAX: return tp_max(a, b);
  case TP_COMBINE_DEFAULT: break;
  }
  return a == b ? a : sqrtf(a * b);
}

static tp_combine prevailing(tp_combine a, tp_combine b) {
  return a == TP_COMBINE_DEFAULT || (b != TP_COMBINE_DEFAULT && b < a) ? b : a;
}

tp_material tp_properties_combine(const tp_body_properties *a, const tp_body_properties *b) {
  tp_combine friction = prevailing(a->friction_combine, b->friction_combine);
  tp_combine bounce = prevailing(a->bounce_combine, b->bounce_combine);
  return (tp_material){combine(friction, a->friction, b->friction),
                       combine(friction, a->static_friction, b->static_friction),
                       combine(bounce == TP_COMBINE_DEFAULT ? TP_COMBINE_MAX : bounce, a->bounce, b->bounce)};
}

tp_body_properties tp_body_properties_at(const tp_body *body, uint32_t part) {
  tp_body_properties properties = *body->properties;
  const tp_coating *coating = body->solid->collider.parts[part].coating;
  if (!coating) return properties;
  if (coating->friction >= 0) properties.friction = coating->friction;
  if (coating->static_friction >= 0) properties.static_friction = coating->static_friction;
  if (coating->bounce >= 0) properties.bounce = coating->bounce;
  if (coating->friction_combine >= 0) properties.friction_combine = coating->friction_combine;
  if (coating->bounce_combine >= 0) properties.bounce_combine = coating->bounce_combine;
  return properties;
}
