#include "solver/step/division.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/step.h"

enum { MOST_IMPACTS_A_TICK = 4 };

static uint32_t fewer(uint32_t a, uint32_t b) { return a < b ? a : b; }

// The first of least × 1, 1.5, 2, 3, 4, 6… that is enough. Few counts make for large groups, and steady stiffness.
// A crowd that fills its batches by itself has a rung between each two of the higher ones.
static uint32_t rung_for(const tp_step_context *step, const tp_island *island, float wanted) {
  uint32_t rung = step->least_substeps;
  for (; (float)rung < wanted && rung < step->most_substeps; rung *= 2) {
    uint32_t quarters = island->body_count > TP_FINE_RUNG_BODIES && rung > step->least_substeps ? 1 : 2;
    for (uint32_t part = quarters; part < 4; part += quarters) {
      uint32_t between = rung + (rung * part + 3) / 4;
      if ((float)between >= wanted) return fewer(between, step->most_substeps);
    }
  }
  return fewer(rung, step->most_substeps);
}

// Stiffness rises at once. It falls once a step, by at most half while anything bears a load.
static uint32_t steady_substeps(const tp_step_context *step, const tp_island *island, uint32_t tick, float wanted,
                                float kept) {
  // A crowd does not take on the pace of the few that fall into it.
  uint32_t last = island->is_crowd && island->crowd_substeps ? island->crowd_substeps : island->last_substeps;
  last = fewer(last, step->most_substeps);
  if (wanted > (float)last || !island->loaded) return rung_for(step, island, wanted);
  // One that is falling asleep would wake as it sank.
  if (tick > 0 || (step->allow_sleep && (float)island->rest_steps * step->step_seconds > TP_SETTLED_SECONDS))
    return last;
  return fewer(last, rung_for(step, island, tp_max(tp_max(wanted, kept), (float)last / 2)));
}

static uint32_t doubled_until(uint32_t count, uint32_t wanted, uint32_t most) {
  while (count < wanted && 2 * count <= most) count *= 2;
  return count;
}

static uint32_t level_for(float passes, uint32_t most_passes) {
  uint32_t level = 0;
  while (level < TP_MOST_PASS_LEVELS && (float)(1u << level) < passes && 2u << level <= most_passes) level++;
  return level;
}

// The substeps for a whole step at which the rest of this one stays within the most.
static uint32_t affordable(const tp_step_context *step, const tp_island *island, uint32_t tick) {
  uint32_t left = step->most_substeps - fewer(island->effort.substeps, step->most_substeps);
  uint64_t substeps = (uint64_t)left * TP_STEP_TICKS / (TP_STEP_TICKS - tick);
  if (substeps < step->least_substeps) return step->least_substeps;
  return substeps < step->most_substeps ? (uint32_t)substeps : step->most_substeps;
}

static bool may_time_hits(const tp_step_context *step, const tp_island *island) {
  const tp_effort *effort = &island->effort;
  bool is_calm = island->will_bounce && island->quick_bodies <= TP_CALM_QUICK_BODIES &&
                 island->body_count <= TP_CALM_BODIES && !island->figure_bodies;
  return (!island->is_crowd || is_calm) && !island->coupled && !effort->untimed &&
         effort->impacts < MOST_IMPACTS_A_TICK && effort->substeps + 3 * step->least_substeps <= step->most_substeps;
}

typedef struct wish {
  float passes, substeps; // in a whole step
  float standing;
  float taken_substeps;  // no fewer than it needs
  float steady_substeps; // those that it keeps once it has them
} wish;

// How many of them fit in a step. For FLT_MAX that would be a subnormal number, which is slow.
static float in_step(const tp_step_context *step, float seconds) { return step->step_seconds / tp_min(seconds, 1e9f); }

// The substeps in a step at which the island's stacks do not buckle.
static float standing_of(const tp_step_context *step, const tp_island *island, uint32_t tick) {
  const tp_needs *needs = &island->needs;
  bool crowd = island->is_crowd;
  // Debris that a blow has just set flying together is no stack.
  if (tick && !crowd && !island->loaded && island->quick_bodies) return 0;
  float count = (float)island->body_count;
  // Bodies that are jammed press each other harder than all their weight, but that topples nothing. Until a stack
  // has begun to press, all its weight is expected.
  float most = needs->buckling_per_force * island->heaviest * count;
  float buckling = crowd ? tp_min(needs->buckling, most) : TP_LEANING_FACTOR * most;
  if (!crowd && island->loaded) buckling = tp_min(needs->leaning, buckling);
  float height = island->highest - island->lowest;
  buckling *= height * height;
  // Bodies that lie side by side on a slope make an island high, but no stack.
  if (!crowd && island->loaded) buckling = tp_min(TP_COLUMN_FACTOR * needs->column, buckling);
  if (!crowd) buckling *= tp_clamp(count * count / TP_RINGING_BODIES_SQUARED, 1, TP_RINGING_FACTOR);
  float now = step->step_seconds * sqrtf(buckling / (crowd ? TP_CROWD_BUCKLING_LIMIT : TP_BUCKLING_LIMIT));
  // Each change of stiffness makes a crowd ring, so it follows its loads only as fast as it could topple. A stack that
  // grew soft again within each sway would pump that up.
  float toppling_rate = sqrtf(tp_length(step->gravity) / tp_max(height, FLT_MIN));
  float toppling = tick ? 0 : toppling_rate * step->step_seconds;
  // Small islands that have merged into a crowd bring far more than it needs.
  float kept = tp_min(island->standing, TP_CROWD_STANDING_EXCESS * now);
  if (crowd) return kept + (now - kept) * tp_min(2 * toppling, 1);
  if (!island->loaded || island->body_count == 1) return now;
  // The load of a blow is over before anything could buckle under it.
  float rise = 1 + TP_STANDING_RISE * toppling_rate * step->step_seconds / (float)(1u << island->last_level);
  now = tp_min(now, rise * tp_max(island->standing, (float)step->least_substeps));
  return tp_max(now, island->standing / (1 + TP_STANDING_DECAY * toppling));
}

// Joints keep their energy only at a steady substep. One that followed the speed within each turn would pump it.
static wish held(const tp_step_context *step, const tp_island *island, uint32_t tick, float passes, float substeps) {
  float kept = island->standing / (1 + (tick ? 0 : step->step_seconds / TP_PACE_HOLDING_SECONDS));
  float most = tp_max(substeps, passes);
  kept = tp_clamp(kept, most, TP_PACE_HOLDING_EXCESS * most);
  return (wish){passes, substeps, kept, kept, kept * TP_SUBSTEP_HYSTERESIS};
}

static wish wish_of(const tp_step_context *step, const tp_island *island, uint32_t tick, bool timed) {
  const tp_needs *needs = &island->needs;
  bool crowd = island->is_crowd;
  float passes = in_step(step, crowd ? needs->pass * TP_CROWD_PASS_FACTOR : tp_min(needs->pass, needs->rocking_pass));
  float substeps = in_step(step, tp_max(needs->substep, island->shortest_substep));
  if (!timed) {
    passes = tp_max(passes, in_step(step, needs->hit_pass) / (crowd ? TP_CROWD_HIT_FACTOR : 1));
    substeps = tp_max(substeps, in_step(step, needs->hit_substep));
  }
  if (crowd)
    substeps /= TP_CROWD_SUBSTEP_FACTOR;
  else
    substeps = tp_max(substeps, in_step(step, needs->rocking_substep));
  substeps = tp_max(substeps, 0.9999f * in_step(step, needs->stable_substep));
  if (island->swings && !crowd) return held(step, island, tick, passes, substeps);
  float standing = standing_of(step, island, tick);
  float kept = crowd ? tp_max(substeps * TP_CROWD_HYSTERESIS, standing * TP_CROWD_STANDING_HYSTERESIS)
                     : tp_max(substeps, standing) * TP_SUBSTEP_HYSTERESIS;
  return (wish){passes, tp_max(substeps, standing), crowd || island->loaded ? standing : 0, tp_max(substeps, standing),
                kept};
}

// For what needs no more than so many substeps in a pass.
static void cut_pass(tp_pass_choice *choice, const tp_step_context *step, const tp_island *island, uint32_t tick,
                     uint32_t most) {
  // A pass that is taken back has used up its work for nothing, which is likely once a step has had a hit.
  if (!island->is_carried && !tick) return;
  float passes = (float)choice->substeps / (island->is_carried ? 1 : TP_MOST_SUBSTEPS_A_LATER_PASS);
  uint32_t level = level_for(passes, most / step->least_substeps);
  if (level > choice->level) choice->level = level;
  if (choice->substeps < 1u << choice->level) choice->substeps = 1u << choice->level;
}

tp_pass_choice tp_choose_pass(const tp_step_context *step, const tp_island *island, const tp_schedule *schedule) {
  uint32_t tick = schedule->tick;
  const tp_lockstep *lockstep = &schedule->lockstep;
  bool is_whole = island->coupled && lockstep->is_whole;
  TP_ASSERT(tick < TP_STEP_TICKS && (!is_whole || tick == 0));
  tp_pass_choice choice = {.timed = may_time_hits(step, island), .end = TP_STEP_TICKS};
  wish wanted = wish_of(step, island, tick, choice.timed);
  choice.standing = wanted.standing;
  uint32_t most = affordable(step, island, tick);
  if (!is_whole) choice.level = level_for(wanted.passes, most / step->least_substeps);
  float passes = (float)(1u << choice.level);
  choice.substeps =
      fewer(most, steady_substeps(step, island, tick, tp_max(wanted.taken_substeps, passes), wanted.steady_substeps));
  if (island->coupled && tick) choice.substeps = doubled_until(lockstep->substeps, choice.substeps, most);
  choice.coarse =
      (float)choice.substeps < TP_COARSE_SHARE * wanted.substeps || passes < TP_COARSE_SHARE * wanted.passes;
  if (is_whole) return choice;
  if (!island->coupled) cut_pass(&choice, step, island, tick, most);
  // Contacts were made only as far as the last level reaches.
  choice.end = tp_pass_end(tick, choice.level);
  if (step->most_substeps > step->least_substeps) choice.end = fewer(choice.end, tp_pass_end(tick, island->last_level));
  if (island->is_behind) choice.end = fewer(choice.end, lockstep->tick);
  float until_hit = island->needs.next_hit / step->step_seconds * TP_STEP_TICKS;
  if (choice.timed && until_hit < (float)(choice.end - tick))
    choice.end = tick + (island->needs.next_hit > 0 && until_hit < 1 ? 1 : (uint32_t)until_hit);
  return choice;
}
