#include "solver/points/set.h"

#include "solver/core/assert.h"

#include <string.h>

#define EACH_LASTING(X) X(positions) X(velocities) X(masses) X(flags) X(sleep_links)
#define EACH_ARRAY(X) \
  X(rows) X(previous) X(accelerations) X(drags) X(starts) X(travels) X(attached_bodies) EACH_LASTING(X)

// All arrays lie in one block, which starts with the rows.
static size_t room_for(size_t count, size_t size) { return ((count + 1) * size + 63) / 64 * 64; }

static size_t block_bytes(const tp_point_set *set, uint32_t count) {
  size_t bytes = 0;
#define ADD(name) bytes += room_for(count, sizeof *set->name);
  EACH_ARRAY(ADD)
  return bytes;
}

bool tp_point_set_reserve(tp_point_set *set, uint32_t count) {
  if (set->rows && count <= set->capacity) return true;
  char *block = aligned_alloc(64, block_bytes(set, count));
  if (!block) return false;
  memset(block, 0, block_bytes(set, count));
  tp_point_set old = *set;
#define CARVE(name) set->name = (void *)block, block += room_for(count, sizeof *set->name);
  EACH_ARRAY(CARVE)
#define KEEP(name) memcpy(set->name, old.name, old.count * sizeof *set->name);
  if (old.rows) {
    EACH_LASTING(KEEP)
  }
  set->capacity = count;
  free(old.rows);
  return true;
}

void tp_point_set_free(tp_point_set *set) {
  free(set->rows);
  tp_working_set_free(&set->working);
}

static void rouse(tp_point_set *set, tp_world *world) {
  // A set without free points sleeps without having rested, and without events.
  if (set->asleep && set->rest_steps)
    tp_world_raise(world, (tp_event){.type = TP_EVENT_WAKE, .object = set->properties.owner});
  set->asleep = false;
  set->rest_steps = 0;
}

void tp_point_set_wake(tp_point_set *set, tp_world *world) {
  TP_ASSERT(!set->working.open);
  rouse(set, world);
  for (uint32_t i = 0; set->sleeping_count && i < set->count; i++) set->flags[i] &= (uint8_t)~TP_POINT_ASLEEP;
  if (set->loose && set->count) memset(set->sleep_links, 0, set->count * sizeof *set->sleep_links);
  set->sleeping_count = 0;
}

void tp_point_wake(tp_point_set *set, uint32_t point, tp_world *world) {
  TP_ASSERT(point < set->count);
  rouse(set, world);
  while (set->flags[point] & TP_POINT_ASLEEP) {
    TP_ASSERT(set->sleeping_count > 0);
    uint32_t next = set->sleep_links[point];
    set->flags[point] &= (uint8_t)~TP_POINT_ASLEEP;
    set->sleep_links[point] = 0;
    set->sleeping_count--;
    // It may be in the middle of a step.
    if (set->masses[point] > 0)
      set->rows[point].inverse_mass = set->previous[point].inverse_mass = 1 / set->masses[point];
    point = next;
  }
  set->sleep_links[point] = 0;
}

void tp_point_set_bound(tp_point_set *set) {
  if (set->bounded) return;
  tp_box box = TP_BOX_EMPTY;
  for (uint32_t i = 0; i < set->count; i++)
    if (!(set->flags[i] & TP_POINT_ABSENT)) box = tp_box_include(box, tp_narrow(set->positions[i]));
  tp_point_set_take_bounds(set, box);
  set->working.filed &= set->working.open;
}

void tp_point_set_take_bounds(tp_point_set *set, tp_box box) {
  if (box.min.x > box.max.x) box = (tp_box){0};
  tp_vec3 rounding = tp_scale(tp_highest(tp_abs(box.min), tp_abs(box.max)), 2 * FLT_EPSILON);
  set->bounds = (tp_box){tp_sub(box.min, rounding), tp_add(box.max, rounding)};
  set->bounded = true;
}

void tp_point_set_activate(tp_point_set *set, const tp_step_context *step) {
  if (!set->active) tp_point_set_fill_rows(set, step);
  set->active = true;
}

// By how much the edge that is stretched most is longer than in the set's shape.
static float longest_stretch(const tp_point_set *set) {
  float longest = 0;
  uint32_t count = set->skin.edge_count - set->skin.crease_count;
  for (uint32_t i = 0; set->shape && set->free && set->skin.triangle_count && i < count; i++) {
    const uint32_t *ends = set->skin.edges + 2 * (size_t)i;
    float natural = tp_length(tp_narrow(tp_dsub(set->shape[ends[1]], set->shape[ends[0]])));
    longest = tp_max(longest, tp_length(tp_sub(set->starts[ends[1]], set->starts[ends[0]])) - natural);
  }
  return longest;
}

void tp_point_set_fill_rows(tp_point_set *set, const tp_step_context *step) {
  TP_ASSERT(set->rows && set->count <= set->capacity);
  tp_point_set_bound(set);
  set->origin = tp_widen(tp_lerp(set->bounds.min, set->bounds.max, 0.5f));
  tp_box velocities = {0};
  for (uint32_t i = 0; i < set->count; i++) {
    set->starts[i] = tp_narrow(tp_dsub(set->positions[i], set->origin));
    set->rows[i] = (tp_point_row){set->starts[i], 0};
    set->accelerations[i] = step->gravity;
    set->drags[i] = 0;
    set->travels[i] = (tp_vec3){0};
    set->attached_bodies[i] = TP_NONE;
    velocities = tp_box_include(velocities, set->velocities[i]);
  }
  set->rows[set->count] = set->previous[set->count] = (tp_point_row){0};
  set->velocities[set->count] = (tp_vec3){0};
  set->carrier = NULL;
  set->moves = NULL;
  set->columns = NULL;
  set->air_drags = NULL;
  set->coarse = false;
  set->body_contacts = set->skin_contacts = (tp_contact_range){0};
  // Constraints pass the speed of one point on to others.
  float passed_on = set->skin.edge_count ? 0.3f * tp_length(tp_sub(velocities.max, velocities.min)) : 0;
  set->leeway = set->radius + (tp_length(step->gravity) * step->seconds + passed_on) * step->seconds;
  // A taut mesh may snap off what it is stretched over, all within the step.
  float stretch = longest_stretch(set);
  set->leeway = tp_max(set->leeway, TP_SNAP_LEEWAY * stretch);
  set->own_leeway = set->radius + TP_OWN_LEEWAY * (set->leeway - set->radius);
  if (set->released) set->own_leeway = tp_max(set->own_leeway, TP_RELEASED_LEEWAY * TP_SNAP_LEEWAY * stretch);
  set->swept = tp_box_expand((tp_box){tp_add_scaled(set->bounds.min, velocities.min, step->seconds),
                                      tp_add_scaled(set->bounds.max, velocities.max, step->seconds)},
                             set->radius + set->leeway);
  set->rounding = FLT_EPSILON * tp_length(tp_sub(set->swept.max, set->swept.min));
}

void tp_point_set_touch(tp_point_set *set, tp_world *world, const tp_point_hit *hit) {
  if ((set->asleep && tp_point_is_free(set, hit->point)) || (set->flags[hit->point] & TP_POINT_ASLEEP))
    tp_point_wake(set, hit->point, world);
  if (set->armed && hit->speed > set->properties.trigger_speed) set->hooks->on_impact(set, hit);
}

void tp_point_set_report_impact(const tp_point_set *set, uint32_t point, tp_world *world, uint32_t body, float speed,
                                tp_dvec3 place) {
  const tp_body *on_impact = tp_world_body(world, body);
  if (on_impact->kind != TP_BODY_ARMED || speed <= on_impact->properties->trigger_speed) return;
  tp_impact impact = {body,  TP_NONE, set->order << TP_ELEMENT_BITS | tp_point_element(set, point),
                      speed, place,   set->properties.owner,
                      0};
  world->out_of_memory |= !TP_PUSH(world->impacts, impact);
}

static bool keep_awake(tp_point_set *set, const tp_point_set *by) {
  bool kept = set->ready_to_sleep && tp_point_set_moves(by) && !by->ready_to_sleep;
  set->ready_to_sleep &= !kept;
  return kept;
}

bool tp_point_sets_share_rest(tp_point_set *a, tp_point_set *b) { return keep_awake(a, b) || keep_awake(b, a); }

void tp_point_set_heed_body(tp_point_set *set, const tp_step_context *step, uint32_t id) {
  const tp_body *body = tp_world_body(step->world, id);
  if (tp_world_is_awake(step->world, id) &&
      (body->kind != TP_BODY_DYNAMIC || body->rest_steps < tp_body_steps_to_sleep(body, step)))
    set->ready_to_sleep = false;
}

void tp_point_set_hold_body(const tp_point_set *set, const tp_step_context *step, uint32_t id) {
  tp_body *body = tp_world_body(step->world, id);
  uint32_t most = tp_body_steps_to_sleep(body, step) - 1;
  if (tp_point_set_moves(set) && !set->ready_to_sleep && body->rest_steps > most) body->rest_steps = most;
}

bool tp_point_set_rings_are_whole(const tp_point_set *set) {
  enum { REACHED = 1 << 7 };
  bool whole = true;
  for (uint32_t i = 0; whole && i < set->count; i++) {
    if (!(set->flags[i] & TP_POINT_ASLEEP)) continue;
    uint32_t next = set->sleep_links[i];
    whole = set->loose && next < set->count && (set->flags[next] & (TP_POINT_ASLEEP | REACHED)) == TP_POINT_ASLEEP;
    if (whole) set->flags[next] |= REACHED;
  }
  for (uint32_t i = 0; i < set->count; i++) set->flags[i] &= (uint8_t)~REACHED;
  return whole;
}

static void transfer_islands(tp_point_set *set, tp_archive *archive) {
  if (set->loose) tp_archive_bytes(archive, set->sleep_links, set->count * sizeof *set->sleep_links);
  if (!tp_archive_loads(archive)) return;
  bool whole = tp_archive_require(archive, tp_point_set_rings_are_whole(set));
  set->sleeping_count = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    if (!whole) set->flags[i] &= (uint8_t)~TP_POINT_ASLEEP;
    set->sleeping_count += (set->flags[i] & TP_POINT_ASLEEP) != 0;
  }
}

void tp_point_set_transfer(tp_point_set *set, tp_archive *archive) {
  tp_archive_doubles(archive, set->positions, set->count * sizeof *set->positions);
  tp_archive_floats(archive, set->velocities, set->count * sizeof *set->velocities);
  tp_archive_bytes(archive, set->flags, set->count);
  set->rest_steps = tp_archive_number(archive, set->rest_steps, TP_LONG_REST + 1);
  set->asleep = tp_archive_switch(archive, set->asleep);
  set->driven = tp_archive_switch(archive, set->driven);
  set->clock = tp_archive_number(archive, set->clock, TP_STEPS_BETWEEN_CHORES);
  set->tangled = tp_archive_switch(archive, set->tangled);
  set->released = tp_archive_switch(archive, set->released);
  set->sunken = tp_archive_switch(archive, set->sunken);
  set->coarse_steps = tp_archive_number(archive, set->coarse_steps, UINT8_MAX + 1);
  transfer_islands(set, archive);
  TP_ARCHIVE_FLOATS(archive, set->sleep_bounds);
  TP_ARCHIVE_BYTES(archive, set->surroundings);
  if (tp_archive_loads(archive)) set->bounded = false;
}
