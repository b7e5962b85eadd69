// The ties that `attach` makes for the points of a mesh.
#include "solver/types/soft/body.h"

size_t tp_soft_tie_count(const tp_soft_parameters *parameters) { return tp_attach_tie_count(&parameters->attach); }

static void bind_ties(tp_soft *soft) {
  tp_tie *tie = soft->tie_room.items;
  TP_EACH_ATTACHMENT(tp_soft_parameters_of(soft), attachment) {
    for (uint32_t i = 0; i < attachment->points.count; i++, tie++) {
      if (!soft->anchored) *tie = (tp_tie){0};
      tie->set = &soft->point_object.set;
      tie->point = tp_point_object_point(&soft->point_object, tp_chosen(&attachment->points, i));
      tp_hold_bind(tie, soft->point_object.object.scene, attachment,
                   soft->anchored ? NULL : &tie->set->positions[tie->point]);
    }
  }
}

void tp_soft_bind(tp_object *object) {
  tp_soft *soft = (tp_soft *)object;
  soft->anchored &= object->scene->step > 0;
  bind_ties(soft);
  soft->anchored = true;
  soft->ties =
      (tp_ties){soft->tie_room.items, (uint32_t)tp_soft_tie_count(tp_soft_parameters_of(soft)), object->serial, NULL};
  if (soft->ties.count && object->parameters->enabled)
    tp_points_add_ties(tp_context_points(object->scene), &soft->ties, &object->scene->world);
  else
    soft->ties.items = NULL;
}

void tp_soft_unbind(tp_object *object) {
  tp_soft *soft = (tp_soft *)object;
  if (soft->ties.items) tp_points_remove_ties(tp_context_points(object->scene), &soft->ties, &object->scene->world);
  soft->ties.items = NULL;
}

void tp_soft_follow_meshes(tp_soft *soft, const tp_step_context *step) {
  size_t first = 0;
  TP_EACH_ATTACHMENT(tp_soft_parameters_of(soft), attachment) {
    tp_holds_follow_mesh(soft->tie_room.items + first, soft->point_object.object.scene, attachment, step->seconds);
    first += attachment->points.count;
  }
}

void tp_soft_transfer_ties(tp_soft *soft, tp_archive *archive) {
  tp_holds_transfer(soft->tie_room.items, soft->ties.count, archive);
  if (tp_archive_loads(archive)) bind_ties(soft);
}
