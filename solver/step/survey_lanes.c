// Fills the edges of contacts, a batch at a time.
#include "solver/step/survey.h"

typedef struct edge_batch {
  tp_island_edge *edges[TP_LANES];
  float *needs[TP_LANES];
} edge_batch;

// The bodies at rest that a batch touches, which have no summary of their own.
typedef struct resting_bodies {
  tp_body_summary summaries[TP_LANES];
  uint32_t count, last; // the id of the latest
} resting_bodies;

static const tp_body_summary *summarize_resting(resting_bodies *resting, const tp_step_context *step, uint32_t id) {
  if (!resting->count || resting->last != id)
    tp_summarize_body(&resting->summaries[resting->count++], step, NULL, 0, tp_world_body(step->world, id));
  resting->last = id;
  return &resting->summaries[resting->count - 1];
}

TP_INLINE_ALWAYS void gather_side(tp_summary_lanes *body, const tp_motion *motion, const uint32_t slots[TP_LANES]) {
  tp_lanes first[4], second[4], third[4];
  tp_gather4(body->rows, TP_SUMMARY_COLUMN(mass), first);
  tp_gather4(body->rows, TP_SUMMARY_COLUMN(inverse_mass), second);
  tp_gather4(body->rows, TP_SUMMARY_COLUMN(turning_pass), third);
  body->mass = first[0];
  body->thickness = first[1];
  body->outer_radius = first[2];
  body->top_speed = first[3];
  body->inverse_mass = second[0];
  body->inverse_inertia = second[1];
  body->acceleration = second[2];
  body->traits = (tp_mask)second[3];
  body->turning_pass = third[0];
  body->touching_pass = third[1];
  body->touching_substep = third[2];
  body->last_substep = third[3];
  body->moves = tp_has_trait(body, TP_TRAIT_MOVES);
  body->velocity = tp_gather_twists(motion->velocities, slots);
  body->pull = tp_gather_twists(motion->accelerations, slots).linear;
}

TP_INLINE_ALWAYS void gather_points(tp_survey *at, tp_mask counts) {
  at->point_count = __builtin_convertvector(counts, tp_lanes);
  at->load = at->most_force = at->bearing_count = tp_splat(0);
  at->least_separation = tp_splat(FLT_MAX);
#pragma GCC unroll 4
  for (int point = 0; point < TP_MANIFOLD_POINTS; point++) {
    tp_lanes separation, force;
    tp_lanes3 anchor_a = tp_gather3(at->contacts, TP_CONTACT_COLUMN(points) + 8 * point, &separation);
    tp_lanes3 anchor_b = tp_gather3(at->contacts, TP_CONTACT_COLUMN(points) + 8 * point + 4, &force);
    if (point == 0) at->first_a = anchor_a;
    if (point == 0) at->first_b = anchor_b;
    at->exists[point] = tp_less(tp_splat((float)point), at->point_count);
    force = tp_keep(at->exists[point], force);
    at->bears[point] = tp_positive(force);
    at->load += force;
    at->most_force = tp_lanes_max(at->most_force, force);
    at->bearing_count += tp_keep(at->bears[point], tp_splat(1));
    tp_ask(&at->least_separation, at->exists[point], separation);
  }
}

TP_INLINE_ALWAYS void gather_contacts(tp_survey *at, tp_mask counts) {
  tp_lanes surfaces[4];
  at->normal = tp_gather3(at->contacts, TP_CONTACT_COLUMN(normal), NULL);
  tp_gather3(at->contacts, TP_CONTACT_COLUMN(friction_force), &at->bounce);
  tp_gather4(at->contacts, TP_CONTACT_COLUMN(overlap), surfaces);
  at->curvature = surfaces[2];
  at->skin = surfaces[3];
  gather_points(at, counts);
  const tp_summary_lanes *a = &at->a, *b = &at->b;
  at->thickness = tp_lanes_min(a->thickness, b->thickness);
  at->inverse_mass = a->inverse_mass + b->inverse_mass;
  tp_mask a_is_lighter = tp_less(a->mass, b->mass);
  tp_mask is_pressed = (a_is_lighter & tp_has_trait(a, TP_TRAIT_HELD) & b->moves) |
                       (~a_is_lighter & tp_has_trait(b, TP_TRAIT_HELD) & a->moves);
  at->mass_ratio = tp_select(is_pressed, tp_lanes_max(a->mass, b->mass) / tp_lanes_min(a->mass, b->mass), tp_splat(1));
}

// Gives when each first touches.
TP_INLINE_ALWAYS tp_lanes find_needs(tp_survey *at, tp_mask lanes) {
  tp_lanes never = tp_splat(FLT_MAX), none = tp_splat(0);
  at->needs = (tp_needs_lanes){never, never, never, never, never, never, never, never, none, none, none, none};
  TP_KERNEL(tp_survey_carrying)(at, &lanes);
  tp_lanes first_touch = TP_KERNEL(tp_survey_hits)(at, &lanes);
  tp_ask(&at->needs.pass, lanes, tp_lanes_min(at->a.turning_pass, at->b.turning_pass));
  lanes &= ~tp_less(tp_splat(at->step->seconds), first_touch);
  TP_KERNEL(tp_survey_loads)(at, &lanes, &first_touch);
  TP_KERNEL(tp_survey_travel)(at, &lanes, &first_touch);
  return first_touch;
}

TP_INLINE_ALWAYS void fill_edges(tp_survey *at, const edge_batch *out, const tp_mask slots[2]) {
  const tp_summary_lanes *a = &at->a, *b = &at->b;
  tp_mask lanes = a->moves | b->moves;
  tp_lanes first_touch = find_needs(at, lanes);
  const tp_needs_lanes *needs = &at->needs;
  float *const *rows = out->needs;
  tp_scatter4(rows, 0, (tp_lanes[4]){needs->pass, needs->substep, needs->next_hit, needs->hit_pass});
  tp_scatter4(rows, 4,
              (tp_lanes[4]){needs->hit_substep, needs->rocking_pass, needs->rocking_substep, needs->stable_substep});
  tp_scatter4(rows, 8, (tp_lanes[4]){needs->buckling, needs->buckling_per_force, needs->leaning, needs->column});
  tp_scatter3(rows, 12, (tp_lanes3){tp_splat(0), first_touch, tp_splat(0)});
  tp_mask slots_a = slots[0] & a->moves, slots_b = slots[1] & b->moves;
  tp_lanes lighter = tp_lanes_min(a->mass, b->mass), heavier = tp_lanes_max(a->mass, b->mass);
  tp_mask uneven = lanes & tp_is_finite_time(b->mass) & tp_less(lighter * TP_WEAK_MASS_RATIO, heavier);
  tp_mask is_read = tp_has_trait(a, TP_TRAIT_READ) | tp_has_trait(b, TP_TRAIT_READ) | uneven |
                    (~(a->moves & b->moves) & tp_has_trait(b, TP_TRAIT_DYNAMIC));
  uint32_t of_loaded = tp_bits(lanes & tp_positive(at->load)), of_uneven = tp_bits(uneven);
  uint32_t of_armed = tp_bits(lanes & tp_has_trait(b, TP_TRAIT_ARMED)), of_read = tp_bits(lanes & is_read);
  uint32_t of_bouncing = tp_bits(lanes & tp_positive(at->bounce) & tp_is_finite_time(needs->next_hit));
  uint32_t of_top_heavy = tp_bits(lanes & tp_less(tp_splat(TP_TOP_HEAVY_RATIO), at->mass_ratio));
  tp_mask is_joined = tp_has_trait(a, TP_TRAIT_JOINED) | (b->moves & tp_has_trait(b, TP_TRAIT_JOINED));
  uint32_t of_joint_loads = tp_bits(lanes & is_joined & tp_less(first_touch, tp_splat(at->step->seconds)));
  tp_mask is_lopsided = ~at->exists[2] | tp_less(TP_LOPSIDED_SHARE * at->load, at->most_force * at->point_count);
  tp_mask is_level = tp_less(TP_LEVEL_COSINE * a->acceleration, tp_lanes_abs(tp_dot3(a->pull, at->normal)));
  uint32_t of_delicate = tp_bits(a->moves & b->moves & is_level & is_lopsided & ~tp_positive(first_touch));
  tp_lanes height = 2 * tp_lanes_abs(tp_dot3(at->first_a, at->normal));
  tp_mask is_tall =
      tp_less(TP_POLE_RATIO * tp_lanes_max(a->thickness, tp_length3(tp_cross3(at->first_a, at->normal))), height);
  uint32_t of_teetering =
      tp_bits(a->moves & is_tall & at->exists[2] & (is_lopsided | ~is_level) & ~tp_positive(b->top_speed) & ~b->moves);
  uint32_t of_carried = tp_bits(at->is_carried);
#pragma GCC unroll 8
  for (int lane = 0; lane < TP_LANES; lane++) {
    tp_island_edge *edge = out->edges[lane];
    edge->slots[0] = (uint32_t)slots_a[lane];
    edge->slots[1] = (uint32_t)slots_b[lane];
    edge->loaded = of_loaded >> lane & 1;
    edge->armed = of_armed >> lane & 1;
    edge->is_read = of_read >> lane & 1;
    edge->will_bounce = of_bouncing >> lane & 1;
    edge->is_top_heavy = of_top_heavy >> lane & 1;
    edge->loads_joint = of_joint_loads >> lane & 1;
    edge->is_carried = of_carried >> lane & 1;
    edge->is_delicate = of_delicate >> lane & 1;
    edge->teeters = of_teetering >> lane & 1;
    edge->uneven = of_uneven >> lane & 1;
  }
}

static void measure_batch(const edge_batch *out, const tp_step_context *step, const tp_motion *motion,
                          const tp_body_summary *summaries) {
  const tp_world *world = step->world;
  tp_survey at;
  at.step = step;
  resting_bodies resting;
  resting.count = 0;
  union {
    tp_mask all[3];
    uint32_t each[3][TP_LANES];
  } numbers; // the slots of both bodies, and the counts of points
  for (int lane = 0; lane < TP_LANES; lane++) {
    tp_island_edge *edge = out->edges[lane];
    const tp_contact *contact = &world->contacts.items[world->active_contacts.items[edge->contact]];
    uint32_t of_a = world->slots.items[contact->a], of_b = world->slots.items[contact->b];
    at.contacts[lane] = (const float *)contact;
    at.a.rows[lane] = (const float *)&summaries[of_a];
    at.b.rows[lane] = (const float *)(of_b ? &summaries[of_b] : summarize_resting(&resting, step, contact->b));
    numbers.each[0][lane] = of_a;
    numbers.each[1][lane] = tp_motion_second_slot(motion, world, contact);
    numbers.each[2][lane] = contact->point_count;
    edge->bodies[0] = contact->a;
    edge->bodies[1] = contact->b;
    edge->deforms = numbers.each[1][lane] > motion->body_count;
  }
  gather_side(&at.a, motion, numbers.each[0]);
  gather_side(&at.b, motion, numbers.each[1]);
  gather_contacts(&at, numbers.all[2]);
  fill_edges(&at, out, numbers.all);
}

// The last edge of a batch stands in for those that are missing.
void TP_KERNEL(tp_edges_measure)(tp_island_edge *edges, tp_edge_needs *needs, uint32_t count,
                                 const tp_step_context *step, const tp_motion *motion,
                                 const tp_body_summary *summaries) {
  const tp_world *world = step->world;
  edge_batch next;
  uint32_t filled = 0;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t coming = i + TP_LANES < count ? edges[i + TP_LANES].contact : TP_NONE;
    if (coming != TP_NONE) tp_contact_prefetch(&world->contacts.items[world->active_contacts.items[coming]]);
    if (edges[i].contact == TP_NONE) continue;
    next.edges[filled] = &edges[i];
    next.needs[filled++] = (float *)&needs[i];
    if (filled < TP_LANES) continue;
    measure_batch(&next, step, motion, summaries);
    filled = 0;
  }
  if (!filled) return;
  for (uint32_t lane = filled; lane < TP_LANES; lane++) {
    next.edges[lane] = next.edges[filled - 1];
    next.needs[lane] = next.needs[filled - 1];
  }
  measure_batch(&next, step, motion, summaries);
}
