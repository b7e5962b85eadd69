// The attachments that `attach` makes for the points of a mesh.
#include "solver/types/soft/body.h"

size_t tp_soft_attachment_count(const tp_soft_parameters *parameters) {
  return tp_attachment_count(&parameters->attach);
}

static void bind_attachments(tp_soft *soft) {
  tp_attachment *attachment = soft->attachment_room.items;
  TP_EACH_ATTACH_ENTRY(tp_soft_parameters_of(soft), entry) {
    for (uint32_t i = 0; i < entry->points.count; i++, attachment++) {
      if (!soft->anchored) *attachment = (tp_attachment){0};
      attachment->set = &soft->point_object.set;
      attachment->point = tp_point_object_point(&soft->point_object, tp_chosen(&entry->points, i));
      tp_anchor_bind(attachment, soft->point_object.object.scene, entry,
                     soft->anchored ? NULL : &attachment->set->positions[attachment->point]);
    }
  }
}

void tp_soft_bind(tp_object *object) {
  tp_soft *soft = (tp_soft *)object;
  soft->anchored &= object->scene->step > 0;
  bind_attachments(soft);
  soft->anchored = true;
  soft->attachments =
      (tp_attachments){soft->attachment_room.items, (uint32_t)tp_soft_attachment_count(tp_soft_parameters_of(soft)),
                       .order = object->serial};
  if (soft->attachments.count && object->parameters->enabled)
    tp_points_add_attachments(tp_context_points(object->scene), &soft->attachments, &object->scene->world);
  else
    soft->attachments.items = NULL;
}

void tp_soft_unbind(tp_object *object) {
  tp_soft *soft = (tp_soft *)object;
  if (soft->attachments.items)
    tp_points_remove_attachments(tp_context_points(object->scene), &soft->attachments, &object->scene->world);
  soft->attachments.items = NULL;
}

void tp_soft_follow_meshes(tp_soft *soft, const tp_step_context *step) {
  size_t first = 0;
  TP_EACH_ATTACH_ENTRY(tp_soft_parameters_of(soft), entry) {
    tp_anchors_follow_mesh(soft->attachment_room.items + first, soft->point_object.object.scene, entry, step->seconds);
    first += entry->points.count;
  }
}

void tp_soft_transfer_attachments(tp_soft *soft, tp_archive *archive) {
  tp_anchors_transfer(soft->attachment_room.items, soft->attachments.count, archive);
  if (tp_archive_loads(archive)) bind_attachments(soft);
}
