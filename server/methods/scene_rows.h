// What the files of the methods in scene_methods.h share.
#pragma once

#include "server/playback/internal.h"
#include "server/schema/interest.h"

extern const tp_method tp_scene_get_method, tp_scene_state_method, tp_scene_reset_method, tp_scene_hash_method,
    tp_scene_stats_method, tp_scene_step_method, tp_object_list_method, tp_object_get_method, tp_object_geometry_method,
    tp_scene_events_method, tp_scene_seek_method, tp_scene_save_method, tp_cache_bake_method, tp_cache_state_method,
    tp_cache_export_method, tp_cache_clear_method, tp_query_ray_method, tp_query_overlap_method, tp_query_sweep_method,
    tp_joint_read_method, tp_query_contacts_method;

#define TP_READING_FLAGS (TP_METHOD_SCENE | TP_METHOD_READ_ONLY)

// For a method that looks at the scene only through this.
#define TP_SEEING_FLAGS (TP_READING_FLAGS | TP_METHOD_FOR_PLAYERS)
static inline tp_sight tp_call_sight(const tp_call *call) {
  return tp_sight_of(call->playback->scene, call->view, NULL);
}

// Adds the scene's `step` to the result.
void tp_result_step(tp_call *call);

// The scene's cache, or else `not_found`.
tp_cache *tp_require_cache(tp_call *call);

// Adds `stale` to the result, and a warning if it is true.
void tp_result_staleness(tp_call *call);
