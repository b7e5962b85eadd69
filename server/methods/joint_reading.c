// The method that reads many joints at once, as `joint.drive` sets them.
#include "server/methods/scene_rows.h"

#include "server/schema/state.h"
#include "solver/types/joint/coordinate.h"

typedef struct reading_arguments {
  tp_list joints;
  int encoding;
} reading_arguments;

static const tp_parameter rows[] = {
    TP_ROW(LIST, reading_arguments, joints, TP_ITEM(NAME, .flags = TP_REQUIRED), .flags = TP_REQUIRED,
           .help = "The names of hinges, sliders and distance joints."),
    TP_ROW(CHOICE, reading_arguments, encoding, TP_CHOICES("plain", "packed"),
           .help = "Lists, or runs of little-endian float32."),
};
static const tp_table table = TP_TABLE(reading_arguments, rows);

typedef struct freedom {
  double coordinate, rate;
} freedom;

static void read_each(const void *context, tp_channel channel, uint32_t first, uint32_t count, double *numbers) {
  const freedom *freedoms = (const freedom *)context + first;
  for (uint32_t i = 0; i < count; i++)
    numbers[i] = channel == TP_CHANNEL_RATE ? freedoms[i].rate : freedoms[i].coordinate;
}

static bool read_joints(tp_call *call) {
  const reading_arguments *arguments = call->arguments;
  uint32_t count = arguments->joints.count;
  freedom *freedoms = TP_NEW(call->arena, freedom, count);
  if (!freedoms) return tp_out_of_memory(call->error);
  tp_sight sight = tp_call_sight(call);
  for (uint32_t i = 0; i < count; i++) {
    const char *name = ((const char *const *)arguments->joints.items)[i];
    const tp_object *joint = tp_require_seen(&sight, name, call->error);
    if (!joint) return false;
    if (!tp_object_has_channel(joint, TP_CHANNEL_COORDINATE))
      return tp_invalid(call->error, "joints[%u]: \"%s\" is no hinge, slider or distance joint", i, name);
    tp_joint_read_freedom(joint, &freedoms[i].coordinate, &freedoms[i].rate);
  }
  tp_result_step(call);
  for (tp_channel channel = TP_CHANNEL_COORDINATE; channel <= TP_CHANNEL_RATE; channel++, call->result_count++)
    tp_write_channel(call->result, channel, arguments->encoding, count, read_each, freedoms);
  return true;
}

const tp_method tp_joint_read_method = {"joint.read",
                                        "Gives `coordinate` and `rate`, each with a value for each joint.", &table,
                                        TP_SEEING_FLAGS, read_joints};
