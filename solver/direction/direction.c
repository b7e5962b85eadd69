#include "solver/direction/direction.h"

#include "solver/model/animation.h"
#include "solver/model/scene_context.h"

static const tp_parameter transition_rows[] = {
    TP_ROW(REAL, struct tp_transition, time, .initial = {1}, TP_RANGE(0, 1e6), .flags = TP_KEYS, .unit = "s",
           .help = "How long the return takes."),
    TP_ROW(REAL, struct tp_transition, stagger, TP_RANGE(0, 1e6), .flags = TP_KEYS, .unit = "s",
           .help = "The time over which the returns of simulated elements start, from the first to the last."),
    TP_ROW(SWITCH, struct tp_transition, physical, .flags = TP_KEYS,
           .help = "Whether a force brings it back, so that obstacles can hold it up. Otherwise it passes through "
                   "everything."),
};

static const tp_parameter follow_rows[] = {
    TP_ROW(REAL, struct tp_follow, position, TP_RANGE(0, 1e4), .flags = TP_KEYS, .unit = "Hz",
           .help = "The frequency of the spring to the timeline's position; 0 for none."),
    TP_ROW(REAL, struct tp_follow, rotation, TP_RANGE(0, 1e4), .flags = TP_KEYS, .unit = "Hz",
           .help = "The same for its rotation."),
};

static const tp_parameter sleep_rows[] = {
    TP_ROW(REAL, struct tp_sleep, linear, TP_RANGE(0, 1e6), .flags = TP_KEYS | TP_OPTIONAL, .unit = "m/s",
           .help = "Slower than this counts as rest; 0 keeps it awake. If not given: 0.03 for a body of 0.5 to 2 m, "
                   "and beyond that as the root of its size."),
    TP_ROW(REAL, struct tp_sleep, angular, TP_RANGE(0, 1e6), .flags = TP_KEYS | TP_OPTIONAL, .unit = "rad/s",
           .help = "The same for its spin. If not given: 0.1, and more for a smaller body."),
    TP_ROW(REAL, struct tp_sleep, time, TP_RANGE(0, 1e6), .flags = TP_KEYS | TP_OPTIONAL, .unit = "s",
           .help = "How long it rests before it sleeps. If not given: 2, and more for a body of over 2 m."),
};

static const tp_parameter trigger_time_rows[] = {
    TP_ROW(REAL, struct tp_trigger_time, time, TP_RANGE(0, 1e12), .flags = TP_KEYS, .unit = "s",
           .help = "For all elements."),
    TP_ROW(LIST, struct tp_trigger_time, times, TP_ITEM(REAL, TP_RANGE(0, 1e12)), .unit = "s",
           .help = "One for each element, or for each clone that is in pieces."),
};

static const tp_parameter rows[] = {
    TP_ROW(CHOICE, tp_direction, mode, TP_CHOICES("dynamic", "animated", "static", "ghost"), .flags = TP_KEYS,
           .effect = TP_EFFECT_DIRECTION,
           .help = "`dynamic` waits for its trigger and is then simulated; `animated` follows its timeline and pushes "
                   "others; `static` stays where it is put; `ghost` follows its timeline and lets things through."),
    TP_ROW(CHOICE, tp_direction, trigger, TP_CHOICES("immediately", "velocity_peak", "collision", "command", "field"),
           .effect = TP_EFFECT_DIRECTION, .help = "When the simulation takes a waiting element over."),
    TP_ROW(EITHER, tp_direction, trigger_time,
           .table = &(const tp_table)TP_TABLE(struct tp_trigger_time, trigger_time_rows), .effect = TP_EFFECT_DIRECTION,
           .help = "When the trigger `immediately` fires."),
    TP_ROW(REFERENCE, tp_direction, trigger_field, .text = "field", .effect = TP_EFFECT_DIRECTION,
           .help = "The field whose falloff fires the trigger `field`, for each element that it reaches."),
    TP_ROW(REAL, tp_direction, trigger_speed, .initial = {0.1}, TP_RANGE(0, 1e9), .flags = TP_KEYS,
           .effect = TP_EFFECT_MATERIAL, .unit = "m/s",
           .help = "A hit must close faster than this along its normal to fire the trigger `collision`."),
    TP_ROW(REAL, tp_direction, initial_velocity, .width = 3, TP_RANGE(-1e6, 1e6), .flags = TP_KEYS | TP_OPTIONAL,
           .effect = TP_EFFECT_START, .unit = "m/s", .help = "Replaces an element's velocity when it is triggered."),
    TP_ROW(REAL, tp_direction, initial_angular_velocity, .width = 3, TP_RANGE(-1e6, 1e6),
           .flags = TP_KEYS | TP_OPTIONAL, .effect = TP_EFFECT_START, .unit = "rad/s",
           .help = "Replaces an element's spin when it is triggered."),
    TP_ROW(CHOICE, tp_direction, velocity_space, TP_CHOICES("world", "object"), .effect = TP_EFFECT_START,
           .help = "Whether the initial velocities are in the world's axes or the element's own."),
    TP_ROW(GROUP, tp_direction, transition, .table = &(const tp_table)TP_TABLE(struct tp_transition, transition_rows),
           .effect = TP_EFFECT_DIRECTION,
           .help = "How a simulated element returns to its timeline when `mode` turns `animated`."),
    TP_ROW(GROUP, tp_direction, follow, .table = &(const tp_table)TP_TABLE(struct tp_follow, follow_rows),
           .effect = TP_EFFECT_MATERIAL,
           .help = "Ties simulated elements to the timeline with critically damped springs."),
    TP_ROW(GROUP, tp_direction, sleep, .table = &(const tp_table)TP_TABLE(struct tp_sleep, sleep_rows),
           .effect = TP_EFFECT_MATERIAL,
           .help = "When a resting element stops dead, together with those that it touches."),
    TP_ROW(EITHER, tp_direction, pinned, .table = &tp_pins_table, .effect = TP_EFFECT_DIRECTION,
           .help = "The elements that stay on the timeline whatever the `mode`. One pinned in mid-run keeps its offset "
                   "from it."),
    TP_ROW(GROUP, tp_direction, initial_state, .table = &tp_state_table, .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_START,
           .help = "The state that the elements start from, wait at and return to, in place of the authored pose."),
};

const tp_table tp_direction_table = TP_TABLE(tp_direction, rows);

bool tp_direction_ever(const tp_common_parameters *common, const tp_direction *direction, tp_mode mode) {
  const tp_track *track = tp_find_track(common, "mode");
  for (uint32_t key = 0; track && key < track->count; key++)
    if (((const int *)track->values)[key] == (int)mode) return true;
  return !track && direction->mode == (int)mode;
}

bool tp_direction_check(const tp_direction *direction, uint32_t element_count, tp_error *error) {
  const tp_list *times = &direction->trigger_time.times;
  if (times->given && (!times->count || element_count % times->count))
    return tp_invalid(error, "trigger_time: there are %u for %u elements", times->count, element_count);
  if (direction->trigger == TP_TRIGGER_FIELD && !direction->trigger_field.object)
    return tp_invalid(error, "trigger: \"field\" needs the name of one in \"trigger_field\"");
  if (direction->trigger != TP_TRIGGER_FIELD && direction->trigger_field.object)
    tp_warn(error, "trigger_field: only the trigger \"field\" uses it");
  const int64_t *pinned = direction->pinned.elements.items;
  for (uint32_t i = 0; i < direction->pinned.elements.count; i++)
    if (pinned[i] >= element_count)
      return tp_invalid(error, "pinned[%u]: there is no element %lld, as the object has %u", i, (long long)pinned[i],
                        element_count);
  if (tp_state_check(&direction->initial_state, element_count, error)) return true;
  tp_error_locate(error, error->warning_count, "initial_state (which scene.clear_initial_state removes)");
  return false;
}

bool tp_direction_check_whole(const tp_direction *direction, uint32_t element_count, tp_error *error) {
  if (direction->trigger_time.times.given)
    return tp_invalid(error, "trigger_time: its elements are triggered as one, so give one time");
  if (direction->transition.stagger > 0)
    return tp_invalid(error, "transition.stagger: its elements return as one, so leave it out");
  return tp_direction_check(direction, element_count, error);
}

void tp_direction_advise(const tp_object *object, uint32_t effects, tp_error *error) {
  if (!object->scene->step || !(effects & (TP_EFFECT_POSE | TP_EFFECT_START))) return;
  for (uint32_t element = 0; element < object->element_count; element++) {
    double status;
    tp_object_read(object, TP_CHANNEL_STATUS, element, 1, &status);
    if (status != TP_STATUS_SIMULATED && status != TP_STATUS_ASLEEP) continue;
    tp_warn(error, "its %s leaves simulated elements alone until scene.reset; object.place moves them now",
            effects & TP_EFFECT_POSE ? "authored pose" : "initial velocity or state");
    return;
  }
}
