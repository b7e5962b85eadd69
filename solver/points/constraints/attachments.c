#include "solver/points/constraints/attachments.h"

#include "solver/linear/symmetric.h"

#define EACH_ATTACHMENT(attachments, attachment) \
  for (tp_attachment *attachment = (attachments)->items; attachment < (attachments)->items + (attachments)->count; \
       attachment++)

static bool far_end_moves(const tp_attachment *attachment, const tp_world *world) {
  if (attachment->other) return tp_point_set_moves(attachment->other);
  return tp_dot(attachment->anchor_motion, attachment->anchor_motion) > 0 ||
         (attachment->body != TP_NONE && tp_world_is_awake(world, attachment->body));
}

static bool rouse(tp_point_set *set, tp_world *world) {
  if (!set || !set->asleep || !set->rest_steps) return false;
  tp_point_set_wake(set, world);
  return true;
}

bool tp_attachments_rouse(const tp_attachments *attachments, tp_world *world) {
  bool woke = false;
  EACH_ATTACHMENT(attachments, attachment) {
    if (far_end_moves(attachment, world)) woke |= rouse(attachment->set, world);
    if (!tp_point_set_moves(attachment->set)) continue;
    woke |= rouse(attachment->other, world);
    if (attachment->body != TP_NONE && tp_world_body(world, attachment->body)->kind == TP_BODY_DYNAMIC &&
        !tp_world_is_awake(world, attachment->body))
      tp_world_wake(world, attachment->body);
  }
  return woke;
}

static bool is_whole(const tp_attachment *attachment) {
  return attachment->set->listed && (!attachment->other || attachment->other->listed) &&
         !(attachment->set->flags[attachment->point] & TP_POINT_ABSENT);
}

static void exempt(const tp_attachment *attachment) {
  for (int32_t i = 0; !attachment->collides && i <= abs(attachment->sunken); i++)
    attachment->set->attached_bodies[attachment->sunken < 0 ? attachment->point - i : attachment->point + i] =
        attachment->other ? TP_ATTACHED_TO_SET : attachment->body;
}

void tp_attachments_exempt(const tp_attachments *attachments) {
  EACH_ATTACHMENT(attachments, attachment) if (is_whole(attachment)) exempt(attachment);
}

void tp_attachments_activate(const tp_attachments *attachments, const tp_step_context *step) {
  EACH_ATTACHMENT(attachments, attachment) {
    if (!is_whole(attachment) || (!attachment->set->active && !far_end_moves(attachment, step->world))) continue;
    tp_point_set_activate(attachment->set, step);
    if (attachment->other) tp_point_set_activate(attachment->other, step);
    exempt(attachment);
    attachment->impulse = (tp_vec3){0};
  }
}

static tp_vec3 place_on_other(const tp_attachment *attachment, const tp_point_row *rows) {
  tp_vec3 a = rows[attachment->corners[0]].at, b = rows[attachment->corners[1]].at, c = rows[attachment->corners[2]].at;
  tp_vec3 place = tp_add(tp_mat3_apply((tp_mat3){a, b, c}, attachment->weights),
                         tp_point_set_offset(attachment->set, attachment->other));
  return tp_add_scaled(place, tp_normalize(tp_cross(tp_sub(b, a), tp_sub(c, a))), attachment->height);
}

typedef struct tying {
  tp_attachment *attachment;
  tp_motion *motion;
  float seconds;
  tp_handle handle;
  tp_vec3 before, ahead; // the far end at the start of the division, and at its end but for the handle's stride
} tying;

static void fetch_ends(const tp_attachment *attachment) {
  tp_point_fetch(attachment->set, attachment->point);
  for (int i = 0; attachment->other && i < 3; i++) tp_point_fetch(attachment->other, attachment->corners[i]);
}

static void find_far_end(tying *at, const tp_point_division *division) {
  const tp_attachment *attachment = at->attachment;
  const tp_step_context *step = &division->step;
  fetch_ends(attachment);
  if (attachment->other) {
    at->before = place_on_other(attachment, attachment->other->previous);
    return;
  }
  tp_vec3 stride = tp_scale(attachment->anchor_motion, 1 / (float)step->substeps);
  tp_dvec3 anchor = tp_dadd_scaled(attachment->anchor, tp_widen(stride), division->index);
  if (attachment->body == TP_NONE) {
    at->before = tp_narrow(tp_dsub(anchor, attachment->set->origin));
  } else {
    tp_transform frame = tp_body_frame(step->world, at->motion, attachment->body, attachment->set->origin);
    tp_vec3 local = tp_narrow(tp_dsub(anchor, tp_world_body(step->world, attachment->body)->solid->center));
    at->handle = (tp_handle){step->world->slots.items[attachment->body], tp_rotate(frame.rotation, local)};
    at->before = tp_add(frame.position, at->handle.arm);
    stride = tp_rotate(frame.rotation, stride);
  }
  at->ahead = tp_add(at->before, stride);
}

static tp_vec3 far_place(const tying *at) {
  return at->attachment->other ? place_on_other(at->attachment, at->attachment->other->rows)
                               : tp_add(at->ahead, tp_handle_stride(at->handle, at->motion, at->seconds));
}

// From the far end to the point.
static tp_vec3 span(const tying *at) {
  return tp_sub(at->attachment->set->rows[at->attachment->point].at, far_place(at));
}

static bool takes_part(const tp_attachment *attachment) {
  return is_whole(attachment) && attachment->set->active && (!attachment->other || attachment->other->active);
}

bool tp_attachment_far_end(tp_attachment *attachment, const tp_point_division *division, tp_far_end *far) {
  if (!takes_part(attachment)) return false;
  tying at = {.attachment = attachment, .motion = division->motion, .seconds = division->step.substep_seconds};
  find_far_end(&at, division);
  *far = (tp_far_end){at.before, far_place(&at), .handle = at.handle};
  far->stride = attachment->other
                    ? tp_sub(far->after, at.before)
                    : tp_add(tp_sub(at.ahead, at.before), tp_handle_stride(at.handle, at.motion, at.seconds));
  return true;
}

static float inverse_mass_along(const tying *at, tp_vec3 direction) {
  const tp_attachment *attachment = at->attachment;
  float inverse_mass =
      attachment->set->rows[attachment->point].inverse_mass + tp_handle_inverse_mass(at->handle, at->motion, direction);
  for (int i = 0; attachment->other && i < 3; i++) {
    float weight = tp_component(attachment->weights, i);
    inverse_mass += weight * (attachment->other->carrier ? 1 : weight) *
                    attachment->other->rows[attachment->corners[i]].inverse_mass;
  }
  return inverse_mass;
}

// C = x − the far end. Takes the shove s = −C / (w + α), where w is the inverse mass of both ends along C, and returns
// it (Müller and others, "Detailed rigid body simulation with extended position based dynamics", 2020).
static tp_vec3 correct(const tying *at, tp_vec3 error, float compliance) {
  tp_attachment *attachment = at->attachment;
  float inverse_mass = inverse_mass_along(at, tp_normalize(error));
  if (!(inverse_mass > 0)) return (tp_vec3){0};
  tp_vec3 shove = tp_scale(error, -1 / (inverse_mass + compliance));
  tp_point_shove(attachment->set, attachment->point, shove);
  for (int i = 0; attachment->other && i < 3; i++)
    tp_point_shove(attachment->other, attachment->corners[i], tp_scale(shove, -tp_component(attachment->weights, i)));
  fetch_ends(attachment);
  tp_handle_shove(at->handle, at->motion, tp_neg(shove), at->seconds);
  attachment->impulse = tp_add_scaled(attachment->impulse, shove, 1 / at->seconds);
  return shove;
}

// f = −k (l − rest) − c (l − l₀) / h, with c = 2 ζ √(k / w): the damper is a second spring, to the length l₀ at the
// start of the division.
static void pull_spring(const tying *at) {
  tp_attachment *attachment = at->attachment;
  tp_vec3 now = span(at), direction = tp_normalize(now),
          before = tp_sub(attachment->set->previous[attachment->point].at, at->before);
  float inverse_mass = inverse_mass_along(at, direction);
  float damper =
      inverse_mass > 0 ? 2 * attachment->damping * sqrtf(attachment->stiffness / inverse_mass) / at->seconds : 0;
  float share = damper / (attachment->stiffness + damper);
  float compliance = 1 / tp_max((attachment->stiffness + damper) * at->seconds * at->seconds, 1e-20f);
  tp_vec3 goal = attachment->rest > 0
                     ? tp_scale(direction, attachment->rest + share * (tp_length(before) - attachment->rest))
                     : tp_scale(before, share);
  attachment->shove = tp_add(attachment->shove,
                             correct(at, tp_add_scaled(tp_sub(now, goal), attachment->shove, compliance), compliance));
}

// The same for a rigid tie to a body that yields, in all three directions at once.
static void close_tie(const tying *at, tp_vec3 error) {
  tp_attachment *attachment = at->attachment;
  const tp_solver_body *body = &at->motion->solver_bodies.items[at->handle.slot];
  float own = attachment->set->rows[attachment->point].inverse_mass;
  tp_vec3 columns[3];
  for (int i = 0; i < 3; i++) {
    tp_vec3 axis = {i == 0, i == 1, i == 2};
    tp_vec3 turn = tp_mat3_apply(tp_solver_body_inverse_inertia(body), tp_cross(at->handle.arm, axis));
    columns[i] = tp_add_scaled(tp_add(tp_mul(body->inverse_mass, axis), tp_cross(turn, at->handle.arm)), axis, own);
  }
  tp_symmetric give = {columns[0].x, columns[1].y, columns[2].z, columns[0].y, columns[0].z, columns[1].z};
  tp_dvec3 solved;
  if (!(own > 0) || !tp_symmetric_solve(give, tp_widen(tp_neg(error)), &solved)) {
    correct(at, error, 0);
    return;
  }
  tp_vec3 shove = tp_narrow(solved);
  tp_point_shove(attachment->set, attachment->point, shove);
  fetch_ends(attachment);
  tp_handle_shove(at->handle, at->motion, tp_neg(shove), at->seconds);
  attachment->impulse = tp_add_scaled(attachment->impulse, shove, 1 / at->seconds);
}

// Whether the points that are tied to it together weigh on the body's turning nearly as much as it does itself.
static bool is_to_light_body(const tp_attachments *all, const tp_attachment *attachment,
                             const tp_point_division *division) {
  const tp_world *world = division->step.world;
  if (all->count < 2 || attachment->body == TP_NONE || !world->slots.items[attachment->body]) return false;
  const tp_body *body = tp_world_body(world, attachment->body);
  if (body->kind != TP_BODY_DYNAMIC) return false;
  tp_vec3 arm = tp_narrow(tp_dsub(attachment->anchor, body->solid->center));
  const tp_solver_body *solver_body = &division->motion->solver_bodies.items[world->slots.items[attachment->body]];
  tp_mat3 turning = tp_solver_body_inverse_inertia(solver_body);
  float give = 1 / (float)body->mass + tp_dot(arm, arm) * (turning.x.x + turning.y.y + turning.z.z) / 3;
  return 2 * give * (float)all->count > attachment->set->rows[attachment->point].inverse_mass;
}

static void project(tp_attachment *attachment, const tp_point_division *division, bool light) {
  tying at = {.attachment = attachment, .motion = division->motion, .seconds = division->step.substep_seconds};
  find_far_end(&at, division);
  if (attachment->stiffness > 0) pull_spring(&at);
  tp_vec3 now = span(&at);
  float length = tp_length(now);
  attachment->length = tp_clamp(length, attachment->shortest, attachment->longest);
  if (length == attachment->length) return;
  if (attachment->longest == 0 && light)
    close_tie(&at, now);
  else
    correct(&at, tp_scale(tp_normalize(now), length - attachment->length), 0);
}

// Many ties to a light body do not converge. What a pass in one order leaves of their errors would grow from division
// to division, but not if it is taken back again, which makes it symmetric.
void tp_attachments_project(const tp_attachments *attachments, const tp_point_division *division, uint32_t round) {
  EACH_ATTACHMENT(attachments, attachment) {
    if (round == 0) attachment->shove = (tp_vec3){0};
    if (takes_part(attachment)) project(attachment, division, is_to_light_body(attachments, attachment, division));
  }
  for (uint32_t i = attachments->count; attachments->count > 1 && i-- > 0;) {
    tp_attachment *attachment = &attachments->items[i];
    if (takes_part(attachment) && is_to_light_body(attachments, attachment, division))
      project(attachment, division, true);
  }
}

bool tp_attachments_share_rest(const tp_attachments *attachments, const tp_step_context *step) {
  bool kept = false;
  EACH_ATTACHMENT(attachments, attachment) {
    if (attachment->other) kept |= tp_point_sets_share_rest(attachment->set, attachment->other);
    bool was_ready = attachment->set->ready_to_sleep;
    if (attachment->body != TP_NONE) tp_point_set_heed_body(attachment->set, step, attachment->body);
    kept |= was_ready != attachment->set->ready_to_sleep;
  }
  return kept;
}

void tp_attachments_hold_bodies(const tp_attachments *attachments, const tp_step_context *step) {
  EACH_ATTACHMENT(attachments, attachment)
  if (attachment->body != TP_NONE) tp_point_set_hold_body(attachment->set, step, attachment->body);
}
