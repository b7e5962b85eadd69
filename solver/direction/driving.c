#include "solver/direction/director.h"

static double return_steps(const tp_object *object) {
  return tp_dmax(1, (double)tp_context_step_at(object->scene, tp_director_of(object)->direction->transition.time));
}

// 1 - (3t² - 2t³), for t from 0 to 1 over the return.
double tp_director_offset_share(const tp_object *object, uint32_t unit, int ahead) {
  const tp_unit *own = tp_director_unit(tp_director_of(object), unit);
  if (own->role != TP_STATUS_RETURNING) return 1;
  double done = tp_dclamp(((double)own->returning + ahead) / return_steps(object), 0, 1);
  return 1 - done * done * (3 - 2 * done);
}

// It rises all through a return.
static double last_share_ratio(tp_object *object, uint32_t unit, uint32_t steps) {
  tp_director_unit(tp_director_of(object), unit)->returning = steps;
  return tp_director_offset_share(object, unit, -1) / tp_director_offset_share(object, unit, 0);
}

double tp_director_find_progress(tp_object *object, uint32_t unit, double ratio) {
  uint32_t low = 0, high = (uint32_t)tp_dmin(return_steps(object) - 1, INT32_MAX);
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (2 * ratio > last_share_ratio(object, unit, middle) + last_share_ratio(object, unit, middle + 1))
      low = middle + 1;
    else
      high = middle;
  }
  tp_director_unit(tp_director_of(object), unit)->returning = low;
  return tp_director_offset_share(object, unit, 0);
}

void tp_director_take_up_returns(tp_object *object, const tp_state *state) {
  const tp_director *director = tp_director_of(object);
  if (!director->roles[TP_STATUS_RETURNING] || !state->position.given || !state->velocity.given) return;
  tp_stride stride = tp_timeline_last_stride(object);
  for (uint32_t i = 0; i < director->units.count; i++)
    if (director->units.items[i].role == TP_STATUS_RETURNING)
      director->hooks->take_up_return(object, i, state, &stride);
}

tp_sampled_spring tp_director_spring(const tp_object *object, double hertz) {
  const tp_settings *settings = &object->scene->settings;
  return tp_sampled_spring_make(hertz, 1 / settings->step_rate, (double)settings->substeps);
}

static bool follows(const tp_director *director) {
  return director->direction->follow.position > 0 || director->direction->follow.rotation > 0;
}

static bool drives_any(const tp_director *director) {
  return director->hooks->has_pinned_parts || director->roles[TP_STATUS_WAITING] ||
         director->roles[TP_STATUS_ANIMATED] || director->roles[TP_STATUS_GHOST] ||
         director->roles[TP_STATUS_RETURNING];
}

bool tp_director_is_busy(const tp_director *director) {
  bool watches = director->direction->trigger == TP_TRIGGER_FIELD && director->roles[TP_STATUS_WAITING];
  return *director->driving || director->roles[TP_STATUS_RETURNING] || follows(director) || watches ||
         tp_director_staggers(director);
}

void tp_director_before_step(tp_object *object, const tp_step_context *step) {
  (void)step;
  tp_director *director = tp_director_of(object);
  bool was_driving = *director->driving;
  *director->driving = false;
  if (!drives_any(director) || !object->parameters->enabled) return;
  tp_stride stride = tp_timeline_stride(object, object->scene->step);
  if (!stride.moves && !stride.jumps && !was_driving && !director->roles[TP_STATUS_RETURNING]) return;
  if (director->hooks->plan) director->hooks->plan(object);
  for (uint32_t i = 0; i < director->units.count; i++) director->hooks->drive(object, i, &stride);
  tp_context_mark_moved(object);
}

void tp_director_steer(tp_object *object, const tp_step_context *step, tp_motion *motion) {
  const tp_director *director = tp_director_of(object);
  const tp_direction *direction = director->direction;
  bool any_return = director->roles[TP_STATUS_RETURNING] && direction->transition.physical;
  bool any_follow = director->roles[TP_STATUS_SIMULATED] && follows(director);
  if ((!any_return && !any_follow) || !object->parameters->enabled) return;
  tp_steering steering = {.strides[1] = tp_timeline_stride(object, object->scene->step),
                          .returning = tp_director_spring(object, TP_RETURN_HERTZ),
                          .position = tp_director_spring(object, direction->follow.position),
                          .rotation = tp_director_spring(object, direction->follow.rotation),
                          .step = step,
                          .motion = motion};
  if (any_return) {
    steering.strides[0] = tp_timeline_last_stride(object);
    steering.strides[2] = tp_timeline_stride(object, object->scene->step + 1);
  }
  for (uint32_t i = 0; i < director->units.count; i++) {
    tp_status role = director->units.items[i].role;
    if ((role == TP_STATUS_RETURNING && any_return) || (role == TP_STATUS_SIMULATED && any_follow))
      director->hooks->steer(object, i, &steering);
  }
}

static void end_return(tp_object *object, uint32_t unit, const tp_stride *stride) {
  tp_director_drop_offset(object, unit);
  tp_director_set_role(object, unit, TP_STATUS_ANIMATED);
  tp_director_of(object)->hooks->put(object, unit, stride);
  tp_context_raise(object, TP_EVENT_RETURNED, unit);
}

void tp_director_arrive(tp_object *object) {
  const tp_director *director = tp_director_of(object);
  if ((!*director->driving && !director->roles[TP_STATUS_RETURNING]) || !object->parameters->enabled) return;
  tp_stride stride = tp_timeline_last_stride(object);
  for (uint32_t i = 0; i < director->units.count; i++) {
    tp_unit *unit = &director->units.items[i];
    bool returns = unit->role == TP_STATUS_RETURNING;
    unit->returning += returns && unit->returning < UINT32_MAX;
    director->hooks->arrive(object, i, &stride);
    if (returns && unit->returning >= return_steps(object) && director->hooks->is_home(object, i, &stride))
      end_return(object, i, &stride);
  }
}

bool tp_director_after_step(tp_object *object) {
  tp_director_start_returns(object);
  tp_director_watch_peaks(object);
  tp_director_watch_field(object);
  tp_director_fire_timer(object, false);
  if (TP_VALIDATES) tp_director_validate(object);
  return tp_director_is_busy(tp_director_of(object));
}
