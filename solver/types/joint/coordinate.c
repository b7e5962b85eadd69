#include "solver/types/joint/coordinate.h"

#include "solver/core/assert.h"
#include "solver/rigid/joints/rows/measure.h"
#include "solver/types/joint/rows.h"

uint32_t tp_joint_channels(const tp_object *object) {
  int kind = tp_joint_object_parameters((const tp_joint_object *)object)->kind;
  bool has_one = kind == TP_JOINT_HINGE || kind == TP_JOINT_SLIDER || kind == TP_JOINT_DISTANCE;
  return has_one ? 1U << TP_CHANNEL_COORDINATE | 1U << TP_CHANNEL_RATE : 0;
}

uint64_t tp_joint_moved(const tp_object *object) {
  const tp_joint_object *joint_object = (const tp_joint_object *)object;
  uint64_t moved = object->stamps.moved;
  for (int end = 0; end < 2 && tp_joint_channels(object); end++) {
    const tp_object *target = joint_object->targets[end];
    if (target && target->stamps.moved > moved) moved = target->stamps.moved;
  }
  return moved;
}

// Where an end's frame is, and how it moves there.
typedef struct end_motion {
  tp_pose frame;
  tp_dvec3 velocity, spin;
} end_motion;

static end_motion motion_of(const tp_joint_object *joint_object, int end) {
  const tp_object *target = joint_object->targets[end];
  end_motion motion = {.frame = joint_object->anchors.frames[end]};
  if (!target) return motion;
  uint32_t element = tp_joint_object_element(joint_object, end);
  motion.frame = tp_pose_mul(tp_object_element_pose(target, element), motion.frame);
  motion.frame.rotation = tp_dquat_normalize(motion.frame.rotation);
  if (tp_joint_object_holds_point(joint_object, end)) {
    double velocity[3];
    tp_object_read(target, TP_CHANNEL_VELOCITY, element, 1, velocity);
    motion.velocity = (tp_dvec3){velocity[0], velocity[1], velocity[2]};
    return motion;
  }
  uint32_t id = tp_operations(target)->body(target, element);
  if (id == TP_NONE) return motion;
  const tp_body *body = tp_world_body(&target->scene->world, id);
  motion.spin = tp_widen(body->spin);
  motion.velocity =
      tp_dadd(tp_widen(body->velocity), tp_dcross(motion.spin, tp_dsub(motion.frame.position, body->center)));
  return motion;
}

// The same from the solver's own joint, which is quicker. False unless each end is a dynamic body or the world.
static bool find_motions(const tp_joint *joint, const tp_world *world, end_motion motions[2]) {
  for (int side = 0; side < 2; side++) {
    const tp_joint_end *end = &joint->ends[side];
    motions[side] = (end_motion){.frame = {end->anchor, end->rotation}};
    if (end->body == TP_NONE) continue;
    const tp_body *body = tp_world_body(world, end->body);
    if (body->kind != TP_BODY_DYNAMIC) return false;
    tp_dquat rotation = tp_dquat_normalize(tp_quat_widen(body->rotation));
    tp_dvec3 arm = tp_drotate(rotation, tp_joint_arm(end, world)), spin = tp_widen(body->spin);
    motions[side] = (end_motion){{tp_dadd(body->center, arm), tp_dquat_mul(rotation, end->rotation)},
                                 tp_dadd(tp_widen(body->velocity), tp_dcross(spin, arm)),
                                 spin};
  }
  return true;
}

void tp_joint_read_freedom(const tp_object *object, double *coordinate, double *rate) {
  TP_ASSERT(tp_joint_channels(object));
  const tp_joint_object *joint_object = (const tp_joint_object *)object;
  *coordinate = *rate = 0;
  if (!joint_object->anchored || !joint_object->targets[TP_A]) return;
  int kind = tp_joint_object_parameters(joint_object)->kind;
  tp_joint_form form = {.measure = TP_MEASURE_DISTANCE, .axis = TP_JOINT_AXIS};
  if (kind == TP_JOINT_HINGE) form.measure = TP_MEASURE_TWIST;
  if (kind == TP_JOINT_SLIDER) form.measure = TP_MEASURE_OFFSET;
  double angles[3] = {[TP_JOINT_AXIS] = joint_object->anchors.angles[TP_JOINT_AXIS]};
  if (kind == TP_JOINT_HINGE) tp_joint_object_note_angles(joint_object, angles);

  end_motion motions[2];
  const end_motion *base = &motions[TP_BASE], *mover = &motions[TP_MOVER];
  if (!joint_object->linked || !find_motions(&joint_object->joint, &object->scene->world, motions)) {
    motions[TP_BASE] = motion_of(joint_object, TP_B);
    motions[TP_MOVER] = motion_of(joint_object, TP_A);
  }
  tp_joint_frames frames = {.gap = tp_dsub(mover->frame.position, base->frame.position),
                            .base = base->frame.rotation,
                            .relative = tp_dquat_mul(tp_dquat_inverse(base->frame.rotation), mover->frame.rotation)};
  tp_jacobian jacobian;
  double last = angles[TP_JOINT_AXIS], value = tp_joint_measure_row(&frames, form, last, &jacobian);
  if (joint_object->listed) value = tp_joint_recount_turns(&joint_object->joint, form, value, last);
  if (isfinite(value)) *coordinate = value;
  value = tp_ddot(jacobian.linear, tp_dsub(mover->velocity, base->velocity)) +
          tp_ddot(jacobian.angular[TP_MOVER], mover->spin) - tp_ddot(jacobian.angular[TP_BASE], base->spin);
  if (isfinite(value)) *rate = value;
}

void tp_joint_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values) {
  TP_ASSERT(first + count <= 1 && (tp_joint_channels(object) >> channel & 1));
  if (count == 0) return;
  double coordinate, rate;
  tp_joint_read_freedom(object, &coordinate, &rate);
  *values = channel == TP_CHANNEL_RATE ? rate : coordinate;
}
