// Adds up the impulses of each cluster's contacts over the substeps, and breaks its bonds after the last. A cluster
// that splits, and what it touched, get back the velocities that they had before, so the next step solves the hit
// again.
#include "solver/rigid/pairs.h"
#include "solver/types/rigid/glue.h"

#include <string.h>

typedef struct meter {
  uint64_t order; // of the other body, then by the contact's place in its pair
  uint32_t rank, contact;
  float normal[TP_MANIFOLD_POINTS];
  tp_vec3 friction, torque;
} meter;

typedef struct watched {
  tp_glue *glue;
  uint32_t carrier, first_meter, meter_count;
  bool splits;
} watched;

typedef struct glue_system {
  TP_ARRAY(tp_glue *) glues; // in the order of their objects
  TP_ARRAY(watched) clusters;
  TP_ARRAY(meter) meters;
  const tp_step_context *step;
  tp_motion *motion;
} glue_system;

bool tp_glue_reserve_place(tp_scene_context *scene) {
  glue_system *system = tp_context_system(scene, &tp_glue_system);
  return system && TP_RESERVE(system->glues, scene->slots.capacity + 1);
}

void tp_glue_enlist(tp_glue *glue) {
  glue_system *system = tp_context_system(glue->body_group->object.scene, &tp_glue_system);
  uint32_t at = system->glues.count++;
  for (; at && system->glues.items[at - 1]->body_group->object.serial > glue->body_group->object.serial; at--)
    system->glues.items[at] = system->glues.items[at - 1];
  system->glues.items[at] = glue;
}

void tp_glue_dismiss(tp_glue *glue) {
  glue_system *system = tp_context_system(glue->body_group->object.scene, &tp_glue_system);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < system->glues.count; i++)
    if (system->glues.items[i] != glue) system->glues.items[kept++] = system->glues.items[i];
  system->glues.count = kept;
}

static int by_order(const void *left, const void *right) {
  const meter *a = left, *b = right;
  return a->order != b->order ? (a->order > b->order) - (a->order < b->order)
                              : (a->rank > b->rank) - (a->rank < b->rank);
}

static bool watch(glue_system *system, tp_glue *glue, uint32_t carrier) {
  const tp_world *world = system->step->world;
  const tp_group_element *entry = &glue->body_group->elements.items[carrier];
  if (tp_world_body(world, entry->body)->kind == TP_BODY_DYNAMIC
          ? !tp_world_is_awake(world, entry->body)
          : !tp_body_group_unit(glue->body_group, carrier)->pinned)
    return true;
  uint32_t first = system->meters.count;
  bool disturbed = glue->unchecked[carrier / glue->piece_count] || tp_world_is_awake(world, entry->body);
  TP_EACH_PAIR(world, entry->body, id) {
    const tp_pair *pair = &world->pairs.items[id];
    meter added = {.order = tp_world_body(world, tp_pair_other(pair, entry->body))->order};
    disturbed |= tp_pair_binds(pair) && tp_world_is_awake(world, tp_pair_other(pair, entry->body));
    for (added.contact = pair->first_contact; added.contact != TP_NONE;
         added.contact = world->contacts.items[added.contact].next, added.rank++)
      if (!TP_PUSH(system->meters, added)) return false;
  }
  if (!disturbed) system->meters.count = first;
  uint32_t count = system->meters.count - first;
  if (count) qsort(system->meters.items + first, count, sizeof(meter), by_order);
  return !disturbed || TP_PUSH(system->clusters, (watched){glue, carrier, first, count, false});
}

static void couple(void *context, const tp_step_context *step) {
  const glue_system *system = context;
  for (uint32_t i = 0; i < system->glues.count; i++) {
    const tp_glue *glue = system->glues.items[i];
    for (uint32_t element = 0; element < glue->whole_count * glue->piece_count; element++) {
      uint32_t id = glue->body_group->elements.items[element].body;
      if (!tp_glue_carries(glue, element)) continue;
      tp_world_couple(step->world, id);
      TP_EACH_PAIR(step->world, id, pair) {
        if (tp_pair_binds(&step->world->pairs.items[pair]))
          tp_world_couple(step->world, tp_pair_other(&step->world->pairs.items[pair], id));
      }
    }
  }
}

static bool begin(void *context, const tp_step_context *step, tp_motion *motion) {
  glue_system *system = context;
  system->step = step, system->motion = motion;
  system->clusters.count = system->meters.count = step->world->loads.count = 0;
  for (uint32_t i = 0; i < system->glues.count; i++) {
    tp_glue *glue = system->glues.items[i];
    const tp_glue_strength *strength = &((const tp_rigid_parameters *)glue->body_group->object.parameters)->pieces.glue;
    if (!tp_given(strength->force) && !tp_given(strength->torque)) continue;
    for (uint32_t element = 0; element < glue->whole_count * glue->piece_count; element++)
      if (tp_glue_carries(glue, element) && !watch(system, glue, element)) return false;
    memset(glue->unchecked, 0, glue->whole_count * sizeof *glue->unchecked);
  }
  return true;
}

static void read_records(void *context, const tp_contact_records *records) {
  glue_system *system = context;
  const tp_world *world = system->step->world;
  for (uint32_t i = 0; records->count && i < system->meters.count; i++) {
    meter *sums = &system->meters.items[i];
    tp_ranked_contact wanted = tp_rank_contact(world, &world->contacts.items[sums->contact]);
    const tp_contact_record *record =
        bsearch(&wanted, records->items, records->count, sizeof *record, tp_ranked_contact_compare);
    if (!record) continue;
    memcpy(sums->normal, record->normal, sizeof sums->normal);
    sums->friction = record->friction;
    sums->torque = record->torque;
  }
}

// Friction is shared among the points as the load is.
static void add_contact(const watched *cluster, const tp_world *world, const meter *sums) {
  const tp_contact *contact = &world->contacts.items[sums->contact];
  const tp_body *body = tp_body_group_body(cluster->glue->body_group, cluster->carrier);
  bool is_second = tp_world_body(world, contact->b) == body;
  float total = 0;
  for (uint32_t i = 0; i < contact->point_count; i++) total += sums->normal[i];
  for (uint32_t i = 0; i < contact->point_count; i++) {
    if (!(sums->normal[i] > 0)) continue;
    float share = (is_second ? 1.0f : -1.0f) * sums->normal[i] / total;
    tp_dvec3 point =
        tp_dadd(body->center, tp_widen(is_second ? contact->points[i].anchor_b : contact->points[i].anchor_a));
    tp_glue_add_load(cluster->glue, tp_body_element_at(body, point), point,
                     tp_scale(tp_add_scaled(sums->friction, contact->normal, total), share),
                     tp_scale(sums->torque, share));
  }
}

static void add_loads(const glue_system *system, const watched *cluster) {
  const tp_world *world = system->step->world;
  tp_glue *glue = cluster->glue;
  const tp_group_element *entry = &glue->body_group->elements.items[cluster->carrier];
  const tp_body *body = tp_world_body(world, entry->body);
  tp_glue_clear_loads(glue, cluster->carrier);
  for (uint32_t i = 0; i < cluster->meter_count; i++)
    add_contact(cluster, world, &system->meters.items[cluster->first_meter + i]);
  for (uint32_t i = 0; i < world->loads.count; i++) {
    const tp_load *load = &world->loads.items[i];
    if (load->body == entry->body)
      tp_glue_add_load(glue, tp_body_element_at(body, load->point), load->point, load->impulse, load->angular_impulse);
  }
  // Gravity strains only a cluster that is held.
  bool held = tp_body_group_unit(glue->body_group, cluster->carrier)->pinned;
  for (uint32_t element = cluster->carrier; held && element != TP_NONE; element = glue->next[element]) {
    tp_body piece = tp_glue_piece_body(glue, element);
    if (tp_body_group_unit(glue->body_group, element)->role == TP_STATUS_SIMULATED)
      tp_glue_add_load(
          glue, element, piece.center,
          tp_scale(system->step->gravity, piece.mass * body->properties->gravity_scale * system->step->seconds),
          (tp_vec3){0});
  }
}

static void take_back(const glue_system *system, uint32_t id) {
  const tp_body *body = tp_world_body(system->step->world, id);
  uint32_t slot = system->step->world->slots.items[id];
  if (slot && body->kind == TP_BODY_DYNAMIC)
    system->motion->velocities[slot] = (tp_twist){.linear = body->velocity, .angular = body->spin};
}

static void end(void *context) {
  glue_system *system = context;
  const tp_world *world = system->step->world;
  for (uint32_t i = 0; i < system->clusters.count; i++) {
    watched *cluster = &system->clusters.items[i];
    add_loads(system, cluster);
    cluster->splits = tp_glue_break(cluster->glue, cluster->carrier, system->step->seconds);
    for (uint32_t at = cluster->first_meter; cluster->splits && at < cluster->first_meter + cluster->meter_count;
         at++) {
      const meter *sums = &system->meters.items[at];
      if (!(sums->normal[0] + sums->normal[1] + sums->normal[2] + sums->normal[3] > 0)) continue;
      take_back(system, world->contacts.items[sums->contact].a);
      take_back(system, world->contacts.items[sums->contact].b);
    }
  }
}

static void finish(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)scene, (void)step;
  glue_system *system = state;
  const watched *last = NULL;
  for (uint32_t i = 0; i < system->clusters.count; i++) {
    const watched *cluster = &system->clusters.items[i];
    uint32_t whole = cluster->carrier / cluster->glue->piece_count;
    if (!cluster->splits || (last && last->glue == cluster->glue && last->carrier / last->glue->piece_count == whole))
      continue;
    tp_glue_split(cluster->glue, whole);
    last = cluster;
  }
  system->clusters.count = 0;
}

static void release(void *state) {
  glue_system *system = state;
  free((void *)system->glues.items);
  free(system->clusters.items);
  free(system->meters.items);
}

static size_t bytes(const void *state) {
  const glue_system *system = state;
  return TP_BYTES(system->glues) + TP_BYTES(system->clusters) + TP_BYTES(system->meters);
}

const tp_system tp_glue_system = {.size = sizeof(glue_system),
                                  .release = release,
                                  .bytes = bytes,
                                  .substep_hooks = {.couple = couple, .begin = begin, .read = read_records, .end = end},
                                  .finish = finish};
