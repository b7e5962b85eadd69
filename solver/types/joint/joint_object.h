// A joint object, and its place in the solver.
#pragma once

#include "solver/points/constraints/attachments.h"
#include "solver/rigid/joints/joints.h"
#include "solver/types/joint/anchors.h"
#include "solver/types/joint/joint.h"

typedef struct tp_joint_object {
  tp_object object;
  tp_joint joint;
  tp_attachments attachments; // one in its place, if it holds a point. It keeps the room for that once it has it.
  tp_joint_anchors anchors;
  tp_object *targets[2]; // while it is bound; NULL for the world
  uint64_t strayed;      // the stamp of the edit in which it came to need a `hold`
  uint32_t changes;      // the effects that it has yet to take on
  bool is_new, anchored, broken;
  bool linked, shielding; // it has its bodies, and keeps them from colliding
  bool listed;            // in the solver's joints
  bool runs;
} tp_joint_object;

// The state of tp_joint_system.
typedef struct tp_joint_objects {
  tp_joints joints;
  uint64_t strayed; // the latest of any joint
} tp_joint_objects;

static inline const tp_joint_parameters *tp_joint_object_parameters(const tp_joint_object *joint_object) {
  return (const tp_joint_parameters *)joint_object->object.parameters;
}

static inline tp_joint_objects *tp_joint_objects_of(const tp_object *object) {
  return tp_context_system(object->scene, &tp_joint_system);
}

static inline uint32_t tp_joint_object_element(const tp_joint_object *joint_object, int end) {
  const tp_joint_parameters *parameters = tp_joint_object_parameters(joint_object);
  return tp_joint_element(end == TP_A ? &parameters->a : &parameters->b);
}

bool tp_joint_object_holds_point(const tp_joint_object *joint_object, int end);

// Whether that side of its attached joint is on a cluster of pieces.
bool tp_joint_object_is_glued(const tp_joint_object *joint_object, int side);

// For an end that is on a rigid body or in the world.
tp_joint_end tp_joint_object_end(const tp_joint_object *joint_object, int end);

// Of a rod or a spring.
double tp_joint_object_rest_length(const tp_joint_object *joint_object);

// Lets the rest length follow a spring that is that long, as far as its elastic limit says. Returns whether it did.
bool tp_joint_object_yield(tp_joint_object *joint_object, double length);

void tp_joint_object_break(tp_joint_object *joint_object);

// Brings the solver in line with the anchors and the parameters, or takes the joint out if it is broken, disabled or
// has nothing to hold. It must not be linked.
void tp_joint_object_attach(tp_joint_object *joint_object);

// Takes on new numbers for its motor, while it is bound.
void tp_joint_object_tune(tp_joint_object *joint_object);

// Lets go of the bodies. The solver keeps the joint, so that attaching it again costs no new plan; that, or
// tp_joint_object_withdraw, must come before the next step.
void tp_joint_object_unlink(tp_joint_object *joint_object);
void tp_joint_object_withdraw(tp_joint_object *joint_object);

// Notes the solver's angles over those of some anchors.
void tp_joint_object_note_angles(const tp_joint_object *joint_object, double angles[3]);
