#include "solver/types/rigid/glue.h"

#include "solver/core/union_find.h"

#include <string.h>

// Pieces that lie farther than this from their places, as a share of their size or as an angle, are not together.
static const double stray_share = 0.05;

tp_glue *tp_glue_create(tp_body_group *body_group, const tp_rigid_model *model) {
  tp_arena arena = {0};
  size_t elements = model->base.element_count, pieces = model->solid_count, wholes = elements / pieces, parts = 0;
  uint32_t touches = model->pieces.touches.count;
  for (size_t i = 0; i < pieces; i++) parts += model->solids[i].collider.part_count;
  tp_glue made = {.body_group = body_group,
                  .model = model,
                  .piece_count = (uint32_t)pieces,
                  .touch_count = touches,
                  .part_count = (uint32_t)parts,
                  .whole_count = (uint32_t)wholes};
  tp_glue *glue = TP_NEW(&arena, tp_glue, 1);
  made.broken = TP_NEW(&arena, bool, wholes *touches);
  made.unchecked = TP_NEW(&arena, bool, wholes);
  made.next = TP_NEW(&arena, uint32_t, elements);
  made.solids = TP_NEW(&arena, tp_solid, elements);
  made.own_masses = TP_NEW(&arena, float, elements);
  made.marks = TP_NEW(&arena, bool, elements);
  made.parts = TP_NEW(&arena, tp_part, wholes * parts);
  made.part_elements = TP_NEW(&arena, uint32_t, wholes * parts);
  made.pieces = TP_NEW(&arena, tp_bonded_piece, pieces);
  made.scratch = TP_NEW(&arena, tp_wrench, TP_BOND_SCRATCH * pieces);
  made.roots = TP_NEW(&arena, uint32_t, 2 * pieces + touches);
  if (!glue || !made.broken || !made.unchecked || !made.next || !made.solids || !made.marks || !made.own_masses ||
      !made.parts || !made.part_elements || !made.pieces || !made.scratch || !made.roots) {
    tp_arena_free(&arena);
    return NULL;
  }
  made.clustered = made.roots + pieces, made.bonds = made.clustered + pieces, made.arena = arena;
  memset(made.next, 0xFF, elements * sizeof *made.next);
  *glue = made;
  return glue;
}

void tp_glue_destroy(tp_glue *glue) {
  if (!glue) return;
  for (uint32_t i = 0; i < glue->whole_count * glue->piece_count; i++) tp_solid_free(&glue->solids[i]);
  tp_arena arena = glue->arena;
  tp_arena_free(&arena);
}

// From one piece's origin to another's, in their common frame.
static tp_dvec3 between(const tp_glue *glue, uint32_t from, uint32_t to) {
  const tp_piece *pieces = glue->model->pieces.pieces.items;
  return tp_dsub(pieces[to % glue->piece_count].origin, pieces[from % glue->piece_count].origin);
}

// The piece's own body, as it moves rigidly with the body of the element `leader`.
static tp_body carried_body(const tp_glue *glue, uint32_t element, uint32_t leader) {
  const tp_body *lead = tp_body_group_body(glue->body_group, leader);
  tp_body body = *tp_body_group_body(glue->body_group, element);
  tp_pose pose = tp_body_pose(lead);
  if (body.solid == &glue->solids[element]) body.mass = glue->own_masses[element];
  body.solid = tp_rigid_model_solid(glue->model, element);
  tp_body_set_pose(&body, (tp_pose){tp_pose_point(pose, between(glue, leader, element)), pose.rotation});
  body.velocity = tp_body_velocity_at(lead, tp_narrow(tp_dsub(body.center, lead->center)));
  body.spin = lead->spin;
  return body;
}

tp_body tp_glue_piece_body(const tp_glue *glue, uint32_t element) {
  uint32_t carrier = tp_glue_carrier(glue, element);
  return glue->next[carrier] == TP_NONE ? *tp_body_group_body(glue->body_group, element)
                                        : carried_body(glue, element, carrier);
}

static void carry_along(tp_glue *glue, uint32_t leader) {
  for (uint32_t element = tp_glue_carrier(glue, leader); element != TP_NONE; element = glue->next[element])
    if (element != leader) {
      tp_body moved = carried_body(glue, element, leader), *body = tp_body_group_body(glue->body_group, element);
      body->center = moved.center, body->rotation = moved.rotation, body->velocity = moved.velocity,
      body->spin = moved.spin;
    }
}

void tp_glue_dissolve(tp_glue *glue, uint32_t whole) {
  for (uint32_t element = whole * glue->piece_count; element < (whole + 1) * glue->piece_count; element++) {
    tp_body *body = tp_body_group_body(glue->body_group, element);
    if (body->solid != &glue->solids[element]) continue;
    carry_along(glue, element);
    tp_body own = carried_body(glue, element, element);
    tp_world_set_solid(tp_body_group_world(glue->body_group), glue->body_group->elements.items[element].body,
                       own.solid);
    body->velocity = own.velocity, body->mass = own.mass;
    tp_solid_free(&glue->solids[element]);
  }
}

void tp_glue_follow(tp_glue *glue, uint32_t element) {
  tp_object *object = &glue->body_group->object;
  const tp_unit *units = glue->body_group->director.units.items;
  carry_along(glue, element);
  for (uint32_t other = tp_glue_carrier(glue, element); other != TP_NONE; other = glue->next[other]) {
    if (units[other].role == TP_STATUS_OUT && units[element].role != TP_STATUS_OUT) tp_director_placed(object, other);
    if (units[element].displaced && units[other].role != TP_STATUS_SIMULATED) tp_director_hold_offset(object, other);
  }
}

void tp_glue_part_strays(tp_glue *glue, uint32_t whole) {
  for (uint32_t i = 0; i < glue->touch_count; i++) {
    const tp_piece_face *touch = &glue->model->pieces.touches.items[i];
    const tp_body *a = tp_body_group_body(glue->body_group, whole * glue->piece_count + touch->a);
    tp_pose seen = tp_pose_relative(
        tp_body_pose(a), tp_body_pose(tp_body_group_body(glue->body_group, whole * glue->piece_count + touch->b)));
    tp_dvec3 place = between(glue, touch->a, touch->b);
    if (tp_dlength(tp_dsub(seen.position, place)) > stray_share * tp_dlength(place) + 1e-6 ||
        fabs(seen.rotation.w) < 1 - stray_share * stray_share / 8)
      glue->broken[whole * glue->touch_count + i] = true;
  }
}

// The root is the first pinned piece, since the timeline then holds the cluster; or else the first.
uint32_t tp_glue_find_roots(tp_glue *glue, uint32_t whole) {
  const tp_body_group *body_group = glue->body_group;
  const tp_unit *units = body_group->director.units.items + (size_t)whole * glue->piece_count;
  uint32_t count = glue->piece_count;
  tp_union_find_reset(glue->roots, glue->piece_count);
  bool holds = body_group->director.direction->mode == TP_MODE_DYNAMIC && body_group->object.parameters->enabled;
  for (uint32_t i = 0; holds && i < glue->touch_count; i++) {
    const tp_piece_face *touch = &glue->model->pieces.touches.items[i];
    uint32_t a = tp_union_find_root(glue->roots, touch->a), b = tp_union_find_root(glue->roots, touch->b);
    if (a == b || glue->broken[whole * glue->touch_count + i]) continue;
    bool a_leads = units[a].pinned != units[b].pinned ? units[a].pinned : a < b;
    tp_union_find_attach(glue->roots, a_leads ? a : b, a_leads ? b : a);
    count--;
  }
  for (uint32_t i = 0; i < glue->piece_count; i++) glue->roots[i] = tp_union_find_root(glue->roots, i);
  return count;
}

// Gives the carrier the cluster's solid, in the carrier's own frame. Returns the number of parts.
static uint32_t unite(tp_glue *glue, uint32_t carrier, size_t first_part) {
  tp_world *world = tp_body_group_world(glue->body_group);
  tp_mass mass = {0};
  tp_dvec3 momentum = {0}, spin = {0};
  size_t part = first_part;
  for (uint32_t element = carrier; element != TP_NONE; element = glue->next[element]) {
    const tp_body *body = tp_body_group_body(glue->body_group, element);
    tp_dvec3 offset = between(glue, carrier, element);
    mass =
        tp_mass_sum(mass, tp_mass_moved(tp_solid_mass(body->solid, body->mass), (tp_pose){offset, TP_DQUAT_IDENTITY}));
    momentum = tp_dadd_scaled(momentum, tp_widen(body->velocity), body->mass);
    spin = tp_dadd_scaled(spin, tp_widen(body->spin), body->mass);
    for (uint32_t i = 0; i < body->solid->collider.part_count; i++, part++) {
      glue->parts[part] = body->solid->collider.parts[i];
      glue->parts[part].pose.position = tp_narrow(offset);
      glue->part_elements[part] = element;
    }
  }
  tp_solid *solid = &glue->solids[carrier];
  uint32_t count = (uint32_t)(part - first_part);
  world->out_of_memory |=
      !tp_solid_assemble(solid, glue->parts + first_part, count, &mass, &(tp_solid_recipe){.density = 1});
  solid->elements = glue->part_elements + first_part;
  tp_body *body = tp_body_group_body(glue->body_group, carrier);
  tp_dvec3 center = body->center;
  tp_world_set_solid(world, glue->body_group->elements.items[carrier].body, solid);
  glue->own_masses[carrier] = body->mass;
  body->mass = (float)mass.mass;
  if (body->kind == TP_BODY_DYNAMIC) {
    body->velocity = tp_narrow(tp_dscale(momentum, 1 / mass.mass));
    body->spin = tp_narrow(tp_dscale(spin, 1 / mass.mass));
  } else {
    body->velocity = tp_body_velocity_at(body, tp_narrow(tp_dsub(body->center, center)));
  }
  return count;
}

void tp_glue_regroup(tp_glue *glue, uint32_t whole) {
  uint32_t first = whole * glue->piece_count;
  tp_group_element *elements = glue->body_group->elements.items + first;
  tp_glue_find_roots(glue, whole);
  memset(glue->next + first, 0xFF, glue->piece_count * sizeof *glue->next);
  for (uint32_t i = glue->piece_count; i--;) {
    uint32_t root = glue->roots[i];
    elements[i].to_carrier = (int32_t)root - (int32_t)i;
    if (root != i) glue->next[first + i] = glue->next[first + root], glue->next[first + root] = first + i;
    tp_body_group_renew_role(glue->body_group, first + i);
  }
  size_t part = (size_t)whole * glue->part_count;
  for (uint32_t element = first; element < first + glue->piece_count; element++)
    if (tp_glue_carries(glue, element)) part += unite(glue, element, part);
  glue->unchecked[whole] = true;
}
