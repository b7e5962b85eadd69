// Meshes as a document gives them: inline, or by the name of a file.
#pragma once

#include "server/assets/look.h"

extern const tp_table tp_mesh_table;

// The caller holds the one reference.
tp_mesh *tp_read_mesh(const tp_value *value, const tp_file_finder *files, tp_error *error);

// Writes it inline, so that it reads back the same with no file but the images that this adds to the set. The look may
// be NULL. `packed` writes its long lists as bytes.
void tp_write_mesh(tp_buffer *out, const tp_mesh *mesh, const tp_look *look, tp_image_set *images, bool packed);

void tp_write_indices(tp_buffer *out, const uint32_t *indices, uint32_t count);
