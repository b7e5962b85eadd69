// A definition: one object's parameters, and the constant model that is built from them. Scenes, forks and checkpoints
// share it, on any thread, and it never changes while they do.
#pragma once

#include "solver/core/arena.h"
#include "solver/core/error.h"
#include "solver/core/parameter.h"
#include "solver/core/weak.h"
#include "solver/geometry/ledger.h"

#include <stdatomic.h>

// Every type's parameters start with these.
typedef struct tp_common_parameters {
  const char *name, *seed_name;
  int type;
  bool debug, enabled;
  tp_dvec3 position;
  tp_rotation rotation;
  tp_dvec3 scale;
  tp_dvec3 color;
  double lifetime;
  const char *owner; // a player, or NULL
  tp_list hierarchy; // of names
  tp_list keys;      // of tp_track
  tp_list loop;      // of paths
} tp_common_parameters;

// What an object's random numbers are keyed by.
static inline const char *tp_seed_name(const tp_common_parameters *parameters) {
  return parameters->seed_name ? parameters->seed_name : parameters->name;
}

typedef struct tp_object_type {
  const char *name;
  const char *help;
  const tp_table *table; // all its parameters, with `name` and `type`
  const struct tp_object_operations *operations;
} tp_object_type;

// The type that stands in for this one, under its name, when `clones` is given; NULL if there is none.
const tp_object_type *tp_type_with_clones(const tp_object_type *type);

// In the order of the choices of `type`; the first is the default. Ends with NULL.
extern const tp_object_type *const tp_object_types[];

typedef struct tp_definition {
  const tp_object_type *type;
  tp_common_parameters *parameters; // the start of the struct that type->table describes
  tp_arena arena;                   // for all that the parameters and `source` point to
  // The parameters as the user wrote them. The solver keeps these bytes for the server, and never reads them.
  const void *source;
  size_t source_size;
  uint32_t element_count; // once built
  struct tp_model *model;
  atomic_uint references;
  tp_weak *weak; // or NULL
  bool holds_meshes;
} tp_definition;

// New bytes for a number in a definition's parameters, or in its source.
typedef struct tp_overwrite {
  void *place;
  uint8_t bytes[sizeof(double)];
} tp_overwrite;

// A definition with default parameters, for the caller to fill within the rows' ranges and then build. The caller holds
// the one reference. NULL when memory runs out.
tp_definition *tp_definition_create(const tp_object_type *type);

typedef struct tp_build_options {
  const tp_definition *previous; // or NULL: what this one replaces, whose model is shared where nothing changed
  uint32_t max_elements;         // more are refused before anything is allocated
  uint64_t seed;                 // the scene's
  const tp_decomposition_records *decompositions; // sorted, or NULL: those that need not be made again
} tp_build_options;

// Checks what the rows alone cannot, and builds the model. From here on the definition holds its own references to the
// meshes that it names. Messages name the parameter but not the object. Touches no scene.
bool tp_definition_build(tp_definition *definition, const tp_build_options *options, tp_error *error);

// Appends those of its model; it may be NULL. False when memory runs out.
bool tp_definition_list_decompositions(const tp_definition *definition, tp_decomposition_records *records);

// Stands for tp_definition_build where it differs from a built one only in the names of objects.
void tp_definition_build_as(tp_definition *definition, const tp_definition *other);

// Both take NULL.
tp_definition *tp_definition_retain(tp_definition *definition);
void tp_definition_release(tp_definition *definition);
