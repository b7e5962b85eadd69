#include "server/schema/leaves.h"

#include "solver/core/trigonometry.h"

#include <string.h>

enum { LONGEST_NAME = 255, PACKED_NUMBER = 4 };

static const tp_parameter quaternion_row = {.kind = TP_KIND_REAL, .width = 4, TP_RANGE(-1e9, 1e9)};
static const tp_parameter degrees_row = {.kind = TP_KIND_REAL, .width = 3, TP_RANGE(-1e9, 1e9)};

static uint32_t number_count(const tp_parameter *row) { return row->width ? row->width : 1; }

static bool check_range(const tp_reader *reader, const tp_place *place, const tp_parameter *row, double number) {
  if (!isfinite(number)) return tp_refuse(reader, place, "must be finite, not NaN or infinity");
  if ((row->flags & TP_NOT_ZERO) && number == 0) return tp_refuse(reader, place, "must not be 0");
  if (row->minimum == 0 && row->maximum == 0) return true;
  bool above = row->flags & TP_ABOVE_MINIMUM;
  if (above ? number <= row->minimum : number < row->minimum)
    return tp_refuse(reader, place, "must be %s %.15g, not %.15g", above ? "above" : "at least", row->minimum, number);
  if (number > row->maximum) return tp_refuse(reader, place, "must be at most %.15g, not %.15g", row->maximum, number);
  return true;
}

static bool read_number(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                        void *field, uint32_t index) {
  double real;
  if (!tp_value_real(value, &real)) return tp_refuse_form(reader, place, &(tp_parameter){.kind = row->kind}, value);
  if (!check_range(reader, place, row, real)) return false;
  if (row->kind == TP_KIND_REAL) {
    ((double *)field)[index] = real;
    return true;
  }
  int64_t *integer = (int64_t *)field + index;
  return (tp_value_integer(value, integer) && *integer != TP_UNSET) ||
         tp_refuse(reader, place, "must be a whole number that fits 64 bits, not %.15g", real);
}

static bool check_direction(const tp_reader *reader, const tp_place *place, const tp_parameter *row,
                            const double *numbers) {
  if (!(row->flags & TP_DIRECTION)) return true;
  for (uint32_t i = 0; i < row->width; i++)
    if (fabs(numbers[i]) > 1e-12) return true;
  return tp_refuse(reader, place, "is a direction, so its length must not be 0");
}

static tp_value unpack(const uint8_t *bytes, bool is_real) {
  uint32_t bits = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
  float real;
  memcpy(&real, &bits, sizeof real);
  if (is_real) return (tp_value){.type = TP_VALUE_REAL, .real = real};
  return (tp_value){.type = TP_VALUE_INTEGER, .integer = (int32_t)bits};
}

static bool unpack_numbers(const tp_reader *reader, const tp_place *place, const tp_parameter *row,
                           const uint8_t *bytes, void *field) {
  for (uint32_t i = 0; i < number_count(row); i++) {
    tp_value number = unpack(bytes + i * PACKED_NUMBER, row->kind == TP_KIND_REAL);
    if (!read_number(reader, place, row, &number, field, i)) return false;
  }
  return check_direction(reader, place, row, field);
}

static bool read_numbers(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                         void *field) {
  if (!row->width) return read_number(reader, place, row, value, field, 0);
  if (value->type == TP_VALUE_BYTES && value->count == tp_packed_size(row))
    return unpack_numbers(reader, place, row, value->bytes, field);
  double real;
  bool one_for_all = (row->flags & TP_ONE_FOR_ALL) && tp_value_real(value, &real);
  if (!one_for_all && (value->type != TP_VALUE_LIST || value->count != row->width))
    return tp_refuse_form(reader, place, row, value);
  for (uint32_t i = 0; i < row->width; i++) {
    tp_place item = {place, NULL, i};
    if (!read_number(reader, one_for_all ? place : &item, row, one_for_all ? value : &value->items[i], field, i))
      return false;
  }
  return check_direction(reader, place, row, field);
}

static bool set_quaternion(const tp_reader *reader, const tp_place *place, tp_dquat q, tp_rotation *rotation) {
  double squared = q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w;
  if (squared < 1e-24) return tp_refuse(reader, place, "a quaternion must not be all 0; no rotation is [0, 0, 0, 1]");
  // One that is already of length 1 keeps its bits, so that what was printed reads back the same.
  *rotation = (tp_rotation){.quaternion = fabs(squared - 1) < 1e-15 ? q : tp_dquat_normalize(q)};
  return true;
}

static bool read_rotation(const tp_reader *reader, const tp_place *place, const tp_parameter *row,
                          const tp_value *value, tp_rotation *rotation) {
  if ((value->type == TP_VALUE_LIST && value->count == 4) || value->type == TP_VALUE_BYTES) {
    tp_dquat q;
    return read_numbers(reader, place, &quaternion_row, value, &q) && set_quaternion(reader, place, q, rotation);
  }
  const tp_value *degrees = tp_value_get(value, "degrees");
  if (!degrees || value->count != 1) return tp_refuse_form(reader, place, row, value);
  if (!read_numbers(reader, &(tp_place){place, "degrees", 0}, &degrees_row, degrees, &rotation->degrees)) return false;
  rotation->quaternion = tp_dquat_from_degrees(rotation->degrees);
  rotation->in_degrees = true;
  return true;
}

static bool read_choice(const tp_reader *reader, const tp_place *place, const char *const *choices,
                        const tp_value *value, int *index) {
  const char *text = tp_value_text(value);
  if (!text) return tp_refuse_form(reader, place, &(tp_parameter){.kind = TP_KIND_CHOICE}, value);
  for (*index = 0; choices[*index]; ++*index)
    if (strcmp(choices[*index], text) == 0) return true;
  return tp_refuse_choice(reader, place, choices, text);
}

static bool read_choices(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                         uint32_t *bits) {
  if (value->type != TP_VALUE_LIST) return tp_refuse_form(reader, place, row, value);
  *bits = 0;
  for (uint32_t i = 0; i < value->count; i++) {
    int index = 0;
    if (!read_choice(reader, &(tp_place){place, NULL, i}, row->choices, &value->items[i], &index)) return false;
    *bits |= 1U << index;
  }
  return true;
}

bool tp_check_name(const tp_reader *reader, const tp_place *place, const char *text, size_t length) {
  if (length == 0 || length > LONGEST_NAME)
    return tp_refuse(reader, place, "a name must have 1 to %d bytes, not %zu", LONGEST_NAME, length);
  const unsigned char *bytes = (const unsigned char *)text;
  for (size_t i = 0; i < length; i++)
    if (bytes[i] < 0x20 || bytes[i] == 0x7F || (bytes[i] == 0xC2 && bytes[i + 1] < 0xA0))
      return tp_refuse(reader, place, "a name must not hold control characters");
  return true;
}

static bool read_name(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                      const char **name) {
  if (value->type != TP_VALUE_STRING) return tp_refuse_form(reader, place, row, value);
  if (!tp_check_name(reader, place, value->string, value->count)) return false;
  *name = tp_arena_text(reader->arena, value->string, value->count);
  return *name || tp_out_of_memory(reader->error);
}

static bool read_mesh(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                      tp_mesh_reference *reference) {
  if (!read_name(reader, place, row, value, &reference->name)) return false;
  reference->mesh = reader->find_mesh ? reader->find_mesh(reader->meshes, reference->name) : NULL;
  if (reference->mesh || !reader->find_mesh) return true;
  tp_place_error(reader, place, "no mesh named \"%s\"; list it in the document's `meshes`, or call mesh.add",
                 reference->name);
  reader->error->code = TP_ERROR_NOT_FOUND;
  return false;
}

static bool read_reference(const tp_reader *reader, const tp_place *place, const tp_parameter *row,
                           const tp_value *value, tp_reference *reference) {
  static const tp_parameter element = {.kind = TP_KIND_INTEGER, TP_RANGE(0, INT32_MAX)};
  reference->element = -1;
  if (value->type != TP_VALUE_LIST || value->count != 2)
    return read_name(reader, place, row, value, &reference->object);
  return read_name(reader, place, row, &value->items[0], &reference->object) &&
         read_numbers(reader, &(tp_place){place, NULL, 1}, &element, &value->items[1], &reference->element);
}

bool tp_read_leaf(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value,
                  void *field) {
  switch (row->kind) {
  case TP_KIND_SWITCH:
    if (value->type != TP_VALUE_BOOLEAN) return tp_refuse_form(reader, place, row, value);
    *(bool *)field = value->boolean;
    return true;
  case TP_KIND_INTEGER:
  case TP_KIND_REAL: return read_numbers(reader, place, row, value, field);
  case TP_KIND_ROTATION: return read_rotation(reader, place, row, value, field);
  case TP_KIND_CHOICE: return read_choice(reader, place, row->choices, value, field);
  case TP_KIND_CHOICES: return read_choices(reader, place, row, value, field);
  case TP_KIND_NAME: return read_name(reader, place, row, value, field);
  case TP_KIND_MESH: return read_mesh(reader, place, row, value, field);
  case TP_KIND_REFERENCE: return read_reference(reader, place, row, value, field);
  default: return true;
  }
}

size_t tp_packed_size(const tp_parameter *row) {
  switch (row->kind) {
  case TP_KIND_INTEGER:
  case TP_KIND_REAL:
  case TP_KIND_CHOICE: return PACKED_NUMBER * number_count(row);
  case TP_KIND_ROTATION: return tp_packed_size(&quaternion_row);
  default: return 0;
  }
}

bool tp_read_packed(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const uint8_t *bytes,
                    void *field) {
  if (row->kind == TP_KIND_ROTATION) {
    tp_dquat q;
    return unpack_numbers(reader, place, &quaternion_row, bytes, &q) && set_quaternion(reader, place, q, field);
  }
  if (row->kind != TP_KIND_CHOICE) return unpack_numbers(reader, place, row, bytes, field);
  int wanted = (int)unpack(bytes, false).integer;
  for (int index = 0; row->choices[index]; index++) {
    *(int *)field = index;
    if (index == wanted) return true;
  }
  return tp_refuse(reader, place, "%d is not the index of a choice", wanted);
}
