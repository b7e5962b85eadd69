// The allocator that counts. The linker's --wrap sends the program's own calls of malloc and its kin here, so that no
// caller can forget. Each block ends in a tag that names its account.
#include "server/memory/scope.h"

#include <malloc.h>
#include <string.h>

// So that the sanitizer still sees a write just past a block's end.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(place, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(place, size) ((void)0)
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming): the linker's
// names
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size), *__wrap_aligned_alloc(size_t alignment, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void __real_free(void *block), __wrap_free(void *block);
char *__wrap_strdup(const char *text);

typedef struct block_tag {
  tp_account *account;
  uintptr_t seal; // tells a tag from the end of a block that a library has allocated for us to free
} block_tag;

// What the C library keeps beside each block.
enum { OVERHEAD = sizeof(size_t) };

// glibc keeps blocks of up to this size for each thread, but its calloc does not look among them.
enum { CACHED_SIZE = 1000 };

static uintptr_t seal_of(const void *block, const tp_account *account) {
  return ((uintptr_t)block ^ (uintptr_t)account << 17) * 0x9E3779B97F4A7C15u;
}

// Gives the bytes that the block is counted as.
static size_t write_tag(void *block, tp_account *account) {
  size_t size = malloc_usable_size(block);
  char *place = (char *)block + size - sizeof(block_tag);
  memcpy(place, &(block_tag){account, seal_of(block, account)}, sizeof(block_tag));
  ASAN_POISON_MEMORY_REGION(place, sizeof(block_tag));
  return size + OVERHEAD;
}

// glibc grows a thread's heap by only as many pages as a block needs, with a system call each time. That is a fifth of
// the time in which many small objects are made. A large block that is given back at once leaves untouched room
// instead.
static void keep_room_ahead(size_t bytes) {
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  enum { ROOM = 1 << 20 };
  static _Thread_local size_t since;
  if (bytes > ROOM / 16 || (since += bytes) < ROOM / 2) return;
  since = 0;
  __real_free(__real_malloc(ROOM));
#else
  (void)bytes;
#endif
}

static void *put_tag(void *block, tp_account *account) {
  if (!block) {
    tp_scope_stop(TP_STOP_SYSTEM);
    return NULL;
  }
  size_t bytes = write_tag(block, account);
  tp_scope_count(account, (ptrdiff_t)bytes);
  keep_room_ahead(bytes);
  return block;
}

// Gives the bytes that the block is counted as; 0 if it has no tag.
static size_t take_tag(void *block, tp_account **account) {
  size_t size = block ? malloc_usable_size(block) : 0;
  if (size < sizeof(block_tag)) return 0;
  block_tag tag;
  char *place = (char *)block + size - sizeof tag;
  ASAN_UNPOISON_MEMORY_REGION(place, sizeof tag);
  memcpy(&tag, place, sizeof tag);
  if (tag.seal != seal_of(block, tag.account)) return 0;
  memset(place + offsetof(block_tag, seal), 0, sizeof tag.seal);
  __asm__ volatile("" : : "r"(place) : "memory"); // or the compiler may drop a write to a block that is then freed
  *account = tag.account;
  return size + OVERHEAD;
}

static bool admit(const tp_account *account, size_t size) {
  return tp_scope_admit(account, size) && size <= PTRDIFF_MAX;
}

void *__wrap_malloc(size_t size) {
  tp_account *account = tp_scope_account();
  return admit(account, size) ? put_tag(__real_malloc(size + sizeof(block_tag)), account) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  tp_account *account = tp_scope_account();
  if (!admit(account, bytes)) return NULL;
  if (bytes > CACHED_SIZE) return put_tag(__real_calloc(1, bytes + sizeof(block_tag)), account);
  void *block = put_tag(__real_malloc(bytes + sizeof(block_tag)), account);
  return block ? memset(block, 0, bytes) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  tp_account *account = tp_scope_account();
  if (!admit(account, size)) return NULL;
  size_t padded = (size + sizeof(block_tag) + alignment - 1) / alignment * alignment;
  return put_tag(__real_aligned_alloc(alignment, padded), account);
}

// A block that grows stays on its account.
void *__wrap_realloc(void *block, size_t size) {
  if (!block) return __wrap_malloc(size);
  if (size > PTRDIFF_MAX) return NULL;
  size_t had = malloc_usable_size(block), needed = size + sizeof(block_tag);
  tp_account *account = tp_scope_account();
  size_t counted = take_tag(block, &account);
  if (needed > had && !admit(account, needed - had)) {
    if (counted) write_tag(block, account);
    return NULL;
  }
  void *moved = __real_realloc(block, needed);
  if (!moved) tp_scope_stop(TP_STOP_SYSTEM);
  if (moved || counted) put_tag(moved ? moved : block, account);
  if (counted) tp_scope_count(account, -(ptrdiff_t)counted);
  return moved;
}

void __wrap_free(void *block) {
  if (!block) return;
  tp_account *account = NULL;
  size_t counted = take_tag(block, &account);
  __real_free(block);
  if (counted) tp_scope_count(account, -(ptrdiff_t)counted);
}

char *__wrap_strdup(const char *text) {
  size_t size = strlen(text) + 1;
  char *copy = __wrap_malloc(size);
  return copy ? memcpy(copy, text, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
