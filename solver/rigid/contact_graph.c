#include "solver/rigid/contact_graph.h"

uint8_t tp_contact_free_color(const tp_world *world, const tp_contact *contact) {
  const uint64_t movable = ((uint64_t)1 << TP_FIRST_IMMOVABLE_COLOR) - 1;
  const tp_body *a = tp_world_body(world, contact->a), *b = tp_world_body(world, contact->b);
  uint64_t unused = b->kind == TP_BODY_DYNAMIC ? ~(a->colors | b->colors) & movable : ~a->colors & ~movable;
  return unused ? (uint8_t)__builtin_ctzll(unused) : TP_OVERFLOW_COLOR;
}

static void toggle_color(tp_world *world, const tp_contact *contact) {
  if (contact->color == TP_OVERFLOW_COLOR) return;
  uint64_t bit = (uint64_t)1 << contact->color;
  tp_world_body(world, contact->a)->colors ^= bit;
  if (contact->color < TP_FIRST_IMMOVABLE_COLOR) tp_world_body(world, contact->b)->colors ^= bit;
}

static void activate(tp_world *world, uint32_t id) {
  tp_contact *contact = &world->contacts.items[id];
  world->overlaps |= contact->overlap > 0;
  contact->slot = world->active_contacts.count++;
  world->active_contacts.items[contact->slot] = id;
  world->active_buckets.items[contact->slot] = tp_contact_bucket(contact);
}

static void deactivate(tp_world *world, tp_contact *contact) {
  uint32_t last = --world->active_contacts.count, moved = world->active_contacts.items[last];
  world->active_contacts.items[contact->slot] = moved;
  world->active_buckets.items[contact->slot] = world->active_buckets.items[last];
  world->contacts.items[moved].slot = contact->slot;
  contact->slot = TP_NONE;
}

static uint32_t take_id(tp_world *world) {
  if (world->free_contacts.count) return world->free_contacts.items[--world->free_contacts.count];
  size_t wanted = (size_t)world->contacts.count + 1;
  bool room = TP_RESERVE(world->contacts, wanted) && TP_RESERVE(world->free_contacts, wanted) &&
              TP_RESERVE(world->active_contacts, wanted) && TP_RESERVE(world->active_buckets, wanted);
  return room ? world->contacts.count++ : TP_NONE;
}

bool tp_contact_add(tp_world *world, const tp_contact *contact) {
  uint32_t id = take_id(world);
  if (id == TP_NONE) return false;
  tp_contact *added = &world->contacts.items[id];
  tp_pair *pair = &world->pairs.items[contact->pair];
  *added = *contact;
  added->next = pair->first_contact;
  added->slot = TP_NONE;
  pair->first_contact = id;
  toggle_color(world, added);
  if (pair->slot != TP_NONE) activate(world, id);
  return true;
}

void tp_contact_remove(tp_world *world, uint32_t id) {
  tp_contact *contact = &world->contacts.items[id];
  uint32_t *link = &world->pairs.items[contact->pair].first_contact;
  while (*link != id) link = &world->contacts.items[*link].next;
  *link = contact->next;
  toggle_color(world, contact);
  if (contact->slot != TP_NONE) deactivate(world, contact);
  world->free_contacts.items[world->free_contacts.count++] = id;
}

void tp_contacts_clear(tp_world *world, uint32_t pair) {
  while (world->pairs.items[pair].first_contact != TP_NONE)
    tp_contact_remove(world, world->pairs.items[pair].first_contact);
}

void tp_contacts_activate(tp_world *world, uint32_t pair) {
  for (uint32_t id = world->pairs.items[pair].first_contact; id != TP_NONE; id = world->contacts.items[id].next)
    activate(world, id);
}

void tp_contacts_deactivate(tp_world *world, uint32_t pair) {
  for (uint32_t id = world->pairs.items[pair].first_contact; id != TP_NONE; id = world->contacts.items[id].next)
    deactivate(world, &world->contacts.items[id]);
}
