#include "solver/rigid/joints/tree/tree.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/joints.h"

#include <string.h>

enum { AXIS = 1, ALL_AXES = 7, OTHER_AXES = ALL_AXES & ~(1 << AXIS) };

bool tp_tree_is_possible(const tp_joint_edge *edges, uint32_t edge_count, uint32_t body_count) {
  uint32_t immovable = 0;
  for (uint32_t i = 0; i < edge_count; i++) immovable += edges[i].nodes[0] == TP_NONE || edges[i].nodes[1] == TP_NONE;
  return edge_count < TP_TREE_MOST_LIMBS && immovable <= 1 && edge_count + 1 == body_count + immovable;
}

tp_joint_tree *tp_tree_create(uint32_t edge_count) {
  tp_joint_tree *tree = aligned_alloc(alignof(tp_joint_tree), sizeof *tree + (edge_count + 1) * sizeof(tp_limb));
  if (tree) *tree = (tp_joint_tree){0};
  return tree;
}

// The locks come first. Returns how many there are, or 0 if they make none of the kinds.
static uint32_t read_locks(const tp_joint *joint, uint8_t *kind) {
  uint32_t point = 0, offsets = 0, tilts = 0, count = 0;
  for (; count < joint->row_count && joint->rows[count].form.law == TP_LAW_LOCK; count++) {
    tp_joint_form form = joint->rows[count].form;
    if (joint->rows[count].low != 0) return 0;
    if (form.measure == TP_MEASURE_WORLD_OFFSET)
      point |= 1u << form.axis;
    else if (form.measure == TP_MEASURE_OFFSET)
      offsets |= 1u << form.axis;
    else if (form.measure == TP_MEASURE_TILT)
      tilts |= 1u << form.axis;
    else
      return 0;
  }
  bool pinned = point == ALL_AXES && !offsets, slides = !point && offsets == OTHER_AXES && tilts == ALL_AXES;
  *kind = slides ? TP_LIMB_SLIDER : tilts == ALL_AXES ? TP_LIMB_FIXED : tilts ? TP_LIMB_HINGE : TP_LIMB_BALL;
  return slides || (pinned && (!tilts || (tilts & OTHER_AXES) == OTHER_AXES)) ? count : 0;
}

static bool take_row(uint8_t *place, uint32_t row) {
  bool is_first = *place == TP_NO_ROW;
  *place = (uint8_t)row;
  return is_first;
}

// False unless it is a limit, friction or a bare effort on what the joint leaves free.
static bool read_row(tp_limb *limb, tp_limb_kind kind, uint32_t r) {
  const tp_joint_row *row = &limb->joint->rows[r];
  tp_joint_form form = row->form;
  tp_limb_constants *constants = &limb->constants;
  bool is_ball = kind == TP_LIMB_BALL;
  bool is_own = form.axis == AXIS && form.measure == (kind == TP_LIMB_SLIDER ? TP_MEASURE_OFFSET : TP_MEASURE_TWIST);
  if (kind == TP_LIMB_FIXED) return false;
  if (form.law == TP_LAW_SPRING)
    return is_own && !is_ball && row->stiffness == 0 && row->damping == 0 && take_row(&limb->effort_row, r);
  if (is_own && kind != TP_LIMB_SLIDER) limb->counter_row = (uint8_t)r;
  if (form.law == TP_LAW_MOTOR) {
    constants->friction = row->max_force;
    bool rubs = row->speed == 0 && row->servo_rate == 0 && row->max_force < TP_JOINT_ENDLESS;
    if (is_ball && form.axis > 0) return form.measure == TP_MEASURE_SPIN;
    return rubs && (is_ball ? form.measure == TP_MEASURE_SPIN : is_own) && take_row(&limb->friction_row, r);
  }
  if (is_own) {
    constants->low = limb->side == TP_MOVER ? row->low : -row->high;
    constants->high = limb->side == TP_MOVER ? row->high : -row->low;
    return take_row(&limb->limit_row, r);
  }
  constants->cone = row->high;
  return is_ball && form.measure == TP_MEASURE_CONE && form.axis == AXIS && row->low <= 0 &&
         take_row(&limb->cone_row, r);
}

static bool read_joint(tp_limb *limb, uint8_t *kind) {
  uint32_t first = read_locks(limb->joint, kind);
  limb->constants.low = -TP_JOINT_ENDLESS;
  limb->constants.high = limb->constants.cone = TP_JOINT_ENDLESS;
  bool fits = first > 0 && !tp_joint_is_breakable(limb->joint);
  for (uint32_t r = first; fits && r < limb->joint->row_count; r++) fits = read_row(limb, *kind, r);
  return fits;
}

static tp_limb limb_on(tp_joint *joint, int side) {
  return (tp_limb){.constants = {.axes = {.w = 1}, .moments = {1, 1, 1}, .ratios = {1, 1}, .reversed = side == TP_BASE},
                   .joint = joint,
                   .row_states = joint->row_states,
                   .body = joint->ends[side].body,
                   .side = (uint8_t)side,
                   .row_count = (uint8_t)joint->row_count,
                   .limit_row = TP_NO_ROW,
                   .cone_row = TP_NO_ROW,
                   .friction_row = TP_NO_ROW,
                   .effort_row = TP_NO_ROW,
                   .counter_row = TP_NO_ROW};
}

// The root is what is immovable, or else the heaviest body.
static tp_limb find_root(const tp_joint_edge *edges, uint32_t edge_count, const tp_world *world, bool *grounded) {
  tp_limb root = {0};
  float heaviest = 0;
  for (const tp_joint_edge *edge = edges; edge < edges + edge_count; edge++) {
    for (int side = 0; side < 2; side++) {
      *grounded = edge->nodes[side] == TP_NONE;
      if (*grounded) return limb_on(edge->joint, side);
      float mass = tp_world_body(world, edge->joint->ends[side].body)->mass;
      if (mass > heaviest) root = limb_on(edge->joint, side);
      heaviest = tp_max(heaviest, mass);
    }
  }
  return root;
}

static void grow(tp_joint_tree *tree, const tp_joint_edge *edges, uint32_t edge_count) {
  tp_tree_shape *shape = &tree->shape;
  uint32_t taken = 0;
  for (uint8_t parent = 0; parent < shape->count; parent++) {
    for (uint32_t i = 0; i < edge_count; i++) {
      tp_joint *joint = edges[i].joint;
      int side = joint->ends[0].body == tree->limbs[parent].body;
      if (taken >> i & 1 || joint->ends[!side].body != tree->limbs[parent].body) continue;
      taken |= 1u << i;
      shape->parents[shape->count] = parent;
      tree->limbs[shape->count++] = limb_on(joint, side);
    }
  }
  TP_ASSERT(shape->count == edge_count + 1);
}

// 0 for a body that no tree can have.
static float inertia_scale_of(const tp_body *body) {
  const tp_body_properties *properties = body->properties;
  bool is_held = properties->locked_position || properties->locked_rotation || properties->spring_substep > 0;
  return is_held ? 0 : properties->inertia_scale;
}

bool tp_tree_is_current(const tp_joint_tree *tree, const tp_world *world) {
  if (!tree->is_planned) return false;
  TP_EACH_MOVING_LIMB(tree, limb) {
    const tp_body *body = tp_world_body(world, limb->body);
    if (body->mass != limb->constants.mass || inertia_scale_of(body) != limb->inertia_scale) return false;
  }
  return true;
}

static bool read_body(tp_limb *limb, const tp_body *body) {
  tp_limb_constants *constants = &limb->constants;
  limb->inertia_scale = inertia_scale_of(body);
  tp_vec3 moments = tp_scale(body->solid->gyration, body->mass * limb->inertia_scale);
  if (tp_solid_is_even(body->solid)) moments.x = moments.y;
  if (moments.z < moments.y * (1 + 8 * FLT_EPSILON) || tp_solid_is_even(body->solid)) moments.z = moments.y;
  constants->axes = body->solid->axes;
  constants->mass = body->mass;
  constants->moments = moments;
  constants->twisting = moments.y / moments.x - 1;
  constants->ratios[0] = moments.x / moments.y;
  constants->ratios[1] = moments.z / moments.y;
  return moments.z < TP_TREE_MOMENT_RATIO * moments.x && tp_min(moments.x, body->mass) > TP_TREE_LEAST_NUMBER &&
         tp_max(moments.z, body->mass) < 1 / TP_TREE_LEAST_NUMBER;
}

// Its body's turning about the arm is no motion, and half of the arm's swing is its neighbour's.
static float flutter_of(const tp_limb_constants *body, tp_vec3 arm) {
  float square = tp_dot(arm, arm), swung = body->mass * square / 4;
  if (!(square > 0)) return 0;
  return ((square - arm.x * arm.x) / (body->moments.x + swung) + (square - arm.y * arm.y) / (body->moments.y + swung) +
          (square - arm.z * arm.z) / (body->moments.z + swung)) /
         (2 * sqrtf(square));
}

// False if a body is so small for its arm that floats would lose its own inertia; or if the joint loads glue.
static bool place_joint(tp_joint_tree *tree, uint32_t index, const tp_world *world) {
  tp_limb *limb = &tree->limbs[index];
  const tp_limb *owners[2] = {&tree->limbs[tree->shape.parents[index]], limb};
  bool fits = true;
  for (int i = 0; i < 2; i++) {
    const tp_joint_end *end = &limb->joint->ends[i == TP_CHILD ? limb->side : !limb->side];
    const tp_limb_constants *body = &owners[i]->constants;
    tp_pose own = {end->body == TP_NONE ? (tp_dvec3){0} : tp_joint_arm(end, world), tp_dquat_normalize(end->rotation)};
    own = tp_pose_relative((tp_pose){.rotation = tp_dquat_normalize(tp_quat_widen(body->axes))}, own);
    tp_vec3 arm = limb->constants.arms[i] = tp_narrow(own.position);
    limb->constants.frames[i] = tp_quat_narrow(own.rotation);
    if (body->mass > 0) limb->constants.flutter += flutter_of(body, arm);
    fits &= tp_max(body->mass, 1e-30f) * tp_dot(arm, arm) < TP_TREE_SLENDERNESS * body->moments.x;
    fits &= end->body == TP_NONE || !tp_world_body(world, end->body)->solid->elements;
  }
  limb->constants.size = (float)tp_joint_size(limb->joint, world);
  tree->size = tp_min(tree->size, limb->constants.size);
  return fits;
}

static bool is_figure(const tp_joint_tree *tree) {
  uint32_t balls = 0;
  TP_EACH_JOINED_LIMB(tree, limb) {
    tp_limb_kind kind = tree->shape.kinds[limb - tree->limbs];
    bool rolls = kind == TP_LIMB_HINGE && !(limb->constants.high - limb->constants.low < 2 * TP_PI);
    if (rolls || kind == TP_LIMB_SLIDER || limb->effort_row != TP_NO_ROW) return false;
    balls += kind == TP_LIMB_BALL;
  }
  TP_EACH_MOVING_LIMB(tree, limb) if (tree->mass > TP_FIGURE_MASS_RATIO * limb->constants.mass) return false;
  uint32_t branches = 0;
  for (uint32_t i = 2; i < tree->shape.count; i++) branches += tree->shape.parents[i] == tree->shape.parents[i - 1];
  return !tree->shape.grounded && tree->shape.count >= TP_FIGURE_LIMBS && balls >= TP_FIGURE_BALLS && branches >= 2;
}

// Only the direct system takes a substep again where a heavy part whips a light one, or a brake or a cone acts.
static bool moves_smoothly(const tp_joint_tree *tree) {
  float loads[TP_TREE_MOST_LIMBS] = {0};
  for (uint32_t i = tree->shape.count; i-- > tree->shape.grounded;) {
    const tp_limb *limb = &tree->limbs[i];
    bool is_bounded = limb->cone_row != TP_NO_ROW || limb->limit_row != TP_NO_ROW;
    if (limb->constants.friction > 0 || (tree->shape.kinds[i] == TP_LIMB_BALL && is_bounded)) return false;
    if (loads[i] > TP_TREE_LOAD_RATIO * limb->constants.mass) return false;
    loads[tree->shape.parents[i]] += loads[i] + limb->constants.mass;
  }
  return true;
}

void tp_tree_plan(tp_joint_tree *tree, const tp_joint_edge *edges, uint32_t edge_count, const tp_world *world) {
  *tree = (tp_joint_tree){.is_planned = true, .shape.count = 1, .size = FLT_MAX};
  tree->limbs[0] = find_root(edges, edge_count, world, &tree->shape.grounded);
  grow(tree, edges, edge_count);
  bool fits = true;
  for (tp_limb *limb = tree->limbs + tree->shape.grounded; limb < tree->limbs + tree->shape.count; limb++) {
    fits &= read_body(limb, tp_world_body(world, limb->body));
    tree->mass += limb->constants.mass;
  }
  for (uint32_t i = 1; fits && i < tree->shape.count; i++)
    fits = read_joint(&tree->limbs[i], &tree->shape.kinds[i]) && place_joint(tree, i, world);
  if (!fits) return;
  for (uint32_t i = tree->limbs->body == TP_NONE; i < tree->shape.count; i++)
    tree->shape.tops[i] = tree->limbs[i].constants.ratios[1] == 1 ? TP_TOP_ROD : TP_TOP_ANY;
  tree->shape.is_figure = is_figure(tree);
  tree->is_fit = tree->shape.is_figure || moves_smoothly(tree);
}
