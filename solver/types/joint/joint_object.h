// A joint object, and its place in the solver.
#pragma once

#include "solver/points/constraints/attachments.h"
#include "solver/rigid/joints/joints.h"
#include "solver/types/joint/anchors.h"
#include "solver/types/joint/joint.h"

typedef struct tp_coupling {
  tp_object object;
  tp_joint joint;
  tp_tie tie; // in its place, if it holds a point
  tp_ties ties;
  tp_grip grip;
  tp_object *targets[2]; // while it is bound; NULL for the world
  uint64_t strayed;      // the stamp of the edit in which it came to need a `hold`
  uint32_t changes;      // the effects that it has yet to take on
  bool is_new, gripped, broken;
  bool linked, shielding; // it has its bodies, and keeps them from colliding
  bool listed;            // in the solver's joints
  bool runs;
} tp_coupling;

// The state of tp_joint_system.
typedef struct tp_couplings {
  tp_joints joints;
  uint64_t strayed; // the latest of any joint
} tp_couplings;

static inline const tp_joint_parameters *tp_coupling_parameters(const tp_coupling *coupling) {
  return (const tp_joint_parameters *)coupling->object.parameters;
}

static inline tp_couplings *tp_couplings_of(const tp_object *object) {
  return tp_context_system(object->scene, &tp_joint_system);
}

static inline uint32_t tp_coupling_element(const tp_coupling *coupling, int end) {
  const tp_joint_parameters *parameters = tp_coupling_parameters(coupling);
  return tp_joint_element(end == TP_A ? &parameters->a : &parameters->b);
}

bool tp_coupling_holds_point(const tp_coupling *coupling, int end);

// Whether that side of its attached joint is on a cluster of pieces.
bool tp_coupling_is_glued(const tp_coupling *coupling, int side);

// For an end that is on a rigid body or in the world.
tp_joint_end tp_coupling_end(const tp_coupling *coupling, int end);

// Of a rod or a spring.
double tp_coupling_rest_length(const tp_coupling *coupling);

// Lets the rest length follow a spring that is that long, as far as its elastic limit says. Returns whether it did.
bool tp_coupling_yield(tp_coupling *coupling, double length);

void tp_coupling_break(tp_coupling *coupling);

// Brings the solver in line with the grip and the parameters, or takes the joint out if it is broken, disabled or has
// nothing to hold. It must not be linked.
void tp_coupling_attach(tp_coupling *coupling);

// Lets go of the bodies. The solver keeps the joint, so that attaching it again costs no new plan; that, or
// tp_coupling_withdraw, must come before the next step.
void tp_coupling_unlink(tp_coupling *coupling);
void tp_coupling_withdraw(tp_coupling *coupling);

// Notes the solver's angles in a grip.
void tp_coupling_note_angles(const tp_coupling *coupling, tp_grip *grip);
