// The edit that casts a ray from an object, so that the daemon, and no player, says what a shot has hit.
#include "server/edits/edits.h"

#include "solver/model/object.h"
#include "solver/scene/query.h"

typedef struct shot_arguments {
  const char *object;
  int64_t element;
  tp_dvec3 origin, direction, toward;
  double range, step, impulse;
  tp_list layers;
} shot_arguments;

#define VECTOR .width = 3, TP_RANGE(-1e9, 1e9)

static const tp_parameter rows[] = {
    TP_ROW(NAME, shot_arguments, object, .flags = TP_REQUIRED, .help = "The object that shoots, and is never hit."),
    TP_ROW(INTEGER, shot_arguments, element, TP_RANGE(0, INT32_MAX), .help = "Its element that shoots."),
    TP_ROW(REAL, shot_arguments, origin, VECTOR, .unit = "m", .help = "Where the ray starts, in that element's frame."),
    TP_ROW(REAL, shot_arguments, direction, VECTOR, .flags = TP_OPTIONAL, .excludes = "toward",
           .help = "Its way in the world; the element's own +Z by default."),
    TP_ROW(REAL, shot_arguments, toward, VECTOR, .flags = TP_OPTIONAL, .excludes = "direction", .unit = "m",
           .help = "A point in the world to aim at."),
    TP_ROW(REAL, shot_arguments, range, .initial = {1000}, TP_RANGE(0, 1e9), .unit = "m",
           .help = "How far it reaches."),
    TP_ROW(REAL, shot_arguments, step, .flags = TP_OPTIONAL,
           .help = "Hits the rigid bodies as they were at this step, or at the nearest that `settings.rewind` keeps."),
    TP_ROW(LIST, shot_arguments, layers, TP_ITEM(NAME), .help = "The layers that it can hit; all if left out."),
    TP_ROW(REAL, shot_arguments, impulse, TP_RANGE(-1e15, 1e15), .unit = "N·s",
           .help = "Pushes what it hits along the ray, at that point."),
};
static const tp_table table = TP_TABLE(shot_arguments, rows);

// Earlier calls of the batch may have removed it, or taken some of its elements.
static bool is_still_there(const void *edit, const tp_object *object, uint32_t element) {
  const tp_definition *definition = tp_edit_definition(edit, tp_object_name(object));
  return definition && (definition == tp_object_definition(object) || element < definition->element_count);
}

static tp_dvec3 aim(const shot_arguments *shot, tp_pose pose, tp_dvec3 from) {
  if (tp_given(shot->toward.x)) return tp_dnormalize(tp_dsub(shot->toward, from));
  return tp_dnormalize(tp_given(shot->direction.x) ? shot->direction : tp_drotate(pose.rotation, (tp_dvec3){0, 0, 1}));
}

static double nearest_kept_step(const tp_scene *scene, double step) {
  return tp_given(step) ? tp_dclamp(step, (double)tp_scene_first_past_step(scene), (double)tp_scene_step_number(scene))
                        : step;
}

static bool strike(const tp_call *call, const tp_ray_hit *hit, tp_dvec3 way) {
  const shot_arguments *shot = call->arguments;
  const char *name = tp_object_name(hit->element.object);
  tp_event event = {TP_EVENT_SHOT,
                    .has_impact = true,
                    .element = (uint32_t)shot->element,
                    .other_element = hit->element.index,
                    .speed = (float)hit->distance,
                    .point = hit->point};
  if (!tp_edit_raise(call->editing->edit, event, shot->object, name, call->error)) return false;
  if (shot->impulse == 0) return true;
  tp_push push = {.elements = {&(int64_t){hit->element.index}, 1, true},
                  .impulse = tp_dscale(way, shot->impulse),
                  .point = tp_dadd(hit->point, hit->moved)};
  // That a wall does not move is worth no warning.
  tp_error quiet = {0};
  bool pushed = tp_edit_push(call->editing->edit, name, &push, &quiet) ||
                tp_fail(call->error, quiet.code, "object \"%s\": %s", name, quiet.message);
  tp_error_clear(&quiet);
  return pushed;
}

static bool shoot(tp_call *call) {
  const shot_arguments *shot = call->arguments;
  tp_scene *scene = call->editing->scene;
  tp_reference shooter = {shot->object, shot->element};
  const tp_object *object = tp_edited_object(call, shot->object) ? tp_require_posed(call, &shooter) : NULL;
  if (!object) return false;
  if (!tp_edited_object(call, shot->object)->parameters->enabled)
    return tp_invalid(call->error, "\"%s\" is disabled, so it cannot shoot", shot->object);
  tp_pose pose = tp_object_element_pose(object, (uint32_t)shot->element);
  tp_dvec3 from = tp_pose_point(pose, shot->origin), way = aim(shot, pose, from);
  tp_query_filter filter = {.layers = shot->layers,
                            .ignore = {&(tp_reference){shot->object, -1}, 1, true},
                            .step = nearest_kept_step(scene, shot->step),
                            .admits = is_still_there,
                            .context = call->editing->edit};
  tp_ray_hit hit;
  if (!tp_scene_cast_rays(scene, &filter, &(tp_ray){from, tp_dadd_scaled(from, way, shot->range)}, 1, &hit))
    return tp_out_of_memory(call->error);
  tp_write_boolean(tp_result(call, "hit"), hit.element.object != NULL);
  return !hit.element.object || strike(call, &hit, way);
}

const tp_method tp_object_shoot_method = {
    "object.shoot", "Casts a ray from an object, and gives whether it has `hit`. A hit raises the event `shot`.",
    &table, TP_EDIT_FLAGS, shoot};
