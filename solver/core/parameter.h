// The parameter row: the one declaration from which a field is read, checked, keyed, compared and described.
#pragma once

#include "solver/core/dvector.h"

#include <stddef.h>
#include <stdint.h>

// What users write, and the C type of the field that it fills.
typedef enum tp_kind {
  TP_KIND_SWITCH,     // bool
  TP_KIND_INTEGER,    // int64_t, or `width` of them
  TP_KIND_REAL,       // double, or `width` of them
  TP_KIND_ROTATION,   // tp_rotation, from [x, y, z, w] or {"degrees": [x, y, z]}
  TP_KIND_CHOICE,     // int, an index into `choices`
  TP_KIND_CHOICES,    // uint32_t, a bit for each of the `choices` in a list
  TP_KIND_NAME,       // const char *; `text` or NULL by default
  TP_KIND_MESH,       // tp_mesh_reference, from the name of one of the scene's meshes
  TP_KIND_REFERENCE,  // tp_reference, from "name" or ["name", element]
  TP_KIND_LIST,       // tp_list of `item`
  TP_KIND_DICTIONARY, // tp_dictionary of `item`, from a map with any names
  TP_KIND_GROUP,      // a struct that `table` describes, from a map
  TP_KIND_VARIANT,    // a struct that starts with an int, from a map whose "type" names one of the groups in `table`
  TP_KIND_EITHER,     // a struct that starts with an int, from whichever row of `table` has the value's form
  TP_KIND_KEYS,       // tp_list of tp_track, from a map of dotted paths into the enclosing parameters
  TP_KIND_ANY,        // nothing: data that only the server reads, from a definition's source
} tp_kind;

enum {
  TP_REQUIRED = 1 << 0,
  // Has no default. Left out, reals are NaN, integers are TP_UNSET, a switch, which must be a uint8_t, is
  // TP_UNSWITCHED, a choice or a variant's type is -1, and a group,
  // whose struct must start with `bool given`, holds its members' defaults.
  TP_OPTIONAL = 1 << 1,
  TP_KEYS = 1 << 2,          // may be keyed, and eased by `over`
  TP_ABOVE_MINIMUM = 1 << 3, // the minimum itself is refused
  TP_NOT_ZERO = 1 << 4,
  TP_ONE_FOR_ALL = 1 << 5,      // a vector that may be given as one number
  TP_DIRECTION = 1 << 6,        // a vector whose length must not be 0
  TP_INLINE = 1 << 7,           // a nameless group whose members stand in the enclosing map
  TP_COLOR = 1 << 8,            // a vector that is an sRGB colour
  TP_MAP = 1 << 9,              // an either of a number and {value, map, base}
  TP_EASES_FROM_ZERO = 1 << 14, // an optional number that `over` takes for 0 where it was left out
};

#define TP_UNSET INT64_MIN
enum { TP_UNSWITCHED = 2 };

typedef struct tp_table {
  const struct tp_parameter *rows;
  uint32_t count;
  uint32_t size; // of the struct that the rows' offsets lie in
} tp_table;

// The rows in the table of a variant or an either have offsets into the same struct; the int at its start is the index
// of the row that was chosen. Defaults come from all of those rows, and where two fill one field the chosen row wins.
typedef struct tp_parameter {
  const char *name;
  tp_kind kind;
  uint32_t offset;
  uint32_t flags;
  uint32_t width;          // numbers in a vector; 0 for a plain number
  uint32_t effect;         // bits, defined by the table's owner, for what must be redone when the field changes
  double initial[4];       // the default of a switch, a number, a vector or a choice
  double minimum, maximum; // for each number; when both are 0 there is no range
  const char *text;
  const char *const *choices; // ends with NULL
  const tp_table *table;
  const struct tp_parameter *item; // its offset is 0
  const char *excludes;            // a sibling that may not be given with this one, and is cleared by setting it
  const char *unit;
  const char *help;
} tp_parameter;

// TP_ROW(REAL, my_struct, radius, .initial = {1}, TP_RANGE(0, 10), .unit = "m", .help = "...")
#define TP_ROW(kind_, type, field, ...) \
  { .name = #field, .kind = TP_KIND_##kind_, .offset = offsetof(type, field), __VA_ARGS__ }
#define TP_RANGE(low, high) .minimum = (low), .maximum = (high)
#define TP_ITEM(kind_, ...) .item = (&(const tp_parameter){.kind = TP_KIND_##kind_, __VA_ARGS__})
#define TP_CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define TP_TABLE(type, rows_) \
  { rows_, sizeof(rows_) / sizeof((rows_)[0]), sizeof(type) }

typedef struct tp_rotation {
  tp_dquat quaternion; // always set, and of length 1
  tp_dvec3 degrees;    // only if in_degrees
  bool in_degrees;
} tp_rotation;

typedef struct tp_mesh_reference {
  const char *name;
  struct tp_mesh *mesh;
} tp_mesh_reference;

typedef struct tp_reference {
  const char *object; // NULL if left out
  int64_t element;    // -1 if only the name was given
} tp_reference;

typedef struct tp_list {
  const void *items; // tp_parameter_size(item) apart
  uint32_t count;
  bool given; // tells an empty list from none
} tp_list;

typedef struct tp_dictionary {
  const char *const *names;
  tp_list values;
} tp_dictionary;

typedef enum tp_ease { TP_EASE_LINEAR, TP_EASE_SMOOTH, TP_EASE_STEP } tp_ease;

// The keys of one parameter.
typedef struct tp_track {
  const char *path;
  const tp_parameter *row; // with `offset`, what tp_table_resolve gives for the path
  uint32_t offset;
  uint32_t count;      // at least 1
  const double *times; // strictly rising
  const tp_ease *eases;
  const void *values; // each as the row's field would hold it
} tp_track;

static inline bool tp_given(double real) { return !isnan(real); }

size_t tp_parameter_size(const tp_parameter *row);

// Fills a row's field, or all the fields of a table's struct, as when the user leaves them out.
void tp_parameter_default(const tp_parameter *row, void *field);
void tp_table_default(const tp_table *table, void *values);

// The row of that name, also inside inline groups, and its field's offset in the table's struct. NULL if there is none.
const tp_parameter *tp_table_find(const tp_table *table, const char *name, size_t length, uint32_t *offset);

// The same for a dotted path through groups, and through variants and eithers as `values` has chosen them. A path that
// ends at an either gives its first row that takes keys, if it has one.
const tp_parameter *tp_table_resolve(const tp_table *table, const void *values, const char *path, uint32_t *offset);

bool tp_parameter_equal(const tp_parameter *row, const void *field, const void *other);

// The union of the effects of the rows whose fields differ.
uint32_t tp_table_compare(const tp_table *table, const void *values, const void *others);

// Calls `visit` on every name, mesh, reference and list of keys, however deep, until it returns false. Returns whether
// none did. A group that was left out has none.
typedef bool tp_field_visitor(void *context, const tp_parameter *row, const void *field);
bool tp_table_visit(const tp_table *table, const void *values, tp_field_visitor *visit, void *context);
