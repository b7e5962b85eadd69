// The three edges of a triangle, all at once.
#pragma once

#include "solver/core/four.h"

// A lane for each edge of a triangle, and the first again.
typedef struct tp_rim {
  tp_four3 starts, ways;
} tp_rim;

static inline tp_rim tp_rim_from(tp_vec3 a, tp_vec3 b, tp_vec3 c, tp_vec3 origin) {
  tp_four3 starts = {{a.x, b.x, c.x, a.x}, {a.y, b.y, c.y, a.y}, {a.z, b.z, c.z, a.z}};
  tp_four3 ends = {{b.x, c.x, a.x, b.x}, {b.y, c.y, a.y, b.y}, {b.z, c.z, a.z, b.z}};
  return (tp_rim){{starts.x - origin.x, starts.y - origin.y, starts.z - origin.z},
                  {ends.x - starts.x, ends.y - starts.y, ends.z - starts.z}};
}

// In the triangle's plane, which runs anticlockwise about the normal; each is as long as its edge.
static inline tp_four3 tp_rim_outwards(const tp_rim *rim, tp_vec3 normal) {
  tp_four3 ways = rim->ways;
  return (tp_four3){ways.y * normal.z - ways.z * normal.y, ways.z * normal.x - ways.x * normal.z,
                    ways.x * normal.y - ways.y * normal.x};
}
