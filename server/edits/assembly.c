#include "server/edits/assembly.h"

#include "server/edits/edits.h"
#include "solver/core/index_map.h"
#include "solver/types/chain/chain.h"
#include "solver/types/joint/joint_object.h"

typedef struct tied_objects {
  const tp_call *call;
  TP_ARRAY(const tp_object *) members;
  tp_index_map places;                 // in `members`, by serial
  TP_ARRAY(const tp_object *) staying; // tied to a member, but immovable
} tied_objects;

// What takes each member from where it is to where it is wanted.
typedef struct assembly_motion {
  tp_pose change;
  bool is_rigid; // it gets the velocities below; or else it keeps its own, turned
  tp_dvec3 center, velocity, spin;
} assembly_motion;

static bool has(const tied_objects *found, const tp_object *object) {
  return tp_index_map_find(&found->places, object->serial) != TP_NONE;
}

static bool add(tied_objects *found, const tp_object *object) {
  if (!tp_index_map_reserve(&found->places, found->members.count + 1) || !TP_PUSH(found->members, object))
    return tp_out_of_memory(found->call->error);
  tp_index_map_add(&found->places, object->serial, found->members.count - 1);
  return true;
}

static bool can_move(const tp_object *object) {
  if (!object || !object->definition || !object->element_count || !tp_operations(object)->place) return false;
  double status = TP_STATUS_SIMULATED;
  if (tp_object_has_channel(object, TP_CHANNEL_STATUS)) tp_object_read(object, TP_CHANNEL_STATUS, 0, 1, &status);
  return status != TP_STATUS_STATIC && status != TP_STATUS_ANIMATED && status != TP_STATUS_GHOST;
}

// `end` is NULL for the world.
static bool follow(tied_objects *found, const tp_object *tie, const tp_object *end) {
  if (end && (has(found, end) || !tp_edit_definition(found->call->editing->edit, tp_object_name(end)))) return true;
  if (can_move(end)) return add(found, end);
  if (end && !TP_PUSH(found->staying, end)) return tp_out_of_memory(found->call->error);
  tp_warn(found->call->error, "\"%s\" ties the assembly to something that stays, and will pull it back",
          tp_object_name(tie));
  return true;
}

static bool follow_ties(tied_objects *found, const tp_object *member) {
  for (uint32_t i = 0; member->type == &tp_chain_type && i < member->link_count; i++)
    if (member->links[i].to && !follow(found, member, member->links[i].to)) return false;
  for (const tp_link *link = member->dependents; link; link = link->next) {
    const tp_object *tie = link->from;
    const tp_definition *now =
        tie->definition ? tp_edit_definition(found->call->editing->edit, tp_object_name(tie)) : NULL;
    if (!now || !now->parameters->enabled) continue;
    if (tie->type == &tp_chain_type && !follow(found, tie, tie)) return false;
    const tp_joint_object *joint = tie->type == &tp_joint_type ? (const tp_joint_object *)tie : NULL;
    if (joint && !joint->broken && !follow(found, tie, joint->targets[joint->targets[0] == member])) return false;
  }
  return true;
}

static tp_dvec3 turned_value(const assembly_motion *motion, const tp_object *object, tp_channel channel,
                             uint32_t element) {
  tp_dvec3 value = {0};
  if (tp_object_has_channel(object, channel)) tp_object_read(object, channel, element, 1, &value.x);
  return tp_drotate(motion->change.rotation, value);
}

static bool place_member(const tp_call *call, const assembly_motion *motion, const tp_object *object) {
  uint32_t count = object->element_count, first_warning = call->error->warning_count;
  tp_dvec3 *velocities = TP_NEW(call->arena, tp_dvec3, 2 * (size_t)count), *spins = velocities + count;
  if (!velocities) return tp_out_of_memory(call->error);
  for (uint32_t i = 0; i < count; i++) {
    tp_dvec3 arm = tp_dsub(tp_pose_point(motion->change, tp_object_element_pose(object, i).position), motion->center);
    velocities[i] = motion->is_rigid ? tp_dadd(motion->velocity, tp_dcross(motion->spin, arm))
                                     : turned_value(motion, object, TP_CHANNEL_VELOCITY, i);
    spins[i] = motion->is_rigid ? motion->spin : turned_value(motion, object, TP_CHANNEL_ANGULAR_VELOCITY, i);
  }
  tp_pose pose = tp_pose_mul(motion->change, tp_group_pose(object, &(tp_list){0}));
  tp_placement placement = {
      .position = {&pose.position, 1, true},
      .rotation = {&(tp_rotation){.quaternion = tp_dquat_normalize(pose.rotation)}, 1, true},
      .velocity = {velocities, count, can_move(object)},
      .angular_velocity = {spins, count,
                           can_move(object) && tp_object_has_channel(object, TP_CHANNEL_ANGULAR_VELOCITY)}};
  return tp_blame_object(call, tp_object_name(object), first_warning,
                         tp_edit_place(call->editing->edit, tp_object_name(object), &placement, call->error));
}

static assembly_motion find_motion(const tp_object *object, const tp_placement *placement) {
  tp_pose from = tp_group_pose(object, &(tp_list){0}), to = tp_placed_pose(placement, 0, 1, from, from);
  return (assembly_motion){tp_pose_mul(to, tp_pose_relative(from, TP_POSE_IDENTITY)),
                           placement->velocity.given || placement->angular_velocity.given, to.position,
                           placement->velocity.given ? tp_placed_vector(&placement->velocity, 0) : (tp_dvec3){0},
                           placement->angular_velocity.given ? tp_placed_vector(&placement->angular_velocity, 0)
                                                             : (tp_dvec3){0}};
}

static bool gather(tied_objects *found, const tp_object *object) {
  bool gathered = add(found, object);
  for (uint32_t i = 0; gathered && i < found->members.count; i++)
    gathered = follow_ties(found, found->members.items[i]);
  return gathered;
}

static void forget(tied_objects *found) {
  TP_RELEASE(found->members);
  TP_RELEASE(found->staying);
  tp_index_map_free(&found->places);
}

bool tp_place_assembly(const tp_call *call, const char *name, const tp_placement *placement) {
  const tp_object *object = tp_require_posed(call, &(tp_reference){name, -1});
  if (!object) return false;
  assembly_motion motion = find_motion(object, placement);
  tied_objects found = {.call = call};
  bool placed = gather(&found, object);
  for (uint32_t i = 0; placed && i < found.members.count; i++)
    placed = place_member(call, &motion, found.members.items[i]);
  forget(&found);
  return placed;
}

static bool names_member(const tied_objects *found, const tp_value *value) {
  const tp_object *named = tp_value_text(value) ? tp_scene_find(found->call->editing->scene, value->string) : NULL;
  if (named) return has(found, named);
  bool is_map = tp_value_is(value, TP_VALUE_MAP);
  for (uint32_t i = 0; (is_map || tp_value_is(value, TP_VALUE_LIST)) && i < value->count; i++)
    if (names_member(found, is_map ? &value->members[i].value : &value->items[i])) return true;
  return false;
}

static bool adds_ties(const tied_objects *found, const tp_value *objects) {
  static const char *const keys[] = {"name", "a", "b", "start", "end"};
  for (uint32_t i = 0; tp_value_at(objects, i); i++)
    for (size_t k = 0; k < TP_COUNT(keys); k++)
      if (names_member(found, tp_value_get(&objects->items[i], keys[k]))) return true;
  return false;
}

static bool changes_ties(const tied_objects *found, const tp_value *arguments) {
  static const char *const ends[] = {"a", "b", "start", "end"};
  const tp_value *changes = tp_value_get(arguments, "parameters"), *name = tp_value_get(arguments, "object");
  for (size_t k = 0; k < TP_COUNT(ends); k++)
    if (tp_value_get(changes, ends[k])) return true;
  if (!tp_value_get(changes, "mode")) return false;
  for (uint32_t i = 0; i < found->staying.count; i++)
    if (strcmp(tp_object_name(found->staying.items[i]), tp_value_text(name)) == 0) return true;
  return names_member(found, name);
}

static bool disturbs(const tied_objects *found, const tp_value *entry) {
  const char *method = tp_value_text(tp_value_get(entry, "method"));
  const tp_value *arguments = tp_value_get(entry, "arguments");
  if (strcmp(method, tp_object_add_method.name) == 0) return adds_ties(found, tp_value_get(arguments, "objects"));
  if (strcmp(method, tp_object_set_method.name) == 0) return changes_ties(found, arguments);
  return (strcmp(method, tp_object_place_method.name) == 0 || strcmp(method, tp_object_push_method.name) == 0) &&
         names_member(found, tp_value_get(arguments, "object"));
}

bool tp_assembly_is_disturbed(const tp_call *call, const tp_value *earlier, uint32_t count) {
  const tp_value *assembly = tp_value_get(call->given, "assembly");
  if (call->method != &tp_object_place_method || !tp_value_is(assembly, TP_VALUE_BOOLEAN) || !assembly->boolean)
    return false;
  const char *name = tp_value_text(tp_value_get(call->given, "object"));
  const tp_object *object = tp_scene_find(call->editing->scene, name);
  if (!object) return tp_edit_definition(call->editing->edit, name);
  tp_error unread = {0};
  tp_call quiet = *call;
  quiet.error = &unread;
  tied_objects found = {.call = &quiet};
  bool is_disturbed = !gather(&found, object);
  for (uint32_t i = 0; !is_disturbed && i < count; i++) is_disturbed = disturbs(&found, &earlier[i]);
  forget(&found);
  tp_error_clear(&unread);
  return is_disturbed;
}
