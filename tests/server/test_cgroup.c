#include "server/net/cgroup.h"
#include "tests/support/check.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

// `files` holds a path and a text in turn, and ends with NULL. The first is the process's list of groups.
static tp_cgroup_limits limits_of(const char *const *files) {
  char root[] = "/tmp/topple-cgroup-XXXXXX", path[PATH_MAX];
  assert_non_null(mkdtemp(root));
  for (const char *const *each = files; *each; each += 2) {
    (void)snprintf(path, sizeof path, "%s/%s", root, each[0]);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
      *slash = 0;
      mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(each[1], file) >= 0 && fclose(file) == 0);
  }
  (void)snprintf(path, sizeof path, "%s/%s", root, files[0]);
  tp_cgroup_limits limits = tp_read_cgroup_limits(path, root);
  assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH), 0);
  return limits;
}

#define LIMITS_OF(...) limits_of((const char *[]){__VA_ARGS__, NULL})

static void a_service_has_the_tightest_limits_of_its_group_and_those_above(void **state) {
  (void)state;
  tp_cgroup_limits limits =
      LIMITS_OF("self", "0::/system.slice/toppled.service\n", "system.slice/toppled.service/memory.max", "1000\n",
                "system.slice/toppled.service/cpu.max", "max 100000\n", "system.slice/memory.max", "max\n",
                "system.slice/cpu.max", "150000 100000\n", "user.slice/memory.max", "5\n");
  assert_close(limits.memory, 1000, 0);
  assert_close(limits.cores, 1.5, 0);
}

static void a_container_of_the_first_version_has_its_limits_at_the_root(void **state) {
  (void)state;
  tp_cgroup_limits limits =
      LIMITS_OF("self", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n", "memory/memory.limit_in_bytes", "2000\n",
                "cpu,cpuacct/cpu.cfs_quota_us", "50000\n", "cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  assert_close(limits.memory, 2000, 0);
  assert_close(limits.cores, 0.5, 0);
}

static void there_may_be_no_limit(void **state) {
  (void)state;
  tp_cgroup_limits limits =
      LIMITS_OF("self", "0::/\n1:cpu:/\n", "cpu/cpu.cfs_quota_us", "-1\n", "cpu/cpu.cfs_period_us", "100000\n");
  assert_true(isinf(limits.memory) && isinf(limits.cores));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_service_has_the_tightest_limits_of_its_group_and_those_above),
      cmocka_unit_test(a_container_of_the_first_version_has_its_limits_at_the_root),
      cmocka_unit_test(there_may_be_no_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
