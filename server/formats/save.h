// A scene as bytes, in two layers. The portable one has named fields, and opens in every later version. The exact one
// opens only in the revision of the solver that wrote it.
#pragma once

#include "protocol/buffer.h"
#include "solver/scene/scene.h"

// What a save holds beside the scene, and what is known of the save itself.
typedef struct tp_save_facts {
  uint64_t next_event, last_owner;
  size_t unpacked_size; // set by writing
  bool exact;           // set by reading; cleared, with a warning, if only the portable layer could be used
} tp_save_facts;

bool tp_write_save(tp_buffer *out, const tp_scene *scene, tp_save_facts *facts, tp_error *error);

// Refuses a save that unpacks to more than `most_bytes`. `memory_left` is as for tp_build_within.
tp_scene *tp_read_save(const void *data, size_t size, size_t most_bytes, const tp_scene_options *options,
                       size_t memory_left, tp_save_facts *facts, tp_error *error);
