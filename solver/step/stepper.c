// A step is a series of rounds. A round takes the bodies that are due at one tick, which at first are all of them:
//   1. It makes their contacts, and takes back any body that has gone ahead and is met (round.h).
//   2. It finds their islands, and what each needs (islands.h, needs.h).
//   3. It chooses each island's next pass, or an impact that takes no time (division.h), and groups the like
//   (groups.h).
//   4. It solves each group (pass.h), and moves its bodies (finish.h), which are due again where that pass ends.
#include "solver/step/stepper.h"

#include "solver/core/cancel.h"
#include "solver/core/tolerances/step.h"
#include "solver/rigid/contacts/pressure.h"
#include "solver/rigid/faint_torques.h"
#include "solver/step/finish.h"
#include "solver/step/ghosts.h"
#include "solver/step/meetings.h"
#include "solver/step/paths.h"
#include "solver/step/seating.h"
#include "solver/step/touches.h"

enum { ALWAYS_KEPT = 1024, MOST_RELEASES_A_TICK = 64 };

void tp_stepper_free(tp_stepper *stepper) {
  tp_schedule_free(&stepper->schedule);
  tp_round_free(&stepper->round);
  tp_islands_free(&stepper->islands);
  tp_pass_groups_free(&stepper->groups);
  tp_motion_free(&stepper->motion);
  tp_motion_free(&stepper->group_motion);
  tp_pass_solver_free(&stepper->solver);
  tp_rehearsals_free(&stepper->rehearsals);
  tp_coupler_free(&stepper->coupler);
  tp_overlaps_free(&stepper->overlaps);
  TP_RELEASE(stepper->bodies);
  TP_RELEASE(stepper->contacts);
}

void tp_stepper_trim(tp_stepper *stepper, const tp_world *world) {
  if (world->awake.count > stepper->most_awake) stepper->most_awake = world->awake.count;
  if (stepper->most_awake <= ALWAYS_KEPT || world->awake.count > stepper->most_awake / 8) return;
  tp_stepper_free(stepper);
  stepper->most_awake = 0;
}

typedef struct world_step {
  tp_stepper *stepper;
  const tp_step_hooks *hooks;
  tp_world *world;
  tp_step_context round; // with the seconds that are left of the step, and the round's bodies
  bool couples;          // some solver works in whole steps
  uint32_t releases;     // how often armed bodies were released at this tick
} world_step;

static void lap(const world_step *at, tp_phase phase) { at->hooks->lap(at->hooks->context, phase); }

static uint32_t substeps_until(uint32_t substeps, uint32_t ticks) {
  // A pass that is a hair over a whole number of substeps takes no more for that.
  uint64_t count = ((uint64_t)substeps * ticks + TP_STEP_TICKS - TP_STEP_TICKS / 16) / TP_STEP_TICKS;
  return ticks && !count ? 1 : (uint32_t)count;
}

static tp_step_context context_for(const world_step *at, uint32_t end, uint32_t substeps) {
  uint32_t ticks = end - at->stepper->schedule.tick;
  tp_step_context pass = at->round;
  pass.seconds = tp_tick_seconds(&pass, ticks);
  pass.substeps = substeps_until(substeps, ticks);
  pass.substep_seconds = ticks ? pass.seconds / (float)pass.substeps : 0;
  pass.stiffness_seconds = pass.step_seconds / (float)substeps;
  return pass;
}

static tp_step_context context_of_group(const world_step *at, const tp_pass_group *group) {
  tp_step_context pass = context_for(at, group->end, group->substeps);
  pass.is_recorded = group->is_read;
  pass.is_crowd = group->is_crowd;
  pass.is_top_heavy = group->is_top_heavy;
  pass.teeters = group->teeters;
  pass.loads_joint = group->loads_joint;
  pass.is_balanced = group->is_balanced;
  pass.converged_mass = group->converged_mass;
  return pass;
}

// ---- Planning a round

static bool begin_first_rows(world_step *at) {
  tp_stepper *stepper = at->stepper;
  for (const tp_substep_hooks *each = at->hooks->solvers; each < at->hooks->solvers + at->hooks->solver_count; each++) {
    if (each->couple) each->couple(each->context, &at->round);
    at->couples |= each->couple != NULL;
  }
  stepper->schedule.lockstep.is_whole = at->world->deforms;
  if (!tp_round_take_all(&stepper->round, &at->round) ||
      !tp_seat_bodies(&at->round, &stepper->round.bodies, &stepper->contacts, &stepper->islands, NULL, 0))
    return false;
  at->round.contacts = NULL;
  at->round.contact_count = at->world->active_contacts.count;
  if (!tp_motion_begin(&at->round, &stepper->motion)) return false;
  at->hooks->act(at->hooks->context, &at->round, &stepper->motion);
  return true;
}

static bool begin_later_rows(world_step *at) {
  tp_stepper *stepper = at->stepper;
  return tp_seat_bodies(&at->round, &stepper->round.bodies, &stepper->contacts, &stepper->islands, NULL,
                        stepper->islands.edges.count) &&
         tp_fill_rows(&at->round, &stepper->motion, &stepper->schedule);
}

// An island that times its hits reaches an armed body first. Any other releases it for the pass in which it will.
static void foresee_releases(const world_step *at) {
  const tp_stepper *stepper = at->stepper;
  const tp_islands *islands = &stepper->islands;
  for (const tp_island_edge *edge = islands->edges.items;
       islands->armed && edge < islands->edges.items + islands->edges.count; edge++) {
    if (!edge->armed) continue;
    const tp_pass_choice *choice = &stepper->groups.choices.items[tp_edge_island(islands, edge)];
    tp_step_context pass = context_for(at, choice->timed ? stepper->schedule.tick : choice->end, choice->substeps);
    const tp_contact *contact = &at->world->contacts.items[at->world->active_contacts.items[edge->contact]];
    tp_contact_record record = tp_record_of(&pass, &stepper->motion, contact);
    tp_record_report_impact(&record, &pass);
  }
}

static bool rehearse_blows(const world_step *at) {
  tp_stepper *stepper = at->stepper;
  tp_rehearsals *rehearsals = &stepper->rehearsals;
  bool may_release = at->releases < MOST_RELEASES_A_TICK;
  if (!tp_rehearsals_find(rehearsals, &stepper->islands, stepper->groups.choices.items, &at->round, &stepper->motion,
                          stepper->schedule.tick))
    return false;
  for (uint32_t i = 0; i < rehearsals->islands.count; i++) {
    uint32_t island = rehearsals->islands.items[i];
    const tp_pass_choice *choice = &stepper->groups.choices.items[island];
    tp_step_context pass = context_for(at, choice->end, choice->substeps);
    if (!tp_rehearsal_begin(rehearsals, &stepper->islands, island, &pass, &stepper->motion) ||
        !tp_rehearse_pass(&stepper->solver, &pass, &rehearsals->motion, at->hooks, may_release))
      return false;
    if (may_release) tp_rehearsal_report_knocks(rehearsals, island, &pass, &stepper->solver.records);
  }
  return true;
}

static bool must_repeat(const world_step *at) { return at->world->impacts.count || at->world->splits.count; }

static bool plan_round(world_step *at) {
  tp_stepper *stepper = at->stepper;
  if (!tp_islands_list_edges(&stepper->islands, &stepper->round, at->world)) return false;
  if (!(stepper->round.is_first ? begin_first_rows(at) : begin_later_rows(at))) return false;
  tp_even_out_pressures(&at->round, &stepper->motion);
  for (const tp_substep_hooks *each = at->hooks->solvers; each < at->hooks->solvers + at->hooks->solver_count; each++)
    if (each->ask && !each->ask(each->context, &at->round, &stepper->motion)) return false;
  if (!tp_islands_find(&stepper->islands, &stepper->schedule, &at->round, &stepper->motion) ||
      !tp_pass_groups_choose(&stepper->groups, &stepper->islands, &at->round, &stepper->schedule))
    return false;
  tp_paths_cut_passes(&stepper->groups, &stepper->islands, &stepper->round, &at->round, stepper->schedule.tick);
  if (at->releases < MOST_RELEASES_A_TICK) foresee_releases(at);
  return !(at->world->has_glue || stepper->islands.armed) || at->world->impacts.count || rehearse_blows(at);
}

// A contact that gets much stiffer would throw its bodies apart with the depth that it had. One that is jammed would
// only press harder, and ask for more again.
static void stiffen_contacts(const world_step *at) {
  const tp_islands *islands = &at->stepper->islands;
  const tp_pass_choice *choices = at->stepper->groups.choices.items;
  bool any = false;
  for (uint32_t i = 0; i < islands->all.count; i++)
    any |= islands->all.items[i].loaded && choices[i].substeps > islands->all.items[i].fewest_substeps;
  for (const tp_island_edge *edge = islands->edges.items; any && edge < islands->edges.items + islands->edges.count;
       edge++) {
    uint32_t island = tp_edge_island(islands, edge);
    if (island == TP_NONE || !edge->loaded || edge->contact == TP_NONE) continue;
    float last = tp_min(islands->summaries.items[edge->slots[0]].last_substep,
                        islands->summaries.items[edge->slots[1]].last_substep);
    float factor = last * (float)choices[island].substeps / at->round.step_seconds;
    bool is_deep = tp_needs_of_edge(islands, edge)->needs.substep < last;
    if (factor > (is_deep ? 1.01f : 2.01f))
      tp_contact_stiffen(at->world, &at->world->contacts.items[at->world->active_contacts.items[edge->contact]],
                         factor * factor);
  }
}

static void inform_bodies(const world_step *at) {
  tp_stepper *stepper = at->stepper;
  for (uint32_t slot = 1; slot <= at->round.moving_count; slot++) {
    const tp_island_member *member = &stepper->islands.members.items[slot];
    if (member->island == TP_NONE) continue;
    const tp_island *island = &stepper->islands.all.items[member->island];
    const tp_pass_choice *choice = &stepper->groups.choices.items[member->island];
    uint32_t id = at->round.bodies[slot - 1], ticks = choice->end - stepper->schedule.tick;
    tp_body *body = tp_world_body(at->world, id);
    body->division.substeps = (uint16_t)choice->substeps;
    body->division.pass_level = (uint8_t)choice->level;
    if (ticks) body->division.longest_pass = body->division.longest_substep = 0;
    body->division.standing = choice->standing;
    body->division.in_crowd = island->is_crowd && member->supported;
    body->supported = member->supported;
    body->untouched = member->first_touch >= 0.999f * tp_tick_seconds(&at->round, ticks);
    body->airborne = body->untouched && !member->supported && !body->afloat;
    body->coarse |= choice->coarse && ticks;
    tp_body_progress *progress = tp_schedule_find(&stepper->schedule, id);
    if (!progress) continue;
    progress->in_crowd = island->is_crowd;
    progress->effort = island->effort;
    progress->effort.substeps += ticks ? substeps_until(choice->substeps, ticks) : at->round.least_substeps;
    progress->effort.impacts = ticks ? 0 : (uint8_t)(island->effort.impacts + 1);
  }
}

// ---- Solving its groups

static bool queue_bodies(const world_step *at, const uint32_t *bodies, uint32_t count) {
  tp_schedule *schedule = &at->stepper->schedule;
  for (uint32_t i = 0; schedule->entries.count && i < count; i++) {
    const tp_body_progress *progress = tp_schedule_find(schedule, bodies[i]);
    if (progress && !progress->driven && !tp_schedule_queue(schedule, progress)) return false;
  }
  return true;
}

static void solve_impact(const world_step *at, const tp_step_context *pass, tp_motion *motion) {
  tp_stepper *stepper = at->stepper;
  tp_impact_outcome outcome =
      tp_solve_instant(&stepper->solver, pass, motion, at->hooks, at->releases < MOST_RELEASES_A_TICK);
  for (uint32_t slot = 1; slot <= pass->moving_count; slot++) {
    tp_body *body = tp_world_body(at->world, pass->bodies[slot - 1]);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    tp_effort *effort = &tp_schedule_find(&stepper->schedule, pass->bodies[slot - 1])->effort;
    effort->untimed |= outcome == TP_IMPACT_FAILED;
    effort->impacts -= outcome == TP_IMPACT_RELEASES;
    if (outcome != TP_IMPACT_SOLVED) continue;
    body->velocity = motion->velocities[slot].linear;
    body->spin = motion->velocities[slot].angular;
  }
  if (outcome != TP_IMPACT_SOLVED) return;
  tp_records_raise_events(&stepper->solver.records, pass);
  tp_records_hand_over(&stepper->solver.records, pass);
}

static bool solve_coupled(const world_step *at, const tp_pass_group *group, const tp_step_context *pass,
                          tp_motion *motion) {
  tp_stepper *stepper = at->stepper;
  stepper->schedule.lockstep.tick = group->end;
  if (!stepper->schedule.tick) stepper->schedule.lockstep.substeps = group->substeps;
  if (group->end - stepper->schedule.tick == TP_STEP_TICKS) {
    stepper->coupled = *pass;
    tp_paths_aim(at->world, TP_STEP_TICKS);
    bool done = tp_solve_pass(&stepper->solver, &stepper->coupled, motion, at->hooks, true);
    tp_paths_aim(at->world, 0);
    return done;
  }
  tp_step_context whole = context_for(at, TP_STEP_TICKS, group->substeps);
  tp_substep_hooks solvers[TP_MOST_SOLVERS];
  tp_step_hooks hooks = *at->hooks;
  for (uint32_t i = 0; i < hooks.solver_count; i++) {
    const tp_substep_hooks *each = &hooks.solvers[i];
    solvers[i] = each->couple ? tp_coupler_wrap(&stepper->coupler, each, &whole) : *each;
  }
  hooks.solvers = solvers;
  return tp_solve_pass(&stepper->solver, pass, motion, &hooks, true);
}

static bool solve_group(const world_step *at, const tp_pass_group *group, const tp_step_context *pass,
                        tp_motion *motion) {
  tp_stepper *stepper = at->stepper;
  if (!pass->substeps) {
    solve_impact(at, pass, motion);
    return queue_bodies(at, pass->bodies, pass->moving_count);
  }
  tp_paths_drive(pass, motion, &stepper->schedule, group->end);
  for (const tp_substep_hooks *each = at->hooks->solvers; each < at->hooks->solvers + at->hooks->solver_count; each++)
    if (each->act) each->act(each->context, pass, motion);
  tp_apply_faint_torques(pass, motion);
  tp_motion_spare_weights(pass, motion);
  tp_motion_stagger_flights(pass, motion, -0.5f);
  tp_motion_begin_gyration(pass, motion);
  bool done = group->rank == TP_GROUP_COUPLED ? solve_coupled(at, group, pass, motion)
                                              : tp_solve_pass(&stepper->solver, pass, motion, at->hooks, false);
  if (!done) return false;
  tp_motion_end_gyration(pass, motion);
  tp_motion_stagger_flights(pass, motion, 0.5f);
  tp_records_raise_events(&stepper->solver.records, pass);
  tp_records_hand_over(&stepper->solver.records, pass);
  tp_sense_ghosts(&stepper->round.narrow_phase.sensed, pass, motion);
  tp_finish_pass(pass, motion, &stepper->schedule, group->end);
  lap(at, TP_PHASE_FINISH);
  return group->end == TP_STEP_TICKS || queue_bodies(at, pass->bodies, pass->moving_count);
}

static bool seat_and_solve(const world_step *at, const tp_pass_group *group) {
  tp_stepper *stepper = at->stepper;
  tp_step_context pass = context_of_group(at, group);
  if (!TP_RESERVE(stepper->bodies, group->slot_count)) return false;
  stepper->bodies.count = group->slot_count;
  for (uint32_t i = 0; i < group->slot_count; i++)
    stepper->bodies.items[i] = at->round.bodies[stepper->groups.slots.items[group->first_slot + i] - 1];
  const uint32_t *edges = group->edge_count ? stepper->groups.edges.items + group->first_edge : NULL;
  bool done =
      tp_seat_bodies(&pass, &stepper->bodies, &stepper->contacts, &stepper->islands, edges, group->edge_count) &&
      (group->rank != TP_GROUP_COUPLED || pass.start > 0 || tp_seat_all(&pass, &stepper->bodies)) &&
      tp_motion_select(&pass, &stepper->group_motion, &stepper->motion,
                       group->slot_count ? stepper->groups.slots.items + group->first_slot : NULL);
  if (done) tp_drive_guests(&pass, &stepper->group_motion, &stepper->schedule, group->end);
  done = done && solve_group(at, group, &pass, &stepper->group_motion);
  tp_unseat_bodies(&stepper->bodies, at->world);
  return done;
}

static bool solve_round(world_step *at) {
  tp_stepper *stepper = at->stepper;
  tp_pass_groups *groups = &stepper->groups;
  bool is_first = stepper->round.is_first;
  if (!tp_pass_groups_form(groups, &stepper->islands, &at->round, stepper->schedule.tick, is_first && at->couples))
    return false;
  if (!groups->all.count) return true;
  // One group has the round's own rows. Mostly that is the whole step.
  const tp_pass_group *first = &groups->all.items[0];
  bool is_one = groups->all.count == 1 && !stepper->islands.dropped && first->rank != TP_GROUP_LIGHT;
  bool ends_step = !at->world->meetings.count;
  for (uint32_t i = 0; i < groups->all.count; i++)
    ends_step &= groups->all.items[i].end == TP_STEP_TICKS && groups->all.items[i].rank != TP_GROUP_LIGHT;

  if (is_first && !ends_step && !tp_keep_extras(&at->round, &stepper->motion, &stepper->schedule)) return false;
  stiffen_contacts(at);
  inform_bodies(at);
  if (is_one) {
    tp_step_context pass = context_of_group(at, first);
    return solve_group(at, first, &pass, &stepper->motion);
  }
  if (!tp_pass_groups_list(groups, &stepper->islands, &at->round)) return false;
  tp_unseat_bodies(&stepper->round.bodies, at->world);
  for (uint32_t i = 0; i < groups->all.count; i++)
    if (!seat_and_solve(at, &groups->all.items[i])) return false;
  return true;
}

// ---- The rounds

static void release_armed(world_step *at) {
  for (uint32_t i = 0; i < at->world->impacts.count; i++) at->world->impacts.items[i].time = at->round.start;
  at->hooks->release(at->hooks->context);
  at->world->impacts.count = 0;
  at->releases++;
}

static bool split_clusters(const world_step *at) {
  for (const tp_substep_hooks *each = at->hooks->solvers; each < at->hooks->solvers + at->hooks->solver_count; each++)
    if (each->split) each->split(each->context, at->world);
  tp_indices *splits = &at->world->splits;
  bool done = true;
  for (uint32_t i = 0; done && i < splits->count; i++)
    done = tp_schedule_renew(&at->stepper->schedule, &at->round, splits->items[i]);
  splits->count = 0;
  lap(at, TP_PHASE_OBJECTS);
  return done;
}

// Those that were released or split off, or woken by that, are due now.
static bool release_and_queue(world_step *at) {
  tp_schedule *schedule = &at->stepper->schedule;
  if (at->world->impacts.count) release_armed(at);
  if (at->world->splits.count && !split_clusters(at)) return false;
  for (uint32_t i = 0; i < at->world->awake.count; i++) {
    uint32_t id = at->world->awake.items[i];
    const tp_body_progress *progress = tp_schedule_find(schedule, id);
    if (tp_world_body(at->world, id)->kind != TP_BODY_DYNAMIC || (progress && !progress->driven)) continue;
    progress = tp_schedule_enter(schedule, &at->round, id);
    if (!progress || !tp_schedule_queue(schedule, progress)) return false;
  }
  return true;
}

static bool first_round(world_step *at) {
  tp_round *round = &at->stepper->round;
  tp_round_find_pairs(round, &at->round);
  lap(at, TP_PHASE_BROAD);
  tp_round_collide_all(round, &at->round, TP_NARROW_MOVED);
  at->hooks->collide(at->hooks->context, &at->round);
  for (;;) {
    if (!tp_meetings_attend(&at->round, &at->stepper->schedule, at->hooks)) return false;
    if (at->world->impacts.count) {
      release_armed(at);
      tp_round_collide_all(round, &at->round, TP_NARROW_STALE);
    }
    if (!at->world->splits.count) {
      if (!tp_paths_set_out(round, &at->round)) return false;
      lap(at, TP_PHASE_NARROW);
      if (!plan_round(at)) return false;
      if (!must_repeat(at)) return solve_round(at);
      tp_unseat_bodies(&round->bodies, at->world);
    }
    if (!at->world->splits.count) continue;
    tp_paths_aim(at->world, TP_STEP_TICKS);
    if (!split_clusters(at)) return false;
    tp_round_find_pairs(round, &at->round);
    tp_round_collide_all(round, &at->round, TP_NARROW_MOVED);
    at->hooks->collide(at->hooks->context, &at->round);
  }
}

static bool later_round(world_step *at) {
  tp_stepper *stepper = at->stepper;
  at->round.start = tp_tick_seconds(&at->round, stepper->schedule.tick);
  at->round.seconds = tp_tick_seconds(&at->round, TP_STEP_TICKS - stepper->schedule.tick);
  if (!tp_meetings_attend(&at->round, &stepper->schedule, at->hooks)) return false;
  if (must_repeat(at)) return true;
  if (!tp_round_gather(&stepper->round, &stepper->schedule, &at->round)) return false;
  lap(at, TP_PHASE_NARROW);
  if (!stepper->round.bodies.count) return true;
  if (!plan_round(at)) return false;
  if (must_repeat(at)) return queue_bodies(at, at->round.bodies, at->round.moving_count);
  return solve_round(at);
}

void tp_stepper_step(tp_stepper *stepper, const tp_step_context *step, const tp_step_hooks *hooks) {
  world_step at = {stepper, hooks, step->world, *step, false, 0};
  tp_schedule *schedule = &stepper->schedule;
  stepper->round.bodies.count = 0;
  bool done = first_round(&at);
  for (;;) {
    tp_unseat_bodies(&stepper->round.bodies, at.world);
    if (done && must_repeat(&at)) done = release_and_queue(&at);
    uint32_t tick = schedule->tick;
    done = done && !tp_cancelled(stepper->round.bodies.count);
    if (!done || !tp_schedule_advance(schedule, tp_meetings_next(at.world))) break;
    if (schedule->tick != tick) at.releases = 0;
    at.world->tick = schedule->tick;
    done = later_round(&at);
  }
  at.world->out_of_memory |= !done;
  tp_coupler_end(&stepper->coupler);
  at.world->impacts.count = at.world->meetings.count = 0;
  if (at.world->splits.count) split_clusters(&at);
  at.world->deforms = at.world->holds_loads = false;
  at.world->tick = 0;
  tp_schedule_close(schedule, at.world);
  tp_paths_aim(at.world, TP_STEP_TICKS);
  at.world->has_paths = false;
  tp_finish_step(step);
  if (!tp_overlaps_reduce(&stepper->overlaps, step)) return;
  for (const tp_substep_hooks *each = hooks->solvers; each < hooks->solvers + hooks->solver_count; each++)
    if (each->follow_nudges) each->follow_nudges(each->context, step, stepper->overlaps.nudges.items);
}
