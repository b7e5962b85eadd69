// A stretch of work on one thread: whose memory it takes, how much it may take, and who may cancel it.
//
// The first allocation that is refused stops the scope, as cancelling does. From then on every allocation in it fails,
// and tp_cancelled is true. Code may make do without memory and report success, so what a stopped scope has made is
// never used: ask tp_scope_stopped before keeping anything.
#pragma once

#include "server/memory/account.h"
#include "solver/core/cancel.h"

#include <stdatomic.h>

typedef enum tp_stop {
  TP_STOP_NONE,
  TP_STOP_LIMIT,  // the budget has no room
  TP_STOP_SHARE,  // the account has its share
  TP_STOP_SYSTEM, // the system has no more memory
  TP_STOP_CANCELLED,
} tp_stop;

// Fill the first group, and leave the rest zeroed. A scope with nothing filled in only counts.
typedef struct tp_scope {
  tp_account *account; // someone must hold a reference until the scope is left; may be NULL
  size_t limit;        // on tp_memory_of_scenes for a scene's blocks, and otherwise on tp_memory_used; 0 for none
  size_t allowance;    // what the scope may take even past the limit
  size_t share;        // the most that the account may hold; 0 for no limit
  size_t leeway; // how far the smallest scenes may pass the limit; it falls to 0 for one that holds half of the limit
  tp_cancel_check *check;
  void *context;
  // May be NULL. What a stopped scope frees beyond its own takings goes on counting as used, and is noted here, since
  // the scene will be rebuilt. What a later scope with the same figure takes is paid from it first.
  atomic_ptrdiff_t *reserve;

  _Atomic tp_stop stop;
  atomic_ptrdiff_t taken;
  ptrdiff_t first_reserve;
  struct tp_scope *outer;
} tp_scope;

// Scopes nest. The inner one takes nothing from the outer, and does not stop it.
void tp_scope_enter(tp_scope *scope);
tp_stop tp_scope_leave(tp_scope *scope);

// The thread's innermost scope, or NULL.
tp_scope *tp_scope_current(void);

// Puts a thread that helps with another's step in that one's scope, which may be NULL; NULL ends it.
void tp_scope_help(tp_scope *scope);

bool tp_scope_stopped(void);
void tp_scope_stop(tp_stop cause); // for no cause, or outside a scope, it does nothing

// The point of no return. False if the scope has stopped; otherwise nothing limits or cancels the rest of it.
bool tp_scope_commit(void);

// Between these the scope's check is not called, for while something that it looks at is in pieces.
void tp_scope_defer_check(void);
void tp_scope_resume_check(void);

// Reports what the thread has counted so far.
void tp_scope_flush(void);

// Changes a scope's `reserve`, and with it the memory in use.
void tp_set_reserve(atomic_ptrdiff_t *reserve, ptrdiff_t bytes);

// For the allocator. Whether that many more bytes may go on an account; the account of new blocks; and the counting.
bool tp_scope_admit(const tp_account *account, size_t bytes);
tp_account *tp_scope_account(void);
void tp_scope_count(tp_account *account, ptrdiff_t bytes);
