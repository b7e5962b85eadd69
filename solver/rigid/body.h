// A rigid body, and what bodies share: their solid and their properties.
#pragma once

#include "solver/collision/collider.h"
#include "solver/core/parameter.h"

#include <stdalign.h>

// A collision shape with its distribution of mass. The collider's origin is the centre of mass.
typedef struct tp_solid {
  tp_collider collider;
  tp_dvec3 center;                      // of mass, in the element's own frame
  tp_quat axes;                         // the principal axes
  tp_vec3 gyration;                     // the principal moments for each kilogram, smallest first
  const uint32_t *elements;             // for a glued cluster, the element that each part is of; else NULL
  _Atomic(struct tp_hollows *) hollows; // in which it can keep air; NULL until a fluid asks
  double volume;
  double weight;    // the mass, over the object's density
  float root_size;  // by which its natural speeds and times grow: 1 from 0.5 to 2 m, and as the root of its size beyond
  float margin;     // how near another body counts as touching
  float least_blow; // for a cluster that can break, the impulse below which no hit matters to it; else 0
  uint32_t owning_parts; // the first so many parts own their surfaces, which the rest share
  bool concave;          // a surface or a plane
  bool endless;          // a plane
  bool leaks;            // it is what is left of something broken, and keeps no air
} tp_solid;

// Of two bodies' rules the earlier one here counts, as in glTF.
typedef enum tp_combine {
  TP_COMBINE_NONE = -2, // the pair has none, whatever the other says
  TP_COMBINE_DEFAULT = -1,
  TP_COMBINE_AVERAGE,
  TP_COMBINE_MIN,
  TP_COMBINE_MAX,
  TP_COMBINE_MULTIPLY
} tp_combine;

// How the surface of a body moves in its own frame during a step.
typedef struct tp_deformation {
  const tp_vec3 *velocities; // for each point of the mesh
  const tp_vec3 *points;
  uint32_t point_count;
  const tp_surface *surface; // of those points; NULL if they have no faces
  float top_speed;
} tp_deformation;

// The velocity at a point of one of the surface's triangles, both in the surface's frame.
tp_vec3 tp_deformation_within(const tp_deformation *deformation, uint32_t triangle, tp_vec3 point);

struct tp_body;
struct tp_manifold;
struct tp_frame_path;

// How the pieces of one object give way to each other, at the time `now` within the step.
typedef struct tp_crushing {
  // Leaves out some of their manifolds, and counts the rest. Without any, it gives 0 if it would leave out all.
  uint32_t (*sift)(const struct tp_body *a, const struct tp_body *b, float now, struct tp_manifold *manifolds,
                   uint32_t count);
  // The speed of the blow that drives a piece, if a face with that normal lies along it; else 0.
  float (*grazing_speed)(const struct tp_body *piece, const struct tp_body *other, float now, tp_vec3 normal);
} tp_crushing;

typedef struct tp_body_properties {
  const tp_crushing *crushing;       // NULL unless the bodies that share these properties fit together
  const tp_deformation *deformation; // NULL unless it deforms in this step
  // Or NULL: whether two of the bodies that share these properties are made to overlap, and so never collide.
  bool (*interlock)(const struct tp_body *a, const struct tp_body *b);
  const struct tp_frame_path *path; // of its bodies that are `on_path`
  struct tp_object *owner;
  const struct tp_object *mount; // that carries it, and that it does not collide with; or NULL
  float friction, static_friction, bounce, rolling_friction;
  tp_combine friction_combine, bounce_combine;
  float linear_damping, angular_damping, gravity_scale, inertia_scale;
  tp_vec3 force, torque;
  float sleep_linear, sleep_angular, sleep_time; // for a rigid body, NaN to go by its size
  float trigger_speed;
  float spring_substep; // the longest, in seconds, in which the springs between its bodies are stable; 0 without any
  float held_linear, held_angular; // the shares of their contacts' loads that its bodies hold: see held_loads.h
  const char *layer;
  tp_list collides_with;                    // of names; all if not given
  uint8_t locked_position, locked_rotation; // a bit for each world axis
  bool force_is_local, report_contacts;
  bool passes_through_itself; // bodies that share these properties do not collide with each other
} tp_body_properties;

typedef enum tp_body_kind {
  TP_BODY_ABSENT, // collides with nothing
  TP_BODY_STATIC,
  TP_BODY_DRIVEN, // its owner sets its pose and velocity, and nothing can push it
  TP_BODY_ARMED,  // driven, and a hit on it is reported in the world's hits
  TP_BODY_GHOST,  // driven, and others pass through it
  TP_BODY_DYNAMIC,
} tp_body_kind;

enum { TP_ELEMENT_BITS = 24, TP_LONG_REST = 1 << 30, TP_MOST_PASS_LEVELS = 15 };

// How a body's island divided the last step, and what the body asks of the next pass. See step/islands.h.
typedef struct tp_division {
  uint16_t substeps;    // in a whole step; 0 for the least
  uint8_t pass_level;   // its passes last the step over 2 to this power
  uint8_t coarse_steps; // until it has recovered from getting less than it needed
  bool in_crowd;        // and it lay on something there
  float standing;       // the substeps that its island has lately needed so as not to buckle, or to swing
  float longest_pass, longest_substep; // in seconds; 0 for no wish
} tp_division;

typedef struct tp_body {
  tp_dvec3 center; // of mass
  tp_quat rotation;
  tp_vec3 velocity, spin;
  const tp_solid *solid;
  const tp_body_properties *properties;
  // The object's serial number, then the element. Whatever needs an order uses this, so that results never depend on
  // which ids were free, or on the order of any list.
  uint64_t order;
  uint64_t colors; // that its contacts use
  float mass;
  float horizon; // the seconds for which its bounds and contacts are made
  tp_division division;
  // Until its island is found. Above 0, its joints want an impact now, or else a pass of these seconds. Below 0, they
  // want one after that many.
  float jolt_pass;
  // Most pairs are judged by these alone, so they share a cache line.
  alignas(64) tp_box bounds; // of where it may be during the step
  tp_box fat_bounds;         // in the broad phase
  float drift;               // how far any point of it has moved since its contacts were last made anew
  float turn_drift;          // and by its turning alone, since all of them were
  float thrust;     // until its island is found: the most acceleration that motors and springs may give a point of it
  float rest_speed; // of its fastest point, at the end of the last step
  tp_vec3 rest_way, rest_turn; // since its rest began
  uint32_t rest_steps;         // for which it has been slow enough to sleep
  float dryness;               // the share of its open hollows that no fluid has run into; 0 until it nears one
  uint32_t first_pair;
  uint32_t mark;        // of the last search that reached it
  uint32_t joint_count; // of the joints that hold it
  uint8_t kind;         // a tp_body_kind
  uint8_t set;          // a tp_broad_set
  bool listed;          // in the world's `misplaced`
  bool unpaired;        // has yet to look for pairs
  bool guided;          // for this pass: a joint fixes the axis of its spin in the world, so that cannot precess
  bool in_figure;       // until its island is found: it is a limb of a jointed figure, which lands chaotically
  bool braked;          // until its island is found: a blow would drive it only a short way against its joints
  bool gyrates;         // for this pass: its contacts have foreseen its precession
  bool gains_speed;     // in every step since its rest began
  bool supported;       // it lay on something, or hung from it, when its last pass began
  bool untouched;       // for this pass: no contact is expected to act on it
  bool airborne;        // for this pass: nor anything else
  bool coupled;         // for this step: a solver that works in whole steps acts on it
  bool in_coupled;      // it is in the world's list of those, which also holds the ones that are not awake
  bool afloat;          // for this step: fluids act on it in each substep
  bool on_path;         // for this step: it is driven along the path, which its bounds cover
  bool coarse;          // it got less than it needed in this step
  bool unstable;        // its numbers stopped being finite in this step
} tp_body;

static inline float tp_given_or(float value, float otherwise) { return tp_given(value) ? value : otherwise; }

// The size by which tolerances are measured. FLT_MAX for a surface or a plane.
static inline float tp_body_thickness(const tp_body *body) {
  return body->solid->concave ? FLT_MAX : 2 * body->solid->collider.inner_radius;
}

// The lesser of theirs. A surface or a plane has no size by which to have one, so the other body's counts.
static inline float tp_bodies_margin(const tp_body *a, const tp_body *b) {
  if (a->solid->concave != b->solid->concave) return a->solid->concave ? b->solid->margin : a->solid->margin;
  return tp_min(a->solid->margin, b->solid->margin);
}

// That of the thinner of two bodies, of which the first is dynamic.
static inline float tp_bodies_thickness(const tp_body *a, const tp_body *b) {
  float thickness = 2 * a->solid->collider.inner_radius;
  return b->kind == TP_BODY_DYNAMIC ? tp_min(thickness, tp_body_thickness(b)) : thickness;
}

// The impulse between two bodies below which no glue of theirs can break.
static inline float tp_bodies_least_blow(const tp_body *a, const tp_body *b) {
  return tp_min(a->solid->least_blow > 0 ? a->solid->least_blow : FLT_MAX,
                b->solid->least_blow > 0 ? b->solid->least_blow : FLT_MAX);
}

// Whether it is a cluster that may break, and that follows the timeline.
static inline bool tp_body_is_held_cluster(const tp_body *body) {
  return body->kind == TP_BODY_DRIVEN && body->solid->least_blow > 0;
}

// Asks that the body's next pass, and each substep of it, take no more seconds than these. 0 asks nothing.
static inline void tp_body_ask(tp_body *body, float longest_pass, float longest_substep) {
  tp_division *division = &body->division;
  if (longest_pass > 0 && !(division->longest_pass > 0 && division->longest_pass < longest_pass))
    division->longest_pass = longest_pass;
  if (longest_substep > 0 && !(division->longest_substep > 0 && division->longest_substep < longest_substep))
    division->longest_substep = longest_substep;
}

static inline uint32_t tp_body_element(const tp_body *body) {
  return (uint32_t)(body->order & ((1u << TP_ELEMENT_BITS) - 1));
}

// The pose of the element's own origin.
static inline tp_pose tp_body_pose(const tp_body *body) {
  tp_dquat rotation = tp_quat_widen(body->rotation);
  return (tp_pose){tp_dsub(body->center, tp_drotate(rotation, body->solid->center)), rotation};
}

static inline void tp_body_set_pose(tp_body *body, tp_pose pose) {
  body->rotation = tp_quat_narrow(pose.rotation);
  body->center = tp_dadd(pose.position, tp_drotate(tp_quat_widen(body->rotation), body->solid->center));
}

// At a point that lies `arm` from the centre.
static inline tp_vec3 tp_body_velocity_at(const tp_body *body, tp_vec3 arm) {
  return tp_add(body->velocity, tp_cross(body->spin, arm));
}

// The same with the speed of its deformation, at the nearest point of its surface.
tp_vec3 tp_body_surface_velocity(const tp_body *body, tp_vec3 arm);

// The element that is nearest to a point of the world. It differs from tp_body_element only for a glued cluster.
uint32_t tp_body_element_at(const tp_body *body, tp_dvec3 point);

// The vector without its components along the axes whose bits are set.
static inline tp_vec3 tp_without_axes(tp_vec3 a, uint8_t axes) {
  return (tp_vec3){axes & 1 ? 0 : a.x, axes & 2 ? 0 : a.y, axes & 4 ? 0 : a.z};
}

// Whether it has the same inertia about every axis.
static inline bool tp_solid_is_even(const tp_solid *solid) { return solid->gyration.z <= solid->gyration.x * 1.0001f; }

// In world axes. The inverse allows for locked axes.
tp_mat3 tp_body_inertia(const tp_body *body);
tp_mat3 tp_body_inverse_inertia(const tp_body *body);

double tp_body_energy(const tp_body *body);

// Changes only the velocities. The angular impulse is about the centre.
void tp_body_apply_impulse(tp_body *body, tp_vec3 impulse, tp_vec3 angular_impulse);

// Turns the body as a pass of `seconds` turns it when its spin adds up to `turn`, and lets its spin precess.
void tp_body_turn(tp_body *body, tp_vec3 turn, float seconds);
// What its spin gains in a second by precessing: −I⁻¹ (ω × I ω).
tp_vec3 tp_body_gyration(const tp_body *body);

bool tp_properties_collide(const tp_body_properties *a, const tp_body_properties *b);

// For a pair.
typedef struct tp_material {
  float friction, static_friction, bounce;
} tp_material;

tp_material tp_properties_combine(const tp_body_properties *a, const tp_body_properties *b);

// The body's properties, with the coating of that part of its collider.
tp_body_properties tp_body_properties_at(const tp_body *body, uint32_t part);
