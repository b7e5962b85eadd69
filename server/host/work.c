#include "server/host/work.h"

#include "server/host/budget.h"
#include "server/playback/job.h"

// In seconds.
static const double BACKGROUND_SLICE = 0.01, PROGRESS_INTERVAL = 0.1;

// What an element is taken to cost until the scene is weighed, and a growth that has it weighed at once.
enum { ELEMENT_BYTES = 1024, LARGE_GROWTH = 1 << 20 };

static void answer(tp_stage *stage, tp_work *work, bool succeeded) {
  tp_running_end(&work->running, succeeded);
  tp_letters_push(&stage->outgoing, &work->running.request->letter);
  free(work);
}

// Requests that waited for it get another look, ahead of the newer ones.
static void end_job(tp_stage *stage, tp_work *work) {
  if (work->disowned && work->running.call.job->done)
    tp_error_set(&work->running.error, TP_ERROR_CANCELLED, "the scene was deleted or replaced");
  bool succeeded = tp_job_end(&work->running.call);
  stage->keeping.has_changes = true;
  tp_stage_grew(stage, work->task.run ? LARGE_GROWTH : 0);
  tp_stage_publish(stage);
  answer(stage, work, succeeded);
  tp_letters_move(&stage->parked, &stage->fresh);
  tp_letters_move(&stage->fresh, &stage->parked);
}

static void send_progress(tp_work *work) {
  const tp_request *request = work->running.request;
  const tp_job *job = work->running.call.job;
  tp_rpc_number numbers[] = {{"step", (int64_t)job->step}, {"steps", (int64_t)job->last_step}};
  tp_letters letters = {0};
  if (job->ordered || request->letter.peer->blocked) return;
  tp_notify_text(&letters, (tp_address){request->letter.peer, request->id.json}, "cache.progress", numbers,
                 TP_COUNT(numbers), "scene", request->stage->name);
  tp_host_post(request->host, &letters, false);
}

static tp_plan work_in_background(tp_task *task, const tp_turn *turn) {
  tp_work *work = (tp_work *)task;
  const tp_peer *caller = work->running.request->letter.peer;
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

// The stage is woken under its lock, because it may answer and be freed as soon as it sees the work back.
static void return_to_stage(tp_task *task) {
  tp_work *work = (tp_work *)task;
  tp_stage *stage = work->running.request->stage;
  uv_mutex_lock(&stage->lock);
  work->returned = true;
  tp_pool_wake(stage->host->pool, &stage->task);
  uv_mutex_unlock(&stage->lock);
}

static void keep_job(tp_stage *stage, tp_work *work) {
  if (!work->running.call.job->background) {
    stage->work = work;
    return;
  }
  work->task = (tp_task){.run = work_in_background, .end = return_to_stage};
  work->ordered = work->running.call.job->ordered;
  work->next = stage->background_work;
  stage->background_work = work;
  tp_pool_start_background(stage->host->pool, &work->task);
}

static bool check(tp_stage *stage, const tp_request *request, tp_error *error) {
  uint32_t flags = request->method->flags;
  tp_peer *peer = request->letter.peer;
  bool changes = !(flags & TP_METHOD_READ_ONLY);
  if (!stage->playback && !(flags & TP_METHOD_CREATES))
    return tp_fail(error, TP_ERROR_NOT_FOUND, "there is no scene \"%s\"", stage->name);
  if (peer->gone && !changes) return tp_fail(error, TP_ERROR_CANCELLED, "the caller has left");
  if (request->needs_room && !tp_stage_make_room(stage))
    return tp_fail(error, TP_ERROR_TOO_LARGE,
                   "the %zu bytes that --max-memory allows are in use; remove objects, caches or scenes",
                   stage->host->options.max_memory);
  return !changes || (flags & TP_METHOD_HOSTED) || tp_stage_admit(stage, peer) || tp_out_of_memory(error);
}

static bool call_playback(tp_stage *stage, tp_call *call) {
  uint32_t flags = call->method->flags;
  call->late_steps = stage->clock.late_steps;
  call->memory_left = tp_stage_allowance(stage);
  uint32_t before = tp_scene_element_count(tp_stage_scene(stage));
  if (!tp_playback_call(stage->playback, call)) return false;
  if (flags & TP_METHOD_READ_ONLY) return true;
  uint32_t after = tp_scene_element_count(tp_stage_scene(stage)),
           difference = after > before ? after - before : before - after;
  bool may_free_much =
      !(flags & (TP_METHOD_EDIT | TP_METHOD_RECORDED | TP_METHOD_LONG)) || !tp_host_memory_left(stage->host);
  tp_stage_grew(stage, may_free_much ? LARGE_GROWTH
                                     : ((const tp_request *)call->host)->bytes + (size_t)difference * ELEMENT_BYTES);
  if (!call->job && tp_playback_held(stage->playback)) tp_work_interrupt(stage);
  if (flags & (TP_METHOD_EDIT | TP_METHOD_RECORDED)) stage->edits++;
  if ((flags & TP_METHOD_PAUSES) || tp_playback_held(stage->playback)) tp_clock_pause(&stage->clock);
  return true;
}

void tp_work_start(tp_stage *stage, tp_request *request) {
  tp_work *work = calloc(1, sizeof *work);
  if (!work) {
    tp_request_fail(request, "too_large", "out of memory");
    tp_letters_push(&stage->outgoing, &request->letter);
    return;
  }
  tp_running *running = &work->running;
  tp_running_begin(running, request);
  bool hosted = request->method->flags & TP_METHOD_HOSTED;
  bool succeeded = check(stage, request, &running->error) &&
                   (hosted ? tp_running_run(running) : call_playback(stage, &running->call));
  if (succeeded && !running->call.job && !(request->method->flags & TP_METHOD_READ_ONLY))
    stage->keeping.has_changes = true;
  if (succeeded && running->call.job)
    keep_job(stage, work);
  else
    answer(stage, work, succeeded);
}

void tp_work_continue(tp_stage *stage, const tp_turn *turn) {
  tp_running *running = &stage->work->running;
  uint64_t before = tp_scene_step_number(tp_stage_scene(stage));
  bool goes_on = tp_job_work(&running->call, &(tp_step_options){turn->workers, tp_now});
  if (tp_scene_step_number(tp_stage_scene(stage)) == before + 1) stage->host->figures.steps++;
  tp_stage_grew(stage, 0);
  if (goes_on && !running->request->letter.peer->gone)
    tp_stage_publish(stage);
  else
    tp_work_interrupt(stage);
}

void tp_work_interrupt(tp_stage *stage) {
  tp_work *work = stage->work;
  stage->work = NULL;
  if (work) end_job(stage, work);
}

void tp_work_cancel_background(tp_stage *stage) {
  for (tp_work *work = stage->background_work; work; work = work->next) work->cancelled = true;
}

void tp_work_gather(tp_stage *stage) {
  for (tp_work **link = &stage->background_work; *link;) {
    tp_work *work = *link;
    uv_mutex_lock(&stage->lock);
    bool returned = work->returned;
    uv_mutex_unlock(&stage->lock);
    if (returned) {
      *link = work->next;
      end_job(stage, work);
    } else {
      link = &work->next;
    }
  }
}

void tp_work_disown(tp_stage *stage) {
  tp_work_interrupt(stage);
  for (tp_work *work = stage->background_work; work; work = work->next) work->cancelled = work->disowned = true;
}

bool tp_work_holds_up(const tp_stage *stage, const tp_peer *peer) {
  for (const tp_work *work = stage->background_work; work; work = work->next)
    if (work->ordered && work->running.request->letter.peer == peer) return true;
  return stage->work && stage->work->running.request->letter.peer == peer;
}
