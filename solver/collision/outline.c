#include "solver/collision/outline.h"

#include "solver/core/assert.h"

void tp_convex_outline_init(tp_convex_outline *outline, const tp_convex *convex, tp_vec3 origin) {
  bool is_round = convex->kind <= TP_CONVEX_CYLINDER;
  uint32_t count = convex->kind == TP_CONVEX_CYLINDER ? 2 : tp_convex_corner_count(convex);
  outline->count = count = count <= 4 * TP_CONVEX_OUTLINE_GROUPS ? count : 0;
  outline->skin = is_round ? convex->radius : 0;
  outline->middle = tp_add(tp_convex_middle(convex), origin);
  for (uint32_t first = 0; first < count; first += 4) {
    tp_four3 local;
    if (convex->kind == TP_CONVEX_HULL) {
      tp_vec3 middle = convex->hull->centroid;
      local = convex->hull->groups[first / 4];
      local = (tp_four3){local.x - middle.x, local.y - middle.y, local.z - middle.z};
    } else {
      tp_vec3 half = is_round ? (tp_vec3){0, convex->half_length, 0} : convex->half_size;
      local = (tp_four3){(tp_four){-1, -1, 1, 1} * half.x, (tp_four){-1, 1, -1, 1} * half.y,
                         tp_four_of(first ? half.z : -half.z)};
    }
    outline->groups[first / 4] = tp_four_apply(&convex->axes, local);
  }
}

tp_box tp_convex_outline_bounds(const tp_convex_outline *outline) {
  TP_ASSERT(outline->count > 0);
  tp_four3 low = outline->groups[0], high = low;
  for (uint32_t i = 1; 4 * i < outline->count; i++) tp_four_include(&low, &high, outline->groups[i]);
  tp_box box = tp_four_box(low, high);
  return tp_box_expand((tp_box){tp_add(outline->middle, box.min), tp_add(outline->middle, box.max)}, outline->skin);
}
