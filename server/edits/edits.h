// The rows of the calls that change a scene.
#pragma once

#include "server/edits/editing.h"

extern const tp_method tp_scene_set_method, tp_scene_batch_method, tp_mesh_add_method, tp_object_add_method,
    tp_object_set_method, tp_object_remove_method, tp_object_place_method, tp_object_push_method, tp_joint_drive_method,
    tp_object_shoot_method, tp_object_count_method, tp_scene_later_method, tp_object_trigger_method,
    tp_object_grab_method, tp_object_release_method, tp_set_initial_state_method, tp_clear_initial_state_method,
    tp_object_rename_method, tp_object_near_method;

typedef struct tp_batch_arguments {
  tp_list calls;
  int64_t at; // this and the next are for the playback to see to
  bool keep;
} tp_batch_arguments;

extern const tp_table tp_batch_table;

// Reads the arguments of the edits that a call of scene.later puts off.
bool tp_check_later(const tp_call *call);

// The edit of that name, or else an error that lists them.
const tp_method *tp_find_edit(const char *name, tp_error *error);

// Checks the arguments of `scene.batch`, and of its calls, without running any.
bool tp_check_batch(const tp_value *arguments, tp_arena *arena, tp_error *error);

// Merges the changes into an object's parameters, as `object.set` does.
bool tp_set_object(const tp_call *call, const char *name, const tp_value *changes, uint32_t over);
