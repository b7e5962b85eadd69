#include "server/assets/mesh_readers.h"

#include <string.h>
#include <strings.h>

static const struct {
  const char *extension;
  tp_mesh *(*read)(const tp_mesh_input *source, tp_error *error);
} formats[] = {{".obj", tp_obj_read}, {".stl", tp_stl_read}, {".gltf", tp_gltf_read}, {".glb", tp_gltf_read}};

static const tp_parameter clip_rows[] = {
    TP_ROW(NAME, tp_clip_choice, name, .help = "The animation's name."),
    TP_ROW(INTEGER, tp_clip_choice, index, TP_RANGE(0, INT32_MAX), .help = "Its number in the file, from 0."),
};
const tp_table tp_clip_choice_table = TP_TABLE(tp_clip_choice, clip_rows);

enum { UNKNOWN_FORMAT = TP_COUNT(formats) };

static size_t format_of(const char *name) {
  const char *extension = strrchr(name, '.');
  for (size_t i = 0; extension && i < TP_COUNT(formats); i++)
    if (strcasecmp(extension, formats[i].extension) == 0) return i;
  return UNKNOWN_FORMAT;
}

bool tp_is_mesh_file_name(const char *name) { return format_of(name) != UNKNOWN_FORMAT; }

bool tp_mesh_file_check_name(const char *name, tp_error *error) {
  if (strpbrk(name, "\b\f\n\r\t"))
    return tp_invalid(error,
                      "file: a backslash in a path must be doubled, or JSON reads it as an escape; / does as well");
  if (strstr(name, "://"))
    return tp_invalid(error, "%s: nothing is fetched from a network; put the file beside the scene file", name);
  return tp_is_mesh_file_name(name) || tp_invalid(error, "%s: the name must end in .obj, .stl, .gltf or .glb", name);
}

static bool check_contents(const tp_mesh_input *source, tp_error *error) {
  static const char pointer[] = "version https://git-lfs";
  if (!source->bytes.size) return tp_invalid(error, "the file is empty");
  if (source->bytes.size >= sizeof pointer && memcmp(source->bytes.data, pointer, sizeof pointer - 1) == 0)
    return tp_invalid(error, "this is a Git LFS pointer, not the file itself (run \"git lfs pull\")");
  return !source->clip || formats[format_of(source->name)].read == tp_gltf_read ||
         tp_invalid(error, "animation: only a glTF or GLB file has any");
}

tp_mesh *tp_mesh_file_read(const tp_mesh_input *source, tp_error *error) {
  if (!tp_mesh_file_check_name(source->name, error)) return NULL;
  uint32_t first_warning = error->warning_count;
  tp_mesh *mesh = check_contents(source, error) ? formats[format_of(source->name)].read(source, error) : NULL;
  tp_error_locate(error, first_warning, "%s", source->name);
  return mesh;
}

void tp_mesh_file_check_size(const char *name, const tp_mesh *mesh, tp_error *error) {
  tp_dvec3 size = tp_dsub(mesh->max, mesh->min);
  double longest = tp_dmax(size.x, tp_dmax(size.y, size.z));
  if (longest > 50)
    tp_warn(error,
            "%s: the mesh is %.4g m across. If the file is in millimetres give the mesh \"scale\": 0.001, if in "
            "centimetres 0.01, and if that size is meant 1",
            name, longest);
}
