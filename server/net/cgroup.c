#include "server/net/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The word of that index on the file's first line. Infinity unless it is a positive number: no limit reads "max" or -1.
static double read_number(const char *folder, const char *name, int index) {
  char path[PATH_MAX + 32], text[64] = "";
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "r");
  if (!file) return INFINITY;
  const char *word = fgets(text, sizeof text, file);
  (void)fclose(file);
  if (word && index) word = strchr(word, ' ');
  double number = word ? strtod(word, NULL) : 0;
  return number > 0 ? number : INFINITY;
}

static double ratio(double quota, double period) { return isfinite(period) ? quota / period : INFINITY; }

static void read_group(const char *folder, tp_cgroup_limits *limits) {
  static const char *const memory_files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
  for (size_t i = 0; i < sizeof memory_files / sizeof *memory_files; i++)
    limits->memory = fmin(limits->memory, read_number(folder, memory_files[i], 0));
  double second = ratio(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
  double first = ratio(read_number(folder, "cpu.cfs_quota_us", 0), read_number(folder, "cpu.cfs_period_us", 0));
  limits->cores = fmin(limits->cores, fmin(first, second));
}

// A line is "NUMBER:CONTROLLERS:PATH", without controllers in the second version. In a container the path may not
// exist, and the root is the group itself.
static void read_line(char *line, const char *root, tp_cgroup_limits *limits) {
  char *controllers = strchr(line, ':'), *path = controllers ? strchr(controllers + 1, ':') : NULL;
  if (!path) return;
  *path++ = 0;
  path[strcspn(path, "\n")] = 0;
  for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
    char folder[PATH_MAX];
    *end = 0;
    (void)snprintf(folder, sizeof folder, "%s/%s%s", root, controllers + 1, path);
    read_group(folder, limits);
  }
}

tp_cgroup_limits tp_read_cgroup_limits(const char *membership, const char *root) {
  tp_cgroup_limits limits = {INFINITY, INFINITY};
  FILE *file = fopen(membership, "r");
  if (!file) return limits;
  for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) read_line(line, root, &limits);
  (void)fclose(file);
  return limits;
}
