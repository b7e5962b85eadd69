#include "server/playback/job.h"

#include <inttypes.h>

bool tp_job_work(tp_call *call, const tp_step_options *options) {
  return !call->job->done && call->job->work(call, options) && !call->job->done;
}

bool tp_job_end(tp_call *call) {
  tp_job *job = call->job;
  if (!job->done && call->error->code == TP_ERROR_NONE)
    tp_error_set(call->error, TP_ERROR_CANCELLED, "%s was interrupted at step %" PRIu64 ", on its way to step %" PRIu64,
                 call->method->name, job->step, job->last_step);
  bool succeeded = call->error->code == TP_ERROR_NONE && (!job->finish || job->finish(call));
  if (job->release) job->release(call);
  call->job = NULL;
  return tp_call_end(call, succeeded);
}

static bool read_copy(tp_call *call, const tp_step_options *options) {
  (void)options;
  call->job->done = true;
  return tp_call_begin(call) && call->method->run(call);
}

static void release_copy(tp_call *call) { tp_playback_destroy(call->playback); }

bool tp_playback_call_on_copy(const tp_playback *playback, tp_call *call) {
  tp_job *job = TP_NEW(call->arena, tp_job, 1);
  if (!job) return tp_out_of_memory(call->error);
  call->playback = tp_playback_fork(playback, call->caller, true, call->error);
  if (!call->playback) return false;
  uint64_t step = tp_playback_step(playback);
  *job = (tp_job){read_copy, NULL, release_copy, .background = true, .ordered = true, .step = step, .last_step = step};
  call->job = job;
  return true;
}
