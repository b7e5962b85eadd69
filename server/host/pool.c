#include "server/host/pool.h"

#include "server/host/clock.h"
#include "server/host/cores.h"
#include "server/memory/scope.h"
#include "server/streams/processor_time.h"
#include "solver/core/prefetch.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>
#include <uv.h>

// A small call can imply a great deal of work. A turn that has lasted this long is overdue.
static const double OVERDUE = 0.01;

// One worker takes a run of turns alone while each is brief.
static const double BRIEF = 0.0002, LONGEST_RUN = 0.001;

// There is a backlog once the first in the soon lane has waited so long.
static const double BACKLOG = 0.002, LEAST_LENGTH = 0.00002;
enum { MOST_SHORT_TURNS = 255, FEW_TASKS = 4 };

// How long one doubtful turn may keep the next waiting in a rush, and how often that is looked at.
static const double LONGEST_TRIAL = 0.1, TRIAL_INTERVAL = 0.0005;

// How long the later lane waits at most while the soon lane is never empty.
static const double PATIENCE = 0.02;

// Alarms are rounded up to this, so that many scenes share a wake-up. A crowd of those that are far off has twice that.
static const double ALARM_GRID = 0.001, FAR_OFF = 0.01;
enum { CROWD = 64 };

// A helper that takes this long to leave a step has lost its core to another program. Each step would wait for it so,
// and is faster alone; so for the second time none asks for help.
static const double STALLED_HELP = 0.0015, ALONE_AFTER_STALL = 0.1;

// An alarm after this, in seconds, does not fit the system's clock.
static const double NEVER = 1e15;

typedef struct tp_task_list {
  tp_pool_task *first, *last;
  uint32_t count;
} task_list;

typedef struct tp_pool_thread {
  uv_thread_t handle;
  tp_pool *pool;
  struct tp_pool_thread *previous, *next;
  bool is_stand_in;
  double busy_since; // infinity between turns
  double run_start;  // of the turns that it has taken without a rest; 0 while it rests
  int side;          // of a backlog, that its turn counts for: 1 for the cheapest, -1 for the others, or 0
  sem_t roused;      // while it is idle
  struct tp_pool_thread *next_idle;
  uv_cond_t called; // for a stand-in: the thread before it has begun a turn
  tp_core_claim claim;
  tp_workers workers;
  tp_step_room room;
  // Its call for help with a step.
  void (*help)(void *tasks);
  void *tasks;
  tp_scope *scope;
  uint32_t wanted, helping;
  double alone_until;
} thread;

struct tp_pool {
  uv_mutex_t lock;
  uv_cond_t help_ended;
  thread *idle;                        // a stack, so that the one whose caches are warm gets the next task
  task_list lanes[TP_LANE_ASLEEP + 1]; // the last holds those with an alarm, earliest first
  double watched_time;                 // the alarm that an idle worker waits for
  double later_served;
  thread *trying; // that has begun the latest doubtful or heavy turn, until that ends
  double trial_start;
  double cheap_lead; // how much more time the cheapest tasks have had than the others, while there has been a backlog
  uint32_t calls_for_help, worker_count;
  uint64_t turns;
  bool favours_newest; // among the doubtful, at the next turn that does not go to the cheapest
  atomic_bool stopping;
  bool stand_in_dozes;
  thread *first, *first_stand_in, *last; // the workers, and then the stand-ins
  tp_cores cores;
};

static void unlink_task(tp_pool_task *task) {
  if (!task->list) return;
  *(task->previous ? &task->previous->next : &task->list->first) = task->next;
  *(task->next ? &task->next->previous : &task->list->last) = task->previous;
  task->list->count--;
  task->list = NULL;
}

static void link_after(task_list *list, tp_pool_task *previous, tp_pool_task *task) {
  task->list = list;
  list->count++;
  task->previous = previous;
  task->next = previous ? previous->next : list->first;
  *(previous ? &previous->next : &list->first) = task;
  *(task->next ? &task->next->previous : &list->last) = task;
}

// The shorter of two, since one may have been unusual. A long turn keeps others waiting only until it is overdue.
static double expected_length(const tp_pool_task *task) {
  double length = task->is_heavy ? OVERDUE : fmax(fmin(task->lengths[0], task->lengths[1]), task->least_length);
  double experience = 1.0 + task->short_turns;
  return fmin(fmax(length, task->is_doubtful ? OVERDUE / (experience * experience) : 0), OVERDUE);
}

static void enqueue(tp_pool *pool, tp_pool_task *task, tp_lane lane, double now) {
  unlink_task(task);
  task->time = now;
  link_after(&pool->lanes[lane], pool->lanes[lane].last, task);
}

// Searches from the end, where the next beat of a periodic task belongs.
static void set_alarm(tp_pool *pool, tp_pool_task *task, double time, double now) {
  task_list *alarms = &pool->lanes[TP_LANE_ASLEEP];
  double grid = alarms->count >= CROWD && time - now > FAR_OFF ? 2 * ALARM_GRID : ALARM_GRID;
  tp_pool_task *previous = alarms->last;
  task->time = ceil(time / grid) * grid;
  while (previous && previous->time > task->time) previous = previous->previous;
  link_after(alarms, previous, task);
}

static double next_alarm(const tp_pool *pool) {
  const tp_pool_task *first = pool->lanes[TP_LANE_ASLEEP].first;
  return first ? first->time : INFINITY;
}

static bool needs_worker(const tp_pool *pool) {
  return pool->lanes[TP_LANE_SOON].first || pool->lanes[TP_LANE_LATER].first || pool->calls_for_help ||
         next_alarm(pool) < fmin(pool->watched_time, NEVER);
}

// Takes one off the stack, for the caller to rouse; NULL if none is idle.
static thread *take_idle(tp_pool *pool) {
  thread *idle = pool->idle;
  if (idle) pool->idle = idle->next_idle;
  return idle;
}

static void rouse(thread *idle) {
  if (idle) sem_post(&idle->roused);
}

static void rouse_all(tp_pool *pool) {
  while (pool->idle) rouse(take_idle(pool));
}

static void recruit(void *context, void (*help)(void *tasks), void *tasks) {
  thread *self = context;
  tp_pool *pool = self->pool;
  if (tp_now() < self->alone_until) return;
  uv_mutex_lock(&pool->lock);
  self->help = help;
  self->tasks = tasks;
  self->scope = tp_scope_current();
  self->wanted = self->workers.count - 1;
  pool->calls_for_help += self->wanted;
  rouse_all(pool);
  uv_mutex_unlock(&pool->lock);
}

static void dismiss(void *context, void *tasks) {
  (void)tasks;
  thread *self = context;
  tp_pool *pool = self->pool;
  uv_mutex_lock(&pool->lock);
  pool->calls_for_help -= self->wanted;
  self->wanted = 0;
  double start = tp_now();
  while (self->helping) uv_cond_wait(&pool->help_ended, &pool->lock);
  uv_mutex_unlock(&pool->lock);
  double waited = tp_now() - start;
  if (waited > STALLED_HELP) self->alone_until = start + ALONE_AFTER_STALL;
}

static void run_thread(void *argument);

static bool add_thread(tp_pool *pool, bool is_stand_in) {
  thread *added = malloc(sizeof *added);
  if (!added) return false;
  *added = (thread){.pool = pool,
                    .previous = pool->last,
                    .is_stand_in = is_stand_in,
                    .busy_since = INFINITY,
                    .workers = {pool->worker_count, added, recruit, dismiss}};
  if (sem_init(&added->roused, 0, 0) || uv_cond_init(&added->called) || uv_cond_init(&added->claim.granted) ||
      uv_thread_create(&added->handle, run_thread, added)) {
    free(added);
    return false;
  }
  *(pool->last ? &pool->last->next : &pool->first) = added;
  pool->last = added;
  return true;
}

// A turn that is likely to be long is overdue from its start. So, nearly, is any in a rush of long ones, or the tasks
// behind them would wait for each to show itself.
static void begin_work(thread *self, bool is_heavy, bool copes, double now) {
  tp_pool *pool = self->pool;
  double trust = tp_cores_trust(&pool->cores, now);
  self->busy_since = now - OVERDUE * (is_heavy ? 1 : 1 - trust);
  tp_claim_begin(&self->claim, now, is_heavy, trust);
  pool->turns++;
  if (pool->stand_in_dozes || is_heavy) uv_cond_signal(&pool->first_stand_in->called);
  pool->stand_in_dozes = false;
  if (self->is_stand_in && self->next) uv_cond_signal(&self->next->called);
  if (self->is_stand_in && !self->next) add_thread(pool, true);
  if (!copes && needs_worker(pool)) rouse(take_idle(pool));
}

// When all the threads before a stand-in will be overdue; infinity if one of them is free.
static double time_to_stand_in(const thread *self) {
  double latest = 0;
  for (const thread *other = self->previous; other && isfinite(latest); other = other->previous)
    latest = fmax(latest, other->busy_since);
  return latest + OVERDUE;
}

static void wait_until(tp_pool *pool, uv_cond_t *condition, double time) {
  (void)uv_cond_timedwait(condition, &pool->lock, (uint64_t)(1e9 * fmax(time - tp_now(), 0)) + 1);
}

static bool is_trial(const tp_pool_task *task) { return task->is_doubtful || task->is_heavy; }

// Stand-ins, and in a rush all threads, begin such turns one at a time: each once the one before has ended or joined
// the line for a core. Hundreds would otherwise run at once, and leave neither a thread nor a core for the light tasks.
static bool must_wait(const thread *self, const tp_pool_task *task, double now) {
  const tp_pool *pool = self->pool;
  if (!is_trial(task) || !pool->trying || pool->trying->claim.is_listed) return false;
  double length = now - pool->trial_start;
  return now < pool->cores.rush_end ? length < LONGEST_TRIAL : self->is_stand_in && length < OVERDUE;
}

// Half of the time goes to the cheapest tasks, so that a light one need not wait for a round of all the others. The
// rest goes in turn to the oldest and to the newest doubtful one, which most likely is no part of the crowd.
static tp_pool_task *pick_from_backlog(thread *self, tp_pool_task *oldest, double now) {
  tp_pool *pool = self->pool;
  tp_pool_task *picked = oldest;
  bool favours_cheap = pool->cheap_lead <= 0;
  if (!favours_cheap) pool->favours_newest = !pool->favours_newest;
  double least = expected_length(oldest);
  for (tp_pool_task *task = oldest->next; task && (favours_cheap || pool->favours_newest); task = task->next) {
    if (must_wait(self, task, now) || !(favours_cheap ? expected_length(task) < least : task->is_doubtful)) continue;
    picked = task;
    least = expected_length(task);
  }
  self->side = favours_cheap ? 1 : -1;
  return picked;
}

static tp_pool_task *pick_task(thread *self, double now) {
  self->side = 0;
  tp_pool *pool = self->pool;
  while (next_alarm(pool) <= now) enqueue(pool, pool->lanes[TP_LANE_ASLEEP].first, TP_LANE_SOON, now);
  tp_pool_task *soon = pool->lanes[TP_LANE_SOON].first, *later = pool->lanes[TP_LANE_LATER].first;
  while (soon && must_wait(self, soon, now)) soon = soon->next;
  if (soon && soon->next && now - soon->time > BACKLOG) soon = pick_from_backlog(self, soon, now);
  while (later && must_wait(self, later, now)) later = later->next;
  if (later && soon && now - pool->later_served < PATIENCE) return soon;
  pool->later_served = now;
  if (later) self->side = 0;
  return later ? later : soon;
}

static void charge_side(const thread *self, double length) {
  self->pool->cheap_lead = fmin(fmax(self->pool->cheap_lead + self->side * length, -BACKLOG), BACKLOG);
}

static void note_turn(tp_pool_task *task, double length, bool was_heavy) {
  task->lengths[1] = task->lengths[0];
  task->lengths[0] = length;
  task->short_turns = was_heavy ? 0 : task->short_turns + (task->short_turns < MOST_SHORT_TURNS);
  task->is_heavy = was_heavy;
  task->has_been_heavy |= was_heavy;
}

// This and the next three are called with the lock held, and release it while they work or wait.
// Gives the time at its end.
static double take_turn(thread *self, tp_pool_task *task, double start) {
  tp_pool *pool = self->pool;
  self->claim.expected = expected_length(task);
  charge_side(self, self->claim.expected); // now, since it may never end
  if (is_trial(task)) {
    pool->trying = self;
    pool->trial_start = start;
  }
  if (task->next) tp_prefetch(task->next, task->next->size);
  unlink_task(task);
  task->running = true;
  task->woken = task->is_doubtful = false;
  self->claim.is_newcomer = !task->has_been_heavy;
  // Waking another worker costs more than a run of brief turns. If one of them proves long, the stand-in does that.
  if (!self->run_start) self->run_start = start;
  bool copes = !self->is_stand_in && self->claim.expected <= BRIEF && start - self->run_start < LONGEST_RUN;
  begin_work(self, task->is_heavy, copes, start);
  bool is_pressed = self->side && pool->lanes[TP_LANE_SOON].count > FEW_TASKS;
  uv_mutex_unlock(&pool->lock);
  double processor_start = is_pressed ? tp_processor_time() : 0;
  tp_plan plan = task->run(task, &(tp_turn){&self->workers, self, &self->room, is_pressed});
  bool was_heavy = tp_claim_end(&pool->cores, &self->claim);
  tp_scope_flush();
  double end = tp_now();
  // The clock is cheaper to read, but counts the time for which the system held the turn up, so it is believed slowly.
  double length =
      is_pressed ? tp_processor_time() - processor_start : fmin(end - start, 2 * task->lengths[0] + LEAST_LENGTH);
  uv_mutex_lock(&pool->lock);
  task->running = false;
  if (pool->trying == self) pool->trying = NULL;
  note_turn(task, length, was_heavy);
  charge_side(self, fmax(length - self->claim.expected, 0));
  if (task->retired || plan.lane == TP_LANE_DONE) {
    uv_mutex_unlock(&pool->lock);
    task->end(task);
    uv_mutex_lock(&pool->lock);
    return tp_now();
  }
  task->is_doubtful |= task->doubts_next;
  if (task->woken) plan.lane = TP_LANE_SOON;
  if (plan.lane != TP_LANE_ASLEEP)
    enqueue(pool, task, plan.lane, end);
  else if (isfinite(plan.time))
    set_alarm(pool, task, plan.time, end);
  return end;
}

static void give_help(thread *self) {
  tp_pool *pool = self->pool;
  thread *caller = pool->first;
  while (!caller->wanted) caller = caller->next;
  caller->wanted--;
  caller->helping++;
  pool->calls_for_help--;
  begin_work(self, false, false, tp_now());
  uv_mutex_unlock(&pool->lock);
  tp_scope_help(caller->scope);
  caller->help(caller->tasks);
  tp_scope_help(NULL);
  uv_mutex_lock(&pool->lock);
  if (!--caller->helping) uv_cond_broadcast(&pool->help_ended);
}

// Only one idle worker watches for the next alarm.
static void wait_for_work(thread *self) {
  tp_pool *pool = self->pool;
  double alarm = next_alarm(pool);
  if (pool->lanes[TP_LANE_SOON].first || pool->lanes[TP_LANE_LATER].first)
    alarm = fmin(alarm, tp_now() + TRIAL_INTERVAL);
  bool watches = alarm < pool->watched_time && alarm < NEVER;
  if (watches) pool->watched_time = alarm;
  self->next_idle = pool->idle;
  pool->idle = self;
  uv_mutex_unlock(&pool->lock);
  if (watches)
    sem_clockwait(&self->roused, CLOCK_MONOTONIC, &(struct timespec){(time_t)alarm, (long)(1e9 * fmod(alarm, 1))});
  else
    sem_wait(&self->roused);
  uv_mutex_lock(&pool->lock);
  thread **link = &pool->idle;
  while (*link && *link != self) link = &(*link)->next_idle;
  if (*link) *link = self->next_idle;
  if (watches && pool->watched_time == alarm) pool->watched_time = INFINITY;
}

// While there are turns it looks at intervals, because waking it for each would slow every call.
static void stand_by(thread *self) {
  tp_pool *pool = self->pool;
  if (needs_worker(pool)) rouse(take_idle(pool)); // it may have been woken in a worker's place
  bool is_first = !self->previous->is_stand_in;
  if (!is_first && isinf(self->previous->busy_since)) {
    uv_cond_wait(&self->called, &pool->lock);
    return;
  }
  uint64_t turns = pool->turns;
  wait_until(pool, &self->called, fmin(time_to_stand_in(self), tp_now() + OVERDUE));
  if (!is_first || pool->stopping || pool->turns != turns || isfinite(time_to_stand_in(self))) return;
  pool->stand_in_dozes = true;
  uv_cond_wait(&self->called, &pool->lock);
}

static void give_up_room(thread *self) {
  if (!self->room.stepper) return;
  tp_step_room_free(&self->room);
  tp_scope_flush();
}

static void run_thread(void *argument) {
  thread *self = argument;
  tp_pool *pool = self->pool;
  uv_mutex_lock(&pool->lock);
  for (double now = 0; !pool->stopping;) {
    if (!now) now = tp_now();
    self->busy_since = INFINITY;
    if (self->is_stand_in && now < time_to_stand_in(self)) {
      give_up_room(self);
      stand_by(self);
      now = 0;
      continue;
    }
    tp_pool_task *task = pick_task(self, now);
    now = task ? take_turn(self, task, now) : 0;
    if (task) continue;
    self->run_start = 0;
    if (isinf(next_alarm(pool))) give_up_room(self);
    if (pool->calls_for_help && !self->is_stand_in)
      give_help(self);
    else
      wait_for_work(self);
  }
  give_up_room(self);
  uv_mutex_unlock(&pool->lock);
}

tp_pool *tp_pool_create(uint32_t worker_count) {
  tp_pool *pool = calloc(1, sizeof *pool);
  if (!pool || uv_mutex_init(&pool->lock) || uv_cond_init(&pool->help_ended) || uv_mutex_init(&pool->cores.lock)) {
    free(pool);
    return NULL;
  }
  pool->watched_time = INFINITY;
  pool->worker_count = worker_count;
  pool->cores.free = worker_count;
  bool started = true;
  uv_mutex_lock(&pool->lock);
  for (uint32_t i = 0; started && i <= worker_count; i++) started = add_thread(pool, i == worker_count);
  pool->first_stand_in = pool->last;
  uv_mutex_unlock(&pool->lock);
  if (started) return pool;
  tp_pool_destroy(pool);
  return NULL;
}

void tp_pool_stop(tp_pool *pool) {
  uv_mutex_lock(&pool->lock);
  bool was_stopping = atomic_exchange(&pool->stopping, true);
  rouse_all(pool);
  for (thread *each = pool->first; each; each = each->next) uv_cond_signal(&each->called);
  uv_mutex_unlock(&pool->lock);
  for (thread *each = pool->first; each && !was_stopping; each = each->next) uv_thread_join(&each->handle);
  for (tp_lane lane = TP_LANE_SOON; lane <= TP_LANE_LATER; lane++) {
    for (tp_pool_task *task = pool->lanes[lane].first, *next; task; task = next) {
      next = task->next;
      while (next && !next->is_errand) next = next->next; // ending an errand may wake, and so move, the others
      if (task->is_errand) tp_pool_retire(pool, task);
    }
  }
}

void tp_pool_destroy(tp_pool *pool) {
  tp_pool_stop(pool);
  for (thread *each = pool->first, *next; each; each = next) {
    next = each->next;
    sem_destroy(&each->roused);
    uv_cond_destroy(&each->called);
    uv_cond_destroy(&each->claim.granted);
    free(each);
  }
  uv_cond_destroy(&pool->help_ended);
  uv_mutex_destroy(&pool->cores.lock);
  uv_mutex_destroy(&pool->lock);
  free(pool);
}

static void wake(tp_pool *pool, tp_pool_task *task, bool is_doubtful) {
  uv_mutex_lock(&pool->lock);
  task->is_doubtful |= is_doubtful;
  bool queues = task->list != &pool->lanes[TP_LANE_SOON] && !task->running;
  task->woken = true;
  if (queues) enqueue(pool, task, TP_LANE_SOON, tp_now());
  thread *idle = queues ? take_idle(pool) : NULL;
  uv_mutex_unlock(&pool->lock);
  rouse(idle);
}

void tp_pool_wake(tp_pool *pool, tp_pool_task *task) { wake(pool, task, false); }
void tp_pool_wake_doubtful(tp_pool *pool, tp_pool_task *task) { wake(pool, task, true); }

void tp_pool_start_later(tp_pool *pool, tp_pool_task *task) {
  uv_mutex_lock(&pool->lock);
  task->is_doubtful = true;
  enqueue(pool, task, TP_LANE_LATER, 0);
  rouse(take_idle(pool));
  uv_mutex_unlock(&pool->lock);
}

void tp_pool_start_errand(tp_pool *pool, tp_pool_task *task) {
  task->is_errand = true;
  tp_pool_wake_doubtful(pool, task);
}

void tp_pool_retire(tp_pool *pool, tp_pool_task *task) {
  uv_mutex_lock(&pool->lock);
  bool running = task->running;
  task->retired = true;
  unlink_task(task);
  uv_mutex_unlock(&pool->lock);
  if (!running) task->end(task);
}

bool tp_pool_is_stopping(const tp_pool *pool) { return pool->stopping; }

void tp_turn_hurry(const tp_turn *turn) { turn->thread->claim.is_awaited = true; }

bool tp_turn_give_way(const tp_turn *turn, double patience) {
  return tp_claim_renew(&turn->thread->pool->cores, &turn->thread->claim, patience);
}
