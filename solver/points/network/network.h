// Rigid bodies that are held together as the points of a soft mesh are. Their centres are a point set, on which the
// same springs, conserved shape and pressure act as forces. They do so in each substep of the bodies' own island, ahead
// of its contacts, and the island takes substeps that are short enough for them.
#pragma once

#include "solver/points/constraints/matching.h"
#include "solver/points/constraints/parts.h"
#include "solver/points/constraints/pressure.h"
#include "solver/points/network/rotation_springs.h"

typedef struct tp_network_node {
  uint32_t body;
  uint32_t partner; // the node that it is linked to, or TP_NONE
  tp_pose rest;     // of its centre of mass

  // These hold for a pass.
  uint32_t slot;
  bool precesses;
  tp_quat rotation;
  tp_vec3 turned;   // the part of its shift that `rotation` has followed
  tp_vec3 velocity; // before the forces of this substep
} tp_network_node;

// Start it zeroed.
typedef struct tp_network {
  // The owner fills these, and the set's count, masses and skin.
  TP_ARRAY(tp_network_node) nodes;
  tp_body_properties *properties; // that all its bodies share
  tp_point_set set;               // it is not in the point solver. Its flags say which bodies are not dynamic.
  tp_springs springs;
  tp_rotation_springs rotations;
  tp_matching matching;
  tp_gas pressure;
  bool matches, presses; // whether those two act
  bool accurate;
  float size, spacing;  // the longest side of the rest shape's bounds, and the mean length of the structural springs
  float settling;       // the share a second that its deforming motion loses
  float easing_seconds; // in which a rest length may change by its whole

  tp_set_parts parts;
  TP_ARRAY(tp_point_row) impulses;
  float matching_rate;

  // These hold for a round.
  float affordable_rate; // the most substeps a second that its stiffnesses may count on
  tp_vec3 drift;         // the velocity of the frame in which the rows lie
} tp_network;

// network.c. False when memory runs out.
bool tp_network_reserve(tp_network *network, const tp_spring_layout *springs, const tp_spring_layout *rotations,
                        uint32_t count);
void tp_network_free(tp_network *network);

// Forgets all settings, dents and tears.
void tp_network_clear(tp_network *network);

// Takes the flags from the bodies' kinds. Returns whether any has changed.
bool tp_network_read_kinds(tp_network *network, const tp_world *world);

// After any change to the settings or the flags.
void tp_network_find_rates(tp_network *network);

// links.c. Links make one island of the bodies, which so take the same passes, and sleep and wake together. Each is
// linked to a dynamic one, so this is due after kinds have changed.
void tp_network_link(tp_network *network, tp_world *world);
void tp_network_unlink(tp_network *network, tp_world *world);
void tp_network_transfer_links(tp_network *network, tp_world *world, tp_archive *archive);

// rest_shape.c. Takes the nodes' rest poses as those of bodies whose structural springs ran between the `placed`
// poses, and now run between their own positions: turns each with its springs. `scratch` is room for each node.
struct tp_alignment;
void tp_network_turn_to_rest(tp_network *network, const tp_pose *placed, struct tp_alignment *scratch);

// Measures the springs between the nodes' rest poses, and the size and spacing. It leaves them in the set's `previous`.
void tp_network_measure_rest(tp_network *network);

// The factor on its bodies' inertia, of that moment for each kilogram, which saves substeps but does not show.
float tp_network_inertia_factor(const tp_network *network, float gyration, float wanted_gyration);

// nudges.c: for the hook `follow_nudges`. `held` says that it is attached to something.
void tp_network_follow_nudges(const tp_network *network, tp_world *world, const tp_vec3 *nudges, bool held);

// fetching.c: hints that bring it into the cache. Each reads what the one before has asked for.
typedef enum tp_network_part { TP_NETWORK_NODES, TP_NETWORK_ROWS, TP_NETWORK_SPRINGS } tp_network_part; // cumulative
void tp_network_fetch_head(const tp_network *network);
void tp_network_fetch_nodes(const tp_network *network, tp_network_part part);
void tp_network_fetch_springs(const tp_network *network, const tp_motion *motion); // within a pass

// pass.c: its part in a round that moves its bodies, and in their passes. See step/hooks.h.
void tp_network_ask(tp_network *network, const tp_step_context *round, const tp_motion *motion);
void tp_network_begin(tp_network *network, const tp_step_context *pass, tp_motion *motion);
void tp_network_accelerate(tp_network *network, const tp_step_context *pass, tp_motion *motion, uint32_t substep);
void tp_network_end(tp_network *network, const tp_step_context *pass, tp_motion *motion);
