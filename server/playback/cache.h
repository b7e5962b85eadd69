// A baked run: every object's channels at every step. It stores an object only at the steps where it moved. Once baked
// it never changes, so threads may share it.
#pragma once

#include "server/export/export.h"
#include "server/schema/state.h"

typedef struct tp_cache tp_cache;

// The caller holds the one reference. NULL when memory runs out.
tp_cache *tp_cache_create(void);
tp_cache *tp_cache_retain(tp_cache *cache);
void tp_cache_release(tp_cache *cache); // takes NULL

// Adds the scene as it stands. Its steps come in order, from 0.
bool tp_cache_add(tp_cache *cache, const tp_scene *scene, tp_error *error);

// Frees what was added.
void tp_cache_empty(tp_cache *cache);

// While one thread bakes, others may use these.
void tp_cache_cancel(tp_cache *cache);
bool tp_cache_is_cancelled(const tp_cache *cache);
size_t tp_cache_bytes(const tp_cache *cache); // takes NULL

uint64_t tp_cache_last_step(const tp_cache *cache);

// As tp_write_state, but it refuses a name that no baked object has.
bool tp_cache_write_state(tp_buffer *out, const tp_cache *cache, uint64_t step, const tp_state_filter *filter,
                          tp_error *error);

// `names` is as in a state filter.
bool tp_cache_export(const tp_cache *cache, const tp_list *names, const tp_export_options *options, tp_buffer *out,
                     tp_error *error);
