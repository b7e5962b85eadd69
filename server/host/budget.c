#include "server/host/budget.h"

#include "server/host/rebuild.h"

#include <malloc.h>

// What a call or a step may take although the budget is used up, so that light scenes go on beside one that filled it.
enum { SMALL_CALL = 256 << 10, SMALL_STEP = 64 << 10, LEAST_ALLOWANCE = 8 << 10, LEAST_SHARE = 1 << 20 };

enum { LARGE_SHRINKING = 8 << 20 };

// In seconds: for other scenes to thin their histories.
static const double PATIENCE = 0.1;

static size_t sixteenths(const tp_host *host, size_t count) { return host->options.max_memory / 16 * count; }

tp_need tp_method_need(const tp_method *method) {
  uint32_t flags = method->flags;
  if (flags & TP_METHOD_ADDS) return TP_NEED_ADDING;
  if (flags & TP_METHOD_SAVES) return TP_NEED_SAVING;
  if (flags & TP_METHOD_STEPS) return TP_NEED_STEPPING;
  if (flags & TP_METHOD_UPLOADED) return TP_NEED_CHANGING; // a restored scene's steps may have taken that much
  if (flags & (TP_METHOD_CREATES | TP_METHOD_FORKS)) return TP_NEED_ADDING;
  if (flags & TP_METHOD_HOSTED) return TP_NEED_NOTHING;
  return flags & TP_METHOD_READ_ONLY ? TP_NEED_ANSWERING : TP_NEED_CHANGING;
}

// Allowances end past the budget, or many small calls would add up. The leeway lets smaller scenes step while a larger
// one takes all that is left, as it does until its step is refused.
static tp_scope scope_for_change(const tp_host *host, tp_account *account, bool is_step) {
  size_t used = tp_memory_of_scenes(), allowance = used > sixteenths(host, 39) / 2 ? 0 : LEAST_ALLOWANCE;
  if (used <= sixteenths(host, 17)) allowance = SMALL_STEP;
  return (tp_scope){account, .limit = sixteenths(host, 16), allowance, .leeway = is_step ? sixteenths(host, 3) : 0};
}

static tp_scope scope_for_answer(const tp_host *host, tp_account *account) {
  size_t reply = sixteenths(host, 1) / 2 > SMALL_CALL ? sixteenths(host, 1) / 2 : SMALL_CALL;
  // Replies must not add up past the budget. Scenes alone may pass it, as while they come back from the store.
  size_t used = tp_memory_used();
  bool add_up = used > sixteenths(host, 19) && used > tp_memory_of_scenes() + reply;
  return (tp_scope){account, .limit = sixteenths(host, 15), add_up ? SMALL_STEP : reply};
}

tp_scope tp_budget_scope(const tp_host *host, tp_need need, tp_account *account) {
  switch (need) {
  case TP_NEED_ADDING: return (tp_scope){account, .limit = sixteenths(host, 14)};
  case TP_NEED_STEPPING:
  case TP_NEED_CHANGING: return scope_for_change(host, account, need == TP_NEED_STEPPING);
  case TP_NEED_ANSWERING: return scope_for_answer(host, account);
  case TP_NEED_SAVING: // one always fits
    return (tp_scope){account, .share = tp_account_bytes(account) > sixteenths(host, 4) ? tp_host_most_saved(host) : 0};
  default: return (tp_scope){account, .limit = 0};
  }
}

bool tp_budget_is_short(const tp_host *host) { return tp_memory_of_scenes() > sixteenths(host, 13); }

void tp_hosted_allow_a_little(const tp_hosted_scene *hosted, tp_scope *scope) {
  enum { LITTLE_GROWTH = 32 << 10 };
  if (!hosted->playback || scope->account != hosted->account) return;
  size_t record = tp_playback_record_bytes(hosted->playback); // any edit may double it
  if (record > SMALL_CALL) record = SMALL_CALL;
  if (tp_account_bytes(hosted->account) <= hosted->calm_bytes + LITTLE_GROWTH + record)
    scope->allowance = SMALL_STEP + record;
}

static size_t share_of(const tp_host *host, size_t count) {
  return sixteenths(host, count) > LEAST_SHARE ? sixteenths(host, count) : LEAST_SHARE;
}

size_t tp_connection_share(const tp_host *host) { return share_of(host, 4); }
size_t tp_waiting_calls_share(const tp_host *host) { return share_of(host, 2); }

static size_t used_and_held(const tp_host *host) { return tp_memory_used() + host->figures.held_bytes; }

size_t tp_slow_connections_share(const tp_host *host) {
  size_t used = used_and_held(host);
  return used <= sixteenths(host, 10) ? SIZE_MAX : share_of(host, used > sixteenths(host, 14) ? 1 : 4);
}

bool tp_connections_crowd(const tp_host *host) {
  size_t used = used_and_held(host);
  return used > sixteenths(host, 10) && used > tp_memory_of_scenes() + share_of(host, 1);
}

bool tp_connections_overflow(const tp_host *host) {
  return used_and_held(host) > sixteenths(host, 16) && tp_connections_crowd(host);
}

void tp_explain_stop(const tp_host *host, tp_stop stop, tp_error *error) {
  if (stop == TP_STOP_LIMIT)
    tp_error_set(error, TP_ERROR_TOO_LARGE,
                 "this needs more memory than is left of the %zu bytes that --max-memory allows for all scenes; "
                 "remove objects, caches or scenes, or raise that",
                 host->options.max_memory);
  if (stop == TP_STOP_SHARE)
    tp_error_set(error, TP_ERROR_TOO_LARGE,
                 "this would pass one connection's share of --max-memory, %zu bytes; ask for less, read the replies "
                 "that wait, or close streams",
                 tp_connection_share(host));
  if (stop == TP_STOP_SYSTEM) tp_error_set(error, TP_ERROR_TOO_LARGE, "the system is out of memory");
}

size_t tp_host_allowance(const tp_host *host) {
  size_t used = tp_memory_of_scenes(), limit = sixteenths(host, 14) + host->figures.spare_bytes;
  return used < limit ? limit - used : 1;
}

// glibc keeps the holes in its heaps until it is told otherwise.
static void return_free_pages(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

static bool has_history_to_spare(const tp_host *host) { return host->figures.spare_bytes > sixteenths(host, 1) / 4; }

void tp_host_tidy(tp_host *host) {
  tp_scope_flush();
  if (tp_memory_used() > sixteenths(host, 10) && has_history_to_spare(host)) tp_host_ask_for_room(host);
  if (!host->is_crowded && tp_connections_crowd(host)) tp_host_report_crowding(host);
  size_t notable = sixteenths(host, 1) / 2;
  if (tp_memory_fall(notable) > notable) return_free_pages();
}

static void thin(tp_hosted_scene *hosted, size_t bytes) {
  if (hosted->playback && bytes) {
    tp_scope scope = {.account = hosted->account};
    tp_scope_enter(&scope);
    tp_playback_thin(hosted->playback, bytes);
    tp_scope_leave(&scope);
  }
  size_t spare = hosted->playback ? tp_playback_spare_bytes(hosted->playback) : 0;
  if (spare != hosted->spare_bytes) hosted->host->figures.spare_bytes += spare - hosted->spare_bytes;
  hosted->spare_bytes = spare;
}

void tp_hosted_tidy(tp_hosted_scene *hosted) {
  if (!tp_hosted_awaits_rebuild(hosted)) tp_set_reserve(&hosted->reserve, 0);
  size_t used = tp_memory_used(), half = sixteenths(hosted->host, 8);
  bool asked = hosted->must_thin && atomic_exchange(&hosted->must_thin, false);
  thin(hosted, asked ? SIZE_MAX : used > half ? used - half : 0);
  tp_host_tidy(hosted->host);
  size_t bytes = tp_account_bytes(hosted->account);
  if (!tp_hosted_awaits_rebuild(hosted) && (!hosted->calm_bytes || !tp_budget_is_short(hosted->host)))
    hosted->calm_bytes = bytes;
  if (hosted->most_bytes > bytes + LARGE_SHRINKING) return_free_pages();
  if (hosted->most_bytes > bytes + LARGE_SHRINKING || hosted->most_bytes < bytes) hosted->most_bytes = bytes;
}

bool tp_hosted_make_room(tp_hosted_scene *hosted) {
  tp_host *host = hosted->host;
  if (host->figures.spare_bytes < sixteenths(host, 1)) return false;
  hosted->must_thin = true;
  hosted->room_time = tp_now() + PATIENCE;
  tp_host_ask_for_room(host);
  return true;
}

void tp_hosted_check_room(tp_hosted_scene *hosted, double now) {
  if (now >= hosted->room_time || (!hosted->must_thin && !has_history_to_spare(hosted->host))) hosted->room_time = 0;
}
