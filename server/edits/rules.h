// The calls in a rule's `do`.
#pragma once

#include "server/edits/editing.h"
#include "solver/types/rule/rule.h"

// What `$object`, `$element`, `$other`, `$other_element` and `$player` stand for. `other` may be NULL, and so may
// `object`.
typedef struct tp_cause {
  const char *object, *other;
  uint32_t element, other_element;
  const char *player, *second_player; // of the event, or who own `other` and `object`; the second only beside a first
  bool was_refused;                   // the object is a rule whose edits were
  const char *layer; // of the other, or else of the object; or NULL. It lasts only while the event is taken
} tp_cause;

// The arguments of `scene.batch` that run a rule's `do`. They point into all three.
bool tp_rule_arguments(const tp_value *calls, const tp_cause *cause, tp_arena *arena, tp_value *arguments,
                       tp_error *error);

typedef struct tp_substitution {
  // Is given each string that starts with `$`, and may change it.
  bool (*replace)(const void *context, tp_value *word, tp_error *error);
  const void *context;
  bool enters_rules; // also in the `do` of a rule that the calls add
} tp_substitution;

// Changes the value into a copy in which the words are replaced.
bool tp_substitute(tp_value *value, const tp_substitution *how, tp_arena *arena, tp_error *error);

// As tp_rule_arguments, for any words.
bool tp_substitute_calls(const tp_value *calls, const tp_substitution *substitution, tp_arena *arena,
                         tp_value *arguments, tp_error *error);

// A list of those numbers, in the arena. False when memory runs out.
bool tp_value_of_reals(const double *reals, uint32_t count, tp_arena *arena, tp_value *value);

// Checks a rule's `do` as far as can be done before it fires; and the same for each rule in a list of objects.
bool tp_check_rule(const tp_value *rule, tp_error *error);
bool tp_check_rules(const tp_value *objects, tp_error *error);

bool tp_is_rule(const tp_value *parameters);
