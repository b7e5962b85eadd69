// A chain's part in a round of the point solver. An attached link and what it is attached to are solved as one, so that
// the load is in the chain's own equations however heavy it is.
#include "solver/core/tolerances/points.h"
#include "solver/points/constraints/rigid_motion.h"
#include "solver/points/handle.h"
#include "solver/types/chain/chain.h"

static const float gravity = 9.81f; // m/s²: for the time in which a chain of its length swings

enum { USUAL_ITERATIONS = 20 };

typedef struct knot {
  const tp_attachment *attachment; // NULL if the far end is not there in this step
  tp_far_end far;
  tp_symmetric far_mass; // 0 if the far end does not yield
  tp_dvec3 start, place; // of the far end, before and after the division, less what the link may still lack of it
} knot;

static tp_symmetric give_of(const knot *at, const tp_motion *motion) {
  if (at->attachment->other)
    return tp_symmetric_diagonal(at->attachment->other->rows[at->attachment->corners[0]].inverse_mass);
  const tp_solver_body *solver_body = &motion->solver_bodies.items[at->far.handle.slot];
  tp_vec3 arm = at->far.handle.arm, columns[3];
  for (int i = 0; i < 3; i++) {
    tp_vec3 axis = {i == 0, i == 1, i == 2};
    tp_vec3 turn = tp_mat3_apply(tp_solver_body_inverse_inertia(solver_body), tp_cross(arm, axis));
    columns[i] = tp_add(tp_mul(solver_body->inverse_mass, axis), tp_cross(turn, arm));
  }
  // A locked axis yields a very little, so that the matrix has an inverse.
  double least = 1e-6 * (columns[0].x + columns[1].y + columns[2].z);
  return (tp_symmetric){columns[0].x + least, columns[1].y + least, columns[2].z + least,
                        columns[0].y,         columns[0].z,         columns[1].z};
}

// Returns where the link and the far end meet, and makes the link as heavy as both.
static tp_dvec3 join(knot *at, tp_chain_link *link, const tp_point_division *division) {
  const tp_point_row *row = &at->attachment->set->rows[at->attachment->point];
  tp_vec3 gap = tp_sub(at->far.before, at->attachment->set->previous[at->attachment->point].at);
  // A gap closes over a substep, however that is divided.
  float closed = TP_CHAIN_CLOSING_SPEED * tp_turn_seconds(division, 1);
  at->start = tp_widen(
      tp_add_scaled(at->far.before, gap, closed / tp_max(tp_length(gap), closed) / (float)division->count - 1));
  at->place = tp_dadd(at->start, tp_widen(at->far.stride));
  at->far_mass = tp_symmetric_invert(give_of(at, division->motion));
  if (row->inverse_mass == 0) return tp_widen(row->at);
  double mass = 1.0 / row->inverse_mass;
  link->give = at->far_mass.xx > 0 ? tp_symmetric_invert(tp_symmetric_add(at->far_mass, tp_symmetric_diagonal(mass)))
                                   : (tp_symmetric){0};
  return tp_dadd_scaled(at->place, tp_symmetric_apply(&link->give, tp_dsub(tp_widen(row->at), at->place)), mass);
}

static void bring_along(const knot *at, const tp_chain_link *link, const tp_step_context *step, tp_motion *motion) {
  tp_dvec3 move = tp_dsub(link->position, at->place);
  if (at->far_mass.xx == 0) return;
  tp_vec3 shove = tp_narrow(tp_symmetric_apply(&at->far_mass, move));
  if (at->attachment->other)
    tp_point_shove(at->attachment->other, at->attachment->corners[0], shove);
  else
    tp_handle_shove(at->far.handle, motion, shove, step->substep_seconds);
}

// What contacts have done since the last round counts as part of the prediction. Returns how far that is.
static double take_place(tp_chain_link *link, tp_dvec3 place, uint32_t round) {
  tp_dvec3 change = tp_dsub(place, link->position);
  link->predicted = round ? tp_dadd(link->predicted, change) : place;
  link->position = place;
  return tp_ddot(change, change);
}

static bool is_exact(const tp_chain_parameters *parameters) {
  return parameters->accurate ||
         (parameters->iterations == TP_UNSET && parameters->convergence == 1 && parameters->presolve);
}

// What may pull on a chain: its links, what is tied to it, and the heaviest thing that is near it.
typedef struct chain_load {
  double mass;
  double motion;  // Σ m v², as seen from link 0
  double blow;    // the most m v² with which a body is about to hit or to jerk a link
  double closing; // the most speed at which one is about to hit
  double passing; // the most speed of one that touches it, as seen from link 0
  double jerking; // the most speed at which a tied one goes to or from the other end
} chain_load;

static chain_load load_of_body(const tp_world *world, uint32_t id, tp_vec3 beside) {
  if (id == TP_NONE || tp_world_body(world, id)->kind != TP_BODY_DYNAMIC) return (chain_load){0};
  const tp_body *body = tp_world_body(world, id);
  tp_vec3 passing = tp_sub(body->velocity, beside);
  return (chain_load){body->mass, .motion = body->mass * tp_dot(passing, passing)};
}

static chain_load load_of(const tp_chain_object *chain, const tp_world *world) {
  const tp_point_set *set = &chain->point_object.set;
  const tp_body_contacts *contacts = &tp_context_points(chain->point_object.object.scene)->body_contacts;
  chain_load load = {0};
  for (uint32_t i = 0; i < set->body_contacts.count; i++) {
    const tp_body_contact *contact = &contacts->found.items[set->body_contacts.first + i];
    chain_load near = load_of_body(world, contact->body, set->velocities[0]);
    load.mass = tp_dmax(load.mass, near.mass);
    if (!contact->touches) continue;
    const tp_body *body = tp_world_body(world, contact->body);
    tp_vec3 velocity = tp_body_velocity_at(body, tp_rotate(body->rotation, contact->local_point));
    // One that keys move brings the whole chain up to its speed.
    if (body->kind != TP_BODY_DYNAMIC && tp_world_is_awake(world, contact->body))
      near.mass = tp_chain_parameters_of(chain)->link_mass * set->count;
    double closing = tp_dot(tp_sub(velocity, set->velocities[contact->feature.corners[0]]),
                            tp_rotate(body->rotation, contact->local_normal));
    load.motion = tp_dmax(load.motion, near.motion);
    load.blow = tp_dmax(load.blow, near.mass * closing * tp_dmax(closing, 0));
    if (!tp_world_is_awake(world, contact->body)) continue;
    load.passing = tp_dmax(load.passing, tp_length(tp_sub(velocity, set->velocities[0])));
    load.closing = tp_dmax(load.closing, closing);
  }
  for (uint32_t i = 0; i < chain->attachments.count; i++) {
    const tp_attachment *end = &chain->attachment_items[i];
    chain_load tied = load_of_body(world, end->body, set->velocities[0]);
    load.blow = tp_dmax(load.blow, load_of_body(world, end->body, set->velocities[end->point]).motion);
    uint32_t other = set->count - 1 - end->point;
    tp_vec3 along = tp_normalize(tp_sub(set->rows[end->point].at, set->rows[other].at));
    if (tied.mass > 0)
      load.jerking =
          tp_dmax(load.jerking,
                  fabsf(tp_dot(tp_sub(tp_world_body(world, end->body)->velocity, set->velocities[other]), along)));
    load.mass += tied.mass;
    load.motion += tied.motion;
  }
  for (uint32_t i = 0; i < set->count; i++) {
    tp_vec3 passing = tp_sub(set->velocities[i], set->velocities[0]);
    load.mass += tp_chain_parameters_of(chain)->link_mass;
    load.motion += tp_chain_parameters_of(chain)->link_mass * tp_dot(passing, passing);
  }
  return load;
}

static double length_of(const tp_chain_object *chain) {
  return tp_chain_model_of(chain)->spacing * (chain->point_object.set.count - 1);
}

// The most that it bore in the last division, or else what the weight and the motion of its load foretell.
static double tension_of(const tp_chain_object *chain, chain_load load, const tp_step_context *step) {
  double tension = 0, whirling = load.motion / length_of(chain);
  for (uint32_t i = 0; chain->division_seconds > 0 && i < chain->point_object.set.count; i++)
    tension = tp_dmax(tension, chain->links.items[i].tension / (chain->division_seconds * chain->division_seconds));
  tension = tp_dmin(tension, TP_CHAIN_MOST_WEIGHTS * (load.mass * gravity + whirling));
  double foretold = load.mass * tp_length(step->gravity) + whirling + load.blow / (TP_CHAIN_BRAKING * length_of(chain));
  return tp_dmax(tension, foretold);
}

// A division must resolve the waves that the tension sends along the chain, ω² = 4 T / (m L). A contact then bears the
// load behind its link.
bool tp_chain_begin(tp_point_set *set, const tp_step_context *step) {
  tp_chain_object *chain = (tp_chain_object *)tp_point_set_owner(set);
  const tp_chain_parameters *parameters = tp_chain_parameters_of(chain);
  set->demand = (tp_demand){.work = 30 + 16 * (float)set->count, .iterates = true};
  if (!is_exact(parameters)) return true;
  double spacing = tp_chain_model_of(chain)->spacing;
  chain_load load = load_of(chain, step->world);
  // A whirl is damped a quarter as much for each radian as a swing, since it makes so many more.
  chain->whirl_seconds = (float)(length_of(chain) / sqrt(gravity * length_of(chain) + 16 * load.motion / load.mass));
  double rate = TP_CHAIN_WAVE_MARGIN * sqrt(4 * tension_of(chain, load, step) / (parameters->link_mass * spacing));
  set->demand.needed = (float)rate / 4;
  // A body that draws it taut is thrown back, which a longer division would damp.
  rate = tp_dmax(rate, load.passing / (TP_CHAIN_DRAWN_TRAVEL * set->radius));
  rate = tp_dmax(rate, load.jerking / (TP_CHAIN_JERK_TRAVEL * length_of(chain)));
  // The jerk is at its hardest as the body turns round.
  if (load.jerking > 0 && chain->division_seconds > 0)
    rate = tp_dmax(rate, (parameters->accurate ? 0.25 : 0.5) / chain->division_seconds);
  float budget = parameters->accurate ? 2 * TP_POINT_BUDGET : TP_POINT_BUDGET;
  // A body that hits it must not leap a link within a division.
  float stopping = (float)load.closing / (TP_CHAIN_HIT_TRAVEL * set->radius) * set->demand.work;
  budget = tp_clamp(stopping, budget, TP_POINT_GREAT_BUDGET);
  set->demand.rate =
      (float)tp_dmin(parameters->accurate ? 2 * rate : rate, tp_affordable_rate(set->demand.work, budget, step));
  return true;
}

bool tp_chain_divide(tp_point_set *set, const tp_point_division *division) {
  tp_chain_object *chain = (tp_chain_object *)tp_point_set_owner(set);
  double ratio = chain->division_seconds > 0 ? division->step.substep_seconds / chain->division_seconds : 1;
  for (uint32_t i = 0; ratio != 1 && i < set->count; i++) chain->links.items[i].tension *= ratio * ratio;
  chain->division_seconds = division->step.substep_seconds;
  return true;
}

static tp_vec3 direction_in(const tp_point_row *rows, uint32_t span) {
  return tp_normalize(tp_sub(rows[span + 1].at, rows[span].at));
}

// The solve pulls along the spans as they end the division, which damps every swing by its length. This gives the
// links the difference from a pull along the spans as they began it, Δp = T h (n₀ − n₁), which keeps the energy (as in
// SHAKE: Ryckaert, Ciccotti and Berendsen, 1977). It leaves a little, and all where the waves are not resolved.
void tp_chain_relax(tp_point_set *set, const tp_point_division *division) {
  const tp_chain_object *chain = (tp_chain_object *)tp_point_set_owner(set);
  const tp_chain_parameters *parameters = tp_chain_parameters_of(chain);
  if (!is_exact(parameters)) return;
  float seconds = division->step.substep_seconds, spacing = (float)tp_chain_model_of(chain)->spacing;
  float swing_seconds = sqrtf(spacing * (float)(set->count - 1) / gravity);
  float kept = 1 - TP_CHAIN_DAMPING * chain->whirl_seconds / seconds;
  // The bound is for a free swing, which a chain that lies on something does not have.
  float most_settling = tp_chain_is_supported(set) ? FLT_MAX : TP_CHAIN_MOST_SETTLING;
  float settling = tp_min(TP_CHAIN_SETTLING / swing_seconds, most_settling) * tp_turn_seconds(division, 1);
  if (division->phase == 0) tp_damp_deformation(set, NULL, set->count, settling / (1 + settling));
  for (uint32_t i = 0; kept > 0 && i + 1 < set->count; i++) {
    float tension = tp_max((float)chain->links.items[i].tension, 0);
    float share = kept * tp_clamp(2 - 4 * tension / ((float)parameters->link_mass * spacing), 0, 1);
    tp_vec3 impulse =
        tp_scale(tp_sub(direction_in(set->previous, i), direction_in(set->rows, i)), share * tension / seconds);
    set->velocities[i] = tp_add_scaled(set->velocities[i], impulse, set->rows[i].inverse_mass);
    set->velocities[i + 1] = tp_add_scaled(set->velocities[i + 1], impulse, -set->rows[i + 1].inverse_mass);
  }
}

static void solve(const tp_chain *chain, const tp_chain_parameters *parameters, uint32_t round) {
  uint32_t passes = parameters->iterations == TP_UNSET ? USUAL_ITERATIONS : (uint32_t)parameters->iterations;
  if (is_exact(parameters)) {
    tp_chain_start_folds(chain);
    tp_chain_solve_exactly(chain);
    return;
  }
  if (round == 0 && parameters->presolve) tp_chain_presolve(chain);
  tp_chain_iterate(chain, (passes + TP_POINT_PASSES - 1 - round) / TP_POINT_PASSES, parameters->convergence);
}

static tp_dvec3 start_of(const tp_point_set *set, const knot knots[2], uint32_t link) {
  const knot *at = link == 0 ? &knots[0] : link + 1 == set->count ? &knots[1] : NULL;
  return at && at->attachment && set->rows[link].inverse_mass > 0 ? at->start : tp_widen(set->previous[link].at);
}

// In a very short division, making up an error as small as the rounding of the rows would jolt a load.
static void leave_errors(const tp_chain *chain, const tp_point_set *set, const knot knots[2], double seconds) {
  double left = tp_dmax(1 - TP_CHAIN_NOISE * seconds * seconds / set->rounding, 0), most = 10 * set->rounding;
  for (uint32_t i = 0; i + 1 < set->count; i++) {
    double error =
        left > 0 ? tp_dlength(tp_dsub(start_of(set, knots, i + 1), start_of(set, knots, i))) - chain->length : 0;
    chain->links[i].leave = left * tp_dclamp(error, -most, most);
  }
}

static double excess_of(const tp_chain *chain, const tp_point_set *set, const knot knots[2], uint32_t span) {
  double excess = tp_dlength(tp_dsub(start_of(set, knots, span + 1), start_of(set, knots, span))) - chain->length;
  return chain->slack ? tp_dmax(excess, 0) : excess;
}

// A stretch that it was given by hand is no blow. Made up in one division, it would fire off what the chain is tied to.
static void ease_stretch(tp_chain_object *object, const tp_chain *chain, const knot knots[2], double seconds) {
  const tp_point_set *set = &object->point_object.set;
  double excess = 0;
  for (uint32_t i = 0; i + 1 < set->count; i++) excess += fabs(excess_of(chain, set, knots, i));
  // What contacts add meanwhile is forgiven only so far, or it would creep longer under a load.
  object->unmade = tp_dmin(object->unmade, 2 * excess);
  double left = tp_dmin(excess, object->unmade);
  double speed = tp_dmax(TP_CHAIN_EASING_RATE * left, sqrt(2 * TP_CHAIN_EASING_LEAP * gravity * left));
  left -= tp_dmin(speed, TP_CHAIN_CLOSING_SPEED) * seconds;
  if (!(left > 0 && excess > TP_CHAIN_TOLERANCE * length_of(object))) object->unmade = 0;
  for (uint32_t i = 0; object->unmade > 0 && i + 1 < set->count; i++) {
    chain->links[i].leave = excess_of(chain, set, knots, i) * (left / excess);
    object->stretch += chain->links[i].leave;
  }
}

// Keys wind it in over the whole step. All at once, they would throw its load.
static double spacing_after(const tp_chain_object *chain, const tp_point_division *division, double done) {
  double ahead = 1 - (division->index + done) / division->step.substeps;
  return chain->spacing + ahead * (chain->last_spacing - chain->spacing);
}

void tp_chain_project(tp_point_set *set, const tp_point_division *division, uint32_t round) {
  const tp_step_context *step = &division->step;
  tp_motion *motion = division->motion;
  tp_chain_object *object = (tp_chain_object *)tp_point_set_owner(set);
  const tp_chain_parameters *parameters = tp_chain_parameters_of(object);
  tp_chain chain = {object->links.items, set->count, spacing_after(object, division, 1),
                    parameters->constraint == TP_CHAIN_MAX};
  bool starts = round == 0 && is_exact(parameters);
  knot knots[2] = {0};
  for (uint32_t i = 0; i < object->attachments.count; i++) {
    tp_attachment *attachment = &object->attachment_items[i];
    knot *at = &knots[attachment->point > 0];
    if (tp_attachment_far_end(attachment, division, &at->far)) at->attachment = attachment;
  }
  double disturbance = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    knot *at = i == 0 ? &knots[0] : i + 1 == set->count ? &knots[1] : NULL;
    chain.links[i].give = tp_symmetric_diagonal(set->rows[i].inverse_mass);
    tp_dvec3 place = at && at->attachment ? join(at, &chain.links[i], division) : tp_widen(set->rows[i].at);
    disturbance = tp_dmax(disturbance, take_place(&chain.links[i], place, round));
  }
  tp_chain begun = {chain.links, chain.count, spacing_after(object, division, 0), chain.slack};
  if (round == 0) leave_errors(&begun, set, knots, step->substep_seconds);
  if (round == 0) object->stretch = 0;
  if (round == 0 && object->unmade > 0) ease_stretch(object, &begun, knots, step->substep_seconds);
  // The iterations know only one length.
  if (!is_exact(parameters)) chain.length += object->stretch / (set->count - 1);
  tp_chain_unsettle(&chain, step->substep_seconds);
  if (starts) tp_chain_offer_supports(object, division);
  if (!is_exact(parameters) || round == 0 || disturbance > 1e-8 * chain.length * chain.length)
    solve(&chain, parameters, round);
  if (starts) tp_chain_take_supports(object, division);
  for (uint32_t i = 0; i < set->count; i++) set->rows[i].at = tp_narrow(chain.links[i].position);
  for (uint32_t i = 0; i < 2; i++)
    if (knots[i].attachment) bring_along(&knots[i], &chain.links[knots[i].attachment->point], step, motion);
}
