// Angular springs between the centres of clones.
#include "solver/core/trigonometry.h"
#include "solver/types/spring_network/spring_network.h"

static const float straight = 1e-4f; // a smaller rest angle has no plane

typedef struct measured_angle {
  float angle;
  float lever;          // the shortest by which a clone turns it; 0 if it has no angle
  float share;          // of its levers: see tp_lever_share
  tp_vec3 gradients[4]; // of the angle
  tp_vec3 growths[4];   // the gradients of the share, over the share
  tp_vec3 sideways[4];  // of a bend's turn out of its plane
} measured_angle;

// A lever is a sum of the clones' places, each times its part.
static void add_lever(const tp_spring_network *network, measured_angle *angle, tp_vec3 lever, const float parts[4]) {
  float length = tp_length(lever), share = tp_lever_share(network, length);
  angle->lever = tp_min(angle->lever, length);
  angle->share *= share;
  for (int i = 0; i < 4 && share < 1; i++)
    angle->growths[i] = tp_add_scaled(angle->growths[i], lever, parts[i] / (length * length));
}

static void bend_about(tp_vec3 axis, tp_vec3 in, tp_vec3 out, tp_vec3 gradients[3]) {
  gradients[0] = tp_scale(tp_cross(axis, in), 1 / tp_dot(in, in));
  gradients[2] = tp_scale(tp_cross(axis, out), 1 / tp_dot(out, out));
  gradients[1] = tp_neg(tp_add(gradients[0], gradients[2]));
}

static measured_angle measure_bend(const tp_spring_network *network, const tp_vec3 at[4]) {
  tp_vec3 in = at[1], out = tp_sub(at[2], at[1]), normal = tp_cross(in, out);
  measured_angle bend = {.lever = FLT_MAX, .share = 1};
  add_lever(network, &bend, in, (float[]){-1, 1, 0, 0});
  add_lever(network, &bend, out, (float[]){0, -1, 1, 0});
  if (!(bend.lever > 1e-9f)) return (measured_angle){0};
  bend.angle = (float)tp_atan2(tp_length(normal), tp_dot(in, out));
  tp_vec3 along = tp_normalize(in), axis = tp_normalize(tp_add_scaled(normal, along, -tp_dot(normal, along)));
  if (tp_dot(axis, axis) < 0.5f) axis = tp_perpendicular(along);
  bend_about(axis, in, out, bend.gradients);
  bend_about(tp_cross(axis, tp_normalize(tp_add(along, tp_normalize(out)))), in, out, bend.sideways);
  return bend;
}

// The gradients are those of Bridson, Marino and Fedkiw 2003.
static measured_angle measure_hinge(const tp_spring_network *network, const tp_vec3 at[4]) {
  float length = tp_length(at[1]);
  tp_vec3 along = tp_normalize(at[1]), normals[2] = {tp_cross(along, at[2]), tp_cross(at[3], along)};
  measured_angle hinge = {.lever = FLT_MAX, .share = 1};
  add_lever(network, &hinge, at[1], (float[]){-1, 1, 0, 0});
  hinge.angle = (float)tp_atan2(tp_dot(tp_cross(normals[1], normals[0]), along), tp_dot(normals[0], normals[1]));
  for (int i = 0; i < 2; i++) {
    tp_vec3 gradient = hinge.gradients[2 + i] = tp_scale(normals[i], 1 / tp_dot(normals[i], normals[i]));
    float share = tp_dot(at[2 + i], along) / length;
    hinge.gradients[0] = tp_add_scaled(hinge.gradients[0], gradient, share - 1);
    hinge.gradients[1] = tp_add_scaled(hinge.gradients[1], gradient, -share);
    add_lever(network, &hinge, tp_add_scaled(at[2 + i], at[1], -share), (float[]){share - 1, -share, i == 0, i == 1});
  }
  return hinge.lever > 1e-9f ? hinge : (measured_angle){0};
}

static measured_angle measure(const tp_spring_network *network, const tp_angle *angle) {
  const tp_clone *clones = network->clones.items;
  tp_vec3 at[4] = {{0}};
  for (int i = 1; i < 3 + angle->hinge; i++)
    at[i] = tp_narrow(tp_dsub(clones[angle->clones[i]].at, clones[angle->clones[0]].at));
  return angle->hinge ? measure_hinge(network, at) : measure_bend(network, at);
}

void tp_spring_network_learn_angles(tp_spring_network *network) {
  for (uint32_t i = 0; i < network->flexions.count; i++) {
    measured_angle rest = measure(network, &tp_spring_network_model_of(network)->angles[i]);
    network->flexions.items[i].rest = rest.angle;
    network->flexions.items[i].share = rest.share;
  }
}

static bool holds(const tp_spring_network *network, const tp_angle *angle) {
  for (int i = 0; i < 5; i++)
    if (angle->spring_ends[i] != TP_NONE && network->springs.items[angle->spring_ends[i]].broken) return false;
  for (int i = 0; i < 3 + angle->hinge; i++)
    if (network->clones.items[angle->clones[i]].absent) return false;
  return true;
}

static void add_row(const tp_spring_network *network, uint32_t index, const measured_angle *now,
                    const tp_vec3 gradients[4], float stiffness, float error, tp_rows *rows) {
  const tp_angle *angle = &tp_spring_network_model_of(network)->angles[index];
  const tp_flexion *flexion = &network->flexions.items[index];
  float weight = now->share / flexion->share;
  for (int i = 0; i < 3 + angle->hinge; i++)
    tp_rows_term(rows, (tp_row_term){.slot = network->clones.items[angle->clones[i]].slot,
                                     .linear = tp_scale(tp_add_scaled(gradients[i], now->growths[i], error), weight)});
  if (!tp_rows_spring(rows, (tp_springiness){stiffness, flexion->law.damping}, weight * error)) return;
  for (int i = 0; i < 5; i++)
    if (angle->spring_ends[i] != TP_NONE)
      tp_rows_curve(rows, angle->spring_ends[i], weight / (now->lever * now->lever));
}

void tp_spring_network_add_flexion(tp_spring_network *network, tp_rows *rows) {
  for (uint32_t i = 0; i < network->flexions.count; i++) {
    const tp_angle *angle = &tp_spring_network_model_of(network)->angles[i];
    tp_flexion *flexion = &network->flexions.items[i];
    if (flexion->law.stiffness == 0 || flexion->share < 1e-6f || !holds(network, angle)) continue;
    measured_angle now = measure(network, angle);
    if (now.lever == 0) continue;
    float error = now.angle - flexion->rest - flexion->plastic;
    if (angle->hinge) error -= 2 * (float)TP_PI * roundf(error / (2 * (float)TP_PI));
    float elastic = tp_clamp(error, -flexion->elastic_limit, flexion->elastic_limit);
    flexion->plastic += error - elastic;
    add_row(network, i, &now, now.gradients, flexion->law.stiffness, elastic, rows);
    if (angle->hinge) continue;
    // A bend that is straight at rest resists in every plane.
    float rest = flexion->rest + flexion->plastic,
          share = rest < straight ? 1 : 1 - 2 * rest / tp_max(now.angle, straight);
    if (share > 0) add_row(network, i, &now, now.sideways, share * flexion->law.stiffness, 0, rows);
  }
}
