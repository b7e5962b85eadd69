// Keeps a hosted scene answerable while one step or call of it takes long. The solver calls back as it works; the watch
// then lets other long turns have the core, sends the replies that wait, and looks in the mailbox for a reason to give
// the work up.
#pragma once

#include "server/host/hosted_scene.h"
#include "server/memory/scope.h"

typedef enum tp_watched {
  TP_WATCHED_CALL,
  TP_WATCHED_JOB, // a piece of a long call
  TP_WATCHED_CLOCK_STEP,
  TP_WATCHED_REBUILD,
} tp_watched;

// Fill the first group, and leave the rest zeroed.
typedef struct tp_work_watch {
  tp_hosted_scene *hosted;
  const tp_turn *turn;
  tp_watched what;
  const tp_request *request; // for a call or a job

  double first_check, next_look;
  const char *reason;   // to give up, once there is one: "it was ended by ..."
  double end_time;      // when that takes effect
  bool moves_to_a_copy; // a query was given up only because it kept others waiting
} tp_work_watch;

// Enters the scope, with the watch as its check.
void tp_watch_enter(tp_work_watch *watch, tp_scope *scope);

// Whether a call ends the run of steps that another connection has asked for.
static inline bool tp_method_interrupts(const tp_method *method) {
  return (method->flags & TP_METHOD_INTERRUPTS) ||
         (method->flags & (TP_METHOD_PAUSES | TP_METHOD_LONG)) == TP_METHOD_PAUSES;
}
