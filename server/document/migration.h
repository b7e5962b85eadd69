// Rewrites what was stored in format 1 as it would be written today, by writing out what it had by default. Only
// saves/old_ramps.h knows more of that format. What is malformed is left as it is, for the readers to refuse.
#pragma once

#include "protocol/buffer.h"
#include "protocol/value.h"
#include "solver/core/arena.h"
#include "solver/scene/scene.h"

// Of documents and saves, and of the calls that are stored with a save.
enum { TP_FORMAT = 2, TP_OLDEST_FORMAT = 1 };

// Each result points into what was given and into the arena. False when memory runs out.
// A document that names no format does not keep the old defaults, and only has its fields moved.
bool tp_migrate_document(const tp_value *document, bool keeps_defaults, tp_arena *arena, tp_value *migrated);
bool tp_migrate_save(const tp_value *save, tp_arena *arena, tp_value *migrated); // but for its calls ahead

// Appends a run of recorded calls, which are to be made on that scene. The buffer tells if memory runs out.
void tp_migrate_calls(const uint8_t *calls, size_t size, const tp_scene *scene, tp_buffer *out);
