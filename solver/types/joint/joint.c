#include "solver/rigid/pairs.h"
#include "solver/types/joint/check.h"
#include "solver/types/joint/coordinate.h"
#include "solver/types/joint/point_joint.h"
#include "solver/types/joint/winding.h"

static bool reserve(tp_object *object, const void *parameters, const tp_model *model) {
  (void)parameters, (void)model;
  tp_joint_objects *joint_objects = tp_joint_objects_of(object);
  return joint_objects && tp_joints_reserve(&joint_objects->joints, object->scene->slots.count);
}

static void update(tp_object *object, const tp_change *change) {
  tp_joint_object *joint_object = (tp_joint_object *)object;
  joint_object->is_new |= !change->before;
  joint_object->changes |= change->effects;
  if (object->bound && (change->effects & TP_EFFECT_TUNING)) tp_joint_object_tune(joint_object);
  if (!change->keyed && (change->effects & TP_EFFECT_REST)) joint_object->anchors.stretch = 0;
}

static void release(tp_object *object) {
  tp_joint_free(&((tp_joint_object *)object)->joint);
  free(((tp_joint_object *)object)->attachments.items);
}

static void unbind(tp_object *object) { tp_joint_object_unlink((tp_joint_object *)object); }
static void leave(tp_object *object) { tp_joint_object_withdraw((tp_joint_object *)object); }

// Leaves both NULL unless all the elements that it names are there.
static bool find_targets(tp_joint_object *joint_object) {
  const tp_joint_parameters *parameters = tp_joint_object_parameters(joint_object);
  const tp_reference *references[2] = {&parameters->a, &parameters->b};
  for (int end = 0; end < 2; end++) {
    const char *name = references[end]->object;
    tp_object *target = joint_object->targets[end] = name ? tp_context_find(joint_object->object.scene, name) : NULL;
    if (!name ||
        (target && tp_joint_may_hold(target->type) && tp_joint_element(references[end]) < target->element_count))
      continue;
    joint_object->targets[TP_A] = joint_object->targets[TP_B] = NULL;
    return false;
  }
  return true;
}

static bool has_initial_state(const tp_object *object) {
  const tp_state *state = tp_initial_state_in(object->type, object->parameters);
  return state && state->given;
}

// Whether the document alone might make the joint take another hold than the one that it takes now.
static bool strays(const tp_joint_object *joint_object) {
  bool strayed = joint_object->object.scene->step > 0 || tp_joint_object_parameters(joint_object)->hold.given ||
                 tp_joint_object_parameters(joint_object)->initial_state.given;
  for (int end = 0; end < 2; end++) {
    const tp_object *target = joint_object->targets[end];
    strayed |= target && (has_initial_state(target) || target->stamps.moved > target->stamps.defined);
  }
  return strayed;
}

static void anchors_in_place(tp_joint_object *joint_object) {
  tp_pose poses[2];
  bool points[2];
  for (int end = 0; end < 2; end++) {
    const tp_object *target = joint_object->targets[end];
    poses[end] = target ? tp_object_element_pose(target, tp_joint_object_element(joint_object, end))
                        : (tp_pose){.rotation = TP_DQUAT_IDENTITY};
    poses[end].rotation = tp_dquat_normalize(poses[end].rotation);
    points[end] = tp_joint_object_holds_point(joint_object, end);
  }
  joint_object->anchors = tp_joint_anchors_take(tp_joint_object_parameters(joint_object), poses, points);
}

static void take_state(tp_joint_object *joint_object, const tp_state *state) {
  double stretch = tp_given(state->stretch) ? state->stretch : 0;
  if (tp_joint_anchors_unpack(state, &joint_object->anchors))
    joint_object->anchored = true;
  else
    joint_object->anchors.stretch = tp_dclamp(stretch, -1e9, 1e9);
  joint_object->broken = state->broken.count > 0;
}

static bool was_redefined(const tp_object *target) {
  return target && target->stamps.defined == target->scene->counter;
}

// At step 0, a change to it or to its elements is the same as having authored that.
static bool restarts(const tp_joint_object *joint_object) {
  return joint_object->object.scene->step == 0 &&
         ((joint_object->changes & (TP_EFFECT_START | TP_EFFECT_HOLD)) || was_redefined(joint_object->targets[TP_A]) ||
          was_redefined(joint_object->targets[TP_B]));
}

static void renew_anchors(tp_joint_object *joint_object) {
  const tp_joint_parameters *parameters = tp_joint_object_parameters(joint_object);
  bool is_new = joint_object->is_new || !joint_object->anchored;
  bool held = parameters->hold.given && (joint_object->changes & TP_EFFECT_HOLD);
  bool moved = !is_new && !held && (joint_object->changes & (TP_EFFECT_POSE | TP_EFFECT_PLACE));
  bool starts = !moved && (is_new || restarts(joint_object));
  if (!moved && !starts && !held) return;
  tp_joint_object_withdraw(joint_object);
  joint_object->anchored = true;
  if (starts) {
    anchors_in_place(joint_object);
    take_state(joint_object, &parameters->initial_state);
  } else if (moved) {
    anchors_in_place(joint_object);
    joint_object->broken = false;
  }
  if (!moved && parameters->hold.given) tp_joint_anchors_take_hold(&joint_object->anchors, &parameters->hold);
  if ((moved || (is_new && !parameters->hold.given)) && strays(joint_object))
    joint_object->strayed = tp_joint_objects_of(&joint_object->object)->strayed = joint_object->object.scene->counter;
}

static void bind(tp_object *object) {
  tp_joint_object *joint_object = (tp_joint_object *)object;
  if (find_targets(joint_object)) renew_anchors(joint_object);
  joint_object->is_new = false;
  joint_object->changes = 0;
  tp_joint_object_attach(joint_object);
}

static bool measure(const tp_object *object, tp_arena *arena, tp_measures *measures) {
  const tp_joint_object *joint_object = (const tp_joint_object *)object;
  const tp_measure figures[] = {{.name = "force", .kind = TP_KIND_REAL},
                                {.name = "torque", .kind = TP_KIND_REAL},
                                {.name = "broken", .kind = TP_KIND_SWITCH}};
  tp_joint_load load = tp_joint_present_load(&joint_object->joint);
  const double values[] = {load.force + tp_point_joint_force(joint_object), load.torque, joint_object->broken};
  for (size_t i = 0; i < TP_COUNT(figures); i++) {
    double *value = tp_measures_add(measures, arena, figures[i]);
    if (!value) return false;
    *value = values[i];
  }
  for (tp_channel channel = TP_CHANNEL_COORDINATE; tp_joint_channels(object) && channel <= TP_CHANNEL_RATE; channel++) {
    double *value =
        tp_measures_add(measures, arena, (tp_measure){.name = tp_channel_names[channel], .kind = TP_KIND_REAL});
    if (!value) return false;
    tp_joint_read(object, channel, 0, 1, value);
  }
  return true;
}

// Binding made a pair for the two bodies, which the saved world may not have.
static void undo_binding(tp_joint_object *joint_object) {
  tp_world *world = &joint_object->object.scene->world;
  const tp_joint_end *ends = joint_object->joint.ends;
  bool paired = joint_object->linked && ends[0].body != TP_NONE && ends[1].body != TP_NONE;
  uint32_t pair = paired ? tp_pair_find(world, ends[0].body, ends[1].body) : TP_NONE;
  tp_joint_object_unlink(joint_object);
  tp_joint_object_withdraw(joint_object);
  if (paired && !world->pairs.items[pair].links) tp_pair_remove(world, pair);
}

static void transfer(tp_object *object, tp_archive *archive) {
  tp_joint_object *joint_object = (tp_joint_object *)object;
  if (tp_archive_loads(archive)) undo_binding(joint_object);
  tp_joint_anchors anchors = joint_object->anchors;
  TP_ARCHIVE_DOUBLES(archive, anchors);
  joint_object->anchored = tp_archive_switch(archive, joint_object->anchored);
  joint_object->broken = tp_archive_switch(archive, joint_object->broken);
  if (!tp_archive_require(archive, !joint_object->anchored || tp_joint_anchors_is_sound(&anchors))) return;
  if (tp_archive_loads(archive)) {
    joint_object->anchors = anchors;
    tp_joint_object_attach(joint_object);
    joint_object->anchors = anchors;
  }
}

static bool capture(const tp_object *object, tp_arena *arena, tp_state *state) {
  static const int64_t the_joint = 0;
  const tp_joint_object *joint_object = (const tp_joint_object *)object;
  tp_joint_anchors anchors = joint_object->anchors;
  tp_joint_object_note_angles(joint_object, anchors.angles);
  if (joint_object->anchored && !tp_joint_anchors_pack(&anchors, arena, state)) return false;
  state->stretch = anchors.stretch;
  state->broken = (tp_list){&the_joint, joint_object->broken, true};
  return true;
}

static void recall(tp_object *object, const tp_state *state) {
  tp_joint_object *joint_object = (tp_joint_object *)object;
  undo_binding(joint_object);
  take_state(joint_object, state);
  tp_joint_object_attach(joint_object);
  joint_object->joint.state.inherited = 1;
}

bool tp_joint_find_hold(const tp_object *object, tp_joint_hold *hold) {
  const tp_joint_object *joint_object = (const tp_joint_object *)object;
  if (object->type != &tp_joint_type || !object->definition || !joint_object->anchored) return false;
  *hold = tp_joint_anchors_to_hold(&joint_object->anchors);
  return true;
}

bool tp_joint_strayed(const tp_object *object, uint64_t stamp) {
  return object->type == &tp_joint_type && ((const tp_joint_object *)object)->strayed == stamp;
}

bool tp_joints_strayed(const tp_scene_context *scene, uint64_t stamp) {
  for (int i = 0; tp_systems[i]; i++)
    if (tp_systems[i] == &tp_joint_system && scene->systems[i])
      return ((const tp_joint_objects *)scene->systems[i])->strayed >= stamp;
  return false;
}

static bool after_step(tp_object *object) {
  for (int i = 0; i < TP_WINDINGS; i++) ((tp_joint_object *)object)->joint.windings[i] = (tp_joint_winding){0};
  return tp_point_joint_after_step(object);
}

static const tp_object_operations operations = {
    .size = sizeof(tp_joint_object),
    .goes_with_references = true,
    .jumps_to_pose = true,
    .names_no_mesh = true,
    .check = tp_joint_check,
    .check_reference = tp_joint_check_reference,
    .reserve = reserve,
    .update = update,
    .leave = leave,
    .release = release,
    .bind = bind,
    .unbind = unbind,
    .before_step = tp_joint_begin_winding,
    .after_step = after_step,
    .own_channels = tp_joint_channels,
    .moved = tp_joint_moved,
    .read = tp_joint_read,
    .measure = measure,
    .transfer = transfer,
    .capture = capture,
    .recall = recall,
};

const tp_object_type tp_joint_type = {"joint", "Ties an element to another, or to the world.", &tp_joint_table,
                                      &operations};
