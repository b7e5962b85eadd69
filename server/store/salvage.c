// Reads the whole store at start-up, and saves what it can from a damaged one.
#include "server/store/internal.h"
#include "server/store/mark.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct salvage {
  tp_store *store;
  tp_error *error;
  tp_arena arena;
  tp_store_change *first, **last; // all that is sound
  bool damaged;
} salvage;

// Damage becomes a warning, and any other trouble the error. Clears `found`.
static bool take_note(salvage *work, tp_error *found, const char *scene, const char *outcome) {
  if (scene) tp_error_locate(found, 0, "scene \"%s\"", scene);
  for (uint32_t i = 0; i < found->warning_count; i++) tp_warn(work->error, "%s", found->warnings[i]);
  bool damaged = found->code == TP_ERROR_INVALID_ARGUMENT, failed = found->code != TP_ERROR_NONE && !damaged;
  if (damaged) tp_warn(work->error, "%s is damaged: %s; %s", work->store->path, found->message, outcome);
  if (failed) tp_error_set(work->error, found->code, "cannot load %s: %s", work->store->path, found->message);
  work->damaged |= damaged;
  tp_error_clear(found);
  return !failed;
}

static bool keep_chain(salvage *work, const char *scene, const tp_store_entries *entries) {
  tp_store_change *changes = TP_NEW(&work->arena, tp_store_change, entries->count);
  if (!changes) return tp_out_of_memory(work->error);
  for (uint32_t i = 0; i < entries->count; i++) {
    changes[i] =
        (tp_store_change){NULL, scene, false, i ? entries->items[i - 1].link.checksum : 0, entries->items[i], 0, 0};
    *work->last = &changes[i];
    work->last = &changes[i].next;
  }
  return true;
}

static bool read_scene(salvage *work, const char *scene, tp_store_visitor *visit, void *context) {
  static const char left_out[] = "that scene is left out";
  tp_error found = {0};
  tp_store_entries entries = {0};
  tp_database_chain(&work->store->database, scene, &work->arena, &entries, &found);
  bool goes_on = take_note(work, &found, scene, entries.count ? "that scene lacks its last changes" : left_out);
  if (goes_on && entries.count) {
    bool sound = visit(context, scene, entries.items, entries.count, &found);
    goes_on = take_note(work, &found, scene, left_out) && (!sound || keep_chain(work, scene, &entries));
  }
  TP_RELEASE(entries);
  return goes_on;
}

static bool read_scenes(salvage *work, tp_store_visitor *visit, void *context) {
  tp_database *database = &work->store->database;
  if (!database->connection) return take_note(work, &work->store->damage, NULL, "no scene can be read");
  tp_error found = {0};
  tp_scene_names names = {0};
  take_note(work, &work->store->damage, NULL, "scenes may lack their last changes, or be missing");
  tp_database_check(database, &found);
  bool goes_on = take_note(work, &found, NULL, "reading what is sound");
  tp_database_names(database, &work->arena, &names, &found);
  goes_on = take_note(work, &found, NULL, "some scenes may be left out") && goes_on;
  for (uint32_t i = 0; goes_on && i < names.count; i++) goes_on = read_scene(work, names.items[i], visit, context);
  TP_RELEASE(names);
  return goes_on;
}

typedef struct path {
  char text[PATH_MAX];
} path;

static path beside(const tp_store *store, const char *kind, unsigned number, const char *suffix) {
  path made;
  if (kind)
    (void)snprintf(made.text, sizeof made.text, "%s.%.8s-%u%.4s", store->path, kind, number, suffix);
  else
    (void)snprintf(made.text, sizeof made.text, "%s%.4s", store->path, suffix);
  return made;
}

// The new file is whole before it takes the old one's place, and the old one has its second name by then, so that a
// crash at any point loses nothing.
static bool renew(salvage *work) {
  tp_store *store = work->store;
  tp_error *error = work->error;
  tp_database_close(&store->database);
  path fresh = beside(store, "new", 1, "");
  unlink(fresh.text);
  unlink(beside(store, "new", 1, "-wal").text);
  bool written = tp_database_open(&store->database, fresh.text, error) &&
                 tp_database_make_writable(&store->database, error) &&
                 tp_database_write(&store->database, work->first, error);
  tp_database_close(&store->database);
  if (!written) return false;
  if (access(beside(store, "new", 1, "-wal").text, F_OK) == 0)
    return tp_fail(error, TP_ERROR_STORAGE, "no room to repair %s", store->path);
  unsigned number = 1;
  while (access(beside(store, "damaged", number, "").text, F_OK) == 0 ||
         access(beside(store, "damaged", number, "-wal").text, F_OK) == 0)
    number++;
  path aside = beside(store, "damaged", number, "");
  if ((link(store->path, aside.text) != 0 && errno != ENOENT) ||
      (rename(beside(store, NULL, 0, "-wal").text, beside(store, "damaged", number, "-wal").text) != 0 &&
       errno != ENOENT) ||
      rename(fresh.text, store->path) != 0)
    return tp_fail(error, TP_ERROR_STORAGE, "cannot keep %s aside: %s", store->path, strerror(errno));
  tp_warn(error, "what was left of the damaged store is kept as %s, with any log beside it", aside.text);
  return tp_database_open(&store->database, store->path, error);
}

bool tp_store_read_all(tp_store *store, tp_store_visitor *visit, void *context, tp_error *error) {
  salvage work = {store, error, .last = &work.first};
  pthread_mutex_lock(&store->database_lock);
  bool read = read_scenes(&work, visit, context) && (!work.damaged || renew(&work)) &&
              tp_database_make_writable(&store->database, error);
  if (read) tp_mark_write(store->mark, store->database.commits);
  pthread_mutex_unlock(&store->database_lock);
  tp_arena_free(&work.arena);
  return read;
}
