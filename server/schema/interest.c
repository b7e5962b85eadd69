#include "server/schema/interest.h"

#include "solver/model/object.h"
#include "solver/types/joint/joint.h"
#include "solver/types/joint/parameters.h"

#include <string.h>

enum { MOST_ALWAYS = 256 };

static const tp_parameter rows[] = {
    TP_ROW(REAL, tp_interest, center, .width = 3, .flags = TP_OPTIONAL, .excludes = "follow", .unit = "m",
           .help = "The middle of the sphere."),
    TP_ROW(REFERENCE, tp_interest, follow, .excludes = "center",
           .help = "The element whose position is the middle. While it is missing, the sphere is empty."),
    TP_ROW(REAL, tp_interest, radius, .flags = TP_REQUIRED, TP_RANGE(0, 1e12), .unit = "m",
           .help = "The radius of the sphere. A body is inside if any part of it is."),
    TP_ROW(LIST, tp_interest, always, TP_ITEM(NAME, .flags = TP_REQUIRED),
           .help = "Up to 256 objects that count as inside, wherever they are."),
};
const tp_table tp_interest_table = TP_TABLE(tp_interest, rows);

bool tp_interest_check(const tp_interest *interest, const char *place, tp_error *error) {
  if (!interest->given) return true;
  if (!interest->follow.object && !tp_given(interest->center.x))
    return tp_invalid(error, "%s: needs a \"center\", or an element to \"follow\"", place);
  return interest->always.count <= MOST_ALWAYS ||
         tp_fail(error, TP_ERROR_TOO_LARGE, "%s.always: may list %d objects", place, MOST_ALWAYS);
}

static bool keep_name(const char **name, tp_arena *arena) {
  if (!*name) return true;
  *name = tp_arena_text(arena, *name, strlen(*name));
  return *name != NULL;
}

bool tp_names_keep(tp_list *names, tp_arena *arena) {
  if (!names->count) return true;
  const char **copies = (const char **)tp_arena_copy(arena, names->items, names->count * sizeof *copies);
  names->items = (const void *)copies;
  for (uint32_t i = 0; copies && i < names->count; i++)
    if (!keep_name(&copies[i], arena)) return false;
  return copies != NULL;
}

bool tp_interest_keep(tp_interest *interest, tp_arena *arena) {
  return keep_name(&interest->follow.object, arena) && tp_names_keep(&interest->always, arena);
}

static tp_ball locate(const tp_sight *sight, const tp_interest *interest) {
  if (!interest->follow.object) return (tp_ball){interest->center, interest->radius};
  const tp_object *object = tp_scene_find(sight->scene, interest->follow.object);
  int64_t element = interest->follow.element < 0 ? 0 : interest->follow.element;
  if (!object || element >= object->element_count || !tp_sees_element(sight, object, (uint32_t)element))
    return TP_BALL_NOWHERE;
  return (tp_ball){tp_object_element_pose(object, (uint32_t)element).position, interest->radius};
}

static void narrow(tp_sight *sight, const tp_interest *interest) {
  if (!interest || !interest->given) return;
  tp_ball ball = locate(sight, interest);
  sight->limits[sight->limit_count++] = (tp_sight_limit){interest, ball};
}

tp_sight tp_sight_of(const tp_scene *scene, const tp_interest *view, const tp_interest *region) {
  tp_sight sight = {.scene = scene};
  narrow(&sight, view);
  narrow(&sight, region);
  return sight;
}

static bool is_exempt(const tp_sight_limit *limit, const tp_object *object) {
  const tp_list *always = &limit->interest->always;
  for (uint32_t i = 0; i < always->count; i++)
    if (strcmp(((const char *const *)always->items)[i], tp_object_name(object)) == 0) return true;
  return false;
}

// The limits that the object has to be within.
static tp_sight limits_for(const tp_sight *sight, const tp_object *object) {
  tp_sight left = {.scene = sight->scene};
  for (uint32_t i = 0; i < sight->limit_count; i++)
    if (!is_exempt(&sight->limits[i], object)) left.limits[left.limit_count++] = sight->limits[i];
  return left;
}

static bool is_within(const tp_sight *sight, const tp_object *object, uint32_t element) {
  for (uint32_t i = 0; i < sight->limit_count; i++)
    if (!tp_element_meets_ball(object, element, sight->limits[i].ball)) return false;
  return true;
}

static bool sees_end(const tp_sight *sight, const tp_reference *end) {
  if (!end->object) return true;
  const tp_object *object = tp_scene_find(sight->scene, end->object);
  if (!object || !object->element_count) return false;
  if (end->element < 0) return tp_sees_object(sight, object);
  return end->element < object->element_count && tp_sees_element(sight, object, (uint32_t)end->element);
}

static const tp_joint_parameters *as_joint(const tp_object *object) {
  return object->type == &tp_joint_type ? (const tp_joint_parameters *)object->parameters : NULL;
}

bool tp_sees_object(const tp_sight *sight, const tp_object *object) {
  if (!sight->limit_count) return true;
  tp_sight left = limits_for(sight, object);
  if (!left.limit_count) return true;
  const tp_joint_parameters *joint = as_joint(object);
  if (joint) return sees_end(&left, &joint->a) && sees_end(&left, &joint->b);
  for (uint32_t i = 0; i < object->element_count; i++)
    if (is_within(&left, object, i)) return true;
  for (uint32_t i = 0; i < left.limit_count; i++)
    if (!tp_volume_meets_ball(object, left.limits[i].ball)) return false;
  return true;
}

bool tp_sees_element(const tp_sight *sight, const tp_object *object, uint32_t element) {
  if (element >= object->element_count) return tp_sees_object(sight, object);
  tp_sight left = limits_for(sight, object);
  return is_within(&left, object, element);
}

bool tp_sees_name(const tp_sight *sight, const char *name) {
  const tp_object *object = tp_scene_find(sight->scene, name);
  return object && tp_sees_object(sight, object);
}

bool tp_hides_name(const tp_sight *sight, const char *name) {
  const tp_object *object = sight->limit_count ? tp_scene_find(sight->scene, name) : NULL;
  return object && !tp_sees_object(sight, object);
}

tp_ball tp_sight_bounding_ball(const tp_scene *scene, const tp_object *object) {
  const tp_joint_parameters *joint = as_joint(object);
  if (!joint) return tp_object_bounding_ball(object);
  const tp_object *end = tp_scene_find(scene, joint->a.object);
  if (!end || joint->a.element >= (int64_t)end->element_count) return TP_BALL_NOWHERE;
  if (joint->a.element >= 0) return tp_element_bounding_ball(end, (uint32_t)joint->a.element);
  return end->element_count == 1 ? tp_element_bounding_ball(end, 0) : (tp_ball){.radius = INFINITY};
}

bool tp_sight_select(const tp_sight *sight, const tp_object *object, uint32_t channels, tp_indices *elements) {
  uint32_t count = tp_object_value_count(object, channels);
  tp_sight left = limits_for(sight, object);
  elements->count = 0;
  if (!TP_RESERVE(*elements, count)) return false;
  for (uint32_t i = 0; i < count; i++)
    if (object->element_count ? is_within(&left, object, i) : tp_sees_object(sight, object))
      elements->items[elements->count++] = i;
  return true;
}
