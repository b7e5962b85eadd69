// Parameters that take a number or {value, map, base}, and the maps that weigh them at each point.
#pragma once

#include "solver/core/parameter.h"
#include "solver/geometry/mesh.h"

typedef enum tp_map_form { TP_MAP_NONE = -1, TP_MAP_NAME, TP_MAP_WEIGHTS, TP_MAP_SELECTION } tp_map_form;

typedef struct tp_map {
  int form;
  const char *name;
  tp_list weights; // of double
  tp_list points;  // of int64_t
} tp_map;

typedef struct tp_mapped {
  int form;
  double value, base;
  tp_map map;
} tp_mapped;

// The table of an optional TP_KIND_EITHER row.
extern const tp_table tp_map_table;

#define TP_MAPPED_NUMBER(name_, flags_, ...) \
  { \
    .name = name_, .kind = TP_KIND_REAL, .offset = offsetof(tp_mapped, value), .flags = TP_KEYS | (flags_), \
    __VA_ARGS__ \
  }

// A row for a tp_mapped. The arguments at the end, such as the range and the default, are those of its value.
#define TP_MAPPED_ROW(type, field, flags_, base_, help_, ...) \
  TP_ROW(EITHER, type, field, .flags = TP_MAP, .effect = TP_EFFECT_MATERIAL, .help = help_, \
         .table = &(const tp_table){ \
             (const tp_parameter[]){ \
                 TP_MAPPED_NUMBER("number", flags_, .help = "The same everywhere.", __VA_ARGS__), \
                 {.name = "mapped", \
                  .kind = TP_KIND_GROUP, \
                  .help = "Weighed by a map.", \
                  .table = &(const tp_table){(const tp_parameter[]){ \
                                                 TP_MAPPED_NUMBER("value", flags_, .help = "Where the weight is 1.", \
                                                                  __VA_ARGS__), \
                                                 TP_ROW(EITHER, tp_mapped, map, .table = &tp_map_table, \
                                                        .flags = TP_OPTIONAL, .help = "A weight for each point."), \
                                                 TP_ROW(REAL, tp_mapped, base, .initial = {base_}, TP_RANGE(0, 1e12), \
                                                        .flags = TP_KEYS, .help = "Where the weight is 0.")}, \
                                             3, sizeof(tp_mapped)}}}, \
             2, sizeof(tp_mapped)})

// `place` names the map in a message.
bool tp_map_check(const tp_map *map, const tp_mesh *mesh, const char *place, tp_error *error);

// Of a checked map; all 1 if there is none.
void tp_map_weigh(const tp_map *map, const tp_mesh *mesh, double *weights);

// `usual` stands in for a value that was left out.
static inline float tp_mapped_value(const tp_mapped *mapped, double weight, double usual) {
  double value = tp_given(mapped->value) ? mapped->value : usual;
  return (float)tp_dclamp(mapped->base + weight * (value - mapped->base), 0, 1e15);
}

// For a deformation that is allowed; FLT_MAX if any is. `none` is the value that allows no deformation.
static inline float tp_mapped_limit(const tp_mapped *mapped, double weight, double none) {
  return mapped->value > 0 && weight > 1e-9 ? (float)(none + (mapped->value - none) / weight) : FLT_MAX;
}
