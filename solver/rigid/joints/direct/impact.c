// Each sweep projects the velocities onto those that the joints allow: M Δv = Jᵀ Δλ, with J v = 0.
#include "solver/rigid/joints/direct/impact.h"

#include "solver/rigid/joints/direct/breaking.h"
#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/joints/direct/nodes.h"
#include "solver/rigid/joints/direct/place.h"
#include "solver/rigid/joints/direct/surges.h"

static void solve_blow(tp_direct_system *system) {
  tp_direct_find_rates(system);
  tp_direct_solve_and_break(system);
  tp_nodes_write_velocities(system);
}

void tp_direct_begin_impact(tp_direct_system *system, const tp_step_context *step, tp_motion *motion) {
  system->motion = motion;
  tp_nodes_enter_pass(system, step);
  tp_direct_start_clock(system, step, 1);
  tp_direct_find_rates(system);
  TP_EACH_ROW(system, row) row->first_rate = row->rate;
  tp_surges_brace(system, step);
  TP_EACH_LINK(system, link) tp_laws_impact(system, link);
  solve_blow(system);
}

// A motor that cannot hold against a blow after all, as at a wall, has no time in it to give any impulse.
static bool stall_motors(tp_direct_system *system) {
  bool any = false;
  TP_EACH_ROW(system, row) {
    if (row->source->form.law != TP_LAW_MOTOR || row->jolts || row->blow == 0 || tp_row_acts(row)) continue;
    row->blow = 0;
    tp_row_fix(row, 0);
    any = true;
  }
  return any;
}

// A sweep may overshoot, so a joint that failed in one is tried again in the next.
void tp_direct_sweep_impact(tp_direct_system *system) {
  if (!tp_nodes_read_velocities(system)) return;
  TP_EACH_LINK(system, link) {
    if (link->failed == link->joint->failed) continue;
    link->failed = false;
    tp_laws_impact(system, link);
  }
  solve_blow(system);
  if (stall_motors(system)) solve_blow(system);
}

// A motor whose jolt fell short has no force to spare for another.
void tp_direct_end_impact(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      if (row->jolts && !tp_row_acts(row))
        link->joint->row_states[row->source - link->joint->rows].force =
            (float)copysign(row->source->max_force, row->impulse);
    }
  }
  tp_direct_add_up_impulses(system);
  tp_direct_bear_impulses(system);
}
