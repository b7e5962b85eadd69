#include "clients/cli/private_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become_daemon(int output) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(output, STDOUT_FILENO);
  char path[PATH_MAX + 1] = "";
  char *const words[] = {"toppled", "--listen", "127.0.0.1:0", "--log-level", "error", NULL};
  if (readlink("/proc/self/exe", path, sizeof path - sizeof "toppled") > 0) {
    memcpy(strrchr(path, '/') + 1, "toppled", sizeof "toppled");
    execv(path, words);
  }
  execvp("toppled", words);
  _exit(127);
}

bool tp_private_daemon_start(tp_run *run, tp_private_daemon *daemon) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return tp_run_fail(run, "connection", "cannot start toppled: %s", strerror(errno));
  if ((daemon->process = fork()) == 0) become_daemon(ends[1]);
  close(ends[1]);
  FILE *output = fdopen(ends[0], "r");
  bool ready = output && fscanf(output, "listening on %79s", daemon->address) == 1;
  if (output)
    fclose(output);
  else
    close(ends[0]);
  return ready || tp_run_fail(run, "connection", "cannot start toppled: install it, or name a daemon with --server");
}

void tp_private_daemon_stop(tp_private_daemon *daemon) {
  if (daemon->process <= 0) return;
  kill(daemon->process, SIGTERM);
  waitpid(daemon->process, NULL, 0);
}
