#include "server/playback/reactions.h"

#include "server/edits/edits.h"
#include "server/edits/rules.h"
#include "server/playback/lifetimes.h"
#include "server/schema/definitions.h"
#include "solver/core/cancel.h"
#include "solver/model/object.h"

// Rules that set each other off stop at this depth, or after this many firings that other rules caused.
enum { LONGEST_CHAIN = 16, MOST_CHAINED = 1000 };

typedef struct firing {
  const char *rule;
  tp_cause cause;
  uint32_t depth;
} firing;

typedef struct expired_object {
  uint64_t name_key, serial;
} expired_object;

// The work after one step or edit.
typedef struct cascade {
  tp_reactions *reactions;
  tp_scene *scene;
  tp_error *error;
  tp_arena arena;
  TP_ARRAY(const tp_rule_parameters *) ready; // the armed rules; valid until the next commit
  TP_ARRAY(firing) firings;
  uint32_t fired, chained;
  TP_ARRAY(expired_object) expired;
  bool lacks_memory;
} cascade;

static bool find_rules(tp_reactions *reactions, const tp_scene *scene, tp_error *error) {
  if (reactions->rules_known) return true;
  reactions->rules.count = 0;
  tp_arena_free(&reactions->names);
  for (const tp_object *object = NULL; (object = tp_scene_next(scene, object));) {
    if (tp_object_definition(object)->type != &tp_rule_type) continue;
    const char *name = tp_arena_text(&reactions->names, tp_object_name(object), strlen(tp_object_name(object)));
    if (!name || !TP_PUSH(reactions->rules, name)) return tp_out_of_memory(error);
  }
  reactions->rules_known = true;
  return true;
}

static const tp_rule_parameters *armed_rule(const tp_object *object) {
  if (!object || tp_object_definition(object)->type != &tp_rule_type) return NULL;
  const tp_rule_parameters *rule = (const tp_rule_parameters *)tp_object_parameters(object);
  return rule->common.enabled && rule->armed ? rule : NULL;
}

static bool find_ready(cascade *work) {
  tp_reactions *reactions = work->reactions;
  if (!find_rules(reactions, work->scene, work->error)) return false;
  work->ready.count = 0;
  for (uint32_t i = 0; i < reactions->rules.count; i++) {
    const tp_rule_parameters *rule = armed_rule(tp_scene_find(work->scene, reactions->rules.items[i]));
    if (rule && !TP_PUSH(work->ready, rule)) return tp_out_of_memory(work->error);
  }
  return true;
}

static bool keep_name(cascade *work, const char **name) {
  return !*name || (*name = tp_arena_text(&work->arena, *name, strlen(*name)));
}

static bool queue(cascade *work, firing next) {
  if (next.depth && work->chained++ > MOST_CHAINED) return true;
  if (next.depth && work->chained > MOST_CHAINED) next.depth = LONGEST_CHAIN;
  return (keep_name(work, &next.rule) && keep_name(work, &next.cause.object) && keep_name(work, &next.cause.other) &&
          keep_name(work, &next.cause.player) && TP_PUSH(work->firings, next)) ||
         tp_out_of_memory(work->error);
}

static bool is_same(const char *name, const char *wanted) { return name && strcmp(name, wanted) == 0; }

// Whether the name is the pattern, with that player in it. `player` may be NULL.
static bool is_spelt_as(const char *name, const char *pattern, const char *player) {
  static const char word[] = "${player}";
  if (strcmp(pattern, "$player") == 0) return is_same(player, name);
  for (const char *at; (at = strstr(pattern, word)); pattern = at + strlen(word)) {
    size_t before = (size_t)(at - pattern);
    if (!player || strncmp(name, pattern, before) != 0 || strncmp(name + before, player, strlen(player)) != 0)
      return false;
    name += before + strlen(player);
  }
  return strcmp(name, pattern) == 0;
}

static bool refers_to(const tp_reference *reference, const char *name, uint32_t element, const char *player) {
  if (!reference->object) return true;
  return name && (reference->element < 0 || reference->element == element) &&
         is_spelt_as(name, reference->object, player);
}

static bool fits_player(const tp_condition *when, const tp_cause *cause, const char *player) {
  return (!when->player || is_same(player, when->player)) &&
         refers_to(&when->object, cause->object, cause->element, player) &&
         refers_to(&when->other, cause->other, cause->other_element, player);
}

// `player` gets the one for whom it holds.
static bool matches(const tp_condition *when, tp_event_type type, const tp_cause *cause, const char **player) {
  if (when->event != (int)type || (when->layer && !is_same(cause->layer, when->layer))) return false;
  if (when->succeeded != TP_UNSWITCHED && when->succeeded == cause->was_refused) return false;
  return fits_player(when, cause, *player = cause->player) ||
         (cause->second_player && fits_player(when, cause, *player = cause->second_player));
}

static void log_event(cascade *work, const tp_event *event, const tp_cause *cause, const char *problem) {
  tp_reactions *reactions = work->reactions;
  if (!reactions->silent)
    tp_event_log_add(&reactions->log, tp_scene_step_number(work->scene), event, cause->object, cause->other, problem);
  reactions->met |= reactions->wanted && matches(reactions->wanted, event->type, cause, &(const char *){NULL});
}

static bool take_event(cascade *work, const tp_event *event, const tp_cause *cause, const char *problem,
                       uint32_t depth) {
  if (tp_cancelled(work->ready.count)) return false;
  log_event(work, event, cause, problem);
  for (uint32_t i = 0; i < work->ready.count; i++) {
    const tp_rule_parameters *rule = work->ready.items[i];
    firing next = {rule->common.name, *cause, depth};
    if (matches(&rule->when, event->type, cause, &next.cause.player) && !queue(work, next)) return false;
  }
  return true;
}

// One that has gone is as it was written.
static const tp_common_parameters *last_parameters(const tp_object *object) {
  return object->definition ? object->parameters : object->authored->parameters;
}

// NULL if it has none.
static const char *layer_of(const tp_object *object) {
  uint32_t offset;
  if (!tp_table_find(object->type->table, "layer", strlen("layer"), &offset)) return NULL;
  return *(const char *const *)((const char *)last_parameters(object) + offset);
}

static const char *owner_of(const tp_object *object) { return object ? last_parameters(object)->owner : NULL; }

static bool asks_for_layers(const cascade *work) {
  for (uint32_t i = 0; i < work->ready.count; i++)
    if (work->ready.items[i]->when.layer) return true;
  return work->reactions->wanted && work->reactions->wanted->layer;
}

static bool take_scene_events(cascade *work, uint32_t depth) {
  uint32_t count;
  const tp_event *events = tp_scene_events(work->scene, &count);
  bool has_layers = count && asks_for_layers(work);
  for (const tp_event *event = events; count--; event++) {
    tp_cause cause = {tp_object_name(event->object), event->other ? tp_object_name(event->other) : NULL, event->element,
                      event->other_element,
                      .layer = has_layers ? layer_of(event->other ? event->other : event->object) : NULL};
    cause.player = owner_of(owner_of(event->other) ? event->other : event->object);
    cause.second_player = owner_of(event->object);
    if (!take_event(work, event, &cause, NULL, depth)) return false;
  }
  return true;
}

// The time of a step is a quotient, so it may fall a rounding short of the time that was meant.
static const double TIME_ROUNDING = 1e-9;

static bool has_come(const tp_condition *when, double time) { return time + TIME_ROUNDING >= when->time; }

static double periods_until(const tp_rule_parameters *rule, double time) {
  return tp_given(rule->every) ? floor((time + TIME_ROUNDING - rule->when.time) / rule->every) : 0;
}

static bool take_time(cascade *work) {
  tp_reactions *reactions = work->reactions;
  double now = tp_scene_time(work->scene),
         before = (double)(tp_scene_step_number(work->scene) - 1) / tp_scene_settings(work->scene)->step_rate;
  reactions->met |= reactions->wanted && has_come(reactions->wanted, now);
  for (uint32_t i = 0; i < work->ready.count; i++) {
    const tp_rule_parameters *rule = work->ready.items[i];
    bool is_news = rule->once || tp_scene_step_number(work->scene) == 1 || !has_come(&rule->when, before) ||
                   periods_until(rule, now) > periods_until(rule, before);
    if (is_news && has_come(&rule->when, now) && !queue(work, (firing){.rule = rule->common.name})) return false;
  }
  return true;
}

// Runs a call as a rule does: it changes only simulated state.
static bool run(cascade *work, const tp_method *method, const tp_value *arguments, tp_arena *arena, tp_error *problem) {
  tp_buffer result = {0};
  tp_editing editing = {.scene = work->scene};
  tp_call call = {method, arguments, arena, &result, .error = problem};
  bool prepared = tp_prepare_call(&editing, &call);
  tp_buffer_free(&result);
  if (prepared) tp_edit_commit(editing.edit, NULL);
  if (prepared && editing.adds_rules) work->reactions->rules_known = false;
  return prepared && !tp_cancelled(0);
}

static bool disarm(cascade *work, const char *rule, tp_arena *arena, tp_error *problem) {
  static const tp_member armed = {"armed", {.type = TP_VALUE_BOOLEAN, .boolean = false}};
  tp_member members[] = {{"object", {TP_VALUE_STRING, (uint32_t)strlen(rule), .string = rule}},
                         {"parameters", {TP_VALUE_MAP, 1, .members = &armed}}};
  return run(work, &tp_object_set_method, &(tp_value){TP_VALUE_MAP, 2, .members = members}, arena, problem);
}

// It is disarmed first, so that its calls may arm it again, and so that it is spent even if they fail.
static bool run_rule(cascade *work, const tp_object *object, const firing *next, tp_error *problem) {
  tp_arena arena = {0};
  tp_value *source = tp_parse_source(tp_object_definition(object)), arguments;
  bool ran = (source || tp_out_of_memory(problem)) &&
             (!armed_rule(object)->once || disarm(work, next->rule, &arena, problem)) &&
             tp_rule_arguments(tp_value_get(source, "do"), &next->cause, &arena, &arguments, problem) &&
             run(work, &tp_scene_batch_method, &arguments, &arena, problem);
  free(source);
  tp_arena_free(&arena);
  return ran;
}

static bool fire(cascade *work, firing next) {
  static const tp_event fired = {.type = TP_EVENT_RULE};
  const tp_object *object = tp_scene_find(work->scene, next.rule);
  if (!armed_rule(object)) return true;
  tp_cause cause = {.object = next.rule, .was_refused = true};
  tp_error problem = {0};
  if (next.depth >= LONGEST_CHAIN) {
    tp_error_set(&problem, TP_ERROR_TOO_LARGE,
                 "not run: rules may set each other off at most %d deep, and %d times, in one step", LONGEST_CHAIN,
                 MOST_CHAINED);
    log_event(work, &fired, &cause, problem.message);
    return true;
  }
  cause.player = next.cause.player;
  bool ran = run_rule(work, object, &next, &problem);
  cause.was_refused = !ran;
  bool taken = !tp_cancelled(work->ready.count) && find_ready(work) &&
               take_event(work, &fired, &cause, ran ? NULL : problem.message, next.depth + 1) &&
               (!ran || take_scene_events(work, next.depth + 1));
  tp_error_clear(&problem);
  return taken;
}

static bool fire_all(cascade *work) {
  while (work->fired < work->firings.count)
    if (!fire(work, work->firings.items[work->fired++])) return false;
  return true;
}

static void list_expired(void *context, const tp_object *object) {
  cascade *work = context;
  work->lacks_memory |= !TP_PUSH(work->expired, (expired_object){object->name_key, object->serial});
}

// After the step's rules, which may still use the objects or give them more time.
static bool end_lifetimes(cascade *work) {
  tp_scene_visit_expired(work->scene, list_expired, work);
  if (work->lacks_memory) return tp_out_of_memory(work->error);
  for (uint32_t i = 0; i < work->expired.count; i++) {
    const tp_object *object =
        tp_scene_find_serial(work->scene, work->expired.items[i].name_key, work->expired.items[i].serial);
    if (object &&
        !(tp_end_lifetime(work->scene, object, work->error) && find_ready(work) && take_scene_events(work, 0)))
      return false;
  }
  return fire_all(work);
}

// What sets a cascade off: the scene's events, and with them the time or a player.
typedef struct occasion {
  bool stepped;
  const char *player; // or NULL
  tp_event_type type;
} occasion;

static bool take_player(cascade *work, occasion now) {
  return take_event(work, &(tp_event){.type = now.type}, &(tp_cause){now.player, .player = now.player}, NULL, 0);
}

static bool react(tp_reactions *reactions, tp_scene *scene, occasion now, tp_error *error) {
  tp_event_log_trim(&reactions->log);
  cascade work = {.reactions = reactions, .scene = scene, .error = error};
  bool reacted = find_ready(&work) && take_scene_events(&work, 0) && (!now.stepped || take_time(&work)) &&
                 (!now.player || take_player(&work, now));
  reacted = reacted && fire_all(&work) && (!now.stepped || end_lifetimes(&work));
  TP_RELEASE(work.expired);
  TP_RELEASE(work.ready);
  TP_RELEASE(work.firings);
  tp_arena_free(&work.arena);
  return reacted;
}

bool tp_react_to_step(tp_reactions *reactions, tp_scene *scene, tp_error *error) {
  return react(reactions, scene, (occasion){.stepped = true}, error);
}

void tp_react_to_edit(tp_reactions *reactions, tp_scene *scene) {
  uint32_t event_count;
  tp_scene_events(scene, &event_count);
  if (event_count) react(reactions, scene, (occasion){0}, &(tp_error){0});
}

void tp_react_to_player(tp_reactions *reactions, tp_scene *scene, const char *player, tp_event_type type) {
  react(reactions, scene, (occasion){.player = player, .type = type}, &(tp_error){0});
}

void tp_reactions_free(tp_reactions *reactions) {
  TP_RELEASE(reactions->rules);
  tp_arena_free(&reactions->names);
  tp_event_log_free(&reactions->log);
}
