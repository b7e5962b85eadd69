#include "solver/collision/collide.h"

#include "solver/collision/clearance.h"
#include "solver/collision/footprint.h"
#include "solver/collision/gentle.h"
#include "solver/collision/part_pairs.h"
#include "solver/collision/seam.h"
#include "solver/collision/triangle.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

#include <string.h>

// A manifold that is still gathering points.
typedef struct cluster {
  tp_convex_manifold manifold;
  float deepest, tolerance;
  float curvature, skins[2];
  uint32_t part_a, part_b;
  tp_manifold_point coming; // of all that it has gathered, the deepest at the end of the step
  float coming_separation;
  bool merged;
  const tp_stance_source *stance; // the encounter's, if its first pieces may have a face of many corners
} cluster;

typedef struct collector {
  const tp_encounter *encounter;
  uint32_t count;
  tp_footprint footprint;
  cluster clusters[TP_MAX_MANIFOLDS + 1]; // the one after the last in use takes the next pieces
} collector;

// The cosine between the normal and the nearest face's. A hull's faces are not looked up, so it counts as all edges.
static float face_cosine(const tp_convex *convex, tp_vec3 normal) {
  if (convex->kind < TP_CONVEX_CYLINDER || convex->kind == TP_CONVEX_HULL) return 0;
  float cosine = fabsf(tp_dot(normal, convex->axes.y));
  if (convex->kind != TP_CONVEX_BOX) return cosine;
  return tp_max(cosine, tp_max(fabsf(tp_dot(normal, convex->axes.x)), fabsf(tp_dot(normal, convex->axes.z))));
}

// A body loses the square of each turn of its normal, so on a fine hollow it should meet the edges one by one. This is
// minus the curvature that asks for that.
static float hollowness(const tp_convex_pair *pair, tp_vec3 normal) {
  const tp_convex *triangle = &pair->b;
  if (triangle->surface->least_width > TP_FINE_HOLLOW_SHARE * pair->a.outer_radius) return 0;
  float way = tp_length(pair->motion);
  if (way == 0) return 0;
  tp_rim rim = tp_convex_rim(triangle, (tp_vec3){0});
  const int16_t *rises = triangle->surface->triangles[triangle->triangle].rises;
  float unit = tp_dot(normal, triangle->axes.y) < 0 ? TP_RISE_UNIT : -TP_RISE_UNIT;
  tp_four slopes = (tp_four){rises[0], rises[1], rises[2], rises[0]} * unit;
  tp_four crossing = tp_four_along(tp_rim_outwards(&rim, triangle->axes.y), pair->motion);
  tp_four kinks = tp_four_pick(slopes < TP_GENTLE_SLOPE, slopes, tp_four_of(0));
  float twice_area = tp_length(tp_cross(tp_four_lane(rim.ways, 0), tp_four_lane(rim.ways, 1)));
  tp_four edges = tp_four_max(crossing, -crossing) / (twice_area * way); // for each metre
  float curvature = -tp_four_least(-kinks * edges);
  if (!(curvature > 0)) return 0;
  // The centre of a round body goes a shorter way than its contact.
  float share = tp_max(1 - curvature * pair->a.inner_radius, TP_LEAST_HOLLOW_SHARE);
  return tp_four_least(-tp_four_min(2 * kinks, tp_four_of(TP_HOLLOW_PASS_ANGLE)) * edges) / share;
}

static void describe_surfaces(const tp_convex_pair *pair, cluster *found) {
  const tp_convex *sides[2] = {&pair->a, &pair->b};
  float cosines[2] = {face_cosine(&pair->a, found->manifold.normal), face_cosine(&pair->b, found->manifold.normal)};
  float radii = 0;
  for (int side = 0; side < 2; side++) {
    float radius = sides[side]->kind <= TP_CONVEX_CYLINDER ? sides[side]->radius : 0;
    bool on_rim = sides[side]->kind == TP_CONVEX_CYLINDER && cosines[side] > TP_LEAN_SINE;
    float skin = on_rim ? TP_SKIN_OF_RIM : radius;
    found->skins[side] = cosines[!side] > TP_ON_FACE_COSINE ? skin : TP_NO_SKIN;
    radii += radius;
  }
  found->curvature = radii == 0 || tp_max(cosines[0], cosines[1]) > TP_FLAT_COSINE ? 0 : 1 / radii;
  if (found->curvature == 0 && pair->b.kind == TP_CONVEX_TRIANGLE)
    found->curvature = hollowness(pair, found->manifold.normal);
}

// Finds the pieces' points, in their own frame. Without any, `deepest` is at most their distance.
static bool touch(const tp_encounter *encounter, tp_part_pair *pieces, cluster *found) {
  tp_convex_pair *pair = &pieces->pair;
  tp_convex_manifold *manifold = &found->manifold;
  tp_vec3 start = pair->b.position, motion = pair->motion;
  found->deepest = 0;
  bool on_triangle = pair->b.kind == TP_CONVEX_TRIANGLE;
  if (!on_triangle || !tp_triangle_rests(pair, manifold)) {
    tp_axis axis;
    if (!tp_convex_pair_approach(pair, &axis)) {
      found->deepest = pair->time == 0 ? axis.separation : 0;
      return false;
    }
    if (on_triangle)
      tp_triangle_manifold(pair, &axis, manifold);
    else
      tp_manifold_build(pair, &axis, manifold);
  }
  if (manifold->count > 0 && (tp_seam_is_possible(encounter, pair, 0) || tp_seam_is_possible(encounter, pair, 1)))
    tp_seam_smooth(encounter, pieces, start, motion, manifold);
  return manifold->count > 0;
}

static const tp_stance_source *stance_for(const tp_encounter *encounter, const tp_convex_pair *pair) {
  uint32_t kinds = 1u << pair->a.kind | 1u << pair->b.kind;
  return kinds & (1u << TP_CONVEX_CYLINDER | 1u << TP_CONVEX_HULL) ? encounter->stance : NULL;
}

// Makes them what the solver takes: in the encounter's axes, and with the separations of now.
static void express(const tp_encounter *encounter, const tp_part_pair *pieces, cluster *found) {
  const tp_convex_pair *pair = &pieces->pair;
  tp_convex_manifold *manifold = &found->manifold;
  describe_surfaces(pair, found);
  manifold->normal = tp_part_pair_direction(pieces, manifold->normal);
  tp_vec3 origin_b = tp_add_scaled(encounter->offset, encounter->motion, pair->time);
  float closed = -pair->time * tp_dot(encounter->motion, manifold->normal);
  found->deepest = FLT_MAX;
  for (tp_manifold_point *point = manifold->points; point < manifold->points + manifold->count; point++) {
    point->anchor_a = tp_part_pair_point(pieces, point->anchor_a);
    point->anchor_b = tp_sub(tp_part_pair_point(pieces, point->anchor_b), origin_b);
    point->separation += closed;
    found->deepest = tp_min(found->deepest, point->separation);
  }
  found->tolerance = pair->tolerance;
  found->part_a = pieces->part_a;
  found->part_b = pieces->part_b;
  found->merged = false;
  found->stance = stance_for(encounter, pair);
}

static bool turns(const tp_encounter *encounter) {
  return tp_dot(encounter->turn_a, encounter->turn_a) + tp_dot(encounter->turn_b, encounter->turn_b) > 0;
}

static float last_separation(const tp_encounter *encounter, const tp_manifold_point *point, tp_vec3 normal) {
  tp_vec3 way = tp_sub(tp_cross(encounter->turn_b, point->anchor_b), tp_cross(encounter->turn_a, point->anchor_a));
  return point->separation + tp_dot(tp_add(way, encounter->motion), normal);
}

static void find_coming(const tp_encounter *encounter, cluster *found) {
  found->coming_separation = FLT_MAX;
  for (uint32_t i = 0; turns(encounter) && i < found->manifold.count; i++) {
    float separation = last_separation(encounter, &found->manifold.points[i], found->manifold.normal);
    if (!(separation < found->coming_separation)) continue;
    found->coming_separation = separation;
    found->coming = found->manifold.points[i];
  }
}

// The points that are chosen lie near the deepest. A wall of bricks that falls flat would land unseen without its top.
static void add_coming(const tp_encounter *encounter, cluster *found) {
  tp_convex_manifold *manifold = &found->manifold;
  if (!(found->coming_separation < 0)) return;
  uint32_t farthest = 0;
  for (uint32_t i = 0; i < manifold->count; i++) {
    if (last_separation(encounter, &manifold->points[i], manifold->normal) <
        found->coming_separation / 2 + found->tolerance)
      return;
    if (manifold->points[i].separation > manifold->points[farthest].separation) farthest = i;
  }
  manifold->points[manifold->count < TP_MANIFOLD_POINTS ? manifold->count++ : farthest] = found->coming;
}

static void merge(cluster *into, const cluster *found, bool same_ball) {
  tp_convex_manifold *manifold = &into->manifold;
  bool deeper = found->deepest < into->deepest;
  tp_vec3 turn = tp_sub(found->manifold.normal, manifold->normal);
  manifold->planar &= found->part_a == into->part_a && found->part_b == into->part_b && tp_dot(turn, turn) < 1e-8f;
  // Two points on one ball would give it a flat to stand on.
  float hollow = tp_min(into->curvature, found->curvature);
  if (into->curvature <= 0) into->curvature = tp_min(hollow, 0);
  if (same_ball && !deeper) return;
  if (same_ball) manifold->count = 0;
  into->merged = true;
  if (same_ball || found->coming_separation < into->coming_separation) {
    into->coming = found->coming;
    into->coming_separation = found->coming_separation;
  }
  if (deeper) {
    manifold->normal = found->manifold.normal;
    into->deepest = found->deepest;
    into->curvature = found->curvature > 0 ? found->curvature : tp_min(hollow, 0);
    memcpy(into->skins, found->skins, sizeof into->skins);
    into->part_a = found->part_a;
    into->part_b = found->part_b;
  }
  if (manifold->count + found->manifold.count > TP_CONVEX_MANIFOLD_CAPACITY) {
    // The points that are left no longer show where the face's middle is.
    into->stance = NULL;
    tp_manifold_reduce(manifold, into->tolerance, NULL);
  }
  for (uint32_t i = 0; i < found->manifold.count; i++) manifold->points[manifold->count++] = found->manifold.points[i];
}

// A manifold has one material.
static bool are_coated_alike(const tp_encounter *encounter, const cluster *one, const cluster *other) {
  const tp_part *a = encounter->a->parts, *b = encounter->b->parts;
  return a[one->part_a].coating == a[other->part_a].coating && b[one->part_b].coating == b[other->part_b].coating;
}

static bool has_footprint(const tp_encounter *encounter) { return encounter->a->part_count > 1 && encounter->stance; }

// Takes in the points that stand in the cluster after the last.
static void take_found(collector *all, const tp_part_pair *pieces) {
  cluster *found = &all->clusters[all->count], *shallowest = all->clusters;
  express(all->encounter, pieces, found);
  find_coming(all->encounter, found);
  if (has_footprint(all->encounter) && all->count <= 1)
    tp_footprint_add(&all->footprint, found->part_a, &found->manifold, found->tolerance);
  bool only_ball = all->encounter->a->part_count == 1 && pieces->pair.a.kind == TP_CONVEX_SPHERE;
  for (cluster *other = all->clusters; other < found; other++) {
    if (tp_dot(other->manifold.normal, found->manifold.normal) > TP_MERGE_COSINE &&
        (are_coated_alike(all->encounter, other, found) || all->count == TP_MAX_MANIFOLDS)) {
      merge(other, found, only_ball);
      return;
    }
    if (other->deepest > shallowest->deepest) shallowest = other;
  }
  if (all->count < TP_MAX_MANIFOLDS)
    all->count++;
  else if (found->deepest < shallowest->deepest)
    *shallowest = *found;
}

static bool collect_gentle(collector *all, tp_part_pair *pieces) {
  tp_ridge_points ridge;
  tp_convex_manifold *manifold = &all->clusters[all->count].manifold;
  if (!tp_gentle_points(&pieces->pair, manifold, &ridge)) return false;
  if (manifold->count) take_found(all, pieces);
  for (const struct tp_ridge_point *each = ridge.all; each < ridge.all + ridge.count; each++) {
    manifold = &all->clusters[all->count].manifold;
    manifold->normal = each->normal;
    manifold->points[0] = each->point;
    manifold->count = 1;
    manifold->planar = true;
    take_found(all, pieces);
  }
  return true;
}

// The encounter's stance, as seen from the frame of two pieces.
typedef struct framed_stance {
  const tp_stance_source *source;
  const tp_part_pair *pieces;
} framed_stance;

static tp_vec3 into_frame(const tp_part_pair *pieces, tp_vec3 point) {
  point = tp_sub(point, pieces->frame.position);
  return pieces->turned ? tp_unrotate(pieces->frame.rotation, point) : point;
}

static bool find_in_frame(const void *context, tp_vec3 normal, tp_vec3 on_face, tp_stance *stance) {
  const framed_stance *framed = context;
  const tp_part_pair *pieces = framed->pieces;
  if (!framed->source || !framed->source->find(framed->source->context, tp_part_pair_direction(pieces, normal),
                                               tp_part_pair_point(pieces, on_face), stance))
    return false;
  stance->pressure = into_frame(pieces, stance->pressure);
  stance->weight = into_frame(pieces, stance->weight);
  return true;
}

static bool collect(void *context, tp_part_pair *pieces) {
  collector *all = context;
  pieces->pair.stance =
      &(tp_stance_source){find_in_frame, &(framed_stance){stance_for(all->encounter, &pieces->pair), pieces}};
  TP_ASSERT(all->count <= TP_MAX_MANIFOLDS);
  bool gentle = pieces->pair.b.kind == TP_CONVEX_TRIANGLE && collect_gentle(all, pieces);
  if (!gentle && touch(all->encounter, pieces, &all->clusters[all->count])) take_found(all, pieces);
  pieces->pair.stance = NULL;
  return true;
}

static void write_manifold(const tp_encounter *encounter, const cluster *found, tp_manifold *manifold) {
  TP_ASSERT(found->manifold.count >= 1 && found->manifold.count <= TP_MANIFOLD_POINTS);
  float gap = found->deepest - encounter->margin, closing = -tp_dot(encounter->motion, found->manifold.normal);
  manifold->normal = found->manifold.normal;
  manifold->time = gap <= 0 ? 0 : gap < closing ? gap / closing : 1;
  manifold->curvature = found->curvature;
  manifold->spread = 0;
  memcpy(manifold->skins, found->skins, sizeof manifold->skins);
  manifold->part_a = found->part_a;
  manifold->part_b = found->part_b;
  manifold->point_count = found->manifold.count;
  for (uint32_t i = 0; i < manifold->point_count; i++) manifold->points[i] = found->manifold.points[i];
}

static uint32_t collide_convex(const tp_encounter *encounter, tp_collide_cache *cache, tp_manifold *manifold) {
  tp_part_pair pieces;
  cluster found;
  tp_part_pair_place(&pieces, encounter, 0, 0);
  pieces.pair.stance =
      &(tp_stance_source){find_in_frame, &(framed_stance){stance_for(encounter, &pieces.pair), &pieces}};
  pieces.pair.cache = *cache;
  bool touching = touch(encounter, &pieces, &found);
  if (touching) express(encounter, &pieces, &found);
  *cache = pieces.pair.cache;
  tp_cache_set_clearance(cache, found.deepest);
  if (touching) write_manifold(encounter, &found, manifold);
  return touching;
}

// A roller's points on several triangles would give it a flat to stand on, so they are put in line under its axis.
static void line_up(const tp_encounter *encounter, tp_convex_manifold *manifold) {
  if (encounter->a->part_count > 1 || tp_dot(encounter->a->spindle, encounter->a->spindle) == 0) return;
  tp_vec3 axis = tp_rotate(encounter->rotation_a, encounter->a->spindle);
  float lean = tp_dot(axis, manifold->normal);
  if (fabsf(lean) > TP_GENTLE_SLOPE) return;
  tp_vec3 aside = tp_scale(tp_cross(axis, manifold->normal), 1 / sqrtf(1 - lean * lean));
  for (tp_manifold_point *point = manifold->points; point < manifold->points + manifold->count; point++) {
    float offset = tp_dot(point->anchor_a, aside);
    point->anchor_a = tp_add_scaled(point->anchor_a, aside, -offset);
    point->anchor_b = tp_add_scaled(point->anchor_b, aside, -offset);
  }
}

static uint32_t collide_pieces(const tp_encounter *encounter, tp_manifold *manifolds) {
  collector all;
  all.encounter = encounter;
  all.count = 0;
  if (has_footprint(encounter)) all.footprint = (tp_footprint){0};
  tp_visit_part_pairs(encounter, collect, &all);
  for (uint32_t i = 0; i < all.count; i++) {
    if (all.clusters[i].curvature < 0) line_up(encounter, &all.clusters[i].manifold);
    if (all.clusters[i].merged)
      tp_manifold_reduce(&all.clusters[i].manifold, all.clusters[i].tolerance, all.clusters[i].stance);
    add_coming(encounter, &all.clusters[i]);
    write_manifold(encounter, &all.clusters[i], &manifolds[i]);
  }
  if (has_footprint(encounter) && all.count == 1)
    manifolds->spread = tp_footprint_spread(&all.footprint, &all.clusters->manifold);
  return all.count;
}

uint32_t tp_collide(const tp_encounter *encounter, tp_collide_cache *cache, tp_manifold *manifolds) {
  const tp_collider *a = encounter->a, *b = encounter->b;
  if (a->part_count == 1 && b->part_count == 1 && tp_part_is_convex(a->parts) && b->parts->kind != TP_PART_SURFACE)
    return collide_convex(encounter, cache, manifolds);
  tp_cache_set_clearance(cache, 0);
  return collide_pieces(encounter, manifolds);
}
