// Each pass pushes along gradients that the passes before it have turned a little. In a stressed body, such as a
// balloon, that adds up to a torque which would spin it. The balance finds that torque and takes it back.
#pragma once

#include "solver/points/set.h"

typedef struct tp_balance {
  TP_ARRAY(tp_point_row) before; // room for each point
  tp_vec3 pivot;
  tp_dvec3 torque;
  bool hangs; // the owner sets this if it is also to act about one held point; more of them may bear any torque
  bool acts;
} tp_balance;

// Before and after the set's own passes, in each round.
void tp_balance_open(tp_balance *balance, const tp_point_set *set, uint32_t round);
void tp_balance_close(tp_balance *balance, tp_point_set *set, uint32_t round);
