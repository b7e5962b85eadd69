#include "server/streams/filter.h"

enum { BATCH = 256 };

static const tp_parameter region_rows[] = {
    TP_ROW(REAL, tp_stream_region, center, .width = 3, .flags = TP_REQUIRED, .unit = "m",
           .help = "The middle of the sphere."),
    TP_ROW(REAL, tp_stream_region, radius, .flags = TP_REQUIRED, TP_RANGE(0, 1e12), .unit = "m",
           .help = "The radius of the sphere."),
};
static const tp_table region_table = TP_TABLE(tp_stream_region, region_rows);

static const tp_parameter filter_rows[] = {
    TP_ROW(REAL, tp_stream_filter, rate, .flags = TP_OPTIONAL, TP_RANGE(0.001, 1e6), .unit = "Hz",
           .help = "The most frames a second. Without it, one for each step or edit."),
    TP_ROW(LIST, tp_stream_filter, objects, TP_ITEM(NAME, .flags = TP_REQUIRED),
           .help = "The objects to stream; all by default."),
    TP_ROW(GROUP, tp_stream_filter, region, .flags = TP_OPTIONAL, .table = &region_table,
           .help = "Streams only the elements whose position lies in this sphere."),
    TP_ROW(CHOICES, tp_stream_filter, channels, .choices = tp_channel_names,
           .initial = {1 << TP_CHANNEL_POSITION | 1 << TP_CHANNEL_ROTATION}, .help = "What to send of each element."),
    TP_ROW(CHOICE, tp_stream_filter, encoding, TP_CHOICES("plain", "packed", "delta"),
           .help = "Lists of numbers; bytes of float32 and int32; or quantised, predicted and entropy-coded."),
    TP_ROW(REAL, tp_stream_filter, precision, .initial = {0.001}, TP_RANGE(1e-5, 1e3), .unit = "m",
           .help = "For `delta`: the step to which positions are rounded, and velocities in their own units."),
};
const tp_table tp_stream_filter_table = TP_TABLE(tp_stream_filter, filter_rows);

bool tp_filter_copy(tp_stream_filter *copy, const tp_stream_filter *filter, tp_arena *arena) {
  const char *const *names = filter->objects.items;
  const char **copies = TP_NEW(arena, const char *, filter->objects.count);
  *copy = *filter;
  copy->objects.items = (const void *)copies;
  for (uint32_t i = 0; copies && i < filter->objects.count; i++) {
    copies[i] = tp_arena_text(arena, names[i], strlen(names[i]));
    if (!copies[i]) return false;
  }
  return copies != NULL;
}

bool tp_filter_equal(const tp_stream_filter *filter, const tp_stream_filter *other) {
  for (size_t i = 0; i < TP_COUNT(filter_rows); i++) {
    const tp_parameter *row = &filter_rows[i];
    if (!tp_parameter_equal(row, (const char *)filter + row->offset, (const char *)other + row->offset)) return false;
  }
  return filter->objects.given == other->objects.given;
}

bool tp_filter_next(tp_filter_walk *walk) {
  const tp_list *names = &walk->filter->objects;
  walk->object = names->given ? NULL : tp_scene_next(walk->scene, walk->object);
  while (!walk->object && walk->next_name < names->count)
    walk->object = tp_scene_find(walk->scene, ((const char *const *)names->items)[walk->next_name++]);
  return walk->object != NULL;
}

bool tp_stream_region_holds(const tp_stream_region *region, const double position[3]) {
  double x = position[0] - region->center.x, y = position[1] - region->center.y, z = position[2] - region->center.z;
  return x * x + y * y + z * z <= region->radius * region->radius;
}

bool tp_stream_region_select(const tp_stream_region *region, const tp_object *object, tp_indices *elements) {
  uint32_t count = tp_object_has_channel(object, TP_CHANNEL_POSITION) ? tp_object_element_count(object) : 0;
  elements->count = 0;
  if (!TP_RESERVE(*elements, count)) return false;
  for (uint32_t first = 0; first < count; first += BATCH) {
    double positions[BATCH][3];
    uint32_t size = count - first < BATCH ? count - first : BATCH;
    tp_object_read(object, TP_CHANNEL_POSITION, first, size, &positions[0][0]);
    for (uint32_t i = 0; i < size; i++)
      if (tp_stream_region_holds(region, positions[i])) elements->items[elements->count++] = first + i;
  }
  return true;
}
