#include "solver/types/joint/check.h"

#include "solver/types/joint/anchors.h"
#include "solver/types/joint/rows.h"

#include <string.h>

#define KIND(name) (1u << TP_JOINT_##name)

// Whether the parameter, or a member of it, has keys.
static bool is_keyed(const tp_common_parameters *common, const char *path) {
  const tp_track *tracks = common->keys.items;
  for (uint32_t i = 0; i < common->keys.count; i++) {
    size_t length = strlen(path);
    if (strncmp(tracks[i].path, path, length) == 0 && (!tracks[i].path[length] || tracks[i].path[length] == '.'))
      return true;
  }
  return false;
}

static bool check_kind(const tp_joint_parameters *p, tp_error *error) {
  const struct {
    const char *name;
    bool given;
    uint32_t kinds;
    const char *owners;
  } uses[] = {
      {"axis", tp_given(p->axis.x), KIND(BALL) | KIND(HINGE) | KIND(SLIDER), "ball, hinge and slider"},
      {"limits", p->limits.form >= 0, KIND(HINGE) | KIND(SLIDER), "hinge and slider"},
      {"motor", p->motor.given, KIND(HINGE) | KIND(SLIDER), "hinge and slider"},
      {"motor.max_torque", tp_given(p->motor.max_torque), KIND(HINGE), "hinge"},
      {"motor.max_force", tp_given(p->motor.max_force), KIND(SLIDER), "slider"},
      {"friction", tp_given(p->friction), ~KIND(FIXED), "ball, hinge, slider, distance and generic"},
      {"cone", tp_given(p->cone), KIND(BALL), "ball"},
      {"twist", p->twist.form >= 0, KIND(BALL), "ball"},
      {"anchor_a", tp_given(p->anchor_a.x), KIND(DISTANCE), "distance"},
      {"anchor_b", tp_given(p->anchor_b.x), KIND(DISTANCE), "distance"},
      {"min", tp_given(p->min), KIND(DISTANCE), "distance"},
      {"max", tp_given(p->max), KIND(DISTANCE), "distance"},
      {"spring", p->spring.given, KIND(DISTANCE), "distance"},
      {"frame_b", p->frame_b.given, KIND(GENERIC), "generic"},
      {"axis_limits", p->axis_limits.count > 0, KIND(GENERIC), "generic"},
      {"drives", p->drives.count > 0, KIND(GENERIC), "generic"},
  };
  for (size_t i = 0; i < TP_COUNT(uses); i++)
    if (!(uses[i].kinds >> p->kind & 1) && (uses[i].given || is_keyed(&p->common, uses[i].name)))
      return tp_invalid(error, "%s: is only for %s joints; change `kind`, or leave it out", uses[i].name,
                        uses[i].owners);
  return p->spring.given || !is_keyed(&p->common, "spring") ||
         tp_invalid(error, "keys: \"spring\" is keyed, so it must be given too");
}

static bool check_friction(const tp_joint_parameters *p, tp_error *error) {
  bool given = tp_given(p->friction) || is_keyed(&p->common, "friction");
  bool has_range = !tp_joint_is_rod(p) || is_keyed(&p->common, "min") || is_keyed(&p->common, "max");
  return !given || p->kind != TP_JOINT_DISTANCE || has_range ||
         tp_invalid(error, "friction: resists a change of length, and a rod has none; give `min`, `max` or `spring`");
}

static bool check_pose(const tp_common_parameters *common, tp_error *error) {
  if (is_keyed(common, "position") || is_keyed(common, "rotation"))
    return tp_invalid(error, "keys: a joint moves with its elements; key an animated body and make that `b`");
  return (common->scale.x == 1 && common->scale.y == 1 && common->scale.z == 1 && !is_keyed(common, "scale")) ||
         tp_invalid(error, "scale: a joint has no size");
}

static bool check_order(const char *place, double min, double max, tp_error *error) {
  return !(min > max) || tp_invalid(error, "%s: the least (%g) is above the most (%g)", place, min, max);
}

static bool check_axis_limit(const tp_axis_limit *limit, tp_error *error) {
  if (!limit->linear == !limit->angular) return tp_invalid(error, "needs axes in either `linear` or `angular`");
  if (__builtin_popcount(limit->linear | limit->angular) > 1 && limit->max < 0)
    return tp_invalid(error, "max: bounds a distance or angle without a sign, so it must be at least 0");
  return check_order("min", limit->min, limit->max, error);
}

static bool check_axes(const tp_joint_parameters *parameters, tp_error *error) {
  if (parameters->kind != TP_JOINT_GENERIC) return true;
  for (uint32_t i = 0; i < parameters->axis_limits.count; i++) {
    if (check_axis_limit((const tp_axis_limit *)parameters->axis_limits.items + i, error)) continue;
    tp_error_locate(error, error->warning_count, "axis_limits[%u]", i);
    return false;
  }
  const tp_axis_drive *drives = parameters->drives.items;
  for (uint32_t i = 0; i < parameters->drives.count; i++)
    if ((drives[i].linear < 0) == (drives[i].angular < 0))
      return tp_invalid(error, "drives[%u]: needs an axis in either `linear` or `angular`", i);
  tp_joint_rows rows;
  tp_joint_parameters at_most = *parameters;
  if (is_keyed(&parameters->common, "friction")) at_most.friction = 1;
  tp_joint_find_rows(&at_most, 1, &rows);
  return rows.count <= TP_JOINT_MAX_ROWS ||
         tp_invalid(error,
                    "axis_limits: with the drives and friction they make %u constraints, and a joint holds at most %d",
                    rows.count, TP_JOINT_MAX_ROWS);
}

static bool check_state(const tp_state *state, tp_error *error) {
  tp_joint_anchors anchors;
  bool sound =
      tp_state_check(state, 0, error) &&
      (!state->hold.count || tp_joint_anchors_unpack(state, &anchors) ||
       tp_invalid(error, "hold: must be the %d numbers that were saved, and `turns` the three", TP_JOINT_HOLD_NUMBERS));
  tp_error_locate(error, error->warning_count, "initial_state");
  return sound;
}

bool tp_joint_check(const void *values, const tp_model *model, tp_error *error) {
  (void)model;
  const tp_joint_parameters *p = values;
  if (p->b.object && strcmp(p->a.object, p->b.object) == 0 && tp_joint_element(&p->a) == tp_joint_element(&p->b))
    return tp_invalid(error, "b: is the same element of \"%s\" as `a`, and a joint cannot tie it to itself",
                      p->a.object);
  return check_kind(p, error) && check_friction(p, error) && check_pose(&p->common, error) &&
         check_order("limits", p->limits.bounds.min, p->limits.bounds.max, error) &&
         check_order("twist", p->twist.bounds.min, p->twist.bounds.max, error) &&
         check_order("min", p->min, p->max, error) && check_axes(p, error) && check_state(&p->initial_state, error);
}

bool tp_joint_may_hold(const tp_object_type *type) { return type->operations->channels >> TP_CHANNEL_POSITION & 1; }

// The parameter that a point cannot obey, if any.
static const char *beyond_points(const tp_joint_parameters *p, bool is_a) {
  if (!((KIND(FIXED) | KIND(BALL) | KIND(DISTANCE)) >> p->kind & 1)) return "kind";
  if (tp_given(p->cone) || is_keyed(&p->common, "cone")) return "cone";
  if (p->twist.form >= 0) return "twist";
  if (tp_given(p->friction) || is_keyed(&p->common, "friction")) return "friction";
  if (tp_given(p->break_torque) || is_keyed(&p->common, "break_torque")) return "break_torque";
  if (is_a) return tp_given(p->anchor_a.x) ? "anchor_a" : NULL;
  return tp_given(p->anchor_b.x) ? "anchor_b" : NULL;
}

bool tp_joint_check_reference(const void *values, const tp_reference *reference, const tp_definition *target,
                              tp_error *error) {
  const tp_joint_parameters *parameters = values;
  bool is_a = reference == &parameters->a;
  if (!tp_joint_may_hold(target->type) || !target->element_count)
    return tp_invalid(error, "%s: \"%s\" is a %s, which has no element that a joint can hold", is_a ? "a" : "b",
                      reference->object, target->type->name);
  const char *refused = target->type->operations->body ? NULL : beyond_points(parameters, is_a);
  return !refused || tp_invalid(error,
                                "%s: the elements of \"%s\" are points, which take only fixed, ball and distance "
                                "joints, with no anchor on the point, no friction and no bound on turning",
                                refused, reference->object);
}
