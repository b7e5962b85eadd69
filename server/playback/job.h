// The rest of a long call, which a host does a piece at a time. Until the job ends, the host keeps the call and all
// that it points to, and lets nothing else write to its result. Other calls may run on the scene between the pieces.
#pragma once

#include "server/playback/playback.h"

typedef struct tp_job {
  // Does about one step of work, and sets `done` after the last. False on an error.
  bool (*work)(tp_call *call, const tp_step_options *options);
  bool (*finish)(tp_call *call);  // completes the result; may be NULL
  void (*release)(tp_call *call); // may be NULL
  bool done;
  // The work touches nothing of the scene, so any thread may do it while the scene goes on.
  bool background;
  bool ordered;             // though in the background, its caller's later calls wait for it
  uint64_t step, last_step; // how far it has come, and will go
} tp_job;

// Returns whether there is more to do.
bool tp_job_work(tp_call *call, const tp_step_options *options);

// Ends the job, with the scene in hand, and returns as tp_playback_call does. If work remains, the error is `cancelled`
// and names the step reached.
bool tp_job_end(tp_call *call);

// Leaves a call that only reads as a job in the background, on a copy of the scene as it stands.
bool tp_playback_call_on_copy(const tp_playback *playback, tp_call *call);
