#include "server/edits/relative.h"

#include "server/document/document.h"
#include "server/edits/rules.h"
#include "server/schema/reader.h"
#include "server/schema/state.h"
#include "solver/model/object.h"
#include "solver/types/joint/joint.h"

typedef struct moving_frame {
  tp_pose pose;
  tp_dvec3 velocity, spin;
} moving_frame;

// An object's parameters while they are rewritten.
typedef struct rewriting {
  const tp_call *call;
  const tp_table *table;
  const tp_value *given;
  tp_member *members; // with room for those that are added
  uint32_t count;
} rewriting;

enum { MOST_ADDED = 4 };

static tp_dvec3 read_channel(const tp_object *object, tp_channel channel, uint32_t element) {
  tp_dvec3 vector = {0};
  if (tp_object_has_channel(object, channel)) tp_object_read(object, channel, element, 1, &vector.x);
  return vector;
}

static bool find_frame(const tp_call *call, const tp_reference *reference, moving_frame *frame) {
  const tp_object *object = tp_require_posed(call, reference);
  if (!object) {
    tp_error_locate(call->error, call->error->warning_count, "relative_to");
    return false;
  }
  int64_t element = reference->element < 0 ? 0 : reference->element;
  frame->pose = tp_object_element_pose(object, (uint32_t)element);
  frame->pose.rotation = tp_dquat_normalize(frame->pose.rotation);
  frame->velocity = read_channel(object, TP_CHANNEL_VELOCITY, (uint32_t)element);
  frame->spin = read_channel(object, TP_CHANNEL_ANGULAR_VELOCITY, (uint32_t)element);
  return true;
}

static const tp_parameter *row_named(const rewriting *work, const char *name) {
  uint32_t offset;
  return tp_table_find(work->table, name, strlen(name), &offset);
}

static bool read_member(const rewriting *work, const char *name, void *field) {
  tp_reader reader = {.arena = work->call->arena, .error = work->call->error};
  return tp_read_field(&reader, row_named(work, name), tp_value_get(work->given, name), field);
}

static bool put_member(rewriting *work, const char *name, const double *reals, uint32_t count) {
  uint32_t index = 0;
  while (index < work->count && strcmp(work->members[index].key, name) != 0) index++;
  if (index == work->count) work->members[work->count++].key = name;
  return tp_value_of_reals(reals, count, work->call->arena, &work->members[index].value) ||
         tp_out_of_memory(work->call->error);
}

// `carried` is what the frame's own motion adds, and `turn` takes the given axes to those of the result.
static bool rewrite_velocity(rewriting *work, const char *name, tp_dvec3 carried, tp_dquat turn) {
  tp_dvec3 given;
  if (!read_member(work, name, &given)) return false;
  if (!tp_given(given.x) && tp_ddot(carried, carried) == 0) return true;
  tp_dvec3 sum = tp_given(given.x) ? tp_dadd(carried, tp_drotate(turn, given)) : carried;
  return put_member(work, name, &sum.x, 3);
}

static bool rewrite_motion(rewriting *work, const moving_frame *frame, tp_pose pose) {
  if (!row_named(work, "initial_velocity")) return true;
  const char *space = tp_value_text(tp_value_get(work->given, "velocity_space"));
  bool is_own = space && strcmp(space, "object") == 0;
  tp_dquat to_result = is_own ? tp_dquat_inverse(pose.rotation) : TP_DQUAT_IDENTITY;
  tp_dquat turn = is_own ? TP_DQUAT_IDENTITY : frame->pose.rotation;
  tp_dvec3 velocity = tp_dadd(frame->velocity, tp_dcross(frame->spin, tp_dsub(pose.position, frame->pose.position)));
  return rewrite_velocity(work, "initial_velocity", tp_drotate(to_result, velocity), turn) &&
         rewrite_velocity(work, "initial_angular_velocity", tp_drotate(to_result, frame->spin), turn);
}

static bool check_fixed(const tp_value *object, tp_error *error) {
  static const char *const keyed[] = {"position", "rotation", "initial_velocity", "initial_angular_velocity", "move"};
  for (size_t i = 0; i < TP_COUNT(keyed); i++)
    if (!tp_value_is_absent(tp_value_get(tp_value_get(object, "keys"), keyed[i])))
      return tp_invalid(error, "keys.%s: keys are in the world's frame, so they cannot go with relative_to", keyed[i]);
  if (!tp_value_is_absent(tp_value_get(object, "hold")) && tp_value_is_absent(tp_value_get(object, "b")))
    return tp_invalid(error, "hold: without `b` it is in the world's frame, so it cannot go with relative_to");
  return tp_value_is_absent(tp_value_get(object, "initial_state")) ||
         tp_invalid(error, "initial_state: it is in the world's frame, so it cannot go with relative_to");
}

static bool begin_rewriting(rewriting *work, const tp_call *call, const tp_table *table, const tp_value *given) {
  *work = (rewriting){call, table, given, TP_NEW(call->arena, tp_member, given->count + MOST_ADDED), given->count};
  for (uint32_t i = 0; work->members && i < given->count; i++) work->members[i] = given->members[i];
  return work->members || tp_out_of_memory(call->error);
}

static bool rewrite_pose(rewriting *work, tp_pose frame, tp_pose *pose) {
  tp_dvec3 position;
  tp_rotation rotation;
  if (!read_member(work, "position", &position) || !read_member(work, "rotation", &rotation)) return false;
  *pose = tp_pose_mul(frame, (tp_pose){position, rotation.quaternion});
  return put_member(work, "position", &pose->position.x, 3) && put_member(work, "rotation", &pose->rotation.x, 4);
}

// If it is given. For a direction, the frame has no position.
static bool rewrite_point(rewriting *work, const char *name, tp_pose frame) {
  if (!row_named(work, name) || tp_value_is_absent(tp_value_get(work->given, name))) return true;
  tp_dvec3 point;
  if (!read_member(work, name, &point)) return false;
  point = tp_pose_point(frame, point);
  return put_member(work, name, &point.x, 3);
}

// A generic joint's `frame_b`, and the ends of a chain that are tied to the world.
static bool rewrite_groups(rewriting *work, tp_pose frame) {
  for (tp_member *member = work->members; member < work->members + work->count; member++) {
    bool is_frame = strcmp(member->key, "frame_b") == 0;
    bool is_end = strcmp(member->key, "start") == 0 || strcmp(member->key, "end") == 0;
    const tp_parameter *row = is_frame || is_end ? row_named(work, member->key) : NULL;
    if (!row || row->kind != TP_KIND_GROUP || member->value.type != TP_VALUE_MAP ||
        !tp_value_is_absent(tp_value_get(&member->value, "to")))
      continue;
    rewriting group;
    bool rewritten = begin_rewriting(&group, work->call, row->table, &member->value) &&
                     (is_frame ? rewrite_pose(&group, frame, &(tp_pose){0}) : rewrite_point(&group, "point", frame));
    if (!rewritten) {
      tp_error_locate(work->call->error, work->call->error->warning_count, "%s", member->key);
      return false;
    }
    member->value = (tp_value){TP_VALUE_MAP, group.count, .members = group.members};
  }
  return true;
}

static bool rewrite(const tp_call *call, const moving_frame *frame, const tp_value *object, tp_value *resolved) {
  const tp_object_type *type = tp_read_object_type(object, call->error);
  rewriting work;
  if (!type || !check_fixed(object, call->error) || !begin_rewriting(&work, call, type->table, object)) return false;
  tp_pose pose, turn = {.rotation = frame->pose.rotation};
  bool rewritten = rewrite_pose(&work, frame->pose, &pose) && rewrite_motion(&work, frame, pose) &&
                   rewrite_point(&work, "move", turn) && rewrite_groups(&work, frame->pose);
  if (rewritten && type == &tp_joint_type)
    rewritten = rewrite_point(&work, "axis", turn) && rewrite_point(&work, "anchor_a", frame->pose) &&
                rewrite_point(&work, "anchor_b", frame->pose);
  *resolved = (tp_value){TP_VALUE_MAP, work.count, .members = work.members};
  return rewritten;
}

bool tp_resolve_relative(const tp_call *call, const tp_reference *frame, const tp_value *objects, tp_value *resolved) {
  moving_frame found;
  *resolved = *objects;
  if (objects->type != TP_VALUE_LIST) return true;
  if (!find_frame(call, frame, &found)) return false;
  tp_value *items = TP_NEW(call->arena, tp_value, objects->count);
  if (!items) return tp_out_of_memory(call->error);
  resolved->items = items;
  for (uint32_t i = 0; i < objects->count; i++) {
    if (rewrite(call, &found, &objects->items[i], &items[i])) continue;
    tp_locate_object(call->error, call->error->warning_count, objects, i);
    return false;
  }
  return true;
}

bool tp_resolve_relative_pose(const tp_call *call, const tp_reference *frame, tp_pose *pose, tp_dvec3 *velocity,
                              tp_dvec3 *spin) {
  moving_frame found;
  if (!find_frame(call, frame, &found)) return false;
  *pose = tp_pose_mul(found.pose, *pose);
  tp_dvec3 carried = tp_dadd(found.velocity, tp_dcross(found.spin, tp_dsub(pose->position, found.pose.position)));
  *velocity = tp_dadd(carried, tp_drotate(found.pose.rotation, *velocity));
  *spin = tp_dadd(found.spin, tp_drotate(found.pose.rotation, *spin));
  return true;
}
