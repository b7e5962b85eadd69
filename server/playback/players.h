// What players do to a scene: they join and part, and their inputs run before the steps that they name. Each of those
// is a recorded call that holds all that it needs, so it replays without the roster.
#pragma once

#include "server/playback/playback.h"
#include "server/players/roster.h"

tp_roster *tp_playback_roster(tp_playback *playback);

// Whether joins and parts can be made now. They wait while the scene is held, is being rebuilt or has calls ahead.
bool tp_playback_takes_players(const tp_playback *playback);

// Raise `join`, or `part`, for the rules. False if that could not be done, for want of memory.
bool tp_playback_join(tp_playback *playback, const char *player);
bool tp_playback_part(tp_playback *playback, const char *player); // then removes its objects

// Removes the objects whose `owner` it is.
bool tp_playback_clear_player(tp_playback *playback, const char *player);

// Checks `at`, which may be TP_UNSET, and gives the step before which a call is to run. Adds `step` and `late` to the
// result. With `at`, a player's input runs no sooner than those of its `rank` that wait.
bool tp_playback_choose_step(const tp_playback *playback, tp_call *call, int64_t at, int64_t rank, uint64_t *step);

// A whole call of `scene.batch` with `at`.
bool tp_playback_schedule_batch(tp_playback *playback, tp_call *call);

// Makes the timed calls that are due before the next step. One that is refused becomes the event `failed`. False when
// memory runs out.
bool tp_playback_run_timetable(tp_playback *playback, tp_error *error);

// Not for clients: the recorded calls.
extern const tp_method tp_join_method, tp_part_method, tp_clear_player_method, tp_action_method;

// Raises `away` or `back` for one who has joined, as a recorded call.
extern const tp_method tp_away_method, tp_back_method;
bool tp_playback_note_absence(tp_playback *playback, const char *player, bool is_away);

// Inputs that ran after `away` would undo what its rules do. So if the player `is_leaving` and some of them wait, this
// is true, and the event follows the last of them.
bool tp_playback_put_off_absence(tp_playback *playback, const char *name, bool is_leaving);

// Whether it is the recorded call of one of the four events of players.
bool tp_announces_player(const tp_method *method);
