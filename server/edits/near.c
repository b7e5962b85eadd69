// The edit that changes nothing, but lets a batch, a rule or an action depend on a distance.
#include "server/edits/edits.h"

#include "solver/core/cancel.h"
#include "solver/model/object.h"

typedef struct near_arguments {
  const char *object, *other;
  int64_t element, other_element;
  double min, max;
} near_arguments;

#define DISTANCE .flags = TP_OPTIONAL, TP_RANGE(0, 1e12), .unit = "m"

static const tp_parameter rows[] = {
    TP_OBJECT_ROW(near_arguments),
    TP_ROW(INTEGER, near_arguments, element, TP_RANGE(0, INT32_MAX), .help = "Its element to measure from."),
    TP_ROW(NAME, near_arguments, other, .flags = TP_REQUIRED, .help = "The object to measure to."),
    TP_ROW(INTEGER, near_arguments, other_element, .flags = TP_OPTIONAL, TP_RANGE(0, INT32_MAX),
           .help = "Its element; the nearest by default."),
    TP_ROW(REAL, near_arguments, max, DISTANCE,
           .help = "If they are further apart, the call is refused, and with it its batch, rule or action."),
    TP_ROW(REAL, near_arguments, min, DISTANCE, .help = "Likewise, if they are nearer."),
};
static const tp_table table = TP_TABLE(near_arguments, rows);

static const tp_object *require(const tp_call *call, const char *name, int64_t element) {
  const tp_object *object =
      tp_edited_object(call, name) ? tp_require_posed(call, &(tp_reference){name, element}) : NULL;
  if (!object || tp_object_has_channel(object, TP_CHANNEL_POSITION)) return object;
  return (void)tp_invalid(call->error, "\"%s\" is a %s, and has no position", name, object->type->name), NULL;
}

static bool is_in_world(const tp_object *object, uint32_t element) {
  double status = TP_STATUS_SIMULATED;
  if (tp_object_has_channel(object, TP_CHANNEL_STATUS)) tp_object_read(object, TP_CHANNEL_STATUS, element, 1, &status);
  return object->parameters->enabled && status != TP_STATUS_DISABLED;
}

// What is not in the world is further away than any distance.
static bool answer_without(tp_call *call, const char *name) {
  const near_arguments *given = call->arguments;
  if (tp_given(given->max))
    return tp_invalid(call->error, "\"%s\" is disabled, or has no other element in the world", name);
  tp_write_nil(tp_result(call, "distance"));
  tp_write_nil(tp_result(call, "other_element"));
  return true;
}

static bool measure(tp_call *call) {
  const near_arguments *given = call->arguments;
  bool takes_any = given->other_element == TP_UNSET;
  uint32_t first = takes_any ? 0 : (uint32_t)given->other_element, nearest = first;
  const tp_object *object = require(call, given->object, given->element);
  const tp_object *other = object ? require(call, given->other, first) : NULL;
  if (!other) return false;
  if (!is_in_world(object, (uint32_t)given->element)) return answer_without(call, given->object);
  tp_dvec3 from = tp_object_element_pose(object, (uint32_t)given->element).position;
  double least = INFINITY;
  for (uint32_t i = first, end = takes_any ? other->element_count : first + 1; i < end && !tp_cancelled(1); i++) {
    if ((takes_any && other == object && i == given->element) || !is_in_world(other, i)) continue;
    double distance = tp_dlength(tp_dsub(tp_object_element_pose(other, i).position, from));
    if (distance < least) least = distance, nearest = i;
  }
  if (isinf(least)) return answer_without(call, given->other);
  if (least < given->min || least > given->max)
    return tp_invalid(call->error, "\"%s\" is %.6g m from \"%s\", which is %s than %.6g", given->object, least,
                      given->other, least < given->min ? "less" : "more", least < given->min ? given->min : given->max);
  tp_write_real(tp_result(call, "distance"), least);
  tp_write_integer(tp_result(call, "other_element"), nearest);
  return true;
}

const tp_method tp_object_near_method = {
    "object.near",
    "Checks how far apart the positions of two elements are, and gives that `distance` and the `other_element`.",
    &table, TP_EDIT_FLAGS, measure};
