// Each substep of the bodies' pass starts with the kick v ← v + h M⁻¹ F(x, v). Gravity, joints and contacts then see it
// as they do any other force, and the bodies advance: symplectic Euler.
#include "solver/core/tolerances/step.h"
#include "solver/core/trigonometry.h"
#include "solver/points/constraints/spring_gains.h"
#include "solver/points/handle.h"
#include "solver/points/network/network.h"

enum { NODES_PER_TASK = 256 };

// A pass that is cut short may take substeps that are longer by a sixteenth.
static const float spare_rate = 1.07f;

typedef struct node_job {
  tp_network *network;
  const tp_step_context *pass;
  tp_motion *motion;
  float elapsed;
} node_job;

// The rows lie about the middle of the bodies that move, and go along with that.
static void place_rows(tp_network *network, const tp_step_context *step, const tp_motion *motion) {
  tp_point_set *set = &network->set;
  tp_dvec3 middle = {0}, drift = {0};
  double count = DBL_MIN;
  for (uint32_t i = 0; i < set->count; i++) {
    tp_network_node *node = &network->nodes.items[i];
    bool moves = tp_step_moves(step, node->body);
    node->slot = step->world->slots.items[node->body];
    set->rows[i].inverse_mass = moves ? 1 / set->masses[i] : 0;
    if (!moves) continue;
    middle = tp_dadd(middle, tp_world_body(step->world, node->body)->center);
    drift = tp_dadd(drift, tp_widen(motion->velocities[node->slot].linear));
    count++;
  }
  set->origin = tp_dscale(middle, 1 / count);
  network->drift = tp_narrow(tp_dscale(drift, 1 / count));
  for (uint32_t i = 0; i < set->count; i++) {
    const tp_body *body = tp_world_body(step->world, network->nodes.items[i].body);
    set->rows[i].at = set->starts[i] = tp_narrow(tp_dsub(body->center, set->origin));
  }
  set->rows[set->count] = set->previous[set->count] = (tp_point_row){0};
}

// ---- What it needs

// Of one substep, with the bodies' own and their contacts'.
static float work_of(const tp_network *network) {
  const tp_springs *springs = &network->springs;
  float count = (float)network->set.count, angular = springs->layout->angular_work;
  float work = 20 + 1.5f * count;
  if (springs->acts[TP_SPRING_LENGTH]) work += springs->layout->length_work;
  if (springs->angular_rate > 0) work += 4 * angular;
  if (network->rotations.rate > 0) work += count + 4 * (float)network->rotations.layout->batch_count;
  if (network->matches) work += 20 + count;
  if (network->presses) work += 0.3f * (float)network->set.skin.triangle_count;
  return work;
}

// It leaves half of the most substeps for the hits of a step, which would else make its stiffness flicker.
static float affordable_rate(const tp_network *network, const tp_step_context *round) {
  float beat = sqrtf(network->spacing / (float)TP_NETWORK_GRAVITY), work = work_of(network);
  float bearing = TP_NETWORK_BEARING * sqrtf(network->size / network->spacing) / beat;
  float budget = tp_clamp(network->accurate ? FLT_MAX : work * bearing, TP_POINT_BUDGET, TP_POINT_GREAT_BUDGET);
  float rate = tp_min(budget / work, (network->accurate ? 2 : 1) * TP_NETWORK_FASTEST / beat);
  float least = (float)round->least_substeps / round->step_seconds;
  return tp_max(tp_min(rate, (float)round->most_substeps / (2 * round->step_seconds)), least);
}

typedef struct commotion {
  float turning; // in rad/s, from the spread of the velocities over that of the places
  float sudden;  // the speed by which its springs may soon change a body's velocity
} commotion;

// They pass on the speed of one body among the others; or, where one is near something, that of its stop.
static commotion commotion_of(const tp_network *network, const tp_world *world, const tp_motion *motion) {
  const tp_point_set *set = &network->set;
  double speeds = 0, arms = (double)network->spacing * network->spacing;
  float most = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    const tp_network_node *node = &network->nodes.items[i];
    if (set->flags[i] & TP_POINT_ABSENT) continue;
    tp_vec3 velocity = motion->velocities[node->slot].linear, apart = tp_sub(velocity, network->drift);
    speeds += tp_dot(apart, apart);
    arms += tp_dot(set->rows[i].at, set->rows[i].at);
    most = tp_max(most, tp_dot(apart, apart));
    const tp_body *body = tp_world_body(world, node->body);
    if (body->colors) most = tp_max(most, tp_dot(velocity, velocity));
  }
  return (commotion){tp_max((float)sqrt(speeds / arms), 1e-6f), tp_max(sqrtf(most), 1e-6f)};
}

// Contacts are made for a body's straight way. Within a pass, springs of the angular frequency ω take it off that by
// up to v T, and v ω T² / 2.
static float foreseeable_pass(const tp_body *body, float sudden, float frequency) {
  float leeway = body->solid->margin + body->solid->collider.inner_radius / 2;
  return tp_max(tp_max(leeway / sudden, sqrtf(2 * leeway / (sudden * frequency))), 2 / frequency);
}

static tp_body *first_moving(const tp_network *network, const tp_world *world) {
  uint32_t first = 0;
  while (first + 1 < network->set.count && !(network->set.rows[first].inverse_mass > 0)) first++;
  return tp_world_body(world, network->nodes.items[first].body);
}

void tp_network_ask(tp_network *network, const tp_step_context *round, const tp_motion *motion) {
  place_rows(network, round, motion);
  // Every wave of a conserved shape is its shortest, and its damper errs by a share of c h.
  float rate = tp_max(tp_max(network->springs.rate, network->rotations.rate), 2 * network->matching_rate);
  if (network->presses) rate = tp_max(rate, tp_pressure_rate(&network->pressure, &network->set));
  // The shortest waves of a body of few clones are also its longest, whose period must come out right.
  rate *= (network->accurate ? 2 : 1) * (1 + 8 / (float)network->set.count);
  float most = affordable_rate(network, round), spare = round->most_substeps > round->least_substeps ? spare_rate : 1;
  network->affordable_rate = most / spare;
  network->properties->spring_substep = 1 / tp_clamp(rate * spare, 1, most);
  commotion now = commotion_of(network, round->world, motion);
  float falling = tp_max(sqrtf(tp_length(round->gravity) / network->size), 1e-6f);
  float substep = tp_min(TP_NETWORK_SUBSTEP_ANGLE / now.turning, TP_SUBSTEP_SHARE / falling);
  tp_body *first = first_moving(network, round->world);
  float pass = foreseeable_pass(first, now.sudden, 1 / network->properties->spring_substep);
  tp_body_ask(first, tp_max(tp_min(pass, TP_NETWORK_PASS_ANGLE / now.turning), 1 / most), tp_max(substep, 1 / most));
}

// ---- A pass

static tp_point_division division_of(const tp_step_context *pass, tp_motion *motion) {
  return (tp_point_division){*pass, motion, .count = 1};
}

static float hardest_rate(const tp_network *network, const tp_step_context *pass) {
  return tp_min(network->affordable_rate, 1.001f / pass->substep_seconds);
}

void tp_network_begin(tp_network *network, const tp_step_context *pass, tp_motion *motion) {
  tp_point_set *set = &network->set;
  tp_rotation_springs *rotations = &network->rotations;
  tp_point_division division = division_of(pass, motion);
  place_rows(network, pass, motion);
  memset(set->impulses, 0, (set->count + 1) * sizeof *set->impulses);
  tp_springs_set_gains(&network->springs, set, &division, network->affordable_rate);
  if (!(rotations->rate > 0)) return;
  tp_rotation_springs_set_gains(rotations, set, pass->substep_seconds, network->affordable_rate);
  memset(rotations->torques.items, 0, (set->count + 1) * sizeof *rotations->torques.items);
  rotations->turns.items[set->count] = rotations->spins.items[set->count] = (tp_point_row){0};
  for (uint32_t i = 0; i < set->count; i++) {
    tp_network_node *node = &network->nodes.items[i];
    const tp_body *body = tp_world_body(pass->world, node->body);
    node->rotation = body->rotation;
    node->turned = (tp_vec3){0};
    node->precesses = set->rows[i].inverse_mass > 0 && !tp_solid_is_even(body->solid) &&
                      !body->properties->locked_rotation && !body->joint_count;
  }
}

// The pass keeps the inertia that the body began with, so a spin of its rows stands for a momentum. This gives the spin
// that has that momentum at the node's present rotation.
static tp_vec3 true_spin(const tp_network_node *node, const tp_body *body, tp_vec3 spin) {
  tp_quat began = tp_quat_mul(body->rotation, body->solid->axes), now = tp_quat_mul(node->rotation, body->solid->axes);
  tp_vec3 moments = body->solid->gyration, momentum = tp_rotate(began, tp_mul(tp_unrotate(began, spin), moments));
  return tp_rotate(now, tp_mul(tp_unrotate(now, momentum), (tp_vec3){1 / moments.x, 1 / moments.y, 1 / moments.z}));
}

// Turns do not add up as the shifts do. A hard spring would take the difference for a strain.
static void follow_turn(const node_job *job, tp_network_node *node) {
  tp_vec3 shift = job->motion->shifts[node->slot].angular, turn = tp_sub(shift, node->turned);
  node->turned = shift;
  if (!node->precesses) {
    tp_vec3 axis = tp_scale(turn, 0.5f + tp_dot(turn, turn) / 24);
    node->rotation = tp_quat_normalize(tp_quat_mul((tp_quat){axis.x, axis.y, axis.z, 1}, node->rotation));
    return;
  }
  const tp_body *body = tp_world_body(job->pass->world, node->body);
  tp_body turning = {.rotation = node->rotation, .solid = body->solid, .properties = body->properties};
  tp_body_turn(&turning, true_spin(node, body, turn), 0);
  node->rotation = turning.rotation;
}

static tp_vec3 spin_of(const node_job *job, const tp_network_node *node) {
  tp_vec3 spin = job->motion->velocities[node->slot].angular;
  return node->precesses ? true_spin(node, tp_world_body(job->pass->world, node->body), spin) : spin;
}

// Dampers would take a velocity down into the subnormal numbers, which are slow.
static tp_vec3 flushed(tp_vec3 velocity) {
  const tp_vec3 tiny = {1e-9f, 1e-9f, 1e-9f};
  return tp_sub(tp_add(velocity, tiny), tiny);
}

static void read_nodes(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const node_job *job = context;
  tp_network *network = job->network;
  tp_point_set *set = &network->set;
  for (uint32_t i = begin; i < end; i++) {
    tp_network_node *node = &network->nodes.items[i];
    tp_vec3 travel = tp_add_scaled(job->motion->shifts[node->slot].linear, network->drift, -job->elapsed);
    set->rows[i].at = tp_add(set->starts[i], travel);
    node->velocity = flushed(tp_sub(job->motion->velocities[node->slot].linear, network->drift));
    set->velocities[i] = node->velocity;
    if (!(network->rotations.rate > 0)) continue;
    follow_turn(job, node);
    tp_quat turn = tp_quat_mul(node->rotation, tp_quat_inverse(tp_quat_narrow(node->rest.rotation)));
    memcpy(&network->rotations.turns.items[i], &turn, sizeof turn);
    network->rotations.spins.items[i] = (tp_point_row){flushed(spin_of(job, node)), 0};
  }
}

// The drag k acts on the kick next. With h k / 2 more of it, as much is left as of any steady force (motion_lanes.c).
static tp_vec3 before_drag(tp_vec3 change, tp_vec3 drag, float seconds) {
  return tp_add_scaled(change, tp_mul(change, drag), seconds / 2);
}

static void kick_nodes(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const node_job *job = context;
  tp_network *network = job->network;
  tp_point_set *set = &network->set;
  float seconds = job->pass->substep_seconds;
  for (uint32_t i = begin; i < end; i++) {
    const tp_network_node *node = &network->nodes.items[i];
    tp_vec3 impulse = set->impulses[i].at, torque = {0};
    set->impulses[i] = (tp_point_row){0};
    if (network->rotations.rate > 0) {
      torque = network->rotations.torques.items[i].at;
      network->rotations.torques.items[i] = (tp_point_row){0};
    }
    if (!(set->rows[i].inverse_mass > 0)) continue;
    tp_vec3 linear = tp_add_scaled(tp_sub(set->velocities[i], node->velocity), impulse, set->rows[i].inverse_mass);
    tp_vec3 angular =
        tp_mat3_apply(tp_solver_body_inverse_inertia(&job->motion->solver_bodies.items[node->slot]), torque);
    const tp_twist *drags = &job->motion->drags[node->slot];
    tp_handle_speed_up(
        node->slot, job->motion,
        tp_without_axes(before_drag(linear, drags->linear, seconds), network->properties->locked_position),
        before_drag(angular, drags->angular, seconds));
  }
}

// Slow changes are made only as often as in the scene's least substeps.
static void change_slowly(tp_network *network, const tp_step_context *pass, uint32_t substep) {
  float apart = pass->step_seconds / ((float)pass->least_substeps * pass->substep_seconds);
  uint32_t turn = (uint32_t)tp_clamp(apart, 1, (float)pass->substeps), left = pass->substeps - substep;
  if (substep % turn) return;
  float seconds = pass->substep_seconds * (float)(left < turn ? left : turn);
  if (network->springs.lags) tp_springs_ease(&network->springs, seconds / network->easing_seconds);
  if (network->settling > 0) tp_set_parts_settle(&network->parts, &network->set, network->settling, seconds);
}

void tp_network_accelerate(tp_network *network, const tp_step_context *pass, tp_motion *motion, uint32_t substep) {
  tp_point_set *set = &network->set;
  tp_point_division division = division_of(pass, motion);
  float seconds = pass->substep_seconds, rate = hardest_rate(network, pass);
  node_job job = {network, pass, motion, (float)substep * seconds};
  tp_parallel_for(pass->tasks, read_nodes, &job, set->count, NODES_PER_TASK);
  change_slowly(network, pass, substep);
  if (network->matches) {
    tp_matching_prepare(&network->matching, set, seconds, rate);
    tp_matching_aim(&network->matching, set);
  }
  if (network->presses) tp_pressure_weigh(&network->pressure, set, seconds, rate);
  tp_springs_accelerate(&network->springs, set, &division);
  if (network->rotations.rate > 0) tp_rotation_springs_accelerate(&network->rotations, set, pass);
  if (network->matches) tp_matching_accelerate(&network->matching, set);
  if (network->presses) tp_pressure_push(&network->pressure, set);
  tp_parallel_for(pass->tasks, kick_nodes, &job, set->count, NODES_PER_TASK);
}

// The bodies end at the rotations that the springs have followed, unless their joints have set them.
static void leave_turns(const node_job *job) {
  tp_network *network = job->network;
  for (uint32_t i = 0; i < network->set.count; i++) {
    tp_network_node *node = &network->nodes.items[i];
    tp_body *body = tp_world_body(job->pass->world, node->body);
    if (!(network->set.rows[i].inverse_mass > 0) || body->guided) continue;
    follow_turn(job, node);
    tp_dquat turn = tp_dquat_mul(tp_quat_widen(node->rotation), tp_dquat_inverse(tp_quat_widen(body->rotation)));
    if (tp_dot(node->turned, node->turned) != 0)
      job->motion->shifts[node->slot].angular = tp_narrow(tp_dquat_turn(turn));
    job->motion->velocities[node->slot].angular = spin_of(job, node);
    body->guided = true;
  }
}

void tp_network_end(tp_network *network, const tp_step_context *pass, tp_motion *motion) {
  if (network->rotations.rate > 0) leave_turns(&(node_job){network, pass, motion, pass->seconds});
  bool coarse = atomic_exchange(&network->rotations.coarse, false);
  coarse |= tp_springs_are_coarse(&network->springs, &network->set, pass);
  first_moving(network, pass->world)->coarse |= coarse;
}
