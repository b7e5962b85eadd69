#include "solver/points/handle.h"

#include "solver/core/trigonometry.h"

tp_transform tp_body_frame(const tp_world *world, const tp_motion *motion, uint32_t id, tp_dvec3 origin) {
  const tp_body *body = tp_world_body(world, id);
  tp_dvec3 offset = tp_dsub(body->center, origin);
  if (!motion || !tp_world_is_awake(world, id)) return (tp_transform){tp_narrow(offset), body->rotation};
  const tp_twist *shift = &motion->shifts[world->slots.items[id]];
  tp_quat turn = tp_quat_narrow(tp_dquat_from_turn(tp_widen(shift->angular)));
  return (tp_transform){tp_add(tp_narrow(offset), shift->linear), tp_quat_mul(turn, body->rotation)};
}
