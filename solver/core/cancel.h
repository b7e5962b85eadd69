// How a host suspends or gives up long work. Any loop whose length a scene can set asks tp_cancelled as it goes.
//
// Work that has been cancelled only has to end soon, and leave what it touched safe to free: the host throws away its
// results, and the scene too if that was being changed. From then on allocations fail as well, so code that allocates
// as it goes need not ask.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Returns whether the work is cancelled. It may keep the thread waiting while others have their turn.
typedef bool tp_cancel_check(void *context);

// Each thread has its own, which its host sets. Without a check, nothing is ever cancelled.
typedef struct tp_cancellation {
  tp_cancel_check *check;
  void *context;
  int64_t credit; // the work until the next check; setting it to 0 brings that on at once
} tp_cancellation;

extern _Thread_local tp_cancellation tp_thread_cancellation;

bool tp_check_cancellation(void);

// `work` is what has been done since the last call, in units of some tens of nanoseconds: a spring, a point, a pair.
// Once true, it stays true.
static inline bool tp_cancelled(uint32_t work) {
  tp_thread_cancellation.credit -= work;
  return tp_thread_cancellation.credit <= 0 && tp_check_cancellation();
}
