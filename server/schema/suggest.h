// Finds the name that a user probably meant.
#pragma once

#include <stddef.h>

// Start it with the name that was given, and all else zeroed.
typedef struct tp_suggestion {
  const char *given;
  size_t length;
  const char *best;
  size_t distance;
  char text[96];
} tp_suggestion;

void tp_suggestion_offer(tp_suggestion *suggestion, const char *candidate);

// ` (did you mean "x"?)`, or nothing if no candidate was close.
const char *tp_suggestion_text(tp_suggestion *suggestion);
