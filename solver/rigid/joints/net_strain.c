// A sweep passes a load on by one joint, so a net is a spring of about m / h² for its bodies' mass m and the substep h.
// A body of the mass M at the speed u stretches that by u h √(M / m).
#include "solver/rigid/joints/net_strain.h"

#include "solver/core/tolerances/joints.h"
#include "solver/rigid/contacts/approach.h"
#include "solver/rigid/pairs.h"

static const tp_joint_end *held_end(const tp_joint_edge *hold) {
  return &hold->joint->ends[hold->nodes[TP_BASE] != TP_NONE];
}

static tp_dvec3 anchor_of(const tp_joint_edge *hold, const tp_world *world) {
  const tp_joint_end *end = held_end(hold);
  return end->body == TP_NONE ? end->anchor : tp_pose_point(tp_body_pose(tp_world_body(world, end->body)), end->anchor);
}

static bool is_spanned(const tp_joint_net *net, const tp_world *world) {
  if (net->holds.count < 3) return false;
  tp_dvec3 first = anchor_of(net->holds.items[0], world), line = {0};
  for (uint32_t i = 1; i < net->holds.count; i++) {
    tp_dvec3 way = tp_dsub(anchor_of(net->holds.items[i], world), first);
    double square = tp_dmax(tp_ddot(way, way), tp_ddot(line, line));
    if (tp_dlength(tp_dcross(way, line)) > TP_NET_OFF_LINE_SHARE * square) return true;
    if (square > tp_ddot(line, line)) line = way;
  }
  return false;
}

// The net as a whole. One that is held moves as what holds it, and does not give way.
typedef struct whole_net {
  tp_vec3 velocity;
  float inverse_mass, body_mass;
} whole_net;

static whole_net whole_of(const tp_joint_group *group, const tp_world *world, const tp_motion *motion) {
  tp_vec3 momentum = {0};
  float mass = 0;
  for (const uint32_t *id = group->bodies; id < group->bodies + group->body_count; id++) {
    float own = tp_world_body(world, *id)->mass;
    momentum = tp_add_scaled(momentum, motion->velocities[world->slots.items[*id]].linear, own);
    mass += own;
  }
  float body_mass = mass / (float)group->body_count;
  if (!group->net->holds.count) return (whole_net){tp_scale(momentum, 1 / mass), 1 / mass, body_mass};
  uint32_t holder = held_end(group->net->holds.items[0])->body;
  return (whole_net){motion->velocities[holder == TP_NONE ? 0 : world->slots.items[holder]].linear, 0, body_mass};
}

static bool touches_soon(const tp_contact *contact, const tp_step_context *round, const tp_motion *motion) {
  const uint32_t slots[2] = {round->world->slots.items[contact->a], round->world->slots.items[contact->b]};
  for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
    if (point->force > 0 || point->separation < tp_closing_speed(motion, slots, contact, point) * round->seconds)
      return true;
  return false;
}

// The sweeps themselves stop what is no heavier than the net's bodies.
static float excess_of(float ratio) { return tp_max(sqrtf(ratio) - 1, 0); }

static tp_vec3 velocity_against(const whole_net *net, uint32_t id, const tp_world *world, const tp_motion *motion) {
  return tp_sub(motion->velocities[world->slots.items[id]].linear, net->velocity);
}

static float blow_of_contact(const tp_contact *contact, uint32_t struck, const whole_net *net, const tp_world *world,
                             const tp_motion *motion) {
  uint32_t striker = contact->a == struck ? contact->b : contact->a;
  float speed = tp_dot(velocity_against(net, striker, world, motion), contact->normal);
  float mass = 1 / (1 / tp_world_body(world, striker)->mass + net->inverse_mass);
  float ratio = mass / net->body_mass * mass / (mass + tp_world_body(world, struck)->mass);
  return (striker == contact->a ? speed : -speed) * excess_of(ratio);
}

// Nothing shows when a load that is joined to the net will pull it taut.
static float blow_of_loads(const tp_joint_group *group, const tp_world *world, const tp_motion *motion) {
  whole_net net = whole_of(group, world, motion);
  float blow = 0;
  for (const uint32_t *id = group->bodies; id < group->bodies + group->body_count; id++) {
    float ratio = tp_world_body(world, *id)->mass / net.body_mass;
    if (ratio > TP_NET_LOAD_RATIO)
      blow = tp_max(tp_length(velocity_against(&net, *id, world, motion)) * excess_of(ratio), blow);
  }
  return blow;
}

static float find_blow(const tp_joint_group *group, const tp_joint_groups *groups, const tp_step_context *round,
                       const tp_motion *motion) {
  const tp_world *world = round->world;
  whole_net net = {0};
  float blow = 0, mass = 0, heaviest = 0;
  for (const uint32_t *id = group->bodies; id < group->bodies + group->body_count; id++) {
    const tp_body *body = tp_world_body(world, *id);
    mass += body->mass;
    heaviest = tp_max(body->mass, heaviest);
    if (!(body->colors & ((UINT64_C(1) << TP_FIRST_IMMOVABLE_COLOR) - 1))) continue;
    TP_EACH_PAIR(world, *id, index) {
      const tp_pair *pair = &world->pairs.items[index];
      uint32_t other = tp_pair_other(pair, *id);
      if (tp_joint_group_of(groups, other) == group || tp_world_body(world, other)->kind != TP_BODY_DYNAMIC) continue;
      for (uint32_t each = pair->first_contact; each != TP_NONE; each = world->contacts.items[each].next) {
        if (!touches_soon(&world->contacts.items[each], round, motion)) continue;
        if (net.body_mass == 0) net = whole_of(group, world, motion);
        blow = tp_max(blow_of_contact(&world->contacts.items[each], *id, &net, world, motion), blow);
      }
    }
  }
  bool has_load = heaviest * (float)group->body_count > TP_NET_LOAD_RATIO * mass;
  return has_load ? tp_max(blow_of_loads(group, world, motion), blow) : blow;
}

tp_net_strain tp_net_find_strain(const tp_joint_group *group, const tp_joint_groups *groups,
                                 const tp_step_context *round, const tp_motion *motion) {
  return (tp_net_strain){find_blow(group, groups, round, motion), is_spanned(group->net, round->world)};
}
