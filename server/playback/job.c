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
