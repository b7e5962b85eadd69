#include "server/schema/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 64 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static int folded(char letter) { return tolower((unsigned char)letter); }

// The edits from one text to the other, where swapping two neighbours is one edit and case is none. Past `most`, it
// only tells that there are more.
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length, size_t most) {
  if (a_length > b_length + most || b_length > a_length + most) return most + 1;
  unsigned char edits[LONGEST + 1][LONGEST + 1];
  for (size_t i = 0; i <= a_length; i++) edits[i][0] = (unsigned char)i;
  for (size_t j = 0; j <= b_length; j++) edits[0][j] = (unsigned char)j;
  for (size_t i = 1; i <= a_length; i++) {
    size_t least = i;
    for (size_t j = 1; j <= b_length; j++) {
      size_t differs = folded(a[i - 1]) != folded(b[j - 1]);
      size_t best = smaller(edits[i - 1][j - 1] + differs, smaller(edits[i - 1][j], edits[i][j - 1]) + 1);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = smaller(best, edits[i - 2][j - 2] + 1U);
      edits[i][j] = (unsigned char)best;
      least = smaller(least, best);
    }
    if (least > most) return least;
  }
  return edits[a_length][b_length];
}

void tp_suggestion_offer(tp_suggestion *suggestion, const char *candidate) {
  size_t length = strlen(candidate);
  if (length > LONGEST || suggestion->length > LONGEST) return;
  size_t most = suggestion->best ? suggestion->distance : (suggestion->length + 2) / 3;
  size_t edits = distance(suggestion->given, suggestion->length, candidate, length, most);
  if (edits > most || edits >= length) return;
  if (suggestion->best && edits >= suggestion->distance) return;
  suggestion->best = candidate;
  suggestion->distance = edits;
}

const char *tp_suggestion_text(tp_suggestion *suggestion) {
  if (!suggestion->best) return "";
  (void)snprintf(suggestion->text, sizeof suggestion->text, " (did you mean \"%s\"?)", suggestion->best);
  return suggestion->text;
}
