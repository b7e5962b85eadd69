#include "tests/fuzz/mesh_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_mesh_file("input.obj", data, size);
  return 0;
}
