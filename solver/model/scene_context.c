#include "solver/model/scene_context.h"

#include <string.h>
#include <xxhash.h>

uint64_t tp_stage_step_at(const tp_stage *stage, double time) {
  return (uint64_t)tp_dclamp(ceil(time * stage->settings.step_rate - 1e-6), 0, 1e18);
}

uint64_t tp_stage_name_key(const char *name) { return XXH3_64bits(name, strlen(name)); }

tp_object *tp_stage_find(const tp_stage *stage, const char *name) {
  uint64_t key = tp_stage_name_key(name);
  for (uint32_t probe = 0, slot; (slot = tp_index_map_next(&stage->names, key, &probe)) != TP_NONE;) {
    tp_object *object = stage->slots.items[slot];
    if (object->definition && strcmp(object->parameters->name, name) == 0) return object;
  }
  return NULL;
}

void *tp_stage_system(tp_stage *stage, const tp_system *system) {
  uint32_t index = 0;
  while (tp_systems[index] != system) index++;
  if (!stage->systems[index]) {
    size_t size = (system->size + 63) / 64 * 64;
    stage->systems[index] = aligned_alloc(64, size);
    if (stage->systems[index]) memset(stage->systems[index], 0, size);
  }
  return stage->systems[index];
}

bool tp_stage_reserve_bodies(tp_stage *stage, size_t more) {
  stage->promised_bodies += more;
  return tp_world_reserve(&stage->world, stage->promised_bodies);
}

void tp_stage_engage(tp_object *object) {
  if (object->busy) return;
  object->busy = true;
  object->stage->busy.items[object->stage->busy.count++] = object;
  object->stage->busy_is_sorted = false;
}

void tp_stage_set_alarm(tp_object *object, uint64_t step) {
  object->alarm = step;
  if (step && (!object->stage->next_alarm || step < object->stage->next_alarm)) object->stage->next_alarm = step;
}

void tp_stage_mark_moved(tp_object *object) {
  object->stamps.moved = object->stage->stamps.moved = object->stage->counter;
}
void tp_stage_mark_shaped(tp_object *object) {
  object->stamps.shaped = object->stage->stamps.shaped = object->stage->counter;
}

void tp_stage_raise(tp_object *object, tp_event_type type, uint32_t element) {
  tp_world_raise(&object->stage->world, (tp_event){.type = type, .object = object, .element = element});
}
