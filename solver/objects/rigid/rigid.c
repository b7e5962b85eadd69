#include "solver/objects/rigid/rigid.h"

#include "solver/objects/rigid/model.h"
#include "solver/objects/rigid/troupe.h"

static const tp_solid *solid_of(const tp_object *object, uint32_t element) {
  return tp_rigid_model_solid((const tp_rigid_model *)object->model, element);
}

static double mass_of(const tp_object *object, uint32_t element) {
  return tp_rigid_element_mass((const tp_rigid_parameters *)object->parameters, (const tp_rigid_model *)object->model,
                               element);
}

static void update(tp_object *object, const tp_change *change) {
  const tp_rigid_parameters *parameters = (const tp_rigid_parameters *)object->parameters;
  tp_troupe_makeup makeup = {&parameters->direction, ((const tp_rigid_model *)object->model)->offsets,
                             tp_traits_from(object, &parameters->body, &parameters->direction, parameters->friction),
                             solid_of, mass_of};
  tp_troupe_update((tp_troupe *)object, change, &makeup);
}

static const tp_object_operations operations = {
    .size = sizeof(tp_troupe),
    .channels = TP_TROUPE_CHANNELS,
    .build = tp_rigid_build,
    .check = tp_rigid_check,
    .advise = tp_direction_advise,
    .reserve = tp_troupe_reserve,
    .update = update,
    .leave = tp_troupe_leave,
    .release = tp_troupe_release,
    .bytes = tp_troupe_bytes,
    .before_step = tp_troupe_before_step,
    .act = tp_troupe_act,
    .arrive = tp_troupe_arrive,
    .after_step = tp_troupe_after_step,
    .struck = tp_troupe_struck,
    .stopped = tp_troupe_stopped,
    .place = tp_troupe_place,
    .push = tp_troupe_push,
    .trigger = tp_troupe_trigger,
    .pull = tp_troupe_pull,
    .body = tp_troupe_body_id,
    .read = tp_troupe_read,
    .measure = tp_rigid_measure,
    .geometry = tp_rigid_geometry,
    .transfer = tp_troupe_transfer,
    .resume = tp_troupe_resume,
};

const tp_object_type tp_rigid_type = {"rigid", "A rigid body, or clones of one.", &tp_rigid_table, &operations};
