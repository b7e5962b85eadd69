#include "solver/rigid/joints/direct/breaking.h"

#include "solver/core/cancel.h"
#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/joints/direct/solve.h"

static tp_joint_load size_of(tp_dtwist impulse) {
  return (tp_joint_load){(float)tp_dlength(impulse.linear), (float)tp_dlength(impulse.angular)};
}

// The share of this solve's impulses that the link can bear.
static double share_borne(const tp_direct_system *system, const tp_joint_link *link) {
  const tp_joint *joint = link->joint;
  tp_joint_load room = tp_load_window_room(&joint->state.window, joint->strength, (float)system->seconds);
  tp_joint_load before = size_of(link->substep_impulse);
  tp_joint_load after = size_of(tp_dtwist_add_scaled(link->substep_impulse, tp_direct_link_impulse(system, link), 1));
  double share = 1;
  if (after.force > room.force && after.force > before.force)
    share = (room.force - before.force) / (after.force - before.force);
  if (after.torque > room.torque && after.torque > before.torque)
    share = tp_dmin(share, (room.torque - before.torque) / (after.torque - before.torque));
  return tp_dmax(share, 0);
}

bool tp_direct_fail_weakest(tp_direct_system *system) {
  if (!system->has_breakable) return false;
  tp_joint_link *weakest = NULL;
  double least = 1;
  TP_EACH_LINK(system, link) {
    if (link->failed || !tp_joint_is_breakable(link->joint)) continue;
    double share = share_borne(system, link);
    if (!(share < least)) continue;
    least = share;
    weakest = link;
  }
  if (!weakest) return false;
  weakest->failed = true;
  TP_EACH_ROW_OF(system, weakest, row) tp_row_fix(row, least * row->impulse);
  return true;
}

void tp_direct_solve_and_break(tp_direct_system *system) {
  tp_direct_solve(system);
  while (!tp_cancelled(0) && tp_direct_fail_weakest(system)) tp_direct_solve(system);
}

void tp_direct_add_up_impulses(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    link->substep_impulse = tp_dtwist_add_scaled(link->substep_impulse, tp_direct_link_impulse(system, link), 1);
  }
}

void tp_direct_bear_impulses(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    tp_joint_bear(link->joint, size_of(link->substep_impulse), (float)system->seconds);
    link->joint->failed |= link->failed;
    link->failed = link->joint->failed;
    link->pass_impulse = tp_dtwist_add_scaled(link->pass_impulse, link->substep_impulse, 1);
    link->substep_impulse = (tp_dtwist){0};
  }
}

void tp_direct_load_glue(const tp_direct_system *system, tp_world *world) {
  TP_EACH_LINK(system, link) {
    if (!link->joint->watched) continue;
    tp_dtwist impulse = link->pass_impulse;
    tp_dvec3 about_base = tp_dadd(impulse.angular, tp_dcross(link->frames.gap, impulse.linear));
    tp_joint_load_glue(link->joint, TP_BASE, world, tp_narrow(tp_dneg(impulse.linear)), tp_narrow(tp_dneg(about_base)));
    tp_joint_load_glue(link->joint, TP_MOVER, world, tp_narrow(impulse.linear), tp_narrow(impulse.angular));
  }
}
