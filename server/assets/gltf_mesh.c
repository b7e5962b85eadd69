#include "server/assets/gltf_constants.h"
#include "server/assets/gltf_nodes.h"

#include <string.h>

typedef struct primitive {
  tp_gltf *gltf;
  tp_gltf_value value, node, mesh;
  tp_gltf_numbers points;
  tp_arena arena;
} primitive;

static tp_gltf_numbers read_attribute(primitive *part, tp_gltf_value reference, uint32_t width) {
  if (!reference.value) return (tp_gltf_numbers){0};
  tp_gltf_numbers numbers = tp_gltf_accessor(reference, width, &part->arena);
  if (numbers.count != part->points.count)
    tp_gltf_fail(reference, "has %u items for %u points", numbers.count, part->points.count);
  return part->gltf->failed ? (tp_gltf_numbers){0} : numbers;
}

static tp_dvec3 vector_at(const double *values) { return (tp_dvec3){values[0], values[1], values[2]}; }

static void morph(primitive *part) {
  tp_gltf_value targets = tp_gltf_get(part->value, "targets"), weights = tp_gltf_get(part->node, "weights");
  if (!weights.value) weights = tp_gltf_get(part->mesh, "weights");
  for (uint32_t target = 0; target < tp_gltf_count(targets) && target < tp_gltf_count(weights); target++) {
    double weight = tp_gltf_real(tp_gltf_at(weights, target), 0);
    if (!tp_gltf_spend(part->gltf, 10) || weight == 0) continue;
    tp_gltf_numbers moves = read_attribute(part, tp_gltf_get(tp_gltf_at(targets, target), "POSITION"), 3);
    for (size_t i = 0; i < 3 * (size_t)moves.count; i++) part->points.values[i] += weight * moves.values[i];
  }
}

// What takes a point of the mesh to the world, for each of the skin's joints.
static tp_affine *read_joints(primitive *part, tp_gltf_value skin, uint32_t count) {
  tp_gltf *gltf = part->gltf;
  tp_affine *joints = tp_gltf_allocate(gltf, &part->arena, count, sizeof *joints);
  tp_gltf_value reference = tp_gltf_get(skin, "inverseBindMatrices");
  tp_gltf_numbers binds = reference.value ? tp_gltf_accessor(reference, 16, &part->arena) : (tp_gltf_numbers){0};
  for (size_t i = 0; i < count; i++) {
    uint32_t node = tp_gltf_index(tp_gltf_at(tp_gltf_get(skin, "joints"), (uint32_t)i), gltf->node_count);
    if (gltf->failed) return NULL;
    const double *cells = i < binds.count ? binds.values + 16 * i : NULL;
    tp_affine bind =
        cells ? (tp_affine){{vector_at(cells), vector_at(cells + 4), vector_at(cells + 8)}, vector_at(cells + 12)}
              : TP_AFFINE_IDENTITY;
    joints[i] = tp_affine_mul(&gltf->nodes[node].world, &bind);
  }
  return joints;
}

// Joints put the points in the world, so they are brought back to the node's own space.
static void skin(primitive *part, const tp_affine *world) {
  tp_gltf_value given = tp_gltf_follow(tp_gltf_get(part->node, "skin"), tp_gltf_top(part->gltf, "skins"));
  tp_gltf_value attributes = tp_gltf_get(part->value, "attributes");
  uint32_t count = tp_gltf_count(tp_gltf_get(given, "joints"));
  double determinant = tp_affine_determinant(world);
  if (!count || determinant == 0) return;
  tp_affine *joints = read_joints(part, given, count);
  tp_gltf_numbers indices = read_attribute(part, tp_gltf_get(attributes, "JOINTS_0"), 4);
  tp_gltf_numbers weights = read_attribute(part, tp_gltf_get(attributes, "WEIGHTS_0"), 4);
  for (size_t i = 0; i < indices.count && i < weights.count && !part->gltf->failed; i++) {
    double *point = part->points.values + 3 * i, total = 0;
    tp_dvec3 sum = {0};
    for (size_t j = 4 * i; j < 4 * i + 4; j++) {
      if (weights.values[j] == 0) continue;
      if (indices.values[j] < 0 || indices.values[j] >= count)
        tp_gltf_fail(attributes, "point %zu names a joint that the skin lacks", i);
      else
        sum = tp_dadd_scaled(sum, tp_affine_point(&joints[(size_t)indices.values[j]], vector_at(point)),
                             weights.values[j]);
      total += weights.values[j];
    }
    for (int axis = 0; axis < 3 && total > 0; axis++)
      point[axis] = tp_ddot(tp_dsub(tp_dscale(sum, 1 / total), world->origin),
                            tp_dcross(world->axes[(axis + 1) % 3], world->axes[(axis + 2) % 3])) /
                    determinant;
  }
}

static float to_srgb(double light) {
  light = tp_dclamp(light, 0, 1);
  return (float)(light <= 0.0031308 ? 12.92 * light : tp_dmin(1.055 * pow(light, 1 / 2.4) - 0.055, 1));
}

static void add_points(primitive *part, const tp_affine *transform, tp_mesh_builder *builder) {
  tp_gltf_value material = tp_gltf_follow(tp_gltf_get(part->value, "material"), tp_gltf_top(part->gltf, "materials"));
  double base[] = {1, 1, 1, 1};
  tp_gltf_reals(tp_gltf_get(tp_gltf_get(material, "pbrMetallicRoughness"), "baseColorFactor"), base, 4);
  tp_gltf_numbers tints = read_attribute(part, tp_gltf_get(tp_gltf_get(part->value, "attributes"), "COLOR_0"), 0);
  tp_vec3 color = {to_srgb(base[0]), to_srgb(base[1]), to_srgb(base[2])};
  for (size_t i = 0; i < part->points.count; i++) {
    tp_builder_point(builder, tp_affine_point(transform, vector_at(part->points.values + 3 * i)));
    const double *tint = tints.width >= 3 ? tints.values + i * tints.width : NULL;
    if (tint) color = (tp_vec3){to_srgb(base[0] * tint[0]), to_srgb(base[1] * tint[1]), to_srgb(base[2] * tint[2])};
    tp_builder_color(builder, color);
  }
}

static uint32_t *read_indices(primitive *part, uint32_t first, uint32_t *count) {
  tp_gltf_value reference = tp_gltf_get(part->value, "indices");
  tp_gltf_numbers given =
      reference.value ? tp_gltf_accessor(reference, 1, &part->arena) : (tp_gltf_numbers){.count = part->points.count};
  uint32_t *indices = tp_gltf_allocate(part->gltf, &part->arena, given.count, sizeof *indices);
  for (uint32_t i = 0; i < given.count && !part->gltf->failed; i++) {
    double index = given.values ? given.values[i] : i;
    if (index < 0 || index >= part->points.count)
      tp_gltf_fail(reference, "item %u names point %.0f of %u", i, index, part->points.count);
    else
      indices[i] = first + (uint32_t)index;
  }
  *count = part->gltf->failed ? 0 : given.count;
  return indices;
}

static void add_elements(primitive *part, uint32_t first, bool mirrored, tp_mesh_builder *builder) {
  uint32_t mode = tp_gltf_whole(tp_gltf_get(part->value, "mode"), TP_GLTF_TRIANGLES), count;
  const uint32_t *indices = read_indices(part, first, &count);
  uint32_t step = mode == TP_GLTF_TRIANGLES ? 3 : mode == TP_GLTF_LINES ? 2 : 1;
  if (mode > TP_GLTF_TRIANGLE_FAN) tp_gltf_fail(part->value, "mode %u is not one of glTF's", mode);
  if (count % step) tp_gltf_fail(part->value, "has %u corners, which is not a multiple of %u", count, step);
  for (uint32_t i = 0; mode >= TP_GLTF_TRIANGLES && i + 2 < count; i += step) {
    uint32_t flip = mirrored ^ (mode == TP_GLTF_TRIANGLE_STRIP && i % 2);
    tp_builder_triangle(builder, indices[mode == TP_GLTF_TRIANGLE_FAN ? 0 : i], indices[i + 1 + flip],
                        indices[i + 2 - flip]);
  }
  for (uint32_t i = 0; mode != TP_GLTF_POINTS && mode < TP_GLTF_TRIANGLES && i + (mode != TP_GLTF_LINE_LOOP) < count;
       i += step)
    tp_builder_line(builder, indices[i], indices[(i + 1) % count]);
}

void tp_gltf_add_mesh(tp_gltf *gltf, uint32_t node, tp_gltf_value reference, const tp_affine *transform,
                      tp_mesh_builder *builder) {
  primitive part = {.gltf = gltf,
                    .node = tp_gltf_node_value(gltf, node),
                    .mesh = tp_gltf_follow(reference, tp_gltf_top(gltf, "meshes"))};
  tp_gltf_value primitives = tp_gltf_get(part.mesh, "primitives");
  for (uint32_t i = 0; i < tp_gltf_count(primitives) && tp_gltf_spend(gltf, 50); i++) {
    part.value = tp_gltf_at(primitives, i);
    tp_gltf_value positions = tp_gltf_get(tp_gltf_get(part.value, "attributes"), "POSITION");
    if (!positions.value) continue;
    if (tp_gltf_extension(part.value, "KHR_draco_mesh_compression").value &&
        !tp_gltf_get(tp_gltf_follow(positions, tp_gltf_top(gltf, "accessors")), "bufferView").value)
      tp_gltf_fail(part.value, "Draco compression cannot be read: export the file without it");
    part.points = tp_gltf_accessor(positions, 3, &part.arena);
    uint32_t first = builder->points.count;
    morph(&part);
    skin(&part, &gltf->nodes[node].world);
    add_points(&part, transform, builder);
    add_elements(&part, first, tp_affine_determinant(transform) < 0, builder);
    tp_arena_free(&part.arena);
  }
  tp_gltf_require_memory(gltf, !builder->failed);
}

bool tp_gltf_take_plain_color(tp_mesh_builder *builder, tp_dvec3 *color) {
  const tp_vec3 *colors = builder->colors.items;
  for (uint32_t i = 1; i < builder->colors.count; i++)
    if (colors[i].x != colors[0].x || colors[i].y != colors[0].y || colors[i].z != colors[0].z) return false;
  *color = builder->colors.count ? tp_widen(colors[0]) : (tp_dvec3){1, 1, 1};
  TP_RELEASE(builder->colors);
  return true;
}

bool tp_gltf_read(const tp_mesh_input *source, tp_mesh_builder *builder, tp_error *error) {
  tp_gltf gltf;
  bool opened = tp_gltf_open(&gltf, source, error);
  for (uint32_t i = 0; opened && i < gltf.shown.count; i++) {
    char name[TP_GLTF_NAME_SIZE];
    uint32_t node = gltf.shown.items[i];
    tp_gltf_node_name(&gltf, node, name);
    tp_builder_close_groups(builder);
    tp_builder_open_group(builder, name, strlen(name));
    tp_gltf_add_mesh(&gltf, node, tp_gltf_get(tp_gltf_node_value(&gltf, node), "mesh"), &gltf.nodes[node].world,
                     builder);
  }
  tp_gltf_take_plain_color(builder, &(tp_dvec3){0});
  tp_gltf_close(&gltf);
  return opened && !gltf.failed;
}
