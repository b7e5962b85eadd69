#include "solver/types/soft/anchors.h"

#include "solver/points/feature.h"
#include "solver/types/point_object/point_object.h"
#include "solver/types/rigid/model.h"
#include "solver/types/rigid/rigid.h"
#include "solver/types/soft/model.h"
#include "solver/types/soft/soft.h"

#include <string.h>

size_t tp_attach_tie_count(const tp_list *attach) {
  size_t count = 0;
  for (uint32_t i = 0; i < attach->count; i++) count += ((const tp_attachment *)attach->items)[i].points.count;
  return count;
}

bool tp_soft_check_target(const void *parameters, const tp_reference *reference, const tp_definition *target,
                          tp_error *error) {
  if (strcmp(((const tp_common_parameters *)parameters)->name, reference->object) == 0)
    return tp_invalid(error, "attach: a soft body cannot be attached to itself");
  if (target->type == &tp_rigid_type && ((const tp_rigid_parameters *)target->parameters)->pieces.glue.given)
    return tp_invalid(error, "attach: \"%s\" is glued together, and nothing can be attached to it", reference->object);
  return target->type == &tp_rigid_type || strcmp(target->type->name, tp_soft_type.name) == 0 ||
         tp_invalid(error, "attach: \"%s\" is a %s, not a rigid or soft body", reference->object, target->type->name);
}

// A mesh whose points move: in the world for a soft body, and in its own frame for a rigid one. NULL if there is none.
typedef struct target {
  tp_object *object;
  const tp_mesh *mesh;
  const tp_dvec3 *points;
  tp_dvec3 scale;
} target;

static target find_target(const tp_scene_context *scene, const tp_attachment *attachment) {
  tp_object *object = tp_context_find(scene, attachment->to.object);
  if (object && object->type == &tp_soft_type)
    return (target){
        object, ((const tp_soft_model *)object->model)->mesh, tp_as_point_object(object)->set.positions, {1, 1, 1}};
  if (!object || !tp_operations(object)->body) return (target){0};
  if (object->type != &tp_rigid_type) return (target){.object = object};
  const tp_mesh *mesh = ((const tp_rigid_model *)object->model)->deformed;
  return (target){object, mesh, mesh ? mesh->data.points : NULL, object->parameters->scale};
}

static tp_dvec3 corner_at(const target *to, uint32_t point) { return tp_dmul(to->points[point], to->scale); }

static void hold_nearest(tp_tie *tie, const target *to, tp_dvec3 point) {
  const tp_mesh *mesh = to->mesh;
  float least = FLT_MAX;
  uint32_t count = mesh->triangle_count ? mesh->triangle_count : mesh->data.point_count;
  for (uint32_t i = 0; i < count; i++) {
    tp_feature face = tp_feature_at(mesh->triangle_count ? mesh->triangles : NULL, 3, i);
    tp_vec3 corners[3];
    float weights[3];
    for (int j = 0; j < 3; j++) {
      face.corners[j] = to->object->type == &tp_soft_type ? mesh->welded[face.corners[j]] : face.corners[j];
      corners[j] = tp_narrow(tp_dsub(corner_at(to, face.corners[j]), point));
    }
    tp_nearest_weights(corners, face.count, (tp_vec3){0}, weights);
    tp_vec3 shares = {weights[0], weights[1], weights[2]};
    tp_vec3 nearest = tp_mat3_apply((tp_mat3){corners[0], corners[1], corners[2]}, shares);
    if (tp_dot(nearest, nearest) >= least) continue;
    least = tp_dot(nearest, nearest);
    memcpy(tie->corners, face.corners, sizeof tie->corners);
    tie->weights = shares;
    tie->height =
        -tp_dot(nearest, tp_normalize(tp_cross(tp_sub(corners[1], corners[0]), tp_sub(corners[2], corners[0]))));
  }
}

static bool lies_on(const tp_tie *tie, const tp_mesh *mesh) {
  uint32_t count = mesh ? mesh->data.point_count : 0;
  return tie->corners[0] < count && tie->corners[1] < count && tie->corners[2] < count;
}

void tp_hold_bind(tp_tie *tie, const tp_scene_context *scene, const tp_attachment *attachment,
                  const tp_dvec3 *position) {
  target to = find_target(scene, attachment);
  uint32_t element = attachment->to.element < 0 ? 0 : (uint32_t)attachment->to.element;
  tie->body = TP_NONE;
  tie->other = NULL;
  tie->stiffness = 0;
  tie->longest = FLT_MAX;
  tie->anchor_motion = (tp_vec3){0};
  if (!to.object || element >= to.object->element_count) return;
  tp_point_object *point_object = tp_as_point_object(to.object);
  if (position) {
    tp_pose frame = point_object ? TP_POSE_IDENTITY : tp_object_element_pose(to.object, element);
    tie->anchor = tp_pose_relative(frame, (tp_pose){*position, TP_DQUAT_IDENTITY}).position;
    tie->corners[0] = TP_NONE;
    if (to.mesh) hold_nearest(tie, &to, tie->anchor);
  }
  if (!to.object->parameters->enabled || (point_object && !lies_on(tie, to.mesh))) return;
  if (point_object)
    tie->other = &point_object->set;
  else
    tie->body = tp_operations(to.object)->body(to.object, element);
  tie->damping = 1;
  if (tp_given(attachment->stiffness))
    tie->stiffness = (float)attachment->stiffness;
  else
    tie->longest = 0;
}

static tp_dvec3 place_on(const tp_tie *tie, const target *to, const tp_deformation *moving, float seconds) {
  tp_dvec3 corners[3], place = {0};
  for (int i = 0; i < 3; i++) {
    corners[i] = corner_at(to, tie->corners[i]);
    if (moving) corners[i] = tp_dadd_scaled(corners[i], tp_widen(moving->velocities[tie->corners[i]]), seconds);
    place = tp_dadd_scaled(place, corners[i], tp_component(tie->weights, i));
  }
  tp_dvec3 normal = tp_dnormalize(tp_dcross(tp_dsub(corners[1], corners[0]), tp_dsub(corners[2], corners[0])));
  return tp_dadd_scaled(place, normal, tie->height);
}

void tp_holds_follow_mesh(tp_tie *ties, const tp_scene_context *scene, const tp_attachment *attachment, float seconds) {
  target to = find_target(scene, attachment);
  for (uint32_t i = 0; i < attachment->points.count; i++) {
    tp_tie *tie = &ties[i];
    if (tie->body == TP_NONE || !lies_on(tie, to.mesh)) continue;
    const tp_deformation *moving = tp_world_body(&scene->world, tie->body)->properties->deformation;
    tie->anchor = place_on(tie, &to, NULL, 0);
    tie->anchor_motion = tp_narrow(tp_dsub(place_on(tie, &to, moving, seconds), tie->anchor));
  }
}

void tp_holds_transfer(tp_tie *ties, uint32_t count, tp_archive *archive) {
  for (uint32_t i = 0; i < count; i++) {
    TP_ARCHIVE_BYTES(archive, ties[i].corners);
    TP_ARCHIVE_FLOATS(archive, ties[i].weights);
    TP_ARCHIVE_FLOATS(archive, ties[i].height);
    TP_ARCHIVE_DOUBLES(archive, ties[i].anchor);
  }
}
