#include "solver/points/contacts/skin_contacts.h"

typedef struct skin_finder {
  tp_skin_contacts *contacts;
  tp_world *world;
  float friction;
} skin_finder;

void tp_skin_contacts_free(tp_skin_contacts *contacts) {
  TP_RELEASE(contacts->found);
  TP_RELEASE(contacts->pressing);
  TP_RELEASE(contacts->untangling.snags);
  tp_skin_search_free(&contacts->search);
}

size_t tp_skin_contacts_bytes(const tp_skin_contacts *contacts) {
  return TP_BYTES(contacts->found) + TP_BYTES(contacts->pressing) + TP_BYTES(contacts->untangling.snags) +
         tp_skin_search_bytes(&contacts->search);
}

static void tell(const tp_skin_side *side, const tp_skin_side *by, tp_world *world, float speed) {
  for (uint32_t i = 0; i < side->feature.count && tp_point_set_moves(by->set); i++)
    tp_point_set_touch(
        side->set, world,
        &(tp_point_hit){side->feature.corners[i], by->feature.corners[0], by->set->properties.owner, speed});
}

static void consider(void *context, const tp_near_skins *near) {
  const skin_finder *at = context;
  if (tp_untangling_frees(&at->contacts->untangling, &near->pair)) return;
  const tp_skin_side *a = &near->pair.a, *b = &near->pair.b;
  tp_skin_contact contact = {near->pair, tp_max(0, -near->separation), at->friction,
                             .touches = a->set != b->set && near->least < 0.1f * (a->set->radius + b->set->radius)};
  at->world->out_of_memory |= !TP_PUSH(at->contacts->found, contact);
  if (!contact.touches) return;
  tell(a, b, at->world, near->speed);
  tell(b, a, at->world, near->speed);
}

static bool may_meet(const tp_point_set *a, const tp_point_set *b) {
  if (!b->active || !b->solid || !(tp_point_set_moves(a) || tp_point_set_moves(b))) return false;
  if (a == b) return a->skin.self_collision && a->free;
  return (a->free || a->armed || b->free || b->armed) && tp_box_overlaps(a->swept, b->swept) &&
         tp_properties_collide(&a->properties, &b->properties);
}

void tp_skin_contacts_find(tp_skin_contacts *contacts, tp_point_set *first, const tp_step_context *step) {
  contacts->found.count = 0;
  for (tp_point_set *a = first; a; a = a->next) {
    for (tp_point_set *b = a; b && a->active && a->solid; b = b->next) {
      if (!may_meet(a, b)) continue;
      if (tp_untangle(&contacts->untangling, &contacts->search, a, b, step)) a->crosses = b->crosses = true;
      skin_finder at = {contacts, step->world, tp_properties_combine(&a->properties, &b->properties).friction};
      tp_search_skins(&contacts->search, a, b, step, consider, &at);
    }
    a->tangled = a->crosses;
    a->crosses = false;
  }
  if (TP_RESERVE(contacts->pressing, contacts->found.count)) return;
  step->world->out_of_memory = true;
  contacts->found.count = 0;
}

bool tp_skin_contacts_share_rest(const tp_skin_contacts *contacts) {
  bool kept = false;
  for (uint32_t i = 0; i < contacts->found.count; i++) {
    const tp_skin_contact *contact = &contacts->found.items[i];
    if (contact->touches) kept |= tp_point_sets_share_rest(contact->pair.a.set, contact->pair.b.set);
  }
  return kept;
}
