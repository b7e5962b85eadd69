#include "solver/model/object.h"

tp_pose tp_placed_pose(const tp_placement *placement, uint32_t index, uint32_t count, tp_pose group, tp_pose pose) {
  const tp_rotation *rotations = placement->rotation.items;
  if (placement->rotation.given && placement->rotation.count == count) {
    pose.rotation = rotations[index].quaternion;
  } else if (placement->rotation.given) {
    tp_pose turned = {group.position, rotations[0].quaternion};
    pose = tp_pose_mul(turned, tp_pose_relative(group, pose));
  }
  if (!placement->position.given) return pose;
  tp_dvec3 position = tp_placed_vector(&placement->position, index);
  pose.position =
      placement->position.count == count ? position : tp_dadd(position, tp_dsub(pose.position, group.position));
  return pose;
}

tp_pose tp_group_pose(const tp_object *object, const tp_list *elements) {
  uint32_t count = tp_chosen_count(elements, object->element_count);
  tp_pose group = TP_POSE_IDENTITY;
  for (uint32_t i = 0; i < count; i++) {
    tp_pose pose = tp_object_element_pose(object, tp_chosen(elements, i));
    group.position = tp_dadd_scaled(group.position, pose.position, 1.0 / count);
    if (i == 0) group.rotation = tp_dquat_normalize(pose.rotation);
  }
  return group;
}
