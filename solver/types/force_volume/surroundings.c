// Fields, wind and fluids on points and on the faces between them.
#include "solver/core/cancel.h"
#include "solver/types/force_volume/force_volume.h"

#include <string.h>

enum { POINTS_PER_RUN = 32, RUNS_PER_TASK = 8 };

typedef struct forcing_job {
  const tp_forced_points *points;
  const tp_step_context *step;
  const tp_force_volume *volume;
} forcing_job;

static tp_dvec3 position_of(const tp_forced_points *points, uint32_t point) {
  return tp_dadd(points->origin, tp_widen(points->positions[point]));
}

static void apply_field(const forcing_job *at, uint32_t begin, uint32_t end) {
  const tp_forced_points *points = at->points;
  bool all = tp_force_volume_covers(at->volume, points->object) == TP_COVERS_ALL;
  for (uint32_t i = begin; i < end; i++) {
    uint32_t element = points->elements ? points->elements[i] : i;
    if (points->inverse_masses[i] == 0 || !(all || tp_force_volume_covers_element(at->volume, points->object, element)))
      continue;
    // Points move at the velocity with which a division ends. A force neither adds nor takes energy if it is that of
    // half a division earlier.
    tp_dvec3 place = tp_dadd_scaled(position_of(points, i), tp_widen(points->velocities[i]), -points->division / 2);
    tp_field_act(at->volume->field, at->step->world, TP_WHOLE_STEP, place,
                 tp_scale(points->velocities[i], at->step->seconds), &points->forces[i].influence,
                 &points->forces[i].air);
  }
}

// From the origin, along the fluid's axes.
static tp_vec3 foreseen(const forcing_job *at, uint32_t point) {
  const tp_forced_points *points = at->points;
  float ahead = points->closed ? tp_fluid_foresight(at->step) : (at->step->seconds - points->division) / 2;
  return tp_unrotate(at->volume->fluid->rotation,
                     tp_add_scaled(points->positions[point], points->velocities[point], ahead));
}

static void wet_points(const forcing_job *at, uint32_t begin, uint32_t end) {
  const tp_forced_points *points = at->points;
  const tp_fluid *fluid = at->volume->fluid;
  const tp_part ball = {.kind = TP_PART_SPHERE, .radius = points->radius};
  float whole = 4 * (float)TP_PI / 3 * ball.radius * ball.radius * ball.radius;
  tp_box box = tp_fluid_box_from(fluid, points->origin);
  for (uint32_t i = begin; i < end; i++) {
    tp_vec3 point = foreseen(at, i);
    tp_box around = {tp_sub(box.min, point), tp_sub(box.max, point)};
    tp_immersion wet = tp_immerse_round(&ball, (tp_transform){.rotation = TP_QUAT_IDENTITY}, around);
    float wetness = points->forces[i].wetness = wet.volume > 1e-6f * whole ? wet.volume / whole : 0;
    if (points->closed || wetness == 0 || points->inverse_masses[i] == 0) continue;
    tp_fluid_act(fluid, points->gravity, at->step->seconds,
                 fluid->density * points->volumes[i] * wetness * points->inverse_masses[i],
                 tp_scale(wet.moment, 1 / wet.volume), around, &points->forces[i].influence);
  }
}

// The wet points, weighted by their wetness.
typedef struct point_cloud {
  float weight;
  tp_vec3 middle;
  tp_mat3 spread; // the second moments about the middle
  float top;      // of all points
} point_cloud;

static point_cloud wet_cloud(const forcing_job *at) {
  const tp_forced_points *points = at->points;
  point_cloud wet = {.top = -FLT_MAX};
  for (uint32_t i = 0; i < points->count; i++) {
    tp_vec3 point = foreseen(at, i);
    wet.top = tp_max(wet.top, point.y);
    float weight = points->forces[i].wetness;
    if (weight == 0) continue;
    tp_vec3 before = tp_sub(point, wet.middle);
    wet.weight += weight;
    wet.middle = tp_add_scaled(wet.middle, before, weight / wet.weight);
    tp_vec3 after = tp_scale(tp_sub(point, wet.middle), weight);
    wet.spread = (tp_mat3){tp_add_scaled(wet.spread.x, before, after.x), tp_add_scaled(wet.spread.y, before, after.y),
                           tp_add_scaled(wet.spread.z, before, after.z)};
  }
  return wet;
}

// The slope of a linear load on the cloud whose centre is `offset` from the middle, across `up`.
static tp_vec3 load_slope(const point_cloud *wet, tp_vec3 offset, tp_vec3 up, float radius) {
  tp_vec3 first = tp_perpendicular(up), second = tp_cross(up, first), along_first = tp_mat3_apply(wet->spread, first);
  float least = 0.1f * radius * radius * wet->weight, a = tp_dot(first, along_first) + least,
        b = tp_dot(second, along_first);
  float c = tp_dot(second, tp_mat3_apply(wet->spread, second)) + least, determinant = a * c - b * b;
  if (!(determinant > 1e-4f * a * c)) return (tp_vec3){0, 0, 0};
  float x = tp_dot(offset, first), y = tp_dot(offset, second);
  return tp_scale(tp_add_scaled(tp_scale(first, c * x - b * y), second, a * y - b * x), wet->weight / determinant);
}

// Such points pass on their accelerations, so those must be alike where they are equally wet.
static void weigh_wetness_by_mass(const tp_forced_points *points) {
  double mass = DBL_MIN;
  for (uint32_t i = 0; i < points->count; i++) mass += points->masses[i];
  for (uint32_t i = 0; i < points->count; i++)
    points->forces[i].wetness *= (float)(points->masses[i] * (points->count / mass));
}

// The buoyancy of the enclosed solid is shared among the wet points, so that it adds up at the centroid.
static void float_solid(const forcing_job *at) {
  const tp_forced_points *points = at->points;
  const tp_fluid *fluid = at->volume->fluid;
  if (points->heavy) weigh_wetness_by_mass(points);
  point_cloud wet = wet_cloud(at);
  if (wet.weight == 0) return;
  tp_box box = tp_fluid_box_from(fluid, points->origin);
  box = (tp_box){tp_sub(box.min, wet.middle), tp_sub(box.max, wet.middle)};
  tp_box near = {box.min, {box.max.x, tp_min(box.max.y, wet.top - wet.middle.y), box.max.z}};
  tp_immersion solid = {0};
  for (const uint32_t *triangle = points->triangles; triangle < points->triangles + 3 * (size_t)points->triangle_count;
       triangle += 3) {
    tp_vec3 corners[3];
    for (int i = 0; i < 3; i++) corners[i] = tp_sub(foreseen(at, triangle[i]), wet.middle);
    tp_immersion_add(&solid, tp_immerse_polygon(corners, 3, near));
  }
  if (!(fabsf(solid.volume) > 1e-15f)) return;
  tp_vec3 centroid = tp_scale(solid.moment, 1 / solid.volume);
  tp_vec3 slope =
      load_slope(&wet, centroid, tp_normalize(tp_unrotate(fluid->rotation, points->gravity)), points->radius);
  for (uint32_t i = 0; i < points->count; i++) {
    tp_point_forces *forces = &points->forces[i];
    float share = fluid->density * fabsf(solid.volume) * forces->wetness / wet.weight * points->inverse_masses[i];
    if (share == 0) continue;
    tp_fluid_act(fluid, points->gravity, at->step->seconds, share, centroid, box, &forces->influence);
    float extra = share * tp_clamp(tp_dot(slope, tp_sub(foreseen(at, i), wet.middle)), -2, 2);
    forces->influence.acceleration = tp_add_scaled(forces->influence.acceleration, points->gravity, -extra);
  }
}

static void blow_on_triangle(const tp_forced_points *points, const uint32_t *corners, float seconds) {
  tp_air air = {0};
  tp_vec3 velocity = {0, 0, 0};
  float lightest = 0;
  for (int i = 0; i < 3; i++) {
    const tp_air *own = &points->forces[corners[i]].air;
    air = (tp_air){air.weight + own->weight, tp_add(air.velocity, own->velocity), air.drag + own->drag / 3,
                   air.lift + own->lift / 3};
    velocity = tp_add_scaled(velocity, points->velocities[corners[i]], 1.0f / 3);
    lightest = tp_max(lightest, points->inverse_masses[corners[i]]);
  }
  float still = points->feels_air ? tp_max(3 - air.weight, 0) : 0;
  air = (tp_air){air.weight + still, air.velocity, air.drag + still / 3, air.lift + still / 3};
  if (air.weight == 0 || lightest == 0) return;
  tp_vec3 first = points->positions[corners[0]];
  tp_vec3 area = tp_cross(tp_sub(points->positions[corners[1]], first), tp_sub(points->positions[corners[2]], first));
  // A point bears a third of each of about six triangles.
  float mass = 0.5f / lightest;
  tp_air_load load = tp_air_on_face(air, tp_scale(area, 0.5f), velocity, mass, points->gravity, seconds);
  if (points->heavy) load = (tp_air_load){.force = tp_scale(load.force, 1 / (1 + seconds * load.resistance / mass))};
  tp_symmetric drag = tp_symmetric_outer(tp_widen(load.normal), tp_widen(load.normal), load.resistance / 3);
  for (int i = 0; i < 3; i++) {
    tp_point_forces *forces = &points->forces[corners[i]];
    double w = points->inverse_masses[corners[i]];
    tp_vec3 force = tp_add_scaled(load.force, load.normal, load.resistance * tp_dot(load.normal, velocity));
    forces->influence.acceleration = tp_add_scaled(forces->influence.acceleration, force, (float)w / 3);
    forces->air_drag = tp_symmetric_add(
        forces->air_drag, (tp_symmetric){w * drag.xx, w * drag.yy, w * drag.zz, w * drag.xy, w * drag.xz, w * drag.yz});
  }
}

// The points of a run mostly lie close together, and share a search.
static void act_on_runs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  forcing_job at = *(const forcing_job *)context;
  const tp_forced_points *points = at.points;
  const tp_volume_tree *tree = &tp_surroundings_of(points->object->scene)->tree;
  for (uint32_t first = begin * POINTS_PER_RUN; first < end * POINTS_PER_RUN; first += POINTS_PER_RUN) {
    uint32_t last = first + POINTS_PER_RUN < points->count ? first + POINTS_PER_RUN : points->count;
    tp_box box = TP_BOX_EMPTY;
    for (uint32_t i = first; i < last; i++) {
      tp_vec3 place = tp_narrow(position_of(points, i)), way = tp_scale(points->velocities[i], at.step->seconds);
      if (points->inverse_masses[i] > 0) box = tp_box_include(tp_box_include(box, place), tp_add(place, way));
    }
    TP_EACH_VOLUME_NEAR(tree, tp_box_expand(box, points->radius), volume) {
      if (tp_cancelled(POINTS_PER_RUN)) return;
      at.volume = volume;
      if (!tp_force_volume_covers(volume, points->object)) continue;
      if (volume->field) apply_field(&at, first, last);
      if (volume->fluid && !points->closed) wet_points(&at, first, last);
    }
  }
}

// Returns whether a wind may reach them.
static bool feel_volumes(const tp_forced_points *points, const tp_volume_tree *tree, const tp_step_context *step) {
  bool windy = false;
  uint32_t runs = (points->count + POINTS_PER_RUN - 1) / POINTS_PER_RUN;
  tp_parallel_for(step->tasks, act_on_runs, &(forcing_job){points, step, NULL}, runs, RUNS_PER_TASK);
  TP_EACH_VOLUME_NEAR(tree, points->bounds, volume) {
    if (!tp_force_volume_covers(volume, points->object)) continue;
    windy |= volume->field && volume->field->kind == TP_FIELD_WIND;
    if (!volume->fluid || !points->closed || tp_cancelled(points->count)) continue;
    forcing_job at = {points, step, volume};
    wet_points(&at, 0, points->count);
    float_solid(&at);
  }
  return windy;
}

void tp_surroundings_act(const tp_forced_points *points, const tp_step_context *step) {
  if (points->count) memset(points->forces, 0, points->count * sizeof *points->forces);
  const tp_surroundings *all = tp_surroundings_of(points->object->scene);
  bool windy = all && feel_volumes(points, &all->tree, step);
  for (size_t i = 0; (windy || points->feels_air) && i < points->triangle_count && !tp_cancelled(4); i++)
    blow_on_triangle(points, &points->triangles[3 * i], step->seconds);
}
