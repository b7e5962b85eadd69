#include "solver/core/trigonometry.h"
#include "solver/geometry/mesh_builder.h"
#include "solver/geometry/primitives.h"
#include "solver/types/chain/chain.h"

enum { STEPS_PER_END = 7, RING_STEPS = 2 * STEPS_PER_END, WIRE_STEPS = 6 };

// The shortest rotation between two unit vectors.
static tp_dquat rotation_between(tp_dvec3 from, tp_dvec3 to) {
  tp_dvec3 axis = tp_dcross(from, to);
  double real = 1 + tp_ddot(from, to);
  if (real < 1e-12) axis = tp_dperpendicular(from);
  return tp_dquat_normalize((tp_dquat){axis.x, axis.y, axis.z, real});
}

static uint32_t before(uint32_t link) { return link - (link > 0); }
static uint32_t after(const tp_point_set *set, uint32_t link) { return link + (link + 1 < set->count); }

static tp_dvec3 chord_at(const tp_point_set *set, uint32_t link) {
  return tp_dsub(set->positions[after(set, link)], set->positions[before(link)]);
}

// A frame is carried down the chain without twisting, from that of the object.
void tp_chain_orient(tp_chain_object *chain) {
  const tp_object *object = &chain->point_object.object;
  const tp_point_set *set = &chain->point_object.set;
  const tp_dvec3 up = {0, 1, 0};
  tp_dquat twist = tp_dquat_from_turn(tp_dscale(up, tp_chain_parameters_of(chain)->twist));
  tp_dquat frame = tp_dquat_mul(tp_timeline_pose(object, tp_context_time(object->scene)).rotation,
                                rotation_between(up, tp_chain_model_of(chain)->heading));
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 along = tp_dnormalize(chord_at(set, i));
    frame = tp_dquat_normalize(tp_dquat_mul(rotation_between(tp_drotate(frame, up), along), frame));
    chain->rotations.items[i] = tp_quat_narrow(i & 1 ? tp_dquat_mul(frame, twist) : frame);
  }
}

static tp_dvec3 spin_at(const tp_chain_object *chain, uint32_t link) {
  const tp_point_set *set = &chain->point_object.set;
  tp_dvec3 chord = chord_at(set, link),
           swing = tp_widen(tp_sub(set->velocities[after(set, link)], set->velocities[before(link)]));
  double rate = chain->point_object.object.parameters->enabled / tp_dmax(tp_ddot(chord, chord), 1e-12);
  return tp_dscale(tp_dcross(chord, swing), rate);
}

void tp_chain_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values) {
  const tp_chain_object *chain = (const tp_chain_object *)object;
  if (channel == TP_CHANNEL_ROTATION)
    for (uint32_t i = 0; i < count; i++) ((tp_dquat *)values)[i] = tp_quat_widen(chain->rotations.items[first + i]);
  else if (channel == TP_CHANNEL_ANGULAR_VELOCITY)
    for (uint32_t i = 0; i < count; i++) ((tp_dvec3 *)values)[i] = spin_at(chain, first + i);
  else
    tp_point_object_read(object, channel, first, count, values);
}

// A ring of wire in the XY plane, just long enough to hook into its neighbours.
static tp_mesh *link_mesh(double spacing, double radius, tp_error *error) {
  double wire = 0.3 * radius, bend = radius - wire, straight = tp_dmax(spacing / 2 + wire - bend, 1e-3 * radius);
  tp_mesh_builder builder = {0};
  for (uint32_t i = 0; i < RING_STEPS; i++) {
    uint32_t lower = i >= STEPS_PER_END;
    double angle = TP_PI * (i - lower) / (STEPS_PER_END - 1);
    for (uint32_t j = 0; j < WIRE_STEPS; j++) {
      double around = 2 * TP_PI * j / WIRE_STEPS, out = bend + wire * tp_cos(around);
      tp_builder_point(&builder, (tp_dvec3){out * tp_cos(angle), out * tp_sin(angle) + (lower ? -straight : straight),
                                            wire * tp_sin(around)});
      for (uint32_t corner = 0; corner < 4; corner++)
        tp_builder_corner(&builder,
                          (i + (corner == 1 || corner == 2)) % RING_STEPS * WIRE_STEPS + (j + corner / 2) % WIRE_STEPS);
      tp_builder_face(&builder);
    }
  }
  return tp_builder_finish(&builder, error);
}

bool tp_chain_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error) {
  const tp_chain_object *chain = (const tp_chain_object *)object;
  double spacing = tp_chain_model_of(chain)->spacing, radius = chain->point_object.set.radius;
  tp_mesh *mesh =
      kind == TP_GEOMETRY_RENDER ? link_mesh(spacing, radius, error) : tp_mesh_capsule(radius, spacing, error);
  return tp_geometry_of_one_mesh(geometry, mesh, object->element_count, error);
}
