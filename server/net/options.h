// toppled's command line.
#pragma once

#include "server/host/host.h"
#include "server/host/log.h"

typedef TP_ARRAY(const char *) tp_texts;

typedef struct tp_options {
  const char *listen;
  const char *token_file, *viewer_token_file;
  tp_texts allowed_origins, files, examples;
  bool paused;
  tp_log_level log_level;
  uint32_t max_connections;
  double timeout; // in seconds
  tp_host_options host;
} tp_options;

typedef enum tp_daemon_command {
  TP_COMMAND_SERVE,
  TP_COMMAND_HELP,
  TP_COMMAND_VERSION,
  TP_COMMAND_REFUSED
} tp_daemon_command;

// The options point into the arguments. Free them whatever the outcome.
tp_daemon_command tp_options_read(tp_options *options, int count, char **arguments, tp_error *error);
void tp_options_free(tp_options *options);

void tp_options_print_help(void);
