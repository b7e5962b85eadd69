// A flock: an object whose elements are the points of one set, directed as a whole. The functions here serve as the
// operations of any type that is one.
#pragma once

#include "solver/direction/direction.h"
#include "solver/direction/timeline.h"
#include "solver/model/scene_context.h"
#include "solver/points/system/system.h"

// Its state starts with a tp_points.
extern const tp_system tp_point_system;

typedef struct tp_layering {
  const char *layer;
  tp_list collides_with; // of names
  bool report_contacts;
} tp_layering;

extern const tp_table tp_layering_table;

#define TP_LAYERING_ROW(type) \
  { .kind = TP_KIND_GROUP, .offset = offsetof(type, layering), .flags = TP_INLINE, .table = &tp_layering_table }

// What the type's `update` tells the flock. All that it points to must last until the next.
typedef struct tp_flock_makeup {
  const tp_direction *direction;
  const tp_point_hooks *hooks;
  const tp_dvec3 *homes;  // of each point, in the object's frame
  const uint32_t *welded; // for each element, the point that stands for it; NULL if each stands for itself
  double (*mass)(const tp_object *object, uint32_t point); // 0 pins it
  double radius, friction;
  bool loose; // see tp_point_set
  const tp_layering *layering;
} tp_flock_makeup;

// The type's own struct starts with this.
typedef struct tp_flock {
  tp_object object;
  tp_point_set set;
  tp_flock_makeup makeup;
  tp_status role;            // never asleep or disabled
  uint32_t returning;        // for so many steps
  TP_ARRAY(tp_vec3) offsets; // of each point from its home, in the object's frame, while the timeline has it
  tp_pose first_pose;        // of the timeline
  tp_peak peak;
} tp_flock;

enum {
  TP_FLOCK_CHANNELS =
      1 << TP_CHANNEL_POSITION | 1 << TP_CHANNEL_VELOCITY | 1 << TP_CHANNEL_STATUS | 1 << TP_CHANNEL_ENERGY
};

static inline tp_flock *tp_set_flock(const tp_point_set *set) { return (tp_flock *)set->traits.owner; }
static inline tp_world *tp_flock_world(const tp_flock *flock) { return &flock->object.stage->world; }

static inline uint32_t tp_flock_point(const tp_flock *flock, uint32_t element) {
  return flock->makeup.welded ? flock->makeup.welded[element] : element;
}

// The scene's point solver; NULL if it never had a flock.
tp_points *tp_stage_points(const tp_stage *stage);

// The object as a flock; NULL if it is none.
tp_flock *tp_object_flock(const tp_object *object);

// flock.c: its points and its role.
bool tp_flock_reserve(tp_object *object, const void *parameters, const tp_model *model);
// The points start afresh if the change restarts them or alters their count. Returns whether they did.
bool tp_flock_update(tp_flock *flock, const tp_change *change, const tp_flock_makeup *makeup);
void tp_flock_leave(tp_object *object);
void tp_flock_release(tp_object *object);
size_t tp_flock_bytes(const tp_object *object);
void tp_flock_set_role(tp_flock *flock, tp_status role);
void tp_flock_transfer(tp_object *object, tp_archive *archive);
void tp_flock_resume(tp_object *object, uint32_t element, tp_status status);
void tp_flock_stopped(tp_point_set *set, uint32_t point, tp_event_type reason); // a hook

// triggers.c: handing it to the simulation, always as a whole.
void tp_flock_trigger(tp_object *object, const tp_list *elements);
void tp_flock_struck(tp_point_set *set, const tp_point_hit *hit); // a hook
void tp_flock_fire_timer(tp_flock *flock, bool quietly);
void tp_flock_watch_peak(tp_flock *flock);
// An initial velocity or spin in the world's axes, or `otherwise` if it is not given.
tp_vec3 tp_flock_initial_or(const tp_flock *flock, tp_dvec3 initial, tp_vec3 otherwise);

// driving.c: moving points along the timeline. Before a step it gives driven points the velocity that takes them to
// their next place, to which a type may add, setting `driven`.
void tp_flock_before_step(tp_object *object, const tp_pass *pass);
void tp_flock_act(tp_object *object, const tp_pass *pass, tp_motion *motion);
void tp_flock_arrive(tp_object *object);
bool tp_flock_after_step(tp_object *object);
bool tp_flock_is_driven(const tp_flock *flock, uint32_t point);
// Puts the driven points, or all, at their places on the timeline, with its velocity.
void tp_flock_put(tp_flock *flock, bool all);
// Makes the point's present position its offset from the timeline.
void tp_flock_hold_offset(tp_flock *flock, uint32_t point, tp_pose timeline);

// live.c: reading and changing the points' state.
void tp_flock_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values);
void tp_flock_place(tp_object *object, const tp_placement *placement);
void tp_flock_push(tp_object *object, const tp_push *push);
void tp_flock_pull(tp_object *object, const tp_grab *grab, const tp_pass *pass, tp_motion *motion);

// The operations that a type seldom replaces.
#define TP_FLOCK_OPERATIONS \
  .advise = tp_direction_advise, .act = tp_flock_act, .arrive = tp_flock_arrive, .push = tp_flock_push, \
  .pull = tp_flock_pull
