// Whatever a material file holds, the mesh that names it loads.
#include "tests/fuzz/mesh_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char obj[] = "mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 1\nusemtl wood\nf 1/1 2/1 3/1\n";
  static const char png[] = "\x89PNG\r\n\x1A\n";
  const tp_member sent[] = {{"input.obj", {.type = TP_VALUE_STRING, .count = sizeof obj - 1, .string = obj}},
                            {"input.mtl", {.type = TP_VALUE_BYTES, .count = (uint32_t)size, .bytes = data}},
                            {"wood.png", {.type = TP_VALUE_STRING, .count = sizeof png - 1, .string = png}}};
  const tp_member file = {"file", {.type = TP_VALUE_STRING, .count = 9, .string = "input.obj"}};
  tp_value all = {.type = TP_VALUE_MAP, .count = TP_COUNT(sent), .members = sent};
  tp_file_finder files = tp_sent_files(&all, NULL);
  tp_error error = {0};
  tp_mesh *mesh = tp_read_mesh(&(tp_value){.type = TP_VALUE_MAP, .count = 1, .members = &file}, &files, &error);
  if (!mesh) abort();
  try_mesh(mesh, &error);
  return 0;
}
