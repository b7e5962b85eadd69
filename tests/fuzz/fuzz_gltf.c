// As a scene, a glTF file must be refused with a message, or else give a well-formed document.
#include "protocol/parse.h"
#include "server/assets/gltf_scene.h"
#include "tests/fuzz/mesh_target.h"
#include "tests/fuzz/mutation.h"

MUTATE_INPUTS_AS(SYNTAX_JSON)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_mesh_file("input.gltf", data, size);
  try_mesh_as("input.gltf", data, size, true);
  tp_buffer written = {0};
  tp_error error = {0};
  tp_problem problem;
  bool read = tp_gltf_scene_read("input.gltf", (tp_file_bytes){data, size}, NULL, NULL, &written, &error);
  tp_value *document = read ? tp_parse_msgpack(written.data, written.size, NULL, &problem) : NULL;
  if (!document == !error.code) abort();
  free(document);
  tp_buffer_free(&written);
  tp_error_clear(&error);
  return 0;
}
