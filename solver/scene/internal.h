// What a scene and its open edit are made of. Only this folder includes it.
#pragma once

#include "solver/model/change.h"
#include "solver/scene/edit.h"
#include "solver/scene/past.h"

// One call of an edit, ready to be carried out.
typedef struct tp_operation {
  enum {
    TP_OPERATION_SETTINGS,
    TP_OPERATION_DEFINE,
    TP_OPERATION_OVERWRITE,
    TP_OPERATION_REMOVE,
    TP_OPERATION_PLACE,
    TP_OPERATION_PUSH,
    TP_OPERATION_TRIGGER,
    TP_OPERATION_RAISE,
    TP_OPERATION_GRAB,
    TP_OPERATION_RELEASE
  } kind;
  tp_object *object;
  union {
    tp_settings settings;
    struct {
      tp_configuration configuration;
      uint32_t effects;
      bool relabels; // only names change
    } define;
    tp_placement placement;
    tp_push push;
    tp_list elements, overwrites;
    tp_event event;
    tp_grab grab; // with its point in the world
  };
} tp_operation;

// An object as the open edit will leave it.
typedef struct tp_staged {
  tp_configuration
      configuration;       // borrowed from the object or an operation; without a definition if it will be removed
  tp_definition *authored; // a reference of its own
  bool is_new, relinks, has_place;
  uint32_t place; // in the document
  tp_link *links; // if it relinks, its own until the commit
  uint32_t link_count;
} tp_staged;

// A further entry in the scene's index of names.
typedef struct tp_alias {
  tp_object *object;
  uint64_t key;
} tp_alias;

struct tp_edit {
  tp_scene *scene;
  bool authored;
  bool restores; // it makes a scene as one once stood, with whatever rules had done to it
  tp_arena arena;
  TP_ARRAY(tp_operation) operations;
  TP_ARRAY(tp_object *) touched; // those that are staged
  TP_ARRAY(tp_alias) aliases;
  TP_ARRAY(tp_link) links; // room for those of the object under review
  tp_settings settings, authored_settings;
  uint32_t first_mesh; // of those that it adds
  uint32_t element_count;
  uint32_t grabs; // that it may add
  bool gives_places;
  const tp_object **arranged; // then, once it is finished: all objects in their new order
};

struct tp_scene {
  tp_scene_context context;
  tp_stepper stepper;
  tp_simd simd;
  tp_settings authored_settings;
  TP_ARRAY(tp_named_mesh) meshes;
  tp_index_map mesh_names;
  tp_object *first, *last; // in the order of their serials, with those that only the document has
  uint64_t last_serial, reorderings;
  uint32_t object_count;
  TP_ARRAY(tp_object *) departed; // kept while events may name them
  tp_stats stats;
  tp_past past;
  tp_edit edit;
};

// registry.c: the scene's objects by name and in order.
// A new object without a definition, which can be found by that name. NULL when memory runs out.
tp_object *tp_registry_create(tp_scene *scene, const tp_object_type *type, const char *name);
void tp_registry_append(tp_scene *scene, tp_object *object); // gives it its serial
void tp_registry_withdraw(tp_scene *scene, tp_object *object);
void tp_object_destroy(tp_object *object);

// Bracket each step and edit: the first forgets the events so far, and the second puts the new ones in order.
void tp_scene_open_events(tp_scene *scene);
void tp_scene_close_events(tp_scene *scene);

// edit.c
tp_configuration tp_staged_configuration(const tp_object *object);
tp_definition *tp_staged_authored(const tp_object *object);
tp_staged *tp_edit_stage(tp_edit *edit, tp_object *object); // NULL when memory runs out
// As the edit will leave the simulation, or the document.
tp_object *tp_edit_find(const tp_edit *edit, const char *name, bool authored);
const tp_named_mesh *tp_edit_find_mesh(const tp_edit *edit, const char *name);
tp_object *tp_edit_require(const tp_edit *edit, const char *name, tp_error *error);
bool tp_edit_queue(tp_edit *edit, tp_operation operation, tp_error *error);
// Stages a definition with its animation, which it takes over, also when it fails.
bool tp_edit_define(tp_edit *edit, tp_object *object, tp_definition *definition, tp_animation *animation,
                    uint32_t effects, tp_error *error);
// A new object; either definition may be NULL.
tp_object *tp_edit_create(tp_edit *edit, const tp_definition *present, tp_definition *authored, tp_error *error);
bool tp_edit_put_mesh(tp_edit *edit, const tp_named_mesh *mesh, tp_error *error);

// order.c: the first is part of finishing an edit, and the second comes before its commit withdraws any object.
bool tp_edit_arrange(tp_edit *edit, tp_error *error);
void tp_edit_commit_ranks(tp_edit *edit);

// rename.c
// Leaves each object in the index under one name again.
void tp_edit_close_aliases(tp_edit *edit, bool committed);

// step.c
// Finds the contacts without taking a step, and lets the islands that are tired sleep.
void tp_scene_settle(tp_scene *scene);

// Asserts the invariants of the world and of every system, between steps. Release builds do nothing.
void tp_scene_validate(const tp_scene *scene);

// commands.c
void tp_commands_carry_out(tp_scene *scene, const tp_operation *operation);

// references.c
bool tp_names_object(const tp_definition *definition, const char *name);
// An object has both its old and its staged links during a commit, so that it hears of changes to either's objects.
void tp_references_add(tp_object *object);
void tp_references_drop_old(tp_object *object);

// Gives an object that copies another the count of that one, and then sets `changed`.
bool tp_edit_match_original(tp_edit *edit, tp_object *object, bool *changed, tp_error *error);
