#include "server/playback/players.h"

#include "server/edits/edits.h"
#include "server/edits/untie.h"
#include "server/memory/scope.h"
#include "server/playback/internal.h"
#include "server/players/witness.h"

#include <inttypes.h>

static const double MOST_SECONDS_AHEAD = 2;
enum { MOST_WAITING_BYTES = 64 << 20 };

typedef struct player_arguments {
  const char *player;
  bool with_dependents;
} player_arguments;

static const tp_parameter player_rows[] = {
    TP_ROW(NAME, player_arguments, player, .flags = TP_REQUIRED),
    TP_ROW(SWITCH, player_arguments, with_dependents, ),
};
static const tp_table player_table = TP_TABLE(player_arguments, player_rows);

static bool announce(tp_call *call) {
  call->editing->announced = ((const player_arguments *)call->arguments)->player;
  const tp_method *method = call->method;
  call->editing->announcement = method == &tp_join_method   ? TP_EVENT_JOIN
                                : method == &tp_part_method ? TP_EVENT_PART
                                : method == &tp_away_method ? TP_EVENT_AWAY
                                                            : TP_EVENT_BACK;
  return true;
}

const tp_method tp_join_method = {"player.join", NULL, &player_table, TP_METHOD_RECORDED, announce};
const tp_method tp_part_method = {"player.part", NULL, &player_table, TP_METHOD_RECORDED, announce};
const tp_method tp_away_method = {"player.away", NULL, &player_table, TP_METHOD_RECORDED, announce};
const tp_method tp_back_method = {"player.back", NULL, &player_table, TP_METHOD_RECORDED, announce};

bool tp_announces_player(const tp_method *method) { return method->run == announce; }

static bool is_owned(const tp_definition *definition, const char *player) {
  return definition->parameters->owner && strcmp(definition->parameters->owner, player) == 0;
}

// Those of the simulation come first, and then those that only the document still has.
typedef struct owned_walk {
  const tp_scene *scene;
  const char *player;
  const tp_object *object;
  bool in_document;
} owned_walk;

static bool next_owned(owned_walk *walk) {
  while (!walk->in_document && (walk->object = tp_scene_next(walk->scene, walk->object)))
    if (is_owned(tp_object_definition(walk->object), walk->player)) return true;
  walk->in_document = true;
  while ((walk->object = tp_scene_next_authored(walk->scene, walk->object)))
    if (!tp_object_definition(walk->object) && is_owned(tp_object_authored(walk->object), walk->player)) return true;
  return false;
}

static bool clear_player(tp_call *call) {
  const player_arguments *given = call->arguments;
  for (owned_walk walk = {call->editing->scene, .player = given->player}; next_owned(&walk);)
    if (!tp_remove_untied(call, walk.object, given->with_dependents)) return false;
  return true;
}

const tp_method tp_clear_player_method = {"player.clear", NULL, &player_table, TP_METHOD_RECORDED, clear_player};

static bool run_action(tp_call *call) { return tp_scene_batch_method.run(call); }

const tp_method tp_action_method = {"player.act", NULL, &tp_batch_table, TP_METHOD_RECORDED | TP_METHOD_SIMULATED,
                                    run_action};

tp_roster *tp_playback_roster(tp_playback *playback) { return &playback->roster; }

bool tp_playback_takes_players(const tp_playback *playback) {
  return playback->scene && !playback->held && !tp_record_has_future(&playback->history.record);
}

static bool make_call(tp_playback *playback, const tp_method *method, const tp_value *arguments, tp_error *error) {
  tp_arena arena = {0};
  tp_buffer result = {0};
  tp_call call = {method, arguments, &arena, &result, .error = error};
  bool made = tp_playback_edit(playback, &call);
  tp_buffer_free(&result);
  tp_arena_free(&arena);
  return made;
}

static bool call_for_player(tp_playback *playback, const tp_method *method, const char *player, bool with_dependents) {
  tp_member members[] = {{"player", {TP_VALUE_STRING, (uint32_t)strlen(player), .string = player}},
                         {"with_dependents", {TP_VALUE_BOOLEAN, .boolean = true}}};
  tp_error error = {0};
  bool made = playback->scene &&
              make_call(playback, method, &(tp_value){TP_VALUE_MAP, 1 + with_dependents, .members = members}, &error);
  tp_error_clear(&error);
  return made;
}

static bool attend(tp_playback *playback, const char *player, tp_standing standing) {
  return tp_roster_attend(&playback->roster, player, playback->step, standing, &(tp_error){0});
}

bool tp_playback_join(tp_playback *playback, const char *player) {
  return call_for_player(playback, &tp_join_method, player, false) && attend(playback, player, TP_STANDING_JOINED);
}

static bool has_waiting_inputs(const tp_playback *playback, const tp_player *player) {
  return tp_timetable_last_step(&playback->roster.timetable, player->invitation->rank) > 0;
}

bool tp_playback_put_off_absence(tp_playback *playback, const char *name, bool is_leaving) {
  tp_player *player = tp_roster_find(&playback->roster, name);
  return player && (player->is_leaving = is_leaving && has_waiting_inputs(playback, player));
}

bool tp_playback_note_absence(tp_playback *playback, const char *player, bool is_away) {
  tp_playback_put_off_absence(playback, player, false);
  return call_for_player(playback, is_away ? &tp_away_method : &tp_back_method, player, false) &&
         attend(playback, player, is_away ? TP_STANDING_AWAY : TP_STANDING_BACK);
}

bool tp_playback_clear_player(tp_playback *playback, const char *player) {
  if (!next_owned(&(owned_walk){playback->scene, .player = player})) return true;
  return call_for_player(playback, &tp_clear_player_method, player, false) ||
         call_for_player(playback, &tp_clear_player_method, player, true);
}

bool tp_playback_part(tp_playback *playback, const char *player) {
  const tp_player *invited = tp_roster_find(&playback->roster, player);
  if (invited && has_waiting_inputs(playback, invited) &&
      !tp_roster_withdraw(&playback->roster, player, &(tp_error){0}))
    return false;
  return call_for_player(playback, &tp_part_method, player, false) && tp_playback_clear_player(playback, player) &&
         attend(playback, player, TP_STANDING_PARTED);
}

bool tp_playback_choose_step(const tp_playback *playback, tp_call *call, int64_t at, int64_t rank, uint64_t *step) {
  if (!tp_playback_check_unheld(playback, call->error)) return false;
  if (tp_record_has_future(&playback->history.record))
    return tp_fail(
        call->error, TP_ERROR_BUSY,
        "the scene has been sought back, and replays its recorded calls; step past them, or drop them with an "
        "edit");
  uint64_t next = playback->step + 1;
  uint64_t last = next + (uint64_t)(MOST_SECONDS_AHEAD * tp_scene_settings(playback->scene)->step_rate) - 1;
  bool late = at != TP_UNSET && (uint64_t)at < next;
  *step = at == TP_UNSET || late ? next : (uint64_t)at;
  if (*step > last && *step > next)
    return tp_invalid(call->error, "at: %" PRIu64 " is more than %g s ahead of the scene, which is at step %" PRIu64,
                      *step, MOST_SECONDS_AHEAD, playback->step);
  if (playback->roster.timetable.bytes > MOST_WAITING_BYTES)
    return tp_fail(call->error, TP_ERROR_BUSY, "%d MiB of calls wait for their steps already",
                   MOST_WAITING_BYTES >> 20);
  uint64_t waiting =
      at == TP_UNSET || rank == TP_BATCH_RANK ? 0 : tp_timetable_last_step(&playback->roster.timetable, rank);
  late |= waiting > *step;
  if (waiting > *step) *step = waiting;
  tp_write_integer(tp_result(call, "step"), (int64_t)*step);
  tp_write_boolean(tp_result(call, "late"), late);
  return true;
}

static bool check_lasting(const tp_value *calls, tp_error *error) {
  for (uint32_t i = 0; i < calls->count; i++) {
    const tp_value *transient = tp_value_get(tp_value_get(tp_value_at(calls, i), "arguments"), "transient");
    if (tp_value_is(transient, TP_VALUE_BOOLEAN) && transient->boolean)
      return tp_invalid(error, "calls[%u]: a batch with \"at\" may outlast its connection, so it cannot be transient",
                        i);
  }
  return true;
}

static bool schedule_batch(tp_playback *playback, tp_call *call) {
  const tp_value *calls = tp_value_get(call->given, "calls");
  tp_timed_call timed = {.accepted = playback->step,
                         .rank = TP_BATCH_RANK,
                         .arguments = &(tp_value){TP_VALUE_MAP, 1, .members = &(tp_member){"calls", *calls}}};
  if (((const tp_batch_arguments *)call->arguments)->keep)
    return tp_invalid(call->error, "keep: a batch with \"at\" belongs to that step, so it cannot be kept");
  return tp_check_batch(call->given, call->arena, call->error) && check_lasting(calls, call->error) &&
         tp_playback_choose_step(playback, call, ((const tp_batch_arguments *)call->arguments)->at, timed.rank,
                                 &timed.step) &&
         (tp_scope_commit() || tp_out_of_memory(call->error)) &&
         tp_roster_schedule(&playback->roster, &timed, call->error);
}

bool tp_playback_schedule_batch(tp_playback *playback, tp_call *call) {
  return tp_call_end(call, tp_call_begin(call) && schedule_batch(playback, call));
}

static void note_failure(tp_playback *playback, const tp_timed_call *timed, const tp_error *problem) {
  const tp_player *player = tp_roster_find(&playback->roster, timed->player);
  tp_sight sight = tp_sight_of(playback->scene, player ? tp_invitation_view(player->invitation) : NULL, NULL);
  bool may_be_cut = sight.limit_count && strlen(problem->message) + 8 >= sizeof problem->message;
  tp_event_log_add_failure(&playback->reactions.log, timed, problem->message,
                           may_be_cut || tp_quotes_hidden_name(&sight, problem->message));
}

static bool note_put_off_absences(tp_playback *playback) {
  for (uint32_t i = 0; i < playback->roster.players.count; i++) {
    const tp_player *player = &playback->roster.players.items[i];
    if (player->is_leaving && !has_waiting_inputs(playback, player) && tp_playback_takes_players(playback) &&
        !tp_playback_note_absence(playback, player->invitation->terms.player, true))
      return false;
  }
  return true;
}

bool tp_playback_run_timetable(tp_playback *playback, tp_error *error) {
  for (const tp_timed_call *timed; (timed = tp_timetable_due(&playback->roster.timetable, playback->step + 1));) {
    if (tp_record_has_future(&playback->history.record)) break;
    tp_error problem = {0};
    bool made =
        make_call(playback, timed->player ? &tp_action_method : &tp_scene_batch_method, timed->arguments, &problem);
    bool is_cut_short = !made && (!playback->scene || tp_scope_stopped());
    if (!made && !is_cut_short) note_failure(playback, timed, &problem);
    tp_error_clear(&problem);
    if (is_cut_short) return tp_out_of_memory(error);
    tp_roster_finish_first(&playback->roster);
  }
  return note_put_off_absences(playback) || tp_out_of_memory(error);
}
