#include "solver/types/fluid/fluid.h"

#include "solver/types/force_volume/force_volume.h"

typedef struct fluid_parameters {
  tp_common_parameters common;
  double size[2], depth, density, drag, angular_drag;
  tp_dvec3 flow;
} fluid_parameters;

#define NUMBER(field, flags_, ...) \
  TP_ROW(REAL, fluid_parameters, field, .flags = TP_KEYS | (flags_), .effect = TP_EFFECT_OWN, __VA_ARGS__)

static const tp_parameter rows[] = {
    TP_COMMON_ROW,
    NUMBER(size, TP_ABOVE_MINIMUM, .width = 2, .initial = {10, 10}, TP_RANGE(0, 1e9), .unit = "m",
           .help = "Of its surface, along its own X and Z. The surface faces its own +Y."),
    NUMBER(depth, TP_ABOVE_MINIMUM, .initial = {10}, TP_RANGE(0, 1e9), .unit = "m",
           .help = "How far it reaches behind its surface."),
    NUMBER(density, 0, .initial = {1000}, TP_RANGE(0, 1e9), .unit = "kg/m³",
           .help = "What is lighter than this floats."),
    NUMBER(drag, 0, .initial = {2}, TP_RANGE(0, 1e6), .unit = "1/s",
           .help =
               "The rate at which a floating body takes on the flow. The force grows with the mass that is displaced."),
    NUMBER(angular_drag, 0, .initial = {2}, TP_RANGE(0, 1e6), .unit = "1/s",
           .help = "The rate at which a floating body's spin decays."),
    NUMBER(flow, 0, .width = 3, TP_RANGE(-1e6, 1e6), .unit = "m/s",
           .help = "The velocity of the fluid, in its own axes."),
};
static const tp_table table = TP_TABLE(fluid_parameters, rows);

typedef struct fluid_object {
  tp_force_volume volume;
  tp_fluid fluid;
} fluid_object;

static bool reserve(tp_object *object, const void *values, const tp_model *model) {
  (void)values;
  (void)model;
  return tp_force_volume_reserve((tp_force_volume *)object, 0);
}

static tp_fluid fluid_of(const fluid_parameters *given) {
  tp_dvec3 scale = given->common.scale, mirror = {scale.x < 0 ? -1 : 1, scale.y < 0 ? -1 : 1, scale.z < 0 ? -1 : 1};
  tp_vec3 deep = tp_narrow(tp_dmul((tp_dvec3){-given->size[0] / 2, -given->depth, -given->size[1] / 2}, scale));
  tp_vec3 shallow = {-deep.x, 0, -deep.z};
  return (tp_fluid){.origin = given->common.position,
                    .rotation = tp_quat_narrow(given->common.rotation.quaternion),
                    .box = {tp_lowest(deep, shallow), tp_highest(deep, shallow)},
                    .density = (float)given->density,
                    .drag = (float)given->drag,
                    .angular_drag = (float)given->angular_drag,
                    .flow = tp_narrow(tp_drotate(given->common.rotation.quaternion, tp_dmul(given->flow, mirror)))};
}

static void update(tp_object *object, const tp_change *change) {
  fluid_object *self = (fluid_object *)object;
  if (!(change->effects & ~(uint32_t)TP_EFFECT_LOOK)) return;
  tp_force_volume_withdraw(&self->volume, !object->parameters->enabled);
  self->fluid = fluid_of((const fluid_parameters *)object->parameters);
  self->volume.fluid = &self->fluid;
  tp_force_volume_appear(&self->volume);
}

static const tp_object_operations operations = {
    .size = sizeof(fluid_object),
    .reserve = reserve,
    .update = update,
    .transfer = tp_force_volume_transfer,
    TP_FORCE_VOLUME_OPERATIONS,
};

const tp_object_type tp_fluid_type = {
    "fluid", "A box of liquid or gas, which buoys and drags the part of each thing that is inside it.", &table,
    &operations};
