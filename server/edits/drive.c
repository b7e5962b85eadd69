// The edit that sets the motors of many joints at once.
#include "server/edits/edits.h"

#include "server/schema/definitions.h"
#include "solver/types/joint/joint.h"

typedef struct drive_arguments {
  tp_list joints, position, speed, effort;
} drive_arguments;

static const tp_parameter drive_rows[] = {
    TP_ROW(LIST, drive_arguments, joints, TP_ITEM(NAME, .flags = TP_REQUIRED), .flags = TP_REQUIRED,
           .help = "The names of hinges and sliders."),
    TP_ROW(LIST, drive_arguments, position, TP_ITEM(REAL, ), .unit = "rad or m",
           .help = "Each one's `motor.position`."),
    TP_ROW(LIST, drive_arguments, speed, TP_ITEM(REAL, ), .unit = "rad/s or m/s", .help = "Each one's `motor.speed`."),
    TP_ROW(LIST, drive_arguments, effort, TP_ITEM(REAL, ), .unit = "N·m or N", .help = "Each one's `motor.effort`."),
};
static const tp_table drive_table = TP_TABLE(drive_arguments, drive_rows);

enum { SETTING_COUNT = TP_COUNT(drive_rows) - 1 };

// The settings' rows follow that of the joints.
static const tp_list *setting_of(const drive_arguments *arguments, size_t index) {
  return (const tp_list *)((const char *)arguments + drive_rows[index + 1].offset);
}

// A setting that the call gives, with its row among a joint's parameters.
typedef struct setting {
  const tp_parameter *row;
  uint32_t offset;
  const double *values;
} setting;

typedef struct setting_list {
  setting items[SETTING_COUNT];
  uint32_t count;
} setting_list;

// A control loop sets the same numbers in each step, which then need no new definition. Returns how many overwrites
// that takes, or 0 if it cannot be done so.
static uint32_t plan_overwrites(const tp_object *joint, const setting_list *given, uint32_t index,
                                tp_overwrite *overwrites) {
  for (const setting *each = given->items; each < given->items + given->count; each++, overwrites += 2) {
    double value = each->values[index];
    if (value < each->row->minimum || value > each->row->maximum ||
        !tp_plan_overwrites(joint->definition, "motor", each->row->name, each->offset, value, overwrites))
      return 0;
  }
  return 2 * given->count;
}

static bool drive_joint(const tp_call *call, const setting_list *given, uint32_t index) {
  const drive_arguments *arguments = call->arguments;
  const char *name = ((const char *const *)arguments->joints.items)[index];
  tp_object *joint = call->editing->whole == call->method ? tp_edit_find_unshared(call->editing->edit, name) : NULL;
  tp_overwrite overwrites[2 * SETTING_COUNT];
  uint32_t count = joint && joint->type == &tp_joint_type ? plan_overwrites(joint, given, index, overwrites) : 0;
  if (count) return tp_edit_overwrite(call->editing->edit, joint, overwrites, count, call->error);
  const tp_definition *definition = tp_edited_object(call, name);
  if (!definition) return false;
  if (definition->type != &tp_joint_type)
    return tp_invalid(call->error, "joints[%u]: \"%s\" is a %s, not a joint", index, name, definition->type->name);
  tp_member settings[SETTING_COUNT], motor = {"motor", {.type = TP_VALUE_MAP, .members = settings}};
  for (const setting *each = given->items; each < given->items + given->count; each++)
    settings[motor.value.count++] = (tp_member){each->row->name, {.type = TP_VALUE_REAL, .real = each->values[index]}};
  return tp_set_object(call, name, &(tp_value){.type = TP_VALUE_MAP, .count = 1, .members = &motor}, 0);
}

static bool drive_joints(tp_call *call) {
  const drive_arguments *arguments = call->arguments;
  setting_list given = {0};
  uint32_t motor_offset = 0;
  const tp_table *motor = tp_table_find(&tp_joint_table, "motor", strlen("motor"), &motor_offset)->table;
  for (size_t i = 0; i < SETTING_COUNT; i++) {
    const tp_list *values = setting_of(arguments, i);
    if (!values->given) continue;
    if (values->count != arguments->joints.count)
      return tp_invalid(call->error, "%s: has %u values for %u joints", drive_rows[i + 1].name, values->count,
                        arguments->joints.count);
    setting *next = &given.items[given.count++];
    next->row = tp_table_find(motor, drive_rows[i + 1].name, strlen(drive_rows[i + 1].name), &next->offset);
    next->offset += motor_offset;
    next->values = values->items;
  }
  if (!given.count) return tp_invalid(call->error, "needs `position`, `speed` or `effort`");
  for (uint32_t i = 0; i < arguments->joints.count; i++)
    if (!drive_joint(call, &given, i)) return false;
  return true;
}

const tp_method tp_joint_drive_method = {
    "joint.drive",
    "Sets the motors of many joints, all or none. Each list has a value for each joint, and may be packed.",
    &drive_table, TP_EDIT_FLAGS, drive_joints};
