// A jointed group that is too dense to factorise. Its joints are solved one after another, eight at a time, and give
// like stiff springs.
#pragma once

#include "solver/rigid/joints/net/batch.h"

enum { TP_JOINT_COLORS = 64 };

// Start it zeroed.
typedef struct tp_joint_net {
  TP_ARRAY(tp_joint_batch) batches; // by colour; then those that fit no colour, one to a batch
  TP_ARRAY(tp_lanes) lanes;
  TP_ARRAY(const tp_joint_edge *) holds; // those with an end that it cannot move
  uint32_t color_ends[TP_JOINT_COLORS + 1], color_count;
  bool overflows; // the last colour's batches share bodies

  // For the round.
  tp_net_memory memory;
  float steady_rate;    // the substeps a second that it takes but for blows
  float fading_seconds; // in which a blow fades, and its stiffness may grow

  // For the pass.
  tp_joint_job job;
  tp_joint_kernel *rows_kernel, *points_kernel;
  TP_ARRAY(struct tp_geometric_stiffness) needs;
} tp_joint_net;

// The edges are in the order of their joints, each of which is told its batch and lane. False, with none told, when
// memory runs out.
bool tp_joint_net_build(tp_joint_net *net, const tp_joint_edge *edges, uint32_t edge_count, uint32_t body_count);
void tp_joint_net_free(tp_joint_net *net);

// Carries a joint into its lane, and its state back out.
void tp_joint_net_load(const tp_joint *joint, const tp_world *world);
void tp_joint_net_store(tp_joint *joint);
tp_joint_load tp_joint_net_present_load(const tp_joint *joint);

// What strains a net beyond the tensions that it has.
typedef struct tp_net_strain {
  float blow;      // the most by which a blow stretches it, over the length of a substep
  bool is_spanned; // it is held off one line, so that a little stretch may be a deep sag
} tp_net_strain;

// Asks for passes and substeps, through one of its bodies.
void tp_joint_net_ask(tp_joint_net *net, const tp_step_context *round, const tp_motion *motion, tp_net_strain strain,
                      tp_body *body);

// False when memory runs out.
bool tp_joint_net_begin(tp_joint_net *net, const tp_step_context *step, tp_motion *motion);
// For warm starting, pushing and relaxing.
void tp_joint_net_run(tp_joint_net *net, tp_joint_phase phase);
void tp_joint_net_end(tp_joint_net *net);
