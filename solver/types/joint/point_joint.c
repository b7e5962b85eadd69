#include "solver/types/joint/point_joint.h"

#include "solver/types/point_object/point_object.h"

static void find_ends(const tp_joint_object *joint_object, tp_attachment *attachment) {
  int near = tp_joint_object_holds_point(joint_object, TP_A) ? TP_A : TP_B, far = !near;
  tp_point_object *point_object = tp_as_point_object(joint_object->targets[near]);
  attachment->set = &point_object->set;
  attachment->point = tp_point_object_point(point_object, tp_joint_object_element(joint_object, near));
  if (tp_joint_object_holds_point(joint_object, far)) {
    point_object = tp_as_point_object(joint_object->targets[far]);
    attachment->other = &point_object->set;
    attachment->corners[0] = attachment->corners[1] = attachment->corners[2] =
        tp_point_object_point(point_object, tp_joint_object_element(joint_object, far));
    attachment->weights.x = 1;
    return;
  }
  tp_joint_end end = tp_joint_object_end(joint_object, far);
  attachment->body = end.body;
  attachment->anchor = end.anchor;
}

void tp_point_joint_attach(tp_joint_object *joint_object) {
  const tp_joint_parameters *parameters = tp_joint_object_parameters(joint_object);
  tp_scene_context *scene = joint_object->object.scene;
  tp_attachment *room = joint_object->attachments.items ? joint_object->attachments.items : calloc(1, sizeof *room);
  scene->world.out_of_memory |= !room;
  if (!room) return;
  float length = (float)tp_joint_object_rest_length(joint_object);
  tp_attachment attachment = {.body = TP_NONE,
                              .shortest = length,
                              .longest = length,
                              .rest = length,
                              .length = length,
                              .collides = parameters->collide,
                              .impulse = room->impulse};
  if (!tp_joint_is_rod(parameters)) {
    attachment.shortest = tp_given(parameters->min) ? (float)parameters->min : 0;
    attachment.longest = tp_given(parameters->max) ? (float)parameters->max : TP_JOINT_ENDLESS;
    attachment.stiffness = parameters->spring.given ? (float)parameters->spring.stiffness : 0;
    attachment.damping = (float)parameters->spring.damping;
  }
  find_ends(joint_object, &attachment);
  *room = attachment;
  joint_object->attachments = (tp_attachments){.items = room, .count = 1, .order = joint_object->object.serial};
  tp_points_add_attachments(tp_context_points(scene), &joint_object->attachments, &scene->world);
  if (tp_given(parameters->break_force) || parameters->spring.elastic_limit > 0)
    tp_context_engage(&joint_object->object);
}

void tp_point_joint_detach(tp_joint_object *joint_object) {
  tp_scene_context *scene = joint_object->object.scene;
  if (joint_object->attachments.count)
    tp_points_remove_attachments(tp_context_points(scene), &joint_object->attachments, &scene->world);
  joint_object->attachments.count = 0;
}

double tp_point_joint_force(const tp_joint_object *joint_object) {
  if (!joint_object->attachments.count) return 0;
  double force = tp_length(joint_object->attachments.items->impulse) * joint_object->object.scene->settings.step_rate;
  return force < FLT_MAX ? force : 0;
}

bool tp_point_joint_after_step(tp_object *object) {
  tp_joint_object *joint_object = (tp_joint_object *)object;
  const tp_joint_parameters *parameters = tp_joint_object_parameters(joint_object);
  if (!joint_object->attachments.count) return false;
  if (tp_joint_object_yield(joint_object, joint_object->attachments.items->length))
    joint_object->attachments.items->rest = (float)tp_joint_object_rest_length(joint_object);
  if (tp_point_joint_force(joint_object) > parameters->break_force) tp_joint_object_break(joint_object);
  return tp_given(parameters->break_force) || parameters->spring.elastic_limit > 0;
}
