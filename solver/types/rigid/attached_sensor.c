#include "solver/types/rigid/attached_sensor.h"

bool tp_riding_check_reference(const void *parameters, const tp_reference *reference, const tp_definition *target,
                               tp_error *error) {
  (void)parameters;
  if (!(target->type->operations->channels >> TP_CHANNEL_POSITION & 1))
    return tp_invalid(error, "carried_by: \"%s\" is a %s, which has no elements", reference->object,
                      target->type->name);
  bool is_carried = target->type->table == &tp_rigid_table &&
                    ((const tp_rigid_parameters *)target->parameters)->carried_by.object != NULL;
  return !is_carried ||
         tp_invalid(error, "carried_by: \"%s\" is itself carried; name what carries it", reference->object);
}

void tp_riding_bind(tp_object *object) {
  tp_troupe *troupe = (tp_troupe *)object;
  const tp_reference *named = &((const tp_rigid_parameters *)object->parameters)->carried_by;
  if (!named->object && !troupe->stranded) return;
  const tp_object *mount = named->object ? tp_stage_find(object->stage, named->object) : NULL;
  troupe->mount_element = named->element > 0 ? (uint32_t)named->element : 0;
  bool holds = mount && mount->parameters->enabled && troupe->mount_element < mount->element_count;
  troupe->mount = troupe->traits.mount = holds ? mount : NULL;
  troupe->stranded = named->object && !holds;
  for (uint32_t i = 0; i < troupe->members.count; i++) {
    tp_troupe_set_role(troupe, i, troupe->members.items[i].role);
    tp_world_disturb(tp_troupe_world(troupe), troupe->members.items[i].body);
  }
  tp_riding_follow(troupe);
  tp_stage_engage(object);
}

void tp_riding_unbind(tp_object *object) {
  tp_troupe *troupe = (tp_troupe *)object;
  troupe->mount = troupe->traits.mount = NULL;
}

void tp_riding_follow(tp_troupe *troupe) {
  if (!troupe->mount || !troupe->object.parameters->enabled) return;
  tp_stride stride = tp_timeline_last_stride(&troupe->object);
  for (uint32_t i = 0; i < troupe->members.count; i++)
    if (troupe->members.items[i].role == TP_STATUS_GHOST && tp_troupe_ride(troupe, i, &stride))
      tp_stage_mark_moved(&troupe->object);
}
