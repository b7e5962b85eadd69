#include "solver/types/joint/parameters.h"

#define AXES TP_CHOICES("x", "y", "z")
#define ANYWHERE TP_RANGE(-1e9, 1e9)
#define AMOUNT TP_RANGE(0, 1e14)
#define SETTING(type, field, flags_, ...) \
  TP_ROW(REAL, type, field, .flags = TP_KEYS | (flags_), .effect = TP_EFFECT_MATERIAL, __VA_ARGS__)
#define TUNING(field, flags_, ...) \
  TP_ROW(REAL, struct tp_joint_motor, field, .flags = TP_KEYS | (flags_), .effect = TP_EFFECT_TUNING, __VA_ARGS__)
#define PLACE(field, flags_, ...) \
  TP_ROW(REAL, tp_joint_parameters, field, .width = 3, ANYWHERE, .flags = TP_OPTIONAL | (flags_), \
         .effect = TP_EFFECT_PLACE, __VA_ARGS__)
#define TABLE(type, rows) .table = (&(const tp_table)TP_TABLE(type, rows))

static const tp_parameter bound_rows[] = {
    SETTING(struct tp_joint_bounds, min, TP_OPTIONAL, ANYWHERE, .help = "The least; none if left out."),
    SETTING(struct tp_joint_bounds, max, TP_OPTIONAL, ANYWHERE, .help = "The most; none if left out."),
};

static const tp_parameter range_rows[] = {
    TP_ROW(GROUP, tp_joint_range, bounds, TABLE(struct tp_joint_bounds, bound_rows), .help = "Either bound, or both."),
    {.name = "pair",
     .kind = TP_KIND_REAL,
     .offset = offsetof(tp_joint_range, bounds),
     .width = 2,
     ANYWHERE,
     .help = "The least and the most."},
};
static const tp_table range_table = TP_TABLE(tp_joint_range, range_rows);

static const tp_parameter motor_rows[] = {
    TUNING(speed, TP_OPTIONAL | TP_EASES_FROM_ZERO, TP_RANGE(-1e6, 1e6), .unit = "rad/s or m/s",
           .help =
               "Of `a` relative to `b`, about or along the axis. At 0 it brakes; otherwise it keeps them awake. Left "
               "out, it is 0, unless `position` or `effort` is given."),
    TUNING(position, TP_OPTIONAL, ANYWHERE, .unit = "rad or m",
           .help = "Makes it a servo, which seeks this `coordinate`."),
    TUNING(effort, TP_OPTIONAL | TP_EASES_FROM_ZERO, TP_RANGE(-1e14, 1e14), .unit = "N·m or N",
           .help = "A steady torque or force on `a`, and against `b`."),
    SETTING(struct tp_joint_motor, stiffness, TP_OPTIONAL, AMOUNT, .unit = "N·m/rad or N/m",
            .help = "Makes a servo a spring toward its `position`; it is rigid if this is left out."),
    SETTING(
        struct tp_joint_motor, damping, TP_OPTIONAL, AMOUNT, .unit = "N·m·s/rad or N·s/m",
        .help =
            "Beside `stiffness` or `effort`: resists any other rate than `speed`. A spring's is critical if left out."),
    SETTING(struct tp_joint_motor, max_torque, TP_OPTIONAL, AMOUNT, .unit = "N·m",
            .help = "The most that a hinge's motor gives; no limit if left out."),
    SETTING(struct tp_joint_motor, max_force, TP_OPTIONAL, AMOUNT, .unit = "N",
            .help = "The most that a slider's motor gives; no limit if left out."),
};

static const tp_parameter spring_rows[] = {
    SETTING(struct tp_joint_spring, stiffness, 0, .initial = {1000}, AMOUNT, .unit = "N/m",
            .help = "The force for each metre from the rest length."),
    SETTING(struct tp_joint_spring, damping, 0, .initial = {0.1}, TP_RANGE(0, 1e6),
            .help = "A share of critical damping."),
    TP_ROW(REAL, struct tp_joint_spring, rest_length, TP_RANGE(0, 1e9), .flags = TP_KEYS | TP_OPTIONAL,
           .effect = TP_EFFECT_REST, .unit = "m",
           .help = "The length at which it gives no force; the length as added if left out."),
    SETTING(struct tp_joint_spring, elastic_limit, 0, TP_RANGE(0, 1e6),
            .help = "The strain past which the rest length follows, for good. 0 switches that off."),
};

static const tp_parameter frame_rows[] = {
    TP_ROW(REAL, tp_joint_frame, position, .width = 3, TP_RANGE(-1e15, 1e15), .unit = "m", .help = "Its origin."),
    TP_ROW(ROTATION, tp_joint_frame, rotation, .help = "How it is turned."),
};
static const tp_table frame_table = TP_TABLE(tp_joint_frame, frame_rows);

static const tp_parameter hold_rows[] = {
    TP_ROW(GROUP, tp_joint_hold, a, .table = &frame_table, .help = "The joint's frame on `a`, in a's own axes."),
    TP_ROW(GROUP, tp_joint_hold, b, .table = &frame_table, .help = "The same on `b`, or in the world."),
    TP_ROW(REAL, tp_joint_hold, length, TP_RANGE(0, 1e15), .unit = "m", .help = "A distance joint's length as added."),
};
const tp_table tp_joint_hold_table = TP_TABLE(tp_joint_hold, hold_rows);

static const tp_parameter limit_rows[] = {
    TP_ROW(CHOICES, tp_axis_limit, linear, AXES,
           .help = "One axis bounds the offset along it; two, the distance from the third; three, the distance."),
    TP_ROW(CHOICES, tp_axis_limit, angular, AXES,
           .help = "One axis bounds the angle about it; two, the cone about the third; three, the whole angle."),
    TP_ROW(REAL, tp_axis_limit, min, ANYWHERE, .flags = TP_OPTIONAL, .unit = "m or rad",
           .help = "The least; none if left out."),
    TP_ROW(REAL, tp_axis_limit, max, ANYWHERE, .flags = TP_OPTIONAL, .unit = "m or rad",
           .help = "The most; none if left out."),
    TP_ROW(REAL, tp_axis_limit, stiffness, AMOUNT, .flags = TP_OPTIONAL, .unit = "N/m or N·m/rad",
           .help = "Makes the limit a spring; it is hard if this is left out."),
    TP_ROW(REAL, tp_axis_limit, damping, AMOUNT, .unit = "N·s/m or N·m·s/rad", .help = "Of that spring."),
};
static const tp_table limit_table = TP_TABLE(tp_axis_limit, limit_rows);

static const tp_parameter drive_rows[] = {
    TP_ROW(CHOICE, tp_axis_drive, linear, AXES, .flags = TP_OPTIONAL, .help = "The axis along which it pushes."),
    TP_ROW(CHOICE, tp_axis_drive, angular, AXES, .flags = TP_OPTIONAL, .help = "The axis about which it turns."),
    TP_ROW(CHOICE, tp_axis_drive, mode, TP_CHOICES("force", "acceleration"),
           .help = "What stiffness × (position − x) + damping × (velocity − v) gives."),
    TP_ROW(REAL, tp_axis_drive, position, ANYWHERE, .unit = "m or rad", .help = "The offset or angle that it seeks."),
    TP_ROW(REAL, tp_axis_drive, velocity, TP_RANGE(-1e6, 1e6), .unit = "m/s or rad/s",
           .help = "The rate that it seeks."),
    TP_ROW(REAL, tp_axis_drive, stiffness, AMOUNT, .help = "How hard it seeks `position`."),
    TP_ROW(REAL, tp_axis_drive, damping, AMOUNT, .help = "How hard it seeks `velocity`."),
    TP_ROW(REAL, tp_axis_drive, max_force, TP_RANGE(0, 1e39), .flags = TP_OPTIONAL, .unit = "N or N·m",
           .help = "The most that it gives; no limit if left out."),
};
static const tp_table drive_table = TP_TABLE(tp_axis_drive, drive_rows);

static const tp_parameter rows[] = {
    TP_COMMON_ROW,
    TP_ROW(CHOICE, tp_joint_parameters, kind, TP_CHOICES("fixed", "ball", "hinge", "slider", "distance", "generic"),
           .effect = TP_EFFECT_PLACE, .help = "Which freedoms it leaves."),
    TP_ROW(REFERENCE, tp_joint_parameters, a, .flags = TP_REQUIRED, .effect = TP_EFFECT_PLACE,
           .help = "The element that it holds; the first, if only an object is named."),
    TP_ROW(REFERENCE, tp_joint_parameters, b, .effect = TP_EFFECT_PLACE,
           .help = "The element that it ties `a` to; the world if left out."),
    TP_ROW(SWITCH, tp_joint_parameters, collide, .flags = TP_KEYS, .effect = TP_EFFECT_MATERIAL,
           .help = "Whether those two elements collide with each other."),
    SETTING(tp_joint_parameters, break_force, TP_OPTIONAL, AMOUNT, .unit = "N",
            .help = "It breaks for good under a greater force; never if left out."),
    SETTING(tp_joint_parameters, break_torque, TP_OPTIONAL, AMOUNT, .unit = "N·m",
            .help = "It breaks for good under a greater torque; never if left out."),
    PLACE(axis, TP_DIRECTION, .help = "Of a hinge, a slider or a ball's cone, in the world; its own Y if left out."),
    TP_ROW(EITHER, tp_joint_parameters, limits, .table = &range_table, .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MATERIAL,
           .help = "How far `a` may turn about a hinge (rad) or move along a slider (m), from where it was added."),
    TP_ROW(GROUP, tp_joint_parameters, motor, TABLE(struct tp_joint_motor, motor_rows), .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_TUNING, .help = "Drives a hinge or a slider."),
    SETTING(tp_joint_parameters, friction, TP_OPTIONAL | TP_EASES_FROM_ZERO, AMOUNT, .unit = "N·m or N",
            .help = "The torque or force with which it resists any motion that it leaves free."),
    SETTING(tp_joint_parameters, cone, TP_OPTIONAL, TP_RANGE(0, TP_PI), .unit = "rad",
            .help = "How far a ball joint's axis may swing to any side; freely if left out."),
    TP_ROW(EITHER, tp_joint_parameters, twist, .table = &range_table, .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MATERIAL, .help = "How far `a` may turn about a ball joint's axis, in radians."),
    PLACE(anchor_a, 0, .unit = "m", .help = "A distance joint's end on `a`, in the world; a's origin if left out."),
    PLACE(anchor_b, 0, .unit = "m", .help = "Its end on `b`; if left out, b's origin, or `position` without a `b`."),
    SETTING(tp_joint_parameters, min, TP_OPTIONAL, TP_RANGE(0, 1e9), .unit = "m",
            .help = "A distance joint's least length. Without `min`, `max` and `spring` it keeps its length."),
    SETTING(tp_joint_parameters, max, TP_OPTIONAL, TP_RANGE(0, 1e9), .unit = "m",
            .help = "Its greatest length. With this alone it is a rope."),
    TP_ROW(GROUP, tp_joint_parameters, spring, TABLE(struct tp_joint_spring, spring_rows), .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MATERIAL, .help = "Makes a distance joint a spring, between `min` and `max`."),
    TP_ROW(GROUP, tp_joint_parameters, frame_b, .table = &frame_table, .flags = TP_OPTIONAL, .effect = TP_EFFECT_PLACE,
           .help = "A generic joint's frame on `b`, in the world; if left out, `position` and `rotation`, as on `a`."),
    TP_ROW(LIST, tp_joint_parameters, axis_limits, TP_ITEM(GROUP, .table = &limit_table), .effect = TP_EFFECT_MATERIAL,
           .help = "A generic joint's bounds on its frame on `b`, as seen from that on `a`. Equal bounds lock."),
    TP_ROW(LIST, tp_joint_parameters, drives, TP_ITEM(GROUP, .table = &drive_table), .effect = TP_EFFECT_MATERIAL,
           .help = "A generic joint's springs and motors, each on one axis."),
    TP_ROW(
        GROUP, tp_joint_parameters, hold, .table = &tp_joint_hold_table, .flags = TP_OPTIONAL, .effect = TP_EFFECT_HOLD,
        .help = "Where it holds its elements, in their own frames, in place of the positions and axes in the "
                "world. It is filled in for a joint that is added or moved after its elements have left their start."),
    TP_ROW(GROUP, tp_joint_parameters, initial_state, .table = &tp_state_table, .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_START, .help = "Its `stretch`, `hold`, `turns` and `broken` at the start."),
};

const tp_table tp_joint_table = TP_TABLE(tp_joint_parameters, rows);
