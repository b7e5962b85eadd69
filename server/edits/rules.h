// The calls in a rule's `do`.
#pragma once

#include "server/edits/editing.h"
#include "solver/types/rule/rule.h"

// What `$object`, `$element`, `$other` and `$other_element` stand for. `other` may be NULL, and so may `object`.
typedef struct tp_cause {
  const char *object, *other;
  uint32_t element, other_element;
} tp_cause;

// The arguments of `scene.batch` that run a rule's `do`. They point into all three.
bool tp_rule_arguments(const tp_value *calls, const tp_cause *cause, tp_arena *arena, tp_value *arguments,
                       tp_error *error);

// Checks a rule's `do` as far as can be done before it fires; and the same for each rule in a list of objects.
bool tp_check_rule(const tp_value *rule, tp_error *error);
bool tp_check_rules(const tp_value *objects, tp_error *error);

bool tp_is_rule(const tp_value *parameters);
