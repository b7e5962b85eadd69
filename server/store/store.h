// Scenes on disk, in SQLite. A scene is a chain of entries: a checkpoint, and then the journal since. The store knows
// nothing of what they hold. Any thread may call it.
#pragma once

#include "solver/core/error.h"

#include <stddef.h>

typedef struct tp_store tp_store;

// An entry's place in its chain. Its checksum covers all the entries up to it.
typedef struct tp_store_link {
  uint64_t number; // 0 for the checkpoint
  uint64_t checksum;
} tp_store_link;

typedef struct tp_store_entry {
  uint64_t step; // that the scene had reached
  double speed;  // at which it played; 0 if it was paused
  bool held;
  const void *data;
  size_t size;
  tp_store_link link;
} tp_store_entry;

// Makes the folder if need be, and refuses one that another daemon has open.
tp_store *tp_store_open(const char *folder, tp_error *error);
void tp_store_close(tp_store *store); // takes NULL; what is still queued is lost

// Entries wait in lines by their size, so that a small one is not behind many large ones. A scene must therefore have
// one entry queued at most, unless the next commit is `whole`.
enum { TP_STORE_LINES = 3 };
static inline uint32_t tp_ticket_line(uint64_t ticket) { return (uint32_t)(ticket % TP_STORE_LINES); }

// These queue, and give a ticket. Tickets rise, and are never 0. The data of a large entry is written before they
// return, a part at a time between the commits of others, and counts only once the entry is committed.

// Fills in the entry's link. Without `previous` it is a checkpoint, and replaces the chain. An entry whose previous one
// was lost in a failed commit is never written.
bool tp_store_put(tp_store *store, const char *scene, const tp_store_link *previous, tp_store_entry *entry,
                  uint64_t *ticket, tp_error *error);
bool tp_store_remove(tp_store *store, const char *scene, uint64_t *ticket, tp_error *error);

// Writes about 1 MiB from each line in one transaction, or with `whole` all that is queued; or loses all of that.
// `settled` is set to each line's last ticket that is settled either way.
bool tp_store_commit(tp_store *store, bool whole, uint64_t settled[TP_STORE_LINES], tp_error *error);

// Waits until the commits so far would survive a power cut. Commits may go on meanwhile.
bool tp_store_sync(tp_store *store, tp_error *error);

// Takes a scene's entries, which last until it returns. Setting `invalid_argument` says that they are damaged.
typedef bool tp_store_visitor(void *context, const char *scene, const tp_store_entry *entries, size_t count,
                              tp_error *error);

// Visits every scene, once after opening and before any commit. If anything is damaged, the file is kept aside as it
// is, a new one takes what was sound, and the error has warnings that say so. Fails if a visit fails in any other way.
bool tp_store_read_all(tp_store *store, tp_store_visitor *visit, void *context, tp_error *error);

// Drops what is queued for one scene, and visits it if it is stored.
bool tp_store_read(tp_store *store, const char *scene, tp_store_visitor *visit, void *context, tp_error *error);
