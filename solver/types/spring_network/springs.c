// The springs between neighbouring clones: along their line, and against turning.
#include "solver/types/spring_network/spring_network.h"

typedef struct pulling {
  const tp_spring_network *network;
  tp_rows *rows;
  tp_network_spring_state *spring;
  uint32_t number;
  const uint32_t *indices;
  const tp_clone *ends[2];
  tp_vec3 along;
  float length;
} pulling;

static void add_stretch(const pulling *at) {
  tp_network_spring_state *spring = at->spring;
  tp_rows *rows = at->rows;
  if (spring->elastic_limit < FLT_MAX) {
    float rest = spring->rest + spring->plastic;
    float longest = spring->elastic_limit < 1 ? at->length / (1 - spring->elastic_limit) : FLT_MAX;
    spring->plastic += tp_clamp(rest, at->length / (1 + spring->elastic_limit), longest) - rest;
  }
  tp_rows_term(rows, (tp_row_term){.slot = at->ends[0]->slot, .linear = tp_neg(at->along)});
  tp_rows_term(rows, (tp_row_term){.slot = at->ends[1]->slot, .linear = at->along});
  tp_row *row = tp_rows_spring(rows, spring->stretch, at->length - tp_max(spring->rest + spring->plastic, 0));
  if (!row) return;
  tp_rows_curve(rows, at->number, 1 / at->length);
  // A spring that swings grows longer, which its terms do not tell.
  const tp_twist *velocities = rows->motion->velocities;
  float sideways = tp_length(
      tp_cross(at->along, tp_sub(velocities[at->ends[1]->slot].linear, velocities[at->ends[0]->slot].linear)));
  row->bias += sideways * tp_min(sideways * rows->seconds / (2 * at->length), 0.1f);
}

// A row on the spins about an axis, and on the motion of the second clone from the first.
static void add_turn(const pulling *at, tp_vec3 axis, const float spins[2], tp_vec3 lever, float error) {
  float share = tp_lever_share(at->network, at->length),
        weight = share / tp_lever_share(at->network, at->spring->length);
  if (share < 1) lever = tp_add_scaled(lever, at->along, error / at->length);
  for (int end = 0; end < 2; end++)
    tp_rows_term(at->rows, (tp_row_term){at->ends[end]->slot, tp_scale(lever, end ? weight : -weight),
                                         tp_scale(axis, weight * spins[end])});
  if (!tp_rows_spring(at->rows, at->spring->turn, weight * error)) return;
  tp_rows_curve(at->rows, at->number, weight / (at->length * at->length));
  for (int end = 0; end < 2; end++)
    if (spins[end] != 0) tp_rows_curve(at->rows, at->network->springs.count + at->indices[end], weight);
}

// Turns each clone toward the line between the two, and the line toward it; and keeps them from twisting about it.
static void add_turns(const pulling *at) {
  const tp_clone *const *ends = at->ends;
  tp_vec3 along = at->along, axes[2] = {tp_perpendicular(along)};
  tp_vec3 at_rest = tp_normalize(tp_narrow(tp_dsub(ends[1]->rest.position, ends[0]->rest.position)));
  axes[1] = tp_cross(along, axes[0]);
  for (int end = 0; end < 2; end++) {
    tp_vec3 aim = tp_rotate(ends[end]->turn, at_rest);
    // Twice the sine of half the angle, which keeps growing up to a half turn.
    tp_vec3 error = tp_scale(tp_normalize(tp_cross(along, aim)), tp_length(tp_sub(aim, along)));
    for (int i = 0; i < 2; i++)
      add_turn(at, axes[i], (float[]){end == 0, end == 1}, tp_scale(tp_cross(along, axes[i]), 1 / at->length),
               tp_dot(error, axes[i]));
  }
  tp_quat twist = tp_quat_mul(ends[1]->turn, tp_quat_inverse(ends[0]->turn));
  add_turn(at, along, (float[]){-1, 1}, (tp_vec3){0},
           copysignf(2, twist.w) * tp_dot((tp_vec3){twist.x, twist.y, twist.z}, along));
}

void tp_spring_network_add_springs(tp_spring_network *network, tp_rows *rows) {
  for (uint32_t i = 0; i < network->springs.count; i++) {
    const uint32_t *ends = tp_spring_network_model_of(network)->spring_ends[i].ends;
    const tp_clone *a = &network->clones.items[ends[0]], *b = &network->clones.items[ends[1]];
    if (network->springs.items[i].broken || a->absent || b->absent || !(a->slot || b->slot)) continue;
    tp_vec3 between = tp_narrow(tp_dsub(b->at, a->at));
    pulling at = {network, rows,   &network->springs.items[i], i,
                  ends,    {a, b}, tp_normalize(between),      tp_length(between)};
    if (at.length < 1e-9f) continue;
    if (at.spring->turn.stiffness > 0 && at.spring->length > 1e-6f) add_turns(&at);
    if (at.spring->stretch.stiffness > 0) add_stretch(&at);
  }
}

void tp_spring_network_tear(tp_spring_network *network) {
  tp_object *object = &network->body_group.object;
  for (uint32_t i = 0; i < network->springs.count; i++) {
    tp_network_spring_state *spring = &network->springs.items[i];
    const uint32_t *ends = tp_spring_network_model_of(network)->spring_ends[i].ends;
    if (spring->broken || spring->stretch.stiffness == 0 || spring->tear_length == FLT_MAX) continue;
    tp_dvec3 between = tp_dsub(tp_body_group_body(&network->body_group, ends[1])->center,
                               tp_body_group_body(&network->body_group, ends[0])->center);
    if ((float)tp_dlength(between) <= spring->tear_length * spring->rest) continue;
    spring->broken = true;
    tp_spring_network_link(network, i, false);
    tp_world_raise(
        &object->scene->world,
        (tp_event){
            .type = TP_EVENT_BREAK, .object = object, .other = object, .element = ends[0], .other_element = ends[1]});
  }
}
