// The materials, filters, motions and joints of KHR_physics_rigid_bodies, as parameters.
#include "server/assets/gltf_import.h"
#include "solver/core/trigonometry.h"

#include <stdio.h>

static const char *const axis_names[] = {"x", "y", "z"};

static void write_combine(tp_members *object, const char *key, tp_gltf_value given) {
  static const char *const theirs[] = {"average", "minimum", "maximum", "multiply", NULL};
  static const char *const ours[] = {"average", "min", "max", "multiply"};
  if (given.value) tp_write_text(tp_key(object, key), ours[tp_gltf_choice(given, theirs, 0)]);
}

void tp_gltf_write_material(tp_members *object, tp_gltf_value collider) {
  tp_gltf_value material = tp_gltf_shared(tp_gltf_get(collider, "physicsMaterial"), "physicsMaterials");
  if (!material.value) return;
  tp_write_real(tp_key(object, "friction"), tp_gltf_real(tp_gltf_get(material, "dynamicFriction"), 0.6));
  tp_write_real(tp_key(object, "static_friction"), tp_gltf_real(tp_gltf_get(material, "staticFriction"), 0.6));
  tp_write_real(tp_key(object, "bounce"), tp_dmin(tp_gltf_real(tp_gltf_get(material, "restitution"), 0), 1));
  write_combine(object, "friction_combine", tp_gltf_get(material, "frictionCombine"));
  write_combine(object, "bounce_combine", tp_gltf_get(material, "restitutionCombine"));
}

static bool lists_any(tp_gltf_value list, tp_gltf_value systems) {
  uint32_t count = tp_gltf_count(list), wanted = tp_gltf_count(systems);
  for (uint32_t i = 0; i < wanted && tp_gltf_spend(list.gltf, 1 + count / 8.0); i++)
    for (uint32_t at = 0; at < count; at++)
      if (tp_value_equal(tp_value_at(list.value, at), tp_value_at(systems.value, i))) return true;
  return false;
}

// One system in common is enough. The extension's text asks for all, but its own samples need this.
static bool accepts(tp_gltf_value filter, tp_gltf_value other) {
  tp_gltf_value systems = tp_gltf_get(other, "collisionSystems"), allowed = tp_gltf_get(filter, "collideWithSystems");
  return !tp_gltf_count(systems) || ((!allowed.value || lists_any(allowed, systems)) &&
                                     !lists_any(tp_gltf_get(filter, "notCollideWithSystems"), systems));
}

static void write_layer(tp_buffer *out, uint32_t filter) {
  char name[24];
  (void)snprintf(name, sizeof name, "filter %u", filter);
  tp_write_text(out, filter == TP_NONE ? "unfiltered" : name);
}

// Each filter is a layer, which lists the layers that it accepts.
void tp_gltf_write_filter(tp_members *object, tp_gltf_value collider) {
  tp_gltf_value filters = tp_gltf_get(tp_gltf_root_extension(collider.gltf, TP_GLTF_PHYSICS), "collisionFilters");
  uint32_t count = tp_gltf_count(filters), own = tp_gltf_index(tp_gltf_get(collider, "collisionFilter"), count),
           accepted = 1;
  if (count) write_layer(tp_key(object, "layer"), own);
  if (own == TP_NONE) return;
  size_t mark = tp_write_begin_list(tp_key(object, "collides_with"));
  write_layer(object->out, TP_NONE);
  for (uint32_t other = 0; other < count && tp_gltf_spend(collider.gltf, 5); other++)
    if (accepts(tp_gltf_at(filters, own), tp_gltf_at(filters, other))) write_layer(object->out, other), accepted++;
  tp_write_end(object->out, mark, accepted);
}

static tp_dvec3 read_velocity(tp_gltf *gltf, uint32_t node, const char *key) {
  tp_dvec3 own = tp_gltf_vector(tp_gltf_get(tp_gltf_physics(gltf, node, "motion"), key), (tp_dvec3){0});
  return tp_drotate(tp_gltf_world_pose(gltf, node).rotation, tp_dmul(own, tp_affine_signs(&gltf->nodes[node].world)));
}

static void write_inertia(tp_members *object, tp_gltf_value motion, double share) {
  if (!tp_gltf_get(motion, "inertiaDiagonal").value) return;
  double turn[] = {0, 0, 0, 1};
  tp_gltf_reals(tp_gltf_get(motion, "inertiaOrientation"), turn, 4);
  tp_members inertia = tp_members_begin(tp_key(object, "inertia"));
  tp_write_vector(tp_key(&inertia, "moments"),
                  tp_dscale(tp_gltf_vector(tp_gltf_get(motion, "inertiaDiagonal"), (tp_dvec3){0}), share));
  tp_write_reals(tp_key(&inertia, "rotation"), turn, 4);
  tp_members_end(&inertia);
}

void tp_gltf_write_motion(tp_gltf *gltf, tp_members *object, uint32_t node, double share, tp_pose pose) {
  tp_gltf_value motion = tp_gltf_physics(gltf, node, "motion"), center = tp_gltf_get(motion, "centerOfMass");
  double mass = tp_gltf_real(tp_gltf_get(motion, "mass"), NAN);
  if (mass == 0) { // which stands for infinity
    tp_members lock = tp_members_begin(tp_key(object, "lock"));
    tp_write_list(tp_key(&lock, "position"), 3);
    for (int axis = 0; axis < 3; axis++) tp_write_text(object->out, axis_names[axis]);
    tp_members_end(&lock);
  } else if (!isnan(mass)) {
    tp_write_real(tp_key(object, "mass"), mass * share);
  }
  tp_affine frame = tp_affine_relative(pose, &gltf->nodes[node].world);
  if (center.value)
    tp_write_vector(tp_key(object, "center_of_mass"), tp_affine_point(&frame, tp_gltf_vector(center, (tp_dvec3){0})));
  write_inertia(object, motion, share);
  tp_members_copy(object, "gravity_scale", tp_gltf_get(motion, "gravityFactor"));
  tp_dvec3 linear = read_velocity(gltf, node, "linearVelocity"), angular = read_velocity(gltf, node, "angularVelocity");
  if (tp_dlength(linear) > 0) tp_write_vector(tp_key(object, "initial_velocity"), linear);
  if (tp_dlength(angular) > 0) tp_write_vector(tp_key(object, "initial_angular_velocity"), angular);
}

static tp_buffer *begin_key(tp_buffer *out, double time) {
  tp_write_map(out, 2);
  tp_write_real_member(out, "time", time);
  tp_write_text(out, "value");
  return out;
}

void tp_gltf_write_drift(tp_gltf *gltf, tp_members *object, uint32_t node, tp_pose pose) {
  static const double distance = 1e5, longest = 1e8; // farther than a scene's usual extent, or three years
  tp_dvec3 linear = read_velocity(gltf, node, "linearVelocity"), angular = read_velocity(gltf, node, "angularVelocity");
  bool moves = tp_dlength(linear) > 0, spins = tp_dlength(angular) > 2 * TP_PI / longest;
  if (!moves && !spins) return;
  tp_members keys = tp_members_begin(tp_key(object, "keys"));
  if (moves) tp_write_list(tp_key(&keys, "position"), 2);
  for (int i = 0; moves && i < 2; i++) {
    double time = i * tp_dmin(distance / tp_dlength(linear), longest);
    tp_write_vector(begin_key(keys.out, time), tp_dadd_scaled(pose.position, linear, time));
  }
  if (spins) tp_write_list(tp_key(&keys, "rotation"), 4);
  for (int third = 0; spins && third <= 3; third++) {
    double time = third * 2 * TP_PI / 3 / tp_dlength(angular);
    tp_write_rotation(begin_key(keys.out, time),
                      tp_dquat_mul(tp_dquat_from_turn(tp_dscale(angular, time)), pose.rotation));
  }
  tp_members_end(&keys);
  if (spins) tp_write_list(tp_key(object, "loop"), 1), tp_write_text(object->out, "rotation");
}

static void write_axis(tp_buffer *out, tp_gltf_value given) {
  uint32_t axis = tp_gltf_index(tp_gltf_required(given), 3);
  tp_write_text(out, axis < 3 ? axis_names[axis] : "");
}

static void write_limit(tp_members *limit, tp_gltf_value given) {
  bool linear = tp_gltf_get(given, "linearAxes").value;
  tp_gltf_value axes = tp_gltf_required(tp_gltf_get(given, linear ? "linearAxes" : "angularAxes"));
  tp_write_list(tp_key(limit, linear ? "linear" : "angular"), tp_gltf_count(axes));
  for (uint32_t i = 0; i < tp_gltf_count(axes) && tp_gltf_spend(given.gltf, 1); i++)
    write_axis(limit->out, tp_gltf_at(axes, i));
  static const char *const same[] = {"min", "max", "stiffness", "damping"};
  for (size_t i = 0; i < TP_COUNT(same); i++) tp_members_copy(limit, same[i], tp_gltf_get(given, same[i]));
}

static void write_drive(tp_members *drive, tp_gltf_value given) {
  static const char *const types[] = {"linear", "angular", NULL}, *const modes[] = {"force", "acceleration", NULL};
  static const char *const keys[][2] = {{"position", "positionTarget"},
                                        {"velocity", "velocityTarget"},
                                        {"stiffness", "stiffness"},
                                        {"damping", "damping"},
                                        {"max_force", "maxForce"}};
  write_axis(tp_key(drive, types[tp_gltf_choice(tp_gltf_required(tp_gltf_get(given, "type")), types, 0)]),
             tp_gltf_get(given, "axis"));
  tp_write_text(tp_key(drive, "mode"), modes[tp_gltf_choice(tp_gltf_get(given, "mode"), modes, 0)]);
  for (size_t i = 0; i < TP_COUNT(keys); i++) tp_members_copy(drive, keys[i][0], tp_gltf_get(given, keys[i][1]));
}

static void write_each(tp_members *object, const char *key, tp_gltf_value list,
                       void (*write)(tp_members *, tp_gltf_value)) {
  if (tp_gltf_count(list)) tp_write_list(tp_key(object, key), tp_gltf_count(list));
  for (uint32_t i = 0; i < tp_gltf_count(list) && tp_gltf_spend(list.gltf, 20); i++) {
    tp_members item = tp_members_begin(object->out);
    write(&item, tp_gltf_at(list, i));
    tp_members_end(&item);
  }
}

// The object of the body that the node belongs to, or else of the nearest collider above it. NULL stands for the world.
static const char *holder(const tp_gltf_import *import, uint32_t node) {
  uint32_t body = import->roles[node].body;
  for (uint32_t at = body != TP_NONE ? body : node; at != TP_NONE; at = import->gltf.nodes[at].parent)
    if (import->roles[at].name) return import->roles[at].name;
  return NULL;
}

// The world can be only a joint's second side, so on the first it is a static speck that touches nothing.
static const char *write_anchor(tp_gltf_import *import, uint32_t node) {
  const char *name;
  tp_members object = tp_gltf_begin_object(import, node, &name);
  tp_members_pose(&object, tp_gltf_world_pose(&import->gltf, node));
  tp_write_text(tp_key(&object, "mode"), "static");
  tp_gltf_write_speck(&object);
  tp_members_end(&object);
  return name;
}

void tp_gltf_write_joint(tp_gltf_import *import, uint32_t node) {
  tp_gltf *gltf = &import->gltf;
  tp_gltf_value joint = tp_gltf_physics(gltf, node, "joint");
  if (!joint.value) return;
  tp_gltf_value description = tp_gltf_shared(tp_gltf_required(tp_gltf_get(joint, "joint")), "physicsJoints");
  uint32_t other = tp_gltf_index(tp_gltf_required(tp_gltf_get(joint, "connectedNode")), gltf->node_count);
  if (gltf->failed) return;
  const char *a = holder(import, node), *b = holder(import, other), *name;
  if (a == b) {
    tp_gltf_warn(joint, "both ends are on one body, so it is left out");
    return;
  }
  if (!a) a = write_anchor(import, node);
  tp_members object = tp_gltf_begin_object(import, node, &name);
  tp_write_text(tp_key(&object, "type"), "joint");
  tp_write_text(tp_key(&object, "kind"), "generic");
  tp_write_text(tp_key(&object, "a"), a);
  if (b) tp_write_text(tp_key(&object, "b"), b);
  tp_members_pose(&object, tp_gltf_world_pose(gltf, node));
  tp_members frame = tp_members_begin(tp_key(&object, "frame_b"));
  tp_members_pose(&frame, tp_gltf_world_pose(gltf, other));
  tp_members_end(&frame);
  tp_write_boolean(tp_key(&object, "collide"), tp_gltf_switch(tp_gltf_get(joint, "enableCollision")));
  write_each(&object, "axis_limits", tp_gltf_get(description, "limits"), write_limit);
  write_each(&object, "drives", tp_gltf_get(description, "drives"), write_drive);
  tp_members_end(&object);
}

void tp_gltf_write_speck(tp_members *object) {
  tp_members shape = tp_members_begin(tp_key(object, "shape"));
  tp_write_text(tp_key(&shape, "type"), "sphere");
  tp_write_real(tp_key(&shape, "radius"), 0.05);
  tp_members_end(&shape);
  tp_write_list(tp_key(object, "collides_with"), 0);
}
