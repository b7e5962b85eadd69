#include "solver/rigid/validation.h"

#include "solver/core/assert.h"
#include "solver/rigid/pairs.h"

static void validate_state(const tp_body *body) {
  tp_quat q = body->rotation;
  TP_ASSERT(fabsf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) < 2e-3f);
  TP_ASSERT(isfinite(body->center.x + body->center.y + body->center.z));
  TP_ASSERT(body->kind != TP_BODY_DYNAMIC || body->mass > 0);
  TP_ASSERT(body->rest_steps <= TP_LONG_REST && body->division.pass_level <= TP_MOST_PASS_LEVELS);
  TP_ASSERT(!body->coupled && !body->guided && !body->coarse && !body->unstable);
}

// No two contacts of one colour may share a dynamic body. Returns the colours that the body has in this pair.
static uint64_t colors_in(const tp_world *world, const tp_pair *pair, uint32_t id) {
  uint64_t colors = 0;
  for (uint32_t at = pair->first_contact; at != TP_NONE; at = world->contacts.items[at].next) {
    const tp_contact *contact = &world->contacts.items[at];
    if (contact->color == TP_OVERFLOW_COLOR || (contact->a != id && contact->color >= TP_FIRST_IMMOVABLE_COLOR))
      continue;
    TP_ASSERT(!(colors >> contact->color & 1));
    colors |= (uint64_t)1 << contact->color;
  }
  return colors;
}

// Returns the number of its pairs.
static uint32_t validate_body(const tp_world *world, uint32_t id) {
  const tp_body *body = tp_world_body(world, id);
  uint32_t place = world->places.items[id], count = 0, previous = TP_NONE;
  uint64_t colors = 0;
  validate_state(body);
  TP_ASSERT(world->slots.items[id] == 0);
  TP_ASSERT(!place || (place <= world->awake.count && world->awake.items[place - 1] == id));
  TP_ASSERT(!place || (body->kind != TP_BODY_ABSENT && body->kind != TP_BODY_STATIC));
  TP_ASSERT((body->kind == TP_BODY_ABSENT) == (body->set == TP_BROAD_NOWHERE) || body->listed);
  TP_EACH_PAIR(world, id, at) {
    const tp_pair *pair = &world->pairs.items[at];
    int side = tp_pair_side(pair, id);
    uint64_t own = colors_in(world, pair, id);
    TP_ASSERT(pair->bodies[side] == id && pair->previous[side] == previous);
    TP_ASSERT(!place || pair->slot != TP_NONE);
    TP_ASSERT(!(colors & own));
    colors |= own;
    previous = at;
    count++;
  }
  TP_ASSERT(colors == body->colors);
  return count;
}

// Returns the number of its contacts.
static uint32_t validate_contacts(const tp_world *world, uint32_t id) {
  const tp_pair *pair = &world->pairs.items[id];
  uint32_t count = 0;
  for (uint32_t at = pair->first_contact; at != TP_NONE; at = world->contacts.items[at].next, count++) {
    const tp_contact *contact = &world->contacts.items[at];
    const tp_body *b = tp_world_body(world, contact->b);
    TP_ASSERT(contact->pair == id && contact->b == tp_pair_other(pair, contact->a));
    TP_ASSERT(tp_world_body(world, contact->a)->kind == TP_BODY_DYNAMIC && b->kind != TP_BODY_ABSENT &&
              b->kind != TP_BODY_GHOST);
    TP_ASSERT(b->kind != TP_BODY_DYNAMIC ||
              tp_world_is_awake(world, contact->a) == tp_world_is_awake(world, contact->b));
    TP_ASSERT(contact->color == TP_OVERFLOW_COLOR ||
              (contact->color < TP_FIRST_IMMOVABLE_COLOR) == (b->kind == TP_BODY_DYNAMIC));
    TP_ASSERT(contact->point_count >= 1 && contact->point_count <= TP_MANIFOLD_POINTS);
    TP_ASSERT((contact->slot == TP_NONE) == (pair->slot == TP_NONE));
    if (contact->slot == TP_NONE) continue;
    TP_ASSERT(world->active_contacts.items[contact->slot] == at);
    TP_ASSERT(world->active_buckets.items[contact->slot] == tp_contact_bucket(contact));
  }
  return count;
}

static void validate_pairs(const tp_world *world, uint32_t ends) {
  uint32_t pairs = 0, active = 0, links = 0, contacts = 0, active_contacts = 0;
  for (uint32_t id = 0; id < world->pairs.count; id++) {
    const tp_pair *pair = &world->pairs.items[id];
    if (pair->bodies[0] == TP_NONE) continue;
    uint32_t count = validate_contacts(world, id);
    TP_ASSERT(tp_pair_find(world, pair->bodies[0], pair->bodies[1]) == id && pair->shields <= pair->links);
    TP_ASSERT(pair->slot == TP_NONE ? !pair->stale : world->active_pairs.items[pair->slot] == id);
    pairs++;
    links += pair->links;
    contacts += count;
    active += pair->slot != TP_NONE;
    active_contacts += pair->slot != TP_NONE ? count : 0;
  }
  TP_ASSERT(ends == 2 * pairs && pairs == world->pair_index.count &&
            pairs + world->free_pairs.count == world->pairs.count);
  TP_ASSERT(active == world->active_pairs.count && links == world->link_count);
  TP_ASSERT(contacts + world->free_contacts.count == world->contacts.count &&
            active_contacts == world->active_contacts.count);
}

void tp_world_validate(const tp_world *world) {
  uint32_t ends = 0, bodies = 0, awake = 0, listed = 0;
  for (uint32_t id = 0; id < world->bodies.count; id++) {
    listed += tp_world_body(world, id)->listed;
    if (!tp_world_body(world, id)->solid) continue;
    ends += validate_body(world, id);
    bodies++;
    awake += tp_world_is_awake(world, id);
  }
  TP_ASSERT(bodies + world->free_bodies.count == world->bodies.count);
  TP_ASSERT(awake == world->awake.count && listed == world->misplaced.count);
  validate_pairs(world, ends);
  TP_ASSERT(tp_broad_is_valid(&world->broad));
}
