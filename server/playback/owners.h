// Who owns transient objects and grabs. The scene knows an owner only by a number of its own, which stays valid in
// history and on disk, where the numbers of connections mean nothing.
#pragma once

#include "server/formats/method.h"
#include "solver/core/array.h"

typedef struct tp_owner {
  uint64_t number, caller;
} tp_owner;

// Start it zeroed.
typedef struct tp_owners {
  TP_ARRAY(tp_owner) connected;
  uint64_t last_number;
} tp_owners;

// The caller's number, or the one that it will get from tp_owners_keep, for which this makes room. 0 when memory runs
// out.
uint64_t tp_owners_offer(tp_owners *owners, uint64_t caller);
void tp_owners_keep(tp_owners *owners, uint64_t caller, uint64_t number);

// Forgets the caller, and returns whether it had a number.
bool tp_owners_drop(tp_owners *owners, uint64_t caller);

// Not for clients: the recorded call that ends what the owners in its list `owners` left.
extern const tp_method tp_leave_method;

struct tp_scene;

// Writes the arguments of that call for the scene's owners who are not connected. Returns how many there are.
uint32_t tp_owners_write_absent(const tp_owners *owners, const struct tp_scene *scene, tp_buffer *out);
