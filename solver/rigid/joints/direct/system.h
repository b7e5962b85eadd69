// A jointed group as one sparse system, loops and all, with a node for each body and a link for each joint.
#pragma once

#include "solver/linear/sparse_ldlt.h"
#include "solver/linear/symmetric.h"
#include "solver/rigid/joints/rows/measure.h"
#include "solver/rigid/motion.h"

typedef struct tp_dtwist {
  tp_dvec3 linear, angular;
} tp_dtwist;

// One number for a body's three linear freedoms, and one for its three angular ones.
typedef struct tp_isotropic {
  double linear, angular;
} tp_isotropic;

// A dynamic body of the group; or an end of a joint that the group cannot move.
typedef struct tp_joint_node {
  uint32_t body; // TP_NONE for the world

  // For the pass.
  uint32_t slot;
  uint8_t locked; // a bit for each linear and then each angular world axis
  bool precesses;
  double mass, radius, reach;
  tp_dvec3 moments, torque;
  tp_pose start;

  // Poses are those of the centre and the principal axes, from the system's origin.
  tp_pose pose, next;
  tp_symmetric inertia;
  tp_dtwist velocity;
  tp_dtwist deferred; // what the forces add to it only after the move
  tp_dvec3 next_spin, turned;

  // See geometric_stiffness.h.
  tp_isotropic stiffness, added_mass;
  tp_dtwist frame_velocity, geometric_change;
  tp_dtwist kept; // room for a velocity or a mode, while the solver serves something else
} tp_joint_node;

// The first two are solved for. The others have a known impulse.
typedef enum tp_row_activity {
  TP_ROW_AT_LOW,
  TP_ROW_AT_HIGH,
  TP_ROW_SLACK,
  TP_ROW_AT_LEAST,
  TP_ROW_AT_MOST
} tp_row_activity;

// A row's impulse, as a function of its rate u:  λ = clamp(max(low − ρ u, 0) + min(high − ρ u, 0), least, most).
typedef struct tp_row_law {
  double weight; // ρ
  double low, high, least, most;
} tp_row_law;

typedef struct tp_direct_row {
  const tp_joint_row *source;

  // For the pass.
  double scale;       // its link's size, or 1 for an angle
  double hard_weight; // ρ, unless it is a spring
  double compliance;  // 1 / k, likewise
  double stiffness, damping, implicit_share, inverse_mass;
  double braking;   // the deceleration that a servo counts on; 0 until that matters
  double pass_rate; // as the pass began
  double blow;      // the greatest impulse of a motor in an impact
  bool jolts;       // it takes its speed there

  double winding; // the speed of its bounds. Its value and rate count from where those are.
  double pursuit; // the speed of a rigid servo's target

  double value, next_value;
  double wound, next_wound;       // how far they have got in the step
  double target, next_target;     // of a rigid servo
  double max_force;               // its source's, or its part of that in this substep
  double force, elastic, curving; // as in tp_joint_row_state, but the curving is a rate

  // For one solve.
  tp_row_law law;
  double rate, impulse;
  double first_rate;    // before the impact, or the substep
  double first_curving; // as the substep before left it
  double factored_weight;
  uint8_t activity;
} tp_direct_row;

typedef struct tp_joint_link {
  tp_joint *joint;
  tp_joint_node *nodes[2];
  uint32_t first_row, row_end;
  double *diagonals[2], *coupling; // its blocks of the matrix; NULL where an end is immovable
  uint8_t leading_side;            // whose rows the coupling has

  // For the pass.
  tp_pose own[2]; // its frames in its nodes'
  double size;

  bool failed; // its rows give no more
  tp_joint_frames frames, next_frames;
  tp_dtwist substep_impulse, pass_impulse; // on the mover, about its anchor
} tp_joint_link;

typedef struct tp_direct_system {
  tp_joint_node *nodes; // the dynamic ones first
  tp_joint_link *links;
  tp_direct_row *rows;
  tp_jacobian *jacobians, *next_jacobians; // by row
  tp_dtwist *changes;                      // by node
  uint32_t body_count, node_count, link_count, row_count;
  bool has_loop;
  tp_sparse_ldlt matrix;

  // For the pass.
  tp_motion *motion;
  double seconds, longest_substep;
  double push_seconds; // for which forces act before the move; see pass.c
  double mass, size;
  double lever_square;            // the mean square of the distances at which its mass may hang from a joint
  double acceleration;            // that its loads would give its whole mass
  double strain_rate;             // in 1/s²: the acceleration of its loads over its size
  double elastic_share;           // k t h / ρ of its hard rows
  double jolt_speed, jolt_energy; // the greatest of its motors that jolt
  double substep_rate;            // that its springs and its tension ask for
  bool has_locks, has_breakable, has_springs;
  bool is_untouched;
  bool may_divide;   // a substep into pieces
  bool converges;    // with the contacts
  bool is_closed;    // its impulses in this substep are final
  bool keeps_energy; // see energy.h
  double first_energy;
  bool stalled; // projection gets no further

  bool factored;                // the factors are those of the present poses, and of the rows' factored weights
  bool has_geometric_stiffness; // some node has added mass
  double measured_bound, bound_share, frequency; // see geometric_stiffness.h
} tp_direct_system;

#define TP_EACH_BODY(system, node) \
  for (tp_joint_node *node = (system)->nodes; node < (system)->nodes + (system)->body_count; node++)
#define TP_EACH_NODE(system, node) \
  for (tp_joint_node *node = (system)->nodes; node < (system)->nodes + (system)->node_count; node++)
#define TP_EACH_LINK(system, link) \
  for (tp_joint_link *link = (system)->links; link < (system)->links + (system)->link_count; link++)
#define TP_EACH_ROW(system, row) \
  for (tp_direct_row *row = (system)->rows; row < (system)->rows + (system)->row_count; row++)
#define TP_EACH_ROW_OF(system, link, row) \
  for (tp_direct_row *row = (system)->rows + (link)->first_row; row < (system)->rows + (link)->row_end; row++)

static inline tp_dtwist tp_dtwist_add_scaled(tp_dtwist a, tp_dtwist b, double factor) {
  return (tp_dtwist){tp_dadd_scaled(a.linear, b.linear, factor), tp_dadd_scaled(a.angular, b.angular, factor)};
}

static inline void tp_jacobian_add(tp_jacobian *sum, const tp_jacobian *jacobian, double factor) {
  sum->linear = tp_dadd_scaled(sum->linear, jacobian->linear, factor);
  for (int side = 0; side < 2; side++)
    sum->angular[side] = tp_dadd_scaled(sum->angular[side], jacobian->angular[side], factor);
}

static inline double tp_jacobian_dot(const tp_jacobian *a, const tp_jacobian *b) {
  return tp_ddot(a->linear, b->linear) + tp_ddot(a->angular[0], b->angular[0]) + tp_ddot(a->angular[1], b->angular[1]);
}

// The two twists, arranged so that their dot product with a Jacobian is its row's rate.
static inline tp_jacobian tp_relative_twist(const tp_dtwist *base, const tp_dtwist *mover) {
  return (tp_jacobian){tp_dsub(mover->linear, base->linear), {tp_dneg(base->angular), mover->angular}};
}

// The rate that a motor or a damper seeks. A servo does not overshoot within the seconds.
static inline double tp_row_speed(const tp_direct_row *row, double seconds) {
  const tp_joint_row *source = row->source;
  if (source->servo_rate == 0) return source->speed - row->winding;
  double closing = (row->target - row->value) / tp_dmax(1 / source->servo_rate, seconds);
  return tp_dclamp(row->pursuit + closing, -source->speed, source->speed);
}

static inline bool tp_row_acts(const tp_direct_row *row) { return row->activity <= TP_ROW_AT_HIGH; }

// The edges are in the order of their joints. The system starts zeroed, and is to be freed whatever the result.
tp_elimination_result tp_direct_system_build(tp_direct_system *system, const tp_joint_edge *edges, uint32_t edge_count,
                                             uint32_t body_count);
void tp_direct_system_free(tp_direct_system *system);

// Finds the links' next frames and the rows' next values and Jacobians, at the nodes' next poses. Twists are counted on
// by their rates over those seconds.
void tp_direct_measure(tp_direct_system *system, double seconds);
// Makes all those the present ones.
void tp_direct_move_on(tp_direct_system *system);

// Of mass.
tp_dvec3 tp_direct_center(const tp_direct_system *system);

// u = J v, from the nodes' velocities.
void tp_direct_find_rates(tp_direct_system *system);

// What the impulses of a link's rows add up to, on the mover and about its anchor.
tp_dtwist tp_direct_link_impulse(const tp_direct_system *system, const tp_joint_link *link);
// Adds a link's wrench to its nodes' `changes`.
void tp_direct_add_wrench(tp_direct_system *system, const tp_joint_link *link, const tp_jacobian *wrench);
