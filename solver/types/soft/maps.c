#include "solver/types/soft/maps.h"

#include "solver/model/commands.h"

#include <string.h>

static const tp_parameter selection_rows[] = {
    TP_ROW(LIST, tp_map, points, TP_ITEM(INTEGER, TP_RANGE(0, UINT32_MAX)), .flags = TP_REQUIRED,
           .help = "The points that weigh 1. The others weigh 0."),
};

static const tp_parameter rows[] = {
    TP_ROW(NAME, tp_map, name, .help = "One of the mesh's `maps`."),
    TP_ROW(LIST, tp_map, weights, TP_ITEM(REAL, TP_RANGE(0, 1e6)), .help = "One for each point."),
    {.name = "selection",
     .kind = TP_KIND_GROUP,
     .table = &(const tp_table)TP_TABLE(tp_map, selection_rows),
     .help = "Some of the points."},
};

const tp_table tp_map_table = TP_TABLE(tp_map, rows);

static const double *named(const tp_mesh *mesh, const char *name) {
  for (uint32_t i = 0; i < mesh->data.map_count; i++)
    if (strcmp(mesh->data.maps[i].name, name) == 0) return mesh->data.maps[i].weights;
  return NULL;
}

bool tp_map_check(const tp_map *map, const tp_mesh *mesh, const char *place, tp_error *error) {
  uint32_t count = mesh->data.point_count;
  if (map->form == TP_MAP_NAME && !named(mesh, map->name))
    return tp_invalid(error, "%s: the shape has no map \"%s\"", place, map->name);
  if (map->form == TP_MAP_WEIGHTS && map->weights.count != count)
    return tp_invalid(error, "%s: it has %u weights for %u points", place, map->weights.count, count);
  for (uint32_t i = 0; map->form == TP_MAP_SELECTION && i < map->points.count; i++)
    if (tp_chosen(&map->points, i) >= count)
      return tp_invalid(error, "%s: there is no point %u, as the shape has %u", place, tp_chosen(&map->points, i),
                        count);
  return true;
}

void tp_map_weigh(const tp_map *map, const tp_mesh *mesh, double *weights) {
  const double *given = map->form == TP_MAP_NAME      ? named(mesh, map->name)
                        : map->form == TP_MAP_WEIGHTS ? map->weights.items
                                                      : NULL;
  for (uint32_t i = 0; i < mesh->data.point_count; i++)
    weights[i] = given ? tp_dclamp(given[i], 0, 1e6) : map->form != TP_MAP_SELECTION;
  for (uint32_t i = 0; map->form == TP_MAP_SELECTION && i < map->points.count; i++)
    weights[tp_chosen(&map->points, i)] = weights[mesh->welded[tp_chosen(&map->points, i)]] = 1;
}
