#include "solver/points/system/system.h"

#include "solver/core/tolerances/step.h"
#include "solver/linear/symmetric.h"
#include "solver/points/system/contact_demand.h"
#include "solver/points/system/heaps.h"
#include "solver/points/system/leeway.h"
#include "solver/points/system/narrowing.h"
#include "solver/points/system/sleep.h"

// Both lists are kept by order, so that results never depend on when something joined. Most items join at the end.
#define INSERT(first, last, item) \
  do { \
    if ((item)->listed) break; \
    __typeof__(item) before = (last); \
    while (before && before->order > (item)->order) before = before->before; \
    (item)->before = before; \
    (item)->next = before ? before->next : (first); \
    *(before ? &before->next : &(first)) = *((item)->next ? &(item)->next->before : &(last)) = (item); \
    (item)->listed = true; \
  } while (0)

#define UNLINK(first, last, item) \
  do { \
    if (!(item)->listed) break; \
    *((item)->before ? &(item)->before->next : &(first)) = (item)->next; \
    *((item)->next ? &(item)->next->before : &(last)) = (item)->before; \
    (item)->listed = false; \
  } while (0)

void tp_points_add(tp_points *points, tp_point_set *set) { INSERT(points->first, points->last, set); }

void tp_points_remove(tp_points *points, tp_point_set *set) {
  UNLINK(points->first, points->last, set);
  set->active = false;
}

static void wake_ends(const tp_attachments *attachments, tp_world *world) {
  for (const tp_attachment *attachment = attachments->items; attachment < attachments->items + attachments->count;
       attachment++) {
    tp_point_set_wake(attachment->set, world);
    if (attachment->other) tp_point_set_wake(attachment->other, world);
    if (attachment->body != TP_NONE && tp_world_body(world, attachment->body)->kind == TP_BODY_DYNAMIC)
      tp_world_wake(world, attachment->body);
  }
}

void tp_points_add_attachments(tp_points *points, tp_attachments *attachments, tp_world *world) {
  INSERT(points->first_attachments, points->last_attachments, attachments);
  wake_ends(attachments, world);
}

void tp_points_remove_attachments(tp_points *points, tp_attachments *attachments, tp_world *world) {
  UNLINK(points->first_attachments, points->last_attachments, attachments);
  wake_ends(attachments, world);
}

void tp_points_free(tp_points *points) {
  TP_RELEASE(points->groups);
  tp_body_contacts_free(&points->body_contacts);
  tp_skin_contacts_free(&points->skin_contacts);
  tp_load_paths_free(&points->load_paths);
  tp_point_islands_free(&points->islands);
  tp_neighbour_grid_free(&points->touched);
  tp_set_tree_free(&points->tree);
}

void tp_points_collide(tp_points *points, const tp_step_context *step) {
  points->islands.count = points->body_contacts.found.count = points->skin_contacts.found.count = 0;
  tp_points_open_working_sets(points, step);
  bool any = false;
  TP_EACH_SET(points, set) any |= set->active;
  if (any) tp_set_tree_build(&points->tree, points->first, step->world);
  if (any && tp_points_widen_leeways(points, step)) tp_set_tree_build(&points->tree, points->first, step->world);
  TP_EACH_SET(points, set) tp_point_contacts_touch(&points->touched, set, &points->tree, step);
  TP_EACH_SET(points, set) {
    if (set->active && set->solid) tp_skin_contacts_find(&points->skin_contacts, set, &points->tree, step);
    set->tangled = set->crosses;
    set->crosses = set->released = false;
  }
  TP_EACH_SET_IN_DEPTH(points, set)
  if (set->active && set->solid) tp_body_contacts_find(&points->body_contacts, set, step);
  tp_heaps_heed_attachments(points, step->world);
}

static bool is_solved(const tp_point_set *set) { return set->active && tp_point_set_is_live(set); }

// A set without a free point has nothing to solve, and sleeps at once.
static void weigh(tp_point_set *set) {
  bool any = set->sleeping_count;
  for (uint32_t i = 0; i < set->count; i++) {
    bool free = !set->flags[i] && set->masses[i] > 0;
    set->rows[i].inverse_mass = free ? 1 / set->masses[i] : 0;
    any |= free || set->flags[i] == TP_POINT_LED;
    set->flags[i] &= (uint8_t)~TP_POINT_LED;
  }
  if (any) return;
  set->asleep = true;
  set->rest_steps = 0;
}

static void invert_air_drags(tp_point_set *set) {
  double h = set->island->division.step.substep_seconds;
  for (tp_air_drag *r = set->air_drags; r < set->air_drags + set->count; r++) {
    tp_symmetric m = tp_symmetric_invert(
        (tp_symmetric){1 + h * r->xx, 1 + h * r->yy, 1 + h * r->zz, h * r->xy, h * r->xz, h * r->yz});
    *r = (tp_air_drag){(float)m.xx, (float)m.yy, (float)m.zz, (float)m.xy, (float)m.xz, (float)m.yz};
  }
}

bool tp_points_begin(tp_points *points, const tp_step_context *step, tp_motion *motion) {
  points->step = step;
  points->motion = motion;
  points->substep = 0;
  TP_EACH_SET_IN_DEPTH(points, set) {
    set->demand = (tp_demand){.work = 1 + 0.25f * (float)set->count};
    if (is_solved(set)) weigh(set);
    if (is_solved(set) && set->hooks->begin && !set->hooks->begin(set, step)) return false;
    if (is_solved(set)) tp_demand_for_contacts(points, set, step);
  }
  if (!tp_point_islands_find(points, step, motion)) return false;
  TP_EACH_SET(points, set) {
    if (set->active && set->air_drags) invert_air_drags(set);
    if (is_solved(set) && set->hooks->divide && !set->hooks->divide(set, &set->island->division)) return false;
  }
  return TP_RESERVE(points->body_contacts.presses, points->body_contacts.found.count) &&
         TP_RESERVE(points->skin_contacts.pressing, points->skin_contacts.found.count);
}

static bool is_sane(const tp_point_set *set, uint32_t i) {
  return tp_dot(set->velocities[i], set->velocities[i]) + tp_dot(set->travels[i], set->travels[i]) < 1e30f;
}

// It raises the event once, until it has recovered.
static void note_coarseness(tp_point_set *set, const tp_step_context *step) {
  if (!set->coarse && set->demand.needed * set->island->division.step.substep_seconds <= 1) {
    set->coarse_steps -= set->coarse_steps > 0;
    return;
  }
  if (!set->coarse_steps)
    tp_world_raise(step->world, (tp_event){.type = TP_EVENT_COARSE, .object = set->properties.owner});
  set->coarse_steps = (uint32_t)tp_clamp(TP_COARSE_SECONDS / step->seconds, 1, UINT8_MAX);
  step->world->guards.coarse++;
}

static void move(tp_point_set *set, const tp_step_context *step) {
  float farthest = 0;
  if (tp_point_set_is_live(set) && set->hooks->end) set->hooks->end(set, step);
  for (uint32_t i = 0; i < set->count; i++)
    if (!(set->flags[i] & TP_POINT_ABSENT) && !is_sane(set, i)) set->hooks->stopped(set, i, TP_EVENT_UNSTABLE);
  for (uint32_t i = 0; i < set->count; i++) {
    if (set->flags[i] & TP_POINT_ABSENT) continue;
    tp_dvec3 at = set->positions[i] = tp_dadd(set->positions[i], tp_widen(set->travels[i]));
    farthest = tp_max(farthest, tp_dot(set->travels[i], set->travels[i]));
    if (tp_point_is_free(set, i) && tp_dmax(fabs(at.x), tp_dmax(fabs(at.y), fabs(at.z))) > step->extent)
      set->hooks->stopped(set, i, TP_EVENT_OUT);
  }
  set->bounded = false;
  tp_point_set_bound(set);
  if (!tp_point_set_is_live(set)) return;
  note_coarseness(set, step);
  bool rests = !set->driven && sqrtf(farthest) < set->properties.sleep_linear * step->seconds;
  set->rest_steps = rests ? set->rest_steps + (set->rest_steps < TP_LONG_REST) : 0;
  set->clock = (set->clock + 1) % TP_STEPS_BETWEEN_CHORES;
  if (set->loose) tp_heaps_count_rest(set, step);
  if (set->hooks->finish) set->hooks->finish(set, step);
  set->ready_to_sleep = step->allow_sleep && set->rest_steps >= tp_steps_to_sleep(set->properties.sleep_time, step);
}

void tp_points_finish(tp_points *points, const tp_step_context *step) {
  TP_EACH_SET_IN_DEPTH(points, set) if (set->active && tp_point_set_moves(set)) move(set, step);
  tp_points_settle(points, step);
}
