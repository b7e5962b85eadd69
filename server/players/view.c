#include "server/players/view.h"

#include "server/edits/rules.h"
#include "server/schema/definitions.h"
#include "server/schema/suggest.h"
#include "solver/model/object.h"

#include <ctype.h>
#include <stdio.h>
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

// As "ann" and "ann wheel" are after ann, but not "banner".
static bool is_named_after(const char *name, const char *player) {
  for (const char *at = name; (at = strstr(at, player)); at++)
    if ((at == name || !isalpha((unsigned char)at[-1])) && !isalpha((unsigned char)at[strlen(player)])) return true;
  return false;
}

static bool check_name(const char *name, const char *place, const char *player, const tp_value *actions,
                       const tp_scene *scene, tp_error *error) {
  if (!name || tp_scene_find(scene, name) || strcmp(name, "$player") == 0 || strstr(name, "${player}") ||
      is_named_after(name, player) || gives_name(actions, name))
    return true;
  if (strchr(name, '$'))
    return tp_invalid(error, "%s: \"%s\" stands for nothing; use \"$player\", or \"${player}\" within a name", place,
                      name);
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  for (const tp_object *object = NULL; (object = tp_scene_next_authored(scene, object));) {
    const tp_definition *definition = tp_object_authored(object);
    tp_value *rule = definition->type == &tp_rule_type ? tp_parse_source(definition) : NULL;
    if (!rule && definition->type == &tp_rule_type) return tp_out_of_memory(error);
    bool comes = strcmp(definition->parameters->name, name) == 0 || gives_name(rule, name);
    free(rule);
    if (comes) return true;
    tp_suggestion_offer(&suggestion, definition->parameters->name);
  }
  if (suggestion.best)
    return tp_fail(error, TP_ERROR_NOT_FOUND, "%s: there is no object \"%s\"%s", place, name,
                   tp_suggestion_text(&suggestion));
  tp_warn(error, "%s: there is no object \"%s\" yet", place, name);
  return true;
}

bool tp_view_check(const tp_invitation_terms *terms, const tp_value *actions, const tp_scene *scene, tp_error *error) {
  const tp_interest *view = &terms->view;
  for (uint32_t i = 0; i < view->always.count; i++) {
    char place[32];
    (void)snprintf(place, sizeof place, "view.always[%u]", i);
    if (!check_name(((const char *const *)view->always.items)[i], place, terms->player, actions, scene, error))
      return false;
  }
  return check_name(view->follow.object, "view.follow", terms->player, actions, scene, error);
}
