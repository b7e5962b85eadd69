#include "solver/points/contacts/sole.h"

typedef struct sole {
  const tp_point_set *set;
  const tp_point_division *division;
  const tp_body_press *heaviest;
  float friction, load; // the sums over it: of the shoves, and of what its points have lately borne
} sole;

static float *lasting_load(const tp_point_set *set, const tp_body_press *press) {
  return &set->carrier->lasting_loads[press->feature.corners[0]];
}

static bool slides(const tp_body_press *press) {
  float limit = press->friction * press->push;
  return press->feature.count == 1 && !press->on_load_path && limit > 0 &&
         tp_dot(press->traction, press->traction) > 0.999f * limit * limit;
}

static bool is_part(const sole *of, const tp_body_press *press) {
  return slides(press) && press->handle.slot == of->heaviest->handle.slot &&
         press->friction == of->heaviest->friction && tp_dot(press->normal, of->heaviest->normal) > TP_SOLE_COSINE;
}

// What its friction lacks of its share.
static float lack_of(const sole *of, const tp_body_press *press) {
  return of->friction * (*lasting_load(of->set, press) / of->load) - press->friction * press->push;
}

// The most that it can take without turning its slip around.
static float room_of(const sole *of, const tp_body_press *press) {
  tp_vec3 along = tp_normalize(press->traction);
  float inverse_mass = press->inverse_mass + tp_handle_inverse_mass(press->handle, of->division->motion, along);
  return tp_max(0, -tp_dot(tp_body_press_way(press, of->set, of->division), along)) / inverse_mass;
}

static void add_friction(const sole *of, tp_body_press *press, float more) {
  tp_vec3 shove = tp_scale(tp_normalize(press->traction), more);
  tp_point_shove(of->set, press->feature.corners[0], shove);
  tp_handle_shove(press->handle, of->division->motion, tp_neg(shove), of->division->step.substep_seconds);
}

void tp_sole_share_friction(tp_body_contacts *contacts, const tp_point_set *set, const tp_point_division *division) {
  tp_body_press *presses = tp_body_presses(contacts, set);
  if (!presses) return;
  tp_body_press *end = presses + set->body_contacts.acting;
  float seconds = division->step.substep_seconds, pace = seconds / (seconds + set->carrier->friction_lag);
  sole at = {set, .division = division};
  for (const tp_body_press *press = presses; press < end; press++) {
    if (press->feature.count > 1) continue;
    float *load = lasting_load(set, press), now = press->push / (seconds * seconds);
    // It stays clear of the subnormal numbers, which are slow.
    *load = tp_max(*load + (now - *load) * pace, 1e-20f);
    if (slides(press) && (!at.heaviest || press->push > at.heaviest->push)) at.heaviest = press;
  }
  if (!at.heaviest) return;
  for (const tp_body_press *press = presses; press < end; press++) {
    if (!is_part(&at, press)) continue;
    at.friction += press->friction * press->push;
    at.load += *lasting_load(set, press);
  }
  float taken = 0, spare = 0;
  for (tp_body_press *press = presses; press < end; press++) {
    float lack = is_part(&at, press) ? lack_of(&at, press) : 0;
    spare += tp_max(-lack, 0);
    if (!(lack > 0)) continue;
    lack = tp_min(lack, room_of(&at, press));
    add_friction(&at, press, lack);
    taken += lack;
  }
  for (tp_body_press *press = presses; spare > 0 && press < end; press++) {
    float lack = is_part(&at, press) ? lack_of(&at, press) : 0;
    if (lack < 0) add_friction(&at, press, lack * (taken / spare));
  }
}
