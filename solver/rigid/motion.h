// The bodies of a pass as its substeps see them: rows of eight floats, by slot. Slot 0 stands for every body at rest.
#pragma once

#include "solver/rigid/step_context.h"

// A linear and an angular vector.
typedef struct tp_twist {
  alignas(32) tp_vec3 linear;
  float unused_linear;
  tp_vec3 angular;
  float unused_angular;
} tp_twist;

// How a body answers an impulse; all 0 unless it is dynamic. It stays as it is for the whole pass.
typedef struct tp_solver_body {
  alignas(16) tp_vec3 inverse_mass; // along each world axis, since those may be locked
  float xy;
  tp_vec3 diagonal; // of the inverse inertia, with xy, xz and yz
  float xz;
  float yz;
  float inner_radius;
  float spread;   // the mean arm of the friction on a face of it, over that of the corners of its manifold
  bool straddles; // it lies across a seam (contacts/pressure.h); until that is known, it may
} tp_solver_body;

// Start it zeroed.
typedef struct tp_motion {
  TP_ARRAY(tp_twist) rows; // holds the five arrays below
  tp_twist *velocities;
  // The velocities without this substep's constraint impulses. The difference is exactly what warm starting the next
  // substep would add, so only the first substep needs a pass over the constraints for that. Whatever changes a
  // velocity by an impulse that is not to be repeated must change this one alike.
  tp_twist *unconstrained;
  tp_twist *shifts; // since the start of the pass; the angular part is an axis times an angle
  tp_twist *accelerations;
  tp_twist *drags; // the rate at which each velocity decays, in 1/s
  TP_ARRAY(tp_solver_body) solver_bodies;
  uint32_t count;       // of slots
  uint32_t body_count;  // the slots after these stand in for deforming bodies, each at one contact
  tp_indices stand_ins; // while any body deforms: for each active contact, the slot of its second body
} tp_motion;

void tp_motion_free(tp_motion *motion);

// Fills the rows from the bodies of the pass, with gravity and steady forces. False when memory runs out.
bool tp_motion_begin(const tp_step_context *step, tp_motion *motion);

// The same, but the bodies that move take their rows from another motion, in which they have those slots.
bool tp_motion_select(const tp_step_context *step, tp_motion *motion, const tp_motion *source, const uint32_t *slots);

// What gravity and its steady force and torque do to a dynamic body, given its row in `solver_bodies`.
tp_twist tp_steady_acceleration(const tp_body *body, const tp_solver_body *solver_body, tp_vec3 gravity);
static inline tp_twist tp_own_drags(const tp_body *body) {
  float linear = body->properties->linear_damping, angular = body->properties->angular_damping;
  return (tp_twist){.linear = {linear, linear, linear}, .angular = {angular, angular, angular}};
}

// Makes a slot move at that velocity, whatever pushes on it.
void tp_motion_drive(tp_motion *motion, uint32_t slot, tp_vec3 velocity, tp_vec3 spin);
// Adds to the acceleration of an awake dynamic body, along the axes that are not locked.
void tp_motion_accelerate(tp_motion *motion, const tp_world *world, uint32_t id, tp_vec3 linear, tp_vec3 angular);

static inline void tp_motion_add_drags(tp_motion *motion, uint32_t slot, float linear, float angular) {
  tp_twist *drags = &motion->drags[slot];
  drags->linear = tp_add(drags->linear, (tp_vec3){linear, linear, linear});
  drags->angular = tp_add(drags->angular, (tp_vec3){angular, angular, angular});
}

// Moves the velocities of the airborne bodies by that share of a substep in time. Half a substep back before a pass and
// forth after it makes leapfrog of semi-implicit Euler, which is exact for a fall.
void tp_motion_stagger_flights(const tp_step_context *step, tp_motion *motion, float share);

// A substep lets a drag act on what the forces add in it too, but not on what joints add. This makes up for that in the
// accelerations of jointed bodies, so that a drag takes nothing from their weight.
void tp_motion_spare_weights(const tp_step_context *step, tp_motion *motion);

// A body's inertia is fixed for a pass, so its spin would precess only at the end. The contacts of a top or of a
// rolling coin would then see it fall in every pass, and be hit in the next. So for them −I⁻¹ (ω × I ω) acts as an
// acceleration. The second function takes that out of the spins and turns again, as tp_body_turn adds the exact
// precession.
void tp_motion_begin_gyration(const tp_step_context *step, tp_motion *motion);
void tp_motion_end_gyration(const tp_step_context *step, tp_motion *motion);

// Gives a body at least this inertia about every axis, for the step. False if it had that. Otherwise `share` tells what
// is left of a spin that keeps its momentum.
bool tp_motion_raise_inertia(tp_motion *motion, uint32_t slot, float least, tp_mat3 *share);

static inline tp_mat3 tp_solver_body_inverse_inertia(const tp_solver_body *r) {
  return (tp_mat3){{r->diagonal.x, r->xy, r->xz}, {r->xy, r->diagonal.y, r->yz}, {r->xz, r->yz, r->diagonal.z}};
}

// The velocity of a slot's point that lies `arm` from its centre.
static inline tp_vec3 tp_motion_velocity_at(const tp_motion *motion, uint32_t slot, tp_vec3 arm) {
  return tp_add(motion->velocities[slot].linear, tp_cross(motion->velocities[slot].angular, arm));
}

// The slot that stands for a contact's second body.
static inline uint32_t tp_motion_second_slot(const tp_motion *motion, const tp_world *world,
                                             const tp_contact *contact) {
  return motion->stand_ins.count ? motion->stand_ins.items[contact->slot] : world->slots.items[contact->b];
}

// The context of the tasks of a substep.
typedef struct tp_motion_job {
  tp_motion *motion;
  float seconds;
} tp_motion_job;

typedef struct tp_motion_kernels {
  tp_task *accelerate, *advance; // over the slots from 1 on
} tp_motion_kernels;

TP_DECLARE_KERNEL(const tp_motion_kernels, tp_motion_kernels);
