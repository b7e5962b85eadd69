#include "solver/collision/collide.h"

#include "solver/collision/part_pairs.h"
#include "solver/collision/triangle.h"

// Normals within 1.8 degrees share a patch.
#define MERGE_COSINE 0.9995f

// A patch that is still gathering points.
typedef struct cluster {
  tp_manifold manifold;
  float deepest, tolerance;
  uint32_t part_a, part_b;
} cluster;

typedef struct collector {
  const tp_encounter *encounter;
  uint32_t count;
  cluster clusters[TP_MAX_PATCHES + 1]; // the one after the last in use takes the next pieces
} collector;

// Gives the pieces' points as the solver takes them: in the encounter's axes, and with the separations of now.
static bool touch(const tp_encounter *encounter, tp_pieces *pieces, cluster *found) {
  tp_couple *couple = &pieces->couple;
  tp_manifold *manifold = &found->manifold;
  bool on_triangle = couple->b.kind == TP_CONVEX_TRIANGLE;
  if (!on_triangle || !tp_triangle_rests(couple, manifold)) {
    tp_axis axis;
    if (!tp_couple_approach(couple, &axis)) return false;
    if (on_triangle)
      tp_triangle_manifold(couple, &axis, manifold);
    else
      tp_manifold_build(couple, &axis, manifold);
  }
  if (manifold->count == 0) return false;
  manifold->normal = tp_pieces_direction(pieces, manifold->normal);
  tp_vec3 origin_b = tp_add_scaled(encounter->offset, encounter->motion, couple->time);
  float closed = -couple->time * tp_dot(encounter->motion, manifold->normal);
  found->deepest = FLT_MAX;
  for (tp_patch_point *point = manifold->points; point < manifold->points + manifold->count; point++) {
    point->anchor_a = tp_pieces_point(pieces, point->anchor_a);
    point->anchor_b = tp_sub(tp_pieces_point(pieces, point->anchor_b), origin_b);
    point->separation += closed;
    found->deepest = tp_min(found->deepest, point->separation);
  }
  found->tolerance = couple->tolerance;
  found->part_a = pieces->part_a;
  found->part_b = pieces->part_b;
  return true;
}

static void merge(cluster *into, const cluster *found, bool same_ball) {
  tp_manifold *manifold = &into->manifold;
  bool deeper = found->deepest < into->deepest;
  tp_vec3 turn = tp_sub(found->manifold.normal, manifold->normal);
  manifold->planar &= found->part_a == into->part_a && found->part_b == into->part_b && tp_dot(turn, turn) < 1e-8f;
  // Two points on one ball would give it a flat to stand on.
  if (same_ball && !deeper) return;
  if (same_ball) manifold->count = 0;
  if (deeper) {
    manifold->normal = found->manifold.normal;
    into->deepest = found->deepest;
    into->part_a = found->part_a;
    into->part_b = found->part_b;
  }
  if (manifold->count + found->manifold.count > TP_MANIFOLD_CAPACITY) tp_manifold_reduce(manifold, into->tolerance);
  for (uint32_t i = 0; i < found->manifold.count; i++) manifold->points[manifold->count++] = found->manifold.points[i];
}

// A patch has one material.
static bool are_coated_alike(const tp_encounter *encounter, const cluster *one, const cluster *other) {
  const tp_part *a = encounter->a->parts, *b = encounter->b->parts;
  return a[one->part_a].coating == a[other->part_a].coating && b[one->part_b].coating == b[other->part_b].coating;
}

static bool collect(void *context, tp_pieces *pieces) {
  collector *all = context;
  cluster *found = &all->clusters[all->count], *shallowest = all->clusters;
  if (!touch(all->encounter, pieces, found)) return true;
  bool only_ball = all->encounter->a->part_count == 1 && pieces->couple.a.kind == TP_CONVEX_SPHERE;
  for (cluster *other = all->clusters; other < found; other++) {
    if (tp_dot(other->manifold.normal, found->manifold.normal) > MERGE_COSINE &&
        (are_coated_alike(all->encounter, other, found) || all->count == TP_MAX_PATCHES)) {
      merge(other, found, only_ball);
      return true;
    }
    if (other->deepest > shallowest->deepest) shallowest = other;
  }
  if (all->count < TP_MAX_PATCHES)
    all->count++;
  else if (found->deepest < shallowest->deepest)
    *shallowest = *found;
  return true;
}

static void write_patch(const tp_encounter *encounter, const cluster *found, tp_patch *patch) {
  float gap = found->deepest - encounter->margin, closing = -tp_dot(encounter->motion, found->manifold.normal);
  patch->normal = found->manifold.normal;
  patch->time = gap <= 0 ? 0 : gap < closing ? gap / closing : 1;
  patch->part_a = found->part_a;
  patch->part_b = found->part_b;
  patch->point_count = found->manifold.count;
  for (uint32_t i = 0; i < patch->point_count; i++) patch->points[i] = found->manifold.points[i];
}

static uint32_t collide_convex(const tp_encounter *encounter, tp_collide_cache *cache, tp_patch *patch) {
  tp_pieces pieces;
  cluster found;
  tp_pieces_place(&pieces, encounter, 0, 0);
  pieces.couple.cache = *cache;
  bool touching = touch(encounter, &pieces, &found);
  *cache = pieces.couple.cache;
  if (touching) write_patch(encounter, &found, patch);
  return touching;
}

static uint32_t collide_pieces(const tp_encounter *encounter, tp_patch *patches) {
  collector all;
  all.encounter = encounter;
  all.count = 0;
  tp_visit_pieces(encounter, collect, &all);
  for (uint32_t i = 0; i < all.count; i++) {
    tp_manifold_reduce(&all.clusters[i].manifold, all.clusters[i].tolerance);
    write_patch(encounter, &all.clusters[i], &patches[i]);
  }
  return all.count;
}

uint32_t tp_collide(const tp_encounter *encounter, tp_collide_cache *cache, tp_patch *patches) {
  const tp_collider *a = encounter->a, *b = encounter->b;
  if (a->part_count == 1 && b->part_count == 1 && tp_part_is_convex(a->parts) && b->parts->kind != TP_PART_SURFACE)
    return collide_convex(encounter, cache, patches);
  return collide_pieces(encounter, patches);
}
