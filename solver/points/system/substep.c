#include "solver/points/system/substep.h"

#include "solver/core/cancel.h"
#include "solver/points/columns/columns.h"
#include "solver/points/contacts/sole.h"
#include "solver/points/system/stiction.h"

typedef struct set_job {
  tp_point_set *set;
  float seconds;
} set_job;

// A set's arrays have a spare item, so a fourth number may be read. It is not a part of the vector.
static inline tp_four load(const void *vector) {
  tp_four four;
  memcpy(&four, vector, sizeof four);
  return (tp_four)((tp_four_flags)four & (tp_four_flags){-1, -1, -1, 0});
}

static inline void store(tp_vec3 *vector, tp_four four) { memcpy(vector, &four, sizeof *vector); }

static inline tp_four retained(const tp_air_drag *m, tp_four v) {
  return (tp_four){m->xx, m->xy, m->xz} * v[0] + (tp_four){m->xy, m->yy, m->yz} * v[1] +
         (tp_four){m->xz, m->yz, m->zz} * v[2];
}

// v ← (v + p / m + h a) / (1 + h drag),   x̃ = x + h v: semi-implicit Euler, with the drag taken implicitly. A row is
// its start plus its travel, so that the roundings of many short divisions do not add up.
static void predict(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_point_set set = *((const set_job *)context)->set;
  float seconds = ((const set_job *)context)->seconds;
  for (uint32_t i = begin; i < end; i++) {
    float inverse_mass = set.rows[i].inverse_mass;
    tp_four velocity = load(&set.velocities[i]);
    set.previous[i] = set.rows[i];
    if (inverse_mass > 0) {
      velocity += load(&set.accelerations[i]) * seconds;
      // Dampers would take a velocity down into the subnormal numbers, which are slow.
      if (set.impulses) velocity = velocity + load(&set.impulses[i]) * inverse_mass + 1e-9f - 1e-9f;
      if (set.drags[i] != 0) velocity *= 1 / (1 + seconds * set.drags[i]);
      if (set.air_drags) velocity = retained(&set.air_drags[i], velocity);
      store(&set.velocities[i], velocity);
    }
    if (set.impulses) set.impulses[i] = (tp_point_row){0};
    tp_four move = velocity * seconds, row = load(&set.starts[i]) + (load(&set.travels[i]) + move);
    if (set.moves) memcpy(&set.moves[i], &move, sizeof move);
    row[3] = inverse_mass;
    memcpy(&set.rows[i], &row, sizeof row);
  }
}

// v += (x − x̃) / h. Only the corrections go into the velocities, so that the rounding of the rows never does.
static void follow(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_point_set set = *((const set_job *)context)->set;
  float seconds = ((const set_job *)context)->seconds, rate = 1 / seconds;
  for (uint32_t i = begin; i < end; i++) {
    tp_four velocity = load(&set.velocities[i]), travel = load(&set.travels[i]);
    tp_four start = load(&set.starts[i]), move = velocity * seconds;
    velocity += (set.moves ? load(&set.moves[i]) - move : load(&set.rows[i]) - (start + (travel + move))) * rate;
    travel += velocity * seconds;
    store(&set.velocities[i], velocity);
    store(&set.travels[i], travel);
    if (set.moves) store(&set.rows[i].at, start + travel);
  }
}

static void run_on_sets(const tp_point_island *island, tp_task *task,
                        void (*in_columns)(tp_point_set *, const tp_point_division *)) {
  TP_EACH_ISLAND_SET(island, set) {
    if (set->columns) {
      in_columns(set, &island->division);
      continue;
    }
    set_job job = {set->carrier ? &set->carrier->nodes : set, island->division.step.substep_seconds};
    tp_parallel_for(island->division.step.tasks, task, &job, job.set->count, TP_POINTS_PER_TASK);
  }
}

#define CALL_LIVE_SETS(island, hook, ...) \
  TP_EACH_ISLAND_SET(island, set) if (tp_point_set_is_live(set) && set->hooks->hook) set->hooks->hook(set, __VA_ARGS__)

static uint32_t held_in(const tp_point_island *island) {
  uint32_t count = 0;
  TP_EACH_ISLAND_SET(island, set) count += set->held_count;
  return count;
}

// For points that were knocked loose since their contacts were measured.
static void reweigh_contacts(tp_points *points, const tp_point_island *island) {
  TP_EACH_ISLAND_SET(island, set) {
    for (uint32_t i = 0; i < set->body_contacts.acting; i++) {
      tp_body_press *press = &tp_body_presses(&points->body_contacts, set)[i];
      float inverse_mass = tp_feature_inverse_mass(set, press->feature, press->weights);
      if (inverse_mass == press->inverse_mass) continue;
      // What it has borne as an obstacle is not for it to give back.
      press->inverse_mass = inverse_mass;
      press->push = 0;
      press->traction = (tp_vec3){0};
    }
    for (uint32_t i = 0; i < set->skin_contacts.acting; i++) {
      tp_skin_contacts *skins = &points->skin_contacts;
      tp_skin_contact *contact = &skins->found.items[skins->pressing.items[set->skin_contacts.first + i]];
      const tp_skin_side *a = &contact->pair.a, *b = &contact->pair.b;
      contact->inverse_mass = tp_feature_inverse_mass(a->set, a->feature, a->weights) +
                              tp_feature_inverse_mass(b->set, b->feature, b->weights);
    }
  }
}

static void expose_feature(const tp_point_set *set, tp_feature feature) {
  for (uint32_t i = 0; i < feature.count; i++) tp_point_expose(set, feature.corners[i]);
}

static void expose_points(const tp_points *points, const tp_point_island *island) {
  bool any = false;
  TP_EACH_ISLAND_SET(island, set) any |= set->columns != NULL;
  if (!any) return;
  TP_EACH_ISLAND_SET(island, set) {
    for (uint32_t i = 0; i < set->body_contacts.count; i++)
      expose_feature(set, points->body_contacts.found.items[set->body_contacts.first + i].feature);
    for (uint32_t i = 0; i < set->skin_contacts.count; i++) {
      const tp_skin_pair *pair = &points->skin_contacts.found.items[set->skin_contacts.first + i].pair;
      expose_feature(pair->a.set, pair->a.feature);
      expose_feature(pair->b.set, pair->b.feature);
    }
  }
  for (const tp_attachments *each = island->first_attachments; each; each = each->next_in_island) {
    for (const tp_attachment *attachment = each->items; attachment < each->items + each->count; attachment++) {
      tp_point_expose(attachment->set, attachment->point);
      for (int i = 0; attachment->other && i < 3; i++) tp_point_expose(attachment->other, attachment->corners[i]);
    }
  }
}

static void solve_division(tp_points *points, tp_point_island *island) {
  const tp_point_division *division = &island->division;
  if (division->index == 0) expose_points(points, island);
  CALL_LIVE_SETS(island, accelerate, division);
  run_on_sets(island, predict, tp_columns_predict);
  tp_point_contacts_search(&island->point_contacts, &division->step, division->index);
  TP_EACH_ISLAND_SET(island, set) {
    tp_skin_contacts_measure(&points->skin_contacts, set, division);
    tp_body_contacts_measure(&points->body_contacts, set, division);
  }
  for (uint32_t round = 0; round < division->passes; round++) {
    CALL_LIVE_SETS(island, project, division, round);
    for (const tp_attachments *each = island->first_attachments; each; each = each->next_in_island)
      tp_attachments_project(each, division, round);
    uint32_t held = held_in(island);
    tp_point_contacts_project(&island->point_contacts, &division->step, round);
    if (held && held_in(island) != held) reweigh_contacts(points, island);
    TP_EACH_ISLAND_SET(island, set) tp_skin_contacts_project(&points->skin_contacts, set);
    TP_EACH_ISLAND_SET(island, set) tp_body_contacts_project(&points->body_contacts, set, division);
  }
  TP_EACH_ISLAND_SET(island, set) if (set->loose) tp_body_contacts_keep_sides(&points->body_contacts, set, division);
  tp_load_paths_solve(&points->load_paths, &points->body_contacts, &points->skin_contacts, island);
  TP_EACH_ISLAND_SET(island, set) if (set->carrier) tp_sole_share_friction(&points->body_contacts, set, division);
  tp_points_stick(points, island);
  run_on_sets(island, follow, tp_columns_follow);
  tp_point_contacts_finish_hits(&island->point_contacts, &division->step);
  CALL_LIVE_SETS(island, relax, division);
}

static void add_twist(tp_twist *to, const tp_twist *twist, float factor) {
  to->linear = tp_add_scaled(to->linear, twist->linear, factor);
  to->angular = tp_add_scaled(to->angular, twist->angular, factor);
}

static bool twists_differ(const tp_twist *a, const tp_twist *b) {
  return tp_length(tp_sub(a->linear, b->linear)) + tp_length(tp_sub(a->angular, b->angular)) != 0;
}

// The bodies have had the whole substep's acceleration. They are given it again a share at a time.
static void accelerate_body(const tp_island_body *body, tp_motion *motion, float share) {
  tp_twist gain = body->velocity;
  add_twist(&gain, &body->advanced, -1);
  add_twist(&motion->velocities[body->slot], &gain, share);
}

// The rigid world is about to advance the body by its last velocity. If only the points pushed it, it is left so that
// this ends where the divisions took it.
static void hand_back(const tp_island_body *body, tp_motion *motion, float seconds) {
  tp_twist *velocity = &motion->velocities[body->slot], *shift = &motion->shifts[body->slot];
  bool pushed = twists_differ(&body->unconstrained, &motion->unconstrained[body->slot]);
  // The two differ by the rigid solver's own impulses, and must not by any rounding here.
  tp_twist constraints = body->velocity;
  add_twist(&constraints, &body->unconstrained, -1);
  *velocity = motion->unconstrained[body->slot];
  add_twist(velocity, &constraints, 1);
  if (!pushed) *velocity = body->velocity;
  if (pushed && !body->sprung && !twists_differ(&body->unconstrained, &body->velocity))
    add_twist(shift, velocity, -seconds);
  else
    *shift = body->shift;
}

static void solve_island(tp_points *points, tp_point_island *island) {
  tp_point_division *division = &island->division;
  tp_motion *motion = division->motion;
  TP_EACH_ISLAND_BODY(&points->islands, island, body) {
    body->velocity = motion->velocities[body->slot];
    body->unconstrained = motion->unconstrained[body->slot];
    body->shift = motion->shifts[body->slot];
    motion->velocities[body->slot] = body->advanced;
  }
  uint32_t count = island->stride ? island->stride : division->step.substeps;
  for (uint32_t i = 0; i < count && !tp_cancelled(1); i++) {
    division->phase = division->index % division->count;
    TP_EACH_ISLAND_BODY(&points->islands, island, body) accelerate_body(body, motion, 1 / (float)count);
    solve_division(points, island);
    TP_EACH_ISLAND_BODY(&points->islands, island, body)
    add_twist(&motion->shifts[body->slot], &motion->velocities[body->slot], division->step.substep_seconds);
    division->index++;
  }
  TP_EACH_ISLAND_BODY(&points->islands, island, body) hand_back(body, motion, points->step->substep_seconds);
}

void tp_points_substep(tp_points *points) {
  TP_EACH_ISLAND(&points->islands, island) {
    if (!island->stride && points->substep) continue;
    tp_point_islands_fetch(&points->islands, island);
    solve_island(points, island);
  }
  points->substep++;
}

void tp_points_note_advance(tp_points *points) {
  for (uint32_t i = 0; i < points->islands.bodies.count; i++) {
    tp_island_body *body = &points->islands.bodies.items[i];
    body->advanced = points->motion->velocities[body->slot];
  }
}
