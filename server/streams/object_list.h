// The objects of a stream at one moment. `stream.change` is the difference between the roster that a subscriber knows
// and the present one, so that changes coalesce for one that skips frames.
#pragma once

#include "server/streams/filter.h"
#include "server/streams/notification.h"

typedef struct tp_roster tp_roster;

// The caller holds the one reference. `jumps` counts the scene's resets, seeks and replacements. NULL when memory runs
// out.
tp_roster *tp_roster_take(const tp_scene *scene, uint64_t jumps, const tp_stream_filter *filter);
tp_roster *tp_roster_retain(tp_roster *roster);
void tp_roster_release(tp_roster *roster); // takes NULL

bool tp_roster_is_current(const tp_roster *roster, const tp_scene *scene, uint64_t jumps);

// Fills the body of `stream.change`, or leaves it empty if there is none. False when memory runs out.
bool tp_roster_compare(const tp_roster *known, const tp_roster *present, const tp_scene *scene, tp_body *change);
