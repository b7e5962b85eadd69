#include "solver/model/object.h"

#include <stdlib.h>

#define VECTORS TP_ITEM(REAL, .width = 3, TP_RANGE(-1e15, 1e15))

enum { CHANNEL_ROWS = 5 };

static const tp_parameter rows[] = {
    TP_ROW(LIST, tp_state, position, VECTORS, .unit = "m", .help = "Where each element starts, in the world."),
    TP_ROW(LIST, tp_state, rotation, TP_ITEM(ROTATION), .help = "How each is turned."),
    TP_ROW(LIST, tp_state, velocity, VECTORS, .unit = "m/s",
           .help = "The velocity of each when it is triggered. At step 0 it goes before `initial_velocity`, and later "
                   "after it."),
    TP_ROW(LIST, tp_state, angular_velocity, VECTORS, .unit = "rad/s", .help = "The same for its spin."),
    TP_ROW(LIST, tp_state, status, TP_ITEM(CHOICE, .choices = tp_status_names),
           .help = "An element that was `out` stays so, one that was `asleep` may sleep at once, and only the "
                   "velocities of those that were simulated count. `mode` and `trigger` decide the rest."),
    TP_ROW(LIST, tp_state, dents, TP_ITEM(REAL),
           .help = "Of a soft body: what each spring's rest value has changed by for good, and then three numbers for "
                   "each point's place in the conserved shape."),
    TP_ROW(LIST, tp_state, cells, TP_ITEM(REAL),
           .help = "Of a soft body that is a solid: the position and velocity of each node of its grid, and then the "
                   "strains to which its cells have crept. Left out, the grid is fitted to the points."),
    TP_ROW(LIST, tp_state, links, TP_ITEM(REAL), .help = "Of particles: each one's parent, and its three candidates."),
    TP_ROW(REAL, tp_state, stretch, .flags = TP_OPTIONAL, .unit = "m",
           .help = "Of a joint: what yielding has added to its rest length."),
    TP_ROW(LIST, tp_state, hold, TP_ITEM(REAL),
           .help = "Of a joint: its length as it was added, and then the position and rotation of its frame in each "
                   "element."),
    TP_ROW(LIST, tp_state, turns, TP_ITEM(REAL), .unit = "rad",
           .help = "Of a joint with a `hold`: its angle about each axis, with the whole turns that it has counted."),
    TP_ROW(LIST, tp_state, broken, TP_ITEM(INTEGER, TP_RANGE(0, UINT32_MAX)),
           .help = "The indices of the bonds or springs that have broken."),
};

const tp_table tp_state_table = TP_TABLE(tp_state, rows);

bool tp_state_check(const tp_state *state, uint32_t element_count, tp_error *error) {
  for (const tp_parameter *row = rows; row < rows + CHANNEL_ROWS; row++) {
    const tp_list *list = (const tp_list *)((const char *)state + row->offset);
    if (list->given && list->count != element_count)
      return tp_invalid(error, "%s has %u values for %u elements", row->name, list->count, element_count);
  }
  return true;
}

// The first rows are the first channels, in order.
static bool capture_channel(const tp_object *object, tp_channel channel, tp_arena *arena, tp_list *list) {
  size_t size = tp_parameter_size(rows[channel].item);
  char *items = tp_arena_allocate(arena, object->element_count, size);
  for (uint32_t i = 0; items && i < object->element_count; i++) {
    double status;
    tp_object_read(object, channel, i, 1, channel == TP_CHANNEL_STATUS ? &status : (double *)(items + i * size));
    if (channel == TP_CHANNEL_STATUS) ((int *)items)[i] = (int)status;
  }
  *list = (tp_list){items, object->element_count, true};
  return items;
}

bool tp_object_capture(const tp_object *object, tp_arena *arena, tp_state *state) {
  *state = (tp_state){.given = true, .stretch = NAN};
  for (int channel = 0; channel < CHANNEL_ROWS; channel++)
    if (tp_object_has_channel(object, channel) &&
        !capture_channel(object, channel, arena, (tp_list *)((char *)state + rows[channel].offset)))
      return false;
  return !tp_operations(object)->capture || tp_operations(object)->capture(object, arena, state);
}

const tp_state *tp_initial_state_in(const tp_object_type *type, const void *parameters) {
  static const char name[] = "initial_state";
  uint32_t offset;
  if (!tp_table_find(type->table, name, sizeof name - 1, &offset)) return NULL;
  return (const tp_state *)((const char *)parameters + offset);
}

const tp_state *tp_initial_state(const tp_definition *definition) {
  return definition ? tp_initial_state_in(definition->type, definition->parameters) : NULL;
}

static int compare_indices(const void *left, const void *right) {
  int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

static void compare_list(const tp_object *object, const char *name, const tp_list *given, const tp_list *taken,
                         tp_error *advice) {
  bool any = false;
  for (uint32_t i = 0; i < given->count; i++) any |= ((const double *)given->items)[i] != 0;
  if (any && taken->count != given->count)
    tp_warn(advice, "object \"%s\": initial_state.%s is ignored: the object has none, or not %u such values",
            tp_object_name(object), name, given->count);
}

// Only the type knows what fits, so this compares what was given with what the object now reports.
static void compare_scars(const tp_object *object, const tp_state *given, const tp_state *taken, tp_error *advice) {
  compare_list(object, "dents", &given->dents, &taken->dents, advice);
  compare_list(object, "cells", &given->cells, &taken->cells, advice);
  compare_list(object, "links", &given->links, &taken->links, advice);
  compare_list(object, "hold", &given->hold, &taken->hold, advice);
  compare_list(object, "turns", &given->turns, &taken->turns, advice);
  if (tp_given(given->stretch) && !tp_given(taken->stretch))
    tp_warn(advice, "object \"%s\": initial_state.stretch is ignored: the object is no joint", tp_object_name(object));
  const int64_t *broken = given->broken.items;
  for (uint32_t i = 0; i < given->broken.count; i++) {
    if (taken->broken.count &&
        bsearch(&broken[i], taken->broken.items, taken->broken.count, sizeof *broken, compare_indices))
      continue;
    tp_warn(advice, "object \"%s\": initial_state.broken[%u] is ignored: the object has no bond or spring %lld",
            tp_object_name(object), i, (long long)broken[i]);
    return;
  }
}

void tp_initial_state_advise(const tp_object *object, tp_error *advice) {
  const tp_state *given = tp_initial_state(object->definition);
  if (!given || !object->parameters->enabled) return;
  if (!(given->dents.count || given->cells.count || given->links.count || given->hold.count || given->turns.count ||
        given->broken.count || tp_given(given->stretch)))
    return;
  tp_arena arena = {0};
  tp_state taken = {.stretch = NAN};
  if (!tp_operations(object)->capture || tp_operations(object)->capture(object, &arena, &taken))
    compare_scars(object, given, &taken, advice);
  tp_arena_free(&arena);
}
