#include "solver/scene/order.h"

#include "solver/scene/internal.h"

#include <stdlib.h>

// Objects without a rank have come since the last ranking.
static uint64_t sort_key(uint32_t rank, uint64_t serial) { return rank ? rank : (uint64_t)UINT32_MAX + serial; }

static int compare_objects(const void *left, const void *right) {
  const tp_object *a = *(const tp_object *const *)left, *b = *(const tp_object *const *)right;
  uint64_t first = sort_key(a->rank, a->serial), second = sort_key(b->rank, b->serial);
  return (first > second) - (first < second);
}

// There is room for all of the scene's slots.
static uint32_t list_into(const tp_scene *scene, const tp_object **objects) {
  uint32_t count = 0;
  for (const tp_object *object = scene->first; object; object = object->next) objects[count++] = object;
  if (scene->reorderings) qsort((void *)objects, count, sizeof(tp_object *), compare_objects);
  return count;
}

bool tp_scene_list(const tp_scene *scene, tp_listing *listing) {
  if (!TP_RESERVE(*listing, (size_t)scene->context.slots.count + 1)) return false;
  listing->count = list_into(scene, listing->items);
  return true;
}

uint64_t tp_scene_reorderings(const tp_scene *scene) { return scene->reorderings; }

void tp_edit_give_places(tp_edit *edit, const int64_t *places, uint32_t count) {
  for (uint32_t i = edit->touched.count; count && i-- > 0;) {
    tp_staged *staged = edit->touched.items[i]->staged;
    if (!staged->is_new) continue;
    staged->place = (uint32_t)places[--count];
    staged->has_place = edit->gives_places = true;
  }
}

typedef struct newcomer {
  const tp_object *object;
  uint64_t key; // its place, and then its turn in the edit
} newcomer;

static int compare_newcomers(const void *left, const void *right) {
  uint64_t a = ((const newcomer *)left)->key, b = ((const newcomer *)right)->key;
  return (a > b) - (a < b);
}

bool tp_edit_arrange(tp_edit *edit, tp_error *error) {
  if (!edit->gives_places) return true;
  uint32_t total = edit->scene->context.slots.count;
  const tp_object **others = TP_NEW(&edit->arena, const tp_object *, total);
  const tp_object **arranged = TP_NEW(&edit->arena, const tp_object *, total);
  newcomer *placed = TP_NEW(&edit->arena, newcomer, edit->touched.count);
  if (!others || !arranged || !placed) return tp_out_of_memory(error);
  uint32_t other_count = list_into(edit->scene, others), placed_count = 0;
  for (uint32_t i = 0; i < edit->touched.count; i++) {
    const tp_object *object = edit->touched.items[i];
    if (object->staged->has_place)
      placed[placed_count++] = (newcomer){object, (uint64_t)object->staged->place << 32 | i};
    else if (object->staged->is_new)
      others[other_count++] = object;
  }
  qsort(placed, placed_count, sizeof *placed, compare_newcomers);
  for (uint32_t next = 0, other = 0, place = 0; next + other < total;) {
    bool is_due = next < placed_count && (other == other_count || placed[next].object->staged->place <= place);
    uint32_t at = next + other;
    arranged[at] = is_due ? placed[next++].object : others[other++];
    place += tp_staged_authored(arranged[at]) != NULL;
  }
  edit->arranged = arranged;
  return true;
}

void tp_edit_commit_ranks(tp_edit *edit) {
  if (!edit->arranged) return;
  tp_scene_context *context = &edit->scene->context;
  for (uint32_t i = 0; i < context->slots.count; i++) context->slots.items[edit->arranged[i]->slot]->rank = i + 1;
  edit->scene->reorderings++;
}

static int compare_items(const void *left, const void *right) {
  uint32_t a = ((const tp_outline_object *)left)->rank, b = ((const tp_outline_object *)right)->rank;
  return (a > b) - (a < b);
}

void tp_outline_arrange(tp_outline *outline) {
  // Those with a rank are the oldest, and the others are in order after them.
  uint32_t ranked = 0;
  while (ranked < outline->object_count && outline->objects[ranked].rank) ranked++;
  qsort(outline->objects, ranked, sizeof *outline->objects, compare_items);
}
