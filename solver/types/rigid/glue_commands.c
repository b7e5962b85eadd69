#include "solver/model/change.h"
#include "solver/types/rigid/glue.h"

#include <string.h>

void tp_glue_dissolve_all(tp_glue *glue) {
  for (uint32_t whole = 0; whole < glue->whole_count; whole++) tp_glue_dissolve(glue, whole);
}

void tp_glue_regroup_all(tp_glue *glue) {
  for (uint32_t whole = 0; whole < glue->whole_count; whole++) tp_glue_regroup(glue, whole);
}

void tp_glue_rebuild(tp_glue *glue) {
  tp_object *object = &glue->body_group->object;
  tp_change_unbind_dependents(object);
  tp_glue_dissolve_all(glue);
  tp_glue_forget_loads(glue);
  tp_glue_regroup_all(glue);
  tp_change_bind(object->scene);
}

// A cluster goes with the first of its pieces that is placed.
void tp_glue_place(tp_glue *glue, const tp_placement *placement) {
  tp_glue_dissolve_all(glue);
  tp_body_group_place(&glue->body_group->object, placement);
  if (placement->elements.given) {
    memset(glue->marks, 0, (size_t)glue->whole_count * glue->piece_count * sizeof *glue->marks);
    for (uint32_t i = 0; i < placement->elements.count; i++) {
      uint32_t element = tp_chosen(&placement->elements, i), carrier = tp_glue_carrier(glue, element);
      if (!glue->marks[carrier]) tp_glue_follow(glue, element);
      glue->marks[carrier] = true;
    }
  }
  tp_glue_regroup_all(glue);
}

// The simulated pieces that are marked share a push by mass.
typedef struct blow {
  const tp_push *push;
  double mass;
} blow;

static bool takes_push(const tp_glue *glue, uint32_t element) {
  return glue->marks[element] && tp_body_group_unit(glue->body_group, element)->role == TP_STATUS_SIMULATED &&
         glue->body_group->object.parameters->enabled;
}

typedef void blow_taker(tp_glue *glue, uint32_t element, tp_dvec3 point, tp_vec3 impulse, tp_vec3 angular_impulse);

static bool share_blow(tp_glue *glue, const blow *hit, uint32_t carrier, blow_taker *take) {
  const tp_push *push = hit->push;
  bool at_point = tp_given(push->point.x), any = false;
  for (uint32_t element = carrier; element != TP_NONE; element = glue->next[element]) {
    if (!takes_push(glue, element)) continue;
    tp_body piece = tp_glue_piece_body(glue, element);
    take(glue, element, at_point ? push->point : piece.center,
         tp_narrow(tp_dscale(push->impulse, piece.mass / hit->mass)),
         tp_narrow(tp_dscale(push->angular_impulse, piece.mass / hit->mass)));
    any = true;
  }
  return any;
}

static void apply(tp_glue *glue, uint32_t element, tp_dvec3 point, tp_vec3 impulse, tp_vec3 angular_impulse) {
  uint32_t carrier = tp_glue_carrier(glue, element);
  tp_vec3 arm = tp_narrow(tp_dsub(point, tp_body_group_body(glue->body_group, carrier)->center));
  tp_body_group_apply_impulse(glue->body_group, carrier, impulse, tp_add(angular_impulse, tp_cross(arm, impulse)));
}

// A push at a point of an unbroken whole goes to the piece there, and reaches the others through the bonds.
static void choose_pieces(tp_glue *glue, const tp_push *push) {
  uint32_t count = glue->whole_count * glue->piece_count;
  memset(glue->marks, !push->elements.given, count * sizeof *glue->marks);
  for (uint32_t i = 0; i < push->elements.count; i++) glue->marks[tp_chosen(&push->elements, i)] = true;
  if (!tp_given(push->point.x) || push->elements.given) return;
  for (uint32_t element = 0; element < count; element++)
    if (tp_glue_carrier(glue, element) != tp_glue_carrier(glue, 0)) return;
  memset(glue->marks, 0, count * sizeof *glue->marks);
  glue->marks[tp_body_element_at(tp_body_group_body(glue->body_group, tp_glue_carrier(glue, 0)), push->point)] = true;
}

static void load(tp_glue *glue, uint32_t element, tp_dvec3 point, tp_vec3 impulse, tp_vec3 angular_impulse) {
  tp_glue_add_load(glue, element, point, impulse, angular_impulse, (tp_load_time){0, 0, TP_NONE});
}

// Returns whether the push splits the cluster. If it does not, it stays among the cluster's loads.
static bool try_push(tp_glue *glue, const blow *hit, uint32_t carrier) {
  if (!tp_glue_may_break(glue, carrier)) return false;
  tp_glue_catch_up(glue, carrier, true);
  uint32_t kept = glue->loads[carrier].history.count;
  if (!share_blow(glue, hit, carrier, load) || !tp_glue_crack(glue, carrier, (tp_glue_moment){0, false})) return false;
  glue->loads[carrier].history.count = kept;
  return true;
}

static void break_by_push(tp_glue *glue, const blow *hit) {
  tp_object *object = &glue->body_group->object;
  tp_world *world = &object->scene->world;
  tp_indices bodies = {0};
  for (uint32_t element = 0; element < object->element_count; element++)
    if (tp_glue_carries(glue, element))
      world->out_of_memory |= !TP_PUSH(bodies, glue->body_group->elements.items[element].body);
  bool split = false;
  for (uint32_t i = 0; i < bodies.count; i++) {
    uint32_t carrier = tp_body_element(tp_world_body(world, bodies.items[i]));
    for (; try_push(glue, hit, carrier); split = true) {
      tp_change_unbind_dependents(object);
      tp_glue_split(glue, carrier, &bodies);
    }
  }
  if (split) tp_change_bind(object->scene);
  TP_RELEASE(bodies);
}

void tp_glue_push(tp_glue *glue, const tp_push *push) {
  uint32_t count = glue->whole_count * glue->piece_count;
  blow hit = {push, 0};
  choose_pieces(glue, push);
  for (uint32_t element = 0; element < count; element++)
    if (takes_push(glue, element)) hit.mass += tp_glue_piece_body(glue, element).mass;
  break_by_push(glue, &hit);
  for (uint32_t carrier = 0; carrier < count; carrier++)
    if (tp_glue_carrier(glue, carrier) == carrier) share_blow(glue, &hit, carrier, apply);
}

void tp_glue_pull(tp_glue *glue, const tp_grab *grab, const tp_step_context *step, tp_motion *motion) {
  tp_grab held = *grab;
  tp_body piece = tp_glue_piece_body(glue, grab->element);
  tp_pose carrier = tp_body_pose(tp_body_group_body(glue->body_group, tp_glue_carrier(glue, grab->element)));
  held.point = tp_pose_point(tp_pose_relative(carrier, tp_body_pose(&piece)), grab->point);
  tp_body_group_pull(&glue->body_group->object, &held, step, motion);
}

void tp_glue_spread_trigger(tp_glue *glue, uint32_t carrier) {
  tp_body_group *body_group = glue->body_group;
  bool released = false, waits = false;
  TP_EACH_PIECE(glue, carrier, element) {
    released |= tp_body_group_unit(body_group, element)->role == TP_STATUS_SIMULATED;
    waits |= tp_body_group_unit(body_group, element)->role == TP_STATUS_WAITING;
  }
  if (!released || !waits) return;
  TP_EACH_PIECE(glue, carrier, element) tp_director_trigger(&body_group->object, element, element);
}

void tp_glue_spread_triggers(tp_glue *glue) {
  const tp_director *director = &glue->body_group->director;
  for (uint32_t carrier = 0; director->roles[TP_STATUS_SIMULATED] && carrier < director->units.count; carrier++) {
    if (!tp_glue_carries(glue, carrier)) continue;
    if (director->roles[TP_STATUS_WAITING]) tp_glue_spread_trigger(glue, carrier);
    // The weight of the released pieces now hangs on a pinned one.
    if (tp_director_unit(director, carrier)->pinned) glue->loads[carrier].unchecked = glue->unchecked = true;
  }
}

void tp_glue_transfer(tp_glue *glue, tp_archive *archive) {
  bool differs = false;
  for (uint32_t i = 0; i < glue->whole_count * glue->touch_count; i++) {
    bool broken = tp_archive_switch(archive, glue->broken[i]);
    if (broken != glue->broken[i]) glue->broken[i] = broken, differs = true;
  }
  if (differs) tp_glue_rebuild(glue);
  tp_glue_transfer_loads(glue, archive);
}

bool tp_glue_capture(const tp_glue *glue, tp_arena *arena, tp_state *state) {
  int64_t *broken = TP_NEW(arena, int64_t, (size_t)glue->whole_count * glue->touch_count);
  state->broken = (tp_list){broken, 0, true};
  for (uint32_t i = 0; broken && i < glue->whole_count * glue->touch_count; i++)
    if (glue->broken[i]) broken[state->broken.count++] = i;
  return broken;
}

void tp_glue_mark_broken(tp_glue *glue, const tp_list *broken) {
  uint32_t count = glue->whole_count * glue->touch_count;
  memset(glue->broken, 0, count * sizeof *glue->broken);
  for (uint32_t i = 0; i < broken->count; i++)
    if (tp_chosen(broken, i) < count) glue->broken[tp_chosen(broken, i)] = true;
}
