// Every pass and impact adds to the loads of the clusters that it touches. A blow is tried on their bonds before it is
// carried out, and solved again with the parts if it splits one. What is left, such as weight, is judged as the step
// ends.
#include "solver/core/cancel.h"
#include "solver/core/tolerances/glue.h"
#include "solver/model/change.h"
#include "solver/types/rigid/glue.h"

// A cluster, as its carrier's body names it.
typedef struct carried {
  tp_glue *glue;
  uint32_t carrier;
} carried;

typedef struct struck {
  uint64_t order;
  uint32_t body;
  double overload;
} struck;

typedef struct glue_system {
  TP_ARRAY(tp_glue *) glues;
  tp_indices open;         // the bodies of the clusters that this step has loaded or changed
  TP_ARRAY(struck) struck; // by the pass or trial under way
  tp_indices squeezed;     // the bodies of the clusters that their own rubble loads in that
  tp_footholds footholds;
  const tp_step_context *step;
  uint64_t passes; // counts those and the trials
} glue_system;

static glue_system *system_of(const tp_glue *glue) {
  return tp_context_system(glue->body_group->object.scene, &tp_glue_system);
}

bool tp_glue_reserve_place(tp_scene_context *scene) {
  glue_system *system = tp_context_system(scene, &tp_glue_system);
  return system && TP_RESERVE(system->glues, scene->slots.capacity + 1);
}

void tp_glue_enlist(tp_glue *glue) {
  glue_system *system = system_of(glue);
  system->glues.items[system->glues.count++] = glue;
}

void tp_glue_dismiss(tp_glue *glue) {
  glue_system *system = system_of(glue);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < system->glues.count; i++)
    if (system->glues.items[i] != glue) system->glues.items[kept++] = system->glues.items[i];
  system->glues.count = kept;
}

tp_footholds *tp_glue_footholds(const tp_glue *glue) { return &system_of(glue)->footholds; }

// Its glue is NULL unless the body is a cluster that may break.
static carried cluster_of(const tp_world *world, uint32_t id) {
  const tp_body *body = tp_world_body(world, id);
  if (!(body->solid->least_blow > 0)) return (carried){0};
  tp_glue *glue = tp_rigid_glue(body->properties->owner);
  return (carried){tp_glue_may_break(glue, tp_body_element(body)) ? glue : NULL, tp_body_element(body)};
}

static tp_cluster_loads *loads_of(carried cluster) { return &cluster.glue->loads[cluster.carrier]; }

static void open_cluster(glue_system *system, const tp_step_context *step, uint32_t id, bool before_solving) {
  carried cluster = cluster_of(step->world, id);
  if (!cluster.glue || loads_of(cluster)->is_open) return;
  loads_of(cluster)->is_open = TP_PUSH(system->open, id);
  step->world->out_of_memory |= !loads_of(cluster)->is_open;
  tp_glue_catch_up(cluster.glue, cluster.carrier, before_solving);
  tp_glue_add_sleepers(cluster.glue, cluster.carrier, step->step_seconds);
}

// Makes the body ready for loads from the pass or trial under way, if it is a cluster that may break.
static carried take_part(glue_system *system, uint32_t id, bool is_trial) {
  const tp_step_context *step = system->step;
  carried cluster = cluster_of(step->world, id);
  if (!cluster.glue || loads_of(cluster)->last_pass == system->passes) return cluster;
  tp_cluster_loads *loads = loads_of(cluster);
  open_cluster(system, step, id, is_trial);
  tp_load_history_cut(&loads->history, step);
  loads->last_pass = system->passes;
  loads->earlier = loads->history.count;
  // A cluster that the pass does not move is at another time, and could not be split now.
  const tp_body *body = tp_world_body(step->world, id);
  if (is_trial && (body->kind != TP_BODY_DYNAMIC || tp_step_moves(step, id)) &&
      TP_PUSH(system->struck, (struck){body->order, id, 0}))
    return cluster;
  if (is_trial) loads->last_pass = 0;
  return is_trial ? (carried){0} : cluster;
}

typedef enum reading { FOR_GOOD, ON_TRIAL, FIRST_TOUCHES } reading;

static void add_some(glue_system *system, const tp_contact_records *records, reading how, bool of_rubble) {
  bool is_trial = how != FOR_GOOD;
  const tp_step_context *step = system->step;
  for (const tp_contact_record *record = records->items; record < records->items + records->count; record++) {
    const tp_contact *contact = record->ranked.contact;
    tp_load_time time = {step->start, step->start + (is_trial ? 0 : step->seconds),
                         tp_step_moves(step, contact->a) ? contact->a : contact->b};
    for (int side = 0; side < 2 && tp_record_impulse(record) > 0; side++) {
      uint32_t id = side ? contact->b : contact->a;
      carried cluster = cluster_of(step->world, id);
      tp_contact_record own = *record;
      if (!cluster.glue || tp_glue_bears_rubble(cluster.glue, cluster.carrier, contact) != of_rubble) continue;
      if (how == FIRST_TOUCHES && !tp_glue_first_touch(cluster.glue, cluster.carrier, record, &own)) continue;
      bool is_new = loads_of(cluster)->last_pass != system->passes;
      if (!take_part(system, id, is_trial).glue) continue;
      tp_glue_add_record(cluster.glue, cluster.carrier, &own, time);
      step->world->out_of_memory |= of_rubble && is_new && !TP_PUSH(system->squeezed, id);
    }
  }
}

static void add_records(glue_system *system, const tp_contact_records *records, reading how) {
  system->squeezed.count = 0;
  add_some(system, records, how, true);
  for (uint32_t i = 0; i < system->squeezed.count; i++) {
    carried cluster = cluster_of(system->step->world, system->squeezed.items[i]);
    tp_glue_ease_squeeze(cluster.glue, cluster.carrier, loads_of(cluster)->earlier);
  }
  add_some(system, records, how, false);
}

static void note_glue(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)step;
  scene->world.has_glue = ((glue_system *)state)->glues.count > 0;
}

static bool begin(void *context, const tp_step_context *step, tp_motion *motion) {
  (void)motion;
  ((glue_system *)context)->step = step;
  return true;
}

static void read_records(void *context, const tp_contact_records *records) {
  glue_system *system = context;
  system->passes++;
  add_records(system, records, FOR_GOOD);
}

static void end(void *context) {
  glue_system *system = context;
  const tp_step_context *step = system->step;
  tp_world *world = step->world;
  for (const tp_load *load = world->loads.items; load < world->loads.items + world->loads.count; load++) {
    carried cluster = take_part(system, load->body, false);
    if (!cluster.glue) continue;
    uint32_t mover = tp_step_moves(step, load->body) ? load->body : load->by;
    tp_glue_add_load(cluster.glue, tp_body_element_at(tp_world_body(world, load->body), load->point), load->point,
                     load->impulse, load->angular_impulse,
                     (tp_load_time){step->start, step->start + step->seconds, mover});
  }
  world->loads.count = 0;
}

static int by_overload(const void *left, const void *right) {
  const struck *a = left, *b = right;
  if (a->overload != b->overload) return a->overload > b->overload ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

// A bond's force rises until it breaks, so the blow loses part of what the bonds could bear. They bear that once in
// each 1/60 s, however many splits fall in it.
static float borne_share(const tp_cluster_loads *loads, double overload, float now) {
  float recovered = tp_clamp((loads->since_split + now) / TP_GLUE_BLOW_SECONDS, 0, 1);
  return (float)(TP_BRITTLE_SHARE * recovered / overload);
}

// The blow is the hit that does the most work. Loose pieces that pass it on to a cluster that gives way are driven out
// with the new ones.
static void note_knocks(const tp_step_context *step, const tp_contact_records *records) {
  tp_world *world = step->world;
  tp_knock knock = {.time = step->start};
  float most = 0;
  for (const tp_contact_record *record = records->items; record < records->items + records->count; record++) {
    const tp_contact *contact = record->ranked.contact;
    const tp_contact_point *point = &contact->points[record->point];
    if (!(record->speed * tp_record_impulse(record) > most)) continue;
    most = record->speed * tp_record_impulse(record);
    knock.velocity = tp_sub(tp_body_velocity_at(tp_world_body(world, contact->a), point->anchor_a),
                            tp_body_velocity_at(tp_world_body(world, contact->b), point->anchor_b));
  }
  for (const tp_contact_record *record = records->items; record < records->items + records->count; record++) {
    const uint32_t ids[2] = {record->ranked.contact->a, record->ranked.contact->b};
    for (int side = 0; side < 2; side++) {
      carried cluster = cluster_of(world, ids[side]);
      if (!cluster.glue || !loads_of(cluster)->gives_way) continue;
      const tp_body *body = tp_world_body(world, ids[side]), *other = tp_world_body(world, ids[!side]);
      knock.step = cluster.glue->body_group->object.scene->step;
      knock.clearing = loads_of(cluster)->knock.clearing;
      loads_of(cluster)->knock = knock;
      if (other->properties == body->properties && other->mass < body->mass &&
          tp_record_impulse(record) > body->solid->least_blow)
        tp_crushing_knock(body->properties->owner, tp_body_element(other),
                          &tp_rigid_knocks(body->properties->owner)[tp_body_element(other)], knock);
    }
  }
}

static bool is_punched(carried cluster, uint32_t id, const tp_contact_records *records) {
  const tp_contact_record *hardest = NULL;
  float most = 0;
  for (const tp_contact_record *record = records->items; record < records->items + records->count; record++) {
    const tp_contact *contact = record->ranked.contact;
    if ((contact->a != id && contact->b != id) || !(record->speed * tp_record_impulse(record) > most)) continue;
    most = record->speed * tp_record_impulse(record);
    hardest = record;
  }
  return hardest && tp_glue_punch(cluster.glue, cluster.carrier, hardest);
}

// The weakest cluster gives way first, and spares those that are far less overloaded.
static float try_blow(glue_system *system, const tp_contact_records *records, reading how) {
  const tp_step_context *step = system->step;
  tp_world *world = step->world;
  tp_glue_moment moment = {step->start, false};
  system->passes++;
  system->struck.count = 0;
  add_records(system, records, how);
  if (!system->struck.count) return 1;
  struck *first = system->struck.items, *last = first + system->struck.count;
  for (struck *each = first; each < last; each++) {
    carried cluster = cluster_of(world, each->body);
    each->overload = tp_glue_overload(cluster.glue, cluster.carrier, moment);
  }
  qsort(first, system->struck.count, sizeof *first, by_overload);
  float share = 1;
  double limit = 1;
  for (const struck *each = first; each < last; each++) {
    carried cluster = cluster_of(world, each->body);
    tp_cluster_loads *loads = loads_of(cluster);
    if (each->overload > 1 && tp_world_will_split(world, each->body)) {
      // Another island has just cracked it. The bonds of loose parts have no solution, so this blow waits for the
      // split.
      world->out_of_memory |= !TP_PUSH(world->splits, each->body);
      share = 0;
    } else if (each->overload > limit &&
               (is_punched(cluster, each->body, records) || tp_glue_crack(cluster.glue, cluster.carrier, moment))) {
      world->out_of_memory |= !TP_PUSH(world->splits, each->body);
      share = tp_min(share, borne_share(loads, each->overload, step->start));
      limit = tp_dmax(limit, TP_CRACK_SHARE * each->overload);
      loads->since_split = -step->start;
      loads->gives_way = true;
    }
    loads->history.count = loads->earlier;
  }
  return share;
}

static float bear(void *context, const tp_step_context *step, const tp_contact_records *records) {
  glue_system *system = context;
  system->step = step;
  float share = try_blow(system, records, FIRST_TOUCHES);
  if (share == 1) share = try_blow(system, records, ON_TRIAL);
  if (share < 1) note_knocks(step, records);
  return share;
}

static bool meet(void *context, const tp_step_context *step, const tp_keyed_meeting *meeting) {
  carried cluster = cluster_of(step->world, meeting->body);
  if (!cluster.glue) return false;
  open_cluster(context, step, meeting->body, true);
  bool splits = meeting->by == TP_NONE ? tp_glue_jolt(cluster.glue, cluster.carrier, meeting, step->start)
                                       : tp_glue_ram(cluster.glue, cluster.carrier, meeting, step->start);
  step->world->out_of_memory |= splits && !TP_PUSH(step->world->splits, meeting->body);
  return splits;
}

// Splits the clusters in the world's list, and adds their new parts to it.
static void split_listed(glue_system *system, tp_world *world) {
  tp_scene_context *scene = NULL;
  uint32_t count = world->splits.count;
  for (uint32_t i = 0; i < count; i++) {
    carried cluster = cluster_of(world, world->splits.items[i]);
    if (!cluster.glue) continue;
    scene = cluster.glue->body_group->object.scene;
    tp_change_unbind_dependents(&cluster.glue->body_group->object);
    tp_glue_split(cluster.glue, cluster.carrier, &world->splits);
  }
  for (uint32_t i = count; i < world->splits.count; i++) {
    carried cluster = cluster_of(world, world->splits.items[i]);
    if (!cluster.glue) continue;
    loads_of(cluster)->is_open = TP_PUSH(system->open, world->splits.items[i]);
    world->out_of_memory |= !loads_of(cluster)->is_open;
  }
  if (scene) tp_change_bind(scene);
}

static void split(void *context, tp_world *world) { split_listed(context, world); }

static void open_the_rest(glue_system *system, const tp_step_context *step) {
  const tp_world *world = step->world;
  for (uint32_t i = 0; i < world->awake.count && !tp_cancelled(1); i++)
    open_cluster(system, step, world->awake.items[i], false);
  for (uint32_t i = 0; i < system->glues.count; i++) {
    tp_glue *glue = system->glues.items[i];
    for (uint32_t element = 0; glue->unchecked && element < glue->whole_count * glue->piece_count; element++)
      if (glue->loads[element].unchecked && !tp_cancelled(1))
        open_cluster(system, step, glue->body_group->elements.items[element].body, false);
    glue->unchecked = false;
  }
}

// A part that has lost its support may break in turn.
static void break_overloaded(glue_system *system, const tp_step_context *step) {
  tp_world *world = step->world;
  tp_glue_moment moment = {step->step_seconds, true};
  for (uint32_t i = 0; i < system->open.count && !tp_cancelled(1);) {
    carried cluster = cluster_of(world, system->open.items[i]);
    if (cluster.glue && tp_glue_overload(cluster.glue, cluster.carrier, moment) > 1 &&
        tp_glue_crack(cluster.glue, cluster.carrier, moment) && TP_PUSH(world->splits, system->open.items[i]))
      split_listed(system, world);
    else
      i++;
    world->splits.count = 0;
  }
}

static void finish(void *state, tp_scene_context *scene, const tp_step_context *step) {
  glue_system *system = state;
  if (!system->glues.count) return;
  open_the_rest(system, step);
  break_overloaded(system, step);
  for (uint32_t i = 0; i < system->open.count; i++) {
    const tp_body *body = tp_world_body(step->world, system->open.items[i]);
    tp_cluster_loads *loads = &tp_rigid_glue(body->properties->owner)->loads[tp_body_element(body)];
    if (!loads->is_open) continue;
    tp_glue_age(loads, step->step_seconds);
    loads->step = scene->step + 1;
    loads->is_open = false;
  }
  system->open.count = 0;
}

static void release(void *state) {
  glue_system *system = state;
  free((void *)system->glues.items);
  TP_RELEASE(system->open);
  TP_RELEASE(system->struck);
  TP_RELEASE(system->squeezed);
  TP_RELEASE(system->footholds);
}

const tp_system tp_glue_system = {.size = sizeof(glue_system),
                                  .release = release,
                                  .collide = note_glue,
                                  .substep_hooks = {.begin = begin,
                                                    .bear = bear,
                                                    .split = split,
                                                    .may_lose = tp_glue_may_lose,
                                                    .meet = meet,
                                                    .read = read_records,
                                                    .end = end},
                                  .finish = finish};
