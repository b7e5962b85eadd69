#include "solver/types/joint/joint_object.h"

#include "solver/rigid/pairs.h"
#include "solver/types/joint/point_joint.h"
#include "solver/types/joint/rows.h"
#include "solver/types/point_object/point_object.h"

#include <string.h>

bool tp_coupling_holds_point(const tp_coupling *coupling, int end) {
  return coupling->targets[end] && tp_as_point_object(coupling->targets[end]);
}

// A generic joint measures `b` from `a`, as glTF does, and the others `a` from `b`.
static int side_of(const tp_coupling *coupling, int end) {
  return (tp_coupling_parameters(coupling)->kind == TP_JOINT_GENERIC) == (end == TP_A) ? TP_BASE : TP_MOVER;
}

static double unstretched_length(const tp_coupling *coupling) {
  double given = tp_coupling_parameters(coupling)->spring.rest_length;
  return tp_given(given) ? given : coupling->grip.length;
}

double tp_coupling_rest_length(const tp_coupling *coupling) {
  double stretch = tp_coupling_parameters(coupling)->spring.given ? coupling->grip.stretch : 0;
  return tp_dclamp(unstretched_length(coupling) + stretch, 0, TP_JOINT_ENDLESS);
}

tp_joint_end tp_coupling_end(const tp_coupling *coupling, int end) {
  const tp_object *target = coupling->targets[end];
  uint32_t element = tp_coupling_element(coupling, end);
  uint32_t id = target ? tp_operations(target)->body(target, element) : TP_NONE;
  const tp_body *body = id != TP_NONE ? tp_world_body(&target->scene->world, id) : NULL;
  tp_pose frame = coupling->grip.frames[end];
  if (body && body->solid->elements)
    frame = tp_pose_mul(tp_pose_relative(tp_body_pose(body), tp_object_element_pose(target, element)), frame);
  return (tp_joint_end){id, frame.position, tp_quat_narrow(frame.rotation)};
}

static bool is_in_force(const tp_coupling *coupling) {
  const tp_object *a = coupling->targets[TP_A], *b = coupling->targets[TP_B];
  return coupling->gripped && !coupling->broken && coupling->object.parameters->enabled && a &&
         a->parameters->enabled && (!b || b->parameters->enabled);
}

// False if both are on one body, as glued pieces are.
static bool find_ends(const tp_coupling *coupling, tp_joint_end ends[2]) {
  for (int end = 0; end < 2; end++) ends[side_of(coupling, end)] = tp_coupling_end(coupling, end);
  return ends[0].body != ends[1].body;
}

static bool counts_turns(const tp_joint_row *row) {
  bool bounded = row->low > -TP_JOINT_ENDLESS || row->high < TP_JOINT_ENDLESS;
  return row->form.measure == TP_MEASURE_TWIST && bounded && (row->form.law != TP_LAW_SPRING || row->stiffness > 0);
}

void tp_coupling_note_angles(const tp_coupling *coupling, tp_grip *grip) {
  const tp_joint *joint = &coupling->joint;
  tp_joint_state state = tp_joint_present_state(joint);
  for (uint32_t r = 0; coupling->listed && r < joint->row_count; r++)
    if (counts_turns(&joint->rows[r])) grip->angles[joint->rows[r].form.axis] = state.rows[r].value;
}

void tp_coupling_withdraw(tp_coupling *coupling) {
  if (!coupling->listed) return;
  tp_coupling_note_angles(coupling, &coupling->grip);
  tp_joints_remove(&tp_couplings_of(&coupling->object)->joints, &coupling->joint);
  coupling->listed = false;
  coupling->joint.state = (tp_joint_state){0};
}

static bool keeps_plan(const tp_joint *joint, const tp_joint_end ends[2], const tp_joint_rows *rows) {
  bool same =
      joint->row_count == rows->count && joint->ends[0].body == ends[0].body && joint->ends[1].body == ends[1].body;
  for (uint32_t r = 0; same && r < rows->count; r++)
    same = memcmp(&joint->rows[r].form, &rows->items[r].form, sizeof(tp_joint_form)) == 0 &&
           counts_turns(&joint->rows[r]) == counts_turns(&rows->items[r]);
  return same;
}

static void list(tp_coupling *coupling) {
  tp_joint *joint = &coupling->joint;
  if (coupling->listed || !joint->row_count) return;
  for (uint32_t r = 0; r < joint->row_count; r++)
    if (counts_turns(&joint->rows[r]))
      joint->state.rows[r].value = (float)coupling->grip.angles[joint->rows[r].form.axis];
  memset(coupling->grip.angles, 0, sizeof coupling->grip.angles);
  tp_joints_add(&tp_couplings_of(&coupling->object)->joints, joint);
  coupling->listed = true;
}

static void set_linked(tp_coupling *coupling, bool linked) {
  tp_world *world = &coupling->object.scene->world;
  uint32_t first = coupling->joint.ends[0].body, second = coupling->joint.ends[1].body;
  coupling->linked = linked;
  if (first != TP_NONE && second != TP_NONE) {
    (linked ? tp_pair_link : tp_pair_unlink)(world, first, second, !coupling->shielding);
    return;
  }
  uint32_t only = first != TP_NONE ? first : second;
  if (tp_world_body(world, only)->kind == TP_BODY_DYNAMIC) tp_world_wake(world, only);
}

void tp_coupling_unlink(tp_coupling *coupling) {
  if (coupling->linked) set_linked(coupling, false);
  tp_tether_detach(coupling);
}

bool tp_coupling_is_glued(const tp_coupling *coupling, int side) {
  uint32_t id = coupling->joint.ends[side].body;
  return id != TP_NONE && tp_world_body(&coupling->object.scene->world, id)->solid->elements;
}

static float strength(double given) { return tp_given(given) ? (float)given : FLT_MAX; }

// Any change to its elements may call for a pair, so none can be set aside in advance.
static bool reserve_pair(tp_world *world) {
  bool reserved = tp_pairs_reserve(world, 1);
  world->out_of_memory |= !reserved;
  return reserved;
}

static void attach_to_bodies(tp_coupling *coupling) {
  const tp_joint_parameters *parameters = tp_coupling_parameters(coupling);
  tp_joint *joint = &coupling->joint;
  tp_joint_end ends[2];
  tp_joint_rows rows;
  tp_joint_find_rows(parameters, tp_coupling_rest_length(coupling), &rows);
  bool holds = find_ends(coupling, ends) && reserve_pair(&coupling->object.scene->world);
  if (!holds || !keeps_plan(joint, ends, &rows)) tp_coupling_withdraw(coupling);
  if (!holds) return;
  joint->state = tp_joint_present_state(joint);
  memcpy(joint->ends, ends, sizeof ends);
  memcpy(joint->rows, rows.items, rows.count * sizeof *rows.items);
  joint->row_count = rows.count;
  joint->owner = &coupling->object;
  joint->order = coupling->object.serial;
  joint->break_force = strength(parameters->break_force);
  joint->break_torque = strength(parameters->break_torque);
  coupling->runs = tp_joint_runs(parameters);
  coupling->shielding = !parameters->collide;
  joint->watched = coupling->runs || parameters->spring.elastic_limit > 0 || tp_coupling_is_glued(coupling, 0) ||
                   tp_coupling_is_glued(coupling, 1);
  tp_joint_refresh(joint, &coupling->object.scene->world);
  list(coupling);
  set_linked(coupling, true);
}

void tp_coupling_attach(tp_coupling *coupling) {
  bool in_force = is_in_force(coupling);
  bool tethers = in_force && (tp_coupling_holds_point(coupling, TP_A) || tp_coupling_holds_point(coupling, TP_B));
  if (in_force && !tethers)
    attach_to_bodies(coupling);
  else
    tp_coupling_withdraw(coupling);
  if (tethers)
    tp_tether_attach(coupling);
  else
    coupling->tie.impulse = (tp_vec3){0};
}

void tp_coupling_break(tp_coupling *coupling) {
  tp_world_raise(&coupling->object.scene->world, (tp_event){.type = TP_EVENT_BREAK,
                                                            .object = &coupling->object,
                                                            .other = coupling->targets[TP_A],
                                                            .other_element = tp_coupling_element(coupling, TP_A)});
  coupling->broken = true;
  tp_coupling_unlink(coupling);
  tp_coupling_withdraw(coupling);
}

bool tp_coupling_yield(tp_coupling *coupling, double length) {
  double limit = tp_coupling_parameters(coupling)->spring.elastic_limit, rest = tp_coupling_rest_length(coupling);
  if (limit == 0 || rest == 0 || !isfinite(length)) return false;
  double yielded = tp_dclamp(rest, length / (1 + limit), limit < 1 ? tp_dmax(length, 1e-6) / (1 - limit) : rest);
  if (yielded != rest) coupling->grip.stretch = yielded - unstretched_length(coupling);
  return yielded != rest;
}
