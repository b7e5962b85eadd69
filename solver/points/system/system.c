#include "solver/points/system/system.h"

#include "solver/points/system/islands.h"
#include "solver/points/system/sleep.h"
#include "solver/points/system/stiction.h"

// Both lists are kept by order, so that results never depend on when something joined.
#define INSERT(first, item) \
  do { \
    __typeof__(item) *link = &(first); \
    while (*link && *link != (item) && (*link)->order <= (item)->order) link = &(*link)->next; \
    if (*link == (item)) break; \
    (item)->next = *link; \
    *link = (item); \
  } while (0)

#define UNLINK(first, item) \
  do { \
    __typeof__(item) *link = &(first); \
    while (*link && *link != (item)) link = &(*link)->next; \
    if (*link) *link = (item)->next; \
  } while (0)

void tp_points_add(tp_points *points, tp_point_set *set) {
  if (!set->listed) INSERT(points->first, set);
  set->listed = true;
}

void tp_points_remove(tp_points *points, tp_point_set *set) {
  if (set->listed) UNLINK(points->first, set);
  set->listed = set->active = false;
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
  INSERT(points->first_attachments, attachments);
  wake_ends(attachments, world);
}

void tp_points_remove_attachments(tp_points *points, tp_attachments *attachments, tp_world *world) {
  UNLINK(points->first_attachments, attachments);
  wake_ends(attachments, world);
}

void tp_points_free(tp_points *points) {
  TP_RELEASE(points->groups);
  tp_body_contacts_free(&points->body_contacts);
  tp_skin_contacts_free(&points->skin_contacts);
  tp_point_contacts_free(&points->point_contacts);
}
size_t tp_points_bytes(const tp_points *points) {
  return tp_body_contacts_bytes(&points->body_contacts) + tp_skin_contacts_bytes(&points->skin_contacts) +
         tp_point_contacts_bytes(&points->point_contacts) + TP_BYTES(points->groups);
}

void tp_points_collide(tp_points *points, const tp_step_context *step) {
  tp_point_contacts_collide(&points->point_contacts, points->first, step);
  tp_skin_contacts_find(&points->skin_contacts, points->first, step);
  points->body_contacts.found.count = 0;
  TP_EACH_SET(points, set) if (set->active && set->solid) tp_body_contacts_find(&points->body_contacts, set, step);
  tp_point_islands_heed_attachments(points, step->world);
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

bool tp_points_begin(tp_points *points, const tp_step_context *step, tp_motion *motion) {
  points->step = step;
  points->motion = motion;
  points->substep = 0;
  TP_EACH_SET(points, set) {
    if (is_solved(set)) weigh(set);
    if (is_solved(set) && set->hooks->begin && !set->hooks->begin(set, step, motion)) return false;
  }
  return TP_RESERVE(points->body_contacts.presses, points->body_contacts.found.count);
}

typedef struct set_job {
  tp_point_set *set;
  float seconds;
} set_job;

// v ← (v + h a) / (1 + h drag),   x̃ = x + h v: semi-implicit Euler, with the drag taken implicitly.
static void predict(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_point_set set = *((const set_job *)context)->set;
  float seconds = ((const set_job *)context)->seconds;
  for (uint32_t i = begin; i < end; i++) {
    set.previous[i] = set.rows[i];
    if (set.rows[i].inverse_mass > 0)
      set.velocities[i] =
          tp_scale(tp_add_scaled(set.velocities[i], set.accelerations[i], seconds), 1 / (1 + seconds * set.drags[i]));
    set.rows[i].at = tp_add_scaled(set.rows[i].at, set.velocities[i], seconds);
  }
}

// v += (x − x̃) / h. Only the corrections go into the velocities, so that the rounding of the rows never does.
static void follow(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_point_set set = *((const set_job *)context)->set;
  float seconds = ((const set_job *)context)->seconds, rate = 1 / seconds;
  for (uint32_t i = begin; i < end; i++) {
    tp_vec3 predicted = tp_add_scaled(set.previous[i].at, set.velocities[i], seconds);
    set.velocities[i] = tp_add_scaled(set.velocities[i], tp_sub(set.rows[i].at, predicted), rate);
    set.travels[i] = tp_add_scaled(set.travels[i], set.velocities[i], seconds);
  }
}

static void run_on_active(tp_points *points, tp_task *task) {
  TP_EACH_SET(points, set) {
    set_job work = {set, points->step->substep_seconds};
    if (set->active) tp_parallel_for(points->step->tasks, task, &work, set->count, TP_POINTS_PER_TASK);
  }
}

void tp_points_substep(tp_points *points) {
  const tp_step_context *step = points->step;
  tp_motion *motion = points->motion;
  TP_EACH_SET(points, set) if (is_solved(set) && set->hooks->damp) set->hooks->damp(set, step);
  run_on_active(points, predict);
  TP_EACH_SET(points, set)
  if (is_solved(set) && set->hooks->begin_substep) set->hooks->begin_substep(set, step, motion);
  tp_point_contacts_search(&points->point_contacts, step, points->substep);
  tp_skin_contacts_measure(&points->skin_contacts, step, points->substep);
  tp_body_contacts_measure(&points->body_contacts, step, motion, points->substep);
  for (uint32_t round = 0; round < TP_POINT_PASSES; round++) {
    TP_EACH_SET(points, set) if (is_solved(set) && set->hooks->project) set->hooks->project(set, step, motion, round);
    for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
      tp_attachments_project(attachments, step, motion, points->substep, round);
    tp_point_contacts_project(&points->point_contacts, step, round);
    tp_skin_contacts_project(&points->skin_contacts);
    tp_body_contacts_project(&points->body_contacts, step, motion);
  }
  tp_points_stick(points, step);
  run_on_active(points, follow);
  points->substep++;
}

static bool is_sane(const tp_point_set *set, uint32_t i) {
  return tp_dot(set->velocities[i], set->velocities[i]) + tp_dot(set->travels[i], set->travels[i]) < 1e30f;
}

static void move(tp_point_set *set, const tp_step_context *step) {
  float farthest = 0;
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
  bool rests = !set->driven && sqrtf(farthest) < set->properties.sleep_linear * step->seconds;
  set->rest_steps = rests ? set->rest_steps + (set->rest_steps < TP_LONG_REST) : 0;
  set->clock = (set->clock + 1) % TP_STEPS_BETWEEN_CHORES;
  if (set->loose) tp_point_islands_count_rest(set, step);
  if (set->hooks->finish) set->hooks->finish(set, step);
  set->ready_to_sleep = step->allow_sleep && set->rest_steps >= tp_steps_to_sleep(&set->properties, step);
}

void tp_points_finish(tp_points *points, const tp_step_context *step) {
  TP_EACH_SET(points, set) if (set->active && tp_point_set_moves(set)) move(set, step);
  tp_points_settle(points, step);
}
