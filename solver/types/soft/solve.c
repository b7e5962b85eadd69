// A soft body's part in a step: how short a division it needs, which solver it takes, and what it does in each.
#include "solver/core/tolerances/points.h"
#include "solver/points/constraints/spring_gains.h"
#include "solver/points/system/buckling.h"
#include "solver/types/soft/defaults.h"

static tp_soft *owner_of(const tp_point_set *set) { return (tp_soft *)tp_point_set_owner(set); }

static tp_implicit_body implicit_body(tp_soft *soft) {
  return (tp_implicit_body){tp_context_points(soft->point_object.object.scene),
                            &soft->point_object.set,
                            &soft->springs,
                            soft->matching.points.items,
                            soft->presses ? &soft->pressure : NULL,
                            soft->matches ? &soft->matching : NULL};
}

// Of the divisions at `rate`, those in which a slower force acts.
static float share_of(float slower, float rate) {
  return 2 * TP_SLOW_FORCE_MARGIN * slower < rate ? TP_SLOW_FORCE_MARGIN * slower / rate : 1;
}

// The conserved shape's rate has the margin of a slow force in it already. On a coarse mesh it acts in every division:
// a load's edge on a wide face would rock if the face were measured before its push had come.
static float matching_pace(const tp_soft *soft) {
  enum { LEAST_FINE_POINTS = 500 };
  return soft->point_object.set.count < LEAST_FINE_POINTS ? 1e30f : soft->matching_rate / TP_SLOW_FORCE_MARGIN;
}

static float explicit_work(const tp_soft *soft, float rate) {
  const tp_point_set *set = &soft->point_object.set;
  const tp_springs *springs = &soft->springs;
  float work = 4 + 0.25f * (float)set->count;
  if (springs->acts[TP_SPRING_LENGTH]) work += springs->layout->length_work;
  if (springs->angular_rate > 0) work += 4 * springs->layout->angular_work * share_of(springs->angular_rate, rate);
  if (soft->matches) work += (20 + (float)set->count) * share_of(matching_pace(soft), rate);
  if (soft->presses) work += 0.3f * (float)set->skin.triangle_count;
  return work;
}

// A small piece of fabric bears its weight by bending, and springs that are softened all share the loss.
static float bending_rate(const tp_soft *soft, float rate) {
  return tp_soft_substance_of(soft)->type == TP_SUBSTANCE_FABRIC ? tp_min(2 * soft->springs.angular_rate, rate) : 0;
}

// The pressure strains the skin by ε, and by ε (rate / less)² if that is softened to fewer divisions.
static float inflating_rate(const tp_soft *soft, float rate) {
  return soft->presses ? rate * sqrtf(soft->inflation / (soft->inflation + TP_COARSE_STRAIN)) : 0;
}

static float needed_rate(const tp_soft *soft, float rate) {
  return tp_max(tp_soft_bearing_rate(soft), tp_max(bending_rate(soft, rate), inflating_rate(soft, rate)));
}

// A line's equations are banded, so it takes the implicit solver as soon as softening its springs would show.
static bool wants_implicit(const tp_soft *soft, float rate, float affordable) {
  if (soft->matches && soft->matching.components.further_count) return false;
  if (tp_soft_parameters_of(soft)->accurate) return rate > affordable;
  if (soft->point_object.set.skin.triangle_count) return bending_rate(soft, rate) > affordable;
  return tp_max(soft->springs.angular_rate, tp_min(rate, tp_soft_bearing_rate(soft))) > affordable;
}

// Its bends must stay within the hardest stiffness that the solver takes.
static tp_demand implicit_demand(const tp_soft *soft, const tp_step_context *step) {
  float needed = soft->springs.angular_rate / sqrtf((float)TP_IMPLICIT_HARDEST);
  float work = 50 * (float)soft->springs.layout->spring_count + (float)soft->implicit.factors.work / 10;
  if (!soft->point_object.set.skin.triangle_count || bending_rate(soft, FLT_MAX) == 0) needed = 0;
  return (tp_demand){tp_min(2 * needed, tp_affordable_rate(work, TP_POINT_GREAT_BUDGET, step)), work, needed,
                     .iterates = true};
}

// A scene that allows few substeps wants a low cost, which a fabric does not get from the implicit solver.
static bool affords_implicit(const tp_soft *soft, float explicit_budget, const tp_step_context *step) {
  if (!(soft->implicit.factors.work > 0)) return false;
  return tp_soft_parameters_of(soft)->accurate || !soft->point_object.set.skin.triangle_count ||
         implicit_demand(soft, step).work * (float)step->least_substeps / step->seconds <=
             TP_IMPLICIT_DEARNESS * explicit_budget;
}

static bool begin(tp_point_set *set, const tp_step_context *step) {
  tp_soft *soft = owner_of(set);
  bool accurate = tp_soft_parameters_of(soft)->accurate;
  tp_soft_follow_meshes(soft, step);
  tp_buckle_if_flat(&tp_context_points(soft->point_object.object.scene)->body_contacts, set, step->world);
  float rate = tp_max(soft->springs.rate, soft->matching_rate);
  float pressure_rate = soft->presses ? tp_pressure_rate(&soft->pressure, set) : 0;
  rate = tp_max(rate, pressure_rate);
  float work = explicit_work(soft, rate);
  float budget = tp_clamp(accurate ? FLT_MAX : work * needed_rate(soft, rate), TP_POINT_BUDGET, TP_POINT_GREAT_BUDGET);
  soft->affordable_rate = tp_affordable_rate(work, budget, step);
  soft->is_implicit = wants_implicit(soft, rate, soft->affordable_rate);
  if (soft->is_implicit && !tp_implicit_plan(&soft->implicit, soft->springs.layout, set->count)) return false;
  soft->is_implicit = soft->is_implicit && affords_implicit(soft, work * soft->affordable_rate, step);
  // The shortest waves of a body of few points are also its longest, whose period must come out right.
  rate *= (accurate ? 2 : 1) * (1 + 8 / (float)set->count);
  set->demand =
      (tp_demand){tp_min(rate, soft->affordable_rate), work, .needed = inflating_rate(soft, pressure_rate) / 2};
  if (soft->is_implicit) set->demand = implicit_demand(soft, step);
  return true;
}

static bool divide(tp_point_set *set, const tp_point_division *division) {
  tp_soft *soft = owner_of(set);
  tp_implicit_body body = implicit_body(soft);
  if (soft->matches && !tp_matching_reserve_pulls(&soft->matching, set->count)) return false;
  if (soft->is_implicit) return tp_implicit_reserve(&soft->implicit, &body);
  // Contacts of points with points move the rows themselves.
  if (!tp_point_contacts_take(set) || (set->island->point_contacts.set_count == 1 && !set->skin.self_collision))
    set->moves = soft->moves.items;
  soft->affordable_rate = tp_min(soft->affordable_rate, 1.001f / division->step.substep_seconds);
  soft->matching_turns = tp_division_turns(division, matching_pace(soft));
  if (soft->matches)
    tp_matching_prepare(&soft->matching, set, tp_turn_seconds(division, soft->matching_turns), soft->affordable_rate);
  tp_springs_set_gains(&soft->springs, set, division, soft->affordable_rate);
  tp_long_range_attachments_find(&soft->long_range, &soft->springs, set);
  // The conserved shape and the pressure work on rows.
  if (!soft->springs.layout->runs || !set->moves || soft->matches || soft->presses) return true;
  return tp_columns_open(&soft->columns, set, soft->long_range.any ? soft->long_range.points.items : NULL,
                         division->step.substep_seconds);
}

// In each substep; or only in the first, for the whole step, if that takes little of the speed.
static void settle(tp_soft *soft, const tp_point_division *division) {
  tp_point_set *set = &soft->point_object.set;
  bool slight = soft->settling * division->step.seconds <= TP_SLIGHT_SETTLING;
  if (slight && division->index > 0) return;
  float seconds = slight ? division->step.seconds : tp_turn_seconds(division, 1);
  if (set->columns) tp_columns_lend(set);
  tp_set_parts_settle(&soft->parts, set, soft->settling, seconds);
  if (set->columns) tp_columns_take_back(set);
}

static void aim_implicitly(tp_soft *soft, const tp_step_context *step) {
  tp_point_set *set = &soft->point_object.set;
  tp_springs_run(&soft->springs, TP_PICK_KERNEL(step->simd, tp_springs_aim), set, step);
  if (soft->matches) {
    tp_matching_prepare(&soft->matching, set, step->substep_seconds, 8 / step->substep_seconds);
    tp_matching_aim(&soft->matching, set);
  }
  if (soft->presses) tp_pressure_aim(&soft->pressure, set, step);
}

// Every damper reads the velocities before any force has changed them, so that none acts on a body at rest.
static void accelerate(tp_point_set *set, const tp_point_division *division) {
  tp_soft *soft = owner_of(set);
  if (division->phase == 0) {
    float seconds = tp_turn_seconds(division, 1);
    if (soft->springs.lags) tp_springs_ease(&soft->springs, seconds / soft->easing_seconds);
    if (soft->settling > 0) settle(soft, division);
  }
  if (soft->is_implicit) {
    soft->springs.strained = false;
    aim_implicitly(soft, &division->step);
    return;
  }
  bool matches = soft->matches && tp_division_halves_turn(division, soft->matching_turns);

  if (matches) tp_matching_aim(&soft->matching, set);
  if (soft->presses) tp_pressure_weigh(&soft->pressure, set, division->step.substep_seconds, soft->affordable_rate);
  tp_springs_accelerate(&soft->springs, set, division);
  if (matches) tp_matching_accelerate(&soft->matching, set);
  if (!soft->presses) return;
  // A kick stands for the half division to either side of it, and the gas pushes only until the skin bursts.
  tp_soft_heed_tears(soft);
  if (!soft->presses) soft->pressure.push *= 0.5f - tp_soft_since_tear(soft, division->step.substep_seconds);
  tp_pressure_push(&soft->pressure, set);
}

static void project(tp_point_set *set, const tp_point_division *division, uint32_t round) {
  tp_soft *soft = owner_of(set);
  if (round > 0) return;
  tp_soft_heed_tears(soft);
  if (soft->is_implicit) {
    tp_implicit_body body = implicit_body(soft);
    tp_implicit_solve(&soft->implicit, &body);
  } else if (soft->long_range.any && !set->columns) {
    tp_long_range_attachments_project(&soft->long_range, set, &division->step);
  }
}

static void end(tp_point_set *set, const tp_step_context *step) {
  tp_soft *soft = owner_of(set);
  if (set->columns) tp_columns_close(set);
  // The springs of a body that stands by its shape were only ever meant to be as hard as it can afford.
  set->coarse = !soft->is_implicit && soft->affordable_rate < soft->standing_rate &&
                tp_springs_are_coarse(&soft->springs, set, step);
}

static void finish(tp_point_set *set, const tp_step_context *step) {
  (void)step;
  tp_soft_tell_tears(owner_of(set));
}

static void stopped(tp_point_set *set, uint32_t point, tp_event_type reason) {
  tp_springs_forget_strains(&owner_of(set)->springs);
  tp_point_object_stopped(set, point, reason);
}

static void validate(const tp_point_set *set) { tp_springs_validate(&owner_of(set)->springs, set->count); }

const tp_point_hooks tp_soft_hooks = {.begin = begin,
                                      .divide = divide,
                                      .accelerate = accelerate,
                                      .project = project,
                                      .end = end,
                                      .finish = finish,
                                      .on_impact = tp_point_object_on_impact,
                                      .validate = validate,
                                      .stopped = stopped};
