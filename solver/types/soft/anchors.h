// Where the attachments of `attach` hold on to other objects. They take hold where the points or clones stand, and keep
// that hold until `attach` changes.
#pragma once

#include "solver/model/scene_context.h"
#include "solver/points/constraints/attachments.h"
#include "solver/types/soft/parameters.h"

#define TP_EACH_ATTACH_ENTRY(parameters, entry) \
  for (const tp_attach_entry *entry = (parameters)->attach.items, \
                             *end_ = entry ? entry + (parameters)->attach.count : NULL; \
       entry != end_; entry++)

size_t tp_attachment_count(const tp_list *attach);

bool tp_soft_check_target(const void *parameters, const tp_reference *reference, const tp_definition *target,
                          tp_error *error);

// Sets the far end of an attachment, and its stiffness. With a `position` it takes a new hold there.
void tp_anchor_bind(tp_attachment *attachment, const tp_scene_context *scene, const tp_attach_entry *entry,
                    const tp_dvec3 *position);

// Moves the anchors of an entry's attachments, if they lie on a deforming mesh.
void tp_anchors_follow_mesh(tp_attachment *attachments, const tp_scene_context *scene, const tp_attach_entry *entry,
                            float seconds);

void tp_anchors_transfer(tp_attachment *attachments, uint32_t count, tp_archive *archive);
