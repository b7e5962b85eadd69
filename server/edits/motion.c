// The edits that change how elements move, and leave their parameters alone.
#include "server/edits/edits.h"

#include "server/edits/assembly.h"
#include "server/edits/relative.h"

enum { ONE, MANY };

// One value, or a list with one for each element.
typedef struct values {
  int form;
  tp_dvec3 vector;
  tp_rotation rotation;
  tp_list list;
} values;

#define VECTOR .width = 3, TP_RANGE(-1e9, 1e9)

static const tp_parameter vector_rows[] = {
    [ONE] = TP_ROW(REAL, values, vector, VECTOR, .help = "One for all the chosen elements."),
    [MANY] = TP_ROW(LIST, values, list, TP_ITEM(REAL, VECTOR), .help = "One for each chosen element."),
};
static const tp_parameter rotation_rows[] = {
    [ONE] = TP_ROW(ROTATION, values, rotation, .help = "One for all the chosen elements."),
    [MANY] = TP_ROW(LIST, values, list, TP_ITEM(ROTATION, ), .help = "One for each chosen element."),
};
static const tp_table vector_table = TP_TABLE(values, vector_rows), rotation_table = TP_TABLE(values, rotation_rows);

typedef struct place_arguments {
  const char *object;
  tp_list elements;
  values position, rotation, velocity, angular_velocity;
  bool assembly;
  tp_reference relative_to;
} place_arguments;

#define VALUES_ROW(field, forms, ...) \
  TP_ROW(EITHER, place_arguments, field, .table = &(forms), .flags = TP_OPTIONAL, __VA_ARGS__)

static const tp_parameter place_rows[] = {
    TP_OBJECT_ROW(place_arguments),
    TP_ELEMENTS_ROW(place_arguments),
    VALUES_ROW(position, vector_table, .unit = "m", .help = "A single one moves the elements together, rigidly."),
    VALUES_ROW(rotation, rotation_table, .help = "A single one turns the elements together, rigidly."),
    VALUES_ROW(velocity, vector_table, .unit = "m/s", .help = "A single one goes to each element."),
    VALUES_ROW(angular_velocity, vector_table, .unit = "rad/s", .help = "A single one goes to each element."),
    TP_ROW(SWITCH, place_arguments, assembly, .excludes = "elements",
           .help = "All that joints and chains tie to the object moves with it, as one. It takes single values."),
    TP_ROW(REFERENCE, place_arguments, relative_to,
           .help = "The element in whose moving frame the values are given. They must be single, and a pose that is "
                   "left out is the element's own."),
};
static const tp_table place_table = TP_TABLE(place_arguments, place_rows);

static tp_list as_list(const values *given, const void *one) {
  return given->form == ONE ? (tp_list){one, 1, true} : given->list;
}

static bool take_into_world(const tp_call *call, place_arguments *given) {
  tp_pose pose = TP_POSE_IDENTITY;
  if (given->position.form == ONE) pose.position = given->position.vector;
  if (given->rotation.form == ONE) pose.rotation = given->rotation.rotation.quaternion;
  if (!tp_resolve_relative_pose(call, &given->relative_to, &pose, &given->velocity.vector,
                                &given->angular_velocity.vector))
    return false;
  given->position = (values){ONE, .vector = pose.position};
  given->rotation = (values){ONE, .rotation = {.quaternion = tp_dquat_normalize(pose.rotation)}};
  return true;
}

static bool place(tp_call *call) {
  place_arguments *given = call->arguments;
  if ((given->assembly || given->relative_to.object) &&
      (given->position.form == MANY || given->rotation.form == MANY || given->velocity.form == MANY ||
       given->angular_velocity.form == MANY))
    return tp_invalid(call->error, "%s: it takes single values, not one for each element",
                      given->assembly ? "assembly" : "relative_to");
  if (given->relative_to.object && !take_into_world(call, given)) return false;
  tp_placement placement = {.elements = given->elements,
                            .position = as_list(&given->position, &given->position.vector),
                            .rotation = as_list(&given->rotation, &given->rotation.rotation),
                            .velocity = as_list(&given->velocity, &given->velocity.vector),
                            .angular_velocity = as_list(&given->angular_velocity, &given->angular_velocity.vector)};
  if (given->assembly)
    return tp_edited_object(call, given->object) && tp_place_assembly(call, given->object, &placement);
  uint32_t first_warning = call->error->warning_count;
  return tp_edited_object(call, given->object) &&
         tp_blame_object(call, given->object, first_warning,
                         tp_edit_place(call->editing->edit, given->object, &placement, call->error));
}

const tp_method tp_object_place_method = {"object.place", "Sets the live pose and velocity of elements.", &place_table,
                                          TP_EDIT_FLAGS, place};

typedef struct push_arguments {
  const char *object;
  tp_push push;
} push_arguments;

static const tp_parameter impulse_rows[] = {
    TP_ELEMENTS_ROW(tp_push),
    TP_ROW(REAL, tp_push, impulse, .width = 3, TP_RANGE(-1e15, 1e15), .unit = "N·s", .help = "The linear impulse."),
    TP_ROW(REAL, tp_push, point, VECTOR, .flags = TP_OPTIONAL, .unit = "m",
           .help = "Where the impulse acts; the centre of mass by default."),
    TP_ROW(REAL, tp_push, angular_impulse, .width = 3, TP_RANGE(-1e15, 1e15), .unit = "N·m·s",
           .help = "The angular impulse."),
    TP_ROW(SWITCH, tp_push, only_grounded, .help = "For a character's jump: does nothing unless it stands."),
};
static const tp_table impulse_table = TP_TABLE(tp_push, impulse_rows);

static const tp_parameter push_rows[] = {
    TP_OBJECT_ROW(push_arguments),
    TP_ROW(GROUP, push_arguments, push, .table = &impulse_table, .flags = TP_INLINE),
};
static const tp_table push_table = TP_TABLE(push_arguments, push_rows);

static bool push(tp_call *call) {
  const push_arguments *given = call->arguments;
  uint32_t first_warning = call->error->warning_count;
  return tp_edited_object(call, given->object) &&
         tp_blame_object(call, given->object, first_warning,
                         tp_edit_push(call->editing->edit, given->object, &given->push, call->error));
}

const tp_method tp_object_push_method = {"object.push", "Applies an impulse, shared among the elements by mass.",
                                         &push_table, TP_EDIT_FLAGS, push};

typedef struct trigger_arguments {
  const char *object;
  tp_list elements;
} trigger_arguments;

static const tp_parameter trigger_rows[] = {TP_OBJECT_ROW(trigger_arguments), TP_ELEMENTS_ROW(trigger_arguments)};
static const tp_table trigger_table = TP_TABLE(trigger_arguments, trigger_rows);

static bool trigger(tp_call *call) {
  const trigger_arguments *given = call->arguments;
  uint32_t first_warning = call->error->warning_count;
  return tp_edited_object(call, given->object) &&
         tp_blame_object(call, given->object, first_warning,
                         tp_edit_trigger(call->editing->edit, given->object, &given->elements, call->error));
}

const tp_method tp_object_trigger_method = {"object.trigger", "Hands waiting elements to the simulation.",
                                            &trigger_table, TP_EDIT_FLAGS, trigger};

typedef struct grab_arguments {
  const char *object;
  int64_t element;
  tp_dvec3 point, target;
} grab_arguments;

static const tp_parameter grab_rows[] = {
    TP_ROW(NAME, grab_arguments, object, .help = "The object; needed only with `point`."),
    TP_ROW(INTEGER, grab_arguments, element, TP_RANGE(0, INT32_MAX), .help = "The element to take hold of."),
    TP_ROW(REAL, grab_arguments, point, VECTOR, .flags = TP_OPTIONAL, .unit = "m",
           .help = "Where to take hold. Without it, the present grab only gets the new target."),
    TP_ROW(REAL, grab_arguments, target, VECTOR, .flags = TP_REQUIRED, .unit = "m", .help = "Where to pull it to."),
};
static const tp_table grab_table = TP_TABLE(grab_arguments, grab_rows),
                      release_table = {grab_rows, 1, sizeof(grab_arguments)};

static bool grab(tp_call *call) {
  const grab_arguments *given = call->arguments;
  tp_editing *editing = call->editing;
  bool is_new = tp_given(given->point.x);
  if (is_new && !given->object) return tp_invalid(call->error, "missing argument \"object\"");
  if (!is_new && !editing->grabs)
    return tp_invalid(call->error, "point: nothing is grabbed, so give the point to take hold of");
  editing->owner_used = editing->grabs = true;
  return (!is_new || tp_edited_object(call, given->object)) &&
         tp_edit_grab(editing->edit, editing->owner, is_new ? given->object : NULL, (uint32_t)given->element,
                      given->point, given->target, call->error);
}

const tp_method tp_object_grab_method = {"object.grab",
                                         "Pulls a point of an element toward a target with a spring. A connection has "
                                         "one grab, which ends with it, and at a "
                                         "seek, reset, fork, restore or restart.",
                                         &grab_table, TP_METHOD_SCENE | TP_METHOD_RECORDED, grab};

static bool release(tp_call *call) {
  call->editing->owner_used = true;
  call->editing->grabs = false;
  return tp_edit_release(call->editing->edit, call->editing->owner, call->error);
}

const tp_method tp_object_release_method = {"object.release", "Ends this connection's grab.", &release_table,
                                            TP_METHOD_SCENE | TP_METHOD_RECORDED, release};
