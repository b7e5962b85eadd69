#include "solver/forces/field.h"

#include "solver/collision/cast.h"

enum { MAX_SAMPLES = 8 };

static const float air_density = 1.2f;

static tp_vec3 to_local(const tp_field_frame *frame, tp_dvec3 point) {
  return tp_mat3_apply_transposed(frame->axes, tp_narrow(tp_dsub(point, frame->origin)));
}

static tp_vec3 to_unit(const tp_field *field, tp_vec3 local) {
  return (tp_vec3){local.x / field->half_size.x, local.y / field->half_size.y, local.z / field->half_size.z};
}

tp_box tp_field_bounds(const tp_field *field) {
  if (field->falloff == TP_FALLOFF_NONE) return (tp_box){{-1e30f, -1e30f, -1e30f}, {1e30f, 1e30f, 1e30f}};
  tp_vec3 from = tp_narrow(field->from.origin), to = tp_narrow(field->to.origin), half = field->half_size;
  float reach = field->falloff == TP_FALLOFF_BOX ? tp_length(half) : tp_max(half.x, tp_max(half.y, half.z));
  return tp_box_expand(tp_box_include((tp_box){from, from}, to), reach + 1e-6f * tp_length(from));
}

// The shares of a straight way between which it is inside the falloff, which is of size 1 here. False if it never is.
static bool clip_way(tp_falloff falloff, tp_vec3 start, tp_vec3 way, float *enter, float *leave) {
  *enter = 0;
  *leave = 1;
  for (int axis = 0; axis < (falloff == TP_FALLOFF_BOX ? 3 : 1); axis++) {
    tp_vec3 from = falloff == TP_FALLOFF_BOX ? (tp_vec3){tp_component(start, axis), 0, 0} : start;
    tp_vec3 along = falloff == TP_FALLOFF_BOX ? (tp_vec3){tp_component(way, axis), 0, 0} : way;
    float squared = tp_max(tp_dot(along, along), 1e-20f), middle = -tp_dot(from, along) / squared;
    tp_vec3 nearest = tp_add_scaled(from, along, middle);
    float room = 1 - tp_dot(nearest, nearest);
    if (!(room > 0)) return false;
    *enter = tp_max(*enter, middle - sqrtf(room / squared));
    *leave = tp_min(*leave, middle + sqrtf(room / squared));
  }
  return *enter < *leave;
}

bool tp_field_reaches(const tp_field *field, tp_dvec3 point) {
  if (field->falloff == TP_FALLOFF_NONE) return true;
  tp_vec3 start = to_unit(field, to_local(&field->from, point));
  float enter, leave;
  return clip_way(field->falloff, start, tp_sub(to_unit(field, to_local(&field->to, point)), start), &enter, &leave);
}

// 1 up to `full`, and 0 from `none` on.
static float fade(float value, float full, float none) {
  if (value <= full) return 1;
  float share = value < none ? (none - value) / (none - full) : 0;
  return share * share * (3 - 2 * share);
}

static float weight_at(const tp_field *field, tp_vec3 local) {
  if (field->falloff == TP_FALLOFF_NONE || field->inner >= 1) return 1;
  tp_vec3 unit = tp_abs(to_unit(field, local));
  return fade(field->falloff == TP_FALLOFF_BOX ? tp_max(unit.x, tp_max(unit.y, unit.z)) : tp_length(unit), field->inner,
              1);
}

typedef struct nearness {
  const tp_world *world;
  tp_dvec3 point;
  float reach, distance;
  tp_vec3 normal;
  uint64_t order;
} nearness;

static bool keep_nearest(void *context, uint32_t id) {
  nearness *near = context;
  const tp_body *body = tp_world_body(near->world, id);
  if (body->kind == TP_BODY_DYNAMIC || body->kind == TP_BODY_GHOST) return true;
  tp_vec3 normal, point = tp_unrotate(body->rotation, tp_narrow(tp_dsub(near->point, body->center)));
  float distance = tp_collider_distance(&body->solid->collider, point, near->reach, &normal);
  if (distance > near->distance || (distance == near->distance && body->order >= near->order)) return true;
  near->distance = distance;
  near->normal = tp_rotate(body->rotation, normal);
  near->order = body->order;
  return true;
}

// Turned wind keeps its speed, but for the part that meets a surface nearly head on and has no side to turn to.
static tp_vec3 aligned(const tp_field *field, const tp_world *world, tp_dvec3 point, tp_vec3 wind) {
  nearness near = {.world = world, .point = point, .reach = field->align_end, .distance = field->align_end};
  tp_vec3 middle = tp_narrow(point);
  tp_broad_query(&world->broad, tp_box_expand((tp_box){middle, middle}, field->align_end), keep_nearest, &near);
  float speed = tp_length(wind);
  if (near.distance >= field->align_end || speed == 0) return wind;
  tp_vec3 along = tp_add_scaled(wind, near.normal, -tp_dot(wind, near.normal));
  along = tp_scale(along, (1 - field->align_friction) * speed / tp_max(tp_length(along), 0.25f * speed));
  return tp_lerp(wind, along, fade(near.distance, field->align_start, field->align_end));
}

// The acceleration, or the velocity that it drags toward, in the field's axes.
static tp_vec3 vector_at(const tp_field *field, tp_vec3 local) {
  switch (field->kind) {
  case TP_FIELD_DIRECTIONAL: return tp_scale(field->direction, field->strength);
  case TP_FIELD_RADIAL: return tp_scale(tp_normalize(local), field->strength);
  case TP_FIELD_VORTEX: return tp_scale(tp_normalize(tp_cross(field->direction, local)), field->strength);
  default: break;
  }
  return field->gust == 0 ? field->velocity
                          : tp_add_scaled(field->velocity, tp_noise_at(&field->noise, local), field->gust);
}

// Over the part of the way that is inside, sampled as finely as its length needs. Gives the mean weight, and the mean
// of the vector times the weight.
static float average(const tp_field *field, tp_vec3 start, tp_vec3 way, tp_vec3 *vector) {
  float enter = 0, leave = 1, total = 0;
  int count = 1;
  *vector = (tp_vec3){0, 0, 0};
  if (field->falloff != TP_FALLOFF_NONE) {
    tp_vec3 unit_way = to_unit(field, way);
    if (!clip_way(field->falloff, to_unit(field, start), unit_way, &enter, &leave)) return 0;
    count = 1 + (int)tp_min(4 * (leave - enter) * tp_length(unit_way), MAX_SAMPLES - 1);
  }
  float share = (leave - enter) / (float)count;
  for (int i = 0; i < count; i++) {
    tp_vec3 local = tp_add_scaled(start, way, enter + ((float)i + 0.5f) * share);
    float weight = share * weight_at(field, local);
    *vector = tp_add_scaled(*vector, vector_at(field, local), weight);
    total += weight;
  }
  return total;
}

void tp_field_act(const tp_field *field, const tp_world *world, tp_dvec3 point, tp_vec3 motion, tp_influence *influence,
                  tp_air *air) {
  tp_vec3 start = to_local(&field->from, point), vector;
  float weight = average(field, start, tp_sub(to_local(&field->to, tp_dadd(point, tp_widen(motion))), start), &vector);
  if (weight == 0) return;
  vector = tp_lerp(tp_mat3_apply(field->from.axes, vector), tp_mat3_apply(field->to.axes, vector), 0.5f);
  if (field->kind < TP_FIELD_DRAG) {
    influence->acceleration = tp_add(influence->acceleration, vector);
    return;
  }
  if (field->align_end > 0) vector = aligned(field, world, point, vector);
  influence->acceleration = tp_add_scaled(influence->acceleration, vector, field->drag);
  influence->drag += weight * field->drag;
  if (air && field->kind == TP_FIELD_WIND)
    *air = (tp_air){air->weight + weight, tp_add(air->velocity, vector), air->drag + weight * field->drag,
                    air->lift + weight * field->lift};
}

// With both coefficients at 1 this is the pressure on a flat plate, along its normal.
// With the force c v² along the normal, that speed is the root of v + t c v² / m = v₀ + t g.
tp_air_load tp_air_on_face(tp_air air, tp_vec3 area, tp_vec3 velocity, float mass, tp_vec3 gravity, float seconds) {
  if (!(air.weight > 1e-12f)) return (tp_air_load){0};
  tp_vec3 wind = tp_sub(tp_scale(air.velocity, 1 / air.weight), velocity), along = tp_normalize(wind);
  tp_vec3 normal = tp_normalize(area);
  float cosine = tp_dot(normal, along), speed = tp_length(wind), flow = 0.5f * air_density * tp_length(area) * speed;
  tp_vec3 across = tp_add_scaled(normal, along, -cosine);
  tp_vec3 force = tp_add_scaled(tp_scale(along, air.drag * cosine * cosine), across, air.lift * cosine);
  float c = 0.5f * air_density * tp_length(area) * tp_max(air.drag, air.lift);
  float free = speed + fabsf(tp_dot(gravity, normal)) * seconds;
  float last = 2 * free / (1 + sqrtf(1 + 4 * seconds * c * free / mass));
  float resistance = c * (speed + last);
  return (tp_air_load){tp_scale(force, flow * speed), normal, resistance * tp_min(resistance * seconds / mass, 1)};
}
