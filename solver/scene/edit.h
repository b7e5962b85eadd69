// Changes to a scene. Each call on an edit checks and allocates, and sees the calls before it; nothing shows in the
// scene until the commit, which cannot fail. After a failed call, abort. A scene has one edit at a time, and does not
// step while it is open. Messages name the argument at fault, and the caller adds the object.
#pragma once

#include "solver/model/commands.h"
#include "solver/scene/scene.h"

typedef struct tp_edit tp_edit;

// The edit belongs to the scene. Unless `authored`, it changes only simulated state, as a rule does.
tp_edit *tp_edit_begin(tp_scene *scene, bool authored);
// Some warnings show only once the objects have taken hold of each other. They go to `advice`, unless that is NULL.
// If the work is cancelled meanwhile, the scene can only be destroyed.
void tp_edit_commit(tp_edit *edit, tp_error *advice);
void tp_edit_abort(tp_edit *edit);

// Only saves time: makes room at once for that many more calls. False when memory runs out.
bool tp_edit_expect(tp_edit *edit, uint32_t count);

// The scene as the calls so far will leave it. Each gives NULL for what does not exist.
tp_definition *tp_edit_definition(const tp_edit *edit, const char *name);
tp_definition *tp_edit_authored(const tp_edit *edit, const char *name);
tp_mesh *tp_edit_mesh(const tp_edit *edit, const char *name);
const tp_settings *tp_edit_settings(const tp_edit *edit);
const tp_settings *tp_edit_authored_settings(const tp_edit *edit);

// For building a definition that will replace the object of that name, or be added.
tp_build_options tp_edit_build_options(const tp_edit *edit, const char *name);

// The edit takes its own references to meshes and definitions, and copies all else. Where a call takes both the present
// and the authored value, they differ only if a rule has changed the thing; an edit that is not authored ignores the
// latter.
bool tp_edit_set_settings(tp_edit *edit, const tp_settings *present, const tp_settings *authored, tp_error *error);
bool tp_edit_add_mesh(tp_edit *edit, const char *name, tp_mesh *mesh, tp_error *error);
bool tp_edit_add(tp_edit *edit, tp_definition *definition, tp_error *error);

// Gives the object of that name new parameters of the same type, reached over that many steps, or at once for 0.
bool tp_edit_set(tp_edit *edit, tp_definition *present, tp_definition *authored, uint32_t over, tp_error *error);

// A quicker way to the same end, for parameters with TP_EFFECT_TUNING. The first gives the object if nothing but this
// scene shares its definition, and the edit may change that; else NULL. The second then writes into that definition at
// the commit. Until then no call sees the change, so the edit must not set the object in any other way.
tp_object *tp_edit_find_unshared(const tp_edit *edit, const char *name);
bool tp_edit_overwrite(tp_edit *edit, tp_object *object, const tp_overwrite *overwrites, uint32_t count,
                       tp_error *error);

// Offers every definition, present or authored, to `relabel`, which may set `changed` to one that differs only in the
// names of objects, and is false on an error. The edit takes over that reference. The simulation goes on undisturbed.
typedef bool tp_relabeller(void *context, const tp_definition *definition, tp_definition **changed);
bool tp_edit_relabel(tp_edit *edit, tp_relabeller *relabel, void *context, tp_error *error);

// Its joints go with it. If any other object of the document names it, tp_edit_finish fails; the second form removes
// those too.
bool tp_edit_remove(tp_edit *edit, const char *name, tp_error *error);
bool tp_edit_remove_with_dependents(tp_edit *edit, const char *name, tp_error *error);

// Removes one of the scene's objects, whatever others have its name, and ends its lifetime.
bool tp_edit_expire(tp_edit *edit, const tp_object *object, tp_error *error);

bool tp_edit_place(tp_edit *edit, const char *name, const tp_placement *placement, tp_error *error);
bool tp_edit_push(tp_edit *edit, const char *name, const tp_push *push, tp_error *error);
bool tp_edit_trigger(tp_edit *edit, const char *name, const tp_list *elements, tp_error *error);

// Raises the event for the objects of those names, in place of its own.
bool tp_edit_raise(tp_edit *edit, tp_event event, const char *name, const char *other, tp_error *error);

// Each holder, a number of the caller's choice, has at most one grab. A new one triggers its element if that waits.
// With no name, the holder's grab only gets the new target. Releasing what is not held does nothing.
bool tp_edit_grab(tp_edit *edit, uint64_t holder, const char *name, uint32_t element, tp_dvec3 point, tp_dvec3 target,
                  tp_error *error);
bool tp_edit_release(tp_edit *edit, uint64_t holder, tp_error *error);

// Checks what the edit's objects say of each other, so that they may be added in any order. Call it last, before the
// commit.
bool tp_edit_finish(tp_edit *edit, tp_error *error);
