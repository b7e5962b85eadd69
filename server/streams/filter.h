// What a stream carries. Subscribers with equal filters share their frames.
#pragma once

#include "server/schema/state.h"
#include "solver/core/array.h"

enum { TP_ENCODING_DELTA = TP_ENCODING_PACKED + 1 };

typedef struct tp_stream_region {
  bool given;
  tp_dvec3 center;
  double radius;
} tp_stream_region;

typedef struct tp_stream_filter {
  double rate;     // NaN for every step
  tp_list objects; // of names; all objects unless given
  tp_stream_region region;
  uint32_t channels; // a bit for each tp_channel
  int encoding;
  double precision;
} tp_stream_filter;

extern const tp_table tp_stream_filter_table;

// Copies the names into the arena. False when memory runs out.
bool tp_filter_copy(tp_stream_filter *copy, const tp_stream_filter *filter, tp_arena *arena);

bool tp_filter_equal(const tp_stream_filter *filter, const tp_stream_filter *other);

// Start it with the filter and the scene, and all else zeroed.
typedef struct tp_filter_walk {
  const tp_stream_filter *filter;
  const tp_scene *scene;
  const tp_object *object;
  uint32_t next_name;
} tp_filter_walk;

// Moves to the next object that the filter lets through. False after the last.
bool tp_filter_next(tp_filter_walk *walk);

bool tp_stream_region_holds(const tp_stream_region *region, const double position[3]);

// Lists the object's elements that lie in the region. False when memory runs out.
bool tp_stream_region_select(const tp_stream_region *region, const tp_object *object, tp_indices *elements);
