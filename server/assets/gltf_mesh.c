// Gathers the points and faces of a glTF file's meshes.
#include "server/assets/gltf_constants.h"
#include "server/assets/gltf_surface.h"
#include "server/assets/normals.h"

tp_gltf_numbers tp_gltf_attribute(tp_gltf_primitive *part, tp_gltf_value reference, uint32_t width) {
  if (!reference.value) return (tp_gltf_numbers){0};
  tp_gltf_numbers numbers = tp_gltf_accessor(reference, width, &part->arena);
  if (numbers.count != part->points.count)
    tp_gltf_fail(reference, "has %u items for %u points", numbers.count, part->points.count);
  return part->gltf->failed ? (tp_gltf_numbers){0} : numbers;
}

static tp_gltf_value material_of(const tp_gltf_primitive *part) {
  return tp_gltf_follow(tp_gltf_get(part->value, "material"), tp_gltf_top(part->gltf, "materials"));
}

static uint32_t mode_of(const tp_gltf_primitive *part) {
  return tp_gltf_whole(tp_gltf_get(part->value, "mode"), TP_GLTF_TRIANGLES);
}

// In linear light.
static tp_dvec3 base_color(const tp_gltf_primitive *part) {
  double base[] = {1, 1, 1, 1};
  tp_gltf_reals(tp_gltf_get(tp_gltf_get(material_of(part), "pbrMetallicRoughness"), "baseColorFactor"), base, 4);
  return (tp_dvec3){base[0], base[1], base[2]};
}

// Only faces have materials, so the colour of other primitives goes into their points.
static void note_color(tp_gltf_primitive *part, tp_gltf_surface *surface) {
  bool has_faces = mode_of(part) >= TP_GLTF_TRIANGLES;
  if (!has_faces && material_of(part).value)
    tp_gltf_warn(part->value, "lines and points keep only the colour of their material");
  tp_dvec3 color = has_faces ? base_color(part) : (tp_dvec3){1, 1, 1};
  surface->colors_differ |= surface->has_color && tp_dlength(tp_dsub(color, surface->color)) > 0;
  surface->color = color;
  surface->has_color = true;
  surface->has_loose_points |= mode_of(part) == TP_GLTF_POINTS;
}

static bool fades_by_point(const tp_gltf_primitive *part, tp_gltf_numbers tints) {
  bool fades = false;
  for (size_t i = 0; tints.width == 4 && i < tints.count; i++) fades |= tints.values[4 * i + 3] < 1;
  return fades && strcmp(tp_gltf_text(tp_gltf_get(material_of(part), "alphaMode"), "OPAQUE"), "OPAQUE") != 0;
}

static void add_points(tp_gltf_primitive *part, tp_mesh_builder *builder) {
  tp_gltf_numbers tints = tp_gltf_attribute(part, tp_gltf_get(tp_gltf_get(part->value, "attributes"), "COLOR_0"), 0);
  if (fades_by_point(part, tints))
    tp_gltf_warn(part->value, "the alpha of its COLOR_0 is left out; put it in a texture");
  tp_dvec3 base = mode_of(part) < TP_GLTF_TRIANGLES ? base_color(part) : (tp_dvec3){1, 1, 1};
  tp_dvec3 color = {tp_to_srgb(base.x), tp_to_srgb(base.y), tp_to_srgb(base.z)};
  for (size_t i = 0; i < part->points.count; i++) {
    const double *point = part->points.values + 3 * i;
    tp_builder_point(builder, tp_affine_point(part->transform, (tp_dvec3){point[0], point[1], point[2]}));
    const double *tint = tints.width >= 3 ? tints.values + i * tints.width : NULL;
    if (tint)
      color = (tp_dvec3){tp_to_srgb(base.x * tint[0]), tp_to_srgb(base.y * tint[1]), tp_to_srgb(base.z * tint[2])};
    tp_builder_color(builder, tp_narrow(color));
  }
}

static uint32_t *read_indices(tp_gltf_primitive *part, uint32_t first, uint32_t *count) {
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

static void add_elements(tp_gltf_primitive *part, uint32_t first, bool mirrored, tp_mesh_builder *builder) {
  uint32_t mode = mode_of(part), count;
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
                      tp_gltf_surface *surface) {
  tp_mesh_builder *builder = &surface->builder;
  tp_gltf_primitive part = {.gltf = gltf,
                            .node_index = node,
                            .transform = transform,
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
    part.skinning = NULL;
    part.first_point = builder->points.count;
    part.first_corner = builder->corners.count;
    part.first_face = tp_builder_view(builder).face_count;
    if (surface->rigger) {
      tp_gltf_add_rig(&part, surface->rigger);
    } else {
      tp_gltf_morph(&part, "POSITION", &part.points);
      tp_gltf_skin(&part);
    }
    note_color(&part, surface);
    add_points(&part, builder);
    add_elements(&part, part.first_point, tp_affine_determinant(transform) < 0, builder);
    if (surface->look) tp_gltf_add_look(&part, surface);
    tp_arena_free(&part.arena);
  }
  tp_gltf_require_memory(gltf, !builder->failed);
}

// Gives whether the points all have one colour, and which.
static bool has_one_tint(const tp_mesh_builder *builder, tp_vec3 *tint) {
  *tint = builder->colors.count ? builder->colors.items[0] : (tp_vec3){1, 1, 1};
  for (uint32_t i = 1; i < builder->colors.count; i++)
    if (tp_length(tp_sub(builder->colors.items[i], *tint)) > 0) return false;
  return true;
}

bool tp_gltf_take_plain_color(tp_gltf_surface *surface, tp_dvec3 *color) {
  tp_vec3 tint;
  if (!surface->has_color || surface->colors_differ || !has_one_tint(&surface->builder, &tint)) return false;
  *color = (tp_dvec3){tp_to_srgb(surface->color.x * tp_to_linear(tint.x)),
                      tp_to_srgb(surface->color.y * tp_to_linear(tint.y)),
                      tp_to_srgb(surface->color.z * tp_to_linear(tint.z))};
  TP_RELEASE(surface->builder.colors);
  return true;
}

// glTF's faces are flat unless they have normals. Ours are smooth where they meet at a small angle, so such a mesh
// needs normals to stay as it was.
static void keep_flat(tp_look *look, const tp_mesh *mesh) {
  tp_look *trial = tp_look_has(look, TP_NORMALS) ? NULL : tp_look_create();
  bool is_flat = trial && !tp_add_normals(trial, mesh, TP_SMOOTH_BY_ANGLE, NULL) && !trial->failed;
  tp_look_destroy(trial);
  if (is_flat) return;
  uint32_t *groups = calloc(mesh->data.face_count, sizeof *groups);
  look->failed |= !groups;
  if (!look->failed) tp_add_normals(look, mesh, TP_SMOOTH_BY_GROUP, groups);
  free(groups);
}

tp_mesh *tp_gltf_finish_surface(tp_gltf *gltf, tp_gltf_surface *surface) {
  tp_vec3 tint;
  if (has_one_tint(&surface->builder, &tint) && tint.x + tint.y + tint.z == 3) TP_RELEASE(surface->builder.colors);
  tp_mesh *mesh = gltf->failed ? NULL : tp_builder_finish(&surface->builder, gltf->error);
  if (mesh && surface->lacks_normals) keep_flat(surface->look, mesh);
  if (mesh && surface->has_loose_points && (mesh->data.face_count || mesh->data.line_count))
    tp_warn(gltf->error, "loose points in a mesh with faces or lines are not shown; give them a node of their own");
  if (mesh && surface->rigger && !tp_gltf_attach_rig(surface->rigger, mesh, gltf->error)) {
    tp_mesh_release(mesh);
    mesh = NULL;
  }
  gltf->failed = !mesh;
  tp_gltf_free_surface(surface);
  return mesh;
}

void tp_gltf_free_surface(tp_gltf_surface *surface) {
  tp_builder_free(&surface->builder);
  tp_gltf_free_rig(surface->rigger);
  surface->rigger = NULL;
}

tp_mesh *tp_gltf_read(const tp_mesh_input *source, tp_error *error) {
  tp_gltf gltf;
  tp_gltf_surface surface = {.look = source->look};
  if (!tp_gltf_open(&gltf, source, error)) gltf.failed = true;
  if (!gltf.failed && source->clip) {
    tp_gltf_read_animations(&gltf);
    tp_gltf_start_rig(&gltf, &surface, TP_POSE_IDENTITY);
  }
  for (uint32_t i = 0; !gltf.failed && i < gltf.shown.count; i++) {
    char name[TP_GLTF_NAME_SIZE];
    uint32_t node = gltf.shown.items[i];
    tp_gltf_node_name(&gltf, node, name);
    tp_builder_close_groups(&surface.builder);
    tp_builder_open_group(&surface.builder, name, strlen(name));
    tp_gltf_add_mesh(&gltf, node, tp_gltf_get(tp_gltf_node_value(&gltf, node), "mesh"), &gltf.nodes[node].world,
                     &surface);
  }
  tp_mesh *mesh = tp_gltf_finish_surface(&gltf, &surface);
  tp_gltf_close(&gltf);
  return mesh;
}
