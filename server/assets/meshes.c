#include "server/assets/meshes.h"

#include "server/assets/look_document.h"
#include "server/assets/rig_document.h"
#include "server/schema/reader.h"

typedef struct polygons {
  int form;
  tp_list lists;  // of lists of int64_t
  tp_list packed; // of int64_t, as many for each as the simplest has
} polygons;

typedef struct mesh_parameters {
  tp_list points, colors;
  polygons faces, lines;
  tp_dictionary groups, maps;
  tp_dvec3 scale;
  int up;
  tp_look_parameters look;
  tp_rig_parameters rig;
  tp_clip_choice animation;
} mesh_parameters;

enum { UP_Y, UP_Z };

#define INDEX TP_ITEM(INTEGER, TP_RANGE(0, INT32_MAX))

static const tp_parameter polygon_rows[] = {
    TP_ROW(LIST, polygons, lists, TP_ITEM(LIST, INDEX), .help = "A list of indices of points for each."),
    TP_ROW(LIST, polygons, packed, INDEX, .help = "One run of indices: three for each face, or two for each line."),
};
static const tp_table polygon_table = TP_TABLE(polygons, polygon_rows);

static const tp_parameter mesh_rows[] = {
    {.name = "file", .kind = TP_KIND_ANY, .excludes = "points", .help = "The name of an OBJ, STL, glTF or GLB file."},
    TP_ROW(LIST, mesh_parameters, points, TP_ITEM(REAL, .width = 3, TP_RANGE(-1e9, 1e9)), .unit = "m",
           .help = "The points, if there is no file."),
    TP_ROW(EITHER, mesh_parameters, faces, .table = &polygon_table, .excludes = "file",
           .help = "Polygons, anticlockwise from outside."),
    TP_ROW(EITHER, mesh_parameters, lines, .table = &polygon_table, .excludes = "file",
           .help = "Lines, each through two or more points."),
    TP_ROW(LIST, mesh_parameters, colors, TP_ITEM(REAL, .width = 3, .flags = TP_COLOR, TP_RANGE(0, 1)),
           .help = "An sRGB colour for each point."),
    TP_ROW(DICTIONARY, mesh_parameters, groups, TP_ITEM(LIST, INDEX),
           .help = "Named lists of indices of faces. They replace a file's groups."),
    TP_ROW(DICTIONARY, mesh_parameters, maps, TP_ITEM(LIST, TP_ITEM(REAL, TP_RANGE(-1e9, 1e9))),
           .help = "Named lists of a weight for each point."),
    TP_ROW(REAL, mesh_parameters, scale, .width = 3, .initial = {1, 1, 1}, .flags = TP_ONE_FOR_ALL | TP_NOT_ZERO,
           TP_RANGE(-1e6, 1e6), .help = "Multiplies the points: 0.001 for a file in millimetres."),
    TP_ROW(CHOICE, mesh_parameters, up, TP_CHOICES("y", "z"), .help = "The axis that is up in the mesh."),
    {.kind = TP_KIND_GROUP, .offset = offsetof(mesh_parameters, look), .flags = TP_INLINE, .table = &tp_look_table},
    TP_ROW(EITHER, mesh_parameters, animation, .table = &tp_clip_choice_table, .flags = TP_OPTIONAL,
           .excludes = "points", .help = "The animation of a glTF file that becomes the mesh's `rig`."),
    TP_ROW(GROUP, mesh_parameters, rig, .table = &tp_rig_table, .flags = TP_OPTIONAL, .excludes = "animation",
           .help = "Bones and morph targets, with a clip that an object's `clip_time` plays."),
};
const tp_table tp_mesh_table = TP_TABLE(mesh_parameters, mesh_rows);

typedef struct conversion {
  tp_arena arena;
  tp_error *error;
  tp_mesh_data data;
  tp_look *look; // until a mesh has it
  tp_mesh *from_file;
} conversion;

static uint32_t *narrow(uint32_t *out, const int64_t *indices, size_t count) {
  for (size_t i = 0; i < count; i++) *out++ = (uint32_t)indices[i];
  return out;
}

static size_t index_count(const polygons *given) {
  size_t count = given->packed.count;
  for (uint32_t i = 0; i < given->lists.count; i++) count += ((const tp_list *)given->lists.items)[i].count;
  return count;
}

static bool convert_faces(conversion *to, const polygons *faces) {
  if (faces->packed.count % 3)
    return tp_invalid(to->error, "faces: one run of indices holds triangles, so it needs a multiple of 3, not %u",
                      faces->packed.count);
  const tp_list *lists = faces->lists.items;
  uint32_t count = faces->lists.count + faces->packed.count / 3;
  uint32_t *starts = TP_NEW(&to->arena, uint32_t, (size_t)count + 1);
  uint32_t *corners = TP_NEW(&to->arena, uint32_t, index_count(faces));
  if (!starts || !corners) return tp_out_of_memory(to->error);
  narrow(corners, faces->packed.items, faces->packed.count);
  for (uint32_t i = 0; i < count; i++) {
    if (lists) narrow(corners + starts[i], lists[i].items, lists[i].count);
    starts[i + 1] = starts[i] + (lists ? lists[i].count : 3);
  }
  to->data.face_starts = starts;
  to->data.corners = corners;
  to->data.face_count = count;
  return true;
}

static bool convert_lines(conversion *to, const polygons *lines) {
  if (lines->packed.count % 2)
    return tp_invalid(to->error, "lines: one run of indices needs an even count, not %u", lines->packed.count);
  uint32_t *ends = TP_NEW(&to->arena, uint32_t, 2 * index_count(lines));
  if (!ends) return tp_out_of_memory(to->error);
  uint32_t *next = narrow(ends, lines->packed.items, lines->packed.count);
  for (uint32_t i = 0; i < lines->lists.count; i++) {
    const tp_list *line = (const tp_list *)lines->lists.items + i;
    if (line->count < 2) return tp_invalid(to->error, "lines[%u]: a line needs at least 2 points", i);
    for (uint32_t j = 0; j + 1 < line->count; j++) next = narrow(next, (const int64_t *)line->items + j, 2);
  }
  to->data.lines = ends;
  to->data.line_count = (uint32_t)(next - ends) / 2;
  return true;
}

static bool convert_colors(conversion *to, const tp_list *colors) {
  if (!colors->given) return true;
  if (colors->count != to->data.point_count)
    return tp_invalid(to->error, "colors: has %u for %u points", colors->count, to->data.point_count);
  tp_vec3 *narrowed = TP_NEW(&to->arena, tp_vec3, colors->count);
  if (!narrowed) return tp_out_of_memory(to->error);
  for (uint32_t i = 0; i < colors->count; i++) narrowed[i] = tp_narrow(((const tp_dvec3 *)colors->items)[i]);
  to->data.colors = narrowed;
  return true;
}

static bool convert_groups(conversion *to, const tp_dictionary *given) {
  if (!given->values.given) return true;
  tp_mesh_group *groups = TP_NEW(&to->arena, tp_mesh_group, given->values.count);
  if (!groups) return tp_out_of_memory(to->error);
  for (uint32_t i = 0; i < given->values.count; i++) {
    const tp_list *list = (const tp_list *)given->values.items + i;
    uint32_t *faces = TP_NEW(&to->arena, uint32_t, list->count);
    if (!faces) return tp_out_of_memory(to->error);
    narrow(faces, list->items, list->count);
    groups[i] = (tp_mesh_group){given->names[i], faces, list->count};
  }
  to->data.groups = groups;
  to->data.group_count = given->values.count;
  return true;
}

static bool convert_maps(conversion *to, const tp_dictionary *given) {
  if (!given->values.given) return true;
  tp_mesh_map *maps = TP_NEW(&to->arena, tp_mesh_map, given->values.count);
  if (!maps) return tp_out_of_memory(to->error);
  for (uint32_t i = 0; i < given->values.count; i++) {
    const tp_list *weights = (const tp_list *)given->values.items + i;
    if (weights->count != to->data.point_count)
      return tp_invalid(to->error, "maps.%s: has %u weights for %u points", given->names[i], weights->count,
                        to->data.point_count);
    maps[i] = (tp_mesh_map){given->names[i], weights->items};
  }
  to->data.maps = maps;
  to->data.map_count = given->values.count;
  return true;
}

static tp_mesh *create_with_extras(conversion *to, const mesh_parameters *given) {
  bool converted =
      convert_colors(to, &given->colors) && convert_groups(to, &given->groups) && convert_maps(to, &given->maps);
  return converted ? tp_mesh_create(&to->data, to->error) : NULL;
}

static tp_mesh *read_inline(conversion *to, const mesh_parameters *given) {
  to->data = (tp_mesh_data){.points = given->points.items, .point_count = given->points.count};
  bool converted = (given->points.given || tp_invalid(to->error, "a mesh needs a \"file\" or \"points\"")) &&
                   convert_faces(to, &given->faces) && convert_lines(to, &given->lines);
  return converted ? create_with_extras(to, given) : NULL;
}

static tp_mesh *read_file(conversion *to, const mesh_parameters *given, const tp_value *value,
                          const tp_file_finder *files) {
  const char *name = tp_value_text(tp_value_get(value, "file"));
  tp_file_bytes bytes;
  if (!name) return (void)tp_invalid(to->error, "file: must be a string"), NULL;
  if (!tp_mesh_file_check_name(name, to->error) || !tp_find_file(files, name, &bytes, to->error)) return NULL;
  const tp_clip_choice *clip = given->animation.form >= 0 ? &given->animation : NULL;
  tp_mesh *mesh = to->from_file =
      tp_mesh_file_read(&(tp_mesh_input){name, bytes, files, clip, files->images, to->look}, to->error);
  if (!mesh) return NULL;
  if (tp_value_is_absent(tp_value_get(value, "scale"))) tp_mesh_file_check_size(name, mesh, to->error);
  if (!given->colors.given && !given->groups.values.given && !given->maps.values.given) return tp_mesh_retain(mesh);
  to->data = mesh->data;
  return create_with_extras(to, given);
}

// Takes the mesh's reference. The conversion's look is then that of the result.
static tp_mesh *transform(conversion *to, tp_mesh *mesh, tp_dvec3 scale, tp_pose pose) {
  if (pose.rotation.w == 1 && scale.x == 1 && scale.y == 1 && scale.z == 1) return mesh;
  tp_mesh *transformed =
      tp_look_complete(to->look, mesh, to->error) ? tp_mesh_transformed(mesh, scale, pose, to->error) : NULL;
  mesh->look = &to->look->head;
  to->look = tp_look_create();
  if (transformed && to->look)
    tp_look_add_origin(to->look, transformed,
                       &(tp_mesh_origin){.mesh = mesh, .transform = tp_affine_from(pose, scale)});
  tp_mesh_release(mesh);
  return transformed;
}

static bool add_rig(conversion *to, tp_mesh *mesh, const mesh_parameters *given, tp_pose pose) {
  tp_rig rig;
  if (given->rig.given)
    return tp_read_rig(&rig, &given->rig, mesh->data.point_count, &to->arena, to->error) &&
           tp_rig_attach(&rig, mesh, given->scale, pose, to->error);
  return !to->from_file || !to->from_file->rig || mesh->rig ||
         tp_rig_attach(to->from_file->rig, mesh, given->scale, pose, to->error);
}

static bool hand_over_look(conversion *to, tp_mesh *mesh) {
  tp_look *look = to->look;
  to->look = NULL;
  return look ? tp_look_attach(look, mesh, to->error) : tp_out_of_memory(to->error);
}

static tp_mesh *convert(conversion *to, const tp_value *value, const tp_file_finder *files) {
  mesh_parameters given = {0};
  if (!tp_read_table(&(tp_reader){.arena = &to->arena, .error = to->error}, &tp_mesh_table, value, &given)) return NULL;
  bool is_inline = tp_value_is_absent(tp_value_get(value, "file"));
  tp_mesh *mesh = is_inline ? read_inline(to, &given) : read_file(to, &given, value, files);
  tp_pose pose = TP_POSE_IDENTITY;
  if (given.up == UP_Z) pose.rotation = (tp_dquat){-sqrt(0.5), 0, 0, sqrt(0.5)};
  if (mesh && tp_read_look(to->look, &mesh->data, &given.look, value, files, to->error)) {
    mesh = transform(to, mesh, given.scale, pose);
    if (mesh && add_rig(to, mesh, &given, pose) && hand_over_look(to, mesh)) return mesh;
  }
  tp_mesh_release(mesh);
  return NULL;
}

tp_mesh *tp_read_mesh(const tp_value *value, const tp_file_finder *files, tp_error *error) {
  conversion to = {.error = error, .look = tp_look_create()};
  tp_image_library own_images = {0};
  tp_file_finder finder = *files;
  if (!finder.images) finder.images = &own_images;
  tp_mesh *mesh = to.look || tp_out_of_memory(error) ? convert(&to, value, &finder) : NULL;
  tp_image_library_free(&own_images);
  tp_look_destroy(to.look);
  tp_mesh_release(to.from_file);
  tp_arena_free(&to.arena);
  return mesh;
}

void tp_write_indices(tp_buffer *out, const uint32_t *indices, uint32_t count) {
  tp_write_list(out, count);
  for (uint32_t i = 0; i < count; i++) tp_write_integer(out, indices[i]);
}

// Writes the key and the head of its list or map, unless that would be empty.
static uint32_t open_member(tp_buffer *out, const char *key, void (*open)(tp_buffer *, size_t), uint32_t count) {
  if (!count) return 0;
  tp_write_text(out, key);
  open(out, count);
  return 1;
}

void tp_write_mesh(tp_buffer *out, const tp_mesh *mesh, const tp_look *look, tp_image_set *images, bool packed) {
  const tp_mesh_data *data = &mesh->data;
  size_t mark = tp_write_begin_map(out), count = 2;
  tp_write_text(out, "points");
  tp_write_list(out, data->point_count);
  for (uint32_t i = 0; i < data->point_count; i++) tp_write_reals(out, (const double *)&data->points[i], 3);
  tp_write_text(out, "faces");
  tp_write_list(out, data->face_count);
  for (uint32_t i = 0; i < data->face_count; i++)
    tp_write_indices(out, data->corners + data->face_starts[i], data->face_starts[i + 1] - data->face_starts[i]);
  count += open_member(out, "lines", tp_write_list, data->line_count);
  for (uint32_t i = 0; i < data->line_count; i++) tp_write_indices(out, data->lines + 2 * (size_t)i, 2);
  count += open_member(out, "colors", tp_write_list, data->colors ? data->point_count : 0);
  for (uint32_t i = 0; data->colors && i < data->point_count; i++)
    tp_write_reals(out, (double[]){data->colors[i].x, data->colors[i].y, data->colors[i].z}, 3);
  count += open_member(out, "groups", tp_write_map, data->group_count);
  for (uint32_t i = 0; i < data->group_count; i++) {
    tp_write_text(out, data->groups[i].name);
    tp_write_indices(out, data->groups[i].faces, data->groups[i].face_count);
  }
  count += open_member(out, "maps", tp_write_map, data->map_count);
  for (uint32_t i = 0; i < data->map_count; i++) {
    tp_write_text(out, data->maps[i].name);
    tp_write_reals(out, data->maps[i].weights, data->point_count);
  }
  tp_members map = {out, mark, count};
  if (look) tp_write_look(&map, look, data, images, packed);
  if (mesh->rig) tp_write_rig(tp_key(&map, "rig"), mesh);
  tp_members_end(&map);
}
