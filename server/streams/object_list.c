#include "server/streams/object_list.h"

#include "server/schema/difference.h"
#include "solver/scene/order.h"

typedef struct entry {
  tp_definition *definition; // retained, which keeps its name and makes its address tell it from any other
  uint64_t shaped, order;
  uint64_t hidden_names;
} entry;

struct tp_object_list {
  uint32_t references;
  uint64_t jumps, reorderings;
  tp_stamps stamps;
  tp_settings settings;
  TP_ARRAY(entry) entries;
  bool holds, is_of_nothing;
};

enum { ADDED, REMOVED, CHANGED, GEOMETRY, LIST_COUNT };

typedef struct difference {
  const tp_sight *sight;
  tp_changes form;
  bool jumped, reordered;
  tp_buffer lists[LIST_COUNT];
  size_t counts[LIST_COUNT];
} difference;

tp_object_list *tp_object_list_of_nothing(uint64_t jumps) {
  tp_object_list *list = malloc(sizeof *list);
  if (list) *list = (tp_object_list){.references = 1, .jumps = jumps, .is_of_nothing = true};
  return list;
}

// `cursor` starts at 0, and follows the walk through the held list. Returns whether the entry is held back.
static bool hold(const tp_object_list *holding, uint32_t *cursor, entry *next) {
  while (*cursor < holding->entries.count && holding->entries.items[*cursor].order < next->order) ++*cursor;
  const entry *held = *cursor < holding->entries.count ? &holding->entries.items[*cursor] : NULL;
  if (!held || held->order != next->order || held->definition == next->definition ||
      held->definition->type != next->definition->type || !next->definition->element_count ||
      tp_compare_definitions(held->definition, next->definition) != TP_DIFFERS_IN_MOTION)
    return false;
  next->definition = held->definition;
  return true;
}

tp_object_list *tp_object_list_take(tp_filter_walk start, uint64_t jumps, const tp_object_list *holding) {
  tp_object_list *list = malloc(sizeof *list);
  if (!list) return NULL;
  *list = (tp_object_list){.references = 1,
                           .jumps = jumps,
                           .reorderings = tp_scene_reorderings(start.scene),
                           .stamps = tp_scene_stamps(start.scene),
                           .settings = *tp_scene_settings(start.scene)};
  uint32_t cursor = 0;
  for (tp_filter_walk walk = start; tp_filter_next(&walk);) {
    entry next = {tp_object_definition(walk.object), tp_object_stamps(walk.object).shaped, walk.order,
                  walk.selection ? tp_hidden_names(walk.object, &walk.selection->sight) : 0};
    if (holding && holding->jumps == jumps) list->holds |= hold(holding, &cursor, &next);
    if (!TP_PUSH(list->entries, next)) {
      tp_object_list_release(list);
      return NULL;
    }
    tp_definition_retain(next.definition);
  }
  return list;
}

tp_object_list *tp_object_list_retain(tp_object_list *list) {
  list->references++;
  return list;
}

void tp_object_list_release(tp_object_list *list) {
  if (!list || --list->references) return;
  for (uint32_t i = 0; i < list->entries.count; i++) tp_definition_release(list->entries.items[i].definition);
  TP_RELEASE(list->entries);
  free(list);
}

static bool settings_equal(const tp_settings *settings, const tp_settings *other) {
  for (uint32_t i = 0; i < tp_settings_table.count; i++) {
    const tp_parameter *row = &tp_settings_table.rows[i];
    if (!tp_parameter_equal(row, (const char *)settings + row->offset, (const char *)other + row->offset)) return false;
  }
  return true;
}

bool tp_object_list_is_current(const tp_object_list *list, const tp_scene *scene, uint64_t jumps) {
  tp_stamps stamps = tp_scene_stamps(scene);
  return list->jumps == jumps && list->stamps.added == stamps.added && list->stamps.defined == stamps.defined &&
         list->stamps.shaped == stamps.shaped && settings_equal(&list->settings, tp_scene_settings(scene));
}

static const char *name_of(const entry *object) { return object->definition->parameters->name; }

bool tp_object_list_holds(const tp_object_list *list) { return list->holds; }

bool tp_object_list_has(const tp_object_list *list, const char *name) {
  for (uint32_t i = 0; i < list->entries.count; i++)
    if (strcmp(name_of(&list->entries.items[i]), name) == 0) return true;
  return false;
}

static void note_name(difference *found, int list, const entry *object) {
  found->counts[list]++;
  tp_write_text(&found->lists[list], name_of(object));
}

// Without `known` it is added.
static void note_parameters(difference *found, const entry *known, const entry *present) {
  int list = known ? CHANGED : ADDED;
  found->counts[list]++;
  if (found->form == TP_CHANGES_DIFF)
    tp_print_difference(&found->lists[list], known ? known->definition : NULL, present->definition, found->sight,
                        known && known->hidden_names != present->hidden_names);
  else
    tp_print_parameters(&found->lists[list], tp_scene_find(found->sight->scene, name_of(present)), found->sight);
}

static void compare_pair(difference *found, const entry *known, const entry *present) {
  if (known->definition->type != present->definition->type) {
    note_name(found, REMOVED, known);
    note_parameters(found, NULL, present);
    return;
  }
  bool redefined = tp_compare_definitions(known->definition, present->definition) != TP_DIFFERS_NOT;
  if (redefined || known->hidden_names != present->hidden_names) note_parameters(found, known, present);
  if (known->shaped != present->shaped || (known->definition != present->definition && found->jumped))
    note_name(found, GEOMETRY, present);
}

static int compare_names(const void *object, const void *other) { return strcmp(name_of(object), name_of(other)); }

// For entries that do not line up. The present ones are noted in their own order.
static bool compare_by_name(difference *found, const entry *known, size_t known_count, const entry *present,
                            size_t present_count) {
  entry *sorted = malloc((known_count + 1) * (sizeof *sorted + sizeof(bool)));
  if (!sorted) return false;
  bool *matched = memset(sorted + known_count, 0, known_count);
  for (size_t i = 0; i < known_count; i++) sorted[i] = known[i];
  qsort(sorted, known_count, sizeof *sorted, compare_names);
  for (size_t i = 0; i < present_count; i++) {
    const entry *match = bsearch(&present[i], sorted, known_count, sizeof *sorted, compare_names);
    if (match) {
      matched[match - sorted] = true;
      compare_pair(found, match, &present[i]);
    } else {
      note_parameters(found, NULL, &present[i]);
    }
  }
  for (size_t i = 0; i < known_count; i++)
    if (!matched[i]) note_name(found, REMOVED, &sorted[i]);
  free(sorted);
  return true;
}

static bool line_up(const entry *known, const entry *present) {
  return known->definition == present->definition || compare_names(known, present) == 0;
}

static bool compare_entries(difference *found, const entry *known, size_t known_count, const entry *present,
                            size_t present_count) {
  for (; known_count && present_count && line_up(known, present); known_count--, present_count--)
    compare_pair(found, known++, present++);
  while (known_count && present_count && line_up(&known[known_count - 1], &present[present_count - 1]))
    compare_pair(found, &known[--known_count], &present[--present_count]);
  found->reordered |= found->jumped && present_count;
  return compare_by_name(found, known, known_count, present, present_count);
}

bool tp_object_list_compare(const tp_object_list *known, const tp_object_list *present, const tp_sight *sight,
                            tp_changes form, tp_notification_body *change) {
  static const char *const keys[LIST_COUNT] = {"added", "removed", "changed", "geometry"};
  difference found = {sight, form, .jumped = known->jumps != present->jumps};
  found.reordered =
      found.jumped ? known->reorderings || present->reorderings : known->reorderings != present->reorderings;
  tp_buffer members = {0};
  members.failed = !compare_entries(&found, known->entries.items, known->entries.count, present->entries.items,
                                    present->entries.count);
  bool has_settings = known->is_of_nothing || !settings_equal(&known->settings, &present->settings);
  bool any = found.jumped || found.reordered || has_settings;
  tp_write_integer_member(&members, "step", (int64_t)tp_scene_step_number(sight->scene));
  for (int i = 0; i < LIST_COUNT; i++) {
    tp_write_text(&members, keys[i]);
    tp_write_list(&members, found.counts[i]);
    tp_buffer_append(&members, found.lists[i].data, found.lists[i].size);
    members.failed |= found.lists[i].failed;
    any |= found.counts[i] > 0;
    tp_buffer_free(&found.lists[i]);
  }
  tp_write_boolean_member(&members, "jumped", found.jumped);
  if (found.reordered) tp_write_boolean_member(&members, "reordered", true);
  if (has_settings) {
    tp_write_text(&members, "settings");
    tp_print_table(&members, &tp_settings_table, &present->settings, NULL);
  }
  if (!tp_notification_body_set(change, &members, LIST_COUNT + 2 + (size_t)has_settings + (size_t)found.reordered))
    return false;
  if (!any) tp_notification_body_clear(change);
  return true;
}
