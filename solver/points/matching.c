#include "solver/points/matching.h"

#include "solver/core/trigonometry.h"

enum { MAX_TURNS = 16 };

// Newton's step where the fit is near a best one, and otherwise that of Müller and others 2016.
static tp_dvec3 better_turn(const tp_dvec3 moments[3], tp_dquat rotation) {
  tp_dvec3 torque = {0}, rows[3] = {{0}};
  double agreement = 0, size = 1e-300;
  for (int i = 0; i < 3; i++) {
    tp_dvec3 axis = tp_drotate(rotation, (tp_dvec3){i == 0, i == 1, i == 2});
    torque = tp_dadd(torque, tp_dcross(axis, moments[i]));
    agreement += tp_ddot(axis, moments[i]);
    size += tp_dlength(moments[i]);
    for (int j = 0; j < 3; j++)
      rows[j] = tp_dadd_scaled(tp_dadd_scaled(rows[j], axis, -tp_dcomponent(moments[i], j) / 2), moments[i],
                               -tp_dcomponent(axis, j) / 2);
  }
  rows[0].x += agreement + 1e-4 * size;
  rows[1].y += agreement + 1e-4 * size;
  rows[2].z += agreement + 1e-4 * size;
  tp_dvec3 x = tp_dcross(rows[1], rows[2]), y = tp_dcross(rows[2], rows[0]), z = tp_dcross(rows[0], rows[1]);
  double determinant = tp_ddot(rows[0], x);
  tp_dvec3 turn = tp_dscale((tp_dvec3){tp_ddot(x, torque), tp_ddot(y, torque), tp_ddot(z, torque)}, 1 / determinant);
  bool sound = rows[0].x > 0 && z.z > 0 && determinant > 0 && tp_ddot(turn, turn) < 0.5;
  return sound ? turn : tp_dscale(torque, 1 / size);
}

typedef struct fit {
  tp_vec3 center, goal_center;
  tp_mat3 axes;
  float swelling;
} fit;

static fit fit_goals(tp_matching *matching, const tp_point_row *rows, uint32_t count) {
  tp_dvec3 center = {0}, goal_center = {0}, moments[3] = {{0}};
  double total = 0, spread = 0, agreement = 0;
  for (uint32_t i = 0; i < count; i++) {
    const tp_match *point = &matching->points.items[i];
    tp_dvec3 at = tp_dscale(tp_widen(rows[i].at), point->weight), goal = tp_widen(point->goal);
    total += point->weight;
    center = tp_dadd(center, at);
    goal_center = tp_dadd_scaled(goal_center, goal, point->weight);
    spread += point->weight * tp_ddot(goal, goal);
    for (int j = 0; j < 3; j++) moments[j] = tp_dadd_scaled(moments[j], at, tp_dcomponent(goal, j));
  }
  goal_center = tp_dscale(goal_center, 1 / total);
  spread -= total * tp_ddot(goal_center, goal_center);
  for (int j = 0; j < 3; j++) moments[j] = tp_dadd_scaled(moments[j], center, -tp_dcomponent(goal_center, j));
  for (int i = 0; i < MAX_TURNS; i++) {
    tp_dvec3 turn = better_turn(moments, matching->rotation);
    if (!(tp_ddot(turn, turn) > 1e-17)) break;
    matching->rotation = tp_dquat_normalize(tp_dquat_mul(tp_dquat_from_turn(turn), matching->rotation));
  }
  for (int j = 0; j < 3; j++)
    agreement += tp_ddot(tp_drotate(matching->rotation, (tp_dvec3){j == 0, j == 1, j == 2}), moments[j]);
  return (fit){tp_narrow(tp_dscale(center, 1 / total)), tp_narrow(goal_center),
               tp_mat3_from_quat(tp_quat_narrow(matching->rotation)),
               spread > 1e-12 * total ? (float)(agreement / spread - 1) : 0};
}

// Points weigh in the fit as hard as they are pulled, so that the pulls add up to no force and no torque.
static bool weigh(tp_matching *matching, const tp_point_set *set, float seconds) {
  double total = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    tp_match *point = &matching->points.items[i];
    float reach = seconds * (seconds * point->stiffness + 2 * point->damping * sqrtf(point->stiffness));
    point->pull = set->rows[i].inverse_mass > 0 ? reach / (1 + reach) : 0;
    point->weight = (double)point->pull * set->masses[i];
    point->goal = tp_add(point->natural, point->plastic);
    total += point->weight;
  }
  for (uint32_t i = 0; i < set->count; i++)
    if (set->flags[i] == TP_POINT_PINNED) matching->points.items[i].weight = total;
  return total > 0;
}

void tp_matching_project(tp_matching *matching, tp_point_set *set, const tp_pass *pass) {
  float seconds = pass->substep_seconds;
  if (!weigh(matching, set, seconds)) return;
  // The damper acts as a second spring, to the shape at the start of the substep.
  fit before = fit_goals(matching, set->previous, set->count);
  for (uint32_t i = 0; i < set->count; i++) {
    tp_match *point = &matching->points.items[i];
    if (point->weight == 0) continue;
    tp_vec3 seen = tp_mat3_apply_transposed(before.axes, tp_sub(set->previous[i].at, before.center));
    tp_vec3 stray = tp_sub(seen, tp_sub(point->goal, before.goal_center));
    float distance = tp_length(stray), damper = 2 * point->damping * sqrtf(point->stiffness);
    tp_vec3 yielded = tp_scale(stray, point->pull > 0 && distance > point->give ? 1 - point->give / distance : 0);
    point->plastic = tp_add(point->plastic, yielded);
    point->goal =
        tp_add(point->goal, tp_lerp(yielded, stray, damper / (damper + seconds * point->stiffness + FLT_MIN)));
  }
  fit now = fit_goals(matching, set->rows, set->count);
  for (uint32_t i = 0; i < set->count; i++) {
    const tp_match *point = &matching->points.items[i];
    if (point->pull == 0) continue;
    tp_vec3 arm = tp_mat3_apply(now.axes, tp_sub(point->goal, now.goal_center));
    tp_vec3 at = tp_add_scaled(set->rows[i].at, arm, -matching->volume * now.swelling);
    set->rows[i].at = tp_lerp(at, tp_add(now.center, arm), point->pull);
  }
}
