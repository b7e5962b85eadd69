#include "server/host/request.h"

#include "server/host/host.h"
#include "server/host/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Arguments of up to this size share the request's block, and so last until the reply has been written.
enum { SMALL_ARGUMENTS = 512 };

static tp_request *create(tp_peer *peer, const tp_rpc_id *id, size_t room) {
  tp_request *request = (tp_request *)tp_message_create(peer, TP_MESSAGE_REPLY, sizeof *request + room);
  if (!request) return NULL;
  request->id = *id;
  request->message.json = id->json;
  return request;
}

tp_request *tp_request_create(tp_peer *peer, const tp_rpc_id *id) { return create(peer, id, 0); }

tp_request *tp_request_create_with_room(tp_peer *peer, const tp_rpc_id *id, size_t bytes) {
  bool is_small = bytes <= SMALL_ARGUMENTS;
  tp_request *request = create(peer, id, is_small ? bytes : 0);
  if (!request) return NULL;
  request->bytes = bytes;
  request->has_own_arguments = !is_small;
  request->arguments = is_small ? (tp_value *)(request + 1) : malloc(bytes);
  if (!request->arguments) tp_request_fail(request, "too_large", "out of memory");
  return request;
}

static void mark_answered(tp_request *request) {
  if (request->has_own_arguments) free(request->arguments);
  tp_playback_destroy(request->copy);
  tp_account_release(request->account);
  tp_buffer_free(&request->upload);
  tp_invitation_release(request->invitation);
  request->invitation = NULL;
  request->account = NULL;
  request->arguments = NULL;
  request->copy = NULL;
  request->answered = true;
}

void tp_request_destroy(tp_request *request) {
  mark_answered(request);
  tp_message_destroy(&request->message);
}

void tp_requests_clear(tp_messages *messages) {
  for (tp_message *message; (message = tp_messages_pop(messages));) {
    if (message->kind == TP_MESSAGE_REPLY) mark_answered((tp_request *)message);
    tp_message_destroy(message);
  }
}

void tp_request_fail(tp_request *request, const char *code, const char *format, ...) {
  char message[TP_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  tp_log(TP_LOG_DEBUG, "connection %llu: %s failed with %s: %s", (unsigned long long)request->message.peer->id,
         request->method ? request->method->name : "a call", code, message);
  tp_buffer_free(&request->message.text);
  if (request->id.wanted) tp_rpc_write_error(&request->message.text, &request->id, code, message);
  request->failed = true;
  request->was_cancelled = strcmp(code, "cancelled") == 0;
  mark_answered(request);
}

bool tp_request_reopen(tp_request *request) {
  if (request->has_own_arguments || !request->bytes) return false;
  tp_buffer_free(&request->message.text);
  request->arguments = (tp_value *)(request + 1);
  request->answered = request->failed = request->message.is_overdrawn = false;
  return true;
}

static const char *code_name(tp_error_code code) {
  switch (code) {
  case TP_ERROR_INVALID_ARGUMENT: return "invalid_argument";
  case TP_ERROR_NOT_FOUND: return "not_found";
  case TP_ERROR_ALREADY_EXISTS: return "already_exists";
  case TP_ERROR_TOO_LARGE: return "too_large";
  case TP_ERROR_UNAUTHORIZED: return "unauthorized";
  case TP_ERROR_BUSY: return "busy";
  case TP_ERROR_CANCELLED: return "cancelled";
  case TP_ERROR_STORAGE: return "storage";
  default: return "internal";
  }
}

void tp_request_refuse(tp_request *request, const tp_error *error) {
  tp_request_fail(request, code_name(error->code), "%s", error->message);
}

void tp_running_begin(tp_running *running, tp_request *request) {
  running->request = request;
  running->call = (tp_call){.method = request->method,
                            .given = request->arguments,
                            .arena = &running->arena,
                            .result = &request->message.text,
                            .error = &running->error,
                            .caller = request->message.peer->id,
                            .host = request,
                            .missing = &running->missing,
                            .invitation = request->invitation,
                            .view = tp_invitation_view(request->invitation)};
  running->missing.arena = &running->arena;
  if (request->host) running->missing.max_message = request->host->options.playback.max_message;
  tp_rpc_begin_result(&request->message.text, &request->id);
}

void tp_running_undo(tp_running *running) {
  tp_buffer_free(&running->request->message.text);
  tp_error_clear(&running->error);
  tp_arena_free(&running->arena);
}

bool tp_request_says(const tp_request *request, const char *key) {
  const tp_value *value = tp_value_get(request->arguments, key);
  return tp_value_is(value, TP_VALUE_BOOLEAN) && value->boolean;
}

bool tp_request_is_acceptable(tp_request *request) {
  tp_running trial = {0};
  tp_running_begin(&trial, request);
  bool acceptable = tp_call_begin(&trial.call);
  tp_running_undo(&trial);
  return acceptable;
}

bool tp_running_run(tp_running *running) {
  tp_call *call = &running->call;
  return tp_call_end(call, tp_call_begin(call) && call->method->run(call));
}

static void refuse(tp_running *running) {
  tp_request *request = running->request;
  tp_request_refuse(request, &running->error);
  if (!running->missing.count || !request->id.wanted) return;
  tp_buffer details = {0};
  tp_missing_files_write(&details, &running->missing);
  if (!details.failed)
    tp_rpc_add_details(&request->message.text, &request->id, details.data, details.size, TP_MISSING_FILES_MEMBERS);
  tp_buffer_free(&details);
}

void tp_running_end(tp_running *running, bool succeeded) {
  tp_request *request = running->request;
  bool goes_on = succeeded && request->copy, has_reply = request->id.wanted && !goes_on;
  if (succeeded && has_reply) tp_rpc_end_result(&request->message.text, &request->id);
  if (!succeeded)
    refuse(running);
  else if (!has_reply)
    tp_buffer_free(&request->message.text);
  else if (request->message.text.failed)
    tp_request_fail(request, "too_large", "out of memory for the result");
  if (!goes_on) mark_answered(request);
  tp_error_clear(&running->error);
  tp_arena_free(&running->arena);
}
