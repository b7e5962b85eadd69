// An open glTF or GLB file. The first fault is remembered, and reads after it give defaults, so callers check once.
#pragma once

#include "protocol/value.h"
#include "server/assets/mesh_readers.h"

#define TP_GLTF_PHYSICS "KHR_physics_rigid_bodies"
#define TP_GLTF_SHAPES "KHR_implicit_shapes"

typedef struct tp_gltf {
  const tp_mesh_input *source;
  tp_value *root;
  tp_file_bytes binary, *buffers;
  struct tp_gltf_node *nodes;
  uint32_t node_count;
  tp_indices shown; // the nodes of the scene, parents first
  struct tp_gltf_material {
    tp_render_material *material;
    bool read;
  } * materials; // these two are NULL until one is used
  struct tp_gltf_image {
    tp_image *image;
    bool read;
  } * images;
  uint32_t material_count;
  double allowance;      // how many more numbers may be read: a small file can imply any amount
  double look_allowance; // the same for attempts
  uint32_t attempts;     // that are open
  tp_arena arena;
  tp_error *error;
  bool failed;
} tp_gltf;

// A value that may be absent, and its path for messages.
typedef struct tp_gltf_value {
  tp_gltf *gltf;
  const tp_value *value;
  char path[144];
} tp_gltf_value;

// Close it whether or not this succeeds.
bool tp_gltf_open(tp_gltf *gltf, const tp_mesh_input *source, tp_error *error);
void tp_gltf_close(tp_gltf *gltf);

void tp_gltf_fail(tp_gltf_value at, const char *format, ...) TP_PRINTF(2);
void tp_gltf_warn(tp_gltf_value at, const char *message);

// A fault between these two becomes a warning that `what` is left out. The second gives whether there was none.
typedef struct tp_gltf_attempt {
  bool had_failed;
} tp_gltf_attempt;

tp_gltf_attempt tp_gltf_begin_attempt(tp_gltf *gltf);
bool tp_gltf_end_attempt(tp_gltf *gltf, tp_gltf_attempt attempt, const char *what);

void tp_gltf_allow(tp_gltf *gltf, size_t bytes); // adds to the allowance, for a file of that size

// These are false, or NULL, once anything has failed.
bool tp_gltf_require_memory(tp_gltf *gltf, bool allocated);
bool tp_gltf_spend(tp_gltf *gltf, double numbers);
void *tp_gltf_allocate(tp_gltf *gltf, tp_arena *arena, size_t count, size_t size);

tp_gltf_value tp_gltf_top(tp_gltf *gltf, const char *key);
tp_gltf_value tp_gltf_get(tp_gltf_value map, const char *key);
tp_gltf_value tp_gltf_at(tp_gltf_value list, uint32_t index);
tp_gltf_value tp_gltf_extension(tp_gltf_value map, const char *name);
tp_gltf_value tp_gltf_root_extension(tp_gltf *gltf, const char *name);
uint32_t tp_gltf_count(tp_gltf_value list); // 0 once anything has failed, which ends loops

// Each gives the fallback for what is absent. An index has none: it is TP_NONE.
double tp_gltf_real(tp_gltf_value value, double fallback);
void tp_gltf_reals(tp_gltf_value list, double *reals, uint32_t count);
tp_dvec3 tp_gltf_vector(tp_gltf_value list, tp_dvec3 fallback);
uint32_t tp_gltf_whole(tp_gltf_value value, uint32_t fallback);
uint32_t tp_gltf_index(tp_gltf_value value, uint32_t count);
bool tp_gltf_switch(tp_gltf_value value);
const char *tp_gltf_text(tp_gltf_value value, const char *fallback);
int tp_gltf_choice(tp_gltf_value value, const char *const *choices, int fallback); // the choices end with NULL

// The item of `list` whose index is `reference`, which is absent if that is.
tp_gltf_value tp_gltf_follow(tp_gltf_value reference, tp_gltf_value list);

// Fails if the value is absent.
tp_gltf_value tp_gltf_required(tp_gltf_value value);

// Asks for every buffer, so that a client learns of all that are missing at once.
void tp_gltf_list_missing(tp_gltf *gltf);

// The bytes of a "data:" URI, and those of the buffer view of that index; and a URI as a path, or NULL. All three last
// while the file is open.
tp_file_bytes tp_gltf_data_of(tp_gltf_value uri);
tp_file_bytes tp_gltf_view(tp_gltf_value reference);
const char *tp_gltf_path_of(tp_gltf_value uri);

typedef struct tp_gltf_numbers {
  double *values;
  uint32_t count, width;
} tp_gltf_numbers;

// Reads the accessor of that index, whose width must be `width` unless that is 0. It has no items after a failure.
tp_gltf_numbers tp_gltf_accessor(tp_gltf_value reference, uint32_t width, tp_arena *arena);
