// Runs a hosted scene's calls, and the long work that some of them leave: on the hosted scene's own turns, or in the
// background.
#pragma once

#include "server/host/budget.h"

typedef struct tp_work {
  tp_pool_task task; // for background work
  tp_running running;
  struct tp_work *next;
  atomic_bool cancelled;
  bool may_last; // beyond tp_work_start, so it is on the heap
  bool ordered;  // its caller's later calls wait for it
  bool disowned; // its scene has been deleted or replaced
  bool returned; // from the background; under the hosted scene's lock
  double progress_time;
  tp_need need;
  tp_account *account; // that its memory goes on
  size_t written_off;  // of the scene that it will replace
} tp_work;

// Runs the request. Its reply goes to the hosted scene's outgoing messages, now or when its work ends. One that is
// worth another try once history has been thinned goes back to the front of the fresh requests.
void tp_work_start(tp_hosted_scene *hosted, tp_request *request, const tp_turn *turn);

// Takes one more step of the hosted scene's work, and ends it if that was the last or its caller has gone. False if
// the step was given up for now.
bool tp_work_continue(tp_hosted_scene *hosted, const tp_turn *turn);

// Ends the hosted scene's work where it stands.
void tp_work_interrupt(tp_hosted_scene *hosted);

// Asks the background work to stop. It comes back through tp_work_gather.
void tp_work_cancel_background(tp_hosted_scene *hosted);

// Ends all work on a scene that is about to be freed.
void tp_work_disown(tp_hosted_scene *hosted);

// Answers the background work that has come back.
void tp_work_gather(tp_hosted_scene *hosted);

// Ends a connection's long calls: those under way, and those that wait for their turn.
void tp_work_withdraw(tp_hosted_scene *hosted, const tp_peer *peer);

// Whether the request must wait for its connection's earlier calls.
bool tp_work_holds_up(const tp_hosted_scene *hosted, const tp_request *request);
