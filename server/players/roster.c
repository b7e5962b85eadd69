#include "server/players/roster.h"

#include "protocol/parse.h"
#include "protocol/scan.h"
#include "protocol/writer.h"
#include "server/memory/scope.h"
#include "server/players/pace.h"

enum { INVITE, REMOVE, REVISION, ATTEND, SCHEDULE, FINISH, PACE, WITHDRAW };

static const char *const kinds[] = {"invite", "remove", "revision", "attend", "schedule",
                                    "finish", "pace",   "withdraw", NULL};

typedef struct roster_note {
  int note;
  const char *scene, *player, *action;
  int64_t step, accepted, rank, sequence, applied, lineage, revision;
  double expiry;
  bool joined;
  uint8_t away; // TP_UNSWITCHED for a join or a part
} roster_note;

#define NUMBER(field) TP_ROW(INTEGER, roster_note, field, TP_RANGE(-1, 1e18))

static const tp_parameter note_rows[] = {
    TP_ROW(CHOICE, roster_note, note, .choices = kinds, .flags = TP_REQUIRED),
    NUMBER(step),
    NUMBER(accepted),
    NUMBER(rank),
    NUMBER(sequence),
    TP_ROW(NAME, roster_note, player, ),
    TP_ROW(NAME, roster_note, action, ),
    {.name = "arguments", .kind = TP_KIND_ANY},
    {.name = "digest", .kind = TP_KIND_ANY},
    TP_ROW(NAME, roster_note, scene, ),
    NUMBER(applied),
    NUMBER(revision),
    TP_ROW(INTEGER, roster_note, lineage, ),
    TP_ROW(REAL, roster_note, expiry, ),
    TP_ROW(SWITCH, roster_note, joined, ),
    TP_ROW(SWITCH, roster_note, away, .flags = TP_OPTIONAL),
};
static const tp_table note_table = TP_TABLE(roster_note, note_rows);

static void free_player(tp_player *player) {
  tp_player_forget_paces(player);
  tp_invitation_release(player->invitation);
}

static void drop_invitations(tp_roster *roster) {
  while (roster->players.count) free_player(&roster->players.items[--roster->players.count]);
  roster->lineage = roster->revision = 0;
}

void tp_roster_free(tp_roster *roster) {
  drop_invitations(roster);
  TP_RELEASE(roster->players);
  tp_attendance_free(&roster->attendance);
  tp_timetable_free(&roster->timetable);
  tp_buffer_free(&roster->journal);
}

tp_player *tp_roster_find(const tp_roster *roster, const char *player) {
  for (uint32_t i = 0; player && i < roster->players.count; i++)
    if (strcmp(roster->players.items[i].invitation->terms.player, player) == 0) return &roster->players.items[i];
  return NULL;
}

static void remove_player(tp_roster *roster, tp_player *player) {
  roster->revision++;
  if (!player) return;
  tp_timetable_drop_rank(&roster->timetable, player->invitation->rank);
  free_player(player);
  memmove(player, player + 1, (size_t)(roster->players.items + --roster->players.count - player) * sizeof *player);
}

// These two take over the tree.

static bool follow_invitation(tp_roster *roster, const roster_note *note, tp_value *tree, tp_error *error) {
  const tp_value *digest = tp_value_get(tree, "digest");
  if (!note->scene || !tp_value_is(digest, TP_VALUE_BYTES) || digest->count != TP_DIGEST_SIZE) {
    free(tree);
    return tp_invalid(error, "an invitation lacks its scene or its digest");
  }
  tp_invitation *invitation = tp_invitation_create(tree, tp_value_get(tree, "arguments"), note->scene, error);
  if (!invitation) return false;
  memcpy(invitation->digest, digest->bytes, TP_DIGEST_SIZE);
  invitation->expiry = note->expiry;
  invitation->rank = note->rank;
  invitation->accepted = note->sequence;
  invitation->applied = note->applied;
  bool has_room = roster->players.count < TP_MAX_PLAYERS || tp_roster_find(roster, invitation->terms.player) ||
                  tp_fail(error, TP_ERROR_TOO_LARGE, "a scene may have %d invitations; end some with player.remove",
                          TP_MAX_PLAYERS);
  if (!has_room || !(TP_RESERVE(roster->players, roster->players.count + 1) || tp_out_of_memory(error))) {
    tp_invitation_release(invitation);
    return false;
  }
  remove_player(roster, tp_roster_find(roster, invitation->terms.player));
  if (!roster->lineage) memcpy(&roster->lineage, invitation->digest, sizeof roster->lineage);
  roster->players.items[roster->players.count++] = (tp_player){.invitation = invitation};
  return true;
}

static bool follow_timed_call(tp_roster *roster, const roster_note *note, tp_value *tree, size_t size,
                              tp_error *error) {
  tp_timed_call call = {.step = (uint64_t)note->step,
                        .accepted = (uint64_t)note->accepted,
                        .rank = note->rank,
                        .sequence = note->sequence,
                        .player = tp_value_text(tp_value_get(tree, "player")),
                        .action = tp_value_text(tp_value_get(tree, "action")),
                        .arguments = tp_value_get(tree, "arguments"),
                        .note = tree,
                        .bytes = size};
  if (!tp_timetable_add(&roster->timetable, call)) {
    free(tree);
    return tp_out_of_memory(error);
  }
  tp_player *player = tp_roster_find(roster, call.player);
  if (!player || player->invitation->accepted >= call.sequence) return true;
  player->invitation->accepted = call.sequence;
  uint32_t action = 0;
  return !call.action || (tp_actions_find(&player->invitation->terms.actions, call.action, &action, error) &&
                          (tp_player_note_pace(player, action, call.step) || tp_out_of_memory(error)));
}

static void finish_first(tp_roster *roster) {
  if (!roster->timetable.calls.count) return;
  const tp_player *player = tp_roster_find(roster, roster->timetable.calls.items[0].player);
  if (player) player->invitation->applied = roster->timetable.calls.items[0].sequence;
  tp_timetable_drop_first(&roster->timetable);
}

static bool follow_plain_note(tp_roster *roster, const roster_note *note, const tp_value *tree, tp_error *error) {
  tp_player *paced = note->note == PACE ? tp_roster_find(roster, note->player) : NULL;
  if (paced) return tp_player_read_paces(paced, tp_value_get(tree, "arguments"), error);
  if (note->note == REMOVE) remove_player(roster, tp_roster_find(roster, note->player));
  const tp_player *withdrawing = note->note == WITHDRAW ? tp_roster_find(roster, note->player) : NULL;
  if (withdrawing) tp_timetable_drop_rank(&roster->timetable, withdrawing->invitation->rank);
  if (note->note == FINISH) finish_first(roster);
  if (note->note == REVISION) {
    roster->lineage = note->lineage;
    roster->revision = note->revision;
  }
  if (note->note != ATTEND) return true;
  if (!note->player) return tp_invalid(error, "a join or a part lacks its player");
  tp_standing standing = note->joined ? TP_STANDING_JOINED : TP_STANDING_PARTED;
  if (note->away != TP_UNSWITCHED) standing = note->away ? TP_STANDING_AWAY : TP_STANDING_BACK;
  return tp_attendance_add(&roster->attendance, note->player, (uint64_t)note->step, standing) ||
         tp_out_of_memory(error);
}

static bool follow(tp_roster *roster, const uint8_t *bytes, size_t size, tp_error *error) {
  tp_problem problem;
  tp_value *tree = tp_parse_msgpack(bytes, size, NULL, &problem);
  if (!tree)
    return tp_fail(error, problem.too_large ? TP_ERROR_TOO_LARGE : TP_ERROR_INVALID_ARGUMENT, "%s", problem.message);
  tp_arena arena = {0};
  roster_note note;
  bool followed = tp_read_table(&(tp_reader){&arena, error, .noun = "field"}, &note_table, tree, &note);
  if (followed && note.note == INVITE) {
    followed = follow_invitation(roster, &note, tree, error);
  } else if (followed && note.note == SCHEDULE) {
    followed = follow_timed_call(roster, &note, tree, size, error);
  } else {
    followed = followed && follow_plain_note(roster, &note, tree, error);
    free(tree);
  }
  tp_arena_free(&arena);
  return followed;
}

bool tp_roster_read(tp_roster *roster, const uint8_t *notes, size_t size, tp_error *error) {
  tp_scan scan;
  for (size_t at = 0; at < size; at += scan.size) {
    tp_scan_reset(&scan);
    bool is_whole = tp_scan_advance(&scan, notes + at, size - at, &tp_no_limits, &(tp_problem){0}) == TP_COMPLETE;
    if ((is_whole || tp_invalid(error, "it is cut off")) && follow(roster, notes + at, scan.size, error)) continue;
    tp_error_locate(error, error->warning_count, "cannot read the players");
    return false;
  }
  return true;
}

static void begin_note(tp_buffer *out, int kind, size_t member_count) {
  tp_write_map(out, 1 + member_count);
  tp_write_text_member(out, "note", kinds[kind]);
}

// The store may take the journal whenever something is allocated, so a note goes into it whole.
static void journal(tp_roster *roster, const tp_buffer *note) {
  if (!roster->is_journaled) return;
  tp_scope_defer_check();
  tp_buffer_append(&roster->journal, note->data, note->size);
  tp_scope_resume_check();
  if (roster->journal.failed) roster->is_journaled = false;
}

// Frees the note.
static bool make(tp_roster *roster, tp_buffer *note, tp_error *error) {
  bool made = note->failed ? tp_out_of_memory(error) : follow(roster, note->data, note->size, error);
  if (made) journal(roster, note);
  tp_buffer_free(note);
  return made;
}

static void write_invitation(tp_buffer *out, const tp_invitation *invitation) {
  begin_note(out, INVITE, 7);
  tp_write_text_member(out, "scene", invitation->scene);
  tp_write_text(out, "arguments");
  tp_write_value(out, invitation->source);
  tp_write_text(out, "digest");
  tp_write_bytes(out, invitation->digest, TP_DIGEST_SIZE);
  tp_write_real_member(out, "expiry", invitation->expiry);
  tp_write_integer_member(out, "rank", invitation->rank);
  tp_write_integer_member(out, "sequence", invitation->accepted);
  tp_write_integer_member(out, "applied", invitation->applied);
}

bool tp_roster_invite(tp_roster *roster, const char *scene, const tp_value *terms, const uint8_t digest[TP_DIGEST_SIZE],
                      double expiry, tp_error *error) {
  tp_invitation draft = {.scene = scene,
                         .expiry = expiry,
                         .rank = roster->revision,
                         .source = terms,
                         .accepted = TP_NO_SEQUENCE,
                         .applied = TP_NO_SEQUENCE};
  memcpy(draft.digest, digest, TP_DIGEST_SIZE);
  tp_buffer note = {0};
  write_invitation(&note, &draft);
  return make(roster, &note, error);
}

static bool make_for_player(tp_roster *roster, int kind, const char *player, tp_error *error) {
  tp_buffer note = {0};
  begin_note(&note, kind, 1);
  tp_write_text_member(&note, "player", player);
  return make(roster, &note, error);
}

bool tp_roster_remove(tp_roster *roster, const char *player, tp_error *error) {
  return make_for_player(roster, REMOVE, player, error);
}

bool tp_roster_withdraw(tp_roster *roster, const char *player, tp_error *error) {
  return make_for_player(roster, WITHDRAW, player, error);
}

static void write_attendance(tp_buffer *out, const char *player, uint64_t step, tp_standing standing) {
  begin_note(out, ATTEND, 3);
  tp_write_text_member(out, "player", player);
  tp_write_integer_member(out, "step", (int64_t)step);
  if (standing == TP_STANDING_AWAY || standing == TP_STANDING_BACK)
    tp_write_boolean_member(out, "away", standing == TP_STANDING_AWAY);
  else
    tp_write_boolean_member(out, "joined", standing == TP_STANDING_JOINED);
}

bool tp_roster_attend(tp_roster *roster, const char *player, uint64_t step, tp_standing standing, tp_error *error) {
  tp_buffer note = {0};
  write_attendance(&note, player, step, standing);
  return make(roster, &note, error);
}

bool tp_roster_schedule(tp_roster *roster, const tp_timed_call *call, tp_error *error) {
  tp_buffer note = {0};
  begin_note(&note, SCHEDULE, call->player ? 7 : 4);
  tp_write_integer_member(&note, "step", (int64_t)call->step);
  tp_write_integer_member(&note, "accepted", (int64_t)call->accepted);
  tp_write_integer_member(&note, "rank", call->rank);
  tp_write_text(&note, "arguments");
  tp_write_value(&note, call->arguments);
  if (call->player) {
    tp_write_integer_member(&note, "sequence", call->sequence);
    tp_write_text_member(&note, "player", call->player);
    tp_write_text_member(&note, "action", call->action);
  }
  return make(roster, &note, error);
}

// It must not fail, since the call has been made. So the note is not built, which would take memory.
void tp_roster_finish_first(tp_roster *roster) {
  static const char note[] = "\x81\xa4note\xa6"
                             "finish";
  finish_first(roster);
  journal(roster, &(tp_buffer){(uint8_t *)note, .size = sizeof note - 1});
}

void tp_roster_branch(tp_roster *roster, uint64_t first_step_ahead, uint64_t present_step) {
  if (tp_attendance_drop_since(&roster->attendance, first_step_ahead)) roster->is_journaled = false;
  if (tp_timetable_drop_since(&roster->timetable, present_step + 1)) roster->is_journaled = false;
}

void tp_roster_forget_paces(tp_roster *roster) {
  for (uint32_t i = 0; i < roster->players.count; i++) {
    if (roster->players.items[i].paces) roster->is_journaled = false;
    tp_player_forget_paces(&roster->players.items[i]);
  }
}

void tp_roster_restart(tp_roster *roster) {
  tp_attendance_drop_since(&roster->attendance, 0);
  tp_timetable_drop_since(&roster->timetable, 0);
  roster->is_journaled = false;
}

static bool is_for(const tp_roster *roster, const char *scene) {
  for (uint32_t i = 0; i < roster->players.count; i++)
    if (strcmp(roster->players.items[i].invitation->scene, scene) != 0) return false;
  return true;
}

bool tp_roster_inherit(tp_roster *roster, const tp_roster *old, const char *scene, bool trusted, tp_error *error) {
  bool is_outdated = old && old->lineage == roster->lineage && old->revision >= roster->revision;
  if (roster->lineage && trusted && is_for(roster, scene) && !is_outdated) return true;
  drop_invitations(roster);
  if (!old || !old->lineage) {
    tp_attendance_free(&roster->attendance);
    return true;
  }
  if (!TP_RESERVE(roster->players, old->players.count)) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < old->players.count; i++)
    roster->players.items[roster->players.count++] =
        (tp_player){.invitation = tp_invitation_retain(old->players.items[i].invitation)};
  roster->lineage = old->lineage;
  roster->revision = old->revision;
  return true;
}

static void write_player(tp_buffer *out, const tp_player *player) {
  write_invitation(out, player->invitation);
  if (!player->paces) return;
  begin_note(out, PACE, 2);
  tp_write_text_member(out, "player", player->invitation->terms.player);
  tp_write_text(out, "arguments");
  tp_player_write_paces(player, out);
}

void tp_roster_write(const tp_roster *roster, tp_roster_part part, tp_buffer *out) {
  if (part >= TP_ROSTER_ALL && roster->lineage) {
    for (uint32_t i = 0; i < roster->players.count; i++) write_player(out, &roster->players.items[i]);
    begin_note(out, REVISION, 2);
    tp_write_integer_member(out, "lineage", roster->lineage);
    tp_write_integer_member(out, "revision", roster->revision);
  }
  for (uint32_t i = 0; part >= TP_ROSTER_ATTENDANCE && i < roster->attendance.entries.count; i++) {
    const tp_attendance_entry *entry = &roster->attendance.entries.items[i];
    write_attendance(out, entry->player, entry->step, entry->standing);
  }
  for (uint32_t i = 0; i < roster->timetable.calls.count; i++)
    tp_write_value(out, roster->timetable.calls.items[i].note);
}
