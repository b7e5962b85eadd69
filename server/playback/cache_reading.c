// Reads a cache back: a step as State, or the whole as a file.
#include "server/playback/cache_tracks.h"

// The sample that holds at the step; NULL before the first.
static const tp_sample *sample_at(const tp_samples *samples, uint64_t step) {
  uint32_t low = 0, high = samples->count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (samples->items[middle].step <= step)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? &samples->items[low - 1] : NULL;
}

typedef struct cache_moment {
  const tp_cache_track *track;
  const tp_sample *sample;
} cache_moment;

static void read_moment(const void *context, tp_channel channel, uint32_t first, uint32_t count, double *numbers) {
  const cache_moment *at = context;
  const uint8_t *data = at->sample->data;
  for (tp_channel earlier = 0; earlier < channel; earlier++) data += tp_sample_bytes(at->track, at->sample, earlier);
  size_t width = tp_channel_width(channel);
  if (!(at->sample->narrow >> channel & 1)) {
    memcpy(numbers, data + first * width * sizeof(double), count * width * sizeof(double));
    return;
  }
  for (size_t i = 0; i < count * width; i++) {
    float narrow;
    memcpy(&narrow, data + (first * width + i) * sizeof narrow, sizeof narrow);
    numbers[i] = narrow;
  }
}

typedef struct wanted_name {
  const char *name;
  bool found;
} wanted_name;

static int compare_names(const void *a, const void *b) {
  return strcmp(((const wanted_name *)a)->name, ((const wanted_name *)b)->name);
}

// The indices of the tracks with those names, or of all.
static bool choose_tracks(const tp_cache *cache, const tp_list *names, tp_indices *chosen, tp_error *error) {
  if (!tp_require_distinct(names, error)) return false;
  wanted_name *wanted = calloc((size_t)names->count + 1, sizeof *wanted);
  bool all_found = (wanted && TP_RESERVE(*chosen, cache->tracks.count)) || tp_out_of_memory(error);
  for (uint32_t i = 0; all_found && i < names->count; i++) wanted[i].name = ((const char *const *)names->items)[i];
  if (all_found) qsort(wanted, names->count, sizeof *wanted, compare_names);
  for (uint32_t i = 0; all_found && i < cache->tracks.count; i++) {
    wanted_name key = {cache->tracks.items[i].object.name, false};
    wanted_name *match = bsearch(&key, wanted, names->count, sizeof *wanted, compare_names);
    if (match) match->found = true;
    if (match || !names->given) chosen->items[chosen->count++] = i;
  }
  for (uint32_t i = 0; all_found && i < names->count; i++)
    all_found = wanted[i].found || tp_fail(error, TP_ERROR_NOT_FOUND, "no baked object named \"%s\"", wanted[i].name);
  free(wanted);
  return all_found;
}

static void write_track(tp_buffer *out, const tp_cache_track *track, uint64_t step, const tp_state_filter *filter) {
  uint32_t channels = filter->channels & track->object.channels;
  cache_moment at = {track, sample_at(&track->states, step)};
  tp_write_text(out, track->object.name);
  tp_write_map(out, (size_t)__builtin_popcount(channels));
  for (; channels; channels &= channels - 1)
    tp_write_channel(out, __builtin_ctz(channels), filter->encoding, track->object.element_count, read_moment, &at);
}

bool tp_cache_write_state(tp_buffer *out, const tp_cache *cache, uint64_t step, const tp_state_filter *filter,
                          tp_error *error) {
  tp_indices chosen = {0};
  bool known = choose_tracks(cache, &filter->objects, &chosen, error);
  size_t mark = tp_write_state_head(out, step, (double)step / cache->step_rate), count = 0;
  for (uint32_t i = 0; known && i < chosen.count; i++) {
    const tp_cache_track *track = &cache->tracks.items[chosen.items[i]];
    if (step < track->object.first_step || step > track->object.last_step) continue;
    write_track(out, track, step, filter);
    count++;
  }
  tp_write_end(out, mark, count);
  TP_RELEASE(chosen);
  return known;
}

typedef struct export_tracks {
  const tp_cache *cache;
  tp_indices chosen;
} export_tracks;

static bool goes_on(void *context, tp_error *error) {
  return !tp_cache_is_cancelled(((const export_tracks *)context)->cache) ||
         tp_fail(error, TP_ERROR_CANCELLED, "the cache was cleared or replaced during the export");
}

static const tp_cache_track *exported(export_tracks *tracks, uint32_t object, tp_error *error) {
  return goes_on(tracks, error) ? &tracks->cache->tracks.items[tracks->chosen.items[object]] : NULL;
}

static bool read_channel(void *context, uint64_t step, uint32_t object, tp_channel channel, double *values,
                         tp_error *error) {
  const tp_cache_track *track = exported(context, object, error);
  if (track)
    read_moment(&(cache_moment){track, sample_at(&track->states, step)}, channel, 0, track->object.element_count,
                values);
  return track;
}

static bool read_points(void *context, uint64_t step, uint32_t object, double *values, tp_error *error) {
  const tp_cache_track *track = exported(context, object, error);
  if (!track) return false;
  const tp_mesh_data *mesh = &track->object.geometry.meshes[0]->data;
  const tp_sample *shape = sample_at(&track->shapes, step);
  memcpy(values, shape ? (const void *)shape->data : mesh->points, mesh->point_count * sizeof *mesh->points);
  return true;
}

bool tp_cache_export(const tp_cache *cache, const tp_list *names, const tp_export_options *options, tp_buffer *out,
                     tp_error *error) {
  export_tracks tracks = {.cache = cache};
  TP_ARRAY(tp_export_object) objects = {0};
  bool written = choose_tracks(cache, names, &tracks.chosen, error) &&
                 (TP_RESERVE(objects, tracks.chosen.count) || tp_out_of_memory(error));
  for (uint32_t i = 0; written && i < tracks.chosen.count; i++) {
    const tp_export_object *object = &cache->tracks.items[tracks.chosen.items[i]].object;
    if (!(object->channels >> TP_CHANNEL_POSITION & 1) || !object->element_count) continue;
    tracks.chosen.items[objects.count] = tracks.chosen.items[i];
    objects.items[objects.count++] = *object;
  }
  tp_export_source source = {objects.items, objects.count, cache->last_step, cache->step_rate,
                             read_channel,  read_points,   goes_on,          &tracks};
  written = written && tp_export(&source, options, out, error);
  TP_RELEASE(objects);
  TP_RELEASE(tracks.chosen);
  return written;
}
