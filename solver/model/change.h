// Gives an object new parameters, in a part that may fail and a part that may not. Edits and keys both come this way.
#pragma once

#include "solver/model/animation.h"
#include "solver/model/scene_context.h"

// All that an object takes on. It holds a reference to each part.
typedef struct tp_configuration {
  tp_definition *definition;
  tp_animation *animation;
  tp_model *model;
} tp_configuration;

const tp_common_parameters *tp_configuration_parameters(const tp_configuration *configuration);
uint32_t tp_configuration_element_count(const tp_configuration *configuration);
void tp_configuration_release(tp_configuration *configuration);

// With the definition and animation set: finds the model, and makes room in the object. `previous` may offer a model.
// `build` gives what the scene decides: the limit, the seed and the original's count.
bool tp_change_prepare(tp_object *object, tp_configuration *configuration, const tp_configuration *previous,
                       tp_build build, tp_error *error);

// The object takes the configuration's parts over. `effects` are added to those of the parameters that differ.
void tp_change_commit(tp_object *object, tp_configuration *configuration, uint32_t effects);
// The same where only names differ, which disturbs nothing.
void tp_change_relabel(tp_object *object, tp_configuration *configuration);

// Makes a change with TP_EFFECT_TUNING alone, in a definition that nothing else shares.
void tp_change_overwrite(tp_object *object, const tp_overwrite *overwrites, uint32_t count);

// Takes the object out of the simulation. The caller then takes its definition away.
void tp_change_leave(tp_object *object);

// Brings the object's keyed parameters to the scene's time.
void tp_change_follow_keys(tp_object *object);

// Has the objects that name this one let go of it, until the next tp_change_bind.
void tp_change_unbind_dependents(tp_object *object);

// Unbinds the objects that heed colliders, if the scene is at step 0.
void tp_change_alert(tp_scene_context *scene);

// Binds the objects that changes have left unbound.
void tp_change_bind(tp_scene_context *scene);

int tp_compare_serials(const void *left, const void *right); // of pointers to objects
