// Four things set the pace: how soon the bodies fall through their joints' size, √(size / a); how fast they turn; the
// springs' frequencies; and the vibration under tension of geometric_stiffness.h. The last two are known only while
// they show, so the joints remember the rate of substeps that they asked for.
#include "solver/rigid/joints/direct/needs.h"

#include "solver/core/tolerances/joints.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/core/tolerances/step.h"
#include "solver/rigid/joints/direct/geometric_stiffness.h"
#include "solver/rigid/joints/direct/laws.h"
#include "solver/rigid/joints/direct/nodes.h"
#include "solver/rigid/joints/direct/place.h"
#include "solver/rigid/joints/direct/solve.h"
#include "solver/rigid/joints/direct/surges.h"
#include "solver/rigid/joints/rows/pace.h"
#include "solver/rigid/pairs.h"

typedef struct joint_pace {
  tp_joint_pace bodies;
  double substep_rate;  // to be remembered
  double run_up_rate;   // of substeps, for motors that start, and for what brakes
  double arrival_rate;  // and for those that get up to speed
  double braking_force; // the greatest with which a brake that slips far holds its body against a contact
  double stopping;      // and the greatest such force over the speed, where that is a blow's
  double mass;          // of its bodies, and of those that touch them
  double jerk;          // the speed that its locks have yet to pass on, as after a push
  bool swings;          // some spring does so far that it shows
  bool is_fresh;        // some joint has yet to be solved
} joint_pace;

static void survey_bodies(const tp_direct_system *system, const tp_step_context *round, const tp_motion *motion,
                          joint_pace *pace) {
  TP_EACH_NODE(system, node) pace->bodies.turning = tp_dmax(pace->bodies.turning, tp_dlength(node->velocity.angular));
  TP_EACH_BODY(system, node) {
    const tp_body *body = tp_world_body(round->world, node->body);
    tp_vec3 acceleration = motion->accelerations[round->world->slots.items[node->body]].linear;
    pace->bodies.acceleration += tp_length(acceleration) * node->mass / system->mass;
    if (body->colors || body->coupled) pace->bodies.order = TP_JOINT_FIRST_ORDER_SHARE;
  }
}

// A spring that swings by less than the share that shows may be damped away. It may also swing slowly, with all the
// system's mass on it and what presses on that, and must then only be explicit.
static void survey_spring(const tp_direct_system *system, const tp_joint_link *link, const tp_direct_row *row,
                          double seconds, joint_pace *pace) {
  const tp_joint_row *source = row->source;
  double fastest = sqrt(row->stiffness * row->inverse_mass), reached = row->value + row->rate * seconds;
  double fall = pace->bodies.acceleration * seconds * seconds * row->scale / link->size;
  bool stays_inside =
      source->low < tp_dmin(row->value, reached - fall) && tp_dmax(row->value, reached + fall) < source->high;
  if (fastest == 0 || stays_inside) return;
  bool is_linear = tp_joint_form_is_linear(source->form);
  double mass = is_linear ? pace->mass : pace->mass * system->lever_square;
  double slowest = tp_dmin(sqrt(row->stiffness / mass), fastest), to_length = link->size / row->scale;
  double pull = row->stiffness * (tp_dclamp(row->value, source->low, source->high) - row->value) +
                row->damping * (tp_row_speed(row, 0) - row->rate) + source->effort;
  double unbalanced = fabs(tp_dclamp(pull, -source->max_force, source->max_force) - row->force) / row->stiffness;
  double sag = pace->is_fresh ? pace->bodies.acceleration / (to_length * slowest * slowest) : 0;
  double shows = TP_JOINT_SWING_SHARE * (source->form.measure == TP_MEASURE_DISTANCE ? row->value : row->scale);
  // At a stop, even a small dent decides the whole way back.
  if (source->low < source->high && fabs(row->rate) * TP_JOINT_REBOUND_SECONDS > shows) shows = 0;
  if (unbalanced + sag + (fabs(row->rate) + pace->jerk / to_length) / slowest < shows) return;
  pace->swings = true;
  // An overdamped spring creeps at k / d.
  double creep = row->damping > 0 ? row->stiffness / row->damping : INFINITY;
  double swing = unbalanced + fabs(row->rate) / fastest;
  double rate = tp_dmin(swing < shows ? slowest : fastest, 2 * creep) / (TP_JOINT_SPRING_ANGLE * pace->bodies.order);
  if (fastest < 2 * creep) rate = tp_dmax(rate, fastest / TP_JOINT_EXPLICIT_ANGLE);
  pace->substep_rate = tp_dmax(pace->substep_rate, rate);
  double force = tp_dmin(row->stiffness * swing, source->max_force);
  pace->bodies.acceleration = tp_dmax(pace->bodies.acceleration, force * to_length / mass);
}

static void survey_motor(const tp_direct_row *row, double speed, joint_pace *pace) {
  const tp_joint_row *source = row->source;
  bool starts = fabs(speed - row->rate) > fabs(speed) / 2 && fabs(row->force) < source->max_force / 2;
  double room = speed > 0 ? source->high - row->value : row->value - source->low;
  bool has_way = room > TP_JOINT_TOUCH_SHARE * row->scale && source->servo_rate == 0;
  if (pace->bodies.order == 1 || !starts || !has_way || speed == 0 || source->max_force >= TP_JOINT_ENDLESS) return;
  pace->run_up_rate = tp_dmax(pace->run_up_rate, 2 * source->max_force * row->inverse_mass / fabs(speed));
}

// A motor that speeds something up with all its force has pressed their contact in, and that springs back once it is up
// to speed. It adds about h √(a F w) to the speed, for the acceleration a.
static void survey_arrival(const tp_joint_link *link, const tp_direct_row *row, double speed, double seconds,
                           joint_pace *pace) {
  double gain = link->joint->row_states[row->source - link->joint->rows].gain;
  bool strains = row->force * speed > 0 && fabs(row->force) > row->max_force / 2 && gain * speed > 0;
  if (pace->bodies.order == 1 || !strains || row->source->servo_rate > 0 ||
      fabs(speed - row->rate) > 2 * fabs(gain) * seconds)
    return;
  pace->arrival_rate = tp_dmax(pace->arrival_rate, sqrt(fabs(gain * row->force) * row->inverse_mass) /
                                                       (TP_JOINT_ARRIVAL_SHARE * fabs(speed)));
}

// A damper c stops a body within the way u m / c, and a force F in the time u m / F. Either has to be resolved if that
// way shows.
static void survey_braking(const tp_direct_system *system, const tp_joint_link *link, const tp_direct_row *row,
                           double speed, double seconds, joint_pace *pace) {
  const tp_joint_row *source = row->source;
  double excess = fabs(row->rate - speed), shows = TP_BRAKING_WAY_SHARE * row->scale, rate = 0;
  if (source->form.law == TP_LAW_SPRING && !(source->low < row->value && row->value < source->high)) {
    double decay = tp_dmin(row->damping, source->max_force / excess) * row->inverse_mass;
    if (excess > shows * decay) rate = decay / (TP_JOINT_DAMPER_SHARE * pace->bodies.order);
  } else if (source->form.law == TP_LAW_MOTOR && source->max_force < TP_JOINT_ENDLESS) {
    double slowing = source->max_force * tp_link_rough_inverse_mass(link, tp_joint_form_is_linear(source->form));
    bool slips = fabs(row->rate) > fabs(speed) && excess * seconds > shows;
    if (slips) pace->braking_force = tp_dmax(pace->braking_force, source->max_force * row->scale / link->size);
    double force = source->max_force * row->scale / link->size, blow = excess * link->size / row->scale;
    bool overruns =
        fabs(row->rate) > (1 + TP_JOINT_STILL_SHARE) * fabs(speed) && blow > TP_JOINT_SLOWEST_STOP * link->size;
    bool drives_in = blow * blow * system->mass > 2 * TP_JOINT_LEAST_DRIVEN_SHARE * link->size * force &&
                     force > TP_JOINT_FIRM_WEIGHTS * system->mass * pace->bodies.acceleration;
    if (overruns && (drives_in || blow * blow > TP_JOINT_BLOW_FALL * link->size * pace->bodies.acceleration))
      pace->stopping = tp_dmax(pace->stopping, force / blow);
    if (excess * excess > 2 * shows * slowing)
      rate = TP_JOINT_STOPPING_SUBSTEPS * slowing / (excess * pace->bodies.order);
  }
  pace->run_up_rate = tp_dmax(pace->run_up_rate, rate);
}

// It is taken to move all the mass. If it moves less, the speeds soon show that.
static void survey_effort(const tp_direct_system *system, const tp_direct_row *row, double seconds, joint_pace *pace) {
  double acceleration = tp_dmin(fabsf(row->source->effort), row->source->max_force) / system->mass;
  if (tp_joint_form_is_linear(row->source->form))
    pace->bodies.acceleration = tp_dmax(pace->bodies.acceleration, acceleration);
  else
    pace->bodies.turning =
        tp_dmax(pace->bodies.turning, fabs(row->rate) + acceleration / system->lever_square * seconds);
}

// How fast the line between two anchors may turn, at the length at which it pulls.
static double line_turning(const tp_joint_link *link, const tp_direct_row *row) {
  tp_dvec3 velocities[2];
  for (int side = 0; side < 2; side++) {
    const tp_dtwist *velocity = &link->nodes[side]->velocity;
    velocities[side] = tp_dadd(velocity->linear, tp_dcross(velocity->angular, link->frames.arms[side]));
  }
  double length = tp_dmin(tp_dmax(row->value, link->size), row->source->high);
  return tp_dlength(tp_dsub(velocities[TP_MOVER], velocities[TP_BASE])) /
         tp_dmax(length, TP_JOINT_TOUCH_SHARE * link->size);
}

static void survey_link(const tp_direct_system *system, const tp_joint_link *link, double seconds, joint_pace *pace) {
  TP_EACH_ROW_OF(system, link, row) {
    const tp_joint_row *source = row->source;
    if (source->form.law == TP_LAW_SPRING) survey_spring(system, link, row, seconds, pace);
    double speed = tp_row_speed(row, 0);
    if (source->form.law == TP_LAW_MOTOR) survey_motor(row, speed, pace);
    if (source->form.law == TP_LAW_MOTOR) survey_arrival(link, row, speed, seconds, pace);
    if (row->rate != speed) survey_braking(system, link, row, speed, seconds, pace);
    if (source->effort != 0) survey_effort(system, row, seconds, pace);
    if (source->form.measure == TP_MEASURE_TWIST && speed != 0 && source->damping > 0) {
      double within_reach = fabs(row->rate) + source->max_force * row->inverse_mass * seconds;
      pace->bodies.turning = tp_dmax(pace->bodies.turning, tp_dmin(fabs(speed), within_reach));
    }
    if (source->form.measure == TP_MEASURE_DISTANCE || source->form.measure == TP_MEASURE_RADIUS)
      pace->bodies.turning = tp_dmax(pace->bodies.turning, line_turning(link, row));
  }
}

// Feet that bear fewer times their own mass than this, as a ragdoll's do, feel the load in time.
enum { LIGHT_FOOT_RATIO = 100 };

static bool bears_load(const tp_world *world, uint32_t id) {
  TP_EACH_PAIR(world, id, pair) {
    for (uint32_t at = world->pairs.items[pair].first_contact; at != TP_NONE; at = world->contacts.items[at].next) {
      const tp_contact *contact = &world->contacts.items[at];
      for (uint32_t i = 0; i < contact->point_count; i++)
        if (contact->points[i].force > 0) return true;
    }
  }
  return false;
}

// The rate of substeps at which a contact holds that force over its mass and its thickness, as in step/needs.c.
static double holding_rate(double strain) {
  return sqrt(strain / TP_SINK_SHARE) / (2 * TP_PI * TP_CONTACT_HERTZ_SHARE);
}

// A light buffer that a brake holds would stop at once, and the heavy body that pushes it would go through.
static double foresee_braking(const tp_direct_system *system, const tp_world *world, double force) {
  double strain = 0;
  TP_EACH_BODY(system, node) {
    const tp_body *body = tp_world_body(world, node->body);
    if (body->colors) strain = tp_dmax(strain, force / (node->mass * tp_body_thickness(body)));
  }
  return holding_rate(strain);
}

// A crank's pin will take what it touches round with it, with the acceleration ω² r, though it closes on it at no
// speed.
static double foresee_cranking(const tp_direct_system *system, const tp_step_context *round) {
  double strain = 0;
  bool touches = false;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      const tp_joint_row *source = row->source;
      if (source->form.law != TP_LAW_MOTOR || tp_joint_form_is_linear(source->form)) continue;
      double speed = tp_row_speed(row, 0);
      for (int side = 0; side < 2 && speed != 0; side++) {
        const tp_joint_node *node = link->nodes[side];
        if (node >= system->nodes + system->body_count || link->nodes[!side] < system->nodes + system->body_count)
          continue;
        const tp_body *body = tp_world_body(round->world, node->body);
        double arm = tp_dlength(link->frames.arms[side]);
        if (body->colors) strain = tp_dmax(strain, speed * speed * arm / (node->mass * tp_body_thickness(body)));
      }
    }
  }
  if (strain > 0) strain *= tp_surges_mass_beside(system, round->world, &touches);
  return tp_dmin(holding_rate(strain), round->most_substeps / (2 * round->step_seconds));
}

// A brake stops the mass M that has hit it within the time u M / F.
static double foresee_stopping(const tp_direct_system *system, const tp_step_context *round, double stopping) {
  bool touches = false;
  double mass = stopping > 0 ? system->mass + tp_surges_mass_beside(system, round->world, &touches) : 0;
  if (!touches) return 0;
  return tp_dmin(TP_JOINT_BLOW_SUBSTEPS * stopping / mass, round->most_substeps / (2 * round->step_seconds));
}

// A group that is about to stand on light bodies, as a cart on its wheels, will press their contacts with all its
// weight. Once they bear it, they ask for themselves.
static double foresee_standing(const tp_direct_system *system, const tp_world *world, double acceleration) {
  if (system->node_count > system->body_count) return 0;
  double strain = 0;
  TP_EACH_BODY(system, node) {
    const tp_body *body = tp_world_body(world, node->body);
    if (!body->colors) continue;
    if (bears_load(world, node->body)) return 0;
    if (system->mass > LIGHT_FOOT_RATIO * node->mass)
      strain = tp_dmax(strain, acceleration * system->mass / (node->mass * tp_body_thickness(body)));
  }
  return holding_rate(strain);
}

// New joints have no forces to go by, so this finds those that would hold the bodies from rest.
static double foresee_frequency(tp_direct_system *system, const tp_step_context *round, const tp_motion *motion) {
  tp_direct_start_clock(system, round, 1);
  TP_EACH_NODE(system, node) node->velocity = (tp_dtwist){0};
  TP_EACH_BODY(system, node) {
    tp_vec3 acceleration = motion->accelerations[round->world->slots.items[node->body]].linear;
    node->velocity.linear = tp_dscale(tp_widen(acceleration), system->seconds);
  }
  tp_direct_find_rates(system);
  tp_laws_push(system);
  tp_direct_solve(system);
  tp_direct_steady(system);
  double frequency = system->frequency;
  tp_direct_place(system, round->world);
  tp_direct_find_rates(system);
  return frequency;
}

static bool has_drifted(const tp_direct_system *system, const tp_world *world) {
  TP_EACH_BODY(system, node) if (tp_joint_body_has_drifted(tp_world_body(world, node->body))) return true;
  return false;
}

static void survey_spring_loads(const tp_direct_system *system, const tp_world *world, joint_pace *pace) {
  bool touches = false;
  pace->mass = system->mass + tp_surges_mass_beside(system, world, &touches);
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      if (row->source->form.law == TP_LAW_LOCK)
        pace->jerk = tp_dmax(pace->jerk, fabs(row->rate) * link->size / row->scale);
    }
  }
}

static joint_pace survey(tp_direct_system *system, const tp_step_context *round, const tp_motion *motion) {
  joint_pace pace = {.bodies.order = 1};
  tp_direct_place(system, round->world);
  survey_bodies(system, round, motion, &pace);
  TP_EACH_LINK(system, link) {
    const tp_joint_state *state = &link->joint->state;
    tp_quat relative = state->relative;
    pace.is_fresh |= relative.x == 0 && relative.y == 0 && relative.z == 0 && relative.w == 0;
    pace.substep_rate = tp_dmax(pace.substep_rate, state->substep_rate);
  }
  tp_direct_find_rates(system);
  if (system->has_springs) survey_spring_loads(system, round->world, &pace);
  TP_EACH_LINK(system, link) survey_link(system, link, round->seconds, &pace);
  system->acceleration = pace.bodies.acceleration;
  system->strain_rate = tp_dmax(pace.bodies.acceleration, TP_JOINT_USUAL_ACCELERATION) / system->size +
                        pace.bodies.turning * pace.bodies.turning;
  system->substep_rate = pace.substep_rate;
  return pace;
}

void tp_direct_stand_in(tp_direct_system *system, const tp_step_context *step, const tp_motion *motion) {
  survey(system, step, motion);
}

void tp_direct_ask(tp_direct_system *system, const tp_step_context *round, const tp_motion *motion) {
  joint_pace pace = survey(system, round, motion);
  if (pace.is_fresh)
    system->substep_rate =
        tp_dmax(pace.substep_rate, foresee_frequency(system, round, motion) / TP_JOINT_FLUTTER_ANGLE);
  double substeps =
      tp_dmin(pace.run_up_rate, TP_JOINT_RUN_UP_FACTOR * (double)round->least_substeps / round->step_seconds);
  substeps = tp_dmax(substeps, pace.arrival_rate);
  substeps = tp_dmax(substeps, foresee_standing(system, round->world, pace.bodies.acceleration));
  substeps = tp_dmax(substeps, foresee_braking(system, round->world, pace.braking_force));
  if (pace.bodies.order < 1) substeps = tp_dmax(substeps, foresee_cranking(system, round));
  substeps = tp_dmax(substeps, foresee_stopping(system, round, pace.stopping));
  tp_body *body = tp_world_body(round->world, system->nodes->body);
  tp_joint_ask_pace(body, &pace.bodies, system->size, tp_dmax(substeps, system->substep_rate));
  tp_surges_ask(system, round, body);
  if (pace.swings || (pace.bodies.order == 1 && has_drifted(system, round->world))) tp_joint_keep_awake(body);
}
