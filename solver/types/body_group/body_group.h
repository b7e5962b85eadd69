// A troupe: an object whose elements are rigid bodies under direction. It decides which of them the timeline moves and
// which the simulation does. The functions here serve as the operations of any type that is one.
#pragma once

#include "solver/direction/direction.h"
#include "solver/direction/timeline.h"
#include "solver/model/scene_context.h"

typedef struct tp_member {
  uint32_t body;
  uint8_t role; // a tp_status, but never asleep or disabled
  bool pinned;
  bool displaced;     // it has an offset
  uint32_t returning; // for so many steps
  int32_t to_carrier; // in a glued cluster, from this element to the one whose body is the whole cluster
  // From its place on the timeline: in that place's frame; or, while it returns, in the world's axes.
  tp_transform offset;
  tp_peak peak;
} tp_member;

// The type's own struct starts with this.
typedef struct tp_troupe {
  tp_object object;
  const tp_direction *direction; // in the object's parameters
  const tp_pose *offsets;        // of each element in the object's frame, in its model
  tp_traits traits;
  TP_ARRAY(tp_member) members;
  uint32_t roles[TP_STATUS_COUNT]; // how many members have each
  bool driving;                    // the timeline moved members in the last step
  bool stranded;                   // it should have a mount, but that is gone or disabled
  const tp_object *mount;          // in the frame of one of whose elements the timeline lies; or NULL
  uint32_t mount_element;
} tp_troupe;

// What the type's `update` tells the troupe.
typedef struct tp_troupe_makeup {
  const tp_direction *direction;
  const tp_pose *offsets;
  tp_traits traits;
  const tp_solid *(*solid)(const tp_object *object, uint32_t element);
  double (*mass)(const tp_object *object, uint32_t element);
} tp_troupe_makeup;

enum {
  TP_TROUPE_CHANNELS = 1 << TP_CHANNEL_POSITION | 1 << TP_CHANNEL_ROTATION | 1 << TP_CHANNEL_VELOCITY |
                       1 << TP_CHANNEL_ANGULAR_VELOCITY | 1 << TP_CHANNEL_STATUS | 1 << TP_CHANNEL_ENERGY
};

static inline tp_world *tp_troupe_world(const tp_troupe *troupe) { return &troupe->object.stage->world; }

static inline tp_body *tp_troupe_body(const tp_troupe *troupe, uint32_t element) {
  return tp_world_body(tp_troupe_world(troupe), troupe->members.items[element].body);
}

// The id of the body that moves the element.
static inline uint32_t tp_troupe_carrier(const tp_troupe *troupe, uint32_t element) {
  return troupe->members.items[element + (uint32_t)troupe->members.items[element].to_carrier].body;
}

// troupe.c: its members and their roles.
bool tp_troupe_reserve(tp_object *object, const void *parameters, const tp_model *model);
void tp_troupe_update(tp_troupe *troupe, const tp_change *change, const tp_troupe_makeup *makeup);
void tp_troupe_leave(tp_object *object);
void tp_troupe_release(tp_object *object);
size_t tp_troupe_bytes(const tp_object *object);
void tp_troupe_set_role(tp_troupe *troupe, uint32_t element, tp_status role);
void tp_troupe_stopped(tp_object *object, uint32_t element);
void tp_troupe_transfer(tp_object *object, tp_archive *archive);
void tp_troupe_resume(tp_object *object, uint32_t element, tp_status status);

// triggers.c: handing members to the simulation.
void tp_troupe_trigger(tp_object *object, const tp_list *elements);
void tp_troupe_struck(tp_object *object, const tp_strike *strike);
void tp_troupe_fire_timer(tp_troupe *troupe, bool quietly); // the trigger `immediately`, if its time has come
void tp_troupe_watch_peaks(tp_troupe *troupe);

// driving.c: moving members along the timeline.
void tp_troupe_before_step(tp_object *object, const tp_pass *pass);
void tp_troupe_act(tp_object *object, const tp_pass *pass, tp_motion *motion);
void tp_troupe_arrive(tp_object *object);
bool tp_troupe_after_step(tp_object *object);
bool tp_troupe_is_driven(const tp_troupe *troupe, uint32_t element);
// Puts a member at its place on the timeline, with the timeline's velocity.
void tp_troupe_put(tp_troupe *troupe, uint32_t element, const tp_stride *last_stride);
// The same for one with a mount, whose velocity it adds. Returns whether it has moved.
bool tp_troupe_ride(tp_troupe *troupe, uint32_t element, const tp_stride *last_stride);
// Makes the member's present pose its offset from the timeline, in the form that its role takes.
void tp_troupe_hold_offset(tp_troupe *troupe, uint32_t element);

// live.c: reading and changing members' state.
uint32_t tp_troupe_body_id(const tp_object *object, uint32_t element);
void tp_troupe_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values);
// Reads one element as if this were its body.
void tp_troupe_read_body(const tp_troupe *troupe, uint32_t element, const tp_body *body, tp_channel channel,
                         double *values);
void tp_troupe_place(tp_object *object, const tp_placement *placement);
void tp_troupe_strike(tp_troupe *troupe, uint32_t element, tp_vec3 impulse,
                      tp_vec3 angular_impulse); // if it is dynamic
void tp_troupe_push(tp_object *object, const tp_push *push);
void tp_troupe_pull(tp_object *object, const tp_grab *grab, const tp_pass *pass, tp_motion *motion);
