#include "server/host/host.h"

#include "server/host/durability.h"
#include "server/host/invitations.h"
#include "server/host/log.h"
#include "server/schema/suggest.h"

#include <sys/eventfd.h>

enum { VISIT_BITS = 64 * TP_COUNT(((tp_peer *)0)->visited) };

tp_host *tp_host_create(const tp_host_options *options, int doorbell) {
  tp_host *host = calloc(1, sizeof *host);
  if (!host || uv_mutex_init(&host->lock)) {
    free(host);
    return NULL;
  }
  host->options = *options;
  host->figures.started = tp_now();
  host->doorbell = doorbell;
  if (uv_random(NULL, NULL, &host->instance, sizeof host->instance, 0, NULL)) host->instance = uv_hrtime();
  host->pool = tp_pool_create(options->threads);
  if (host->pool) return host;
  tp_host_destroy(host);
  return NULL;
}

void tp_host_stop(tp_host *host) {
  if (host->pool) tp_pool_stop(host->pool);
  if (host->commit_thread) tp_commit_thread_stop(host->commit_thread);
  host->doorbell = -1;
}

void tp_host_destroy(tp_host *host) {
  tp_host_stop(host);
  tp_host_flush(host);
  for (uint32_t i = 0; i < host->hosted_scenes.count; i++)
    tp_pool_retire(host->pool, &host->hosted_scenes.items[i]->task);
  TP_RELEASE(host->hosted_scenes);
  tp_requests_clear(&host->outbox);
  if (host->commit_thread) tp_commit_thread_destroy(host->commit_thread);
  if (host->pool) tp_pool_destroy(host->pool);
  uv_mutex_destroy(&host->lock);
  free(host);
}

bool tp_is_name(const char *text) {
  size_t length = text ? strlen(text) : 0;
  for (const uint8_t *c = (const uint8_t *)text; length && *c; c++)
    if (*c < ' ' || *c == 0x7f || (c[0] == 0xc2 && c[1] < 0xa0)) return false;
  return length && length <= TP_MAX_NAME && tp_utf8_prefix(text, length) == length;
}

// Where the hosted scene of that name is, or belongs.
static uint32_t locate(const tp_host *host, uint64_t space, const char *name, bool *found) {
  uint32_t low = 0, high = host->hosted_scenes.count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    const tp_hosted_scene *hosted = host->hosted_scenes.items[middle];
    int order = space == hosted->space ? strcmp(name, hosted->name) : (space > hosted->space) - (space < hosted->space);
    *found = order == 0;
    if (*found) return middle;
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static bool check_name(const char *name, tp_error *error) {
  return tp_is_name(name) ||
         tp_invalid(error, "scene: expected a name, which is 1 to %d bytes of text without control characters",
                    TP_MAX_NAME);
}

static bool refuse_missing(const tp_host *host, const char *name, tp_error *error) {
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  for (uint32_t i = 0; i < host->hosted_scenes.count; i++)
    if (!host->hosted_scenes.items[i]->space) tp_suggestion_offer(&suggestion, host->hosted_scenes.items[i]->name);
  return tp_fail(error, TP_ERROR_NOT_FOUND, "there is no scene \"%s\"%s", name, tp_suggestion_text(&suggestion));
}

static bool check_count(const tp_host *host, tp_error *error) {
  return host->hosted_scenes.count < host->options.max_scenes ||
         tp_fail(error, TP_ERROR_TOO_LARGE, "the daemon holds %u scenes, the most that --max-scenes allows",
                 host->options.max_scenes);
}

static bool add_hosted_scene(tp_host *host, uint32_t index, const char *name, tp_error *error) {
  tp_hosted_scene *hosted =
      TP_RESERVE(host->hosted_scenes, host->hosted_scenes.count + 1) ? tp_hosted_create(host, name) : NULL;
  if (!hosted) return tp_out_of_memory(error);
  for (const char *c = name; *c; c++) hosted->visit_bit = (hosted->visit_bit * 31 + (uint8_t)*c) % VISIT_BITS;
  for (uint32_t i = host->hosted_scenes.count++; i > index; i--)
    host->hosted_scenes.items[i] = host->hosted_scenes.items[i - 1];
  host->hosted_scenes.items[index] = hosted;
  return true;
}

static bool check_copy_count(const tp_host *host, const tp_invitation *invitation, tp_error *error) {
  uint32_t count = 0;
  for (uint32_t i = host->hosted_scenes.count; i-- && host->hosted_scenes.items[i]->space;)
    count += memcmp(host->hosted_scenes.items[i]->maker, invitation->digest, TP_DIGEST_SIZE) == 0;
  return count < TP_MAX_PRIVATE_COPIES ||
         tp_fail(error, TP_ERROR_TOO_LARGE, "an invitation may have %d private copies; end one with scene.delete",
                 TP_MAX_PRIVATE_COPIES);
}

// Whether the scene of that name exists for anyone else makes no difference to the answer.
static bool check_invited(const tp_host *host, const tp_request *request, bool on_copy, bool found, tp_error *error) {
  const tp_invitation *invitation = request->invitation;
  if (request->copy) return found || check_copy_count(host, invitation, error);
  if (!found)
    return tp_fail(error, TP_ERROR_UNAUTHORIZED, "scene: the invitation opens only \"%s\"", invitation->scene);
  return tp_check_invited_call(request, on_copy, error) &&
         (!(request->method->flags & TP_METHOD_FORKS) || check_copy_count(host, invitation, error));
}

static bool route(tp_host *host, tp_request *request, const char *name, tp_error *error) {
  const tp_invitation *invitation = request->invitation;
  uint64_t space = invitation && !(name && strcmp(name, invitation->scene) == 0) ? request->message.peer->id : 0;
  bool found = false;
  uint32_t index = name ? locate(host, space, name, &found) : 0;
  if (!found && !check_name(name, error)) return false;
  if (invitation && !check_invited(host, request, space != 0, found, error)) return false;
  if (invitation && request->copy && !space)
    return tp_fail(error, TP_ERROR_ALREADY_EXISTS, "to: there is a scene \"%s\" already", name);
  if (found && request->is_surplus && !request->copy && host->hosted_scenes.items[index]->unanswered)
    return tp_fail(
        error, TP_ERROR_BUSY,
        "the calls that wait for busy scenes hold too much of --max-memory; try again when this one answers");
  if (!found && !(request->method->flags & TP_METHOD_CREATES)) return refuse_missing(host, name, error);
  if (!found && !(check_count(host, error) && add_hosted_scene(host, index, name, error))) return false;
  tp_hosted_scene *hosted = host->hosted_scenes.items[index];
  if (!found && space) {
    hosted->space = space;
    memcpy(hosted->maker, invitation->digest, TP_DIGEST_SIZE);
  }
  request->hosted = hosted;
  request->message.peer->visited[hosted->visit_bit / 64] |= UINT64_C(1) << hosted->visit_bit % 64;
  hosted->unanswered++;
  if (!hosted->arriving.first) {
    hosted->next_addressed = host->addressed;
    host->addressed = hosted;
  }
  tp_messages_push(&hosted->arriving, &request->message);
  return true;
}

static void send_to_scene(tp_host *host, tp_request *request, const char *scene) {
  const tp_value *given = tp_value_get(request->arguments, request->copy ? "to" : "scene");
  tp_error error = {0};
  if (tp_value_is_absent(given) && !scene)
    tp_request_fail(request, "invalid_argument", "missing argument \"scene\": the name of the scene");
  else if (!route(host, request, tp_value_is_absent(given) ? scene : tp_value_text(given), &error))
    tp_request_refuse(request, &error);
}

static void take_upload(tp_request *request) {
  if (!tp_request_says(request, "uploaded")) return;
  request->upload = request->message.peer->upload;
  request->message.peer->upload = (tp_buffer){0};
  request->bytes += request->upload.size;
}

bool tp_host_submit(tp_host *host, tp_request *request, const char *scene) {
  request->host = host;
  request->role = request->message.peer->role;
  request->invitation = tp_invitation_retain(request->message.peer->invitation);
  tp_error error = {0};
  if (request->method->flags & TP_METHOD_UPLOADED) take_upload(request);
  if (request->method->flags & TP_METHOD_SCENE) {
    send_to_scene(host, request, scene || !request->invitation ? scene : request->invitation->scene);
  } else if (request->invitation && !tp_check_invited_call(request, false, &error)) {
    tp_request_refuse(request, &error);
  } else {
    tp_running running = {0};
    tp_running_begin(&running, request);
    tp_running_end(&running, tp_running_run(&running));
  }
  return request->answered;
}

void tp_host_flush(tp_host *host) {
  for (; host->addressed; host->addressed = host->addressed->next_addressed)
    tp_hosted_deliver(host->addressed, &host->addressed->arriving);
}

void tp_host_ring(tp_host *host) {
  host->has_news = true;
  if (host->doorbell >= 0 && !host->is_awake && !atomic_exchange(&host->is_awake, true))
    eventfd_write(host->doorbell, 1);
}

void tp_host_post(tp_host *host, tp_messages *messages, bool vacant) {
  if (!messages->first && !vacant) return;
  uv_mutex_lock(&host->lock);
  tp_messages_move(&host->outbox, messages);
  host->has_vacancies |= vacant;
  uv_mutex_unlock(&host->lock);
  tp_host_ring(host);
}

void tp_host_ask_for_room(tp_host *host) {
  uv_mutex_lock(&host->lock);
  host->needs_room = true;
  uv_mutex_unlock(&host->lock);
  tp_host_ring(host);
}

void tp_host_report_crowding(tp_host *host) {
  host->is_crowded = true;
  tp_host_ring(host);
}

static void drop_vacant_hosted_scenes(tp_host *host) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < host->hosted_scenes.count; i++) {
    tp_hosted_scene *hosted = host->hosted_scenes.items[i];
    if (hosted->unanswered || hosted->summary.exists)
      host->hosted_scenes.items[kept++] = hosted;
    else
      tp_pool_retire(host->pool, &hosted->task);
  }
  host->hosted_scenes.count = kept;
}

// Returns whether it is answered; otherwise it has gone on to its second scene.
static bool take_back(tp_host *host, tp_request *request) {
  request->hosted->unanswered--;
  request->hosted = NULL;
  if (!request->answered) send_to_scene(host, request, NULL);
  return request->answered;
}

tp_messages tp_host_collect(tp_host *host) {
  tp_messages posted = {0}, messages = {0};
  uv_mutex_lock(&host->lock);
  tp_messages_move(&posted, &host->outbox);
  bool has_vacancies = host->has_vacancies, needs_room = host->needs_room;
  host->has_vacancies = host->needs_room = false;
  uv_mutex_unlock(&host->lock);
  for (tp_message *message; (message = tp_messages_pop(&posted));)
    if (message->kind != TP_MESSAGE_REPLY || take_back(host, (tp_request *)message))
      tp_messages_push(&messages, message);
  tp_host_flush(host);
  if (has_vacancies) drop_vacant_hosted_scenes(host);
  for (uint32_t i = 0; needs_room && i < host->hosted_scenes.count; i++) {
    if (!host->hosted_scenes.items[i]->spare_bytes) continue;
    host->hosted_scenes.items[i]->must_thin = true;
    tp_pool_wake(host->pool, &host->hosted_scenes.items[i]->task);
  }
  return messages;
}

void tp_host_notice_peer(tp_host *host, const tp_peer *peer) {
  tp_host_flush(host);
  for (uint32_t i = 0; i < host->hosted_scenes.count; i++) {
    tp_hosted_scene *hosted = host->hosted_scenes.items[i];
    if (!(peer->visited[hosted->visit_bit / 64] >> hosted->visit_bit % 64 & 1)) continue;
    if (peer->gone) hosted->has_departures = true;
    tp_pool_wake(host->pool, &hosted->task);
  }
}

uint32_t tp_host_scene_count(const tp_host *host) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < host->hosted_scenes.count; i++) count += host->hosted_scenes.items[i]->summary.exists;
  return count;
}

const tp_hosted_scene *tp_host_find(const tp_host *host, const char *name) {
  bool found = false;
  uint32_t index = locate(host, 0, name, &found);
  return found ? host->hosted_scenes.items[index] : NULL;
}

// NULL on an error.
static tp_hosted_scene *add_place(tp_host *host, const char *name, tp_error *error) {
  bool found = false;
  uint32_t index = locate(host, 0, name, &found);
  return check_name(name, error) && add_hosted_scene(host, index, name, error) ? host->hosted_scenes.items[index]
                                                                               : NULL;
}

bool tp_host_adopt(tp_host *host, const char *name, tp_playback *playback, tp_account *account, double speed,
                   tp_error *error) {
  tp_hosted_scene *hosted = check_count(host, error) ? add_place(host, name, error) : NULL;
  if (!hosted) {
    tp_playback_destroy(playback);
    return false;
  }
  tp_hosted_replace(hosted, playback, account);
  if (speed > 0) tp_hosted_play(hosted, speed);
  tp_hosted_report(hosted);
  return true;
}

// No limit applies, so that a daemon starts with whatever it has stored.
static bool adopt_stored(void *host, const char *name, const tp_store_entry *entries, size_t count, tp_error *error) {
  tp_hosted_scene *hosted = add_place(host, name, error);
  if (!hosted || !tp_hosted_adopt_stored(hosted, entries, count, error)) return false;
  hosted->clock.speed = entries[count - 1].speed; // the rebuild starts the clock
  tp_hosted_report(hosted);
  return true;
}

bool tp_host_recover(tp_host *host, tp_error *error) {
  const char *folder = host->options.data;
  if (!folder) {
    tp_log(TP_LOG_INFO, "scenes live in memory only, and end with the daemon; --data keeps them");
    return true;
  }
  host->commit_thread = tp_commit_thread_create(folder, host->pool, error);
  if (!host->commit_thread ||
      !tp_store_read_all(tp_commit_thread_store(host->commit_thread), adopt_stored, host, error))
    return false;
  for (uint32_t i = 0; i < error->warning_count; i++) tp_log(TP_LOG_WARNING, "%s", error->warnings[i]);
  tp_error_clear(error);
  tp_log(TP_LOG_INFO, "scenes are kept in %s, which held %u", folder, host->hosted_scenes.count);
  return true;
}

void tp_host_start(tp_host *host) {
  for (uint32_t i = 0; i < host->hosted_scenes.count; i++)
    tp_pool_start_later(host->pool, &host->hosted_scenes.items[i]->task);
}

// A commit for each scene, so that the checkpoints are not all in memory at once, and one failure loses only one.
bool tp_host_keep_all(tp_host *host, tp_error *error) {
  uint32_t failures = 0;
  for (uint32_t i = 0; host->commit_thread && i < host->hosted_scenes.count; i++) {
    tp_hosted_scene *hosted = host->hosted_scenes.items[i];
    uint64_t settled[TP_STORE_LINES];
    if (!tp_hosted_keep_finally(hosted, error) ||
        !tp_store_commit(tp_commit_thread_store(host->commit_thread), true, settled, error)) {
      tp_log(TP_LOG_ERROR, "scene \"%s\" will come back as it was last stored: %s", hosted->name, error->message);
      failures++;
    }
    tp_error_clear(error);
  }
  return !failures || tp_fail(error, TP_ERROR_STORAGE, "%u scenes could not be stored as they stood", failures);
}
