// Materials, with their textures and images, in a GLB.
#pragma once

#include "server/assets/material.h"
#include "server/export/glb_writer.h"

// Gives its index. `material` is NULL for a plain one, which takes the name.
uint32_t tp_glb_add_material(tp_glb *glb, const tp_render_material *material, const tp_material_factors *factors,
                             const char *name);
