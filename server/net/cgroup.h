// The limits that the process's control groups set, in either version. Debian's libuv misses most of them.
#pragma once

typedef struct tp_cgroup_limits {
  double memory; // in bytes; infinity if there is no limit
  double cores;  // likewise
} tp_cgroup_limits;

// The tightest of the groups that `membership` names, such as /proc/self/cgroup, and of those above them. `root` is
// where they are mounted.
tp_cgroup_limits tp_read_cgroup_limits(const char *membership, const char *root);
