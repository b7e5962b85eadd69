#include "solver/model/animation.h"

#include "solver/model/track.h"

#include <string.h>

enum { MAX_FIELDS = 192 };

// The fields that take keys, in a struct as its variants stand.
typedef struct field_list {
  struct field {
    const tp_parameter *row;
    uint32_t offset, effects;
  } items[MAX_FIELDS];
  uint32_t count;
} field_list;

static void list_field(field_list *fields, const void *values, const tp_parameter *row, uint32_t offset,
                       uint32_t effects) {
  offset += row->offset;
  effects |= row->effect;
  if (row->kind == TP_KIND_GROUP) {
    for (uint32_t i = 0; i < row->table->count; i++) list_field(fields, values, &row->table->rows[i], offset, effects);
  } else if (row->kind == TP_KIND_VARIANT || row->kind == TP_KIND_EITHER) {
    int chosen = *(const int *)((const char *)values + offset);
    if (chosen >= 0) list_field(fields, values, &row->table->rows[chosen], offset, effects);
  } else if ((row->flags & TP_KEYS) && fields->count < MAX_FIELDS) {
    fields->items[fields->count++] = (struct field){row, offset, effects};
  }
}

static void list_fields(field_list *fields, const tp_table *table, const void *values) {
  fields->count = 0;
  list_field(fields, values, &(tp_parameter){.kind = TP_KIND_GROUP, .table = table}, 0, 0);
}

static const struct field *field_at(const field_list *fields, uint32_t offset) {
  for (uint32_t i = 0; i < fields->count; i++)
    if (fields->items[i].offset == offset) return &fields->items[i];
  return NULL;
}

static const void *at(const void *values, uint32_t offset) { return (const char *)values + offset; }

const tp_track *tp_find_track(const tp_common_parameters *parameters, const char *path) {
  const tp_track *tracks = parameters->keys.items;
  for (uint32_t i = 0; i < parameters->keys.count; i++)
    if (strcmp(tracks[i].path, path) == 0) return &tracks[i];
  return NULL;
}

bool tp_animation_check(const tp_common_parameters *parameters, tp_error *error) {
  const char *const *paths = parameters->loop.items;
  for (uint32_t i = 0; i < parameters->loop.count; i++)
    if (!tp_find_track(parameters, paths[i]))
      return tp_invalid(error, "loop[%u]: \"%s\" has no keys to repeat", i, paths[i]);
  const tp_track *tracks = parameters->keys.items;
  for (uint32_t i = 0; i < parameters->keys.count; i++) {
    const tp_list *lists = tracks[i].values;
    for (uint32_t key = 1; tracks[i].row->kind == TP_KIND_LIST && key < tracks[i].count; key++)
      if (lists[key].count != lists[0].count)
        return tp_invalid(error, "keys.%s[%u]: it has %u values, and the first key has %u", tracks[i].path, key,
                          lists[key].count, lists[0].count);
  }
  return true;
}

const tp_binding *tp_animation_binding(const tp_animation *animation, size_t offset) {
  for (uint32_t i = 0; animation && i < animation->count; i++)
    if (animation->bindings[i].track.offset == offset) return &animation->bindings[i];
  return NULL;
}

static size_t list_bytes(const tp_parameter *row, const void *field) {
  return row->kind == TP_KIND_LIST ? ((const tp_list *)field)->count * tp_parameter_size(row->item) : 0;
}

static bool bind(tp_animation *animation, tp_binding binding) {
  size_t bytes = list_bytes(binding.track.row, binding.track.values);
  for (int i = 0; bytes && i < 2; i++)
    if (!(binding.buffers[i] = tp_arena_allocate(&animation->arena, bytes, 1))) return false;
  animation->bindings[animation->count++] = binding;
  return true;
}

// A track of two keys, from a copy of `from` to the definition's value.
static bool add_ramp(tp_animation *animation, const struct field *field, const void *from, const double times[2]) {
  static const tp_ease eases[2] = {TP_EASE_LINEAR, TP_EASE_LINEAR};
  size_t size = tp_parameter_size(field->row), bytes = list_bytes(field->row, from);
  char *values = tp_arena_allocate(&animation->arena, 2, size);
  const double *copied_times = tp_arena_copy(&animation->arena, times, 2 * sizeof *times);
  if (!values || !copied_times) return false;
  memcpy(values, from, size);
  memcpy(values + size, at(animation->parameters, field->offset), size);
  if (bytes && !(((tp_list *)values)->items = tp_arena_copy(&animation->arena, ((const tp_list *)from)->items, bytes)))
    return false;
  tp_track track = {NULL, field->row, field->offset, 2, copied_times, eases, values};
  return bind(animation, (tp_binding){.track = track, .effects = field->effects, .is_ramp = true});
}

static bool can_ramp(const tp_parameter *row, const void *from, const void *to) {
  if (row->kind == TP_KIND_REAL) return tp_given(*(const double *)from) && tp_given(*(const double *)to);
  if (row->kind != TP_KIND_LIST) return row->kind == TP_KIND_ROTATION;
  const tp_list *first = from, *last = to;
  return row->item->kind == TP_KIND_REAL && first->count && first->count == last->count;
}

static bool add_ramps(tp_animation *animation, const field_list *fields, const tp_departure *departure,
                      uint32_t sudden_effects) {
  field_list old_fields;
  list_fields(&old_fields, animation->table, departure->parameters);
  for (const struct field *field = fields->items; field < fields->items + fields->count; field++) {
    const struct field *old_field = field_at(&old_fields, field->offset);
    const void *from = at(departure->parameters, field->offset), *to = at(animation->parameters, field->offset);
    static const double zero = 0;
    if ((field->row->flags & TP_EASES_FROM_ZERO) && !tp_given(*(const double *)from)) from = &zero;
    if (!old_field || old_field->row != field->row || tp_animation_binding(animation, field->offset) ||
        (field->effects & sudden_effects) || !can_ramp(field->row, from, to))
      continue;
    const tp_binding *old = tp_animation_binding(departure->animation, field->offset);
    bool goes_on = old && old->is_ramp && !tp_track_has_ended(&old->track, false, departure->time) &&
                   tp_parameter_equal(field->row, at(old->track.values, (uint32_t)tp_parameter_size(field->row)), to);
    if (goes_on && !add_ramp(animation, field, old->track.values, old->track.times)) return false;
    if (goes_on || departure->arrival <= departure->time || tp_parameter_equal(field->row, from, to)) continue;
    if (!add_ramp(animation, field, from, (double[2]){departure->time, departure->arrival})) return false;
  }
  return true;
}

static bool is_looped(const tp_common_parameters *parameters, const char *path) {
  const char *const *paths = parameters->loop.items;
  for (uint32_t i = 0; i < parameters->loop.count; i++)
    if (strcmp(paths[i], path) == 0) return true;
  return false;
}

// With the keys bound, and `bindings` in the caller's room until finish().
static tp_animation *start(const tp_definition *definition, const field_list *fields,
                           tp_binding bindings[2 * MAX_FIELDS]) {
  tp_arena arena = {0};
  tp_animation *animation = TP_NEW(&arena, tp_animation, 1);
  if (!animation) return NULL;
  const tp_table *table = definition->type->table;
  *animation = (tp_animation){.arena = arena, .table = table, .bindings = bindings};
  animation->parameters = tp_arena_copy(&animation->arena, definition->parameters, table->size);
  animation->before = tp_arena_copy(&animation->arena, definition->parameters, table->size);
  bool sound = animation->parameters && animation->before;
  const tp_track *tracks = definition->parameters->keys.items;
  for (uint32_t i = 0; sound && i < definition->parameters->keys.count && i < MAX_FIELDS; i++) {
    const struct field *field = field_at(fields, tracks[i].offset);
    sound = bind(animation, (tp_binding){.track = tracks[i],
                                         .effects = field ? field->effects : UINT32_MAX,
                                         .loops = is_looped(definition->parameters, tracks[i].path)});
  }
  if (sound) return animation;
  tp_animation_destroy(animation);
  return NULL;
}

static bool finish(tp_animation **animation, bool sound, double time) {
  tp_animation *made = *animation;
  sound = sound && (made->bindings = tp_arena_copy(&made->arena, made->bindings, made->count * sizeof(tp_binding)));
  if (sound && made->count) {
    tp_animation_advance(made, time);
  } else {
    tp_animation_destroy(made);
    *animation = NULL;
  }
  return sound;
}

bool tp_animation_create(const tp_definition *definition, const tp_departure *departure, tp_animation **animation) {
  bool ramps = departure->parameters && (departure->animation || departure->arrival > departure->time);
  *animation = NULL;
  if (!ramps && !definition->parameters->keys.count) return true;
  field_list fields;
  tp_binding bindings[2 * MAX_FIELDS];
  list_fields(&fields, definition->type->table, definition->parameters);
  *animation = start(definition, &fields, bindings);
  uint32_t sudden = definition->type->operations->jumps_to_pose ? TP_EFFECT_POSE : 0;
  return *animation && finish(animation, !ramps || add_ramps(*animation, &fields, departure, sudden), departure->time);
}

void tp_animation_destroy(tp_animation *animation) {
  if (!animation) return;
  tp_arena arena = animation->arena;
  tp_arena_free(&arena);
}

uint32_t tp_animation_advance(tp_animation *animation, double time) {
  uint32_t effects = 0;
  memcpy(animation->before, animation->parameters, animation->table->size);
  animation->turn ^= 1;
  animation->time_before = animation->time;
  animation->time = time;
  for (const tp_binding *binding = animation->bindings; binding < animation->bindings + animation->count; binding++) {
    void *field = (char *)animation->parameters + binding->track.offset;
    tp_track_sample(&binding->track, binding->loops, time, field, binding->buffers[animation->turn]);
    if (!tp_parameter_equal(binding->track.row, field, at(animation->before, binding->track.offset)))
      effects |= binding->effects;
  }
  return effects;
}

void tp_animation_take_back(tp_animation *animation) {
  memcpy(animation->parameters, animation->before, animation->table->size);
  animation->turn ^= 1;
  animation->time = animation->time_before;
}

bool tp_animation_has_ended(const tp_animation *animation, double time) {
  for (uint32_t i = 0; animation && i < animation->count; i++)
    if (!tp_track_has_ended(&animation->bindings[i].track, animation->bindings[i].loops, time)) return false;
  return true;
}

// The numbers of a value that can be ramped. A loaded list's room must be there.
static void transfer_value(tp_archive *archive, const tp_parameter *row, void *value) {
  if (row->kind == TP_KIND_LIST) {
    tp_archive_doubles(archive, (void *)((tp_list *)value)->items, list_bytes(row, value));
  } else if (row->kind == TP_KIND_ROTATION) {
    tp_rotation *rotation = value;
    TP_ARCHIVE_DOUBLES(archive, rotation->quaternion);
    TP_ARCHIVE_DOUBLES(archive, rotation->degrees);
    bool in_degrees = tp_archive_switch(archive, rotation->in_degrees);
    if (tp_archive_loads(archive)) rotation->in_degrees = in_degrees;
  } else {
    tp_archive_doubles(archive, value, tp_parameter_size(row));
    for (size_t i = 0; row->minimum < row->maximum && i < tp_parameter_size(row) / sizeof(double); i++)
      tp_archive_require(archive, ((double *)value)[i] >= row->minimum && ((double *)value)[i] <= row->maximum);
  }
}

void tp_animation_save(const tp_animation *animation, tp_archive *archive) {
  if (!tp_archive_switch(archive, animation) || !animation) return;
  tp_archive_doubles(archive, (void *)&animation->time, sizeof animation->time);
  for (uint32_t i = 0; i < animation->count; i++) {
    const tp_track *track = &animation->bindings[i].track;
    if (!animation->bindings[i].is_ramp) continue;
    tp_archive_switch(archive, true);
    tp_archive_number(archive, track->offset, UINT32_MAX);
    tp_archive_doubles(archive, (void *)track->times, 2 * sizeof(double));
    transfer_value(archive, track->row, (void *)track->values);
  }
  tp_archive_switch(archive, false);
}

static bool load_ramp(tp_animation *animation, const field_list *fields, tp_archive *archive) {
  const struct field *field = field_at(fields, tp_archive_number(archive, 0, UINT32_MAX));
  double times[2];
  TP_ARCHIVE_DOUBLES(archive, times);
  if (!field || times[0] >= times[1] || tp_animation_binding(animation, field->offset)) return false;
  const void *to = at(animation->parameters, field->offset);
  if (!can_ramp(field->row, to, to) || !add_ramp(animation, field, to, times)) return false;
  transfer_value(archive, field->row, (void *)animation->bindings[animation->count - 1].track.values);
  return true;
}

tp_animation *tp_animation_load(const tp_definition *definition, tp_archive *archive) {
  if (!tp_archive_switch(archive, false)) return NULL;
  double time;
  TP_ARCHIVE_DOUBLES(archive, time);
  field_list fields;
  tp_binding bindings[2 * MAX_FIELDS];
  list_fields(&fields, definition->type->table, definition->parameters);
  tp_animation *animation = start(definition, &fields, bindings);
  if (!tp_archive_require(archive, animation) && !animation) return NULL;
  while (tp_archive_switch(archive, false)) tp_archive_require(archive, load_ramp(animation, &fields, archive));
  tp_archive_require(archive, finish(&animation, !archive->failed, time));
  return animation;
}
