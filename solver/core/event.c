#include "solver/core/event.h"

#include <stddef.h>

const char *const tp_event_names[] = {"leave",    "enter", "contact", "wake",     "trigger", "break", "detach",
                                      "returned", "sleep", "out",     "unstable", "coarse",  "rule",  "join",
                                      "part",     "shot",  "away",    "back",     NULL};
