#include "solver/types/particles/obstacles.h"

#include "solver/collision/cast.h"
#include "solver/core/random.h"

static int compare_orders(const void *left, const void *right) {
  uint64_t a = ((const tp_obstacle *)left)->body->order, b = ((const tp_obstacle *)right)->body->order;
  return (a > b) - (a < b);
}

static tp_box box_of(const tp_obstacle *obstacle, tp_box all) {
  return obstacle->body->solid->endless ? all
                                        : tp_box_transform(obstacle->pose, obstacle->body->solid->collider.bounds);
}

bool tp_obstacles_gather(tp_obstacles *obstacles, const tp_world *world, tp_pose frame, tp_box box,
                         const tp_body_properties *properties) {
  for (uint32_t id = 0; id < world->bodies.count; id++) {
    const tp_body *body = tp_world_body(world, id);
    if (body->kind == TP_BODY_ABSENT || body->kind == TP_BODY_GHOST ||
        !tp_properties_collide(properties, body->properties))
      continue;
    tp_pose pose = tp_pose_relative(frame, (tp_pose){body->center, tp_quat_widen(body->rotation)});
    tp_obstacle obstacle = {body, {tp_narrow(pose.position), tp_quat_narrow(pose.rotation)}};
    if (!tp_box_overlaps(box, box_of(&obstacle, box))) continue;
    if (!TP_PUSH(obstacles->bodies, obstacle)) return false;
    obstacles->digest += tp_random_mix(body->order, body->properties->owner->stamps.defined);
  }
  if (obstacles->bodies.count)
    qsort(obstacles->bodies.items, obstacles->bodies.count, sizeof(tp_obstacle), compare_orders);
  for (uint32_t i = 0; i < obstacles->bodies.count; i++) {
    tp_box own = box_of(&obstacles->bodies.items[i], box);
    if (!tp_tree_insert(&obstacles->tree, i, (tp_box){tp_highest(own.min, box.min), tp_lowest(own.max, box.max)}))
      return false;
  }
  tp_tree_tidy(&obstacles->tree);
  return true;
}

void tp_obstacles_free(tp_obstacles *obstacles) {
  TP_RELEASE(obstacles->bodies);
  tp_tree_free(&obstacles->tree);
}

typedef struct clearing {
  const tp_obstacles *obstacles;
  tp_vec3 center;
  float radius, reach, gap;
} clearing;

static bool clear(void *context, uint32_t index) {
  clearing *at = context;
  const tp_obstacle *obstacle = &at->obstacles->bodies.items[index];
  tp_vec3 normal, local = tp_untransform_point(obstacle->pose, at->center);
  float search = at->radius + at->reach;
  float distance = tp_collider_distance(&obstacle->body->solid->collider, local, search, &normal),
        gap = distance - at->radius;
  if (distance >= search) return true;
  if (gap < 0) at->center = tp_add_scaled(at->center, tp_rotate(obstacle->pose.rotation, normal), -gap);
  at->gap = tp_min(at->gap, gap);
  return true;
}

float tp_obstacles_clear(const tp_obstacles *obstacles, tp_vec3 *center, float radius, float reach) {
  clearing at = {obstacles, *center, radius, reach, reach};
  tp_tree_query(&obstacles->tree, tp_box_expand((tp_box){*center, *center}, radius + reach), clear, &at);
  *center = at.center;
  return at.gap;
}
