#include "server/memory/scope.h"

#include <math.h>
#include <stdlib.h>

// A thread keeps this much to itself, so that small allocations touch nothing that threads share.
enum { BATCH = 16 << 10 };

// What an allocation counts for toward the next check, in the units of tp_cancelled.
enum { WORK_PER_ALLOCATION = 8, BYTES_PER_WORK = 256, MOST_WORK = 1 << 20 };

static _Thread_local struct {
  tp_scope *scope;
  bool skips_check;     // as a helper does
  ptrdiff_t own, total; // not yet reported: on the scope's account, and in all
} here;

void tp_set_reserve(atomic_ptrdiff_t *reserve, ptrdiff_t bytes) {
  if (bytes < 0) bytes = 0;
  if (*reserve != bytes) tp_memory_write_off(atomic_exchange(reserve, bytes) - bytes);
}

static void flush_own(void) {
  ptrdiff_t own = here.own;
  here.own = 0;
  if (!own || !here.scope) return;
  tp_scope *scope = here.scope;
  ptrdiff_t taken = atomic_fetch_add_explicit(&scope->taken, own, memory_order_relaxed) + own;
  if (scope->reserve && (scope->stop || scope->first_reserve))
    tp_set_reserve(scope->reserve, scope->first_reserve - taken);
  tp_account_add(scope->account, own);
}

void tp_scope_flush(void) {
  flush_own();
  if (here.total) tp_memory_add(here.total);
  here.total = 0;
}

static bool check(void *context) {
  tp_scope *scope = context;
  if (!scope->stop && !here.skips_check && scope->check && scope->check(scope->context))
    tp_scope_stop(TP_STOP_CANCELLED);
  return scope->stop != TP_STOP_NONE;
}

static void switch_to(tp_scope *scope) {
  flush_own();
  here.scope = scope;
  tp_thread_cancellation.check = scope ? check : NULL;
  tp_thread_cancellation.context = scope;
  if (scope && scope->stop) tp_thread_cancellation.credit = 0;
}

void tp_scope_enter(tp_scope *scope) {
  scope->outer = here.scope;
  if (scope->reserve) scope->first_reserve = *scope->reserve;
  switch_to(scope);
}

tp_stop tp_scope_leave(tp_scope *scope) {
  switch_to(scope->outer);
  return scope->stop;
}

tp_scope *tp_scope_current(void) { return here.scope; }

void tp_scope_help(tp_scope *scope) {
  tp_scope_flush();
  switch_to(scope);
  here.skips_check = scope != NULL;
}

bool tp_scope_stopped(void) { return here.scope && here.scope->stop; }

void tp_scope_stop(tp_stop cause) {
  if (!here.scope || !cause) return;
  tp_stop none = TP_STOP_NONE;
  atomic_compare_exchange_strong(&here.scope->stop, &none, cause);
  tp_thread_cancellation.credit = 0;
}

void tp_scope_defer_check(void) { here.skips_check = true; }
void tp_scope_resume_check(void) { here.skips_check = false; }

bool tp_scope_commit(void) {
  tp_scope *scope = here.scope;
  if (!scope || scope->stop) return !scope;
  scope->limit = 0;
  scope->share = 0;
  scope->check = NULL;
  return true;
}

// Each halving of a scene's size adds as much, so no crowd of larger scenes can take the last room of a smaller one.
static double leeway_for(const tp_scope *scope, double scene_bytes) {
  enum { SMALLEST_SCENE = 32 << 10 };
  double half = (double)scope->limit / 2;
  return (double)scope->leeway * log2(half / fmax(scene_bytes, SMALLEST_SCENE)) / log2(half / SMALLEST_SCENE);
}

static tp_stop find_objection(const tp_scope *scope, const tp_account *account, size_t bytes) {
  if (bytes > PTRDIFF_MAX / 4) return TP_STOP_SYSTEM;
  ptrdiff_t more = here.own + (ptrdiff_t)bytes;
  if (scope->share && (ptrdiff_t)tp_account_bytes(scope->account) + more > (ptrdiff_t)scope->share)
    return TP_STOP_SHARE;
  if (!scope->limit || scope->taken + more <= (ptrdiff_t)scope->allowance) return TP_STOP_NONE;
  ptrdiff_t limit = (ptrdiff_t)scope->limit;
  if (!tp_account_is_of_scene(account))
    return (ptrdiff_t)(tp_memory_used() + bytes) + here.total <= limit ? TP_STOP_NONE : TP_STOP_LIMIT;
  ptrdiff_t excess = (ptrdiff_t)tp_memory_of_scenes() + more - limit;
  bool fits = excess <= 0 || (double)excess <= leeway_for(scope, (double)tp_account_bytes(account) + (double)more);
  return fits ? TP_STOP_NONE : TP_STOP_LIMIT;
}

bool tp_scope_admit(const tp_account *account, size_t bytes) {
  const tp_scope *scope = here.scope;
  if (!scope) return true;
  size_t work = WORK_PER_ALLOCATION + bytes / BYTES_PER_WORK;
  if (tp_cancelled(work < MOST_WORK ? (uint32_t)work : MOST_WORK)) return false;
  tp_stop objection = find_objection(scope, account, bytes);
  if (objection) tp_scope_stop(objection);
  return !scope->stop;
}

tp_account *tp_scope_account(void) { return here.scope ? here.scope->account : NULL; }

void tp_scope_count(tp_account *account, ptrdiff_t bytes) {
  here.total += bytes;
  if (here.scope && account == here.scope->account)
    here.own += bytes;
  else
    tp_account_add(account, bytes);
  if (labs(here.own) > BATCH || labs(here.total) > BATCH) tp_scope_flush();
}
