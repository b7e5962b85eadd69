// Glued pieces. The pieces that bonds join are a cluster, and one of them, the carrier, has a body that is the whole
// cluster. The others' bodies are absent, and their state follows from the carrier's.
#pragma once

#include "solver/fracture/bonds.h"
#include "solver/types/body_group/body_group.h"
#include "solver/types/rigid/model.h"

// Arrays are by element, unless they say otherwise. A whole is the pieces of one clone.
typedef struct tp_glue {
  tp_arena arena; // holds the glue itself
  tp_body_group *body_group;
  const tp_rigid_model *model;
  uint32_t piece_count, touch_count, part_count, whole_count; // the first three of one whole
  bool *broken;                                               // by whole, then by touch
  bool *unchecked;   // by whole: its clusters have yet to be loaded with their own weight
  uint32_t *next;    // in its cluster, from the carrier on; TP_NONE at the end
  tp_solid *solids;  // for a carrier, its cluster's
  float *own_masses; // for a carrier, the mass of its own piece
  bool *marks;       // for the work on a command
  tp_part *parts;    // by whole, then by cluster
  uint32_t *part_elements;
  // Room for the work on one whole.
  tp_bonded_piece *pieces;
  tp_wrench *scratch;
  uint32_t *roots, *clustered, *bonds;
} tp_glue;

static inline bool tp_glue_carries(const tp_glue *glue, uint32_t element) {
  return !glue->body_group->elements.items[element].to_carrier && glue->next[element] != TP_NONE;
}

static inline uint32_t tp_glue_carrier(const tp_glue *glue, uint32_t element) {
  return element + (uint32_t)glue->body_group->elements.items[element].to_carrier;
}

// glue.c: the clusters.
tp_glue *tp_glue_create(tp_body_group *body_group, const tp_rigid_model *model); // NULL when memory runs out
void tp_glue_destroy(tp_glue *glue);                                             // takes NULL

// The body that the piece would have by itself.
tp_body tp_glue_piece_body(const tp_glue *glue, uint32_t element);

// Gives every piece of a whole its own state, so that the body group may change them; and joins them again.
void tp_glue_dissolve(tp_glue *glue, uint32_t whole);
void tp_glue_regroup(tp_glue *glue, uint32_t whole);

// Between those two: has a piece's cluster follow it; and breaks the bonds of pieces that are not together.
void tp_glue_follow(tp_glue *glue, uint32_t element);
void tp_glue_part_strays(tp_glue *glue, uint32_t whole);

// Fills `roots` with a piece that stands for each piece's cluster, and returns the number of clusters.
uint32_t tp_glue_find_roots(tp_glue *glue, uint32_t whole);

// glue_breaking.c: the loads on them.
// Call these three for a cluster in turn. The last breaks the bonds that are overloaded, and says whether that split
// it.
void tp_glue_clear_loads(tp_glue *glue, uint32_t carrier);
void tp_glue_add_load(tp_glue *glue, uint32_t element, tp_dvec3 point, tp_vec3 impulse, tp_vec3 angular_impulse);
bool tp_glue_break(tp_glue *glue, uint32_t carrier, double seconds);

// Makes the new clusters of a whole whose bonds have broken.
void tp_glue_split(tp_glue *glue, uint32_t whole);

// glue_system.c: measuring the loads within the step.
extern const tp_system tp_glue_system;

bool tp_glue_reserve_place(tp_scene_context *scene);
void tp_glue_enlist(tp_glue *glue);
void tp_glue_dismiss(tp_glue *glue);

// glue_commands.c: the body group's operations, for clusters.
void tp_glue_place(tp_glue *glue, const tp_placement *placement);
void tp_glue_push(tp_glue *glue, const tp_push *push);
void tp_glue_pull(tp_glue *glue, const tp_grab *grab, const tp_step_context *step, tp_motion *motion);
void tp_glue_spread_triggers(tp_glue *glue); // to the rest of each cluster
void tp_glue_transfer(tp_glue *glue, tp_archive *archive);
bool tp_glue_capture(const tp_glue *glue, tp_arena *arena, tp_state *state);
void tp_glue_mark_broken(tp_glue *glue, const tp_list *broken); // exactly those
void tp_glue_dissolve_all(tp_glue *glue);
void tp_glue_regroup_all(tp_glue *glue);
