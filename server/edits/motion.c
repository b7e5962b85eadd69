// The edits that change how elements move, and leave their parameters alone.
#include "server/edits/edits.h"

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
};
static const tp_table place_table = TP_TABLE(place_arguments, place_rows);

static tp_list as_list(const values *given, const void *one) {
  return given->form == ONE ? (tp_list){one, 1, true} : given->list;
}

static bool place(tp_call *call) {
  const place_arguments *given = call->arguments;
  tp_placement placement = {.elements = given->elements,
                            .position = as_list(&given->position, &given->position.vector),
                            .rotation = as_list(&given->rotation, &given->rotation.rotation),
                            .velocity = as_list(&given->velocity, &given->velocity.vector),
                            .angular_velocity = as_list(&given->angular_velocity, &given->angular_velocity.vector)};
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
