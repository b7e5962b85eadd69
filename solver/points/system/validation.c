#include "solver/points/system/validation.h"

#include "solver/core/assert.h"

static void validate_points(const tp_point_set *set) {
  uint32_t sleeping_count = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 at = set->positions[i];
    tp_vec3 velocity = set->velocities[i];
    TP_ASSERT(isfinite(at.x) && isfinite(at.y) && isfinite(at.z));
    TP_ASSERT(isfinite(velocity.x) && isfinite(velocity.y) && isfinite(velocity.z));
    TP_ASSERT(set->masses[i] >= 0 && set->masses[i] < FLT_MAX);
    sleeping_count += (set->flags[i] & TP_POINT_ASLEEP) != 0;
  }
  TP_ASSERT(sleeping_count == set->sleeping_count);
  TP_ASSERT(tp_point_set_rings_are_whole(set));
}

static void validate_skin(const tp_point_set *set) {
  const tp_point_skin *skin = &set->skin;
  TP_ASSERT(skin->line_count <= skin->edge_count);
  TP_ASSERT(!skin->closed || skin->triangle_count);
  for (size_t i = 0; i < 3 * (size_t)skin->triangle_count; i++) TP_ASSERT(skin->triangles[i] < set->count);
  for (size_t i = 0; i < 2 * (size_t)skin->edge_count; i++) TP_ASSERT(skin->edges[i] < set->count);
}

static void validate_attachments(const tp_attachments *attachments) {
  TP_ASSERT(!attachments->next || attachments->order <= attachments->next->order);
  for (uint32_t i = 0; i < attachments->count; i++) {
    const tp_attachment *attachment = &attachments->items[i];
    TP_ASSERT(attachment->point < attachment->set->count);
    TP_ASSERT(attachment->shortest <= attachment->longest);
    TP_ASSERT(!attachment->other || attachment->body == TP_NONE);
    for (int j = 0; attachment->other && j < 3; j++) TP_ASSERT(attachment->corners[j] < attachment->other->count);
  }
}

void tp_points_validate(const tp_points *points) {
  TP_EACH_SET(points, set) {
    TP_ASSERT(set->listed && (!set->next || set->order < set->next->order));
    TP_ASSERT(set->count <= set->capacity && set->radius > 0);
    TP_ASSERT(!set->ready_to_sleep && set->clock < TP_STEPS_BETWEEN_CHORES);
    validate_points(set);
    validate_skin(set);
    if (set->hooks->validate) set->hooks->validate(set);
  }
  for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
    validate_attachments(attachments);
}
