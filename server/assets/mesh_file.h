// Reads a mesh from the bytes of an OBJ, STL, glTF or GLB file.
#pragma once

#include "solver/core/parameter.h"
#include "solver/geometry/mesh.h"

#include <stddef.h>

typedef struct tp_file_bytes {
  const uint8_t *data;
  size_t size;
} tp_file_bytes;

// The files that came with a call, or that lie beside one that was opened locally: a glTF file may name others.
typedef struct tp_file_finder {
  // The bytes stay valid until the reader returns. On failure it sets an error that names the file.
  bool (*find)(void *context, const char *name, tp_file_bytes *bytes, tp_error *error);
  void *context;
  struct tp_missing_files *missing; // NULL, or where tp_find_file lists what is not found
  struct tp_image_library *images;  // NULL, or the images that the meshes of one document share
} tp_file_finder;

bool tp_find_file(const tp_file_finder *finder, const char *name, tp_file_bytes *bytes, tp_error *error);

// One of a glTF file's animations.
typedef struct tp_clip_choice {
  int form;         // -1 if none was chosen
  const char *name; // or NULL
  int64_t index;
} tp_clip_choice;

extern const tp_table tp_clip_choice_table; // of an optional TP_KIND_EITHER row

typedef struct tp_mesh_input {
  const char *name;
  tp_file_bytes bytes;
  const tp_file_finder *others; // or NULL
  const tp_clip_choice *clip;   // or NULL
  struct tp_image_library *images;
  struct tp_look *look; // empty, for the reader of a mesh to fill
} tp_mesh_input;

// The name's extension, in any letter case, gives the format. Errors and warnings start with the name and the line.
tp_mesh *tp_mesh_file_read(const tp_mesh_input *source, tp_error *error);

// Warns, with the cure, if a mesh from a file is so large that it is probably in millimetres or centimetres. Call it
// when the user gave no `scale`.
void tp_mesh_file_check_size(const char *name, const tp_mesh *mesh, tp_error *error);

bool tp_is_mesh_file_name(const char *name);

// Refuses a name that is not worth looking for.
bool tp_mesh_file_check_name(const char *name, tp_error *error);
