#include "solver/rigid/joints/direct/surges.h"

#include "solver/core/tolerances/joints.h"
#include "solver/core/tolerances/step.h"
#include "solver/rigid/contacts/approach.h"
#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/pairs.h"

static bool is_motor(const tp_direct_row *row) { return row->source->form.law == TP_LAW_MOTOR && row->max_force > 0; }

// How far it may go in the direction of that speed.
static double room_of(const tp_direct_row *row, double speed) {
  const tp_joint_row *source = row->source;
  if (source->servo_rate > 0 && !(row->pursuit * speed > 0)) return fabs(row->target - row->value);
  return speed > 0 ? source->high - row->value : row->value - source->low;
}

// The greatest impulse with which it meets a change of its rate that takes that energy; 0 if the way would show.
static double impulse_against(const tp_direct_row *row, double force, double way, double energy, double rate) {
  if (row->source->max_force >= TP_JOINT_ENDLESS) return TP_ROW_ENDLESS;
  double seconds = tp_dmin(TP_JOINT_BLOW_SECONDS, TP_JOINT_BLOW_MARGIN * way / rate);
  // Against a wall it would give all of that, though far less stops what moves.
  double enough = TP_JOINT_BLOW_EXCESS * 2 * energy / rate;
  return energy < force * way && 2 * energy < force * seconds * rate ? tp_dmin(force * seconds, enough) : 0;
}

double tp_surges_mass_beside(const tp_direct_system *system, const tp_world *world, bool *touches) {
  double mass = 0;
  TP_EACH_BODY(system, node) {
    TP_EACH_PAIR(world, node->body, id) {
      const tp_pair *pair = &world->pairs.items[id];
      const tp_body *other = tp_world_body(world, tp_pair_other(pair, node->body));
      if (pair->first_contact == TP_NONE || other->kind != TP_BODY_DYNAMIC) continue;
      mass += other->mass;
      *touches = true;
    }
  }
  return mass;
}

typedef struct surge {
  double thinnest, mass; // of the group's bodies; and of those with their neighbours, or 0 until that matters
  bool touches;
  double pass, jolt_pass;
} surge;

// A servo that slows down before its position only seems to be short of its speed.
static double coming_change(const tp_direct_row *row, const tp_joint_row_state *state, double speed) {
  bool brakes = row->source->servo_rate > 0 && row->rate * speed > 0 && state->gain * speed < 0 &&
                row->source->max_force < TP_JOINT_ENDLESS;
  bool speeds_up = (speed - row->rate) * speed > 0 && room_of(row, speed) > TP_JOINT_TOUCH_SHARE * row->scale;
  return speeds_up && !brakes ? fabs(speed - row->rate) : 0;
}

static void survey_surge(tp_direct_system *system, const tp_joint_link *link, tp_direct_row *row,
                         const tp_step_context *round, surge *found) {
  const tp_joint_row_state *state = &link->joint->row_states[row->source - link->joint->rows];
  double speed = tp_row_speed(row, 0), change = coming_change(row, state, speed);
  if (!(change * round->step_seconds > TP_JOINT_TOUCH_SHARE * row->scale)) return;
  double spare = tp_dmax(row->max_force - (speed > 0 ? row->force : -row->force), 0);
  double acceleration = spare * row->inverse_mass + tp_dmax(speed > 0 ? state->gain : -state->gain, 0);
  double allowed = TP_JOINT_UNFORESEEN_SHARE * found->thinnest * row->scale / link->size, room = room_of(row, speed);
  double pass = room > allowed ? tp_dmax(allowed / change, sqrt(2 * allowed / acceleration)) : INFINITY;
  if (found->mass == 0) found->mass = system->mass + tp_surges_mass_beside(system, round->world, &found->touches);
  bool matters = pass < round->seconds || (found->touches && change > fabs(speed) / 2);
  double inertia = found->mass * (tp_joint_form_is_linear(row->source->form) ? 1 : system->lever_square);
  double way = tp_dmin(TP_JOINT_JOLT_SHARE * row->scale, room / 2);
  row->blow =
      matters && row->inverse_mass > 0 ? impulse_against(row, spare, way, inertia * change * change / 2, change) : 0;
  row->jolts = row->blow > 0;
  if (row->jolts) {
    system->jolt_speed = tp_dmax(system->jolt_speed, change * link->size / row->scale);
    system->jolt_energy = tp_dmax(system->jolt_energy, inertia * change * change / 2);
  }
  double *shortest = row->jolts ? &found->jolt_pass : &found->pass;
  *shortest = tp_dmin(*shortest, tp_dmin(pass, 2 * round->step_seconds));
}

// A spring or an effort goes on as it did in the last pass, and adds what has changed since.
static double thrust_of(const tp_joint_link *link, const tp_direct_row *row) {
  const tp_joint_row *source = row->source;
  double pull = row->stiffness * (tp_dclamp(row->value, source->low, source->high) - row->value) +
                row->damping * (tp_row_speed(row, 0) - row->rate) + source->effort;
  double change = fabs(tp_dclamp(pull, -source->max_force, source->max_force) - row->force) * row->inverse_mass;
  return fabsf(link->joint->row_states[source - link->joint->rows].gain) + change;
}

static void note_thrusts(const tp_direct_system *system, const tp_world *world) {
  double linear = 0, angular = 0;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      if (row->source->form.law != TP_LAW_SPRING) continue;
      double *most = tp_joint_form_is_linear(row->source->form) ? &linear : &angular;
      *most = tp_dmax(*most, thrust_of(link, row));
    }
  }
  if (linear + angular == 0) return;
  TP_EACH_BODY(system, node) {
    tp_body *body = tp_world_body(world, node->body);
    body->thrust =
        (float)tp_dmin(linear + angular * (node->reach + body->solid->collider.spin_radius), TP_JOINT_MOST_THRUST);
  }
}

// A crank leaves the straight way that its contacts foresee, with its centripetal acceleration.
static void note_cranking(const tp_direct_system *system, const tp_joint_link *link, const tp_world *world) {
  for (int side = 0; side < 2; side++) {
    const tp_joint_node *node = link->nodes[side];
    if (!link->diagonals[side] || link->diagonals[!side]) continue;
    tp_dvec3 spin = node->velocity.angular;
    double pull = tp_dlength(tp_dcross(spin, tp_dcross(spin, link->frames.arms[side])));
    if (pull < system->acceleration) continue;
    tp_body *body = tp_world_body(world, node->body);
    body->thrust = (float)tp_dmin(body->thrust + pull, TP_JOINT_MOST_THRUST);
  }
}

static bool is_firm_brake(const tp_direct_system *system, const tp_joint_link *link, const tp_direct_row *row) {
  return is_motor(row) && row->source->max_force < TP_JOINT_ENDLESS && tp_row_speed(row, 0) * row->rate <= 0 &&
         row->max_force * row->scale / link->size > TP_JOINT_FIRM_WEIGHTS * system->mass * system->acceleration;
}

// The seconds until the row hits its limit hard, or infinity.
static double time_to_limit(const tp_direct_system *system, const tp_joint_link *link, const tp_direct_row *row,
                            const tp_step_context *round) {
  double way = row->rate > 0 ? 1 : -1, touch = TP_JOINT_TOUCH_SHARE * row->scale, room = room_of(row, way);
  double gain = way * link->joint->row_states[row->source - link->joint->rows].gain;
  // What has only now hit it may also press it on with its weight.
  gain = tp_dmax(gain, 0) + tp_length(round->gravity) * row->scale / link->size;
  tp_arrival arrival = {0, (float)fabs(row->rate)};
  if (room >= touch) arrival = tp_arrive((float)(room - touch / 2), arrival.speed, (float)gain);
  double speed = fabs(row->rate) * link->size / row->scale;
  bool is_hard = speed > TP_JOINT_SLOWEST_STOP * link->size &&
                 speed * speed > TP_JOINT_STOP_FALL * link->size * system->acceleration;
  return is_hard && arrival.time < round->seconds ? arrival.time : INFINITY;
}

// A limit stops a light part at once. What pushes that part has to stop with it, or their contact would throw it back.
// And a spring that it jerks has to know of that in time.
static void ask_for_stops(const tp_direct_system *system, const tp_step_context *round, tp_body *body) {
  double soonest = INFINITY;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row)
    if (row->source->form.law == TP_LAW_LIMIT) soonest = tp_dmin(soonest, time_to_limit(system, link, row, round));
  }
  bool touches = false;
  if (soonest < INFINITY) tp_surges_mass_beside(system, round->world, &touches);
  if (touches || (system->has_springs && soonest < INFINITY)) body->jolt_pass = soonest > 0 ? -(float)soonest : FLT_MAX;
}

void tp_surges_ask(tp_direct_system *system, const tp_step_context *round, tp_body *body) {
  surge found = {.thinnest = INFINITY, .pass = INFINITY, .jolt_pass = INFINITY};
  TP_EACH_BODY(system, node)
  found.thinnest = tp_dmin(found.thinnest, tp_body_thickness(tp_world_body(round->world, node->body)));
  if (system->has_springs) note_thrusts(system, round->world);
  bool is_braked = false;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      is_braked |= is_firm_brake(system, link, row);
      if (!is_motor(row) || row->source->speed == 0) continue;
      survey_surge(system, link, row, round, &found);
      note_cranking(system, link, round->world);
    }
  }
  TP_EACH_BODY(system, node) tp_world_body(round->world, node->body)->braked = is_braked;
  tp_joint_ask(body, 1 / found.pass, 0);
  ask_for_stops(system, round, body);
  if (found.jolt_pass < INFINITY) body->jolt_pass = (float)tp_dmax(found.jolt_pass, FLT_MIN);
}

static double fastest_approach(const tp_direct_system *system, const tp_step_context *step, bool *is_immovable) {
  double fastest = 0;
  for (uint32_t i = 0; i < step->contact_count; i++) {
    const tp_contact *contact = tp_step_contact(step, i);
    const tp_body *a = tp_world_body(step->world, contact->a), *b = tp_world_body(step->world, contact->b);
    uint32_t slots[2] = {step->world->slots.items[contact->a],
                         tp_motion_second_slot(system->motion, step->world, contact)};
    for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
      float speed = tp_closing_speed(system->motion, slots, contact, point);
      if (point->separation > TP_TOUCH_SHARE * tp_bodies_thickness(a, b) || speed < fastest) continue;
      // Of equal ones, whichever comes first, an immovable body counts.
      *is_immovable = b->kind != TP_BODY_DYNAMIC || (speed == fastest && *is_immovable);
      fastest = speed;
    }
  }
  return fastest;
}

// No more than all else in the impact can stand behind a blow; or the group itself, if that is what is stopped. The sum
// is taken by count and greatest, so that it does not depend on the order.
static double mass_of_blow(const tp_direct_system *system, const tp_step_context *step, bool is_immovable) {
  float heaviest = 0;
  uint32_t count = 0;
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    bool is_own = false;
    TP_EACH_BODY(system, node) is_own |= node->slot == slot;
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (is_own || body->kind != TP_BODY_DYNAMIC) continue;
    heaviest = tp_max(heaviest, body->mass);
    count++;
  }
  return (double)heaviest * count + (is_immovable || !count ? system->mass : 0);
}

void tp_surges_brace(tp_direct_system *system, const tp_step_context *step) {
  double approach = -1, energy = 0;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      if (!is_motor(row) || row->jolts) continue;
      row->blow = row->source->max_force >= TP_JOINT_ENDLESS ? TP_ROW_ENDLESS : 0;
      if (row->blow > 0) continue;
      if (approach < 0) {
        bool is_immovable = false;
        approach = fastest_approach(system, step, &is_immovable);
        energy = mass_of_blow(system, step, is_immovable) * approach * approach / 2 + system->jolt_energy;
        approach = tp_dmax(approach, system->jolt_speed);
      }
      // One that slips would drive.
      double rate = approach * row->scale / link->size, speed = tp_row_speed(row, 0);
      double slip = row->rate - tp_dclamp(row->rate, tp_dmin(speed, 0), tp_dmax(speed, 0));
      if (!(fabs(slip) < TP_JOINT_STILL_SHARE * rate)) continue;
      bool runs = fabs(row->rate) > TP_JOINT_STILL_SHARE * rate;
      double way =
          runs ? tp_dmin(TP_JOINT_JOLT_SHARE * row->scale, room_of(row, speed)) : TP_JOINT_HOLDING_SHARE * row->scale;
      row->blow = impulse_against(row, row->max_force - fabs(row->force), way, energy, rate);
    }
  }
}
