#include "solver/geometry/sites.h"

#include "solver/core/random.h"

// Each site is the loneliest of a few candidates (Mitchell 1991), which avoids slivers and still looks random.
enum { CANDIDATES = 3, TRIES_FOR_INSIDE = 16 };

// A triangle of the surface, or a tetrahedron of a hull.
typedef struct simplex {
  tp_dvec3 corners[4];
  double total; // the areas or volumes up to and including this one
} simplex;

typedef struct sampler {
  TP_ARRAY(simplex) simplices;
  int corner_count;
  uint64_t seed, draws;
} sampler;

static bool add_simplex(sampler *from, simplex added) {
  const tp_dvec3 *corners = added.corners;
  tp_dvec3 area = tp_dcross(tp_dsub(corners[1], corners[0]), tp_dsub(corners[2], corners[0]));
  added.total = from->corner_count == 3 ? tp_dlength(area) : fabs(tp_ddot(area, tp_dsub(corners[3], corners[0])));
  if (from->simplices.count) added.total += from->simplices.items[from->simplices.count - 1].total;
  return TP_PUSH(from->simplices, added);
}

static bool add_hull(sampler *from, const tp_hull *hull, tp_pose pose) {
  for (uint32_t face = 0; face < hull->face_count; face++)
    for (uint32_t start = hull->face_starts[face], i = start + 2; i < hull->face_starts[face + 1]; i++) {
      tp_vec3 corners[] = {hull->centroid, hull->vertices[hull->corners[start]], hull->vertices[hull->corners[i - 1]],
                           hull->vertices[hull->corners[i]]};
      simplex added;
      for (int j = 0; j < 4; j++) added.corners[j] = tp_pose_point(pose, tp_widen(corners[j]));
      if (!add_simplex(from, added)) return false;
    }
  return true;
}

static bool fill(sampler *from, const tp_cutting *cutting, const tp_surface *surface) {
  bool filled = true;
  for (uint32_t i = 0; from->corner_count == 4 && filled && i < cutting->hull_count; i++)
    filled = add_hull(from, cutting->hulls[i], cutting->poses ? cutting->poses[i] : TP_POSE_IDENTITY);
  for (uint32_t i = 0; from->corner_count == 3 && filled && i < surface->triangle_count; i++) {
    simplex added = {0};
    for (int j = 0; j < 3; j++) added.corners[j] = tp_widen(surface->vertices[surface->triangles[i].vertices[j]]);
    filled = add_simplex(from, added);
  }
  return filled;
}

static tp_dvec3 draw(sampler *from) {
  uint32_t low = 0, high = from->simplices.count - 1;
  double wanted = tp_random(from->seed, from->draws++) * from->simplices.items[high].total;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (from->simplices.items[middle].total <= wanted)
      low = middle + 1;
    else
      high = middle;
  }
  // The largest of n uniform numbers is how far an even spread puts a point from the tip of an n-dimensional cone.
  const tp_dvec3 *corners = from->simplices.items[low].corners;
  tp_dvec3 point = corners[0];
  for (int n = 1; n < from->corner_count; n++) {
    double share = 0;
    for (int i = 0; i < n; i++) share = tp_dmax(share, tp_random(from->seed, from->draws++));
    point = tp_dlerp(corners[n], point, share);
  }
  return point;
}

typedef struct crossing {
  const tp_surface *surface;
  tp_dvec3 point;
  int winding;
} crossing;

static bool cross_upward(void *context, uint32_t index) {
  crossing *ray = context;
  const tp_triangle *triangle = &ray->surface->triangles[index];
  tp_dvec3 arms[3];
  for (int i = 0; i < 3; i++) arms[i] = tp_dsub(tp_widen(ray->surface->vertices[triangle->vertices[i]]), ray->point);
  int side = triangle->normal.y > 0 ? 1 : -1;
  for (int i = 0; i < 3; i++)
    if (side * tp_dcross(arms[i], arms[(i + 1) % 3]).y <= 0) return true;
  if (side * tp_ddot(arms[0], tp_widen(triangle->normal)) > 0) ray->winding += side;
  return true;
}

static bool encloses(const tp_surface *surface, tp_dvec3 point) {
  crossing ray = {surface, point, 0};
  tp_box above = {tp_narrow(point), tp_narrow(point)};
  above.max.y = FLT_MAX;
  tp_tree_query(&surface->tree, above, cross_upward, &ray);
  return ray.winding != 0;
}

static tp_dvec3 choose(sampler *from, const tp_surface *surface, const tp_dvec3 *sites, uint32_t count) {
  tp_dvec3 best = {0};
  double most = -1;
  for (int candidate = 0; candidate < CANDIDATES; candidate++) {
    tp_dvec3 point = draw(from);
    for (int i = 0; surface && from->corner_count == 4 && i < TRIES_FOR_INSIDE && !encloses(surface, point); i++)
      point = draw(from);
    double room = INFINITY;
    for (uint32_t i = 0; i < count && room > most; i++)
      room = tp_dmin(room, tp_ddot(tp_dsub(sites[i], point), tp_dsub(sites[i], point)));
    if (room > most) most = room, best = point;
  }
  return best;
}

tp_dvec3 *tp_scatter_sites(tp_arena *arena, const tp_cutting *cutting, const tp_surface *surface) {
  sampler from = {.corner_count = cutting->thickness > 0 ? 3 : 4, .seed = cutting->seed};
  tp_dvec3 *sites = fill(&from, cutting, surface) ? TP_NEW(arena, tp_dvec3, cutting->count) : NULL;
  for (uint32_t i = 0; sites && i < cutting->count; i++) sites[i] = choose(&from, surface, sites, i);
  free(from.simplices.items);
  return sites;
}
