#include "server/schema/merge.h"

#include "server/schema/reader.h"

#include <stdlib.h>
#include <string.h>

static const tp_parameter *find_row(const tp_table *table, const char *name) {
  uint32_t offset;
  return table ? tp_table_find(table, name, strlen(name), &offset) : NULL;
}

static bool merge_maps(tp_arena *arena, const tp_table *table, const tp_parameter *item, const tp_value *base,
                       const tp_value *changes, tp_value *merged);

static bool merge_variant(tp_arena *arena, const tp_parameter *row, const tp_value *base, const tp_value *change,
                          tp_value *merged) {
  const tp_value *old_type = tp_value_get(base, "type"), *type = tp_value_get(change, "type");
  if (type && !(old_type && tp_value_equal(type, old_type))) base = NULL;
  const char *name = tp_value_text(type ? type : old_type);
  const tp_parameter *chosen = name ? find_row(row->table, name) : NULL;
  return !chosen || merge_maps(arena, chosen->table, NULL, base, change, merged);
}

static bool merge_value(tp_arena *arena, const tp_parameter *row, const tp_value *base, const tp_value *change,
                        tp_value *merged) {
  *merged = *change;
  if (!row || change->type != TP_VALUE_MAP) return true;
  if (!tp_value_is(base, TP_VALUE_MAP)) base = NULL;
  switch (row->kind) {
  case TP_KIND_GROUP: return merge_maps(arena, row->table, NULL, base, change, merged);
  case TP_KIND_DICTIONARY:
  case TP_KIND_KEYS: return merge_maps(arena, NULL, row->item, base, change, merged);
  case TP_KIND_VARIANT: return merge_variant(arena, row, base, change, merged);
  case TP_KIND_EITHER: return merge_value(arena, tp_form_of(row, change), base, change, merged);
  default: return true;
  }
}

static int compare_keys(const void *a, const void *b) {
  return strcmp((*(tp_member *const *)a)->key, (*(tp_member *const *)b)->key);
}

// The base's members, sorted for searching: a dictionary may have very many.
typedef struct member_index {
  tp_member **sorted;
  uint32_t count;
} member_index;

static tp_member *find_member(const member_index *index, const char *key) {
  const tp_member *wanted = &(tp_member){.key = key};
  tp_member **found = bsearch(&wanted, index->sorted, index->count, sizeof *index->sorted, compare_keys);
  return found ? *found : NULL;
}

// The members' rows are those of `table`, or else all are `item`.
static bool merge_maps(tp_arena *arena, const tp_table *table, const tp_parameter *item, const tp_value *base,
                       const tp_value *changes, tp_value *merged) {
  uint32_t count = base ? base->count : 0;
  tp_member *members = TP_NEW(arena, tp_member, (size_t)count + changes->count);
  member_index index = {TP_NEW(arena, tp_member *, count), count};
  if (!members || !index.sorted) return false;
  for (uint32_t i = 0; i < count; i++) {
    members[i] = base->members[i];
    index.sorted[i] = &members[i];
  }
  qsort(index.sorted, count, sizeof *index.sorted, compare_keys);
  for (const tp_member *change = changes->members; change < changes->members + changes->count; change++) {
    const tp_parameter *row = table ? find_row(table, change->key) : item;
    if (row && row->excludes && change->value.type != TP_VALUE_NIL && !tp_value_get(changes, row->excludes)) {
      tp_member *excluded = find_member(&index, row->excludes);
      if (excluded) excluded->value.type = TP_VALUE_NIL;
    }
    tp_member *member = find_member(&index, change->key);
    if (!member) member = &members[count++];
    tp_value old = member->value;
    member->key = change->key;
    if (!merge_value(arena, row, &old, &change->value, &member->value)) return false;
  }
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++)
    if (members[i].value.type != TP_VALUE_NIL || (table && !find_row(table, members[i].key)))
      members[kept++] = members[i];
  *merged = (tp_value){.type = TP_VALUE_MAP, .count = kept, .members = members};
  return true;
}

bool tp_merge(tp_arena *arena, const tp_table *table, const tp_value *base, const tp_value *changes, tp_value *merged) {
  return merge_maps(arena, table, NULL, base, changes, merged);
}
