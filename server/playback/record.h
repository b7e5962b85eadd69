// The recorded calls of a scene, in order, as one run of MessagePack lists: [step, owner, method, arguments]. The same
// bytes are the journal on disk. A position counts bytes from the first call ever recorded.
#pragma once

#include "server/schema/method.h"

// Start it zeroed.
typedef struct tp_record {
  tp_buffer bytes;
  uint64_t start;  // the position of the first byte that is still held
  uint64_t cursor; // the calls before it have been made; those after it are a future to replay
  tp_value *next;  // the call at the cursor, once it has been parsed
  size_t next_size;
} tp_record;

typedef struct tp_recorded_call {
  uint64_t step, owner;
  const tp_method *method;
  const tp_value *arguments;
} tp_recorded_call;

static inline uint64_t tp_record_end(const tp_record *record) { return record->start + record->bytes.size; }
static inline bool tp_record_has_future(const tp_record *record) { return record->cursor < tp_record_end(record); }
static inline const uint8_t *tp_record_at(const tp_record *record, uint64_t position) {
  return record->bytes.data ? record->bytes.data + (position - record->start) : NULL;
}

// Adding a call takes two steps, with no other change to the record between them. The first gives its size, or 0 when
// memory runs out, and changes nothing. The second puts it in the place of the future.
size_t tp_record_stage(tp_record *record, const tp_recorded_call *call);
void tp_record_keep(tp_record *record, size_t size);

// How many calls the future holds.
uint64_t tp_record_count_ahead(const tp_record *record);

// The call at the cursor, which must have a future. It lasts until the cursor moves.
bool tp_record_peek(tp_record *record, tp_recorded_call *call, tp_error *error);
void tp_record_move(tp_record *record, uint64_t cursor);

// Fills an empty record with the calls between two positions, as its future. False when memory runs out.
bool tp_record_copy(tp_record *copy, const tp_record *record, uint64_t from, uint64_t to);

// Gives back the memory of the calls before a position, which must not be past the cursor.
void tp_record_forget(tp_record *record, uint64_t position);

void tp_record_free(tp_record *record);
