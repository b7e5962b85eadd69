#include "server/memory/account.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

// An account with references holds this much more, so that its balance reaches 0 only once it has none, and is empty.
#define OPEN ((ptrdiff_t)1 << 60)

struct tp_account {
  atomic_ptrdiff_t balance;
  atomic_uint references;
  bool is_of_scene;
};

static tp_account overdraft = {OPEN, 1, false}, uploads = {OPEN, 1, false}, parsing = {OPEN, 1, false};
static alignas(64) atomic_ptrdiff_t total, of_scenes, highest, written_off, excused;

static size_t at_least_0(ptrdiff_t bytes) { return bytes > 0 ? (size_t)bytes : 0; }

static tp_account *open_account(bool is_of_scene) {
  tp_account *account = malloc(sizeof *account);
  if (account) *account = (tp_account){OPEN, 1, is_of_scene};
  return account;
}

tp_account *tp_account_open(void) { return open_account(true); }
tp_account *tp_account_open_for_connection(void) { return open_account(false); }
bool tp_account_is_of_scene(const tp_account *account) { return account && account->is_of_scene; }

tp_account *tp_account_retain(tp_account *account) {
  if (account) account->references++;
  return account;
}

static void change_balance(tp_account *account, ptrdiff_t bytes) {
  if (atomic_fetch_add(&account->balance, bytes) + bytes == 0) free(account);
}

void tp_account_add(tp_account *account, ptrdiff_t bytes) {
  if (!account || !bytes) return;
  if (account->is_of_scene) atomic_fetch_add_explicit(&of_scenes, bytes, memory_order_relaxed);
  change_balance(account, bytes);
}

void tp_account_release(tp_account *account) {
  if (account && !--account->references) change_balance(account, -OPEN);
}

tp_account *tp_overdraft(void) { return &overdraft; }
tp_account *tp_uploads(void) { return &uploads; }
tp_account *tp_parsing(void) { return &parsing; }

size_t tp_account_bytes(const tp_account *account) { return account ? at_least_0(account->balance - OPEN) : 0; }

void tp_memory_add(ptrdiff_t bytes) {
  ptrdiff_t now = atomic_fetch_add_explicit(&total, bytes, memory_order_relaxed) + bytes;
  if (now > atomic_load_explicit(&highest, memory_order_relaxed))
    atomic_store_explicit(&highest, now, memory_order_relaxed);
}

size_t tp_memory_total(void) { return at_least_0(total); }
size_t tp_memory_used(void) {
  ptrdiff_t outside = overdraft.balance + uploads.balance + parsing.balance - 3 * OPEN;
  return at_least_0(total - outside - written_off - excused);
}
size_t tp_memory_of_scenes(void) { return at_least_0(of_scenes - written_off); }
size_t tp_memory_excused(void) { return at_least_0(excused); }
void tp_memory_excuse(ptrdiff_t bytes) { excused += bytes; }
void tp_memory_write_off(ptrdiff_t bytes) { written_off += bytes; }

size_t tp_memory_fall(size_t least) {
  ptrdiff_t now = total;
  size_t fall = at_least_0(highest - now);
  if (fall > least) highest = now;
  return fall;
}
