#include "solver/types/rigid/crushing.h"

#include "solver/core/tolerances.h"
#include "solver/types/rigid/model.h"

static float seconds_since(const tp_object *object, const tp_knock *knock, float now) {
  return (float)((double)(object->scene->step - knock->step) / object->scene->settings.step_rate) + (now - knock->time);
}

// NULL unless a blow is still driving the piece out.
static const tp_knock *knock_of(const tp_object *object, uint32_t element, float now) {
  const tp_knock *knock = &tp_rigid_knocks(object)[element];
  float speed = tp_length(knock->velocity);
  if (speed == 0) return NULL;
  float width = 2 * tp_rigid_model_solid((const tp_rigid_model *)object->model, element)->collider.outer_radius;
  return speed * seconds_since(object, knock, now) < TP_CRUSHING_WAY * width ? knock : NULL;
}

// A piece that only passes a blow on may not have moved yet.
void tp_crushing_note_impact(tp_object *object, const tp_impact *impact) {
  const tp_world *world = &object->scene->world;
  const tp_body *body = tp_world_body(world, impact->body);
  if (impact->by == TP_NONE || body->kind != TP_BODY_ARMED) return;
  const tp_body *by = tp_world_body(world, impact->by);
  const tp_knock *passed =
      by->properties == body->properties ? knock_of(object, tp_body_element(by), impact->time) : NULL;
  tp_vec3 velocity = tp_sub(tp_body_velocity_at(by, tp_narrow(tp_dsub(impact->point, by->center))),
                            tp_body_velocity_at(body, tp_narrow(tp_dsub(impact->point, body->center))));
  tp_rigid_knocks(object)[tp_body_element(body)] =
      (tp_knock){object->scene->step, impact->time, passed ? passed->velocity : velocity};
}

// At the instant of the blow the piece has yet to move. Later, one that stays behind needs its neighbours to lie on.
static bool gives_way(const tp_object *object, const tp_knock *knock, tp_vec3 normal, float sliding, float now) {
  if (!knock) return false;
  float speed = tp_length(knock->velocity);
  return fabsf(tp_dot(normal, knock->velocity)) < TP_CRUSHING_SINE * speed &&
         (sliding > TP_CRUSHING_SPEED_SHARE * speed || seconds_since(object, knock, now) == 0);
}

uint32_t tp_crushing_sift(const tp_body *a, const tp_body *b, float now, tp_manifold *manifolds, uint32_t count) {
  const tp_object *object = a->properties->owner;
  const tp_knock *of_a = knock_of(object, tp_body_element(a), now), *of_b = knock_of(object, tp_body_element(b), now);
  uint32_t pieces = ((const tp_rigid_model *)object->model)->solid_count, kept = 0;
  if ((!of_a && !of_b) || tp_body_element(a) / pieces != tp_body_element(b) / pieces) return count;
  for (const tp_manifold *manifold = manifolds; manifold < manifolds + count; manifold++) {
    const tp_manifold_point *point = manifold->points;
    float sliding = tp_length(tp_sub(tp_body_velocity_at(a, point->anchor_a), tp_body_velocity_at(b, point->anchor_b)));
    if (!gives_way(object, of_a, manifold->normal, sliding, now) &&
        !gives_way(object, of_b, manifold->normal, sliding, now))
      manifolds[kept++] = *manifold;
  }
  return kept;
}

void tp_crushing_transfer(tp_object *object, tp_archive *archive) {
  for (uint32_t element = 0; element < object->element_count; element++) {
    tp_knock *knock = &tp_rigid_knocks(object)[element];
    if (tp_archive_loads(archive)) *knock = (tp_knock){0};
    if (!tp_archive_switch(archive, knock_of(object, element, 0))) continue;
    TP_ARCHIVE_BYTES(archive, knock->step);
    TP_ARCHIVE_FLOATS(archive, knock->time);
    TP_ARCHIVE_FLOATS(archive, knock->velocity);
  }
}
