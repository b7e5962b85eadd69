#include "solver/types/body_group/body_group.h"

bool tp_troupe_reserve(tp_object *object, const void *parameters, const tp_model *model) {
  (void)parameters;
  tp_troupe *troupe = (tp_troupe *)object;
  uint32_t count = model->element_count, have = troupe->members.count;
  return TP_RESERVE(troupe->members, count) && tp_stage_reserve_bodies(object->stage, count > have ? count - have : 0);
}

static tp_body_kind kind_for(const tp_troupe *troupe, tp_status role) {
  if (!troupe->object.parameters->enabled || troupe->stranded) return TP_BODY_ABSENT;
  switch (role) {
  case TP_STATUS_WAITING: return troupe->direction->trigger == TP_TRIGGER_COLLISION ? TP_BODY_ARMED : TP_BODY_DRIVEN;
  case TP_STATUS_SIMULATED: return TP_BODY_DYNAMIC;
  case TP_STATUS_ANIMATED: return TP_BODY_DRIVEN;
  case TP_STATUS_STATIC: return TP_BODY_STATIC;
  case TP_STATUS_GHOST: return TP_BODY_GHOST;
  case TP_STATUS_RETURNING: {
    bool physical = troupe->direction->transition.physical && !tp_troupe_body(troupe, 0)->solid->concave;
    return physical ? TP_BODY_DYNAMIC : TP_BODY_ABSENT;
  }
  default: return TP_BODY_ABSENT;
  }
}

void tp_troupe_set_role(tp_troupe *troupe, uint32_t element, tp_status role) {
  tp_member *member = &troupe->members.items[element];
  troupe->roles[member->role]--;
  troupe->roles[role]++;
  member->role = (uint8_t)role;
  tp_world_set_kind(tp_troupe_world(troupe), member->body,
                    member->to_carrier ? TP_BODY_ABSENT : kind_for(troupe, role));
  tp_stage_mark_moved(&troupe->object);
}

static void shrink(tp_troupe *troupe, uint32_t count) {
  while (troupe->members.count > count) {
    const tp_member *member = &troupe->members.items[--troupe->members.count];
    troupe->roles[member->role]--;
    tp_world_remove(tp_troupe_world(troupe), member->body);
  }
}

static void grow(tp_troupe *troupe, const tp_troupe_makeup *makeup) {
  while (troupe->members.count < troupe->object.element_count) {
    uint32_t element = troupe->members.count++;
    uint32_t body = tp_world_add(tp_troupe_world(troupe), makeup->solid(&troupe->object, element), &troupe->traits,
                                 troupe->object.serial << TP_ELEMENT_BITS | element);
    troupe->members.items[element] = (tp_member){.body = body, .role = TP_STATUS_OUT};
    troupe->roles[TP_STATUS_OUT]++;
  }
}

// The role that the parameters give a member that is not in the simulation's hands.
static tp_status assigned_role(const tp_troupe *troupe, const tp_member *member) {
  static const tp_status by_mode[] = {TP_STATUS_WAITING, TP_STATUS_ANIMATED, TP_STATUS_STATIC, TP_STATUS_GHOST};
  return member->pinned && troupe->direction->mode != TP_MODE_GHOST ? TP_STATUS_ANIMATED
                                                                    : by_mode[troupe->direction->mode];
}

static void start(tp_troupe *troupe, uint32_t element, const tp_stride *stride) {
  tp_member *member = &troupe->members.items[element];
  const tp_list *statuses = &troupe->direction->initial_state.status;
  tp_troupe_set_role(troupe, element, TP_STATUS_OUT);
  *member = (tp_member){.body = member->body, .role = TP_STATUS_OUT, .pinned = member->pinned};
  bool out = statuses->given && ((const int *)statuses->items)[element] == TP_STATUS_OUT &&
             troupe->direction->mode == TP_MODE_DYNAMIC;
  if (!out) tp_troupe_set_role(troupe, element, assigned_role(troupe, member));
  tp_troupe_put(troupe, element, stride);
}

// After a change of mode or pins in mid-run.
static void recast(tp_troupe *troupe, uint32_t element, const tp_stride *stride) {
  tp_member *member = &troupe->members.items[element];
  tp_status was = member->role, role = assigned_role(troupe, member);
  bool loose = was == TP_STATUS_SIMULATED || was == TP_STATUS_RETURNING || was == TP_STATUS_OUT;
  if (role == TP_STATUS_WAITING && loose) role = was == TP_STATUS_OUT ? was : TP_STATUS_SIMULATED;
  bool astray =
      loose || member->displaced || (was == TP_STATUS_STATIC && tp_timeline_is_keyed(troupe->object.parameters));
  bool goes_home = role == TP_STATUS_GHOST || (role == TP_STATUS_ANIMATED && !member->pinned);
  if (role == TP_STATUS_ANIMATED && goes_home && astray && troupe->direction->transition.time > 0)
    role = TP_STATUS_RETURNING;
  tp_troupe_set_role(troupe, element, role);
  if (role == TP_STATUS_SIMULATED || role == TP_STATUS_OUT ||
      (role == was && !(goes_home && role != TP_STATUS_RETURNING && member->displaced)))
    return;
  member->peak = (tp_peak){0};
  member->returning = 0;
  if (role == TP_STATUS_RETURNING || (astray && !goes_home))
    tp_troupe_hold_offset(troupe, element);
  else
    member->displaced = false;
  if (role == TP_STATUS_STATIC)
    tp_world_stop(tp_troupe_world(troupe), member->body);
  else if (role != TP_STATUS_RETURNING)
    tp_troupe_put(troupe, element, stride);
}

static void read_pins(tp_troupe *troupe) {
  const tp_list *pinned = &troupe->direction->pinned;
  for (uint32_t i = 0; i < troupe->members.count; i++) troupe->members.items[i].pinned = false;
  for (uint32_t i = 0; i < pinned->count; i++) troupe->members.items[tp_chosen(pinned, i)].pinned = true;
}

static void refit(tp_troupe *troupe, uint32_t element, const tp_change *change, const tp_troupe_makeup *makeup) {
  uint32_t id = troupe->members.items[element].body;
  tp_troupe_body(troupe, element)->mass = (float)tp_dclamp(makeup->mass(&troupe->object, element), 1e-12, 1e20);
  if (change->effects & TP_EFFECT_MODEL)
    tp_world_set_solid(tp_troupe_world(troupe), id, makeup->solid(&troupe->object, element));
  else
    tp_world_disturb(tp_troupe_world(troupe), id);
}

// Whether the member must go to a new place on the timeline. The step itself takes members along keys.
static bool is_moved(const tp_troupe *troupe, uint32_t element, const tp_change *change) {
  uint32_t moving = TP_EFFECT_MODEL | TP_EFFECT_KEYS | TP_EFFECT_ENABLED;
  if (troupe->members.items[element].role != TP_STATUS_STATIC)
    return tp_troupe_is_driven(troupe, element) && (change->effects & (moving | (change->keyed ? 0 : TP_EFFECT_POSE)));
  return (change->effects & (TP_EFFECT_POSE | TP_EFFECT_MODEL)) && !tp_timeline_is_keyed(troupe->object.parameters);
}

static void update_member(tp_troupe *troupe, uint32_t element, const tp_change *change, const tp_stride *stride) {
  tp_member *member = &troupe->members.items[element];
  if (change->effects & (TP_EFFECT_DIRECTION | TP_EFFECT_ENABLED)) recast(troupe, element, stride);
  if (is_moved(troupe, element, change)) {
    if ((change->effects & TP_EFFECT_POSE) && !member->pinned && member->role != TP_STATUS_RETURNING)
      member->displaced = false;
    tp_troupe_put(troupe, element, stride);
  } else if (tp_troupe_body(troupe, element)->kind == TP_BODY_DYNAMIC) {
    tp_world_wake(tp_troupe_world(troupe), member->body);
  }
}

void tp_troupe_update(tp_troupe *troupe, const tp_change *change, const tp_troupe_makeup *makeup) {
  shrink(troupe, troupe->object.element_count);
  troupe->direction = makeup->direction;
  troupe->offsets = makeup->offsets;
  troupe->traits = makeup->traits;
  troupe->traits.mount = troupe->mount;
  if (!(change->effects & ~(uint32_t)TP_EFFECT_LOOK)) return;
  uint32_t kept = change->restart ? 0 : troupe->members.count;
  grow(troupe, makeup);
  if (change->effects & (TP_EFFECT_DIRECTION | TP_EFFECT_MODEL)) read_pins(troupe);
  if (change->effects & (TP_EFFECT_MODEL | TP_EFFECT_MASS | TP_EFFECT_MATERIAL))
    for (uint32_t i = 0; i < troupe->members.count; i++) refit(troupe, i, change, makeup);
  tp_stride stride = tp_timeline_last_stride(&troupe->object);
  for (uint32_t i = 0; i < kept; i++) update_member(troupe, i, change, &stride);
  for (uint32_t i = kept; i < troupe->members.count; i++) start(troupe, i, &stride);
  tp_troupe_fire_timer(troupe, change->restart);
  const struct tp_follow *follow = &troupe->direction->follow;
  if (troupe->driving || troupe->roles[TP_STATUS_RETURNING] || follow->position > 0 || follow->rotation > 0)
    tp_stage_engage(&troupe->object);
}

void tp_troupe_leave(tp_object *object) { shrink((tp_troupe *)object, 0); }
void tp_troupe_release(tp_object *object) { TP_RELEASE(((tp_troupe *)object)->members); }
size_t tp_troupe_bytes(const tp_object *object) { return TP_BYTES(((const tp_troupe *)object)->members); }

void tp_troupe_stopped(tp_object *object, uint32_t element) {
  tp_troupe_set_role((tp_troupe *)object, element, TP_STATUS_OUT);
}

// Whether the parameters let a member have that role.
static bool may_have(const tp_troupe *troupe, uint32_t element, tp_status role) {
  tp_status assigned = assigned_role(troupe, &troupe->members.items[element]);
  return role == assigned || role == TP_STATUS_OUT || (role == TP_STATUS_SIMULATED && assigned == TP_STATUS_WAITING) ||
         (role == TP_STATUS_RETURNING && assigned == TP_STATUS_ANIMATED);
}

void tp_troupe_transfer(tp_object *object, tp_archive *archive) {
  tp_troupe *troupe = (tp_troupe *)object;
  troupe->driving = tp_archive_switch(archive, troupe->driving);
  for (uint32_t i = 0; i < troupe->members.count; i++) {
    tp_member *member = &troupe->members.items[i];
    tp_status role = tp_archive_number(archive, member->role, TP_STATUS_COUNT);
    if (tp_archive_loads(archive) && tp_archive_require(archive, may_have(troupe, i, role)))
      tp_troupe_set_role(troupe, i, role);
    member->displaced = tp_archive_switch(archive, member->displaced);
    if (member->displaced) TP_ARCHIVE_FLOATS(archive, member->offset);
    if (role == TP_STATUS_RETURNING) TP_ARCHIVE_BYTES(archive, member->returning);
    if (role == TP_STATUS_WAITING) TP_ARCHIVE_FLOATS(archive, member->peak);
  }
}

void tp_troupe_resume(tp_object *object, uint32_t element, tp_status status) {
  tp_troupe *troupe = (tp_troupe *)object;
  tp_status role = status == TP_STATUS_ASLEEP ? TP_STATUS_SIMULATED : status;
  if (may_have(troupe, element, role)) tp_troupe_set_role(troupe, element, role);
  if (status == TP_STATUS_ASLEEP) tp_troupe_body(troupe, element)->rest_steps = TP_LONG_REST;
  if (role == TP_STATUS_RETURNING) tp_stage_engage(object);
}
