// The ties that `attach` makes for the centres of clones.
#include "solver/rigid/pairs.h"
#include "solver/types/point_object/point_object.h"
#include "solver/types/spring_network/spring_network.h"

static const double rigid_bias_rate = 0.2; // the share of its gap that a rigid tie closes in a substep

static uint32_t body_of(const tp_spring_network *network, const tp_tie *tie) {
  return network->body_group.elements.items[tie->point].body;
}

// The point solver ties points to bodies. So a clone holds on to a soft mesh by the nearest corner of its face, and the
// anchor is that point's place in the clone's frame.
static void tie_to_skin(tp_spring_network *network, tp_tie *tie, bool anew) {
  int nearest = 0;
  for (int i = 1; i < 3; i++)
    if (tp_component(tie->weights, i) > tp_component(tie->weights, nearest)) nearest = i;
  tp_pose point = {tie->other->positions[tie->corners[nearest]], TP_DQUAT_IDENTITY};
  if (anew)
    tie->anchor = tp_pose_relative(tp_body_pose(tp_body_group_body(&network->body_group, tie->point)), point).position;
  network->skin_ties.items[network->skin_hold.count++] = (tp_tie){.set = tie->other,
                                                                  .point = tie->corners[nearest],
                                                                  .body = body_of(network, tie),
                                                                  .anchor = tie->anchor,
                                                                  .longest = tie->longest,
                                                                  .stiffness = tie->stiffness,
                                                                  .damping = tie->damping};
}

static void find_far_ends(tp_spring_network *network) {
  network->ties.count = network->skin_hold.count = 0;
  TP_EACH_ATTACHMENT(tp_spring_network_parameters_of(network), attachment) {
    for (uint32_t i = 0; i < attachment->points.count; i++) {
      tp_tie *tie = &network->ties.items[network->ties.count++];
      if (!network->anchored) *tie = (tp_tie){.point = tp_chosen(&attachment->points, i)};
      const tp_dvec3 *center = &tp_body_group_body(&network->body_group, tie->point)->center;
      tp_hold_bind(tie, network->body_group.object.scene, attachment, network->anchored ? NULL : center);
      if (tie->other) tie_to_skin(network, tie, !network->anchored);
    }
  }
  network->anchored = true;
}

// A linked clone sleeps and wakes with what it is tied to, and does not collide with it.
static bool link_tie(const tp_spring_network *network, const tp_tie *tie) {
  tp_world *world = tp_body_group_world(&network->body_group);
  if (tie->body == TP_NONE || !network->body_group.object.parameters->enabled) return false;
  uint32_t pair = tp_pair_find(world, body_of(network, tie), tie->body);
  if (pair != TP_NONE && world->pairs.items[pair].links > UINT16_MAX / 2) return false;
  if (!tp_pairs_reserve(world, 1)) {
    world->out_of_memory = true;
    return false;
  }
  tp_pair_link(world, body_of(network, tie), tie->body, false);
  return true;
}

void tp_spring_network_bind_ties(tp_spring_network *network) {
  tp_object *object = &network->body_group.object;
  network->anchored &= object->scene->step > 0;
  find_far_ends(network);
  for (uint32_t i = 0; i < network->ties.count; i++)
    network->tie_links.items[i] = link_tie(network, &network->ties.items[i]);
  network->skin_hold.order = object->serial;
  network->holds_skins = network->skin_hold.count && object->parameters->enabled;
  if (network->holds_skins)
    tp_points_add_ties(tp_context_points(object->scene), &network->skin_hold, &object->scene->world);
}

void tp_spring_network_unbind_ties(tp_spring_network *network) {
  tp_scene_context *scene = network->body_group.object.scene;
  for (uint32_t i = 0; i < network->ties.count; i++) {
    const tp_tie *tie = &network->ties.items[i];
    if (network->tie_links.items[i]) tp_pair_unlink(&scene->world, body_of(network, tie), tie->body, false);
    network->tie_links.items[i] = false;
  }
  if (network->holds_skins) tp_points_remove_ties(tp_context_points(scene), &network->skin_hold, &scene->world);
  network->holds_skins = false;
}

void tp_spring_network_transfer_ties(tp_spring_network *network, tp_archive *archive) {
  tp_holds_transfer(network->ties.items, network->ties.count, archive);
  if (tp_archive_loads(archive)) find_far_ends(network);
}

void tp_spring_network_follow_meshes(tp_spring_network *network, const tp_step_context *step) {
  tp_tie *ties = network->ties.items;
  TP_EACH_ATTACHMENT(tp_spring_network_parameters_of(network), attachment) {
    tp_holds_follow_mesh(ties, network->body_group.object.scene, attachment, step->seconds);
    ties += attachment->points.count;
  }
}

void tp_spring_network_add_ties(const tp_spring_network *network, tp_rows *rows, const tp_step_context *step,
                                uint32_t substep) {
  for (const tp_tie *tie = network->ties.items; tie < network->ties.items + network->ties.count; tie++) {
    const tp_clone *clone = &network->clones.items[tie->point];
    if (tie->body == TP_NONE || clone->absent || (tie->longest > 0 && tie->stiffness == 0)) continue;
    const tp_body *body = tp_world_body(step->world, tie->body);
    if (body->kind == TP_BODY_ABSENT) continue;
    tp_transform frame = tp_body_frame(step->world, rows->motion, tie->body, clone->at);
    tp_vec3 stride = tp_scale(tie->anchor_motion, 1 / (float)step->substeps);
    tp_vec3 arm = tp_rotate(
        frame.rotation, tp_add_scaled(tp_narrow(tp_dsub(tie->anchor, body->solid->center)), stride, (float)substep));
    tp_vec3 gap = tp_neg(tp_add(frame.position, arm));
    stride = tp_rotate(frame.rotation, stride);
    for (int i = 0; i < 3; i++) {
      tp_vec3 axis = {i == 0, i == 1, i == 2};
      tp_rows_term(rows, (tp_term){step->world->slots.items[tie->body], tp_neg(axis), tp_cross(axis, arm)});
      tp_rows_term(rows, (tp_term){.slot = clone->slot, .linear = axis});
      tp_row *row = tp_rows_spring(rows, (tp_springiness){tie->stiffness, tie->damping}, tp_dot(gap, axis));
      if (!row) continue;
      if (tie->longest == 0) tp_row_set(row, (tp_gain){DBL_MAX, rigid_bias_rate / rows->seconds}, tp_dot(gap, axis));
      row->bias -= tp_dot(stride, axis) / rows->seconds;
    }
  }
}
