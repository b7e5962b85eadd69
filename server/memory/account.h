// Whom memory is counted against: a scene, a connection, or the overdraft. A block stays on the account that it was
// allocated on, whoever frees it, so what a fork shares with its source is counted once.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct tp_account tp_account;

// The caller holds the one reference. NULL when memory runs out. Without references, an account lasts until its last
// block is freed.
tp_account *tp_account_open(void); // for a scene
tp_account *tp_account_open_for_connection(void);
bool tp_account_is_of_scene(const tp_account *account); // takes NULL
tp_account *tp_account_retain(tp_account *account);     // these two take NULL
void tp_account_release(tp_account *account);

// For saves on their way in or out. They are counted but take no room from scenes, so that a full daemon can be backed
// up and restored.
tp_account *tp_overdraft(void);
tp_account *tp_uploads(void); // the same for the pieces of uploads, which must not keep saves from being taken
tp_account *tp_parsing(void); // and for large messages, from their parsing until their calls are answered

// Threads report in batches, so these may be off by some kilobytes for each thread that is at work.
size_t tp_account_bytes(const tp_account *account); // takes NULL
size_t tp_memory_total(void);
size_t tp_memory_used(void); // of the budget: the total, less those three accounts and what is excused or written off
size_t tp_memory_of_scenes(void); // the part of that which is on the accounts of scenes

// What slow connections hold is excused: nobody is refused because of it, since those connections are ended instead.
void tp_memory_excuse(ptrdiff_t bytes); // a negative number undoes it
size_t tp_memory_excused(void);

// Takes bytes out of the budget that are about to be freed, as when a scene is replaced; a negative number undoes it.
void tp_memory_write_off(ptrdiff_t bytes);

// How far the total has fallen from its highest since this last returned more than `least`.
size_t tp_memory_fall(size_t least);

// For scope.c: these add to the counts.
void tp_account_add(tp_account *account, ptrdiff_t bytes);
void tp_memory_add(ptrdiff_t bytes);
