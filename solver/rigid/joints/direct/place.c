#include "solver/rigid/joints/direct/place.h"

#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/joints/direct/nodes.h"
#include "solver/rigid/path.h"

static void wind(tp_direct_row *row, const tp_joint_winding *winding, uint32_t tick) {
  double way = (double)winding->way * tick / TP_STEP_TICKS;
  if (row->source->form.law == TP_LAW_MOTOR) {
    row->pursuit = winding->speed;
    row->target += way;
    return;
  }
  row->winding = winding->speed;
  row->wound = way;
  row->value -= way;
}

static void take_link(tp_direct_system *system, tp_joint_link *link, const tp_world *world) {
  const tp_joint *joint = link->joint;
  for (int side = 0; side < 2; side++) {
    const tp_joint_end *end = &joint->ends[side];
    tp_pose *own = &link->own[side];
    *own = (tp_pose){end->body == TP_NONE ? end->anchor : tp_joint_arm(end, world), tp_dquat_normalize(end->rotation)};
    if (!link->diagonals[side]) continue;
    tp_dquat axes = tp_dquat_normalize(tp_quat_widen(tp_world_body(world, end->body)->solid->axes));
    *own = tp_pose_relative((tp_pose){.rotation = axes}, *own);
    link->nodes[side]->reach = tp_dmax(link->nodes[side]->reach, tp_dlength(own->position));
  }
  // Of the two signs of the frames' relative rotation, this keeps the one that the forces belong to.
  const tp_pose *poses[2] = {&link->nodes[0]->next, &link->nodes[1]->next};
  tp_dquat now = tp_joint_frames_at(poses, link->own).relative, *mover = &link->own[TP_MOVER].rotation;
  if (tp_dquat_mul(now, tp_dquat_inverse(tp_quat_widen(joint->state.relative))).w < 0)
    *mover = (tp_dquat){-mover->x, -mover->y, -mover->z, -mover->w};

  link->failed = joint->failed;
  link->size = tp_joint_size(joint, world);
  link->substep_impulse = link->pass_impulse = (tp_dtwist){0};
  system->size = tp_dmin(system->size, link->size);
  system->has_breakable |= tp_joint_is_breakable(joint);
  TP_EACH_ROW_OF(system, link, row) {
    const tp_joint_row_state *state = &joint->row_states[row->source - joint->rows];
    *row = (tp_direct_row){.source = row->source,
                           .scale = tp_joint_form_is_linear(row->source->form) ? link->size : 1,
                           .max_force =
                               row->source->max_force < TP_JOINT_ENDLESS ? row->source->max_force : TP_ROW_ENDLESS,
                           .value = row->source->form.measure == TP_MEASURE_SPIN ? 0 : state->value,
                           .target = row->source->position,
                           .force = state->force,
                           .elastic = state->elastic};
    for (const tp_joint_winding *winding = joint->windings; winding < joint->windings + TP_WINDINGS; winding++)
      if (winding->way != 0 && row->source == &joint->rows[winding->row]) wind(row, winding, world->tick);
    system->has_springs |= row->source->form.law == TP_LAW_SPRING;
  }
}

void tp_direct_place(tp_direct_system *system, const tp_world *world) {
  system->mass = system->jolt_speed = system->jolt_energy = 0;
  system->size = FLT_MAX;
  system->has_locks = system->has_breakable = system->has_springs = false;
  tp_nodes_take_bodies(system, world);
  TP_EACH_BODY(system, node) {
    system->mass += node->mass;
    system->has_locks |= node->locked != 0;
  }
  TP_EACH_LINK(system, link) take_link(system, link, world);
  tp_direct_measure(system, 0);
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      row->next_value = tp_joint_recount_turns(link->joint, row->source->form, row->next_value, row->value);
    }
  }
  tp_direct_move_on(system);
  tp_nodes_find_inertia(system);
  tp_laws_find_masses(system);
}

void tp_direct_start_clock(tp_direct_system *system, const tp_step_context *step, double push_share) {
  system->seconds = step->substep_seconds;
  system->longest_substep = step->step_seconds / (float)step->least_substeps;
  system->measured_bound = system->frequency = 0;
  system->stalled = system->has_geometric_stiffness = false;
  tp_laws_weigh(system, push_share);
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      row->curving = link->joint->row_states[row->source - link->joint->rows].curving * system->seconds;
    }
  }
}
