#include "server/host/participants.h"

#include "server/host/invitations.h"
#include "server/playback/players.h"

#include <inttypes.h>
#include <stdio.h>

// In seconds, after a join or a part that found no memory.
static const double RETRY_INTERVAL = 1;

static tp_presence *presence_of(const tp_hosted_scene *hosted) { return (tp_presence *)&hosted->streams.presence; }

static void drop_peer(tp_hosted_scene *hosted, tp_participant *participant, uint32_t index, double now) {
  tp_peer_release(participant->peers.items[index]);
  participant->peers.items[index] = participant->peers.items[--participant->peers.count];
  if (participant->peers.count || !participant->invitation) return;
  participant->is_cut_off = true;
  participant->leaving_time = now + participant->invitation->terms.linger;
  tp_presence_touch(presence_of(hosted), participant);
  hosted->settling_time = 0;
}

static void end_invitation(tp_hosted_scene *hosted, tp_participant *participant) {
  tp_host_withdraw_invitation(hosted->host, participant->invitation);
  // Its connections end with the reason. After a move, a client that comes back then resumes its streams.
  tp_streams_close_those_of(&hosted->streams, participant);
  while (participant->peers.count) drop_peer(hosted, participant, 0, tp_now());
  tp_invitation_release(participant->invitation);
  participant->invitation = NULL;
  hosted->has_endings = true;
}

// Looks from `*index` on, and around, since the participants are mostly in the roster's order.
static tp_participant *find_invited(const tp_presence *presence, const char *name, uint32_t *index) {
  for (uint32_t i = 0; i < presence->participants.count; i++, ++*index) {
    *index %= presence->participants.count;
    tp_participant *participant = presence->participants.items[*index];
    if (participant->invitation && strcmp(participant->name, name) == 0) return participant;
  }
  return NULL;
}

// A roster that was read again has its own copy of an invitation. Connections hold the first, so that one stays.
static void keep_first_copy(tp_player *player, tp_invitation *first) {
  if (player->invitation == first) return;
  first->accepted = player->invitation->accepted;
  first->applied = player->invitation->applied;
  tp_invitation_release(player->invitation);
  player->invitation = tp_invitation_retain(first);
}

// Others only look on or edit, and no rule hears of them.
static bool plays(const tp_invitation *invitation) {
  return invitation->role == TP_ROLE_PLAYER || invitation->terms.actions.values.count;
}

static bool follow_player(tp_hosted_scene *hosted, tp_player *player, uint32_t *index) {
  tp_presence *presence = presence_of(hosted);
  tp_invitation *invitation = player->invitation;
  tp_participant *participant = find_invited(presence, invitation->terms.player, index);
  if (participant && memcmp(participant->invitation->digest, invitation->digest, TP_DIGEST_SIZE) == 0) {
    keep_first_copy(player, participant->invitation);
    participant->is_on_roster = true;
    return true;
  }
  if (participant) {
    bool is_new_player = plays(invitation) && !plays(participant->invitation);
    end_invitation(hosted, participant);
    if (is_new_player) participant->has_arrived = participant->is_cut_off = false;
  } else {
    participant = tp_presence_add(presence, invitation->terms.player, invitation->role);
    if (!participant) return false;
    participant->leaving_time = tp_now() + invitation->terms.linger;
  }
  participant->invitation = tp_invitation_retain(invitation);
  participant->role = invitation->role;
  participant->is_on_roster = true;
  tp_presence_touch(presence, participant);
  tp_host_list_invitation(hosted->host, invitation);
  return true;
}

bool tp_hosted_follow_roster(tp_hosted_scene *hosted) {
  tp_presence *presence = presence_of(hosted);
  tp_roster *roster = hosted->playback ? tp_playback_roster(hosted->playback) : NULL;
  bool followed = true;
  for (uint32_t i = 0; i < presence->participants.count; i++) presence->participants.items[i]->is_on_roster = false;
  for (uint32_t i = 0, index = 0; roster && i < roster->players.count; i++)
    followed &= follow_player(hosted, &roster->players.items[i], &index);
  for (uint32_t i = presence->participants.count; i--;) {
    tp_participant *participant = presence->participants.items[i];
    if (!participant->invitation || participant->is_on_roster) continue;
    end_invitation(hosted, participant);
    tp_presence_remove(presence, i);
  }
  hosted->settling_time = 0;
  return followed;
}

static bool has_peer(const tp_participant *participant, const tp_peer *peer) {
  for (uint32_t i = 0; i < participant->peers.count; i++)
    if (participant->peers.items[i] == peer) return true;
  return false;
}

static bool is_invited_here(const tp_hosted_scene *hosted, const tp_request *request) {
  return request->invitation && !hosted->space;
}

tp_participant *tp_hosted_find_participant(const tp_hosted_scene *hosted, const tp_request *request) {
  const tp_presence *presence = presence_of(hosted);
  const tp_invitation *invitation = is_invited_here(hosted, request) ? request->invitation : NULL;
  for (uint32_t i = 0; i < presence->participants.count; i++) {
    tp_participant *participant = presence->participants.items[i];
    if (participant->invitation == invitation && (invitation || has_peer(participant, request->message.peer)))
      return participant;
  }
  return NULL;
}

static bool add_peer(tp_hosted_scene *hosted, tp_participant *participant, tp_peer *peer) {
  if (has_peer(participant, peer)) return true;
  if (!TP_PUSH(participant->peers, peer)) return false;
  tp_peer_retain(peer);
  if (participant->peers.count == 1) tp_presence_touch(presence_of(hosted), participant);
  if (peer->gone) hosted->has_departures = true;
  return true;
}

static bool is_taken(const tp_presence *presence, const char *name) {
  for (uint32_t i = 0; i < presence->participants.count; i++)
    if (strcmp(presence->participants.items[i]->name, name) == 0) return true;
  return false;
}

tp_participant *tp_hosted_participant(tp_hosted_scene *hosted, const tp_request *request, tp_error *error) {
  tp_participant *participant = tp_hosted_find_participant(hosted, request);
  if (participant) return participant;
  tp_presence *presence = presence_of(hosted);
  tp_peer *peer = request->message.peer;
  const char *wanted = request->invitation ? request->invitation->terms.player : peer->name;
  char name[TP_MAX_NAME + sizeof " 18446744073709551615"];
  (void)snprintf(name, sizeof name, "%s %" PRIu64, wanted ? wanted : "guest", peer->id);
  if (!is_invited_here(hosted, request))
    participant = tp_presence_add(presence, wanted && !is_taken(presence, wanted) ? wanted : name, request->role);
  if (participant && add_peer(hosted, participant, peer)) return participant;
  if (participant) tp_presence_remove(presence, presence->participants.count - 1);
  return (void)tp_out_of_memory(error), NULL;
}

tp_participant *tp_hosted_welcome(tp_hosted_scene *hosted, const tp_request *request, double now) {
  tp_participant *participant = is_invited_here(hosted, request) ? tp_hosted_find_participant(hosted, request) : NULL;
  if (!participant) return NULL;
  if (!participant->has_arrived || participant->is_cut_off) hosted->settling_time = 0;
  participant->has_arrived = true;
  participant->is_cut_off = false;
  if (request->is_lasting && add_peer(hosted, participant, request->message.peer)) return participant;
  participant->leaving_time = now + participant->invitation->terms.linger;
  hosted->settling_time = fmin(hosted->settling_time, participant->leaving_time);
  return participant;
}

void tp_hosted_drop_departed(tp_hosted_scene *hosted, double now) {
  tp_presence *presence = presence_of(hosted);
  for (uint32_t i = presence->participants.count; i--;) {
    tp_participant *participant = presence->participants.items[i];
    for (uint32_t j = participant->peers.count; j--;)
      if (participant->peers.items[j]->gone) drop_peer(hosted, participant, j, now);
    if (participant->invitation || participant->peers.count) continue;
    tp_streams_close_those_of(&hosted->streams, participant);
    tp_presence_remove(presence, i);
  }
}

void tp_hosted_restart_linger(tp_hosted_scene *hosted, double now) {
  const tp_presence *presence = presence_of(hosted);
  for (uint32_t i = 0; i < presence->participants.count; i++) {
    tp_participant *participant = presence->participants.items[i];
    if (participant->invitation) participant->leaving_time = now + participant->invitation->terms.linger;
  }
}

static tp_standing standing_of(tp_hosted_scene *hosted, const char *player) {
  return tp_attendance_standing(&tp_playback_roster(hosted->playback)->attendance, player);
}

static bool has_joined(tp_hosted_scene *hosted, const char *player) {
  return standing_of(hosted, player) != TP_STANDING_PARTED;
}

// Passes on whether it was made.
static bool note_change(tp_hosted_scene *hosted, bool made, double now) {
  hosted->edits++;
  hosted->durability.has_changes = true;
  if (!made) hosted->settling_time = fmin(hosted->settling_time, now + RETRY_INTERVAL);
  return made;
}

bool tp_hosted_remove_player(tp_hosted_scene *hosted, const char *player, tp_error *error) {
  tp_playback *playback = hosted->playback;
  bool joined = has_joined(hosted, player), takes = tp_playback_takes_players(playback);
  // One who has joined parts in the next settling, and so does one whose objects have to wait for that.
  if (!joined && !takes &&
      !tp_roster_attend(tp_playback_roster(playback), player, tp_playback_step(playback), TP_STANDING_JOINED, error))
    return false;
  if (!joined && takes && !note_change(hosted, tp_playback_clear_player(playback, player), tp_now()))
    return tp_out_of_memory(error);
  if (!tp_roster_remove(tp_playback_roster(playback), player, error)) return false;
  tp_hosted_follow_roster(hosted);
  return true;
}

static void settle_one(tp_hosted_scene *hosted, tp_participant *participant, double now) {
  tp_playback *playback = hosted->playback;
  const char *name = participant->name;
  bool lingers = !participant->peers.count && now < participant->leaving_time;
  bool has_gone = !participant->peers.count && !lingers, is_player = plays(participant->invitation);
  if (has_gone && participant->has_arrived && !is_player)
    note_change(hosted, tp_playback_clear_player(playback, name), now);
  if (has_gone) participant->has_arrived = false;
  if (lingers) hosted->settling_time = fmin(hosted->settling_time, participant->leaving_time);
  tp_standing standing = standing_of(hosted, name);
  if (!standing && is_player && participant->has_arrived && note_change(hosted, tp_playback_join(playback, name), now))
    standing = TP_STANDING_JOINED;
  if (!standing) return;
  bool parts = has_gone || !is_player, is_away = parts || participant->is_cut_off || !participant->has_arrived;
  bool is_news = is_away != (standing == TP_STANDING_AWAY);
  if (!tp_playback_put_off_absence(playback, name, is_away && is_news && !parts) && is_news)
    note_change(hosted, tp_playback_note_absence(playback, name, is_away), now);
  if (parts) note_change(hosted, tp_playback_part(playback, name), now);
}

// Takes out an invitation that has expired, once its player has parted. Returns whether it did.
static bool drop_if_expired(tp_hosted_scene *hosted, const tp_participant *participant, double now) {
  double left = tp_invitation_time_left(participant->invitation);
  if (left > 0) hosted->settling_time = fmin(hosted->settling_time, now + left);
  if (left > 0 || participant->has_arrived || has_joined(hosted, participant->name)) return false;
  char name[TP_MAX_NAME + 1];
  (void)snprintf(name, sizeof name, "%s", participant->name);
  return note_change(hosted, tp_hosted_remove_player(hosted, name, &(tp_error){0}), now);
}

// Those who are in the scene's run, but no longer on its roster.
static void part_the_uninvited(tp_hosted_scene *hosted, double now) {
  tp_roster *roster = tp_playback_roster(hosted->playback);
  for (uint32_t i = 0; i < roster->attendance.entries.count; i++) {
    char name[TP_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%s", roster->attendance.entries.items[i].player);
    if (tp_roster_find(roster, name) || !has_joined(hosted, name)) continue;
    if (!note_change(hosted, tp_playback_part(hosted->playback, name), now)) return;
    hosted->settling_time = 0; // the entries may have moved, so they get another look
  }
}

double tp_hosted_settling_time(const tp_hosted_scene *hosted) {
  if (!hosted->playback || !tp_playback_takes_players(hosted->playback)) return INFINITY;
  return hosted->settled_jumps == tp_playback_jumps(hosted->playback) ? hosted->settling_time : 0;
}

void tp_hosted_settle_players(tp_hosted_scene *hosted, double now) {
  if (now < tp_hosted_settling_time(hosted)) return;
  hosted->settling_time = INFINITY;
  hosted->settled_jumps = tp_playback_jumps(hosted->playback);
  const tp_presence *presence = presence_of(hosted);
  tp_scope scope = {.account = hosted->account};
  tp_scope_enter(&scope);
  part_the_uninvited(hosted, now);
  for (uint32_t i = 0; i < presence->participants.count && tp_playback_takes_players(hosted->playback); i++) {
    tp_participant *participant = presence->participants.items[i];
    if (!participant->invitation) continue;
    settle_one(hosted, participant, now);
    if (drop_if_expired(hosted, participant, now)) break;
  }
  tp_scope_leave(&scope);
}

void tp_hosted_drop_participants(tp_hosted_scene *hosted) {
  tp_presence *presence = presence_of(hosted);
  while (presence->participants.count) tp_presence_remove(presence, presence->participants.count - 1);
}
