#include "solver/direction/timeline.h"

#include "solver/core/tolerances/direction.h"
#include "solver/core/trigonometry.h"
#include "solver/model/animation.h"
#include "solver/model/track.h"

enum { MOST_LEGS = 256 }; // that a curve makes in a step; keys may make four times as many

static const tp_binding *position_binding(const tp_object *object) {
  return tp_animation_binding(object->animation, offsetof(tp_common_parameters, position));
}
static const tp_binding *rotation_binding(const tp_object *object) {
  return tp_animation_binding(object->animation, offsetof(tp_common_parameters, rotation));
}

tp_pose tp_timeline_pose(const tp_object *object, double time) {
  tp_dvec3 position = object->parameters->position;
  tp_rotation rotation = object->parameters->rotation;
  const tp_binding *moving = position_binding(object), *turning = rotation_binding(object);
  if (moving) tp_track_sample(&moving->track, moving->loops, time, &position, NULL);
  if (turning) tp_track_sample(&turning->track, turning->loops, time, &rotation, NULL);
  return (tp_pose){position, rotation.quaternion};
}

static void jump_position(void *context, const void *before, const void *after) {
  tp_pose *pose = context;
  pose->position = tp_dadd(tp_dsub(pose->position, *(const tp_dvec3 *)before), *(const tp_dvec3 *)after);
}

static void jump_rotation(void *context, const void *before, const void *after) {
  tp_pose *pose = context;
  tp_dquat left = tp_dquat_mul(pose->rotation, tp_dquat_inverse(((const tp_rotation *)before)->quaternion));
  pose->rotation = tp_dquat_mul(left, ((const tp_rotation *)after)->quaternion);
}

// Beyond rounding.
static bool differ(tp_pose a, tp_pose b) {
  tp_dquat turn = tp_dquat_mul(a.rotation, tp_dquat_inverse(b.rotation));
  return tp_dlength(tp_dsub(a.position, b.position)) > 1e-13 || fabs(turn.x) + fabs(turn.y) + fabs(turn.z) > 1e-13;
}

// A walk through one step, from knot to knot.
typedef struct knot_walk {
  const tp_object *object;
  const tp_binding *moving, *turning;
  double begin, end;
  double time; // of the last knot
  uint32_t tick;
  tp_pose pose;
  bool is_key;
} knot_walk;

// The pose at a time, after the jumps that are still to come in the step.
static tp_pose jumped(const knot_walk *at, double time) {
  tp_pose pose = tp_timeline_pose(at->object, time);
  if (at->moving) tp_track_visit_jumps(&at->moving->track, at->moving->loops, time, at->end, jump_position, &pose);
  if (at->turning) tp_track_visit_jumps(&at->turning->track, at->turning->loops, time, at->end, jump_rotation, &pose);
  return pose;
}

static knot_walk begin_walk(const tp_object *object, uint64_t step) {
  double rate = object->scene->settings.step_rate;
  knot_walk at = {
      object,        position_binding(object), rotation_binding(object), (double)step / rate, (double)(step + 1) / rate,
      .is_key = true};
  at.time = at.begin;
  at.pose = jumped(&at, at.begin);
  return at;
}

// At least the angle that a stretch of rotation turns through.
static double angle_of(const tp_stretch *stretch) {
  const tp_rotation *from = stretch->from, *to = stretch->to;
  if (!from->in_degrees || !to->in_degrees)
    return tp_dlength(tp_dquat_turn(tp_dquat_mul(to->quaternion, tp_dquat_inverse(from->quaternion))));
  tp_dvec3 degrees = tp_dsub(to->degrees, from->degrees);
  return (fabs(degrees.x) + fabs(degrees.y) + fabs(degrees.z)) * (TP_PI / 180);
}

// Lowers `end` to the track's next key, and raises `rate` to the legs a second that it needs until then.
static void heed(const knot_walk *at, const tp_binding *binding, double shortest, double *end, double *rate) {
  if (!binding) return;
  tp_stretch stretch = tp_track_stretch(&binding->track, binding->loops, at->time + shortest / 4);
  *end = tp_dmin(*end, stretch.end);
  if (!stretch.from) return;
  bool smooth = stretch.ease == TP_EASE_SMOOTH;
  double legs = binding == at->turning ? (smooth ? 1.5 : 1) * angle_of(&stretch) / TP_LEG_ANGLE : 0;
  *rate = tp_dmax(*rate, tp_dmax(legs, smooth ? TP_SMOOTH_LEGS : 0) / stretch.length);
}

// Goes on to the next knot, and gives the leg up to it.
static tp_leg walk_on(knot_walk *at) {
  double seconds = at->end - at->begin, shortest = seconds / MOST_LEGS, key = at->end, rate = 0;
  heed(at, at->moving, shortest, &key, &rate);
  heed(at, at->turning, shortest, &key, &rate);
  double legs = ceil((key - at->time) * tp_dmin(rate, 1 / shortest) - 1e-6);
  double time = tp_dmax(legs > 1 ? at->time + (key - at->time) / legs : key, at->time + shortest / 4);
  if (time > at->end - shortest / 8) time = at->end;
  tp_leg leg = {at->pose, jumped(at, time), 1 / (time - at->time)};
  at->time = time;
  at->tick = (uint32_t)floor((time - at->begin) / seconds * TP_STEP_TICKS + 0.5);
  at->pose = leg.to;
  at->is_key = legs <= 1 || time == at->end;
  return leg;
}

static tp_dvec3 turn_between(tp_pose from, tp_pose to) {
  if (!differ((tp_pose){.rotation = from.rotation}, (tp_pose){.rotation = to.rotation})) return (tp_dvec3){0};
  return tp_dquat_turn(tp_dquat_mul(to.rotation, tp_dquat_inverse(from.rotation)));
}

tp_dvec3 tp_leg_spin(const tp_leg *leg) { return tp_dscale(turn_between(leg->from, leg->to), leg->rate); }

tp_stride tp_timeline_stride(const tp_object *object, uint64_t step) {
  knot_walk at = begin_walk(object, step);
  tp_stride stride = {.from = at.pose, .to = at.pose, .step = step};
  stride.first = stride.last = (tp_leg){at.pose, at.pose, object->scene->settings.step_rate};
  if (!at.moving && !at.turning) return stride;
  stride.jumps = differ(tp_timeline_pose(object, at.begin), stride.from);
  tp_dvec3 turn = {0};
  for (; at.tick < TP_STEP_TICKS; stride.leg_count++) {
    tp_leg leg = walk_on(&at);
    if (!stride.leg_count) stride.first = leg;
    if (!differ(leg.from, leg.to)) continue;
    stride.last = leg;
    stride.moves = true;
    turn = tp_dadd(turn, turn_between(leg.from, leg.to));
  }
  stride.to = at.pose;
  if (!stride.moves) stride.from = stride.to;
  if (tp_dlength(turn) > 3) stride.winding = tp_dsub(turn, turn_between(stride.from, stride.to));
  return stride;
}

bool tp_timeline_path(const tp_object *object, const tp_stride *stride, tp_frame_path *path) {
  if (!TP_RESERVE(path->knots, stride->leg_count + 1)) return false;
  knot_walk at = begin_walk(object, stride->step);
  tp_dquat back = tp_dquat_inverse(at.pose.rotation);
  path->tick_seconds = (at.end - at.begin) / TP_STEP_TICKS;
  for (path->knots.count = 0;;) {
    tp_knot *knot = &path->knots.items[path->knots.count++];
    *knot = (tp_knot){at.pose.position, tp_dquat_mul(at.pose.rotation, back), .tick = at.tick, .is_key = at.is_key};
    if (at.tick == TP_STEP_TICKS) return true;
    tp_leg leg = walk_on(&at);
    knot->spin = tp_narrow(tp_leg_spin(&leg));
    tp_pose middle = jumped(&at, at.time - 0.5 / leg.rate);
    tp_dvec3 gained = tp_dsub(tp_dsub(leg.to.position, middle.position), tp_dsub(middle.position, leg.from.position));
    tp_dvec3 turned = tp_dsub(turn_between(middle, leg.to), turn_between(leg.from, middle));
    knot->acceleration = tp_narrow(tp_dscale(gained, 4 * leg.rate * leg.rate));
    knot->spin_rate = tp_narrow(tp_dscale(turned, 4 * leg.rate * leg.rate));
  }
}

// A smooth stretch starts and ends at rest, so only a linear one makes a corner.
static bool has_corner(const knot_walk *at, const tp_binding *binding) {
  if (!binding) return false;
  double near = (at->end - at->begin) / MOST_LEGS / 4;
  tp_stretch before = tp_track_stretch(&binding->track, binding->loops, at->time - near);
  tp_stretch after = tp_track_stretch(&binding->track, binding->loops, at->time + near);
  return before.end <= at->time + near &&
         ((before.from && before.ease == TP_EASE_LINEAR) || (after.from && after.ease == TP_EASE_LINEAR));
}

// At step 0 the timeline has always moved as it does then.
void tp_timeline_visit_bends(const tp_object *object, tp_bend_visitor *visit, void *context) {
  uint64_t step = object->scene->step;
  knot_walk at = begin_walk(object, step ? step - 1 : 0);
  tp_bend bend = {.before = walk_on(&at)};
  while (step && at.tick < TP_STEP_TICKS) bend.before = walk_on(&at);
  for (at = begin_walk(object, step); at.tick < TP_STEP_TICKS; bend.before = bend.after) {
    bend.tick = at.tick;
    bend.time = (float)(at.time - at.begin);
    bend.is_corner = has_corner(&at, at.moving) || has_corner(&at, at.turning);
    bend.after = walk_on(&at);
    visit(context, &bend);
  }
}

tp_stride tp_timeline_last_stride(const tp_object *object) {
  return tp_timeline_stride(object, object->scene->step ? object->scene->step - 1 : 0);
}

bool tp_timeline_is_keyed(const tp_common_parameters *parameters) {
  return tp_find_track(parameters, "position") || tp_find_track(parameters, "rotation");
}
