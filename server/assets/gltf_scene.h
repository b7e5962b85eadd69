// Turns a glTF or GLB file, with its animations and its physics extensions, into a scene document.
#pragma once

#include "protocol/buffer.h"
#include "server/assets/mesh_file.h"

bool tp_is_gltf_name(const char *name);

// Appends the document as MessagePack, with its meshes inline. Messages name the place in the file, but not the file.
// `clip` may be NULL.
bool tp_gltf_scene_read(const char *name, tp_file_bytes bytes, const tp_file_finder *others, const tp_clip_choice *clip,
                        tp_buffer *document, tp_error *error);
