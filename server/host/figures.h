// The daemon's figures, listed once for both `server.stats` and /metrics.
#pragma once

#include "server/host/host.h"

typedef struct tp_figure {
  const char *name;   // in `server.stats`
  const char *metric; // in /metrics, after "topple_"; that of a counter ends in "_total"
  const char *help;
  uint64_t value;
} tp_figure;

enum { TP_FIGURE_COUNT = 17 };

typedef struct tp_figure_list {
  tp_figure items[TP_FIGURE_COUNT];
} tp_figure_list;

// On the socket thread.
tp_figure_list tp_host_figures(const tp_host *host);
