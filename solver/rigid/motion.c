#include "solver/rigid/motion.h"

void tp_motion_free(tp_motion *motion) {
  TP_RELEASE(motion->rows);
  TP_RELEASE(motion->solver_bodies);
  TP_RELEASE(motion->pressures);
  TP_RELEASE(motion->stand_ins);
}

// A Padé form of exp(-x), which stays between 0 and 1.
static tp_vec3 retained(float x) {
  float share = 1 / (1 + x * (1 + x / 2));
  return (tp_vec3){share, share, share};
}

static void begin_dynamic(const tp_step_context *step, tp_motion *motion, uint32_t slot, const tp_body *body) {
  const tp_body_properties *properties = body->properties;
  float inverse_mass = 1 / (body->mass * (1 + body->ballast.mass)), share = 1 / (1 + body->ballast.inertia);
  tp_mat3 inverse = tp_body_inverse_inertia(body);
  inverse = (tp_mat3){tp_scale(inverse.x, share), tp_scale(inverse.y, share), tp_scale(inverse.z, share)};
  tp_vec3 force = properties->force, torque = properties->torque;
  if (properties->force_is_local) {
    force = tp_rotate(body->rotation, force);
    torque = tp_rotate(body->rotation, torque);
  }
  tp_vec3 acceleration = tp_add_scaled(tp_scale(step->gravity, properties->gravity_scale), force, inverse_mass);
  motion->accelerations[slot] = (tp_twist){.linear = tp_without_axes(acceleration, properties->locked_position),
                                           .angular = tp_mat3_apply(inverse, torque)};
  motion->velocities[slot] = (tp_twist){.linear = tp_without_axes(body->velocity, properties->locked_position),
                                        .angular = tp_without_axes(body->spin, properties->locked_rotation)};
  motion->retained[slot] = (tp_twist){.linear = retained(properties->linear_damping * step->substep_seconds),
                                      .angular = retained(properties->angular_damping * step->substep_seconds)};
  motion->solver_bodies.items[slot] = (tp_solver_body){
      .inverse_mass = tp_without_axes((tp_vec3){inverse_mass, inverse_mass, inverse_mass}, properties->locked_position),
      .diagonal = {inverse.x.x, inverse.y.y, inverse.z.z},
      .xy = inverse.x.y,
      .xz = inverse.x.z,
      .yz = inverse.y.z,
      .inner_radius = body->solid->collider.inner_radius};
}

static void begin_driven(tp_motion *motion, uint32_t slot, tp_vec3 velocity, tp_vec3 spin) {
  motion->velocities[slot] = (tp_twist){.linear = velocity, .angular = spin};
  motion->accelerations[slot] = (tp_twist){0};
  motion->retained[slot] = (tp_twist){.linear = {1, 1, 1}, .angular = {1, 1, 1}};
  motion->solver_bodies.items[slot] = (tp_solver_body){0};
}

typedef struct begin_job {
  const tp_step_context *step;
  tp_motion *motion;
} begin_job;

static void begin_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const begin_job *at = context;
  tp_motion *motion = at->motion;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    const tp_body *body = tp_world_body(at->step->world, at->step->world->awake.items[slot - 1]);
    if (body->kind == TP_BODY_DYNAMIC)
      begin_dynamic(at->step, motion, slot, body);
    else
      begin_driven(motion, slot, body->velocity, body->spin);
    motion->unconstrained[slot] = motion->velocities[slot];
    motion->shifts[slot] = (tp_twist){0};
    motion->pressures.items[slot] = (tp_pressure){.lightest = FLT_MAX};
  }
}

// Numbers the stand-ins, and adds them to the count of slots.
static bool plan_stand_ins(const tp_world *world, tp_motion *motion, size_t *count) {
  motion->stand_ins.count = 0;
  if (!world->deforms) return true;
  if (!TP_RESERVE(motion->stand_ins, world->active_contacts.count)) return false;
  for (uint32_t i = 0; i < world->active_contacts.count; i++) {
    uint32_t id = world->contacts.items[world->active_contacts.items[i]].b;
    const tp_body *body = tp_world_body(world, id);
    bool deforms = body->properties->deformation && body->kind != TP_BODY_DYNAMIC;
    motion->stand_ins.items[motion->stand_ins.count++] = deforms ? (uint32_t)(*count)++ : world->slots.items[id];
  }
  return true;
}

// A stand-in is a driven body that moves as the surface does at its contact, so the kernels need not know of
// deformation.
static void begin_stand_ins(const tp_world *world, tp_motion *motion) {
  for (uint32_t i = 0; i < motion->stand_ins.count; i++) {
    uint32_t slot = motion->stand_ins.items[i];
    if (slot <= motion->body_count) continue;
    const tp_contact *contact = &world->contacts.items[world->active_contacts.items[i]];
    const tp_body *body = tp_world_body(world, contact->b);
    tp_vec3 sum = {0};
    for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
      sum = tp_add(sum, tp_sub(tp_body_surface_velocity(body, point->anchor_b), tp_cross(body->spin, point->anchor_b)));
    begin_driven(motion, slot, tp_scale(sum, 1.0f / contact->point_count), body->spin);
    motion->unconstrained[slot] = motion->velocities[slot];
    motion->shifts[slot] = (tp_twist){0};
  }
}

bool tp_motion_begin(const tp_step_context *step, tp_motion *motion) {
  motion->body_count = step->world->awake.count;
  size_t count = motion->body_count + 1;
  if (!plan_stand_ins(step->world, motion, &count)) return false;
  step->world->deforms = false;
  if (!TP_RESERVE(motion->rows, 5 * count) || !TP_RESERVE(motion->solver_bodies, count) ||
      !TP_RESERVE(motion->pressures, count))
    return false;
  motion->count = (uint32_t)count;
  motion->velocities = motion->rows.items;
  motion->unconstrained = motion->velocities + count;
  motion->shifts = motion->unconstrained + count;
  motion->accelerations = motion->shifts + count;
  motion->retained = motion->accelerations + count;
  begin_driven(motion, 0, (tp_vec3){0}, (tp_vec3){0});
  motion->unconstrained[0] = motion->shifts[0] = (tp_twist){0};
  tp_parallel_for(step->tasks, begin_bodies, &(begin_job){step, motion}, motion->body_count, 128);
  begin_stand_ins(step->world, motion);
  return true;
}

void tp_motion_accelerate(tp_motion *motion, const tp_world *world, uint32_t id, tp_vec3 linear, tp_vec3 angular) {
  const tp_body_properties *properties = tp_world_body(world, id)->properties;
  tp_twist *row = &motion->accelerations[world->slots.items[id]];
  row->linear = tp_add(row->linear, tp_without_axes(linear, properties->locked_position));
  row->angular = tp_add(row->angular, tp_without_axes(angular, properties->locked_rotation));
}

tp_ballast tp_ballast_under(const tp_body *body, const tp_pressure *pressure, const tp_step_context *step) {
  const float loads_per_mass = 20, loads_per_inertia = 2.5f, most_inertia = 16, fading = 0.98f;
  // Only what presses from opposite sides counts, so a free body that is hit has none.
  float squeeze = (pressure->total - tp_length(pressure->net)) / 2;
  float load =
      squeeze / (body->mass * tp_max(tp_length(step->gravity), 9.81f) * step->substep_seconds); // in its own weights
  if (load < 1) return (tp_ballast){0};
  // Half the mass of the heaviest neighbour is the most, so that ballast cannot feed on itself.
  float mass = tp_max(tp_min(load / loads_per_mass, 0.5f / (pressure->lightest * body->mass)), 1);
  float inertia = mass * tp_clamp(load / (mass * loads_per_inertia), 1, most_inertia);
  return (tp_ballast){tp_max(mass - 1, body->ballast.mass * fading),
                      tp_max(inertia - 1, body->ballast.inertia * fading)};
}

// The inverse of 1 + extra * m, for a symmetric m.
static tp_mat3 dilution(tp_mat3 m, float extra) {
  tp_dvec3 x = tp_dscale(tp_widen(m.x), extra), y = tp_dscale(tp_widen(m.y), extra),
           z = tp_dscale(tp_widen(m.z), extra);
  x.x += 1;
  y.y += 1;
  z.z += 1;
  double inverse = 1 / tp_ddot(x, tp_dcross(y, z));
  return (tp_mat3){tp_narrow(tp_dscale(tp_dcross(y, z), inverse)), tp_narrow(tp_dscale(tp_dcross(z, x), inverse)),
                   tp_narrow(tp_dscale(tp_dcross(x, y), inverse))};
}

bool tp_motion_raise_inertia(tp_motion *motion, uint32_t slot, float least, tp_mat3 *share) {
  tp_solver_body *solver_body = &motion->solver_bodies.items[slot];
  float nimbleness = tp_max(solver_body->diagonal.x, tp_max(solver_body->diagonal.y, solver_body->diagonal.z));
  if (!(least * nimbleness > 1)) return false;
  tp_mat3 inverse = tp_solver_body_inverse_inertia(solver_body);
  *share = dilution(inverse, least - 1 / nimbleness);
  inverse =
      (tp_mat3){tp_mat3_apply(*share, inverse.x), tp_mat3_apply(*share, inverse.y), tp_mat3_apply(*share, inverse.z)};
  solver_body->diagonal = (tp_vec3){inverse.x.x, inverse.y.y, inverse.z.z};
  solver_body->xy = inverse.x.y;
  solver_body->xz = inverse.x.z;
  solver_body->yz = inverse.y.z;
  motion->accelerations[slot].angular = tp_mat3_apply(*share, motion->accelerations[slot].angular);
  return true;
}
