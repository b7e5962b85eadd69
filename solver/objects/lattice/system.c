// The springs of lattices in a step. Each is solved implicitly, so no stiffness makes it unstable, in a few rounds of
// each substep. Nothing is carried from one substep to the next.
#include "solver/objects/lattice/lattice.h"
#include "solver/points/handle.h"

enum { ROUNDS = 4 };

#define EACH_LATTICE(state, lattice) \
  for (tp_lattice *lattice = ((tp_lattices *)(state))->first; lattice; lattice = lattice->next)

// One spring within a substep.
typedef struct pulling {
  tp_strut_spring *spring;
  tp_motion *motion;
  float seconds;
  uint32_t bodies[2], slots[2];
} pulling;

// False if there is nothing to solve.
static bool take_up(pulling *at, const tp_lattices *all, const tp_lattice *lattice, uint32_t strut) {
  const tp_world *world = all->pass->world;
  *at = (pulling){&lattice->springs.items[strut], all->motion, all->pass->substep_seconds, {0}, {0}};
  for (int i = 0; i < 2; i++) {
    at->bodies[i] = lattice->troupe.members.items[tp_lattice_model_of(lattice)->struts[strut].ends[i]].body;
    at->slots[i] = world->slots.items[at->bodies[i]];
    if (tp_world_body(world, at->bodies[i])->kind == TP_BODY_ABSENT) return false;
  }
  return !at->spring->broken && (at->slots[0] || at->slots[1]);
}

static void yield(tp_strut_spring *spring) {
  if (spring->elastic_limit == FLT_MAX) return;
  float length = tp_length(spring->between), rest = spring->rest + spring->plastic;
  float longest = spring->elastic_limit < 1 ? length / (1 - spring->elastic_limit) : FLT_MAX;
  spring->plastic += tp_clamp(rest, length / (1 + spring->elastic_limit), longest) - rest;
}

static void measure(const pulling *at, const tp_lattice *lattice, uint32_t strut) {
  const tp_world *world = tp_troupe_world(&lattice->troupe);
  const tp_lattice_model *model = tp_lattice_model_of(lattice);
  const tp_pose *laid[2] = {&model->offsets[model->struts[strut].ends[0]],
                            &model->offsets[model->struts[strut].ends[1]]};
  tp_strut_spring *spring = at->spring;
  tp_transform frames[2];
  for (int i = 0; i < 2; i++) {
    frames[i] = tp_body_frame(world, at->motion, at->bodies[i], tp_world_body(world, at->bodies[0])->center);
    frames[i].rotation = tp_quat_mul(frames[i].rotation, tp_quat_inverse(tp_quat_narrow(laid[i]->rotation)));
  }
  spring->between = tp_sub(frames[1].position, frames[0].position);
  spring->impulse = spring->twist_impulse = 0;
  yield(spring);
  tp_vec3 along = tp_normalize(spring->between);
  tp_dvec3 laid_between =
      tp_dsub(tp_pose_point(*laid[1], model->solid.center), tp_pose_point(*laid[0], model->solid.center));
  for (int i = 0; i < 2; i++) {
    tp_vec3 aim = tp_rotate(frames[i].rotation, tp_normalize(tp_narrow(laid_between)));
    // Twice the sine of half the angle, which keeps growing up to a half turn.
    spring->aim_errors[i] = tp_scale(tp_normalize(tp_cross(along, aim)), tp_length(tp_sub(aim, along)));
    spring->aim_impulses[i] = (tp_vec3){0};
  }
  tp_quat twist = tp_quat_mul(frames[1].rotation, tp_quat_inverse(frames[0].rotation));
  spring->twist_error = copysignf(2, twist.w) * tp_dot((tp_vec3){twist.x, twist.y, twist.z}, along);
}

// A spring and damper over a substep: the impulse is to be -firmness * (rate + urgency * error).
typedef struct softness {
  float firmness, urgency;
} softness;

// A spring that is too stiff for the substep gets more damping. Otherwise it would undo at once what contacts do after
// it, and the two would pump energy into each other.
static softness soften(tp_springiness law, float lightness, float seconds) {
  float hardness = tp_min(law.stiffness * lightness * seconds * seconds, 3);
  float resistance =
      2 * law.damping * sqrtf(law.stiffness / tp_max(lightness, 1e-20f)) + (1 + 4 * hardness) * seconds * law.stiffness;
  return (softness){seconds * resistance, law.stiffness / tp_max(resistance, FLT_MIN)};
}

// How much to add to the impulse so far.
static float further(softness soft, float lightness, float rate, float error, float impulse) {
  return -(soft.firmness * (rate + soft.urgency * error) + impulse) / (1 + soft.firmness * lightness);
}

static tp_vec3 parting(const pulling *at) {
  return tp_sub(at->motion->velocities[at->slots[1]].linear, at->motion->velocities[at->slots[0]].linear);
}

static float linear_lightness(const pulling *at, tp_vec3 direction) {
  const tp_response *responses = at->motion->responses.items;
  return tp_dot(tp_mul(tp_add(responses[at->slots[0]].inverse_mass, responses[at->slots[1]].inverse_mass), direction),
                direction);
}

static tp_vec3 spin_from(const pulling *at, int end, tp_vec3 impulse) {
  return tp_mat3_apply(tp_response_inverse_inertia(&at->motion->responses.items[at->slots[end]]), impulse);
}

static void part(const pulling *at, tp_vec3 impulse) {
  for (int i = 0; i < 2; i++)
    tp_handle_shove((tp_handle){.slot = at->slots[i]}, at->motion, tp_scale(impulse, i ? at->seconds : -at->seconds),
                    at->seconds);
}

static void turn(const pulling *at, int end, tp_vec3 impulse) {
  if (!at->slots[end]) return;
  tp_twist *rows[] = {&at->motion->velocities[at->slots[end]], &at->motion->unconstrained[at->slots[end]]};
  tp_vec3 spin = spin_from(at, end, impulse);
  for (int i = 0; i < 2; i++) rows[i]->angular = tp_add(rows[i]->angular, spin);
}

// Along the line that the clones will have at the end of the substep, which keeps a taut spring from shaking sideways.
static void stretch(const pulling *at) {
  tp_strut_spring *spring = at->spring;
  tp_vec3 ahead = tp_add_scaled(spring->between, parting(at), at->seconds), along = tp_normalize(ahead);
  float lightness = linear_lightness(at, along), length = tp_length(spring->between);
  if (!(lightness > 0)) return;
  float rate = tp_dot(parting(at), tp_add(ahead, spring->between)) / (tp_length(ahead) + length);
  float more = further(soften(spring->stretch, lightness, at->seconds), lightness, rate,
                       length - tp_max(spring->rest + spring->plastic, 0), spring->impulse);
  spring->impulse += more;
  part(at, tp_scale(along, more));
}

// Turns one clone toward the line between the two, and the line toward it.
static void aim(const pulling *at, int end, tp_vec3 along, float length) {
  tp_strut_spring *spring = at->spring;
  tp_vec3 spin = at->motion->velocities[at->slots[end]].angular, error = spring->aim_errors[end];
  tp_vec3 rate =
      tp_add_scaled(tp_add_scaled(spin, along, -tp_dot(spin, along)), tp_cross(along, parting(at)), -1 / length);
  tp_vec3 axes[2] = {tp_perpendicular(along)};
  axes[1] = tp_cross(along, axes[0]);
  for (int i = 0; i < 2; i++) {
    tp_vec3 lever = tp_scale(tp_cross(along, axes[i]), 1 / length), response = spin_from(at, end, axes[i]);
    float lightness = tp_dot(response, axes[i]) + linear_lightness(at, lever);
    if (!(lightness > 0)) continue;
    float more = further(soften(spring->turn, lightness, at->seconds), lightness, tp_dot(rate, axes[i]),
                         tp_dot(error, axes[i]), tp_dot(spring->aim_impulses[end], axes[i]));
    spring->aim_impulses[end] = tp_add_scaled(spring->aim_impulses[end], axes[i], more);
    turn(at, end, tp_scale(axes[i], more));
    part(at, tp_scale(lever, more));
    rate = tp_add_scaled(rate, response, more);
  }
}

static void untwist(const pulling *at, tp_vec3 along) {
  tp_strut_spring *spring = at->spring;
  const tp_twist *velocities = at->motion->velocities;
  float lightness = tp_dot(tp_add(spin_from(at, 0, along), spin_from(at, 1, along)), along);
  if (!(lightness > 0)) return;
  float rate = tp_dot(tp_sub(velocities[at->slots[1]].angular, velocities[at->slots[0]].angular), along);
  float more = further(soften(spring->turn, lightness, at->seconds), lightness, rate, spring->twist_error,
                       spring->twist_impulse);
  spring->twist_impulse += more;
  for (int i = 0; i < 2; i++) turn(at, i, tp_scale(along, i ? more : -more));
}

static void solve(const pulling *at) {
  float length = tp_length(at->spring->between);
  if (at->spring->turn.stiffness > 0 && length > 0.01f * at->spring->length + 1e-6f) {
    tp_vec3 along = tp_scale(at->spring->between, 1 / length);
    for (int end = 0; end < 2; end++) aim(at, end, along, length);
    untwist(at, along);
  }
  if (at->spring->stretch.stiffness > 0) stretch(at);
}

static bool begin(void *state, const tp_pass *pass, tp_motion *motion) {
  ((tp_lattices *)state)->pass = pass;
  ((tp_lattices *)state)->motion = motion;
  EACH_LATTICE(state, lattice) {
    lattice->awake = false;
    for (uint32_t i = 0; i < lattice->troupe.members.count && !lattice->awake; i++)
      lattice->awake = tp_world_is_awake(pass->world, lattice->troupe.members.items[i].body);
  }
  return true;
}

static void push(void *state) {
  EACH_LATTICE(state, lattice) {
    for (uint32_t round = 0; round < ROUNDS && lattice->awake; round++)
      for (uint32_t i = 0; i < lattice->springs.count; i++) {
        pulling at;
        if (!take_up(&at, state, lattice, i)) continue;
        if (round == 0) measure(&at, lattice, i);
        solve(&at);
      }
  }
}

static void tear(tp_lattice *lattice, uint32_t strut) {
  tp_strut_spring *spring = &lattice->springs.items[strut];
  const uint32_t *ends = tp_lattice_model_of(lattice)->struts[strut].ends;
  tp_object *object = &lattice->troupe.object;
  if (spring->broken || spring->stretch.stiffness == 0) return;
  float length = (float)tp_dlength(
      tp_dsub(tp_troupe_body(&lattice->troupe, ends[1])->center, tp_troupe_body(&lattice->troupe, ends[0])->center));
  if (spring->tear_length < FLT_MAX && length > spring->tear_length * spring->rest) {
    spring->broken = true;
    tp_lattice_link(lattice, strut, false);
    tp_world_raise(
        &object->stage->world,
        (tp_event){
            .type = TP_EVENT_BREAK, .object = object, .other = object, .element = ends[0], .other_element = ends[1]});
  }
}

static void finish(void *state, tp_stage *stage, const tp_pass *pass) {
  (void)stage, (void)pass;
  EACH_LATTICE(state, lattice) {
    for (uint32_t i = 0; i < lattice->springs.count && lattice->awake; i++) tear(lattice, i);
  }
}

const tp_system tp_lattice_system = {
    .size = sizeof(tp_lattices), .partner = {.begin = begin, .push = push}, .finish = finish};
