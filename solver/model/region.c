#include "solver/model/region.h"

#include "solver/collision/nearest.h"
#include "solver/core/random.h"

enum { VOLUME_SAMPLES = 8192, MOST_TRIES = 4096 };

// The shares of a volume and of an area that spheres fill when they are pushed apart at random, short of jamming.
static const double volume_filling = 0.6, area_filling = 0.78;

// The nearest place on a surface, in its frame.
typedef struct region_nearness {
  const tp_surface *surface;
  tp_vec3 place, nearest;
  float distance;
  uint32_t triangle, crossings;
} region_nearness;

static void corners_of(const tp_surface *surface, uint32_t triangle, tp_vec3 corners[3]) {
  for (int i = 0; i < 3; i++) corners[i] = surface->vertices[surface->triangles[triangle].vertices[i]];
}

static bool approach_triangle(void *context, uint32_t triangle) {
  region_nearness *at = context;
  tp_vec3 corners[3], normal = at->surface->triangles[triangle].normal;
  corners_of(at->surface, triangle, corners);
  float height = tp_dot(tp_sub(at->place, corners[0]), normal);
  if (fabsf(height) > at->distance) return true;
  tp_vec3 nearest = tp_triangle_covers(corners, normal, at->place) ? tp_add_scaled(at->place, normal, -height)
                                                                   : tp_triangle_rim_nearest(corners, at->place);
  float distance = tp_length(tp_sub(nearest, at->place));
  if (distance < at->distance || (distance == at->distance && triangle < at->triangle)) {
    at->nearest = nearest;
    at->distance = distance;
    at->triangle = triangle;
  }
  return true;
}

// It is skewed so that it does not run along the edges of regular meshes.
static const tp_vec3 ray = {0.0137f, 0.9996f, 0.0241f};

static float cross_triangle(void *context, uint32_t triangle, float reach) {
  region_nearness *at = context;
  tp_vec3 corners[3], normal = at->surface->triangles[triangle].normal;
  corners_of(at->surface, triangle, corners);
  float facing = tp_dot(normal, ray);
  at->crossings += tp_dot(tp_sub(corners[0], at->place), normal) * facing > 0 &&
                   tp_triangle_covers(corners, facing > 0 ? ray : tp_neg(ray), at->place);
  return reach;
}

static bool surface_holds(const tp_surface *surface, tp_vec3 place) {
  region_nearness at = {.surface = surface, .place = place};
  tp_box spot = {place, place};
  if (!tp_box_contains(surface->bounds, spot)) return false;
  float height = surface->bounds.max.y - surface->bounds.min.y;
  tp_tree_cast(&surface->tree, spot, tp_scale(ray, 1.1f * height), cross_triangle, &at);
  return at.crossings & 1;
}

static float hull_distance(const tp_hull *hull, tp_vec3 place, tp_vec3 *normal) {
  float distance = -FLT_MAX;
  for (const tp_plane *plane = hull->planes; plane < hull->planes + hull->face_count; plane++) {
    if (tp_dot(plane->normal, place) - plane->offset <= distance) continue;
    distance = tp_dot(plane->normal, place) - plane->offset;
    *normal = plane->normal;
  }
  return distance;
}

// Negative inside. In the part's frame.
static float convex_distance(const tp_part *part, tp_vec3 place, tp_vec3 *normal) {
  if (part->kind == TP_PART_HULL) return hull_distance(part->hull, place, normal);
  if (part->kind == TP_PART_CYLINDER) return tp_cylinder_distance(part->radius, part->half_length, place, normal);
  place.y -= tp_clamp(place.y, -part->half_length, part->half_length);
  *normal = tp_normalize(place);
  return tp_length(place) - part->radius;
}

static bool part_holds(const tp_part *part, tp_vec3 place) {
  tp_vec3 normal;
  place = tp_untransform_point(part->pose, place);
  return part->surface ? surface_holds(part->surface, place) : convex_distance(part, place, &normal) <= 0;
}

// Gives the nearest place on the part's surface, and how far outside that is; FLT_MAX for a mesh whose triangles all
// lie beyond `search`.
static float part_distance(const tp_part *part, tp_vec3 place, float search, bool sided, tp_vec3 *nearest) {
  tp_vec3 normal = {0};
  region_nearness at = {part->surface, tp_untransform_point(part->pose, place), .distance = search,
                        .triangle = TP_NONE};
  if (part->surface) {
    tp_tree_query(&part->surface->tree, tp_box_expand((tp_box){at.place, at.place}, search), approach_triangle, &at);
    if (at.triangle == TP_NONE) return FLT_MAX;
    if (sided && surface_holds(part->surface, at.place)) at.distance = -at.distance;
  } else {
    at.distance = convex_distance(part, at.place, &normal);
    at.nearest = tp_add_scaled(at.place, normal, -at.distance);
  }
  *nearest = tp_transform_point(part->pose, at.nearest);
  return at.distance;
}

static float region_distance(const tp_region *region, tp_vec3 place, float search, tp_vec3 *nearest) {
  const tp_collider *collider = &region->solid.collider;
  float least = FLT_MAX;
  for (const tp_part *part = collider->parts; part < collider->parts + collider->part_count; part++) {
    tp_vec3 near;
    float distance = part_distance(part, place, search, !region->on_surface, &near);
    if (distance == FLT_MAX && !region->on_surface && part_holds(part, place)) return -search;
    if (distance >= least) continue;
    least = distance;
    *nearest = near;
  }
  return least;
}

bool tp_region_confine(const tp_region *region, tp_vec3 *place, float reach, float radius) {
  tp_vec3 center = tp_narrow(region->solid.center), local = tp_sub(*place, center), nearest = local;
  float distance = FLT_MAX, search = tp_max(reach, 0.5f * radius);
  for (; distance == FLT_MAX && search < 1e9f; search *= 4) distance = region_distance(region, local, search, &nearest);
  if (distance > 0 || region->on_surface) *place = tp_add(nearest, center);
  return distance > -reach || region->on_surface;
}

static uint32_t pick(const tp_region *region, double share) {
  uint32_t low = 0, high = region->share_count - 1;
  for (share *= region->shares[high]; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (region->shares[middle] > share)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static tp_box own_bounds(const tp_part *part) { return tp_part_bounds(part, (tp_transform){.rotation = {0, 0, 0, 1}}); }

// A place in the box of one part counts if that part is the first to hold it, so that overlaps are no more likely.
static bool try_volume(const tp_region *region, uint64_t key, tp_vec3 *place) {
  const tp_part *parts = region->solid.collider.parts, *part = &parts[pick(region, tp_random(key, 3))];
  tp_box box = own_bounds(part);
  tp_vec3 shares = {(float)tp_random(key, 0), (float)tp_random(key, 1), (float)tp_random(key, 2)};
  tp_vec3 local = tp_transform_point(part->pose, tp_add(box.min, tp_mul(tp_sub(box.max, box.min), shares)));
  *place = tp_add(local, tp_narrow(region->solid.center));
  if (!part_holds(part, local)) return false;
  while (parts < part && !part_holds(parts, local)) parts++;
  return parts == part;
}

tp_vec3 tp_region_sample(const tp_region *region, uint64_t key) {
  tp_vec3 place;
  if (!region->on_surface) {
    for (uint32_t attempt = 0; attempt < MOST_TRIES; attempt++)
      if (try_volume(region, tp_random_mix(key, attempt), &place)) break;
    return place;
  }
  const uint32_t *corners = &region->mesh->triangles[3 * pick(region, tp_random(key, 2))];
  const tp_dvec3 *points = region->mesh->data.points;
  tp_dvec3 on_edge = tp_dlerp(points[corners[1]], points[corners[2]], tp_random(key, 0));
  return tp_narrow(tp_dlerp(points[corners[0]], on_edge, sqrt(tp_random(key, 1))));
}

static double share_of(const tp_region *region, uint32_t index) {
  if (!region->on_surface) {
    tp_box box = own_bounds(&region->solid.collider.parts[index]);
    tp_dvec3 size = tp_widen(tp_sub(box.max, box.min));
    return size.x * size.y * size.z;
  }
  const uint32_t *corners = &region->mesh->triangles[3 * index];
  const tp_dvec3 *points = region->mesh->data.points, *first = &points[corners[0]];
  return tp_dlength(tp_dcross(tp_dsub(points[corners[1]], *first), tp_dsub(points[corners[2]], *first))) / 2;
}

static bool measure(tp_region *region, tp_arena *arena, tp_error *error) {
  if (region->solid.endless) return tp_invalid(error, "shape: a plane is endless; use a flat box");
  if (region->on_surface && !(region->mesh = tp_solid_mesh(&region->solid, error))) return false;
  region->share_count = region->on_surface ? region->mesh->triangle_count : region->solid.collider.part_count;
  region->shares = TP_NEW(arena, double, region->share_count);
  if (!region->shares) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < region->share_count; i++) region->shares[i] = region->size += share_of(region, i);
  if (region->on_surface) return true;
  uint32_t inside = 0;
  tp_vec3 place;
  for (uint32_t i = 0; i < VOLUME_SAMPLES; i++) inside += try_volume(region, tp_random_mix(0, i), &place);
  region->size *= (double)inside / VOLUME_SAMPLES;
  return region->size > 0 || tp_invalid(error, "shape: it encloses no volume; close the mesh, or place on \"surface\"");
}

bool tp_region_build(tp_region *region, const tp_shape *shape, tp_dvec3 scale, bool on_surface, tp_arena *arena,
                     tp_error *error) {
  *region = (tp_region){.on_surface = on_surface};
  if (!tp_solid_build(&region->solid, &(tp_solid_recipe){.shape = shape, .scale = scale, .density = 1}, arena, error))
    return false;
  if (measure(region, arena, error)) return true;
  tp_region_free(region);
  return false;
}

void tp_region_free(tp_region *region) {
  tp_solid_free(&region->solid);
  tp_mesh_release(region->mesh);
  *region = (tp_region){0};
}

double tp_region_capacity(const tp_region *region, double radius) {
  double disc = TP_PI * radius * radius;
  if (region->on_surface) return tp_dmax(floor(region->size * area_filling / disc), 1);
  // Only centres need lie in it, so the thinnest shape still holds a layer, or a row.
  double volume = region->size, layer = area_filling / (volume_filling * 0.75) * radius;
  tp_vec3 sides = tp_sub(region->solid.collider.bounds.max, region->solid.collider.bounds.min);
  for (int axis = 0; axis < 3; axis++) volume *= tp_dmax(layer / tp_dmax(tp_component(sides, axis), FLT_MIN), 1);
  return tp_dmax(floor(volume * volume_filling * 0.75 / (disc * radius)), 1);
}
