// Gives a cache as a file, a piece at a time. The file is made in the background, and kept until its last piece is
// read.
#include "server/methods/scene_rows.h"

#include "server/playback/job.h"
#include "server/schema/printer.h"

#include <inttypes.h>

enum { LARGEST_PIECE = 8 << 20 };

// The arguments, and then the job that they may start.
typedef struct exporting {
  int format;
  tp_list objects;
  double fps, start, end;
  int64_t byte_offset;
  tp_job job;
  tp_cache *cache;
  tp_buffer file, key;
} exporting;

static const tp_parameter export_rows[] = {
    TP_ROW(CHOICE, exporting, format, .choices = tp_export_format_names, .flags = TP_REQUIRED,
           .help = "The file's format."),
    TP_ROW(LIST, exporting, objects, TP_ITEM(NAME, ), .help = "The objects to export; all by default."),
    TP_ROW(REAL, exporting, fps, .flags = TP_OPTIONAL | TP_ABOVE_MINIMUM, TP_RANGE(0, 1e4), .unit = "1/s",
           .help = "Frames a second; the step rate by default."),
    TP_ROW(REAL, exporting, start, TP_RANGE(0, 1e15), .unit = "s", .help = "The scene time of the first frame."),
    TP_ROW(REAL, exporting, end, .flags = TP_OPTIONAL, TP_RANGE(0, 1e15), .unit = "s",
           .help = "The scene time after which there is no frame; the end of the bake by default."),
    TP_ROW(INTEGER, exporting, byte_offset, TP_RANGE(0, 1e15), .help = "Where in the file this piece starts."),
};
static const tp_table export_table = TP_TABLE(exporting, export_rows);

static bool give_piece(tp_call *call) {
  tp_baked *baked = &call->playback->baked;
  size_t offset = (size_t)((const exporting *)call->arguments)->byte_offset, size = baked->file.size;
  if (offset > size) return tp_invalid(call->error, "byte_offset: %zu is past the file's %zu bytes", offset, size);
  size_t piece = call->playback->options.max_message / 2;
  if (piece > LARGEST_PIECE) piece = LARGEST_PIECE;
  if (piece > size - offset) piece = size - offset;
  tp_write_bytes(tp_result(call, "data"), baked->file.data + offset, piece);
  tp_write_integer(tp_result(call, "size"), (int64_t)size);
  tp_result_staleness(call);
  if (offset + piece < size) return true;
  tp_buffer_free(&baked->file);
  tp_buffer_free(&baked->file_key);
  return true;
}

static bool make_file(tp_call *call, const tp_step_options *options) {
  (void)options;
  exporting *work = call->arguments;
  tp_export_options wanted = {work->format, tp_given(work->fps) ? work->fps : 0, work->start,
                              tp_given(work->end) ? work->end : INFINITY, call->memory_left};
  work->job.done = true;
  return tp_cache_export(work->cache, &work->objects, &wanted, &work->file, call->error);
}

static void swap(tp_buffer *a, tp_buffer *b) {
  tp_buffer kept = *a;
  *a = *b;
  *b = kept;
}

static bool keep_file(tp_call *call) {
  exporting *work = call->arguments;
  tp_baked *baked = &call->playback->baked;
  if (baked->cache != work->cache)
    return tp_fail(call->error, TP_ERROR_CANCELLED, "the cache was cleared or replaced during the export");
  swap(&baked->file, &work->file);
  swap(&baked->file_key, &work->key);
  return give_piece(call);
}

static void release(tp_call *call) {
  exporting *work = call->arguments;
  tp_cache_release(work->cache);
  tp_buffer_free(&work->file);
  tp_buffer_free(&work->key);
}

static bool start(tp_call *call) {
  exporting *work = call->arguments, whole = *work;
  tp_cache *cache = tp_require_cache(call);
  if (!cache) return false;
  whole.byte_offset = 0;
  tp_print_table(&work->key, &export_table, &whole, NULL);
  const tp_buffer *kept = &call->playback->baked.file_key;
  bool failed = work->key.failed;
  if (failed || (kept->size == work->key.size && memcmp(kept->data, work->key.data, kept->size) == 0)) {
    release(call);
    return failed ? tp_out_of_memory(call->error) : give_piece(call);
  }
  work->cache = tp_cache_retain(cache);
  work->job = (tp_job){make_file, keep_file, release, .background = true, .ordered = true};
  call->job = &work->job;
  return true;
}

const tp_method tp_cache_export_method = {
    "cache.export",
    "Gives a piece of the cache as a file: its `data`, the whole file's `size`, and whether it is `stale`.",
    &export_table, TP_METHOD_SCENE | TP_METHOD_LONG | TP_METHOD_ADDS, start};
