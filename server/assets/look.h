// A mesh's look: its normals, tangents, UVs and materials. Running out of memory is remembered, and reported at the
// end.
#pragma once

#include "server/assets/material.h"

// The sets of UVs follow each other. As in glTF, (0, 0) is an image's top left corner.
typedef enum tp_attribute_kind {
  TP_NORMALS,
  TP_TANGENTS,
  TP_UVS,
  TP_ATTRIBUTE_COUNT = TP_UVS + TP_UV_SETS
} tp_attribute_kind;

typedef struct tp_attribute {
  TP_ARRAY(float) values;
  tp_indices indices; // of each corner's value; empty if the mesh lacks the attribute
} tp_attribute;

typedef struct tp_look {
  tp_mesh_look head;
  tp_attribute attributes[TP_ATTRIBUTE_COUNT];
  TP_ARRAY(tp_render_material *) materials;
  tp_index_map known_materials;
  tp_indices face_materials; // TP_NONE for a face that has none; empty if there are no materials
  bool failed;
} tp_look;

static inline uint32_t tp_attribute_width(int kind) { return kind == TP_NORMALS ? 3 : kind == TP_TANGENTS ? 4 : 2; }

// These two take a NULL look.
static inline bool tp_look_has(const tp_look *look, int kind) { return look && look->attributes[kind].indices.count; }
static inline uint32_t tp_look_face_material(const tp_look *look, uint32_t face) {
  return look && face < look->face_materials.count ? look->face_materials.items[face] : TP_NONE;
}

static inline uint32_t tp_look_value_count(const tp_look *look, int kind) {
  return look->attributes[kind].values.count / tp_attribute_width(kind);
}

static inline const float *tp_look_corner(const tp_look *look, int kind, uint32_t corner) {
  const tp_attribute *attribute = &look->attributes[kind];
  return attribute->values.items + (size_t)attribute->indices.items[corner] * tp_attribute_width(kind);
}

static inline tp_dvec3 tp_float_vector(const float *values) { return (tp_dvec3){values[0], values[1], values[2]}; }

static inline const tp_look *tp_look_of(const tp_mesh *mesh) { return (const tp_look *)mesh->look; }

tp_look *tp_look_create(void);       // NULL when memory runs out
void tp_look_destroy(tp_look *look); // takes NULL

// These two give an index. A material, which is sealed, is added unless an equal one is there.
uint32_t tp_look_add_value(tp_look *look, int kind, const float *value);
uint32_t tp_look_add_material(tp_look *look, tp_render_material *material);
uint32_t tp_look_add_direction(tp_look *look, int kind, tp_dvec3 direction, float handedness); // of a tangent

// Corners and faces that are passed over get TP_NONE.
void tp_look_set_corner(tp_look *look, int kind, uint32_t corner, uint32_t value);
void tp_look_set_face(tp_look *look, uint32_t face, uint32_t material);
void tp_look_drop(tp_look *look, int kind);

// Adds the look of an origin's mesh, as that lies among the faces of `mesh`.
void tp_look_add_origin(tp_look *look, const tp_mesh *mesh, const tp_mesh_origin *origin);

// Gives every corner a sound value of each attribute that any has, or that a material needs.
bool tp_look_complete(tp_look *look, const tp_mesh *mesh, tp_error *error);

// Completes the look, and hands it to a mesh that is not yet shared. It is destroyed if it is empty, or on failure.
bool tp_look_attach(tp_look *look, tp_mesh *mesh, tp_error *error);
