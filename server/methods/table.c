#include "server/methods/table.h"

#include "server/methods/scene_methods.h"
#include "solver/core/array.h"

#include <assert.h>
#include <pthread.h>

enum { MAX_METHODS = 128 };

static const tp_method *sorted[MAX_METHODS];
static size_t method_count;
static pthread_once_t sorting = PTHREAD_ONCE_INIT;

static int compare_name(const void *name, const void *row) {
  return strcmp(name, (*(const tp_method *const *)row)->name);
}

static int compare_rows(const void *row, const void *other) {
  return compare_name((*(const tp_method *const *)row)->name, other);
}

static void sort_methods(void) {
  const tp_method *const *families[] = {tp_server_methods, tp_lifecycle_methods, tp_stream_methods,
                                        tp_player_methods, tp_presence_methods,  tp_scene_methods};
  for (size_t i = 0; i < TP_COUNT(families); i++) {
    for (const tp_method *const *row = families[i]; *row; row++) {
      assert(method_count < MAX_METHODS);
      sorted[method_count++] = *row;
    }
  }
  qsort((void *)sorted, method_count, sizeof *sorted, compare_rows);
}

const tp_method *const *tp_methods(size_t *count) {
  pthread_once(&sorting, sort_methods);
  *count = method_count;
  return sorted;
}

const tp_method *tp_method_find(const char *name) {
  static _Thread_local const tp_method *last; // calls come in runs
  if (last && tp_same_text(name, last->name)) return last;
  size_t count = 0;
  const tp_method *const *methods = tp_methods(&count);
  const tp_method *const *row = bsearch(name, (const void *)methods, count, sizeof *methods, compare_name);
  return last = row ? *row : NULL;
}
