// A wheel's contact and its motor are solved in turn, and each sees only the wheel's own mass m. To the mass M that
// they drive they act as a spring m / h² with a damper m / h, which rings for the time 2 h M / m.
#include "solver/rigid/joints/direct/traction.h"

#include "solver/core/tolerances/joints.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/pairs.h"

#define EACH_CONTACT(world, id, contact) \
  TP_EACH_PAIR(world, id, pair) \
  for (const tp_contact *contact = contact_at(world, (world)->pairs.items[pair].first_contact); contact; \
       contact = contact_at(world, contact->next))

static const tp_contact *contact_at(const tp_world *world, uint32_t id) {
  return id == TP_NONE ? NULL : &world->contacts.items[id];
}

typedef struct drive {
  const tp_direct_system *system;
  const tp_step_context *round;
  const tp_direct_row *row;
  const tp_joint_node *wheel;
  double speed; // that the row seeks
} drive;

static tp_vec3 slip_of(const tp_world *world, const tp_contact *contact) {
  return tp_sub(tp_body_velocity_at(tp_world_body(world, contact->b), contact->points[0].anchor_b),
                tp_body_velocity_at(tp_world_body(world, contact->a), contact->points[0].anchor_a));
}

// The friction on a body along a way. It is summed in the order of the colours, since that of the pairs may vary.
static float friction_on(const tp_world *world, uint32_t id, tp_vec3 along) {
  float by_color[TP_COLOR_COUNT] = {0}, sum = 0;
  EACH_CONTACT(world, id, each) {
    if (each->color != TP_OVERFLOW_COLOR)
      by_color[each->color] = tp_dot(each->friction_force, along) * (each->a == id ? -1.0f : 1.0f);
  }
  for (uint64_t left = tp_world_body(world, id)->colors; left; left &= left - 1) sum += by_color[__builtin_ctzll(left)];
  return sum;
}

// Whether the friction on the whole system will have ended the wheel's slip within two rounds. A wheel that a curve
// drags along is held back by the others, and so slips on.
static bool is_about_to_grip(const drive *at, const tp_contact *contact, tp_vec3 along, double least) {
  const tp_world *world = at->round->world;
  double slip = tp_dot(slip_of(world, contact), along) * (contact->a == at->wheel->body ? 1.0f : -1.0f), pull = 0;
  if (fabs(slip) < least) return false;
  TP_EACH_BODY(at->system, node) pull += friction_on(world, node->body, along);
  return slip * slip < 2 * at->round->seconds * slip * pull / at->system->mass;
}

static double rate_at(const drive *at, const tp_contact *contact) {
  const tp_direct_system *system = at->system;
  const tp_world *world = at->round->world;
  const tp_body *other = tp_world_body(world, contact->a == at->wheel->body ? contact->b : contact->a);
  double driven = system->node_count == system->body_count ? system->mass : 0;
  if (other->kind == TP_BODY_DYNAMIC) driven = driven > 0 ? tp_dmin(driven, other->mass) : other->mass;
  if (contact->friction == 0 || driven < TP_JOINT_RINGING_RATIO * at->wheel->mass) return 0;
  const tp_jacobian *jacobian = &system->jacobians[at->row - system->rows];
  tp_vec3 arm = contact->a == at->wheel->body ? contact->points[0].anchor_a : contact->points[0].anchor_b;
  tp_vec3 way = tp_joint_form_is_linear(at->row->source->form) ? tp_narrow(jacobian->linear)
                                                               : tp_cross(tp_narrow(jacobian->angular[TP_MOVER]), arm);
  way = tp_add_scaled(way, contact->normal, -tp_dot(way, contact->normal));
  double lever = tp_length(way), size = at->wheel->radius;
  double least = tp_dmax(TP_JOINT_RINGING_SHARE * fabs(at->speed) * lever, TP_JOINT_LEAST_RINGING * sqrt(size));
  bool rings = fabs(at->row->rate - at->speed) * lever > least;
  if (!rings && !is_about_to_grip(at, contact, tp_normalize(way), least)) return 0;
  double rate = driven / (at->wheel->mass * TP_JOINT_SETTLING_SHARE) * sqrt(system->acceleration / size);
  if (contact->points[0].force == 0) return rate;
  uint32_t substeps = tp_world_body(world, at->wheel->body)->division.substeps;
  return tp_dmin(rate, TP_JOINT_SETTLING_RISE * substeps / at->round->step_seconds);
}

double tp_traction_rate(const tp_direct_system *system, const tp_step_context *round) {
  double rate = 0;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      if (row->source->form.law != TP_LAW_MOTOR || !(fabs(row->force) < 0.999 * row->source->max_force)) continue;
      for (int side = 0; side < 2; side++) {
        drive at = {system, round, row, link->nodes[side], tp_joint_row_speed(row->source, row->value, 0)};
        if (at.wheel >= system->nodes + system->body_count) continue;
        EACH_CONTACT(round->world, at.wheel->body, contact) {
          if (tp_contact_least_separation(contact) < TP_TOUCH_SHARE * at.wheel->radius)
            rate = tp_dmax(rate, rate_at(&at, contact));
        }
      }
    }
  }
  return tp_dmin(rate, TP_JOINT_MOST_SETTLING_RATE);
}
