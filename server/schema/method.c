#include "server/schema/method.h"

#include "server/schema/missing_files.h"
#include "server/schema/reader.h"

#include <stdio.h>

bool tp_call_begin(tp_call *call) {
  static const tp_table none = {0};
  const tp_table *table = call->method->arguments ? call->method->arguments : &none;
  tp_reader reader = {.arena = call->arena, .error = call->error, .noun = "argument"};
  if (call->method->flags & TP_METHOD_SCENE) reader.ignored = "scene";
  call->result_start = call->result->size;
  call->result_count = 0;
  call->arguments = tp_arena_allocate(call->arena, 1, table->size);
  if (!call->arguments) return tp_out_of_memory(call->error);
  if (!tp_read_table(&reader, table, call->given, call->arguments)) return false;
  call->result_mark = tp_write_begin_map(call->result);
  return true;
}

static void write_warnings(tp_buffer *out, const tp_error *error) {
  tp_write_list(out, error->warning_count + (error->warnings_dropped > 0));
  for (uint32_t i = 0; i < error->warning_count; i++) tp_write_text(out, error->warnings[i]);
  if (!error->warnings_dropped) return;
  char rest[64];
  (void)snprintf(rest, sizeof rest, "and %u more warnings", error->warnings_dropped);
  tp_write_text(out, rest);
}

bool tp_call_end(tp_call *call, bool succeeded) {
  if (succeeded) {
    if (call->missing && call->missing->count) {
      tp_missing_files_write(call->result, call->missing);
      call->result_count += TP_MISSING_FILES_MEMBERS;
      call->missing = NULL; // tp_call_amend comes here again
    }
    call->warnings_start = call->result->size;
    if (call->error->warning_count) write_warnings(tp_result(call, "warnings"), call->error);
    tp_write_end(call->result, call->result_mark, call->result_count);
    if (!call->result->failed) return true;
    tp_error_set(call->error, TP_ERROR_TOO_LARGE, "out of memory for the result");
  }
  call->result->size = call->result_start;
  call->result->failed = false;
  return false;
}

void tp_call_amend(tp_call *call, uint32_t written) {
  if (!tp_buffer_reserve(call->result, (call->error->warning_count + 1) * (size_t)(TP_MESSAGE_SIZE + 16))) {
    call->result->failed = false;
    return;
  }
  call->result->size = call->warnings_start;
  call->result_count -= written > 0;
  tp_call_end(call, true);
}
