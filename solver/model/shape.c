#include "solver/model/shape.h"

#include "solver/geometry/primitives.h"

#include <stdlib.h>

#define SIZE_RANGE TP_RANGE(0, 1e6), .unit = "m"
#define RADIUS(value) \
  TP_ROW(REAL, tp_shape, radius, .initial = {value}, SIZE_RANGE, .flags = TP_KEYS | TP_ABOVE_MINIMUM, \
         .help = "Its radius.")
#define OWN(kind, field, ...) \
  TP_ROW(kind, tp_shape_part, field, __VA_ARGS__, .flags = TP_OPTIONAL, .help = "In place of the object's.")
#define SHAPE(name_, help_) \
  { .name = #name_, .kind = TP_KIND_GROUP, .table = &(const tp_table)TP_TABLE(tp_shape, name_##_rows), .help = help_ }

static const double plane_side = 200;

static const tp_parameter box_rows[] = {
    TP_ROW(REAL, tp_shape, size, .width = 3, .initial = {1, 1, 1}, SIZE_RANGE,
           .flags = TP_KEYS | TP_ABOVE_MINIMUM | TP_ONE_FOR_ALL, .help = "Its whole length along each axis."),
};

static const tp_parameter sphere_rows[] = {RADIUS(0.5)};

static const tp_parameter capsule_rows[] = {
    RADIUS(0.5),
    TP_ROW(REAL, tp_shape, length, .initial = {1}, SIZE_RANGE, .flags = TP_KEYS,
           .help = "Between the centres of its caps, along Y."),
};

static const tp_parameter cylinder_rows[] = {
    RADIUS(0.5),
    TP_ROW(REAL, tp_shape, length, .initial = {1}, SIZE_RANGE, .flags = TP_KEYS | TP_ABOVE_MINIMUM,
           .help = "Its length along Y."),
};

static const tp_parameter part_rows[] = {
    TP_ROW(VARIANT, tp_shape_part, shape, .table = &tp_shape_table, .flags = TP_REQUIRED,
           .help = "Any shape but a plane."),
    TP_ROW(REAL, tp_shape_part, position, .width = 3, TP_RANGE(-1e6, 1e6), .unit = "m",
           .help = "Where the part lies in the compound."),
    TP_ROW(ROTATION, tp_shape_part, rotation, .help = "How it is turned in the compound."),
    TP_ROW(REAL, tp_shape_part, density, TP_RANGE(0, 1e12), .flags = TP_OPTIONAL | TP_ABOVE_MINIMUM, .unit = "kg/m³",
           .help = "In place of the object's."),
    OWN(REAL, friction, TP_RANGE(0, 1e3)),
    TP_ROW(REAL, tp_shape_part, static_friction, TP_RANGE(0, 1e3), .flags = TP_OPTIONAL,
           .help = "In place of the object's; as the part's `friction` if only that is given."),
    OWN(REAL, bounce, TP_RANGE(0, 1)),
    OWN(CHOICE, friction_combine, TP_COMBINE_CHOICES),
    OWN(CHOICE, bounce_combine, TP_COMBINE_CHOICES),
};

static const tp_table part_table = TP_TABLE(tp_shape_part, part_rows);

static const tp_parameter compound_rows[] = {
    TP_ROW(LIST, tp_shape, parts, TP_ITEM(GROUP, .table = &part_table), .flags = TP_REQUIRED,
           .help = "The shapes that make up the one body."),
};

static const tp_parameter mesh_rows[] = {
    TP_ROW(MESH, tp_shape, mesh, .flags = TP_REQUIRED, .help = "The name of one of the scene's meshes."),
    TP_ROW(CHOICE, tp_shape, fit, TP_CHOICES("auto", "box", "sphere", "hull", "compound", "surface", "concave"),
           .help =
               "What collides: the smallest `box` along the mesh's axes; the smallest `sphere`; the convex `hull`; a "
               "`compound` of a hull for each `Newton_*` or `Explode_*` group, or without those for each group or "
               "connected part; the triangles of the `surface`, which cannot be dynamic; or `concave`, hulls that "
               "follow its hollows and holes. `auto` takes the compound for a mesh with such groups that is not "
               "static. Else what is ever dynamic or a ghost gets the hull, or `concave` if that would hide a hollow "
               "or a hole; and the rest the surface."),
    TP_ROW(REAL, tp_shape, tolerance, .initial = {0.01}, TP_RANGE(0.001, 1),
           .help = "How far the hulls of a concave fit may stand off the mesh, as a share of its longest side."),
    TP_ROW(INTEGER, tp_shape, max_parts, .initial = {128}, TP_RANGE(1, 1024),
           .help = "The most hulls that a concave fit makes, of the body or of each piece. With 1, `auto` never picks "
                   "that fit."),
};

static const tp_parameter shapes[] = {
    SHAPE(box, "A box."),
    SHAPE(sphere, "A ball."),
    SHAPE(capsule, "A cylinder with round ends."),
    SHAPE(cylinder, "A cylinder with flat ends."),
    {.name = "plane",
     .kind = TP_KIND_GROUP,
     .table = &(const tp_table){.size = sizeof(tp_shape)},
     .help = "Endless ground that faces +Y. It cannot be dynamic."},
    SHAPE(compound, "Several shapes as one body."),
    SHAPE(mesh, "A mesh of the scene."),
};

const tp_table tp_shape_table = TP_TABLE(tp_shape, shapes);

tp_mesh *tp_assemble_mesh(tp_mesh_source *source, const void *context, uint32_t count, tp_error *error) {
  tp_mesh **meshes = (tp_mesh **)calloc(count, sizeof(tp_mesh *)), *joined = NULL;
  if (!meshes) {
    (void)tp_out_of_memory(error);
    return NULL;
  }
  uint32_t made = 0;
  for (; made < count; made++) {
    tp_pose pose;
    tp_mesh *mesh = source(context, made, &pose, error);
    meshes[made] = mesh ? tp_mesh_transformed(mesh, (tp_dvec3){1, 1, 1}, pose, error) : NULL;
    tp_mesh_release(mesh);
    if (!meshes[made]) break;
  }
  if (made == count) joined = count == 1 ? tp_mesh_retain(meshes[0]) : tp_mesh_joined(meshes, made, error);
  while (made) tp_mesh_release(meshes[--made]);
  free((void *)meshes);
  return joined;
}

static tp_mesh *compound_part(const void *context, uint32_t index, tp_pose *pose, tp_error *error) {
  const tp_shape_part *part = (const tp_shape_part *)context + index;
  *pose = (tp_pose){part->position, part->rotation.quaternion};
  return tp_shape_mesh(&part->shape, error);
}

tp_mesh *tp_shape_mesh(const tp_shape *shape, tp_error *error) {
  switch ((tp_shape_type)shape->type) {
  case TP_SHAPE_BOX: return tp_mesh_box(shape->size, error);
  case TP_SHAPE_SPHERE: return tp_mesh_sphere(shape->radius, error);
  case TP_SHAPE_CAPSULE: return tp_mesh_capsule(shape->radius, shape->length, error);
  case TP_SHAPE_CYLINDER: return tp_mesh_cylinder(shape->radius, shape->length, error);
  case TP_SHAPE_PLANE: return tp_mesh_square(plane_side, error);
  case TP_SHAPE_COMPOUND: return tp_assemble_mesh(compound_part, shape->parts.items, shape->parts.count, error);
  case TP_SHAPE_MESH: break;
  }
  return tp_mesh_retain(shape->mesh.mesh);
}
