#include "server/host/invitations.h"

static tp_invitation **bucket_of(tp_host *host, const uint8_t digest[TP_DIGEST_SIZE]) {
  return &host->invitations[(size_t)(digest[0] << 8 | digest[1]) % TP_COUNT(host->invitations)];
}

void tp_host_list_invitation(tp_host *host, tp_invitation *invitation) {
  tp_invitation **bucket = bucket_of(host, invitation->digest);
  uv_mutex_lock(&host->lock);
  invitation->next = *bucket;
  *bucket = tp_invitation_retain(invitation);
  uv_mutex_unlock(&host->lock);
}

void tp_host_withdraw_invitation(tp_host *host, tp_invitation *invitation) {
  tp_invitation **link = bucket_of(host, invitation->digest);
  uv_mutex_lock(&host->lock);
  while (*link != invitation) link = &(*link)->next;
  *link = invitation->next;
  invitation->ended = true;
  uv_mutex_unlock(&host->lock);
  tp_invitation_release(invitation);
}

void tp_host_announce_endings(tp_host *host) {
  host->has_endings = true;
  tp_host_ring(host);
}

// What is compared is a digest, so the time that it takes tells nothing of a token.
tp_invitation *tp_host_find_invitation(tp_host *host, const char *token, size_t length) {
  uint8_t digest[TP_DIGEST_SIZE];
  if (!tp_token_digest_of(token, length, digest)) return NULL;
  uv_mutex_lock(&host->lock);
  tp_invitation *invitation = *bucket_of(host, digest);
  while (invitation && memcmp(invitation->digest, digest, sizeof digest) != 0) invitation = invitation->next;
  tp_invitation_retain(invitation);
  uv_mutex_unlock(&host->lock);
  return invitation;
}

static bool is_open(tp_role role, uint32_t flags, bool on_copy) {
  if (flags & TP_METHOD_UNINVITED) return false;
  if (!(flags & TP_METHOD_SCENE))
    return (flags & TP_METHOD_FOR_PLAYERS) || (role == TP_ROLE_EDITOR && (flags & TP_METHOD_GATHERS));
  if (role == TP_ROLE_PLAYER) return flags & TP_METHOD_FOR_PLAYERS;
  if (role == TP_ROLE_EDITOR) return !on_copy || !(flags & TP_METHOD_CREATES);
  return (flags & (TP_METHOD_READ_ONLY | TP_METHOD_FORKS)) || (on_copy && (flags & TP_METHOD_FOR_COPIES));
}

bool tp_check_invited_call(const tp_request *request, bool on_copy, tp_error *error) {
  const tp_method *method = request->method;
  tp_role role = request->invitation->role;
  if (!is_open(role, method->flags, on_copy)) {
    bool suits_copy = role == TP_ROLE_VIEWER && (method->flags & TP_METHOD_FOR_COPIES);
    return tp_fail(error, TP_ERROR_UNAUTHORIZED, "%s is not open to an invited %s%s", method->name, tp_role_names[role],
                   suits_copy ? ", but on a private copy from scene.fork" : "");
  }
  if (!(method->flags & TP_METHOD_FORKS)) return true;
  return (tp_request_says(request, "transient") && request->is_lasting) ||
         tp_fail(error, TP_ERROR_UNAUTHORIZED,
                 "an invitation makes only private copies: pass \"transient\": true, over WebSocket or TCP");
}
