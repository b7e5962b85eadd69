// Meshes as a document gives them: inline, or by the name of a file.
#pragma once

#include "protocol/writer.h"
#include "server/assets/mesh_file.h"
#include "solver/core/parameter.h"

extern const tp_table tp_mesh_table;

// The caller holds the one reference.
tp_mesh *tp_read_mesh(const tp_value *value, const tp_file_finder *files, tp_error *error);

// Writes it inline, so that it reads back the same without any file.
void tp_write_mesh(tp_buffer *out, const tp_mesh *mesh);

void tp_write_indices(tp_buffer *out, const uint32_t *indices, uint32_t count);
