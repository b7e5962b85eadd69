// Shares out the cores among long turns. Each has a thread of its own, and is suspended there while it waits for a
// core, so that however many there are, the system finds a core for a short turn at once.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <uv.h>

// One thread's claim, for the length of a turn. Start it zeroed, with `granted` made.
typedef struct tp_core_claim {
  // These belong to its thread.
  double next_look, trust;
  double processor_start; // the thread's processor time when the turn began to seem long; 0 until then
  bool is_long;
  atomic_bool is_listed, is_awaited; // others read these
  bool is_newcomer;                  // its task has had no long turn yet
  double expected;                   // how long the turn was thought to take; others read it while the claim waits

  // These are under the lock.
  struct tp_core_claim *next;
  uv_cond_t granted;
  bool waits, holds;
  double held_since, held_for; // the second is over the whole turn
} tp_core_claim;

// Start it zeroed, with the lock made and the cores free.
typedef struct tp_cores {
  uv_mutex_t lock;
  uint32_t free;
  tp_core_claim *holders, *first_waiting, *last_waiting;
  bool favours_short;      // at the next grant
  _Atomic double rush_end; // these two may be read without the lock
  atomic_uint rush_count;
} tp_cores;

// A turn that is expected to be long needs a core from its start; any other, once it has proved long.
void tp_claim_begin(tp_core_claim *claim, double now, bool is_long, double trust);

// As tp_turn_give_way.
bool tp_claim_renew(tp_cores *cores, tp_core_claim *claim, double patience);

// How far a new turn can be expected to be short: 1, and less while newcomers prove long one after another.
double tp_cores_trust(const tp_cores *cores, double now);

// Returns whether the turn was long.
bool tp_claim_end(tp_cores *cores, tp_core_claim *claim);
