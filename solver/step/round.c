#include "solver/step/round.h"

#include "solver/rigid/pairs.h"
#include "solver/step/ghosts.h"
#include "solver/step/needs.h"

#include <string.h>

enum { AHEAD = 16 }; // of a walk over pairs, at which their memory is fetched

void tp_round_free(tp_round *round) {
  tp_broad_phase_free(&round->broad_phase);
  tp_narrow_phase_free(&round->narrow_phase);
  TP_RELEASE(round->bodies);
  TP_RELEASE(round->pairs);
  TP_RELEASE(round->rewound);
}

static void set_horizon(const tp_step_context *step, tp_body *body, uint32_t tick) {
  body->horizon = tp_tick_seconds(step, tp_pass_end(tick, body->division.pass_level) - tick);
}

static bool may_take_one_pass(const tp_body *body) {
  return body->division.pass_level > 0 && body->division.pass_level <= TP_MOST_LEVELS_BESIDE_CROWD;
}

static bool nears_crowd_of_one_pass(const tp_world *world, uint32_t id) {
  const tp_body *body = tp_world_body(world, id);
  TP_EACH_PAIR(world, id, pair) {
    const tp_body *other = tp_world_body(world, tp_pair_other(&world->pairs.items[pair], id));
    if (other->division.in_crowd && !other->division.pass_level && !tp_is_negligible(body->mass, other->mass) &&
        tp_box_overlaps(body->bounds, other->bounds))
      return true;
  }
  return false;
}

// A body that met a crowd within the step would take all of it back. So one that is near looks as far ahead as the
// crowd does, and so does all that it touches.
static void look_as_far_as_crowds(tp_world *world) {
  tp_indices *found = &world->search;
  found->count = 0;
  for (const uint32_t *id = world->awake.items; id < world->awake.items + world->awake.count; id++)
    if (may_take_one_pass(tp_world_body(world, *id)) && nears_crowd_of_one_pass(world, *id))
      found->items[found->count++] = *id;
  for (uint32_t i = 0; i < found->count; i++) tp_world_body(world, found->items[i])->division.pass_level = 0;
  for (uint32_t i = 0; i < found->count; i++) {
    const tp_body *body = tp_world_body(world, found->items[i]);
    TP_EACH_PAIR(world, found->items[i], pair) {
      uint32_t id = tp_pair_other(&world->pairs.items[pair], found->items[i]);
      tp_body *other = tp_world_body(world, id);
      if (!may_take_one_pass(other) || !tp_pair_binds(&world->pairs.items[pair]) ||
          tp_is_negligible(other->mass, body->mass))
        continue;
      other->division.pass_level = 0;
      found->items[found->count++] = id;
    }
  }
}

// The bounds cover the whole step, since the solvers that work in whole steps look at them too.
void tp_round_find_pairs(tp_round *round, const tp_step_context *step) {
  tp_world *world = step->world;
  tp_step_context all = *step;
  all.bodies = world->awake.items;
  all.body_count = world->awake.count;
  round->is_first = true;
  round->layer = 0;
  round->narrow_phase.sensed.count = 0;
  tp_broad_phase_bound(&all);
  tp_broad_phase_find(step, &round->broad_phase);
  look_as_far_as_crowds(world);
  for (uint32_t i = 0; i < world->awake.count; i++) set_horizon(step, tp_world_body(world, world->awake.items[i]), 0);
}

void tp_round_collide_all(tp_round *round, const tp_step_context *step, tp_narrow_scope scope) {
  tp_broad_phase_find(step, &round->broad_phase);
  tp_narrow_phase_update(step, &round->narrow_phase, &step->world->active_pairs, scope);
}

bool tp_round_take_all(tp_round *round, const tp_step_context *step) {
  const tp_indices *awake = &step->world->awake;
  if (!TP_RESERVE(round->bodies, awake->count)) return false;
  if (awake->count) memcpy(round->bodies.items, awake->items, awake->count * sizeof *awake->items);
  round->bodies.count = round->member_count = awake->count;
  return true;
}

typedef struct gathering {
  tp_round *round;
  tp_schedule *schedule;
  const tp_step_context *step;
  tp_world *world;
} gathering;

static bool is_member(const gathering *at, uint32_t id) {
  return tp_schedule_layer(at->schedule, id) >= at->round->first_layer;
}

static bool is_newest(const gathering *at, uint32_t id) {
  return tp_schedule_layer(at->schedule, id) == at->round->layer;
}

static bool take_in(const gathering *at, tp_body_progress *progress) {
  if (!progress) return false;
  if (is_member(at, progress->body)) return true;
  at->schedule->layers.items[progress->body] = at->round->layer;
  set_horizon(at->step, tp_world_body(at->world, progress->body), at->schedule->tick);
  return TP_PUSH(at->round->bodies, progress->body);
}

static bool rewind_neighbour(const gathering *at, uint32_t id) {
  tp_body_progress *progress = tp_schedule_enter(at->schedule, at->step, id);
  if (!progress) return false;
  if (progress->rewound || progress->end == at->schedule->tick) return true;
  if (!progress->driven && !TP_PUSH(at->round->rewound, id)) return false;
  tp_progress_rewind(at->schedule, progress, at->step);
  return true;
}

// Adds the body's pairs but those that an earlier member has added, with the other body as it was at this tick.
static bool list_pairs(const gathering *at, uint32_t id) {
  TP_EACH_PAIR(at->world, id, pair) {
    uint32_t other = tp_pair_other(&at->world->pairs.items[pair], id);
    if (is_member(at, other)) {
      if (!is_newest(at, other) || other < id) continue;
    } else if (tp_world_is_awake(at->world, other) && !rewind_neighbour(at, other)) {
      return false;
    }
    if (!TP_PUSH(at->round->pairs, pair)) return false;
  }
  return true;
}

// The same for a whole layer. Once that is most of the world, a scan of all pairs is faster than a walk of each list.
static bool scan_pairs(const gathering *at) {
  const tp_indices *active = &at->world->active_pairs;
  for (uint32_t i = 0; i < active->count; i++) {
    if (i + AHEAD < active->count) __builtin_prefetch(&at->world->pairs.items[active->items[i + AHEAD]]);
    const uint32_t *bodies = at->world->pairs.items[active->items[i]].bodies;
    bool first = is_newest(at, bodies[0]), second = is_newest(at, bodies[1]);
    if (!first && !second) continue;
    if (first != second) {
      uint32_t other = bodies[first];
      if (is_member(at, other)) continue;
      if (tp_world_is_awake(at->world, other) && !rewind_neighbour(at, other)) return false;
    }
    if (!TP_PUSH(at->round->pairs, active->items[i])) return false;
  }
  return true;
}

// Whether its bodies would touch before the step ends, if they went on as they are and one of them fell.
static bool may_close(const gathering *at, const tp_pair *pair) {
  float seconds = at->step->seconds, fall = tp_length(at->step->gravity) * seconds * seconds / 2;
  for (uint32_t id = pair->first_contact; id != TP_NONE; id = at->world->contacts.items[id].next) {
    const tp_contact *contact = &at->world->contacts.items[id];
    const tp_body *a = tp_world_body(at->world, contact->a), *b = tp_world_body(at->world, contact->b);
    for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
      tp_vec3 closing = tp_sub(tp_body_velocity_at(a, point->anchor_a), tp_body_velocity_at(b, point->anchor_b));
      if (!(point->separation > tp_dot(closing, contact->normal) * seconds + fall)) return true;
    }
  }
  return false;
}

static bool stay_apart(const gathering *at, const tp_pair *pair, const tp_body_progress *member,
                       const tp_body_progress *other) {
  // An island that has used up its work would only add to it.
  if (other->effort.substeps >= 2 * at->step->most_substeps && !pair->links) return true;
  const tp_body *own = tp_world_body(at->world, member->body), *body = tp_world_body(at->world, other->body);
  if (pair->links) return false;
  if (other->in_crowd && !member->in_crowd && own->mass < TP_HEAVY_HIT_RATIO * body->mass && !may_close(at, pair))
    return true;
  if (tp_is_negligible(own->mass, body->mass)) return other->in_crowd || tp_only_glances(own, body);
  return tp_is_negligible(body->mass, own->mass) && (member->in_crowd || tp_only_glances(body, own));
}

static bool adopt_bound(const gathering *at, uint32_t id) {
  const tp_pair *pair = &at->world->pairs.items[id];
  if (pair->bodies[0] == TP_NONE || !tp_pair_binds(pair)) return true;
  for (int side = 0; side < 2; side++) {
    if (is_member(at, pair->bodies[side])) continue;
    tp_body_progress *other = tp_schedule_find(at->schedule, pair->bodies[side]);
    if (!other || !other->rewound || tp_world_body(at->world, other->body)->unstable) continue;
    if (stay_apart(at, pair, tp_schedule_find(at->schedule, pair->bodies[!side]), other)) continue;
    tp_progress_adopt(at->schedule, other, at->world);
    tp_retract_sensing(at->world, other->body);
    if (!take_in(at, other)) return false;
  }
  return true;
}

// Makes the contacts of the members from `first` on. Those that they wake or meet form the next layer.
static bool collide_layer(const gathering *at, uint32_t first) {
  tp_round *round = at->round;
  tp_step_context layer = *at->step;
  layer.bodies = round->bodies.items + first;
  layer.body_count = round->bodies.count - first;
  tp_broad_phase_bound(&layer);
  tp_broad_phase_find(&layer, &round->broad_phase);
  uint32_t first_pair = round->pairs.count, first_woken = at->world->awake.count;
  bool scans = layer.body_count > at->world->awake.count / 4;
  if (scans && !scan_pairs(at)) return false;
  for (uint32_t i = first; !scans && i < round->bodies.count; i++)
    if (!list_pairs(at, round->bodies.items[i])) return false;
  if (round->pairs.count == first_pair) return true;
  tp_indices pairs = {round->pairs.items + first_pair, round->pairs.count - first_pair, 0};
  tp_narrow_phase_update(&layer, &round->narrow_phase, &pairs, TP_NARROW_MOVED);
  round->layer++;
  for (uint32_t i = first_woken; i < at->world->awake.count; i++)
    if (!take_in(at, tp_schedule_enter(at->schedule, at->step, at->world->awake.items[i]))) return false;
  // A pair that has ended leaves the list now, as the next layer may reuse its id.
  uint32_t kept = first_pair;
  for (uint32_t i = first_pair; i < round->pairs.count; i++) {
    uint32_t id = round->pairs.items[i];
    if (i + AHEAD < round->pairs.count) __builtin_prefetch(&at->world->pairs.items[round->pairs.items[i + AHEAD]]);
    if (!adopt_bound(at, id)) return false;
    if (at->world->pairs.items[id].bodies[0] != TP_NONE) round->pairs.items[kept++] = id;
  }
  round->pairs.count = kept;
  return true;
}

bool tp_round_gather(tp_round *round, tp_schedule *schedule, const tp_step_context *step) {
  gathering at = {round, schedule, step, step->world};
  round->is_first = false;
  round->first_layer = ++round->layer;
  round->bodies.count = round->pairs.count = round->rewound.count = round->narrow_phase.sensed.count = 0;
  bool done = true;
  for (tp_body_progress *due = tp_schedule_take(schedule); due && done; due = tp_schedule_take(schedule))
    done = take_in(&at, due);
  for (uint32_t first = 0, end = 0; done && first < round->bodies.count; first = end) {
    end = round->bodies.count;
    done = collide_layer(&at, first);
  }
  for (uint32_t i = 0; i < round->rewound.count; i++)
    tp_progress_restore(tp_schedule_find(schedule, round->rewound.items[i]), step->world);
  round->member_count = round->bodies.count;
  return done;
}
