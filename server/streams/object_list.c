#include "server/streams/object_list.h"

#include "server/schema/printer.h"

typedef struct entry {
  tp_definition *definition; // retained, which keeps its name and makes its address tell it from any other
  uint64_t shaped;
} entry;

struct tp_object_list {
  uint32_t references;
  uint64_t jumps;
  tp_stamps stamps;
  tp_settings settings;
  TP_ARRAY(entry) entries;
};

enum { ADDED, REMOVED, CHANGED, GEOMETRY, LIST_COUNT };

typedef struct difference {
  const tp_scene *scene;
  bool jumped;
  tp_buffer lists[LIST_COUNT];
  size_t counts[LIST_COUNT];
} difference;

tp_object_list *tp_object_list_take(const tp_scene *scene, uint64_t jumps, const tp_stream_filter *filter) {
  tp_object_list *list = malloc(sizeof *list);
  if (!list) return NULL;
  *list = (tp_object_list){
      .references = 1, .jumps = jumps, .stamps = tp_scene_stamps(scene), .settings = *tp_scene_settings(scene)};
  for (tp_filter_walk walk = {.filter = filter, .scene = scene}; tp_filter_next(&walk);) {
    entry next = {tp_object_definition(walk.object), tp_object_stamps(walk.object).shaped};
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

static void note(difference *found, int list, const entry *object) {
  found->counts[list]++;
  if (list == ADDED || list == CHANGED)
    tp_print_parameters(&found->lists[list], tp_scene_find(found->scene, name_of(object)));
  else
    tp_write_text(&found->lists[list], name_of(object));
}

static void compare_pair(difference *found, const entry *known, const entry *present) {
  if (known->definition->type != present->definition->type) {
    note(found, REMOVED, known);
    note(found, ADDED, present);
    return;
  }
  bool redefined = known->definition != present->definition;
  if (redefined) note(found, CHANGED, present);
  if (known->shaped != present->shaped || (redefined && found->jumped)) note(found, GEOMETRY, present);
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
      note(found, ADDED, &present[i]);
    }
  }
  for (size_t i = 0; i < known_count; i++)
    if (!matched[i]) note(found, REMOVED, &sorted[i]);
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
  return compare_by_name(found, known, known_count, present, present_count);
}

bool tp_object_list_compare(const tp_object_list *known, const tp_object_list *present, const tp_scene *scene,
                            tp_notification_body *change) {
  static const char *const keys[LIST_COUNT] = {"added", "removed", "changed", "geometry"};
  difference found = {.scene = scene, .jumped = known->jumps != present->jumps};
  tp_buffer members = {0};
  members.failed = !compare_entries(&found, known->entries.items, known->entries.count, present->entries.items,
                                    present->entries.count);
  bool has_settings = !settings_equal(&known->settings, &present->settings), any = found.jumped || has_settings;
  tp_write_integer_member(&members, "step", (int64_t)tp_scene_step_number(scene));
  for (int i = 0; i < LIST_COUNT; i++) {
    tp_write_text(&members, keys[i]);
    tp_write_list(&members, found.counts[i]);
    tp_buffer_append(&members, found.lists[i].data, found.lists[i].size);
    members.failed |= found.lists[i].failed;
    any |= found.counts[i] > 0;
    tp_buffer_free(&found.lists[i]);
  }
  tp_write_boolean_member(&members, "jumped", found.jumped);
  if (has_settings) {
    tp_write_text(&members, "settings");
    tp_print_table(&members, &tp_settings_table, &present->settings, NULL);
  }
  if (!tp_notification_body_set(change, &members, LIST_COUNT + 2 + (size_t)has_settings)) return false;
  if (!any) tp_notification_body_clear(change);
  return true;
}
