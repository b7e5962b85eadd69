#include "solver/collision/part_pairs.h"

#include "solver/collision/outline.h"
#include "solver/core/assert.h"
#include "solver/core/cancel.h"
#include "solver/core/tolerances/collision.h"
#include "solver/geometry/tree_gather.h"

enum { BATCH_CAPACITY = 1024 };

// The lowest items of a tree from `first` on. A query with more results than fit takes several batches.
typedef struct batch {
  uint32_t first, end; // items from `end` on were left for the next batch
  uint32_t count;
  uint32_t items[BATCH_CAPACITY];
} batch;

typedef struct walk {
  const tp_encounter *encounter;
  tp_part_pair_visitor *visit;
  void *context;
  tp_part_pair pieces;
  tp_vec3 origin, motion; // against a surface: a's position and b's motion, in its frame
  float margin;           // for a's present part
  // Where either has several parts: a's pose and present part, and b's motion, all in b's frame.
  tp_mat3 axes_in_b;
  tp_vec3 origin_in_b, motion_in_b;
  tp_capsule_bound capsule;
  float rounding;
  struct turning {
    tp_vec3 turn; // in the collider's own frame
    float swing;  // that the margin allows for
  } turnings[2];
  tp_convex_outline outline;
} walk;

typedef bool item_visitor(walk *w, uint32_t item);

// Shell's sort, with Ciura's gaps.
static void sort_batch(batch *found) {
  static const uint32_t gaps[] = {301, 132, 57, 23, 10, 4, 1};
  for (uint32_t g = found->count > 16 ? 0 : 6; g < 7; g++) {
    for (uint32_t gap = gaps[g], i = gap; i < found->count; i++) {
      uint32_t item = found->items[i], j = i;
      for (; j >= gap && found->items[j - gap] > item; j -= gap) found->items[j] = found->items[j - gap];
      found->items[j] = item;
    }
  }
}

static bool gather(void *context, uint32_t item) {
  batch *found = context;
  if (item < found->first || item >= found->end) return true;
  TP_ASSERT(found->count < BATCH_CAPACITY);
  found->items[found->count++] = item;
  if (found->count < BATCH_CAPACITY) return true;
  sort_batch(found);
  found->count = BATCH_CAPACITY * 3 / 4;
  found->end = found->items[found->count];
  return true;
}

static float gather_on_the_way(void *context, uint32_t item, float reach) {
  gather(context, item);
  return reach;
}

static void gather_in_box(const tp_tree *tree, tp_box box, batch *found) {
  found->count = found->first == 0 ? tp_tree_gather(tree, box, found->items, BATCH_CAPACITY) : TP_NONE;
  if (found->count != TP_NONE) return;
  found->count = 0;
  tp_tree_query(tree, box, gather, found);
}

// Visits, in rising order, the items that a moving box meets. `surface` is NULL unless they are its triangles. False if
// the visitor stopped.
static bool visit_tree(walk *w, const tp_tree *tree, const tp_surface *surface, tp_box box, tp_vec3 motion,
                       item_visitor *visit) {
  tp_vec3 size = tp_sub(box.max, box.min);
  batch found;
  for (found.first = 0; found.first != TP_NONE; found.first = found.end) {
    found.end = TP_NONE;
    found.count = 0;
    if (tp_dot(motion, motion) > tp_dot(size, size))
      tp_tree_cast(tree, box, motion, gather_on_the_way, &found);
    else
      gather_in_box(tree, tp_box_sweep(box, motion), &found);
    if (found.count == 0) continue;
    tp_outline_sifter *sift = TP_PICK_KERNEL(w->encounter->simd, tp_outline_sift);
    if (surface && w->outline.count)
      found.count = sift(&w->outline, surface, w->motion, w->margin, found.items, found.count);
    sort_batch(&found);
    for (uint32_t i = 0; i < found.count; i++)
      if (!visit(w, found.items[i])) return false;
  }
  return true;
}

static bool visit_parts(walk *w, const tp_collider *collider, tp_box box, tp_vec3 motion, item_visitor *visit) {
  if (collider->tree) return visit_tree(w, collider->tree, NULL, box, motion, visit);
  for (uint32_t i = 0; i < collider->part_count; i++)
    if (!visit(w, i)) return false;
  return true;
}

static inline __attribute__((always_inline)) tp_transform turned_pose(tp_quat rotation, const tp_part *part) {
  tp_transform pose = part->pose;
  bool centred = pose.position.x == 0 && pose.position.y == 0 && pose.position.z == 0;
  return (tp_transform){centred ? pose.position : tp_rotate(rotation, pose.position),
                        pose.rotation.w == 1 && pose.rotation.x == 0 && pose.rotation.y == 0 && pose.rotation.z == 0
                            ? rotation
                            : tp_quat_mul(rotation, pose.rotation)};
}

// The poses of both parts, from a's part. This sets the origin of the frame.
static inline __attribute__((always_inline)) void find_poses(tp_part_pair *pieces, const tp_encounter *encounter,
                                                             tp_transform *a, tp_transform *b) {
  *a = turned_pose(encounter->rotation_a, &encounter->a->parts[pieces->part_a]);
  *b = turned_pose(encounter->rotation_b, &encounter->b->parts[pieces->part_b]);
  pieces->frame.position = a->position;
  b->position = tp_sub(tp_add(b->position, encounter->offset), a->position);
  a->position = (tp_vec3){0, 0, 0};
}

void tp_part_pair_place(tp_part_pair *pieces, const tp_encounter *encounter, uint32_t part_a, uint32_t part_b) {
  TP_ASSERT(part_a < encounter->a->part_count && part_b < encounter->b->part_count);
  tp_transform a, b;
  pieces->part_a = part_a;
  pieces->part_b = part_b;
  pieces->turned = false;
  find_poses(pieces, encounter, &a, &b);
  tp_convex_from_part(&pieces->pair.a, &encounter->a->parts[part_a], a);
  tp_convex_from_part(&pieces->pair.b, &encounter->b->parts[part_b], b);
  tp_convex_pair_start(&pieces->pair, encounter->motion, encounter->margin);
}

static bool visit_triangle(walk *w, uint32_t triangle) {
  tp_part_pair *pieces = &w->pieces;
  const tp_surface *surface = w->encounter->b->parts[pieces->part_b].surface;
  tp_convex_from_triangle(&pieces->pair.b, surface, triangle, w->origin);
  tp_convex_pair_start(&pieces->pair, w->motion, w->margin);
  return w->visit(w->context, pieces);
}

static bool visit_surface(walk *w, const tp_surface *surface) {
  tp_part_pair *pieces = &w->pieces;
  tp_transform a, b;
  find_poses(pieces, w->encounter, &a, &b);
  pieces->frame.rotation = b.rotation;
  pieces->turned = b.rotation.x != 0 || b.rotation.y != 0 || b.rotation.z != 0;
  w->origin = tp_unrotate(b.rotation, tp_neg(b.position));
  w->motion = tp_unrotate(b.rotation, w->encounter->motion);
  a.rotation = tp_quat_mul(tp_quat_inverse(b.rotation), a.rotation);
  tp_convex_from_part(&pieces->pair.a, &w->encounter->a->parts[pieces->part_a], a);
  tp_convex_outline_init(&w->outline, &pieces->pair.a, w->origin);
  pieces->pair.face.count = 0;
  tp_box box;
  if (w->outline.count) {
    box = tp_convex_outline_bounds(&w->outline);
  } else {
    box = tp_convex_bounds(&pieces->pair.a);
    box = (tp_box){tp_add(box.min, w->origin), tp_add(box.max, w->origin)};
  }
  return visit_tree(w, &surface->tree, surface, tp_box_expand(box, w->margin), tp_neg(w->motion), visit_triangle);
}

static struct turning turning_of(const tp_collider *collider, tp_quat rotation, tp_vec3 turn) {
  if (collider->part_count == 1 || tp_dot(turn, turn) == 0) return (struct turning){.swing = 0};
  turn = tp_unrotate(rotation, turn);
  return (struct turning){turn, tp_collider_swing(collider, turn)};
}

// The margin allows for the turning of the collider's farthest point. A part near the axis needs so much less.
static inline float spare_margin(const struct turning *turning, const tp_capsule_bound *part) {
  return turning->swing > 0 ? tp_max(turning->swing - tp_capsule_bound_swing(part, turning->turn), 0) : 0;
}

static bool visit_part_b(walk *w, uint32_t index) {
  const tp_part *part = &w->encounter->b->parts[index];
  if (tp_cancelled(1)) return false;
  w->pieces.part_b = index;
  if (part->kind == TP_PART_SURFACE) return visit_surface(w, part->surface);
  tp_part_pair_place(&w->pieces, w->encounter, w->pieces.part_a, index);
  w->pieces.pair.margin = w->margin;
  return w->visit(w->context, &w->pieces);
}

// Most parts of compounds that come near each other are told apart by their capsules.
static bool visit_part_near_a(walk *w, uint32_t index) {
  const tp_part *part = &w->encounter->b->parts[index];
  if (part->kind == TP_PART_SURFACE) return visit_part_b(w, index);
  if (tp_cancelled(1)) return false;
  tp_capsule_bound capsule = tp_part_capsule(part);
  float margin = w->margin - spare_margin(&w->turnings[1], &capsule);
  tp_vec3 between = tp_capsule_bounds_between(&w->capsule, &capsule);
  if (tp_capsule_bounds_clear(&w->capsule, &capsule, between, w->motion_in_b, margin + w->rounding)) return true;
  w->pieces.part_b = index;
  tp_part_pair_place(&w->pieces, w->encounter, w->pieces.part_a, index);
  w->pieces.pair.margin = margin;
  if (tp_dot(between, between) > w->capsule.radius * capsule.radius)
    w->pieces.pair.hint = tp_rotate(w->encounter->rotation_b, between);
  return w->visit(w->context, &w->pieces);
}

static bool clears_b(const walk *w, const tp_capsule_bound *capsule, float margin) {
  const tp_capsule_bound *b = &w->encounter->b->capsule;
  return tp_capsule_bounds_clear(capsule, b, tp_capsule_bounds_between(capsule, b), w->motion_in_b,
                                 margin + w->rounding);
}

// Of a convex part, in its own frame.
static inline tp_box own_bounds(const tp_part *part) {
  if (part->kind == TP_PART_HULL) return part->hull->bounds;
  tp_vec3 half = {part->radius, part->half_length + part->radius, part->radius};
  return (tp_box){tp_neg(half), half};
}

static tp_box bounds_in_b(const walk *w, const tp_part *part) {
  tp_box own = tp_box_transform(part->pose, own_bounds(part)), round = tp_capsule_bound_box(&w->capsule);
  own = tp_box_moved(own, &w->axes_in_b, w->origin_in_b);
  return (tp_box){tp_highest(own.min, round.min), tp_lowest(own.max, round.max)};
}

static bool visit_part_a(walk *w, uint32_t index) {
  const tp_encounter *encounter = w->encounter;
  const tp_part *part = &encounter->a->parts[index];
  if (!tp_part_is_convex(part)) return true;
  tp_capsule_bound own = tp_part_capsule(part);
  w->pieces.part_a = index;
  w->margin = encounter->margin - spare_margin(&w->turnings[0], &own);
  if (encounter->b->part_count == 1 && !tp_part_is_convex(encounter->b->parts)) return visit_part_b(w, 0);
  w->capsule = tp_capsule_bound_moved(own, &w->axes_in_b, w->origin_in_b);
  if (encounter->b->part_count == 1) return visit_part_near_a(w, 0);
  if (clears_b(w, &w->capsule, w->margin)) return true;
  tp_box box = tp_box_expand(bounds_in_b(w, part), w->margin + w->rounding);
  return visit_parts(w, encounter->b, box, tp_neg(w->motion_in_b), visit_part_near_a);
}

// All of a's frame in which b can meet it. Where two long compounds cross, that is a short stretch of a's capsule.
static tp_box reach_of_b(const walk *w, const tp_capsule_bound *whole) {
  const tp_encounter *encounter = w->encounter;
  tp_transform b = {encounter->offset, encounter->rotation_b}, a = {.rotation = encounter->rotation_a};
  tp_box box = tp_box_expand(tp_box_transform(tp_transform_relative(a, b), encounter->b->bounds), encounter->margin);
  const tp_capsule_bound *own = &encounter->a->capsule, *other = &encounter->b->capsule;
  float cosine = tp_dot(whole->axis, other->axis), sine_squared = 1 - cosine * cosine;
  if (encounter->b->part_count == 1 || sine_squared < TP_CROSSING_CAPSULES) return box;
  tp_vec3 between = tp_sub(other->middle, whole->middle);
  float place = (tp_dot(between, whole->axis) - cosine * tp_dot(between, other->axis)) / sine_squared;
  float near = own->radius + other->radius + encounter->margin + tp_length(encounter->motion) + w->rounding;
  tp_capsule_bound stretch = {tp_add_scaled(own->middle, own->axis, place), own->radius, own->axis,
                              near / sqrtf(sine_squared)};
  tp_box short_box = tp_capsule_bound_box(&stretch);
  return stretch.half_length < own->half_length / 2 ? short_box : box;
}

void tp_visit_part_pairs(const tp_encounter *encounter, tp_part_pair_visitor *visit, void *context) {
  const tp_collider *a = encounter->a, *b = encounter->b;
  if (!a->part_count || !b->part_count) return;
  walk w;
  w.encounter = encounter;
  w.visit = visit;
  w.context = context;
  if (a->part_count == 1 && b->part_count == 1) {
    w.pieces.part_a = 0;
    w.margin = encounter->margin;
    if (tp_part_is_convex(a->parts)) visit_part_b(&w, 0);
    return;
  }
  tp_transform in_b = tp_transform_relative((tp_transform){encounter->offset, encounter->rotation_b},
                                            (tp_transform){.rotation = encounter->rotation_a});
  w.axes_in_b = tp_mat3_from_quat(in_b.rotation);
  w.origin_in_b = in_b.position;
  w.motion_in_b = tp_unrotate(encounter->rotation_b, encounter->motion);
  w.rounding = TP_CAPSULE_ROUNDING * (tp_length(encounter->offset) + a->outer_radius + tp_length(encounter->motion));
  tp_capsule_bound whole = tp_capsule_bound_moved(a->capsule, &w.axes_in_b, w.origin_in_b);
  if (a->part_count > 1 && b->part_count > 1 && clears_b(&w, &whole, encounter->margin)) return;
  w.turnings[0] = turning_of(a, encounter->rotation_a, encounter->turn_a);
  w.turnings[1] = turning_of(b, encounter->rotation_b, encounter->turn_b);
  // A plane's bounds are too large to turn exactly, so they cull nothing.
  if (!a->tree || b->parts->kind == TP_PART_PLANE)
    visit_parts(&w, a, a->bounds, (tp_vec3){0}, visit_part_a);
  else
    visit_parts(&w, a, reach_of_b(&w, &whole), tp_unrotate(encounter->rotation_a, encounter->motion), visit_part_a);
}
