#include "solver/collision/outline.h"

#include "solver/core/assert.h"

void tp_convex_outline_init(tp_convex_outline *outline, const tp_convex *convex, tp_vec3 origin) {
  bool is_round = convex->kind <= TP_CONVEX_CYLINDER;
  uint32_t count = convex->kind == TP_CONVEX_CYLINDER ? 2 : tp_convex_corner_count(convex);
  outline->count = count = count <= 4 * TP_CONVEX_OUTLINE_GROUPS ? count : 0;
  outline->skin = is_round ? convex->radius : 0;
  outline->middle = tp_add(tp_convex_middle(convex), origin);
  tp_mat3 axes = convex->axes;
  for (uint32_t first = 0; first < count; first += 4) {
    tp_four3 local;
    if (convex->kind == TP_CONVEX_HULL) {
      tp_vec3 middle = convex->hull->centroid;
      local = tp_four_load(&convex->hull->vertices[first + 4 < count ? first : count - 4]);
      local = (tp_four3){local.x - middle.x, local.y - middle.y, local.z - middle.z};
    } else {
      tp_vec3 half = is_round ? (tp_vec3){0, convex->half_length, 0} : convex->half_size;
      local = (tp_four3){(tp_four){-1, -1, 1, 1} * half.x, (tp_four){-1, 1, -1, 1} * half.y,
                         tp_four_of(first ? half.z : -half.z)};
    }
    outline->groups[first / 4] = (tp_four3){tp_four_along(local, (tp_vec3){axes.x.x, axes.y.x, axes.z.x}),
                                            tp_four_along(local, (tp_vec3){axes.x.y, axes.y.y, axes.z.y}),
                                            tp_four_along(local, (tp_vec3){axes.x.z, axes.y.z, axes.z.z})};
  }
}

tp_box tp_convex_outline_bounds(const tp_convex_outline *outline) {
  TP_ASSERT(outline->count > 0);
  tp_four3 low = outline->groups[0], high = low;
  for (uint32_t i = 1; 4 * i < outline->count; i++) {
    tp_four3 group = outline->groups[i];
    low = (tp_four3){tp_four_min(low.x, group.x), tp_four_min(low.y, group.y), tp_four_min(low.z, group.z)};
    high = (tp_four3){tp_four_max(high.x, group.x), tp_four_max(high.y, group.y), tp_four_max(high.z, group.z)};
  }
  tp_vec3 below = {tp_four_least(low.x), tp_four_least(low.y), tp_four_least(low.z)};
  tp_vec3 above = {tp_four_least(-high.x), tp_four_least(-high.y), tp_four_least(-high.z)};
  return tp_box_expand((tp_box){tp_add(outline->middle, below), tp_sub(outline->middle, above)}, outline->skin);
}
