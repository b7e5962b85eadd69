#include "solver/rigid/pairs.h"
#include "solver/types/joint/check.h"
#include "solver/types/joint/point_joint.h"

static bool reserve(tp_object *object, const void *parameters, const tp_model *model) {
  (void)parameters, (void)model;
  tp_couplings *couplings = tp_couplings_of(object);
  return couplings && tp_joints_reserve(&couplings->joints, object->scene->slots.count);
}

static void update(tp_object *object, const tp_change *change) {
  tp_coupling *coupling = (tp_coupling *)object;
  coupling->is_new |= !change->before;
  coupling->changes |= change->effects;
  if (!change->keyed && (change->effects & TP_EFFECT_REST)) coupling->grip.stretch = 0;
}

static void unbind(tp_object *object) { tp_coupling_unlink((tp_coupling *)object); }
static void leave(tp_object *object) { tp_coupling_withdraw((tp_coupling *)object); }

// Leaves both NULL unless all the elements that it names are there.
static bool find_targets(tp_coupling *coupling) {
  const tp_joint_parameters *parameters = tp_coupling_parameters(coupling);
  const tp_reference *references[2] = {&parameters->a, &parameters->b};
  for (int end = 0; end < 2; end++) {
    const char *name = references[end]->object;
    tp_object *target = coupling->targets[end] = name ? tp_context_find(coupling->object.scene, name) : NULL;
    if (!name ||
        (target && tp_joint_may_hold(target->type) && tp_joint_element(references[end]) < target->element_count))
      continue;
    coupling->targets[TP_A] = coupling->targets[TP_B] = NULL;
    return false;
  }
  return true;
}

static bool has_initial_state(const tp_object *object) {
  static const char name[] = "initial_state";
  uint32_t offset;
  return tp_table_find(object->type->table, name, sizeof name - 1, &offset) &&
         ((const tp_state *)((const char *)object->parameters + offset))->given;
}

// Whether the document alone might make the joint take another hold than the one that it takes now.
static bool strays(const tp_coupling *coupling) {
  bool strayed = coupling->object.scene->step > 0 || tp_coupling_parameters(coupling)->hold.given ||
                 tp_coupling_parameters(coupling)->initial_state.given;
  for (int end = 0; end < 2; end++) {
    const tp_object *target = coupling->targets[end];
    strayed |= target && (has_initial_state(target) || target->stamps.moved > target->stamps.defined);
  }
  return strayed;
}

static void grip_in_place(tp_coupling *coupling) {
  tp_pose poses[2];
  bool points[2];
  for (int end = 0; end < 2; end++) {
    const tp_object *target = coupling->targets[end];
    poses[end] = target ? tp_object_element_pose(target, tp_coupling_element(coupling, end))
                        : (tp_pose){.rotation = TP_DQUAT_IDENTITY};
    points[end] = tp_coupling_holds_point(coupling, end);
  }
  coupling->grip = tp_grip_take(tp_coupling_parameters(coupling), poses, points);
}

static void take_state(tp_coupling *coupling, const tp_state *state) {
  double stretch = state->plastic.count == 1 ? *(const double *)state->plastic.items : 0;
  if (tp_grip_unpack(&state->plastic, &coupling->grip))
    coupling->gripped = true;
  else
    coupling->grip.stretch = tp_dclamp(stretch, -1e9, 1e9);
  coupling->broken = state->broken.count > 0;
}

static bool was_redefined(const tp_object *target) {
  return target && target->stamps.defined == target->scene->counter;
}

// At step 0, a change to it or to its elements is the same as having authored that.
static bool restarts(const tp_coupling *coupling) {
  return coupling->object.scene->step == 0 &&
         ((coupling->changes & (TP_EFFECT_START | TP_EFFECT_HOLD)) || was_redefined(coupling->targets[TP_A]) ||
          was_redefined(coupling->targets[TP_B]));
}

static void renew_grip(tp_coupling *coupling) {
  const tp_joint_parameters *parameters = tp_coupling_parameters(coupling);
  bool is_new = coupling->is_new || !coupling->gripped;
  bool held = parameters->hold.given && (coupling->changes & TP_EFFECT_HOLD);
  bool moved = !is_new && !held && (coupling->changes & (TP_EFFECT_POSE | TP_EFFECT_PLACE));
  bool starts = !moved && (is_new || restarts(coupling));
  if (!moved && !starts && !held) return;
  tp_coupling_withdraw(coupling);
  coupling->gripped = true;
  if (starts) {
    grip_in_place(coupling);
    take_state(coupling, &parameters->initial_state);
  } else if (moved) {
    grip_in_place(coupling);
    coupling->broken = false;
  }
  if (!moved && parameters->hold.given) tp_grip_take_hold(&coupling->grip, &parameters->hold);
  if ((moved || (is_new && !parameters->hold.given)) && strays(coupling))
    coupling->strayed = tp_couplings_of(&coupling->object)->strayed = coupling->object.scene->counter;
}

static void bind(tp_object *object) {
  tp_coupling *coupling = (tp_coupling *)object;
  if (find_targets(coupling)) renew_grip(coupling);
  coupling->is_new = false;
  coupling->changes = 0;
  tp_coupling_attach(coupling);
}

static bool measure(const tp_object *object, tp_arena *arena, tp_measures *measures) {
  const tp_coupling *coupling = (const tp_coupling *)object;
  const tp_measure figures[] = {{.name = "force", .kind = TP_KIND_REAL},
                                {.name = "torque", .kind = TP_KIND_REAL},
                                {.name = "broken", .kind = TP_KIND_SWITCH}};
  tp_joint_state state = tp_joint_present_state(&coupling->joint);
  const double values[] = {state.force + tp_tether_force(coupling), state.torque, coupling->broken};
  for (size_t i = 0; i < TP_COUNT(figures); i++) {
    double *value = tp_measures_add(measures, arena, figures[i]);
    if (!value) return false;
    *value = values[i];
  }
  return true;
}

// Binding made a pair for the two bodies, which the saved world may not have.
static void undo_binding(tp_coupling *coupling) {
  tp_world *world = &coupling->object.scene->world;
  const tp_joint_end *ends = coupling->joint.ends;
  bool paired = coupling->linked && ends[0].body != TP_NONE && ends[1].body != TP_NONE;
  uint32_t pair = paired ? tp_pair_find(world, ends[0].body, ends[1].body) : TP_NONE;
  tp_coupling_unlink(coupling);
  tp_coupling_withdraw(coupling);
  if (paired && !world->pairs.items[pair].links) tp_pair_remove(world, pair);
}

static void transfer(tp_object *object, tp_archive *archive) {
  tp_coupling *coupling = (tp_coupling *)object;
  if (tp_archive_loads(archive)) undo_binding(coupling);
  tp_grip grip = coupling->grip;
  TP_ARCHIVE_DOUBLES(archive, grip);
  coupling->gripped = tp_archive_switch(archive, coupling->gripped);
  coupling->broken = tp_archive_switch(archive, coupling->broken);
  if (!tp_archive_require(archive, !coupling->gripped || tp_grip_is_sound(&grip))) return;
  if (tp_archive_loads(archive)) {
    coupling->grip = grip;
    tp_coupling_attach(coupling);
    coupling->grip = grip;
  }
}

static bool capture(const tp_object *object, tp_arena *arena, tp_state *state) {
  static const int64_t the_joint = 0;
  const tp_coupling *coupling = (const tp_coupling *)object;
  tp_grip *grip = TP_NEW(arena, tp_grip, 1);
  if (!grip) return false;
  *grip = coupling->grip;
  tp_coupling_note_angles(coupling, grip);
  state->plastic = (tp_list){grip, coupling->gripped ? TP_GRIP_NUMBERS : 0, coupling->gripped};
  state->broken = (tp_list){&the_joint, coupling->broken, true};
  return true;
}

static void recall(tp_object *object, const tp_state *state) {
  tp_coupling *coupling = (tp_coupling *)object;
  undo_binding(coupling);
  take_state(coupling, state);
  tp_coupling_attach(coupling);
}

bool tp_joint_find_hold(const tp_object *object, tp_joint_hold *hold) {
  const tp_coupling *coupling = (const tp_coupling *)object;
  if (object->type != &tp_joint_type || !object->definition || !coupling->gripped) return false;
  *hold = tp_grip_to_hold(&coupling->grip);
  return true;
}

bool tp_joint_strayed(const tp_object *object, uint64_t stamp) {
  return object->type == &tp_joint_type && ((const tp_coupling *)object)->strayed == stamp;
}

bool tp_joints_strayed(const tp_scene_context *scene, uint64_t stamp) {
  for (int i = 0; tp_systems[i]; i++)
    if (tp_systems[i] == &tp_joint_system && scene->systems[i])
      return ((const tp_couplings *)scene->systems[i])->strayed >= stamp;
  return false;
}

static const tp_object_operations operations = {
    .size = sizeof(tp_coupling),
    .goes_with_references = true,
    .jumps_to_pose = true,
    .check = tp_joint_check,
    .check_reference = tp_joint_check_reference,
    .reserve = reserve,
    .update = update,
    .leave = leave,
    .bind = bind,
    .unbind = unbind,
    .after_step = tp_tether_after_step,
    .measure = measure,
    .transfer = transfer,
    .capture = capture,
    .recall = recall,
};

const tp_object_type tp_joint_type = {"joint", "Ties an element to another, or to the world.", &tp_joint_table,
                                      &operations};
