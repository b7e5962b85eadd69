#include "solver/types/rule/rule.h"

#include "solver/core/event.h"
#include "solver/model/object.h"

#include <string.h>

static const tp_parameter condition_rows[] = {
    TP_ROW(REAL, tp_condition, time, .flags = TP_OPTIONAL, TP_RANGE(0, 1e12), .excludes = "event", .unit = "s",
           .help = "Holds once the scene has reached this time."),
    TP_ROW(CHOICE, tp_condition, event, .choices = tp_event_names, .flags = TP_OPTIONAL, .excludes = "time",
           .help = "Holds for each event of this type."),
    TP_ROW(REFERENCE, tp_condition, object, .excludes = "time",
           .help = "Only events of this object or element. For `enter` and `leave` it is the ghost. In this and "
                   "`other`, `$player` and `${player}` stand for the owner of either."),
    TP_ROW(REFERENCE, tp_condition, other, .excludes = "time", .help = "Only events with this as their `other`."),
    TP_ROW(NAME, tp_condition, player, .excludes = "time",
           .help = "Only events of this player, or of what it owns. `object` and `other` may then name what is not "
                   "there yet, if that has the player's name in its own."),
    TP_ROW(NAME, tp_condition, layer, .excludes = "time",
           .help = "Only events whose `other` is on this layer, or whose `object` is if they have no other."),
    TP_ROW(SWITCH, tp_condition, succeeded, .flags = TP_OPTIONAL,
           .help = "For `rule`: only those whose edits were made, or with false only those whose edits were refused."),
};
const tp_table tp_condition_table = TP_TABLE(tp_condition, condition_rows);

bool tp_stands_for_player(const char *name) { return strcmp(name, "$player") == 0 || strstr(name, "${player}"); }

static bool is_small_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

bool tp_is_named_after(const char *name, const char *player) {
  for (const char *at = name; (at = strstr(at, player)); at++)
    if ((at == name || !is_small_letter(at[-1])) && !is_small_letter(at[strlen(player)])) return true;
  return false;
}

bool tp_condition_awaits(const tp_condition *condition, const char *name) {
  return tp_stands_for_player(name) || (condition->player && tp_is_named_after(name, condition->player));
}

bool tp_condition_check(const tp_condition *condition, tp_error *error) {
  if (condition->player && tp_stands_for_player(condition->player))
    return tp_invalid(error, "player: it takes one player's name; leave it out for any");
  if (tp_is_player_event(condition->event) && (condition->object.object || condition->other.object || condition->layer))
    return tp_invalid(error, "the event \"%s\" has no object; pick one with \"player\"",
                      tp_event_names[condition->event]);
  if (condition->succeeded != TP_UNSWITCHED && condition->event != TP_EVENT_RULE)
    return tp_invalid(error, "succeeded: that is for the event \"rule\"");
  return tp_given(condition->time) || condition->event >= 0 || tp_invalid(error, "needs a \"time\" or an \"event\"");
}

static const tp_parameter rows[] = {
    TP_COMMON_ROW,
    TP_ROW(GROUP, tp_rule_parameters, when, .table = &tp_condition_table, .flags = TP_REQUIRED,
           .help = "What it waits for."),
    {.name = "do",
     .kind = TP_KIND_ANY,
     .help = "A list of {method, arguments}, as in scene.batch. In it, `$object`, `$element`, `$other` and "
             "`$other_element` stand for the event's, and `$player` for its player, or the owner of `other` or else of "
             "`object`."},
    TP_ROW(SWITCH, tp_rule_parameters, once, .initial = {1},
           .help = "Whether firing clears `armed`. Otherwise it fires once for each event."),
    TP_ROW(REAL, tp_rule_parameters, every, .flags = TP_OPTIONAL | TP_ABOVE_MINIMUM, TP_RANGE(0, 1e12), .unit = "s",
           .help = "With `when.time` and `once: false`: it fires again each time that so long has passed."),
    TP_ROW(SWITCH, tp_rule_parameters, armed, .initial = {1}, .help = "Whether it may fire."),
};
static const tp_table table = TP_TABLE(tp_rule_parameters, rows);

static bool check(const void *parameters, const tp_model *model, tp_error *error) {
  (void)model;
  const tp_rule_parameters *rule = parameters;
  if (tp_given(rule->every) && (rule->once || !tp_given(rule->when.time)))
    return tp_invalid(error, "every: it needs `when.time`, and `once: false`");
  bool sound = tp_condition_check(&rule->when, error);
  tp_error_locate(error, error->warning_count, "when");
  return sound;
}

static bool awaits(const void *parameters, const char *name) {
  return tp_condition_awaits(&((const tp_rule_parameters *)parameters)->when, name);
}

static const tp_object_operations operations = {.size = sizeof(tp_object), .check = check, .awaits = awaits};

const tp_object_type tp_rule_type = {"rule", "Makes edits when a time comes or an event happens.", &table, &operations};
