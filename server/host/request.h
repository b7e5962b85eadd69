// A call on its way from a connection to its scene, and back as the reply.
#pragma once

#include "protocol/rpc.h"
#include "server/playback/playback.h"
#include "server/schema/missing_files.h"
#include "server/streams/sink.h"

// More flags for a method's row, which only a host knows.
enum {
  TP_METHOD_HOSTED = 1 << 16,     // its call's `host` is the tp_request, and it does not go through the playback
  TP_METHOD_CREATES = 1 << 17,    // needs no scene yet
  TP_METHOD_INTERRUPTS = 1 << 18, // ends the long run of steps that another connection has asked for
  TP_METHOD_CANCELS = 1 << 19,    // ends the scene's background work too
  TP_METHOD_OVERTAKES = 1 << 20,  // does not wait for its connection's earlier calls
  TP_METHOD_STREAMS = 1 << 21,    // needs a connection that can carry notifications
  TP_METHOD_GREETS = 1 << 22,     // needs no token, and may present one
  TP_METHOD_FORKS = 1 << 23,      // goes on to a second scene, so its connection's later calls wait for the reply
  TP_METHOD_STATELESS = 1 << 24,  // does not wait for a scene that is being rebuilt
  TP_METHOD_WITHDRAWS = 1 << 25,  // ends its own connection's long work
  TP_METHOD_UPLOADED = 1 << 26,   // takes its connection's upload along, if its argument `uploaded` says so
  TP_METHOD_GATHERS = 1 << 27,    // adds to that upload, which an invited editor may
};

typedef struct tp_request {
  tp_message message; // its text becomes the reply, and stays empty for a notification
  tp_rpc_id id;
  const tp_method *method;
  tp_value *arguments;    // until it is answered
  size_t bytes;           // that the arguments take
  bool has_own_arguments; // they are a block of their own, and not part of the request's
  bool answered, failed;
  bool is_lasting;           // its connection can carry notifications
  tp_role role;              // of its caller, when it was submitted
  tp_invitation *invitation; // likewise, until it is answered; or NULL
  bool was_cancelled;        // that is how it has failed
  bool withdrawn;            // by scene.cancel, while it waited
  bool retried;              // after history was thinned for it
  bool can_be_retaken;       // it is a save that has changed nothing, and has met no fault of its own
  uint8_t retakes;           // so far, each after its scene went back to the stored state
  bool gathered;             // its reply is part of a larger one
  bool is_surplus;           // there is no room for it to wait behind other calls
  struct tp_host *host;
  struct tp_hosted_scene *hosted; // while a scene has it
  tp_playback *copy;              // that a fork takes to the scene that its argument `to` names
  tp_account *account;            // of the scene that it makes
  tp_buffer upload;
} tp_request;

// NULL when memory runs out.
tp_request *tp_request_create(tp_peer *peer, const tp_rpc_id *id);

// The same with `arguments` pointing to that many bytes, for the caller to fill.
tp_request *tp_request_create_with_room(tp_peer *peer, const tp_rpc_id *id, size_t bytes);

// Also for one that was never answered. Once answered, it may be destroyed as a message.
void tp_request_destroy(tp_request *request);

// Destroys messages among which there may be such requests.
void tp_requests_clear(tp_messages *messages);

// Answers with an error, in place of anything written so far. `code` is one of the protocol's.
void tp_request_fail(tp_request *request, const char *code, const char *format, ...) TP_PRINTF(3);
void tp_request_refuse(tp_request *request, const tp_error *error);

// Takes back the answer, so that it can be served again. False if it no longer has its arguments.
bool tp_request_reopen(tp_request *request);

// Whether that argument is given as true.
bool tp_request_says(const tp_request *request, const char *key);

// Whether its arguments are good. A call that is going to be refused must not end anyone's work.
bool tp_request_is_acceptable(tp_request *request);

// A request while its method runs. It must not move.
typedef struct tp_running {
  tp_request *request;
  tp_call call;
  tp_error error;
  tp_arena arena;
  tp_missing_files missing;
} tp_running;

// `running` must be zeroed.
void tp_running_begin(tp_running *running, tp_request *request);

// Runs a hosted method from start to end.
bool tp_running_run(tp_running *running);

// Leaves the request as if it had not run.
void tp_running_undo(tp_running *running);

// Answers the request with the call's result or error, unless it has a copy to take on.
void tp_running_end(tp_running *running, bool succeeded);
