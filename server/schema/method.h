// The method row: the one declaration from which a call is checked, run and described.
#pragma once

#include "protocol/writer.h"
#include "solver/core/arena.h"
#include "solver/core/error.h"
#include "solver/core/parameter.h"

enum {
  TP_METHOD_SCENE = 1 << 0,       // takes `scene`, which is in no table because it only routes the call
  TP_METHOD_READ_ONLY = 1 << 1,   // open to the viewer token
  TP_METHOD_EDIT = 1 << 2,        // may stand in a batch or a rule
  TP_METHOD_RECORDED = 1 << 3,    // runs in an edit of the scene, and is replayed when seeking, baking and recovering
  TP_METHOD_PAUSES = 1 << 4,      // stops the scene's clock, unless it is refused
  TP_METHOD_LONG = 1 << 5,        // may leave a job
  TP_METHOD_READS_STATE = 1 << 6, // an edit that depends on the simulated state
  TP_METHOD_SEARCHES = 1 << 7,    // reads, at a cost far above the scene's size; a long one is run again on a copy
  TP_METHOD_STEPS = 1 << 8,       // each piece of its job is one step of the scene itself
  TP_METHOD_SIMULATED = 1 << 9,   // a recorded call that leaves the document alone, as a rule does
  TP_METHOD_ADDS = 1 << 10,       // may keep much memory, and so stops short of the budget
  TP_METHOD_SAVES = 1 << 11,      // gives the scene as bytes, which are outside the budget
  // A method is closed to invited players, and to invited viewers unless it only reads, but for these.
  TP_METHOD_FOR_PLAYERS = 1 << 12, // open to every role; it must name nothing outside the call's `view`
  TP_METHOD_FOR_COPIES = 1 << 13,  // open to an invited viewer on its private copy
  TP_METHOD_UNINVITED = 1 << 14,   // closed to every invitation, an editor's too
};

// One call while it runs. Start it zeroed, and fill the first group.
typedef struct tp_call {
  const struct tp_method *method;
  const tp_value *given; // the arguments as they were sent: a map, or NULL for none
  tp_arena *arena;       // lasts as long as the call
  tp_buffer *result;     // the result's map is appended to it
  tp_error *error;
  uint64_t caller;     // the connection, from 1 on
  uint64_t late_steps; // of the scene's clock
  size_t scene_bytes;  // that are counted against the scene
  size_t memory_left;  // what new elements, a bake or an export may take; at least 1
  void *host;
  struct tp_missing_files *missing; // NULL where nobody is waiting for a reply
  struct tp_invitation *invitation; // of the caller, or NULL
  const struct tp_interest *view;   // outside which the caller may learn of nothing; NULL for the whole scene

  void *arguments; // `given`, read into the struct of the method's table
  size_t result_start, result_mark, warnings_start;
  uint32_t result_count;
  struct tp_playback *playback;
  struct tp_editing *editing;
  struct tp_job *job;
} tp_call;

typedef struct tp_method {
  const char *name;
  const char *help;
  const tp_table *arguments; // NULL if there are none
  uint32_t flags;
  bool (*run)(tp_call *call);
} tp_method;

// Reads the arguments, and opens the result's map if they are good.
bool tp_call_begin(tp_call *call);

// Writes a key of the result, and gives the buffer for its value: tp_write_integer(tp_result(call, "step"), 3).
static inline tp_buffer *tp_result(tp_call *call, const char *key) {
  call->result_count++;
  tp_write_text(call->result, key);
  return call->result;
}

// Adds the warnings and closes the map; or, if the call has not `succeeded`, takes back what it wrote. Returns whether
// there is a result.
bool tp_call_end(tp_call *call, bool succeeded);

// Writes the warnings of a result again, for a call that had only `written` when it ended. Without the memory for that,
// the result stays as it is.
void tp_call_amend(tp_call *call, uint32_t written);
