#include "server/players/actions.h"

#include "server/edits/edits.h"
#include "server/edits/rules.h"
#include "server/edits/spelling.h"
#include "server/schema/suggest.h"

#include <ctype.h>

// A number or a vector that a client has held to a bound may lie a rounding beyond. It is then cut to the bound.
static const double SLACK = 1e-6;

enum { REAL, INTEGER, VECTOR, BOOLEAN, CHOICE };

typedef struct action_argument {
  int type;
  double min, max;
  tp_list values; // of names
} action_argument;

static const tp_parameter number_rows[] = {
    TP_ROW(REAL, action_argument, min, .initial = {-1e9}, TP_RANGE(-1e15, 1e15), .help = "The least that is taken."),
    TP_ROW(REAL, action_argument, max, .initial = {1e9}, TP_RANGE(-1e15, 1e15), .help = "The most that is taken."),
};
static const tp_parameter vector_rows[] = {
    TP_ROW(REAL, action_argument, max, .initial = {1e9}, TP_RANGE(0, 1e15),
           .help = "The greatest length that is taken."),
};
static const tp_parameter choice_rows[] = {
    TP_ROW(LIST, action_argument, values, TP_ITEM(NAME, .flags = TP_REQUIRED), .flags = TP_REQUIRED,
           .help = "The strings that are taken."),
};
static const tp_table choice_table = TP_TABLE(action_argument, choice_rows);
static const tp_table number_table = TP_TABLE(action_argument, number_rows);
static const tp_table vector_table = TP_TABLE(action_argument, vector_rows);
static const tp_table boolean_table = {.size = sizeof(action_argument)};

static const tp_parameter types[] = {
    [REAL] = {.name = "real", .kind = TP_KIND_GROUP, .table = &number_table, .help = "A number."},
    [INTEGER] = {.name = "integer", .kind = TP_KIND_GROUP, .table = &number_table, .help = "A whole number."},
    [VECTOR] = {.name = "vector", .kind = TP_KIND_GROUP, .table = &vector_table, .help = "A list of three numbers."},
    [BOOLEAN] = {.name = "boolean", .kind = TP_KIND_GROUP, .table = &boolean_table, .help = "True or false."},
    [CHOICE] = {.name = "choice", .kind = TP_KIND_GROUP, .table = &choice_table, .help = "One of some strings."},
};
static const tp_table type_table = TP_TABLE(action_argument, types);

static const tp_parameter action_rows[] = {
    TP_ROW(DICTIONARY, tp_action, arguments, TP_ITEM(VARIANT, .table = &type_table),
           .help = "What the player must give, by name."),
    {.name = "do",
     .kind = TP_KIND_ANY,
     .flags = TP_REQUIRED,
     .help = "A list of {method, arguments}, as in a rule. In it, `$player` and `$` with an argument's name stand for "
             "those."},
    TP_ROW(REAL, tp_action, rate, .initial = {120}, TP_RANGE(0.001, 1000), .unit = "Hz", .excludes = "cooldown",
           .help = "The most times that it may run in a second of the scene."),
    TP_ROW(REAL, tp_action, cooldown, TP_RANGE(0, 1e6), .unit = "s", .excludes = "rate",
           .help = "The least time of the scene from one run to the next."),
};
const tp_table tp_action_table = TP_TABLE(tp_action, action_rows);

static const action_argument *argument_at(const tp_action *action, uint32_t index) {
  return (const action_argument *)action->arguments.values.items + index;
}

// What the strings in `do` stand for.
typedef struct bindings {
  const tp_action *action;
  const char *player;
  const tp_value *values; // one for each argument
} bindings;

static bool is_a_rules_word(const char *word) {
  static const char *const words[] = {"player", "object", "element", "other", "other_element"};
  for (size_t i = 0; i < TP_COUNT(words); i++)
    if (strcmp(words[i], word) == 0) return true;
  return false;
}

static bool bind_word(const void *context, tp_value *value, tp_error *error) {
  const bindings *bound = context;
  const char *word = value->string + 1;
  if (strcmp(word, "player") == 0) {
    *value = (tp_value){TP_VALUE_STRING, (uint32_t)strlen(bound->player), .string = bound->player};
    return true;
  }
  for (uint32_t i = 0; i < bound->action->arguments.values.count; i++) {
    if (strcmp(word, bound->action->arguments.names[i]) != 0) continue;
    *value = bound->values[i];
    return true;
  }
  if (is_a_rules_word(word) || !isalpha((unsigned char)*word)) return true;
  if (strncmp(word, "player ", strlen("player ")) == 0)
    return tp_invalid(error, "\"%s\" is no argument of the action; within a text, write ${player}", value->string);
  tp_suggestion suggestion = {.given = word, .length = strlen(word)};
  tp_suggestion_offer(&suggestion, "player");
  for (uint32_t i = 0; i < bound->action->arguments.values.count; i++)
    tp_suggestion_offer(&suggestion, bound->action->arguments.names[i]);
  return tp_invalid(error, "\"%s\" is no argument of the action%s", value->string, tp_suggestion_text(&suggestion));
}

typedef union argument_field {
  bool boolean;
  int choice;
  int64_t integer;
  double real;
  tp_dvec3 vector;
} argument_field;

static bool make_value(const action_argument *argument, const argument_field *field, tp_arena *arena, tp_value *value) {
  if (argument->type == REAL) *value = (tp_value){TP_VALUE_REAL, .real = field->real};
  if (argument->type == INTEGER) *value = (tp_value){TP_VALUE_INTEGER, .integer = field->integer};
  if (argument->type == BOOLEAN) *value = (tp_value){TP_VALUE_BOOLEAN, .boolean = field->boolean};
  if (argument->type == CHOICE) {
    const char *text = ((const char *const *)argument->values.items)[field->choice];
    *value = (tp_value){TP_VALUE_STRING, (uint32_t)strlen(text), .string = text};
  }
  return argument->type != VECTOR || tp_value_of_reals(&field->vector.x, 3, arena, value);
}

static bool expand(const tp_action *action, const tp_value *source, const char *player, const argument_field *fields,
                   tp_arena *arena, tp_value *batch, tp_error *error) {
  uint32_t count = action->arguments.values.count;
  tp_value *values = TP_NEW(arena, tp_value, count);
  if (!values) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < count; i++)
    if (!make_value(argument_at(action, i), &fields[i], arena, &values[i])) return tp_out_of_memory(error);
  tp_substitution substitution = {bind_word, &(bindings){action, player, values}, .enters_rules = true};
  return tp_substitute_calls(tp_value_get(source, "do"), &substitution, arena, batch, error);
}

static bool check_argument(const action_argument *argument, const char *name, argument_field *sample, tp_error *error) {
  if (is_a_rules_word(name))
    return tp_invalid(error, "arguments: \"$%s\" has a meaning already; choose another name", name);
  bool is_number = argument->type == REAL || argument->type == INTEGER;
  if (is_number && argument->min >= argument->max)
    return tp_invalid(error, "arguments.%s: \"min\" must be below \"max\"", name);
  if (argument->type == CHOICE && !argument->values.count)
    return tp_invalid(error, "arguments.%s.values: must not be empty", name);
  if (argument->type == REAL) sample->real = tp_dclamp(1, argument->min, argument->max);
  if (argument->type == INTEGER) sample->integer = (int64_t)ceil(tp_dclamp(1, argument->min, argument->max));
  return true;
}

static bool check_action(const tp_action *action, const tp_value *source, const char *player, tp_arena *arena,
                         tp_error *error) {
  argument_field *samples = TP_NEW(arena, argument_field, action->arguments.values.count);
  if (!samples) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < action->arguments.values.count; i++)
    if (!check_argument(argument_at(action, i), action->arguments.names[i], &samples[i], error)) return false;
  tp_value batch;
  uint32_t first_warning = error->warning_count;
  bool sound = expand(action, source, player, samples, arena, &batch, error) && tp_check_batch(&batch, arena, error) &&
               tp_check_calls_spelling(tp_value_get(&batch, "calls"), error);
  tp_error_locate(error, first_warning, "do");
  return sound;
}

bool tp_actions_check(const tp_dictionary *actions, const tp_value *source, const char *player, tp_error *error) {
  tp_arena arena = {0};
  bool sound = true;
  for (uint32_t i = 0; sound && i < actions->values.count; i++) {
    uint32_t first_warning = error->warning_count;
    const tp_action *action = (const tp_action *)actions->values.items + i;
    sound = check_action(action, tp_value_get(source, actions->names[i]), player, &arena, error);
    tp_error_locate(error, first_warning, "actions.%s", actions->names[i]);
  }
  tp_arena_free(&arena);
  return sound;
}

bool tp_actions_find(const tp_dictionary *actions, const char *name, uint32_t *index, tp_error *error) {
  for (*index = 0; *index < actions->values.count; ++*index)
    if (strcmp(actions->names[*index], name) == 0) return true;
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  for (uint32_t i = 0; i < actions->values.count; i++) tp_suggestion_offer(&suggestion, actions->names[i]);
  return tp_fail(error, TP_ERROR_NOT_FOUND, "action: the invitation has no \"%s\"%s", name,
                 tp_suggestion_text(&suggestion));
}

static tp_parameter row_for(const action_argument *argument, const char *name, uint32_t index) {
  static const tp_kind kinds[] = {[REAL] = TP_KIND_REAL,
                                  [INTEGER] = TP_KIND_INTEGER,
                                  [VECTOR] = TP_KIND_REAL,
                                  [BOOLEAN] = TP_KIND_SWITCH,
                                  [CHOICE] = TP_KIND_CHOICE};
  tp_parameter row = {name, kinds[argument->type], index * (uint32_t)sizeof(argument_field), .flags = TP_REQUIRED};
  if (argument->type == VECTOR) row.width = 3;
  if (argument->type != REAL && argument->type != INTEGER) return row;
  row.minimum = argument->min;
  row.maximum = argument->max;
  return row;
}

static bool check_length(const action_argument *argument, const char *name, tp_dvec3 *vector, tp_error *error) {
  double length = tp_dlength(*vector);
  if (!(length <= argument->max * (1 + SLACK)))
    return tp_invalid(error, "%s: its length must be at most %g, not %g", name, argument->max, length);
  if (length > argument->max) *vector = tp_dscale(*vector, argument->max / length);
  return true;
}

// Gives a copy, or NULL when memory runs out.
static tp_member *cut_reals(const tp_action *action, const tp_value *given, tp_arena *arena) {
  tp_member *members = tp_arena_copy(arena, given->members, given->count * sizeof *members);
  for (uint32_t i = 0; members && i < action->arguments.values.count; i++) {
    const action_argument *argument = argument_at(action, i);
    for (tp_member *member = members; argument->type == REAL && member < members + given->count; member++) {
      if (member->value.type != TP_VALUE_REAL || strcmp(member->key, action->arguments.names[i]) != 0) continue;
      double cut = tp_dclamp(member->value.real, argument->min, argument->max);
      if (fabs(member->value.real - cut) <= SLACK * fabs(cut)) member->value.real = cut;
    }
  }
  return members;
}

static bool read_arguments(const tp_action *action, const tp_value *given, tp_arena *arena, argument_field *fields,
                           tp_error *error) {
  uint32_t count = action->arguments.values.count;
  tp_parameter *rows = TP_NEW(arena, tp_parameter, count);
  if (!rows) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < count; i++) {
    const tp_list *values = &argument_at(action, i)->values;
    rows[i] = row_for(argument_at(action, i), action->arguments.names[i], i);
    if (rows[i].kind != TP_KIND_CHOICE) continue;
    const char **choices = TP_NEW(arena, const char *, values->count + 1);
    if (!choices) return tp_out_of_memory(error);
    rows[i].choices = memcpy((void *)choices, values->items, values->count * sizeof *choices);
  }
  tp_table table = {rows, count, count * (uint32_t)sizeof *fields};
  tp_value cut;
  if (tp_value_is(given, TP_VALUE_MAP) && given->count) {
    cut = (tp_value){TP_VALUE_MAP, given->count, .members = cut_reals(action, given, arena)};
    if (!cut.members) return tp_out_of_memory(error);
    given = &cut;
  }
  if (!tp_read_table(&(tp_reader){arena, error, .noun = "argument"}, &table, given, fields)) return false;
  for (uint32_t i = 0; i < count; i++) {
    const action_argument *argument = argument_at(action, i);
    if (argument->type == VECTOR && !check_length(argument, rows[i].name, &fields[i].vector, error)) return false;
  }
  return true;
}

bool tp_action_expand(const tp_action *action, const tp_value *source, const char *player, const tp_value *given,
                      tp_arena *arena, tp_value *batch, tp_error *error) {
  argument_field *fields = TP_NEW(arena, argument_field, action->arguments.values.count);
  if (!fields) return tp_out_of_memory(error);
  if (!read_arguments(action, given, arena, fields, error)) {
    tp_error_locate(error, error->warning_count, "arguments");
    return false;
  }
  // What `do` holds is not the player's to know, and its warnings went to whoever invited.
  tp_error quiet = {0};
  bool expanded = expand(action, source, player, fields, arena, batch, &quiet);
  tp_error_clear(&quiet);
  return expanded || tp_out_of_memory(error);
}
