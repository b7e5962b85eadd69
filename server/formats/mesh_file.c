#include "server/formats/mesh_readers.h"

#include <string.h>
#include <strings.h>

static const struct {
  const char *extension;
  bool (*read)(const tp_mesh_source *source, tp_mesh_builder *builder, tp_error *error);
} formats[] = {{".obj", tp_obj_read}, {".stl", tp_stl_read}, {".gltf", tp_gltf_read}, {".glb", tp_gltf_read}};

static bool read_any(const tp_mesh_source *source, tp_mesh_builder *builder, tp_error *error) {
  static const char pointer[] = "version https://git-lfs";
  if (!source->bytes.size) return tp_invalid(error, "the file is empty");
  if (source->bytes.size >= sizeof pointer && memcmp(source->bytes.data, pointer, sizeof pointer - 1) == 0)
    return tp_invalid(error, "this is a Git LFS pointer, not the file itself (run \"git lfs pull\")");
  const char *extension = strrchr(source->name, '.');
  for (size_t i = 0; extension && i < TP_COUNT(formats); i++)
    if (strcasecmp(extension, formats[i].extension) == 0) return formats[i].read(source, builder, error);
  return tp_invalid(error, "the name must end in .obj, .stl, .gltf or .glb");
}

tp_mesh *tp_mesh_file_read(const char *name, tp_file_bytes bytes, const tp_file_finder *others, tp_error *error) {
  uint32_t first_warning = error->warning_count;
  tp_mesh_builder builder = {0};
  tp_mesh *mesh =
      read_any(&(tp_mesh_source){name, bytes, others}, &builder, error) ? tp_builder_finish(&builder, error) : NULL;
  tp_builder_free(&builder);
  tp_error_locate(error, first_warning, "%s", name);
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
