#include "solver/points/constraints/attachments.h"

#define EACH_TIE(ties, tie) for (tp_tie *tie = (ties)->items; tie < (ties)->items + (ties)->count; tie++)

static bool far_end_moves(const tp_tie *tie, const tp_world *world) {
  if (tie->other) return tp_point_set_moves(tie->other);
  return tp_dot(tie->anchor_motion, tie->anchor_motion) > 0 ||
         (tie->body != TP_NONE && tp_world_is_awake(world, tie->body));
}

static bool rouse(tp_point_set *set, tp_world *world) {
  if (!set || !set->asleep || !set->rest_steps) return false;
  tp_point_set_wake(set, world);
  return true;
}

bool tp_ties_rouse(const tp_ties *ties, tp_world *world) {
  bool woke = false;
  EACH_TIE(ties, tie) {
    if (far_end_moves(tie, world)) woke |= rouse(tie->set, world);
    if (!tp_point_set_moves(tie->set)) continue;
    woke |= rouse(tie->other, world);
    if (tie->body != TP_NONE && tp_world_body(world, tie->body)->kind == TP_BODY_DYNAMIC &&
        !tp_world_is_awake(world, tie->body))
      tp_world_wake(world, tie->body);
  }
  return woke;
}

static bool is_whole(const tp_tie *tie) {
  return tie->set->listed && (!tie->other || tie->other->listed) && !(tie->set->flags[tie->point] & TP_POINT_ABSENT);
}

static void exempt(const tp_tie *tie) {
  for (int32_t i = 0; !tie->collides && i <= abs(tie->sunken); i++)
    tie->set->tied_bodies[tie->sunken < 0 ? tie->point - i : tie->point + i] = tie->other ? TP_TIED_TO_SET : tie->body;
}

void tp_ties_exempt(const tp_ties *ties) { EACH_TIE(ties, tie) if (is_whole(tie)) exempt(tie); }

void tp_ties_activate(const tp_ties *ties, const tp_step_context *step) {
  EACH_TIE(ties, tie) {
    if (!is_whole(tie) || (!tie->set->active && !far_end_moves(tie, step->world))) continue;
    tp_point_set_activate(tie->set, step);
    if (tie->other) tp_point_set_activate(tie->other, step);
    exempt(tie);
    tie->impulse = (tp_vec3){0};
  }
}

static tp_vec3 place_on_other(const tp_tie *tie, const tp_point_row *rows) {
  tp_vec3 a = rows[tie->corners[0]].at, b = rows[tie->corners[1]].at, c = rows[tie->corners[2]].at;
  tp_vec3 place = tp_add(tp_mat3_apply((tp_mat3){a, b, c}, tie->weights), tp_point_set_offset(tie->set, tie->other));
  return tp_add_scaled(place, tp_normalize(tp_cross(tp_sub(b, a), tp_sub(c, a))), tie->height);
}

typedef struct tying {
  tp_tie *tie;
  tp_motion *motion;
  float seconds;
  tp_handle handle;
  tp_vec3 before, ahead; // the far end at the start of the substep, and at its end but for the handle's stride
} tying;

static void find_far_end(tying *at, const tp_step_context *step, uint32_t substep) {
  const tp_tie *tie = at->tie;
  if (tie->other) {
    at->before = place_on_other(tie, tie->other->previous);
    return;
  }
  tp_vec3 stride = tp_scale(tie->anchor_motion, 1 / (float)step->substeps);
  tp_dvec3 anchor = tp_dadd_scaled(tie->anchor, tp_widen(stride), substep);
  if (tie->body == TP_NONE) {
    at->before = tp_narrow(tp_dsub(anchor, tie->set->origin));
  } else {
    tp_transform frame = tp_body_frame(step->world, at->motion, tie->body, tie->set->origin);
    tp_vec3 local = tp_narrow(tp_dsub(anchor, tp_world_body(step->world, tie->body)->solid->center));
    at->handle = (tp_handle){step->world->slots.items[tie->body], tp_rotate(frame.rotation, local)};
    at->before = tp_add(frame.position, at->handle.arm);
    stride = tp_rotate(frame.rotation, stride);
  }
  at->ahead = tp_add(at->before, stride);
}

static tp_vec3 far_place(const tying *at) {
  return at->tie->other ? place_on_other(at->tie, at->tie->other->rows)
                        : tp_add(at->ahead, tp_handle_stride(at->handle, at->motion, at->seconds));
}

// From the far end to the point.
static tp_vec3 span(const tying *at) { return tp_sub(at->tie->set->rows[at->tie->point].at, far_place(at)); }

static bool takes_part(const tp_tie *tie) {
  return is_whole(tie) && tie->set->active && (!tie->other || tie->other->active);
}

bool tp_tie_far_end(tp_tie *tie, const tp_step_context *step, tp_motion *motion, uint32_t substep, tp_far_end *far) {
  if (!takes_part(tie)) return false;
  tying at = {.tie = tie, .motion = motion, .seconds = step->substep_seconds};
  find_far_end(&at, step, substep);
  *far = (tp_far_end){at.before, far_place(&at), at.handle};
  return true;
}

static float inverse_mass_along(const tying *at, tp_vec3 direction) {
  const tp_tie *tie = at->tie;
  float inverse_mass =
      tie->set->rows[tie->point].inverse_mass + tp_handle_inverse_mass(at->handle, at->motion, direction);
  for (int i = 0; tie->other && i < 3; i++) {
    float weight = tp_component(tie->weights, i);
    inverse_mass += weight * weight * tie->other->rows[tie->corners[i]].inverse_mass;
  }
  return inverse_mass;
}

// Takes the error away, as far as the compliance lets it, and returns the shove that did so.
static tp_vec3 correct(const tying *at, tp_vec3 error, float compliance) {
  tp_tie *tie = at->tie;
  float inverse_mass = inverse_mass_along(at, tp_normalize(error));
  if (!(inverse_mass > 0)) return (tp_vec3){0};
  tp_vec3 shove = tp_scale(error, -1 / (inverse_mass + compliance));
  tp_point_row *row = &tie->set->rows[tie->point];
  row->at = tp_add_scaled(row->at, shove, row->inverse_mass);
  for (int i = 0; tie->other && i < 3; i++) {
    row = &tie->other->rows[tie->corners[i]];
    row->at = tp_add_scaled(row->at, shove, -row->inverse_mass * tp_component(tie->weights, i));
  }
  tp_handle_shove(at->handle, at->motion, tp_neg(shove), at->seconds);
  tie->impulse = tp_add_scaled(tie->impulse, shove, 1 / at->seconds);
  return shove;
}

// The damper acts as a second spring, to the length at the start of the substep.
static void pull_spring(const tying *at) {
  tp_tie *tie = at->tie;
  tp_vec3 now = span(at), direction = tp_normalize(now), before = tp_sub(tie->set->previous[tie->point].at, at->before);
  float inverse_mass = inverse_mass_along(at, direction);
  float damper = inverse_mass > 0 ? 2 * tie->damping * sqrtf(tie->stiffness / inverse_mass) / at->seconds : 0;
  float share = damper / (tie->stiffness + damper);
  float compliance = 1 / tp_max((tie->stiffness + damper) * at->seconds * at->seconds, 1e-20f);
  tp_vec3 goal = tie->rest > 0 ? tp_scale(direction, tie->rest + share * (tp_length(before) - tie->rest))
                               : tp_scale(before, share);
  tie->shove = tp_add(tie->shove, correct(at, tp_add_scaled(tp_sub(now, goal), tie->shove, compliance), compliance));
}

void tp_ties_project(const tp_ties *ties, const tp_step_context *step, tp_motion *motion, uint32_t substep,
                     uint32_t round) {
  EACH_TIE(ties, tie) {
    if (!takes_part(tie)) continue;
    tying at = {.tie = tie, .motion = motion, .seconds = step->substep_seconds};
    find_far_end(&at, step, substep);
    if (round == 0) tie->shove = (tp_vec3){0};
    if (tie->stiffness > 0) pull_spring(&at);
    tp_vec3 now = span(&at);
    float length = tp_length(now);
    tie->length = tp_clamp(length, tie->shortest, tie->longest);
    if (length != tie->length) correct(&at, tp_scale(tp_normalize(now), length - tie->length), 0);
  }
}

bool tp_ties_share_rest(const tp_ties *ties, const tp_step_context *step) {
  bool kept = false;
  EACH_TIE(ties, tie) {
    if (tie->other) kept |= tp_point_sets_share_rest(tie->set, tie->other);
    bool was_ready = tie->set->ready_to_sleep;
    if (tie->body != TP_NONE) tp_point_set_heed_body(tie->set, step, tie->body);
    kept |= was_ready != tie->set->ready_to_sleep;
  }
  return kept;
}

void tp_ties_hold_bodies(const tp_ties *ties, const tp_step_context *step) {
  EACH_TIE(ties, tie) if (tie->body != TP_NONE) tp_point_set_hold_body(tie->set, step, tie->body);
}
