#include "server/store/mark.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The count is written twice, so that a damaged mark is not believed.
enum { DIGITS = 20, MARK_SIZE = 2 * (DIGITS + 1) };

static void print(char text[MARK_SIZE + 1], uint64_t commits) {
  (void)snprintf(text, MARK_SIZE + 1, "%0*" PRIu64 "\n%0*" PRIu64 "\n", DIGITS, commits, DIGITS, commits);
}

uint64_t tp_mark_read(int file) {
  char text[MARK_SIZE + 1] = "", expected[MARK_SIZE + 1];
  if (pread(file, text, MARK_SIZE, 0) != MARK_SIZE) return 0;
  uint64_t commits = strtoull(text, NULL, 10);
  print(expected, commits);
  return strcmp(text, expected) == 0 ? commits : 0;
}

bool tp_mark_write(int file, uint64_t commits) {
  char text[MARK_SIZE + 1];
  print(text, commits);
  return pwrite(file, text, MARK_SIZE, 0) == MARK_SIZE;
}
