// Colliders' geometry as shapes. Scales are worked into the numbers, and what no primitive can be becomes a hull.
#include "server/assets/gltf_import.h"
#include "solver/geometry/primitives.h"

enum { SPHERE, BOX, CAPSULE, CYLINDER, PLANE };
static const char *const shape_types[] = {"sphere", "box", "capsule", "cylinder", "plane", NULL};

enum { SEGMENTS = 24, RINGS = 12 };
static const double endless = 4000; // the side of a plane that cannot be a true one

typedef struct shape_part {
  tp_gltf_import *import;
  const tp_gltf_shapes *whole;
  uint32_t node;
  tp_affine transform; // to the object's frame
  tp_members shape;
} shape_part;

static void write_mesh(shape_part *own, tp_gltf_surface *surface, bool convex, tp_gltf_value geometry) {
  TP_RELEASE(surface->builder.colors);
  bool has_faces = surface->builder.face_starts.count > 0;
  const char *name = tp_gltf_keep_mesh(own->import, own->node, surface, NULL);
  if (!name) tp_gltf_fail(geometry, "has no mesh");
  tp_write_text(tp_key(&own->shape, "type"), "mesh");
  tp_write_text(tp_key(&own->shape, "mesh"), name ? name : "");
  tp_write_text(tp_key(&own->shape, "fit"), convex || !has_faces ? "hull" : own->whole->solid ? "concave" : "surface");
}

static void add_subtree(tp_gltf *gltf, uint32_t node, const tp_affine *transform, tp_gltf_surface *surface) {
  tp_gltf_add_mesh(gltf, node, tp_gltf_get(tp_gltf_node_value(gltf, node), "mesh"), transform, surface);
  for (uint32_t child = gltf->nodes[node].first_child; child != TP_NONE && tp_gltf_spend(gltf, 10);
       child = gltf->nodes[child].next_sibling) {
    tp_affine below = tp_affine_mul(transform, &gltf->nodes[child].local);
    add_subtree(gltf, child, &below, surface);
  }
}

// Two rings of points for a cylinder, or two balls of them for a capsule.
static void add_round_points(shape_part *own, tp_mesh_builder *builder, double height, const double radii[2],
                             bool capped) {
  for (int end = 0; end < 2; end++)
    for (int ring = capped ? 0 : RINGS / 2; ring <= (capped ? RINGS : RINGS / 2); ring++)
      for (int i = 0; i < SEGMENTS && tp_gltf_spend(&own->import->gltf, 3); i++) {
        double around = 2 * TP_PI * i / SEGMENTS, down = TP_PI * ring / RINGS, across = radii[end] * sin(down);
        tp_dvec3 point = {across * cos(around), (end - 0.5) * height + radii[end] * cos(down), across * sin(around)};
        tp_builder_point(builder, tp_affine_point(&own->transform, point));
      }
}

static bool nearly_equal(double a, double b) { return fabs(a - b) <= 1e-4 * fabs(a); }

static double read_size(tp_gltf_value given, double fallback) {
  double size = tp_gltf_real(given, fallback);
  if (size < 0 || size > TP_MESH_MAX_COORDINATE) tp_gltf_fail(given, "must be from 0 to %g", TP_MESH_MAX_COORDINATE);
  return size;
}

// Each of these is true if it wrote a primitive, which needs the part's pose. A mesh has that in its points.
static bool write_round(shape_part *own, int type, tp_gltf_value given, const tp_dvec3 *scale) {
  double height = type == SPHERE ? 0 : read_size(tp_gltf_get(given, "height"), 0.5), radii[2];
  for (int end = 0; end < 2; end++)
    radii[end] = type == SPHERE ? read_size(tp_gltf_get(given, "radius"), 0.5)
                                : read_size(tp_gltf_get(given, end ? "radiusTop" : "radiusBottom"), 0.25);
  if (scale && nearly_equal(radii[0], radii[1]) && nearly_equal(scale->x, scale->z) &&
      (type == CYLINDER || nearly_equal(scale->x, scale->y))) {
    if (type == CAPSULE && height == 0) type = SPHERE;
    tp_write_text(tp_key(&own->shape, "type"), shape_types[type]);
    tp_write_real(tp_key(&own->shape, "radius"), radii[0] * scale->x);
    if (type != SPHERE) tp_write_real(tp_key(&own->shape, "length"), height * scale->y);
    return true;
  }
  tp_gltf_surface surface = {0};
  add_round_points(own, &surface.builder, height, radii, type != CYLINDER);
  tp_gltf_warn(given, "a tapered or unevenly scaled round shape collides as a hull with flat faces");
  write_mesh(own, &surface, true, given);
  return false;
}

static bool write_box(shape_part *own, tp_gltf_value given, const tp_dvec3 *scale) {
  tp_dvec3 size = tp_gltf_vector(tp_gltf_get(given, "size"), (tp_dvec3){1, 1, 1}), corners[8];
  if (scale) {
    tp_write_text(tp_key(&own->shape, "type"), "box");
    tp_write_vector(tp_key(&own->shape, "size"), tp_dmul(size, *scale));
    return true;
  }
  tp_gltf_surface surface = {0};
  tp_box_polygons(size, corners);
  for (int i = 0; i < 8; i++) tp_builder_point(&surface.builder, tp_affine_point(&own->transform, corners[i]));
  write_mesh(own, &surface, true, given);
  return false;
}

static bool write_plane(shape_part *own, tp_gltf_value given) {
  tp_gltf_value x = tp_gltf_get(given, "sizeX"), z = tp_gltf_get(given, "sizeZ");
  if (!x.value && !z.value && !own->whole->moving && !tp_gltf_switch(tp_gltf_get(given, "doubleSided"))) {
    tp_write_text(tp_key(&own->shape, "type"), "plane");
    return true;
  }
  if (!x.value || !z.value)
    tp_gltf_warn(given, "a plane that moves, has two sides or ends along one axis is made 4 km wide");
  tp_dvec3 half = {read_size(x, endless) / 2, 0, read_size(z, endless) / 2};
  tp_gltf_surface surface = {0};
  for (int i = 0; i < 4; i++) {
    tp_dvec3 corner = tp_dmul(half, (tp_dvec3){i < 2 ? -1 : 1, 0, i % 3 ? 1 : -1});
    tp_builder_corner(&surface.builder, tp_builder_point(&surface.builder, tp_affine_point(&own->transform, corner)));
  }
  tp_builder_face(&surface.builder);
  write_mesh(own, &surface, own->whole->solid, given);
  return false;
}

static bool write_implicit(shape_part *own, tp_gltf_value shape, tp_pose *pose) {
  int type = tp_gltf_choice(tp_gltf_required(tp_gltf_get(shape, "type")), shape_types, BOX);
  tp_gltf_value given = tp_gltf_get(shape, shape_types[type]);
  tp_dvec3 scale, signs = tp_affine_signs(&own->transform);
  *pose = tp_affine_split(&own->transform, signs, &scale);
  scale = tp_dmul(scale, signs);
  bool sheared = fabs(tp_affine_determinant(&own->transform)) < (1 - 1e-6) * scale.x * scale.y * scale.z;
  if (type == PLANE) return write_plane(own, given);
  return type == BOX ? write_box(own, given, sheared ? NULL : &scale)
                     : write_round(own, type, given, sheared ? NULL : &scale);
}

// Gives the pose that the written shape has in the object's frame.
static tp_pose write_part(shape_part *own, tp_buffer *out) {
  tp_gltf *gltf = &own->import->gltf;
  tp_gltf_value geometry =
      tp_gltf_required(tp_gltf_get(tp_gltf_physics(gltf, own->node, own->whole->kind), "geometry"));
  tp_gltf_value shape = tp_gltf_follow(tp_gltf_get(geometry, "shape"),
                                       tp_gltf_get(tp_gltf_root_extension(gltf, TP_GLTF_SHAPES), "shapes"));
  tp_pose pose;
  own->shape = tp_members_begin(out);
  bool posed = shape.value && write_implicit(own, shape, &pose);
  if (!shape.value) {
    tp_gltf_surface surface = {0};
    uint32_t source = tp_gltf_index(tp_gltf_get(geometry, "node"), gltf->node_count);
    if (source != TP_NONE)
      add_subtree(gltf, source, &own->transform, &surface);
    else
      tp_gltf_add_mesh(gltf, own->node, tp_gltf_get(geometry, "mesh"), &own->transform, &surface);
    write_mesh(own, &surface, tp_gltf_switch(tp_gltf_get(geometry, "convexHull")), geometry);
  }
  tp_members_end(&own->shape);
  return posed ? pose : TP_POSE_IDENTITY;
}

void tp_gltf_write_shape(tp_gltf_import *import, const tp_gltf_shapes *shapes, tp_buffer *out) {
  shape_part own = {.import = import, .whole = shapes, .node = shapes->nodes[0]};
  if (shapes->count == 1) {
    size_t start = out->size;
    own.transform = tp_affine_relative(shapes->pose, &import->gltf.nodes[own.node].world);
    tp_pose pose = write_part(&own, out);
    if (tp_dlength(pose.position) < 1e-7 && fabs(pose.rotation.w) > 1 - 1e-12) return;
    out->size = start; // only a compound can hold a shape off the object's origin
  }
  tp_members compound = tp_members_begin(out);
  tp_write_text(tp_key(&compound, "type"), "compound");
  tp_write_list(tp_key(&compound, "parts"), shapes->count);
  for (uint32_t i = 0; i < shapes->count; i++) {
    tp_members member = tp_members_begin(out);
    own.node = shapes->nodes[i];
    own.transform = tp_affine_relative(shapes->pose, &import->gltf.nodes[own.node].world);
    tp_members_pose(&member, write_part(&own, tp_key(&member, "shape")));
    if (shapes->mixed) tp_gltf_write_material(&member, tp_gltf_physics(&import->gltf, own.node, "collider"));
    tp_members_end(&member);
  }
  tp_members_end(&compound);
}
