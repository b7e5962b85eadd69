// The methods that invite and remove players, and that take their inputs.
#include "server/host/participants.h"
#include "server/methods/table.h"
#include "server/playback/players.h"
#include "server/players/names.h"
#include "server/players/pace.h"
#include "server/schema/suggest.h"

#include <inttypes.h>
#include <openssl/crypto.h>

enum { INVITES = TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_UNINVITED, MOST_TERMS_BYTES = 1 << 20 };

// The invitations go with the save of a held scene, so they must not change after it.
static bool check_changeable(const tp_call *call) {
  return tp_playback_check_unheld(tp_call_hosted_scene(call)->playback, call->error);
}

static bool issue_token(tp_call *call, char token[TP_INVITATION_TOKEN_SIZE]) {
  tp_hosted_scene *hosted = tp_call_hosted_scene(call);
  double expires = ((const tp_invitation_terms *)call->arguments)->expires;
  uint8_t digest[TP_DIGEST_SIZE];
  if (!tp_token_make(token) || !tp_token_digest_of(token, strlen(token), digest))
    return tp_fail(call->error, TP_ERROR_INTERNAL, "the system gave no random bytes for a token");
  tp_write_text(tp_result(call, "token"), token);
  return (tp_scope_commit() || tp_out_of_memory(call->error)) &&
         tp_roster_invite(tp_playback_roster(hosted->playback), hosted->name, call->given, digest,
                          tp_given(expires) ? tp_calendar_time() + expires : 0, call->error) &&
         (tp_hosted_follow_roster(hosted) || tp_out_of_memory(call->error));
}

static bool invite(tp_call *call) {
  if (((const tp_request *)call->host)->bytes > MOST_TERMS_BYTES)
    return tp_fail(call->error, TP_ERROR_TOO_LARGE, "actions: an invitation may take 1 MiB; add meshes with mesh.add");
  char token[TP_INVITATION_TOKEN_SIZE];
  tp_playback *playback = tp_call_hosted_scene(call)->playback;
  bool invited = check_changeable(call) && tp_invitation_terms_check(call->arguments, call->given, call->error) &&
                 tp_invitation_check_names(call->arguments, call->given, tp_playback_scene(playback),
                                           tp_playback_roster(playback), call->error) &&
                 issue_token(call, token);
  OPENSSL_cleanse(token, sizeof token);
  return invited;
}

static const tp_method inviting = {"player.invite", "Gives a `token` that opens this one scene to one player.",
                                   &tp_invitation_terms_table, INVITES | TP_METHOD_ADDS, invite};

typedef struct removal {
  const char *player;
} removal;

static bool remove_player(tp_call *call) {
  tp_hosted_scene *hosted = tp_call_hosted_scene(call);
  const tp_roster *roster = tp_playback_roster(hosted->playback);
  const char *name = ((const removal *)call->arguments)->player;
  tp_write_integer(tp_result(call, "step"), (int64_t)tp_playback_step(hosted->playback));
  if (tp_roster_find(roster, name)) return check_changeable(call) && tp_hosted_remove_player(hosted, name, call->error);
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  for (uint32_t i = 0; i < roster->players.count; i++)
    tp_suggestion_offer(&suggestion, roster->players.items[i].invitation->terms.player);
  return tp_fail(call->error, TP_ERROR_NOT_FOUND, "player: \"%s\" is not invited%s", name,
                 tp_suggestion_text(&suggestion));
}

static const tp_parameter removal_rows[] = {
    TP_ROW(NAME, removal, player, .flags = TP_REQUIRED, .help = "The name that it was invited under."),
};
static const tp_table removal_table = TP_TABLE(removal, removal_rows);
static const tp_method removing = {"player.remove",
                                   "Ends a player's token and its connections, and removes the objects that it owns.",
                                   &removal_table, INVITES, remove_player};

typedef struct player_input {
  const char *action;
  int64_t sequence, at;
} player_input;

static const tp_parameter input_rows[] = {
    TP_ROW(NAME, player_input, action, .flags = TP_REQUIRED, .help = "One of the invitation's actions."),
    {.name = "arguments", .kind = TP_KIND_ANY, .help = "A map with each of the action's arguments."},
    TP_ROW(INTEGER, player_input, sequence, .flags = TP_REQUIRED, TP_RANGE(0, 1e15),
           .help = "Above that of the player's last input. One that is not is ignored, with `already_exists`."),
    TP_ROW(INTEGER, player_input, at, .flags = TP_OPTIONAL, TP_RANGE(0, 1e15),
           .help = "The step before which it runs, at most 2 s ahead; the next by default, or if that has passed. It "
                   "is put off to that of an earlier input that waits."),
};
static const tp_table input_table = TP_TABLE(player_input, input_rows);

static bool schedule_input(tp_call *call, tp_player *player, uint32_t index) {
  const player_input *input = call->arguments;
  const tp_invitation *invitation = player->invitation;
  const tp_action *action = (const tp_action *)invitation->terms.actions.values.items + index;
  const tp_value *source = tp_value_get(tp_value_get(invitation->source, "actions"), input->action);
  tp_value batch;
  tp_timed_call timed = {.accepted = tp_playback_step(call->playback),
                         .rank = invitation->rank,
                         .sequence = input->sequence,
                         .player = invitation->terms.player,
                         .action = input->action,
                         .arguments = &batch};
  double step_rate = tp_scene_settings(tp_playback_scene(call->playback))->step_rate;
  return tp_action_expand(action, source, timed.player, tp_value_get(call->given, "arguments"), call->arena, &batch,
                          call->error) &&
         tp_playback_choose_step(call->playback, call, input->at, timed.rank, &timed.step) &&
         tp_player_check_pace(player, index, timed.step, step_rate, call->error) &&
         (tp_scope_commit() || tp_out_of_memory(call->error)) &&
         tp_roster_schedule(tp_playback_roster(call->playback), &timed, call->error);
}

static bool take_input(tp_call *call) {
  const player_input *input = call->arguments;
  tp_player *player =
      call->invitation ? tp_roster_find(tp_playback_roster(call->playback), call->invitation->terms.player) : NULL;
  if (!player)
    return tp_fail(call->error, TP_ERROR_UNAUTHORIZED, "player.input needs a token from player.invite for this scene");
  int64_t last = player->invitation->accepted;
  if (input->sequence <= last)
    return tp_fail(call->error, TP_ERROR_ALREADY_EXISTS,
                   "sequence: %" PRId64 " is ignored, since the player's inputs have reached %" PRId64, input->sequence,
                   last);
  uint32_t index = 0;
  return tp_actions_find(&player->invitation->terms.actions, input->action, &index, call->error) &&
         schedule_input(call, player, index);
}

static const tp_method taking_input = {"player.input",
                                       "Runs one of the player's actions before a step. Gives at once that `step`, "
                                       "and whether it was `late`.",
                                       &input_table, TP_METHOD_SCENE | TP_METHOD_FOR_PLAYERS, take_input};

static bool do_nothing(tp_call *call) {
  (void)call;
  return true;
}

const tp_method tp_arrival_method = {"server.hello", NULL, NULL,
                                     TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_READ_ONLY | TP_METHOD_FOR_PLAYERS |
                                         TP_METHOD_OVERTAKES | TP_METHOD_STATELESS,
                                     do_nothing};

const tp_method *const tp_player_methods[] = {&inviting, &removing, &taking_input, NULL};
