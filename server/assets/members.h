// A MessagePack map that counts its members while it is written.
#pragma once

#include "protocol/writer.h"
#include "solver/core/dvector.h"

typedef struct tp_members {
  tp_buffer *out;
  size_t mark, count;
} tp_members;

static inline tp_members tp_members_begin(tp_buffer *out) { return (tp_members){out, tp_write_begin_map(out), 0}; }
static inline void tp_members_end(const tp_members *map) { tp_write_end(map->out, map->mark, map->count); }

// Write the member's value to the result.
static inline tp_buffer *tp_key(tp_members *map, const char *key) {
  map->count++;
  tp_write_text(map->out, key);
  return map->out;
}

static inline void tp_write_vector(tp_buffer *out, tp_dvec3 vector) {
  tp_write_reals(out, (double[]){vector.x, vector.y, vector.z}, 3);
}
static inline void tp_write_rotation(tp_buffer *out, tp_dquat turn) {
  tp_write_reals(out, (double[]){turn.x, turn.y, turn.z, turn.w}, 4);
}

static inline void tp_members_pose(tp_members *map, tp_pose pose) {
  tp_write_vector(tp_key(map, "position"), pose.position);
  tp_write_rotation(tp_key(map, "rotation"), pose.rotation);
}
