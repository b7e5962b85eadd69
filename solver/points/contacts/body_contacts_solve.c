#include "solver/points/contacts/body_contacts.h"
#include "solver/points/contacts/probe.h"

#include "solver/core/cancel.h"
#include <string.h>

// Contacts come in runs on one piece, which is placed once for each.
typedef struct measuring {
  const tp_step_context *step;
  const tp_motion *motion;
  const tp_point_division *division;
  tp_measurement measurement;
  tp_body_simplex *simplices;
  const tp_body_contact *framed, *placed;
  tp_transform frame;
  tp_mat3 axes;
  tp_convex piece;
} measuring;

static void frame_body(measuring *at, const tp_body_contact *contact) {
  if (at->framed && at->framed->body == contact->body) return;
  at->framed = contact;
  at->placed = NULL;
  at->frame = tp_body_frame(at->step->world, at->motion, contact->body, contact->set->origin);
  at->axes = tp_mat3_from_quat(at->frame.rotation);
}

// The gap at the predicted places is the truer one, unless the feature has gone into the piece or through it.
static void probe_again(measuring *at, tp_body_contact *contact, tp_vec3 normal, tp_vec3 stride, tp_vec3 swollen) {
  const tp_point_set *set = contact->set;
  const tp_part *part = &tp_world_body(at->step->world, contact->body)->solid->collider.parts[contact->part];
  if (contact->sunken || (part->kind == TP_PART_PLANE && !tp_world_is_awake(at->step->world, contact->body))) return;
  if (!at->placed || at->placed->part != contact->part || at->placed->triangle != contact->triangle)
    tp_probe_place(&at->piece, part, contact->triangle, at->frame);
  at->placed = contact;
  tp_gap gap =
      tp_probe(&at->piece, set->rows, contact->feature, tp_neg(tp_add(stride, swollen)), set->radius, FLT_MAX / 2);
  // A particle that would end beneath a triangle's neighbour finds a plane that it starts behind, and that draws it
  // under.
  tp_vec3 start = tp_sub(set->previous[contact->feature.corners[0]].at, swollen);
  bool behind = set->loose && part->kind == TP_PART_SURFACE && tp_dot(tp_sub(start, gap.point), gap.normal) < 0;
  bool wrenched =
      tp_feature_is_wrenched(set, contact->feature, TP_WRENCHED_SHARE * (set->radius + at->piece.inner_radius));
  if (behind || wrenched || !(gap.separation > -0.9f * set->radius && tp_dot(gap.normal, normal) > 0.3f))
    gap = tp_probe(&at->piece, set->previous, contact->feature, tp_neg(swollen), set->radius, FLT_MAX / 2);
  contact->local_normal = tp_mat3_apply_transposed(at->axes, gap.normal);
  contact->local_point = tp_mat3_apply_transposed(at->axes, tp_sub(gap.point, at->frame.position));
  memcpy(contact->weights, gap.weights, sizeof gap.weights);
}

static const tp_body_simplex *place_simplex(const measuring *at, const tp_body_contact *contact) {
  tp_body_simplex *simplex = &at->simplices[contact->simplex - 1];
  if (simplex->division == at->division->index) return simplex;
  simplex->division = at->division->index;
  float seconds = (float)simplex->division * at->step->substep_seconds;
  for (int i = 0; i < 3; i++)
    simplex->placed[i] = tp_add_scaled(tp_add(at->frame.position, tp_mat3_apply(at->axes, simplex->corners[i])),
                                       simplex->swells[i], seconds);
  return simplex;
}

// Likewise for a simplex. Returns whether it may hold the feature.
static bool probe_simplex_again(const measuring *at, tp_body_contact *contact, tp_vec3 normal, tp_vec3 stride) {
  if (contact->sunken) return true;
  const tp_point_set *set = contact->set;
  const tp_body_simplex *simplex = place_simplex(at, contact);
  float own[3];
  tp_gap gap = tp_probe_simplex(simplex, set->rows, contact->feature, tp_neg(stride), set->radius, own);
  if (!(gap.separation > -0.9f * set->radius && tp_dot(gap.normal, normal) > 0.3f))
    gap = tp_probe_simplex(simplex, set->previous, contact->feature, (tp_vec3){0}, set->radius, own);
  // What was pressed through goes back.
  if (tp_dot(gap.normal, normal) < -0.9f && gap.separation < set->radius) {
    gap.normal = tp_neg(gap.normal);
    gap.point = tp_add_scaled(gap.point, gap.normal, 2 * simplex->skin);
  }
  tp_vec3 local_normal = tp_mat3_apply_transposed(at->axes, gap.normal);
  if (tp_dot(local_normal, simplex->outward) < 0 || tp_dot(local_normal, local_normal) == 0) return false;
  contact->swell = tp_weighted_sum(simplex->swells, own);
  tp_vec3 point = tp_add_scaled(gap.point, contact->swell, -(float)at->division->index * at->step->substep_seconds);
  contact->local_normal = local_normal;
  contact->local_point = tp_mat3_apply_transposed(at->axes, tp_sub(point, at->frame.position));
  memcpy(contact->weights, gap.weights, sizeof gap.weights);
  // An edge's end is a corner, which has its own contact with any triangle.
  return simplex->count != 2 || set->skin.line_count || (own[0] > 0 && own[1] > 0);
}

// How far the place on the body has come since the start of the step.
static tp_vec3 shift_of(tp_handle handle, const tp_motion *motion) {
  const tp_twist *shift = &motion->shifts[handle.slot];
  return tp_add(shift->linear, tp_cross(shift->angular, handle.arm));
}

// A contact's plane at the start of the division, and how far that moves in it.
typedef struct moving_plane {
  tp_handle handle;
  tp_vec3 normal, point;
  tp_vec3 swell, swollen; // by deforming: in this division, and before it
  tp_vec3 stride;         // in all
} moving_plane;

// A deforming body keeps its shape for the whole step, so the points are moved against it.
static inline moving_plane plane_of(const measuring *at, const tp_body_contact *contact) {
  moving_plane plane = {{at->step->world->slots.items[contact->body], tp_mat3_apply(at->axes, contact->local_point)},
                        tp_mat3_apply(at->axes, contact->local_normal),
                        .swell = tp_scale(contact->swell, at->step->substep_seconds)};
  plane.swollen = tp_scale(plane.swell, (float)at->division->index);
  plane.point = tp_add(tp_add(at->frame.position, plane.handle.arm), plane.swollen);
  plane.stride = tp_add(tp_handle_stride(plane.handle, at->motion, at->step->substep_seconds), plane.swell);
  return plane;
}

// Whether no corner can come to the plane before it is next measured. If so, it notes when that need be.
static inline bool stays_clear(const measuring *at, tp_body_contact *contact, const moving_plane *plane) {
  const tp_point_set *set = contact->set;
  tp_vec3 tilting = tp_cross(at->motion->velocities[plane->handle.slot].angular, plane->normal);
  float least = FLT_MAX, closing = 0;
  for (uint32_t i = 0; i < contact->feature.count; i++) {
    tp_vec3 start = set->previous[contact->feature.corners[i]].at, over = tp_sub(start, plane->point);
    float rise = tp_dot(tp_sub(tp_sub(set->rows[contact->feature.corners[i]].at, start), plane->stride), plane->normal);
    least = tp_min(least, tp_dot(over, plane->normal) + tp_min(rise, rise * at->measurement.divisions));
    closing = tp_max(closing, fabsf(tp_dot(over, tilting)) * at->step->substep_seconds - rise);
  }
  float room = least - set->radius - tp_measurement_margin(set, at->measurement);
  if (room > 0) contact->due = tp_measurement_due(set, at->division, room, closing);
  return room > 0;
}

// A body's own contacts move it after the points have. Where those cannot give way, making that up at once would throw
// it, and what it bears.
static inline float felt_gap(float gap, const tp_point_set *set, bool on_load_path, const tp_point_division *division) {
  if (on_load_path && gap < 0) gap = tp_max(TP_HELD_RECOVERY * gap, gap + tp_overlap_left(-gap, division, 1));
  return tp_felt_gap(gap, set->rounding);
}

// A cylinder's rim is costly to measure, and only wide faces rock on it.
static bool is_round(const measuring *at, const tp_body_contact *contact) {
  const tp_part *part = &tp_world_body(at->step->world, contact->body)->solid->collider.parts[contact->part];
  if (contact->simplex || part->kind != TP_PART_CYLINDER)
    return !contact->simplex && (part->kind == TP_PART_SPHERE || part->kind == TP_PART_CAPSULE);
  const uint32_t *corners = contact->feature.corners;
  float width = tp_length(tp_sub(contact->set->rows[corners[1]].at, contact->set->rows[corners[0]].at));
  float slope = fabsf(tp_unrotate(part->pose.rotation, contact->local_normal).y);
  return slope < 0.01f || (slope < TP_FOOTING_COSINE && width > TP_ROCKING_WIDTH * part->radius);
}

// A small body that stretches the faces around it sinks a little into them in each division, and so does a thin one
// that they whip round. Eased, that would add up until it is through.
static float deepest_overlap(const measuring *at, const tp_body_contact *contact) {
  const tp_point_set *set = contact->set;
  const tp_body *body = tp_world_body(at->step->world, contact->body);
  if (contact->on_load_path || contact->sunken || !set->skin.triangle_count) return FLT_MAX;
  float size = body->kind == TP_BODY_DYNAMIC ? body->solid->collider.outer_radius : FLT_MAX;
  if (set->body_contacts.speed > TP_WHIPPING_SPEED && !set->carrier && !body->solid->endless)
    size = tp_min(size, body->solid->collider.inner_radius);
  return tp_max(TP_DEEPEST_BODY * (set->radius + size), contact->overlap);
}

// A place on a turning body goes round, and its stride only along the tangent. This is by how much more the two differ,
// along the surface, in each division. What followed the strides would creep outward.
static tp_vec3 curving_of(tp_handle handle, tp_vec3 normal, const tp_point_division *division) {
  tp_vec3 turn = tp_scale(division->motion->velocities[handle.slot].angular, division->step.substep_seconds);
  tp_vec3 inward = tp_cross(turn, tp_cross(turn, handle.arm));
  return tp_add_scaled(inward, normal, -tp_dot(inward, normal));
}

// Returns whether the contact needs a press.
static bool measure(measuring *at, tp_body_contact *contacts, uint32_t index, tp_body_press *press) {
  tp_body_contact *contact = &contacts[index];
  const tp_point_set *set = contact->set;
  tp_feature feature = contact->feature;
  if (feature.count == 1 && set->rows[feature.corners[0]].inverse_mass == 0 &&
      !tp_world_is_awake(at->step->world, contact->body))
    return false;
  frame_body(at, contact);
  tp_feature_fetch(set, feature);
  moving_plane plane = plane_of(at, contact);
  if (stays_clear(at, contact, &plane)) return false;
  if (!contact->simplex)
    probe_again(at, contact, plane.normal, plane.stride, plane.swollen);
  else if (!probe_simplex_again(at, contact, plane.normal, plane.stride))
    return false;
  // A corner has a contact of its own, though a small body's corners need theirs too.
  const float *weights = contact->weights;
  float nearest = tp_max(weights[0], tp_max(weights[1], weights[2]));
  if (feature.count > 1 && nearest > (contact->simplex ? 0.9999f : 0.98f)) return false;
  plane = plane_of(at, contact);
  if (contact->simplex && stays_clear(at, contact, &plane)) return false;
  tp_handle handle = plane.handle;
  tp_vec3 start = tp_feature_place(set->previous, feature, weights), normal = plane.normal, swell = plane.swell;
  float gap = tp_dot(tp_sub(start, plane.point), normal) - set->radius;
  if (contact->rides) swell = tp_add_scaled(swell, curving_of(handle, normal, at->division), 0.5f);
  tp_easing easing =
      tp_overlap_easing(contact->overlap, tp_max(gap, -deepest_overlap(at, contact)), at->division, at->measurement);
  *press =
      (tp_body_press){feature,
                      {weights[0], weights[1], weights[2]},
                      handle,
                      normal,
                      swell,
                      .level = tp_dot(tp_sub(start, shift_of(handle, at->motion)), normal) - (gap + easing.allowed),
                      .rising = tp_dot(swell, normal) + easing.pace,
                      .gap = felt_gap(gap + easing.allowed, set, contact->on_load_path, at->division),
                      .on_load_path = contact->on_load_path,
                      .rolls = feature.count == 3 && is_round(at, contact),
                      .rides = contact->rides,
                      .contact = index,
                      .inverse_mass = tp_feature_inverse_mass(set, feature, weights),
                      .friction = contact->friction};
  return press->inverse_mass + tp_handle_inverse_mass(handle, at->motion, normal) > 0;
}

static inline tp_vec3 way_of(const tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  tp_vec3 way = tp_sub(tp_feature_move(set, press->feature, press->weights), press->swell);
  if (!press->handle.slot) return way;
  return tp_sub(way, tp_handle_stride(press->handle, division->motion, division->step.substep_seconds));
}

tp_vec3 tp_body_press_way(const tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  return way_of(press, set, division);
}

// Most presses hold one point against something still. They have a short way through what follows, which takes a whole
// row at once.
static inline bool is_plain(const tp_body_press *press, const tp_point_set *set) {
  return press->feature.count == 1 && !press->handle.slot && set->moves;
}

// The fourth number is 0.
static inline tp_four load(const tp_vec3 *vector) {
  tp_four four;
  memcpy(&four, vector, sizeof four);
  return (tp_four)((tp_four_flags)four & (tp_four_flags){-1, -1, -1, 0});
}

static inline float dot(tp_four a, tp_four b) {
  tp_four products = a * b;
  return products[0] + products[1] + products[2];
}

static inline tp_four plain_way(const tp_body_press *press, const tp_point_set *set) {
  return load(&set->moves[press->feature.corners[0]].at) - load(&press->swell);
}

// Returns whether its plane still serves. One that was measured from afar stands in the way of what only passes by.
static bool renew(tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  bool plain = is_plain(press, set);
  float rise = plain ? dot(plain_way(press, set), load(&press->normal)) : 0;
  tp_vec3 start =
      plain ? set->previous[press->feature.corners[0]].at : tp_feature_start(set, press->feature, press->weights);
  if (press->handle.slot) start = tp_sub(start, shift_of(press->handle, division->motion));
  if (press->rides) press->swell = tp_add(press->swell, curving_of(press->handle, press->normal, division));
  press->level += press->rising;
  press->gap = felt_gap(tp_dot(start, press->normal) - press->level, set, press->on_load_path, division);
  press->proven |= press->push > 0;
  press->push = 0;
  press->traction = (tp_vec3){0};
  press->settled = false;
  if (plain) return press->proven | (press->gap + rise >= 0);
  return press->proven || press->gap + tp_dot(way_of(press, set, division), press->normal) >= 0;
}

void tp_body_contacts_measure(tp_body_contacts *contacts, tp_point_set *set, const tp_point_division *division) {
  tp_contact_range *range = &set->body_contacts;
  if (!range->count || tp_cancelled(range->acting)) return;
  tp_body_contact *found = contacts->found.items + range->first;
  tp_body_press *presses = tp_body_presses(contacts, set);
  measuring at;
  at.step = &division->step;
  at.motion = division->motion;
  at.division = division;
  at.framed = at.placed = NULL;
  at.simplices = contacts->simplices.items;
  // A taut chain rocks on planes that lag behind it, and gains energy by that.
  bool taut = set->skin.line_count && set->demand.iterates && set->demand.rate > 0;
  if (tp_measurement_is_due(set, range, division, &at.measurement) || taut) {
    range->acting = 0;
    for (uint32_t i = 0; i < range->count; i++)
      if (found[i].due <= division->index) range->acting += measure(&at, found, i, &presses[range->acting]);
    return;
  }
  // So does a face that lies on something round, though only so much as keeps it from coming to rest.
  bool slow = range->speed * tp_turn_seconds(division, 1) < 2 * set->radius;
  for (tp_body_press *press = presses; press < presses + range->acting; press++) {
    bool rolls = slow && press->rolls && press->push > 0;
    if ((!rolls && renew(press, set, division)) || measure(&at, found, press->contact, press)) continue;
    press->gap = FLT_MAX / 4;
    press->level = -press->gap;
  }
}

static float inverse_mass_along(const tp_body_press *press, const tp_motion *motion, tp_vec3 direction) {
  return press->inverse_mass + (press->handle.slot ? tp_handle_inverse_mass(press->handle, motion, direction) : 0);
}

// C = gap + n·u ≥ 0, where u is the feature's way over the surface in this division (Müller and others, 2020):
//   λ ← max(0, λ − C / w),   τ ← τ − (u − n n·u) / w, cut to |τ| ≤ μ λ.
void tp_body_press_project(tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  tp_motion *motion = division->motion;
  tp_vec3 way = way_of(press, set, division);
  float gap = press->gap + tp_dot(way, press->normal);
  if (gap >= 0 && press->push == 0) return;
  float push = tp_max(0, press->push - gap / inverse_mass_along(press, motion, press->normal));
  tp_vec3 shove = tp_scale(press->normal, push - press->push);
  tp_vec3 slip = tp_add_scaled(way, press->normal, -tp_dot(way, press->normal));
  press->push = push;
  float inverse_mass = inverse_mass_along(press, motion, press->handle.slot ? tp_normalize(slip) : slip);
  if (inverse_mass > 0 && !press->settled)
    shove = tp_add(shove, tp_traction_add(&press->traction, tp_scale(slip, -1 / inverse_mass), press->friction * push));
  tp_feature_shove(set, press->feature, press->weights, shove);
  tp_handle_shove(press->handle, motion, tp_neg(shove), division->step.substep_seconds);
}

static inline void project_plain(tp_body_press *press, const tp_point_set *set) {
  tp_four way = plain_way(press, set), normal = load(&press->normal);
  float rise = dot(way, normal), gap = press->gap + rise, before = press->push;
  if (gap >= 0 && before == 0) return;
  float mass = 1 / press->inverse_mass;
  press->push = tp_max(0, before - gap * mass);
  tp_four shove = normal * (press->push - before);
  if (!press->settled) {
    tp_four borne = load(&press->traction), traction = borne - (way - normal * rise) * mass;
    float square = dot(traction, traction), limit = press->friction * press->push;
    if (square > limit * limit) traction *= limit / sqrtf(square);
    press->traction = tp_four_vector(traction);
    shove += traction - borne;
  }
  tp_shove_row(set, press->feature.corners[0], shove);
}

void tp_body_contacts_project(tp_body_contacts *contacts, const tp_point_set *set, const tp_point_division *division) {
  tp_body_press *presses = tp_body_presses(contacts, set);
  if (!presses) return;
  for (tp_body_press *press = presses, *end = presses + set->body_contacts.acting; press < end; press++) {
    if (is_plain(press, set))
      project_plain(press, set);
    else
      tp_body_press_project(press, set, division);
  }
}

void tp_body_contacts_keep_sides(tp_body_contacts *contacts, const tp_point_set *set,
                                 const tp_point_division *division) {
  tp_body_press *presses = tp_body_presses(contacts, set);
  for (tp_body_press *press = presses; press < presses + set->body_contacts.acting; press++) {
    if (press->gap + tp_dot(way_of(press, set, division), press->normal) > -TP_CROSSING_DEPTH * set->radius) continue;
    const tp_body_contact *contact = &contacts->found.items[set->body_contacts.first + press->contact];
    const tp_body *body = tp_world_body(division->step.world, contact->body);
    if (body->solid->collider.parts[contact->part].kind == TP_PART_SURFACE) tp_body_press_project(press, set, division);
  }
}
