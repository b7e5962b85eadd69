// Moves the limbs, and measures their joints. The measures are those of rows/measure.c.
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/tree/lanes.h"

TP_INLINE_ALWAYS tp_lanes3 unrotate(const tp_quats *q, tp_lanes3 v) {
  return tp_rotate3(&(tp_quats){q->axis, -q->w}, v);
}

// Turns a rotation about one of its own axes, under a vector that stays put in the world. The parts of both come in
// their cyclic order from that axis on. The rotation is no unit afterwards.
TP_INLINE_ALWAYS void turn_under(tp_lanes angle, tp_lanes *const q[4], tp_lanes *first, tp_lanes *second) {
  tp_lanes t = tp_half_tangent((tp_lanes3){.x = angle}).x, inverse = 1 / (1 + t * t);
  tp_lanes x = *q[0], y = *q[1], z = *q[2], w = *q[3], a = *first, b = *second;
  *q[0] = x + w * t;
  *q[1] = y + z * t;
  *q[2] = z - y * t;
  *q[3] = w - x * t;
  tp_lanes cosine = (1 - t * t) * inverse, sine = 2 * t * inverse;
  *first = cosine * a + sine * b;
  *second = cosine * b - sine * a;
}

// Free motion that keeps the angular momentum exactly, as in direct/nodes.c.
void TP_KERNEL(tp_tree_coast)(tp_tree_lanes *tree) {
  float seconds = tree->step->substep_seconds;
  for (tp_limb_lanes *limb = tree->limbs; limb < tree->limbs + tree->shape->count; limb++) {
    tp_limb_top top = tree->shape->tops[limb - tree->limbs];
    if (top == TP_TOP_WORLD) continue;
    const tp_limb_place *now = &limb->places[tree->now];
    tp_limb_place *next = &limb->places[!tree->now];
    tp_lanes3 m = tp_scale3(unrotate(&now->rotation, limb->velocity.angular), tp_splat(seconds));
    m.x *= limb->own.ratios[0];
    m.z *= limb->own.ratios[1];
    tp_quats q = now->turn;
    tp_lanes *const about_x[4] = {&q.axis.x, &q.axis.y, &q.axis.z, &q.w};
    tp_lanes twisting = limb->own.twisting;
    if (top == TP_TOP_ANY) {
      twisting *= 0.5f;
      turn_under(m.x * twisting, about_x, &m.y, &m.z);
      turn_under(m.z * (1 / limb->own.ratios[1] - 1), (tp_lanes *const[]){&q.axis.z, &q.axis.x, &q.axis.y, &q.w}, &m.x,
                 &m.y);
    }
    turn_under(m.x * twisting, about_x, &m.y, &m.z);
    q = tp_quats_mul(&q, &(tp_quats){tp_half_tangent(m), tp_splat(1)});
    tp_lanes inverse = 1 / tp_lanes_sqrt(tp_dot3(q.axis, q.axis) + q.w * q.w);
    next->turn = q = (tp_quats){tp_scale3(q.axis, inverse), q.w * inverse};
    next->rotation = tp_quats_mul(&limb->first_rotation, &q);
    next->shift = tp_add_scaled3(now->shift, limb->velocity.linear, tp_splat(seconds));
  }
}

typedef struct axes {
  tp_lanes3 x, y, z;
} axes;

TP_INLINE_ALWAYS axes axes_of(const tp_quats *q) {
  tp_lanes3 a = q->axis, twice = tp_add3(a, a), square = tp_mul3(a, twice), w = tp_scale3(twice, q->w);
  tp_lanes xy = a.x * twice.y, xz = a.x * twice.z, yz = a.y * twice.z;
  return (axes){{1 - square.y - square.z, xy + w.z, xz - w.y},
                {xy - w.z, 1 - square.x - square.z, yz + w.x},
                {xz + w.y, yz - w.x, 1 - square.x - square.y}};
}

TP_INLINE_ALWAYS void find_frames(tp_limb_lanes *limb, const tp_limb_place *parent, const tp_limb_place *own) {
  tp_quats frames[2] = {tp_quats_mul(&parent->rotation, &limb->own.frames[TP_PARENT]),
                        tp_quats_mul(&own->rotation, &limb->own.frames[TP_CHILD])};
  limb->frame = frames[TP_PARENT];
  limb->relative = tp_quats_between(frames);
}

// Half of e × q e for the axis e, which lies in the frame's XZ plane.
TP_INLINE_ALWAYS tp_lanes3 half_swing(const tp_quats *q) {
  return (tp_lanes3){q->axis.y * q->axis.z + q->w * q->axis.x, tp_splat(0), q->w * q->axis.z - q->axis.x * q->axis.y};
}

TP_INLINE_ALWAYS void measure_locks(tp_limb_kind kind, tp_limb_lanes *limb, const tp_limb_place *parent,
                                    tp_limb_place *own) {
  own->arm = tp_rotate3(&own->rotation, limb->own.arms[TP_CHILD]);
  own->lever = tp_add3(tp_add3(limb->apart, tp_sub3(own->shift, parent->shift)), own->arm);
  own->error.linear = tp_sub3(own->lever, tp_rotate3(&parent->rotation, limb->own.arms[TP_PARENT]));
  if (kind == TP_LIMB_BALL) return;
  find_frames(limb, parent, own);
  const tp_quats *q = &limb->relative;
  tp_lanes3 tilt = kind == TP_LIMB_HINGE
                       ? tp_scale3(half_swing(q), tp_splat(2))
                       : tp_scale3(q->axis, tp_select(tp_less(q->w, tp_splat(0)), tp_splat(-2), tp_splat(2)));
  own->error.angular = tp_rotate3(&limb->frame, tilt);
  if (kind != TP_LIMB_SLIDER) return;
  tp_lanes3 axis = axes_of(&limb->frame).y;
  limb->value = tp_dot3(own->error.linear, axis);
  own->error.linear = tp_sub_scaled3(own->error.linear, axis, limb->value);
}

void TP_KERNEL(tp_tree_measure_locks)(tp_tree_lanes *tree) {
  for (uint32_t i = 1, next = !tree->now; i < tree->shape->count; i++) {
    tp_limb_lanes *limb = &tree->limbs[i];
    TP_FOR_KIND(tree->shape->kinds[i], measure_locks, limb, &tree->limbs[tree->shape->parents[i]].places[next],
                &limb->places[next]);
  }
}

// What is past a limit is taken back as fast as a lock's error is.
TP_INLINE_ALWAYS tp_lanes rate_to_limit(const tp_step_context *step, tp_lanes room) {
  float mending = 1 / tp_max(step->substep_seconds, step->stiffness_seconds);
  return room * tp_select(tp_positive(room), tp_splat(1 / step->substep_seconds), tp_splat(mending));
}

TP_INLINE_ALWAYS void measure_freedoms(tp_limb_kind kind, tp_limb_lanes *limb, const tp_limb_place *parent,
                                       const tp_limb_place *own, const tp_step_context *step) {
  if (kind == TP_LIMB_FIXED) return;
  if (kind == TP_LIMB_BALL) find_frames(limb, parent, own);
  const tp_quats *q = &limb->relative;
  axes frame = axes_of(&limb->frame);
  if (kind != TP_LIMB_SLIDER) limb->value = tp_unwrap(2 * tp_lanes_atan2(q->axis.y, q->w), limb->value);
  tp_limit_lanes *limit = &limb->limits[TP_FREEDOM_TWIST];
  limit->lowest = -rate_to_limit(step, limb->value - limb->own.low);
  limit->highest = rate_to_limit(step, limb->own.high - limb->value);
  limb->freedoms[TP_FREEDOM_TWIST].axis = frame.y;
  if (kind != TP_LIMB_BALL) return;
  // These are of half the cone's angle. The twist's axis lies halfway between those of the two frames.
  tp_lanes cosine = tp_lanes_sqrt(q->w * q->w + q->axis.y * q->axis.y);
  tp_lanes sine = tp_lanes_sqrt(q->axis.x * q->axis.x + q->axis.z * q->axis.z);
  limit->lowest *= cosine;
  limit->highest *= cosine;
  tp_lanes3 swing = half_swing(q);
  tp_lanes inverse = tp_invert(sine * cosine);
  tp_mask swings = tp_less(tp_splat(TP_TREE_LEAST_SWING), sine * cosine);
  tp_lanes x = tp_select(swings, swing.x * inverse, tp_splat(1)), z = tp_keep(swings, swing.z * inverse);
  tp_lanes3 outward = tp_sub_scaled3(tp_scale3(frame.z, x), frame.x, z);
  limb->freedoms[TP_FREEDOM_TWIST].axis = tp_add_scaled3(tp_scale3(frame.y, cosine), outward, sine);
  limb->freedoms[TP_FREEDOM_CONE].axis = tp_add_scaled3(tp_scale3(frame.x, x), frame.z, z);
  limb->freedoms[TP_MOST_FREEDOMS - 1].axis = tp_sub_scaled3(tp_scale3(outward, cosine), frame.y, sine);
  limb->limits[TP_FREEDOM_CONE].lowest = tp_splat(-TP_JOINT_ENDLESS);
  limb->limits[TP_FREEDOM_CONE].highest = rate_to_limit(step, limb->own.cone - 2 * tp_lanes_atan2(sine, cosine));
}

TP_INLINE_ALWAYS tp_lanes33 inertia_at(const tp_quats *rotation, tp_lanes3 moments) {
  axes own = axes_of(rotation);
  tp_lanes3 a = own.x, b = own.z, c = tp_scale3(a, moments.x - moments.y), d = tp_scale3(b, moments.z - moments.y);
  // Rounding in the length of the axis would else come off the least moment, by a share of the middle one.
  tp_lanes middle = moments.y * tp_dot3(a, a);
  return (tp_lanes33){middle + (a.x * c.x + b.x * d.x),
                      middle + (a.y * c.y + b.y * d.y),
                      middle + (a.z * c.z + b.z * d.z),
                      a.x * c.y + b.x * d.y,
                      a.x * c.z + b.x * d.z,
                      a.y * c.z + b.y * d.z};
}

void TP_KERNEL(tp_tree_move_on)(tp_tree_lanes *tree) {
  uint32_t now = tree->now = !tree->now;
  tree->is_factored = false;
  for (uint32_t i = 0; i < tree->shape->count; i++) {
    tp_limb_lanes *limb = &tree->limbs[i];
    const tp_limb_place *own = &limb->places[now], *parent = &tree->limbs[tree->shape->parents[i]].places[now];
    limb->inertia = inertia_at(&own->rotation, limb->own.moments);
    if (!i) continue;
    limb->reach = tp_sub3(own->lever, parent->arm);
    TP_FOR_KIND(tree->shape->kinds[i], measure_freedoms, limb, parent, own, tree->step);
  }
}
