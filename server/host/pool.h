// The threads. Workers run tasks a turn at a time, and help with each other's steps when idle. While long turns hold
// all of them up, stand-ins take their place, as many as it takes; the long turns then share as many cores as there are
// workers. A task runs on one thread at a time. In a backlog, one whose turns are short passes a crowd of slow ones.
#pragma once

#include "solver/scene/scene.h"

#include <stdbool.h>

typedef struct tp_pool tp_pool;

typedef enum tp_lane {
  TP_LANE_SOON,   // calls, and playing scenes
  TP_LANE_LATER,  // long runs of steps, which give way to those
  TP_LANE_ASLEEP, // until woken, or until the plan's time
  TP_LANE_DONE,   // for good: `end` is called
} tp_lane;

// When a task wants its next turn.
typedef struct tp_plan {
  tp_lane lane;
  double time; // for a sleeper; infinity if it needs no alarm
} tp_plan;

typedef struct tp_turn {
  const tp_workers *workers;
  struct tp_pool_thread *thread;
  tp_step_room *room; // the thread's, which it gives up when no scene plays
  bool is_pressed;    // many wait, so the turn should be short
} tp_turn;

// Start it zeroed but for the functions.
typedef struct tp_pool_task {
  tp_plan (*run)(struct tp_pool_task *task, const tp_turn *turn);
  void (*end)(struct tp_pool_task *task); // the last that the pool does with the task
  size_t size;         // of the struct that starts with the task, which is fetched ahead of its turn; may be 0
  double least_length; // of its next turn, in seconds, if `run` knows that
  bool doubts_next;    // `run` sets it if the last turns tell nothing of how long the next will take

  struct tp_pool_task *next, *previous;
  struct tp_task_list *list; // the one that it waits in, if any
  double time;               // of its alarm; or at which it joined its lane
  double lengths[2];         // of its last turns, in seconds
  uint32_t short_turns;      // since its last long one
  bool is_doubtful;
  bool running, woken, retired, is_errand;
  bool is_heavy, has_been_heavy; // its last turn was long; any was
} tp_pool_task;

// NULL if the threads cannot be started.
tp_pool *tp_pool_create(uint32_t worker_count);

// Waits for the turns under way, and ends the tasks from tp_pool_start_errand. After this no task runs, but the
// others may still be woken and retired.
void tp_pool_stop(tp_pool *pool);
void tp_pool_destroy(tp_pool *pool);

// Gives the task a turn soon: after the one that it is in, if it is running.
void tp_pool_wake(tp_pool *pool, tp_pool_task *task);

// The same for a turn that may take far longer than the last ones.
void tp_pool_wake_doubtful(tp_pool *pool, tp_pool_task *task);

// Gives a task its first turn in the later lane, unless it is woken before.
void tp_pool_start_later(tp_pool *pool, tp_pool_task *task);

// Gives its first turn to a new task that nobody will wake or retire.
void tp_pool_start_errand(tp_pool *pool, tp_pool_task *task);

// Ends the task: at once, or after the turn that it is in.
void tp_pool_retire(tp_pool *pool, tp_pool_task *task);

// From any thread: whether tp_pool_stop waits for the turns to end.
bool tp_pool_is_stopping(const tp_pool *pool);

// A turn that may be long calls this often. Returns whether it may go on; if not, it has waited that many seconds for
// other long turns, and keeps its place in the line for the next call.
bool tp_turn_give_way(const tp_turn *turn, double patience);

// Lets the rest of a long turn go ahead of the others, for up to half of the time.
void tp_turn_hurry(const tp_turn *turn);
