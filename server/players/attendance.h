// Who has joined, been away and parted in a scene's run, and when. A seek or a reset leaves the scene with other
// players in it than are there now, and this tells which of them have to join or part again.
#pragma once

#include "solver/core/array.h"

typedef enum tp_standing { TP_STANDING_PARTED, TP_STANDING_JOINED, TP_STANDING_AWAY, TP_STANDING_BACK } tp_standing;

typedef struct tp_attendance_entry {
  char *player;
  uint64_t step;
  tp_standing standing;
} tp_attendance_entry;

// Start it zeroed.
typedef struct tp_attendance {
  TP_ARRAY(tp_attendance_entry) entries; // oldest first
  uint32_t trimmed_count;                // that the last trimming left
} tp_attendance;

// False when memory runs out.
bool tp_attendance_add(tp_attendance *attendance, const char *player, uint64_t step, tp_standing standing);

// As of that player's last entry; parted if there is none.
tp_standing tp_attendance_standing(const tp_attendance *attendance, const char *player);

// Forgets what happened at that step and later. Returns whether there was anything.
bool tp_attendance_drop_since(tp_attendance *attendance, uint64_t step);

void tp_attendance_free(tp_attendance *attendance);
