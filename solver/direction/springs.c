#include "solver/direction/springs.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/direction.h"

// The spring is x'' = -ω² x - 2ω x' + g. A step of h seconds in n substeps under a = -k (x - g/ω²) - d v gives
//   v ← v + a h,   x ← x + v h + c a h²,   c = (n + 1) / 2n.
// Both poles of that map are put at p = exp(-ωh), where the spring has its own, by
//   k h² = (1 - p)²,   d h = 2 (1 - p) - c (1 - p)².
// So it decays at the spring's rate at any step rate, sags by g/ω², and is stable at any frequency, also with more
// substeps than n. (Pole placement, as in any text on digital control.)
tp_sampled_spring tp_sampled_spring_make(double hertz, double seconds, double substeps) {
  TP_ASSERT(hertz >= 0 && seconds > 0 && substeps >= 1);
  double x = 2 * TP_PI * hertz * seconds, series = 1 + x / 2 * (1 + x / 3 * (1 + x / 4)); // (exp(x) - 1) / x
  double share = series / (1 + x * series), decay = x * share;                            // the latter is 1 - p
  return (tp_sampled_spring){.stiffness = (float)(decay * decay / (seconds * seconds)),
                             .damping = (float)(decay * (2 - decay * (substeps + 1) / (2 * substeps)) / seconds),
                             .yield = (float)(share * share),
                             .seconds = (float)seconds};
}

tp_vec3 tp_spring_acceleration(const tp_sampled_spring *spring, tp_vec3 error, tp_vec3 velocity, tp_vec3 other) {
  tp_vec3 pull = tp_add_scaled(tp_scale(error, spring->stiffness), velocity, -spring->damping);
  return tp_add_scaled(pull, other, spring->yield - 1);
}

float tp_spring_held_share(const tp_sampled_spring *spring) { return tp_min(1 - spring->yield, TP_MOST_HELD_SHARE); }

// a = a* + k (x* - x) + d (v* - v), with the goal's v* and a* by central differences. Without a* an element would trail
// a turning timeline by a*/ω² for good.
tp_vec3 tp_tracking_acceleration(const tp_sampled_spring *spring, tp_vec3 error, tp_vec3 velocity,
                                 const tp_vec3 paces[3]) {
  tp_vec3 now = tp_lerp(paces[0], paces[1], 0.5f), next = tp_lerp(paces[1], paces[2], 0.5f);
  return tp_add_scaled(tp_spring_acceleration(spring, error, tp_sub(velocity, now), (tp_vec3){0}), tp_sub(next, now),
                       1 / spring->seconds);
}

static tp_vec3 no_longer_than(tp_vec3 a, float limit) { return tp_scale(a, limit / tp_max(tp_length(a), limit)); }

// Up to a size of 1 m these are limits of acceleration, which hold alike for small things.
tp_vec3 tp_return_reach(tp_vec3 error, float size) { return no_longer_than(error, 0.2f * tp_max(size, 1)); }
tp_vec3 tp_grab_reach(tp_vec3 error, float size) { return no_longer_than(error, tp_max(size, 1)); }

bool tp_return_is_near(float distance, float travel, float size) {
  return distance <= TP_HOME_DISTANCE * size + TP_HOME_TRAVEL * travel;
}

bool tp_return_is_aligned(float angle, float turn) { return angle <= TP_HOME_ANGLE + TP_HOME_TRAVEL * turn; }
