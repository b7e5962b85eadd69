// The edit that sets the motors of many joints at once.
#include "server/edits/edits.h"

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

static bool drive_joint(const tp_call *call, uint32_t index) {
  const drive_arguments *arguments = call->arguments;
  const char *name = ((const char *const *)arguments->joints.items)[index];
  const tp_definition *definition = tp_edited_object(call, name);
  if (!definition) return false;
  if (definition->type != &tp_joint_type)
    return tp_invalid(call->error, "joints[%u]: \"%s\" is a %s, not a joint", index, name, definition->type->name);
  tp_member settings[SETTING_COUNT], motor = {"motor", {.type = TP_VALUE_MAP, .members = settings}};
  for (size_t i = 0; i < SETTING_COUNT; i++) {
    const tp_list *values = setting_of(arguments, i);
    if (!values->given) continue;
    tp_value value = {.type = TP_VALUE_REAL, .real = ((const double *)values->items)[index]};
    settings[motor.value.count++] = (tp_member){drive_rows[i + 1].name, value};
  }
  return tp_set_object(call, name, &(tp_value){.type = TP_VALUE_MAP, .count = 1, .members = &motor}, 0);
}

static bool drive_joints(tp_call *call) {
  const drive_arguments *arguments = call->arguments;
  bool any = false;
  for (size_t i = 0; i < SETTING_COUNT; i++) {
    const tp_list *values = setting_of(arguments, i);
    if (values->given && values->count != arguments->joints.count)
      return tp_invalid(call->error, "%s: has %u values for %u joints", drive_rows[i + 1].name, values->count,
                        arguments->joints.count);
    any |= values->given;
  }
  if (!any) return tp_invalid(call->error, "needs `position`, `speed` or `effort`");
  for (uint32_t i = 0; i < arguments->joints.count; i++)
    if (!drive_joint(call, i)) return false;
  return true;
}

const tp_method tp_joint_drive_method = {
    "joint.drive",
    "Sets the motors of many joints, all or none. Each list has a value for each joint, and may be packed.",
    &drive_table, TP_EDIT_FLAGS, drive_joints};
