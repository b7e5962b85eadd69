#include "solver/rigid/path.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/direction.h"
#include "solver/core/tolerances/step.h"
#include "solver/core/trigonometry.h"
#include "solver/rigid/broad_phase.h"

enum { MOST_STEADY_LEGS = 64 };

const tp_knot *tp_path_leg(const tp_frame_path *path, uint32_t tick) {
  TP_ASSERT(path->knots.count >= 2);
  uint32_t low = 0, high = path->knots.count - 1;
  while (high - low > 1) {
    uint32_t middle = (low + high) / 2;
    if (path->knots.items[middle].tick <= tick)
      low = middle;
    else
      high = middle;
  }
  return &path->knots.items[low];
}

static tp_dvec3 carried(const tp_frame_path *path, const tp_knot *knot, tp_dvec3 point) {
  return tp_dadd(knot->origin, tp_drotate(knot->turn, tp_dsub(point, path->knots.items[0].origin)));
}

tp_dvec3 tp_path_center(const tp_frame_path *path, tp_dvec3 center, uint32_t tick) {
  const tp_knot *leg = tp_path_leg(path, tick);
  return tp_dlerp(carried(path, leg, center), carried(path, leg + 1, center),
                  (double)(tick - leg->tick) / (leg[1].tick - leg->tick));
}

tp_quat tp_path_rotation(const tp_frame_path *path, tp_quat rotation, uint32_t tick) {
  const tp_knot *leg = tp_path_leg(path, tick);
  tp_dquat further = tp_dquat_from_turn(tp_dscale(tp_widen(leg->spin), (tick - leg->tick) * path->tick_seconds));
  return tp_quat_narrow(tp_dquat_mul(tp_dquat_mul(further, leg->turn), tp_quat_widen(rotation)));
}

void tp_path_velocities(const tp_frame_path *path, tp_dvec3 center, uint32_t from, uint32_t to, tp_vec3 *velocity,
                        tp_vec3 *spin) {
  const tp_knot *leg = tp_path_leg(path, from);
  if (to <= leg[1].tick) {
    from = leg->tick;
    to = leg[1].tick;
  }
  tp_dvec3 way = tp_dsub(tp_path_center(path, center, to), tp_path_center(path, center, from));
  *velocity = tp_narrow(tp_dscale(way, 1 / ((to - from) * path->tick_seconds)));
  *spin = (tp_vec3){0};
  for (; leg->tick < to; leg++) {
    uint32_t ticks = (leg[1].tick < to ? leg[1].tick : to) - (leg->tick > from ? leg->tick : from);
    *spin = tp_add_scaled(*spin, leg->spin, (float)ticks / (float)(to - from));
  }
}

tp_path_curve tp_path_curve_at(const tp_body *body, tp_dvec3 center, uint32_t tick) {
  if (body->kind == TP_BODY_GHOST) return (tp_path_curve){0};
  const tp_frame_path *path = body->properties->path;
  const tp_knot *leg = tp_path_leg(path, tick);
  tp_dvec3 arms =
      tp_dadd(tp_dsub(carried(path, leg, center), leg->origin), tp_dsub(carried(path, leg + 1, center), leg[1].origin));
  tp_vec3 arm = tp_narrow(tp_dscale(arms, 0.5));
  tp_vec3 acceleration =
      tp_add(tp_add(leg->acceleration, tp_cross(leg->spin_rate, arm)), tp_cross(leg->spin, tp_cross(leg->spin, arm)));
  float past = (float)((tick - leg->tick) * path->tick_seconds),
        left = (float)((leg[1].tick - tick) * path->tick_seconds);
  float square = -past * left / 2, seconds = (past - left) / 2;
  return (tp_path_curve){tp_scale(acceleration, square),
                         tp_scale(leg->spin_rate, square),
                         tp_scale(acceleration, seconds),
                         tp_scale(leg->spin_rate, seconds),
                         acceleration,
                         leg->spin_rate};
}

uint32_t tp_body_steady_until(const tp_body *body, float step_seconds, uint32_t tick) {
  if (body->on_path) return tp_path_leg(body->properties->path, tick)[1].tick;
  float angle = body->solid->collider.spin_radius > 0 ? tp_length(body->spin) * step_seconds : 0;
  uint32_t legs = 1 + (uint32_t)tp_min(angle / TP_PASS_SPIN_ANGLE, MOST_STEADY_LEGS - 1);
  uint32_t end = tick + (TP_STEP_TICKS + legs - 1) / legs;
  return end < TP_STEP_TICKS ? end : TP_STEP_TICKS;
}

tp_body tp_body_at_tick(const tp_body *body, float step_seconds, uint32_t tick) {
  tp_body later = *body;
  if (body->on_path) {
    const tp_frame_path *path = body->properties->path;
    later.center = tp_path_center(path, body->center, tick);
    later.rotation = tp_path_rotation(path, body->rotation, tick);
    tp_path_velocities(path, body->center, tick, tick, &later.velocity, &later.spin);
    return later;
  }
  float seconds = step_seconds * ((float)tick / TP_STEP_TICKS);
  tp_dquat turn = tp_dquat_from_turn(tp_dscale(tp_widen(body->spin), seconds));
  later.center = tp_dadd_scaled(body->center, tp_widen(body->velocity), seconds);
  later.rotation = tp_quat_narrow(tp_dquat_mul(turn, tp_quat_widen(body->rotation)));
  return later;
}

static bool is_steady(const tp_body *body, const tp_frame_path *path) {
  float radius = body->solid->endless ? 1 : body->solid->collider.outer_radius;
  float allowed = TP_STEADY_PATH_SHARE * (tp_length(body->velocity) + tp_length(body->spin) * radius);
  for (const tp_knot *leg = path->knots.items; leg->tick < TP_STEP_TICKS; leg++) {
    tp_dvec3 way = tp_dsub(carried(path, leg + 1, body->center), carried(path, leg, body->center));
    tp_vec3 velocity = tp_narrow(tp_dscale(way, 1 / ((leg[1].tick - leg->tick) * path->tick_seconds)));
    if (tp_length(tp_sub(velocity, body->velocity)) + tp_length(tp_sub(leg->spin, body->spin)) * radius > allowed)
      return false;
  }
  return true;
}

static tp_box swept_bounds(const tp_body *body, const tp_frame_path *path) {
  if (body->solid->endless) return tp_body_box(body);
  tp_box bounds = TP_BOX_EMPTY;
  tp_body posed = *body;
  for (const tp_knot *leg = path->knots.items; leg->tick < TP_STEP_TICKS; leg++) {
    posed.center = carried(path, leg, body->center);
    posed.rotation = tp_quat_narrow(tp_dquat_mul(leg->turn, tp_quat_widen(body->rotation)));
    posed.spin = leg->spin;
    float reach = tp_body_turning_reach(&posed, (float)((leg[1].tick - leg->tick) * path->tick_seconds));
    tp_vec3 way = tp_narrow(tp_dsub(carried(path, leg + 1, body->center), posed.center));
    bounds = tp_box_union(bounds, tp_box_sweep(tp_box_expand(tp_body_box(&posed), reach), way));
  }
  return tp_box_expand(bounds, body->solid->margin / 2);
}

// By more than the rounding of its velocity.
static bool accelerates(const tp_body *body) {
  float radius = body->solid->endless ? 1 : body->solid->collider.outer_radius;
  float least = TP_CURVED_PATH_SHARE * (tp_length(body->velocity) + tp_length(body->spin) * radius);
  tp_path_curve curve = tp_path_curve_at(body, body->center, 0);
  return tp_length(curve.velocity) + tp_length(curve.spin) * radius > least;
}

void tp_body_take_path(tp_body *body, const tp_frame_path *path, bool bears) {
  body->on_path = is_steady(body, path) ? bears && accelerates(body) : path->knots.count > 2;
  if (body->on_path) body->bounds = swept_bounds(body, path);
}
