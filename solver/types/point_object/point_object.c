#include "solver/types/point_object/point_object.h"

#include <string.h>

tp_flock *tp_object_flock(const tp_object *object) {
  const tp_object_operations *operations = tp_operations(object);
  return operations->pull == tp_flock_pull ? (tp_flock *)object : NULL;
}

bool tp_flock_reserve(tp_object *object, const void *parameters, const tp_model *model) {
  (void)parameters;
  tp_flock *flock = (tp_flock *)object;
  return tp_stage_system(object->stage, &tp_point_system) && tp_point_set_reserve(&flock->set, model->element_count) &&
         TP_RESERVE(flock->offsets, model->element_count);
}

static tp_body_kind kind_of(const tp_point_set *set, tp_status role) {
  if (!set->solid) return role == TP_STATUS_GHOST ? TP_BODY_GHOST : TP_BODY_ABSENT;
  if (set->free) return TP_BODY_DYNAMIC;
  return set->armed ? TP_BODY_ARMED : role == TP_STATUS_STATIC ? TP_BODY_STATIC : TP_BODY_DRIVEN;
}

void tp_flock_set_role(tp_flock *flock, tp_status role) {
  tp_point_set *set = &flock->set;
  const tp_direction *direction = flock->makeup.direction;
  flock->role = role;
  set->free = role == TP_STATUS_SIMULATED || (role == TP_STATUS_RETURNING && direction->transition.physical);
  set->solid = role != TP_STATUS_GHOST && role != TP_STATUS_OUT && (role != TP_STATUS_RETURNING || set->free);
  set->armed = role == TP_STATUS_WAITING && direction->trigger == TP_TRIGGER_COLLISION;
  set->kind = kind_of(set, role);
  set->asleep &= role == TP_STATUS_SIMULATED;
  if (role == TP_STATUS_STATIC || role == TP_STATUS_OUT) {
    memset(set->velocities, 0, set->count * sizeof *set->velocities);
    set->driven = false;
  }
  tp_stage_mark_moved(&flock->object);
}

static tp_status assigned_role(const tp_flock *flock) {
  static const tp_status by_mode[] = {TP_STATUS_WAITING, TP_STATUS_ANIMATED, TP_STATUS_STATIC, TP_STATUS_GHOST};
  return by_mode[flock->makeup.direction->mode];
}

// A point that is pinned in mid-run keeps its offset from the timeline.
static void read_masses_and_pins(tp_flock *flock, bool fresh) {
  enum { WANTED = 1 << 7 };
  tp_point_set *set = &flock->set;
  const tp_list *pinned = &flock->makeup.direction->pinned;
  tp_pose timeline = tp_timeline_pose(&flock->object, tp_stage_time(flock->object.stage));
  for (uint32_t i = 0; i < pinned->count; i++) set->flags[tp_flock_point(flock, tp_chosen(pinned, i))] |= WANTED;
  for (uint32_t i = 0; i < set->count; i++) {
    double mass = flock->makeup.mass(&flock->object, i);
    set->masses[i] = mass > 0 ? (float)tp_dclamp(mass, 1e-12, 1e20) : 0;
    bool pins = (set->flags[i] & WANTED) || mass == 0;
    if (pins && !fresh && set->free && !(set->flags[i] & TP_POINT_PINNED)) tp_flock_hold_offset(flock, i, timeline);
    set->flags[i] = (uint8_t)((set->flags[i] & ~(WANTED | TP_POINT_PINNED)) | (pins ? TP_POINT_PINNED : 0));
  }
}

static void start(tp_flock *flock) {
  tp_point_set *set = &flock->set;
  set->count = flock->object.element_count;
  for (uint32_t i = 0; i < set->count; i++) {
    set->flags[i] = tp_flock_point(flock, i) == i ? 0 : TP_POINT_ABSENT;
    flock->offsets.items[i] = (tp_vec3){0};
    set->naps[i] = 0;
  }
  flock->peak = (tp_peak){0};
  flock->returning = set->rest_steps = set->napping = set->clock = 0;
  set->tangled = false;
  read_masses_and_pins(flock, true);
  tp_flock_set_role(flock, assigned_role(flock));
  tp_flock_put(flock, true);
  const tp_list *statuses = &flock->makeup.direction->initial_state.status;
  for (uint32_t i = 0; i < statuses->count && flock->role == TP_STATUS_WAITING; i++)
    if (((const int *)statuses->items)[i] == TP_STATUS_OUT) tp_flock_resume(&flock->object, i, TP_STATUS_OUT);
}

// After a change of mode in mid-run.
static void recast(tp_flock *flock) {
  tp_status was = flock->role, role = assigned_role(flock);
  bool loose = was == TP_STATUS_SIMULATED || was == TP_STATUS_RETURNING || was == TP_STATUS_OUT;
  if (role == TP_STATUS_WAITING && loose) role = was == TP_STATUS_OUT ? was : TP_STATUS_SIMULATED;
  if (role == TP_STATUS_ANIMATED && (loose || was == TP_STATUS_STATIC) && flock->makeup.direction->transition.time > 0)
    role = TP_STATUS_RETURNING;
  tp_flock_set_role(flock, role);
  if (role == was || role == TP_STATUS_SIMULATED) return;
  flock->peak = (tp_peak){0};
  flock->returning = 0;
  tp_pose timeline = tp_timeline_pose(&flock->object, tp_stage_time(flock->object.stage));
  for (uint32_t i = 0; i < flock->set.count; i++) {
    if (was == TP_STATUS_OUT && tp_flock_point(flock, i) == i) flock->set.flags[i] &= (uint8_t)~TP_POINT_ABSENT;
    if (role == TP_STATUS_ANIMATED || role == TP_STATUS_GHOST)
      flock->offsets.items[i] = (tp_vec3){0};
    else
      tp_flock_hold_offset(flock, i, timeline);
  }
  tp_flock_put(flock, false);
}

static void take_makeup(tp_flock *flock, const tp_flock_makeup *makeup) {
  const tp_direction *direction = makeup->direction;
  flock->makeup = *makeup;
  flock->first_pose = tp_timeline_pose(&flock->object, 0);
  flock->set.hooks = makeup->hooks;
  flock->set.loose = makeup->loose;
  flock->set.order = flock->object.serial;
  flock->set.radius = (float)makeup->radius;
  flock->set.traits = (tp_traits){.owner = &flock->object,
                                  .friction = (float)makeup->friction,
                                  .static_friction = (float)makeup->friction,
                                  .friction_combine = TP_COMBINE_DEFAULT,
                                  .bounce_combine = TP_COMBINE_DEFAULT,
                                  // Points have no spin, so only an angular threshold of 0 is out of their reach.
                                  .sleep_linear = direction->sleep.angular > 0 ? (float)direction->sleep.linear : 0,
                                  .sleep_time = (float)direction->sleep.time,
                                  .trigger_speed = (float)direction->trigger_speed,
                                  .layer = makeup->layering->layer,
                                  .collides_with = makeup->layering->collides_with,
                                  .report_contacts = makeup->layering->report_contacts};
}

static void go_on(tp_flock *flock, const tp_change *change) {
  if (change->effects & (TP_EFFECT_DIRECTION | TP_EFFECT_MASS | TP_EFFECT_MODEL)) read_masses_and_pins(flock, false);
  if (change->effects & TP_EFFECT_DIRECTION) recast(flock);
  uint32_t moving = TP_EFFECT_MODEL | TP_EFFECT_KEYS | TP_EFFECT_ENABLED | TP_EFFECT_DIRECTION;
  if (change->effects & (moving | (change->keyed ? 0 : TP_EFFECT_POSE)))
    tp_flock_put(flock, flock->role == TP_STATUS_STATIC && (change->effects & (TP_EFFECT_POSE | TP_EFFECT_MODEL)) &&
                            !tp_timeline_is_keyed(flock->object.parameters));
  tp_point_set_wake(&flock->set, tp_flock_world(flock));
}

bool tp_flock_update(tp_flock *flock, const tp_change *change, const tp_flock_makeup *makeup) {
  tp_object *object = &flock->object;
  take_makeup(flock, makeup);
  if (!(change->effects & ~(uint32_t)TP_EFFECT_LOOK)) return false;
  bool fresh = change->restart || flock->set.count != object->element_count;
  if (fresh)
    start(flock);
  else
    go_on(flock, change);
  if (object->parameters->enabled)
    tp_points_add(tp_stage_points(object->stage), &flock->set);
  else
    tp_points_remove(tp_stage_points(object->stage), &flock->set);
  tp_flock_fire_timer(flock, fresh);
  tp_stage_engage(object);
  return fresh;
}

void tp_flock_leave(tp_object *object) {
  tp_point_set *set = &((tp_flock *)object)->set;
  if (set->listed) tp_points_remove(tp_stage_points(object->stage), set);
  set->count = 0;
}

void tp_flock_release(tp_object *object) {
  tp_point_set_free(&((tp_flock *)object)->set);
  TP_RELEASE(((tp_flock *)object)->offsets);
}

size_t tp_flock_bytes(const tp_object *object) {
  return tp_point_set_bytes(&((const tp_flock *)object)->set) + TP_BYTES(((const tp_flock *)object)->offsets);
}

static void take_out(tp_flock *flock, uint32_t point) {
  tp_point_set *set = &flock->set;
  if (!flock->makeup.loose) tp_flock_set_role(flock, TP_STATUS_OUT);
  for (uint32_t i = flock->makeup.loose ? point : 0; i < (flock->makeup.loose ? point + 1 : set->count); i++) {
    set->flags[i] |= TP_POINT_ABSENT;
    set->velocities[i] = (tp_vec3){0};
  }
  set->bounded = false;
}

void tp_flock_stopped(tp_point_set *set, uint32_t point, tp_event_type reason) {
  take_out(tp_set_flock(set), point);
  tp_stage_raise(set->traits.owner, reason, point);
}

// Whether the parameters let it have that role.
static bool may_have(const tp_flock *flock, tp_status role) {
  tp_status assigned = assigned_role(flock);
  return role == assigned || role == TP_STATUS_OUT || (role == TP_STATUS_SIMULATED && assigned == TP_STATUS_WAITING) ||
         (role == TP_STATUS_RETURNING && assigned == TP_STATUS_ANIMATED);
}

void tp_flock_transfer(tp_object *object, tp_archive *archive) {
  tp_flock *flock = (tp_flock *)object;
  tp_status role = tp_archive_number(archive, flock->role, TP_STATUS_COUNT);
  if (tp_archive_loads(archive) && tp_archive_require(archive, may_have(flock, role))) tp_flock_set_role(flock, role);
  TP_ARCHIVE_BYTES(archive, flock->returning);
  TP_ARCHIVE_FLOATS(archive, flock->peak);
  tp_point_set_transfer(&flock->set, archive);
  for (uint32_t i = 0; i < flock->set.count; i++)
    if (role != TP_STATUS_SIMULATED || (flock->set.flags[i] & TP_POINT_PINNED))
      TP_ARCHIVE_FLOATS(archive, flock->offsets.items[i]);
}

void tp_flock_resume(tp_object *object, uint32_t element, tp_status status) {
  tp_flock *flock = (tp_flock *)object;
  tp_status role = status == TP_STATUS_ASLEEP ? TP_STATUS_SIMULATED : status;
  if (role == TP_STATUS_OUT && flock->role != role) take_out(flock, element);
  if (role == TP_STATUS_OUT || (flock->set.flags[tp_flock_point(flock, element)] & TP_POINT_PINNED)) return;
  if (role != flock->role && may_have(flock, role)) tp_flock_set_role(flock, role);
  if (status == TP_STATUS_ASLEEP) flock->set.rest_steps = TP_LONG_REST;
}
