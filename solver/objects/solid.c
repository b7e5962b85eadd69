#include "solver/objects/solid.h"

#include "solver/geometry/mass.h"

enum { MAX_PARTS = 1 << 20 };

static const double smallest_radius = 1e-5, largest_radius = 1e7;

typedef struct builder {
  const tp_solid_recipe *recipe;
  tp_arena *arena;
  tp_error *error;
  TP_ARRAY(tp_part) parts;
  tp_mass mass;
} builder;

// A shape that is not a compound, where it lies in the unscaled object.
typedef struct leaf {
  const tp_shape *shape;
  tp_pose pose;
  double density;
} leaf;

static bool is_surface(const builder *at, const tp_shape *shape) {
  return shape->type == TP_SHAPE_MESH &&
         (shape->fit == TP_FIT_SURFACE || (shape->fit == TP_FIT_AUTO && !at->recipe->needs_volume));
}

static tp_mass mass_of(const tp_part *part, double density) {
  switch (part->kind) {
  case TP_PART_SPHERE: return tp_mass_of_sphere(part->radius, density);
  case TP_PART_CAPSULE: return tp_mass_of_capsule(part->radius, 2.0 * part->half_length, density);
  case TP_PART_CYLINDER: return tp_mass_of_cylinder(part->radius, 2.0 * part->half_length, density);
  case TP_PART_HULL: return tp_mass_of_hull(part->hull, density);
  default: return (tp_mass){0};
  }
}

static bool add_part(builder *at, tp_part part, tp_pose pose, double density) {
  part.pose = (tp_transform){tp_narrow(pose.position), tp_quat_narrow(pose.rotation)};
  if (!TP_PUSH(at->parts, part)) {
    tp_surface_destroy((tp_surface *)part.surface);
    return tp_out_of_memory(at->error);
  }
  at->mass = tp_mass_sum(at->mass, tp_mass_moved(mass_of(&part, density), pose));
  return true;
}

static bool add_mesh(builder *at, const leaf *item, tp_mesh *mesh, tp_dvec3 scale, tp_pose pose) {
  if (is_surface(at, item->shape)) {
    tp_surface *surface = tp_surface_create(mesh, scale, at->error);
    return surface && add_part(at, (tp_part){.kind = TP_PART_SURFACE, .surface = surface}, pose, 0);
  }
  const tp_hull *hull = tp_mesh_hull(mesh, at->error);
  if (!hull) return false;
  // A scene's mesh outlives the solid, so its hull can be shared.
  bool shared = mesh == item->shape->mesh.mesh && scale.x == 1 && scale.y == 1 && scale.z == 1;
  if (!shared && !(hull = tp_hull_scaled(at->arena, hull, tp_narrow(scale)))) return tp_out_of_memory(at->error);
  return add_part(at, (tp_part){.kind = TP_PART_HULL, .hull = hull}, pose, item->density);
}

// For what the scale squashes or skews out of its kind.
static bool add_distorted(builder *at, const leaf *item) {
  tp_mesh *mesh = tp_shape_mesh(item->shape, at->error);
  tp_mesh *moved = mesh ? tp_mesh_transformed(mesh, (tp_dvec3){1, 1, 1}, item->pose, at->error) : NULL;
  bool added = moved && add_mesh(at, item, moved, at->recipe->scale, TP_POSE_IDENTITY);
  tp_mesh_release(mesh);
  tp_mesh_release(moved);
  return added;
}

static bool alike(double a, double b) { return fabs(a - b) <= 1e-6 * (fabs(a) + fabs(b)); }

// Scaling a turned shape is the same as turning a scaled one, if the turn keeps each axis along directions that are
// scaled alike. Then this gives the pose and the scale along the shape's own axes.
static bool commute_scale(tp_dvec3 scale, tp_pose *pose, tp_dvec3 *own_scale) {
  tp_dvec3 signs = {copysign(1, scale.x), copysign(1, scale.y), copysign(1, scale.z)}, sizes = tp_dmul(scale, signs);
  tp_pose scaled_pose = tp_pose_scaled(*pose, scale);
  tp_dquat q = scaled_pose.rotation;
  double factors[3];
  for (int i = 0; i < 3; i++) {
    tp_dvec3 axis = tp_drotate(q, (tp_dvec3){i == 0, i == 1, i == 2}), scaled = tp_dmul(axis, sizes);
    factors[i] = q.w == 1 ? tp_dcomponent(sizes, i) : tp_dlength(scaled);
    if (tp_dlength(tp_dcross(axis, scaled)) > 1e-6 * factors[i]) return false;
  }
  *own_scale = tp_dmul((tp_dvec3){factors[0], factors[1], factors[2]}, signs);
  *pose = scaled_pose;
  return true;
}

static bool add_leaf(builder *at, const leaf *item) {
  const tp_shape *shape = item->shape;
  tp_pose pose = item->pose;
  tp_dvec3 scale;
  if (!commute_scale(at->recipe->scale, &pose, &scale)) return add_distorted(at, item);
  tp_dvec3 size = {fabs(scale.x), fabs(scale.y), fabs(scale.z)};
  bool round = alike(size.x, size.z), even = round && alike(size.x, size.y);
  tp_part part = {.radius = (float)(shape->radius * size.x), .half_length = (float)(shape->length * size.y / 2)};
  if (shape->type == TP_SHAPE_MESH) return add_mesh(at, item, shape->mesh.mesh, scale, pose);
  if (shape->type == TP_SHAPE_BOX) {
    part = (tp_part){.kind = TP_PART_HULL,
                     .hull = tp_hull_box(at->arena, tp_narrow(tp_dscale(tp_dmul(shape->size, size), 0.5)))};
    if (!part.hull) return tp_out_of_memory(at->error);
  } else if (shape->type == TP_SHAPE_PLANE) {
    part = (tp_part){.kind = TP_PART_PLANE};
    if (scale.y < 0) pose.rotation = (tp_dquat){1, 0, 0, 0};
  } else if (shape->type == TP_SHAPE_CYLINDER ? !round : !even) {
    return add_distorted(at, item);
  } else if (shape->type == TP_SHAPE_SPHERE || shape->length == 0) {
    part = (tp_part){.kind = TP_PART_SPHERE, .radius = part.radius};
  } else {
    part.kind = shape->type == TP_SHAPE_CAPSULE ? TP_PART_CAPSULE : TP_PART_CYLINDER;
  }
  return add_part(at, part, pose, item->density);
}

static bool add_shape(builder *at, const leaf *item, bool alone) {
  const tp_shape *shape = item->shape;
  if (shape->type == TP_SHAPE_PLANE && !alone)
    return tp_invalid(at->error, "shape: a plane is endless, and cannot be part of a larger body");
  if (at->parts.count >= MAX_PARTS)
    return tp_fail(at->error, TP_ERROR_TOO_LARGE, "shape: one body holds at most %d parts", MAX_PARTS);
  if (shape->type != TP_SHAPE_COMPOUND) {
    uint32_t first_warning = at->error->warning_count;
    bool added = add_leaf(at, item);
    if (shape->type == TP_SHAPE_MESH) tp_error_locate(at->error, first_warning, "mesh \"%s\"", shape->mesh.name);
    return added;
  }
  if (!shape->parts.count) return tp_invalid(at->error, "shape.parts: a compound needs at least one part");
  const tp_shape_part *parts = shape->parts.items;
  for (const tp_shape_part *part = parts; part < parts + shape->parts.count; part++) {
    tp_pose pose = tp_pose_mul(item->pose, (tp_pose){part->position, part->rotation.quaternion});
    if (!add_shape(at, &(leaf){&part->shape, pose, tp_given(part->density) ? part->density : item->density}, false))
      return false;
  }
  return true;
}

// Copies share their hulls and surfaces with the first.
static bool repeat(builder *at) {
  const tp_solid_recipe *recipe = at->recipe;
  uint32_t count = at->parts.count;
  if ((uint64_t)count * recipe->copy_count > MAX_PARTS)
    return tp_fail(at->error, TP_ERROR_TOO_LARGE, "clones: one body holds at most %d parts", MAX_PARTS);
  if (!TP_RESERVE(at->parts, count * recipe->copy_count)) return tp_out_of_memory(at->error);
  tp_mass one = at->mass;
  at->mass = (tp_mass){0};
  for (uint32_t copy = recipe->copy_count; copy-- > 0;) {
    tp_transform pose = {tp_narrow(recipe->copies[copy].position), tp_quat_narrow(recipe->copies[copy].rotation)};
    for (uint32_t i = 0; i < count; i++) {
      tp_part *part = &at->parts.items[copy * count + i];
      *part = at->parts.items[i];
      part->pose = tp_transform_mul(pose, part->pose);
    }
    at->mass = tp_mass_sum(at->mass, tp_mass_moved(one, recipe->copies[copy]));
  }
  at->parts.count *= recipe->copy_count;
  return true;
}

static void weigh(tp_solid *solid, const tp_mass *mass, double density) {
  solid->axes = TP_QUAT_IDENTITY;
  solid->gyration = (tp_vec3){1, 1, 1};
  if (mass->mass <= 0) return;
  tp_dquat axes;
  tp_dvec3 gyration = tp_dscale(tp_mass_principal(mass, &axes), 1 / mass->mass);
  // A needle's inertia about its own axis would be lost in the floats of the others.
  double least = gyration.z * 1e-4;
  solid->gyration = tp_narrow(tp_dhighest(gyration, (tp_dvec3){least, least, least}));
  solid->axes = tp_quat_narrow(axes);
  solid->center = mass->center;
  solid->volume = mass->volume;
  solid->weight = mass->mass / density;
}

static bool finish(builder *at, tp_solid *solid) {
  weigh(solid, &at->mass, at->recipe->density);
  tp_part *parts = tp_arena_copy(at->arena, at->parts.items, at->parts.count * sizeof *parts);
  if (!parts) return tp_out_of_memory(at->error);
  for (uint32_t i = 0; i < at->parts.count; i++) {
    parts[i].pose.position = tp_narrow(tp_dsub(tp_widen(parts[i].pose.position), solid->center));
    solid->endless |= parts[i].kind == TP_PART_PLANE;
    solid->concave |= parts[i].kind == TP_PART_PLANE || parts[i].kind == TP_PART_SURFACE;
  }
  if (!tp_collider_init(&solid->collider, parts, at->parts.count)) return tp_out_of_memory(at->error);
  float inner = solid->collider.inner_radius, outer = solid->collider.outer_radius;
  solid->margin = solid->concave ? 0.02f : tp_clamp(0.1f * sqrtf(inner * outer), 0.002f, 0.02f);
  if (solid->endless || (inner >= smallest_radius && outer <= largest_radius)) return true;
  tp_collider_free(&solid->collider);
  return tp_invalid(at->error, "shape: with its scale it must be between %g m thick and %g m across",
                    2 * smallest_radius, 2 * largest_radius);
}

static void free_surfaces(const tp_part *parts, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) tp_surface_destroy((tp_surface *)parts[i].surface);
}

bool tp_solid_build(tp_solid *solid, const tp_solid_recipe *recipe, tp_arena *arena, tp_error *error) {
  builder at = {.recipe = recipe, .arena = arena, .error = error};
  *solid = (tp_solid){0};
  bool built = add_shape(&at, &(leaf){recipe->shape, TP_POSE_IDENTITY, recipe->density}, !recipe->copies);
  uint32_t owners = at.parts.count;
  built = built && (!recipe->copies || repeat(&at)) && finish(&at, solid);
  solid->owning_parts = owners;
  if (!built) {
    free_surfaces(at.parts.items, owners);
    *solid = (tp_solid){0};
  }
  TP_RELEASE(at.parts);
  return built;
}

void tp_solid_free(tp_solid *solid) {
  free_surfaces(solid->collider.parts, solid->owning_parts);
  tp_collider_free(&solid->collider);
}

size_t tp_solid_bytes(const tp_solid *solid) {
  size_t bytes = solid->collider.tree ? tp_tree_bytes(solid->collider.tree) : 0;
  for (uint32_t i = 0; i < solid->owning_parts; i++)
    if (solid->collider.parts[i].surface) bytes += tp_surface_bytes(solid->collider.parts[i].surface);
  return bytes;
}

bool tp_shape_has_auto_fit(const tp_shape *shape) {
  const tp_shape_part *parts = shape->parts.items;
  for (uint32_t i = 0; shape->type == TP_SHAPE_COMPOUND && i < shape->parts.count; i++)
    if (tp_shape_has_auto_fit(&parts[i].shape)) return true;
  return shape->type == TP_SHAPE_MESH && shape->fit == TP_FIT_AUTO;
}

bool tp_shape_has_densities(const tp_shape *shape) {
  const tp_shape_part *parts = shape->parts.items;
  for (uint32_t i = 0; shape->type == TP_SHAPE_COMPOUND && i < shape->parts.count; i++)
    if (tp_given(parts[i].density) || tp_shape_has_densities(&parts[i].shape)) return true;
  return false;
}
