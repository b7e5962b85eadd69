// A body that slides on one piece has sunk into it a little, and so meets the rim or the side of the next. That contact
// is a ghost if the two start all but apart along the normal of some face, and a neighbour carries the surface on
// beyond the rim. The face's normal is then the one that counts.
#include "solver/collision/seam.h"

#include "solver/core/tolerances/collision.h"

typedef struct seam_search {
  const tp_encounter *encounter;
  const tp_part_pair *pieces;
  const tp_convex_manifold *manifold;
  tp_vec3 advance; // of b since the start
  float deepest;   // that one piece can have sunk under a face of the other
  bool ghost;      // the manifold is one
  bool replaced;   // and `axis` is that of an open face, at the start
  tp_axis axis;
  int side;       // whose edge is covered
  tp_vec3 across; // from that edge toward the neighbour
  enum { UNASKED, ACCOMPANIED, ALONE } company[2];
} seam_search;

typedef struct cover_search {
  const tp_seam_probe *probe;
  uint32_t part, triangle; // of the piece that has the edge, and so cannot cover it; TP_NONE if it has none
  bool found;
} cover_search;

static bool find_cover(void *context, tp_part_pair *pieces) {
  cover_search *search = context;
  const tp_seam_probe *probe = search->probe;
  bool two_sided = pieces->pair.b.kind == TP_CONVEX_TRIANGLE;
  if (pieces->part_b == search->part && (!two_sided || pieces->pair.b.triangle == search->triangle)) return true;
  tp_axis axis = tp_convex_pair_axis(&pieces->pair);
  float lean = -tp_dot(tp_part_pair_direction(pieces, axis.normal), probe->across);
  if (two_sided)
    search->found |= axis.separation < 0 && fabsf(lean) < probe->lean;
  else
    search->found |= axis.separation < -probe->depth && lean < probe->lean;
  return !search->found;
}

static bool covers(const tp_collider *collider, tp_quat rotation, cover_search search) {
  const tp_seam_probe *probe = search.probe;
  tp_part part = {.kind = TP_PART_SPHERE, .pose.rotation = TP_QUAT_IDENTITY, .radius = probe->slack + probe->depth};
  tp_collider ball = {.parts = &part, .part_count = 1};
  tp_encounter encounter = {.a = &ball,
                            .b = collider,
                            .rotation_a = TP_QUAT_IDENTITY,
                            .rotation_b = rotation,
                            .offset = tp_neg(probe->point)};
  tp_visit_part_pairs(&encounter, find_cover, &search);
  return search.found;
}

bool tp_collider_covers(const tp_collider *collider, tp_quat rotation, const tp_seam_probe *probe) {
  return covers(collider, rotation, (cover_search){probe, TP_NONE, TP_NONE, false});
}

static const tp_convex *piece_of(const seam_search *s, int side) {
  return side ? &s->pieces->pair.b : &s->pieces->pair.a;
}

static tp_vec3 anchor_of(const seam_search *s, int side, uint32_t i) {
  return side ? s->manifold->points[i].anchor_b : s->manifold->points[i].anchor_a;
}

static float reach_along(const tp_convex *piece, tp_vec3 direction) {
  uint32_t corner;
  return tp_dot(tp_convex_support(piece, direction, &corner), direction) + piece->skin;
}

static float flush_slack(const seam_search *s, int side) {
  const tp_seam_neighbours *neighbours = s->encounter->neighbours;
  bool loose = neighbours && neighbours->wanted[side] && neighbours->loose[side];
  return (loose ? TP_LOOSE_SEAM_TOLERANCES : TP_FLUSH_TOLERANCES) * s->pieces->pair.tolerance;
}

// For a probe in the pair's frame.
static bool finds_neighbour(const seam_search *s, int side, tp_seam_probe probe) {
  const tp_encounter *encounter = s->encounter;
  const tp_seam_neighbours *neighbours = encounter->neighbours;
  bool asks = neighbours && neighbours->wanted[side];
  probe.point = side ? tp_sub(tp_part_pair_point(s->pieces, tp_sub(probe.point, s->advance)), encounter->offset)
                     : tp_part_pair_point(s->pieces, probe.point);
  probe.across = tp_part_pair_direction(s->pieces, probe.across);
  const tp_collider *own = side ? encounter->b : encounter->a;
  const tp_convex *piece = piece_of(s, side);
  cover_search within = {&probe, side ? s->pieces->part_b : s->pieces->part_a, TP_NONE, false};
  if (piece->kind == TP_CONVEX_TRIANGLE) within.triangle = piece->triangle;
  bool divided = own->part_count > 1 || within.triangle != TP_NONE;
  if (divided && covers(own, side ? encounter->rotation_b : encounter->rotation_a, within)) return true;
  return asks && neighbours->cover(neighbours, side, &probe);
}

// Whether something covers the place a little way from a point of the pair's frame, along a unit vector.
static bool is_covered(const seam_search *s, int side, tp_vec3 point, tp_vec3 across, float lean, float depth) {
  float slack = flush_slack(s, side);
  point = tp_add_scaled(point, across, TP_SEAM_PROBE_SLACKS * slack);
  return finds_neighbour(s, side, (tp_seam_probe){point, across, slack, lean, depth});
}

static tp_vec3 mean_anchor(const seam_search *s, int side) {
  tp_vec3 mean = {0, 0, 0};
  for (uint32_t i = 0; i < s->manifold->count; i++)
    mean = tp_add_scaled(mean, anchor_of(s, side, i), 1.0f / (float)s->manifold->count);
  return mean;
}

// Clipping can leave a point just past the end of an edge.
static tp_vec3 probed_point(const seam_search *s, int side, uint32_t i, tp_vec3 mean) {
  return tp_lerp(anchor_of(s, side, i), mean, 0.125f);
}

// Whichever face hides the first point, some neighbour is near that. So one wider probe can rule out all faces.
static bool has_company(seam_search *s, int side) {
  if (s->company[side] == UNASKED) {
    tp_seam_probe probe = {.point = probed_point(s, side, 0, mean_anchor(s, side)),
                           .slack = (TP_SEAM_PROBE_SLACKS + 3) * flush_slack(s, side),
                           .lean = FLT_MAX,
                           .depth = s->deepest};
    s->company[side] = finds_neighbour(s, side, probe) ? ACCOMPANIED : ALONE;
  }
  return s->company[side] == ACCOMPANIED;
}

static bool is_settled(const seam_search *s) {
  return s->replaced || (s->company[0] == ALONE && s->company[1] == ALONE);
}

// Whether neighbours cover all of that side's points, and its rim above them. `rim` is set to a point of that rim.
static bool is_hidden(const seam_search *s, int side, tp_vec3 up, tp_vec3 across, tp_vec3 *rim) {
  const tp_convex_manifold *manifold = s->manifold;
  tp_vec3 outward = side ? tp_neg(manifold->normal) : manifold->normal, mean = mean_anchor(s, side);
  float top = reach_along(piece_of(s, side), up), lean = tp_dot(outward, across) - TP_LEAN_SINE;
  *rim = tp_add_scaled(mean, up, top - tp_dot(mean, up));
  for (uint32_t i = 0; i < manifold->count; i++) {
    tp_vec3 point = probed_point(s, side, i, mean);
    float depth = top - tp_dot(point, up);
    if (!is_covered(s, side, tp_add_scaled(point, up, depth), across, lean, 0)) return false;
    if (depth > s->pieces->pair.tolerance && !is_covered(s, side, point, across, FLT_MAX, tp_min(depth, s->deepest)))
      return false;
  }
  return true;
}

// The face of the owner's piece has this normal, and lies at this level along it.
static void try_face(seam_search *s, int owner, tp_vec3 normal, float level) {
  const tp_convex_pair *pair = &s->pieces->pair;
  for (uint32_t i = 0; pair->time == 0 && i < s->manifold->count; i++)
    if (level - tp_dot(anchor_of(s, owner, i), normal) > s->deepest + pair->margin) return;
  tp_vec3 axis = owner ? tp_neg(normal) : normal, turn = tp_cross(axis, s->manifold->normal);
  if (is_settled(s) || tp_dot(turn, turn) < TP_LEAN_SINE * TP_LEAN_SINE) return;
  float separation = -reach_along(piece_of(s, !owner), tp_neg(normal)) - level - tp_dot(s->advance, axis);
  if (separation < -s->deepest) return;
  for (int side = 0; side < 2 && !s->replaced; side++) {
    tp_vec3 up = side ? tp_neg(axis) : axis, rim;
    tp_vec3 across = tp_scale(tp_normalize(tp_cross(turn, axis)), side ? -1.0f : 1.0f);
    if (!has_company(s, side) || !is_hidden(s, side, up, across, &rim)) continue;
    s->side = side;
    s->across = across;
    s->ghost = true;
    // At a tile's corner, the face may be another of its covered sides.
    s->replaced = !is_covered(s, side, rim, up, FLT_MAX, 0);
    s->axis = (tp_axis){.normal = axis, .separation = separation, .corner_a = TP_NONE, .corner_b = TP_NONE};
  }
}

static void try_slab(seam_search *s, int owner, tp_vec3 middle, tp_vec3 normal, float half_thickness) {
  float level = tp_dot(middle, normal);
  try_face(s, owner, normal, half_thickness + level);
  try_face(s, owner, tp_neg(normal), half_thickness - level);
}

// Most faces lie far over the first or the last point, or cut into the ball within the other piece, which shows in the
// hull's own frame.
static void try_hull(seam_search *s, int owner) {
  const tp_convex_pair *pair = &s->pieces->pair;
  const tp_convex *piece = piece_of(s, owner);
  tp_vec3 first = tp_mat3_apply_transposed(piece->axes, tp_sub(anchor_of(s, owner, 0), piece->position));
  tp_vec3 last =
      tp_mat3_apply_transposed(piece->axes, tp_sub(anchor_of(s, owner, s->manifold->count - 1), piece->position));
  float highest = pair->time == 0 ? s->deepest + pair->margin + TP_FLUSH_TOLERANCES * pair->tolerance : FLT_MAX;
  const tp_convex *other = piece_of(s, !owner);
  tp_vec3 middle = tp_add_scaled(tp_sub(tp_convex_middle(other), piece->position), s->advance, owner ? 1 : -1);
  middle = tp_mat3_apply_transposed(piece->axes, middle);
  float lowest = other->kind == TP_CONVEX_TRIANGLE ? -FLT_MAX : other->inner_radius - s->deepest - pair->tolerance;
  const tp_plane *planes = piece->hull->planes;
  uint8_t near[TP_HULL_MAX_FACES + 1];
  uint32_t count = 0;
  for (uint32_t i = 0; i < piece->hull->face_count; i++) {
    near[count] = (uint8_t)i;
    count += (planes[i].offset - tp_min(tp_dot(planes[i].normal, first), tp_dot(planes[i].normal, last)) <= highest) &
             (tp_dot(planes[i].normal, middle) - planes[i].offset >= lowest);
  }
  for (uint32_t i = 0; i < count && !is_settled(s); i++) {
    tp_vec3 normal = tp_mat3_apply(piece->axes, planes[near[i]].normal);
    try_face(s, owner, normal, planes[near[i]].offset + tp_dot(piece->position, normal));
  }
}

static void try_faces(seam_search *s, int owner) {
  const tp_convex *piece = piece_of(s, owner);
  switch (piece->kind) {
  case TP_CONVEX_TRIANGLE: try_slab(s, owner, tp_convex_corner(piece, 0), piece->axes.y, 0); break;
  case TP_CONVEX_CYLINDER: try_slab(s, owner, piece->position, piece->axes.y, piece->half_length); break;
  case TP_CONVEX_BOX:
    try_slab(s, owner, piece->position, piece->axes.x, piece->half_size.x);
    try_slab(s, owner, piece->position, piece->axes.y, piece->half_size.y);
    try_slab(s, owner, piece->position, piece->axes.z, piece->half_size.z);
    break;
  case TP_CONVEX_HULL: try_hull(s, owner); break;
  default: break;
  }
}

// Takes the face to reach a little way over its neighbour. The neighbour's own pair may be collided as of another
// moment, and a ball on the seam must not be left to it by both.
static void build_beyond(const seam_search *s, tp_convex_pair *pair, tp_convex_manifold *manifold) {
  tp_vec3 position = pair->b.position, shift = tp_scale(s->across, tp_min(pair->margin, s->deepest));
  pair->b.position = s->side ? tp_add(position, shift) : tp_sub(position, shift);
  tp_manifold_build(pair, &s->axis, manifold);
  pair->b.position = position;
  for (uint32_t i = 0; s->side == 0 && i < manifold->count; i++) {
    manifold->points[i].anchor_a = tp_add(manifold->points[i].anchor_a, shift);
    manifold->points[i].anchor_b = tp_add(manifold->points[i].anchor_b, shift);
  }
}

void tp_seam_smooth(const tp_encounter *encounter, tp_part_pair *pieces, tp_vec3 start, tp_vec3 motion,
                    tp_convex_manifold *manifold) {
  tp_convex_pair *pair = &pieces->pair;
  if (pair->b.kind == TP_CONVEX_PLANE) return;
  seam_search s = {.encounter = encounter,
                   .pieces = pieces,
                   .manifold = manifold,
                   .advance = tp_sub(pair->b.position, start),
                   .deepest = TP_SEAM_DEPTH_TOLERANCES * pair->tolerance};
  for (int side = 0; side < 2; side++)
    if (!tp_seam_is_possible(encounter, pair, side)) s.company[side] = ALONE;
  try_faces(&s, 1);
  if (!is_settled(&s)) try_faces(&s, 0);
  if (!s.ghost) return;
  manifold->count = 0;
  pair->b.position = start;
  pair->motion = motion;
  pair->time = 0;
  if (!s.replaced || !tp_convex_pair_land(pair, &s.axis)) return;
  tp_manifold_build(pair, &s.axis, manifold);
  if (manifold->count == 0) build_beyond(&s, pair, manifold);
}
