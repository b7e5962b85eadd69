#include "solver/types/point_object/point_object.h"

static tp_status status_of(const tp_point_object *point_object, uint32_t point) {
  uint8_t flags = point_object->set.flags[point];
  if (!point_object->object.parameters->enabled) return TP_STATUS_DISABLED;
  if (flags & TP_POINT_ABSENT) return TP_STATUS_OUT;
  if ((flags & TP_POINT_PINNED) && tp_point_object_role(point_object) != TP_STATUS_GHOST &&
      tp_point_object_role(point_object) != TP_STATUS_STATIC)
    return TP_STATUS_ANIMATED;
  if (flags & TP_POINT_HELD) return TP_STATUS_SUPPORTED;
  return point_object->set.asleep || (flags & TP_POINT_ASLEEP) ? TP_STATUS_ASLEEP : tp_point_object_role(point_object);
}

void tp_point_object_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values) {
  const tp_point_object *point_object = (const tp_point_object *)object;
  const tp_point_set *set = &point_object->set;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t point = tp_point_object_point(point_object, first + i);
    tp_dvec3 velocity = object->parameters->enabled ? tp_widen(set->velocities[point]) : (tp_dvec3){0};
    switch (channel) {
    case TP_CHANNEL_POSITION: ((tp_dvec3 *)values)[i] = set->positions[point]; break;
    case TP_CHANNEL_VELOCITY: ((tp_dvec3 *)values)[i] = velocity; break;
    case TP_CHANNEL_ENERGY:
      values[i] = tp_dmin(set->masses[first + i] * tp_ddot(velocity, velocity) / 2, FLT_MAX);
      break;
    default: values[i] = status_of(point_object, point);
    }
  }
}

// Others may sleep on a point that is held, and are not of its group.
static void wake_chosen(tp_point_object *point_object, const tp_list *elements) {
  bool all = !elements->given;
  for (uint32_t i = 0; i < elements->count; i++) {
    uint32_t point = tp_point_object_point(point_object, tp_chosen(elements, i));
    tp_point_wake(&point_object->set, point, tp_point_object_world(point_object));
    all |= point_object->set.flags[point];
  }
  if (all) tp_point_set_wake(&point_object->set, tp_point_object_world(point_object));
}

void tp_point_object_trigger(tp_object *object, const tp_list *elements) {
  if (tp_chosen_count(elements, 1)) tp_director_trigger(object, 0, tp_chosen(elements, 0));
}

void tp_point_object_on_impact(tp_point_set *set, const tp_point_hit *hit) {
  tp_object *object = set->properties.owner;
  if (tp_director_hand_over(object, 0))
    tp_world_raise(&object->scene->world, (tp_event){TP_EVENT_TRIGGER, true, object, hit->by, hit->point,
                                                     hit->by_element, hit->speed, set->positions[hit->point], 0});
}

static void place_positions(tp_point_object *point_object, const tp_placement *placement, uint32_t count) {
  tp_point_set *set = &point_object->set;
  tp_pose group = tp_group_pose(&point_object->object, &placement->elements);
  tp_pose timeline = tp_timeline_pose(&point_object->object, tp_context_time(point_object->object.scene));
  // A point moves once, though it may be chosen twice. Between steps, `attached_bodies` is free to note which choice
  // counts.
  for (uint32_t i = 0; i < count; i++)
    set->attached_bodies[tp_point_object_point(point_object, tp_chosen(&placement->elements, i))] = i;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t point = tp_point_object_point(point_object, tp_chosen(&placement->elements, i));
    if (set->attached_bodies[point] != i) continue;
    tp_pose pose = {set->positions[point], TP_DQUAT_IDENTITY};
    set->positions[point] = tp_placed_pose(placement, i, count, group, pose).position;
    if (point_object->configuration.direction->mode == TP_MODE_DYNAMIC) set->flags[point] &= (uint8_t)~TP_POINT_ABSENT;
    tp_point_object_hold_offset(point_object, point, timeline);
  }
  if (count) tp_director_placed(&point_object->object, 0);
  set->bounded = false;
}

void tp_point_object_place(tp_object *object, const tp_placement *placement) {
  tp_point_object *point_object = (tp_point_object *)object;
  tp_point_set *set = &point_object->set;
  uint32_t count = tp_chosen_count(&placement->elements, object->element_count);
  wake_chosen(point_object, &placement->elements);
  if (placement->position.given || placement->rotation.given) place_positions(point_object, placement, count);
  tp_dvec3 middle = tp_group_pose(object, &placement->elements).position;
  bool spins = placement->angular_velocity.given && placement->angular_velocity.count == 1;
  for (uint32_t i = 0; i < count && (spins || placement->velocity.given); i++) {
    uint32_t point = tp_point_object_point(point_object, tp_chosen(&placement->elements, i));
    tp_dvec3 velocity = placement->velocity.given ? tp_placed_vector(&placement->velocity, i) : (tp_dvec3){0};
    if (spins)
      velocity = tp_dadd(velocity, tp_dcross(tp_placed_vector(&placement->angular_velocity, 0),
                                             tp_dsub(set->positions[point], middle)));
    if (tp_point_is_free(set, point)) set->velocities[point] = tp_narrow(velocity);
  }
}

// The spin that an angular impulse gives a rigid body whose inertia has these columns. Points in a line cannot take one
// about that line, so the inertia is raised a little.
static tp_dvec3 spin_from(tp_dvec3 columns[3], tp_dvec3 angular) {
  double least = 1e-9 * (columns[0].x + columns[1].y + columns[2].z);
  columns[0].x += least;
  columns[1].y += least;
  columns[2].z += least;
  tp_dvec3 x = tp_dcross(columns[1], columns[2]), y = tp_dcross(columns[2], columns[0]);
  double determinant = tp_ddot(columns[0], x);
  if (!(determinant > 0)) return (tp_dvec3){0};
  tp_dvec3 spin = {tp_ddot(x, angular), tp_ddot(y, angular), tp_ddot(tp_dcross(columns[0], columns[1]), angular)};
  return tp_dscale(spin, 1 / determinant);
}

#define EACH_PUSHED(point) \
  for (uint32_t i = 0, point; i < count; i++) \
    if (point = push->elements.given ? tp_point_object_point(point_object, tp_chosen(&push->elements, i)) : i, \
        tp_point_is_free(set, point))

// The chosen points take the push as one rigid body would.
void tp_point_object_push(tp_object *object, const tp_push *push) {
  tp_point_object *point_object = (tp_point_object *)object;
  tp_point_set *set = &point_object->set;
  uint32_t count = tp_chosen_count(&push->elements, object->element_count);
  wake_chosen(point_object, &push->elements);
  double mass = 0;
  tp_dvec3 center = {0}, inertia[3] = {{0}};
  EACH_PUSHED(point) {
    mass += set->masses[point];
    center = tp_dlerp(center, set->positions[point], set->masses[point] / mass);
  }
  EACH_PUSHED(point) {
    tp_dvec3 arm = tp_dsub(set->positions[point], center);
    for (int axis = 0; axis < 3; axis++) {
      tp_dvec3 swing = tp_dcross((tp_dvec3){axis == 0, axis == 1, axis == 2}, arm);
      inertia[axis] = tp_dadd_scaled(inertia[axis], tp_dcross(arm, swing), set->masses[point]);
    }
  }
  uint32_t pushed = 0, present = 0;
  EACH_PUSHED(point) pushed++;
  for (uint32_t i = 0; set->hooks->inertia && i < set->count; i++) present += !(set->flags[i] & TP_POINT_ABSENT);
  if (set->hooks->inertia && pushed >= present) set->hooks->inertia(set, center, inertia);
  tp_dvec3 angular = push->angular_impulse;
  if (tp_given(push->point.x)) angular = tp_dadd(angular, tp_dcross(tp_dsub(push->point, center), push->impulse));
  const tp_dvec3 spin = spin_from(inertia, angular), most = {1e14, 1e14, 1e14};
  EACH_PUSHED(point) {
    tp_dvec3 velocity = tp_dadd_scaled(tp_widen(set->velocities[point]), push->impulse, 1 / mass);
    velocity = tp_dadd(velocity, tp_dcross(spin, tp_dsub(set->positions[point], center)));
    set->velocities[point] = tp_narrow(tp_dlowest(tp_dhighest(velocity, tp_dneg(most)), most));
  }
}

// One light point could not lift the rest, so a grab leads it by its velocity, and holds it as a pin for the step.
void tp_point_object_pull(tp_object *object, const tp_grab *grab, const tp_step_context *step, tp_motion *motion) {
  (void)motion;
  tp_point_object *point_object = (tp_point_object *)object;
  tp_point_set *set = &point_object->set;
  uint32_t point = tp_point_object_point(point_object, grab->element);
  if (!set->free || (set->flags[point] & ~TP_POINT_ASLEEP)) return;
  tp_point_wake(set, point, step->world);
  if (!set->active) return;
  tp_vec3 error = tp_narrow(tp_dsub(grab->target, tp_dadd(set->positions[point], grab->point)));
  error = tp_grab_reach(error, tp_point_object_size(point_object));
  float rate = (float)(TP_PI * TP_GRAB_HERTZ);
  set->velocities[point] = tp_scale(error, rate / (1 + rate * step->seconds));
  set->flags[point] |= TP_POINT_LED;
}
