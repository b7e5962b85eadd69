#include "solver/rigid/transfer.h"

#include "solver/collision/clearance.h"
#include "solver/rigid/contact_graph.h"
#include "solver/rigid/pairs.h"

#include <stddef.h>

static int compare_ranked(const void *left, const void *right) {
  uint64_t a = ((const struct tp_ranked_body *)left)->order, b = ((const struct tp_ranked_body *)right)->order;
  return (a > b) - (a < b);
}

bool tp_rank_bodies(const tp_world *world, tp_body_ranks *out) {
  *out = (tp_body_ranks){calloc(world->bodies.count + 1, sizeof(struct tp_ranked_body)),
                         calloc(world->bodies.count + 1, sizeof(uint32_t)), 0};
  if (!out->bodies || !out->ranks) return false;
  for (uint32_t id = 0; id < world->bodies.count; id++)
    if (tp_world_body(world, id)->solid)
      out->bodies[out->count++] = (struct tp_ranked_body){tp_world_body(world, id)->order, id};
  qsort(out->bodies, out->count, sizeof(struct tp_ranked_body), compare_ranked);
  for (uint32_t rank = 0; rank < out->count; rank++) out->ranks[out->bodies[rank].id] = rank;
  return true;
}

void tp_body_ranks_free(tp_body_ranks *ranks) {
  free(ranks->bodies);
  free(ranks->ranks);
}

static void transfer_body(tp_world *world, uint32_t id, tp_archive *archive) {
  tp_body *body = tp_world_body(world, id);
  tp_archive_require(archive, tp_archive_number(archive, body->kind, TP_BODY_DYNAMIC + 1) == body->kind);
  TP_ARCHIVE_DOUBLES(archive, body->center);
  TP_ARCHIVE_FLOATS(archive, body->rotation);
  TP_ARCHIVE_FLOATS(archive, body->velocity);
  TP_ARCHIVE_FLOATS(archive, body->spin);
  TP_ARCHIVE_FLOATS(archive, body->bounds);
  TP_ARCHIVE_FLOATS(archive, body->fat_bounds);
  TP_ARCHIVE_FLOATS(archive, body->drift);
  TP_ARCHIVE_FLOATS(archive, body->turn_drift);
  tp_division *division = &body->division;
  TP_ARCHIVE_BYTES(archive, division->substeps);
  division->pass_level = (uint8_t)tp_archive_number(archive, division->pass_level, TP_MOST_PASS_LEVELS + 1);
  TP_ARCHIVE_BYTES(archive, division->coarse_steps);
  division->in_crowd = tp_archive_switch(archive, division->in_crowd);
  TP_ARCHIVE_FLOATS(archive, division->standing);
  TP_ARCHIVE_FLOATS(archive, division->longest_pass);
  TP_ARCHIVE_FLOATS(archive, division->longest_substep);
  TP_ARCHIVE_FLOATS(archive, body->rest_speed);
  TP_ARCHIVE_FLOATS(archive, body->rest_way);
  TP_ARCHIVE_FLOATS(archive, body->rest_turn);
  if (tp_archive_switch(archive, body->dryness > 0)) TP_ARCHIVE_FLOATS(archive, body->dryness);
  tp_archive_require(archive, body->dryness >= 0 && body->dryness <= 1);
  body->gains_speed = tp_archive_switch(archive, body->gains_speed);
  body->supported = tp_archive_switch(archive, body->supported);
  uint32_t rest_steps = tp_archive_number(archive, body->rest_steps, TP_LONG_REST + 1);
  bool unpaired = tp_archive_switch(archive, body->unpaired),
       awake = tp_archive_switch(archive, tp_world_is_awake(world, id));
  if (!tp_archive_loads(archive)) return;
  tp_quat q = body->rotation;
  tp_archive_require(archive, fabsf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) < 1e-3f &&
                                  tp_dlength(body->center) < 1e18 &&
                                  tp_length(body->velocity) + tp_length(body->spin) < 1e18f);
  tp_archive_require(archive, !awake || (body->kind != TP_BODY_ABSENT && body->kind != TP_BODY_STATIC));
  tp_world_set_awake(world, id, awake);
  body->rest_steps = rest_steps;
  body->unpaired = unpaired;
}

static void transfer_contact(const tp_pair *pair, tp_contact *contact, tp_archive *archive) {
  contact->color = (uint8_t)tp_archive_number(archive, contact->color, TP_COLOR_COUNT);
  contact->point_count = (uint8_t)(1 + tp_archive_number(archive, contact->point_count - 1u, TP_MANIFOLD_POINTS));
  contact->was_loaded = tp_archive_switch(archive, contact->was_loaded);
  contact->slides = tp_archive_switch(archive, contact->slides);
  contact->gaining = (uint8_t)tp_archive_number(archive, contact->gaining, 8);
  TP_ARCHIVE_BYTES(archive, contact->parts);
  TP_ARCHIVE_BYTES(archive, contact->spread);
  tp_archive_floats(archive, contact, offsetof(tp_contact, a));
  TP_ARCHIVE_FLOATS(archive, contact->overlap);
  TP_ARCHIVE_FLOATS(archive, contact->lead);
  TP_ARCHIVE_FLOATS(archive, contact->curvature);
  TP_ARCHIVE_FLOATS(archive, contact->skin);
  tp_archive_floats(archive, contact->points, contact->point_count * sizeof(tp_contact_point));
  if (tp_cache_clearance(&pair->cache) == 0) return;
  TP_ARCHIVE_FLOATS(archive, contact->rotation_a);
  TP_ARCHIVE_FLOATS(archive, contact->rotation_b);
}

// From the last on, so that adding each to the front gives the same list.
static void save_contacts(tp_world *world, uint32_t id, tp_archive *archive) {
  if (id == TP_NONE) return;
  save_contacts(world, world->contacts.items[id].next, archive);
  tp_archive_switch(archive, true);
  transfer_contact(&world->pairs.items[world->contacts.items[id].pair], &world->contacts.items[id], archive);
}

static void transfer_pair_state(tp_pair *pair, tp_archive *archive) {
  TP_ARCHIVE_BYTES(archive, pair->cache);
  pair->stale = tp_archive_switch(archive, pair->stale);
  pair->touching = tp_archive_switch(archive, pair->touching);
}

static void save_pairs(tp_world *world, const tp_body_ranks *ranks, tp_archive *archive) {
  enum { PAIRS_AHEAD = 16 };
  tp_archive_count(archive, world->pair_index.count);
  for (uint32_t id = 0; id < world->pairs.count; id++) {
    tp_pair *pair = &world->pairs.items[id];
    uint32_t coming = id + PAIRS_AHEAD < world->pairs.count ? pair[PAIRS_AHEAD].first_contact : TP_NONE;
    if (coming != TP_NONE) tp_contact_prefetch(&world->contacts.items[coming]);
    if (pair->bodies[0] == TP_NONE) continue;
    for (int side = 0; side < 2; side++) tp_archive_number(archive, ranks->ranks[pair->bodies[side]], ranks->count);
    transfer_pair_state(pair, archive);
    save_contacts(world, pair->first_contact, archive);
    tp_archive_switch(archive, false);
  }
}

// Two contacts of one colour on one body would be solved at once, by two threads.
static bool may_have_color(const tp_body *a, const tp_body *b, uint8_t color) {
  if (color == TP_OVERFLOW_COLOR) return true;
  bool movable = b->kind == TP_BODY_DYNAMIC;
  return movable == (color < TP_FIRST_IMMOVABLE_COLOR) && !((a->colors | (movable ? b->colors : 0)) >> color & 1);
}

static void load_contacts(tp_world *world, uint32_t id, tp_archive *archive) {
  const tp_pair *pair = &world->pairs.items[id];
  bool flipped = tp_world_body(world, pair->bodies[0])->kind != TP_BODY_DYNAMIC;
  tp_contact contact = {.a = pair->bodies[flipped], .b = pair->bodies[!flipped], .pair = id};
  const tp_body *a = tp_world_body(world, contact.a), *b = tp_world_body(world, contact.b);
  bool a_awake = tp_world_is_awake(world, contact.a), b_awake = tp_world_is_awake(world, contact.b);
  bool sound = a->kind == TP_BODY_DYNAMIC && b->kind != TP_BODY_GHOST && b->kind != TP_BODY_ABSENT &&
               (b->kind == TP_BODY_DYNAMIC ? a_awake == b_awake : a_awake || !b_awake);
  for (uint32_t count = 0; tp_archive_switch(archive, false); count++) {
    transfer_contact(pair, &contact, archive);
    if (tp_archive_require(archive, sound && count < TP_MAX_MANIFOLDS && may_have_color(a, b, contact.color)))
      tp_archive_require(archive, tp_contact_add(world, &contact));
  }
}

static void load_pair(tp_world *world, const tp_body_ranks *ranks, tp_archive *archive) {
  uint32_t a = ranks->bodies[tp_archive_number(archive, 0, ranks->count)].id,
           b = ranks->bodies[tp_archive_number(archive, 0, ranks->count)].id;
  if (!tp_archive_require(archive, a != b)) return;
  uint32_t id = tp_pair_find(world, a, b);
  if (id == TP_NONE) id = tp_pair_add(world, a, b);
  tp_pair *pair = &world->pairs.items[id];
  if (!tp_archive_require(archive, pair->first_contact == TP_NONE)) return;
  transfer_pair_state(pair, archive);
  tp_archive_require(archive, pair->stale || pair->links || tp_pair_is_wanted(world, a, b));
  load_contacts(world, id, archive);
  tp_pair_activate(world, id);
  tp_pair_settle(world, id);
}

void tp_world_transfer(tp_world *world, tp_archive *archive) {
  tp_body_ranks ranks;
  if (tp_archive_require(archive, tp_rank_bodies(world, &ranks))) {
    tp_archive_require(archive, tp_archive_count(archive, ranks.count) == ranks.count);
    for (uint32_t rank = 0; rank < ranks.count && !archive->failed; rank++)
      transfer_body(world, ranks.bodies[rank].id, archive);
    if (tp_archive_loads(archive)) {
      uint32_t count = tp_archive_count(archive, 0);
      tp_archive_require(archive, tp_pairs_reserve(world, count));
      for (uint32_t i = 0; i < count && !archive->failed; i++) load_pair(world, &ranks, archive);
    } else {
      save_pairs(world, &ranks, archive);
    }
  }
  tp_body_ranks_free(&ranks);
}
