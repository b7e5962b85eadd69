#include "solver/rigid/motion.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/rigid.h"

void tp_motion_free(tp_motion *motion) {
  TP_RELEASE(motion->rows);
  TP_RELEASE(motion->solver_bodies);
  TP_RELEASE(motion->stand_ins);
}

inline tp_twist tp_steady_acceleration(const tp_body *body, const tp_solver_body *solver_body, tp_vec3 gravity) {
  const tp_body_properties *properties = body->properties;
  tp_vec3 force = properties->force, torque = properties->torque;
  if (force.x == 0 && force.y == 0 && force.z == 0 && torque.x == 0 && torque.y == 0 && torque.z == 0)
    return (tp_twist){.linear =
                          tp_without_axes(tp_scale(gravity, properties->gravity_scale), properties->locked_position)};
  if (properties->force_is_local) {
    force = tp_rotate(body->rotation, force);
    torque = tp_rotate(body->rotation, torque);
  }
  tp_vec3 linear = tp_add_scaled(tp_scale(gravity, properties->gravity_scale), force, 1 / body->mass);
  return (tp_twist){.linear = tp_without_axes(linear, properties->locked_position),
                    .angular = tp_mat3_apply(tp_solver_body_inverse_inertia(solver_body), torque)};
}

// The mean radius of a disc is 2/3 of its rim's. A body of several parts may stand on feet, at the corners.
static float spread_of(const tp_collider *collider) {
  if (collider->part_count > 1) return 1;
  return tp_dot(collider->spindle, collider->spindle) > 0 ? 2.0f / 3 : TP_FACE_SPREAD;
}

// One that lies still feels only the sum of its loads, and one that tumbles lies on no face.
static bool may_straddle(const tp_step_context *step, const tp_body *body) {
  const tp_collider *collider = &body->solid->collider;
  uint64_t immovable = body->colors >> TP_FIRST_IMMOVABLE_COLOR;
  if (!(immovable & (immovable - 1)) || collider->spin_radius == 0 || body->division.in_crowd) return false;
  float speed = tp_length(body->velocity) + tp_length(body->spin) * collider->outer_radius;
  if (body->supported && speed < TP_STRADDLING_SPEED * body->solid->root_size) return false;
  tp_vec3 across = tp_cross(body->spin, step->gravity);
  float tumbling = tp_dot(across, across), square = tp_dot(step->gravity, step->gravity);
  return 2 * tumbling <= square * tp_dot(body->spin, body->spin) ||
         tumbling * collider->outer_radius < TP_LYING_TUMBLE_SHARE * square * sqrtf(square);
}

// A row that is put together on the stack is slow to copy, as its loads wait for the narrower stores.
static inline void set_row(tp_twist *row, tp_vec3 linear, tp_vec3 angular) {
  tp_four halves[2] = {tp_four_from(linear), tp_four_from(angular)};
  memcpy(row, halves, sizeof halves);
}

static void begin_dynamic(const tp_step_context *step, tp_motion *motion, uint32_t slot, const tp_body *body) {
  TP_ASSERT(body->mass > 0);
  const tp_body_properties *properties = body->properties;
  float inverse_mass = 1 / body->mass;
  tp_mat3 inverse = tp_body_inverse_inertia(body);
  tp_solver_body *solver_body = &motion->solver_bodies.items[slot];
  *solver_body = (tp_solver_body){
      .inverse_mass = tp_without_axes((tp_vec3){inverse_mass, inverse_mass, inverse_mass}, properties->locked_position),
      .diagonal = {inverse.x.x, inverse.y.y, inverse.z.z},
      .xy = inverse.x.y,
      .xz = inverse.x.z,
      .yz = inverse.y.z,
      .inner_radius = body->solid->collider.inner_radius,
      .spread = spread_of(&body->solid->collider),
      .straddles = may_straddle(step, body)};
  tp_twist steady = tp_steady_acceleration(body, solver_body, step->gravity);
  set_row(&motion->accelerations[slot], steady.linear, steady.angular);
  tp_vec3 velocity = tp_without_axes(body->velocity, properties->locked_position);
  tp_vec3 spin = tp_without_axes(body->spin, properties->locked_rotation);
  set_row(&motion->velocities[slot], velocity, spin);
  set_row(&motion->unconstrained[slot], velocity, spin);
  float linear = properties->linear_damping, angular = properties->angular_damping;
  set_row(&motion->drags[slot], (tp_vec3){linear, linear, linear}, (tp_vec3){angular, angular, angular});
  motion->shifts[slot] = (tp_twist){0};
}

void tp_motion_drive(tp_motion *motion, uint32_t slot, tp_vec3 velocity, tp_vec3 spin) {
  TP_ASSERT(slot < motion->count);
  motion->velocities[slot] = (tp_twist){.linear = velocity, .angular = spin};
  motion->unconstrained[slot] = motion->velocities[slot];
  motion->shifts[slot] = (tp_twist){0};
  motion->accelerations[slot] = (tp_twist){0};
  motion->drags[slot] = (tp_twist){0};
  motion->solver_bodies.items[slot] = (tp_solver_body){0};
}

typedef struct begin_job {
  const tp_step_context *step;
  tp_motion *motion;
  const tp_motion *source; // or NULL
  const uint32_t *source_slots;
} begin_job;

static void copy_rows(tp_motion *motion, uint32_t slot, const tp_motion *source, uint32_t from) {
  motion->velocities[slot] = motion->unconstrained[slot] = source->velocities[from];
  motion->shifts[slot] = (tp_twist){0};
  motion->accelerations[slot] = source->accelerations[from];
  motion->drags[slot] = source->drags[from];
  motion->solver_bodies.items[slot] = source->solver_bodies.items[from];
}

static void begin_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const begin_job *at = context;
  tp_motion *motion = at->motion;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    if (at->source && slot <= at->step->moving_count) {
      copy_rows(motion, slot, at->source, at->source_slots[slot - 1]);
      continue;
    }
    const tp_body *body = tp_world_body(at->step->world, at->step->bodies[slot - 1]);
    if (body->kind == TP_BODY_DYNAMIC && slot <= at->step->moving_count)
      begin_dynamic(at->step, motion, slot, body);
    else
      tp_motion_drive(motion, slot, body->velocity, body->spin);
  }
}

// Numbers the stand-ins, and adds them to the count of slots.
static bool plan_stand_ins(const tp_step_context *step, tp_motion *motion, size_t *count) {
  const tp_world *world = step->world;
  motion->stand_ins.count = 0;
  if (!world->deforms) return true;
  if (!TP_RESERVE(motion->stand_ins, world->active_contacts.count)) return false;
  motion->stand_ins.count = world->active_contacts.count;
  for (uint32_t i = 0; i < step->contact_count; i++) {
    const tp_contact *contact = tp_step_contact(step, i);
    const tp_body *body = tp_world_body(world, contact->b);
    bool deforms = body->properties->deformation && body->kind != TP_BODY_DYNAMIC;
    motion->stand_ins.items[contact->slot] = deforms ? (uint32_t)(*count)++ : world->slots.items[contact->b];
  }
  return true;
}

// A stand-in is a driven body that moves as the surface does at its contact, so the kernels need not know of
// deformation.
static void begin_stand_ins(const tp_step_context *step, tp_motion *motion) {
  for (uint32_t i = 0; motion->stand_ins.count && i < step->contact_count; i++) {
    const tp_contact *contact = tp_step_contact(step, i);
    uint32_t slot = motion->stand_ins.items[contact->slot];
    if (slot <= motion->body_count) continue;
    const tp_body *body = tp_world_body(step->world, contact->b);
    tp_vec3 sum = {0};
    for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
      sum = tp_add(sum, tp_sub(tp_body_surface_velocity(body, point->anchor_b), tp_cross(body->spin, point->anchor_b)));
    tp_motion_drive(motion, slot, tp_scale(sum, 1.0f / contact->point_count), body->spin);
  }
}

bool tp_motion_begin(const tp_step_context *step, tp_motion *motion) {
  return tp_motion_select(step, motion, NULL, NULL);
}

bool tp_motion_select(const tp_step_context *step, tp_motion *motion, const tp_motion *source, const uint32_t *slots) {
  motion->body_count = step->body_count;
  size_t count = motion->body_count + 1;
  if (!plan_stand_ins(step, motion, &count)) return false;
  if (!TP_RESERVE(motion->rows, 5 * count) || !TP_RESERVE(motion->solver_bodies, count)) return false;
  motion->count = (uint32_t)count;
  motion->velocities = motion->rows.items;
  motion->unconstrained = motion->velocities + count;
  motion->shifts = motion->unconstrained + count;
  motion->accelerations = motion->shifts + count;
  motion->drags = motion->accelerations + count;
  tp_motion_drive(motion, 0, (tp_vec3){0}, (tp_vec3){0});
  tp_parallel_for(step->tasks, begin_bodies, &(begin_job){step, motion, source, slots}, motion->body_count, 128);
  begin_stand_ins(step, motion);
  return true;
}

void tp_motion_accelerate(tp_motion *motion, const tp_world *world, uint32_t id, tp_vec3 linear, tp_vec3 angular) {
  const tp_body_properties *properties = tp_world_body(world, id)->properties;
  tp_twist *row = &motion->accelerations[world->slots.items[id]];
  row->linear = tp_add(row->linear, tp_without_axes(linear, properties->locked_position));
  row->angular = tp_add(row->angular, tp_without_axes(angular, properties->locked_rotation));
}

static tp_vec3 staggered(tp_vec3 velocity, tp_vec3 acceleration, float drag, float seconds) {
  return tp_add_scaled(velocity, tp_add_scaled(acceleration, velocity, -drag),
                       seconds / (1 + drag * drag * seconds * seconds));
}

void tp_motion_stagger_flights(const tp_step_context *step, tp_motion *motion, float share) {
  float seconds = share * step->substep_seconds;
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (!body->airborne || body->kind != TP_BODY_DYNAMIC) continue;
    tp_twist *velocity = &motion->velocities[slot];
    velocity->linear =
        staggered(velocity->linear, motion->accelerations[slot].linear, motion->drags[slot].linear.x, seconds);
    velocity->angular =
        staggered(velocity->angular, motion->accelerations[slot].angular, motion->drags[slot].angular.x, seconds);
    motion->unconstrained[slot] = *velocity;
  }
}

// The inverse of φ in motion_lanes.c, for a drag that the substeps resolve.
static float spared_share(float drag, float seconds) {
  float x = tp_min(drag * seconds, TP_RESOLVED_DRAG), half = 1 + x / 2;
  return (1 + x * half) / half;
}

void tp_motion_spare_weights(const tp_step_context *step, tp_motion *motion) {
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    const tp_twist *drags = &motion->drags[slot];
    if (drags->linear.x + drags->angular.x == 0 || !tp_world_body(step->world, step->bodies[slot - 1])->joint_count)
      continue;
    tp_twist *acceleration = &motion->accelerations[slot];
    acceleration->linear = tp_scale(acceleration->linear, spared_share(drags->linear.x, step->substep_seconds));
    acceleration->angular = tp_scale(acceleration->angular, spared_share(drags->angular.x, step->substep_seconds));
  }
}

void tp_motion_begin_gyration(const tp_step_context *step, tp_motion *motion) {
  float slowest = TP_GYRATING_ANGLE / step->seconds, fastest = TP_MOST_GYRATING_ANGLE / step->seconds;
  for (uint32_t slot = 1; !step->is_crowd && slot <= step->moving_count; slot++) {
    tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    float square = tp_dot(body->spin, body->spin);
    bool is_free = !body->joint_count && !body->coupled && !body->properties->locked_rotation &&
                   !(body->properties->spring_substep > 0);
    body->gyrates = body->supported && body->kind == TP_BODY_DYNAMIC && is_free && square > slowest * slowest &&
                    square < fastest * fastest && !tp_solid_is_even(body->solid);
    if (body->gyrates)
      motion->accelerations[slot].angular = tp_add(motion->accelerations[slot].angular, tp_body_gyration(body));
  }
}

void tp_motion_end_gyration(const tp_step_context *step, tp_motion *motion) {
  for (uint32_t slot = 1; !step->is_crowd && slot <= step->moving_count; slot++) {
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (!body->gyrates) continue;
    tp_vec3 gyration = tp_body_gyration(body);
    float turning = step->seconds * (step->seconds + step->substep_seconds) / 2;
    motion->accelerations[slot].angular = tp_sub(motion->accelerations[slot].angular, gyration);
    motion->velocities[slot].angular = tp_add_scaled(motion->velocities[slot].angular, gyration, -step->seconds);
    motion->shifts[slot].angular = tp_add_scaled(motion->shifts[slot].angular, gyration, -turning);
  }
}

// The inverse of 1 + extra * m, for a symmetric m.
static tp_mat3 dilution(tp_mat3 m, float extra) {
  if (m.x.y == 0 && m.x.z == 0 && m.y.z == 0)
    return (tp_mat3){{1 / (1 + extra * m.x.x), 0, 0}, {0, 1 / (1 + extra * m.y.y), 0}, {0, 0, 1 / (1 + extra * m.z.z)}};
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
