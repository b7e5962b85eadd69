// Starts a daemon that serves this program alone, and ends with it.
#pragma once

#include "clients/cli/command.h"

#include <sys/types.h>

typedef struct tp_private_daemon {
  pid_t process;
  char address[80];
} tp_private_daemon;

// Runs the `toppled` beside this program, or else the one on the PATH. Stop it even if this fails.
bool tp_private_daemon_start(tp_run *run, tp_private_daemon *daemon);

// Takes one that is zeroed.
void tp_private_daemon_stop(tp_private_daemon *daemon);
