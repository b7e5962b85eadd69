#include "server/host/work.h"

#include "server/host/budget.h"
#include "server/playback/job.h"

// In seconds.
static const double BACKGROUND_SLICE = 0.01, PROGRESS_INTERVAL = 0.1;

// What an element is taken to cost until the scene is weighed, and a growth that has it weighed at once.
enum { ELEMENT_BYTES = 1024, LARGE_GROWTH = 1 << 20 };

static void answer(tp_hosted_scene *hosted, tp_work *work, bool succeeded) {
  tp_running_end(&work->running, succeeded);
  tp_messages_push(&hosted->outgoing, &work->running.request->message);
  free(work);
}

// Requests that waited for it get another look, ahead of the newer ones.
static void end_job(tp_hosted_scene *hosted, tp_work *work) {
  if (work->disowned && work->running.call.job->done)
    tp_error_set(&work->running.error, TP_ERROR_CANCELLED, "the scene was deleted or replaced");
  bool succeeded = tp_job_end(&work->running.call);
  hosted->durability.has_changes = true;
  tp_hosted_grew(hosted, work->task.run ? LARGE_GROWTH : 0);
  tp_hosted_publish(hosted);
  answer(hosted, work, succeeded);
  tp_messages_move(&hosted->parked, &hosted->fresh);
  tp_messages_move(&hosted->fresh, &hosted->parked);
}

static void send_progress(tp_work *work) {
  const tp_request *request = work->running.request;
  const tp_job *job = work->running.call.job;
  tp_rpc_number numbers[] = {{"step", (int64_t)job->step}, {"steps", (int64_t)job->last_step}};
  tp_messages messages = {0};
  if (job->ordered || request->message.peer->blocked) return;
  tp_notify_text(&messages, (tp_recipient){request->message.peer, request->id.json}, "cache.progress", numbers,
                 TP_COUNT(numbers), "scene", request->hosted->name);
  tp_host_post(request->host, &messages, false);
}

static tp_plan work_in_background(tp_pool_task *task, const tp_turn *turn) {
  tp_work *work = (tp_work *)task;
  const tp_peer *caller = work->running.request->message.peer;
  tp_step_options options = {turn->workers, tp_now};
  double end = tp_now() + BACKGROUND_SLICE;
  do {
    if (work->cancelled || caller->gone || !tp_job_work(&work->running.call, &options))
      return (tp_plan){TP_LANE_DONE, 0};
  } while (tp_now() < end);
  if (end >= work->progress_time) {
    work->progress_time = end + PROGRESS_INTERVAL;
    send_progress(work);
  }
  return (tp_plan){TP_LANE_BACKGROUND, 0};
}

// The hosted scene is woken under its lock, because it may answer and be freed as soon as it sees the work back.
static void return_to_hosted_scene(tp_pool_task *task) {
  tp_work *work = (tp_work *)task;
  tp_hosted_scene *hosted = work->running.request->hosted;
  uv_mutex_lock(&hosted->lock);
  work->returned = true;
  tp_pool_wake(hosted->host->pool, &hosted->task);
  uv_mutex_unlock(&hosted->lock);
}

static void keep_job(tp_hosted_scene *hosted, tp_work *work) {
  if (!work->running.call.job->background) {
    hosted->work = work;
    return;
  }
  work->task = (tp_pool_task){.run = work_in_background, .end = return_to_hosted_scene};
  work->ordered = work->running.call.job->ordered;
  work->next = hosted->background_work;
  hosted->background_work = work;
  tp_pool_start_background(hosted->host->pool, &work->task);
}

static bool check(tp_hosted_scene *hosted, const tp_request *request, tp_error *error) {
  uint32_t flags = request->method->flags;
  tp_peer *peer = request->message.peer;
  bool changes = !(flags & TP_METHOD_READ_ONLY);
  if (!hosted->playback && !(flags & TP_METHOD_CREATES))
    return tp_fail(error, TP_ERROR_NOT_FOUND, "there is no scene \"%s\"", hosted->name);
  if (peer->gone && !changes) return tp_fail(error, TP_ERROR_CANCELLED, "the caller has left");
  if (request->needs_room && !tp_hosted_make_room(hosted))
    return tp_fail(error, TP_ERROR_TOO_LARGE,
                   "the %zu bytes that --max-memory allows are in use; remove objects, caches or scenes",
                   hosted->host->options.max_memory);
  return !changes || (flags & TP_METHOD_HOSTED) || tp_hosted_admit(hosted, peer) || tp_out_of_memory(error);
}

static bool call_playback(tp_hosted_scene *hosted, tp_call *call) {
  uint32_t flags = call->method->flags;
  call->late_steps = hosted->clock.late_steps;
  call->memory_left = tp_hosted_allowance(hosted);
  uint32_t before = tp_scene_element_count(tp_hosted_simulation(hosted));
  if (!tp_playback_call(hosted->playback, call)) return false;
  if (flags & TP_METHOD_READ_ONLY) return true;
  uint32_t after = tp_scene_element_count(tp_hosted_simulation(hosted)),
           difference = after > before ? after - before : before - after;
  bool may_free_much =
      !(flags & (TP_METHOD_EDIT | TP_METHOD_RECORDED | TP_METHOD_LONG)) || !tp_host_memory_left(hosted->host);
  tp_hosted_grew(hosted, may_free_much ? LARGE_GROWTH
                                       : ((const tp_request *)call->host)->bytes + (size_t)difference * ELEMENT_BYTES);
  if (!call->job && tp_playback_held(hosted->playback)) tp_work_interrupt(hosted);
  if (flags & (TP_METHOD_EDIT | TP_METHOD_RECORDED)) hosted->edits++;
  if ((flags & TP_METHOD_PAUSES) || tp_playback_held(hosted->playback)) tp_clock_pause(&hosted->clock);
  return true;
}

void tp_work_start(tp_hosted_scene *hosted, tp_request *request) {
  tp_work *work = calloc(1, sizeof *work);
  if (!work) {
    tp_request_fail(request, "too_large", "out of memory");
    tp_messages_push(&hosted->outgoing, &request->message);
    return;
  }
  tp_running *running = &work->running;
  tp_running_begin(running, request);
  bool is_hosted = request->method->flags & TP_METHOD_HOSTED;
  bool succeeded = check(hosted, request, &running->error) &&
                   (is_hosted ? tp_running_run(running) : call_playback(hosted, &running->call));
  if (succeeded && !running->call.job && !(request->method->flags & TP_METHOD_READ_ONLY))
    hosted->durability.has_changes = true;
  if (succeeded && running->call.job)
    keep_job(hosted, work);
  else
    answer(hosted, work, succeeded);
}

void tp_work_continue(tp_hosted_scene *hosted, const tp_turn *turn) {
  tp_running *running = &hosted->work->running;
  uint64_t before = tp_scene_step_number(tp_hosted_simulation(hosted));
  bool goes_on = tp_job_work(&running->call, &(tp_step_options){turn->workers, tp_now});
  if (tp_scene_step_number(tp_hosted_simulation(hosted)) == before + 1) hosted->host->figures.steps++;
  tp_hosted_grew(hosted, 0);
  if (goes_on && !running->request->message.peer->gone)
    tp_hosted_publish(hosted);
  else
    tp_work_interrupt(hosted);
}

void tp_work_interrupt(tp_hosted_scene *hosted) {
  tp_work *work = hosted->work;
  hosted->work = NULL;
  if (work) end_job(hosted, work);
}

void tp_work_cancel_background(tp_hosted_scene *hosted) {
  for (tp_work *work = hosted->background_work; work; work = work->next) work->cancelled = true;
}

void tp_work_gather(tp_hosted_scene *hosted) {
  for (tp_work **link = &hosted->background_work; *link;) {
    tp_work *work = *link;
    uv_mutex_lock(&hosted->lock);
    bool returned = work->returned;
    uv_mutex_unlock(&hosted->lock);
    if (returned) {
      *link = work->next;
      end_job(hosted, work);
    } else {
      link = &work->next;
    }
  }
}

void tp_work_disown(tp_hosted_scene *hosted) {
  tp_work_interrupt(hosted);
  for (tp_work *work = hosted->background_work; work; work = work->next) work->cancelled = work->disowned = true;
}

bool tp_work_holds_up(const tp_hosted_scene *hosted, const tp_peer *peer) {
  for (const tp_work *work = hosted->background_work; work; work = work->next)
    if (work->ordered && work->running.request->message.peer == peer) return true;
  return hosted->work && hosted->work->running.request->message.peer == peer;
}
