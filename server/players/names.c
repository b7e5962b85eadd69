#include "server/players/names.h"

#include "server/edits/rules.h"
#include "server/schema/definitions.h"
#include "server/schema/suggest.h"
#include "solver/model/object.h"

#include <string.h>

static bool bind_player(const void *player, tp_value *word, tp_error *error) {
  (void)error;
  if (strcmp(word->string, "$player") == 0)
    *word = (tp_value){TP_VALUE_STRING, (uint32_t)strlen(player), .string = player};
  return true;
}

static bool bind_name(const char **name, const char *player, tp_arena *arena, tp_error *error) {
  if (!*name) return true;
  tp_value value = {TP_VALUE_STRING, (uint32_t)strlen(*name), .string = *name};
  if (!tp_substitute(&value, &(tp_substitution){bind_player, player, false}, arena, error)) return false;
  *name = value.string;
  return true;
}

bool tp_view_bind(tp_interest *view, const char *player, tp_arena *arena, tp_error *error) {
  for (uint32_t i = 0; i < view->always.count; i++)
    if (!bind_name((const char **)view->always.items + i, player, arena, error)) return false;
  return bind_name(&view->follow.object, player, arena, error);
}

static bool gives_name(const tp_value *value, const char *name) {
  const char *own = tp_value_text(tp_value_get(value, "name"));
  if (own && strcmp(own, name) == 0) return true;
  bool is_map = tp_value_is(value, TP_VALUE_MAP);
  for (uint32_t i = 0; (is_map || tp_value_is(value, TP_VALUE_LIST)) && i < value->count; i++)
    if (gives_name(is_map ? &value->members[i].value : &value->items[i], name)) return true;
  return false;
}

typedef struct known_names {
  const char *player;
  const tp_value *actions;
  const tp_scene *scene;
  const tp_roster *roster;
} known_names;

// Whether it is after a player, or one's action adds it.
static bool is_a_players(const known_names *known, const char *name) {
  for (uint32_t i = 0; i < known->roster->players.count; i++) {
    const tp_invitation *other = known->roster->players.items[i].invitation;
    if (tp_is_named_after(name, other->terms.player) || gives_name(tp_value_get(other->source, "actions"), name))
      return true;
  }
  return tp_is_named_after(name, known->player) || gives_name(known->actions, name);
}

static bool check_name(const known_names *known, const char *name, tp_error *error) {
  if (tp_scene_find(known->scene, name) || is_a_players(known, name)) return true;
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  for (const tp_object *object = NULL; (object = tp_scene_next_authored(known->scene, object));) {
    const tp_definition *definition = tp_object_authored(object);
    tp_value *rule = definition->type == &tp_rule_type ? tp_parse_source(definition) : NULL;
    if (!rule && definition->type == &tp_rule_type) return tp_out_of_memory(error);
    bool comes = strcmp(definition->parameters->name, name) == 0 || gives_name(rule, name);
    free(rule);
    if (comes) return true;
    tp_suggestion_offer(&suggestion, definition->parameters->name);
  }
  if (suggestion.best)
    return tp_fail(error, TP_ERROR_NOT_FOUND, "there is no object \"%s\"%s", name, tp_suggestion_text(&suggestion));
  tp_warn(error, "there is no object \"%s\" yet", name);
  return true;
}

static bool check_seen_name(const known_names *known, const char *name, tp_error *error) {
  if (!name || tp_stands_for_player(name) || tp_scene_find(known->scene, name)) return true;
  if (!strchr(name, '$')) return check_name(known, name, error);
  return tp_invalid(error, "\"%s\" stands for nothing; use \"$player\", or \"${player}\" within a name", name);
}

static bool check_view(const known_names *known, const tp_interest *view, tp_error *error) {
  uint32_t first_warning = error->warning_count;
  bool sound = check_seen_name(known, view->follow.object, error);
  tp_error_locate(error, first_warning, "view.follow");
  for (uint32_t i = 0; sound && i < view->always.count; i++) {
    first_warning = error->warning_count;
    sound = check_seen_name(known, ((const char *const *)view->always.items)[i], error);
    tp_error_locate(error, first_warning, "view.always[%u]", i);
  }
  return sound;
}

// Names with a word in them are known only as the action runs.
static bool check_calls(const known_names *known, const tp_value *calls, tp_error *error) {
  static const char *const keys[] = {"object", "other", "relative_to"};
  bool sound = true;
  for (uint32_t i = 0; sound && tp_value_at(calls, i); i++) {
    const tp_value *arguments = tp_value_get(&calls->items[i], "arguments");
    uint32_t first_warning = error->warning_count;
    for (size_t k = 0; sound && !tp_value_get(arguments, "if_present") && k < TP_COUNT(keys); k++) {
      const char *name = tp_value_text(tp_value_get(arguments, keys[k]));
      sound = !name || strchr(name, '$') || check_name(known, name, error);
    }
    sound = sound && check_calls(known, tp_value_get(arguments, "calls"), error);
    tp_error_locate(error, first_warning, "calls[%u]", i);
  }
  return sound;
}

bool tp_invitation_check_names(const tp_invitation_terms *terms, const tp_value *source, const tp_scene *scene,
                               const tp_roster *roster, tp_error *error) {
  known_names known = {terms->player, tp_value_get(source, "actions"), scene, roster};
  bool sound = check_view(&known, &terms->view, error);
  for (uint32_t i = 0; sound && i < terms->actions.values.count; i++) {
    const char *action = terms->actions.names[i];
    uint32_t first_warning = error->warning_count;
    sound = check_calls(&known, tp_value_get(tp_value_get(known.actions, action), "do"), error);
    tp_error_locate(error, first_warning, "actions.%s: do", action);
  }
  return sound;
}
