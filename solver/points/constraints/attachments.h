// Attachments hold a point to a place on a rigid body, on another set or in the world, with force both ways.
#pragma once

#include "solver/points/carrier.h"
#include "solver/points/handle.h"

typedef struct tp_attachment {
  tp_point_set *set;
  uint32_t point;
  uint32_t body;       // or TP_NONE
  tp_point_set *other; // or NULL; the place is then the weighted sum of three of its points
  uint32_t corners[3];
  tp_vec3 weights;
  float height;                   // over those three, along their normal
  tp_dvec3 anchor;                // otherwise in the body's own frame, or in the world, at the start of the step
  tp_vec3 anchor_motion;          // over the step, in the same frame
  float shortest, longest;        // the distances between which it does nothing
  float stiffness, damping, rest; // of a spring besides: in N/m, or 0 for none; as a share of critical; and in m
  bool collides;                  // the point still collides with the body
  int32_t sunken;                 // unless it does, nor do so many points after it, or before it if negative

  tp_vec3 impulse; // on the point, over the last step in which the attachment was solved
  float length;    // in the last division of that step
  tp_vec3 shove;   // of the spring, within the division
} tp_attachment;

// The attachments of one owner, who keeps them in place while they are in the system, and whose sets must outlast that.
typedef struct tp_attachments {
  tp_attachment *items;
  uint32_t count;
  uint64_t order; // the owner's serial number
  struct tp_attachments *next, *before, *next_in_island;
  bool listed;
} tp_attachments;

// If either end moves, wakes the other. Returns whether that woke a set.
bool tp_attachments_rouse(const tp_attachments *attachments, tp_world *world);

// Gives the sets at both ends rows if one moves or the body is awake, and then notes the bodies that points pass
// through.
void tp_attachments_activate(const tp_attachments *attachments, const tp_step_context *step);

// Only the latter, for sets that have rows.
void tp_attachments_exempt(const tp_attachments *attachments);

void tp_attachments_project(const tp_attachments *attachments, const tp_point_division *division, uint32_t round);

// What a point is attached to, in the frame of its set's rows.
typedef struct tp_far_end {
  tp_vec3 before, after; // at the start of the division, and at its end as things stand
  tp_vec3 stride;        // from one to the other, without their rounding
  tp_handle handle;
} tp_far_end;

// For an owner that solves an attachment itself. False if the attachment takes no part in this step.
bool tp_attachment_far_end(tp_attachment *attachment, const tp_point_division *division, tp_far_end *far);

// Neither end may sleep before the other. See tp_point_sets_share_rest.
bool tp_attachments_share_rest(const tp_attachments *attachments, const tp_step_context *step);
void tp_attachments_hold_bodies(const tp_attachments *attachments, const tp_step_context *step);
