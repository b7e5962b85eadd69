#include "solver/types/rigid/attached_sensor.h"

bool tp_attached_sensor_check_reference(const void *parameters, const tp_reference *reference,
                                        const tp_definition *target, tp_error *error) {
  (void)parameters;
  if (!(target->type->operations->channels >> TP_CHANNEL_POSITION & 1))
    return tp_invalid(error, "carried_by: \"%s\" is a %s, which has no elements", reference->object,
                      target->type->name);
  bool is_carried = target->type->table == &tp_rigid_table &&
                    ((const tp_rigid_parameters *)target->parameters)->carried_by.object != NULL;
  return !is_carried ||
         tp_invalid(error, "carried_by: \"%s\" is itself carried; name what carries it", reference->object);
}

void tp_attached_sensor_bind(tp_object *object) {
  tp_body_group *body_group = (tp_body_group *)object;
  const tp_reference *named = &((const tp_rigid_parameters *)object->parameters)->carried_by;
  if (!named->object && !body_group->stranded) return;
  const tp_object *mount = named->object ? tp_context_find(object->scene, named->object) : NULL;
  body_group->mount_element = named->element > 0 ? (uint32_t)named->element : 0;
  bool holds = mount && mount->parameters->enabled && body_group->mount_element < mount->element_count;
  body_group->mount = body_group->properties.mount = holds ? mount : NULL;
  body_group->stranded = named->object && !holds;
  for (uint32_t i = 0; i < body_group->elements.count; i++) {
    tp_body_group_renew_role(body_group, i);
    tp_world_disturb(tp_body_group_world(body_group), body_group->elements.items[i].body);
  }
  tp_attached_sensor_follow(body_group);
  tp_context_engage(object);
}

void tp_attached_sensor_unbind(tp_object *object) {
  tp_body_group *body_group = (tp_body_group *)object;
  body_group->mount = body_group->properties.mount = NULL;
}

void tp_attached_sensor_follow(tp_body_group *body_group) {
  if (!body_group->mount || !body_group->object.parameters->enabled) return;
  tp_stride stride = tp_timeline_last_stride(&body_group->object);
  for (uint32_t i = 0; i < body_group->elements.count; i++)
    if (tp_body_group_unit(body_group, i)->role == TP_STATUS_GHOST &&
        tp_body_group_follow_mount(body_group, i, &stride))
      tp_context_mark_moved(&body_group->object);
}
