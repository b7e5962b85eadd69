#include "solver/types/joint/joint_object.h"

#include "solver/rigid/pairs.h"
#include "solver/types/joint/point_joint.h"
#include "solver/types/joint/rows.h"
#include "solver/types/point_object/point_object.h"

#include <string.h>

bool tp_joint_object_holds_point(const tp_joint_object *joint_object, int end) {
  return joint_object->targets[end] && tp_as_point_object(joint_object->targets[end]);
}

// A generic joint measures `b` from `a`, as glTF does, and the others `a` from `b`.
static int side_of(const tp_joint_object *joint_object, int end) {
  return (tp_joint_object_parameters(joint_object)->kind == TP_JOINT_GENERIC) == (end == TP_A) ? TP_BASE : TP_MOVER;
}

static double unstretched_length(const tp_joint_object *joint_object) {
  double given = tp_joint_object_parameters(joint_object)->spring.rest_length;
  return tp_given(given) ? given : joint_object->anchors.length;
}

double tp_joint_object_rest_length(const tp_joint_object *joint_object) {
  double stretch = tp_joint_object_parameters(joint_object)->spring.given ? joint_object->anchors.stretch : 0;
  return tp_dclamp(unstretched_length(joint_object) + stretch, 0, TP_JOINT_ENDLESS);
}

tp_joint_end tp_joint_object_end(const tp_joint_object *joint_object, int end) {
  const tp_object *target = joint_object->targets[end];
  uint32_t element = tp_joint_object_element(joint_object, end);
  uint32_t id = target ? tp_operations(target)->body(target, element) : TP_NONE;
  const tp_body *body = id != TP_NONE ? tp_world_body(&target->scene->world, id) : NULL;
  tp_pose frame = joint_object->anchors.frames[end];
  if (body && body->solid->elements)
    frame = tp_pose_mul(tp_pose_relative(tp_body_pose(body), tp_object_element_pose(target, element)), frame);
  return (tp_joint_end){id, frame.position, frame.rotation};
}

static bool is_in_force(const tp_joint_object *joint_object) {
  const tp_object *a = joint_object->targets[TP_A], *b = joint_object->targets[TP_B];
  return joint_object->anchored && !joint_object->broken && joint_object->object.parameters->enabled && a &&
         a->parameters->enabled && (!b || b->parameters->enabled);
}

// False if both are on one body, as glued pieces are.
static bool find_ends(const tp_joint_object *joint_object, tp_joint_end ends[2]) {
  for (int end = 0; end < 2; end++) ends[side_of(joint_object, end)] = tp_joint_object_end(joint_object, end);
  return ends[0].body != ends[1].body;
}

static bool counts_turns(const tp_joint_row *row) {
  return row->form.measure == TP_MEASURE_TWIST && (row->form.law == TP_LAW_MOTOR || tp_joint_row_has_range(row));
}

void tp_joint_object_note_angles(const tp_joint_object *joint_object, double angles[3]) {
  const tp_joint *joint = &joint_object->joint;
  for (uint32_t r = 0; joint_object->listed && r < joint->row_count; r++)
    if (counts_turns(&joint->rows[r])) angles[joint->rows[r].form.axis] = tp_joint_present_value(joint, r);
}

void tp_joint_object_withdraw(tp_joint_object *joint_object) {
  if (!joint_object->listed) return;
  tp_joint_object_note_angles(joint_object, joint_object->anchors.angles);
  tp_joints_remove(&tp_joint_objects_of(&joint_object->object)->joints, &joint_object->joint);
  joint_object->listed = false;
  joint_object->joint.state = (tp_joint_state){0};
  joint_object->joint.net_memory = (tp_net_memory){0};
  memset(joint_object->joint.row_states, 0, joint_object->joint.row_count * sizeof(tp_joint_row_state));
}

static bool keeps_plan(const tp_joint *joint, const tp_joint_end ends[2], const tp_joint_rows *rows) {
  bool same =
      joint->row_count == rows->count && joint->ends[0].body == ends[0].body && joint->ends[1].body == ends[1].body;
  for (uint32_t r = 0; same && r < rows->count; r++)
    same = memcmp(&joint->rows[r].form, &rows->items[r].form, sizeof(tp_joint_form)) == 0 &&
           counts_turns(&joint->rows[r]) == counts_turns(&rows->items[r]);
  return same;
}

static const tp_joint_row *twist_limit(const tp_joint_row *rows, uint32_t count) {
  for (const tp_joint_row *row = rows; row < rows + count; row++)
    if (row->form.measure == TP_MEASURE_TWIST && (row->form.law == TP_LAW_LOCK || row->form.law == TP_LAW_LIMIT))
      return row;
  return NULL;
}

// A hinge that turned freely is not wound back through all its turns when it gets limits.
static void forget_turns(tp_joint_object *joint_object, const tp_joint_row *limit) {
  double *angle = &joint_object->anchors.angles[limit->form.axis];
  if (*angle < limit->low || *angle > limit->high) *angle -= 2 * TP_PI * floor(*angle / (2 * TP_PI) + 0.5);
}

static void list(tp_joint_object *joint_object) {
  tp_joint *joint = &joint_object->joint;
  if (joint_object->listed || !joint->row_count) return;
  for (uint32_t r = 0; r < joint->row_count; r++)
    if (counts_turns(&joint->rows[r]))
      joint->row_states[r].value = (float)joint_object->anchors.angles[joint->rows[r].form.axis];
  memset(joint_object->anchors.angles, 0, sizeof joint_object->anchors.angles);
  tp_joints_add(&tp_joint_objects_of(&joint_object->object)->joints, joint);
  joint_object->listed = true;
}

static void set_linked(tp_joint_object *joint_object, bool linked) {
  tp_world *world = &joint_object->object.scene->world;
  uint32_t first = joint_object->joint.ends[0].body, second = joint_object->joint.ends[1].body;
  joint_object->linked = linked;
  for (const tp_joint_end *end = joint_object->joint.ends; end < joint_object->joint.ends + 2; end++)
    if (end->body != TP_NONE) tp_world_body(world, end->body)->joint_count += linked ? 1 : UINT32_MAX;
  if (first != TP_NONE && second != TP_NONE) {
    (linked ? tp_pair_link : tp_pair_unlink)(world, first, second, !joint_object->shielding);
    return;
  }
  uint32_t only = first != TP_NONE ? first : second;
  if (tp_world_body(world, only)->kind == TP_BODY_DYNAMIC) tp_world_wake(world, only);
}

void tp_joint_object_unlink(tp_joint_object *joint_object) {
  if (joint_object->linked) set_linked(joint_object, false);
  tp_point_joint_detach(joint_object);
}

bool tp_joint_object_is_glued(const tp_joint_object *joint_object, int side) {
  uint32_t id = joint_object->joint.ends[side].body;
  return id != TP_NONE && tp_world_body(&joint_object->object.scene->world, id)->solid->elements;
}

static float strength(double given) { return tp_given(given) ? (float)given : FLT_MAX; }

// Any change to its elements may call for a pair, so none can be set aside in advance.
static bool reserve_pair(tp_world *world) {
  bool reserved = tp_pairs_reserve(world, 1);
  world->out_of_memory |= !reserved;
  return reserved;
}

static void choose_watching(tp_joint_object *joint_object) {
  const tp_joint_parameters *parameters = tp_joint_object_parameters(joint_object);
  joint_object->runs = tp_joint_runs(parameters);
  joint_object->joint.watched = joint_object->runs || tp_given(parameters->motor.position) ||
                                tp_joint_is_breakable(&joint_object->joint) || parameters->spring.elastic_limit > 0 ||
                                tp_joint_object_is_glued(joint_object, 0) || tp_joint_object_is_glued(joint_object, 1);
}

static void attach_to_bodies(tp_joint_object *joint_object) {
  const tp_joint_parameters *parameters = tp_joint_object_parameters(joint_object);
  tp_joint *joint = &joint_object->joint;
  tp_joint_end ends[2];
  tp_joint_rows rows;
  tp_joint_find_rows(parameters, tp_joint_object_rest_length(joint_object), &rows);
  bool holds = find_ends(joint_object, ends) && reserve_pair(&joint_object->object.scene->world);
  bool was_free =
      joint_object->listed && parameters->kind == TP_JOINT_HINGE && !twist_limit(joint->rows, joint->row_count);
  if (!holds || !keeps_plan(joint, ends, &rows)) tp_joint_object_withdraw(joint_object);
  if (!holds) return;
  if (was_free && twist_limit(rows.items, rows.count)) forget_turns(joint_object, twist_limit(rows.items, rows.count));
  if ((!joint->rows || joint->row_count != rows.count) && !tp_joint_resize(joint, rows.count)) {
    joint_object->object.scene->world.out_of_memory = true;
    return;
  }
  tp_joint_fetch_state(joint);
  memcpy(joint->ends, ends, sizeof ends);
  memcpy(joint->rows, rows.items, rows.count * sizeof *rows.items);
  joint->owner = &joint_object->object;
  joint->order = joint_object->object.serial;
  joint->strength = (tp_joint_load){strength(parameters->break_force), strength(parameters->break_torque)};
  joint_object->shielding = !parameters->collide;
  choose_watching(joint_object);
  tp_joint_refresh(joint, &joint_object->object.scene->world);
  list(joint_object);
  set_linked(joint_object, true);
}

void tp_joint_object_attach(tp_joint_object *joint_object) {
  bool in_force = is_in_force(joint_object);
  bool long_range =
      in_force && (tp_joint_object_holds_point(joint_object, TP_A) || tp_joint_object_holds_point(joint_object, TP_B));
  if (in_force && !long_range)
    attach_to_bodies(joint_object);
  else
    tp_joint_object_withdraw(joint_object);
  if (long_range)
    tp_point_joint_attach(joint_object);
  else if (joint_object->attachments.items)
    joint_object->attachments.items->impulse = (tp_vec3){0};
}

void tp_joint_object_tune(tp_joint_object *joint_object) {
  if (!joint_object->linked) return;
  tp_joint *joint = &joint_object->joint;
  tp_world *world = &joint_object->object.scene->world;
  tp_joint_rows rows;
  tp_joint_find_rows(tp_joint_object_parameters(joint_object), tp_joint_object_rest_length(joint_object), &rows);
  if (!keeps_plan(joint, joint->ends, &rows)) {
    tp_joint_object_unlink(joint_object);
    tp_joint_object_attach(joint_object);
    return;
  }
  choose_watching(joint_object);
  tp_joint_tune(joint, rows.items, world);
  for (const tp_joint_end *end = joint->ends; end < joint->ends + 2; end++)
    if (end->body != TP_NONE && tp_world_body(world, end->body)->kind == TP_BODY_DYNAMIC)
      tp_world_wake(world, end->body);
}

void tp_joint_object_break(tp_joint_object *joint_object) {
  tp_world_raise(&joint_object->object.scene->world,
                 (tp_event){.type = TP_EVENT_BREAK,
                            .object = &joint_object->object,
                            .other = joint_object->targets[TP_A],
                            .other_element = tp_joint_object_element(joint_object, TP_A)});
  joint_object->broken = true;
  tp_joint_object_unlink(joint_object);
  tp_joint_object_withdraw(joint_object);
}

bool tp_joint_object_yield(tp_joint_object *joint_object, double length) {
  double rest = tp_joint_object_rest_length(joint_object);
  double yielded = tp_yielded_length(rest, tp_joint_object_parameters(joint_object)->spring.elastic_limit, length);
  if (yielded != rest) joint_object->anchors.stretch = yielded - unstretched_length(joint_object);
  return yielded != rest;
}
