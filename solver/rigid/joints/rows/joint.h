// A joint of any kind, as rows: each holds one measure of its mover's frame, as seen from its base's, within a range.
#pragma once

#include "solver/rigid/joints/rows/load.h"
#include "solver/rigid/world.h"

enum { TP_JOINT_MAX_ROWS = 12 };

// Stands for no limit. It leaves room to be multiplied by rates and masses.
#define TP_JOINT_ENDLESS 1e15f

// Axes are the base frame's, unless they are said to be the world's.
typedef enum tp_joint_measure {
  TP_MEASURE_WORLD_OFFSET, // along world axis `axis`; three of these hold a point
  TP_MEASURE_OFFSET,       // along `axis`
  TP_MEASURE_RADIUS,       // from the line of `axis`
  TP_MEASURE_DISTANCE,
  TP_MEASURE_TILT,  // about `axis`; it only serves to be held at 0, which it does for any turn about the others
  TP_MEASURE_TWIST, // about `axis`, counting whole turns
  TP_MEASURE_CONE,  // between the two frames' `axis`
  TP_MEASURE_ANGLE, // of the shortest turn between the frames
  TP_MEASURE_SPIN,  // about `axis`; it is only a rate, for friction
} tp_joint_measure;

// A joint's rows come in this order.
typedef enum tp_joint_law {
  TP_LAW_LOCK,   // holds the measure at `low`
  TP_LAW_SPRING, // pulls it into the range, and its rate toward `speed`
  TP_LAW_MOTOR,  // holds its rate at `speed`, within the range
  TP_LAW_LIMIT,  // keeps it in the range
} tp_joint_law;

// How a spring's stiffness and damping depend on the mass that its row moves.
typedef enum tp_joint_scaling {
  TP_SCALING_NONE,
  TP_SCALING_MASS,     // both are for each unit of it
  TP_SCALING_CRITICAL, // the damping is a share of the critical one
  TP_SCALING_SHARED,   // for friction on several axes: `max_force` bounds the length of the vector of their forces
} tp_joint_scaling;

typedef struct tp_joint_form {
  uint8_t measure, axis, law, scaling;
} tp_joint_form;

typedef struct tp_joint_row {
  tp_joint_form form;
  float low, high;
  float stiffness, damping, speed, max_force;
  float effort;               // that a spring adds
  float elastic_limit;        // the strain past which a spring's `low` and `high` follow its value; 0 for none
  float position, servo_rate; // a motor with a `servo_rate` seeks `position`, no faster than `speed`
} tp_joint_row;

typedef struct tp_joint_row_state {
  float force;   // of the last substep
  float elastic; // in a direct system, the part of that force which is not a damper's
  float value;   // of the measure
  float curving; // what the turning of the row adds to its mean rate over a substep, divided by the substep
  float gain;    // in a direct system, the mean acceleration of the measure in the last pass
} tp_joint_row_state;

enum { TP_BASE, TP_MOVER };

typedef struct tp_joint_end {
  uint32_t body;     // TP_NONE for the world
  tp_dvec3 anchor;   // in the element's own frame
  tp_dquat rotation; // likewise
} tp_joint_end;

// It is all floats. A tree's kernels move the first sixteen as one row.
typedef struct tp_joint_state {
  alignas(16) tp_joint_load load; // the greatest in the last step
  tp_load_window window;
  float tension;      // in a net, the greatest force of late
  float substep_rate; // that its springs, its tension or its gap have needed of late
  float inherited;    // 1 while its group has errors that another revision of the solver left; otherwise 0
  tp_quat relative;   // of the frames; it only tells which of a rotation's two signs the forces belong to
} tp_joint_state;

// What a net keeps between passes, in substeps a second. Each of its joints has it, so that it outlasts the group.
typedef struct tp_net_memory {
  float blow_rate;    // that blows have needed of late
  float elastic_rate; // that would give it the stiffness that it has against a steady load
} tp_net_memory;

// How far keys move the bounds or the target of one row within the step, and how fast.
typedef struct tp_joint_winding {
  uint32_t row;
  float way, speed;
} tp_joint_winding;

enum { TP_WINDING_OF_BOUND, TP_WINDING_OF_TARGET, TP_WINDINGS };

typedef struct tp_joint {
  tp_joint_end ends[2];
  uint32_t row_count;
  uint32_t place; // in the scene's joints
  uint64_t order; // no two joints of a scene have the same
  tp_joint_load strength;
  bool watched; // its owner hears of it after every step in which it was solved. So does the glue of its bodies.
  struct tp_object *owner;

  struct tp_joint_group *group; // NULL while it holds no dynamic body
  struct tp_joint_batch *batch; // while it is in a net, its lane there has the state of its rows
  uint32_t lane;

  // These three hold within a step.
  tp_joint_winding windings[TP_WINDINGS];
  tp_joint_load peak;
  bool failed; // it has borne more than its strength, and its owner is to break it

  tp_net_memory net_memory;
  tp_joint_state state;
  tp_joint_row_state *row_states; // one block holds these and the rows
  tp_joint_row *rows;
} tp_joint;

// A joint with its dynamic bodies, which are numbered within their group. Any other end is TP_NONE.
typedef struct tp_joint_edge {
  tp_joint *joint;
  uint32_t nodes[2];
} tp_joint_edge;

static inline bool tp_joint_form_is_linear(tp_joint_form form) { return form.measure <= TP_MEASURE_DISTANCE; }

// Whether it matters to the row where its measure is.
static inline bool tp_joint_row_has_range(const tp_joint_row *row) {
  bool bounded = row->low > -TP_JOINT_ENDLESS || row->high < TP_JOINT_ENDLESS;
  return bounded && (row->form.law != TP_LAW_SPRING || row->stiffness > 0);
}

// The rest length that a spring keeps once it has had that length.
static inline double tp_yielded_length(double rest, double elastic_limit, double length) {
  if (elastic_limit == 0 || rest == 0 || !isfinite(length)) return rest;
  double longest = elastic_limit < 1 ? tp_dmax(length, 1e-6) / (1 - elastic_limit) : rest;
  return tp_dclamp(rest, length / (1 + elastic_limit), longest);
}

// How many rows from `first` on share one bound on their friction; 0 if the first shares none.
static inline uint32_t tp_joint_shared_rows(const tp_joint *joint, uint32_t first) {
  uint32_t end = first;
  while (end < joint->row_count && joint->rows[end].form.scaling == TP_SCALING_SHARED &&
         joint->rows[end].form.measure == joint->rows[first].form.measure)
    end++;
  return end - first;
}

static inline bool tp_joint_is_breakable(const tp_joint *joint) {
  return joint->strength.force < FLT_MAX || joint->strength.torque < FLT_MAX;
}

// For a joint that is in no scene's joints: room for that many rows, with zeroed states. False when memory runs out.
bool tp_joint_resize(tp_joint *joint, uint32_t row_count);
void tp_joint_free(tp_joint *joint);

// From the centre of mass to the anchor, in the body's own axes. The end is on a body.
static inline tp_dvec3 tp_joint_arm(const tp_joint_end *end, const tp_world *world) {
  return tp_dsub(end->anchor, tp_world_body(world, end->body)->solid->center);
}

// The length by which its tolerances go: how far the smaller of its dynamic bodies reaches from the anchor.
double tp_joint_size(const tp_joint *joint, const tp_world *world);

// Asks for at least that many passes and substeps in a second. Either may be 0.
void tp_joint_ask(tp_body *body, double passes, double substeps);

// Adds the sizes of its impulse and angular impulse over some seconds, which may be 0, to its load.
void tp_joint_bear(tp_joint *joint, tp_joint_load impulse, float seconds);

// Tells the glue of the body at one side, if it has any, of the joint's impulses on that side's anchor.
void tp_joint_load_glue(const tp_joint *joint, int side, tp_world *world, tp_vec3 impulse, tp_vec3 angular_impulse);
