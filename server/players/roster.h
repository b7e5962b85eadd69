// A scene's roster: its invitations, who has joined, and the calls that wait for their step. It lies outside the
// history. Each change to it is a *note*, a MessagePack map, and a run of notes is how it is saved and stored.
#pragma once

#include "protocol/buffer.h"
#include "server/players/attendance.h"
#include "server/players/invitation.h"
#include "server/players/timetable.h"

enum { TP_MAX_PLAYERS = 1024 };

typedef struct tp_player {
  tp_invitation *invitation;
  struct tp_action_pace **paces; // for each action; NULL until the first input
  bool is_leaving;               // it will be away once its waiting inputs have run. This is in no note
} tp_player;

// Start it zeroed.
typedef struct tp_roster {
  TP_ARRAY(tp_player) players;
  int64_t lineage;  // the same in all copies of one roster; 0 until the first invitation
  int64_t revision; // rises with each invitation and removal
  tp_attendance attendance;
  tp_timetable timetable;
  bool is_journaled; // the store has the roster as it was before the notes in `journal`
  tp_buffer journal;
} tp_roster;

void tp_roster_free(tp_roster *roster);

tp_player *tp_roster_find(const tp_roster *roster, const char *player); // NULL if there is none

// Each of these makes a note. If one fails, nothing has changed.
bool tp_roster_invite(tp_roster *roster, const char *scene, const tp_value *terms, const uint8_t digest[TP_DIGEST_SIZE],
                      double expiry, tp_error *error);
bool tp_roster_remove(tp_roster *roster, const char *player, tp_error *error);
bool tp_roster_withdraw(tp_roster *roster, const char *player, tp_error *error); // its inputs that wait
bool tp_roster_attend(tp_roster *roster, const char *player, uint64_t step, tp_standing standing, tp_error *error);
bool tp_roster_schedule(tp_roster *roster, const tp_timed_call *call, tp_error *error); // copies all

// The first of the timetable has been run, or has failed.
void tp_roster_finish_first(tp_roster *roster);

// The run goes another way from that step on, so that its joins and parts from there have not happened. Nor have the
// timed calls been accepted that came after `present_step`.
void tp_roster_branch(tp_roster *roster, uint64_t first_step_ahead, uint64_t present_step);

// For when the scene's steps go back.
void tp_roster_forget_paces(tp_roster *roster);

// For step 0 of a new run.
void tp_roster_restart(tp_roster *roster);

// Gives a new scene's roster the invitations of the scene that it replaces, unless its own are newer. Those of its own
// count only if they are `trusted` and were made for a scene of that name. `old` may be NULL.
bool tp_roster_inherit(tp_roster *roster, const tp_roster *old, const char *scene, bool trusted, tp_error *error);

// What tp_roster_write writes; each includes those before it.
typedef enum tp_roster_part { TP_ROSTER_TIMETABLE, TP_ROSTER_ATTENDANCE, TP_ROSTER_ALL } tp_roster_part;

// Appends the notes that make an empty roster into this one.
void tp_roster_write(const tp_roster *roster, tp_roster_part part, tp_buffer *out);

// Follows a run of notes, which may hold anything.
bool tp_roster_read(tp_roster *roster, const uint8_t *notes, size_t size, tp_error *error);
