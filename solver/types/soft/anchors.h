// Where the ties of `attach` hold on to other objects. They take hold where the points or clones stand, and keep that
// hold until `attach` changes.
#pragma once

#include "solver/model/scene_context.h"
#include "solver/points/constraints/attachments.h"
#include "solver/types/soft/parameters.h"

#define TP_EACH_ATTACHMENT(parameters, attachment) \
  for (const tp_attachment *attachment = (parameters)->attach.items, \
                           *end_ = attachment ? attachment + (parameters)->attach.count : NULL; \
       attachment != end_; attachment++)

size_t tp_attach_tie_count(const tp_list *attach);

bool tp_soft_check_target(const void *parameters, const tp_reference *reference, const tp_definition *target,
                          tp_error *error);

// Sets the far end of a tie, and its stiffness. With a `position` it takes a new hold there.
void tp_hold_bind(tp_tie *tie, const tp_scene_context *scene, const tp_attachment *attachment,
                  const tp_dvec3 *position);

// Moves the anchors of an attachment's ties, if they lie on a deforming mesh.
void tp_holds_follow_mesh(tp_tie *ties, const tp_scene_context *scene, const tp_attachment *attachment, float seconds);

void tp_holds_transfer(tp_tie *ties, uint32_t count, tp_archive *archive);
