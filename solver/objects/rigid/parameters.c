#include "solver/objects/rigid/parameters.h"

#define MATERIAL(field, flags_, ...) \
  TP_ROW(REAL, tp_body_parameters, field, .flags = TP_KEYS | (flags_), .effect = TP_EFFECT_MATERIAL, __VA_ARGS__)
#define AXES TP_CHOICES("x", "y", "z")
#define COMBINE TP_CHOICES("average", "min", "max", "multiply"), .flags = TP_OPTIONAL, .effect = TP_EFFECT_MATERIAL

static const tp_parameter lock_rows[] = {
    TP_ROW(CHOICES, struct tp_lock, position, AXES, .help = "The world axes along which it cannot move."),
    TP_ROW(CHOICES, struct tp_lock, rotation, AXES, .help = "The world axes about which it cannot turn."),
};

static const tp_parameter body_rows[] = {
    MATERIAL(inertia_scale, 0, .initial = {1}, TP_RANGE(1e-3, 1e6), .help = "A factor on how hard it is to turn."),
    MATERIAL(static_friction, TP_OPTIONAL, TP_RANGE(0, 1e3),
             .help = "The friction while it does not slide; as `friction` if left out."),
    MATERIAL(bounce, 0, TP_RANGE(0, 1), .help = "The share of its closing speed with which it rebounds."),
    MATERIAL(rolling_friction, 0, TP_RANGE(0, 1e3),
             .help = "The torque against rolling and spinning, as a share of the load times its radius. A pair uses "
                     "the larger."),
    MATERIAL(linear_damping, 0, TP_RANGE(0, 1e6), .unit = "1/s", .help = "The rate at which its velocity decays."),
    MATERIAL(angular_damping, 0, TP_RANGE(0, 1e6), .unit = "1/s", .help = "The rate at which its spin decays."),
    MATERIAL(gravity_scale, 0, .initial = {1}, TP_RANGE(-1e3, 1e3), .help = "A factor on gravity."),
    MATERIAL(force, 0, .width = 3, TP_RANGE(-1e15, 1e15), .unit = "N",
             .help = "A steady force on each element's centre of mass. It keeps it awake."),
    MATERIAL(torque, 0, .width = 3, TP_RANGE(-1e15, 1e15), .unit = "N·m",
             .help = "A steady torque on each element. It keeps it awake."),
    TP_ROW(CHOICE, tp_body_parameters, force_space, TP_CHOICES("world", "object"), .effect = TP_EFFECT_MATERIAL,
           .help = "Whether `force` and `torque` are in the world's axes or turn with the element."),
    TP_ROW(CHOICE, tp_body_parameters, friction_combine, COMBINE,
           .help = "How a pair's frictions make one, if not by their geometric mean. Of two rules the earlier in this "
                   "list counts."),
    TP_ROW(CHOICE, tp_body_parameters, bounce_combine, COMBINE,
           .help = "How a pair's bounces make one, if not by the larger."),
    TP_ROW(GROUP, tp_body_parameters, lock, .table = &(const tp_table)TP_TABLE(struct tp_lock, lock_rows),
           .effect = TP_EFFECT_MATERIAL, .help = "Takes freedoms away from its simulated elements."),
    TP_ROW(NAME, tp_body_parameters, layer, .text = "default", .effect = TP_EFFECT_MATERIAL,
           .help = "The collision layer that it is on."),
    TP_ROW(LIST, tp_body_parameters, collides_with, TP_ITEM(NAME), .effect = TP_EFFECT_MATERIAL,
           .help = "The layers that it collides with; all if left out. Both sides of a pair must agree."),
    TP_ROW(SWITCH, tp_body_parameters, report_contacts, .flags = TP_KEYS, .effect = TP_EFFECT_MATERIAL,
           .help = "Whether it raises a `contact` event when it starts to touch something."),
};

const tp_table tp_body_table = TP_TABLE(tp_body_parameters, body_rows);

static const tp_parameter rows[] = {
    TP_COMMON_ROW,
    TP_ROW(VARIANT, tp_rigid_parameters, shape, .table = &tp_shape_table, .effect = TP_EFFECT_MODEL,
           .help = "Its form, centred on its origin; a 1 m box if left out."),
    TP_ROW(VARIANT, tp_rigid_parameters, clones, .table = &tp_clones_table, .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MODEL, .help = "Repeats the shape."),
    TP_ROW(REAL, tp_rigid_parameters, density, .initial = {1000}, TP_RANGE(0, 1e12),
           .flags = TP_KEYS | TP_ABOVE_MINIMUM, .effect = TP_EFFECT_MASS, .excludes = "mass", .unit = "kg/m³",
           .help = "Gives the mass, with the volume of the collision shape."),
    TP_ROW(REAL, tp_rigid_parameters, mass, TP_RANGE(0, 1e18), .flags = TP_KEYS | TP_ABOVE_MINIMUM | TP_OPTIONAL,
           .effect = TP_EFFECT_MASS, .excludes = "density", .unit = "kg",
           .help = "Of each element, in place of `density`."),
    TP_ROW(REAL, tp_rigid_parameters, friction, .initial = {0.5}, TP_RANGE(0, 1e3), .flags = TP_KEYS,
           .effect = TP_EFFECT_MATERIAL, .help = "The force against sliding, as a share of the load."),
    {.kind = TP_KIND_GROUP, .offset = offsetof(tp_rigid_parameters, body), .flags = TP_INLINE, .table = &tp_body_table},
    TP_DIRECTION_ROW(tp_rigid_parameters),
};

const tp_table tp_rigid_table = TP_TABLE(tp_rigid_parameters, rows);

tp_traits tp_traits_from(tp_object *owner, const tp_body_parameters *body, const tp_direction *direction,
                         double friction) {
  return (tp_traits){
      .owner = owner,
      .friction = (float)friction,
      .static_friction = (float)(tp_given(body->static_friction) ? body->static_friction : friction),
      .bounce = (float)body->bounce,
      .rolling_friction = (float)body->rolling_friction,
      .friction_combine = body->friction_combine,
      .bounce_combine = body->bounce_combine,
      .linear_damping = (float)body->linear_damping,
      .angular_damping = (float)body->angular_damping,
      .gravity_scale = (float)body->gravity_scale,
      .inertia_scale = (float)body->inertia_scale,
      .force = tp_narrow(body->force),
      .torque = tp_narrow(body->torque),
      .sleep_linear = (float)direction->sleep.linear,
      .sleep_angular = (float)direction->sleep.angular,
      .sleep_time = (float)direction->sleep.time,
      .trigger_speed = (float)direction->trigger_speed,
      .layer = body->layer,
      .collides_with = body->collides_with,
      .locked_position = (uint8_t)body->lock.position,
      .locked_rotation = (uint8_t)body->lock.rotation,
      .force_is_local = body->force_space == TP_SPACE_OBJECT,
      .report_contacts = body->report_contacts,
  };
}
