// Shape matching (Müller and others 2005) for clones: each is sprung to its place in a rigid frame that has no mass.
#include "solver/types/spring_network/spring_network.h"

#include "solver/linear/symmetric.h"

static tp_dvec3 goal_of(const tp_clone *clone) {
  return tp_dadd(clone->rest.position, (tp_dvec3){clone->plastic[0], clone->plastic[1], clone->plastic[2]});
}

static bool is_pinned(const tp_clone *clone) { return !clone->absent && clone->pull.inverse_mass == 0; }

// The stiffness of a clone's pull. A pinned one holds the frame as hard as all the others together.
static double weight_of(const tp_spring_network *network, const tp_clone *clone, double total) {
  if (clone->absent) return 0;
  return is_pinned(clone) ? total : clone->law.stiffness * network->masses.items[clone - network->clones.items];
}

typedef struct frame {
  tp_dvec3 center, goal_center;
  tp_dquat rotation;
} frame;

static frame fit_frame(const tp_spring_network *network, double total) {
  frame best = {0};
  double sum = 0;
  TP_EACH_CLONE(network, clone) {
    double weight = weight_of(network, clone, total);
    if (weight == 0) continue;
    sum += weight;
    best.center = tp_dlerp(best.center, clone->at, weight / sum);
    best.goal_center = tp_dlerp(best.goal_center, goal_of(clone), weight / sum);
  }
  tp_alignment fit = {0};
  TP_EACH_CLONE(network, clone)
  tp_alignment_add(&fit, tp_dsub(goal_of(clone), best.goal_center), tp_dsub(clone->at, best.center),
                   weight_of(network, clone, total));
  best.rotation = tp_alignment_rotation(&fit, TP_DQUAT_IDENTITY);
  return best;
}

// Returns what is left of the clone's distance from its goal.
static tp_dvec3 yield(tp_clone *clone, const frame *best, tp_dvec3 stray) {
  double distance = tp_dlength(stray);
  if (is_pinned(clone) || distance <= clone->elastic_limit) return stray;
  tp_dvec3 dent = tp_dunrotate(best->rotation, tp_dscale(stray, 1 - clone->elastic_limit / distance));
  for (int i = 0; i < 3; i++) clone->plastic[i] += (float)tp_dcomponent(dent, i);
  return tp_dscale(stray, clone->elastic_limit / distance);
}

// A damper on the radius of gyration, on which the pulls together are a spring of their total stiffness. It is critical
// at a `volume` of 1.
static void add_volume(const tp_spring_network *network, double total, tp_rows *rows) {
  double volume = tp_spring_network_parameters_of(network)->shape_conservation.volume, square = 0;
  if (volume == 0) return;
  TP_EACH_CLONE(network, clone) square += weight_of(network, clone, total) * tp_ddot(clone->pull.arm, clone->pull.arm);
  if (!(square > 1e-18 * total)) return;
  TP_EACH_CLONE(network, clone) {
    tp_dvec3 gradient = tp_dscale(clone->pull.arm, weight_of(network, clone, total) / sqrt(total * square));
    tp_rows_term(rows, (tp_row_term){.slot = clone->slot, .linear = tp_narrow(gradient)});
  }
  tp_row *row = tp_rows_close(rows);
  if (row) tp_row_set(row, (tp_gain){2 * volume * sqrt(total / row->inverse_mass) * rows->seconds, 0}, 0);
}

void tp_spring_network_add_conservation(tp_spring_network *network, tp_rows *rows) {
  double total = 0, gain = 0, mass = 0;
  TP_EACH_CLONE(network, clone) {
    tp_vec3 inverse = rows->motion->solver_bodies.items[clone->slot].inverse_mass;
    clone->pull = (struct tp_pull){.inverse_mass = tp_max(inverse.x, tp_max(inverse.y, inverse.z))};
    total += weight_of(network, clone, 0);
  }
  if (total == 0) return;
  frame best = fit_frame(network, total);
  TP_EACH_CLONE(network, clone) clone->pull.arm = tp_dsub(clone->at, best.center);
  add_volume(network, total, rows);
  TP_EACH_CLONE(network, clone) {
    struct tp_pull *pull = &clone->pull;
    float stiffness = (float)weight_of(network, clone, 0);
    pull->bias = tp_dsub(pull->arm, tp_drotate(best.rotation, tp_dsub(goal_of(clone), best.goal_center)));
    if (stiffness == 0) continue;
    tp_gain spring = tp_gain_of((tp_springiness){stiffness, clone->law.damping}, pull->inverse_mass, rows->seconds);
    pull->bias = tp_dscale(yield(clone, &best, pull->bias), spring.bias_rate);
    gain += pull->gain = spring.gain;
    mass += 1 / pull->inverse_mass;
  }
  TP_EACH_CLONE(network, clone) {
    if (!is_pinned(clone) || gain == 0) continue;
    clone->pull.gain = tp_dmin(gain, 1e5 * mass); // more would drown the others in the frame's inertia
    clone->pull.bias = tp_dscale(clone->pull.bias, rows->seconds * total / gain);
  }
}

// The impulse of a pull is to be its effective mass times how much faster than this the frame moves there.
static tp_dvec3 wanted_velocity(const tp_clone *clone, const tp_motion *motion, double *effective_mass) {
  const struct tp_pull *pull = &clone->pull;
  *effective_mass = pull->gain / (1 + pull->gain * pull->inverse_mass);
  return tp_dadd_scaled(tp_dadd(tp_widen(motion->velocities[clone->slot].linear), pull->bias), pull->impulse,
                        -pull->inverse_mass);
}

// The frame moves so that the pulls add up to no force and no torque.
void tp_spring_network_conserve(tp_spring_network *network, tp_motion *motion) {
  tp_dvec3 center = {0}, velocity = {0}, momentum = {0};
  double effective_mass, sum = 0;
  TP_EACH_CLONE(network, clone) {
    tp_dvec3 wanted = wanted_velocity(clone, motion, &effective_mass);
    if (effective_mass == 0) continue;
    sum += effective_mass;
    center = tp_dlerp(center, clone->pull.arm, effective_mass / sum);
    velocity = tp_dlerp(velocity, wanted, effective_mass / sum);
  }
  if (sum == 0) return;
  tp_symmetric inertia = {0};
  TP_EACH_CLONE(network, clone) {
    tp_dvec3 wanted = wanted_velocity(clone, motion, &effective_mass), arm = tp_dsub(clone->pull.arm, center);
    momentum = tp_dadd_scaled(momentum, tp_dcross(arm, tp_dsub(wanted, velocity)), effective_mass / sum);
    tp_symmetric_add_inertia(&inertia, arm, effective_mass / sum);
  }
  tp_dvec3 spin;
  tp_symmetric_solve(inertia, momentum, &spin);
  TP_EACH_CLONE(network, clone) {
    tp_dvec3 wanted = wanted_velocity(clone, motion, &effective_mass);
    tp_dvec3 impulse = tp_dscale(tp_dsub(tp_dadd(velocity, tp_dcross(spin, tp_dsub(clone->pull.arm, center))), wanted),
                                 effective_mass);
    tp_vec3 more = tp_narrow(tp_dsub(impulse, clone->pull.impulse));
    tp_motion_nudge(motion, clone->slot, tp_mul(motion->solver_bodies.items[clone->slot].inverse_mass, more),
                    (tp_vec3){0});
    clone->pull.impulse = impulse;
  }
}
