#include "solver/types/point_object/point_object.h"

#include <string.h>

tp_point_object *tp_as_point_object(const tp_object *object) {
  const tp_object_operations *operations = tp_operations(object);
  return operations->pull == tp_point_object_pull ? (tp_point_object *)object : NULL;
}

bool tp_point_object_reserve(tp_object *object, const void *parameters, const tp_model *model) {
  (void)parameters;
  tp_point_object *point_object = (tp_point_object *)object;
  return tp_context_system(object->scene, &tp_point_system) &&
         tp_point_set_reserve(&point_object->set, model->element_count) &&
         TP_RESERVE(point_object->offsets, model->element_count);
}

static tp_body_kind kind_of(const tp_point_set *set, tp_status role) {
  if (!set->solid) return role == TP_STATUS_GHOST ? TP_BODY_GHOST : TP_BODY_ABSENT;
  if (set->free) return TP_BODY_DYNAMIC;
  return set->armed ? TP_BODY_ARMED : role == TP_STATUS_STATIC ? TP_BODY_STATIC : TP_BODY_DRIVEN;
}

void tp_point_object_set_role(tp_point_object *point_object, tp_status role) {
  tp_point_set *set = &point_object->set;
  const tp_direction *direction = point_object->configuration.direction;
  point_object->role = role;
  set->free = role == TP_STATUS_SIMULATED || (role == TP_STATUS_RETURNING && direction->transition.physical);
  set->solid = role != TP_STATUS_GHOST && role != TP_STATUS_OUT && (role != TP_STATUS_RETURNING || set->free);
  set->armed = role == TP_STATUS_WAITING && direction->trigger == TP_TRIGGER_COLLISION;
  set->kind = kind_of(set, role);
  set->asleep &= role == TP_STATUS_SIMULATED;
  if (role == TP_STATUS_STATIC || role == TP_STATUS_OUT) {
    memset(set->velocities, 0, set->count * sizeof *set->velocities);
    set->driven = false;
  }
  tp_context_mark_moved(&point_object->object);
}

static tp_status assigned_role(const tp_point_object *point_object) {
  static const tp_status by_mode[] = {TP_STATUS_WAITING, TP_STATUS_ANIMATED, TP_STATUS_STATIC, TP_STATUS_GHOST};
  return by_mode[point_object->configuration.direction->mode];
}

// A point that is pinned in mid-run keeps its offset from the timeline.
static void read_masses_and_pins(tp_point_object *point_object, bool fresh) {
  enum { WANTED = 1 << 7 };
  tp_point_set *set = &point_object->set;
  const tp_list *pinned = &point_object->configuration.direction->pinned;
  tp_pose timeline = tp_timeline_pose(&point_object->object, tp_context_time(point_object->object.scene));
  for (uint32_t i = 0; i < pinned->count; i++)
    set->flags[tp_point_object_point(point_object, tp_chosen(pinned, i))] |= WANTED;
  for (uint32_t i = 0; i < set->count; i++) {
    double mass = point_object->configuration.mass(&point_object->object, i);
    set->masses[i] = mass > 0 ? (float)tp_dclamp(mass, 1e-12, 1e20) : 0;
    bool pins = (set->flags[i] & WANTED) || mass == 0;
    if (pins && !fresh && set->free && !(set->flags[i] & TP_POINT_PINNED))
      tp_point_object_hold_offset(point_object, i, timeline);
    set->flags[i] = (uint8_t)((set->flags[i] & ~(WANTED | TP_POINT_PINNED)) | (pins ? TP_POINT_PINNED : 0));
  }
}

static void start(tp_point_object *point_object) {
  tp_point_set *set = &point_object->set;
  set->count = point_object->object.element_count;
  for (uint32_t i = 0; i < set->count; i++) {
    set->flags[i] = tp_point_object_point(point_object, i) == i ? 0 : TP_POINT_ABSENT;
    point_object->offsets.items[i] = (tp_vec3){0};
    set->sleep_links[i] = 0;
  }
  point_object->peak = (tp_peak){0};
  point_object->returning = set->rest_steps = set->sleeping_count = set->clock = 0;
  set->tangled = false;
  read_masses_and_pins(point_object, true);
  tp_point_object_set_role(point_object, assigned_role(point_object));
  tp_point_object_put(point_object, true);
  const tp_list *statuses = &point_object->configuration.direction->initial_state.status;
  for (uint32_t i = 0; i < statuses->count && point_object->role == TP_STATUS_WAITING; i++)
    if (((const int *)statuses->items)[i] == TP_STATUS_OUT)
      tp_point_object_resume(&point_object->object, i, TP_STATUS_OUT);
}

// After a change of mode in mid-run.
static void recast(tp_point_object *point_object) {
  tp_status was = point_object->role, role = assigned_role(point_object);
  bool loose = was == TP_STATUS_SIMULATED || was == TP_STATUS_RETURNING || was == TP_STATUS_OUT;
  if (role == TP_STATUS_WAITING && loose) role = was == TP_STATUS_OUT ? was : TP_STATUS_SIMULATED;
  if (role == TP_STATUS_ANIMATED && (loose || was == TP_STATUS_STATIC) &&
      point_object->configuration.direction->transition.time > 0)
    role = TP_STATUS_RETURNING;
  tp_point_object_set_role(point_object, role);
  if (role == was || role == TP_STATUS_SIMULATED) return;
  point_object->peak = (tp_peak){0};
  point_object->returning = 0;
  tp_pose timeline = tp_timeline_pose(&point_object->object, tp_context_time(point_object->object.scene));
  for (uint32_t i = 0; i < point_object->set.count; i++) {
    if (was == TP_STATUS_OUT && tp_point_object_point(point_object, i) == i)
      point_object->set.flags[i] &= (uint8_t)~TP_POINT_ABSENT;
    if (role == TP_STATUS_ANIMATED || role == TP_STATUS_GHOST)
      point_object->offsets.items[i] = (tp_vec3){0};
    else
      tp_point_object_hold_offset(point_object, i, timeline);
  }
  tp_point_object_put(point_object, false);
}

static void take_configuration(tp_point_object *point_object, const tp_point_object_configuration *configuration) {
  const tp_direction *direction = configuration->direction;
  point_object->configuration = *configuration;
  point_object->first_pose = tp_timeline_pose(&point_object->object, 0);
  point_object->set.hooks = configuration->hooks;
  point_object->set.loose = configuration->loose;
  point_object->set.order = point_object->object.serial;
  point_object->set.radius = (float)configuration->radius;
  point_object->set.properties =
      (tp_body_properties){.owner = &point_object->object,
                           .friction = (float)configuration->friction,
                           .static_friction = (float)configuration->friction,
                           .friction_combine = TP_COMBINE_DEFAULT,
                           .bounce_combine = TP_COMBINE_DEFAULT,
                           // Points have no spin, so only an angular threshold of 0 is out of their reach.
                           .sleep_linear = direction->sleep.angular > 0 ? (float)direction->sleep.linear : 0,
                           .sleep_time = (float)direction->sleep.time,
                           .trigger_speed = (float)direction->trigger_speed,
                           .layer = configuration->layering->layer,
                           .collides_with = configuration->layering->collides_with,
                           .report_contacts = configuration->layering->report_contacts};
}

static void go_on(tp_point_object *point_object, const tp_change *change) {
  if (change->effects & (TP_EFFECT_DIRECTION | TP_EFFECT_MASS | TP_EFFECT_MODEL))
    read_masses_and_pins(point_object, false);
  if (change->effects & TP_EFFECT_DIRECTION) recast(point_object);
  uint32_t moving = TP_EFFECT_MODEL | TP_EFFECT_KEYS | TP_EFFECT_ENABLED | TP_EFFECT_DIRECTION;
  if (change->effects & (moving | (change->keyed ? 0 : TP_EFFECT_POSE)))
    tp_point_object_put(point_object, point_object->role == TP_STATUS_STATIC &&
                                          (change->effects & (TP_EFFECT_POSE | TP_EFFECT_MODEL)) &&
                                          !tp_timeline_is_keyed(point_object->object.parameters));
  tp_point_set_wake(&point_object->set, tp_point_object_world(point_object));
}

bool tp_point_object_update(tp_point_object *point_object, const tp_change *change,
                            const tp_point_object_configuration *configuration) {
  tp_object *object = &point_object->object;
  take_configuration(point_object, configuration);
  if (!(change->effects & ~(uint32_t)TP_EFFECT_LOOK)) return false;
  bool fresh = change->restart || point_object->set.count != object->element_count;
  if (fresh)
    start(point_object);
  else
    go_on(point_object, change);
  if (object->parameters->enabled)
    tp_points_add(tp_context_points(object->scene), &point_object->set);
  else
    tp_points_remove(tp_context_points(object->scene), &point_object->set);
  tp_point_object_fire_timer(point_object, fresh);
  tp_context_engage(object);
  return fresh;
}

void tp_point_object_leave(tp_object *object) {
  tp_point_set *set = &((tp_point_object *)object)->set;
  if (set->listed) tp_points_remove(tp_context_points(object->scene), set);
  set->count = 0;
}

void tp_point_object_release(tp_object *object) {
  tp_point_set_free(&((tp_point_object *)object)->set);
  TP_RELEASE(((tp_point_object *)object)->offsets);
}

size_t tp_point_object_bytes(const tp_object *object) {
  return tp_point_set_bytes(&((const tp_point_object *)object)->set) +
         TP_BYTES(((const tp_point_object *)object)->offsets);
}

static void take_out(tp_point_object *point_object, uint32_t point) {
  tp_point_set *set = &point_object->set;
  if (!point_object->configuration.loose) tp_point_object_set_role(point_object, TP_STATUS_OUT);
  for (uint32_t i = point_object->configuration.loose ? point : 0;
       i < (point_object->configuration.loose ? point + 1 : set->count); i++) {
    set->flags[i] |= TP_POINT_ABSENT;
    set->velocities[i] = (tp_vec3){0};
  }
  set->bounded = false;
}

void tp_point_object_stopped(tp_point_set *set, uint32_t point, tp_event_type reason) {
  take_out(tp_point_set_owner(set), point);
  tp_context_raise(set->properties.owner, reason, point);
}

// Whether the parameters let it have that role.
static bool may_have(const tp_point_object *point_object, tp_status role) {
  tp_status assigned = assigned_role(point_object);
  return role == assigned || role == TP_STATUS_OUT || (role == TP_STATUS_SIMULATED && assigned == TP_STATUS_WAITING) ||
         (role == TP_STATUS_RETURNING && assigned == TP_STATUS_ANIMATED);
}

void tp_point_object_transfer(tp_object *object, tp_archive *archive) {
  tp_point_object *point_object = (tp_point_object *)object;
  tp_status role = tp_archive_number(archive, point_object->role, TP_STATUS_COUNT);
  if (tp_archive_loads(archive) && tp_archive_require(archive, may_have(point_object, role)))
    tp_point_object_set_role(point_object, role);
  TP_ARCHIVE_BYTES(archive, point_object->returning);
  TP_ARCHIVE_FLOATS(archive, point_object->peak);
  tp_point_set_transfer(&point_object->set, archive);
  for (uint32_t i = 0; i < point_object->set.count; i++)
    if (role != TP_STATUS_SIMULATED || (point_object->set.flags[i] & TP_POINT_PINNED))
      TP_ARCHIVE_FLOATS(archive, point_object->offsets.items[i]);
}

void tp_point_object_resume(tp_object *object, uint32_t element, tp_status status) {
  tp_point_object *point_object = (tp_point_object *)object;
  tp_status role = status == TP_STATUS_ASLEEP ? TP_STATUS_SIMULATED : status;
  if (role == TP_STATUS_OUT && point_object->role != role) take_out(point_object, element);
  if (role == TP_STATUS_OUT ||
      (point_object->set.flags[tp_point_object_point(point_object, element)] & TP_POINT_PINNED))
    return;
  if (role != point_object->role && may_have(point_object, role)) tp_point_object_set_role(point_object, role);
  if (status == TP_STATUS_ASLEEP) point_object->set.rest_steps = TP_LONG_REST;
}
