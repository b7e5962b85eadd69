#include "solver/types/body_group/body_group.h"

bool tp_body_group_reserve(tp_object *object, const void *parameters, const tp_model *model) {
  (void)parameters;
  tp_body_group *body_group = (tp_body_group *)object;
  uint32_t count = model->element_count, have = body_group->elements.count;
  return TP_RESERVE(body_group->elements, count) &&
         tp_context_reserve_bodies(object->scene, count > have ? count - have : 0);
}

static tp_body_kind kind_for(const tp_body_group *body_group, tp_status role) {
  if (!body_group->object.parameters->enabled || body_group->stranded) return TP_BODY_ABSENT;
  switch (role) {
  case TP_STATUS_WAITING:
    return body_group->direction->trigger == TP_TRIGGER_COLLISION ? TP_BODY_ARMED : TP_BODY_DRIVEN;
  case TP_STATUS_SIMULATED: return TP_BODY_DYNAMIC;
  case TP_STATUS_ANIMATED: return TP_BODY_DRIVEN;
  case TP_STATUS_STATIC: return TP_BODY_STATIC;
  case TP_STATUS_GHOST: return TP_BODY_GHOST;
  case TP_STATUS_RETURNING: {
    bool physical = body_group->direction->transition.physical && !tp_body_group_body(body_group, 0)->solid->concave;
    return physical ? TP_BODY_DYNAMIC : TP_BODY_ABSENT;
  }
  default: return TP_BODY_ABSENT;
  }
}

void tp_body_group_set_role(tp_body_group *body_group, uint32_t element, tp_status role) {
  tp_group_element *entry = &body_group->elements.items[element];
  body_group->roles[entry->role]--;
  body_group->roles[role]++;
  entry->role = (uint8_t)role;
  tp_world_set_kind(tp_body_group_world(body_group), entry->body,
                    entry->to_carrier ? TP_BODY_ABSENT : kind_for(body_group, role));
  tp_context_mark_moved(&body_group->object);
}

static void shrink(tp_body_group *body_group, uint32_t count) {
  while (body_group->elements.count > count) {
    const tp_group_element *entry = &body_group->elements.items[--body_group->elements.count];
    body_group->roles[entry->role]--;
    tp_world_remove(tp_body_group_world(body_group), entry->body);
  }
}

static void grow(tp_body_group *body_group, const tp_body_group_configuration *configuration) {
  while (body_group->elements.count < body_group->object.element_count) {
    uint32_t element = body_group->elements.count++;
    uint32_t body = tp_world_add(tp_body_group_world(body_group), configuration->solid(&body_group->object, element),
                                 &body_group->properties, body_group->object.serial << TP_ELEMENT_BITS | element);
    body_group->elements.items[element] = (tp_group_element){.body = body, .role = TP_STATUS_OUT};
    body_group->roles[TP_STATUS_OUT]++;
  }
}

// The role that the parameters give an element that is not in the simulation's hands.
static tp_status assigned_role(const tp_body_group *body_group, const tp_group_element *entry) {
  static const tp_status by_mode[] = {TP_STATUS_WAITING, TP_STATUS_ANIMATED, TP_STATUS_STATIC, TP_STATUS_GHOST};
  return entry->pinned && body_group->direction->mode != TP_MODE_GHOST ? TP_STATUS_ANIMATED
                                                                       : by_mode[body_group->direction->mode];
}

static void start(tp_body_group *body_group, uint32_t element, const tp_stride *stride) {
  tp_group_element *entry = &body_group->elements.items[element];
  const tp_list *statuses = &body_group->direction->initial_state.status;
  tp_body_group_set_role(body_group, element, TP_STATUS_OUT);
  *entry = (tp_group_element){.body = entry->body, .role = TP_STATUS_OUT, .pinned = entry->pinned};
  bool out = statuses->given && ((const int *)statuses->items)[element] == TP_STATUS_OUT &&
             body_group->direction->mode == TP_MODE_DYNAMIC;
  if (!out) tp_body_group_set_role(body_group, element, assigned_role(body_group, entry));
  tp_body_group_put(body_group, element, stride);
}

// After a change of mode or pins in mid-run.
static void recast(tp_body_group *body_group, uint32_t element, const tp_stride *stride) {
  tp_group_element *entry = &body_group->elements.items[element];
  tp_status was = entry->role, role = assigned_role(body_group, entry);
  bool loose = was == TP_STATUS_SIMULATED || was == TP_STATUS_RETURNING || was == TP_STATUS_OUT;
  if (role == TP_STATUS_WAITING && loose) role = was == TP_STATUS_OUT ? was : TP_STATUS_SIMULATED;
  bool astray =
      loose || entry->displaced || (was == TP_STATUS_STATIC && tp_timeline_is_keyed(body_group->object.parameters));
  bool goes_home = role == TP_STATUS_GHOST || (role == TP_STATUS_ANIMATED && !entry->pinned);
  if (role == TP_STATUS_ANIMATED && goes_home && astray && body_group->direction->transition.time > 0)
    role = TP_STATUS_RETURNING;
  tp_body_group_set_role(body_group, element, role);
  if (role == TP_STATUS_SIMULATED || role == TP_STATUS_OUT ||
      (role == was && !(goes_home && role != TP_STATUS_RETURNING && entry->displaced)))
    return;
  entry->peak = (tp_peak){0};
  entry->returning = 0;
  if (role == TP_STATUS_RETURNING || (astray && !goes_home))
    tp_body_group_hold_offset(body_group, element);
  else
    entry->displaced = false;
  if (role == TP_STATUS_STATIC)
    tp_world_stop(tp_body_group_world(body_group), entry->body);
  else if (role != TP_STATUS_RETURNING)
    tp_body_group_put(body_group, element, stride);
}

static void read_pins(tp_body_group *body_group) {
  const tp_list *pinned = &body_group->direction->pinned;
  for (uint32_t i = 0; i < body_group->elements.count; i++) body_group->elements.items[i].pinned = false;
  for (uint32_t i = 0; i < pinned->count; i++) body_group->elements.items[tp_chosen(pinned, i)].pinned = true;
}

static void refit(tp_body_group *body_group, uint32_t element, const tp_change *change,
                  const tp_body_group_configuration *configuration) {
  uint32_t id = body_group->elements.items[element].body;
  tp_body_group_body(body_group, element)->mass =
      (float)tp_dclamp(configuration->mass(&body_group->object, element), 1e-12, 1e20);
  if (change->effects & TP_EFFECT_MODEL)
    tp_world_set_solid(tp_body_group_world(body_group), id, configuration->solid(&body_group->object, element));
  else
    tp_world_disturb(tp_body_group_world(body_group), id);
}

// Whether the element must go to a new place on the timeline. The step itself takes elements along keys.
static bool is_moved(const tp_body_group *body_group, uint32_t element, const tp_change *change) {
  uint32_t moving = TP_EFFECT_MODEL | TP_EFFECT_KEYS | TP_EFFECT_ENABLED;
  if (body_group->elements.items[element].role != TP_STATUS_STATIC)
    return tp_body_group_is_driven(body_group, element) &&
           (change->effects & (moving | (change->keyed ? 0 : TP_EFFECT_POSE)));
  return (change->effects & (TP_EFFECT_POSE | TP_EFFECT_MODEL)) && !tp_timeline_is_keyed(body_group->object.parameters);
}

static void update_element(tp_body_group *body_group, uint32_t element, const tp_change *change,
                           const tp_stride *stride) {
  tp_group_element *entry = &body_group->elements.items[element];
  if (change->effects & (TP_EFFECT_DIRECTION | TP_EFFECT_ENABLED)) recast(body_group, element, stride);
  if (is_moved(body_group, element, change)) {
    if ((change->effects & TP_EFFECT_POSE) && !entry->pinned && entry->role != TP_STATUS_RETURNING)
      entry->displaced = false;
    tp_body_group_put(body_group, element, stride);
  } else if (tp_body_group_body(body_group, element)->kind == TP_BODY_DYNAMIC) {
    tp_world_wake(tp_body_group_world(body_group), entry->body);
  }
}

void tp_body_group_update(tp_body_group *body_group, const tp_change *change,
                          const tp_body_group_configuration *configuration) {
  shrink(body_group, body_group->object.element_count);
  body_group->direction = configuration->direction;
  body_group->offsets = configuration->offsets;
  body_group->properties = configuration->properties;
  body_group->properties.mount = body_group->mount;
  if (!(change->effects & ~(uint32_t)TP_EFFECT_LOOK)) return;
  uint32_t kept = change->restart ? 0 : body_group->elements.count;
  grow(body_group, configuration);
  if (change->effects & (TP_EFFECT_DIRECTION | TP_EFFECT_MODEL)) read_pins(body_group);
  if (change->effects & (TP_EFFECT_MODEL | TP_EFFECT_MASS | TP_EFFECT_MATERIAL))
    for (uint32_t i = 0; i < body_group->elements.count; i++) refit(body_group, i, change, configuration);
  tp_stride stride = tp_timeline_last_stride(&body_group->object);
  for (uint32_t i = 0; i < kept; i++) update_element(body_group, i, change, &stride);
  for (uint32_t i = kept; i < body_group->elements.count; i++) start(body_group, i, &stride);
  tp_body_group_fire_timer(body_group, change->restart);
  const struct tp_follow *follow = &body_group->direction->follow;
  if (body_group->driving || body_group->roles[TP_STATUS_RETURNING] || follow->position > 0 || follow->rotation > 0)
    tp_context_engage(&body_group->object);
}

void tp_body_group_leave(tp_object *object) { shrink((tp_body_group *)object, 0); }
void tp_body_group_release(tp_object *object) { TP_RELEASE(((tp_body_group *)object)->elements); }
size_t tp_body_group_bytes(const tp_object *object) { return TP_BYTES(((const tp_body_group *)object)->elements); }

void tp_body_group_stopped(tp_object *object, uint32_t element) {
  tp_body_group_set_role((tp_body_group *)object, element, TP_STATUS_OUT);
}

// Whether the parameters let an element have that role.
static bool may_have(const tp_body_group *body_group, uint32_t element, tp_status role) {
  tp_status assigned = assigned_role(body_group, &body_group->elements.items[element]);
  return role == assigned || role == TP_STATUS_OUT || (role == TP_STATUS_SIMULATED && assigned == TP_STATUS_WAITING) ||
         (role == TP_STATUS_RETURNING && assigned == TP_STATUS_ANIMATED);
}

void tp_body_group_transfer(tp_object *object, tp_archive *archive) {
  tp_body_group *body_group = (tp_body_group *)object;
  body_group->driving = tp_archive_switch(archive, body_group->driving);
  for (uint32_t i = 0; i < body_group->elements.count; i++) {
    tp_group_element *entry = &body_group->elements.items[i];
    tp_status role = tp_archive_number(archive, entry->role, TP_STATUS_COUNT);
    if (tp_archive_loads(archive) && tp_archive_require(archive, may_have(body_group, i, role)))
      tp_body_group_set_role(body_group, i, role);
    entry->displaced = tp_archive_switch(archive, entry->displaced);
    if (entry->displaced) TP_ARCHIVE_FLOATS(archive, entry->offset);
    if (role == TP_STATUS_RETURNING) TP_ARCHIVE_BYTES(archive, entry->returning);
    if (role == TP_STATUS_WAITING) TP_ARCHIVE_FLOATS(archive, entry->peak);
  }
}

void tp_body_group_resume(tp_object *object, uint32_t element, tp_status status) {
  tp_body_group *body_group = (tp_body_group *)object;
  tp_status role = status == TP_STATUS_ASLEEP ? TP_STATUS_SIMULATED : status;
  if (may_have(body_group, element, role)) tp_body_group_set_role(body_group, element, role);
  if (status == TP_STATUS_ASLEEP) tp_body_group_body(body_group, element)->rest_steps = TP_LONG_REST;
  if (role == TP_STATUS_RETURNING) tp_context_engage(object);
}
