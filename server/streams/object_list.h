// The objects of a stream at one moment. `stream.change` is the difference between the object list that a subscriber
// knows and the present one, so that changes coalesce for one that skips frames.
#pragma once

#include "server/streams/filter.h"
#include "server/streams/notification.h"

typedef struct tp_object_list tp_object_list;

// The caller holds the one reference. `jumps` counts the scene's resets, seeks and replacements. NULL when memory runs
// out.
tp_object_list *tp_object_list_take(const tp_scene *scene, uint64_t jumps, const tp_stream_filter *filter);
tp_object_list *tp_object_list_retain(tp_object_list *list);
void tp_object_list_release(tp_object_list *list); // takes NULL

bool tp_object_list_is_current(const tp_object_list *list, const tp_scene *scene, uint64_t jumps);

// Fills the body of `stream.change`, or leaves it empty if there is none. False when memory runs out.
bool tp_object_list_compare(const tp_object_list *known, const tp_object_list *present, const tp_scene *scene,
                            tp_notification_body *change);
