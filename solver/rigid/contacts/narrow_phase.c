#include "solver/rigid/contacts/narrow_phase.h"

#include "solver/core/cancel.h"
#include "solver/core/tolerances/collision.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/contact_graph.h"
#include "solver/rigid/contacts/following.h"
#include "solver/rigid/contacts/overlaps.h"
#include "solver/rigid/contacts/reuse.h"
#include "solver/rigid/contacts/seams.h"
#include "solver/rigid/contacts/stance.h"
#include "solver/rigid/contacts/warm_start.h"
#include "solver/rigid/pairs.h"
#include "solver/rigid/path.h"

typedef struct visit {
  const tp_step_context *step;
  tp_narrow_phase *narrow_phase;
  const tp_indices *pairs;
  tp_narrow_scope scope;
  uint32_t worker;
} visit;

void tp_narrow_phase_free(tp_narrow_phase *narrow_phase) {
  for (int i = 0; i < TP_MAX_WORKERS; i++) {
    TP_RELEASE(narrow_phase->notes[i]);
    TP_RELEASE(narrow_phase->begun[i]);
  }
  TP_RELEASE(narrow_phase->ranked);
  TP_RELEASE(narrow_phase->sensed);
}

static void note(const visit *at, tp_pair_note what) { TP_WORKER_PUSH(at->narrow_phase->notes[at->worker], what); }

// Along a rail or an edge the normal does not turn at all, which shows once the contact has borne a load for a pass.
static float curvature_after(const tp_contact *contact, const tp_manifold *manifold, bool flipped) {
  if (manifold->curvature <= 0 || contact->curvature <= 0 || !contact->was_loaded) return manifold->curvature;
  float sign = flipped ? -1 : 1;
  tp_vec3 then = tp_sub(contact->points[0].anchor_a, contact->points[0].anchor_b);
  tp_vec3 way = tp_add_scaled(then, tp_sub(manifold->points[0].anchor_a, manifold->points[0].anchor_b), -sign);
  float turn = tp_length(tp_add_scaled(contact->normal, manifold->normal, -sign));
  return tp_clamp(turn / tp_max(tp_length(way), FLT_MIN), FLT_MIN, manifold->curvature);
}

static inline __attribute__((always_inline)) tp_quat turned(const tp_body *body, float seconds) {
  if (seconds == 0 || body->solid->collider.spin_radius == 0 || tp_dot(body->spin, body->spin) == 0)
    return body->rotation;
  tp_vec3 half = tp_scale(body->spin, seconds / 2);
  return tp_quat_normalize(tp_quat_mul((tp_quat){half.x, half.y, half.z, 1}, body->rotation));
}

static uint8_t parts_of(const tp_manifold *manifold) { return (uint8_t)(manifold->part_a + 37 * manifold->part_b); }

static void set_points(tp_contact *contact, const tp_manifold *manifold, bool flipped) {
  contact->curvature = curvature_after(contact, manifold, flipped);
  tp_contact_take_points(contact, manifold, flipped);
  contact->lead = manifold->lead;
  contact->skin = manifold->skins[flipped];
  contact->parts = parts_of(manifold);
  contact->spread = (uint8_t)(manifold->spread * UINT8_MAX);
}

// Friction between two places that lie apart would turn the pair as a whole.
static void join_anchors(tp_contact *contact, const tp_body *a, const tp_body *b) {
  tp_vec3 offset = tp_narrow(tp_dsub(b->center, a->center));
  for (tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
    float depth = -tp_dot(tp_sub(tp_add(offset, point->anchor_b), point->anchor_a), contact->normal);
    if (!(depth > 0)) continue;
    point->anchor_a = tp_add_scaled(point->anchor_a, contact->normal, -depth / 2);
    point->anchor_b = tp_add_scaled(point->anchor_b, contact->normal, depth / 2);
  }
}

// `expected` is the least separation that the contact's motion has led to. Depth beyond that came from nowhere.
static void set_overlap(const visit *at, tp_contact *contact, float expected, float thickness) {
  float depth = -tp_contact_least_separation(contact);
  float sudden = depth - contact->overlap + tp_min(expected, 0);
  if (sudden > 0 && sudden > TP_SUDDEN_OVERLAP_SHARE * tp_overlap_scale(at->step, thickness)) {
    contact->overlap += sudden;
    note(at, (tp_pair_note){.what = TP_NOTE_OVERLAP});
  }
  if (contact->overlap == 0) return;
  const tp_body *b = tp_world_body(at->step->world, contact->b);
  if (b->kind == TP_BODY_DYNAMIC) join_anchors(contact, tp_world_body(at->step->world, contact->a), b);
  contact->overlap = tp_clamp(contact->overlap, 0, tp_max(depth, 0));
  for (tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
    if (point->separation < 0) point->separation = tp_min(point->separation + contact->overlap, 0);
}

static bool is_coated(const tp_body *a, const tp_body *b) {
  return a->solid->collider.coated || b->solid->collider.coated;
}

static tp_material coated_material(const tp_body *a, const tp_body *b, const tp_manifold *manifold, bool flipped) {
  tp_body_properties of_a = tp_body_properties_at(a, flipped ? manifold->part_b : manifold->part_a),
                     of_b = tp_body_properties_at(b, flipped ? manifold->part_a : manifold->part_b);
  return tp_properties_combine(&of_a, &of_b);
}

static void set_material(tp_contact *contact, const tp_body *a, const tp_body *b, const tp_manifold *manifold,
                         bool flipped) {
  tp_material material =
      is_coated(a, b) ? coated_material(a, b, manifold, flipped) : tp_properties_combine(a->properties, b->properties);
  contact->friction = material.friction;
  contact->static_friction = material.static_friction;
  contact->bounce = material.bounce;
  // The radius on which a body rolls is the height of its centre over the contact.
  float radius = fabsf(tp_dot(contact->points[0].anchor_a, contact->normal));
  if (b->kind == TP_BODY_DYNAMIC) radius = tp_min(radius, fabsf(tp_dot(contact->points[0].anchor_b, contact->normal)));
  contact->rolling_arm = tp_max(a->properties->rolling_friction, b->properties->rolling_friction) * radius;
}

// The unclaimed manifold that continues the contact, or `count`.
static uint32_t successor(const tp_contact *contact, const tp_manifold *manifolds, uint32_t count, uint32_t claimed,
                          bool flipped) {
  uint32_t best = count;
  float best_score = 0.8f;
  for (uint32_t i = 0; i < count; i++) {
    float score = tp_dot(manifolds[i].normal, contact->normal) * (flipped ? -1.0f : 1.0f);
    if (parts_of(&manifolds[i]) == contact->parts) score += 0.05f;
    if (claimed >> i & 1 || score <= best_score) continue;
    best = i;
    best_score = score;
  }
  return best;
}

static void update_contacts(const visit *at, uint32_t id, const tp_manifold *manifolds, uint32_t count) {
  tp_world *world = at->step->world;
  const tp_pair *pair = &world->pairs.items[id];
  bool flipped = tp_world_body(world, pair->bodies[0])->kind != TP_BODY_DYNAMIC;
  const tp_body *a = tp_world_body(world, pair->bodies[flipped]), *b = tp_world_body(world, pair->bodies[!flipped]);
  float thickness = tp_bodies_thickness(a, b);
  uint32_t claimed = 0;
  float lead = count && tp_cache_clearance(&pair->cache) > 0 ? manifolds->lead : 0;
  tp_quat rotation_a = turned(a, lead), rotation_b = turned(b, lead);
  for (uint32_t old = pair->first_contact; old != TP_NONE; old = world->contacts.items[old].next) {
    tp_contact *contact = &world->contacts.items[old];
    uint32_t i = successor(contact, manifolds, count, claimed, flipped);
    if (i == count) {
      note(at, (tp_pair_note){.what = TP_NOTE_END_CONTACT, .id = old});
      continue;
    }
    claimed |= 1u << i;
    uint8_t points_before = contact->point_count;
    float expected = tp_contact_least_separation(contact);
    set_points(contact, &manifolds[i], flipped);
    contact->rotation_a = rotation_a;
    contact->rotation_b = rotation_b;
    set_overlap(at, contact, expected, thickness);
    if (pair->stale || is_coated(a, b) || contact->rolling_arm > 0) set_material(contact, a, b, &manifolds[i], flipped);
    if (contact->point_count != points_before) world->active_buckets.items[contact->slot] = tp_contact_bucket(contact);
  }
  for (uint32_t i = 0; i < count; i++) {
    if (claimed >> i & 1) continue;
    tp_contact contact = {.a = pair->bodies[flipped], .b = pair->bodies[!flipped], .pair = id, .slot = i};
    set_points(&contact, &manifolds[i], flipped);
    contact.rotation_a = rotation_a;
    contact.rotation_b = rotation_b;
    set_overlap(at, &contact, 0, thickness);
    set_material(&contact, a, b, &manifolds[i], flipped);
    TP_WORKER_PUSH(at->narrow_phase->begun[at->worker], contact);
  }
}

// For bodies whose motion is known ahead: how fast they close where they touch within the seconds of `step`. That speed
// is -FLT_MAX if they do not.
static tp_pair_note foresee_touch(const tp_step_context *step, uint32_t id, const tp_body *a, const tp_body *b,
                                  const tp_manifold *manifolds, uint32_t count) {
  const tp_pair *pair = &step->world->pairs.items[id];
  float touch = tp_touching_gap(a, b);
  tp_pair_note found = {.id = id, .speed = -FLT_MAX};
  for (const tp_manifold *manifold = manifolds; manifold < manifolds + count; manifold++) {
    for (const tp_manifold_point *point = manifold->points; point < manifold->points + manifold->point_count; point++) {
      float speed =
          tp_dot(tp_sub(tp_body_surface_velocity(a, point->anchor_a), tp_body_surface_velocity(b, point->anchor_b)),
                 manifold->normal);
      float gap = point->separation - tp_max(speed, 0) * step->seconds;
      if (gap > (pair->touching ? 4 * touch : touch) || speed <= found.speed) continue;
      found.speed = speed;
      found.point =
          tp_dadd(a->center, tp_widen(tp_add_scaled(point->anchor_a, a->velocity, manifold->time * step->seconds)));
    }
  }
  return found;
}

// Returns whether the pair now touches.
static bool watch(const visit *at, tp_pair_note found, bool touched) {
  const tp_world *world = at->step->world;
  const tp_pair *pair = &world->pairs.items[found.id];
  const tp_body *a = tp_world_body(world, pair->bodies[0]), *b = tp_world_body(world, pair->bodies[1]);
  bool touching = found.speed > -FLT_MAX;
  found.speed = tp_max(found.speed, 0);
  found.what = touching ? TP_NOTE_TOUCH : TP_NOTE_PART;
  if (touching != touched) note(at, found);
  found.what = TP_NOTE_MEETING;
  if (touching && !pair->solid && (a->kind == TP_BODY_ARMED || b->kind == TP_BODY_ARMED)) note(at, found);
  return touching;
}

static bool may_rock(const tp_world *world, const tp_pair *pair) {
  for (uint32_t id = pair->first_contact; id != TP_NONE; id = world->contacts.items[id].next)
    if (world->contacts.items[id].was_loaded && tp_contact_may_rock(&world->contacts.items[id])) return true;
  return false;
}

// A surface has two sides, so a thin body that falls flat must not be collided as if its centre had gone through.
static float share_before_surface(const tp_step_context *step, const tp_pair *pair, const tp_body *a, tp_vec3 motion,
                                  float horizon) {
  float share = 1;
  for (uint32_t id = pair->first_contact; id != TP_NONE; id = step->world->contacts.items[id].next) {
    const tp_contact *contact = &step->world->contacts.items[id];
    float closing = fabsf(tp_dot(motion, contact->normal));
    float height = tp_dot(contact->points[0].anchor_a, contact->normal) - closing * step->step_seconds / horizon;
    share = tp_min(share, tp_max(height, a->solid->collider.inner_radius) / tp_max(2 * closing, FLT_MIN));
  }
  return share;
}

// A contact keeps its geometry for the pass. Taken at the start, that would lag behind a rocking body, and pump its
// swing up. So this moves the encounter toward the mean start of the substeps, and returns by how many seconds.
static float look_ahead(const tp_step_context *step, const tp_pair *pair, const tp_body *a, const tp_body *b,
                        float horizon, float turning, tp_encounter *encounter) {
  float substeps = tp_max(tp_max(a->division.substeps, b->division.substeps), (float)step->least_substeps);
  // A little beyond the mean, so that what error is left takes energy away.
  float middle = tp_max(0.5f - 0.45f * step->step_seconds / (substeps * horizon), 0);
  // A ball that only rolls would lose the edge that it is about to cross, before it bears on what comes next.
  float radius = tp_min(a->solid->collider.outer_radius, b->solid->collider.outer_radius);
  float farthest = tp_max(tp_min(TP_LOOK_AHEAD_SHARE * radius, 2 * turning), tp_bodies_margin(a, b) / 2);
  float share = tp_min(middle, farthest / tp_max(tp_length(encounter->motion) + turning, FLT_MIN));
  if (b->solid->concave && !b->solid->endless)
    share = tp_min(share, share_before_surface(step, pair, a, encounter->motion, horizon));
  float seconds = share * horizon;
  tp_vec3 way = b->solid->endless ? encounter->motion : tp_scale(tp_sub(b->velocity, a->velocity), horizon);
  encounter->rotation_a = turned(a, seconds);
  encounter->rotation_b = turned(b, seconds);
  encounter->offset = tp_add_scaled(encounter->offset, way, share);
  encounter->motion = tp_scale(encounter->motion, 1 - share);
  return seconds;
}

// Whether a jointed body runs ahead of a fast one, which would reach it if a limit or a brake stopped it in the pass.
static bool may_be_caught(const tp_body *leader, const tp_body *follower, float horizon) {
  if (!leader->joint_count || leader->kind != TP_BODY_DYNAMIC || follower->division.in_crowd) return false;
  float squared = tp_dot(follower->velocity, follower->velocity), margin = tp_bodies_margin(leader, follower);
  bool are_limbs = follower->joint_count && leader->joint_count + follower->joint_count > 2;
  tp_vec3 parting = tp_sub(leader->velocity, follower->velocity);
  return tp_dot(leader->velocity, follower->velocity) > 0 && squared * horizon * horizon > margin * margin &&
         (!are_limbs || tp_dot(parting, parting) > TP_CAUGHT_SPEED_SHARE * TP_CAUGHT_SPEED_SHARE * squared);
}

static uint32_t collide(const tp_step_context *step, tp_pair *pair, const tp_body *a, const tp_body *b,
                        tp_manifold *manifolds) {
  tp_encounter encounter = tp_bodies_encounter(a, b);
  encounter.simd = step->simd;
  // Where the encounter has a plane's origin, from where it really is.
  tp_vec3 slid = {0};
  float horizon = tp_min(tp_min(a->horizon, b->horizon), step->seconds);
  float turning = tp_body_turning_reach(a, horizon);
  tp_vec3 velocity = b->velocity;
  if (b->solid->concave) {
    // Only the part of a large, turning surface that is near a matters.
    velocity = tp_body_velocity_at(b, tp_narrow(tp_dsub(a->center, b->center)));
    turning += tp_min(tp_length(b->spin) * horizon, 1) * a->solid->collider.outer_radius;
    turning += tp_body_deforming_reach(b, horizon);
    slid = tp_narrow(tp_dsub(tp_dadd(a->center, tp_widen(encounter.offset)), b->center));
  } else {
    turning += tp_body_turning_reach(b, horizon);
  }
  encounter.motion = tp_scale(tp_sub(velocity, a->velocity), horizon);
  encounter.margin = tp_bodies_margin(a, b) + turning +
                     tp_max(tp_body_falling_reach(step, a, horizon), tp_body_falling_reach(step, b, horizon));
  bool b_leads = may_be_caught(b, a, horizon), may_stop = b_leads || may_be_caught(a, b, horizon);
  if (pair->first_contact == TP_NONE && !b->solid->concave && !may_stop &&
      tp_spheres_stay_clear(&encounter, &pair->cache))
    return 0;
  if (turning > tp_bodies_margin(a, b) && (encounter.a->part_count > 1 || encounter.b->part_count > 1)) {
    encounter.turn_a = tp_scale(a->spin, horizon);
    if (!b->solid->concave) encounter.turn_b = tp_scale(b->spin, horizon);
  }
  float ahead = may_rock(step->world, pair) ? look_ahead(step, pair, a, b, horizon, turning, &encounter) : 0;
  // Nothing in a crowd stands by itself.
  const tp_stance_source stance = {tp_pair_stance, &(tp_pressed_pair){step, pair}};
  encounter.stance = a->division.in_crowd || b->division.in_crowd ? NULL : &stance;
  tp_body_seams seams;
  encounter.neighbours = tp_body_seams_of(&seams, step->world, pair);
  uint32_t count = tp_collide(&encounter, &pair->cache, manifolds);
  if (!count && may_stop) {
    encounter.motion = tp_scale(b_leads ? tp_neg(a->velocity) : b->velocity, horizon - ahead);
    count = tp_collide(&encounter, &pair->cache, manifolds);
    tp_cache_set_clearance(&pair->cache, 0);
  }
  // A contact with a gap only guards against knocks, for which its geometry may be older.
  if (count)
    tp_cache_set_clearance(&pair->cache,
                           tp_min(tp_cache_clearance(&pair->cache) / 2, TP_GAP_DRIFT_SHARE * tp_bodies_margin(a, b)));
  if (ahead > 0) tp_cache_set_clearance(&pair->cache, 0);
  for (tp_manifold *manifold = manifolds; manifold < manifolds + count; manifold++) {
    manifold->lead = ahead;
    if (!b->solid->endless && ahead == 0) continue;
    float parting = tp_dot(tp_sub(b->velocity, a->velocity), manifold->normal);
    tp_vec3 of_a = tp_cross(manifold->normal, a->spin), of_b = tp_cross(manifold->normal, b->spin);
    for (tp_manifold_point *point = manifold->points; point < manifold->points + manifold->point_count; point++) {
      if (b->solid->endless) point->anchor_b = tp_add(point->anchor_b, slid);
      point->separation -= ahead * (parting + tp_dot(point->anchor_b, of_b) - tp_dot(point->anchor_a, of_a));
    }
  }
  return count;
}

static uint32_t steady_until(const tp_step_context *step, const tp_body *a, const tp_body *b, uint32_t tick) {
  uint32_t of_a = tp_body_steady_until(a, step->step_seconds, tick),
           of_b = tp_body_steady_until(b, step->step_seconds, tick);
  return of_a < of_b ? of_a : of_b;
}

// For bodies that change their velocities or turn far within the step: leg by leg, up to a touch that is fast enough.
// A ghost notices each coming and going.
static void watch_in_legs(const visit *at, uint32_t id, const tp_body *a, const tp_body *b, tp_manifold *manifolds) {
  const tp_step_context *step = at->step;
  bool senses =
      a->kind != TP_BODY_ARMED && b->kind != TP_BODY_ARMED && (a->kind == TP_BODY_GHOST || b->kind == TP_BODY_GHOST);
  bool touching = step->world->pairs.items[id].touching;
  float enough = tp_max(a->kind == TP_BODY_ARMED ? a->properties->trigger_speed : 0,
                        b->kind == TP_BODY_ARMED ? b->properties->trigger_speed : 0);
  tp_pair_note fastest = {.id = id, .speed = -FLT_MAX};
  tp_step_context leg = *step;
  for (uint32_t tick = 0, end = 0; tick < TP_STEP_TICKS && fastest.speed <= enough; tick = end) {
    end = steady_until(step, a, b, tick);
    leg.seconds = step->step_seconds * ((float)(end - tick) / TP_STEP_TICKS);
    tp_body then_a = tp_body_at_tick(a, step->step_seconds, tick),
            then_b = tp_body_at_tick(b, step->step_seconds, tick);
    uint32_t count = collide(&leg, &step->world->pairs.items[id], &then_a, &then_b, manifolds);
    tp_pair_note found = foresee_touch(&leg, id, &then_a, &then_b, manifolds, count);
    found.tick = senses ? tick : 0;
    if (senses)
      touching = watch(at, found, touching);
    else if (found.speed > fastest.speed)
      fastest = found;
  }
  if (!senses) watch(at, fastest, touching);
}

static bool is_simulated(const tp_world *world, uint32_t id) {
  return tp_world_body(world, id)->kind == TP_BODY_DYNAMIC && tp_world_is_awake(world, id);
}

static bool is_driven(const tp_world *world, uint32_t id) {
  return tp_world_body(world, id)->kind != TP_BODY_DYNAMIC && tp_world_is_awake(world, id);
}

static void update_pair(const visit *at, uint32_t id) {
  tp_world *world = at->step->world;
  tp_pair *pair = &world->pairs.items[id];
  const tp_body *a = tp_world_body(world, pair->bodies[0]), *b = tp_world_body(world, pair->bodies[1]);
  bool wanted = tp_box_overlaps(a->fat_bounds, b->fat_bounds) &&
                !tp_broad_phase_clears_plane(world, pair->bodies[0], pair->bodies[1]) &&
                (!pair->stale || tp_pair_is_wanted(world, pair->bodies[0], pair->bodies[1]));
  if (!wanted && !pair->links) {
    note(at, (tp_pair_note){.what = TP_NOTE_END_PAIR, .id = id});
    return;
  }
  bool in_crowd = a->division.in_crowd | b->division.in_crowd;
  if (in_crowd && pair->first_contact != TP_NONE ? wanted && tp_contacts_follow(at->step, pair)
                                                 : tp_pair_stays_clear(at->step, pair, a, b) && wanted)
    return;
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  bool near = wanted && !pair->shields && tp_box_overlaps(a->bounds, b->bounds) &&
              (!pair->links || tp_pair_is_wanted(world, pair->bodies[0], pair->bodies[1]));
  // Where a body is simulated, only the solve can tell what it touches.
  bool simulated = pair->solid || is_simulated(world, pair->bodies[0]) || is_simulated(world, pair->bodies[1]);
  bool foreseen = pair->watched && (!simulated || !near || at->scope == TP_NARROW_AT_REST);
  bool in_legs = foreseen && near && !simulated && at->scope != TP_NARROW_AT_REST && at->step->start == 0 &&
                 steady_until(at->step, a, b, 0) < TP_STEP_TICKS;
  const tp_crushing *crushing = a->properties == b->properties ? a->properties->crushing : NULL;
  bool collides =
      near && (pair->solid || foreseen) && !in_legs && (!crushing || crushing->sift(a, b, at->step->start, NULL, 1));
  uint32_t count = collides ? collide(at->step, pair, a, b, manifolds) : 0;
  // What is driven keeps no count of its drift.
  if (is_driven(world, pair->bodies[0]) || is_driven(world, pair->bodies[1])) tp_cache_set_clearance(&pair->cache, 0);
  if (count && in_crowd) tp_cache_set_clearance(&pair->cache, tp_following_allowance(a, b));
  if (count && crushing) count = crushing->sift(a, b, at->step->start, manifolds, count);
  if (in_legs)
    watch_in_legs(at, id, a, b, manifolds);
  else if (foreseen || (pair->touching && pair->solid && !count))
    watch(at, foresee_touch(at->step, id, a, b, manifolds, count), pair->touching);
  if (!pair->solid && near && (tp_body_is_held_cluster(a) || tp_body_is_held_cluster(b)))
    note(at, (tp_pair_note){.what = TP_NOTE_MEETING, .id = id});
  if (pair->watched && !foreseen && !pair->solid) note(at, (tp_pair_note){.what = TP_NOTE_SENSE, .id = id});
  if (pair->solid && (count || pair->first_contact != TP_NONE)) update_contacts(at, id, manifolds, count);
  if (pair->stale && !tp_world_is_awake(world, pair->bodies[0]) && !tp_world_is_awake(world, pair->bodies[1]))
    note(at, (tp_pair_note){.what = TP_NOTE_SETTLE, .id = id});
  pair->stale = false;
}

static bool is_due(const tp_world *world, const tp_pair *pair, tp_narrow_scope scope) {
  bool moved = world->moved.items[pair->bodies[0]] | world->moved.items[pair->bodies[1]];
  return pair->stale || (scope != TP_NARROW_STALE && ((pair->watched && !pair->solid) || (moved && !pair->shields)));
}

// gcc drops a call to a function that only prefetches.
static inline __attribute__((always_inline)) void prefetch(const tp_world *world, const tp_pair *pair) {
  for (int side = 0; side < 2; side++) {
    const tp_body *body = tp_world_body(world, pair->bodies[side]);
    __builtin_prefetch(body);
    __builtin_prefetch(&body->colors);
    __builtin_prefetch(&body->kind);
  }
  if (pair->first_contact != TP_NONE) tp_contact_prefetch(&world->contacts.items[pair->first_contact]);
}

// Whether only the fat bounds of a plain pair meet, as is so for most in a moving crowd. It then has nothing to do.
static inline bool is_idle(const tp_world *world, tp_pair *pair) {
  const tp_body *a = tp_world_body(world, pair->bodies[0]), *b = tp_world_body(world, pair->bodies[1]);
  bool is_plain = (pair->first_contact == TP_NONE) & !pair->stale & !pair->watched;
  bool idle = is_plain & tp_boxes_meet(&a->fat_bounds, &b->fat_bounds) & !tp_boxes_meet(&a->bounds, &b->bounds);
  // Its clearance would have to be kept up with the bodies' drift.
  tp_cache_keep_clearance(&pair->cache, !idle);
  return idle;
}

static uint32_t drop_idle(const tp_world *world, uint32_t *pairs, uint32_t count) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    pairs[kept] = pairs[i];
    kept += !is_idle(world, &world->pairs.items[pairs[i]]);
  }
  return kept;
}

// The pairs that are due are listed first, so that their memory can be fetched ahead.
static void update_pairs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  enum { ROUND = 256, AHEAD = 6, PAIRS_AHEAD = 16 };
  visit at = *(const visit *)context;
  at.worker = worker;
  const tp_world *world = at.step->world;
  while (begin < end && !tp_cancelled(end - begin < ROUND ? end - begin : ROUND)) {
    uint32_t due[ROUND], count = 0;
    for (; begin < end && count < ROUND; begin++) {
      if (begin + PAIRS_AHEAD < end) __builtin_prefetch(&world->pairs.items[at.pairs->items[begin + PAIRS_AHEAD]]);
      due[count] = at.pairs->items[begin];
      count += is_due(world, &world->pairs.items[due[count]], at.scope);
    }
    count = drop_idle(world, due, count);
    for (uint32_t i = 0; i < count && i < AHEAD; i++) prefetch(world, &world->pairs.items[due[i]]);
    for (uint32_t i = 0; i < count; i++) {
      if (i + AHEAD < count) prefetch(world, &world->pairs.items[due[i + AHEAD]]);
      if (!tp_pair_keeps_contact(at.step, &world->pairs.items[due[i]])) update_pair(&at, due[i]);
    }
  }
}

static void add_meetings(tp_world *world, const tp_pair_note *what) {
  const tp_pair *pair = &world->pairs.items[what->id];
  for (int side = 0; side < 2; side++) {
    const tp_body *body = tp_world_body(world, pair->bodies[side]), *by = tp_world_body(world, pair->bodies[!side]);
    bool is_struck = body->kind == TP_BODY_ARMED && what->speed > body->properties->trigger_speed;
    if (!is_struck && !(tp_body_is_held_cluster(body) && by->kind != TP_BODY_GHOST)) continue;
    tp_keyed_meeting meeting = {.body = pair->bodies[side], .by = pair->bodies[!side], body->order, by->order};
    world->out_of_memory |= !TP_PUSH(world->meetings, meeting);
  }
}

static void carry_out(tp_world *world, tp_narrow_phase *narrow_phase, const tp_pair_note *what) {
  switch (what->what) {
  case TP_NOTE_END_CONTACT: tp_contact_remove(world, what->id); break;
  case TP_NOTE_TOUCH:
  case TP_NOTE_PART:
    tp_pair_set_touching_later(world, what->id, what->what == TP_NOTE_TOUCH, what->speed, what->point, what->tick);
    break;
  case TP_NOTE_MEETING: add_meetings(world, what); break;
  case TP_NOTE_OVERLAP: world->overlaps = true; break;
  case TP_NOTE_SENSE: world->out_of_memory |= !TP_PUSH(narrow_phase->sensed, what->id); break;
  case TP_NOTE_SETTLE: tp_pair_settle(world, what->id); break;
  case TP_NOTE_END_PAIR: tp_pair_remove(world, what->id); break;
  }
}

tp_ranked_contact tp_rank_contact(const tp_world *world, const tp_contact *contact) {
  uint32_t rank = 0;
  for (uint32_t id = contact->next; id != TP_NONE; id = world->contacts.items[id].next) rank++;
  return (tp_ranked_contact){tp_world_body(world, contact->a)->order, tp_world_body(world, contact->b)->order, rank,
                             contact};
}

int tp_ranked_contact_compare(const void *left, const void *right) {
  const tp_ranked_contact *a = left, *b = right;
  if (a->order_a != b->order_a) return a->order_a < b->order_a ? -1 : 1;
  if (a->order_b != b->order_b) return a->order_b < b->order_b ? -1 : 1;
  return (a->rank > b->rank) - (a->rank < b->rank);
}

static void wake_if_asleep(tp_world *world, uint32_t id) {
  if (tp_world_body(world, id)->kind == TP_BODY_DYNAMIC && !tp_world_is_awake(world, id)) tp_world_wake(world, id);
}

// Colours decide the order of the solve, so they are handed out in the bodies' order.
static void begin_contacts(tp_world *world, tp_narrow_phase *narrow_phase, uint32_t workers) {
  narrow_phase->ranked.count = 0;
  for (uint32_t worker = 0; worker < workers; worker++) {
    for (uint32_t i = 0; i < narrow_phase->begun[worker].count; i++) {
      const tp_contact *contact = &narrow_phase->begun[worker].items[i];
      tp_ranked_contact ranked = {tp_world_body(world, contact->a)->order, tp_world_body(world, contact->b)->order,
                                  contact->slot, contact};
      world->out_of_memory |= !TP_PUSH(narrow_phase->ranked, ranked);
    }
    world->out_of_memory |= narrow_phase->begun[worker].failed;
    narrow_phase->begun[worker].count = 0;
    narrow_phase->begun[worker].failed = false;
  }
  if (!narrow_phase->ranked.count) return;
  qsort(narrow_phase->ranked.items, narrow_phase->ranked.count, sizeof(tp_ranked_contact), tp_ranked_contact_compare);
  for (uint32_t i = 0; i < narrow_phase->ranked.count; i++) {
    tp_contact contact = *narrow_phase->ranked.items[i].contact;
    contact.color = tp_contact_free_color(world, &contact);
    world->out_of_memory |= !tp_contact_add(world, &contact);
    wake_if_asleep(world, contact.a);
    wake_if_asleep(world, contact.b);
  }
}

void tp_narrow_phase_update(const tp_step_context *step, tp_narrow_phase *narrow_phase, const tp_indices *pairs,
                            tp_narrow_scope scope) {
  tp_world *world = step->world;
  // One pair of compounds may take as long as hundreds of others.
  uint32_t grain = pairs->count < 32 * 256 ? 16 + pairs->count / 32 : 256;
  tp_parallel_for(step->tasks, update_pairs, &(visit){step, narrow_phase, pairs, scope, 0}, pairs->count, grain);
  for (uint32_t worker = 0; worker < step->tasks->width; worker++) {
    for (uint32_t i = 0; i < narrow_phase->notes[worker].count; i++)
      carry_out(world, narrow_phase, &narrow_phase->notes[worker].items[i]);
    world->out_of_memory |= narrow_phase->notes[worker].failed;
    narrow_phase->notes[worker].count = 0;
    narrow_phase->notes[worker].failed = false;
  }
  begin_contacts(world, narrow_phase, step->tasks->width);
}
