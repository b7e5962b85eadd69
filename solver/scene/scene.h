// A scene: the solver's front door, with edit.h for changes. One thread at a time may use it.
#pragma once

#include "solver/core/event.h"
#include "solver/core/simd.h"
#include "solver/core/workers.h"
#include "solver/model/commands.h"
#include "solver/model/state.h"
#include "solver/step/division_counts.h"
#include "solver/step/settings.h"

typedef struct tp_scene tp_scene;

typedef struct tp_scene_options {
  tp_simd simd;
  uint32_t max_elements;
  uint32_t max_pairs; // of rigid bodies that are near each other; 0 for no limit
} tp_scene_options;

// An empty scene at step 0 with default settings; an edit fills it. NULL when memory runs out.
tp_scene *tp_scene_create(const tp_scene_options *options);

void tp_scene_destroy(tp_scene *scene); // takes NULL

// What a step needs only while it runs. Small scenes that take turns on one thread can share it, and then find it in
// the processor's cache. Start it zeroed.
typedef struct tp_step_room {
  struct tp_stepper *stepper;
} tp_step_room;

void tp_step_room_free(tp_step_room *room);

// Gives back the scene's own, which its next step then takes again.
void tp_scene_free_room(tp_scene *scene);

typedef struct tp_step_options {
  const tp_workers *workers; // NULL for the calling thread alone
  double (*clock)(void);     // in seconds, to time the phases; may be NULL
  tp_step_room *room;        // may be NULL
} tp_step_options;

// Fails only when memory runs out, or the work is cancelled. The scene can then only be destroyed.
bool tp_scene_step(tp_scene *scene, const tp_step_options *options, tp_error *error);

uint64_t tp_scene_step_number(const tp_scene *scene);
double tp_scene_time(const tp_scene *scene);

// As they are now, with the changes that rules made; and as the document has them.
const tp_settings *tp_scene_settings(const tp_scene *scene);
const tp_settings *tp_scene_authored_settings(const tp_scene *scene);

// The latest of each stamp over all objects; a removal counts as `added`.
tp_stamps tp_scene_stamps(const tp_scene *scene);

const tp_object *tp_scene_find(const tp_scene *scene, const char *name);

// The objects in the order in which they were added: the first after NULL, and NULL after the last.
const tp_object *tp_scene_next(const tp_scene *scene, const tp_object *object);

// The same for the document, which has the objects that rules removed and lacks those that they added. Of these
// handles, ask only for the name and the authored definition.
const tp_object *tp_scene_next_authored(const tp_scene *scene, const tp_object *object);

// Visits, in order, the objects whose lifetimes are over, also those that only the document has. Removing one may take
// others with it, so the second finds each again by its `name_key` and `serial`, or gives NULL.
void tp_scene_visit_expired(tp_scene *scene, void (*visit)(void *context, const tp_object *object), void *context);
const tp_object *tp_scene_find_serial(const tp_scene *scene, uint64_t name_key, uint64_t serial);

uint32_t tp_scene_object_count(const tp_scene *scene);
uint32_t tp_scene_element_count(const tp_scene *scene);

typedef struct tp_named_mesh {
  char *name;
  tp_mesh *mesh;
  bool authored; // false if a rule added it
} tp_named_mesh;

// In the order in which they were added.
const tp_named_mesh *tp_scene_meshes(const tp_scene *scene, uint32_t *count);

// What the latest step or commit raised, in a fixed order. The events and their handles, which may be of removed
// objects and then give only the name, last until the next edit begins or step starts.
const tp_event *tp_scene_events(const tp_scene *scene, uint32_t *count);

const tp_grab *tp_scene_grabs(const tp_scene *scene, uint32_t *count);

// Whether no element moves: all sleep, or rest on a timeline that has ended.
bool tp_scene_is_asleep(const tp_scene *scene);

// A digest of the simulated state.
void tp_scene_hash(const tp_scene *scene, uint8_t digest[16]);

tp_stats tp_scene_stats(const tp_scene *scene);
tp_guards tp_scene_guards(const tp_scene *scene); // since the scene was last built or restored
uint32_t tp_scene_divisions(const tp_scene *scene, tp_division_count counts[TP_MOST_DIVISION_COUNTS]);
