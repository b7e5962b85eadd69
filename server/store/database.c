#include "server/store/database.h"

#include <errno.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { FORMAT = 2, DATA_COLUMN = 5, ROW_SIZE = 512 };

// A commit reaches the operating system before it returns, which is all that a killed process needs. Only moving the
// log into the file waits for the disk, and that keeps the file sound through a power cut.
static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                               "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = OFF;";

// Files of format 1 lack the table `commits`. They rise with it, so that a version that reads only format 1 refuses
// the file, and does not take its newer scenes for damage. From format 2 on the number stands twice in the header,
// which tells a newer file from a damaged one.
static const char schema[] = "BEGIN; CREATE TABLE IF NOT EXISTS entries (scene TEXT NOT NULL, number INTEGER NOT NULL,"
                             " checksum INTEGER NOT NULL, step INTEGER NOT NULL, speed REAL NOT NULL,"
                             " held INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (scene, number));"
                             "CREATE TABLE commits (count INTEGER NOT NULL); INSERT INTO commits VALUES (0);"
                             "PRAGMA user_version = 2; PRAGMA application_id = 2; COMMIT;";

static const char parts_schema[] = "CREATE TABLE IF NOT EXISTS parts (id INTEGER NOT NULL, number INTEGER NOT NULL,"
                                   " data BLOB NOT NULL, PRIMARY KEY (id, number))";

#define IDS_OF_PARTS "SELECT data FROM entries WHERE typeof(data) = 'integer'"

static const char select_chain[] =
    "SELECT number, checksum, step, speed, held, data FROM entries WHERE scene = ?1 ORDER BY number";

// SQLite does not note errno when a commit fails: sqlite3_system_errno then gives 0, or the cause of an earlier fault.
static bool fail(const tp_database *database, tp_error *error) {
  int cause = errno, code = sqlite3_errcode(database->connection);
  if (code != SQLITE_IOERR) cause = sqlite3_system_errno(database->connection);
  bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
  bool has_cause = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
  return tp_fail(error, damaged ? TP_ERROR_INVALID_ARGUMENT : TP_ERROR_STORAGE, "%s%s%s",
                 sqlite3_errmsg(database->connection), has_cause ? ": " : "", has_cause ? strerror(cause) : "");
}

static bool run(const tp_database *database, const char *text, tp_error *error) {
  errno = 0;
  return sqlite3_exec(database->connection, text, NULL, NULL, NULL) == SQLITE_OK || fail(database, error);
}

static bool prepare(const tp_database *database, const char *text, sqlite3_stmt **statement, tp_error *error) {
  return sqlite3_prepare_v2(database->connection, text, -1, statement, NULL) == SQLITE_OK || fail(database, error);
}

static bool read_number(const tp_database *database, sqlite3_stmt *statement, int64_t *answer, tp_error *error) {
  bool answered = sqlite3_step(statement) == SQLITE_ROW || fail(database, error);
  *answer = sqlite3_column_int64(statement, 0);
  sqlite3_reset(statement);
  return answered;
}

static bool ask(const tp_database *database, const char *text, int64_t *answer, tp_error *error) {
  sqlite3_stmt *statement;
  if (!prepare(database, text, &statement, error)) return false;
  bool answered = read_number(database, statement, answer, error);
  sqlite3_finalize(statement);
  return answered;
}

static bool has_commits(const tp_database *database, int64_t *answer, tp_error *error) {
  return ask(database, "SELECT count(*) FROM sqlite_master WHERE name = 'commits'", answer, error);
}

bool tp_database_open(tp_database *database, const char *path, tp_error *error) {
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(path, &database->connection, flags, NULL) != SQLITE_OK) return fail(database, error);
  sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  int64_t format, echo, has_entries, counted, commits = 0;
  if (!run(database, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY", error) ||
      !ask(database, "PRAGMA user_version", &format, error) || !ask(database, "PRAGMA application_id", &echo, error))
    return false;
  if (format > FORMAT && format == echo)
    return tp_fail(error, TP_ERROR_STORAGE,
                   "a newer version of Topple wrote it, in format %" PRId64 "; this one reads format %d", format,
                   FORMAT);
  if (!has_commits(database, &counted, error)) return false;
  if (counted && !ask(database, "SELECT ifnull(max(count), 0) FROM commits", &commits, error)) return false;
  database->commits = (uint64_t)commits;
  if (!ask(database, "SELECT count(*) FROM sqlite_master WHERE name = 'entries'", &has_entries, error)) return false;
  database->has_wrong_format = format != (counted ? FORMAT : has_entries);
  return (!has_entries && !format) || prepare(database, select_chain, &database->select, error);
}

static bool prepare_parts(tp_database *database, tp_error *error) {
  if (!run(database, parts_schema, error)) return false;
  // A crash may have left some. A full disk is no reason not to start.
  sqlite3_exec(database->connection, "DELETE FROM parts WHERE id NOT IN (" IDS_OF_PARTS ")", NULL, NULL, NULL);
  return ask(database, "SELECT ifnull(max(id), 0) FROM parts", &database->last_parts, error) &&
         prepare(database, "INSERT INTO parts VALUES (?1, ?2, ?3)", &database->insert_part, error) &&
         prepare(database, "DELETE FROM parts WHERE id IN (" IDS_OF_PARTS " AND scene = ?1)", &database->remove_parts,
                 error) &&
         prepare(database, "DELETE FROM parts WHERE id = ?2 AND ?2 NOT IN (" IDS_OF_PARTS " AND scene = ?1)",
                 &database->release_parts, error);
}

static bool prepare_growth(tp_database *database, tp_error *error) {
  if (!ask(database, "PRAGMA page_size", &database->page_size, error)) return false;
  // Without a chunk size, SQLite ignores hints of the size to come.
  sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){(int)database->page_size});
  return prepare(database, "PRAGMA page_count", &database->page_count, error) &&
         prepare(database, "PRAGMA freelist_count", &database->free_count, error);
}

bool tp_database_make_writable(tp_database *database, tp_error *error) {
  int64_t counted;
  sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
  return run(database, settings, error) && has_commits(database, &counted, error) &&
         (counted || run(database, schema, error)) && prepare_parts(database, error) &&
         prepare_growth(database, error) &&
         (database->select || prepare(database, select_chain, &database->select, error)) &&
         prepare(database, "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", &database->insert, error) &&
         prepare(database, "SELECT 1 FROM entries WHERE scene = ?1 AND number = ?2 AND checksum = ?3",
                 &database->follows, error) &&
         prepare(database, "DELETE FROM entries WHERE scene = ?1", &database->remove, error) &&
         prepare(database, "UPDATE commits SET count = ?1", &database->count, error);
}

void tp_database_close(tp_database *database) {
  sqlite3_finalize(database->insert);
  sqlite3_finalize(database->insert_part);
  sqlite3_finalize(database->remove_parts);
  sqlite3_finalize(database->release_parts);
  sqlite3_finalize(database->follows);
  sqlite3_finalize(database->remove);
  sqlite3_finalize(database->count);
  sqlite3_finalize(database->page_count);
  sqlite3_finalize(database->free_count);
  sqlite3_finalize(database->select);
  sqlite3_close(database->connection);
  *database = (tp_database){0};
}

bool tp_database_check(tp_database *database, tp_error *error) {
  int64_t sound;
  if (!ask(database, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", &sound, error)) return false;
  if (sqlite3_db_readonly(database->connection, "main") == 1 &&
      access(sqlite3_db_filename(database->connection, "main"), W_OK) == 0)
    return tp_invalid(error, "its header forbids writing");
  if (database->has_wrong_format) return tp_invalid(error, "its header names a format that its tables do not have");
  return sound || tp_invalid(error, "its pages do not agree with each other");
}

uint64_t tp_entry_checksum(const char *scene, const tp_store_entry *entry, uint64_t previous_checksum) {
  char head[512];
  int length = snprintf(head, sizeof head, "%" PRIu64 " %" PRIu64 " %.17g %d %.255s", entry->link.number, entry->step,
                        entry->speed, entry->held, scene);
  return XXH3_64bits_withSeed(entry->data, entry->size, XXH3_64bits_withSeed(head, (size_t)length, previous_checksum));
}

static bool finish(const tp_database *database, sqlite3_stmt *statement, tp_error *error) {
  errno = 0;
  bool done = sqlite3_step(statement) == SQLITE_DONE || fail(database, error);
  sqlite3_reset(statement);
  return done;
}

// Whether the entry before this one is stored.
static bool follows(const tp_database *database, const tp_store_change *change, bool *found, tp_error *error) {
  sqlite3_stmt *statement = database->follows;
  sqlite3_bind_text(statement, 1, change->scene, -1, SQLITE_STATIC);
  sqlite3_bind_int64(statement, 2, (int64_t)change->entry.link.number - 1);
  sqlite3_bind_int64(statement, 3, (int64_t)change->previous_checksum);
  int code = sqlite3_step(statement);
  *found = code == SQLITE_ROW;
  bool asked = *found || code == SQLITE_DONE || fail(database, error);
  sqlite3_reset(statement);
  return asked;
}

// Emptying the log gives back the room that the failed transaction took.
static void roll_back(const tp_database *database) {
  sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
  sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

// Makes the file itself large enough first. A log that cannot be moved into it would fill, and stop all writing.
static bool make_room(const tp_database *database, size_t bytes, tp_error *error) {
  enum { STRIDE = 32 << 10 };
  if (!bytes) return true;
  int64_t pages, free_pages;
  if (!read_number(database, database->page_count, &pages, error) ||
      !read_number(database, database->free_count, &free_pages, error))
    return false;
  int64_t growth = (int64_t)(bytes + bytes / 64) - free_pages * database->page_size;
  sqlite3_int64 size = ((pages * database->page_size + (growth > 0 ? growth : 0)) / STRIDE + 1) * STRIDE;
  return growth <= 0 ||
         sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_SIZE_HINT, &size) == SQLITE_OK ||
         tp_fail(error, TP_ERROR_STORAGE,
                 "it cannot grow to %lld bytes: the disk is full, or files may not be so large", size);
}

static bool insert_part(tp_database *database, tp_store_change *change, uint32_t number, tp_error *error) {
  size_t start = (size_t)number * TP_PART_SIZE, left = change->entry.size - start;
  if (number == 0) change->parts = ++database->last_parts;
  sqlite3_stmt *statement = database->insert_part;
  sqlite3_bind_int64(statement, 1, change->parts);
  sqlite3_bind_int64(statement, 2, number);
  sqlite3_bind_blob(statement, 3, (const char *)change->entry.data + start,
                    left < TP_PART_SIZE ? (int)left : TP_PART_SIZE, SQLITE_STATIC);
  return finish(database, statement, error);
}

bool tp_database_write_part(tp_database *database, tp_store_change *change, uint32_t number, tp_error *error) {
  if (make_room(database, TP_PART_SIZE, error) && insert_part(database, change, number, error)) return true;
  roll_back(database);
  return false;
}

void tp_database_release_parts(tp_database *database, const tp_store_change *change) {
  if (!change->parts) return;
  sqlite3_bind_text(database->release_parts, 1, change->scene, -1, SQLITE_STATIC);
  sqlite3_bind_int64(database->release_parts, 2, change->parts);
  sqlite3_step(database->release_parts);
  sqlite3_reset(database->release_parts);
}

static bool remove_chain(const tp_database *database, const char *scene, tp_error *error) {
  sqlite3_bind_text(database->remove_parts, 1, scene, -1, SQLITE_STATIC);
  sqlite3_bind_text(database->remove, 1, scene, -1, SQLITE_STATIC);
  return finish(database, database->remove_parts, error) && finish(database, database->remove, error);
}

static bool write_change(tp_database *database, tp_store_change *change, tp_error *error) {
  const tp_store_entry *entry = &change->entry;
  if (entry->link.number == 0 && !remove_chain(database, change->scene, error)) return false;
  bool wanted = !change->removes;
  if (entry->link.number && !follows(database, change, &wanted, error)) return false;
  if (!wanted) return true;
  uint32_t unwritten = change->parts ? 0 : tp_part_count(entry);
  for (uint32_t i = 0; i < unwritten; i++)
    if (!insert_part(database, change, i, error)) return false;
  sqlite3_stmt *statement = database->insert;
  sqlite3_bind_text(statement, 1, change->scene, -1, SQLITE_STATIC);
  sqlite3_bind_int64(statement, 2, (int64_t)entry->link.number);
  sqlite3_bind_int64(statement, 3, (int64_t)entry->link.checksum);
  sqlite3_bind_int64(statement, 4, (int64_t)entry->step);
  sqlite3_bind_double(statement, 5, entry->speed);
  sqlite3_bind_int(statement, 6, entry->held);
  if (change->parts)
    sqlite3_bind_int64(statement, 7, change->parts);
  else
    sqlite3_bind_blob(statement, 7, entry->data, (int)entry->size, SQLITE_STATIC);
  return finish(database, statement, error);
}

bool tp_database_write(tp_database *database, tp_store_change *changes, tp_error *error) {
  size_t bytes = 0;
  for (const tp_store_change *change = changes; change; change = change->next)
    bytes += change->removes ? 0 : ROW_SIZE + (change->parts ? 0 : change->entry.size);
  bool written = run(database, "BEGIN", error) && make_room(database, bytes, error);
  for (; written && changes; changes = changes->next) written = write_change(database, changes, error);
  sqlite3_bind_int64(database->count, 1, (int64_t)database->commits + 1);
  if (written && finish(database, database->count, error) && run(database, "COMMIT", error)) {
    database->commits++;
    return true;
  }
  roll_back(database);
  return false;
}

bool tp_database_names(tp_database *database, tp_arena *arena, tp_scene_names *names, tp_error *error) {
  sqlite3_stmt *statement;
  if (!database->select) return true; // the file is new
  if (!prepare(database, "SELECT DISTINCT scene FROM entries", &statement, error)) return false;
  int code;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    const char *text = (const char *)sqlite3_column_text(statement, 0);
    const char *name = text ? tp_arena_text(arena, text, strlen(text)) : "";
    if (!name || !TP_PUSH(*names, name)) break;
  }
  bool read = code == SQLITE_DONE || (code == SQLITE_ROW ? tp_out_of_memory(error) : fail(database, error));
  sqlite3_finalize(statement);
  return read;
}

static bool copy_blob(sqlite3_stmt *row, tp_arena *arena, tp_store_entry *entry, tp_error *error) {
  const void *data = sqlite3_column_blob(row, DATA_COLUMN);
  entry->size = data ? (size_t)sqlite3_column_bytes(row, DATA_COLUMN) : 0;
  entry->data = tp_arena_copy(arena, data, entry->size);
  return entry->data || tp_out_of_memory(error);
}

// Whatever is missing or out of place fails the entry's checksum.
static bool join_parts(const tp_database *database, int64_t id, tp_arena *arena, tp_store_entry *entry,
                       tp_error *error) {
  char text[128];
  int64_t size;
  sqlite3_stmt *statement;
  (void)snprintf(text, sizeof text, "SELECT ifnull(sum(length(data)), 0) FROM parts WHERE id = %" PRId64, id);
  if (!ask(database, text, &size, error)) return false;
  size_t room = (size_t)size;
  char *joined = TP_NEW(arena, char, room);
  if (!joined) return tp_out_of_memory(error);
  if (!prepare(database, "SELECT data FROM parts WHERE id = ?1 ORDER BY number", &statement, error)) return false;
  sqlite3_bind_int64(statement, 1, id);
  int code;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    const void *data = sqlite3_column_blob(statement, 0);
    size_t length = (size_t)sqlite3_column_bytes(statement, 0);
    if (!data || length > room - entry->size) continue;
    memcpy(joined + entry->size, data, length);
    entry->size += length;
  }
  entry->data = joined;
  bool read = code == SQLITE_DONE || fail(database, error);
  sqlite3_finalize(statement);
  return read;
}

static bool read_entry(const tp_database *database, const char *scene, tp_arena *arena, tp_store_entries *entries,
                       tp_error *error) {
  sqlite3_stmt *row = database->select;
  tp_store_entry entry = {.step = (uint64_t)sqlite3_column_int64(row, 2),
                          .speed = sqlite3_column_double(row, 3),
                          .held = sqlite3_column_int(row, 4) != 0,
                          .link = {(uint64_t)sqlite3_column_int64(row, 0), (uint64_t)sqlite3_column_int64(row, 1)}};
  if (sqlite3_column_type(row, DATA_COLUMN) == SQLITE_INTEGER
          ? !join_parts(database, sqlite3_column_int64(row, DATA_COLUMN), arena, &entry, error)
          : !copy_blob(row, arena, &entry, error))
    return false;
  uint64_t previous = entries->count ? entries->items[entries->count - 1].link.checksum : 0;
  if (entry.link.number != entries->count || entry.link.checksum != tp_entry_checksum(scene, &entry, previous))
    return tp_invalid(error, "entry %u fails its checksum", entries->count);
  return TP_PUSH(*entries, entry) || tp_out_of_memory(error);
}

bool tp_database_chain(tp_database *database, const char *scene, tp_arena *arena, tp_store_entries *entries,
                       tp_error *error) {
  sqlite3_bind_text(database->select, 1, scene, -1, SQLITE_STATIC);
  int code;
  while ((code = sqlite3_step(database->select)) == SQLITE_ROW)
    if (!read_entry(database, scene, arena, entries, error)) break;
  bool read = code == SQLITE_DONE || (code != SQLITE_ROW && fail(database, error));
  sqlite3_reset(database->select);
  return read;
}
