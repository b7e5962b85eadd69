#include "solver/model/change.h"
#include "solver/rigid/contact_graph.h"
#include "solver/rigid/pairs.h"
#include "solver/types/rigid/glue.h"

// Each round breaks the bonds whose overload is at least this share of the worst, which are those near the blow, and
// then spreads the load again. Once the cluster has split, the rest waits for the hit to be solved with the parts.
static const double worst_share = 0.4;
// Most steps load a cluster far below its strength, which a rough solution shows.
static const double rough_tolerance = 0.1, fine_tolerance = 1e-3, safe_overload = 0.25;
enum { CAREFUL_ROUNDS = 6, MAX_ROUNDS = 12 };

void tp_glue_clear_loads(tp_glue *glue, uint32_t carrier) {
  for (uint32_t element = carrier; element != TP_NONE; element = glue->next[element]) {
    tp_bonded_piece *piece = &glue->pieces[element % glue->piece_count];
    float mass = element == carrier ? glue->own_masses[element] : tp_body_group_body(glue->body_group, element)->mass;
    piece->mass = tp_solid_mass(tp_rigid_model_solid(glue->model, element), mass);
    piece->mass.center =
        tp_dadd(piece->mass.center, glue->model->pieces.pieces.items[element % glue->piece_count].origin);
    piece->impulse = (tp_wrench){0};
    piece->fixed = tp_body_group_unit(glue->body_group, element)->pinned;
  }
}

// The frame of the whole, as the cluster has it.
static tp_pose whole_pose(const tp_glue *glue, uint32_t carrier) {
  tp_pose pose = tp_body_pose(tp_body_group_body(glue->body_group, carrier));
  return (tp_pose){tp_pose_point(pose, tp_dneg(glue->model->pieces.pieces.items[carrier % glue->piece_count].origin)),
                   pose.rotation};
}

void tp_glue_add_load(tp_glue *glue, uint32_t element, tp_dvec3 point, tp_vec3 impulse, tp_vec3 angular_impulse) {
  tp_pose frame = whole_pose(glue, tp_glue_carrier(glue, element));
  tp_bonded_piece *piece = &glue->pieces[element % glue->piece_count];
  tp_dvec3 arm = tp_dsub(tp_dunrotate(frame.rotation, tp_dsub(point, frame.position)), piece->mass.center);
  tp_dvec3 linear = tp_dunrotate(frame.rotation, tp_widen(impulse));
  piece->impulse.linear = tp_dadd(piece->impulse.linear, linear);
  piece->impulse.angular = tp_dadd(
      piece->impulse.angular, tp_dadd(tp_dcross(arm, linear), tp_dunrotate(frame.rotation, tp_widen(angular_impulse))));
}

static tp_cluster_view view_of(tp_glue *glue, uint32_t carrier) {
  uint32_t whole = carrier / glue->piece_count, first = whole * glue->piece_count;
  tp_cluster_view view = {glue->pieces, glue->clustered, 0, glue->model->pieces.touches.items, glue->bonds, 0,
                          glue->scratch};
  for (uint32_t element = carrier; element != TP_NONE; element = glue->next[element])
    glue->clustered[view.clustered_count++] = element - first;
  for (uint32_t i = 0; i < glue->touch_count; i++)
    if (!glue->broken[whole * glue->touch_count + i] && tp_glue_carrier(glue, first + view.touches[i].a) == carrier)
      glue->bonds[view.bond_count++] = i;
  return view;
}

// Above 1 if the bond must break.
static double overload(const tp_cluster_view *view, uint32_t bond, const tp_glue_strength *strength, double seconds) {
  tp_wrench impulse = tp_bond_impulse(view, &view->touches[bond]);
  // The floor keeps a strength of 0 from giving way to rounding alone.
  double force = tp_given(strength->force) ? tp_dlength(impulse.linear) / tp_dmax(strength->force, 1e-6) : 0;
  double torque = tp_given(strength->torque) ? tp_dlength(impulse.angular) / tp_dmax(strength->torque, 1e-6) : 0;
  return tp_dmax(force, torque) / seconds;
}

static double worst_overload(const tp_cluster_view *view, tp_dvec3 spin, double tolerance,
                             const tp_glue_strength *strength, double seconds) {
  tp_bonds_solve(view, spin, tolerance);
  double worst = 0;
  for (uint32_t i = 0; i < view->bond_count; i++)
    worst = tp_dmax(worst, overload(view, view->bonds[i], strength, seconds));
  return worst;
}

static void break_bond(tp_glue *glue, uint32_t carrier, uint32_t bond) {
  const tp_piece_face *touch = &glue->model->pieces.touches.items[bond];
  uint32_t whole = carrier / glue->piece_count, first = whole * glue->piece_count;
  tp_object *object = &glue->body_group->object;
  glue->broken[whole * glue->touch_count + bond] = true;
  tp_world_raise(tp_body_group_world(glue->body_group), (tp_event){.type = TP_EVENT_BREAK,
                                                                   .object = object,
                                                                   .other = object,
                                                                   .element = first + touch->a,
                                                                   .other_element = first + touch->b});
}

bool tp_glue_break(tp_glue *glue, uint32_t carrier, double seconds) {
  const tp_glue_strength *strength = &((const tp_rigid_parameters *)glue->body_group->object.parameters)->pieces.glue;
  const tp_body *body = tp_body_group_body(glue->body_group, carrier);
  tp_dvec3 spin = tp_dscale(tp_widen(tp_unrotate(body->rotation, body->spin)), sqrt(seconds));
  uint32_t whole = carrier / glue->piece_count, clusters = 0;
  for (int round = 0; round < MAX_ROUNDS; round++) {
    tp_cluster_view view = view_of(glue, carrier);
    if (!round && worst_overload(&view, spin, rough_tolerance, strength, seconds) < safe_overload) return false;
    double worst = worst_overload(&view, spin, fine_tolerance, strength, seconds);
    if (!(worst > 1)) return false;
    if (!round) clusters = tp_glue_find_roots(glue, whole);
    double limit = round < CAREFUL_ROUNDS ? tp_dmax(1, worst_share * worst) : 1;
    for (uint32_t i = 0; i < view.bond_count; i++)
      if (overload(&view, view.bonds[i], strength, seconds) > limit) break_bond(glue, carrier, view.bonds[i]);
    if (tp_glue_find_roots(glue, whole) > clusters) return true;
  }
  return false;
}

void tp_glue_split(tp_glue *glue, uint32_t whole) {
  tp_object *object = &glue->body_group->object;
  tp_world *world = tp_body_group_world(glue->body_group);
  tp_change_unbind_dependents(object);
  tp_glue_dissolve(glue, whole);
  // What a cluster's contacts carried would hurl one piece away.
  for (uint32_t element = whole * glue->piece_count; element < (whole + 1) * glue->piece_count; element++)
    if (tp_glue_carries(glue, element))
      TP_EACH_PAIR(world, glue->body_group->elements.items[element].body, pair) tp_contacts_clear(world, pair);
  tp_glue_regroup(glue, whole);
  tp_change_bind(object->scene);
}
