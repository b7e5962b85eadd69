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
  tp_mat3 axes_in_b;      // for a compound: its pose in b's frame, and all that b comes near there
  tp_vec3 origin_in_b;
  tp_box reach_of_b;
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

// Of a convex part, in its own frame.
static inline tp_box own_bounds(const tp_part *part) {
  if (part->kind == TP_PART_HULL) return part->hull->bounds;
  tp_vec3 half = {part->radius, part->half_length + part->radius, part->radius};
  return (tp_box){tp_neg(half), half};
}

// The margin allows for the turning of the collider's farthest point. A part near the axis needs so much less.
static float spare_margin(const tp_collider *collider, const tp_part *part, tp_quat rotation, tp_vec3 turn) {
  if (collider->part_count == 1 || tp_dot(turn, turn) == 0 || !tp_part_is_convex(part)) return 0;
  tp_box box = own_bounds(part);
  tp_vec3 half = tp_scale(tp_sub(box.max, box.min), 0.5f), own = tp_unrotate(rotation, turn);
  tp_vec3 middle = tp_transform_point(part->pose, tp_add(box.min, half));
  tp_vec3 t = tp_abs(tp_unrotate(part->pose.rotation, own));
  tp_vec3 corner = {t.y * half.z + t.z * half.y, t.z * half.x + t.x * half.z, t.x * half.y + t.y * half.x};
  float reach = tp_length(tp_cross(own, middle)) + tp_length(corner);
  return tp_max(tp_min(tp_length(turn), 1) * collider->spin_radius - reach, 0);
}

static bool visit_part_b(walk *w, uint32_t index) {
  const tp_part *part = &w->encounter->b->parts[index];
  if (tp_cancelled(1)) return false;
  w->pieces.part_b = index;
  if (part->kind == TP_PART_SURFACE) return visit_surface(w, part->surface);
  tp_part_pair_place(&w->pieces, w->encounter, w->pieces.part_a, index);
  w->pieces.pair.margin =
      w->margin - spare_margin(w->encounter->b, part, w->encounter->rotation_b, w->encounter->turn_b);
  return w->visit(w->context, &w->pieces);
}

static tp_transform pose_of_b(const tp_encounter *encounter) {
  return (tp_transform){encounter->offset, encounter->rotation_b};
}

// Whether a ball around a's part stays out of b's bounds, as most do where long compounds cross.
static bool passes_by(const walk *w, const tp_part *part) {
  tp_box box = own_bounds(part);
  float radius = tp_length(tp_highest(tp_abs(box.min), tp_abs(box.max)));
  tp_vec3 middle = tp_add(tp_mat3_apply(w->axes_in_b, part->pose.position), w->origin_in_b);
  return !tp_box_overlaps(tp_box_expand((tp_box){middle, middle}, radius), w->reach_of_b);
}

static bool visit_part_a(walk *w, uint32_t index) {
  const tp_encounter *encounter = w->encounter;
  const tp_part *part = &encounter->a->parts[index];
  if (!tp_part_is_convex(part)) return true;
  w->pieces.part_a = index;
  w->margin = encounter->margin - spare_margin(encounter->a, part, encounter->rotation_a, encounter->turn_a);
  if (encounter->b->part_count == 1) return visit_part_b(w, 0);
  tp_transform pose = tp_transform_relative(pose_of_b(encounter), turned_pose(encounter->rotation_a, part));
  tp_box box = tp_box_expand(tp_part_bounds(part, pose), w->margin);
  return visit_parts(w, encounter->b, box, tp_unrotate(encounter->rotation_b, tp_neg(encounter->motion)), visit_part_b);
}

static bool visit_part_near_b(walk *w, uint32_t index) {
  const tp_part *part = &w->encounter->a->parts[index];
  return !tp_part_is_convex(part) || passes_by(w, part) || visit_part_a(w, index);
}

void tp_visit_part_pairs(const tp_encounter *encounter, tp_part_pair_visitor *visit, void *context) {
  walk w;
  w.encounter = encounter;
  w.visit = visit;
  w.context = context;
  if (encounter->a->part_count == 1) {
    visit_part_a(&w, 0);
    return;
  }
  // A plane's bounds are too large to turn exactly, so they cull nothing.
  if (encounter->b->part_count == 0 || encounter->b->parts[0].kind == TP_PART_PLANE) {
    visit_parts(&w, encounter->a, encounter->a->bounds, (tp_vec3){0, 0, 0}, visit_part_a);
    return;
  }
  tp_transform own = {{0, 0, 0}, encounter->rotation_a}, in_b = tp_transform_relative(pose_of_b(encounter), own);
  tp_box box = tp_box_transform(tp_transform_relative(own, pose_of_b(encounter)), encounter->b->bounds);
  float rounding = TP_RAY_ROUNDING * (tp_length(encounter->offset) + encounter->a->outer_radius);
  w.axes_in_b = tp_mat3_from_quat(in_b.rotation);
  w.origin_in_b = in_b.position;
  w.reach_of_b = tp_box_sweep(tp_box_expand(encounter->b->bounds, encounter->margin + rounding),
                              tp_unrotate(encounter->rotation_b, encounter->motion));
  visit_parts(&w, encounter->a, tp_box_expand(box, encounter->margin),
              tp_unrotate(encounter->rotation_a, encounter->motion), visit_part_near_b);
}
