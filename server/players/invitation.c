#include "server/players/invitation.h"

#include "server/players/names.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

const char *const tp_role_names[] = {"none", "player", "viewer", "editor", "full"};

static const tp_parameter rows[] = {
    TP_ROW(NAME, tp_invitation_terms, player, .flags = TP_REQUIRED,
           .help = "The player's name. Inviting it again ends its earlier token."),
    TP_ROW(CHOICE, tp_invitation_terms, role, TP_CHOICES("player", "viewer", "editor"),
           .help = "A player streams and queries within its view, and runs its actions. The others may do what the "
                   "viewer and the full token may, in this scene alone."),
    TP_ROW(DICTIONARY, tp_invitation_terms, actions, TP_ITEM(GROUP, .table = &tp_action_table),
           .help = "What it may run with `player.input`, by name."),
    TP_ROW(GROUP, tp_invitation_terms, view, .flags = TP_OPTIONAL, .table = &tp_interest_table,
           .help = "The region outside which a player learns of nothing; the whole scene by default. In it, `$player` "
                   "and `${player}` stand for the name."),
    TP_ROW(REAL, tp_invitation_terms, linger, .initial = {10}, TP_RANGE(0, 1e9), .unit = "s",
           .help = "How long its objects stay after it has lost its connection."),
    TP_ROW(REAL, tp_invitation_terms, expires, .flags = TP_OPTIONAL | TP_ABOVE_MINIMUM, TP_RANGE(0, 1e9), .unit = "s",
           .help = "How long the token lasts; for good by default."),
};
const tp_table tp_invitation_terms_table = TP_TABLE(tp_invitation_terms, rows);

static tp_role role_of(const tp_invitation_terms *terms) { return (tp_role)(TP_ROLE_PLAYER + terms->role); }

bool tp_invitation_terms_check(const tp_invitation_terms *terms, const tp_value *source, tp_error *error) {
  if (terms->view.given && role_of(terms) != TP_ROLE_PLAYER)
    return tp_invalid(error, "view: only the role \"player\" has one; the others see the whole scene");
  if (terms->actions.values.count && role_of(terms) == TP_ROLE_VIEWER)
    return tp_invalid(error, "actions: the role \"viewer\" changes nothing; use \"player\"");
  return tp_interest_check(&terms->view, "view", error) &&
         tp_actions_check(&terms->actions, tp_value_get(source, "actions"), terms->player, error);
}

static bool fill(tp_invitation *invitation, const char *scene, tp_error *error) {
  tp_invitation_terms *terms = &invitation->terms;
  tp_reader reader = {&invitation->arena, error, .noun = "argument", .ignored = "scene"};
  if (!tp_read_table(&reader, &tp_invitation_terms_table, invitation->source, terms) ||
      !tp_interest_check(&terms->view, "view", error) ||
      !tp_view_bind(&terms->view, terms->player, &invitation->arena, error))
    return false;
  invitation->role = role_of(terms);
  invitation->scene = tp_arena_text(&invitation->arena, scene, strlen(scene));
  return invitation->scene || tp_out_of_memory(error);
}

tp_invitation *tp_invitation_create(tp_value *tree, const tp_value *source, const char *scene, tp_error *error) {
  tp_invitation *invitation = calloc(1, sizeof *invitation);
  if (!invitation) {
    free(tree);
    return (void)tp_out_of_memory(error), NULL;
  }
  atomic_init(&invitation->references, 1);
  invitation->tree = tree;
  invitation->source = source;
  if (fill(invitation, scene, error)) return invitation;
  tp_invitation_release(invitation);
  return NULL;
}

tp_invitation *tp_invitation_retain(tp_invitation *invitation) {
  if (invitation) atomic_fetch_add_explicit(&invitation->references, 1, memory_order_relaxed);
  return invitation;
}

void tp_invitation_release(tp_invitation *invitation) {
  if (!invitation || atomic_fetch_sub(&invitation->references, 1) != 1) return;
  tp_arena_free(&invitation->arena);
  free(invitation->tree);
  free(invitation);
}

double tp_calendar_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double tp_invitation_time_left(const tp_invitation *invitation) {
  return invitation->expiry > 0 ? invitation->expiry - tp_calendar_time() : INFINITY;
}

const char *tp_invitation_objection(const tp_invitation *invitation) {
  if (invitation->ended)
    return "the invitation has ended: the player was removed or invited anew, or the scene has gone";
  return tp_invitation_time_left(invitation) > 0 ? NULL : "the invitation has expired";
}

bool tp_token_make(char token[TP_INVITATION_TOKEN_SIZE]) {
  enum { START = sizeof TP_INVITATION_PREFIX - 1 };
  uint8_t bytes[(TP_INVITATION_TOKEN_SIZE - 1 - START) / 2];
  if (RAND_bytes(bytes, sizeof bytes) != 1) return false;
  memcpy(token, TP_INVITATION_PREFIX, sizeof TP_INVITATION_PREFIX);
  for (size_t i = 0; i < sizeof bytes; i++) (void)snprintf(token + START + 2 * i, 3, "%02x", bytes[i]);
  return true;
}

bool tp_token_digest_of(const char *token, size_t length, uint8_t digest[TP_DIGEST_SIZE]) {
  return EVP_Digest(token, length, digest, NULL, EVP_sha256(), NULL);
}
