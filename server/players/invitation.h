// An invitation: what one token may do in one scene. Threads share it, and its terms never change.
#pragma once

#include "server/players/actions.h"
#include "server/players/allowance.h"
#include "server/schema/interest.h"

#include <stdatomic.h>

typedef enum tp_role { TP_ROLE_NONE, TP_ROLE_PLAYER, TP_ROLE_VIEWER, TP_ROLE_EDITOR, TP_ROLE_FULL } tp_role;

extern const char *const tp_role_names[];

// The arguments of `player.invite`.
typedef struct tp_invitation_terms {
  const char *player;
  int role; // from TP_ROLE_PLAYER on
  tp_dictionary actions;
  tp_interest view;
  double linger, expires;
} tp_invitation_terms;

extern const tp_table tp_invitation_terms_table;

// By this a daemon without tokens tells an invitation that has ended from a token that it may ignore.
#define TP_INVITATION_PREFIX "topple_"

enum { TP_DIGEST_SIZE = 32, TP_INVITATION_TOKEN_SIZE = sizeof TP_INVITATION_PREFIX + 48, TP_NO_SEQUENCE = -1 };

typedef struct tp_invitation {
  atomic_uint references;
  tp_invitation_terms terms;
  tp_role role;
  const char *scene;
  uint8_t digest[TP_DIGEST_SIZE]; // of its token, which is kept nowhere
  double expiry;                  // in seconds since 1970; 0 for never
  int64_t rank;                   // in the order of players
  const tp_value *source;         // of the terms
  tp_value *tree;                 // that holds the source
  tp_arena arena;

  _Atomic int64_t accepted, applied; // the `sequence` of its latest inputs
  atomic_bool ended;

  struct tp_invitation *next; // in the host's index, under its lock
  tp_allowance calls;         // the socket thread's
} tp_invitation;

// Reads the terms from `source`, which lies in `tree`. It takes that over, also on an error. The caller holds the one
// reference.
tp_invitation *tp_invitation_create(tp_value *tree, const tp_value *source, const char *scene, tp_error *error);

// Both take NULL.
tp_invitation *tp_invitation_retain(tp_invitation *invitation);
void tp_invitation_release(tp_invitation *invitation);

bool tp_invitation_terms_check(const tp_invitation_terms *terms, const tp_value *source, tp_error *error);

// NULL for the whole scene.
static inline const tp_interest *tp_invitation_view(const tp_invitation *invitation) {
  return invitation && invitation->terms.view.given ? &invitation->terms.view : NULL;
}

// Seconds since 1970.
double tp_calendar_time(void);

// Infinity if it never expires.
double tp_invitation_time_left(const tp_invitation *invitation);

// NULL if it may be used; otherwise why not.
const char *tp_invitation_objection(const tp_invitation *invitation);

bool tp_token_make(char token[TP_INVITATION_TOKEN_SIZE]);
bool tp_token_digest_of(const char *token, size_t length, uint8_t digest[TP_DIGEST_SIZE]);
