// The SQLite file under the store: a table of entries, and the count of commits.
#pragma once

#include "server/store/store.h"
#include "solver/core/arena.h"
#include "solver/core/array.h"

typedef struct tp_database {
  struct sqlite3 *connection;
  struct sqlite3_stmt *insert, *follows, *remove, *select, *count;
  uint64_t commits; // that the file holds
} tp_database;

// A change to one scene's chain.
typedef struct tp_store_change {
  struct tp_store_change *next;
  const char *scene;
  bool removes; // or else it adds the entry
  uint64_t previous_checksum;
  tp_store_entry entry;
} tp_store_change;

typedef TP_ARRAY(tp_store_entry) tp_store_entries;
typedef TP_ARRAY(const char *) tp_scene_names;

// In all of these, damage is `invalid_argument` and any other trouble is `storage`.

// Opening writes nothing, so that a damaged file can be kept as it was found. Only then may it be made writable.
bool tp_database_open(tp_database *database, const char *path, tp_error *error);
bool tp_database_make_writable(tp_database *database, tp_error *error);
void tp_database_close(tp_database *database);

// Checks the structure of the whole file.
bool tp_database_check(tp_database *database, tp_error *error);

bool tp_database_write(tp_database *database, const tp_store_change *changes, tp_error *error);

// On damage, these leave what came before it in the array.
bool tp_database_names(tp_database *database, tp_arena *arena, tp_scene_names *names, tp_error *error);
bool tp_database_chain(tp_database *database, const char *scene, tp_arena *arena, tp_store_entries *entries,
                       tp_error *error);

uint64_t tp_entry_checksum(const char *scene, const tp_store_entry *entry, uint64_t previous_checksum);
