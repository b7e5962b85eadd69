#include "server/assets/appearance.h"

#include "server/assets/normals.h"
#include "server/assets/piece_look.h"
#include "solver/geometry/mesh_builder.h"

// Turns the normals from the origin's points to the mesh's. Tangents are left for the renderer to derive.
static bool follow_deformation(tp_look *look, const tp_mesh *mesh, const tp_mesh_origin *origin) {
  tp_look_drop(look, TP_TANGENTS);
  if (!tp_look_has(look, TP_NORMALS)) return true;
  tp_arena scratch = {0};
  tp_normal_follower follower;
  tp_dvec3 *rest = TP_NEW(&scratch, tp_dvec3, mesh->data.point_count);
  for (uint32_t i = 0; rest && i < mesh->data.point_count; i++)
    rest[i] = tp_affine_point(&origin->transform, origin->mesh->data.points[i]);
  bool started = rest && tp_follower_start(&follower, &scratch, mesh, rest, look);
  if (started) {
    tp_follower_move(&follower, mesh->data.points);
    tp_look_drop(look, TP_NORMALS);
    for (uint32_t i = 0; i < follower.groups.count; i++)
      tp_look_add_direction(look, TP_NORMALS, follower.normals[i], 1);
    for (uint32_t i = 0; i < tp_mesh_corner_count(&mesh->data); i++)
      tp_look_set_corner(look, TP_NORMALS, i, follower.groups.of_corners[i]);
  }
  tp_arena_free(&scratch);
  return started;
}

// What there was to warn of was said when the mesh was read.
static bool complete(tp_look *look, const tp_mesh *mesh) {
  tp_error unread = {0};
  bool completed = tp_look_complete(look, mesh, &unread);
  tp_error_clear(&unread);
  return completed;
}

// This and the rest are false when memory runs out.
static bool gather(tp_look *look, const tp_mesh *mesh) {
  if (mesh->look)
    tp_look_add_origin(look, mesh, &(tp_mesh_origin){.mesh = (tp_mesh *)mesh, .transform = TP_AFFINE_IDENTITY});
  for (uint32_t i = 0; i < mesh->origin_count; i++) tp_look_add_origin(look, mesh, &mesh->origins[i]);
  bool deformed = mesh->origin_count == 1 && mesh->origins->deformed;
  return complete(look, mesh) && (!deformed || follow_deformation(look, mesh, mesh->origins)) && !look->failed;
}

static tp_render_material *find_material(const tp_look *look, const char *name) {
  for (uint32_t i = 0; look && i < look->materials.count; i++)
    if (strcmp(look->materials.items[i]->name, name) == 0) return look->materials.items[i];
  return NULL;
}

// Leaves it NULL if cut faces are to be like the surface, which has no material.
static bool make_inside(const tp_inside *given, const tp_look *whole, tp_render_material **inside) {
  const tp_render_material *named = given->name ? find_material(whole, given->name) : NULL;
  if (!named && given->form != TP_INSIDE_PLAIN && !whole->materials.count) return true;
  *inside = named ? tp_material_copy(named) : tp_material_create("inside", 6);
  if (!*inside) return false;
  tp_material_factors *factors = &(*inside)->factors;
  factors->tinted = !named && given->form != TP_INSIDE_PLAIN;
  if (!named) {
    factors->color = given->color;
    factors->roughness = given->roughness;
    factors->metallic = given->metallic;
  }
  return tp_material_seal(*inside);
}

static bool dress_piece(struct tp_shown_mesh *shown, const tp_look_transfer *transfer, tp_dvec3 origin) {
  tp_mesh_data data = shown->mesh->data;
  bool colored = transfer->search.mesh->data.colors && !data.colors;
  tp_vec3 *colors = colored ? calloc(data.point_count, sizeof *colors) : NULL;
  tp_look_transfer_to(transfer, shown->mesh, origin, shown->look, colors);
  data.colors = colors;
  tp_mesh *painted = colors ? tp_mesh_create(&data, &(tp_error){0}) : NULL;
  free(colors);
  if (painted) {
    tp_mesh_release(shown->mesh);
    shown->mesh = painted;
  }
  return (painted || !colored) && complete(shown->look, shown->mesh);
}

static bool dress_pieces(tp_appearance *appearance, const tp_geometry *geometry, tp_look *whole) {
  tp_render_material *inside = NULL;
  tp_look_transfer transfer = {0};
  // Pieces share no points, so what is round stays smooth only by the normals of the whole.
  if (!tp_look_has(whole, TP_NORMALS) && !tp_add_normals(whole, geometry->whole, TP_SMOOTH_BY_ANGLE, NULL))
    tp_look_drop(whole, TP_NORMALS);
  bool sound = !whole->failed && make_inside(&geometry->inside, whole, &inside);
  bool wanted = inside || geometry->whole->data.colors || tp_look_has(whole, TP_NORMALS) || tp_look_has(whole, TP_UVS);
  sound = sound && (!wanted || tp_look_transfer_start(&transfer, geometry->whole, whole, inside));
  for (uint32_t i = 0; sound && wanted && i < appearance->count; i++)
    sound = dress_piece(&appearance->items[i], &transfer, geometry->origins[i]);
  tp_look_transfer_free(&transfer);
  tp_material_release(inside);
  return sound;
}

// A torn mesh has the whole's points, and some of its faces in their order.
static bool *find_kept(tp_arena *arena, const tp_mesh_data *whole, const tp_mesh_data *torn) {
  bool *kept = TP_NEW(arena, bool, whole->face_count);
  for (uint32_t face = 0, next = 0; kept && face < whole->face_count && next < torn->face_count; face++) {
    uint32_t start = whole->face_starts[face], count = whole->face_starts[face + 1] - start;
    kept[face] = count == torn->face_starts[next + 1] - torn->face_starts[next] &&
                 memcmp(whole->corners + start, torn->corners + torn->face_starts[next], count * sizeof(uint32_t)) == 0;
    next += kept[face];
  }
  return kept;
}

static void keep_faces(tp_look *look, const tp_mesh_data *whole, const bool *kept) {
  uint32_t faces = 0, corners = 0;
  for (uint32_t face = 0; face < whole->face_count; face++) {
    if (!kept[face]) continue;
    for (uint32_t i = whole->face_starts[face]; i < whole->face_starts[face + 1]; i++, corners++)
      for (int kind = 0; kind < TP_ATTRIBUTE_COUNT; kind++)
        if (tp_look_has(look, kind))
          look->attributes[kind].indices.items[corners] = look->attributes[kind].indices.items[i];
    if (look->face_materials.count) look->face_materials.items[faces++] = look->face_materials.items[face];
  }
  look->face_materials.count = faces;
  for (int kind = 0; kind < TP_ATTRIBUTE_COUNT; kind++)
    if (tp_look_has(look, kind)) look->attributes[kind].indices.count = corners;
}

// The fine mesh without the faces that touch a torn part of its cage, which it marks.
static tp_mesh *tear(const tp_mesh *fine, const tp_cage *cage, bool *kept) {
  const tp_mesh_data *data = &fine->data;
  tp_mesh_builder builder = {0};
  for (uint32_t i = 0; i < data->point_count; i++) {
    tp_builder_point(&builder, data->points[i]);
    if (data->colors) tp_builder_color(&builder, data->colors[i]);
  }
  for (uint32_t face = 0; face < data->face_count; face++) {
    kept[face] = true;
    for (uint32_t i = data->face_starts[face]; i < data->face_starts[face + 1]; i++)
      kept[face] &= !cage->torn[data->corners[i]];
    if (!kept[face]) continue;
    for (uint32_t i = data->face_starts[face]; i < data->face_starts[face + 1]; i++)
      tp_builder_corner(&builder, data->corners[i]);
    tp_builder_face(&builder);
  }
  for (size_t i = 0; i < data->line_count; i++) tp_builder_line(&builder, data->lines[2 * i], data->lines[2 * i + 1]);
  return tp_builder_finish(&builder, &(tp_error){0});
}

// For a mesh whose points are the elements.
static bool dress_soft(tp_appearance *appearance, const tp_geometry *geometry) {
  struct tp_shown_mesh *shown = appearance->items;
  const tp_mesh *coarse = geometry->meshes[0], *whole = geometry->whole ? geometry->whole : coarse;
  tp_mesh *fine = geometry->render_mesh;
  bool *kept = find_kept(&appearance->arena, &whole->data, &coarse->data);
  if (!kept || !gather(shown->look, fine ? fine : whole)) return false;
  if (fine) {
    if (!tp_cage_bind(&appearance->cage, &appearance->arena, fine, coarse, whole, kept)) return false;
    kept = TP_NEW(&appearance->arena, bool, fine->data.face_count);
    tp_mesh_release(shown->mesh);
    shown->mesh = geometry->whole && kept ? tear(fine, &appearance->cage, kept) : tp_mesh_retain(fine);
    if (!kept || !shown->mesh) return false;
  }
  if (geometry->whole) keep_faces(shown->look, fine ? &fine->data : &whole->data, kept);
  return true;
}

static bool dress(tp_appearance *appearance, const tp_geometry *geometry) {
  if (geometry->origins) {
    tp_look *whole = tp_look_create();
    bool dressed = whole && gather(whole, geometry->whole) && dress_pieces(appearance, geometry, whole);
    tp_look_destroy(whole);
    return dressed;
  }
  if (geometry->whole || geometry->render_mesh) return dress_soft(appearance, geometry);
  for (uint32_t i = 0; i < appearance->count; i++)
    if (!gather(appearance->items[i].look, appearance->items[i].mesh)) return false;
  return true;
}

bool tp_appearance_make(tp_appearance *appearance, const tp_geometry *geometry, tp_error *error) {
  appearance->items = TP_NEW(&appearance->arena, struct tp_shown_mesh, geometry->mesh_count);
  bool sound = appearance->items != NULL;
  for (uint32_t i = 0; sound && i < geometry->mesh_count; i++) {
    appearance->items[appearance->count++] =
        (struct tp_shown_mesh){tp_mesh_retain(geometry->meshes[i]), tp_look_create()};
    sound = appearance->items[i].look != NULL;
  }
  return (sound && dress(appearance, geometry)) || tp_out_of_memory(error);
}

void tp_appearance_free(tp_appearance *appearance) {
  for (uint32_t i = 0; i < appearance->count; i++) {
    tp_mesh_release(appearance->items[i].mesh);
    tp_look_destroy(appearance->items[i].look);
  }
  tp_arena_free(&appearance->arena);
  *appearance = (tp_appearance){0};
}

static bool lacks_material(void *name, const tp_parameter *row, const void *field) {
  const tp_mesh *mesh = row->kind == TP_KIND_MESH ? ((const tp_mesh_reference *)field)->mesh : NULL;
  return !mesh || !find_material(tp_look_of(mesh), name);
}

bool tp_check_inside(const tp_definition *definition, tp_error *error) {
  const tp_table *table = definition->type->table;
  uint32_t offset;
  if (!tp_table_resolve(table, definition->parameters, "pieces.inside", &offset)) return true;
  const char *name = ((const tp_inside *)((const char *)definition->parameters + offset))->name;
  return !name || !tp_table_visit(table, definition->parameters, lacks_material, (void *)name) ||
         tp_invalid(error,
                    "pieces.inside: the shape has no mesh with a material \"%s\"; add it to the mesh's "
                    "\"materials\", or give {\"color\": [r, g, b]}",
                    name);
}
