#include "server/players/attendance.h"

#include <string.h>

// The latest entries are all kept. Of older ones, those who had not parted by then keep the last of each kind.
enum { WHOLE_ENTRIES = 256 };

static bool is_superseded(const tp_attendance_entry *entry, const tp_attendance_entry *end) {
  for (const tp_attendance_entry *later = entry + 1; later < end; later++)
    if ((!later->standing || later->standing == entry->standing) && strcmp(later->player, entry->player) == 0)
      return true;
  return !entry->standing;
}

static void trim(tp_attendance *attendance) {
  tp_attendance_entry *entries = attendance->entries.items;
  uint32_t count = attendance->entries.count, old = count - WHOLE_ENTRIES, kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (i >= old || !is_superseded(entries + i, entries + old))
      entries[kept++] = entries[i];
    else
      free(entries[i].player);
  }
  attendance->entries.count = attendance->trimmed_count = kept;
}

bool tp_attendance_add(tp_attendance *attendance, const char *player, uint64_t step, tp_standing standing) {
  tp_attendance_entry entry = {strdup(player), step, standing};
  if (!entry.player || !TP_PUSH(attendance->entries, entry)) {
    free(entry.player);
    return false;
  }
  if (attendance->entries.count > attendance->trimmed_count + 2 * WHOLE_ENTRIES) trim(attendance);
  return true;
}

tp_standing tp_attendance_standing(const tp_attendance *attendance, const char *player) {
  for (uint32_t i = attendance->entries.count; i--;)
    if (strcmp(attendance->entries.items[i].player, player) == 0) return attendance->entries.items[i].standing;
  return TP_STANDING_PARTED;
}

bool tp_attendance_drop_since(tp_attendance *attendance, uint64_t step) {
  uint32_t before = attendance->entries.count;
  while (attendance->entries.count && attendance->entries.items[attendance->entries.count - 1].step >= step)
    free(attendance->entries.items[--attendance->entries.count].player);
  return attendance->entries.count < before;
}

void tp_attendance_free(tp_attendance *attendance) {
  tp_attendance_drop_since(attendance, 0);
  TP_RELEASE(attendance->entries);
}
