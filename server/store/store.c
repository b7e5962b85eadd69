#include "server/memory/scope.h"
#include "server/store/internal.h"
#include "server/store/mark.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool lock_folder(tp_store *store, const char *folder, tp_error *error) {
  if (snprintf(store->path, sizeof store->path, "%s/" TP_STORE_FILE, folder) >= (int)sizeof store->path)
    return tp_fail(error, TP_ERROR_STORAGE, "the path is too long");
  for (char *slash = store->path; (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    bool exists = mkdir(store->path, 0700) == 0 || errno == EEXIST;
    *slash = '/';
    if (!exists) return tp_fail(error, TP_ERROR_STORAGE, "cannot make the folder: %s", strerror(errno));
  }
  store->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (store->folder >= 0 && flock(store->folder, LOCK_EX | LOCK_NB) == 0) return true;
  return tp_fail(error, TP_ERROR_STORAGE, "%s",
                 errno == EWOULDBLOCK ? "in use by another daemon; give each a --data folder of its own"
                                      : strerror(errno));
}

static bool is_empty(const tp_store *store, const char *file) {
  struct stat status;
  return fstatat(store->folder, file, &status, 0) == 0 ? status.st_size == 0 : errno == ENOENT;
}

static bool open_database(tp_store *store, tp_error *error) {
  store->mark = openat(store->folder, TP_STORE_MARK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (store->mark < 0) return tp_fail(error, TP_ERROR_STORAGE, TP_STORE_MARK_FILE ": %s", strerror(errno));
  uint64_t commits = tp_mark_read(store->mark);
  // SQLite would delete the log of an empty file.
  if (is_empty(store, TP_STORE_FILE) && (commits || !is_empty(store, TP_STORE_LOG))) {
    tp_error_set(&store->damage, TP_ERROR_INVALID_ARGUMENT, "it is empty or missing, though it has been written to");
    return true;
  }
  if (!tp_database_open(&store->database, store->path, &store->damage)) {
    tp_database_close(&store->database);
    return store->damage.code == TP_ERROR_INVALID_ARGUMENT ||
           tp_fail(error, TP_ERROR_STORAGE, "%s", store->damage.message);
  }
  if (store->database.commits < commits)
    tp_error_set(&store->damage, TP_ERROR_INVALID_ARGUMENT,
                 "the last %" PRIu64 " of its %" PRIu64 " commits are missing from it and from " TP_STORE_LOG,
                 commits - store->database.commits, commits);
  return true;
}

tp_store *tp_store_open(const char *folder, tp_error *error) {
  tp_store *store = calloc(1, sizeof *store);
  if (!store) return (void)tp_out_of_memory(error), NULL;
  store->folder = store->mark = -1;
  store->last = &store->first;
  pthread_mutex_init(&store->parts_lock, NULL);
  pthread_mutex_init(&store->turnstile, NULL);
  pthread_mutex_init(&store->database_lock, NULL);
  pthread_mutex_init(&store->queue_lock, NULL);
  if (lock_folder(store, folder, error) && open_database(store, error)) return store;
  tp_error_locate(error, error->warning_count, "the store in %s", folder);
  tp_store_close(store);
  return NULL;
}

static void free_changes(tp_store_change *change) {
  for (tp_store_change *next; change; change = next) {
    next = change->next;
    free(change);
  }
}

void tp_store_close(tp_store *store) {
  if (!store) return;
  free_changes(store->first);
  tp_database_close(&store->database);
  if (store->mark >= 0) close(store->mark);
  if (store->folder >= 0) close(store->folder);
  pthread_mutex_destroy(&store->parts_lock);
  pthread_mutex_destroy(&store->turnstile);
  pthread_mutex_destroy(&store->database_lock);
  pthread_mutex_destroy(&store->queue_lock);
  free(store);
}

// Whoever waits holds the turnstile, and so comes before one who has just had the lock and wants it again.
static void lock_database(tp_store *store) {
  pthread_mutex_lock(&store->turnstile);
  pthread_mutex_lock(&store->database_lock);
  pthread_mutex_unlock(&store->turnstile);
}

static bool blame_writing(const tp_store *store, tp_error *error) {
  error->code = TP_ERROR_STORAGE;
  tp_error_locate(error, error->warning_count, "cannot write to %s", store->path);
  return false;
}

// Only one writer of parts waits at a time, so a commit waits for two parts at most, however many scenes are large.
static bool write_ahead(tp_store *store, tp_store_change *change, tp_error *error) {
  bool written = true;
  for (uint32_t i = 0; written && i < tp_part_count(&change->entry); i++) {
    pthread_mutex_lock(&store->parts_lock);
    lock_database(store);
    written = tp_database_write_part(&store->database, change, i, error);
    if (!written) tp_database_release_parts(&store->database, change);
    pthread_mutex_unlock(&store->database_lock);
    pthread_mutex_unlock(&store->parts_lock);
  }
  return written || blame_writing(store, error);
}

static uint32_t line_for(size_t data_size) { return (uint32_t)(data_size > 4 << 10) + (data_size > 64 << 10); }

static bool enqueue(tp_store *store, const tp_store_change *change, uint64_t *ticket, tp_error *error) {
  size_t name_size = strlen(change->scene) + 1, data_size = tp_part_count(&change->entry) ? 0 : change->entry.size;
  tp_store_change *copy = malloc(sizeof *copy + name_size + data_size);
  if (!copy) return tp_out_of_memory(error);
  char *room = (char *)(copy + 1);
  *copy = *change;
  copy->scene = memcpy(room, change->scene, name_size);
  if (!write_ahead(store, copy, error)) {
    free(copy);
    return false;
  }
  copy->entry.data = room + name_size;
  if (data_size) memcpy(room + name_size, change->entry.data, data_size);
  pthread_mutex_lock(&store->queue_lock);
  *store->last = copy;
  store->last = &copy->next;
  *ticket = copy->ticket = ++store->ticket * TP_STORE_LINES + line_for(data_size);
  pthread_mutex_unlock(&store->queue_lock);
  return true;
}

bool tp_store_put(tp_store *store, const char *scene, const tp_store_link *previous, tp_store_entry *entry,
                  uint64_t *ticket, tp_error *error) {
  uint64_t checksum = previous ? previous->checksum : 0;
  entry->link.number = previous ? previous->number + 1 : 0;
  entry->link.checksum = tp_entry_checksum(scene, entry, checksum);
  return enqueue(store, &(tp_store_change){.scene = scene, .previous_checksum = checksum, .entry = *entry}, ticket,
                 error);
}

bool tp_store_remove(tp_store *store, const char *scene, uint64_t *ticket, tp_error *error) {
  return enqueue(store, &(tp_store_change){.scene = scene, .removes = true}, ticket, error);
}

static tp_store_change *take_queued(tp_store *store, bool whole, uint64_t settled[TP_STORE_LINES]) {
  size_t bytes[TP_STORE_LINES] = {0};
  tp_store_change *taken = NULL, **end = &taken;
  pthread_mutex_lock(&store->queue_lock);
  for (store->last = &store->first; *store->last;) {
    tp_store_change *change = *store->last;
    uint32_t line = tp_ticket_line(change->ticket);
    if (!whole && bytes[line] >= TP_PART_SIZE) {
      store->last = &change->next;
      continue;
    }
    bytes[line] += change->parts ? 0 : change->entry.size;
    settled[line] = change->ticket;
    *store->last = change->next;
    *end = change;
    end = &change->next;
  }
  *end = NULL;
  for (uint32_t line = 0; line < TP_STORE_LINES; line++)
    if (bytes[line] < TP_PART_SIZE) settled[line] = store->ticket * TP_STORE_LINES + line; // some may have been dropped
  pthread_mutex_unlock(&store->queue_lock);
  return taken;
}

bool tp_store_commit(tp_store *store, bool whole, uint64_t settled[TP_STORE_LINES], tp_error *error) {
  lock_database(store);
  tp_store_change *changes = take_queued(store, whole, settled);
  bool written = !changes || tp_database_write(&store->database, changes, error);
  // A mark that lags only notices less, so the commit stands even if this fails.
  if (changes && written) tp_mark_write(store->mark, store->database.commits);
  for (const tp_store_change *change = changes; change; change = change->next)
    tp_database_release_parts(&store->database, change);
  pthread_mutex_unlock(&store->database_lock);
  free_changes(changes);
  return written || blame_writing(store, error);
}

// The log is opened anew each time, since SQLite may replace it. Its name is in the folder, so that is synced too.
bool tp_store_sync(tp_store *store, tp_error *error) {
  // The thread sanitizer does not see openat, and would take the descriptor for a socket that had its number.
  char path[sizeof store->path + sizeof "-wal"];
  (void)snprintf(path, sizeof path, "%s-wal", store->path);
  int log = open(path, O_RDONLY | O_CLOEXEC);
  bool synced = log >= 0 && fdatasync(log) == 0 && fsync(store->folder) == 0 && fdatasync(store->mark) == 0;
  if (!synced) tp_error_set(error, TP_ERROR_STORAGE, "cannot sync %s to the disk: %s", store->path, strerror(errno));
  if (log >= 0) close(log);
  return synced;
}

static void drop_queued(tp_store *store, const char *scene) {
  pthread_mutex_lock(&store->queue_lock);
  for (store->last = &store->first; *store->last;) {
    tp_store_change *change = *store->last;
    if (strcmp(change->scene, scene) == 0) {
      *store->last = change->next;
      tp_database_release_parts(&store->database, change);
      free(change);
    } else {
      store->last = &change->next;
    }
  }
  pthread_mutex_unlock(&store->queue_lock);
}

bool tp_store_read(tp_store *store, const char *scene, tp_store_visitor *visit, void *context, tp_error *error) {
  tp_arena arena = {0};
  tp_store_entries entries = {0};
  // In a scope of its own, the thread is not suspended while it holds the lock.
  tp_scope scope = {.account = tp_overdraft()};
  tp_scope_enter(&scope);
  lock_database(store);
  drop_queued(store, scene);
  bool read = tp_database_chain(&store->database, scene, &arena, &entries, error);
  pthread_mutex_unlock(&store->database_lock);
  tp_scope_leave(&scope);
  read = read && (!entries.count || visit(context, scene, entries.items, entries.count, error));
  if (!read) error->code = TP_ERROR_STORAGE;
  TP_RELEASE(entries);
  tp_arena_free(&arena);
  return read;
}
