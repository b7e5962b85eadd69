// Who owns transient objects and grabs. The scene knows an owner only by a number of its own, which stays valid in
// history and on disk, where the numbers of connections mean nothing.
#pragma once

#include "server/schema/method.h"
#include "solver/core/array.h"
#include "solver/scene/scene.h"

typedef struct tp_owner {
  uint64_t number, caller;
  bool grabs;
} tp_owner;

// Start it zeroed.
typedef struct tp_owners {
  TP_ARRAY(tp_owner) connected;
  uint64_t last_number;
} tp_owners;

// The caller as an owner, or as tp_owners_keep would add it, for which this makes room. False when memory runs out.
bool tp_owners_offer(tp_owners *owners, uint64_t caller, tp_owner *owner);
void tp_owners_keep(tp_owners *owners, tp_owner owner);

// Forgets the caller, and returns whether it was an owner.
bool tp_owners_drop(tp_owners *owners, uint64_t caller);

// From now on no one holds the grabs that the scene has.
void tp_owners_let_go(tp_owners *owners);

// Makes all the scene's transient objects the caller's. False when memory runs out.
bool tp_owners_hand_over(tp_owners *owners, const tp_scene *scene, uint64_t caller);

// Not for clients: the recorded call that ends the objects of some `owners`, and the grabs of some `holders`. Other
// objects are untied from those, or go with them if it says `with_dependents`.
extern const tp_method tp_leave_method;

// Writes that call's arguments for what no connection has any more. Returns whether there is any such thing.
bool tp_owners_write_absent(const tp_owners *owners, const tp_scene *scene, bool with_dependents, tp_buffer *out);
