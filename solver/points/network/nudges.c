// A body that is moved out of an overlap strains its springs, which would then throw the others about. So it moves
// alone only as far as leaves them a slight swing, and takes them along for the rest of its way.
#include "solver/points/network/network.h"

static tp_vec3 nudge_of(const tp_network *network, const tp_world *world, const tp_vec3 *nudges, uint32_t index) {
  uint32_t id = network->nodes.items[index].body;
  return tp_world_body(world, id)->kind == TP_BODY_DYNAMIC ? nudges[world->places.items[id]] : (tp_vec3){0};
}

static tp_vec3 within(tp_vec3 way, float most) {
  float length = tp_length(way);
  return length > most ? tp_scale(way, most / length) : way;
}

static void follow_part(const tp_network *network, tp_world *world, const tp_vec3 *nudges, const uint32_t *part,
                        uint32_t count, bool held) {
  float alone =
      TP_NUDGED_SWING * sqrtf((float)TP_NETWORK_GRAVITY * network->size) * network->properties->spring_substep;
  tp_box excess = {0};
  tp_vec3 net = {0}, kept = {0};
  float gross = 0, mass = 0;
  for (uint32_t i = 0; i < count; i++) {
    tp_vec3 nudge = nudge_of(network, world, nudges, part[i]);
    excess = tp_box_include(excess, tp_sub(nudge, within(nudge, alone)));
    float own = network->set.masses[part[i]];
    net = tp_add_scaled(net, nudge, own);
    kept = tp_add_scaled(kept, within(nudge, alone), own);
    gross += own * tp_length(nudge);
    mass += own;
    held |= network->set.flags[part[i]] == TP_POINT_PINNED;
  }
  if (tp_length(tp_sub(excess.max, excess.min)) == 0) return;
  // Nudges that mostly cancel are between its own bodies, and must leave its centre where it is.
  tp_vec3 shared = tp_length(net) < gross / 2 ? tp_scale(kept, -1 / mass) : tp_add(excess.min, excess.max);
  if (held) shared = (tp_vec3){0};
  for (uint32_t i = 0; i < count; i++) {
    tp_body *body = tp_world_body(world, network->nodes.items[part[i]].body);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    tp_vec3 nudge = nudge_of(network, world, nudges, part[i]);
    tp_vec3 more = tp_sub(tp_add(shared, within(nudge, alone)), nudge);
    body->center = tp_dadd(body->center, tp_widen(more));
    body->drift += tp_length(more);
  }
}

void tp_network_follow_nudges(const tp_network *network, tp_world *world, const tp_vec3 *nudges, bool held) {
  const tp_set_parts *parts = &network->parts;
  if (network->matches || network->presses) {
    follow_part(network, world, nudges, parts->points.items, network->set.count, held);
    return;
  }
  for (uint32_t part = 0, start = 0; part < parts->ends.count; start = parts->ends.items[part++])
    if (parts->ends.items[part] - start > 1)
      follow_part(network, world, nudges, parts->points.items + start, parts->ends.items[part] - start, held);
}
