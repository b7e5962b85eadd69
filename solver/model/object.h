// An object in a scene, and the table of operations that makes an object type.
#pragma once

#include "solver/core/archive.h"
#include "solver/geometry/ledger.h"
#include "solver/model/capture.h"
#include "solver/model/commands.h"
#include "solver/model/state.h"
#include "solver/rigid/motion.h"

// The effects of parameter rows. A type may add its own from TP_EFFECT_OWN up.
enum {
  TP_EFFECT_MODEL = 1 << 0,
  TP_EFFECT_POSE = 1 << 1,
  TP_EFFECT_ENABLED = 1 << 2,
  TP_EFFECT_LOOK = 1 << 3, // only viewers care
  TP_EFFECT_KEYS = 1 << 4,
  TP_EFFECT_START = 1 << 5,     // the state that elements start with
  TP_EFFECT_DIRECTION = 1 << 6, // who moves the elements
  TP_EFFECT_MATERIAL = 1 << 7,
  TP_EFFECT_MASS = 1 << 8,
  TP_EFFECT_FORM = 1 << 9,    // the points of the model, which viewers get as geometry
  TP_EFFECT_TUNING = 1 << 10, // a number that `update` takes on while the object stays bound
  TP_EFFECT_OWN = 1 << 16,
};

extern const tp_table tp_common_table;

// The first row of every type's table.
#define TP_COMMON_ROW \
  { .kind = TP_KIND_GROUP, .flags = TP_INLINE, .table = &tp_common_table }

// What a type derives from its parameters and never changes. Its own model struct starts with this.
typedef struct tp_model {
  atomic_uint references;
  uint32_t element_count;
  bool seeded; // it depends on the scene's seed, which was:
  uint64_t seed;
  tp_arena arena;   // holds the model itself
  tp_ledger ledger; // of the decompositions that it was built with
  void (*free_others)(struct tp_model *model);
} tp_model;

// A zeroed model of `size` bytes with one reference. NULL when memory runs out.
tp_model *tp_model_create(size_t size);
tp_model *tp_model_retain(tp_model *model); // both take NULL
void tp_model_release(tp_model *model);

typedef struct tp_build {
  const void *parameters;
  tp_model *previous; // or NULL
  uint32_t effects;   // of what differs from the parameters of `previous`
  uint32_t max_elements;
  uint64_t seed;
  uint32_t original_count; // of the elements of the object that it copies; 0 until that is known
  tp_ledger *ledger;
} tp_build;

// Fails, naming the parameter and the limit, if there may not be that many elements.
bool tp_build_allows(const tp_build *build, double element_count, const char *parameter, tp_error *error);

// An object's way of telling the one that it names of itself.
typedef struct tp_link {
  tp_object *from, *to; // `to` is NULL while there is no such object
  struct tp_link *next, *previous;
} tp_link;

// A type's own struct starts with this, and starts zeroed.
struct tp_object {
  const tp_object_type *type;
  struct tp_scene_context *scene;
  tp_definition *definition; // NULL if a rule removed the object
  tp_definition *authored;
  const tp_common_parameters *parameters; // with keys applied
  tp_model *model;                        // for those parameters; NULL if the type has none
  struct tp_animation *animation;         // NULL unless parameters change with time
  uint64_t serial;                        // rises in the order of adding
  uint64_t name_key;
  uint64_t alarm; // the step after which it wants after_step, or 0
  tp_life life;
  tp_stamps stamps;
  tp_object *next, *previous;
  tp_link *links, *dependents;
  struct tp_staged *staged; // while an edit is open that changes it
  uint32_t link_count, element_count, slot;
  uint32_t rank; // rises along the scene's list, where that is not by serial; else 0
  bool busy, bound, awaits_binding;
};

typedef struct tp_change {
  const void *before;     // the parameters; NULL for a new object
  const tp_model *model;  // from before
  uint32_t element_count; // from before
  uint32_t effects;
  bool restart; // elements take their starting state: the object is new, or the scene is at step 0
  bool keyed;   // by keys or `over` after a step, not by an edit
} tp_change;

// All are optional, but `read` if there are channels. Those that return nothing run in a commit or a step, and may not
// fail.
typedef struct tp_object_operations {
  size_t size;               // of the type's struct
  uint32_t channels;         // a bit for each tp_channel
  bool goes_with_references; // it is removed with any object that it names, as a joint is
  bool jumps_to_pose;        // `over` does not ease its pose
  bool names_no_mesh;        // so none is looked for among its parameters
  bool heeds_colliders;      // at step 0 it is bound again whenever any object is added, changed or removed

  // The name of the object whose element count it takes, or NULL.
  const char *(*original)(const void *parameters);
  // Returns a reference to `previous` if the changes leave that right.
  tp_model *(*build)(const tp_build *build, tp_error *error);
  // What the rows alone cannot check.
  bool (*check)(const void *parameters, const tp_model *model, tp_error *error);
  // Whether an object that it names may come and go. That one is then neither checked nor linked.
  bool (*awaits)(const void *parameters, const char *name);
  // For each object that it names, which exists and has the element.
  bool (*check_reference)(const void *parameters, const tp_reference *reference, const tp_definition *target,
                          tp_error *error);
  // Warns of changes that will not do what the user may expect.
  void (*advise)(const tp_object *object, uint32_t effects, tp_error *error);

  // Makes room for `update` with these parameters, keeping all present state. False when memory runs out.
  bool (*reserve)(tp_object *object, const void *parameters, const tp_model *model);
  // The object has new parameters, and perhaps a new model and element count.
  void (*update)(tp_object *object, const tp_change *change);
  // Takes it out of the simulation.
  void (*leave)(tp_object *object);
  // Frees what it holds. It must touch nothing else, as the rest of the scene may be gone.
  void (*release)(tp_object *object);

  // Takes hold of the objects that it names, once an edit's changes are all made; and lets go before it changes, or one
  // of them changes its model, its direction or `enabled`, or goes. Rules may have removed some of them.
  void (*bind)(tp_object *object);
  void (*unbind)(tp_object *object);

  // For busy objects only, in the order of their serials. `act` adds accelerations, once it is settled which bodies are
  // awake, and `steer` those that must know of all the others. Once the scene is at the next step, `arrive` comes
  // before the keys' update and after_step after it; the latter returns whether to stay busy.
  void (*before_step)(tp_object *object, const tp_step_context *step);
  void (*act)(tp_object *object, const tp_step_context *step, tp_motion *motion);
  void (*steer)(tp_object *object, const tp_step_context *step, tp_motion *motion);
  void (*arrive)(tp_object *object);
  bool (*after_step)(tp_object *object);

  // One of its armed bodies is hit; and one has left the extent or lost its numbers.
  void (*on_impact)(tp_object *object, const tp_impact *impact);
  void (*stopped)(tp_object *object, uint32_t element);

  // The commands' elements and counts have been checked.
  void (*place)(tp_object *object, const tp_placement *placement);
  void (*push)(tp_object *object, const tp_push *push);
  void (*trigger)(tp_object *object, const tp_list *elements);
  void (*pull)(tp_object *object, const tp_grab *grab, const tp_step_context *step, tp_motion *motion);

  // The id of an element's rigid body in the world; TP_NONE if it has none.
  uint32_t (*body)(const tp_object *object, uint32_t element);
  // For an object without elements: the channels that have one value for the whole of it, and the stamp of their last
  // change.
  uint32_t (*own_channels)(const tp_object *object);
  uint64_t (*moved)(const tp_object *object);
  void (*read)(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values);
  bool (*measure)(const tp_object *object, tp_arena *arena, tp_measures *measures);
  bool (*geometry)(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);

  // Saves or loads all its state outside the rigid world. It is loaded into a new, bound object of the same parameters.
  void (*transfer)(tp_object *object, tp_archive *archive);
  // Gives an element the status that a portable save names, as far as its parameters allow.
  void (*resume)(tp_object *object, uint32_t element, tp_status status);
  // Fills, and takes on, the lasting changes of a state. The first is false when memory runs out. The second
  // comes before the elements are placed, and ignores what does not fit.
  bool (*capture)(const tp_object *object, tp_arena *arena, tp_state *state);
  void (*recall)(tp_object *object, const tp_state *state);
} tp_object_operations;

static inline const tp_object_operations *tp_operations(const tp_object *object) { return object->type->operations; }

// Adds a measure, and gives its values to fill. NULL when memory runs out.
double *tp_measures_add(tp_measures *measures, tp_arena *arena, tp_measure measure);

// Gives all elements that mesh, and takes over the reference to it. A NULL mesh is an error that is already set.
bool tp_geometry_of_one_mesh(tp_geometry *geometry, tp_mesh *mesh, uint32_t element_count, tp_error *error);

// The pose of an element, from its channels.
tp_pose tp_object_element_pose(const tp_object *object, uint32_t element);
