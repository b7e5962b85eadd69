// How a call that changes a scene runs: it prepares in an edit, which is committed only if all went well.
#pragma once

#include "server/schema/method.h"
#include "solver/scene/edit.h"

typedef struct tp_editing {
  tp_scene *scene;
  bool authored;      // false for a rule's calls
  uint64_t owner;     // of what the call leaves that goes with its connection; 0 for a rule
  size_t memory_left; // for new elements; 0 for no limit, as in a rule or a replay, which must always do the same
  bool grabs;         // whether the owner has a grab; the call may change it

  tp_edit *edit;
  const tp_method *whole;      // of the call that the edit is for, which may be a batch
  bool owner_used, adds_rules; // what the call did
  bool is_kept;                // it is meant for the whole shot, wherever the timeline stands
  const tp_scene *so_far;      // in a batch: a copy of the scene with the earlier calls made, if this one reads state
  uint32_t copies;
  const char *announced; // a player for whom the call raises the event below; or NULL
  tp_event_type announcement;
} tp_editing;

// Runs the whole call and leaves the edit open, for the caller to commit or abort. On failure it is aborted already.
bool tp_prepare_call(tp_editing *editing, tp_call *call);

// The definition of that object as the edit sees it, or else `not_found`.
tp_definition *tp_edited_object(const tp_call *call, const char *name);

// The object of that element, or of its first, as it stood before the call or its batch, or else in `so_far`. NULL on
// an error.
const tp_object *tp_require_posed(const tp_call *call, const tp_reference *reference);

// Names the object in the messages from `first_warning` on, and passes on `succeeded`.
bool tp_blame_object(const tp_call *call, const char *name, uint32_t first_warning, bool succeeded);

#define TP_EDIT_FLAGS (TP_METHOD_SCENE | TP_METHOD_EDIT | TP_METHOD_RECORDED)
#define TP_OBJECT_ROW(type) TP_ROW(NAME, type, object, .flags = TP_REQUIRED, .help = "The object's name.")
#define TP_ELEMENTS_ROW(type) \
  TP_ROW(LIST, type, elements, TP_ITEM(INTEGER, TP_RANGE(0, INT32_MAX)), .help = "Indices of elements; all by default.")

// The arguments of a method that takes only `object`.
typedef struct tp_object_argument {
  const char *object;
} tp_object_argument;

extern const tp_table tp_object_argument_table;
