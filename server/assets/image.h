// Images, which are kept and passed on as the bytes that came, and never decoded.
#pragma once

#include "protocol/writer.h"
#include "server/assets/mesh_file.h"
#include "server/assets/names.h"

typedef struct tp_image_type {
  const char *extension, *media_type;
  const char *gltf_extension; // that a glTF file needs for it, or NULL
  bool suits_usd;
} tp_image_type;

// It never changes, so threads may share it.
typedef struct tp_image {
  atomic_uint references;
  atomic_bool counted; // in the bytes of some look
  const tp_image_type *type;
  const char *name;
  char id[33]; // a digest of the bytes
  tp_file_bytes bytes;
  tp_arena arena;
} tp_image;

tp_image *tp_image_retain(tp_image *image); // both take NULL
void tp_image_release(tp_image *image);

// Distinct images, each with a name that no other has. Start it zeroed.
typedef struct tp_image_set {
  TP_ARRAY(struct tp_image_entry {
    tp_image *image;
    const char *name;
  })
  entries;
  tp_index_map by_id;
  tp_name_set names;
  bool named_by_id;
  bool failed; // memory ran out
} tp_image_set;

// Both add the image unless an equal one is there. After a failure they give TP_NONE and "".
uint32_t tp_image_set_add(tp_image_set *set, tp_image *image);
const char *tp_image_set_name(tp_image_set *set, tp_image *image);

void tp_image_set_write(tp_buffer *out, const tp_image_set *set); // as a map from names to bytes
void tp_image_set_free(tp_image_set *set);

// The images of one call, so that each is held once however many materials use it. Start it zeroed.
typedef struct tp_image_library {
  const tp_value *embedded; // a document's `images`, or NULL
  tp_image_set set;
  tp_index_map asked; // from a path to its entry plus 1, or to 0 if there is no image there
} tp_image_library;

// These give an image that the library holds; or else NULL, with a warning or with the set's `failed`.
tp_image *tp_image_from_bytes(tp_image_library *library, const char *name, tp_file_bytes bytes, tp_error *error);

// `path` is as the file `namer` has it; `namer` is NULL for a document. `files` may be NULL.
tp_image *tp_find_image(tp_image_library *library, const tp_file_finder *files, const char *namer, const char *path,
                        tp_error *error);

bool tp_image_library_open(tp_image_library *library, const tp_value *embedded, tp_error *error);
void tp_image_library_free(tp_image_library *library);
