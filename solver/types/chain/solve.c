// A chain's part in a round of the point solver. An attached link and what it is attached to are solved as one, so that
// the load is in the chain's own equations however heavy it is.
#include "solver/points/handle.h"
#include "solver/types/chain/chain.h"

static const float closing_speed = 5; // m/s: at which a link goes to an anchor that is somewhere else

typedef struct knot {
  const tp_attachment *attachment; // NULL if the far end is not there in this step
  tp_far_end far;
  tp_symmetric far_mass; // 0 if the far end does not yield
  tp_dvec3 place;        // of the far end, less what the link may still lack of it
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
static tp_dvec3 join(knot *at, tp_chain_link *link, const tp_step_context *step, const tp_motion *motion) {
  const tp_point_row *row = &at->attachment->set->rows[at->attachment->point];
  tp_vec3 gap = tp_sub(at->far.before, at->attachment->set->previous[at->attachment->point].at);
  float closed = closing_speed * step->substep_seconds;
  at->place = tp_widen(tp_add_scaled(at->far.after, gap, closed / tp_max(tp_length(gap), closed) - 1));
  at->far_mass = tp_symmetric_invert(give_of(at, motion));
  if (row->inverse_mass == 0) return tp_widen(row->at);
  double mass = 1.0 / row->inverse_mass;
  link->give = at->far_mass.xx > 0 ? tp_symmetric_invert(tp_symmetric_add(at->far_mass, tp_symmetric_diagonal(mass)))
                                   : (tp_symmetric){0};
  return tp_dadd_scaled(at->place, tp_symmetric_apply(&link->give, tp_dsub(tp_widen(row->at), at->place)), mass);
}

static void bring_along(const knot *at, const tp_chain_link *link, const tp_step_context *step, tp_motion *motion) {
  tp_dvec3 move = tp_dsub(link->position, at->place);
  if (at->far_mass.xx == 0) return;
  if (at->attachment->other) {
    tp_vec3 *point = &at->attachment->other->rows[at->attachment->corners[0]].at;
    *point = tp_add(*point, tp_narrow(move));
  } else {
    tp_handle_shove(at->far.handle, motion, tp_narrow(tp_symmetric_apply(&at->far_mass, move)), step->substep_seconds);
  }
}

// What contacts have done since the last round counts as part of the prediction. Returns how far that is.
static double take_place(tp_chain_link *link, tp_dvec3 place, uint32_t round) {
  tp_dvec3 change = tp_dsub(place, link->position);
  link->predicted = round ? tp_dadd(link->predicted, change) : place;
  link->position = place;
  return tp_ddot(change, change);
}

static void solve(const tp_chain *chain, const tp_chain_parameters *parameters, uint32_t round) {
  uint32_t passes = (uint32_t)parameters->iterations;
  if (parameters->accurate) {
    tp_chain_solve_exactly(chain);
    return;
  }
  if (round == 0 && parameters->presolve) tp_chain_presolve(chain);
  tp_chain_iterate(chain, (passes + TP_POINT_PASSES - 1 - round) / TP_POINT_PASSES, parameters->convergence);
}

void tp_chain_project(tp_point_set *set, const tp_step_context *step, tp_motion *motion, uint32_t round) {
  tp_chain_object *object = (tp_chain_object *)tp_point_set_owner(set);
  const tp_chain_parameters *parameters = tp_chain_parameters_of(object);
  tp_chain chain = {object->links.items, set->count, tp_chain_model_of(object)->spacing,
                    parameters->constraint == TP_CHAIN_MAX};
  knot knots[2] = {0};
  for (uint32_t i = 0; i < object->attachments.count; i++) {
    tp_attachment *attachment = &object->attachment_items[i];
    knot *at = &knots[attachment->point > 0];
    if (tp_attachment_far_end(attachment, step, motion, tp_context_points(object->point_object.object.scene)->substep,
                              &at->far))
      at->attachment = attachment;
  }
  double disturbance = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    knot *at = i == 0 ? &knots[0] : i + 1 == set->count ? &knots[1] : NULL;
    chain.links[i].give = tp_symmetric_diagonal(set->rows[i].inverse_mass);
    tp_dvec3 place = at && at->attachment ? join(at, &chain.links[i], step, motion) : tp_widen(set->rows[i].at);
    disturbance = tp_dmax(disturbance, take_place(&chain.links[i], place, round));
  }
  if (!parameters->accurate || round == 0 || disturbance > 1e-8 * chain.length * chain.length)
    solve(&chain, parameters, round);
  for (uint32_t i = 0; i < set->count; i++) set->rows[i].at = tp_narrow(chain.links[i].position);
  for (uint32_t i = 0; i < 2; i++)
    if (knots[i].attachment) bring_along(&knots[i], &chain.links[knots[i].attachment->point], step, motion);
}
