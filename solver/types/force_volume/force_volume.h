// What field and fluid objects share: their place in the scene's list, what they act on, and whom they wake.
#pragma once

#include "solver/forces/fluid.h"
#include "solver/types/force_volume/surroundings.h"

// The start of both types' structs.
typedef struct tp_medium {
  tp_object object;
  struct tp_medium *next, *previous; // among the enabled ones, in the order of their serials
  const tp_field *field;             // one of these two is set
  const tp_fluid *fluid;
  tp_box bounds;
  tp_box moved; // where it has changed since the last step
  bool listed;
  bool choosy;                // it acts only on the following
  TP_ARRAY(uint64_t) targets; // sorted keys of objects and of single elements
} tp_medium;

typedef struct tp_surroundings {
  tp_medium *first, *last;
  tp_box vacated; // by media that have gone, or that act on other objects now
  bool has_vacated;
} tp_surroundings;

// The first enabled medium, or NULL.
const tp_medium *tp_first_medium(const tp_scene_context *scene);

bool tp_medium_reserve(tp_medium *medium, uint32_t target_count);

// The list is of tp_reference.
void tp_medium_set_targets(tp_medium *medium, const tp_list *targets);

// Whether it acts on the whole object, or on any part of it.
typedef enum tp_coverage { TP_COVERS_NONE, TP_COVERS_SOME, TP_COVERS_ALL } tp_coverage;
tp_coverage tp_medium_covers(const tp_medium *medium, const tp_object *object);
bool tp_medium_covers_element(const tp_medium *medium, const tp_object *object, uint32_t element);

// Call these around a change, and the second alone when it moves. They wake what it reaches.
void tp_medium_withdraw(tp_medium *medium, bool for_good);
void tp_medium_appear(tp_medium *medium);

// The operations that both types have alike.
void tp_medium_act(tp_object *object, const tp_step_context *step, tp_motion *motion);
bool tp_medium_after_step(tp_object *object);
void tp_medium_leave(tp_object *object);
void tp_medium_release(tp_object *object);
size_t tp_medium_bytes(const tp_object *object);
void tp_medium_transfer(tp_object *object, tp_archive *archive);

#define TP_MEDIUM_OPERATIONS \
  .act = tp_medium_act, .after_step = tp_medium_after_step, .leave = tp_medium_leave, .release = tp_medium_release, \
  .bytes = tp_medium_bytes
