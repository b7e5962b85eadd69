// The methods that take a paused scene through its steps.
#include "server/methods/scene_rows.h"

#include "server/playback/job.h"
#include "server/schema/state.h"

#include <inttypes.h>

enum { STEPS_UNTIL = 36000 };
enum { STATE_SWITCH, STATE_FILTER };

typedef struct wanted_state {
  int form;
  bool wanted;
  tp_state_filter filter;
} wanted_state;

static const tp_parameter state_rows[] = {
    [STATE_SWITCH] = TP_ROW(SWITCH, wanted_state, wanted, .help = "All objects, with the default channels."),
    [STATE_FILTER] =
        TP_ROW(GROUP, wanted_state, filter, .table = &tp_state_filter_table, .help = "As for scene.state."),
};
static const tp_table state_table = TP_TABLE(wanted_state, state_rows);

enum { UNTIL_ASLEEP, UNTIL_CONDITION };

typedef struct goal {
  int form;
  int asleep;
  tp_condition condition;
} goal;

static const tp_parameter goal_rows[] = {
    [UNTIL_ASLEEP] = TP_ROW(CHOICE, goal, asleep, TP_CHOICES("asleep"), .help = "Nothing is awake."),
    [UNTIL_CONDITION] = TP_ROW(GROUP, goal, condition, .table = &tp_condition_table, .help = "As a rule's `when`."),
};
static const tp_table goal_table = TP_TABLE(goal, goal_rows);

// The arguments, and then the job that they start.
typedef struct stepping {
  int64_t count, every;
  goal until;
  wanted_state state;
  tp_job job;
  int64_t taken;
  size_t states_mark;
} stepping;

static const tp_parameter step_rows[] = {
    TP_ROW(INTEGER, stepping, count, .flags = TP_OPTIONAL, TP_RANGE(0, 1e12), .unit = "steps",
           .help = "How many steps to take: by default 1, or with `until` at most 36,000."),
    TP_ROW(EITHER, stepping, until, .table = &goal_table, .flags = TP_OPTIONAL,
           .help = "Stops after the first step in which this holds."),
    TP_ROW(EITHER, stepping, state, .table = &state_table, .help = "Adds the `state` after the last step."),
    TP_ROW(INTEGER, stepping, every, .flags = TP_OPTIONAL, TP_RANGE(1, 1e12), .unit = "steps",
           .help = "Adds `states`: one each so many steps, filtered as `state` says."),
};
static const tp_table step_table = TP_TABLE(stepping, step_rows);

static void write_state(tp_call *call) {
  tp_write_map(call->result, TP_STATE_MEMBERS);
  tp_write_state(call->result, call->playback->scene, &((const stepping *)call->arguments)->state.filter);
}

static bool refuse_states(tp_call *call) {
  return tp_fail(call->error, TP_ERROR_TOO_LARGE,
                 "every: the states would pass --max-message (%zu bytes); ask for fewer, or for packed ones. The scene "
                 "is at step %" PRIu64,
                 call->playback->options.max_message, tp_scene_step_number(call->playback->scene));
}

static bool take_step(tp_call *call, const tp_step_options *options) {
  stepping *run = call->arguments;
  tp_reactions *reactions = &call->playback->reactions;
  if (call->playback->held) return false;
  reactions->wanted = run->until.form == UNTIL_CONDITION ? &run->until.condition : NULL;
  reactions->met = false;
  bool advanced = tp_playback_advance(call->playback, options, call->error);
  reactions->wanted = NULL;
  if (!advanced) return false;
  run->job.step = tp_scene_step_number(call->playback->scene);
  run->job.done = ++run->taken == run->count || reactions->met ||
                  (run->until.form == UNTIL_ASLEEP && tp_scene_is_asleep(call->playback->scene));
  if (run->every == TP_UNSET || run->taken % run->every) return true;
  write_state(call);
  return call->result->size - call->result_start <= call->playback->options.max_message || refuse_states(call);
}

static bool finish_steps(tp_call *call) {
  const stepping *run = call->arguments;
  if (run->every != TP_UNSET) tp_write_end(call->result, run->states_mark, (size_t)(run->taken / run->every));
  tp_result_step(call);
  if (run->state.form == STATE_SWITCH && !run->state.wanted) return true;
  tp_result(call, "state");
  write_state(call);
  return true;
}

// Refuses before the first step what the present state shows to be too much.
static bool open_states(tp_call *call, stepping *run) {
  run->states_mark = tp_write_begin_list(tp_result(call, "states"));
  size_t start = call->result->size;
  write_state(call);
  size_t each = call->result->size - start, count = (size_t)(run->count / run->every);
  call->result->size = start;
  return run->until.form >= 0 || !count || each <= call->playback->options.max_message / count || refuse_states(call);
}

static bool check_named(const tp_scene *scene, const tp_condition *condition, const char *name, tp_error *error) {
  return !name || tp_condition_awaits(condition, name) || tp_require_object(scene, name, error);
}

static bool check_goal(const tp_scene *scene, const goal *until, tp_error *error) {
  if (until->form != UNTIL_CONDITION) return true;
  const tp_condition *when = &until->condition;
  bool sound = tp_condition_check(when, error) && check_named(scene, when, when->object.object, error) &&
               check_named(scene, when, when->other.object, error);
  tp_error_locate(error, error->warning_count, "until");
  return sound;
}

static bool start_steps(tp_call *call) {
  stepping *run = call->arguments;
  const tp_scene *scene = call->playback->scene;
  if (run->count == TP_UNSET) run->count = run->until.form >= 0 ? STEPS_UNTIL : 1;
  if (!check_goal(scene, &run->until, call->error) ||
      !tp_require_objects(scene, &run->state.filter.objects, call->error))
    return false;
  if (run->every != TP_UNSET && !open_states(call, run)) return false;
  uint64_t step = tp_scene_step_number(scene);
  run->job = (tp_job){take_step, finish_steps, .done = !run->count, .step = step, .last_step = step + run->count};
  call->job = &run->job;
  return true;
}

const tp_method tp_scene_step_method = {
    "scene.step", "Pauses, then takes steps at full speed. Gives the `step` reached.", &step_table,
    TP_METHOD_SCENE | TP_METHOD_PAUSES | TP_METHOD_LONG | TP_METHOD_STEPS | TP_METHOD_FOR_COPIES, start_steps};

static bool reset(tp_call *call) {
  uint64_t dropped = tp_record_count_ahead(&call->playback->history.record);
  if (!tp_playback_reset(call->playback, call->error)) return false;
  tp_result_step(call);
  tp_result_dropped_calls(call, dropped);
  return true;
}

const tp_method tp_scene_reset_method = {
    "scene.reset", "Pauses at step 0 with today's parameters, from the initial state. Drops the history.", NULL,
    TP_METHOD_SCENE | TP_METHOD_PAUSES | TP_METHOD_FOR_COPIES, reset};
