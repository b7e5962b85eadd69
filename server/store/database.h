// The SQLite file under the store: a table of entries, one of the parts of large ones, and the count of commits.
#pragma once

#include "server/store/store.h"
#include "solver/core/arena.h"
#include "solver/core/array.h"

// No row holds more. A larger entry holds an id in place of its data, under which its
// parts are found.
enum { TP_PART_SIZE = 1 << 20 };

typedef struct tp_database {
  struct sqlite3 *connection;
  struct sqlite3_stmt *insert, *follows, *remove, *select, *count;
  struct sqlite3_stmt *insert_part, *remove_parts, *release_parts, *page_count, *free_count;
  int64_t page_size;
  uint64_t commits;   // that the file holds
  int64_t last_parts; // the highest id that parts have been given
  bool has_wrong_format;
} tp_database;

// A change to one scene's chain.
typedef struct tp_store_change {
  struct tp_store_change *next;
  const char *scene;
  bool removes; // or else it adds the entry
  uint64_t previous_checksum;
  tp_store_entry entry;
  uint64_t ticket;
  int64_t parts; // their id, if the entry's data has been written ahead; or else 0
} tp_store_change;

// 0 if it fits one row.
static inline uint32_t tp_part_count(const tp_store_entry *entry) {
  return entry->size > TP_PART_SIZE ? (uint32_t)((entry->size - 1) / TP_PART_SIZE + 1) : 0;
}

typedef TP_ARRAY(tp_store_entry) tp_store_entries;
typedef TP_ARRAY(const char *) tp_scene_names;

// In all of these, damage is `invalid_argument` and any other trouble is `storage`.

// Opening writes nothing, so that a damaged file can be kept as it was found. Only then may it be made writable.
bool tp_database_open(tp_database *database, const char *path, tp_error *error);
bool tp_database_make_writable(tp_database *database, tp_error *error);
void tp_database_close(tp_database *database);

// Checks the structure of the whole file.
bool tp_database_check(tp_database *database, tp_error *error);

bool tp_database_write(tp_database *database, tp_store_change *changes, tp_error *error);

// Writes the change's part of that number ahead, in a transaction of its own. The first gives the change their id.
bool tp_database_write_part(tp_database *database, tp_store_change *change, uint32_t number, tp_error *error);

// Removes the change's parts, unless its entry was written. What this misses goes when the file is next opened.
void tp_database_release_parts(tp_database *database, const tp_store_change *change);

// On damage, these leave what came before it in the array.
bool tp_database_names(tp_database *database, tp_arena *arena, tp_scene_names *names, tp_error *error);
bool tp_database_chain(tp_database *database, const char *scene, tp_arena *arena, tp_store_entries *entries,
                       tp_error *error);

uint64_t tp_entry_checksum(const char *scene, const tp_store_entry *entry, uint64_t previous_checksum);
