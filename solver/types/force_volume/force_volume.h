// What field and fluid objects share: their place in the scene's list, what they act on, and whom they wake.
#pragma once

#include "solver/types/force_volume/field_forces.h"
#include "solver/types/force_volume/floating.h"
#include "solver/types/force_volume/surroundings.h"

// The start of both types' structs.
typedef struct tp_force_volume {
  tp_object object;
  struct tp_force_volume *next, *previous; // among the enabled ones, in the order of their serials
  const tp_field *field;                   // one of these two is set
  const tp_fluid *fluid;
  tp_box bounds;
  tp_box moved; // where it has changed since the last step
  bool listed;
  bool choosy;                // it acts only on the following
  TP_ARRAY(uint64_t) targets; // sorted keys of objects and of single elements
} tp_force_volume;

typedef struct tp_surroundings {
  tp_floating floating;
  tp_field_forces fields;
  tp_force_volume *first, *last;
  tp_volume_tree tree;
  float tree_seconds;     // the step that it was built for; 0 if a volume has changed since
  uint64_t queried_stamp; // the scene's counter, plus 1, when the bodies' broad phase was last brought up to date
  tp_box vacated;         // by force volumes that have gone, or that act on other objects now
  bool is_still;          // no volume has changed since the last step
  bool has_vacated;
} tp_surroundings;

// NULL if the scene never had a force volume. Its tree holds from the systems' `collide` to the end of the step.
tp_surroundings *tp_surroundings_of(const tp_scene_context *scene);

bool tp_force_volume_reserve(tp_force_volume *volume, uint32_t target_count);

// The list is of tp_reference.
void tp_force_volume_set_targets(tp_force_volume *volume, const tp_list *targets);

// Whether it acts on the whole object, or on any part of it.
typedef enum tp_coverage { TP_COVERS_NONE, TP_COVERS_SOME, TP_COVERS_ALL } tp_coverage;
tp_coverage tp_force_volume_covers(const tp_force_volume *volume, const tp_object *object);
bool tp_force_volume_covers_element(const tp_force_volume *volume, const tp_object *object, uint32_t element);
bool tp_force_volume_acts_on(const tp_force_volume *volume, const tp_body *body);

// Whether a body's forces may be changed within the step. One that a force brings back to its timeline is left to that.
bool tp_force_volume_may_renew(const tp_body *body);

// Call these around a change, and the second alone when it moves. They wake what it reaches.
void tp_force_volume_withdraw(tp_force_volume *volume, bool for_good);
void tp_force_volume_appear(tp_force_volume *volume);

// The operations that both types have alike.
void tp_force_volume_act(tp_object *object, const tp_step_context *step, tp_motion *motion);
bool tp_force_volume_after_step(tp_object *object);
void tp_force_volume_leave(tp_object *object);
void tp_force_volume_release(tp_object *object);
void tp_force_volume_transfer(tp_object *object, tp_archive *archive);

#define TP_FORCE_VOLUME_OPERATIONS \
  .act = tp_force_volume_act, .after_step = tp_force_volume_after_step, .leave = tp_force_volume_leave, \
  .release = tp_force_volume_release
