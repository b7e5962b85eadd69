// A rule: an object without elements that says what to do when something happens. The solver only holds it; its host
// runs it, since what it does is a list of calls.
#pragma once

#include "solver/model/definition.h"

// A time, or a kind of event.
typedef struct tp_condition {
  double time; // NaN for an event
  int event;   // a tp_event_type; -1 for a time
  tp_reference object, other;
  const char *player, *layer; // or NULL
  uint8_t succeeded;          // or TP_UNSWITCHED
} tp_condition;

extern const tp_table tp_condition_table;

bool tp_condition_check(const tp_condition *condition, tp_error *error);

// Whether it may name an object that is not there, since a player is to bring it.
bool tp_condition_awaits(const tp_condition *condition, const char *name);

// Whether a name is `$player`, or has `${player}` in it.
bool tp_stands_for_player(const char *name);

// As "ann" and "ann wheel" are after ann, but not "banner".
bool tp_is_named_after(const char *name, const char *player);

typedef struct tp_rule_parameters {
  tp_common_parameters common;
  tp_condition when;
  bool once, armed;
  double every; // or NaN
} tp_rule_parameters;

extern const tp_object_type tp_rule_type;
