// Carries trees into their lanes at the start of a pass, and what becomes of them out. The joints keep all that lasts,
// in the form in which the direct system does.
#include "solver/core/prefetch.h"
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/joints/tree/lanes.h"

#include <string.h>

// What differs from pass to pass: 16 floats.
typedef struct limb_start {
  alignas(32) tp_quat rotation;
  tp_vec3 apart;
  float effort, value, counts, grip, forces[2], unused[3];
} limb_start;

typedef struct limb_start_lanes {
  tp_quats rotation;
  tp_lanes3 apart;
  tp_lanes effort, value, counts, grip, forces[2], unused[3];
} limb_start_lanes;

_Static_assert(sizeof(limb_start_lanes) == TP_LANES * sizeof(limb_start), "the same floats");
_Static_assert(sizeof(tp_joint_memory_lanes) == TP_LANES * offsetof(tp_joint_state, relative), "the same floats");
_Static_assert(sizeof(tp_limb_constant_lanes) == TP_LANES * sizeof(tp_limb_constants), "the same floats");

TP_INLINE_ALWAYS void transpose(const float *rows[TP_LANES], void *lanes, size_t floats) {
  for (size_t done = 0; done < floats; done += 8) {
    tp_gather8(rows, (tp_lanes *)lanes + done);
    for (int lane = 0; lane < TP_LANES; lane++) rows[lane] += 8;
  }
}

static tp_dvec3 center_of(const tp_limb *limb, const tp_world *world) {
  return limb->body == TP_NONE ? limb->joint->ends[limb->side].anchor : tp_world_body(world, limb->body)->center;
}

static void read_limb(const tp_joint_tree *tree, uint32_t index, const tp_world *world, limb_start *start) {
  const tp_limb *limb = &tree->limbs[index];
  *start = (limb_start){.rotation = {.w = 1}};
  if (limb->body != TP_NONE) start->rotation = tp_world_body(world, limb->body)->rotation;
  if (!index) return;
  start->apart = tp_narrow(tp_dsub(center_of(limb, world), center_of(&tree->limbs[tree->shape.parents[index]], world)));
  start->effort = tp_limb_effort(limb);
  const tp_joint_row_state *rows = limb->row_states;
  float sign = tp_limb_sign(limb);
  start->counts = limb->counter_row != TP_NO_ROW;
  if (limb->counter_row != TP_NO_ROW) start->value = sign * rows[limb->counter_row].value;
  if (limb->limit_row != TP_NO_ROW) start->forces[TP_FREEDOM_TWIST] = sign * rows[limb->limit_row].force;
  if (limb->cone_row != TP_NO_ROW) start->forces[TP_FREEDOM_CONE] = tp_min(rows[limb->cone_row].force, 0);
  for (uint32_t k = 0; limb->friction_row != TP_NO_ROW && k < tp_freedom_count(tree->shape.kinds[index]); k++)
    start->grip += rows[limb->friction_row + k].force * rows[limb->friction_row + k].force;
}

// All that a pass reads and writes of a joint.
TP_PREFETCHER prefetch_joint(const tp_limb *limb) {
  tp_prefetch(&limb->joint->peak, offsetof(tp_joint, rows) - offsetof(tp_joint, peak) + 63);
  tp_prefetch(limb->row_states, limb->row_count * sizeof *limb->row_states + 63);
}

// An empty lane is a copy of the first. Gives the lanes that count turns.
static tp_mask load_limb(const tp_tree_batch *batch, uint32_t index) {
  tp_tree_lanes *tree = batch->lanes;
  tp_limb_lanes *limb = &tree->limbs[index];
  const tp_world *world = tree->step->world;
  limb_start starts[TP_LANES];
  const float *constants[TP_LANES], *states[TP_LANES], *rows[TP_LANES];
  for (uint32_t lane = 0; lane < TP_LANES; lane++) {
    uint32_t from = lane < batch->count ? lane : 0;
    const tp_limb *source = &batch->trees[from]->limbs[index];
    if (lane == from && index + 1 < tree->shape->count) prefetch_joint(source + 1);
    if (lane == from) read_limb(batch->trees[lane], index, world, &starts[lane]);
    constants[lane] = (const float *)&source->constants;
    states[lane] = (const float *)&source->joint->state;
    rows[lane] = (const float *)&starts[from];
    limb->slots[lane] = source->body == TP_NONE ? 0 : world->slots.items[source->body];
  }
  limb_start_lanes start;
  transpose(constants, &limb->own, sizeof(tp_limb_constants) / sizeof(float));
  transpose(rows, &start, sizeof(limb_start) / sizeof(float));
  tp_quats q = tp_quats_mul(&start.rotation, &limb->own.axes);
  tp_lanes inverse = 1 / tp_lanes_sqrt(tp_dot3(q.axis, q.axis) + q.w * q.w);
  limb->first_rotation = (tp_quats){tp_scale3(q.axis, inverse), q.w * inverse};
  limb->places[0] = limb->places[1] = (tp_limb_place){.turn.w = tp_splat(1), .rotation = limb->first_rotation};
  limb->apart = start.apart;
  limb->effort = start.effort;
  limb->value = start.value;
  limb->grip = tp_lanes_sqrt(start.grip) * tree->push_seconds;
  for (int k = 0; k < 2; k++) limb->limits[k].impulse = start.forces[k] * tree->push_seconds;
  limb->velocity = limb->free = limb->curving = (tp_twists){0};
  if (tree->motion) limb->velocity = tp_gather_twists(tree->motion->velocities, limb->slots);
  limb->turned = (tp_lanes3){0};
  limb->tension = tp_splat(0);
  if (index) transpose(states, &limb->memory, sizeof limb->memory / sizeof(tp_lanes));
  for (int k = 0; index && k < 2; k++) {
    limb->last_load[k] = limb->memory.peak[k];
    limb->memory.peak[k] = tp_splat(0);
  }
  tp_lanes3 slip = tp_sub3(limb->velocity.angular, tree->limbs[tree->shape->parents[index]].velocity.angular);
  limb->slip = tp_length3(slip);
  return tp_positive(start.counts);
}

// Bodies that were placed by hand, or that disagree with their joints, need the direct system's projection.
static tp_mask is_in_place(const tp_tree_lanes *tree, uint32_t index, tp_mask counts, tp_lanes last_value) {
  const tp_limb_lanes *limb = &tree->limbs[index];
  tp_limb_kind kind = tree->shape->kinds[index];
  tp_twists error = limb->places[tree->now].error;
  tp_lanes most = tp_splat(tree->shape->is_figure ? TP_FIGURE_ERROR_SHARE : TP_TREE_ERROR_SHARE);
  tp_mask fits = tp_less(tp_length3(error.linear) / limb->own.size + tp_length3(error.angular), most);
  const tp_lanes3 *tilt = &limb->relative.axis;
  if (kind == TP_LIMB_HINGE) fits &= tp_less(tilt->x * tilt->x + tilt->z * tilt->z, most);
  most =
      tp_splat((tree->shape->is_figure ? TP_FIGURE_PAST_LIMIT : TP_TREE_ERROR_SHARE) / tree->step->stiffness_seconds);
  if (kind == TP_LIMB_SLIDER) most *= limb->own.size;
  for (uint32_t k = 0; k < tp_limit_count(kind); k++)
    fits &= tp_less(limb->limits[k].lowest, most) & tp_less(-most, limb->limits[k].highest);
  return fits & (~counts | tp_less(tp_lanes_abs(limb->value - last_value), tp_splat((float)TP_JOINT_PLACED_ANGLE)));
}

static bool is_touched(const tp_joint_tree *tree, const tp_world *world) {
  TP_EACH_MOVING_LIMB(tree, limb) if (!tp_world_body(world, limb->body)->untouched) return true;
  return false;
}

void TP_KERNEL(tp_tree_load)(tp_tree_batch *batch, const tp_step_context *step, tp_motion *motion) {
  tp_tree_lanes *tree = batch->lanes;
  *tree = (tp_tree_lanes){.shape = &batch->trees[0]->shape, .step = step, .motion = motion};
  for (uint32_t lane = 0; lane < batch->count; lane++) {
    tree->active[lane] = -1;
    tree->touched[lane] = -is_touched(batch->trees[lane], step->world);
  }
  tree->push_seconds = step->substep_seconds * tp_select(tree->touched, tp_splat(1), tp_splat(0.5f));
  tp_mask counts[TP_TREE_MOST_LIMBS];
  tp_lanes values[TP_TREE_MOST_LIMBS];
  for (uint32_t i = 0; i < tree->shape->count; i++) {
    counts[i] = load_limb(batch, i);
    values[i] = tree->limbs[i].value;
  }
  TP_KERNEL(tp_tree_measure_locks)(tree);
  TP_KERNEL(tp_tree_move_on)(tree);
  for (uint32_t i = 1; i < tree->shape->count; i++) {
    tp_limb_lanes *limb = &tree->limbs[i];
    tree->active &= is_in_place(tree, i, counts[i], values[i]);
    // A limit may have been moved away since it acted.
    for (uint32_t k = 0; k < tp_limit_count(tree->shape->kinds[i]); k++) {
      tp_limit_lanes *limit = &limb->limits[k];
      tp_lanes room = tp_select(tp_positive(limit->impulse), -limit->lowest, limit->highest) * step->substep_seconds;
      limit->impulse = tp_keep(tp_less(room, tp_splat(TP_FIGURE_PAST_LIMIT)), limit->impulse);
    }
  }
  tree->touched &= tree->active;
  tree->taken = tp_bits(tree->active);
  batch->refused = ((1u << batch->count) - 1) & ~tree->taken;
}

// Each joint keeps the load of the last step, and its peak takes that of the pass.
static void store_memory(const tp_tree_batch *batch, uint32_t index) {
  const tp_tree_lanes *tree = batch->lanes;
  tp_joint_memory_lanes memory = tree->limbs[index].memory;
  tp_joint_state discarded;
  float *rows[TP_LANES];
  for (uint32_t lane = 0; lane < TP_LANES; lane++) {
    rows[lane] = (float *)&discarded;
    if (!(tree->taken >> lane & 1)) continue;
    tp_joint *joint = batch->trees[lane]->limbs[index].joint;
    rows[lane] = (float *)&joint->state;
    joint->peak = (tp_joint_load){tp_max(joint->peak.force, memory.peak[0][lane]),
                                  tp_max(joint->peak.torque, memory.peak[1][lane])};
  }
  memory.peak[0] = tree->limbs[index].last_load[0];
  memory.peak[1] = tree->limbs[index].last_load[1];
  tp_scatter8(rows, (const tp_lanes *)&memory);
  for (uint32_t lane = 0; lane < TP_LANES; lane++) rows[lane] += 8;
  tp_scatter8(rows, (const tp_lanes *)&memory + 8);
}

// Of friction's force only the size is of use to the next pass.
static void store_joint(const tp_limb *own, const tp_limb_lanes *limb, int lane, float seconds, float substep_rate) {
  tp_joint_state *state = &own->joint->state;
  float sign = tp_limb_sign(own), value = sign * limb->value[lane], grip = limb->grip[lane] / seconds;
  tp_joint_row_state *rows = memset(own->row_states, 0, own->row_count * sizeof *rows);
  float bounding = sign * limb->limits[TP_FREEDOM_TWIST].impulse[lane] / seconds;
  float opening = limb->limits[TP_FREEDOM_CONE].impulse[lane] / seconds;
  if (!(fabsf(value + bounding + opening) + grip < FLT_MAX)) return;
  const tp_quats *q = &limb->relative;
  state->substep_rate = substep_rate;
  state->relative = (tp_quat){q->axis.x[lane], q->axis.y[lane], q->axis.z[lane], sign * q->w[lane]};
  if (own->limit_row != TP_NO_ROW) rows[own->limit_row] = (tp_joint_row_state){.force = bounding, .value = value};
  if (own->cone_row != TP_NO_ROW) rows[own->cone_row].force = opening;
  if (own->friction_row != TP_NO_ROW)
    rows[own->friction_row] = (tp_joint_row_state){.force = own->constants.friction > 0 ? grip : 0, .value = value};
  if (own->effort_row != TP_NO_ROW) rows[own->effort_row].value = value;
}

// The turn that brings a body to its limb's rotation.
TP_INLINE_ALWAYS tp_lanes3 whole_turn(const tp_limb_lanes *limb, const tp_quats *turn) {
  tp_lanes sine = tp_length3(turn->axis), angle = 2 * tp_lanes_atan2(sine, tp_lanes_abs(turn->w)) * tp_invert(sine);
  return tp_rotate3(&limb->first_rotation, tp_scale3(turn->axis, tp_select(tp_positive(turn->w), angle, -angle)));
}

void TP_KERNEL(tp_tree_store)(const tp_tree_batch *batch) {
  tp_tree_lanes *tree = batch->lanes;
  const tp_step_context *step = tree->step;
  tp_lanes square = {0};
  for (uint32_t i = tree->shape->grounded; i < tree->shape->count; i++) {
    const tp_limb_lanes *limb = &tree->limbs[i];
    const tp_limb_place *place = &limb->places[tree->now];
    tp_scatter_twists(tree->motion->shifts, limb->slots, tree->taken,
                      (tp_twists){place->shift, whole_turn(limb, &place->turn)});
    if (i) store_memory(batch, i);
    square = tp_lanes_max(square, limb->tension * limb->own.flutter);
  }
  tp_lanes rates =
      tp_lanes_sqrt(square / tp_max(step->seconds, step->stiffness_seconds)) / (float)TP_JOINT_FLUTTER_ANGLE;
  for (uint32_t lanes = tree->taken; lanes; lanes &= lanes - 1) {
    int lane = __builtin_ctz(lanes);
    const tp_joint_tree *own = batch->trees[lane];
    float rate = tp_max(rates[lane], own->substep_rate / (1 + step->seconds / TP_JOINT_MEMORY_SECONDS));
    if (!(rate * step->step_seconds > 1 && rate < FLT_MAX)) rate = 0;
    TP_EACH_MOVING_LIMB(own, limb) tp_world_body(step->world, limb->body)->guided = true;
    TP_EACH_JOINED_LIMB(own, limb)
    store_joint(limb, &tree->limbs[limb - own->limbs], lane, tree->push_seconds[lane], rate);
  }
}

void TP_KERNEL(tp_tree_move_bodies)(const tp_tree_batch *batch) {
  const tp_tree_lanes *tree = batch->lanes;
  for (uint32_t i = tree->shape->grounded; i < tree->shape->count; i++) {
    const tp_limb_lanes *limb = &tree->limbs[i];
    const tp_limb_place *place = &limb->places[!tree->now];
    tp_quats q = tp_quats_mul(&place->rotation, &(tp_quats){limb->own.axes.axis, -limb->own.axes.w});
    tp_lanes way = tp_length3(place->shift) + tp_length3(place->turn.axis);
    for (uint32_t lanes = tree->taken & tp_bits(tp_less(way, tp_splat(FLT_MAX))); lanes; lanes &= lanes - 1) {
      uint32_t lane = (uint32_t)__builtin_ctz(lanes);
      tp_body *body = tp_world_body(tree->step->world, batch->trees[lane]->limbs[i].body);
      body->center = tp_dadd(body->center, tp_widen(tp_get_lane(&place->shift, lane)));
      body->rotation = tp_quat_normalize((tp_quat){q.axis.x[lane], q.axis.y[lane], q.axis.z[lane], q.w[lane]});
      tp_body_outdate_contacts(body);
    }
  }
}
