#include "server/edits/rules.h"

#include "server/document/document.h"
#include "server/edits/edits.h"
#include "server/edits/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

static bool substitute_cause(const void *context, tp_value *value, tp_error *error) {
  const tp_cause *cause = context;
  const char *text = value->string;
  if (cause->player && strcmp(text, "$player") == 0) {
    *value = (tp_value){.type = TP_VALUE_STRING, .count = (uint32_t)strlen(cause->player), .string = cause->player};
    return true;
  }
  if (cause->object && strcmp(text, "$player") == 0)
    return tp_invalid(error, "$player stands for nothing: no player owns what is in the event");
  bool is_other = strcmp(text, "$other") == 0 || strcmp(text, "$other_element") == 0;
  if (!is_other && strcmp(text, "$object") != 0 && strcmp(text, "$element") != 0) {
    if (isalpha((unsigned char)text[1]))
      tp_warn(error, "\"%s\" stands for nothing in this rule, so it stays as text", text);
    return true;
  }
  const char *name = is_other ? cause->other : cause->object;
  if (!name)
    return tp_invalid(error, "%s stands for nothing: %s", text,
                      cause->object ? "the event has no other object" : "the rule waits for a time, not an event");
  if (strstr(text, "element"))
    *value = (tp_value){.type = TP_VALUE_INTEGER, .integer = is_other ? cause->other_element : cause->element};
  else
    *value = (tp_value){.type = TP_VALUE_STRING, .count = (uint32_t)strlen(name), .string = name};
  return true;
}

// Appends what the word of that length, which starts with "${", stands for; or itself.
static bool spell(const char *start, size_t length, const tp_substitution *how, tp_arena *arena, tp_buffer *out,
                  tp_error *error) {
  char *word = tp_arena_text(arena, start + 1, length - 2);
  if (!word) return tp_out_of_memory(error);
  word[0] = '$';
  tp_value value = {TP_VALUE_STRING, (uint32_t)length - 2, .string = word};
  if (!how->replace(how->context, &value, error)) return false;
  char digits[24];
  if (value.type == TP_VALUE_INTEGER)
    tp_buffer_append(out, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, value.integer));
  else if (value.type != TP_VALUE_STRING)
    return tp_invalid(error, "\"%.*s\" cannot be part of a text, as it is no name, choice or integer", (int)length,
                      start);
  else if (value.string == word)
    tp_buffer_append(out, start, length);
  else
    tp_buffer_append(out, value.string, value.count);
  return true;
}

static bool substitute_within(tp_value *value, const tp_substitution *how, tp_arena *arena, tp_error *error) {
  tp_buffer text = {0};
  const char *rest = value->string;
  bool sound = true;
  for (const char *start, *end; sound && (start = strstr(rest, "${")) && (end = strchr(start, '}')); rest = end + 1) {
    tp_buffer_append(&text, rest, (size_t)(start - rest));
    sound = spell(start, (size_t)(end + 1 - start), how, arena, &text, error);
  }
  tp_buffer_append(&text, rest, value->count - (size_t)(rest - value->string));
  const char *made = sound && !text.failed ? tp_arena_text(arena, (const char *)text.data, text.size) : NULL;
  if (made) *value = (tp_value){TP_VALUE_STRING, (uint32_t)text.size, .string = made};
  tp_buffer_free(&text);
  return sound && (made || tp_out_of_memory(error));
}

bool tp_substitute(tp_value *value, const tp_substitution *how, tp_arena *arena, tp_error *error) {
  if (value->type == TP_VALUE_STRING && strstr(value->string, "${")) return substitute_within(value, how, arena, error);
  if (value->type == TP_VALUE_STRING) return value->string[0] != '$' || how->replace(how->context, value, error);
  if (value->type == TP_VALUE_LIST) {
    tp_value *items = tp_arena_copy(arena, value->items, value->count * sizeof *items);
    if (!(value->items = items)) return tp_out_of_memory(error);
    for (uint32_t i = 0; i < value->count; i++)
      if (!tp_substitute(&items[i], how, arena, error)) return false;
  } else if (value->type == TP_VALUE_MAP) {
    tp_member *members = tp_arena_copy(arena, value->members, value->count * sizeof *members);
    if (!(value->members = members)) return tp_out_of_memory(error);
    for (uint32_t i = 0; i < value->count; i++)
      if ((how->enters_rules || strcmp(members[i].key, "do") != 0) &&
          !tp_substitute(&members[i].value, how, arena, error))
        return false;
  }
  return true;
}

bool tp_substitute_calls(const tp_value *calls, const tp_substitution *substitution, tp_arena *arena,
                         tp_value *arguments, tp_error *error) {
  tp_member *member = TP_NEW(arena, tp_member, 1);
  if (!member) return tp_out_of_memory(error);
  *member = (tp_member){"calls", tp_value_is_absent(calls) ? (tp_value){.type = TP_VALUE_LIST} : *calls};
  *arguments = (tp_value){.type = TP_VALUE_MAP, .count = 1, .members = member};
  return tp_substitute(&member->value, substitution, arena, error);
}

// The `do` of a rule that this one adds is left for its own events.
bool tp_rule_arguments(const tp_value *calls, const tp_cause *cause, tp_arena *arena, tp_value *arguments,
                       tp_error *error) {
  return tp_substitute_calls(calls, &(tp_substitution){substitute_cause, cause, false}, arena, arguments, error);
}

bool tp_value_of_reals(const double *reals, uint32_t count, tp_arena *arena, tp_value *value) {
  tp_value *items = TP_NEW(arena, tp_value, count);
  for (uint32_t i = 0; items && i < count; i++) items[i] = (tp_value){TP_VALUE_REAL, .real = reals[i]};
  *value = (tp_value){TP_VALUE_LIST, items ? count : 0, .items = items};
  return items != NULL;
}

bool tp_check_rule(const tp_value *rule, tp_error *error) {
  const char *event = tp_value_text(tp_value_get(tp_value_get(rule, "when"), "event"));
  tp_cause cause = {
      .object = event ? "object" : NULL, .other = event ? "other" : NULL, .player = event ? "player" : NULL};
  tp_arena arena = {0};
  tp_value arguments;
  bool sound = tp_rule_arguments(tp_value_get(rule, "do"), &cause, &arena, &arguments, error) &&
               tp_check_batch(&arguments, &arena, error);
  tp_error_locate(error, error->warning_count, "do");
  tp_error misspelt = {0};
  if (sound && !tp_check_calls_spelling(tp_value_get(&arguments, "calls"), &misspelt))
    tp_warn(error, "do: %s; the rule will fail", misspelt.message);
  tp_error_clear(&misspelt);
  tp_arena_free(&arena);
  return sound;
}

bool tp_is_rule(const tp_value *parameters) {
  const char *type = tp_value_text(tp_value_get(parameters, "type"));
  return type && strcmp(type, tp_rule_type.name) == 0;
}

bool tp_check_rules(const tp_value *objects, tp_error *error) {
  for (uint32_t i = 0; i < objects->count; i++) {
    if (!tp_is_rule(&objects->items[i]) || tp_check_rule(&objects->items[i], error)) continue;
    tp_locate_object(error, error->warning_count, objects, i);
    return false;
  }
  return true;
}
