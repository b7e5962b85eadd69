#include "solver/types/joint/point_joint.h"

#include "solver/types/point_object/point_object.h"

static void find_ends(const tp_coupling *coupling, tp_tie *tie) {
  int near = tp_coupling_holds_point(coupling, TP_A) ? TP_A : TP_B, far = !near;
  tp_point_object *point_object = tp_as_point_object(coupling->targets[near]);
  tie->set = &point_object->set;
  tie->point = tp_point_object_point(point_object, tp_coupling_element(coupling, near));
  if (tp_coupling_holds_point(coupling, far)) {
    point_object = tp_as_point_object(coupling->targets[far]);
    tie->other = &point_object->set;
    tie->corners[0] = tie->corners[1] = tie->corners[2] =
        tp_point_object_point(point_object, tp_coupling_element(coupling, far));
    tie->weights.x = 1;
    return;
  }
  tp_joint_end end = tp_coupling_end(coupling, far);
  tie->body = end.body;
  tie->anchor = end.anchor;
}

void tp_tether_attach(tp_coupling *coupling) {
  const tp_joint_parameters *parameters = tp_coupling_parameters(coupling);
  tp_scene_context *scene = coupling->object.scene;
  float length = (float)tp_coupling_rest_length(coupling);
  tp_tie tie = {.body = TP_NONE,
                .shortest = length,
                .longest = length,
                .rest = length,
                .length = length,
                .collides = parameters->collide,
                .impulse = coupling->tie.impulse};
  if (!tp_joint_is_rod(parameters)) {
    tie.shortest = tp_given(parameters->min) ? (float)parameters->min : 0;
    tie.longest = tp_given(parameters->max) ? (float)parameters->max : TP_JOINT_ENDLESS;
    tie.stiffness = parameters->spring.given ? (float)parameters->spring.stiffness : 0;
    tie.damping = (float)parameters->spring.damping;
  }
  find_ends(coupling, &tie);
  coupling->tie = tie;
  coupling->ties = (tp_ties){.items = &coupling->tie, .count = 1, .order = coupling->object.serial};
  tp_points_add_ties(tp_context_points(scene), &coupling->ties, &scene->world);
  if (tp_given(parameters->break_force) || parameters->spring.elastic_limit > 0) tp_context_engage(&coupling->object);
}

void tp_tether_detach(tp_coupling *coupling) {
  tp_scene_context *scene = coupling->object.scene;
  if (coupling->ties.count) tp_points_remove_ties(tp_context_points(scene), &coupling->ties, &scene->world);
  coupling->ties.count = 0;
}

double tp_tether_force(const tp_coupling *coupling) {
  double force = tp_length(coupling->tie.impulse) * coupling->object.scene->settings.step_rate;
  return coupling->ties.count && force < FLT_MAX ? force : 0;
}

bool tp_tether_after_step(tp_object *object) {
  tp_coupling *coupling = (tp_coupling *)object;
  const tp_joint_parameters *parameters = tp_coupling_parameters(coupling);
  if (!coupling->ties.count) return false;
  if (tp_coupling_yield(coupling, coupling->tie.length)) coupling->tie.rest = (float)tp_coupling_rest_length(coupling);
  if (tp_tether_force(coupling) > parameters->break_force) tp_coupling_break(coupling);
  return tp_given(parameters->break_force) || parameters->spring.elastic_limit > 0;
}
