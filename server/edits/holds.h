// Keeps joints the same in the document when their elements do not start where they stood as the joints took hold.
#pragma once

#include "server/edits/editing.h"

// Within an edit: gives the joints that name the object their present `hold`.
bool tp_keep_holds_on(const tp_call *call, const tp_object *object);

// After the commit with that stamp: an edit of its own, for the joints that took hold in it. Returns whether it made
// one. With `from_start` they are left without a `hold`, and so tie their elements as those start.
bool tp_keep_new_holds(tp_scene *scene, uint64_t stamp, bool from_start);
